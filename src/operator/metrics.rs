//! What `/metrics` shows. `docs/reference/monitoring.md` lists it.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use super::routing_metrics::RoutingMetrics;
use crate::api::{Quantity, QueueStatus, ResourceList};
use crate::engine::Figures;
use crate::model::{MovingAverage, News, Reply, resource_list};
use crate::scheduler::{Name, ROOT_QUEUE};

pub(super) type Labels = Vec<(&'static str, String)>;
type Gauges = Family<Labels, Gauge<f64, AtomicU64>>;

#[derive(Debug)]
pub struct Metrics {
    registry: Registry,
    pub leader: Gauge,
    pub audits: Counter,
    pub audit_repairs: Counter,
    pub pass_seconds: Histogram,
    pub routing: RoutingMetrics,
    start_seconds: Histogram,
    write_seconds: Histogram,
    writes: Family<Labels, Counter>,
    preemptions: Counter,
    blacklistings: Counter,
    quarantines: Counter,
    quarantined: Gauge,
    /// Guaranteed, maximum, used and pending.
    amounts: [Gauges; 4],
    recent_usage: Gauges,
    applications: Gauges,
    waits: Gauges,
    queue_waits: Gauges,
    held: Gauges,
    queue_start_seconds: Family<Labels, Histogram, fn() -> Histogram>,
    queue_preemptions: Family<Labels, Counter>,
    /// The queues that have a series in those two.
    counted_queues: Mutex<BTreeSet<Name>>,
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("bobbin");
        let (all, from) = (&mut registry, |least: f64| Histogram::new(exponential_buckets(least, 4.0, 9)));
        let amounts = [
            ("queue_guaranteed", "What a queue is guaranteed, in cores, bytes or units"),
            ("queue_maximum", "The most that a queue may hold"),
            ("queue_used", "What a queue's containers hold"),
            ("queue_pending", "What a queue's waiting containers ask for"),
        ];
        Self {
            leader: add(
                all,
                "leader",
                "1 while this replica schedules, and 0 while it stands by",
                Gauge::default(),
            ),
            audits: add(all, "audits", "Checks of the books against the pods", Counter::default()),
            audit_repairs: add(
                all,
                "audit_repairs",
                "Differences that an audit has mended, each a bug",
                Counter::default(),
            ),
            pass_seconds: add(
                all,
                "scheduling_pass_seconds",
                "How long it takes to decide on a batch of changes",
                from(0.0001),
            ),
            start_seconds: add(
                all,
                "application_start_seconds",
                "From an application's creation until it runs",
                from(1.0),
            ),
            write_seconds: add(
                all,
                "write_seconds",
                "How long the API server takes over a request",
                from(0.001),
            ),
            writes: add(all, "writes", "Requests to the API server, by outcome", Family::default()),
            preemptions: add(all, "preemptions", "Containers that have been preempted", Counter::default()),
            blacklistings: add(
                all,
                "blacklistings",
                "Nodes that a master has come to avoid",
                Counter::default(),
            ),
            quarantines: add(
                all,
                "quarantines",
                "Times that a node has been quarantined",
                Counter::default(),
            ),
            quarantined: add(
                all,
                "nodes_quarantined",
                "Nodes that are quarantined, or have yet to pass their trial",
                Gauge::default(),
            ),
            amounts: amounts.map(|(name, help)| add(all, name, help, Gauges::default())),
            recent_usage: add(
                all,
                "queue_recent_usage",
                "What a queue has held on average, over its parent's half-life",
                Gauges::default(),
            ),
            applications: add(
                all,
                "queue_applications",
                "Unfinished applications in and below a queue",
                Gauges::default(),
            ),
            waits: add(
                all,
                "applications_waiting",
                "Applications that show a reason to wait",
                Gauges::default(),
            ),
            queue_waits: add(
                all,
                "queue_applications_waiting",
                "Applications in a leaf that show a reason to wait",
                Gauges::default(),
            ),
            held: add(
                all,
                "queue_held",
                "The room that is held on nodes for a leaf's waiting containers",
                Gauges::default(),
            ),
            queue_start_seconds: add(
                all,
                "queue_start_seconds",
                "From an application's creation until it runs, by leaf",
                Family::new_with_constructor(|| Histogram::new(exponential_buckets(1.0, 4.0, 9))),
            ),
            queue_preemptions: add(
                all,
                "queue_preemptions",
                "Containers that have been preempted, by their leaf",
                Family::default(),
            ),
            counted_queues: Mutex::default(),
            routing: RoutingMetrics::register(all),
            registry,
        }
    }
}

impl Metrics {
    pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

    pub fn count(&self, news: &News) {
        match news {
            News::Started { queue, waited } => {
                self.start_seconds.observe(*waited as f64 / 1000.0);
                self.queue_start_seconds
                    .get_or_create(&self.labels_of(queue))
                    .observe(*waited as f64 / 1000.0);
            }
            News::Preempted { queue, .. } => {
                self.preemptions.inc();
                self.queue_preemptions.get_or_create(&self.labels_of(queue)).inc();
            }
            News::Blacklisted => drop(self.blacklistings.inc()),
            News::Quarantined => drop(self.quarantines.inc()),
        }
    }

    fn labels_of(&self, queue: &Name) -> Labels {
        self.counted_queues.lock().unwrap_or_else(PoisonError::into_inner).insert(queue.clone());
        vec![("queue", queue.to_string())]
    }

    /// Queues that are made on demand come and go, and their series would pile up.
    fn forget_queues_but(&self, queues: &[(Name, QueueStatus)]) {
        let existing: BTreeSet<&Name> = queues.iter().map(|(path, _)| path).collect();
        let mut counted = self.counted_queues.lock().unwrap_or_else(PoisonError::into_inner);
        for gone in counted.extract_if(.., |queue| !existing.contains(queue)) {
            let labels = vec![("queue", gone.to_string())];
            self.queue_start_seconds.remove(&labels);
            self.queue_preemptions.remove(&labels);
        }
    }

    pub fn count_write(&self, reply: &Reply, seconds: f64) {
        self.writes.get_or_create(&vec![("outcome", reply.outcome().into())]).inc();
        self.write_seconds.observe(seconds);
    }

    /// The gauges are made afresh, so a queue that has gone leaves no series.
    pub fn text(&self, Figures { queues, waits, held, quarantined_nodes, now }: &Figures) -> String {
        self.forget_queues_but(queues);
        self.quarantined.set((*quarantined_nodes).into());
        self.amounts
            .iter()
            .chain([&self.recent_usage, &self.applications, &self.waits, &self.queue_waits, &self.held])
            .for_each(Family::clear);
        let totals =
            queues.iter().filter(|(path, _)| &**path == ROOT_QUEUE).flat_map(|(_, root)| &root.partitions);
        let totals: Vec<(&String, &ResourceList)> =
            totals.map(|total| (&total.name, &total.guaranteed)).collect();
        for (path, status) in queues {
            let of_queue = |more: Labels| [vec![("queue", path.to_string())], more].concat();
            for (state, count) in
                [("pending", status.applications.pending), ("running", status.applications.running)]
            {
                self.applications.get_or_create(&of_queue(vec![("state", state.into())])).set(count.into());
            }
            for own in &status.partitions {
                let recent =
                    own.recent_usage.as_ref().map(|usage| MovingAverage::from(usage).at(*now).rounded());
                let held = held.get(&(path.clone(), own.name.as_str().into())).map(resource_list);
                // Only what nodes have, since a user can ask for a resource of any name.
                for resource in
                    totals.iter().filter(|(name, _)| **name == own.name).flat_map(|(_, total)| total.keys())
                {
                    let labels =
                        of_queue(vec![("partition", own.name.clone()), ("resource", resource.clone())]);
                    let amounts =
                        self.amounts.iter().zip([&own.guaranteed, &own.maximum, &own.used, &own.pending]);
                    for (gauges, list) in amounts
                        .chain(recent.iter().map(|recent| (&self.recent_usage, recent)))
                        .chain(held.iter().map(|held| (&self.held, held)))
                    {
                        gauges
                            .get_or_create(&labels)
                            .set(list.get(resource).map_or(0.0, Quantity::approximate));
                    }
                }
            }
        }
        for ((queue, reason), count) in waits {
            self.waits.get_or_create(&vec![("reason", reason.clone())]).inc_by((*count).into());
            // A user can name any queue, so those that do not exist share one series.
            let queue =
                if queues.binary_search_by(|(path, _)| (**path).cmp(queue)).is_ok() { queue } else { "" };
            self.queue_waits
                .get_or_create(&vec![("queue", queue.into()), ("reason", reason.clone())])
                .inc_by((*count).into());
        }
        let mut text = String::new();
        prometheus_client::encoding::prometheus_text::encode(&mut text, &self.registry)
            .expect("a String takes any text");
        text
    }
}
