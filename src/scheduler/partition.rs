//! A partition: its total, and each queue's entitlement and usage in it.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::entitlement::Entitlement;
use super::grant::Among;
use super::hold::Hold;
use super::ledger::Payer;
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
    /// What its reservations may add up to.
    pub bookable: Resources,
    pub used: Resources,
    /// The part of `used` that masters hold.
    pub masters: Resources,
    /// In a leaf, those who hold anything.
    pub users: FxHashMap<Name, UserBooks>,
    /// Its guarantee as a share of the partition. With `seniority`, this breaks ties among siblings.
    pub size: Share,
    pub seniority: u32,
    pub turn: Turn,
}

#[derive(Debug, Default, PartialEq)]
pub struct UserBooks {
    pub used: Resources,
    pub masters: Resources,
}

impl Account {
    pub(super) fn post(&mut self, payer: &Payer, amount: &Resources, is_taken: bool) {
        self.used.adjust(amount, is_taken);
        if payer.is_master {
            self.masters.adjust(amount, is_taken);
        }
    }

    pub(super) fn post_to_user(&mut self, payer: &Payer, amount: &Resources, is_taken: bool) {
        let books = self.users.entry(payer.user.clone()).or_default();
        books.used.adjust(amount, is_taken);
        if payer.is_master {
            books.masters.adjust(amount, is_taken);
        }
        if books.used.is_zero() {
            self.users.remove(&payer.user);
        }
    }

    /// What its usage is measured against, if it has a guarantee.
    pub fn basis(&self) -> Option<&Resources> {
        self.entitlement.as_ref().map(|due| &due.basis).filter(|basis| !basis.is_zero())
    }

    /// Its maximum, or the partition's total where that is less.
    pub fn ceiling(&self, total: &Resources) -> Resources {
        let mut ceiling = total.clone();
        for (resource, limit) in self.entitlement.iter().flat_map(|due| due.maximum.iter()) {
            ceiling.set(&resource, total.get(&resource).min(limit));
        }
        ceiling
    }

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
    /// The shapes of its own asks that may hold room.
    pub hopeful: FixedBitSet,
    pub hold: Option<Hold>,
    /// False only if no shape is kept out by a maximum that is held for another.
    pub may_have_followers: bool,
    /// The leaves in which a user or master limit keeps some shape out.
    pub restrained: BTreeSet<QueueId>,
    /// Those of them where that may change although nothing in the leaf does.
    pub restrained_by_others: BTreeSet<QueueId>,
    /// Whether anything has ended since those were last looked at.
    pub has_loosened: bool,
    /// What our pods hold on nodes that are no part of the total.
    pub stranded: Resources,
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

    pub(super) fn shapes(&mut self, among: Among) -> &mut FixedBitSet {
        match among {
            Among::Open => &mut self.open,
            Among::OpenToBorrowers => &mut self.open_to_borrowers,
            Among::Hopeful => &mut self.hopeful,
        }
    }

    /// Whether the queue is below its guarantee.
    pub fn is_needy(&self, queue: QueueId) -> bool {
        self.was_needy_without(queue, &Resources::default())
    }

    pub fn was_needy_without(&self, queue: QueueId, amount: &Resources) -> bool {
        self.accounts.get(&queue).is_some_and(|account| {
            account.basis().is_some_and(|basis| account.used.less(amount).share_of(basis) < Share::ALL)
        })
    }

    /// Whether every maximum from `leaf` upward would have room for `need` once the workers had ended.
    pub fn could_ever_let_in(&self, tree: &QueueTree, leaf: QueueId, need: &Resources) -> bool {
        let mut accounts = tree.upward(leaf).filter_map(|queue| self.accounts.get(&queue));
        need.fits_in(&self.total)
            && accounts.all(|account| {
                account
                    .entitlement
                    .as_ref()
                    .is_none_or(|due| due.maximum.passed_by(&account.masters, need).is_none())
            })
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
            (account.entitlement, account.bookable) = Default::default();
            tree.contains(*queue)
        });
        let extent = self
            .config
            .max_resources
            .as_ref()
            .map_or_else(|| self.total.clone(), |most| most.iter().collect());
        let grown = self.config.max_resources.is_some().then(|| Entitlement::of_everything(&extent));
        let mut pending = vec![(tree.root(), Entitlement::of_everything(&self.total), grown)];
        while let Some((queue, entitlement, grown)) = pending.pop() {
            let claimants = self.claimants(tree, queue);
            let claims: Vec<&Claim> = claimants.iter().map(|(_, claim)| *claim).collect();
            let mut when_grown = grown.iter().flat_map(|grown| grown.divide(&claims, &extent));
            for (seniority, ((child, _), own)) in
                (0..).zip(claimants.iter().zip(entitlement.divide(&claims, &extent)))
            {
                self.account(*child).seniority = seniority;
                pending.push((*child, own, when_grown.next()));
            }
            let account = self.accounts.entry(queue).or_default();
            account.size = entitlement.guarantee.share_of(&self.total);
            account.bookable = grown.as_ref().unwrap_or(&entitlement).bookable();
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
            let config = self.config.partitions.get(name).cloned().unwrap_or_default();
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
