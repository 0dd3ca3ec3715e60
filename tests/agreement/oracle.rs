//! kube-scheduler's verdicts. An extender is shown the nodes that have passed every filter, and refuses
//! each by name. So nothing is ever bound, and a pod's condition lists the nodes that it fits.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use bobbin::engine::Kind;
use bobbin::sandbox::search_path;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::process::Command;

use super::cluster::{Cluster, NUMERIC_TOLERATIONS, name, until};
use super::state::NODES;

pub struct Oracle(TempDir);

pub struct Verdict {
    pub fits: BTreeSet<String>,
    /// It counts the other nodes by the first filter that each failed.
    pub message: String,
    /// A claim that cannot be worked out on one node ends the whole attempt, so no node has a verdict.
    pub is_abandoned: bool,
}

impl Oracle {
    pub async fn new(cluster: &Cluster) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let extender = json!({
            "urlPrefix": format!("http://{}", listener.local_addr().unwrap()), "filterVerb": "filter",
            "nodeCacheCapable": true, "httpTimeout": "60s",
        });
        let routes = axum::Router::new().route("/filter", axum::routing::post(refuse_all));
        tokio::spawn(axum::serve(listener, routes).into_future());
        // It answers to Bobbin's name, so that both judge the very same object.
        let config = json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": cluster.kubeconfig(), "qps": 1000, "burst": 1000},
            "leaderElection": {"leaderElect": false},
            "profiles": [{"schedulerName": "bobbin", "plugins": {"postFilter": {"disabled": [{"name": "*"}]}}}],
            "extenders": [extender],
        });
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("config"), config.to_string()).unwrap();
        Self(folder)
    }

    /// It is started afresh, since nothing tells when a running one has caught up with every kind.
    pub async fn judge(&self, cluster: &Cluster, probes: &[Value]) -> Vec<Verdict> {
        let log = self.0.path().join("log");
        let mut process = Command::new("kube-scheduler")
            .args([
                "--config=config",
                "--secure-port=0",
                &format!("--feature-gates={NUMERIC_TOLERATIONS}=true"),
            ])
            .env("PATH", search_path().unwrap())
            .current_dir(self.0.path())
            .stderr(File::create(&log).unwrap())
            .kill_on_drop(true)
            .spawn()
            .expect("`make tools` installs kube-scheduler");
        let verdicts = until("kube-scheduler's verdicts", async || {
            assert_eq!(process.try_wait().unwrap(), None, "{}", std::fs::read_to_string(&log).unwrap());
            let pods = cluster.list(Kind::Pod).await;
            probes.iter().map(|probe| verdict(pods.iter().find(|pod| name(pod) == name(probe))?)).collect()
        });
        let verdicts = verdicts.await;
        process.kill().await.unwrap();
        verdicts
    }
}

fn mark(node: &str) -> String {
    format!("<fits {node}>")
}

async fn refuse_all(body: String) -> String {
    let nodes: Vec<String> =
        serde_json::from_value(serde_json::from_str::<Value>(&body).unwrap()["NodeNames"].take()).unwrap();
    let refusals: BTreeMap<&String, String> = nodes.iter().map(|node| (node, mark(node))).collect();
    json!({"NodeNames": [], "FailedAndUnresolvableNodes": refusals}).to_string()
}

/// Any other error of its own is no verdict, and it tries again.
fn verdict(pod: &Value) -> Option<Verdict> {
    let condition = &pod["status"]["conditions"][0];
    let message = condition["message"].as_str()?.to_owned();
    let is_abandoned =
        condition["reason"] == "SchedulerError" && message.contains("running \"DynamicResources\" filter");
    let fits = NODES.into_iter().filter(|node| message.contains(&mark(node))).map(String::from).collect();
    (is_abandoned || condition["reason"] == "Unschedulable").then_some(Verdict {
        fits,
        message,
        is_abandoned,
    })
}
