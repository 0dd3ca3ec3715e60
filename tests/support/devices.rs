//! Words for device claims. Each test has a driver of its own, named after its namespace.

use bobbin::engine::Kind;

use super::*;

/// What the devices of the class `gpu` count as.
pub const GPUS: &str = "deviceclass.resource.kubernetes.io/gpu";

/// With the class `gpu`, and so many of its devices on each node.
pub fn cluster_with_gpus(nodes: u32, each: u32) -> Cluster {
    let c = cluster(nodes);
    for kind in [Kind::DeviceClass, Kind::DeviceSlice] {
        c.list(kind).iter().for_each(|earlier| c.delete(kind, &text(&earlier["metadata"]["name"])));
    }
    c.device_class("gpu", "true", json!({}));
    for node in (1..=nodes).map(|number| format!("n{number}")).filter(|_| each > 0) {
        c.devices(&node, json!({"nodeName": node, "devices": gpus(each, json!({}))}));
    }
    c
}

/// Named gpu-0, gpu-1 and so on, each with these fields.
pub fn gpus(count: u32, fields: Value) -> Vec<Value> {
    (0..count).map(|number| device(&format!("gpu-{number}"), fields.clone())).collect()
}

pub fn device(name: &str, mut fields: Value) -> Value {
    fields["name"] = name.into();
    fields
}

/// A request for devices of the class `gpu`, with any further fields.
pub fn gpu_request(name: &str, mut fields: Value) -> Value {
    fields["deviceClassName"] = fields.get("deviceClassName").cloned().unwrap_or("gpu".into());
    json!({"name": name, "exactly": fields})
}

impl Template {
    /// Each pod gets a claim of its own, from this template.
    pub fn claiming(self, template: &str) -> Self {
        self.with(json!({"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": template}]}))
    }

    pub fn sharing(self, claim: &str) -> Self {
        self.with(json!({"resourceClaims": [{"name": "gpu", "resourceClaimName": claim}]}))
    }
}

impl Cluster {
    pub fn driver(&self) -> String {
        format!("{}.example.com", self.namespace())
    }

    /// Selectors of one expression, in which `OWN` stands for the attributes in the driver's domain.
    pub fn selecting(&self, expression: &str) -> Value {
        json!([{"cel": {"expression": expression.replace("OWN", &format!("device.attributes['{}']", self.driver()))}}])
    }

    pub fn device_class(&self, name: &str, expression: &str, mut spec: Value) {
        spec["selectors"] = self.selecting(&format!("device.driver == '{}' && {expression}", self.driver()));
        self.create(Kind::DeviceClass, name, spec);
    }

    /// A slice that is a whole pool, unless it says otherwise.
    pub fn devices(&self, name: &str, fields: Value) {
        let mut spec = json!({"driver": self.driver(), "pool": {"name": name, "generation": 1, "resourceSliceCount": 1}});
        json_patch::merge(&mut spec, &fields);
        self.create(Kind::DeviceSlice, name, spec);
    }

    /// A template with one request, which has these fields.
    pub fn claim_template(&self, name: &str, request: Value) {
        self.claim_template_of(name, json!({"requests": [gpu_request("gpu", request)]}));
    }

    pub fn claim_template_of(&self, name: &str, devices: Value) {
        self.create(Kind::ClaimTemplate, name, json!({"spec": {"devices": devices}}));
    }

    pub fn device_claim(&self, name: &str, request: Value) {
        self.create(Kind::DeviceClaim, name, json!({"devices": {"requests": [gpu_request("gpu", request)]}}));
    }

    /// Waits for a claim to be reserved for the pod.
    #[track_caller]
    pub fn claim_of(&self, pod: &str) -> Value {
        let is_its = |claim: &Value| {
            claim["status"]["reservedFor"]
                .as_array()
                .is_some_and(|all| all.iter().any(|each| each["name"] == pod))
        };
        self.until("a claim", || self.list(Kind::DeviceClaim).into_iter().find(is_its), Option::is_some)
            .unwrap()
    }

    /// Waits for the pod to have a node, and gives its devices as `pool/name`.
    #[track_caller]
    pub fn devices_of(&self, pod: &str) -> Vec<String> {
        self.node_of(pod);
        allocated(&self.claim_of(pod))
    }

    /// Waits for the claims to hold exactly so many devices, and gives those.
    #[track_caller]
    pub fn allocates(&self, count: usize) -> Vec<String> {
        let look = || self.list(Kind::DeviceClaim).iter().flat_map(allocated).collect::<Vec<_>>();
        let mut all = self.until(count, look, |all| all.len() == count);
        all.sort();
        all
    }

    /// Waits for the queue to show this much of a resource in use. Null is none.
    #[track_caller]
    pub fn uses(&self, queue: &str, resource: &str, amount: impl Into<Value>) {
        self.status(Kind::Queue, queue, json!({"partitions": [{"used": {resource: amount.into()}}]}));
    }
}

fn allocated(claim: &Value) -> Vec<String> {
    let results = claim["status"]["allocation"]["devices"]["results"].as_array().into_iter().flatten();
    results.map(|each| format!("{}/{}", text(&each["pool"]), text(&each["device"]))).collect()
}
