//! Queues that are made from their parent's template when an application names them, and removed when idle.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Alarm, Engine};
use crate::api::keys;
use crate::model::{Key, Kind, Reason, ReasonCode, Verb};
use crate::scheduler::{Millis, Name};

impl Engine {
    pub(super) fn make_queue_on_demand(&mut self, path: &str, application: &Key) {
        let Some((parent, _)) = path.rsplit_once('.').filter(|_| !self.queues.contains_key(path)) else {
            return;
        };
        let Some(on_demand) =
            self.queues.get(parent).and_then(|parent| parent.stored.spec.on_demand.as_ref())
        else {
            return;
        };
        let is_child =
            |other: &str| other.rsplit_once('.').is_some_and(|(above, _)| above == parent) && other != path;
        let on_their_way = self
            .chores
            .iter()
            .filter(|(target, chore)| target.kind == Kind::Queue && chore.returns_object)
            .map(|(target, _)| &target.key.name);
        let children: BTreeSet<&Name> =
            self.queues.keys().chain(on_their_way).filter(|other| is_child(other)).collect();
        let Some(stored) = self.applications.get(application).map(|application| &application.stored) else {
            return;
        };
        let obstacle = match self.check_entry(parent, stored.applicant()) {
            Ok(()) if children.len() < on_demand.max_queues as usize => {
                let spec = on_demand.template.as_ref().map_or(json!({}), |template| json!(template));
                return self.create_queue(
                    json!({"name": path, "labels": {keys::ON_DEMAND: "true"}}),
                    spec,
                    Some(application.clone()),
                );
            }
            Ok(()) => Reason::new(
                ReasonCode::QueueNotFound,
                format!(
                    "There is no queue {path}, and {parent} has its maxQueues of {}.",
                    on_demand.max_queues
                ),
            ),
            Err(refusal) => refusal,
        };
        if let Some(application) = self
            .applications
            .get_mut(application)
            .filter(|application| !application.standing.is_admitted && !application.stored.spec.suspend)
        {
            application.standing.obstacle = Some(obstacle);
        }
    }

    pub(super) fn remove_idle_queues(&mut self) {
        let timeout_of = |path: &Name| {
            let meta = &self.queues[path].stored.meta;
            let parent = self
                .queues
                .get(path.rsplit_once('.')?.0)
                .filter(|_| meta.generation == 1 && meta.labels.contains_key(keys::ON_DEMAND))?;
            Some((path.clone(), parent.stored.spec.on_demand.as_ref()?.idle_timeout.millis))
        };
        for (path, timeout) in self.queues.keys().filter_map(timeout_of).collect::<Vec<(Name, Millis)>>() {
            let is_idle =
                self.roster.count(&path).enrolled == 0 && self.scheduler.queues().resolve(&path).is_ok();
            let Some(queue) = self.queues.get_mut(&path) else { continue };
            queue.idle_since = is_idle.then(|| queue.idle_since.unwrap_or(self.now));
            let (expiry, uid) =
                (queue.idle_since.map(|since| since.saturating_add(timeout)), queue.stored.meta.uid.clone());
            match expiry {
                Some(expiry) if expiry <= self.now => {
                    self.chore(Key::new("", &path).of(Kind::Queue), Verb::Delete { uid }, None)
                }
                Some(expiry) => self.alarms.enter(expiry, Alarm::Sweep),
                None => {}
            }
        }
    }
}
