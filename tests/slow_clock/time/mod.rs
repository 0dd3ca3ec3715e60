//! Claims about time limits, backfill and forecasts, over hours and days.

mod backfill;
mod forecasts;
mod limits;
mod predictions;
mod requeues;

use bobbin::engine::{Key, Kind, Target, Verb};
use bobbin::simulator::{START, Simulation, node};

use crate::support::*;

/// A simulated cluster whose times are minutes from its start.
struct Site(Simulation);

/// A gang of containers of 1 cpu that runs for this long. With a `limit`, that is its application's timeLimit.
fn job(count: u32, runs: &str, limit: &str) -> Value {
    of(workers(count, pod(1).pretends("run-for", runs), json!({"minCount": count})), limit)
}

/// An application with this ask.
fn of(ask: Value, limit: &str) -> Value {
    merged(json!({"asks": [ask]}), json!({"timeLimit": Some(limit).filter(|limit| !limit.is_empty())}))
}

fn with(spec: Value, field: &str, value: impl Into<Value>) -> Value {
    merged(spec, json!({field: value.into()}))
}

fn minute(date: &Value) -> Option<i64> {
    date.is_string().then(|| (seconds(date) - START as i64 / 1000) / 60)
}

impl Site {
    /// With nodes n1, n2 and so on, each of 4 cpu.
    fn new(nodes: u32) -> Self {
        let mut site = Self(Simulation::new(0));
        (1..=nodes).for_each(|number| site.node(&format!("n{number}"), &[]));
        site
    }

    fn node(&mut self, name: &str, labels: &[(&str, &str)]) {
        self.put(Kind::Node, node(name, labels));
    }

    fn put(&mut self, kind: Kind, object: Value) {
        self.0.store.execute(&Target::of(kind, &object), &Verb::Create(object));
        self.0.run_for(1000);
    }

    fn create(&mut self, kind: Kind, name: &str, spec: Value) {
        let metadata = json!({"name": name, "namespace": Self::target(kind, name).key.namespace});
        self.put(kind, json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": metadata, "spec": spec}));
    }

    fn submit(&mut self, name: &str, spec: Value) {
        self.create(Kind::Application, name, spec);
    }

    fn pod(&mut self, name: &str, template: Template) {
        let pod =
            json!({"metadata": {"name": name, "namespace": "default"}, "spec": {"schedulerName": "bobbin"}});
        self.put(Kind::Pod, merged(pod, template.0));
    }

    fn edit(&mut self, kind: Kind, name: &str, spec: Value) {
        self.0.store.execute(&Self::target(kind, name), &Verb::MergePatch(json!({"spec": spec})));
    }

    fn restart(&mut self, down_for_minutes: u64) {
        self.0.kill_operator();
        self.0.run_for(down_for_minutes * 60_000);
        self.0.start_operator();
        self.0.run_for(10_000);
    }

    /// Runs until this minute begins.
    fn until(&mut self, minute: u64) -> &mut Self {
        self.0.run_for(START + minute * 60_000 - self.0.now());
        self
    }

    fn wait(&mut self, seconds: u64) -> &mut Self {
        self.0.run_for(seconds * 1000);
        self
    }

    fn target(kind: Kind, name: &str) -> Target {
        Key::new(if kind.is_namespaced() { "default" } else { "" }, name).of(kind)
    }

    fn get(&self, kind: Kind, name: &str) -> Value {
        self.0.store.get(&Self::target(kind, name)).cloned().unwrap_or_default()
    }

    fn status(&self, application: &str) -> Value {
        self.get(Kind::Application, application)["status"].take()
    }

    #[track_caller]
    fn shows(&self, application: &str, expected: Value) {
        assert!(
            shows(&self.status(application), &expected),
            "{application} has {}",
            self.status(application)
        );
    }

    /// The minute in which each application started.
    fn starts<const N: usize>(&self, applications: [&str; N]) -> [Option<i64>; N] {
        applications.map(|name| minute(&self.status(name)["startedAt"]))
    }

    fn is_placed(&self, pod: &str) -> bool {
        self.get(Kind::Pod, pod)["spec"]["nodeName"].is_string()
    }
}
