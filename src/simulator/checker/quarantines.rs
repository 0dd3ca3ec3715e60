//! Nothing new is placed on a quarantined node, and no more nodes are quarantined than `maxPercent` allows.

use std::collections::BTreeMap;

use serde_json::Value;

use super::objects::{annotation, is_ready};
use super::view::{View, partition_under};
use crate::api::{Time, keys};
use crate::model::{Kind, Target, millis};
use crate::scheduler::Millis;

/// How far ahead a leader's clock can be.
const MAX_SKEW: Millis = 300_000;

#[derive(Debug, Default)]
pub struct Quarantines {
    /// The pods that were placed in a quarantine, with the node and its annotation. A quarantine is lifted before
    /// that is written, so each is a finding only if the annotation lasts.
    intruders: Vec<(Target, Target, String)>,
}

pub fn is_quarantined(node: &Value) -> bool {
    !annotation(node, keys::QUARANTINE).is_empty()
}

impl Quarantines {
    pub fn see_placed(&mut self, view: &View, target: &Target) {
        let Some(node) = view.pods.get(target).map(|pod| &pod.node) else { return };
        let versions = view.versions.since(node, view.horizon).into_iter();
        let records: Vec<&str> =
            versions.map(|node| node.map_or("", |node| annotation(node, keys::QUARANTINE))).collect();
        let ends: BTreeMap<String, Time> = serde_json::from_str(records[0]).unwrap_or_default();
        let bars =
            |scope: &str| ends.get(scope).is_some_and(|until| millis(until) > view.store.now + MAX_SKEW);
        if (bars("*") || bars(&target.key.namespace)) && records.iter().all(|record| *record == records[0]) {
            self.intruders.push((target.clone(), node.clone(), records[0].into()));
        }
    }

    /// The last leader may have lifted a quarantine and not lived to write that.
    pub fn note_takeover(&mut self) {
        self.intruders.clear();
    }

    /// For a cluster that has settled.
    pub fn findings(&mut self, view: &View) -> Vec<String> {
        let has_lasted = |(_, node, record): &(Target, Target, String)| {
            view.store.get(node).is_some_and(|node| annotation(node, keys::QUARANTINE) == record)
        };
        let intruders = self.intruders.drain(..).filter(has_lasted);
        let intruders = intruders.map(|(pod, node, _)| format!("{pod} was placed on the quarantined {node}"));
        intruders.chain(past_the_cap(view)).collect()
    }
}

fn past_the_cap(view: &View) -> Vec<String> {
    let (settings, mut partitions) = (view.settings()[0], BTreeMap::<&str, Vec<&Value>>::new());
    for (_, node) in view.store.list(Kind::Node).filter(|(_, node)| is_ready(node)) {
        if let Some(partition) = partition_under(settings, node) {
            partitions.entry(partition).or_default().push(node);
        }
    }
    let percent = settings["nodeQuarantine"]["maxPercent"].as_u64().unwrap_or(20) as usize;
    partitions.retain(|_, nodes| {
        let count = nodes.iter().filter(|node| is_quarantined(node)).count();
        count == nodes.len() || (count > 1 && count * 100 > nodes.len() * percent)
    });
    partitions.keys().map(|partition| format!("too much of partition {partition} is quarantined")).collect()
}
