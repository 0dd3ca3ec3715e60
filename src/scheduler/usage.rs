//! What each queue is due, holds and waits for, as its status shows it.

use std::collections::BTreeMap;

use super::booked::is_hidden;
use super::{Name, Resources, Scheduler};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub guaranteed: Resources,
    /// Where there is no maximum, the partition's total.
    pub maximum: Resources,
    pub used: Resources,
    pub pending: Resources,
    pub scaled_down: bool,
    /// These two only in a leaf that is in use, since an idle one's would change with every other's usage.
    pub master_limit: Option<Resources>,
    pub users: Vec<UserUsage>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserUsage {
    pub name: Name,
    pub used: Resources,
    pub limit: Resources,
}

impl Scheduler {
    /// By queue path, then partition. Takes time in proportion to the queues and asks.
    pub fn usage(&mut self) -> BTreeMap<Name, BTreeMap<Name, Usage>> {
        self.apply_changes();
        let mut report: BTreeMap<Name, BTreeMap<Name, Usage>> = BTreeMap::new();
        let mut pending = rustc_hash::FxHashMap::<_, Resources>::default();
        for ask in self.asks.values().filter(|ask| ask.wanted > 0) {
            let shape = &self.shapes[ask.shapes[0]];
            let amount = shape.key.request.times(ask.wanted);
            for queue in self.queues.upward(self.applications[ask.application].queue) {
                *pending.entry((shape.partition, queue)).or_default() += &amount;
            }
        }
        for (id, partition) in self.partitions.iter().enumerate() {
            for (&queue, account) in
                partition.accounts.iter().filter(|(queue, _)| self.queues.contains(**queue))
            {
                let pending = pending.remove(&(id, queue)).unwrap_or_default();
                let mut usage = Usage { used: account.used.clone(), pending, ..Usage::default() };
                if let Some(due) = &account.entitlement {
                    (usage.guaranteed, usage.scaled_down) = (due.guarantee.clone(), due.scaled_down);
                    usage.maximum = partition.total.clone();
                    due.maximum.iter().for_each(|(resource, limit)| usage.maximum.set(&resource, limit));
                }
                if let Some(leaf) = self.leaf(id, queue).filter(|leaf| !leaf.users().is_empty()) {
                    let of = |user: &Name| UserUsage {
                        name: user.clone(),
                        used: leaf.used_by(user),
                        limit: leaf.user_limit(user, false),
                    };
                    (usage.master_limit, usage.users) =
                        (Some(leaf.master_limit().clone()), leaf.users().into_iter().map(of).collect());
                }
                let queue = self.queues.get(queue);
                let claims_it =
                    queue.spec.as_ref().is_some_and(|spec| spec.claims.contains_key(&partition.name));
                if (claims_it || usage != Usage::default()) && !is_hidden(&queue.path) {
                    report.entry(queue.path.clone()).or_default().insert(partition.name.clone(), usage);
                }
            }
        }
        report
    }
}
