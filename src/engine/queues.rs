//! Queues, and the two that Bobbin creates itself.

use serde_json::{Value, json};

use super::read::{Stored, queue_spec};
use super::{Engine, Key, Kind, Verb};
use crate::api;
use crate::scheduler::{Name, ROOT_QUEUE};

const DEFAULT_QUEUE: &str = "root.default";

#[derive(Debug)]
pub struct Queue {
    pub stored: Stored<api::QueueSpec, api::QueueStatus>,
    /// Its status as the last sweep worked it out.
    pub next_status: Option<api::QueueStatus>,
}

impl Engine {
    pub(super) fn apply_queue(&mut self, stored: Stored<api::QueueSpec, api::QueueStatus>) {
        let path = stored.meta.key.name.clone();
        let known =
            self.queues.remove(&path).filter(|known| known.stored.meta.generation == stored.meta.generation);
        if known.is_none() {
            self.scheduler.set_queue(&path, Some(queue_spec(&stored.spec, stored.meta.created)));
            self.review_all = true;
        }
        let next_status = known.and_then(|known| known.next_status);
        self.sweep.is_owed |= next_status.as_ref() != Some(&stored.status);
        self.owes_default_queue &= &*path != DEFAULT_QUEUE;
        self.queues.insert(path, Queue { stored, next_status });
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
            self.create_queue(ROOT_QUEUE, json!({}));
        }
        if self.owes_default_queue {
            self.create_queue(DEFAULT_QUEUE, json!({"capacity": {"weight": 0}}));
        }
    }

    fn create_queue(&mut self, path: &str, spec: Value) {
        let mut queue = json!({"apiVersion": api::API_VERSION, "kind": Kind::Queue.name(), "metadata": {"name": path}, "spec": spec});
        // With this, an admin's `kubectl apply` replaces the weight, where it would otherwise add to it.
        queue["metadata"]["annotations"] =
            json!({"kubectl.kubernetes.io/last-applied-configuration": queue.to_string()});
        self.chore(Key::new("", path).of(Kind::Queue), Verb::Create(queue), None);
    }
}
