//! Predicts how long each application's containers will run, from its own containers that have succeeded or else from
//! its user's finished applications. Both are read from the objects, so a new leader comes to the same predictions as
//! far as those still exist. A prediction never stops anything.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::engine::context::Context;
use crate::engine::reservations::Reservations;
use crate::engine::worklist::Pass;
use crate::engine::workloads::{Application, Workloads};
use crate::lifecycle::{Cause, Outcome, Presence, Sighting};
use crate::model::{FOR_LONGEST, Key, Likeness, Meta, Owner, PodView, Run, UserHistory, prediction};
use crate::scheduler::{Expectation, Millis, Name, Prediction};

/// Past this, the half of the users whose last work is oldest are forgotten.
const USERS_KEPT: usize = 20_000;

#[derive(Debug)]
struct Ongoing {
    likeness: Likeness,
    /// The generation of the spec that the likeness is of.
    generation: i64,
    of_whole: Option<Prediction>,
    /// When each of its latest workers to succeed finished, and when it was placed.
    workers: BTreeSet<(Millis, Millis)>,
}

#[derive(Debug, Default)]
pub struct Predictor {
    users: FxHashMap<Name, UserHistory>,
    /// The applications that have not ended.
    unfinished: BTreeMap<Key, Ongoing>,
    /// The users who have finished something since the last sweep.
    changed: BTreeSet<Name>,
}

impl Predictor {
    /// Learns from an application that has ended, and tells the scheduler what to expect of any other.
    pub fn review(
        &mut self,
        key: &Key,
        workloads: &Workloads,
        reservations: &Reservations,
        cx: &mut Context,
    ) {
        let Some(application) = workloads.applications().get(key) else { return };
        if application.has_ended() {
            return self.learn_from(application, cx);
        }
        let is_outdated = |known: &Ongoing| known.generation != application.stored.meta.generation;
        if self.unfinished.get(key).is_none_or(is_outdated) {
            let workers = self.unfinished.remove(key).map(|known| known.workers).unwrap_or_default();
            self.unfinished.insert(key.clone(), Ongoing { workers, ..Ongoing::of(application) });
            self.predict(application);
        }
        let subject = &self.unfinished[key];
        let lengths =
            || subject.workers.iter().rev().map(|(finished, placed)| finished.saturating_sub(*placed));
        let expectation = Expectation {
            master: subject.of_whole,
            worker: prediction(lengths(), lengths()).or(subject.of_whole),
            slot_end: reservations
                .slot_end(&application.stored, cx.now)
                .filter(|_| application.admission.booked.is_some()),
        };
        cx.scheduler.set_expectation(application.id, expectation);
    }

    /// Takes in a sight of one of an application's pods.
    pub fn see_pod(&mut self, owner: &Owner, seen: &Sighting, workloads: &Workloads) {
        let (Presence::Finished(at), Some(Cause::Succeeded)) =
            (seen.presence, seen.ending.as_ref().map(|end| end.cause))
        else {
            return;
        };
        let application = workloads.application_key(owner).and_then(|key| workloads.applications().get(key));
        let Some(application) = application.filter(|found| !found.has_ended()) else { return };
        let key = application.stored.meta.key.clone();
        // The generation that no object has makes the next review predict for the whole.
        let subject = self
            .unfinished
            .entry(key)
            .or_insert_with(|| Ongoing { generation: -1, ..Ongoing::of(application) });
        subject.workers.insert((at, seen.placed_at));
        if subject.workers.len() > FOR_LONGEST {
            subject.workers.pop_first();
        }
    }

    /// Predicts again for the applications of each user who has finished something.
    pub fn sweep(&mut self, workloads: &Workloads, reservations: &Reservations, cx: &mut Context) {
        let changed = std::mem::take(&mut self.changed);
        if changed.is_empty() {
            return;
        }
        for application in workloads.unfinished().filter(|each| changed.contains(each.stored.user())) {
            self.predict(application);
            self.review(&application.stored.meta.key, workloads, reservations, cx);
        }
    }

    /// Learns from a pod that has finished and is in no group, and so has no application that would record its run.
    pub fn see_lone_pod(&mut self, pod: &Meta, view: &PodView, cx: &mut Context) {
        if let (Presence::Finished(ended), Some(_)) =
            (view.presence, view.node.as_ref().filter(|_| pod.deleting.is_none()))
        {
            let user =
                pod.annotations.user.as_deref().filter(|user| !user.is_empty()).unwrap_or(&pod.key.namespace);
            let run = Run { likeness: Likeness::of_lone_pod(), length: ended.saturating_sub(view.placed) };
            self.add_run(user, ended, &pod.uid, run, cx);
        }
    }

    pub fn forget(&mut self, application: &Key) {
        self.unfinished.remove(application);
    }

    fn learn_from(&mut self, Application { stored, life, .. }: &Application, cx: &mut Context) {
        self.unfinished.remove(&stored.meta.key);
        // How long a killed application ran says nothing of how long it needed.
        let end = life.record.end.as_ref().filter(|end| end.outcome != Outcome::Killed);
        if let Some((end, length)) = end.zip(stored.status.run_time) {
            let run = Run { likeness: Likeness::of(stored), length: length.millis };
            self.add_run(stored.user(), end.at, &stored.meta.uid, run, cx);
        }
    }

    fn add_run(&mut self, user: &str, ended: Millis, uid: &Name, run: Run, cx: &mut Context) {
        let user = Name::from(user);
        if !self.users.entry(user.clone()).or_default().add(ended, uid.clone(), run) {
            return;
        }
        self.changed.insert(user);
        cx.worklist.request(Pass::Sweep);
        if self.users.len() > USERS_KEPT {
            let mut ends: Vec<Millis> = self.users.values().map(UserHistory::last_end).collect();
            let median = *ends.select_nth_unstable(USERS_KEPT / 2).1;
            self.users.retain(|_, history| history.last_end() > median);
        }
    }

    /// What has started is judged by the work that had ended by then, so that its prediction holds still.
    fn predict(&mut self, application: &Application) {
        let Some(subject) = self.unfinished.get_mut(&application.stored.meta.key) else { return };
        let as_of = application.clock.record().since.unwrap_or(Millis::MAX);
        let history = self.users.get(application.stored.user());
        subject.of_whole =
            history.and_then(|history| history.predict(subject.likeness, as_of)).or(subject.of_whole);
    }
}

impl Ongoing {
    fn of(Application { stored, .. }: &Application) -> Self {
        let (likeness, generation) = (Likeness::of(stored), stored.meta.generation);
        Self { likeness, generation, of_whole: None, workers: BTreeSet::new() }
    }
}
