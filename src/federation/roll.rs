//! Which cluster each member is, and the statuses of MemberClusters and RoutingPolicies.

use serde_json::json;

use super::router::{Step, Task};
use super::seen::{Content, MemberCluster};
use super::status::put_status;
use super::{Contact, Operation, Place, Router};
use crate::api::{MemberClusterStatus, PartitionUsage, ResourceList, RoutingPolicyStatus};
use crate::model::{Conditions, Kind, Reason, ReasonCode, Target, bounded, resource_list};
use crate::scheduler::{Name, ROOT_QUEUE, Resources};

impl Router {
    pub(super) fn member_cluster(&self, name: &str) -> Option<&MemberCluster> {
        if let Content::Member(stored) = self.hub.named(Kind::Member, name)? { Some(stored) } else { None }
    }

    /// In another cluster every copy would seem to have been deleted.
    pub(super) fn vetted_contact(&self, name: &str) -> Contact {
        let Some(member) = self.members.get(name) else { return Contact::Connecting };
        let recorded = |name: &str| self.member_cluster(name)?.status.cluster_uid.as_deref();
        let is_twin = |other: &&Name| recorded(other).is_some() && recorded(other) == member.cluster_uid();
        match (&member.link, recorded(name)) {
            (Contact::Made, Some(uid)) if Some(uid) != member.cluster_uid() => {
                Contact::Broken("its kubeconfig leads to another cluster than it did at first".into())
            }
            (Contact::Made, None) => match self.members.keys().find(is_twin) {
                Some(twin) => Contact::Broken(format!("it is the same cluster as {twin}")),
                None => Contact::Connecting,
            },
            (link, _) => link.clone(),
        }
    }

    pub(super) fn report_member(&mut self, target: &Target) -> Option<Step> {
        let shunned_until = self.members.get(&target.key.name)?.shunned_until;
        if shunned_until > self.now {
            self.due.enter(shunned_until, Task(Place::Hub, target.clone()));
        }
        let (stored, member) = (self.member_cluster(&target.key.name)?, self.members.get(&target.key.name)?);
        let is_new =
            member.link == Contact::Made && self.vetted_contact(&target.key.name) == Contact::Connecting;
        if member.contact == Contact::Connecting && !is_new {
            return None;
        }
        let mut conditions = Conditions::after(&stored.status.conditions, stored.meta.generation, self.now);
        let silence = (member.shunned_until > self.now)
            .then(|| Reason::new(ReasonCode::Unresponsive, "it left the last submission unanswered"));
        let trouble = member.trouble().map(|why| Reason::new(ReasonCode::Unreachable, why)).or(silence);
        conditions.add(
            "Ready",
            trouble.is_none(),
            &trouble.unwrap_or(Reason::new(ReasonCode::Reachable, "")),
        );
        let mut status = MemberClusterStatus {
            observed_generation: Some(stored.meta.generation),
            conditions: conditions.list,
            ..stored.status.clone()
        };
        if is_new {
            status.cluster_uid = member.cluster_uid().map(String::from);
        }
        if let Some(root) = member.queue(ROOT_QUEUE).filter(|_| member.answers()) {
            let sum = |part: fn(&PartitionUsage) -> &ResourceList| {
                let mut total = Resources::default();
                root.status.partitions.iter().for_each(|usage| total += &bounded(part(usage)));
                resource_list(&total)
            };
            (status.capacity, status.used, status.pending) =
                (sum(|usage| &usage.guaranteed), sum(|usage| &usage.used), sum(|usage| &usage.pending));
            status.applications = root.status.applications;
        }
        let verb =
            (status != stored.status).then(|| put_status(Kind::Member, &stored.meta, json!(status)))?;
        Some(Step::new(Place::Hub, Operation::Status, verb))
    }

    pub(super) fn report_policy(&self, target: &Target) -> Option<Step> {
        let Content::Policy(stored) = &self.hub.get(target)?.content else { return None };
        let missing =
            stored.spec.members.iter().find(|listed| !self.members.contains_key(listed.name.as_str()));
        let reason = missing.map_or(Reason::new(ReasonCode::InEffect, ""), |missing| {
            Reason::new(ReasonCode::MemberNotFound, format!("There is no MemberCluster {}.", missing.name))
        });
        let mut conditions = Conditions::after(&stored.status.conditions, stored.meta.generation, self.now);
        conditions.add("Ready", missing.is_none(), &reason);
        let status = RoutingPolicyStatus {
            observed_generation: Some(stored.meta.generation),
            conditions: conditions.list,
        };
        let verb =
            (status != stored.status).then(|| put_status(Kind::Policy, &stored.meta, json!(status)))?;
        Some(Step::new(Place::Hub, Operation::Status, verb))
    }
}
