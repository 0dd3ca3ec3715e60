//! Says what became of each key that the conversion did not read.

use super::access;
use super::properties::{PREFIX, Properties};
use super::tree::{LABELS, Tree};
use crate::api::DEFAULT_QUEUE;

const DEAD_SPELLINGS: [&str; 3] = ["acl_administer_jobs", "acl_submit_jobs", "acl_administer_queues"];

const OF_LEAVES: [&str; 6] = [
    "reservable",
    "user-limit-factor",
    "minimum-user-limit-percent",
    "maximum-am-resource-percent",
    "maximum-applications",
    "default-application-priority",
];

pub fn explain(properties: &Properties, tree: &Tree) {
    properties.unread().for_each(|key| properties.note(key, fate(key, tree)));
    if !tree.queues.values().any(|queue| queue.name == DEFAULT_QUEUE) {
        properties.note(
            &format!("{PREFIX}root.queues"),
            "has no default. If the operator has made root.default, delete it",
        );
    }
}

fn fate(key: &str, tree: &Tree) -> &'static str {
    let Some(key) = key.strip_prefix(PREFIX) else {
        return "dropped: it is not a setting of the scheduler's that Bobbin has";
    };
    let owner =
        key.rmatch_indices('.').find_map(|(at, _)| Some((tree.queues.get(&key[..at])?, &key[at + 1..])));
    let Some((queue, name)) = owner else {
        let is_queue =
            key.split_once('.').is_some_and(|(first, _)| tree.queues.contains_key(&format!("root.{first}")));
        return match key {
            _ if is_queue => "never read by Hadoop: a queue's path starts with root",
            "mapping-rule-json-file" => "dropped: no other file is read. Put the rules in mapping-rule-json",
            "mapping-rule-json" | "queue-mappings" => {
                "never read by Hadoop: mapping-rule-format names the other format"
            }
            "legacy-queue-mode.enabled" => {
                "dropped: Bobbin always lets siblings mix amounts, percentages and weights"
            }
            _ => "dropped: Bobbin has no such setting",
        };
    };
    let last = name.rsplit('.').next().unwrap_or(name);
    let is_claim = last.ends_with("capacity");
    let is_nested = [LABELS, "leaf-queue-template", "auto-", "ordering-policy", "*"]
        .iter()
        .any(|start| name.starts_with(start));
    match name {
        _ if DEAD_SPELLINGS.contains(&last) => {
            "never read by Hadoop, which spells it acl_submit_applications or acl_administer_queue"
        }
        _ if name != last && !is_nested => "never read by Hadoop: no list of queues names this queue",
        _ if is_claim && queue.parent.is_none() => "never read by Hadoop: root has everything",
        _ if is_claim && name.starts_with(LABELS) => "has no effect: the queue may not use this label",
        _ if OF_LEAVES.contains(&name) => "never read by Hadoop on a parent",
        _ if access::KEYS.contains(&name) => "has no effect: yarn.acl.enable is false",
        "instantaneous-max-capacity"
        | "average-capacity"
        | "reservation-window"
        | "reservation-move-on-expiry" => "has no effect: the queue is no reservable leaf",
        "acl_submit_reservations" | "acl_list_reservations" | "acl_administer_reservations" => {
            "dropped: whoever may submit to the queue may book, and Kubernetes' roles say who may list and edit"
        }
        "priority" => "has no effect: its parent's ordering-policy is not priority-utilization",
        _ => "dropped: Bobbin has no such setting",
    }
}
