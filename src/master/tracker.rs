//! Turns sights of objects into events. It compares each with the last, so sights may be missed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::event::short_name;
use super::{Container, Event, Outcome};
use crate::api::{BatchApplicationStatus, ResourceAsk, ResourceAskStatus, ResourceList, Time, keys};
use crate::lifecycle::{Cause, IndexSet};

const FINAL_OUTCOMES: [Outcome; 3] = [Outcome::Succeeded, Outcome::Failed, Outcome::Released];

#[derive(Default)]
pub struct Tracker {
    pub events: VecDeque<Event>,
    application: String,
    status: BatchApplicationStatus,
    /// By UID, since a name may be used again.
    asks: BTreeMap<String, Ask>,
    /// By pod's UID.
    running: BTreeMap<String, Running>,
    /// Those among them whose ask has yet to show the ending of their last pod.
    unannounced: BTreeSet<String>,
}

#[derive(Default)]
struct Ask {
    status: ResourceAskStatus,
    finals: [IndexSet; 3],
    /// By how many pods each has had.
    reruns: Vec<(u32, IndexSet)>,
}

struct Running {
    container: Container,
    ask_uid: String,
    try_number: u32,
    size: Option<ResourceList>,
}

/// In the order of [`FINAL_OUTCOMES`].
pub fn finals(status: &ResourceAskStatus) -> [IndexSet; 3] {
    [&status.succeeded_indexes, &status.failed_indexes, &status.released_indexes]
        .map(|text| text.parse().unwrap_or_default())
}

impl Tracker {
    pub fn new(application: &str, priority: i32) -> Self {
        let status = BatchApplicationStatus { priority, ..BatchApplicationStatus::default() };
        Self { application: application.into(), status, ..Self::default() }
    }

    pub fn see_application(&mut self, status: BatchApplicationStatus) {
        let before = std::mem::replace(&mut self.status, status);
        let now = &self.status;
        self.events.extend((now.priority != before.priority).then_some(Event::PriorityChanged(now.priority)));
        if now.preempt_at != before.preempt_at {
            self.events.push_back(Event::MasterPreemptionNotice { preempt_at: now.preempt_at.clone() });
        }
        let errors = now.update_errors.iter().filter(|error| !before.update_errors.contains(error)).cloned();
        self.events.extend(errors.map(|error| Event::UpdateRefused {
            field: error.field,
            reason: error.reason,
            message: error.message,
        }));
    }

    pub fn see_ask(&mut self, object: ResourceAsk) {
        let (name, uid) =
            (short_name(&object.name_any(), &self.application), object.uid().unwrap_or_default());
        let status = object.status.unwrap_or_default();
        let reruns = status
            .reruns
            .iter()
            .map(|rerun| (rerun.tries, rerun.indexes.parse().unwrap_or_default()))
            .collect();
        let (before, now) =
            (self.asks.remove(&uid).unwrap_or_default(), Ask { finals: finals(&status), reruns, status });
        self.tell_endings(&name, &before, &now);
        self.tell_notices(&name, &before, &now);
        self.tell_standing(&name, &before.status, &now.status);
        self.asks.insert(uid, now);
        self.unannounced.clone().iter().for_each(|pod| self.announce(pod));
    }

    pub fn see_pod(&mut self, pod: &Pod) {
        let uid = pod.uid().unwrap_or_default();
        let Some(now) = Running::of(pod, &self.application) else { return self.forget(&uid) };
        match self.running.get(&uid).map(|before| &before.size) {
            None => drop(self.unannounced.insert(uid.clone())),
            Some(Some(before)) => {
                let (Container { ask, index, .. }, size) = (now.container.clone(), now.size.clone());
                self.events.extend(size.filter(|size| size != before).map(|resources| Event::Resized {
                    ask,
                    index,
                    resources,
                }));
            }
            Some(None) => {}
        }
        self.running.insert(uid.clone(), now);
        self.announce(&uid);
    }

    pub fn forget(&mut self, uid: &str) {
        self.asks.remove(uid);
        self.running.remove(uid);
        self.unannounced.remove(uid);
    }

    fn announce(&mut self, pod: &str) {
        let Some(running) = self.running.get(pod).filter(|_| self.unannounced.contains(pod)) else { return };
        let Some(ask) = self.asks.get(&running.ask_uid) else { return };
        let index = running.container.index;
        if ask.tries(index) == running.try_number && !ask.is_final(index) {
            self.unannounced.remove(pod);
            self.events.push_back(Event::Started(running.container.clone()));
        }
    }

    fn tell_endings(&mut self, ask: &str, before: &Ask, now: &Ask) {
        let known = before.status.recent_endings.last().map_or(0, |ending| ending.sequence);
        let fresh: Vec<_> =
            now.status.recent_endings.iter().filter(|ending| ending.sequence > known).collect();
        if let Some(endings) = fresh.first().map(|first| first.sequence - known - 1).filter(|lost| *lost > 0)
        {
            self.events.push_back(Event::DetailsLost { ask: ask.into(), endings });
        }
        let mut owed = now.finals.clone();
        owed.iter_mut().zip(&before.finals).for_each(|(owed, told)| owed.subtract(told));
        let ended = |index, outcome, details| Event::Ended { ask: ask.into(), index, outcome, details };
        for (at, ending) in fresh.iter().enumerate() {
            // Only a container's last ending can be its final one.
            let is_last = fresh[at + 1..].iter().all(|later| later.index != ending.index);
            let kind = match ending.exit_status {
                0 => 0,
                status if Some(status) == Cause::Released.exit_status() => 2,
                _ => 1,
            };
            let is_final = is_last && owed[kind].contains(ending.index);
            if is_final {
                owed[kind].remove(ending.index);
            }
            let outcome = if is_final { FINAL_OUTCOMES[kind] } else { Outcome::RunsAgain };
            self.events.push_back(ended(ending.index, outcome, Some((*ending).clone())));
        }
        for (indexes, outcome) in owed.iter().zip(FINAL_OUTCOMES) {
            self.events.extend(indexes.iter().map(|index| ended(index, outcome, None)));
        }
    }

    fn tell_notices(&mut self, ask: &str, before: &Ask, now: &Ask) {
        let [old, new] = [before, now].map(|each| -> BTreeMap<u32, &Time> {
            each.status.preemption_notices.iter().map(|notice| (notice.index, &notice.preempt_at)).collect()
        });
        let runs_on = |index: u32| !now.is_final(index) && now.tries(index) == before.tries(index);
        let given = new.keys().filter(|index| old.get(index) != new.get(index));
        let withdrawn = old.keys().filter(|index| !new.contains_key(index) && runs_on(**index));
        self.events.extend(given.chain(withdrawn).map(|&index| Event::PreemptionNotice {
            ask: ask.into(),
            index,
            preempt_at: new.get(&index).copied().cloned(),
        }));
    }

    fn tell_standing(&mut self, ask: &str, before: &ResourceAskStatus, now: &ResourceAskStatus) {
        let errors = now.update_errors.iter().filter(|error| !before.update_errors.contains(error)).cloned();
        self.events.extend(errors.map(|error| Event::ResizeRefused {
            ask: ask.into(),
            index: error.index,
            reason: error.reason,
            message: error.message,
        }));
        let has = |status: &ResourceAskStatus, names: &[&str]| {
            status.conditions.iter().any(|condition| names.contains(&condition.type_.as_str()))
        };
        let totals = |status: &ResourceAskStatus| {
            has(status, &["Complete", "Failed"]).then_some([status.succeeded, status.failed, status.released])
        };
        if let Some([succeeded, failed, released]) = totals(now).filter(|_| totals(now) != totals(before)) {
            self.events.push_back(Event::AskEnded { ask: ask.into(), succeeded, failed, released });
        } else if has(now, &["Waiting"]) && now.message != before.message {
            self.events.push_back(Event::Waiting {
                ask: ask.into(),
                reason: now.reason.clone(),
                message: now.message.clone(),
            });
        }
    }
}

impl Ask {
    fn is_final(&self, index: u32) -> bool {
        self.finals.iter().any(|indexes| indexes.contains(index))
    }

    fn tries(&self, index: u32) -> u32 {
        self.reruns.iter().find(|(_, indexes)| indexes.contains(index)).map_or(0, |(tries, _)| *tries)
    }
}

impl Running {
    fn of(pod: &Pod, application: &str) -> Option<Self> {
        let status = pod.status.as_ref().filter(|status| status.phase.as_deref() == Some("Running"))?;
        let first = pod.annotations().get(keys::CONTAINERS)?.split(',').next()?;
        let own = status.container_statuses.iter().flatten().find(|status| status.name == first);
        let requests = own.and_then(|status| status.resources.as_ref()?.requests.as_ref());
        let container = Container::of(pod, application)?;
        Some(Self {
            ask_uid: pod.owner_references().first()?.uid.clone(),
            try_number: container.pod.rsplit('-').next()?.parse().ok()?,
            size: requests.map(|list| {
                list.iter().map(|(name, amount)| (name.clone(), amount.0.as_str().into())).collect()
            }),
            container,
        })
    }
}
