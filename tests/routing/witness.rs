//! Checks the router's promises from what the clusters store, knowing nothing of how it keeps them.

use std::collections::BTreeMap;

use bobbin::engine::{Kind, Target};
use bobbin::simulator::Store;
use serde_json::Value;

#[derive(Default)]
pub struct Witness {
    cursors: BTreeMap<String, usize>,
    /// By the original's UID, the one copy that could run.
    runnable: BTreeMap<String, Value>,
}

fn original_uid(copy: &Value) -> Option<&str> {
    copy["metadata"]["annotations"]["bobbin.dev/original"].as_str()?.rsplit('/').next()
}

fn original<'a>(target: &Target, copy: &Value, hub: &'a Store) -> Option<&'a Value> {
    hub.get(target).filter(|original| original["metadata"]["uid"].as_str() == original_uid(copy))
}

impl Witness {
    pub fn check(&mut self, name: &str, member: &Store, hub: &Store) {
        let journal = member.journal.as_ref().unwrap();
        let from = self.cursors.insert(name.into(), journal.len()).unwrap_or(0);
        for change in journal[from..].iter().filter(|change| !change.is_deletion) {
            let (target, copy) = (&change.target, &*change.object);
            let can_run = match target.kind {
                Kind::Application => copy["spec"]["suspend"] != true,
                Kind::Ask => copy["spec"]["maxRunning"] != 0,
                _ => false,
            };
            let Some(uid) = original_uid(copy).filter(|_| can_run) else { continue };
            let first = self.runnable.entry(uid.into()).or_insert(copy["metadata"]["uid"].clone());
            assert_eq!(*first, copy["metadata"]["uid"], "{target} ran twice");
            if let Some(original) = original(target, copy, hub) {
                assert_eq!(original["status"]["cluster"], name, "{target} ran before its home was recorded");
            }
        }
    }

    pub fn check_deletion(target: &Target, copy: &Value, hub: &Store) {
        let Some(Value::Object(original)) = original(target, copy, hub) else { return };
        let routing = original.get("status").map(|status| &status["routing"]).unwrap_or(&Value::Null);
        let is_given_up = routing["lost"] == true || original["metadata"].get("deletionTimestamp").is_some();
        assert!(
            is_given_up || routing["copyUid"] != copy["metadata"]["uid"],
            "the copy of {target} was deleted under it"
        );
    }
}
