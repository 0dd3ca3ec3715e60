//! The limits within a leaf: on each user, and on masters. They are YARN's formulas in integers,
//! rounded to the minimum allocation where YARN rounds.
//!
//! Users are compared by dominant share of the leaf's maximum, and masters resource by resource. By
//! share of the partition, as in YARN, a maximum on cpu alone would leave both limits out of reach.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::partition::{Account, Partition};
use super::resources::{Share, scale};
use super::shape::ShapeKey;
use super::{
    ApplicationId, AskId, DEFAULT_PARTITION, Name, ONE, PartitionId, QueueId, QueueSpec, Resource, Resources,
    Scheduler, WHOLE,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserLimit {
    /// The least share of the leaf to which competition can bring a user, out of [`WHOLE`].
    pub minimum: i64,
    /// The most that a user may hold, as a multiple of the leaf's guarantee, in units of [`ONE`].
    pub factor: Option<i64>,
    /// In units of [`ONE`]. They apply to the queues below too.
    pub weights: BTreeMap<Name, i64>,
}

impl Default for UserLimit {
    fn default() -> Self {
        Self { minimum: WHOLE, factor: None, weights: BTreeMap::new() }
    }
}

/// A limit that keeps out one more container, with its amount.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Restraint {
    Masters(Resources),
    UsersMasters(Resources),
    User(Resources),
}

/// One leaf in one partition, as it stands at this moment.
pub(super) struct Leaf<'a> {
    scheduler: &'a Scheduler,
    partition: &'a Partition,
    id: QueueId,
    account: &'a Account,
    spec: &'a QueueSpec,
    ceiling: OnceCell<Resources>,
    yardstick: OnceCell<Resources>,
    master_limit: OnceCell<Resources>,
    /// For a user of weight 1: in its own partition, and when borrowing.
    user_limits: [OnceCell<Resources>; 2],
}

impl Scheduler {
    pub(super) fn leaf(&self, partition: PartitionId, id: QueueId) -> Option<Leaf<'_>> {
        let (partition, (ceiling, yardstick, master_limit, user_limits)) =
            (&self.partitions[partition], Default::default());
        let (account, spec) = (partition.accounts.get(&id)?, self.queues.get(id).spec.as_ref()?);
        Some(Leaf {
            scheduler: self,
            partition,
            id,
            account,
            spec,
            ceiling,
            yardstick,
            master_limit,
            user_limits,
        })
    }

    /// How much more the application could be granted in a partition, as its user's and queue's
    /// limits and the free room stand.
    pub fn headroom(&self, application: ApplicationId, partition: &str) -> Resources {
        let found = self.applications.get(application).zip(self.partition_ids.get(partition));
        let Some((user, leaf)) =
            found.and_then(|(found, id)| Some((&found.spec.user, self.leaf(*id, found.queue)?)))
        else {
            return Resources::default();
        };
        let mut room = leaf.room().less(&leaf.account.used);
        if leaf.limits(user) {
            room.lower_to(&leaf.user_limit(user, false).less(&leaf.used_by(user)));
        }
        room.rounded_down(&self.config.minimum)
    }
}

impl Leaf<'_> {
    pub fn restraint(&self, user: &Name, shape: &ShapeKey) -> Option<Restraint> {
        let past_factor = || self.factor_passed(shape.owner?, user, self.used_by(user)).map(Restraint::User);
        self.master_restraint(user, shape).or_else(past_factor).or_else(|| {
            let limit = self.limits(user).then(|| self.user_limit(user, shape.borrowing))?;
            // The next container is not counted, so a user may pass the limit by one.
            let is_over = self.share(&self.used_by(user)) > limit.share_of(self.yardstick());
            is_over.then_some(Restraint::User(limit))
        })
    }

    /// The user's cap, if on top of `held` the gang would pass it by more than one container.
    ///
    /// The elastic limit does not count a gang: it rises only with usage, so two users' gangs could keep
    /// each other out of an idle leaf for ever.
    pub fn factor_passed(&self, gang: AskId, user: &Name, mut held: Resources) -> Option<Resources> {
        let (scheduler, least) = (self.scheduler, &self.scheduler.config.minimum);
        let factor = self.spec.user_limit.factor.filter(|_| scheduler.asks[gang].together > 0)?;
        let guarantee = Some(self.guarantee()).filter(|guarantee| !guarantee.is_zero())?;
        let cap = self.up(&self.larger(guarantee, least.clone()).scaled(factor, ONE));
        let cap = cap.scaled(self.weight(user), ONE).rounded_down(least);
        let home = scheduler.home(gang);
        let (largest, _) =
            scheduler.members(gang).into_iter().find(|(member, _)| scheduler.home(*member) == home)?;
        held += &scheduler.need(gang, home).less(scheduler.charged(largest));
        let (mut yardstick, dominant) = (self.yardstick().clone(), held.dominant_in(self.ceiling()));
        yardstick.set(&dominant, self.ceiling().get(&dominant));
        (self.share(&held) > cap.share_of(&yardstick)).then_some(cap)
    }

    /// Without these settings the formula never comes to less than the leaf already holds.
    fn limits(&self, user: &Name) -> bool {
        self.spec.user_limit.minimum < WHOLE
            || self.spec.user_limit.factor.is_some()
            || self.weight(user) < ONE
    }

    /// The first master is always let in, and may grow while it is the only one.
    fn master_restraint(&self, user: &Name, shape: &ShapeKey) -> Option<Restraint> {
        if !shape.is_master
            || self.account.masters.get(&Resource::Pods) + shape.request.get(&Resource::Pods) <= 1
        {
            return None;
        }
        let passes = |held: &Resources, limit: &Resources| {
            let mut with_it = held.clone();
            with_it += &shape.request;
            limit.is_zero() || with_it.share_of(limit) > Share::ALL
        };
        if passes(&self.account.masters, self.master_limit()) {
            return Some(Restraint::Masters(self.master_limit().clone()));
        }
        let own = self.account.users.get(user).map(|books| books.masters.clone()).unwrap_or_default();
        self.users_master_limit(user).filter(|limit| passes(&own, limit)).map(Restraint::UsersMasters)
    }

    pub fn master_limit(&self) -> &Resources {
        self.master_limit.get_or_init(|| {
            let (guarantee, room) = (self.guarantee(), self.room());
            let is_left = |(resource, _)| guarantee.get(&resource) <= room.get(&resource);
            let may_borrow =
                &*self.partition.name == DEFAULT_PARTITION && self.yardstick().iter().all(is_left);
            self.up(&if may_borrow { room } else { guarantee }.scaled_up(self.spec.master_share, WHOLE))
        })
    }

    /// Only where a factor caps users: without one, YARN would let a leaf that has no guarantee run one master.
    pub fn users_master_limit(&self, user: &Name) -> Option<Resources> {
        let (limit, guarantee) = (&self.spec.user_limit, self.guarantee());
        let factor = limit.factor.filter(|_| !guarantee.is_zero())?;
        let waiting = self.account.turn.lines.len();
        let part = scale(limit.minimum.max(WHOLE / waiting.max(1) as i64), self.weight(user), ONE).min(WHOLE);
        Some(
            self.up(
                &guarantee.scaled_up(scale(scale(part, factor, ONE), self.spec.master_share, WHOLE), WHOLE)
            ),
        )
    }

    pub fn user_limit(&self, user: &Name, borrowing: bool) -> Resources {
        let common =
            self.user_limits[usize::from(borrowing)].get_or_init(|| self.common_user_limit(borrowing));
        common.scaled(self.weight(user), ONE).rounded_down(&self.scheduler.config.minimum)
    }

    /// The user's limit, if a factor sets it whoever else competes.
    pub fn fixed_user_limit(&self, user: &Name) -> Option<Resources> {
        let (factor, guarantee) = (self.spec.user_limit.factor?, self.guarantee());
        (!guarantee.is_zero()).then(|| guarantee.scaled(scale(factor, self.weight(user), ONE), ONE))
    }

    fn common_user_limit(&self, borrowing: bool) -> Resources {
        let (limit, least, total) =
            (&self.spec.user_limit, &self.scheduler.config.minimum, &self.partition.total);
        let guarantee = self.guarantee();
        let base = self.larger(guarantee.clone(), least.clone());
        let consumed = self
            .account
            .users
            .values()
            .fold(Share::default(), |sum, books| sum.plus(self.share(&books.used)));
        let mut current = self.up(&self.ceiling().part(consumed));
        if self.is_less(&current, &base) {
            current = base.clone()
        } else {
            current += least
        }
        let (mut contested, mut weights) = (least.clone(), 0);
        for user in self.active_users(borrowing) {
            contested += &self.used_by(user);
            weights += self.weight(user);
        }
        let elastic = self.larger(contested.scaled_up(ONE, weights), current.scaled_up(limit.minimum, WHOLE));
        let cap = match limit.factor {
            _ if borrowing => total.clone(),
            Some(factor) if !guarantee.is_zero() => base.scaled(factor, ONE),
            _ => self.ceiling().rounded_down(least),
        };
        self.up(&if self.is_less(&cap, &elastic) { cap } else { elastic })
    }

    /// Those who wait for something that could be granted if there were room.
    fn active_users(&self, borrowing: bool) -> impl Iterator<Item = &Name> {
        let active = self.account.turn.lines.iter().filter(move |(user, lines)| {
            let mut shapes = lines.keys().map(|shape| &self.scheduler.shapes[*shape].key);
            shapes
                .any(|shape| (borrowing || !shape.borrowing) && self.master_restraint(user, shape).is_none())
        });
        active.map(|(user, _)| user)
    }

    /// Everyone who holds or waits for room.
    pub fn users(&self) -> BTreeSet<&Name> {
        self.account.users.keys().chain(self.account.turn.lines.keys()).collect()
    }

    /// What preemption within the leaf restores to a user, if users share it at all, once the leaf has
    /// `lost` and `gained` so much.
    pub fn fair_share(&self, user: &Name, lost: &Resources, gained: &Resources) -> Option<Share> {
        let minimum = Some(self.spec.user_limit.minimum).filter(|minimum| *minimum < WHOLE)?;
        let mut used = self.account.used.less(lost);
        used += gained;
        let (used, weights) =
            (self.share(&used), self.users().into_iter().map(|user| self.weight(user)).sum());
        Some(
            used.scaled(self.weight(user), weights)
                .max(used.scaled(scale(minimum, self.weight(user), ONE), WHOLE)),
        )
    }

    pub fn used_by(&self, user: &Name) -> Resources {
        self.account.users.get(user).map(|books| books.used.clone()).unwrap_or_default()
    }

    /// The most that the leaf could hold if nothing else grew.
    fn room(&self) -> Resources {
        let mut room = self.partition.total.clone();
        for account in
            self.scheduler.queues.upward(self.id).filter_map(|queue| self.partition.accounts.get(&queue))
        {
            room.lower_to(
                &account.ceiling(&self.partition.total).less(&account.used.less(&self.account.used)),
            );
        }
        room
    }

    fn guarantee(&self) -> Resources {
        self.account.entitlement.as_ref().map(|due| due.guarantee.clone()).unwrap_or_default()
    }

    fn weight(&self, user: &Name) -> i64 {
        self.scheduler
            .queues
            .inherited(self.id, |spec| spec.user_limit.weights.get(user).copied())
            .unwrap_or(ONE)
    }

    fn ceiling(&self) -> &Resources {
        self.ceiling.get_or_init(|| self.account.ceiling(&self.partition.total))
    }

    pub fn share(&self, amount: &Resources) -> Share {
        amount.share_of(self.ceiling())
    }

    /// The ceiling in cpu, memory and whatever is dominant for some user. A guarantee can be rich in
    /// pod slots that siblings left unclaimed, and that must not raise a limit on cpu.
    fn yardstick(&self) -> &Resources {
        self.yardstick.get_or_init(|| {
            let ceiling = self.ceiling();
            let dominant = self.account.users.values().map(|books| books.used.dominant_in(ceiling));
            let mut yardstick = Resources::default();
            for resource in dominant.chain([Resource::Cpu, Resource::Memory]) {
                yardstick.set(&resource, ceiling.get(&resource));
            }
            yardstick
        })
    }

    /// Orders amounts as YARN does: by dominant share, and then by the other shares.
    fn is_less(&self, one: &Resources, other: &Resources) -> bool {
        let whole = self.yardstick();
        let by_sums = || one.summed_shares_of(whole).cmp(&other.summed_shares_of(whole));
        one.share_of(whole).cmp(&other.share_of(whole)).then_with(by_sums).is_lt()
    }

    fn larger(&self, one: Resources, other: Resources) -> Resources {
        if self.is_less(&one, &other) { other } else { one }
    }

    fn up(&self, amount: &Resources) -> Resources {
        amount.rounded_up(&self.scheduler.config.minimum)
    }
}
