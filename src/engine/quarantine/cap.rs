//! How much of a partition may be quarantined.

use std::collections::BTreeSet;

use super::Quarantine;
use crate::api;
use crate::engine::context::Context;
use crate::engine::worklist::Alarm;
use crate::model::QuarantineScope;
use crate::scheduler::{Millis, Name};

impl Quarantine {
    /// Whether the partition may have this node quarantined too. A quarantine for everyone comes before one for a namespace.
    pub(super) fn make_room_for(
        &mut self,
        node: &Name,
        scope: &QuarantineScope,
        limit: usize,
        cx: &mut Context,
    ) -> bool {
        let others: Vec<Name> =
            self.quarantined_beside(node, cx).into_iter().filter(|other| other != node).collect();
        let is_only_for_some =
            |other: &&Name| !self.nodes[*other].record.in_force().0.contains_key(&QuarantineScope::Everyone);
        let lesser = others
            .iter()
            .find(is_only_for_some)
            .filter(|_| *scope == QuarantineScope::Everyone && others.len() == limit);
        if let Some(lesser) = lesser {
            self.lift_all(lesser, "Another node needs its place under maxPercent.", cx);
            cx.worklist.set_alarm(cx.now, Alarm::Quarantine);
        }
        others.len() < limit || lesser.is_some()
    }

    pub(super) fn lift_surplus(&mut self, settings: &api::NodeQuarantine, cx: &mut Context) {
        let mut partitions = BTreeSet::new();
        for node in self.nodes.keys().cloned().collect::<Vec<Name>>() {
            if !settings.enabled {
                self.lift_all(&node, "nodeQuarantine is turned off.", cx);
            } else if partitions
                .insert(cx.scheduler.node_extent(&node).map(|(partition, _)| partition.clone()))
            {
                let all = self.quarantined_beside(&node, cx);
                for surplus in &all[..all.len().saturating_sub(limit_beside(&node, settings, cx))] {
                    self.lift_all(
                        surplus,
                        "More of its partition was quarantined than maxPercent allows.",
                        cx,
                    );
                }
            }
        }
    }

    /// The ready nodes of this one's partition that are quarantined, those that have been for longest first.
    fn quarantined_beside(&self, node: &Name, cx: &Context) -> Vec<Name> {
        let partition = |node: &Name| cx.scheduler.node_extent(node).map(|(partition, _)| partition);
        let beside = self
            .nodes
            .iter()
            .filter(|(other, _)| partition(other) == partition(node) && cx.scheduler.node_is_ready(other));
        let by_end: BTreeSet<(&Millis, &Name)> = beside
            .filter_map(|(other, own)| Some((own.record.in_force().0.values().max()?, other)))
            .collect();
        by_end.into_iter().map(|(_, other)| other.clone()).collect()
    }
}

/// How many nodes of this one's partition may be quarantined. One is always left, or nothing could show that the
/// work itself is at fault.
pub(super) fn limit_beside(node: &Name, settings: &api::NodeQuarantine, cx: &Context) -> usize {
    let ready =
        cx.scheduler.node_extent(node).map_or(0, |(partition, _)| cx.scheduler.ready_nodes(Some(partition)));
    (ready * settings.max_percent as usize / 100).max(1).min(ready.saturating_sub(1))
}
