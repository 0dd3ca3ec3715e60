//! The statuses of Queues and of the SchedulerConfig.

use std::collections::BTreeMap;

use super::statuses::{Update, Urgency};
use crate::api::{
    self, ApplicationCounts, ObservedQueueState, PartitionUsage, Phase, QueueStatus, SchedulerConfigStatus,
};
use crate::engine::Engine;
use crate::engine::queues::Queue;
use crate::model::{Conditions, Key, Kind, Reason, ReasonCode, resource_list};
use crate::scheduler::{Name, NoLeaf, Usage, UserUsage, lineage};

const USERS_SHOWN: usize = 100;

type Usages = BTreeMap<Name, Usage>;

/// The applications in and below one queue.
#[derive(Clone, Copy, Default)]
struct Census {
    counts: ApplicationCounts,
    admitted: u32,
}

impl Engine {
    pub(in crate::engine) fn work_out_queue_statuses(&mut self) {
        let (usage, census, none) = (self.scheduler.usage(), self.census(), Usages::new());
        let mut overclaimed: BTreeMap<&str, &Name> = BTreeMap::new();
        for (path, partitions) in &usage {
            if let Some((partition, _)) = partitions.iter().find(|(_, usage)| usage.scaled_down) {
                overclaimed.extend(lineage(path).take(2).map(|queue| (queue, partition)));
            }
        }
        let status_of = |(path, queue): (&Name, &Queue)| {
            let (usage, census) =
                (usage.get(path).unwrap_or(&none), census.get(&**path).copied().unwrap_or_default());
            (path.clone(), self.queue_status(queue, usage, census, overclaimed.get(&**path).copied()))
        };
        for (path, status) in self.queues.iter().map(status_of).collect::<Vec<_>>() {
            let Some(queue) = self.queues.get_mut(&path) else { continue };
            let has_changed = status != queue.stored.status;
            queue.next_status = Some(status);
            if has_changed {
                self.plan_status(Key::new("", &path).of(Kind::Queue), Urgency::Report);
            }
        }
    }

    fn census(&self) -> BTreeMap<Name, Census> {
        let mut census: BTreeMap<Name, Census> =
            self.queues.keys().map(|path| (path.clone(), Census::default())).collect();
        for application in
            self.applications.values().filter(|application| application.life.record.end.is_none())
        {
            let is_running =
                application.standing.is_admitted && application.stored.status.phase == Phase::Running;
            for queue in lineage(&application.standing.queue) {
                let Some(Census { counts, admitted }) = census.get_mut(queue) else { continue };
                *(if is_running { &mut counts.running } else { &mut counts.pending }) += 1;
                *admitted += u32::from(application.standing.is_admitted);
            }
        }
        census
    }

    fn queue_status(
        &self,
        queue: &Queue,
        usage: &Usages,
        census: Census,
        overclaimed: Option<&Name>,
    ) -> QueueStatus {
        let (meta, spec, tree) = (&queue.stored.meta, &queue.stored.spec.terms, self.scheduler.queues());
        let path = &meta.key.name;
        let unplaced = tree
            .missing_ancestor(path)
            .map(|ancestor| Reason::no_leaf(path, NoLeaf::MissingAncestor(ancestor)));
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
        let mut conditions = Conditions::after(&queue.stored.status.conditions, meta.generation, self.now);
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
            let place =
                if queue.stored.spec.on_demand.is_some() { "onDemand.template" } else { "its leaves" };
            let message = format!(
                "Only a leaf uses {}, and {path} is a parent. Use {place} instead.",
                settings.join(", ")
            );
            conditions.add("SettingsIgnored", true, &Reason::new(ReasonCode::NotALeaf, message));
        }
        let mut partitions: Vec<PartitionUsage> = usage.iter().map(partition_usage).collect();
        partitions.sort_by_key(|partition| partition.name != spec.default_partition);
        let state = match tree.stopped_at(path) {
            None => ObservedQueueState::Running,
            Some(_) if census.admitted > 0 => ObservedQueueState::Draining,
            Some(_) => ObservedQueueState::Stopped,
        };
        QueueStatus {
            observed_generation: Some(meta.generation),
            conditions: conditions.list,
            state: Some(state),
            partitions,
            applications: census.counts,
        }
    }

    pub(super) fn queue_update(&self, key: &Key) -> Option<Update> {
        let queue = self.queues.get(&key.name)?;
        Update::between(&queue.stored.status, queue.next_status.as_ref()?, Vec::new)
    }

    pub(super) fn config_update(&self) -> Option<Update> {
        let config = self.config.as_ref()?;
        let mut conditions = Conditions::after(&config.status.conditions, config.meta.generation, self.now);
        conditions.add("Ready", true, &Reason::new(ReasonCode::Applied, ""));
        let nodes = self.scheduler.ready_nodes(None).try_into().unwrap_or(u32::MAX);
        let status = SchedulerConfigStatus {
            observed_generation: Some(config.meta.generation),
            conditions: conditions.list,
            nodes,
        };
        Update::between(&config.status, &status, Vec::new)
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
    PartitionUsage { name: name.to_string(), guaranteed, maximum, used, pending, master_limit, users }
}
