//! Puts a state into the sandbox and takes it out again. No kubelet runs, so it holds still.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bobbin::engine::{Kind, Reply};
use bobbin::sandbox::Sandbox;
use http::Method;
use serde_json::{Value, json};

use super::state::{Fate, GPU, NAMESPACES, State, object};
use super::{claims, volumes};

pub const NUMERIC_TOLERATIONS: &str = "TaintTolerationComparisonOperators";
const PATIENCE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Every object that Bobbin watches, as the API server has it.
pub type Stored = BTreeMap<Kind, Vec<Value>>;

pub struct Cluster(Sandbox);

impl Cluster {
    pub async fn start() -> Self {
        let mut cluster = Self(Sandbox::with_feature_gates(&[NUMERIC_TOLERATIONS]).await.unwrap());
        let namespaces = NAMESPACES.map(|(name, tier)| {
            object(Kind::Namespace, name, json!({"metadata": {"labels": {"tier": tier}}}))
        });
        // So that only the nodes decide: no pod is charged more than it asks, and no queue is at its maximum.
        let plenty =
            json!({"cpu": "1k", "memory": "1Ti", "ephemeral-storage": "1Ti", "pods": "1k", GPU: "1k"});
        let settings = json!({
            "allocation": {"minimum": {"cpu": "0", "memory": "0"}}, "partitions": [{"name": "default", "maxResources": plenty}],
        });
        let runtime = json!({
            "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "heavy"},
            "handler": "heavy", "overhead": {"podFixed": {"cpu": "250m", "memory": "1Gi"}},
        });
        cluster.create(&[object(Kind::Config, "default", json!({"spec": settings})), runtime]).await;
        cluster.create(&namespaces).await;
        for (name, _) in NAMESPACES {
            let path = format!("/api/v1/namespaces/{name}/serviceaccounts");
            until("a service account", async || cluster.get(&path).await["items"].get(0).cloned()).await;
        }
        cluster.0.start_operator().await.unwrap();
        cluster.wait_for(Kind::Queue, |queues| queues.iter().map(name).eq(["root", "root.default"])).await;
        cluster.0.kill_operator().await.unwrap();
        cluster
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.0.kubeconfig()
    }

    /// Returns once the volume controllers have nothing left to do.
    pub async fn set_up(&self, state: &State) -> Stored {
        let storage = &state.storage;
        self.create(state.nodes.iter().chain(&storage.classes).chain(&storage.volumes)).await;
        self.create(state.devices.objects.iter().chain(&state.claims)).await;
        self.wait_for(Kind::Volume, |all| all.iter().all(|volume| volume["status"]["phase"] == "Available"))
            .await;
        self.create(
            storage.claims.iter().chain(state.residents.iter().map(|(pod, _)| pod)).chain(&state.probes),
        )
        .await;
        for (pod, fate) in &state.residents {
            match fate {
                Fate::Stays => {}
                Fate::Terminating => self.send(Method::DELETE, &path(pod), json!({})).await,
                Fate::Finished => {
                    let patch = json!({"status": {"phase": "Succeeded"}});
                    self.send(Method::PATCH, &format!("{}/status", path(pod)), patch).await
                }
            }
        }
        let claims =
            storage.claims.len() + state.probes.iter().filter(|pod| volumes::has_ephemeral(pod)).count();
        let is_settled =
            |claim: &Value| claim["spec"]["volumeName"].is_null() || claim["status"]["phase"] == "Bound";
        self.wait_for(Kind::Claim, |all| all.len() == claims && all.iter().all(is_settled)).await;
        self.settle_device_claims(state).await;
        let mut stored = Stored::new();
        for kind in Kind::WATCHED {
            stored.insert(kind, if kind.is_add_on() { Vec::new() } else { self.list(kind).await });
        }
        stored
    }

    async fn settle_device_claims(&self, state: &State) {
        for (number, allocation) in state.devices.allocations.iter().enumerate() {
            let (name, namespace) = (claims::held(number), NAMESPACES[0].0);
            let pod = self.get(&format!("{}/{name}", Kind::Pod.path(namespace))).await;
            let consumers = json!([{"resource": "pods", "name": name, "uid": pod["metadata"]["uid"]}]);
            let patch = json!({"status": {"allocation": allocation.status, "reservedFor": consumers}});
            self.send(Method::PATCH, &format!("{}/{name}/status", Kind::DeviceClaim.path(namespace)), patch)
                .await;
        }
        let count = |part: &Value, word: &str| part.to_string().matches(word).count();
        let has_claims = |pod: &Value| {
            count(&pod["spec"], "resourceClaimTemplateName") == count(&pod["status"], "resourceClaimName")
        };
        self.wait_for(Kind::Pod, |all| all.iter().all(has_claims)).await;
    }

    /// Takes the probes away, lest one that is placed change the state for the next.
    pub async fn hand_to_operator(&mut self) {
        for (namespace, _) in NAMESPACES {
            self.remove(&format!("{}?fieldSelector=spec.nodeName%3D", Kind::Pod.path(namespace))).await;
        }
        self.0.start_operator().await.unwrap();
    }

    /// The node that the operator binds it to, or why it waits.
    pub async fn place(&self, probe: &Value) -> Result<String, String> {
        self.create([probe]).await;
        let outcome = until("the operator's answer", async || {
            let pod = self.get(&path(probe)).await;
            let condition =
                Some(&pod["status"]["conditions"][0]).filter(|shown| shown["reason"] != "AwaitingClaim");
            let refusal = condition.and_then(|shown| Some(Err(shown["message"].as_str()?.into())));
            pod["spec"]["nodeName"].as_str().map(|node| Ok(node.into())).or(refusal)
        });
        let outcome = outcome.await;
        self.remove(&path(probe)).await;
        outcome
    }

    pub async fn clear(&mut self) {
        self.0.check().unwrap();
        self.0.kill_operator().await.unwrap();
        let kinds = [
            Kind::Pod,
            Kind::Claim,
            Kind::Volume,
            Kind::StorageClass,
            Kind::CsiNode,
            Kind::CsiDriver,
            Kind::StorageCapacity,
            Kind::Attachment,
            Kind::DeviceClaim,
            Kind::ClaimTemplate,
            Kind::DeviceClass,
            Kind::DeviceSlice,
            Kind::TaintRule,
            Kind::Node,
        ];
        for kind in kinds {
            let scopes =
                if kind.is_namespaced() { NAMESPACES.map(|(name, _)| name).into() } else { vec![""] };
            for scope in scopes {
                self.remove(&kind.path(scope)).await;
            }
        }
        for kind in kinds {
            self.wait_for(kind, <[Value]>::is_empty).await;
        }
    }

    pub async fn list(&self, kind: Kind) -> Vec<Value> {
        serde_json::from_value(self.get(&kind.path("")).await["items"].take()).unwrap()
    }

    async fn wait_for(&self, kind: Kind, test: impl Fn(&[Value]) -> bool) {
        until(kind.name(), async || test(&self.list(kind).await).then_some(())).await
    }

    async fn create(&self, objects: impl IntoIterator<Item = &Value>) {
        self.0.create_all(objects.into_iter().cloned()).await.unwrap();
    }

    async fn get(&self, path: &str) -> Value {
        serde_json::from_str(&done(path, self.0.admin().call(Method::GET, path, None).await)).unwrap()
    }

    async fn remove(&self, path: &str) {
        self.send(Method::DELETE, path, json!({"gracePeriodSeconds": 0})).await
    }

    async fn send(&self, method: Method, path: &str, body: Value) {
        done(path, self.0.admin().call(method, path, Some(&body)).await);
    }
}

fn done(path: &str, reply: Reply) -> String {
    let Reply::Done(text) = reply else { panic!("{path}: {reply:?}") };
    text
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

fn path(pod: &Value) -> String {
    format!("{}/{}", Kind::Pod.path(pod["metadata"]["namespace"].as_str().unwrap()), name(pod))
}

pub async fn until<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
