//! A seeded cluster, and the pods to be judged against it. Few values are used, so that they often collide.

use bobbin::engine::Kind;
use serde_json::{Value, json};

use super::devices::Devices;
use super::dice::{Dice, without_nulls};
use super::volumes::{self, Storage};
use super::{claims, pods};

pub const HOST: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const GPU: &str = "example.com/gpu";
pub const CORDON: &str = "node.kubernetes.io/unschedulable";
pub const NODES: [&str; 5] = ["n1", "n2", "n3", "n4", "n5"];
pub const ZONES: [&str; 3] = ["a", "b", "c"];
pub const EFFECTS: [&str; 3] = ["NoSchedule", "NoExecute", "PreferNoSchedule"];

/// With the label `tier` of each. The first has the claims and most of the pods.
pub const NAMESPACES: [(&str, &str); 3] = [("red", "front"), ("green", "front"), ("blue", "back")];

const PROBES: usize = 51;
const CLAIMING_PROBES: usize = 40;

#[derive(Default)]
pub struct State {
    /// With their CSINodes.
    pub nodes: Vec<Value>,
    pub storage: Storage,
    pub devices: Devices,
    /// Device claims and their templates.
    pub claims: Vec<Value>,
    /// The pods that have a node.
    pub residents: Vec<(Value, Fate)>,
    pub probes: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Stays,
    Terminating,
    Finished,
}

impl State {
    pub fn new(seed: u64) -> Self {
        let dice = &Dice::new(seed);
        let nodes = NODES.iter().flat_map(|name| [node(dice, name), volumes::attach_limits(dice, name)]);
        let (nodes, storage) = (nodes.collect(), Storage::new(dice));
        let residents = (0..dice.number(6..=16)).map(|number| {
            let fate = if dice.chance(70) {
                Fate::Stays
            } else {
                dice.pick(&[Fate::Terminating, Fate::Terminating, Fate::Finished])
            };
            (pods::resident(dice, number), fate)
        });
        let residents = residents.collect();
        Self {
            nodes,
            storage,
            residents,
            probes: (0..PROBES).map(|number| pods::probe(dice, number)).collect(),
            ..Self::default()
        }
    }

    /// Its nodes are roomy and untainted, so that every verdict is about devices.
    pub fn of_devices(seed: u64) -> Self {
        let dice = &Dice::new(seed);
        let nodes = NODES.map(|name| {
            let mut node = node(dice, name);
            let size = json!({"cpu": "4", "memory": "8Gi", "pods": "110", GPU: dice.maybe(15, "2")});
            (node["spec"], node["status"]["capacity"], node["status"]["allocatable"]) =
                (json!({}), size.clone(), size);
            without_nulls(node)
        });
        let mut state = Self { nodes: nodes.into(), devices: Devices::new(dice), ..Self::default() };
        for (number, allocation) in state.devices.allocations.iter().enumerate() {
            let [pod, claim] = claims::holder(number, allocation);
            state.residents.push((pod, Fate::Stays));
            state.claims.push(claim);
        }
        for number in 0..CLAIMING_PROBES {
            let (probe, claims) = claims::probe(dice, number, state.residents.len());
            state.probes.push(probe);
            state.claims.extend(claims);
        }
        state
    }
}

pub fn object(kind: Kind, name: &str, mut fields: Value) -> Value {
    (fields["apiVersion"], fields["kind"]) = (kind.api_version().into(), kind.name().into());
    fields["metadata"]["name"] = name.into();
    without_nulls(fields)
}

fn node(dice: &Dice, name: &str) -> Value {
    let labels = json!({
        HOST: name,
        ZONE: dice.maybe(85, dice.pick(&ZONES)),
        REGION: dice.maybe(50, dice.pick(&["east", "west"])),
        "rack": dice.maybe(75, dice.pick(&["r1", "r2", ""])),
        "cores": dice.maybe(80, dice.pick(&["2", "8", "16", "many"])),
    });
    let taint = |key: &str| {
        dice.maybe(
            15,
            json!({"key": key, "value": dice.pick(&["", "x", "5", "950"]), "effect": dice.pick(&EFFECTS)}),
        )
    };
    // A cordon's taint follows it a moment later.
    let is_cordoned = dice.chance(8);
    let cordon = dice.maybe(if is_cordoned { 50 } else { 0 }, json!({"key": CORDON, "effect": "NoSchedule"}));
    let size = json!({
        "cpu": dice.pick(&["2", "3500m", "4"]),
        "memory": dice.pick(&["4Gi", "6G", "8Gi"]),
        "ephemeral-storage": dice.pick(&["10Gi", "20Gi"]),
        "pods": dice.pick(&["3", "20", "20", "110"]),
        GPU: dice.maybe(50, dice.pick(&["1", "2"])),
    });
    let fields = json!({
        "metadata": {"labels": labels},
        "spec": {"unschedulable": is_cordoned, "taints": [taint("dedicated"), taint("old"), cordon]},
        "status": {
            "capacity": size, "allocatable": size, "conditions": [{"type": "Ready", "status": "True"}],
            "declaredFeatures": dice.maybe(60, ["RestartAllContainersOnContainerExits"]),
        },
    });
    object(Kind::Node, name, fields)
}

/// A requirement on a node's labels.
pub fn requirement(dice: &Dice) -> Value {
    let (key, values) = dice.pick(&[(ZONE, &ZONES[..]), (HOST, &NODES), ("rack", &["r1", "r2", ""])]);
    match dice.pick(&["In", "In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]) {
        operator @ ("In" | "NotIn") => {
            json!({"key": key, "operator": operator, "values": dice.some(1..=2, values)})
        }
        operator @ ("Gt" | "Lt") => {
            json!({"key": "cores", "operator": operator, "values": [dice.pick(&["2", "8", "9"])]})
        }
        operator => json!({"key": key, "operator": operator}),
    }
}
