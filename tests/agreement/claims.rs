//! Seeded pods that want devices and little else. A pod's annotation repeats its claims, for the coverage.

use bobbin::engine::Kind;
use serde_json::{Value, json};

use super::devices::{Allocation, DRIVER, MODELS, TAINTS};
use super::dice::Dice;
use super::state::{GPU, NAMESPACES, object};

const NAMESPACE: &str = NAMESPACES[0].0;

/// A running pod, and its claim, which is yet to be given its status.
pub fn holder(number: usize, allocation: &Allocation) -> [Value; 2] {
    let name = held(number);
    let claims = json!([{"name": "held", "resourceClaimName": name}]);
    let devices = json!({"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu"}}]});
    [
        pod(&name, json!({"spec": {"nodeName": allocation.node, "resourceClaims": claims}})),
        object(
            Kind::DeviceClaim,
            &name,
            json!({"metadata": {"namespace": NAMESPACE}, "spec": {"devices": devices}}),
        ),
    ]
}

pub fn held(number: usize) -> String {
    format!("held-{number}")
}

/// The pod, and the claims and templates that it names. It may share one of so many claims that are `held`.
pub fn probe(dice: &Dice, number: usize, holders: usize) -> (Value, Vec<Value>) {
    let (mut references, mut objects) = (Vec::new(), Vec::new());
    let is_extended = number.is_multiple_of(10);
    let count = if is_extended { dice.pick(&[0, 0, 1]) } else { dice.pick(&[1, 1, 1, 1, 2]) };
    for place in 0..count {
        let (name, spec) = (format!("claim-{number}-{place}"), json!({"devices": devices(dice)}));
        let (kind, field, spec) = if dice.chance(50) {
            (Kind::DeviceClaim, "resourceClaimName", spec)
        } else {
            (Kind::ClaimTemplate, "resourceClaimTemplateName", json!({"spec": spec}))
        };
        objects.push(object(kind, &name, json!({"metadata": {"namespace": NAMESPACE}, "spec": spec})));
        references.push(json!({"name": name, field: name}));
    }
    if holders > 0 && dice.chance(10) {
        references.push(
            json!({"name": "held", "resourceClaimName": held(dice.number(1..=holders as u32) as usize - 1)}),
        );
    }
    let limits = json!({GPU: is_extended.then(|| dice.pick(&["1", "2", "3"]))});
    let fields = json!({
        "metadata": {"annotations": {"claims": json!(objects).to_string()}},
        "spec": {"resourceClaims": references, "containers": [{"name": "main", "image": "x", "resources": {"limits": limits}}]},
    });
    (pod(&format!("probe-{number}"), fields), objects)
}

fn pod(name: &str, patch: Value) -> Value {
    let spec = json!({"schedulerName": "bobbin", "containers": [{"name": "main", "image": "x"}]});
    let mut pod = json!({"metadata": {"namespace": NAMESPACE}, "spec": spec});
    json_patch::merge(&mut pod, &patch);
    object(Kind::Pod, name, pod)
}

fn devices(dice: &Dice) -> Value {
    let names = &["first", "second"][..dice.pick(&[1, 1, 2])];
    let requests = names.iter().map(|name| {
        if dice.chance(80) {
            return json!({"name": name, "exactly": request(dice)});
        }
        let alternatives = ["best", "next"].map(|name| {
            let mut alternative = request(dice);
            alternative["name"] = name.into();
            alternative
        });
        json!({"name": name, "firstAvailable": alternatives})
    });
    let (rule, attribute) = (
        dice.pick(&["matchAttribute", "distinctAttribute"]),
        dice.pick(&["example.com/root", "example.com/root", &format!("{DRIVER}/model")]).to_owned(),
    );
    let constraint = json!({rule: attribute, "requests": dice.maybe(30, dice.some(1..=2, names))});
    json!({"requests": requests.collect::<Vec<_>>(), "constraints": [dice.maybe(30, constraint)]})
}

fn request(dice: &Dice) -> Value {
    let class =
        if dice.chance(2) { "missing" } else { dice.pick(&["gpu", "gpu", "gpu", "gpu", "large", "link"]) };
    let mut request = if dice.chance(10) {
        json!({"allocationMode": "All"})
    } else {
        json!({"count": dice.pick(&[1, 1, 1, 2, 2, 3])})
    };
    request["deviceClassName"] = class.into();
    if class != "link" {
        let toleration = dice.pick(&[
            json!({"operator": "Exists"}),
            json!({"key": dice.pick(&TAINTS), "operator": "Exists", "effect": dice.maybe(50, "NoSchedule")}),
            json!({"key": dice.pick(&TAINTS), "value": "x"}),
        ]);
        request["tolerations"] = dice.maybe(30, [toleration]);
        request["selectors"] = dice.maybe(35, [json!({"cel": {"expression": expression(dice)}})]);
        request["capacity"] =
            dice.maybe(25, json!({"requests": {"memory": dice.pick(&["10Gi", "33Gi", "50Gi"])}}));
    }
    request
}

/// None can fail on a device, since kube-scheduler would then give no verdict.
fn expression(dice: &Dice) -> String {
    let model = dice.pick(&MODELS);
    let expression = dice.pick(&[
        format!("OWN.model == '{model}'"),
        format!("OWN.model != '{model}' && OWN.model.endsWith('00')"),
        format!("OWN.model in ['t4', '{model}']"),
        "OWN.model.upperAscii().matches('^[AH]1')".into(),
        "has(OWN.ecc) && OWN.ecc".into(),
        "OWN.?ecc.orValue(true)".into(),
        "OWN.firmware.isGreaterThan(semver('1.9.0'))".into(),
        "OWN.firmware.compareTo(semver('2.0.0')) < 0".into(),
        "cel.bind(own, OWN, own.firmware.major() == 2 || own.model == 't4')".into(),
        "'root' in device.attributes['example.com'] && device.attributes['example.com'].root > 0".into(),
        "size(device.attributes['elsewhere.example.com']) == 0 && !device.allowMultipleAllocations".into(),
        format!("device.capacity['{DRIVER}'].memory.isLessThan(quantity('75Gi'))"),
    ]);
    expression.replace("OWN", &format!("device.attributes['{DRIVER}']"))
}
