//! An application's `resourceSeconds` and `waited` agree with what really happened, however often the leader changed.
//!
//! A pod that runs to its own end must be counted to the second. For a pod that is stopped or resized, the leader goes
//! by when it decided or heard of that, so the figure may be out by as long as the leader may have been behind.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use super::Author;
use super::amounts::Amounts;
use super::lag::REACTION;
use super::objects::{fields, is_bound, is_deleting, is_made, list, number, text, uid};
use super::pods::application_of;
use crate::model::{Kind, Target};
use crate::scheduler::Millis;
use crate::simulator::kubelets::Container;
use crate::simulator::store::{Change, Store, is_live};

/// How close the applications that were checked came, in core-seconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accuracy {
    pub applications: u64,
    /// Those that were right to the second.
    pub exact: u64,
    pub used: u64,
    pub error: u64,
}

#[derive(Debug, Default)]
pub struct Usage {
    /// By UID, the pods that have yet to end.
    running: BTreeMap<String, Run>,
    /// By the application's UID.
    truths: BTreeMap<String, Truth>,
    /// From the first fault or outage until the leader must have recovered from the last.
    trouble: Option<Range<Millis>>,
    clock_error: Millis,
}

#[derive(Debug)]
struct Run {
    application: String,
    millicores: u64,
    since: Millis,
}

#[derive(Debug, Default)]
struct Truth {
    target: Option<Target>,
    has_plain_pods: bool,
    millicore_seconds: u64,
    /// When a pod ended or was resized, and by how many millicores that changed what it held.
    changes: Vec<(Millis, u64)>,
    /// Whether any of those was not a pod's own finish.
    is_disturbed: bool,
    /// Whether a pod has left it for another application, or its asks were orphaned.
    is_unknowable: bool,
    waited: BTreeMap<String, Millis>,
    present_wait: Option<(String, Millis)>,
    wait_changes: Vec<Millis>,
}

impl Usage {
    pub fn note_trouble(&mut self, span: Range<Millis>) {
        let known = self.trouble.get_or_insert(span.clone());
        *known = known.start.min(span.start)..known.end.max(span.end);
    }

    /// An outage lasts until the next leader starts.
    pub fn note_takeover(&mut self, now: Millis) {
        if self.trouble.is_some() {
            self.note_trouble(now..now + REACTION);
        }
    }

    pub fn note_clock_error(&mut self, error: Millis) {
        self.clock_error = self.clock_error.max(error);
    }

    pub fn see(&mut self, store: &Store, change: &Change, author: Author) {
        match change.target.kind {
            Kind::Pod => self.see_pod(store, change, author),
            Kind::Application if change.is_deletion => drop(self.truths.remove(uid(&change.object))),
            Kind::Application => self.see_application(change, store.now),
            Kind::Ask => {
                let name = text(&change.object["spec"]["application"]);
                let application = store.get(&change.target.key.sibling(name).of(Kind::Application));
                if let Some(truth) = application.and_then(|found| self.truths.get_mut(uid(found))) {
                    truth.is_disturbed |= change.is_deletion || shows_a_stop(&change.object, "recentEndings");
                    truth.is_unknowable |= change.is_deletion && is_deleting(&change.object);
                }
            }
            _ => {}
        }
    }

    /// For a cluster that has settled.
    pub fn findings(&self, store: &Store) -> Vec<String> {
        let mut findings = Vec::new();
        for (target, status, truth) in self.idle(store) {
            let (shown, used) = (number(&status["resourceSeconds"]["cpu"]), truth.millicore_seconds / 1000);
            let is_exact = !truth.is_disturbed && !truth.has_plain_pods && self.clock_error == 0;
            let doubts = truth.changes.iter().filter(|_| !is_exact);
            let slack: u64 = doubts.map(|(at, millicores)| millicores * self.doubt_at(*at)).sum();
            if shown.abs_diff(used) > slack.div_ceil(1_000_000) {
                findings.push(format!("{target} shows {shown} cpu-seconds, and has used {used}"));
            }
            let slack: Millis = truth.wait_changes.iter().map(|at| self.doubt_at(*at)).sum();
            for reason in truth.waited.keys().chain(fields(&status["waited"]).map(|(reason, _)| reason)) {
                let (shown, waited) =
                    (number(&status["waited"][reason]), *truth.waited.get(reason).unwrap_or(&0));
                if (shown * 1000).abs_diff(waited) > slack {
                    findings.push(format!("{target} shows {shown} s of {reason}, and waited {waited} ms"));
                }
            }
        }
        findings
    }

    /// Of the applications whose pods Bobbin made, and then of those of plain pods. None counts if a leader's clock
    /// has been wrong.
    pub fn accuracy(&self, store: &Store) -> [Accuracy; 2] {
        let mut both = [Accuracy::default(); 2];
        for (_, status, truth) in
            self.idle(store).filter(|(.., truth)| truth.millicore_seconds > 0 && self.clock_error == 0)
        {
            let used = truth.millicore_seconds / 1000;
            let error = number(&status["resourceSeconds"]["cpu"]).abs_diff(used);
            both[usize::from(truth.has_plain_pods)] +=
                Accuracy { applications: 1, exact: (error == 0).into(), used, error };
        }
        both
    }

    /// The applications of which nothing runs, each with its status.
    fn idle<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = (&'a Target, &'a Value, &'a Truth)> {
        self.truths.iter().filter_map(|(uid, truth)| {
            let is_idle = !truth.is_unknowable && self.running.values().all(|run| run.application != *uid);
            let target = truth.target.as_ref().filter(|_| is_idle)?;
            Some((target, &store.get(target)?["status"], truth))
        })
    }

    /// How far from this time the leader may have put something that happened then.
    fn doubt_at(&self, at: Millis) -> Millis {
        let trouble =
            self.trouble.as_ref().filter(|span| (span.start..span.end + REACTION).contains(&(at + REACTION)));
        REACTION + self.clock_error + trouble.map_or(0, |span| span.end - span.start)
    }

    fn see_application(&mut self, change: &Change, now: Millis) {
        let (truth, status) =
            (self.truths.entry(uid(&change.object).into()).or_default(), &change.object["status"]);
        truth.target = Some(change.target.clone());
        let stops_pods = !status["finishedAt"].is_null()
            && self.running.values().any(|run| run.application == uid(&change.object));
        truth.is_disturbed |= stops_pods || shows_a_stop(&change.object, "attempts");
        // The time before its first status counts towards its first reason.
        if change.before.is_none() {
            truth.present_wait = Some((String::new(), now));
        }
        if status["observedGeneration"].is_null() {
            return;
        }
        let reason = list(&status["conditions"])
            .find(|each| each["type"] == "Waiting")
            .map(|wait| text(&wait["reason"]));
        let since = match truth.present_wait.take() {
            Some((known, since)) if known.is_empty() || Some(&*known) == reason => since,
            Some((known, since)) => {
                *truth.waited.entry(known).or_default() += now - since;
                truth.wait_changes.extend([since, now]);
                now
            }
            None => now,
        };
        truth.present_wait = reason.map(|reason| (reason.into(), since));
    }

    fn see_pod(&mut self, store: &Store, change: &Change, author: Author) {
        let (pod, now) = (&change.object, store.now);
        let millicores = Amounts::held_by(pod).of("cpu").unsigned_abs();
        let application = || store.get(&application_of(pod)?.of(Kind::Application)).map(uid);
        if is_bound(pod)
            && change.before.as_deref().is_none_or(|before| !is_bound(before))
            && author != Author::Other
        {
            let Some((application, truth)) =
                application().and_then(|uid| Some((uid, self.truths.get_mut(uid)?)))
            else {
                return;
            };
            truth.has_plain_pods |= !is_made(pod);
            truth.is_disturbed |= author == Author::LateOperator;
            self.running
                .insert(uid(pod).into(), Run { application: application.into(), millicores, since: now });
        }
        let Some(run) = self.running.get_mut(uid(pod)) else { return };
        let has_ended = change.is_deletion || is_deleting(pod) || !is_live(pod);
        if let Some(truth) = self.truths.get_mut(&run.application) {
            truth.is_unknowable |= application() != Some(&run.application);
            // A pod whose main container has failed has ended, though the rest run on.
            truth.is_disturbed |=
                is_live(pod) && Container::all_of(pod).any(|each| each.exit_code().is_some());
            if has_ended || millicores != run.millicores {
                truth.millicore_seconds += run.millicores * (now / 1000 - run.since / 1000);
                truth.changes.push((
                    now,
                    if has_ended { run.millicores } else { run.millicores.abs_diff(millicores) },
                ));
                // The leader takes a pod that gives no time to have ended when it heard of that.
                let has_no_time = Container::all_of(pod).any(|each| each.exit_code().is_none());
                truth.is_disturbed |= is_live(pod) || is_deleting(pod) || has_no_time;
                (run.millicores, run.since) = (millicores, now);
            }
        }
        if has_ended {
            self.running.remove(uid(pod));
        }
    }
}

impl std::ops::AddAssign for Accuracy {
    fn add_assign(&mut self, other: Self) {
        self.applications += other.applications;
        self.exact += other.exact;
        self.used += other.used;
        self.error += other.error;
    }
}

/// Whether the object has been edited, or one of these endings has one of YARN's negative exit statuses.
fn shows_a_stop(object: &Value, endings: &str) -> bool {
    number(&object["metadata"]["generation"]) > 1
        || list(&object["status"][endings])
            .any(|ending| ending["exitStatus"].as_i64().is_some_and(|code| code < 0))
}
