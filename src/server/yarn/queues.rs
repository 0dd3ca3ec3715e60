//! `/scheduler`. Given a hub, a queue is the sum of its namesakes in the members.

use std::collections::BTreeMap;

use axum::extract::State;
use http::StatusCode;
use serde_json::{Value, json};

use super::applications::MOST_LIVE;
use super::{Form, Server, Size, Who, merged};
use crate::api::{ObservedQueueState, PartitionUsage, QueueSpec};
use crate::history::{self, Filter, Record};
use crate::model::Kind;
use crate::report::{Fleet, Scope};
use crate::scheduler::{DEFAULT_PARTITION, ROOT_QUEUE, lineage};
use crate::server::Shared;
use crate::server::error::{Answer, Refusal};
use crate::web::Viewer;

/// The queues by path.
pub struct Tree(BTreeMap<String, Queue>);

struct Queue {
    spec: QueueSpec,
    state: Option<ObservedQueueState>,
    running: u64,
    pending: u64,
    partitions: BTreeMap<String, Amounts>,
    /// What each holds, and their limit.
    users: BTreeMap<String, (Size, Size)>,
}

#[derive(Clone, Copy, Default)]
pub struct Amounts {
    pub guaranteed: Size,
    maximum: Size,
    pub used: Size,
    pub pending: Size,
    master_limit: Size,
}

/// What one queue's applications add up to, of those that have not ended.
#[derive(Default)]
struct Occupants {
    /// How many of each user's run, and how many wait.
    by_user: BTreeMap<String, [u32; 2]>,
    masters: Size,
}

impl Occupants {
    fn add(&mut self, record: Record) {
        self.by_user.entry(record.user).or_default()[usize::from(record.state != history::State::Running)] +=
            1;
        if record.has_master {
            self.masters = record.own_meter.iter().map(Size::held_in).fold(self.masters, Size::plus);
        }
    }
}

impl Amounts {
    fn of(own: &PartitionUsage) -> Self {
        let [guaranteed, maximum, used, pending] =
            [&own.guaranteed, &own.maximum, &own.used, &own.pending].map(Size::of);
        Self {
            guaranteed,
            maximum,
            used,
            pending,
            master_limit: own.master_limit.as_ref().map(Size::of).unwrap_or_default(),
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            guaranteed: self.guaranteed.plus(other.guaranteed),
            maximum: self.maximum.plus(other.maximum),
            used: self.used.plus(other.used),
            pending: self.pending.plus(other.pending),
            master_limit: self.master_limit.plus(other.master_limit),
        }
    }
}

pub async fn scheduler(State(shared): Server, who: Who, form: Form) -> Answer {
    let tree = Tree::read(&shared, &who).await?;
    let tree =
        tree.ok_or_else(|| Refusal::new(StatusCode::FORBIDDEN, "this takes the right to list queues"))?;
    let accounts = who.accounts(&shared.database).await?.ids(|_| true);
    let live = Filter { accounts, has_ended: Some(false), ..Filter::default() };
    let mut occupants: BTreeMap<String, Occupants> = BTreeMap::new();
    let add = |record: Record| occupants.entry(record.queue.clone()).or_default().add(record);
    shared.database.for_each(live, MOST_LIVE, add).await?;
    let capacities = tree.capacities(ROOT_QUEUE, DEFAULT_PARTITION);
    let root = json!({
        "type": "capacityScheduler", "queueName": ROOT_QUEUE, "queuePath": ROOT_QUEUE, "queueType": "parent",
        "capacity": 100.0, "maxCapacity": 100.0, "usedCapacity": capacities["usedCapacity"],
        "capacities": tree.by_partition(ROOT_QUEUE), "queues": {"queue": tree.children(ROOT_QUEUE, &occupants)},
    });
    Ok(form.object("scheduler", json!({"schedulerInfo": root})))
}

impl Tree {
    /// `None` if the caller may list the queues of no cluster.
    pub async fn read(shared: &Shared, who: &Who) -> Answer<Option<Self>> {
        let scope = who.scope(shared.live.with(|known| known.fleet.rights_to(&[Kind::Queue])).await).await?;
        Ok(shared.live.with(|known| Self::within(&known.fleet, &scope)).await)
    }

    /// Whether a queue has this path, or this as its last part.
    pub fn has(&self, name: &str) -> bool {
        self.0.keys().any(|path| is_named(path, name))
    }

    /// Over all partitions.
    pub fn sum(&self, path: &str) -> Amounts {
        let partitions = self.0.get(path).into_iter().flat_map(|queue| queue.partitions.values());
        partitions.copied().fold(Amounts::default(), Amounts::plus)
    }

    fn within(fleet: &Fleet, scope: &Scope) -> Option<Self> {
        let mut clusters = fleet
            .clusters()
            .filter(|(name, _)| fleet.shows_all(scope, name.as_deref(), Kind::Queue))
            .peekable();
        clusters.peek()?;
        let mut queues: BTreeMap<String, Queue> = BTreeMap::new();
        for (path, spec, status) in clusters.flat_map(|(_, snapshot)| snapshot.stored_queues()) {
            let queue = queues.entry(path.into()).or_insert_with(|| Queue {
                spec: spec.clone(),
                state: status.state,
                running: 0,
                pending: 0,
                partitions: BTreeMap::new(),
                users: BTreeMap::new(),
            });
            queue.running += u64::from(status.applications.running);
            queue.pending += u64::from(status.applications.pending);
            for own in &status.partitions {
                let sum = queue.partitions.entry(own.name.clone()).or_default();
                *sum = sum.plus(Amounts::of(own));
                for user in &own.users {
                    let (used, limit) = queue.users.entry(user.name.clone()).or_default();
                    (*used, *limit) = (used.plus(Size::of(&user.used)), limit.plus(Size::of(&user.limit)));
                }
            }
        }
        Some(Self(queues))
    }

    fn amounts(&self, path: &str, partition: &str) -> Amounts {
        self.0.get(path).and_then(|queue| queue.partitions.get(partition)).copied().unwrap_or_default()
    }

    /// Percentages of the parent's amounts, of its own guarantee, and of the partition.
    fn capacities(&self, path: &str, partition: &str) -> Value {
        let [own, parent, root] = [path, lineage(path).nth(1).unwrap_or(path), ROOT_QUEUE]
            .map(|path| self.amounts(path, partition));
        json!({
            "capacity": own.guaranteed.percent_of(parent.guaranteed), "maxCapacity": own.maximum.percent_of(parent.maximum),
            "usedCapacity": own.used.percent_of(own.guaranteed), "absoluteCapacity": own.guaranteed.percent_of(root.guaranteed),
            "absoluteMaxCapacity": own.maximum.percent_of(root.guaranteed), "absoluteUsedCapacity": own.used.percent_of(root.guaranteed),
        })
    }

    /// The default partition comes first, and has an empty name.
    fn by_partition(&self, path: &str) -> Value {
        let named = self
            .0
            .get(path)
            .into_iter()
            .flat_map(|queue| queue.partitions.keys())
            .filter(|name| *name != DEFAULT_PARTITION);
        let each = [(DEFAULT_PARTITION, "")].into_iter().chain(named.map(|name| (&**name, &**name))).map(|(partition, name)| {
            let own = self.amounts(path, partition);
            let amounts = json!({"partitionName": name, "effectiveMinResource": own.guaranteed.json(), "effectiveMaxResource": own.maximum.json()});
            merged(self.capacities(path, partition), amounts)
        });
        json!({"queueCapacitiesByPartition": each.collect::<Vec<Value>>()})
    }

    fn children(&self, parent: &str, occupants: &BTreeMap<String, Occupants>) -> Vec<Value> {
        let below = self.0.range(format!("{parent}.")..format!("{parent}/"));
        let children = below.filter(|(path, _)| lineage(path).nth(1) == Some(parent));
        children.map(|(path, queue)| self.describe(path, queue, occupants)).collect()
    }

    fn describe(&self, path: &str, queue: &Queue, occupants: &BTreeMap<String, Occupants>) -> Value {
        let (sum, children) = (self.sum(path), self.children(path, occupants));
        let state = match queue.state {
            Some(ObservedQueueState::Stopped) => "STOPPED",
            Some(ObservedQueueState::Draining) => "DRAINING",
            _ => "RUNNING",
        };
        let fields = json!({
            "queueName": path.rsplit('.').next(), "queuePath": path, "state": state, "queuePriority": queue.spec.terms.priority,
            "numApplications": queue.running + queue.pending, "resourcesUsed": sum.used.json(), "capacities": self.by_partition(path),
            "allocatedContainers": sum.used.containers as i64, "pendingContainers": sum.pending.containers as i64, "reservedContainers": 0,
            "minEffectiveCapacity": sum.guaranteed.json(), "maxEffectiveCapacity": sum.maximum.json(),
        });
        let own = match children.is_empty() && queue.spec.on_demand.is_none() {
            true => queue.as_leaf(sum, occupants.get(path).unwrap_or(&Occupants::default())),
            false => json!({"queueType": "parent", "queues": {"queue": children}}),
        };
        merged(merged(fields, self.capacities(path, &queue.spec.terms.default_partition)), own)
    }
}

impl Queue {
    /// What users' applications add comes only from those that the caller may see.
    fn as_leaf(&self, sum: Amounts, occupants: &Occupants) -> Value {
        let terms = &self.spec.terms;
        let user = |(name, (used, limit)): (&String, &(Size, Size))| {
            let [active, pending] = occupants.by_user.get(name).copied().unwrap_or_default();
            json!({
                "username": name, "resourcesUsed": used.json(), "userResourceLimit": limit.json(),
                "numActiveApplications": active, "numPendingApplications": pending,
            })
        };
        let most = terms.max_applications.unwrap_or(i32::MAX.unsigned_abs());
        let users: Vec<Value> = self.users.iter().map(user).collect();
        json!({
            "type": "capacitySchedulerLeafQueueInfo", "queueType": "leaf",
            "numActiveApplications": self.running, "numPendingApplications": self.pending, "numContainers": sum.used.containers as i64,
            "maxApplications": most, "maxApplicationsPerUser": most,
            "userLimit": terms.user_limit.as_ref().map_or(100.0, |limit| limit.minimum_percent),
            "userLimitFactor": terms.user_limit.as_ref().and_then(|limit| limit.factor).unwrap_or(-1.0),
            "AMResourceLimit": sum.master_limit.json(), "userAMResourceLimit": sum.master_limit.json(),
            "usedAMResource": occupants.masters.json(),
            "users": {"user": (!users.is_empty()).then_some(users)},
        })
    }
}

pub fn is_named(path: &str, name: &str) -> bool {
    path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
