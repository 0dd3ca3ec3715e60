//! A simulated cluster whose changes are written to a database as a recorder would write them.

use std::ops::Range;

use bobbin::engine::{Key, Kind, Target, Verb};
use bobbin::history::{
    Batch, Database, DatabaseUrl, Detail, Dimension, Filter, Second, Sighting, UsageReport,
};
use bobbin::operator::Change;
use bobbin::simulator::{self, Simulation, node};
pub use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub use crate::manifests::*;
use crate::postgres_server::Postgres;

/// Midnight in UTC.
pub const START: Second = simulator::START as Second / 1000;
pub const HOUR: Second = 3600;
const KINDS: [Kind; 3] = [Kind::Application, Kind::Ask, Kind::Pod];

pub struct Bench {
    pub simulation: Simulation,
    pub database: Database,
    pub runtime: Runtime,
    pub url: DatabaseUrl,
    pub postgres: Option<Postgres>,
    _folder: TempDir,
}

/// A change, with its time.
pub type Event = (u64, simulator::Change);

pub fn lasting(seconds: Second) -> Template {
    pod(1).pretends("run-for", &format!("{seconds}s"))
}

pub fn change((at, event): &Event) -> Change<Sighting> {
    let sighting = Sighting::at(event.target.kind, &event.object.to_string(), *at as Second / 1000).unwrap();
    if event.is_deletion { Change::Deleted(sighting) } else { Change::Applied(sighting) }
}

impl Bench {
    pub fn sqlite() -> Self {
        Self::on(None)
    }

    pub fn postgres() -> Self {
        Self::on(Some(Postgres::start()))
    }

    /// Two nodes of 4 cpu, and the queues root.a and root.b.
    fn on(postgres: Option<Postgres>) -> Self {
        let (runtime, folder) = (Runtime::new().unwrap(), TempDir::new().unwrap());
        let file = format!("sqlite://{}/my 100% history?.db", folder.path().display());
        let url: DatabaseUrl = postgres.as_ref().map_or(file, Postgres::url).parse().unwrap();
        let (database, mut simulation) =
            (runtime.block_on(Database::open(&url)).unwrap(), Simulation::new(0));
        simulation.log_changes_of(&KINDS);
        for node in ["n1", "n2"].map(|name| node(name, &[])) {
            simulation.store.execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
        }
        let mut bench = Self { simulation, database, runtime, url, postgres, _folder: folder };
        ["root.a", "root.b"].into_iter().for_each(|queue| bench.create(Kind::Queue, queue, json!({})));
        bench.list();
        bench
    }

    pub fn now(&self) -> Second {
        self.simulation.now() as Second / 1000
    }

    pub fn create(&mut self, kind: Kind, name: &str, spec: Value) {
        let target = target(kind, name);
        let object = json!({"metadata": {"name": name, "namespace": target.key.namespace}, "spec": spec});
        self.simulation.store.execute(&target, &Verb::Create(object));
    }

    pub fn run(&mut self, name: &str, queue: &str, ask: Value) {
        self.create(Kind::Application, name, json!({"queue": queue, "user": "ann", "asks": [ask]}));
    }

    pub fn add_pod(&mut self, name: &str, template: Template, metadata: Value) {
        let mut pod = template.with(json!({"schedulerName": "bobbin", "restartPolicy": "Never"})).0;
        json_patch::merge(&mut pod, &json!({"metadata": metadata}));
        json_patch::merge(&mut pod, &json!({"metadata": {"name": name, "namespace": "default"}}));
        self.simulation.store.execute(&target(Kind::Pod, name), &Verb::Create(pod));
    }

    pub fn edit(&mut self, kind: Kind, name: &str, patch: Value) {
        self.simulation.store.execute(&target(kind, name), &Verb::MergePatch(patch));
    }

    pub fn delete(&mut self, name: &str) {
        self.simulation.store.delete(&target(Kind::Application, name));
    }

    /// Returns what happened, none of which is recorded.
    pub fn pass_unseen(&mut self, seconds: Second) -> Vec<Event> {
        self.simulation.run_for(seconds as u64 * 1000);
        self.simulation.take_log()
    }

    pub fn pass(&mut self, seconds: Second) {
        for second in self.pass_unseen(seconds).chunk_by(|one, other| one.0 / 1000 == other.0 / 1000) {
            let now = second[0].0 as Second / 1000;
            self.write(Vec::new(), now);
            self.write(second.iter().map(change).collect(), now);
        }
        self.write(Vec::new(), self.now());
    }

    /// What a recorder does when it starts.
    pub fn list(&mut self) {
        self.write(self.lists(), self.now());
    }

    pub fn lists(&self) -> Vec<Change<Sighting>> {
        let store = &self.simulation.store;
        let list = |kind: Kind| {
            let objects = store
                .list(kind)
                .map(|(_, object)| Sighting::at(kind, &object.to_string(), self.now()).unwrap());
            Change::Listed { kind, objects: objects.collect(), revision: store.revision }
        };
        KINDS.map(list).into()
    }

    pub fn write(&self, changes: Vec<Change<Sighting>>, now: Second) {
        self.runtime
            .block_on(self.database.write(&Batch { changes, now, is_current: true, ..Batch::default() }))
            .unwrap();
    }

    pub fn everything(&self) -> Filter {
        let accounts = self.runtime.block_on(self.database.accounts()).unwrap();
        Filter { accounts: accounts.into_iter().map(|(id, _)| id).collect(), ..Filter::default() }
    }

    /// As users are given them, the newest first.
    pub fn records(&self) -> Vec<Value> {
        let filter = self.everything();
        self.runtime.block_on(async {
            let (found, mut records) = (self.database.search(&filter, 1000).await.unwrap(), Vec::new());
            for detail in self.database.details(found.records, self.now()).await.unwrap() {
                records.push(json!(Detail {
                    failed_containers: self.database.mishaps(&detail.record).await.unwrap(),
                    ..detail
                }));
            }
            records
        })
    }

    pub fn record(&self, name: &str) -> Value {
        self.records().into_iter().find(|record| record["name"] == name).unwrap_or_default()
    }

    /// The period is in seconds from the start.
    pub fn usage(&self, period: Range<Second>, by: Dimension) -> UsageReport {
        let (accounts, by) = (self.runtime.block_on(self.database.accounts()).unwrap(), [by]);
        self.runtime
            .block_on(self.database.usage(
                START + period.start..START + period.end,
                &by,
                &accounts,
                self.now(),
            ))
            .unwrap()
    }

    /// For each queue that has any, in the order of their names.
    pub fn cpu_seconds(&self, period: Range<Second>) -> Vec<i64> {
        let rows = self.usage(period, Dimension::Queue).rows;
        rows.iter().filter_map(|row| Some((row.hours.get("cpu")? * 3600.0).round() as i64)).collect()
    }
}

fn target(kind: Kind, name: &str) -> Target {
    Key::new(if kind.is_namespaced() { "default" } else { "" }, name).of(kind)
}

/// The record must have these fields, and may have more.
#[track_caller]
pub fn has(record: &Value, fields: Value) {
    fn is_within(actual: &Value, wanted: &Value) -> bool {
        match (actual.as_array(), wanted) {
            (_, Value::Object(fields)) => {
                fields.iter().all(|(name, wanted)| is_within(&actual[name], wanted))
            }
            (Some(all), Value::Array(items)) => {
                all.len() == items.len() && all.iter().zip(items).all(|(own, item)| is_within(own, item))
            }
            _ => actual == wanted,
        }
    }
    assert!(is_within(record, &fields), "wanted {fields}, but got {record}");
}
