//! Which member an original is offered to.

use super::demand::Demand;
use super::member::{Member, Promise};
use super::seen::{Content, Policy, Routed};
use super::{Contact, Router};
use crate::api::{MemberState, RoutingPolicySpec, RoutingSetback, RoutingType};
use crate::model::{Kind, Reason, ReasonCode, Target, fingerprint};
use crate::scheduler::{Name, lineage};

pub enum Choice {
    Member(Name, Promise),
    /// Some member has yet to be heard from for the first time.
    TooSoon,
    Wait(Reason),
    Refuse(Reason),
}

struct Candidate<'a> {
    name: &'a Name,
    member: &'a Member,
    weight: f64,
    promise: Promise,
}

impl Router {
    pub(super) fn choose(&self, original: &Routed, demand: &Demand, setbacks: &[RoutingSetback]) -> Choice {
        if let Some(leader) = leader_of(original) {
            return self.go_with(original, &leader, setbacks);
        }
        if self.members.values().any(|member| member.contact == Contact::Connecting) {
            return Choice::TooSoon;
        }
        // A short name or a placement rule means a path only in a member.
        let path = self.members.values().find_map(|member| member.leaf_for(demand).ok());
        let path = path.as_deref().unwrap_or(&demand.queue);
        let (policy, default) = (self.policy_of(path), RoutingPolicySpec::default());
        let spec = policy.map_or(&default, |policy| &policy.spec);
        if let Some(policy) = policy.filter(|_| spec.type_ == RoutingType::Reject) {
            let message = format!("The RoutingPolicy {} rejects everything.", policy.meta.key.name);
            return Choice::Refuse(Reason::new(ReasonCode::Rejected, message));
        }
        let (mut candidates, mut passed_over, mut may_pass) = (Vec::new(), String::new(), false);
        for (name, member, weight) in self.weighed(spec) {
            let refusal = setbacks.iter().find(|each| each.refused && each.cluster == **name);
            let fit = match (refusal, member.state, member.trouble()) {
                (Some(refusal), ..) => Err(format!("it refused: {}", refusal.message.trim_end_matches('.'))),
                (_, MemberState::Stopped, _) => {
                    may_pass = true;
                    Err("it is stopped".into())
                }
                (_, MemberState::Lost, _) => Err("it is lost".into()),
                (.., Some(trouble)) => {
                    may_pass = true;
                    Err(trouble.into())
                }
                _ => member.leaf_for(demand).and_then(|leaf| match self.policy_of(&leaf) {
                    own if own.map(|own| &own.meta.key) == policy.map(|policy| &policy.meta.key) => {
                        member.consider(original, demand, leaf)
                    }
                    _ => Err(format!("its queue {leaf} is under another RoutingPolicy than {path}")),
                }),
            };
            match fit {
                Ok(promise) => candidates.push(Candidate { name, member, weight, promise }),
                Err(why) => passed_over += &format!(" {name}: {why}."),
            }
        }
        let refusals = setbacks.iter().filter(|each| each.refused).count();
        if refusals >= spec.max_refusals as usize || (refusals > 0 && candidates.is_empty() && !may_pass) {
            return Choice::Refuse(Reason::new(
                ReasonCode::Unroutable,
                format!("No member has taken it.{passed_over}"),
            ));
        }
        let rank = |candidate: &Candidate| {
            let Candidate { name, member, .. } = candidate;
            let is_prompt =
                member.shunned_until <= self.now && setbacks.iter().all(|each| each.cluster != ***name);
            let has_taken_it = self.verdict(original, member).is_some_and(|verdict| verdict.is_ok());
            (
                has_taken_it,
                member.has_nodes_for(demand, &candidate.promise),
                is_prompt,
                candidate.merit(spec.type_, original, demand, path),
            )
        };
        let ranked = candidates.into_iter().map(|candidate| (rank(&candidate), candidate));
        match ranked.reduce(|best, next| if next.0 > best.0 { next } else { best }) {
            Some((_, Candidate { name, promise, .. })) => Choice::Member(name.clone(), promise),
            None if passed_over.is_empty() => {
                let message = policy.filter(|_| !self.members.is_empty()).map_or(
                    "There is no MemberCluster.".into(),
                    |policy| {
                        format!(
                            "The RoutingPolicy {} gives no member that exists a weight above 0.",
                            policy.meta.key.name
                        )
                    },
                );
                Choice::Wait(Reason::new(ReasonCode::NoMemberFits, message))
            }
            None => Choice::Wait(Reason::new(
                ReasonCode::NoMemberFits,
                format!("No member can take it.{passed_over}"),
            )),
        }
    }

    /// A draining member still takes what belongs with something that it has.
    fn go_with(&self, original: &Routed, target: &Target, setbacks: &[RoutingSetback]) -> Choice {
        let (is_ask, leader) = (original.kind == Kind::Ask, self.hub.routed(target));
        let Some(leader) = leader.filter(|leader| leader.meta.deleting.is_none()) else {
            let code = if is_ask { ReasonCode::ApplicationNotFound } else { ReasonCode::ReservationNotFound };
            return Choice::Wait(Reason::new(code, format!("There is no {target}.")));
        };
        let Some((home, _)) = leader.home().filter(|_| !leader.is_lost()) else {
            let code = if leader.text("phase") == "Refused" {
                ReasonCode::ReservationRefused
            } else {
                ReasonCode::AwaitingHome
            };
            return Choice::Wait(Reason::new(
                code,
                format!("{target} has no home. {}", leader.text("message")).trim_end(),
            ));
        };
        if let Some(refusal) = setbacks.iter().find(|each| each.refused && each.cluster == home) {
            let reason =
                Reason::new(ReasonCode::Unroutable, format!("{home} refused it: {}", refusal.message));
            return Choice::Refuse(reason);
        }
        match self.members.get(home).filter(|member| member.state != MemberState::Lost) {
            Some(member) if member.answers() => Choice::Member(home.into(), Promise::default()),
            Some(member) if member.contact == Contact::Connecting => Choice::TooSoon,
            _ => Choice::Wait(Reason::new(
                ReasonCode::MemberUnreachable,
                format!("{target} is in {home}, which does not answer."),
            )),
        }
    }

    fn policy_of(&self, path: &str) -> Option<&Policy> {
        lineage(path).find_map(|path| match self.hub.named(Kind::Policy, path)? {
            Content::Policy(policy) => Some(&**policy),
            _ => None,
        })
    }

    fn weighed<'a>(
        &'a self,
        policy: &'a RoutingPolicySpec,
    ) -> impl Iterator<Item = (&'a Name, &'a Member, f64)> {
        self.members.iter().filter_map(|(name, member)| {
            let listed =
                policy.members.iter().find(|listed| listed.name == **name).map(|listed| listed.weight);
            let weight =
                listed.or(policy.members.is_empty().then_some(1.0)).filter(|weight| *weight > 0.0)?;
            Some((name, member, weight))
        })
    }
}

impl Candidate<'_> {
    /// The largest wins. Each member draws a lot of its own, so routers agree with no code between them, and a
    /// member that comes or goes changes the choice only where it is the one chosen.
    fn merit(&self, policy: RoutingType, original: &Routed, demand: &Demand, path: &str) -> [f64; 3] {
        let draw = |key: &str| fastrand::Rng::with_seed(fingerprint(&format!("{key} {}", self.name))).f64();
        let lot = draw(&original.meta.uid);
        // The least of some exponential times is each one's in proportion to its rate.
        let weighted = lot.ln() / self.weight;
        match policy {
            RoutingType::LoadBased => [self.member.room_for(&self.promise), lot, 0.0],
            RoutingType::Uniform | RoutingType::Reject => [lot, 0.0, 0.0],
            RoutingType::Weighted => [weighted, 0.0, 0.0],
            RoutingType::Priority => [self.weight, self.member.room_for(&self.promise), lot],
            RoutingType::Hash => [draw(path), 0.0, 0.0],
            RoutingType::Locality => {
                let places = demand.parts.iter().map(|part| self.member.places_of(part));
                let (nodes, racks) = places.fold((0, 0), |all, own| (all.0 + own.0, all.1 + own.1));
                [nodes as f64, racks as f64, weighted]
            }
        }
    }
}

/// The original whose home it must share: an ask's application, or an application's reservation.
pub fn leader_of(original: &Routed) -> Option<Target> {
    let (kind, name) = match original.kind {
        Kind::Ask => (Kind::Application, &original.terms.application),
        _ => (Kind::Reservation, &original.terms.reservation),
    };
    Some(original.meta.key.sibling(name.as_ref()?).of(kind))
}
