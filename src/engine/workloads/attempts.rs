//! What binds a master to its attempt: it must show signs of life, and the asks that it made end with it.

use super::{Application, Ask, Workloads};
use crate::api::keys;
use crate::engine::context::Context;
use crate::model::{Key, Kind, Owner, Verb};

/// The pod of the attempt that an application's record has placed.
pub struct PlacedMaster {
    pub pod: Key,
    /// Whether this replica placed it.
    pub is_ours: bool,
}

impl Application {
    pub fn keeps_containers(&self) -> bool {
        self.stored.spec.master.as_ref().is_some_and(|master| master.keep_containers)
    }

    /// Whether the ask was made by an earlier attempt, and must go. The last attempt's asks stay, as the record
    /// of how the application ended.
    pub fn has_outlived(&self, ask: &Ask) -> bool {
        let labelled = ask.stored.meta.labels.get(keys::ATTEMPT).and_then(|number| number.parse().ok());
        labelled.or(ask.seen_during).is_some_and(|attempt| attempt < self.life.record.open_slot().index)
            && self.life.record.end.is_none()
            && !self.keeps_containers()
    }

    /// The attempt whose master is running.
    pub fn running_attempt(&self) -> Option<u32> {
        self.life
            .record
            .placed_attempt()
            .filter(|_| self.life.masters.running() > 0)
            .map(|attempt| attempt.number)
    }

    /// Returns whether the master, or the client, is past its liveness timeout. The clock starts afresh with the
    /// operator, which cannot know what it missed.
    pub(super) fn check_liveness(&mut self, cx: &mut Context) -> bool {
        let timeout = match &self.stored.spec.master {
            _ if self.has_ended() => None,
            Some(master) => master.liveness_timeout.filter(|_| self.life.masters.running() > 0),
            None => self.stored.spec.liveness_timeout.filter(|_| self.admission.is_admitted),
        };
        let Some(timeout) = timeout else {
            self.heard_at = None;
            return false;
        };
        let deadline = self.heard_at.get_or_insert(cx.now).saturating_add(timeout.millis);
        if deadline > cx.now {
            cx.worklist.review_at(deadline, self.stored.meta.key.of(Kind::Application));
        }
        deadline <= cx.now
    }
}

impl Workloads {
    pub fn placed_master(&self, key: &Key) -> Option<PlacedMaster> {
        let application = self.applications.get(key)?;
        let attempt = application.life.record.placed_attempt()?;
        let is_ours = attempt.placed_by.as_ref() == Some(&self.identity);
        Some(PlacedMaster { pod: application.owner().pod(attempt.slot()), is_ours })
    }

    /// The placed master's pod has no node. Returns whether it is another leader that set out to bind it.
    pub fn note_master_unbound(&mut self, key: &Key) -> bool {
        let Some(Application { life, .. }) = self.applications.get_mut(key) else { return false };
        let node = life.record.placed_attempt().and_then(|attempt| attempt.node.clone());
        life.find_unbound(node.unwrap_or_default())
    }

    /// The asks of earlier attempts. The next master waits until none is left, so that it can use their names.
    pub fn outlived_asks(&self, key: &Key) -> impl Iterator<Item = &Ask> {
        let application = self.applications.get(key);
        self.asks_in(key)
            .filter(move |ask| application.is_some_and(|application| application.has_outlived(ask)))
    }

    pub(super) fn delete_outlived_asks(&self, key: &Key, cx: &mut Context) {
        for Owner { target, uid } in self.outlived_asks(key).map(Ask::owner) {
            cx.write_once_for(key, target, Verb::Delete { uid });
        }
    }
}
