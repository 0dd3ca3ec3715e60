//! The limits within a leaf: on each user, and on masters. They are YARN's formulas in integers,
//! rounded to the minimum allocation where YARN rounds.
//!
//! Users are compared by dominant share of the leaf's maximum, and masters resource by resource. By
//! share of the partition, as in YARN, a maximum on cpu alone would leave both limits out of reach.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crate::scheduler::backlog::AskShape;
use crate::scheduler::ids::{AskId, DEFAULT_PARTITION_ID, Name, PartitionId, QueueId};
use crate::scheduler::lines::LeafLines;
use crate::scheduler::quota::{Account, KnownLimit, UserCeiling};
use crate::scheduler::resources::{NOTHING, Resource, Resources, Share, scale};
use crate::scheduler::spec::{ONE, QueueSpec, WHOLE};
use crate::scheduler::view::View;

/// A limit within a leaf that keeps out one more container, with its amount.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExceededLimit {
    Masters(Resources),
    UsersMasters(Resources),
    User(Resources),
}

/// The limits of one leaf in one partition, as they stand at this moment.
pub struct LeafLimits<'a> {
    view: View<'a>,
    partition: PartitionId,
    id: QueueId,
    account: &'a Account,
    spec: &'a QueueSpec,
    /// Users who are taken to wait, though they do not yet.
    soon_waiting: Vec<&'a Name>,
    /// Whether the leaf or any queue above it gives users weights.
    has_weights: OnceCell<bool>,
    ceiling: OnceCell<Resources>,
    share_basis: OnceCell<Resources>,
    master_limit: OnceCell<Resources>,
    /// The limit of a user of weight 1.
    user_limit: OnceCell<UserCeiling>,
    /// The limit of a user of weight 1 who borrows this partition's room.
    borrower_limit: OnceCell<UserCeiling>,
}

impl<'a> LeafLimits<'a> {
    /// The leaf's limits, or `None` if it is missing or has no account in the partition.
    pub fn of(view: View<'a>, partition: PartitionId, id: QueueId) -> Option<Self> {
        Some(Self {
            view,
            partition,
            id,
            account: view.ledger.quota()[partition].accounts.get(&id)?,
            spec: view.ledger.tree().get(id).spec.as_ref()?,
            soon_waiting: Vec::new(),
            has_weights: OnceCell::new(),
            ceiling: OnceCell::new(),
            share_basis: OnceCell::new(),
            master_limit: OnceCell::new(),
            user_limit: OnceCell::new(),
            borrower_limit: OnceCell::new(),
        })
    }

    /// The limits as they would be if these users were waiting too.
    pub fn beside(self, users: &BTreeSet<&'a Name>) -> Self {
        Self { soon_waiting: users.iter().copied().collect(), ..self }
    }

    /// The limit that keeps out the user's next container of this shape.
    pub fn exceeded(&self, user: &Name, shape: &AskShape) -> Option<ExceededLimit> {
        let by_gang = || self.factor_exceeded_by_gang(shape.owner?, user, self.used_by(user));
        self.master_limit_exceeded(user, shape).or_else(|| by_gang().map(ExceededLimit::User)).or_else(|| {
            let limit = self.may_limit(user).then(|| self.ceiling_of(user, shape.is_borrowing))?;
            // The next container is not counted, so a user may exceed the limit by one.
            let is_over = self.share(self.used_by(user)) > limit.share;
            is_over.then_some(ExceededLimit::User(limit.amount))
        })
    }

    /// What the factor allows the user, if on top of `held` the ask's gang would exceed that by more than one
    /// container.
    ///
    /// The elastic limit does not count a gang: it rises only with usage, so two users' gangs could keep
    /// each other out of an idle leaf for ever.
    pub fn factor_exceeded_by_gang(&self, ask: AskId, user: &Name, held: &Resources) -> Option<Resources> {
        let backlog = self.view.backlog;
        let cap = backlog.ask(ask).is_gang().then(|| self.fixed_user_limit(user))??;
        let home = backlog.home(ask);
        let largest = backlog.members(ask).iter().find(|member| backlog.home(member.ask) == home)?;
        let held = held.plus(&backlog.need(ask, home).less(backlog.charged(largest.ask)));
        let dominant = held.dominant_among(self.ceiling());
        let mut share_basis = self.share_basis().clone();
        share_basis.set(&dominant, self.ceiling().get(&dominant));
        (self.share(&held) > cap.share_of(&share_basis)).then_some(cap)
    }

    /// How much more the user could be granted, as the limits and the free room stand.
    pub fn headroom(&self, user: &Name) -> Resources {
        let mut room = self.room().less(&self.account.used);
        if self.may_limit(user) {
            let left = self.user_limit(user, false).less(self.used_by(user));
            for resource in self.ceiling().kinds() {
                room.set(&resource, room.get(&resource).min(left.get(&resource)));
            }
        }
        room.rounded_down(self.minimum())
    }

    pub fn master_limit(&self) -> &Resources {
        self.master_limit.get_or_init(|| {
            let (guarantee, room) = (self.guarantee(), self.room());
            let is_left = |(resource, _)| guarantee.get(&resource) <= room.get(&resource);
            let may_borrow = self.partition == DEFAULT_PARTITION_ID && self.share_basis().iter().all(is_left);
            let base = if may_borrow { &room } else { guarantee };
            self.rounded_up(&base.scaled_up(self.spec.master_share, WHOLE))
        })
    }

    pub fn user_limit(&self, user: &Name, is_borrowing: bool) -> Resources {
        self.ceiling_of(user, is_borrowing).amount
    }

    /// The user's limit, if a factor sets it whoever else competes.
    pub fn fixed_user_limit(&self, user: &Name) -> Option<Resources> {
        let (factor, least) = (self.spec.user_limit.factor?, self.minimum());
        let guarantee = Some(self.guarantee()).filter(|guarantee| !guarantee.is_zero())?;
        let cap = self.rounded_up(&self.larger(guarantee, least).scaled(factor, ONE));
        Some(cap.scaled(self.weight(user), ONE).rounded_down(least))
    }

    /// Everyone who holds or waits for room.
    pub fn users(&self) -> BTreeSet<&Name> {
        self.account.users.keys().chain(self.lines().users().map(|(user, _)| user)).collect()
    }

    /// What preemption within the leaf restores to a user, if users share it at all, once the leaf has
    /// `lost` and `gained` so much.
    pub fn fair_share(&self, user: &Name, lost: &Resources, gained: &Resources) -> Option<Share> {
        let minimum = Some(self.spec.user_limit.minimum).filter(|minimum| *minimum < WHOLE)?;
        let used = self.share(&self.account.used.less(lost).plus(gained));
        let weights = self.users().into_iter().map(|user| self.weight(user)).sum();
        let least = used.scaled(scale(minimum, self.weight(user), ONE), WHOLE);
        Some(used.scaled(self.weight(user), weights).max(least))
    }

    pub fn used_by(&self, user: &Name) -> &'a Resources {
        self.account.users.get(user).map_or(&NOTHING, |own| &own.used)
    }

    pub fn used_by_masters(&self) -> &'a Resources {
        &self.account.masters
    }

    /// The dominant share that `amount` is of the leaf's ceiling.
    pub fn share(&self, amount: &Resources) -> Share {
        amount.share_of(self.ceiling())
    }

    /// Whether the user limit can bind at all. With the default settings it is never less than the leaf holds.
    pub fn may_limit(&self, user: &Name) -> bool {
        self.spec.user_limit.minimum < WHOLE
            || self.spec.user_limit.factor.is_some()
            || self.weight(user) < ONE
    }

    /// The first master is always let in, and may grow while it is the only one.
    fn master_limit_exceeded(&self, user: &Name, shape: &AskShape) -> Option<ExceededLimit> {
        if !shape.is_master
            || self.account.masters.get(&Resource::Pods) + shape.request.get(&Resource::Pods) <= 1
        {
            return None;
        }
        let exceeds = |held: &Resources, limit: &Resources| {
            limit.is_zero() || held.plus(&shape.request).share_of(limit) > Share::ALL
        };
        if exceeds(&self.account.masters, self.master_limit()) {
            return Some(ExceededLimit::Masters(self.master_limit().clone()));
        }
        let own = self.account.users.get(user).map_or(&NOTHING, |own| &own.masters);
        self.users_master_limit(user).filter(|limit| exceeds(own, limit)).map(ExceededLimit::UsersMasters)
    }

    /// The limit on one user's masters. There is one only where a factor caps users, since YARN's formula
    /// would otherwise let a leaf that has no guarantee run just one master.
    fn users_master_limit(&self, user: &Name) -> Option<Resources> {
        let (limit, guarantee) = (&self.spec.user_limit, self.guarantee());
        let factor = limit.factor.filter(|_| !guarantee.is_zero())?;
        let waiting = self.lines().users().len().max(1) as i64;
        let part = scale(limit.minimum.max(WHOLE / waiting), self.weight(user), ONE).min(WHOLE);
        let for_masters = scale(scale(part, factor, ONE), self.spec.master_share, WHOLE);
        Some(self.rounded_up(&guarantee.scaled_up(for_masters, WHOLE)))
    }

    fn ceiling_of(&self, user: &Name, is_borrowing: bool) -> UserCeiling {
        let unweighted = match is_borrowing {
            true => self.borrower_limit.get_or_init(|| self.unweighted_user_limit(true)),
            false => self.user_limit.get_or_init(|| self.remembered_user_limit()),
        };
        match self.weight(user) {
            ONE => unweighted.clone(),
            weight => self.as_ceiling(unweighted.amount.scaled(weight, ONE)),
        }
    }

    fn as_ceiling(&self, amount: Resources) -> UserCeiling {
        let amount = amount.rounded_down(self.minimum());
        UserCeiling { share: amount.share_of(self.share_basis()), amount }
    }

    /// A full cluster asks for the same limit several times in each grant.
    fn remembered_user_limit(&self) -> UserCeiling {
        if !self.soon_waiting.is_empty() {
            return self.unweighted_user_limit(false);
        }
        let editions = [self.view.ledger.quota().edition(), self.lines().edition()];
        let mut known = self.account.known_limit.borrow_mut();
        if let Some(KnownLimit { limit, .. }) = known.as_ref().filter(|known| known.editions == editions) {
            debug_assert_eq!(
                *limit,
                self.view.ledger.nodes().meter().uncounted(|| self.unweighted_user_limit(false))
            );
            return limit.clone();
        }
        let limit = self.unweighted_user_limit(false);
        // Which users are active may have depended on the master limit, and so on other queues.
        *known = self.master_limit.get().is_none().then(|| KnownLimit { editions, limit: limit.clone() });
        limit
    }

    fn unweighted_user_limit(&self, is_borrowing: bool) -> UserCeiling {
        let (limit, least) = (&self.spec.user_limit, self.minimum());
        let base = self.larger(self.guarantee(), least);
        let shares = self.account.users.values().map(|own| self.share(&own.used));
        let consumed = self.rounded_up(&self.ceiling().part(shares.fold(Share::default(), Share::plus)));
        let current = if self.is_less(&consumed, base) { base.clone() } else { consumed.plus(least) };
        let mut contested = least.clone();
        let mut weights = 0;
        for user in self.active_users(is_borrowing) {
            contested += self.used_by(user);
            weights += self.weight(user);
        }
        let (even, floor) = (contested.scaled_up(ONE, weights), current.scaled_up(limit.minimum, WHOLE));
        let elastic = self.larger(&even, &floor);
        let cap = match limit.factor {
            _ if is_borrowing => self.total().clone(),
            Some(factor) if !self.guarantee().is_zero() => base.scaled(factor, ONE),
            _ => self.ceiling().rounded_down(least),
        };
        self.as_ceiling(self.rounded_up(if self.is_less(&cap, elastic) { &cap } else { elastic }))
    }

    /// The users who wait for something that could be granted if there were room.
    fn active_users(&self, with_borrowers: bool) -> impl Iterator<Item = &Name> {
        let waiting = self.lines().users().filter(|(user, _)| !self.soon_waiting.contains(user));
        let active = waiting.filter_map(move |(user, shapes)| {
            let mut shapes = shapes.map(|shape| &self.view.backlog.shapes()[shape]);
            let could_run = |shape: &AskShape| {
                (with_borrowers || !shape.is_borrowing)
                    && self.view.ledger.nodes().pool(shape.pool).could_hold(&shape.request)
                    && self.master_limit_exceeded(user, shape).is_none()
            };
            shapes.any(could_run).then_some(user)
        });
        active.chain(self.soon_waiting.iter().copied())
    }

    /// The most that the leaf could hold if nothing else grew.
    fn room(&self) -> Resources {
        let mut room = self.total().clone();
        for (_, account) in self.view.ledger.quota().accounts_upward(self.partition, self.id) {
            room.lower_to(&account.ceiling(self.total()).less(&account.used.less(&self.account.used)));
        }
        room
    }

    fn lines(&self) -> &'a LeafLines {
        self.view.lines.of(self.partition).leaf(self.id)
    }

    fn total(&self) -> &'a Resources {
        &self.view.ledger.quota()[self.partition].total
    }

    fn minimum(&self) -> &'a Resources {
        &self.view.ledger.config().minimum
    }

    fn guarantee(&self) -> &'a Resources {
        self.account.guarantee()
    }

    fn weight(&self, user: &Name) -> i64 {
        let tree = self.view.ledger.tree();
        let has_any =
            || tree.inherited(self.id, |spec| spec.user_limit.weights.first_key_value().map(drop)).is_some();
        if !self.has_weights.get_or_init(has_any) {
            return ONE;
        }
        tree.inherited(self.id, |spec| spec.user_limit.weights.get(user).copied()).unwrap_or(ONE)
    }

    /// What users are measured against. A factor multiplies the guarantee, so it limits no resource that this leaves out.
    fn ceiling(&self) -> &Resources {
        self.ceiling.get_or_init(|| {
            let ceiling = self.account.ceiling(self.total());
            match self
                .account
                .basis()
                .filter(|_| self.spec.user_limit.factor.is_some() && !self.guarantee().is_zero())
            {
                Some(named) => ceiling.iter().filter(|(resource, _)| named.get(resource) > 0).collect(),
                None => ceiling,
            }
        })
    }

    /// The ceiling in cpu, memory and whatever is dominant for some user. A guarantee can be rich in
    /// pod slots that siblings left unclaimed, and that must not raise a limit on cpu.
    fn share_basis(&self) -> &Resources {
        self.share_basis.get_or_init(|| {
            let ceiling = self.ceiling();
            let dominant = self.account.users.values().map(|own| own.used.dominant_among(ceiling));
            let mut share_basis = Resources::default();
            for resource in dominant.chain([Resource::Cpu, Resource::Memory]) {
                share_basis.set(&resource, ceiling.get(&resource));
            }
            share_basis
        })
    }

    /// Orders amounts as YARN does: by dominant share, and then by the other shares.
    fn is_less(&self, one: &Resources, other: &Resources) -> bool {
        let whole = self.share_basis();
        let by_sums = || one.summed_shares_of(whole).cmp(&other.summed_shares_of(whole));
        one.share_of(whole).cmp(&other.share_of(whole)).then_with(by_sums).is_lt()
    }

    fn larger<'r>(&self, one: &'r Resources, other: &'r Resources) -> &'r Resources {
        if self.is_less(one, other) { other } else { one }
    }

    fn rounded_up(&self, amount: &Resources) -> Resources {
        amount.rounded_up(self.minimum())
    }
}
