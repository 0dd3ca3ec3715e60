//! A group's application: made from its first pod, and ended with its master, its Job or its last pod.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Group, owner_of};
use crate::api::{self, Phase, keys};
use crate::engine::applications::Application;
use crate::engine::{Alarm, Engine};
use crate::lifecycle::Outcome;
use crate::model::{Key, Kind, Meta, Reason, ReasonCode, Stored, Verb, named_after};
use crate::scheduler::Millis;

/// How long a controller has to replace a group's last pod.
const IDLE_PATIENCE: Millis = 30_000;

const KEPT_SECONDS: u32 = 24 * 60 * 60;

#[derive(Debug, Default)]
pub struct Jobs {
    /// The application that each Job's pods would be in.
    pub applications: FxHashMap<Key, Key>,
    /// By application: whether the Job succeeded, with its message, once it has ended.
    ends: FxHashMap<Key, Option<(bool, String)>>,
}

impl Application {
    pub fn is_for_plain_pods(&self) -> bool {
        let meta = &self.stored.meta;
        self.takes_plain_pods() && (meta.key.is_lone() || meta.labels.contains_key(keys::PLAIN_PODS))
    }
}

impl Engine {
    pub(in crate::engine) fn apply_job(&mut self, meta: &Meta, end: Option<(bool, String)>) {
        self.remove_job(&meta.key);
        let application = meta.key.sibling(&named_after(&meta.key.name, &meta.uid));
        self.jobs.applications.insert(meta.key.clone(), application.clone());
        self.mark(application.of(Kind::Application));
        self.jobs.ends.insert(application, end);
    }

    pub(in crate::engine) fn remove_job(&mut self, job: &Key) {
        if let Some(application) = self.jobs.applications.remove(job) {
            self.jobs.ends.remove(&application);
            self.mark(application.of(Kind::Application));
        }
    }

    /// The application under which a group's pods may be placed.
    pub(super) fn host_of(&self, key: &Key, group: &Group) -> Result<&Application, Reason> {
        let missing = |why: &str| {
            Reason::new(ReasonCode::ApplicationNotFound, format!("The application {} {why}.", key.name))
        };
        let found = self
            .applications
            .get(key)
            .ok_or_else(|| group.trouble.clone().unwrap_or(missing("is being made")))?;
        match &found.life.record.end {
            _ if !found.takes_plain_pods() => {
                Err(missing("has a master or inline asks, and takes no other pods"))
            }
            Some(end) if end.reason == ReasonCode::QueueFull => {
                Err(Reason::new(ReasonCode::QueueFull, &end.message))
            }
            Some(end) => Err(Reason::new(
                ReasonCode::ApplicationOver,
                format!("Its application has ended. {}", end.message),
            )),
            None => Ok(found),
        }
    }

    /// The age of a group that has no application yet.
    pub(in crate::engine) fn founded(&self, key: &Key) -> Option<Millis> {
        self.groups.get(key)?.unfinished.first().map(|(_, created, _)| *created)
    }

    /// Sees to it that a group with work to do has an application.
    pub(in crate::engine) fn found_application(&mut self, key: &Key) {
        self.ensure_group(key);
        let Some((_, _, first)) = self.groups.get(key).and_then(|group| group.unfinished.first()) else {
            return;
        };
        let (member, target) = (&self.members[first], key.of(Kind::Application));
        let mut trouble = member.group_spec.as_ref().err().cloned();
        match (self.applications.get(key), &member.group_spec) {
            (_, Ok(group_spec)) if key.is_lone() => {
                let (uid, created) = (self.pods[first].uid.clone(), member.created);
                trouble = self
                    .apply_lone(
                        Meta { key: key.clone(), uid, created, ..Meta::default() },
                        group_spec.spec.clone(),
                    )
                    .err();
            }
            (Some(found), _) if self.has_come_back(found) => {
                self.chore(target, Verb::Delete { uid: found.stored.meta.uid.clone() }, Some(key.clone()));
            }
            (None, Ok(group_spec)) => {
                let mut spec = group_spec.spec.clone();
                spec["ttlSecondsAfterFinished"] = KEPT_SECONDS.into();
                let metadata = json!({"name": key.name, "namespace": key.namespace, "labels": {keys::PLAIN_PODS: "true"}});
                let mut object =
                    json!({"apiVersion": api::API_VERSION, "kind": target.kind.name(), "metadata": metadata});
                json_patch::merge(&mut object, &json!({"spec": spec}));
                let refusal = self.chores.get(&target).and_then(|chore| chore.refusal.as_ref());
                trouble = refusal
                    .map(|message| Reason::new(ReasonCode::ApplicationRefused, message))
                    .or(self.groups[key].trouble.clone());
                self.chore(target, Verb::Create(object), Some(key.clone()));
            }
            _ => {}
        }
        self.groups.entry(key.clone()).and_modify(|group| group.trouble = trouble);
    }

    /// A lone pod's labels and annotations are its spec, and editing them edits that.
    fn apply_lone(&mut self, mut meta: Meta, spec: Value) -> Result<(), Reason> {
        let mut spec: api::BatchApplicationSpec = serde_json::from_value(spec)
            .map_err(|error| Reason::new(ReasonCode::InvalidAnnotation, error.to_string()))?;
        let mut status = api::BatchApplicationStatus::default();
        if let Some(Application { stored, life, .. }) = self.applications.get(&meta.key) {
            (spec.user, spec.partition) = (stored.spec.user.clone(), stored.spec.partition.clone());
            if spec == stored.spec || life.record.end.is_some() {
                return Ok(());
            }
            (meta.generation, status) = (stored.meta.generation + 1, stored.status.clone());
        }
        self.apply_application(Stored { meta, spec, status });
        Ok(())
    }

    /// Whether new pods have come under the name of an application that is over. One that was killed stays so.
    fn has_come_back(&self, application: &Application) -> bool {
        let key = &application.stored.meta.key;
        let Some(end) = application.life.record.end.as_ref().filter(|end| end.outcome != Outcome::Killed)
        else {
            return false;
        };
        let is_new = |(is_worker, created, _): &(bool, Millis, Key)| match end.reason {
            ReasonCode::QueueFull => *created > end.at,
            // Workers may outlive their master's pod.
            ReasonCode::MasterSucceeded | ReasonCode::MasterFailed => !is_worker,
            _ => true,
        };
        application.is_for_plain_pods()
            && !key.is_lone()
            && self.group_end(key).is_none()
            && self.groups[key].unfinished.iter().any(is_new)
    }

    pub(in crate::engine) fn group_end(&self, key: &Key) -> Option<(Outcome, ReasonCode, String)> {
        let (application, group) =
            (self.applications.get(key).filter(|found| found.is_for_plain_pods())?, self.groups.get(key));
        match self.jobs.ends.get(key) {
            Some(Some((true, _))) => {
                return Some((Outcome::Succeeded, ReasonCode::JobComplete, "Its Job is complete.".into()));
            }
            Some(Some((false, message))) => {
                return Some((Outcome::Failed, ReasonCode::JobFailed, format!("Its Job failed. {message}")));
            }
            Some(None) => return None,
            None => {}
        }
        let group = group?;
        let has_master = group.unfinished.first().is_some_and(|(is_worker, ..)| !is_worker);
        let is_idle = group.unfinished.is_empty()
            && group.idle_since.is_some_and(|since| self.now >= since + IDLE_PATIENCE);
        let failed = group.counts.failed.max(application.stored.status.containers.failed);
        match group.ended_masters.map(|count| count > 0) {
            [true, _] if !has_master => {
                Some((Outcome::Succeeded, ReasonCode::MasterSucceeded, "The master's pod succeeded.".into()))
            }
            [_, true] if !has_master => {
                Some((Outcome::Failed, ReasonCode::MasterFailed, "The master's pod failed.".into()))
            }
            // A suspension deletes it, and a controller may make it again.
            _ if group.has_lost_master && !has_master && (is_idle || !application.stored.spec.suspend) => {
                Some((Outcome::Failed, ReasonCode::MasterFailed, "The master's pod was deleted.".into()))
            }
            _ if is_idle && failed > 0 => Some((
                Outcome::Failed,
                ReasonCode::ContainersFailed,
                format!("No pod is left, and {failed} failed."),
            )),
            _ => is_idle
                .then(|| (Outcome::Succeeded, ReasonCode::ContainersSucceeded, "No pod is left.".into())),
        }
    }

    /// Stops the pods of a group that is killed or suspended, and forgets one that has nothing left.
    pub(super) fn wind_up_group(&mut self, key: &Key) {
        let Some(group) = self.groups.get_mut(key) else { return };
        let application = self.applications.get_mut(key).filter(|found| found.takes_plain_pods());
        let is_open = application
            .as_ref()
            .is_some_and(|found| found.is_for_plain_pods() && found.life.record.end.is_none());
        group.has_lost_master &= is_open;
        if group.members == 0 && !is_open {
            return self.disband(key);
        }
        let Some(Application { stored, life, .. }) = application else { return };
        group.idle_since =
            (is_open && group.unfinished.is_empty()).then(|| group.idle_since.unwrap_or(self.now));
        if let Some(at) = group.idle_since.map(|since| since + IDLE_PATIENCE).filter(|at| *at > self.now) {
            self.alarms.enter(at, Alarm::Review(key.of(Kind::Application)));
        }
        if key.is_lone() {
            // There is no status to wait for.
            stored.status.phase = if group.placed > 0 { Phase::Running } else { Phase::Pending };
            if life.needs_recording() {
                life.record = life.next_record(self.now);
                self.to_review.insert(key.of(Kind::Application));
            }
        }
        let killed_at = life
            .record
            .end
            .as_ref()
            .filter(|end| end.outcome == Outcome::Killed || stored.spec.kill)
            .map(|end| end.at);
        if killed_at.is_none() && !stored.spec.suspend {
            return;
        }
        for (_, created, pod) in group.unfinished.clone() {
            self.discard(&pod, &owner_of(key).uid);
            // Those that a controller has made since are left waiting, or it would make more without end.
            if killed_at.is_some_and(|at| created <= at) {
                self.dismiss(&pod);
            }
        }
    }

    /// An application whose pods all went while the operator was down must still come to an end.
    fn ensure_group(&mut self, key: &Key) {
        if self
            .applications
            .get(key)
            .is_some_and(|found| found.is_for_plain_pods() && found.life.record.end.is_none())
        {
            self.groups.entry(key.clone()).or_default();
        }
    }
}
