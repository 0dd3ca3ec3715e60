//! Works every running sum out again from the charges.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::partition::Account;
use super::{ApplicationId, ChargeId, NodeId, PartitionId, QueueId, Resources, Scheduler};

#[derive(Default)]
struct Sums {
    /// What is taken, then the parts of it that foreign pods and masters hold.
    nodes: FxHashMap<NodeId, [Resources; 3]>,
    accounts: FxHashMap<(PartitionId, QueueId), Account>,
    stranded: FxHashMap<PartitionId, Resources>,
    applications: FxHashMap<ApplicationId, Resources>,
}

impl Scheduler {
    /// Those that the caller has made or been granted.
    pub fn charges(&self) -> impl Iterator<Item = ChargeId> {
        self.charges.keys().filter(|charge| !self.is_placeholder(*charge))
    }

    /// Corrects the sums that are wrong, and says whose they were.
    pub fn recount(&mut self) -> BTreeSet<String> {
        let (mut sums, mut wrong) = (self.sums(), BTreeSet::new());
        let mut totals = vec![Resources::default(); self.partitions.len()];
        for (id, node) in &mut self.nodes {
            let [taken, foreign, masters] = sums.nodes.remove(&id).unwrap_or_default();
            let mut free = node.spec.as_ref().map(|spec| spec.allocatable.clone()).unwrap_or_default();
            free -= &taken;
            if mend(&mut node.free, free)
                | mend(&mut node.foreign, foreign)
                | mend(&mut node.masters, masters)
            {
                wrong.insert(format!("node {}", node.name));
            }
            totals[node.partition] += &node.contribution().unwrap_or_default();
        }
        for (id, (partition, total)) in self.partitions.iter_mut().zip(totals).enumerate() {
            let stranded = sums.stranded.remove(&id).unwrap_or_default();
            if mend(&mut partition.total, total) | mend(&mut partition.stranded, stranded) {
                wrong.insert(format!("partition {}", partition.name));
            }
            for (queue, account) in partition.accounts.iter_mut().filter(|(id, _)| self.queues.contains(**id))
            {
                let Account { used, masters, users, .. } =
                    sums.accounts.remove(&(id, *queue)).unwrap_or_default();
                if mend(&mut account.used, used)
                    | mend(&mut account.masters, masters)
                    | mend(&mut account.users, users)
                {
                    wrong.insert(format!("queue {}", self.queues.get(*queue).path));
                }
            }
        }
        for (id, application) in &mut self.applications {
            if mend(&mut application.used, sums.applications.remove(&id).unwrap_or_default()) {
                let arrival = &application.spec.arrival;
                wrong.insert(format!("application {}/{}", arrival.namespace, arrival.name));
            }
        }
        if !wrong.is_empty() {
            self.rebook(self.config.clone());
        }
        wrong
    }

    fn sums(&self) -> Sums {
        let mut sums = Sums::default();
        for (node, amount) in self.earmarks.values().flat_map(|earmark| &earmark.places) {
            sums.nodes.entry(*node).or_default()[0] += amount;
        }
        for charge in self.charges.values() {
            let (node, [taken, foreign, masters]) =
                (&self.nodes[charge.node], sums.nodes.entry(charge.node).or_default());
            let Some(payer) = &charge.payer else {
                *taken += &charge.request;
                *foreign += &charge.request;
                continue;
            };
            let amount = self.config.charged_for(&charge.request);
            *taken += &amount;
            if payer.is_master {
                *masters += &amount;
            }
            if !node.is_counted() {
                *sums.stranded.entry(node.partition).or_default() += &amount;
            }
            sums.accounts
                .entry((node.partition, payer.queue))
                .or_default()
                .post_to_user(payer, &amount, true);
            for queue in self.queues.upward(payer.queue) {
                sums.accounts.entry((node.partition, queue)).or_default().post(payer, &amount, true);
            }
            *sums.applications.entry(payer.application).or_default() += &amount;
        }
        sums
    }
}

/// Whether it was wrong.
fn mend<T: PartialEq>(sum: &mut T, right: T) -> bool {
    std::mem::replace(sum, right) != *sum
}

#[cfg(test)]
mod tests {
    use super::super::*;

    #[test]
    fn sums_that_have_drifted_are_named_and_mended() {
        let cpu = |amount| Resources::from_iter([(Resource::Cpu, amount)]);
        let mut scheduler = Scheduler::new(Config::default());
        scheduler.set_node("n1", NodeSpec { allocatable: cpu(4000), ready: true, ..NodeSpec::default() });
        let arrival = Arrival { created: 0, namespace: "team".into(), name: "job".into() };
        let spec = ApplicationSpec { queue: "root.a".into(), user: "ann".into(), priority: 0, arrival };
        let application = scheduler.add_application(spec);
        let charge = scheduler.charge("n1", cpu(1000), Some(ChargeOwner { application, is_master: true }));
        assert!(scheduler.recount().is_empty());

        scheduler.book(charge);
        let wrong = ["application team/job", "node n1", "queue root", "queue root.a"];
        assert_eq!(scheduler.recount(), wrong.map(String::from).into());
        assert_eq!(scheduler.find_node("n1").unwrap().free.get(&Resource::Cpu), 3000);
        assert!(scheduler.recount().is_empty());
    }
}
