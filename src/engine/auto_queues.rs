//! The queues that Bobbin makes itself: `root`, `root.default`, and those made on demand from their parent's
//! template when an application names them. One that was made on demand is deleted when it has been idle for long.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::cluster::{Cluster, Queue};
use super::context::Context;
use super::worklist::Alarm;
use crate::api::{self, DEFAULT_QUEUE, keys};
use crate::model::{Key, Kind, Reason, ReasonCode, StoredApplication, Verb};
use crate::scheduler::{Millis, Name, ROOT_QUEUE};

#[derive(Debug, Default)]
pub struct AutoQueues {
    owes_default_queue: bool,
    idle_since: FxHashMap<Name, Millis>,
}

impl AutoQueues {
    /// `root.default` is made only for a cluster that starts with no queue but `root`.
    pub fn start(&mut self, wants_default_queue: bool, cluster: &Cluster, cx: &mut Context) {
        self.owes_default_queue =
            wants_default_queue && cluster.queues().keys().all(|path| &**path == ROOT_QUEUE);
        self.ensure_first_queues(cluster, cx);
    }

    pub fn ensure_first_queues(&self, cluster: &Cluster, cx: &mut Context) {
        if !cluster.queues().contains_key(ROOT_QUEUE) {
            cx.write_once(
                Key::new("", ROOT_QUEUE).of(Kind::Queue),
                create(json!({"name": ROOT_QUEUE}), json!({})),
            );
        }
        if self.owes_default_queue {
            let verb = create(json!({"name": DEFAULT_QUEUE}), json!({"capacity": {"weight": 0}}));
            cx.write_once(Key::new("", DEFAULT_QUEUE).of(Kind::Queue), verb);
        }
    }

    /// The queue has been made, edited or deleted.
    pub fn note_change(&mut self, path: &str, cluster: &Cluster) {
        self.idle_since.remove(path);
        self.owes_default_queue &= !cluster.queues().contains_key(DEFAULT_QUEUE);
    }

    pub fn delete_idle(
        &mut self,
        has_applications: impl Fn(&str) -> bool,
        cluster: &Cluster,
        cx: &mut Context,
    ) {
        for (path, queue) in cluster.queues() {
            let Some(timeout) = idle_timeout(path, queue, cluster) else { continue };
            if has_applications(path) || cx.scheduler.queues().resolve(path).is_err() {
                self.idle_since.remove(path);
                continue;
            }
            let expiry = self.idle_since.entry(path.clone()).or_insert(cx.now).saturating_add(timeout);
            if expiry <= cx.now {
                let meta = &queue.stored.meta;
                cx.write_once(meta.key.of(Kind::Queue), Verb::Delete { uid: meta.uid.clone() });
            } else {
                cx.worklist.set_alarm(expiry, Alarm::Sweep);
            }
        }
    }
}

/// `None` unless the queue was made on demand and nobody has edited it.
fn idle_timeout(path: &str, queue: &Queue, cluster: &Cluster) -> Option<Millis> {
    let parent = cluster.queues().get(path.rsplit_once('.')?.0).filter(|_| queue.is_as_made())?;
    // The queue's recent usage would go with it.
    let half_life = cluster.half_life(&parent.stored.meta.key.name).unwrap_or(0);
    Some(parent.stored.spec.on_demand.as_ref()?.idle_timeout.millis.max(half_life))
}

/// Makes the missing queue that an application names, if its parent makes queues on demand.
/// The error is why such a parent will not.
pub fn make_on_demand(
    path: &str,
    application: &StoredApplication,
    cluster: &Cluster,
    cx: &mut Context,
) -> Result<(), Reason> {
    let queues = cluster.queues();
    let Some((parent, _)) = path.rsplit_once('.').filter(|_| !queues.contains_key(path)) else {
        return Ok(());
    };
    let Some(on_demand) = queues.get(parent).and_then(|parent| parent.stored.spec.on_demand.as_ref()) else {
        return Ok(());
    };
    cluster.check_entry(cx.scheduler.queues(), parent, application.into())?;
    // Counting the siblings reads them all, so it is left until there could be too many.
    let may_be_full = queues.len() + cx.outbox.count_one_offs() >= on_demand.max_queues as usize;
    let is_sibling =
        |other: &str| other.rsplit_once('.').is_some_and(|(above, _)| above == parent) && other != path;
    let on_their_way = cx.outbox.being_written(Kind::Queue).map(|key| &key.name);
    let all = queues.keys().chain(on_their_way).take_while(|_| may_be_full).inspect(|_| cx.spend(3));
    let siblings: BTreeSet<&Name> = all.filter(|other| is_sibling(other)).collect();
    if siblings.len() >= on_demand.max_queues as usize {
        let message =
            format!("There is no queue {path}, and {parent} has its maxQueues of {}.", on_demand.max_queues);
        return Err(Reason::new(ReasonCode::QueueNotFound, message));
    }
    let spec = on_demand.template.as_ref().map_or(json!({}), |template| json!(template));
    let verb = create(json!({"name": path, "labels": {keys::ON_DEMAND: "true"}}), spec);
    cx.write_once_for(&application.meta.key, Key::new("", path).of(Kind::Queue), verb);
    Ok(())
}

fn create(metadata: Value, spec: Value) -> Verb {
    let mut queue = json!({"apiVersion": api::API_VERSION, "kind": Kind::Queue.name(), "metadata": metadata, "spec": spec});
    // With this annotation, an admin's `kubectl apply` replaces the weight, where it would otherwise add to it.
    queue["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": queue.to_string()});
    Verb::Create(queue)
}
