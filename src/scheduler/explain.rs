//! Why an ask waits, from the same checks that a grant makes.

use std::collections::BTreeSet;

use super::booked::shown_path;
use super::limits::Restraint;
use super::node::Node;
use super::placement::{Objection, Patience, Placement};
use super::turns::CapKind;
use super::{AskId, Clash, Millis, Mismatch, Name, QueueId, Resource, Resources, Scheduler, ShapeId};

/// Holds limits and sizes but no usage, so it stays the same while the cluster churns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wait {
    /// With `user`, it is that user's part of the limit.
    MasterLimit {
        limit: Limit,
        user: Option<Name>,
    },
    AwaitingPreemption,
    /// `is_held` if it would fit, but the rest is kept for a larger one.
    QueueLimit {
        limit: Limit,
        is_held: bool,
    },
    /// One container needs this much, and the maximum is less.
    OverMaximum {
        need: i64,
        limit: Limit,
    },
    UserLimit {
        limit: Limit,
        user: Name,
    },
    GangOverUserLimit {
        limit: Limit,
        user: Name,
    },
    GangWait {
        containers: u32,
        outlook: Outlook,
    },
    Blacklisted,
    LocalityWait,
    NoNodeFits {
        partition: Name,
        request: Resources,
        cause: NoFit,
    },
}

/// A limit, in the resource that matters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    pub queue: Name,
    pub partition: Name,
    pub resource: Resource,
    pub amount: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outlook {
    Hopeful,
    NodesTooFew,
    /// It needs this much, and the maximum is less.
    OverMaximum(i64, Limit),
    /// It needs this much, and the leaf's factor allows its user less.
    OverFactor(i64, Limit),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoFit {
    /// Every node of the partition is ruled out, for these reasons; none if it has no nodes.
    Mismatched(Vec<Mismatch>),
    /// No node has this much even when empty.
    TooLarge {
        resource: Resource,
        largest: i64,
    },
    Full,
    /// The only room is earmarked for another.
    Held,
    Locality,
    Avoided,
    /// What rules out the nodes that have room.
    Neighbours(Vec<Clash>),
    VolumeInUse,
}

impl Scheduler {
    /// `None` if the ask wants nothing, or only waits for [`Self::grant`] to be called.
    /// Call [`Self::catch_up`] first, if anything has changed.
    pub fn why(&mut self, id: AskId, now: Millis) -> Option<Wait> {
        let ask = self.asks.get(id).filter(|ask| ask.wanted > 0)?;
        let (shape, is_gang, user) =
            (*ask.shapes.first()?, ask.together > 0, self.applications[ask.application].spec.user.clone());
        let members = self.members(id);
        let restraint = members.iter().find_map(|(member, _)| Some((*member, self.restraint(*member)?)));
        let (containers, outlook) = (
            members.iter().map(|(_, count)| count).sum(),
            if is_gang { self.outlook(id) } else { Outlook::Hopeful },
        );
        let is_preempting =
            self.earmarks.get(&self.leader(id)).is_some_and(|earmark| earmark.is_for_preemption);
        let full = members
            .iter()
            .find_map(|(member, _)| self.maximum_passed(*member).map(|limit| (limit, false)))
            .or_else(|| self.held_maximum(id));
        Some(match (restraint, full) {
            _ if outlook != Outlook::Hopeful => Wait::GangWait { containers, outlook },
            (Some((ask, Restraint::Masters(limit))), _) => {
                Wait::MasterLimit { limit: self.dominant(ask, &limit), user: None }
            }
            (Some((ask, Restraint::UsersMasters(limit))), _) => {
                Wait::MasterLimit { limit: self.dominant(ask, &limit), user: Some(user) }
            }
            _ if is_preempting => Wait::AwaitingPreemption,
            (_, Some((limit, _))) if self.charged(id).get(&limit.resource) > limit.amount => {
                Wait::OverMaximum { need: self.charged(id).get(&limit.resource), limit }
            }
            (_, Some((limit, is_held))) => Wait::QueueLimit { limit, is_held },
            (Some((ask, Restraint::User(limit))), _) if is_gang => {
                Wait::GangOverUserLimit { limit: self.dominant(ask, &limit), user }
            }
            (Some((ask, Restraint::User(limit))), _) => {
                Wait::UserLimit { limit: self.dominant(ask, &limit), user }
            }
            _ if is_gang
                && !members.iter().any(|(member, _)| self.asks[*member].has_failed)
                && self.fits_in_total(id) =>
            {
                return None;
            }
            _ if is_gang => Wait::GangWait { containers, outlook },
            _ => return self.why_not_placed(id, shape, now),
        })
    }

    pub(super) fn restraint(&self, id: AskId) -> Option<Restraint> {
        let (ask, application) = (&self.asks[id], &self.applications[self.asks[id].application]);
        self.leaf(self.home(id), application.queue)?
            .restraint(&application.spec.user, &self.shapes[ask.shapes[0]].key)
    }

    pub(super) fn maximum_passed(&self, id: AskId) -> Option<Limit> {
        let (partition, leaf) = (self.home(id), self.applications[self.asks[id].application].queue);
        let (queue, resource, amount) =
            self.partitions[partition].limit_passed(&self.queues, leaf, &self.need(id, partition))?;
        Some(self.limit(id, queue, resource, amount))
    }

    fn held_maximum(&self, id: AskId) -> Option<(Limit, bool)> {
        let (partition, ask) = (&self.partitions[self.home(id)], &self.asks[id]);
        self.queues.upward(self.applications[ask.application].queue).find_map(|queue| {
            let account = partition.accounts.get(&queue)?;
            let cap = account
                .turn
                .caps
                .iter()
                .find(|cap| cap.shape == ask.shapes[0] && cap.kind == CapKind::Following)?;
            let (resource, amount) = account.limit_passed_by(&cap.need)?;
            Some((self.limit(id, queue, resource.clone(), *amount), true))
        })
    }

    pub(super) fn limit(&self, id: AskId, queue: QueueId, resource: Resource, amount: i64) -> Limit {
        Limit {
            queue: shown_path(&self.queues.get(queue).path).into(),
            partition: self.partitions[self.home(id)].name.clone(),
            resource,
            amount,
        }
    }

    /// A leaf's limit in the resource of which the ask's containers take most.
    pub(super) fn dominant(&self, id: AskId, limit: &Resources) -> Limit {
        let resource = self.charged(id).dominant_in(&self.partitions[self.home(id)].total);
        let amount = limit.get(&resource);
        self.limit(id, self.applications[self.asks[id].application].queue, resource, amount)
    }

    /// Whether the gang would fit if nothing of ours were running.
    fn outlook(&mut self, id: AskId) -> Outlook {
        let leaf = self.applications[self.asks[id].application].queue;
        for (member, _) in self.members(id) {
            let (partition, need) =
                (&self.partitions[self.home(member)], self.need(member, self.home(member)));
            for queue in self.queues.upward(leaf) {
                let maximum = partition
                    .accounts
                    .get(&queue)
                    .and_then(|account| account.entitlement.as_ref())
                    .map(|due| &due.maximum);
                if let Some((resource, amount)) =
                    maximum.and_then(|maximum| maximum.passed_by(&Resources::default(), &need))
                {
                    return Outlook::OverMaximum(
                        need.get(resource),
                        self.limit(member, queue, resource.clone(), *amount),
                    );
                }
            }
            let user = &self.applications[self.asks[id].application].spec.user;
            let books = self.leaf(self.home(member), leaf);
            if let Some(cap) = books.and_then(|leaf| leaf.factor_passed(member, user, Resources::default())) {
                let limit = self.dominant(member, &cap);
                return Outlook::OverFactor(need.get(&limit.resource), limit);
            }
        }
        let when_empty = |node: &Node| node.contribution().unwrap_or_default();
        if self.places_for(id, &|_, _| true, when_empty).is_some() {
            Outlook::Hopeful
        } else {
            Outlook::NodesTooFew
        }
    }

    fn why_not_placed(&mut self, id: AskId, shape: ShapeId, now: Millis) -> Option<Wait> {
        let partition = &self.partitions[self.shapes[shape].partition];
        let (name, may_fit) = (
            partition.name.clone(),
            partition.open.contains(shape) || self.shapes[shape].key.owner.is_some(),
        );
        let cause = match if may_fit { self.place(id, shape, Patience::Until(now)) } else { Placement::Full }
        {
            Placement::On { .. } => return None,
            Placement::Declined(Objection::Blacklisted) => return Some(Wait::Blacklisted),
            Placement::Declined(Objection::LocalityWait(_)) => return Some(Wait::LocalityWait),
            _ if self.is_kept_out_by_a_hold(id, shape) => NoFit::Held,
            Placement::Declined(Objection::Locality) => NoFit::Locality,
            Placement::Declined(Objection::Avoided) => NoFit::Avoided,
            Placement::Declined(Objection::Neighbours) => self.why_unwelcome(id, shape),
            Placement::Full => self.why_full(shape),
        };
        Some(Wait::NoNodeFits { partition: name, request: self.shapes[shape].key.request.clone(), cause })
    }

    fn is_kept_out_by_a_hold(&self, id: AskId, shape: ShapeId) -> bool {
        let (key, hold) = (&self.shapes[shape].key, &self.partitions[self.shapes[shape].partition].hold);
        let held = hold.iter().filter(|hold| hold.ask != id).filter_map(|hold| self.earmarks.get(&hold.ask));
        let search = std::cell::LazyCell::new(|| self.search(id, shape));
        held.flat_map(|earmark| &earmark.places).any(|(node, amount)| {
            let mut room = self.nodes[*node].free.clone();
            room += &amount.times(self.nodes[*node].earmarks);
            key.request.fits_in(&room) && search.permission()(*node) && search.admits(&self.nodes[*node])
        })
    }

    fn why_unwelcome(&self, id: AskId, shape: ShapeId) -> NoFit {
        let (search, key) = (self.search(id, shape), &self.shapes[shape].key);
        let permits = search.permission();
        let roomy = self.pools[key.pool]
            .members()
            .filter(|node| key.request.fits_in(&self.nodes[*node].free) && permits(*node));
        let clashes = roomy.flat_map(|node| {
            search.neighbourhood.iter().flat_map(move |each| each.clashes(&self.nodes[node], &[]))
        });
        let clashes: BTreeSet<Clash> =
            clashes.filter(|(_, count)| *count > 0).map(|(clash, _)| clash).collect();
        if clashes.contains(&Clash::VolumeInUse) {
            NoFit::VolumeInUse
        } else {
            NoFit::Neighbours(clashes.into_iter().collect())
        }
    }

    fn why_full(&mut self, shape: ShapeId) -> NoFit {
        let key = &self.shapes[shape].key;
        let pool = &mut self.pools[key.pool];
        let is_empty = pool.members().next().is_none();
        let survey = pool.survey(&self.nodes);
        if is_empty {
            return NoFit::Mismatched(survey.mismatches.iter().cloned().collect());
        }
        match key.request.iter().find(|(resource, need)| *need > survey.largest.get(resource)) {
            Some((resource, _)) => NoFit::TooLarge { largest: survey.largest.get(&resource), resource },
            None => NoFit::Full,
        }
    }
}
