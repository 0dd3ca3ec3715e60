//! Seeded pods: the residents, which have a node, and the probes, which are judged.

use bobbin::engine::Kind;
use serde_json::{Value, json};

use super::dice::Dice;
use super::state::{CORDON, EFFECTS, GPU, HOST, NAMESPACES, NODES, ZONE, ZONES, object, requirement};
use super::volumes;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const APPS: [&str; 3] = ["web", "db", "cache"];
const TOPOLOGIES: [&str; 3] = [HOST, ZONE, "rack"];

/// Gives a patch for a pod.
type Constraint = fn(&Dice) -> Value;

/// Each probe takes the next of these, and others by chance. Those with the most variety come most often.
const CONSTRAINTS: [Constraint; 17] = [
    size,
    selector,
    node_affinity,
    affinity,
    first_of_its_kind,
    anti_affinity,
    spread,
    spread,
    spread,
    port,
    port,
    restart_rule,
    volumes::inline,
    volumes::of_probe,
    volumes::of_probe,
    volumes::of_probe,
    volumes::of_probe,
];

pub fn probe(dice: &Dice, number: usize) -> Value {
    let mut pod = plain(dice);
    pod["spec"]["tolerations"] = dice.several(0..=3, || toleration(dice)).into();
    let others = CONSTRAINTS.iter().filter(|_| dice.chance(4));
    for constraint in others.chain([&CONSTRAINTS[number % CONSTRAINTS.len()]]) {
        json_patch::merge(&mut pod, &constraint(dice));
    }
    object(Kind::Pod, &format!("probe-{number}"), pod)
}

/// It is put on its node unchecked, so a node may be overcommitted and a rule already broken.
pub fn resident(dice: &Dice, number: u32) -> Value {
    let mut pod = plain(dice);
    let constraints: [(u32, Constraint); 5] =
        [(15, size), (45, port), (15, anti_affinity), (45, volumes::of_resident), (25, volumes::inline)];
    for (_, constraint) in constraints.iter().filter(|(percent, _)| dice.chance(*percent)) {
        json_patch::merge(&mut pod, &constraint(dice));
    }
    // A NoExecute taint would otherwise have it evicted.
    let spec = json!({
        "nodeName": dice.pick(&NODES), "schedulerName": dice.maybe(50, "bobbin"), "tolerations": [{"operator": "Exists"}],
    });
    json_patch::merge(&mut pod["spec"], &spec);
    object(Kind::Pod, &format!("resident-{number}"), pod)
}

fn plain(dice: &Dice) -> Value {
    let (namespace, _) = if dice.chance(60) { NAMESPACES[0] } else { dice.pick(&NAMESPACES) };
    let labels =
        json!({"app": dice.maybe(90, dice.pick(&APPS)), "version": dice.maybe(80, dice.pick(&["1", "2"]))});
    let requests = dice.maybe(70, json!({"cpu": "250m", "memory": "256Mi"}));
    json!({
        "metadata": {"namespace": namespace, "labels": labels},
        "spec": {"schedulerName": "bobbin", "containers": [{"name": "main", "image": "x", "resources": {"requests": requests}}]},
    })
}

fn size(dice: &Dice) -> Value {
    let container = |name: &str| {
        let requests = json!({
            "cpu": dice.maybe(70, dice.pick(&["0", "500m", "1", "1.75", "2"])),
            "memory": dice.maybe(50, dice.pick(&["1Gi", "2G", "4Gi"])),
            "ephemeral-storage": dice.maybe(20, "10Gi"),
        });
        json!({"name": name, "image": "x", "resources": {"requests": requests, "limits": {GPU: dice.maybe(15, "1")}}})
    };
    let first = |name: &str| {
        let mut container = container(name);
        container["restartPolicy"] = dice.maybe(50, "Always");
        dice.maybe(40, container)
    };
    let mut spec = if dice.chance(20) {
        let requests = json!({"cpu": dice.pick(&["2", "3"]), "memory": dice.maybe(50, "4Gi")});
        json!({"resources": {"requests": requests}, "initContainers": null, "containers": [{"name": "main", "image": "x"}]})
    } else {
        let containers = [container("main"), dice.maybe(30, container("helper"))];
        json!({"resources": null, "initContainers": [first("one"), first("two")], "containers": containers})
    };
    spec["runtimeClassName"] = dice.maybe(25, "heavy");
    json!({"spec": spec})
}

fn toleration(dice: &Dice) -> Value {
    let (key, effect) = (dice.pick(&["dedicated", "old", CORDON]), dice.maybe(40, dice.pick(&EFFECTS)));
    if dice.chance(25) {
        json!({"key": key, "operator": dice.pick(&["Gt", "Lt"]), "value": dice.pick(&["5", "10"]), "effect": effect})
    } else if dice.chance(60) {
        json!({"key": dice.maybe(75, key), "operator": "Exists", "effect": effect})
    } else {
        json!({"key": key, "operator": dice.maybe(50, "Equal"), "value": dice.maybe(50, "x"), "effect": effect})
    }
}

/// Only a kubelet that declares the feature can restart all containers.
fn restart_rule(dice: &Dice) -> Value {
    let action = dice.pick(&["Restart", "RestartAllContainers", "RestartAllContainers"]);
    let rules = json!([{"action": action, "exitCodes": {"operator": "In", "values": [42]}}]);
    json!({"spec": {"containers": [{"name": "main", "image": "x", "restartPolicy": "Never", "restartPolicyRules": rules}]}})
}

fn selector(dice: &Dice) -> Value {
    let (key, value) = dice.pick(&[(ZONE, dice.pick(&ZONES)), ("rack", dice.pick(&["r1", "r2", ""]))]);
    json!({"spec": {"nodeSelector": {key: value, "cores": dice.maybe(15, "8")}}})
}

fn node_affinity(dice: &Dice) -> Value {
    let terms = dice.several(1..=2, || {
        let field = json!({"key": "metadata.name", "operator": dice.pick(&["In", "NotIn"]), "values": [dice.pick(&NODES)]});
        json!({"matchExpressions": dice.several(0..=2, || requirement(dice)), "matchFields": [dice.maybe(30, field)]})
    });
    json!({"spec": {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}}})
}

/// Null selects no pod, and an empty one every pod.
fn label_selector(dice: &Dice) -> Value {
    let expression = |operator: &str, values: Vec<&str>| json!({"matchExpressions": [{"key": "app", "operator": operator, "values": values}]});
    match dice.number(0..=13) {
        0 => Value::Null,
        1 => json!({}),
        2 => expression("DoesNotExist", Vec::new()),
        3..=5 => expression("Exists", Vec::new()),
        6..=9 => expression(dice.pick(&["In", "NotIn"]), dice.some(1..=2, &APPS)),
        _ => json!({"matchLabels": {"app": dice.pick(&APPS)}}),
    }
}

fn pod_term(dice: &Dice) -> Value {
    let tier = json!({"matchLabels": {"tier": dice.maybe(70, dice.pick(&NAMESPACES).1)}});
    let mut term = json!({
        "labelSelector": label_selector(dice),
        "topologyKey": dice.pick(&TOPOLOGIES),
        "namespaces": dice.maybe(30, dice.some(1..=2, &NAMESPACES.map(|(name, _)| name))),
        "namespaceSelector": dice.maybe(30, tier),
    });
    if !term["labelSelector"].is_null() {
        term[dice.pick(&["matchLabelKeys", "mismatchLabelKeys"])] = dice.maybe(45, ["version"]);
    }
    term
}

fn affinity(dice: &Dice) -> Value {
    json!({"spec": {"affinity": {"podAffinity": {REQUIRED: [pod_term(dice), dice.maybe(25, pod_term(dice))]}}}})
}

/// No resident has its label.
fn first_of_its_kind(dice: &Dice) -> Value {
    let own =
        json!({"labelSelector": {"matchLabels": {"kind": "novel"}}, "topologyKey": dice.pick(&TOPOLOGIES)});
    let terms = [own, dice.maybe(25, pod_term(dice))];
    json!({"metadata": {"labels": {"kind": "novel"}}, "spec": {"affinity": {"podAffinity": {REQUIRED: terms}}}})
}

fn anti_affinity(dice: &Dice) -> Value {
    json!({"spec": {"affinity": {"podAntiAffinity": {REQUIRED: dice.several(1..=2, || pod_term(dice))}}}})
}

fn spread(dice: &Dice) -> Value {
    let constraints = dice.some(1..=2, &TOPOLOGIES).into_iter().map(|topology| {
        let (selector, is_hard) = (label_selector(dice), dice.chance(90));
        json!({
            "topologyKey": topology,
            "maxSkew": dice.pick(&[1, 1, 1, 2]),
            "whenUnsatisfiable": if is_hard { "DoNotSchedule" } else { "ScheduleAnyway" },
            "minDomains": dice.maybe(if is_hard { 30 } else { 0 }, dice.number(2..=5)),
            "nodeAffinityPolicy": dice.maybe(50, dice.pick(&["Honor", "Ignore"])),
            "nodeTaintsPolicy": dice.maybe(50, dice.pick(&["Honor", "Honor", "Ignore"])),
            "matchLabelKeys": dice.maybe(if selector.is_null() { 0 } else { 25 }, ["version"]),
            "labelSelector": selector,
        })
    });
    let constraints: Vec<Value> = constraints.collect();
    // A policy on node affinity shows only in a pod that has some.
    let mut patch =
        if dice.chance(40) { dice.pick(&[selector as Constraint, node_affinity])(dice) } else { json!({}) };
    patch["spec"]["topologySpreadConstraints"] = constraints.into();
    patch
}

/// In a container, a sidecar, or an init container, which holds it too briefly to count.
fn port(dice: &Dice) -> Value {
    let (number, is_on_host) = (dice.pick(&[80, 80, 80, 443]), dice.chance(15));
    let port = json!({
        "containerPort": number,
        "hostPort": dice.maybe(if is_on_host { 0 } else { 95 }, number),
        "protocol": dice.maybe(45, dice.pick(&["TCP", "UDP", "UDP", "SCTP"])),
        "hostIP": dice.maybe(50, dice.pick(&["0.0.0.0", "192.0.2.1", "192.0.2.2"])),
    });
    let list = dice.pick(&["containers", "containers", "initContainers"]);
    let mut container = json!({"name": list.to_lowercase(), "image": "x", "ports": [port]});
    container["restartPolicy"] = dice.maybe(if list == "containers" { 0 } else { 60 }, "Always");
    json!({"spec": {"hostNetwork": is_on_host, list: [container]}})
}
