//! What the engine has to tell those who measure it.

use std::collections::BTreeMap;

use super::Engine;
use crate::api::{Phase, QueueStatus};
use crate::model::{News, StoredApplication};
use crate::scheduler::Name;

#[derive(Debug, Default)]
pub struct Figures {
    pub queues: Vec<(Name, QueueStatus)>,
    /// How many applications wait, by reason.
    pub waits: BTreeMap<String, u32>,
}

impl Engine {
    /// What has happened since the last call.
    pub fn take_news(&mut self) -> Vec<News> {
        std::mem::take(&mut self.news)
    }

    pub fn figures(&self) -> Figures {
        let queues = self.queues.iter().map(|(path, queue)| {
            (path.clone(), queue.next_status.as_ref().unwrap_or(&queue.stored.status).clone())
        });
        let mut waits = BTreeMap::new();
        for status in self.applications.values().map(|application| &application.stored.status) {
            if status.finished_at.is_none() && !status.reason.is_empty() {
                *waits.entry(status.reason.clone()).or_default() += 1;
            }
        }
        Figures { queues: queues.collect(), waits }
    }

    pub(super) fn note_news_in(&mut self, StoredApplication { meta, status, .. }: &StoredApplication) {
        let has_run =
            status.phase == Phase::Running || status.containers.succeeded + status.containers.failed > 0;
        let is_first = has_run && self.have_run.insert(meta.key.clone());
        let Some(before) = self.applications.get(&meta.key).map(|known| &known.stored.status) else { return };
        if is_first {
            self.news.push(News::Started {
                queue: status.queue.as_str().into(),
                waited: self.now.saturating_sub(meta.created),
            });
        }
        let added = status.blacklisted_nodes.iter().filter(|node| !before.blacklisted_nodes.contains(node));
        self.news.extend(added.map(|_| News::Blacklisted));
    }
}
