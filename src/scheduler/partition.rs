//! A partition: its total, and each queue's entitlement and usage in it.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::entitlement::Entitlement;
use super::node::Node;
use super::resources::Share;
use super::turns::Turn;
use super::{Claim, Name, PartitionConfig, PartitionId, QueueId, QueueTree, Resource, Resources, Scheduler};

/// One queue's books in one partition.
#[derive(Debug, Default)]
pub struct Account {
    /// `None` if the queue is missing or may not use the partition. It can still hold room there:
    /// what it borrowed, or what ran before it was edited.
    pub entitlement: Option<Entitlement>,
    pub used: Resources,
    /// Its guarantee as a share of the partition. With `seniority`, this breaks ties among siblings.
    pub size: Share,
    pub seniority: u32,
    pub turn: Turn,
}

impl Account {
    /// The maximum that one more container would pass.
    pub fn limit_passed_by(&self, request: &Resources) -> Option<&(Resource, i64)> {
        self.entitlement.as_ref()?.maximum.passed_by(&self.used, request)
    }
}

#[derive(Debug, Default)]
pub struct Partition {
    pub name: Name,
    pub config: PartitionConfig,
    pub total: Resources,
    pub ready_nodes: usize,
    pub accounts: FxHashMap<QueueId, Account>,
    /// Whether the total or the queues have changed since entitlements were worked out.
    pub stale: bool,
    /// The shapes of its own asks for which some node may have room.
    pub open: FixedBitSet,
    /// The same for asks from the default partition that may borrow here.
    pub open_to_borrowers: FixedBitSet,
}

impl Partition {
    pub fn add_node(&mut self, node: &Node) {
        if let Some(contribution) = node.contribution() {
            self.total += &contribution;
            self.ready_nodes += 1;
            self.stale = true;
        }
    }

    pub fn remove_node(&mut self, node: &Node) {
        if let Some(contribution) = node.contribution() {
            self.total -= &contribution;
            self.ready_nodes -= 1;
            self.stale = true;
        }
    }

    pub fn account(&mut self, queue: QueueId) -> &mut Account {
        self.accounts.entry(queue).or_default()
    }

    pub fn open_shapes(&mut self, borrowing: bool) -> &mut FixedBitSet {
        if borrowing { &mut self.open_to_borrowers } else { &mut self.open }
    }

    /// The nearest queue, from `leaf` upward, whose maximum one more container would pass.
    pub fn limit_passed(
        &self,
        tree: &QueueTree,
        leaf: QueueId,
        request: &Resources,
    ) -> Option<(QueueId, Resource, i64)> {
        tree.upward(leaf).find_map(|queue| {
            let (resource, limit) = self.accounts.get(&queue)?.limit_passed_by(request)?;
            Some((queue, resource.clone(), *limit))
        })
    }

    pub fn work_out_entitlements(&mut self, tree: &QueueTree) {
        self.accounts.retain(|queue, account| {
            account.entitlement = None;
            tree.contains(*queue)
        });
        let mut pending = vec![(tree.root(), Entitlement::of_everything(&self.total))];
        while let Some((queue, entitlement)) = pending.pop() {
            let claimants = self.claimants(tree, queue);
            let claims: Vec<&Claim> = claimants.iter().map(|(_, claim)| *claim).collect();
            for (seniority, ((child, _), own)) in
                (0..).zip(claimants.iter().zip(entitlement.divide(&claims, &self.total)))
            {
                self.account(*child).seniority = seniority;
                pending.push((*child, own));
            }
            let account = self.accounts.entry(queue).or_default();
            account.size = entitlement.guarantee.share_of(&self.total);
            account.entitlement = Some(entitlement);
        }
        self.stale = false;
    }

    /// The children of `parent` that claim part of this partition, oldest first.
    fn claimants<'a>(&self, tree: &'a QueueTree, parent: QueueId) -> Vec<(QueueId, &'a Claim)> {
        let claim_of = |&id: &QueueId| Some((id, tree.get(id).spec.as_ref()?.claims.get(&self.name)?));
        let mut claimants: Vec<(QueueId, &Claim)> =
            tree.get(parent).children.iter().filter_map(claim_of).collect();
        claimants.sort_by_key(|(id, _)| {
            (tree.get(*id).spec.as_ref().map(|spec| spec.created), &tree.get(*id).path)
        });
        claimants
    }
}

impl Scheduler {
    pub(super) fn partition_named(&mut self, name: &str) -> PartitionId {
        *self.partition_ids.entry(name.into()).or_insert_with_key(|name| {
            let config = self.config.partitions.get(name).copied().unwrap_or_default();
            self.partitions.push(Partition {
                name: name.clone(),
                config,
                stale: true,
                ..Partition::default()
            });
            self.partitions.len() - 1
        })
    }
}
