//! Works every running sum out again from the charges.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Ledger;
use crate::scheduler::ids::{ApplicationId, NodeId};
use crate::scheduler::nodes::{HeldRoom, NodeSums};
use crate::scheduler::quota::QuotaSums;
use crate::scheduler::resources::Resources;
use crate::scheduler::spec::Arrival;

impl Ledger {
    /// Corrects the sums that are wrong, and says whose they were. `held` is all the earmarked room.
    pub fn recount<'a>(
        &mut self,
        held: impl Iterator<Item = &'a HeldRoom>,
        name_of: impl Fn(ApplicationId) -> &'a Arrival,
    ) -> BTreeSet<String> {
        let mut nodes = FxHashMap::<NodeId, NodeSums>::default();
        let mut applications = FxHashMap::<ApplicationId, Resources>::default();
        let mut quota = QuotaSums::new(&self.quota);
        for room in held {
            nodes.entry(room.node).or_default().held += &room.amount;
        }
        for charge in self.charges.values() {
            let (node, sums) = (&self.nodes[charge.node], nodes.entry(charge.node).or_default());
            let Some(payer) = &charge.payer else {
                sums.used += &charge.request;
                sums.foreign += &charge.request;
                continue;
            };
            let amount = self.config.charged_for(&charge.request);
            sums.used += &amount;
            if payer.is_master {
                sums.masters += &amount;
            }
            if !node.is_counted() {
                quota.add_stranded(node.partition, &amount);
            }
            quota.add_pod(node.partition, self.quota.tree(), payer, &amount);
            *applications.entry(payer.application).or_default() += &amount;
        }

        let mut wrong = BTreeSet::new();
        for id in self.nodes.iter().map(|(id, _)| id).collect::<Vec<NodeId>>() {
            if self.nodes.correct(id, nodes.remove(&id).unwrap_or_default()) {
                wrong.insert(format!("node {}", self.nodes[id].name));
            }
            quota.add_node(self.nodes[id].partition, &self.nodes[id].contribution().unwrap_or_default());
        }
        wrong.extend(self.quota.correct(quota));
        for (id, used) in &mut self.applications {
            let right = applications.remove(&id).unwrap_or_default();
            if std::mem::replace(used, right) != *used {
                let Arrival { namespace, name, .. } = name_of(id);
                wrong.insert(format!("application {namespace}/{name}"));
            }
        }
        wrong
    }
}
