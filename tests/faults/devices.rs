//! Whole, shared, divided and network devices, and work that claims them in every way.

use bobbin::engine::{Key, Kind, Target, Verb};
use bobbin::simulator::Store;

use super::workload::{ZONE, add_node, edit};
use crate::support::*;

const DRIVER: &str = "gpu.example.com";
const ACCELERATOR: &str = "example.com/accelerator";
const NODES: [&str; 2] = ["with-gpus-1", "with-gpus-2"];
const TEMPLATES: [&str; 6] = ["one", "pair", "share", "partition", "network", "either"];

pub struct Claims {
    random: fastrand::Rng,
    submitted: u32,
    /// The applications and pods that must succeed in the end.
    work: Vec<Target>,
}

fn create(store: &mut Store, kind: Kind, name: &str, mut object: Value) -> Target {
    let target = Key::new(if kind.is_namespaced() { "default" } else { "" }, name).of(kind);
    json_patch::merge(&mut object, &json!({"metadata": {"name": name, "namespace": target.key.namespace}}));
    store.execute(&target, &Verb::Create(object));
    target
}

fn of_class(class: &str, name: &str, mut fields: Value) -> Value {
    fields["attributes"] = json!({"class": {"string": class}});
    device(name, fields)
}

fn add_pool(store: &mut Store, name: &str, mut spec: Value) {
    json_patch::merge(
        &mut spec,
        &json!({"driver": DRIVER, "pool": {"name": name, "generation": 1, "resourceSliceCount": 1}}),
    );
    create(store, Kind::DeviceSlice, name, json!({"spec": spec}));
}

fn add_gpus(store: &mut Store, node: &str) {
    let part = |name: &str, size: u32| {
        of_class(
            "partition",
            name,
            json!({"consumesCounters": [{"counterSet": "gpu", "counters": {"memory": {"value": size.to_string()}}}]}),
        )
    };
    let shareable = json!({"allowMultipleAllocations": true, "capacity": {"memory": {"value": "5"}}});
    let devices = [
        of_class("gpu", "gpu-0", json!({})),
        of_class("gpu", "gpu-1", json!({})),
        of_class("backing", "backing", json!({})),
        of_class("share", "shareable", shareable),
        part("whole", 2),
        part("left", 1),
        part("right", 1),
    ];
    add_pool(
        store,
        node,
        json!({"nodeName": node, "sharedCounters": [{"name": "gpu", "counters": {"memory": {"value": "2"}}}], "devices": devices}),
    );
}

impl Claims {
    pub fn set_up(store: &mut Store, seed: u64) -> Self {
        for class in ["gpu", "backing", "share", "partition", "network"] {
            let selectors =
                json!([{"cel": {"expression": format!("device.attributes['{DRIVER}'].class == '{class}'")}}]);
            let spec = json!({"selectors": selectors, "extendedResourceName": (class == "backing").then_some(ACCELERATOR)});
            create(store, Kind::DeviceClass, class, json!({"spec": spec}));
        }
        for node in NODES {
            add_node(store, node, &[(ZONE, "a")], json!({"cpu": "16"}));
            add_gpus(store, node);
        }
        add_pool(
            store,
            "fabric",
            json!({"allNodes": true, "devices": (["a", "b"].map(|name| of_class("network", name, json!({}))))}),
        );
        let alternatives = [("pair", "gpu", 2), ("part", "partition", 1)]
            .map(|(name, class, count)| json!({"name": name, "deviceClassName": class, "count": count}));
        let requests = [
            gpu_request("gpu", json!({})),
            gpu_request("gpu", json!({"count": 2})),
            gpu_request(
                "gpu",
                json!({"deviceClassName": "share", "capacity": {"requests": {"memory": "2"}}}),
            ),
            gpu_request("gpu", json!({"deviceClassName": "partition"})),
            gpu_request("gpu", json!({"deviceClassName": "network"})),
            json!({"name": "gpu", "firstAvailable": alternatives}),
        ];
        for (name, request) in TEMPLATES.into_iter().zip(requests) {
            let spec = json!({"devices": {"requests": [request]}});
            create(store, Kind::ClaimTemplate, name, json!({"spec": {"spec": spec}}));
            create(store, Kind::DeviceClaim, name, json!({"spec": spec}));
        }
        create(store, Kind::Queue, "root.few", json!({"spec": {"maxCapacity": {"resources": {GPUS: "2"}}}}));
        create(store, Kind::Queue, "root.many", json!({"spec": {}}));
        Self { random: fastrand::Rng::with_seed(seed.rotate_left(24)), submitted: 0, work: Vec::new() }
    }

    pub fn act(&mut self, store: &mut Store) {
        self.submitted += 1;
        let (name, queue) =
            (format!("claimant-{}", self.submitted), self.random.choice(["root.few", "root.many"]).unwrap());
        let (template, node) = (self.template(), self.random.choice(NODES).unwrap());
        match self.random.u32(..20) {
            0..=2 => {
                let ask = workers(
                    2,
                    template,
                    json!({"retries": 100, "minCount": (queue == "root.many").then_some(2)}),
                );
                self.work.push(create(
                    store,
                    Kind::Application,
                    &name,
                    json!({"spec": {"queue": queue, "asks": [ask]}}),
                ));
            }
            3..=6 => {
                let pod = template
                    .in_queue(queue)
                    .with(json!({"schedulerName": "bobbin", "restartPolicy": "Never"}));
                self.work.push(create(store, Kind::Pod, &name, pod.0));
            }
            7 | 8 => self.work.pop().into_iter().for_each(|newest| drop(store.delete(&newest))),
            9 => {
                store.delete(&Key::new("", node).of(Kind::DeviceSlice));
            }
            10..=12 => add_gpus(store, node),
            13 => edit(
                store,
                &Key::new("", node).of(Kind::Node),
                json!({"metadata": {"labels": {"touched": name}}}),
            ),
            _ => {}
        }
    }

    pub fn let_finish(&self, store: &mut Store) {
        for node in NODES {
            add_node(store, node, &[(ZONE, "a")], json!({"cpu": "16"}));
            add_gpus(store, node);
        }
    }

    /// A plain pod may have been preempted, or lost with its node.
    pub fn check_outcomes(&self, store: &Store) {
        for (target, object) in self.work.iter().filter_map(|target| Some((target, store.get(target)?))) {
            let phase = text(&object["status"]["phase"]);
            assert!(
                phase == "Succeeded" || (target.kind == Kind::Pod && phase == "Failed"),
                "{target} is stuck: {}",
                object["status"]
            );
        }
        for (target, claim) in store.list(Kind::DeviceClaim) {
            assert_eq!(claim["status"]["allocation"], Value::Null, "{target} has leaked its devices");
        }
    }

    fn template(&mut self) -> Template {
        let template = pod(1).pretends("run-for", &format!("{}ms", self.random.u32(..8000)));
        match (self.random.u32(..6), self.random.choice(TEMPLATES).unwrap()) {
            (0, _) => template.needs(ACCELERATOR, 1),
            (1 | 2, claim) => template.sharing(claim),
            (_, name) => template.claiming(name),
        }
    }
}
