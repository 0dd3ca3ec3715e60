//! Which queue an application is in, on what terms, and whether it may be granted anything there.
//!
//! An application is *enrolled* once a queue will have it, and *admitted* once it may run there.

use std::cmp::Reverse;

use super::applications::{Application, scheduler_spec};
use super::roster::{Count, Seat};
use super::{Alarm, Engine};
use crate::api::{self, Phase};
use crate::lifecycle::Outcome;
use crate::model::{Key, Kind, Reason, ReasonCode, StoredApplication, millis, names_no_queue, placed};
use crate::scheduler::{Millis, Name, lineage};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    /// Empty while its queue has never been found.
    pub queue: Name,
    /// What its spec asked for, if a placement rule chose instead.
    pub requested: Option<String>,
    pub is_enrolled: bool,
    /// Whether it waits only for a seat.
    pub is_parked: bool,
    pub is_admitted: bool,
    /// The partition of its containers that name none.
    pub partition: Name,
    pub priority: i32,
    pub deadline: Option<Millis>,
    /// Why nothing of it may be granted.
    pub obstacle: Option<Reason>,
    /// Why it is not in the queue that its spec now names.
    pub failed_move: Option<Reason>,
    /// The scheduler's queue in which it has its reservation's room.
    pub booked: Option<Name>,
}

/// Whom an access list is asked about.
pub struct Applicant<'a> {
    pub namespace: &'a str,
    pub user: &'a str,
    pub groups: Option<&'a [String]>,
}

impl StoredApplication {
    pub(super) fn applicant(&self) -> Applicant<'_> {
        Applicant {
            namespace: &self.meta.key.namespace,
            user: self.user(),
            groups: self.spec.groups.as_deref(),
        }
    }
}

impl From<&api::BatchApplicationStatus> for Standing {
    fn from(status: &api::BatchApplicationStatus) -> Self {
        // A path is interned part by part, and anyone who may write a status can make this one up.
        let queue = Some(status.queue.as_str()).filter(|queue| queue.len() <= 253).unwrap_or_default();
        let (is_admitted, is_parked) = (
            status.phase != Phase::Pending && !queue.is_empty(),
            ReasonCode::from(&*status.reason) == ReasonCode::MaxRunningApplications,
        );
        Self {
            queue: queue.into(),
            requested: status.requested_queue.clone(),
            is_enrolled: !queue.is_empty()
                && (is_admitted
                    || is_parked
                    || [ReasonCode::Suspended, ReasonCode::AwaitingReservation]
                        .contains(&status.reason.as_str().into())),
            is_parked,
            is_admitted,
            priority: status.priority,
            deadline: status.deadline.as_ref().map(millis),
            obstacle: Some(Reason::default()),
            ..Self::default()
        }
    }
}

impl Standing {
    /// The end that its queue imposes on it.
    pub fn forced_end(&self, now: Millis) -> Option<(Outcome, ReasonCode, String)> {
        let full = self.obstacle.as_ref().filter(|reason| reason.code == ReasonCode::QueueFull);
        let expired = self.deadline.filter(|deadline| *deadline <= now);
        let expired = expired.map(|_| {
            (Outcome::Killed, ReasonCode::LifetimeExceeded, "Killed at the end of its lifetime.".into())
        });
        full.map(|reason| (Outcome::Failed, ReasonCode::QueueFull, reason.message.clone())).or(expired)
    }
}

impl Engine {
    pub(super) fn admit(&mut self, key: &Key) {
        let Some(application) = self.applications.get(key) else { return };
        if application.life.record.end.is_some() {
            return self.seat(key, None);
        }
        let Application { stored, standing: before, id, .. } = application;
        // A short name that has since become ambiguous, or a rule since edited, does not move it.
        let is_as_asked = match &before.requested {
            Some(requested) => *requested == stored.spec.queue,
            None => {
                *before.queue == stored.spec.queue
                    || before.queue.rsplit('.').next() == Some(&stored.spec.queue)
            }
        };
        let reserved = self.reserved_queue(stored);
        // Until it has begun, it follows a reservation that is moved.
        let is_as_asked = is_as_asked
            && (before.is_admitted || reserved.as_ref().is_none_or(|queue| **queue == *before.queue));
        let chosen = reserved.or_else(|| placed(&self.settings.placement_rules, stored));
        let overruled = chosen
            .as_ref()
            .filter(|_| before.is_enrolled && !is_as_asked)
            .and_then(|chosen| self.overruled(stored, chosen));
        let (wanted, requested) = match chosen {
            _ if before.is_enrolled && (is_as_asked || overruled.is_some()) => {
                (before.queue.to_string(), before.requested.clone())
            }
            Some(chosen) => (chosen, Some(stored.spec.queue.clone())),
            None => (stored.spec.queue.clone(), None),
        };
        let found = self.scheduler.queues().resolve(&wanted).map_err(|why| Reason::no_leaf(&wanted, why));
        let is_missing = found.is_err();
        let mut standing = if before.is_admitted && !stored.spec.suspend {
            self.stay_or_move(application, found)
        } else if before.is_enrolled {
            self.wait_or_move(application, found)
        } else {
            self.apply_to(application, found)
        };
        standing.failed_move = overruled.or(standing.failed_move);
        standing.requested =
            if standing.failed_move.is_some() { before.requested.clone() } else { requested };
        self.fill_in_terms(&mut standing, stored);
        standing.booked = self.booked_queue(stored, &standing.queue).filter(|_| standing.is_admitted);
        // Admission may have gone unrecorded, and the queue been deleted or the application suspended since.
        let has_pods = || {
            application.life.masters.live() > 0 || self.asks_in(key).any(|ask| ask.life.containers.live() > 0)
        };
        let payer = match standing.is_enrolled {
            true => standing.booked.clone().or(Some(standing.queue.clone())),
            false => (wanted.starts_with("root.") && has_pods()).then(|| wanted.as_str().into()),
        };
        let (spec, seat) = (
            payer.map(|queue| scheduler_spec(stored, queue, standing.priority)),
            Seat::of(&standing, &stored.meta),
        );
        if standing != *before {
            if let Some(spec) = spec {
                self.scheduler.update_application(*id, spec);
            }
            self.sweep.is_owed = true;
        }
        if let Some(deadline) = standing.deadline.filter(|deadline| *deadline > self.now) {
            self.alarms.enter(deadline, Alarm::Review(key.of(Kind::Application)));
        }
        self.applications.entry(key.clone()).and_modify(|application| application.standing = standing);
        self.seat(key, seat);
        if is_missing {
            self.make_queue_on_demand(&wanted, key);
        }
    }

    /// Why the queue that the spec names cannot be had, where a rule has `chosen` one.
    fn overruled(&self, stored: &StoredApplication, chosen: &str) -> Option<Reason> {
        let path = |name: &str| self.scheduler.queues().resolve(name).unwrap_or_else(|_| name.into());
        (!names_no_queue(stored) && path(&stored.spec.queue) != path(chosen)).then(|| {
            Reason::new(
                ReasonCode::PlacementRule,
                format!("A placement rule overrides spec.queue with {chosen}."),
            )
        })
    }

    pub(super) fn seat(&mut self, key: &Key, seat: Option<Seat>) {
        let Some(application) = self.applications.get_mut(key).filter(|application| application.seat != seat)
        else {
            return;
        };
        let before = std::mem::replace(&mut application.seat, seat);
        let next = self.roster.exchange(before.as_ref(), application.seat.as_ref());
        self.to_review.extend(next.iter().map(|key| key.of(Kind::Application)));
    }

    fn apply_to(&self, application: &Application, found: Result<Name, Reason>) -> Standing {
        let Application { stored, standing: before, life, .. } = application;
        let (queue, suspension) = (
            found.clone().unwrap_or_default(),
            stored.spec.suspend.then(|| Reason::new(ReasonCode::Suspended, "spec.suspend is true.")),
        );
        // Admission is not waited for to be recorded, so after a restart its pods are the evidence.
        let has_begun = || {
            // Anyone can make a pod that has a node, so those are no evidence of access.
            let may_enter = || self.check_access(&queue, stored.applicant()).is_ok();
            life.masters.active() > 0
                || (self
                    .groups
                    .get(&stored.meta.key)
                    .is_some_and(|group| group.had_begun && group.placed > 0)
                    && application.takes_plain_pods()
                    && may_enter())
                || self.asks_in(&stored.meta.key).any(|ask| ask.life.containers.active() > 0)
        };
        if found.is_ok() && suspension.is_none() && !before.is_enrolled && has_begun() {
            return Standing { queue, is_enrolled: true, is_admitted: true, ..Standing::default() };
        }
        let is_known = before.is_enrolled && before.queue == queue;
        let from = before.is_enrolled.then_some(&*before.queue);
        let refusal = found.and_then(|queue| self.check_entry(&queue, stored.applicant())).err();
        let unbooked = self.check_reservation(stored, &queue).err();
        // With no queue of its own, it has none until its reservation has.
        let refusal = if names_no_queue(stored) { unbooked.or(refusal) } else { refusal.or(unbooked) };
        let full = (refusal.is_none() && !is_known).then(|| self.full(&queue, from)).flatten();
        let is_enrolled = is_known || (refusal.is_none() && full.is_none());
        let is_behind = self
            .roster
            .is_anyone_ahead(&queue, &(Reverse(self.priority(&queue, stored)), stored.meta.arrival()));
        let obstacle =
            full.or(suspension.clone()).or(refusal).or_else(|| self.awaited_slot(stored)).or_else(|| {
                // Other work having every seat must not keep a reservation from its room.
                self.crowded(&queue, None, is_behind).filter(|_| self.booked_queue(stored, &queue).is_none())
            });
        let is_parked =
            obstacle.as_ref().is_some_and(|reason| reason.code == ReasonCode::MaxRunningApplications);
        // A suspended application's queue is the record of its enrolment.
        let queue = if suspension.is_some() && !is_enrolled { Name::default() } else { queue };
        Standing {
            queue,
            is_enrolled,
            is_parked,
            is_admitted: obstacle.is_none(),
            obstacle,
            ..Standing::default()
        }
    }

    /// One that is enrolled but does not run keeps its place if the other queue will not have it.
    fn wait_or_move(&self, application: &Application, found: Result<Name, Reason>) -> Standing {
        let from = &application.standing.queue;
        let own = self.scheduler.queues().resolve(from).map_err(|why| Reason::no_leaf(from, why));
        let refusal = match &found {
            _ if found == own || own.is_err() => None,
            Ok(to) => self.check_move(application, to).err(),
            Err(why) => Some(why.clone()),
        };
        let standing = self.apply_to(application, if refusal.is_some() { own } else { found });
        Standing { failed_move: refusal, ..standing }
    }

    fn stay_or_move(&self, application: &Application, found: Result<Name, Reason>) -> Standing {
        let (tree, from) = (self.scheduler.queues(), &application.standing.queue);
        let own = tree.resolve(from).map_err(|why| Reason::no_leaf(from, why));
        let moved = found
            .clone()
            .and_then(|to| if to == *from { Ok(to) } else { self.check_move(application, &to).map(|()| to) });
        let stays =
            Standing { queue: from.clone(), is_enrolled: true, is_admitted: true, ..Standing::default() };
        match moved {
            Ok(queue) => Standing { queue, ..stays },
            Err(why) => {
                Standing { failed_move: Some(why).filter(|_| found != own), obstacle: own.err(), ..stays }
            }
        }
    }

    fn check_move(&self, application: &Application, to: &str) -> Result<(), Reason> {
        let (tree, from, stored) =
            (self.scheduler.queues(), &application.standing.queue, &application.stored);
        self.check_entry(to, stored.applicant())?;
        let of_asks =
            self.asks_in(&stored.meta.key).filter_map(|ask| ask.stored.spec.terms.partition.as_deref());
        let of_master = stored.spec.master.as_ref().and_then(|master| master.partition.as_deref());
        let own = stored.spec.partition.as_deref().or(tree.spec(from).map(|queue| &*queue.default_partition));
        let mut in_use = own
            .into_iter()
            .chain(of_master)
            .chain(of_asks)
            .filter(|partition| tree.barred_at(from, partition).is_none());
        let barred =
            in_use.find_map(|partition| Some(Reason::barred(&tree.barred_at(to, partition)?, partition)));
        let too_old = self.deadline(to, stored).filter(|deadline| *deadline <= self.now).map(|_| {
            Reason::new(
                ReasonCode::LifetimeExceeded,
                format!("It is older than the lifetime that it would have in {to}."),
            )
        });
        let runs = application.standing.is_admitted && !stored.spec.suspend;
        barred
            .or(too_old)
            .or_else(|| self.full(to, Some(from)))
            .or_else(|| self.crowded(to, Some(from), false).filter(|_| runs))
            .map_or(Ok(()), Err)
    }

    pub(super) fn check_entry(&self, queue: &str, who: Applicant) -> Result<(), Reason> {
        if let Some(stopped) = self.scheduler.queues().stopped_at(queue) {
            return Err(Reason::new(ReasonCode::QueueStopped, format!("Queue {stopped} is stopped.")));
        }
        self.check_access(queue, who)
    }

    fn check_access(
        &self,
        queue: &str,
        Applicant { namespace, user, groups }: Applicant,
    ) -> Result<(), Reason> {
        let Some((path, access)) = self.inherited(queue, |terms| terms.access.as_ref()) else {
            return Ok(());
        };

        if access.admits(namespace, user, groups.unwrap_or_default()) {
            return Ok(());
        }
        Err(Reason::new(
            ReasonCode::AccessDenied,
            format!(
                "The access list of {path} has neither the namespace {namespace}, the user {user}, nor one of spec.groups."
            ),
        ))
    }

    fn full(&self, queue: &str, from: Option<&str>) -> Option<Reason> {
        let (path, limit) =
            self.limit_reached(queue, from, |terms| terms.max_applications, |count| count.enrolled)?;
        Some(Reason::new(
            ReasonCode::QueueFull,
            format!("{path} already has its maxApplications of {limit}."),
        ))
    }

    fn crowded(&self, queue: &str, from: Option<&str>, is_behind: bool) -> Option<Reason> {
        let limit = |terms: &api::QueueTerms| terms.max_running_applications;
        let reached = self.limit_reached(queue, from, limit, |count| count.admitted);
        let (path, limit) = reached.or_else(|| self.inherited(queue, limit).filter(|_| is_behind))?;
        Some(Reason::new(
            ReasonCode::MaxRunningApplications,
            format!("{path} is at its maxRunningApplications of {limit}."),
        ))
    }

    /// The queues that an application is in already, on its way `from` one, count it already.
    fn limit_reached<'a>(
        &self,
        queue: &'a str,
        from: Option<&str>,
        limit: impl Fn(&api::QueueTerms) -> Option<u32>,
        count: impl Fn(Count) -> u32,
    ) -> Option<(&'a str, u32)> {
        let mut entered =
            lineage(queue).take_while(|path| from.is_none_or(|from| lineage(from).all(|own| own != *path)));
        entered.find_map(|path| {
            Some((
                path,
                limit(&self.queues.get(path)?.stored.spec.terms)
                    .filter(|limit| count(self.roster.count(path)) >= *limit)?,
            ))
        })
    }

    fn priority(&self, queue: &str, stored: &StoredApplication) -> i32 {
        let setting = |part: fn(&api::ApplicationPriority) -> Option<i32>| {
            self.inherited(queue, |terms| part(terms.application_priority.as_ref()?))
                .map(|(_, priority)| priority)
        };
        let asked = stored.spec.priority.or_else(|| setting(|priority| priority.default)).unwrap_or(0);
        asked.min(setting(|priority| priority.maximum).unwrap_or(i32::MAX)).min(self.settings.max_priority)
    }

    fn fill_in_terms(&self, standing: &mut Standing, stored: &StoredApplication) {
        let queue = standing.queue.clone();
        let default = self.scheduler.queues().spec(&queue).map(|queue| queue.default_partition.clone());
        standing.partition = stored.spec.partition.as_deref().map(Name::from).or(default).unwrap_or_default();
        standing.priority = self.priority(&queue, stored);
        standing.deadline = self.deadline(&queue, stored);
    }

    fn deadline(&self, queue: &str, stored: &StoredApplication) -> Option<Millis> {
        let setting = |part: fn(&api::ApplicationLifetime) -> Option<api::Duration>| {
            self.inherited(queue, |terms| part(terms.application_lifetime.as_ref()?))
                .map(|(_, lifetime)| lifetime)
        };
        let asked = stored.spec.lifetime.or_else(|| setting(|lifetime| lifetime.default));
        let lifetime = asked
            .into_iter()
            .chain(setting(|lifetime| lifetime.maximum))
            .map(|lifetime| lifetime.millis)
            .min();
        lifetime.map(|lifetime| stored.meta.created.saturating_add(lifetime))
    }
}
