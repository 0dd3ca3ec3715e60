//! The statuses of MemberClusters and RoutingPolicies.

use serde_json::json;

use super::router::Step;
use super::seen::{Content, MemberCluster};
use super::status::put_status;
use super::{Contact, Operation, Place, Router};
use crate::api::{MemberClusterStatus, PartitionUsage, ResourceList, RoutingPolicyStatus};
use crate::engine::{Conditions, Kind, Reason, Target, bounded, resource_list};
use crate::scheduler::{ROOT_QUEUE, Resources};

impl Router {
    pub(super) fn member_cluster(&self, name: &str) -> Option<&MemberCluster> {
        if let Content::Member(stored) = self.hub.named(Kind::Member, name)? { Some(stored) } else { None }
    }

    pub(super) fn report_member(&self, target: &Target) -> Option<Step> {
        let stored = self.member_cluster(&target.key.name)?;
        let member =
            self.members.get(&target.key.name).filter(|member| member.contact != Contact::Connecting)?;
        let mut conditions = Conditions::after(&stored.status.conditions, stored.meta.generation, self.now);
        let trouble = member.trouble().map(|why| Reason::new("Unreachable", why));
        conditions.add("Ready", trouble.is_none(), &trouble.unwrap_or(Reason::new("Reachable", "")));
        let mut status = MemberClusterStatus {
            observed_generation: Some(stored.meta.generation),
            conditions: conditions.list,
            ..stored.status.clone()
        };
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
        let reason = missing.map_or(Reason::new("InEffect", ""), |missing| {
            Reason::new("MemberNotFound", format!("There is no MemberCluster {}.", missing.name))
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
