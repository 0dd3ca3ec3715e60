//! The statuses of Queues and of the SchedulerConfig.

use std::collections::BTreeMap;

use super::{StatusUpdate, Statuses};
use crate::api::{
    self, ApplicationCounts, ObservedQueueState, PartitionUsage, Phase, QueueStatus, RoomHeld,
    SchedulerConfigStatus,
};
use crate::engine::cache::Cache;
use crate::engine::cluster::{Cluster, Queue};
use crate::engine::context::Context;
use crate::engine::fairness::Fairness;
use crate::engine::outbox::Urgency;
use crate::engine::worklist::Pass;
use crate::model::{Conditions, Key, Kind, Reason, ReasonCode, resource_list};
use crate::scheduler::{
    Arrival, Millis, Name, NoLeaf, ROOT_QUEUE, Resources, Usage, Usages, UserUsage, lineage,
};

const USERS_SHOWN: usize = 100;
const HOLDS_SHOWN: usize = 100;

/// Each queue makes all of them wait this much longer between writes, which bounds their writes together.
const GAP_PER_QUEUE: Millis = 20;

/// The applications in and below one queue.
#[derive(Clone, Copy, Default)]
struct QueueApplications {
    counts: ApplicationCounts,
    admitted: u32,
}

impl Statuses {
    /// Works out the status of every queue, and plans a write of each that has changed.
    pub fn refresh_queues(
        &mut self,
        usage: &BTreeMap<Name, Usages>,
        fairness: &Fairness,
        cache: &Cache,
        cx: &mut Context,
    ) {
        let (applications, none) = (applications_by_queue(cache), Usages::new());
        let mut overclaimed: BTreeMap<&str, &Name> = BTreeMap::new();
        for (path, partitions) in usage {
            if let Some((partition, _)) = partitions.iter().find(|(_, usage)| usage.scaled_down) {
                overclaimed.extend(lineage(path).take(2).map(|queue| (queue, partition)));
            }
        }
        for (path, queue) in cache.cluster.queues() {
            let applications = applications.get(&**path).copied().unwrap_or_default();
            let mut status = queue_status(
                queue,
                usage.get(path).unwrap_or(&none),
                applications,
                overclaimed.get(&**path).copied(),
                cx,
            );
            status.partitions.iter_mut().for_each(|partition| fairness.show(path, partition));
            if &**path == ROOT_QUEUE {
                status.scheduler_names = cache.cluster.settings().scheduler_names.clone();
                status.holds = holds(cx);
            }
            if status != queue.stored.status {
                self.plan_queue(&queue.stored.meta.key, &cache.cluster, cx);
            }
            self.queues.insert(path.clone(), status);
        }
    }

    pub fn plan_queue(&self, key: &Key, cluster: &Cluster, cx: &mut Context) {
        cx.plan_status(
            key.of(Kind::Queue),
            Urgency::SlowReport(cluster.queues().len() as Millis * GAP_PER_QUEUE),
        );
    }

    /// Asks for a sweep unless the queue, as it has just been seen, has the status that the last one worked out.
    pub fn check_queue(&self, path: &Name, cluster: &Cluster, cx: &mut Context) {
        if self.queues.get(path) != cluster.queues().get(path).map(|queue| &queue.stored.status) {
            cx.worklist.request(Pass::Sweep);
        }
    }

    /// The queue has been edited or deleted.
    pub fn forget_queue(&mut self, path: &Name) {
        self.queues.remove(path);
    }

    pub(super) fn queue_update<'a>(&self, key: &Key, cluster: &'a Cluster) -> Option<StatusUpdate<'a>> {
        let stored = &cluster.queues().get(&key.name)?.stored;
        StatusUpdate::between(&stored.meta, &stored.status, self.queues.get(&key.name)?, Vec::new)
    }
}

pub(super) fn config_update<'a>(cluster: &'a Cluster, cx: &Context) -> Option<StatusUpdate<'a>> {
    let config = cluster.config()?;
    let mut conditions = Conditions::after(&config.status.conditions, config.meta.generation, cx.now);
    conditions.add("Ready", true, &Reason::new(ReasonCode::Applied, ""));
    let status = SchedulerConfigStatus {
        observed_generation: Some(config.meta.generation),
        conditions: conditions.list,
        nodes: cx.scheduler.ready_nodes(None).try_into().unwrap_or(u32::MAX),
    };
    StatusUpdate::between(&config.meta, &config.status, &status, Vec::new)
}

fn holds(cx: &Context) -> Vec<RoomHeld> {
    let mut held = BTreeMap::<(&Arrival, &Name), Resources>::new();
    for place in cx.scheduler.held_room() {
        *held.entry((place.application, place.partition)).or_default() += place.amount;
    }
    let each = held.into_iter().take(HOLDS_SHOWN).map(|((application, partition), amount)| RoomHeld {
        namespace: application.namespace.to_string(),
        name: application.name.trim_end_matches('/').into(),
        partition: partition.to_string(),
        resources: resource_list(&amount),
    });
    each.collect()
}

fn applications_by_queue(cache: &Cache) -> BTreeMap<&str, QueueApplications> {
    let mut by_queue: BTreeMap<&str, QueueApplications> = BTreeMap::new();
    for application in cache.workloads.unfinished() {
        let is_admitted = application.admission.is_admitted;
        let is_running = is_admitted && application.stored.status.phase == Phase::Running;
        for queue in lineage(&application.admission.queue) {
            let QueueApplications { counts, admitted } = by_queue.entry(queue).or_default();
            *(if is_running { &mut counts.running } else { &mut counts.pending }) += 1;
            *admitted += u32::from(is_admitted);
        }
    }
    by_queue
}

/// `overclaimed` is a partition in which its siblings or its children claim more than there is.
fn queue_status(
    queue: &Queue,
    usage: &Usages,
    applications: QueueApplications,
    overclaimed: Option<&Name>,
    cx: &Context,
) -> QueueStatus {
    let (meta, spec, tree) = (&queue.stored.meta, &queue.stored.spec.terms, cx.scheduler.queues());
    let path = &meta.key.name;
    let unplaced =
        tree.missing_ancestor(path).map(|ancestor| Reason::no_leaf(path, NoLeaf::MissingAncestor(ancestor)));
    let mut partitions =
        spec.partitions.iter().map(|partition| &partition.name).chain([&spec.default_partition]);
    let surplus = queue.is_surplus.then(|| {
        Reason::new(
            ReasonCode::TooManyQueues,
            format!("There may be {} queues, and this is not among the oldest.", api::MAX_QUEUES),
        )
    });
    let fault = surplus
        .or(unplaced)
        .or_else(|| partitions.find_map(|name| Some(Reason::barred(&tree.barred_at(path, name)?, name))));
    let mut conditions = Conditions::after(&queue.stored.status.conditions, meta.generation, cx.now);
    conditions.add("Ready", fault.is_none(), &fault.unwrap_or(Reason::new(ReasonCode::InTree, "")));
    if let Some(partition) = overclaimed {
        let message = format!(
            "Sibling queues claim more of partition {partition} than their parent has, so each gets less."
        );
        conditions.add("CapacityScaledDown", true, &Reason::new(ReasonCode::Overclaimed, message));
    }
    let reservable = queue.stored.spec.reservable.then_some("reservable");
    if let Some(settings) = Some(Vec::from_iter(spec.leaf_settings().into_iter().chain(reservable)))
        .filter(|set| !set.is_empty() && tree.has_children(path))
    {
        let place = if queue.stored.spec.on_demand.is_some() { "onDemand.template" } else { "its leaves" };
        let message =
            format!("Only a leaf uses {}, and {path} is a parent. Use {place} instead.", settings.join(", "));
        conditions.add("SettingsIgnored", true, &Reason::new(ReasonCode::NotALeaf, message));
    }
    let mut partitions: Vec<PartitionUsage> = usage.iter().map(partition_usage).collect();
    partitions.sort_by_key(|partition| partition.name != spec.default_partition);
    let state = match tree.stopped_at(path) {
        None => ObservedQueueState::Running,
        Some(_) if applications.admitted > 0 => ObservedQueueState::Draining,
        Some(_) => ObservedQueueState::Stopped,
    };
    QueueStatus {
        observed_generation: Some(meta.generation),
        conditions: conditions.list,
        state: Some(state),
        partitions,
        applications: applications.counts,
        ..QueueStatus::default()
    }
}

fn partition_usage((name, usage): (&Name, &Usage)) -> PartitionUsage {
    let [guaranteed, maximum, used, pending] =
        [&usage.guaranteed, &usage.maximum, &usage.used, &usage.pending].map(resource_list);
    let user = |UserUsage { name, used, limit }: &UserUsage| api::UserUsage {
        name: name.to_string(),
        used: resource_list(used),
        limit: resource_list(limit),
    };
    let (master_limit, users) = (
        usage.master_limit.as_ref().map(resource_list),
        usage.users.iter().take(USERS_SHOWN).map(user).collect(),
    );
    PartitionUsage {
        name: name.to_string(),
        guaranteed,
        maximum,
        used,
        pending,
        master_limit,
        users,
        ..PartitionUsage::default()
    }
}
