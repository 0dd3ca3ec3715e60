//! Seeded tenants that are valid, but large in whichever ways the dice pick.
//!
//! Such a tenant stays within half of the cluster, and its rules select no other tenant's pods. So the quiet
//! tenant always has room, and any delay of its is the scheduler's.

use bobbin::model::Kind;
use serde_json::{Value, json};

use super::cases::{everywhere, labelled, list, sized, spread, term};
use super::manifests::{Template, workers};
use super::stage::{HOST, Stage, ZONE};

/// How much a tenant applies at the most, for each node of the cluster.
const BYTES_PER_NODE: usize = 5000;

/// Adds one thing to the pod of the object with this number. The last argument says how large that thing is.
type Feature = fn(Template, u32, u32) -> Template;

/// Each with the largest size that is tried, which is past its limit if it has one.
const FEATURES: &[(u32, Feature)] = &[
    (1, |pod, at, _| pod.needs("memory", format!("{}Ki", 1024 + at))),
    (40, |pod, _, cpu| pod.needs("cpu", cpu)),
    (3000, |mut pod, _, size| {
        pod.0["spec"]["containers"][0]["env"] = list(size, |own| json!({"name": format!("V{own}")})).into();
        pod
    }),
    (500, |mut pod, at, size| {
        (0..size).for_each(|own| pod.0["metadata"]["labels"][format!("k{at}-{own}")] = "x".into());
        pod
    }),
    (40, |pod, at, size| (0..size).fold(pod, |pod, own| pod.needs(&format!("example.com/r{at}-{own}"), 1))),
    (150, |pod, at, size| {
        pod.with(json!({"tolerations": list(size, |own| json!({"key": format!("k{at}-{own}"), "operator": "Exists"}))}))
    }),
    (150, |pod, at, size| {
        let lacks = list(size, |own| json!({"key": format!("k{at}-{own}"), "operator": "DoesNotExist"}));
        let terms = json!({"nodeSelectorTerms": [{"matchExpressions": lacks}]});
        pod.with(json!({"affinity": {"nodeAffinity": {REQUIRED: terms}}}))
    }),
    (40, |pod, at, size| {
        let wish = |own| json!({"weight": 1, "preference": {"matchExpressions": [{"key": HOST, "operator": "In", "values": [format!("n{}", at + own)]}]}});
        pod.with(json!({"affinity": {"nodeAffinity": {PREFERRED: list(size, wish)}}}))
    }),
    (40, |pod, at, size| near(pod, "podAntiAffinity", list(size, |own| term(&job(at + own), HOST)))),
    (40, |pod, at, size| near(pod, "podAntiAffinity", list(size, |own| term(&job(at + own), ZONE)))),
    (40, |pod, at, size| {
        near(
            pod,
            "podAntiAffinity",
            list(size, |own| everywhere(json!({"key": format!("k{at}-{own}"), "operator": "Exists"}))),
        )
    }),
    (40, |pod, at, size| {
        let others = |own| json!({"labelSelector": {"matchExpressions": [{"key": "job", "operator": "NotIn", "values": [job(at + own)]}]}, "topologyKey": HOST});
        near(pod, "podAntiAffinity", list(size, others))
    }),
    (4, |pod, at, size| near(pod, "podAffinity", list(size, |own| term(&job(at + own), ZONE)))),
    (40, |pod, at, size| {
        let wishes = list(size, |own| json!({"weight": 1, "podAffinityTerm": term(&job(at + own), HOST)}));
        pod.with(json!({"affinity": {"podAffinity": {PREFERRED: wishes}}}))
    }),
    (2, |pod, at, size| pod.with(spread(&job(at), if size == 1 { ZONE } else { HOST }))),
    (300, |mut pod, _, size| {
        pod.0["spec"]["containers"][0]["ports"] =
            list(size, |own| json!({"containerPort": 1000 + own, "hostPort": 1000 + own})).into();
        pod
    }),
    (1, |pod, _, _| pod.with(json!({"schedulingGates": [{"name": "example.com/gate"}]}))),
    (5, |pod, _, seconds| pod.pretends("run-for", &format!("{seconds}s"))),
    (1, |pod, _, _| pod.ends("", "1")),
];

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

fn job(at: u32) -> String {
    format!("j{at}")
}

fn near(pod: Template, kind: &str, terms: Vec<Value>) -> Template {
    pod.with(json!({"affinity": {kind: {REQUIRED: terms}}}))
}

/// Up to `most`. Each order of magnitude is as likely as the next, and the largest more so.
fn size(random: &mut fastrand::Rng, most: u32) -> u32 {
    f64::from(most).powf((random.f64() * 1.3).min(1.0)).round() as u32
}

/// Applies one to three batches of like objects. Returns what they were, for a failure's message.
pub fn apply(stage: &mut Stage, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    stage.cap("root.noisy", 30);
    stage.cap("root.users", 20);
    let batches = (0..random.u32(1..=3)).map(|batch| apply_batch(stage, batch, &mut random));
    batches.collect::<Vec<String>>().join("; ")
}

fn apply_batch(stage: &mut Stage, batch: u32, random: &mut fastrand::Rng) -> String {
    let features: Vec<(usize, u32)> = (0..random.u32(1..=4))
        .map(|_| random.usize(..FEATURES.len()))
        .collect::<Vec<usize>>()
        .into_iter()
        .map(|which| (which, size(random, FEATURES[which].0)))
        .collect();
    let template = |at: u32| {
        features
            .iter()
            .fold(labelled(sized(0), &job(at)), |pod, (which, size)| FEATURES[*which].1(pod, at, *size))
    };
    let (nodes, kind) = (stage.nodes, random.u32(..10));
    let (objects, asks, count) = (size(random, 2 * nodes), size(random, 16), size(random, 100 * nodes));
    let ask_terms = [
        json!({}),
        json!({}),
        json!({"minCount": count}),
        json!({"minCount": count}),
        json!({"minCount": count, "topology": {"required": ZONE}}),
        json!({"minCount": count, "topology": {"preferred": HOST}}),
        json!({"locality": {"nodes": list(count.min(nodes), |own| json!({"name": format!("n{own}")}))}}),
    ]
    .into_iter()
    .nth(random.usize(..7))
    .unwrap_or_default();
    let terms = [
        json!({}),
        json!({"timeLimit": "1h"}),
        json!({"gang": true}),
        json!({"master": {"template": sized(0)}}),
    ]
    .into_iter()
    .nth(random.usize(..4))
    .unwrap_or_default();
    let (has_own_queue, is_gang, end) =
        (random.u32(..4) == 0, random.bool(), stage.applied_bytes + BYTES_PER_NODE * nodes as usize / 3);
    let mut made = 0;
    while made < objects && stage.applied_bytes < end {
        let (name, mut pod) = (format!("b{batch}-{made}"), template(made));
        match kind {
            0..5 => {
                let mut ask = workers(count, pod, ask_terms.clone());
                let mut spec = terms.clone();
                spec["asks"] = list(asks, |own| {
                    ask["name"] = format!("w{own}").into();
                    ask.clone()
                })
                .into();
                if has_own_queue {
                    spec["queue"] = format!("root.users.{name}").into();
                }
                stage.submit(&name, spec);
            }
            5 => stage.add_pod(&name, pod),
            6 | 7 => {
                pod.0["metadata"]["labels"]["bobbin.dev/application"] = format!("group-{batch}").into();
                if is_gang {
                    pod.0["metadata"]["annotations"]["bobbin.dev/min-count"] = objects.to_string().into();
                }
                stage.add_pod(&name, pod);
            }
            8 => {
                let scheduler = if is_gang { "bobbin" } else { "another" };
                let bound = json!({"nodeName": format!("n{}", made % nodes), "schedulerName": scheduler, "schedulingGates": null});
                stage.add_pod(&name, pod.needs("cpu", "10m").with(bound));
            }
            _ => {
                let selector = json!({"matchExpressions": [{"key": name, "operator": "DoesNotExist"}]});
                stage.put(Kind::Budget, "noisy", &name, json!({"spec": {"selector": selector}}));
            }
        }
        made += 1;
    }
    let ask_fields = Vec::from_iter(ask_terms.as_object().into_iter().flat_map(|fields| fields.keys()));
    let fields = Vec::from_iter(terms.as_object().into_iter().flat_map(|fields| fields.keys()));
    format!(
        "{made} of kind {kind} with features {features:?}, {asks} asks of {count} with {ask_fields:?} {fields:?}"
    )
}
