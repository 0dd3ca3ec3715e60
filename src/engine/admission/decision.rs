//! The rules of admission, for one application at one moment.

use std::cmp::Reverse;

use super::has_plain_pods_in;
use super::roster::{Count, Roster};
use super::wanted::Wanted;
use crate::api;
use crate::engine::cache::Cache;
use crate::engine::reservations::Reservations;
use crate::engine::workloads::{AdmissionState, Application, RunningLimit};
use crate::model::{Reason, ReasonCode, names_no_queue};
use crate::scheduler::{Millis, Name, NoLeaf, QueueTree, lineage};

pub struct Decider<'a> {
    pub application: &'a Application,
    pub roster: &'a Roster,
    pub reservations: &'a Reservations,
    pub cache: &'a Cache,
    pub tree: &'a QueueTree,
    pub now: Millis,
}

pub struct Decision {
    /// The name of the queue that the application should be in, which may not exist.
    pub wanted: String,
    pub may_be_made: bool,
    pub state: AdmissionState,
}

impl Decider<'_> {
    pub fn decide(&self) -> Decision {
        let Application { stored, admission: before, .. } = self.application;
        let Wanted { queue: wanted, requested, refusal, overruled } = self.wanted();
        let may_be_made = refusal.is_none();
        let found = refusal.map_or_else(|| self.resolve(&wanted), Err);
        let mut state = if before.is_admitted && !stored.spec.suspend {
            self.stay_or_move(found)
        } else if before.is_enrolled {
            self.wait_or_move(found)
        } else {
            self.apply_to(found)
        };
        state.failed_move = overruled.or(state.failed_move);
        state.requested = if state.failed_move.is_some() { before.requested.clone() } else { requested };
        state.partition = self.partition(&state.queue).unwrap_or_default().into();
        state.priority = self.priority(&state.queue);
        state.deadline = self.deadline(&state.queue);
        state.time_limit = self.time_limit(&state.queue);
        state.booked = self.reservations.booked_queue(stored, &state.queue).filter(|_| state.is_admitted);
        Decision { wanted, may_be_made, state }
    }

    /// The state of an application that does not run, in the queue that it has `found`.
    fn apply_to(&self, found: Result<Name, Reason>) -> AdmissionState {
        let Application { stored, admission: before, .. } = self.application;
        let queue = found.clone().unwrap_or_default();
        let suspension =
            stored.spec.suspend.then(|| Reason::new(ReasonCode::Suspended, "spec.suspend is true."));
        if found.is_ok() && suspension.is_none() && !before.is_enrolled && self.has_begun(&queue) {
            return AdmissionState::running_in(queue);
        }
        let is_known = before.is_enrolled && before.queue == queue;
        let from = before.is_enrolled.then_some(&*before.queue);
        let refusal =
            found.and_then(|queue| self.cache.cluster.check_entry(self.tree, &queue, stored.into())).err();
        let unbooked = self.reservations.check_application(stored, &queue, self.tree).err();
        // An application that names no queue has none until its reservation has.
        let refusal = if names_no_queue(stored) { unbooked.or(refusal) } else { refusal.or(unbooked) };
        let full = (refusal.is_none() && !is_known).then(|| self.full(&queue, from)).flatten();
        let is_enrolled = is_known || (refusal.is_none() && full.is_none());
        let obstacle = full
            .or(suspension.clone())
            .or(refusal)
            .or_else(|| self.reservations.awaited_slot(stored, self.now))
            .or_else(|| self.wait_for_running_limit(&queue));
        AdmissionState {
            // A suspended application's queue is the record of its enrolment.
            queue: if suspension.is_some() && !is_enrolled { Name::default() } else { queue },
            is_enrolled,
            parked: obstacle.as_ref().and_then(|reason| RunningLimit::named_by(&reason.code)),
            is_admitted: obstacle.is_none(),
            obstacle,
            ..AdmissionState::default()
        }
    }

    /// Whether the application's pods show that it was admitted. Grants do not wait for admission to be recorded,
    /// so after a restart they may be the only evidence.
    pub(super) fn has_begun(&self, queue: &str) -> bool {
        let Application { stored, life, .. } = self.application;
        let key = &stored.meta.key;
        life.masters.active() > 0
            || has_plain_pods_in(queue, self.application, self.cache)
            || self.cache.workloads.asks_in(key).any(|ask| ask.life.containers.active() > 0)
    }

    /// An application that is enrolled but does not run keeps its place if the other queue will not have it.
    fn wait_or_move(&self, found: Result<Name, Reason>) -> AdmissionState {
        let own = self.resolve(&self.application.admission.queue);
        let refusal = match &found {
            _ if found == own || own.is_err() => None,
            Ok(to) => self.check_move(to).err(),
            Err(why) => Some(why.clone()),
        };
        let state = self.apply_to(if refusal.is_some() { own } else { found });
        AdmissionState { failed_move: refusal, ..state }
    }

    /// An application that runs stays where it is if the other queue will not have it.
    fn stay_or_move(&self, found: Result<Name, Reason>) -> AdmissionState {
        let from = &self.application.admission.queue;
        let own = self.resolve(from);
        match found
            .clone()
            .and_then(|to| if to == *from { Ok(to) } else { self.check_move(&to).map(|()| to) })
        {
            Ok(queue) => AdmissionState::running_in(queue),
            Err(why) => AdmissionState {
                failed_move: Some(why).filter(|_| found != own),
                obstacle: own.err(),
                ..AdmissionState::running_in(from.clone())
            },
        }
    }

    fn check_move(&self, to: &str) -> Result<(), Reason> {
        let Application { stored, admission, .. } = self.application;
        let from = &admission.queue;
        self.cache.cluster.check_entry(self.tree, to, stored.into())?;
        let asks = self.cache.workloads.asks_in(&stored.meta.key);
        let of_asks = asks.filter_map(|ask| ask.stored.spec.terms.partition.as_deref());
        let of_master = stored.spec.master.as_ref().and_then(|master| master.partition.as_deref());
        let named = self.partition(from).into_iter().chain(of_master).chain(of_asks);
        let mut in_use = named.filter(|partition| self.tree.barred_at(from, partition).is_none());
        let barred = in_use
            .find_map(|partition| Some(Reason::barred(&self.tree.barred_at(to, partition)?, partition)));
        let too_old = self.deadline(to).filter(|deadline| *deadline <= self.now).map(|_| {
            Reason::new(
                ReasonCode::LifetimeExceeded,
                format!("It is older than the lifetime that it would have in {to}."),
            )
        });
        let too_long =
            self.time_limit(to).filter(|limit| self.application.clock.is_past(limit.millis, self.now));
        let too_long = too_long.map(|_| {
            Reason::new(
                ReasonCode::TimeLimit,
                format!("It has run longer than the time limit that it would have in {to}."),
            )
        });
        let runs = admission.is_admitted && !stored.spec.suspend;
        barred
            .or(too_old)
            .or(too_long)
            .or_else(|| self.full(to, Some(from)))
            .or_else(|| self.user_limit_reached(to, Some(from)).filter(|_| runs))
            .or_else(|| self.running_limit_reached(to, Some(from)).filter(|_| runs).map(parked))
            .map_or(Ok(()), Err)
    }

    /// Why the application must wait for others to end: a limit is reached, or a parked one is ahead of it.
    fn wait_for_running_limit(&self, queue: &str) -> Option<Reason> {
        let stored = &self.application.stored;
        // Other work filling `maxRunningApplications` must not keep a reservation from its room.
        if self.reservations.booked_queue(stored, queue).is_some() {
            return None;
        }
        let is_behind =
            self.roster.is_anyone_ahead(queue, &(Reverse(self.priority(queue)), stored.meta.arrival()));
        let inherited = || {
            self.cache.cluster.inherited(queue, |terms| terms.max_running_applications).filter(|_| is_behind)
        };
        self.user_limit_reached(queue, None)
            .or_else(|| self.running_limit_reached(queue, None).or_else(inherited).map(parked))
    }

    /// Why the application's user may run no more. Those of theirs that wait ahead of it in the leaf count as running.
    fn user_limit_reached(&self, queue: &str, from: Option<&str>) -> Option<Reason> {
        let (stored, users) = (&self.application.stored, self.roster.users());
        let user = stored.user();
        entered(queue, from).find_map(|path| {
            let terms = &self.cache.cluster.queues().get(path)?.stored.spec.terms;
            let limit = terms.max_running_applications_per_user.as_ref()?.of(user)?;
            let left = limit.saturating_sub(users.admitted(user, path)) as usize;
            let ticket = (Reverse(self.priority(queue)), stored.meta.arrival());
            (users.ahead(user, queue, &ticket).take(left).count() == left).then(|| {
                let message =
                    format!("{user} is at their maxRunningApplicationsPerUser of {limit} in {path}.");
                Reason::new(ReasonCode::MaxRunningPerUser, message)
            })
        })
    }

    fn full(&self, queue: &str, from: Option<&str>) -> Option<Reason> {
        let (path, limit) =
            self.limit_reached(queue, from, |terms| terms.max_applications, |count| count.enrolled)?;
        Some(Reason::new(
            ReasonCode::QueueFull,
            format!("{path} already has its maxApplications of {limit}."),
        ))
    }

    fn running_limit_reached<'a>(&self, queue: &'a str, from: Option<&str>) -> Option<(&'a str, u32)> {
        self.limit_reached(queue, from, |terms| terms.max_running_applications, |count| count.admitted)
    }

    /// The first queue that the application would enter and that is at its limit, and the limit.
    fn limit_reached<'a>(
        &self,
        queue: &'a str,
        from: Option<&str>,
        limit: impl Fn(&api::QueueTerms) -> Option<u32>,
        count: impl Fn(Count) -> u32,
    ) -> Option<(&'a str, u32)> {
        entered(queue, from).find_map(|path| {
            let limit = limit(&self.cache.cluster.queues().get(path)?.stored.spec.terms)?;
            (count(self.roster.count(path)) >= limit).then_some((path, limit))
        })
    }

    /// An application whose leaf has since gained children finishes there.
    fn resolve(&self, name: &str) -> Result<Name, Reason> {
        let admission = &self.application.admission;
        let is_own = || if admission.is_enrolled { *admission.queue == *name } else { self.has_begun(name) };
        match self.tree.resolve(name) {
            Err(NoLeaf::HasChildren | NoLeaf::MakesChildren)
                if self.tree.spec(name).is_some() && is_own() =>
            {
                Ok(name.into())
            }
            found => found.map_err(|why| Reason::no_leaf(name, why)),
        }
    }

    /// The partition of the application's containers that name none.
    fn partition(&self, queue: &str) -> Option<&str> {
        self.application
            .stored
            .spec
            .partition
            .as_deref()
            .or(self.tree.spec(queue).map(|queue| &*queue.default_partition))
    }

    fn priority(&self, queue: &str) -> i32 {
        let cluster = &self.cache.cluster;
        let setting = |part: fn(&api::ApplicationPriority) -> Option<i32>| {
            cluster
                .inherited(queue, |terms| part(terms.application_priority.as_ref()?))
                .map(|(_, priority)| priority)
        };
        let asked = self
            .application
            .stored
            .spec
            .priority
            .or_else(|| self.priority_by_class())
            .or_else(|| setting(|priority| priority.default))
            .unwrap_or(0);
        asked
            .min(setting(|priority| priority.maximum).unwrap_or(i32::MAX))
            .min(cluster.settings().max_priority)
    }

    /// The highest priority that the settings give to the PriorityClass of any of the application's pods.
    fn priority_by_class(&self) -> Option<i32> {
        let (stored, classes) = (&self.application.stored, &self.cache.cluster.settings().priority_classes);
        if classes.is_empty() {
            return None;
        }
        let of_asks = self.cache.workloads.asks_in(&stored.meta.key).map(|ask| ask.stored.template());
        let names =
            stored.templates.iter().chain(of_asks).filter_map(|template| template.priority_class.as_deref());
        let of_plain_pods = self
            .cache
            .groups
            .priority_class(&stored.meta.key)
            .filter(|_| self.application.takes_plain_pods());
        names.chain(of_plain_pods).filter_map(|name| classes.get(name).copied()).max()
    }

    fn time_limit(&self, queue: &str) -> Option<api::Duration> {
        let setting = |part: fn(&api::ApplicationTimeLimit) -> Option<api::Duration>| {
            let inherited =
                self.cache.cluster.inherited(queue, |terms| part(terms.application_time_limit.as_ref()?));
            inherited.map(|(_, limit)| limit)
        };
        let asked = self.application.stored.spec.time_limit.or_else(|| setting(|limit| limit.default));
        asked.into_iter().chain(setting(|limit| limit.maximum)).min_by_key(|limit| limit.millis)
    }

    fn deadline(&self, queue: &str) -> Option<Millis> {
        let setting = |part: fn(&api::ApplicationLifetime) -> Option<api::Duration>| {
            let inherited =
                self.cache.cluster.inherited(queue, |terms| part(terms.application_lifetime.as_ref()?));
            inherited.map(|(_, lifetime)| lifetime)
        };
        let stored = &self.application.stored;
        let asked = stored.spec.lifetime.or_else(|| setting(|lifetime| lifetime.default));
        let lifetimes = asked.into_iter().chain(setting(|lifetime| lifetime.maximum));
        lifetimes.map(|lifetime| stored.meta.created.saturating_add(lifetime.millis)).min()
    }
}

/// From `queue` upwards, short of the queues that an application is in already on its way `from` another.
fn entered<'a>(queue: &'a str, from: Option<&str>) -> impl Iterator<Item = &'a str> {
    lineage(queue).take_while(move |path| from.is_none_or(|from| lineage(from).all(|own| own != *path)))
}

fn parked((path, limit): (&str, u32)) -> Reason {
    Reason::new(
        ReasonCode::MaxRunningApplications,
        format!("{path} is at its maxRunningApplications of {limit}."),
    )
}
