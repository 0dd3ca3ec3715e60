//! One queue's entitlement and usage in one partition.

use std::cell::RefCell;
use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::entitlement::Entitlement;
use crate::scheduler::ids::{ApplicationId, Name, QueueId};
use crate::scheduler::resources::{NOTHING, Resource, Resources, Share};

/// Who pays for a pod. A charge keeps its queue when its application is removed, since the pod may take a
/// while to stop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payer {
    pub application: ApplicationId,
    pub is_master: bool,
    pub queue: QueueId,
    pub user: Name,
}

#[derive(Debug, Default)]
pub struct Account {
    /// There is no entitlement if the queue is missing or may not use the partition. It can still hold room
    /// there: what it borrowed, or what ran before it was edited.
    pub entitlement: Option<Entitlement>,
    /// What the queue's reservations may add up to.
    pub bookable: Resources,
    pub used: Resources,
    /// The part of `used` that masters hold.
    pub masters: Resources,
    /// In a leaf, the users who hold anything.
    pub users: FxHashMap<Name, UserAccount>,
    /// The queue's guarantee as a share of the partition. Of equally needy siblings, the larger goes first.
    pub(super) size: Share,
    /// The queue's place among its siblings by age, which breaks the last tie.
    pub(super) seniority: u32,
    /// In a leaf, the user limit as last worked out. Any posting to the leaf clears it.
    pub known_limit: RefCell<Option<KnownLimit>>,
}

/// A user limit, with the editions of the quota and of the leaf's lines for which it holds.
#[derive(Debug)]
pub struct KnownLimit {
    pub editions: [u64; 2],
    pub limit: UserCeiling,
}

/// What a user may hold, and that as the share with which usage is compared.
#[derive(Clone, Debug, PartialEq)]
pub struct UserCeiling {
    pub amount: Resources,
    pub share: Share,
}

#[derive(Debug, Default, PartialEq)]
pub struct UserAccount {
    pub used: Resources,
    pub masters: Resources,
}

/// A queue's place among its siblings. The least is served first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    neediness: Neediness,
    /// Recent usage still breaks a tie within the guarantee, as between two idle queues that each want everything.
    recent: u32,
    size: Reverse<Share>,
    seniority: u32,
    pub queue: QueueId,
}

/// The leading part of a [`Rank`], packed into one number, since every grant and ending compares many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Neediness(u128);

impl Neediness {
    /// `usage` is a share of the queue's guarantee, or of the partition if it has none. `recent` is its place by recent
    /// usage, which counts only if it would be borrowing.
    fn new(has_guarantee: bool, priority: i32, recent: u32, usage: Share) -> Self {
        let is_satisfied = usage >= Share::ALL;
        let parts: [(u64, u32); 5] = [
            ((!has_guarantee).into(), 1),
            (is_satisfied.into(), 1),
            (i32::MAX.abs_diff(priority).into(), 32),
            (if has_guarantee && !is_satisfied { 0 } else { recent.into() }, 30),
            (usage.to_bits(), 64),
        ];
        Self(parts.into_iter().fold(0, |packed, (part, bits)| packed << bits | u128::from(part)))
    }
}

impl Account {
    /// What the queue's usage is measured against, if it has a guarantee.
    pub fn basis(&self) -> Option<&Resources> {
        self.entitlement.as_ref().map(|due| &due.basis).filter(|basis| !basis.is_zero())
    }

    pub fn guarantee(&self) -> &Resources {
        self.entitlement.as_ref().map_or(&NOTHING, |due| &due.guarantee)
    }

    /// Whether the guarantee is owed to containers that need this much, while the queue holds `held`. One that
    /// needs devices is judged by those alone, and any other by all that it needs. A guarantee of devices and
    /// nothing else is also owed to the masters that would ask for them.
    pub fn is_owed(&self, need: &Resources, held: &Resources, is_master: bool) -> bool {
        let Some(basis) = self.basis() else { return false };
        let is_short = |resource: Resource| held.get(&resource) < basis.get(&resource);
        let mut judged = self.judged_by(need).peekable();
        match judged.peek() {
            Some(first) if first.is_device() => judged.any(is_short),
            Some(_) => judged.all(is_short),
            None => is_master && basis.kinds().filter(Resource::is_device).any(is_short),
        }
    }

    /// Whether the guarantee has room for `need` on top of what the queue uses.
    pub fn covers(&self, need: &Resources) -> bool {
        let basis = self.basis().unwrap_or(&NOTHING);
        let has_room = |resource: Resource| {
            self.used.get(&resource).saturating_add(need.get(&resource)) <= basis.get(&resource)
        };
        self.judged_by(need).next().is_some() && self.judged_by(need).all(has_room)
    }

    /// Whether the guarantee names some of the devices that `need` has, and nothing else of it.
    pub fn guarantees_only_devices_of(&self, need: &Resources) -> bool {
        let mut named = need.kinds().filter(|resource| self.guarantee().get(resource) > 0).peekable();
        named.peek().is_some() && named.all(|resource| resource.is_device())
    }

    /// Of the resources that `need` has and the guarantee names, the devices or, if there are none, the rest.
    fn judged_by<'a>(&'a self, need: &'a Resources) -> impl Iterator<Item = Resource> + 'a {
        let basis = self.basis().unwrap_or(&NOTHING);
        let named = move || need.kinds().filter(|resource| basis.get(resource) > 0);
        let has_devices = named().any(|resource| resource.is_device());
        named().filter(move |resource| resource.is_device() == has_devices)
    }

    /// The queue's maximum, or the partition's total where that is less.
    pub fn ceiling(&self, total: &Resources) -> Resources {
        let mut ceiling = total.clone();
        self.entitlement.iter().for_each(|due| due.maximum.cap(&mut ceiling));
        ceiling
    }

    /// The maximum that `need` would exceed on top of what the queue uses.
    pub fn exceeded_by(&self, need: &Resources) -> Option<&(Resource, i64)> {
        self.exceeded_on_top_of(&self.used, need)
    }

    pub fn exceeded_on_top_of(&self, used: &Resources, need: &Resources) -> Option<&(Resource, i64)> {
        self.entitlement.as_ref()?.maximum.exceeded_by(used, need)
    }

    pub(super) fn rank(&self, queue: QueueId, priority: i32, recent: u32, total: &Resources) -> Rank {
        let basis = self.basis();
        let usage = self.used.share_of(basis.unwrap_or(total));
        Rank {
            neediness: Neediness::new(basis.is_some(), priority, recent, usage),
            recent,
            size: Reverse(self.size),
            seniority: self.seniority,
            queue,
        }
    }

    pub(super) fn post(&mut self, payer: &Payer, amount: &Resources, is_taken: bool) {
        self.used.adjust(amount, is_taken);
        if payer.is_master {
            self.masters.adjust(amount, is_taken);
        }
    }

    pub(super) fn post_to_user(&mut self, payer: &Payer, amount: &Resources, is_taken: bool) {
        *self.known_limit.get_mut() = None;
        let user = match self.users.get_mut(&payer.user) {
            Some(user) => user,
            None => self.users.entry(payer.user.clone()).or_default(),
        };
        user.used.adjust(amount, is_taken);
        if payer.is_master {
            user.masters.adjust(amount, is_taken);
        }
        if user.used.is_zero() {
            self.users.remove(&payer.user);
        }
    }
}
