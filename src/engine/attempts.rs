//! What binds a master to its attempt: it must show signs of life, and the asks that it made end with it.

use super::applications::Application;
use super::asks::Ask;
use super::source::Owner;
use super::{Alarm, Engine};
use crate::api::keys;
use crate::model::{Key, Kind, Verb};

impl Application {
    pub fn keeps_containers(&self) -> bool {
        self.stored.spec.master.as_ref().is_some_and(|master| master.keep_containers)
    }

    /// The last attempt's asks stay, as the record of how the application ended.
    pub fn has_outlived(&self, ask: &Ask) -> bool {
        let labelled = ask.stored.meta.labels.get(keys::ATTEMPT).and_then(|number| number.parse().ok());
        labelled.or(ask.seen_during).is_some_and(|attempt| attempt < self.life.record.open_slot().index)
            && self.life.record.end.is_none()
            && !self.keeps_containers()
    }

    /// The attempt that an ask is put down to if it appears now and does not say.
    pub fn running_attempt(&self) -> Option<u32> {
        self.life
            .record
            .placed_attempt()
            .filter(|_| self.life.masters.running() > 0)
            .map(|attempt| attempt.number)
    }
}

impl Engine {
    /// A master that another leader has placed is that leader's to make, or there could be two. If its pod
    /// has no node, only that pod's deletion can prove that it never ran.
    pub(super) fn defer_to_other_leaders(&mut self, key: &Key) {
        let Some(application) = self.applications.get(key) else { return };
        let Some(attempt) = application.life.record.placed_attempt() else { return };
        let (pod, node) = (application.owner().pod(attempt.slot()), attempt.node.clone().unwrap_or_default());
        if attempt.placed_by.as_ref() != Some(&self.options.identity) {
            self.withdraw_if_held(&pod);
        }
        if self.unbound.contains_key(&pod)
            && self.applications.get_mut(key).is_some_and(|application| application.life.find_unbound(node))
        {
            self.dismiss(&pod);
        }
    }

    /// Whether its master, or its client, is past its liveness timeout. The clock starts afresh with
    /// the operator, which cannot know what it missed.
    pub(super) fn is_silent(&mut self, key: &Key) -> bool {
        let Some(Application { stored, life, standing, heard, .. }) = self.applications.get_mut(key) else {
            return false;
        };
        let timeout = match &stored.spec.master {
            _ if life.record.end.is_some() => None,
            Some(master) => master.liveness_timeout.filter(|_| life.masters.running() > 0),
            None => stored.spec.liveness_timeout.filter(|_| standing.is_admitted),
        };
        *heard = timeout.map(|_| heard.unwrap_or(self.now));
        let Some(deadline) = heard.zip(timeout).map(|(at, timeout)| at.saturating_add(timeout.millis)) else {
            return false;
        };
        if deadline > self.now {
            self.alarms.enter(deadline, Alarm::Review(key.of(Kind::Application)));
        }
        deadline <= self.now
    }

    /// Whether none is left. The next master waits for that, so that it can use their names.
    pub(super) fn delete_outlived_asks(&mut self, key: &Key) -> bool {
        let Some(application) = self.applications.get(key) else { return true };
        let outlived: Vec<Owner> =
            self.asks_in(key).filter(|ask| application.has_outlived(ask)).map(Ask::owner).collect();
        for Owner { target, uid } in &outlived {
            self.chore(target.clone(), Verb::Delete { uid: uid.clone() }, Some(key.clone()));
        }
        outlived.is_empty()
    }
}
