//! Seeded classes, volumes and claims. A claim's name says what sort it is.

use bobbin::engine::Kind;
use serde_json::{Value, json};

use super::dice::Dice;
use super::state::{HOST, NAMESPACES, NODES, REGION, ZONE, ZONES, object, requirement};

const DRIVERS: [&str; 2] = ["one.example.com", "two.example.com"];
/// The driver that has taken over from `awsElasticBlockStore`.
const MIGRATED: &str = "ebs.csi.aws.com";
const NAMESPACE: &str = NAMESPACES[0].0;

const BOUND: [&str; 7] = ["bound-1", "bound-2", "bound-3", "zoned-1", "zoned-2", "sole-1", "sole-2"];
const STATIC: [&str; 3] = ["static-1", "static-2", "static-3"];
const PROVISIONED: [&str; 2] = ["provisioned-1", "provisioned-2"];
const ODD: [&str; 4] = ["promised", "outgrown", "immediate", "missing"];

#[derive(Default)]
pub struct Storage {
    /// With the drivers, their capacities and their attachments.
    pub classes: Vec<Value>,
    pub volumes: Vec<Value>,
    pub claims: Vec<Value>,
}

impl Storage {
    pub fn new(dice: &Dice) -> Self {
        let topologies = dice.some(1..=2, &ZONES).into_iter().map(|zone| {
            let rack = dice.maybe(25, json!({"key": "rack", "values": ["r1", "r2"]}));
            json!({"matchLabelExpressions": [{"key": ZONE, "values": [zone]}, rack]})
        });
        let classes = [
            ("zonal", DRIVERS[0], "WaitForFirstConsumer", topologies.collect()),
            ("anywhere", DRIVERS[1], "WaitForFirstConsumer", Vec::new()),
            ("local", "kubernetes.io/no-provisioner", "WaitForFirstConsumer", Vec::new()),
            ("prompt", DRIVERS[0], "Immediate", Vec::new()),
        ];
        let classes = classes.map(|(name, provisioner, mode, topologies)| {
            let fields = json!({"provisioner": provisioner, "volumeBindingMode": mode, "allowedTopologies": topologies});
            object(Kind::StorageClass, name, fields)
        });
        let mut storage = Self { classes: classes.into(), volumes: Vec::new(), claims: Vec::new() };
        DRIVERS
            .iter()
            .zip(["zonal", "anywhere"])
            .for_each(|(driver, class)| storage.add_driver(dice, driver, class));
        BOUND.iter().for_each(|name| storage.add_bound(dice, name));
        (0..dice.number(5..=9)).for_each(|number| storage.add_free(dice, number));
        STATIC.iter().for_each(|name| storage.add_claim(name, json!({"spec": wish(dice, "local")})));
        storage.add_claim(PROVISIONED[0], json!({"spec": wish(dice, "zonal")}));
        storage.add_claim(PROVISIONED[1], json!({"spec": wish(dice, dice.pick(&["zonal", "anywhere"]))}));
        storage.add_claim("immediate", json!({"spec": wish(dice, "prompt")}));
        let annotations = json!({"volume.kubernetes.io/selected-node": dice.pick(&NODES)});
        let spec = wish(dice, dice.pick(&["zonal", "anywhere", "local"]));
        storage.add_claim("promised", json!({"metadata": {"annotations": annotations}, "spec": spec}));
        // The volume that is set aside for it is too small.
        let class = dice.pick(&["zonal", "local"]);
        let spec = json!({"storageClassName": class, "capacity": {"storage": "1Mi"}, "claimRef": reference("outgrown")});
        storage.add_volume(dice, "outgrown", json!({"spec": spec}));
        storage.add_claim("outgrown", json!({"spec": wish(dice, class)}));
        storage
    }

    fn add_driver(&mut self, dice: &Dice, name: &str, class: &str) {
        let spec =
            json!({"storageCapacity": dice.chance(50), "preventPodSchedulingIfMissing": dice.chance(30)});
        self.classes.push(object(Kind::CsiDriver, name, json!({"spec": spec})));
        // No probe uses this volume, since kube-scheduler would then count it twice.
        let volume = format!("left-{class}");
        self.add_volume(
            dice,
            &volume,
            json!({"spec": {"claimRef": reference("another"), "csi": {"driver": name}}}),
        );
        let spec = json!({"attacher": name, "nodeName": dice.pick(&NODES), "source": {"persistentVolumeName": volume}});
        self.classes.push(object(Kind::Attachment, &volume, json!({"spec": spec})));
        for zone in dice.some(2..=3, &ZONES) {
            let fields = json!({
                "metadata": {"namespace": NAMESPACE}, "storageClassName": class,
                "nodeTopology": dice.maybe(90, json!({"matchLabels": {ZONE: dice.maybe(90, zone)}})),
                "capacity": dice.maybe(90, dice.pick(&["1Gi", "2Gi", "9Gi"])), "maximumVolumeSize": dice.maybe(30, "1Gi"),
            });
            self.classes.push(object(Kind::StorageCapacity, &format!("{class}-{zone}"), fields));
        }
    }

    fn add_bound(&mut self, dice: &Dice, name: &str) {
        let modes = [if name.starts_with("sole") { "ReadWriteOncePod" } else { "ReadWriteOnce" }];
        let mut volume = json!({"spec": {"accessModes": modes, "claimRef": reference(name)}});
        if name.starts_with("zoned") {
            let zone = dice.pick(&[ZONE, ZONE, "failure-domain.beta.kubernetes.io/zone"]);
            volume["metadata"]["labels"] =
                json!({zone: dice.some(1..=2, &ZONES).join("__"), REGION: dice.maybe(30, "east")});
        }
        let percent = if name.starts_with("bound") { 75 } else { 20 };
        volume["spec"]["nodeAffinity"] =
            dice.maybe(percent, reach(dice.several(1..=2, || requirement(dice))));
        self.add_volume(dice, name, volume);

        let spec = json!({
            "storageClassName": "", "volumeName": name, "accessModes": modes, "resources": {"requests": {"storage": "1Gi"}},
        });
        self.add_claim(name, json!({"spec": spec}));
    }

    fn add_free(&mut self, dice: &Dice, number: u32) {
        let host = json!({"key": HOST, "operator": "In", "values": [dice.pick(&NODES)]});
        let spec = json!({
            "storageClassName": dice.pick(&["local", "local", "local", "zonal"]),
            // No two are of one size, since kube-scheduler breaks that tie by chance.
            "capacity": {"storage": format!("{}Mi", dice.pick(&[1, 2, 3, 4]) * 1024 + number)},
            "accessModes": ["ReadWriteOnce", dice.maybe(50, "ReadWriteMany")],
            "volumeMode": dice.maybe(10, "Block"),
            "volumeAttributesClassName": dice.maybe(10, "gold"),
            "claimRef": dice.maybe(10, reference("another")),
            "nodeAffinity": dice.maybe(92, reach(vec![if dice.chance(70) { host } else { requirement(dice) }])),
        });
        let labels = json!({"speed": dice.maybe(50, "fast")});
        self.add_volume(
            dice,
            &format!("free-{number}"),
            json!({"metadata": {"labels": labels}, "spec": spec}),
        );
    }

    fn add_volume(&mut self, dice: &Dice, name: &str, patch: Value) {
        let mut volume = json!({"spec": {
            "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
            "csi": {"driver": dice.pick(&[DRIVERS[0], DRIVERS[0], DRIVERS[1]]), "volumeHandle": name},
        }});
        json_patch::merge(&mut volume, &patch);
        self.volumes.push(object(Kind::Volume, name, volume));
    }

    fn add_claim(&mut self, name: &str, mut claim: Value) {
        claim["metadata"]["namespace"] = NAMESPACE.into();
        self.claims.push(object(Kind::Claim, name, claim));
    }
}

fn reference(claim: &str) -> Value {
    json!({"namespace": NAMESPACE, "name": claim})
}

/// A node must meet any one of them.
fn reach(requirements: Vec<Value>) -> Value {
    let terms: Vec<Value> =
        requirements.into_iter().map(|each| json!({"matchExpressions": [each]})).collect();
    json!({"required": {"nodeSelectorTerms": terms}})
}

fn wish(dice: &Dice, class: &str) -> Value {
    json!({
        "storageClassName": class,
        "accessModes": [if dice.chance(85) { "ReadWriteOnce" } else { "ReadWriteMany" }],
        "resources": {"requests": {"storage": dice.pick(&["1Gi", "1Gi", "2Gi", "3Gi"])}},
        "volumeMode": dice.maybe(5, "Block"),
        "volumeAttributesClassName": dice.maybe(5, "gold"),
        "selector": dice.maybe(15, json!({"matchLabels": {"speed": "fast"}})),
    })
}

pub fn attach_limits(dice: &Dice, node: &str) -> Value {
    let drivers = [DRIVERS[0], DRIVERS[1], MIGRATED].map(|name| {
        let allocatable = dice.maybe(70, json!({"count": dice.pick(&[0, 1, 1, 2, 2, 3])}));
        dice.maybe(85, json!({"name": name, "nodeID": node, "allocatable": allocatable}))
    });
    object(Kind::CsiNode, node, json!({"spec": {"drivers": drivers}}))
}

pub fn of_resident(dice: &Dice) -> Value {
    using(dice.some(1..=2, &[&BOUND[..], &PROVISIONED].concat()), Value::Null)
}

pub fn of_probe(dice: &Dice) -> Value {
    let all = [&BOUND[..], &STATIC, &PROVISIONED].concat();
    let claims = match dice.number(0..=9) {
        0..=2 => dice.some(1..=2, &BOUND),
        3..=4 => dice.some(1..=3, &STATIC),
        5..=6 => dice.some(1..=2, &PROVISIONED),
        7 => dice.some(1..=1, &ODD),
        _ => dice.some(0..=3, &all),
    };
    let template = json!({"spec": wish(dice, dice.pick(&["zonal", "anywhere", "local"]))});
    let percent = if claims.is_empty() { 100 } else { 15 };
    using(
        claims,
        dice.maybe(percent, json!({"name": "scratch", "ephemeral": {"volumeClaimTemplate": template}})),
    )
}

/// Disks that a pod names without a claim.
pub fn inline(dice: &Dice) -> Value {
    let (id, is_read_only) = (dice.pick(&["one", "one", "two"]), dice.chance(50));
    let (source, mut disk) = dice.pick(&[
        ("awsElasticBlockStore", json!({"volumeID": format!("vol-{id}")})),
        ("gcePersistentDisk", json!({"pdName": id})),
        (
            "iscsi",
            json!({"targetPortal": "192.0.2.1", "iqn": format!("iqn.2001-04.com.example:{id}"), "lun": 0}),
        ),
        ("rbd", json!({"monitors": dice.some(1..=2, &["192.0.2.1", "192.0.2.2"]), "image": id})),
    ]);
    disk["readOnly"] = is_read_only.into();
    using(Vec::new(), json!({"name": "disk", source: disk}))
}

fn using(claims: Vec<&str>, other: Value) -> Value {
    let volumes =
        claims.iter().map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": name}}));
    json!({"metadata": {"namespace": NAMESPACE}, "spec": {"volumes": volumes.chain([other]).collect::<Vec<_>>()}})
}

pub fn has_any(pod: &Value) -> bool {
    pod["spec"].get("volumes").is_some()
}

pub fn has_ephemeral(pod: &Value) -> bool {
    pod["spec"]["volumes"].as_array().into_iter().flatten().any(|volume| volume.get("ephemeral").is_some())
}
