//! Tells a pod that is being made from an earlier one of the same name.
//!
//! A deposed leader may have made and deleted the very pod that is granted now, and a watch that is behind
//! then shows that one's whole life. Taken for the new pod, its ending would free room that is in use. Only a
//! reply says which is which, so what the watch shows meanwhile is held back.

use super::Launcher;
use crate::engine::pods::Pods;
use crate::model::{Key, Meta, Object};

impl Launcher {
    /// Keeps a sight of a pod while a reply about its name is awaited. Otherwise returns it.
    pub fn hold_back(&mut self, pod: Object, is_deleted: bool, pods: &Pods) -> Option<Object> {
        if !self.awaits_reply(&pod.meta.key) || is_known(&pod.meta, pods) {
            return Some(pod);
        }
        self.held_back.entry(pod.meta.key.clone()).or_default().push((pod, is_deleted));
        None
    }

    /// The names under which something is held back.
    pub fn held_back(&self) -> impl Iterator<Item = &Key> {
        self.held_back.keys()
    }

    /// What was held back under a name, in order, with whether each is a deletion.
    pub fn take_held_back(&mut self, pod: &Key) -> Vec<(Object, bool)> {
        self.held_back.remove(pod).unwrap_or_default()
    }

    pub fn awaits_reply(&self, pod: &Key) -> bool {
        self.launches.get(pod).is_some_and(|launch| launch.awaits_reply())
    }

    /// Whether this is an earlier pod under the name of a launch, and so must be ignored.
    pub fn is_namesake(&self, pod: &Meta, pods: &Pods) -> bool {
        self.launches.get(&pod.key).is_some_and(|launch| launch.supersedes(pod)) && !is_known(pod, pods)
    }
}

fn is_known(pod: &Meta, pods: &Pods) -> bool {
    pods.get(&pod.key).is_some_and(|known| known.uid == pod.uid)
}
