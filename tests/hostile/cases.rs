//! Valid objects, from a user with `edit` in one namespace, that could cost everyone dearly.

use bobbin::model::Kind;
use serde_json::{Value, json};

use super::manifests::{Template, pod, workers};
use super::stage::{HOST, Stage, ZONE};

pub struct Case {
    pub name: &'static str,
    /// The dimension that is grown, at its full size on 1,000 nodes.
    pub size: u32,
    pub apply: fn(&mut Stage, u32),
}

pub const CASES: &[Case] = &[
    Case {
        name: "many claim templates, each with a costly selector of its own",
        size: 200,
        apply: |stage, size| {
            with_devices(stage);
            for at in 0..size {
                let expression = format!(
                    "lists.range(99).all(a, lists.range(40).all(b, a + b + {at} >= 0)) && device.driver == ''"
                );
                let request =
                    json!({"deviceClassName": "gpu", "selectors": [{"cel": {"expression": expression}}]});
                claim(stage, &format!("c{at}"), json!({"requests": [{"name": "gpu", "exactly": request}]}));
            }
        },
    },
    Case {
        name: "a claim with many requests for distinct devices, of which there are too few",
        size: 30,
        apply: |stage, size| {
            with_devices(stage);
            let request = |at| json!({"name": format!("r{at}"), "exactly": {"deviceClassName": "gpu"}});
            let constraints = json!([{"distinctAttribute": "example.com/root"}]);
            claim(
                stage,
                "pigeons",
                json!({"requests": list(size.max(4), request), "constraints": constraints}),
            );
        },
    },
    Case {
        name: "a gang whose template has many variables",
        size: 3000,
        apply: |stage, size| {
            let gang = 2 * stage.nodes;
            stage.submit(
                "wide",
                json!({"asks": [workers(gang, with_variables(size), json!({"minCount": gang}))]}),
            );
        },
    },
    Case {
        name: "many gang asks of 100,000",
        size: 100,
        apply: |stage, size| {
            let ask = |at| workers(100_000, pod(1), json!({"name": format!("w{at}"), "minCount": 100_000}));
            stage.submit("huge", json!({"asks": list(size, ask)}));
        },
    },
    Case {
        name: "many gated gang asks of 100,000",
        size: 100,
        apply: |stage, size| {
            let ask = |at| workers(100_000, gated(), json!({"name": format!("w{at}"), "minCount": 100_000}));
            stage.submit("huge", json!({"asks": list(size, ask)}));
        },
    },
    Case {
        name: "a one-to-a-node gang that lacks one node, with many preferred terms",
        size: 30,
        apply: one_too_many,
    },
    Case { name: "the same, with more terms than are allowed", size: 2000, apply: one_too_many },
    Case {
        name: "many one-to-a-node gangs that wait for a pod in the way",
        size: 100,
        apply: |stage, size| {
            let (apart, count) = (tiny().with(repelling([term("gang", HOST)])), stage.nodes);
            stage.add_pod("in-the-way", labelled(tiny(), "gang"));
            let ask = workers(count, labelled(apart, "gang"), json!({"minCount": count}));
            (0..size).for_each(|at| stage.submit(&format!("g{at}"), json!({"asks": [ask]})));
        },
    },
    Case {
        name: "a bound pod with many anti-affinity terms over all namespaces",
        size: 2000,
        apply: |stage, size| {
            let terms =
                (0..size).map(|at| everywhere(json!({"key": format!("k{at}"), "operator": "DoesNotExist"})));
            stage.add_pod("wide", tiny().with(repelling(terms)).with(json!({"nodeName": "n0"})));
        },
    },
    Case {
        name: "many bound pods with terms over all namespaces",
        size: 1000,
        apply: |stage, size| {
            for at in 0..size {
                let terms = (0..30)
                    .map(|own| everywhere(json!({"key": format!("k{at}-{own}"), "operator": "Exists"})));
                let node = json!({"nodeName": format!("n{}", at % stage.nodes)});
                stage.add_pod(&format!("p{at}"), tiny().with(repelling(terms)).with(node));
            }
        },
    },
    Case {
        name: "a gated gang that can never fit",
        size: 10_000,
        apply: |stage, size| {
            stage.submit(
                "gated",
                json!({"asks": [workers(size, gated().needs("cpu", 40), json!({"minCount": size}))]}),
            );
        },
    },
    Case {
        name: "many queues on demand",
        size: 1000,
        apply: |stage, size| {
            for at in 0..size {
                stage.submit(
                    &format!("a{at}"),
                    json!({"queue": format!("root.users.u{at}"), "asks": [workers(1, pod(1), json!({}))]}),
                );
            }
        },
    },
    Case {
        name: "many pod sizes in one group",
        size: 3000,
        apply: |stage, size| {
            (0..size).for_each(|at| stage.add_pod(&format!("p{at}"), in_group(sized(at))));
        },
    },
    Case {
        name: "many pod sizes in one gang that lacks a node",
        size: 3000,
        apply: |stage, size| {
            for at in 0..size {
                let mut member = in_group(if at == 0 { pod(40) } else { sized(at) });
                member.0["metadata"]["annotations"]["bobbin.dev/min-count"] = size.to_string().into();
                stage.add_pod(&format!("p{at}"), member);
            }
        },
    },
    Case {
        name: "many applications, each with its own anti-affinity",
        size: 1000,
        apply: |stage, size| {
            for name in (0..size).map(|at| format!("a{at}")) {
                let apart = labelled(tiny().with(repelling([term(&name, HOST)])), &name);
                stage.submit(&name, json!({"asks": [workers(3, apart, json!({}))]}));
            }
        },
    },
    Case {
        name: "many applications, each with its own spread",
        size: 1000,
        apply: |stage, size| {
            for name in (0..size).map(|at| format!("a{at}")) {
                stage.submit(&name, json!({"asks": [workers(3, labelled(tiny().with(spread(&name, ZONE)), &name), json!({}))]}));
            }
        },
    },
    Case {
        name: "many asks with distinct tolerations",
        size: 2000,
        apply: |stage, size| {
            for at in 0..size {
                let tolerant =
                    pod(40).with(json!({"tolerations": [{"key": format!("k{at}"), "operator": "Exists"}]}));
                stage.submit(&format!("a{at}"), json!({"asks": [workers(1, tolerant, json!({}))]}));
            }
        },
    },
    Case {
        name: "many sizes that wait for nodes on which nothing will end",
        size: 2000,
        apply: |stage, size| {
            let service = json!({"schedulerName": "bobbin", "restartPolicy": "Always"});
            for node in 0..stage.nodes {
                stage.add_pod(
                    &format!("s{node}"),
                    pod(2).with(service.clone()).with(json!({"nodeName": format!("n{node}")})),
                );
            }
            for at in 0..size {
                stage.submit(
                    &format!("a{at}"),
                    json!({"asks": [workers(1, sized(at).needs("cpu", 31), json!({}))]}),
                );
            }
        },
    },
    Case {
        name: "suspended applications of 1.3 MB",
        size: 10,
        apply: |stage, size| {
            let ask = |at| workers(1, with_variables(8000), json!({"name": format!("w{at}")}));
            let spec =
                json!({"suspend": true, "master": {"template": with_variables(8000)}, "asks": list(4, ask)});
            (0..size).for_each(|at| stage.submit(&format!("a{at}"), spec.clone()));
        },
    },
    Case {
        name: "a pod with many extended resources",
        size: 10_000,
        apply: |stage, size| {
            stage.add_pod(
                "odd",
                (0..size).fold(pod(1), |pod, at| pod.needs(&format!("example.com/r{at}"), 1)),
            );
        },
    },
    Case {
        name: "many asks, each with an extended resource of its own",
        size: 1000,
        apply: |stage, size| {
            for at in 0..size {
                let odd = pod(1).needs(&format!("example.com/r{at}"), 1);
                stage.submit(&format!("a{at}"), json!({"asks": [workers(1, odd, json!({}))]}));
            }
        },
    },
    Case {
        name: "many disruption budgets, while its pods are preempted",
        size: 1000,
        apply: |stage, size| {
            let full = workers(stage.nodes, pod(31), json!({}));
            stage.submit("full", json!({"asks": [full]}));
            stage.simulation.run_for(5000);
            stage.submit(
                "owed",
                json!({"queue": "root.users.owed", "asks": [workers(5, pod(16), json!({}))]}),
            );
            for name in (0..size).map(|at| format!("b{at}")) {
                let selector = json!({"matchExpressions": [{"key": name, "operator": "DoesNotExist"}]});
                stage.put(Kind::Budget, "noisy", &name, json!({"spec": {"selector": selector}}));
            }
        },
    },
];

fn one_too_many(stage: &mut Stage, terms: u32) {
    let preferred =
        list(terms, |at| json!({"weight": 1, "podAffinityTerm": term(&format!("other-{at}"), ZONE)}));
    let wishes =
        json!({"affinity": {"podAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}}});
    let (member, count) =
        (labelled(tiny().with(repelling([term("gang", HOST)])).with(wishes), "gang"), stage.nodes + 1);
    stage.submit("gang", json!({"asks": [workers(count, member, json!({"minCount": count}))]}));
}

pub fn list(count: u32, item: impl FnMut(u32) -> Value) -> Vec<Value> {
    (0..count).map(item).collect()
}

pub fn tiny() -> Template {
    sized(0)
}

pub fn sized(step: u32) -> Template {
    pod(1).needs("cpu", "10m").needs("memory", format!("{}Ki", 1024 + step))
}

pub fn gated() -> Template {
    tiny().with(json!({"schedulingGates": [{"name": "example.com/gate"}]}))
}

pub fn with_variables(count: u32) -> Template {
    let mut template = pod(1);
    template.0["spec"]["containers"][0]["env"] =
        list(count, |at| json!({"name": format!("V{at}"), "value": "x"})).into();
    template
}

/// Each node has 32, on three roots, and no two are alike.
fn with_devices(stage: &mut Stage) {
    stage.put(Kind::DeviceClass, "", "gpu", json!({"spec": {}}));
    for node in (0..stage.nodes).map(|at| format!("n{at}")) {
        let device = |at: u32| {
            let attributes = json!({"root": {"int": at % 3}, "id": {"string": format!("{node}-{at}")}});
            json!({"name": format!("gpu-{at}"), "attributes": attributes})
        };
        let pool = json!({"name": node, "generation": 1, "resourceSliceCount": 1});
        let spec =
            json!({"driver": "example.com", "nodeName": node, "pool": pool, "devices": list(32, device)});
        stage.put(Kind::DeviceSlice, "", &node, json!({"spec": spec}));
    }
}

/// An application whose containers each claim these devices.
fn claim(stage: &mut Stage, name: &str, devices: Value) {
    stage.put(Kind::ClaimTemplate, "noisy", name, json!({"spec": {"spec": {"devices": devices}}}));
    let template =
        tiny().with(json!({"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": name}]}));
    stage.submit(name, json!({"asks": [workers(10, template, json!({}))]}));
}

pub fn labelled(mut template: Template, job: &str) -> Template {
    template.0["metadata"]["labels"]["job"] = job.into();
    template
}

pub fn in_group(mut template: Template) -> Template {
    template.0["metadata"]["labels"]["bobbin.dev/application"] = "group".into();
    template
}

pub fn term(job: &str, topology: &str) -> Value {
    json!({"labelSelector": {"matchLabels": {"job": job}}, "topologyKey": topology})
}

/// A term about the pods of every namespace.
pub fn everywhere(requirement: Value) -> Value {
    json!({"labelSelector": {"matchExpressions": [requirement]}, "namespaceSelector": {}, "topologyKey": HOST})
}

pub fn repelling(terms: impl IntoIterator<Item = Value>) -> Value {
    json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": Vec::from_iter(terms)}}})
}

pub fn spread(job: &str, topology: &str) -> Value {
    let mut rule = term(job, topology);
    json_patch::merge(&mut rule, &json!({"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}));
    json!({"topologySpreadConstraints": [rule]})
}
