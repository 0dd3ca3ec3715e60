//! Seeded device classes and slices, and the devices that running pods already have.

use bobbin::engine::Kind;
use serde_json::{Value, json};

use super::dice::Dice;
use super::state::{GPU, NODES, ZONE, ZONES, object};

pub const DRIVER: &str = "gpu.example.com";
const FABRIC: &str = "fabric.example.com";
pub const MODELS: [&str; 3] = ["t4", "a100", "h100"];
pub const TAINTS: [&str; 2] = ["example.com/hot", "example.com/old"];

#[derive(Default)]
pub struct Devices {
    /// Classes, slices and taint rules.
    pub objects: Vec<Value>,
    pub allocations: Vec<Allocation>,
}

/// What the claim of a running pod holds.
pub struct Allocation {
    pub node: &'static str,
    pub status: Value,
}

impl Devices {
    pub fn new(dice: &Dice) -> Self {
        let mut devices = Self::default();
        let is_large = format!("device.capacity['{DRIVER}'].memory.compareTo(quantity('40Gi')) >= 0");
        devices.add_class("gpu", &[&of(DRIVER)], Some(GPU));
        devices.add_class("large", &[&of(DRIVER), &is_large], None);
        devices.add_class("link", &[&of(FABRIC)], None);
        for node in NODES {
            match dice.number(0..=9) {
                0 => {}
                1..=5 => devices.add_whole(dice, node),
                6..=7 => devices.add_partitioned(dice, node),
                _ => devices.add_shared(dice, node),
            }
        }
        devices.add_fabric(dice);
        let selector = json!({"driver": DRIVER, "pool": dice.maybe(80, dice.pick(&NODES)), "device": dice.maybe(70, "gpu-0")});
        let rule = json!({"spec": {"deviceSelector": selector, "taint": taint(dice)}});
        devices.objects.push(object(Kind::TaintRule, "rule", rule));
        devices
    }

    fn add_class(&mut self, name: &str, expressions: &[&str], resource: Option<&str>) {
        let selectors: Vec<Value> =
            expressions.iter().map(|each| json!({"cel": {"expression": each}})).collect();
        let spec = json!({"selectors": selectors, "extendedResourceName": resource});
        self.objects.push(object(Kind::DeviceClass, name, json!({"spec": spec})));
    }

    /// Some pools lack a slice, and some have one left from an earlier generation.
    fn add_whole(&mut self, dice: &Dice, node: &'static str) {
        let count = dice.number(1..=4);
        let devices: Vec<Value> = (0..count).map(|number| gpu(dice, &format!("gpu-{number}"))).collect();
        let pool = json!({"generation": 2, "resourceSliceCount": if dice.chance(4) { 2 } else { 1 }});
        self.add_slice(node, node, json!({"pool": pool, "devices": devices}));
        if dice.chance(20) {
            self.add_slice(&format!("{node}-stale"), node, json!({"devices": [gpu(dice, "stale")]}));
        }
        for number in (0..count).filter(|_| dice.chance(25)) {
            self.allocate(node, json!({"device": format!("gpu-{number}")}));
        }
    }

    fn add_partitioned(&mut self, dice: &Dice, node: &'static str) {
        let parts = [("gpu-0", "80Gi"), ("left", "40Gi"), ("right", "40Gi"), ("corner", "20Gi")];
        let devices = parts.map(|(name, size)| {
            let mut device = gpu(dice, name);
            device["capacity"]["memory"]["value"] = size.into();
            device["consumesCounters"] =
                json!([{"counterSet": "board", "counters": {"memory": {"value": size}}}]);
            device
        });
        let (pool, counters) = (json!({"resourceSliceCount": 2}), json!({"memory": {"value": "80Gi"}}));
        self.add_slice(node, node, json!({"pool": pool, "devices": devices}));
        let sets = json!([{"name": "board", "counters": counters}]);
        self.add_slice(&format!("{node}-counters"), node, json!({"pool": pool, "sharedCounters": sets}));
        if dice.chance(50) {
            self.allocate(node, json!({"device": dice.pick(&parts).0}));
        }
    }

    fn add_shared(&mut self, dice: &Dice, node: &'static str) {
        let policies = [
            Value::Null,
            json!({"default": "20Gi", "validValues": ["20Gi", "40Gi"]}),
            json!({"default": "16Gi", "validRange": {"min": "16Gi", "max": "48Gi", "step": "16Gi"}}),
        ];
        let devices = (0..dice.number(1..=2)).map(|number| {
            let mut device = gpu(dice, &format!("gpu-{number}"));
            device["allowMultipleAllocations"] = true.into();
            device["capacity"]["memory"] = json!({"value": "80Gi", "requestPolicy": dice.pick(&policies)});
            device
        });
        self.add_slice(node, node, json!({"devices": devices.collect::<Vec<_>>()}));
        for number in 0..dice.number(0..=2) {
            let (id, used) =
                (format!("00000000-0000-4000-8000-00000000000{number}"), dice.pick(&["20Gi", "40Gi"]));
            self.allocate(
                node,
                json!({"device": "gpu-0", "shareID": id, "consumedCapacity": {"memory": used}}),
            );
        }
    }

    /// Devices that several nodes reach.
    fn add_fabric(&mut self, dice: &Dice) {
        let reach = || {
            let zones = json!([{"key": ZONE, "operator": "In", "values": dice.some(1..=2, &ZONES)}]);
            let selector = json!({"nodeSelector": {"nodeSelectorTerms": [{"matchExpressions": zones}]}});
            dice.pick(&[
                json!({"allNodes": true}),
                json!({"nodeName": dice.pick(&NODES)}),
                selector.clone(),
                selector,
            ])
        };
        let is_per_device = dice.chance(40);
        let devices = (0..dice.number(1..=3)).map(|number| {
            let mut device = if is_per_device { reach() } else { json!({}) };
            device["name"] = format!("link-{number}").into();
            device["attributes"] = json!({"example.com/root": {"int": dice.number(0..=1)}});
            device
        });
        let mut spec = if is_per_device { json!({"perDeviceNodeSelection": true}) } else { reach() };
        let pool = json!({"name": "fabric", "generation": 1, "resourceSliceCount": 1});
        json_patch::merge(
            &mut spec,
            &json!({"driver": FABRIC, "pool": pool, "devices": devices.collect::<Vec<_>>()}),
        );
        self.objects.push(object(Kind::DeviceSlice, "fabric", json!({"spec": spec})));
    }

    fn add_slice(&mut self, name: &str, node: &str, patch: Value) {
        let pool = json!({"name": node, "generation": 1, "resourceSliceCount": 1});
        let mut spec = json!({"driver": DRIVER, "nodeName": node, "pool": pool});
        json_patch::merge(&mut spec, &patch);
        self.objects.push(object(Kind::DeviceSlice, name, json!({"spec": spec})));
    }

    fn allocate(&mut self, node: &'static str, mut result: Value) {
        json_patch::merge(&mut result, &json!({"request": "gpu", "driver": DRIVER, "pool": node}));
        let terms = json!([{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]);
        let status = json!({"devices": {"results": [result]}, "nodeSelector": {"nodeSelectorTerms": terms}});
        self.allocations.push(Allocation { node, status });
    }
}

fn of(driver: &str) -> String {
    format!("device.driver == '{driver}'")
}

fn gpu(dice: &Dice, name: &str) -> Value {
    let attributes = json!({
        "model": {"string": dice.pick(&MODELS)},
        "firmware": {"version": dice.pick(&["1.2.0", "1.10.0", "2.0.0-rc.1", "2.0.0"])},
        "ecc": dice.maybe(60, json!({"bool": dice.chance(60)})),
        "example.com/root": dice.maybe(90, json!({"int": dice.number(0..=1)})),
    });
    let capacity = json!({"memory": {"value": dice.pick(&["16Gi", "40Gi", "80G"])}});
    json!({"name": name, "attributes": attributes, "capacity": capacity, "taints": [dice.maybe(12, taint(dice))]})
}

fn taint(dice: &Dice) -> Value {
    json!({"key": dice.pick(&TAINTS), "value": dice.maybe(50, "x"), "effect": dice.pick(&["NoSchedule", "NoSchedule", "None"])})
}
