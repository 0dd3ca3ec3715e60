//! Which queue an application is in, and whether it may be granted anything there.

use super::reason::Reason;
use super::{Engine, Key};
use crate::api::{self, Phase};
use crate::scheduler::{ApplicationSpec, Name, QueueTree};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    /// Empty while its queue has never been found.
    pub queue: Name,
    pub is_admitted: bool,
    /// The partition of its containers that name none.
    pub partition: Name,
    /// Why nothing of it may be granted.
    pub obstacle: Option<Reason>,
    /// Why it is not in the queue that its spec now names.
    pub failed_move: Option<Reason>,
}

impl From<&api::BatchApplicationStatus> for Standing {
    fn from(status: &api::BatchApplicationStatus) -> Self {
        // A path is interned part by part, and anyone who may write a status can make this one up.
        let queue = Some(status.queue.as_str()).filter(|queue| queue.len() <= 253).unwrap_or_default();
        let is_admitted = status.phase != Phase::Pending && !queue.is_empty();
        Self { queue: queue.into(), is_admitted, obstacle: Some(Reason::default()), ..Self::default() }
    }
}

impl Engine {
    pub(super) fn admit(&mut self, key: &Key) {
        let Some(application) =
            self.applications.get(key).filter(|application| application.life.record.end.is_none())
        else {
            return;
        };
        let (tree, spec, before) = (self.scheduler.queues(), &application.stored.spec, &application.standing);
        // Admission is not waited for to be recorded, so after a restart its pods are the evidence.
        let has_begun = || {
            application.life.masters.active() > 0
                || self.asks_in(key).any(|ask| ask.life.containers.active() > 0)
        };
        let mut standing = if spec.suspend {
            let obstacle = Some(Reason::new("Suspended", "spec.suspend is true."));
            Standing {
                queue: tree.resolve(&spec.queue).unwrap_or_else(|_| before.queue.clone()),
                obstacle,
                ..Standing::default()
            }
        } else if before.is_admitted {
            self.stay_or_move(key, spec, before)
        } else {
            let found = tree.resolve(&spec.queue).map_err(|why| Reason::no_leaf(&spec.queue, why));
            let obstacle = found
                .clone()
                .and_then(|queue| open(tree, queue))
                .err()
                .filter(|_| found.is_err() || !has_begun());
            Standing {
                queue: found.unwrap_or_default(),
                is_admitted: obstacle.is_none(),
                obstacle,
                ..Standing::default()
            }
        };
        let default = tree.spec(&standing.queue).map(|queue| queue.default_partition.clone());
        standing.partition = spec.partition.as_deref().map(Name::from).or(default).unwrap_or_default();
        if standing == *before {
            return;
        }
        if standing.is_admitted {
            let spec =
                ApplicationSpec { queue: standing.queue.clone(), arrival: application.stored.meta.arrival() };
            self.scheduler.update_application(application.id, spec);
        }
        self.sweep.is_owed = true;
        self.applications.entry(key.clone()).and_modify(|application| application.standing = standing);
    }

    fn stay_or_move(&self, key: &Key, spec: &api::BatchApplicationSpec, before: &Standing) -> Standing {
        let tree = self.scheduler.queues();
        // A short name that has since become ambiguous still means the queue that it meant.
        let stays = *before.queue == spec.queue || before.queue.rsplit('.').next() == Some(&spec.queue);
        let moved = (!stays).then(|| {
            let queue =
                open(tree, tree.resolve(&spec.queue).map_err(|why| Reason::no_leaf(&spec.queue, why))?)?;
            let barred =
                |partition: &str| Some(Reason::barred(&tree.barred_at(&queue, partition)?, partition));
            let of_asks = self.asks_in(key).filter_map(|ask| ask.stored.spec.terms.partition.as_deref());
            let of_master = spec.master.as_ref().and_then(|master| master.partition.as_deref());
            let current = tree.spec(&before.queue).map(|queue| &*queue.default_partition);
            let mut in_use =
                spec.partition.as_deref().or(current).into_iter().chain(of_master).chain(of_asks);
            in_use
                .find_map(|partition| {
                    barred(partition).filter(|_| tree.barred_at(&before.queue, partition).is_none())
                })
                .map_or(Ok(queue.clone()), Err)
        });
        let queue = moved.clone().and_then(Result::ok).unwrap_or_else(|| before.queue.clone());
        let obstacle = tree.resolve(&queue).err().map(|why| Reason::no_leaf(&queue, why));
        Standing {
            queue,
            is_admitted: true,
            obstacle,
            failed_move: moved.and_then(Result::err),
            ..Standing::default()
        }
    }
}

fn open(tree: &QueueTree, queue: Name) -> Result<Name, Reason> {
    tree.stopped_at(&queue)
        .map_or(Ok(queue), |stopped| Err(Reason::new("QueueStopped", format!("Queue {stopped} is stopped."))))
}
