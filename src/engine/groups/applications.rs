//! A group's application: made from its first pod, and ended with its master, its job or its last pod.

use serde_json::{Value, json};

use super::group::{Member, MemberState, Unfinished};
use super::{Group, Groups};
use crate::api::{self, DEFAULT_QUEUE, keys};
use crate::engine::cluster::Cluster;
use crate::engine::context::Context;
use crate::engine::workloads::{Application, Workloads};
use crate::lifecycle::Outcome;
use crate::model::{JobEnd, Key, Kind, Meta, PodGroup, Reason, ReasonCode, Stored, StoredApplication, Verb};
use crate::scheduler::Millis;

/// How long a controller has to replace a group's last pod.
const IDLE_PATIENCE: Millis = 30_000;

/// How long a group's application is kept after it has ended.
const KEPT_SECONDS: u32 = 24 * 60 * 60;

/// A member of a group that is killed or suspended.
pub struct StoppedMember {
    pub pod: Key,
    /// Whether the pod is deleted even if it has no node. Pods that a controller has made since a kill are left
    /// waiting, or it would make more without end.
    pub is_deleted_unbound: bool,
}

impl Group {
    /// The spec of the group's application, from its first pod and that pod's PodGroup.
    fn terms(&self, first: &Member, cluster: &Cluster) -> Result<Value, Reason> {
        let mut spec = first.group_spec.as_ref().map_err(Reason::clone)?.spec.clone();
        let Some(name) = &first.role.pod_group else { return Ok(spec) };
        match cluster.pod_group(&name.beside(&first.application)) {
            Some((_, PodGroup { queue: Some(queue), .. })) if spec["queue"] == DEFAULT_QUEUE => {
                spec["queue"] = queue.as_str().into()
            }
            // Pods that run already must be charged to some queue.
            None if self.placed == 0 => return Err(name.not_found()),
            _ => {}
        }
        Ok(spec)
    }

    /// Whether a new PodGroup has come under the name of an open application, of which nothing runs.
    fn is_new_run_of(&self, application: &Application) -> bool {
        is_open(application)
            && self.placed == 0
            && !application.stored.spec.suspend
            && self.pod_groups.is_new_run(&application.stored.meta)
    }

    /// The application under which the group's pods may be placed.
    pub fn host<'a>(&self, key: &Key, workloads: &'a Workloads) -> Result<&'a Application, Reason> {
        let missing = |why: &str| {
            Reason::new(ReasonCode::ApplicationNotFound, format!("The application {} {why}.", key.name))
        };
        let Some(found) = workloads.applications().get(key) else {
            return Err(self.trouble.clone().unwrap_or(missing("is being made")));
        };
        match &found.life.record.end {
            _ if self.is_new_run_of(found) => Err(missing("is being made")),
            _ if !found.takes_plain_pods() => {
                Err(missing("has a master or inline asks, and takes no other pods"))
            }
            Some(end) if end.reason.is_rejection() => Err(Reason::new(end.reason.clone(), &end.message)),
            Some(end) => Err(Reason::new(
                ReasonCode::ApplicationOver,
                format!("Its application has ended. {}", end.message),
            )),
            None => Ok(found),
        }
    }
}

impl Groups {
    /// Sees to it that a group with work to do has an application. A lone pod's application is never stored: it
    /// is returned, if it is new or has been edited, for the caller to apply.
    pub fn ensure_application(
        &mut self,
        key: &Key,
        workloads: &Workloads,
        cluster: &Cluster,
        cx: &mut Context,
    ) -> Option<StoredApplication> {
        let application = workloads.applications().get(key);
        // An application whose pods all went while the operator was down must still come to an end.
        if application.is_some_and(is_open) {
            self.groups.entry(key.clone()).or_default();
        }
        let group = self.groups.get(key)?;
        let member = &self.members[&group.unfinished.first()?.pod];
        let target = key.of(Kind::Application);
        let terms = group.terms(member, cluster);
        let (mut trouble, mut lone) = (terms.as_ref().err().cloned(), None);
        match (application, terms) {
            (_, Ok(terms)) if key.is_lone() => {
                let meta = Meta {
                    key: key.clone(),
                    uid: member.uid.clone(),
                    created: member.created,
                    ..Meta::default()
                };
                match lone_application(meta, terms, application) {
                    Ok(stored) => lone = stored,
                    Err(reason) => trouble = Some(reason),
                }
            }
            (Some(found), _) if group.is_new_run_of(found) || self.has_come_back(found, cluster, cx.now) => {
                cx.write_once_for(key, target, Verb::Delete { uid: found.stored.meta.uid.clone() });
            }
            (None, Ok(terms)) => {
                let refusal = cx.outbox.refusal_of(&target);
                let refusal = refusal.map(|message| Reason::new(ReasonCode::ApplicationRefused, message));
                trouble = refusal.or(group.trouble.clone());
                cx.write_once_for(key, target, Verb::Create(manifest(key, terms)));
            }
            _ => {}
        }
        self.groups.get_mut(key)?.trouble = trouble;
        lone
    }

    /// The queue in which an earlier leader started this lone pod.
    pub fn granted_in(&self, key: &Key) -> Option<&str> {
        self.members[&self.groups.get(key)?.unfinished.first()?.pod].granted_in.as_deref()
    }

    /// The end that an application has come to, if it was made for plain pods.
    pub fn end_of(
        &self,
        application: &Application,
        cluster: &Cluster,
        now: Millis,
    ) -> Option<(Outcome, ReasonCode, String)> {
        let key = Some(&application.stored.meta.key).filter(|_| application.is_for_plain_pods())?;
        if let Some(job) = cluster.job(key) {
            let kind = job.kind.name();
            return job.end.as_ref().map(|end| match end {
                JobEnd::Complete => {
                    (Outcome::Succeeded, ReasonCode::JobComplete, format!("Its {kind} is complete."))
                }
                JobEnd::Failed(message) => {
                    (Outcome::Failed, ReasonCode::JobFailed, format!("Its {kind} failed. {message}"))
                }
            });
        }
        let group = self.groups.get(key)?;
        let lacks_master = group.unfinished.first().is_none_or(|first| first.is_worker);
        let is_idle =
            group.unfinished.is_empty() && group.idle_since.is_some_and(|since| now >= since + IDLE_PATIENCE);
        // A suspension deletes the master, and a controller may make it again.
        let has_lost_master = group.has_lost_master && (is_idle || !application.stored.spec.suspend);
        let failed = group.counts.failed.max(application.stored.status.containers.failed);
        if lacks_master && group.succeeded_masters > 0 {
            Some((Outcome::Succeeded, ReasonCode::MasterSucceeded, "The master's pod succeeded.".into()))
        } else if lacks_master && group.failed_masters > 0 {
            Some((Outcome::Failed, ReasonCode::MasterFailed, "The master's pod failed.".into()))
        } else if lacks_master && has_lost_master {
            Some((Outcome::Failed, ReasonCode::MasterFailed, "The master's pod was deleted.".into()))
        } else if is_idle && failed > 0 {
            Some((
                Outcome::Failed,
                ReasonCode::ContainersFailed,
                format!("No pod is left, and {failed} failed."),
            ))
        } else {
            is_idle.then(|| (Outcome::Succeeded, ReasonCode::ContainersSucceeded, "No pod is left.".into()))
        }
    }

    /// Times how long the group has had no pod. Returns whether it has nothing left, and can be removed.
    pub fn watch_for_idleness(&mut self, key: &Key, workloads: &Workloads, cx: &mut Context) -> bool {
        let Some(group) = self.groups.get_mut(key) else { return false };
        let host = workloads.host_of_plain_pods(key);
        let is_open = host.is_some_and(is_open);
        group.has_lost_master &= is_open;
        if host.is_some() {
            group.idle_since =
                (is_open && group.unfinished.is_empty()).then(|| group.idle_since.unwrap_or(cx.now));
            if let Some(at) = group.idle_since.map(|since| since + IDLE_PATIENCE).filter(|at| *at > cx.now) {
                cx.worklist.review_at(at, key.of(Kind::Application));
            }
        }
        group.members == 0 && !is_open
    }

    /// The members to stop, if the group's application is killed or suspended.
    pub fn members_to_stop(&self, key: &Key, workloads: &Workloads) -> Vec<StoppedMember> {
        let Some((group, Application { stored, life, .. })) =
            self.groups.get(key).zip(workloads.host_of_plain_pods(key))
        else {
            return Vec::new();
        };
        let kill = life.record.end.as_ref().filter(|end| end.is_imposed() || stored.spec.kill);
        if kill.is_none() && !stored.spec.suspend {
            return Vec::new();
        }
        let stopped = |member: &Unfinished| StoppedMember {
            pod: member.pod.clone(),
            is_deleted_unbound: kill.is_some_and(|kill| member.created <= kill.at),
        };
        group.unfinished.iter().map(stopped).collect()
    }

    /// Whether new pods have come under the name of an application that is over. One that was killed stays so.
    fn has_come_back(&self, application: &Application, cluster: &Cluster, now: Millis) -> bool {
        let key = &application.stored.meta.key;
        let Some(end) = application.life.record.end.as_ref().filter(|end| !end.is_imposed()) else {
            return false;
        };
        let waits = |member: &Unfinished| matches!(self.members[&member.pod].state, MemberState::Waiting(_));
        let is_new = |member: &Unfinished| match end.reason {
            _ if end.reason.is_rejection() => member.created > end.at,
            // Workers may outlive their job, but only a new job of the same name has pods that wait.
            ReasonCode::JobComplete | ReasonCode::JobFailed => waits(member),
            // Workers may outlive their master's pod. So may the sight of that pod, if another leader recorded its end.
            ReasonCode::MasterSucceeded | ReasonCode::MasterFailed => {
                !member.is_worker && (waits(member) || member.created > end.at)
            }
            _ => true,
        };
        application.is_for_plain_pods()
            && !key.is_lone()
            && self.end_of(application, cluster, now).is_none()
            && self.groups[key].unfinished.iter().any(is_new)
    }
}

/// Whether the application was made for a group, and has not ended.
fn is_open(application: &Application) -> bool {
    application.is_for_plain_pods() && !application.has_ended()
}

fn manifest(key: &Key, mut spec: Value) -> Value {
    spec["ttlSecondsAfterFinished"] = KEPT_SECONDS.into();
    let metadata =
        json!({"name": key.name, "namespace": key.namespace, "labels": {keys::PLAIN_PODS: "true"}});
    let mut object =
        json!({"apiVersion": api::API_VERSION, "kind": Kind::Application.name(), "metadata": metadata});
    // A merge leaves out the fields that are null.
    json_patch::merge(&mut object, &json!({"spec": spec}));
    object
}

/// A lone pod's labels and annotations are its spec, and editing them edits that. `None` if nothing has changed.
fn lone_application(
    mut meta: Meta,
    spec: Value,
    known: Option<&Application>,
) -> Result<Option<StoredApplication>, Reason> {
    let mut spec: api::BatchApplicationSpec = serde_json::from_value(spec)
        .map_err(|error| Reason::new(ReasonCode::InvalidAnnotation, error.to_string()))?;
    let Some(known @ Application { stored, .. }) = known else {
        return Ok(Some(Stored {
            meta,
            spec,
            status: api::BatchApplicationStatus::default(),
            templates: Vec::new(),
        }));
    };
    spec.user = stored.spec.user.clone();
    spec.groups = stored.spec.groups.clone();
    spec.partition = stored.spec.partition.clone();
    meta.generation = stored.meta.generation + 1;
    Ok((spec != stored.spec && !known.has_ended()).then(|| Stored {
        meta,
        spec,
        status: stored.status.clone(),
        templates: Vec::new(),
    }))
}
