//! The words in which scenarios are written. They run on any [`World`].

mod devices;
mod manifests;
mod plain;
mod pod_groups;
mod reservations;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::Debug;

use bobbin::engine::{Key, Kind, Target};
use bobbin::simulator::{is_live, node};
pub use devices::*;
pub use manifests::*;
pub use plain::*;
pub use pod_groups::*;
pub use reservations::*;
pub use serde_json::{Value, json};

/// A recheck lists objects, which on a real API server costs more than a step.
const STEPS_PER_RECHECK: u32 = 4;

/// The label that names a node's rack, unless the settings give another.
pub const RACK: &str = "topology.kubernetes.io/zone";

pub const GPU: &str = "nvidia.com/gpu";

pub trait World {
    fn namespace(&self) -> String;
    /// In seconds since 1970.
    fn now(&self) -> i64;
    /// Has the API server serve a kind that others install.
    fn install(&mut self, _: Kind) {}
    fn create(&mut self, kind: Kind, object: Value);
    fn patch(&mut self, target: &Target, patch: Value);
    fn delete(&mut self, target: &Target);
    fn evict(&mut self, pod: &Target);
    fn list(&mut self, kind: Kind) -> Vec<Value>;
    fn kill_operator(&mut self);
    /// Starts the operator if it is not running, and lets a little happen. False once it is too late.
    fn advance(&mut self, steps_so_far: u32) -> bool;
    /// In this many steps the operator does whatever it is going to do about what it has seen.
    fn steps_to_react(&self) -> u32;
}

/// The operator starts at the first wait, so it finds whatever was set up before that all at once.
pub struct Cluster {
    world: RefCell<Box<dyn World>>,
    /// Whether [`Self::stays`] is looking again, so that nothing may be waited for.
    is_rechecking: Cell<bool>,
}

impl From<Box<dyn World>> for Cluster {
    fn from(world: Box<dyn World>) -> Self {
        Self { world: RefCell::new(world), is_rechecking: Cell::new(false) }
    }
}

/// With nodes n1, n2 and so on, each of 4 cpu.
pub fn cluster(nodes: u32) -> Cluster {
    let cluster = Cluster::from(crate::world());
    (1..=nodes).for_each(|number| cluster.node(&format!("n{number}"), &[]));
    cluster
}

impl Cluster {
    pub fn node(&self, name: &str, labels: &[(&str, &str)]) {
        self.world.borrow_mut().create(Kind::Node, node(name, labels));
    }

    /// A node that has other amounts than the usual ones.
    pub fn node_of_size(&self, name: &str, size: Value) {
        let mut node = node(name, &[]);
        json_patch::merge(&mut node, &json!({"status": {"capacity": size, "allocatable": size}}));
        self.world.borrow_mut().create(Kind::Node, node);
    }

    /// Nodes named after their partition: x1, x2 and so on.
    pub fn partition(&self, name: &str, nodes: u32) {
        (1..=nodes)
            .for_each(|number| self.node(&format!("{name}{number}"), &[("bobbin.dev/partition", name)]));
    }

    /// Nodes named after their rack: a1, a2 and so on.
    pub fn rack(&self, name: &str, nodes: u32) {
        (1..=nodes).for_each(|number| self.node(&format!("{name}{number}"), &[(RACK, name)]));
    }

    pub fn configure(&self, spec: Value) {
        self.create(Kind::Config, "default", spec);
    }

    pub fn queue(&self, path: &str, spec: Value) {
        self.create(Kind::Queue, path, spec);
    }

    pub fn submit(&self, name: &str, spec: Value) {
        self.create(Kind::Application, name, spec);
    }

    /// An application in `queue` with only the ask `NAME-w`.
    pub fn run(&self, name: &str, queue: &str, ask: Value) {
        self.submit(name, json!({"queue": queue, "asks": [ask]}));
    }

    /// As [`Self::run`], with further fields of the application.
    pub fn run_with(&self, name: &str, queue: &str, ask: Value, mut spec: Value) {
        json_patch::merge(&mut spec, &json!({"queue": queue, "asks": [ask]}));
        self.submit(name, spec);
    }

    /// Waits for the application to have this many containers running, and the rest waiting for `reason`.
    #[track_caller]
    pub fn settles(&self, application: &str, running: u32, reason: &str) -> Value {
        self.application(application, json!({"containers": {"running": running}, "reason": Some(reason).filter(|word| !word.is_empty())}))
    }

    /// Another scheduler's pod, named after its node.
    pub fn occupy(&self, node: &str, cpu: u32) {
        self.create(
            Kind::Pod,
            &format!("on-{node}"),
            pod(cpu).with(json!({"nodeName": node, "restartPolicy": "Never"})).0["spec"].clone(),
        );
    }

    pub fn create(&self, kind: Kind, name: &str, spec: Value) {
        let mut object = json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": {"name": name}, "spec": spec});
        if kind.is_namespaced() {
            object["metadata"]["namespace"] = self.namespace().into();
        }
        self.world.borrow_mut().create(kind, object);
    }

    pub fn edit(&self, kind: Kind, name: &str, spec: Value) {
        self.patch(kind, name, json!({"spec": spec}));
    }

    pub fn patch(&self, kind: Kind, name: &str, patch: Value) {
        let target = self.target(kind, name);
        self.world.borrow_mut().patch(&target, patch);
    }

    pub fn delete(&self, kind: Kind, name: &str) {
        let target = self.target(kind, name);
        self.world.borrow_mut().delete(&target);
    }

    pub fn drain(&self, pod: &str) {
        let target = self.target(Kind::Pod, pod);
        self.world.borrow_mut().evict(&target);
    }

    pub fn finish(&self, pod: &str, outcome: &str) {
        let annotations = json!({"sandbox.bobbin.dev/run-for": "0s", "sandbox.bobbin.dev/exit": outcome});
        self.patch(Kind::Pod, pod, json!({"metadata": {"annotations": annotations}}));
    }

    pub fn set_ready(&self, node: &str, status: &str) {
        self.patch(
            Kind::Node,
            node,
            json!({"status": {"conditions": [{"type": "Ready", "status": status}]}}),
        );
    }

    /// It starts again at the next wait.
    pub fn kill_operator(&self) {
        self.world.borrow_mut().kill_operator();
    }

    pub fn namespace(&self) -> String {
        self.world.borrow().namespace()
    }

    pub fn list(&self, kind: Kind) -> Vec<Value> {
        self.world.borrow_mut().list(kind)
    }

    /// Null if there is none.
    pub fn get(&self, kind: Kind, name: &str) -> Value {
        self.list(kind).into_iter().find(|object| object["metadata"]["name"] == name).unwrap_or_default()
    }

    /// Those that have a node.
    pub fn pods(&self, application: &str) -> Vec<Value> {
        let is_its =
            |pod: &Value| label(pod, "application") == application && pod["spec"].get("nodeName").is_some();
        self.list(Kind::Pod).into_iter().filter(is_its).collect()
    }

    /// Waits for what `look` returns to pass `test`.
    #[track_caller]
    pub fn until<T: Debug>(&self, wanted: impl Debug, look: impl Fn() -> T, test: impl Fn(&T) -> bool) -> T {
        if self.is_rechecking.get() {
            let seen = look();
            assert!(test(&seen), "{wanted:?} did not stay, but became {seen:?}");
            return seen;
        }
        for steps in 0.. {
            let in_time = self.world.borrow_mut().advance(steps);
            let seen = look();
            if test(&seen) {
                return seen;
            }
            assert!(in_time, "waited for {wanted:?}, but saw {seen:?}");
        }
        unreachable!()
    }

    /// For a claim that something does not happen. Makes the assertions, and then makes them again
    /// every few steps until the operator has had time to react. Only the first time may they wait.
    pub fn stays<T>(&self, assertions: impl Fn() -> T) -> T {
        let seen = assertions();
        let steps = self.world.borrow().steps_to_react();
        self.is_rechecking.set(true);
        for _ in 0..steps.div_ceil(STEPS_PER_RECHECK) {
            for step in 1..=STEPS_PER_RECHECK {
                self.world.borrow_mut().advance(step);
            }
            assertions();
        }
        self.is_rechecking.set(false);
        seen
    }

    /// Waits for a status that [`shows`] `expected`, and returns it.
    #[track_caller]
    pub fn status(&self, kind: Kind, name: &str, expected: Value) -> Value {
        let look = || Plain(self.get(kind, name)["status"].clone());
        self.until(Plain(json!({name: expected})), look, |status| shows(&status.0, &expected)).0
    }

    #[track_caller]
    pub fn application(&self, name: &str, expected: Value) -> Value {
        self.status(Kind::Application, name, expected)
    }

    #[track_caller]
    pub fn ask(&self, name: &str, expected: Value) -> Value {
        self.status(Kind::Ask, name, expected)
    }

    /// Waits for the application's unfinished pods to be on exactly these nodes, so many on each.
    #[track_caller]
    pub fn runs_on(&self, application: &str, expected: &[(&str, usize)]) {
        let expected: BTreeMap<String, usize> =
            expected.iter().map(|(node, count)| (node.to_string(), *count)).collect();
        self.until(&expected, || self.nodes_of(application), |nodes| *nodes == expected);
    }

    pub fn nodes_of(&self, application: &str) -> BTreeMap<String, usize> {
        let mut nodes = BTreeMap::new();
        for pod in self.pods(application).iter().filter(|pod| is_live(pod)) {
            *nodes.entry(text(&pod["spec"]["nodeName"])).or_default() += 1;
        }
        nodes
    }

    /// Waits for a running pod with this label, such as `index=0` or `role=master`, and gives its name.
    #[track_caller]
    pub fn running(&self, application: &str, selector: &str) -> String {
        let (key, value) = selector.split_once('=').unwrap();
        let is_it = |pod: &Value| {
            label(pod, key) == value
                && pod["status"]["phase"] == "Running"
                && pod["metadata"].get("deletionTimestamp").is_none()
        };
        let look =
            || self.pods(application).into_iter().find(is_it).map(|pod| text(&pod["metadata"]["name"]));
        self.until(selector, look, Option::is_some).unwrap()
    }

    /// Waits for this many pods, since a status counts a container as running before its pod exists.
    #[track_caller]
    pub fn made(&self, application: &str, count: usize) -> Vec<Value> {
        self.until(count, || self.pods(application), |pods| pods.len() == count)
    }

    #[track_caller]
    pub fn has_none(&self, kind: Kind) {
        let names =
            || self.list(kind).iter().map(|object| text(&object["metadata"]["name"])).collect::<Vec<_>>();
        self.until(format!("no {}", kind.name()), names, Vec::is_empty);
    }

    #[track_caller]
    pub fn announces(&self, reason: &str, part_of_message: &str) {
        let expected = json!({"reason": reason, "message": format!("~{part_of_message}")});
        let events = || {
            self.list(Kind::Event)
                .iter()
                .map(|event| json!({"reason": event["reason"], "message": event["message"]}))
                .collect()
        };
        self.until(&expected, events, |events: &Vec<Value>| {
            events.iter().any(|event| shows(event, &expected))
        });
    }

    fn target(&self, kind: Kind, name: &str) -> Target {
        Key::new(&if kind.is_namespaced() { self.namespace() } else { String::new() }, name).of(kind)
    }
}

/// An object may have more fields than are expected, null stands for absent, and `~text` for any
/// string that contains the text.
pub fn shows(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, expected)| shows(&actual[name], expected))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual.iter().zip(expected).all(|(actual, expected)| shows(actual, expected))
        }
        (Value::String(actual), Value::String(expected)) if expected.starts_with('~') => {
            actual.contains(&expected[1..])
        }
        _ => actual == expected,
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn label(pod: &Value, key: &str) -> String {
    text(&pod["metadata"]["labels"][format!("bobbin.dev/{key}")])
}

struct Plain(Value);

impl Debug for Plain {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.0)
    }
}
