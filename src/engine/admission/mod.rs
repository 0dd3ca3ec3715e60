//! Which queue an application is in, on what terms, and whether it may be granted anything there.
//!
//! An application is *enrolled* once a queue will have it, and *admitted* once it may run there.

mod decision;
mod roster;
mod user_roster;
mod wanted;

use self::decision::{Decider, Decision};
use self::roster::{Roster, RosterEntry, Ticket, key_of};
use super::auto_queues::make_on_demand;
use super::cache::Cache;
use super::context::Context;
use super::reservations::Reservations;
use super::worklist::Pass;
use super::workloads::{AdmissionState, Application, scheduler_spec};
use crate::model::{Key, Kind};
use crate::scheduler::{Millis, Name};

/// How often a raised time limit that has been held back is tried again.
const RAISE_RETRY: Millis = 60_000;

#[derive(Debug, Default)]
pub struct Admission {
    roster: Roster,
}

impl Admission {
    /// Whether any application is enrolled in or below the queue.
    pub fn has_applications_in(&self, queue: &str) -> bool {
        self.roster.count(queue).enrolled > 0
    }

    /// By leaf and in order, the applications that wait only for `maxRunningApplications`.
    pub fn parked(&self) -> impl Iterator<Item = (&Name, impl Iterator<Item = Key>)> {
        self.roster.parked()
    }

    /// By user and leaf, and in order, the applications that wait only for `maxRunningApplicationsPerUser`.
    pub fn parked_by_user(
        &self,
    ) -> impl Iterator<Item = (&Name, &Name, impl Iterator<Item = (&Ticket, Key)>)> {
        let held = self.roster.users().held();
        held.map(|(user, leaf, tickets)| {
            (user, leaf, tickets.iter().map(|ticket| (ticket, key_of(&ticket.1))))
        })
    }

    pub fn has_parked(&self) -> bool {
        self.parked().next().is_some() || self.parked_by_user().next().is_some()
    }

    /// Counts an application that has just been seen where its status says that it is.
    pub fn add(&mut self, Application { stored, admission, .. }: &Application, cx: &mut Context) {
        let entry = RosterEntry::of(admission, stored).filter(|_| stored.status.finished_at.is_none());
        self.enter(&stored.meta.key, entry, cx);
    }

    pub fn remove(&mut self, key: &Key, cx: &mut Context) {
        self.enter(key, None, cx);
    }

    /// Decides where the application stands now. `None` if it has ended or is gone.
    pub fn review(
        &mut self,
        key: &Key,
        reservations: &Reservations,
        cache: &Cache,
        cx: &mut Context,
    ) -> Option<AdmissionState> {
        let application = cache.workloads.applications().get(key)?;
        if application.has_ended() {
            self.remove(key, cx);
            return None;
        }
        if !application.admission.is_enrolled {
            cx.spend(cache.cluster.settings().placement_rules.len());
        }
        let decider = Decider {
            application,
            roster: &self.roster,
            reservations,
            cache,
            tree: cx.scheduler.queues(),
            now: cx.now,
        };
        let Decision { wanted, may_be_made, mut state } = decider.decide();
        // What got into a gap by its limit must not outstay it, so a higher one waits until nobody counts on the room.
        if let Some(old) = application.admission.time_limit
            && state.time_limit.is_none_or(|new| new.millis > old.millis)
            && cx.scheduler.is_backfilled_under_bound(application.id)
        {
            state.time_limit = Some(old);
            cx.worklist.review_at(cx.now + RAISE_RETRY, key.of(Kind::Application));
        }
        if state != application.admission {
            if let Some(queue) = paying_queue(application, &state, &wanted, cache) {
                cx.scheduler.update_application(
                    application.id,
                    scheduler_spec(&application.stored, queue, state.priority),
                );
            }
            cx.worklist.request(Pass::Sweep);
        }
        if let Some(deadline) = state.deadline.filter(|deadline| *deadline > cx.now) {
            cx.worklist.review_at(deadline, key.of(Kind::Application));
        }
        self.enter(key, RosterEntry::of(&state, &application.stored), cx);
        if may_be_made
            && cx.scheduler.queues().resolve(&wanted).is_err()
            && let Err(refusal) = make_on_demand(&wanted, &application.stored, &cache.cluster, cx)
            && !state.is_admitted
            && !application.stored.spec.suspend
        {
            state.obstacle = Some(refusal);
        }
        Some(state)
    }

    fn enter(&mut self, key: &Key, entry: Option<RosterEntry>, cx: &mut Context) {
        cx.worklist.mark_all(Kind::Application, &self.roster.set(key, entry));
    }
}

/// The scheduler's queue that the application's pods are charged to. `None` leaves that as it is.
fn paying_queue(
    application: &Application,
    state: &AdmissionState,
    wanted: &str,
    cache: &Cache,
) -> Option<Name> {
    if state.is_enrolled {
        return Some(state.booked.as_ref().unwrap_or(&state.queue).clone());
    }
    // The application's admission may have gone unrecorded, and the queue been deleted or the application suspended since.
    let has_pods = application.life.masters.live() > 0
        || cache.workloads.asks_in(&application.stored.meta.key).any(|ask| ask.life.containers.live() > 0);
    (wanted.starts_with("root.") && (has_pods || has_plain_pods_in(wanted, application, cache)))
        .then(|| wanted.into())
}

/// Anyone can make a pod that has a node, so plain pods show admission only to a queue that would have them.
fn has_plain_pods_in(queue: &str, application: &Application, Cache { groups, cluster, .. }: &Cache) -> bool {
    application.takes_plain_pods()
        && groups.get(&application.stored.meta.key).is_some_and(|group| group.had_begun && group.placed > 0)
        && cluster.check_access(queue, (&application.stored).into()).is_ok()
}
