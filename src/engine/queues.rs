//! Queues, and the two that Bobbin creates itself.

use serde_json::{Value, json};

use super::Engine;
use crate::api::{self, DEFAULT_QUEUE};
use crate::model::{Key, Kind, Stored, Target, Verb, queue_spec};
use crate::scheduler::{Millis, Name, ROOT_QUEUE, lineage};

#[derive(Debug)]
pub struct Queue {
    pub stored: Stored<api::QueueSpec, api::QueueStatus>,
    /// Its status as the last sweep worked it out.
    pub next_status: Option<api::QueueStatus>,
    pub idle_since: Option<Millis>,
    /// Whether it is left out of the tree, since there are too many older ones.
    pub is_surplus: bool,
}

impl Engine {
    /// A setting of the queue, or else of its nearest ancestor that has it, with that queue's path.
    pub(super) fn inherited<'a, T>(
        &'a self,
        path: &'a str,
        setting: impl Fn(&'a api::QueueTerms) -> Option<T>,
    ) -> Option<(&'a str, T)> {
        lineage(path).find_map(|path| Some((path, setting(&self.queues.get(path)?.stored.spec.terms)?)))
    }

    pub(super) fn apply_queue(&mut self, stored: Stored<api::QueueSpec, api::QueueStatus>) {
        let path = stored.meta.key.name.clone();
        let known = self.queues.remove(&path);
        let is_surplus =
            known.as_ref().map_or(self.queues.len() >= api::MAX_QUEUES, |known| known.is_surplus);
        let known = known.filter(|known| known.stored.meta.generation == stored.meta.generation);
        if known.is_none() {
            self.scheduler
                .set_queue(&path, (!is_surplus).then(|| queue_spec(&stored.spec, stored.meta.created)));
            self.review_all = true;
        }
        let (next_status, idle_since) =
            known.map(|known| (known.next_status, known.idle_since)).unwrap_or_default();
        self.sweep.is_owed |= next_status.as_ref() != Some(&stored.status);
        self.owes_default_queue &= &*path != DEFAULT_QUEUE;
        self.queues.insert(path, Queue { stored, next_status, idle_since, is_surplus });
    }

    /// Keeps `root` and the oldest queues in the tree, in whatever order they were seen.
    pub(super) fn limit_queues(&mut self) {
        if !self.queues.values().any(|queue| queue.is_surplus) {
            return;
        }
        let mut queues: Vec<(&Name, &mut Queue)> = self.queues.iter_mut().collect();
        queues.sort_by_key(|(path, queue)| (&***path != ROOT_QUEUE, queue.stored.meta.created));
        for (place, (path, Queue { stored, is_surplus, .. })) in queues.into_iter().enumerate() {
            if std::mem::replace(is_surplus, place >= api::MAX_QUEUES) != *is_surplus {
                self.scheduler
                    .set_queue(path, (!*is_surplus).then(|| queue_spec(&stored.spec, stored.meta.created)));
            }
        }
        self.sweep.is_owed = true;
    }

    pub(super) fn remove_queue(&mut self, path: &Name) {
        self.queues.remove(path);
        self.scheduler.set_queue(path, None);
        self.review_all = true;
        if &**path == ROOT_QUEUE {
            // It may be going with its CRD.
            self.rest(Key::new("", ROOT_QUEUE).of(Kind::Queue), None);
        }
    }

    pub(super) fn ensure_first_queues(&mut self) {
        self.owes_default_queue =
            self.options.default_queue && self.queues.keys().all(|path| &**path == ROOT_QUEUE);
        self.ensure_queues();
    }

    pub(super) fn ensure_queues(&mut self) {
        if !self.queues.contains_key(ROOT_QUEUE) {
            self.create_queue(json!({"name": ROOT_QUEUE}), json!({}), None);
        }
        if self.owes_default_queue {
            self.create_queue(json!({"name": DEFAULT_QUEUE}), json!({"capacity": {"weight": 0}}), None);
        }
    }

    pub(super) fn create_queue(&mut self, metadata: Value, spec: Value, application: Option<Key>) {
        let mut queue = json!({"apiVersion": api::API_VERSION, "kind": Kind::Queue.name(), "metadata": metadata, "spec": spec});
        // With this, an admin's `kubectl apply` replaces the weight, where it would otherwise add to it.
        queue["metadata"]["annotations"] =
            json!({"kubectl.kubernetes.io/last-applied-configuration": queue.to_string()});
        self.chore(Target::of(Kind::Queue, &queue), Verb::Create(queue), application);
    }
}
