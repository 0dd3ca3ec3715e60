//! What the engine has to tell those who measure it.

use std::collections::BTreeMap;

use super::Statuses;
use crate::api::{Phase, QueueStatus};
use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::workloads::Workloads;
use crate::model::{Key, News, StoredApplication};
use crate::scheduler::{Millis, Name, Resources};

#[derive(Debug, Default)]
pub struct Figures {
    pub queues: Vec<(Name, QueueStatus)>,
    /// How many applications wait, by queue and reason.
    pub waits: BTreeMap<(String, String), u32>,
    /// The room that is held for what waits, by leaf and partition.
    pub held: BTreeMap<(Name, Name), Resources>,
    pub quarantined_nodes: u32,
    /// The moment to which recent usage is to be carried forward.
    pub now: Millis,
}

impl Statuses {
    pub fn figures(&self, cache: &Cache) -> Figures {
        let queues = cache.cluster.queues().iter();
        let queues = queues.map(|(path, queue)| {
            (path.clone(), self.queues.get(path).unwrap_or(&queue.stored.status).clone())
        });
        let mut waits = BTreeMap::new();
        for status in cache.workloads.applications().values().map(|application| &application.stored.status) {
            if status.finished_at.is_none() && !status.reason.is_empty() {
                *waits.entry((status.queue.clone(), status.reason.clone())).or_default() += 1;
            }
        }
        Figures { queues: queues.collect(), waits, ..Figures::default() }
    }

    /// Makes news of what differs between an application that is about to be applied and the one that is known.
    pub fn note_news(
        &mut self,
        StoredApplication { meta, status, .. }: &StoredApplication,
        workloads: &Workloads,
        cx: &mut Context,
    ) {
        let has_run =
            status.phase == Phase::Running || status.containers.succeeded + status.containers.failed > 0;
        let is_first = has_run && self.have_run.insert(meta.key.clone());
        let Some(before) = workloads.applications().get(&meta.key).map(|known| &known.stored.status) else {
            return;
        };
        if is_first {
            let waited = cx.now.saturating_sub(meta.created);
            cx.outbox.add_news(News::Started { queue: status.queue.as_str().into(), waited });
        }
        for _ in status.blacklisted_nodes.iter().filter(|node| !before.blacklisted_nodes.contains(node)) {
            cx.outbox.add_news(News::Blacklisted);
        }
    }

    pub fn forget_application(&mut self, key: &Key) {
        self.have_run.remove(key);
    }
}
