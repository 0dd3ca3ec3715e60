//! Tells a pod that is being made from an earlier one of the same name.
//!
//! A deposed leader may have made and deleted the very pod that is granted now, and a watch that is behind
//! then shows that one's whole life. Taken for the new pod, its ending would free room that is in use. Only a
//! reply says which is which, so what the watch shows meanwhile is held back.

use super::Engine;
use crate::model::{Key, Meta, Object};

impl Engine {
    /// Returns the pod if it is to be taken in now.
    pub(super) fn screen(&mut self, pod: Object, is_deleted: bool) -> Option<Object> {
        let key = &pod.meta.key;
        if self.launches.get(key).is_some_and(|launch| launch.awaits_reply()) && !self.knows(&pod.meta) {
            self.held_back.entry(key.clone()).or_default().push((pod, is_deleted));
            return None;
        }
        self.release_held_back(key);
        (!self.is_namesake(&pod.meta)).then_some(pod)
    }

    pub(super) fn release_held_back(&mut self, key: &Key) {
        for (pod, is_deleted) in self.held_back.remove(key).unwrap_or_default() {
            if !self.is_namesake(&pod.meta) {
                self.take_in(pod, is_deleted);
            }
        }
    }

    /// With `all`, as before a list, even where a reply is still awaited.
    pub(super) fn release_unawaited(&mut self, all: bool) {
        let is_awaited = |key: &Key| self.launches.get(key).is_some_and(|launch| launch.awaits_reply());
        let keys: Vec<Key> = self.held_back.keys().filter(|key| all || !is_awaited(key)).cloned().collect();
        keys.iter().for_each(|key| self.release_held_back(key));
    }

    /// Whether a reply has shown a later pod of its name.
    pub(super) fn is_namesake(&self, pod: &Meta) -> bool {
        let made = self.launches.get(&pod.key).and_then(|launch| launch.made.as_ref());
        made.is_some_and(|(uid, revision)| *uid != pod.uid && pod.revision < *revision) && !self.knows(pod)
    }

    fn knows(&self, pod: &Meta) -> bool {
        self.pods.get(&pod.key).is_some_and(|known| known.uid == pod.uid)
    }
}
