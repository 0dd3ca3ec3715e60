//! A real etcd, API server and controller manager on loopback, with simulated nodes. It needs no root,
//! and leaves nothing behind even if it is killed.

mod control_plane;
mod federation;
mod kubelets;
mod process;
mod server;

use std::convert::Infallible;
use std::path::PathBuf;
use std::time::Duration;

pub use self::process::{DEFAULT_RELEASE, search_path};
use anyhow::{anyhow, bail};
pub use federation::Federation;
use futures::{StreamExt, TryStreamExt};
use http::Method;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use self::control_plane::{ControlPlane, OPERATOR_USER, SERVER_USER};
use crate::engine::Options;
use crate::model::Reply;
use crate::operator::{Connection, Health, Operator};
use crate::{api, leadership, yaml};

/// The operator runs with exactly the rights that the chart gives it.
const OPERATOR_RULES: &str = include_str!("../../charts/bobbin/files/operator-rules.yaml");

const LEASE_RULES: &str = include_str!("../../charts/bobbin/files/lease-rules.yaml");

const HEARTBEAT_RULES: &str = include_str!("../../charts/bobbin/files/heartbeat-rules.yaml");

const SERVER_RULES: &str = include_str!("../../charts/bobbin/files/server-rules.yaml");

const MASTER_RULES: &str = include_str!("../../charts/bobbin/files/master-rules.yaml");

const POLICIES: [&str; 3] = [
    include_str!("../../charts/bobbin/files/enforcement-policies.yaml"),
    include_str!("../../charts/bobbin/files/policies.yaml"),
    include_str!("../../charts/bobbin/files/master-policies.yaml"),
];

const MUTATING_POLICIES: &str = include_str!("../../charts/bobbin/files/mutating-policies.yaml");
/// Served from Kubernetes 1.36.
const MUTATING_API: &str = "/apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies";

const RBAC: &str = "rbac.authorization.k8s.io/v1";
const PATIENCE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

pub struct Sandbox {
    operator: JoinSet<()>,
    health: Health,
    kubelets: JoinSet<Infallible>,
    server: JoinSet<()>,
    admin: Connection,
    plane: ControlPlane,
}

impl Sandbox {
    /// With the CRDs and the admission policies, and as yet no nodes and no operator.
    pub async fn start() -> anyhow::Result<Self> {
        Self::with_feature_gates(&[]).await
    }

    /// The same, with these features of the API server turned on.
    pub async fn with_feature_gates(gates: &[&str]) -> anyhow::Result<Self> {
        let plane = ControlPlane::start(gates)?;
        let admin = connect(plane.admin_kubeconfig()).await?;
        let mut sandbox = Self {
            operator: JoinSet::new(),
            health: Health::default(),
            kubelets: JoinSet::new(),
            server: JoinSet::new(),
            admin,
            plane,
        };
        sandbox.wait_for("/readyz").await?;
        sandbox.create_all(api::crds().iter().map(|crd| json!(crd)).chain(roles()?)).await?;
        for crd in api::crds() {
            sandbox.wait_for(&format!("/apis/{}/{}", api::API_VERSION, crd.spec.names.plural)).await?;
        }
        for policies in POLICIES {
            sandbox.create_all(yaml::documents(policies)?).await?;
        }
        if matches!(sandbox.admin.call(Method::GET, MUTATING_API, None).await, Reply::Done(_)) {
            sandbox.create_all(yaml::documents(MUTATING_POLICIES)?).await?;
        }
        // Only now, since its garbage collector looks for new kinds just twice a minute.
        sandbox.plane.start_controllers()?;
        sandbox.wait_for("/api/v1/namespaces/default/serviceaccounts/default").await?;
        Ok(sandbox)
    }

    /// An administrator's.
    pub fn kubeconfig(&self) -> PathBuf {
        self.plane.admin_kubeconfig()
    }

    /// With the rights that the chart gives.
    pub fn operator_kubeconfig(&self) -> PathBuf {
        self.plane.operator_kubeconfig()
    }

    /// Without rights, unless it is part of a [`Federation`].
    pub fn router_kubeconfig(&self) -> PathBuf {
        self.plane.router_kubeconfig()
    }

    pub fn admin(&self) -> &Connection {
        &self.admin
    }

    pub async fn operator_connection(&self) -> anyhow::Result<Connection> {
        connect(self.operator_kubeconfig()).await
    }

    /// From now on, pods on ready nodes run as their annotations say.
    pub fn start_kubelets(&mut self) {
        self.kubelets.spawn(kubelets::run(self.admin.clone()));
    }

    /// Returns once it leads. One that was running is killed first.
    pub async fn start_operator(&mut self) -> anyhow::Result<()> {
        self.kill_operator().await?;
        let options = Options { audit_interval: 1000, ..Options::default() };
        let operator = Operator::new(config(self.operator_kubeconfig()).await?, options, lease_options())?;
        self.lead(operator.health(), operator.run(std::future::pending())).await
    }

    async fn lead(
        &mut self,
        health: Health,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> anyhow::Result<()> {
        self.health = health.clone();
        self.operator.spawn(work);
        self.wait_until("a leader", async |_| health.is_leading()).await
    }

    /// Its Lease goes too, so that the next need not wait. Fails if its books were ever found wrong.
    pub async fn kill_operator(&mut self) -> anyhow::Result<()> {
        self.operator.shutdown().await;
        let (namespace, name) = (leadership::Options::NAMESPACE, leadership::LEASE_NAME);
        let lease = format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/{name}");
        self.admin.call(Method::DELETE, &lease, None).await;
        check_books(&std::mem::take(&mut self.health))
    }

    /// Kills etcd or kube-apiserver, and starts it again with its data.
    pub async fn restart(&mut self, program: &str) -> anyhow::Result<()> {
        self.plane.restart(program)?;
        self.wait_for("/readyz").await?;
        // Readiness is cached, and a read of an object is not.
        self.wait_for("/api/v1/namespaces/default").await
    }

    /// Refuses unknown fields, as `kubectl` does.
    pub async fn create(&self, object: &Value) -> anyhow::Result<()> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (version, namespace) = (text(&object["apiVersion"]), text(&object["metadata"]["namespace"]));
        let root = if version == "v1" { "api" } else { "apis" };
        let scope = if namespace.is_empty() { namespace } else { format!("/namespaces/{namespace}") };
        let plural = format!("{}s", text(&object["kind"]).to_lowercase())
            .replace("policys", "policies")
            .replace("capacitys", "capacities")
            .replace("sss", "sses");
        // A simulated node declares features, which older API servers do not know.
        let validation = if object["kind"] == "Node" { "Ignore" } else { "Strict" };
        let path = format!("/{root}/{version}{scope}/{plural}?fieldValidation={validation}");
        match self.admin.call(Method::POST, &path, Some(object)).await {
            Reply::Done(_) => Ok(()),
            Reply::Refused { message, .. } | Reply::Unknown(message) => bail!(message),
        }
    }

    pub async fn create_all(&self, objects: impl IntoIterator<Item = Value>) -> anyhow::Result<()> {
        let creates = futures::stream::iter(objects).map(|object| async move { self.create(&object).await });
        creates.buffer_unordered(16).try_collect().await
    }

    /// Returns only if some part of the sandbox has stopped.
    pub async fn failure(&mut self) -> anyhow::Error {
        loop {
            if let Err(error) = self.check() {
                return error;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    /// Fails if some part of the sandbox has stopped.
    pub fn check(&mut self) -> anyhow::Result<()> {
        let stopped = self.operator.try_join_next().or_else(|| self.server.try_join_next());
        match stopped.or_else(|| self.kubelets.try_join_next().map(|end| end.map(drop))) {
            Some(Err(panic)) => Err(anyhow!(panic)),
            _ => self.plane.check().and(check_books(&self.health)),
        }
    }

    async fn wait_for(&mut self, path: &str) -> anyhow::Result<()> {
        self.wait_until(path, async |admin| {
            matches!(admin.call(Method::GET, path, None).await, Reply::Done(_))
        })
        .await
    }

    async fn wait_until(
        &mut self,
        what: &str,
        is_ready: impl AsyncFn(&Connection) -> bool,
    ) -> anyhow::Result<()> {
        let deadline = tokio::time::Instant::now() + PATIENCE;
        while !is_ready(&self.admin).await {
            self.check()?;
            anyhow::ensure!(
                tokio::time::Instant::now() < deadline,
                "{what} was not ready within {PATIENCE:?}"
            );
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }
}

fn check_books(health: &Health) -> anyhow::Result<()> {
    anyhow::ensure!(health.audit_repairs() == 0, "the operator's audit found its books wrong");
    Ok(())
}

async fn connect(kubeconfig: PathBuf) -> anyhow::Result<Connection> {
    Ok(Connection::new(config(kubeconfig).await?)?)
}

async fn config(kubeconfig: PathBuf) -> anyhow::Result<kube::Config> {
    let kubeconfig = kube::config::Kubeconfig::read_from(kubeconfig)?;
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await?;
    config.proxy_url = None;
    Ok(config)
}

fn lease_options() -> leadership::Options {
    leadership::Options {
        namespace: leadership::Options::NAMESPACE.into(),
        identity: "sandbox".into(),
        seconds: leadership::Options::SECONDS,
        hang_timeout: Duration::from_secs(leadership::Options::HANG_SECONDS.into()),
    }
}

fn roles() -> anyhow::Result<Vec<Value>> {
    let operator = granted("bobbin-sandbox", OPERATOR_USER, &[OPERATOR_RULES, LEASE_RULES])?;
    let server = granted("bobbin-sandbox-server", SERVER_USER, &[SERVER_RULES])?;
    let [heartbeat, mut to_all] =
        granted("bobbin-sandbox-heartbeat", "system:authenticated", &[HEARTBEAT_RULES])?;
    to_all["subjects"][0]["kind"] = "Group".into();
    Ok(operator
        .into_iter()
        .chain(server)
        .chain([heartbeat, to_all])
        .chain([role("bobbin-master", &[MASTER_RULES])?])
        .collect())
}

fn role(name: &str, rules: &[&str]) -> anyhow::Result<Value> {
    Ok(
        json!({"apiVersion": RBAC, "kind": "ClusterRole", "metadata": {"name": name}, "rules": yaml::documents(&rules.concat())?.pop()}),
    )
}

fn granted(name: &str, user: &str, rules: &[&str]) -> anyhow::Result<[Value; 2]> {
    let binding = json!({
        "apiVersion": RBAC, "kind": "ClusterRoleBinding", "metadata": {"name": name},
        "roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [{"kind": "User", "name": user}],
    });
    Ok([role(name, rules)?, binding])
}
