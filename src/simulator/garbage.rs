//! Which objects the garbage collector must look at, so that it never reads the whole store.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::store::Change;
use crate::model::Target;

#[derive(Debug, Default)]
pub(super) struct Ownership {
    /// By UID, the objects that name it as an owner.
    dependents: FxHashMap<String, BTreeSet<Target>>,
    /// The objects that have lost an owner or named a new one since the last collection.
    suspects: BTreeSet<Target>,
}

impl Ownership {
    pub fn see(&mut self, Change { target, before, object, is_deletion, .. }: &Change) {
        let (before, after) =
            (before.as_deref().map_or(&[][..], owners), if *is_deletion { &[] } else { owners(object) });
        if *is_deletion {
            self.suspects.remove(target);
            self.suspects.extend(self.dependents.remove(uid(&object["metadata"])).into_iter().flatten());
        }
        if before.iter().map(uid).eq(after.iter().map(uid)) {
            return;
        }
        for owner in before.iter().map(uid) {
            if self.dependents.get_mut(owner).is_some_and(|all| all.remove(target) && all.is_empty()) {
                self.dependents.remove(owner);
            }
        }
        for owner in after.iter().map(uid) {
            self.dependents.entry(owner.into()).or_default().insert(target.clone());
            self.suspects.insert(target.clone());
        }
    }

    pub fn take_suspects(&mut self) -> BTreeSet<Target> {
        std::mem::take(&mut self.suspects)
    }
}

pub(super) fn owners(object: &Value) -> &[Value] {
    object["metadata"]["ownerReferences"].as_array().map_or(&[], Vec::as_slice)
}

fn uid(holder: &Value) -> &str {
    holder["uid"].as_str().unwrap_or_default()
}
