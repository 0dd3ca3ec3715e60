//! The control plane's files, flags and processes.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use k8s_openapi::ByteString;
use serde_json::json;
use tempfile::TempDir;

use super::process::{Process, search_path};

/// A service account's name, so that the API server's flow control treats it as it would in a pod.
pub const OPERATOR_USER: &str = "system:serviceaccount:bobbin:sandbox";
pub const ROUTER_USER: &str = "system:serviceaccount:bobbin:router";
pub const SERVER_USER: &str = "system:serviceaccount:bobbin:server";

/// Kubernetes' own PodGroups are off by default, so the sandbox turns them on from this release.
const POD_GROUPS_SINCE: u32 = 37;
const POD_GROUP_GATES: [&str; 2] = ["GenericWorkload", "TopologyAwareWorkloadScheduling"];

/// Fields drop in this order.
pub struct ControlPlane {
    processes: Vec<Process>,
    has_pod_groups: bool,
    folder: TempDir,
    _janitor: Process,
}

impl ControlPlane {
    pub fn start(gates: &[&str]) -> anyhow::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("bobbin-sandbox-")
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()?;
        let mut plane = Self {
            processes: Vec::new(),
            has_pod_groups: minor_version()? >= POD_GROUPS_SINCE,
            _janitor: Process::janitor(folder.path())?,
            folder,
        };
        let [etcd, peer, api] = free_ports()?;
        plane.write_credentials(api)?;
        let (etcd, peer) = (format!("http://127.0.0.1:{etcd}"), format!("http://127.0.0.1:{peer}"));
        plane.spawn(
            "etcd",
            &format!(
                "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd} \
                 --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
            ),
        )?;
        let pod_groups = plane.has_pod_groups.then_some(POD_GROUP_GATES).into_iter().flatten();
        let gates: String =
            gates.iter().copied().chain(pod_groups).map(|gate| format!(",{gate}=true")).collect();
        let apis = if plane.has_pod_groups { "--runtime-config=scheduling.k8s.io/v1beta1=true" } else { "" };
        // Streamed lists need a newer etcd than conda-forge has, and simulated nodes send no heartbeats.
        plane.spawn(
            "kube-apiserver",
            &format!(
                "--etcd-servers={etcd} --bind-address=127.0.0.1 --secure-port={api} --advertise-address=127.0.0.1 \
                 --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/16 --cert-dir=. \
                 --tls-cert-file=server.crt --tls-private-key-file=server.key --token-auth-file=tokens.csv \
                 --authorization-mode=RBAC --service-account-issuer=https://kubernetes.default.svc \
                 --service-account-key-file=server.crt --service-account-signing-key-file=server.key \
                 --enable-admission-plugins=OwnerReferencesPermissionEnforcement \
                 --feature-gates=WatchList=false{gates} --disable-admission-plugins=TaintNodesByCondition {apis}"
            ),
        )?;
        Ok(plane)
    }

    pub fn start_controllers(&mut self) -> anyhow::Result<()> {
        let gates = if self.has_pod_groups { "--feature-gates=GenericWorkload=true" } else { "" };
        self.spawn(
            "kube-controller-manager",
            &format!("--kubeconfig=controllers-kubeconfig --leader-elect=false --secure-port=0 --root-ca-file=server.crt \
             --service-account-private-key-file=server.key --flex-volume-plugin-dir=. \
             --controllers=*,-node-lifecycle-controller,-ttl-controller --kube-api-qps=100000 --kube-api-burst=100000 {gates}"),
        )
    }

    pub fn admin_kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    pub fn operator_kubeconfig(&self) -> PathBuf {
        self.folder.path().join("operator-kubeconfig")
    }

    pub fn router_kubeconfig(&self) -> PathBuf {
        self.folder.path().join("router-kubeconfig")
    }

    pub fn server_kubeconfig(&self) -> PathBuf {
        self.folder.path().join("server-kubeconfig")
    }

    pub fn check(&mut self) -> anyhow::Result<()> {
        self.processes.iter_mut().try_for_each(Process::check)
    }

    pub fn restart(&mut self, program: &str) -> anyhow::Result<()> {
        let at = self.processes.iter().position(|process| process.name == program);
        let at = at.ok_or_else(|| anyhow::anyhow!("the sandbox runs no {program}"))?;
        let (name, arguments) = (self.processes[at].name, self.processes[at].arguments.clone());
        drop(self.processes.remove(at));
        self.processes.insert(at, Process::start(name, &arguments, self.folder.path())?);
        Ok(())
    }

    fn spawn(&mut self, program: &'static str, flags: &str) -> anyhow::Result<()> {
        let flags: Vec<String> = flags.split_whitespace().map(Into::into).collect();
        self.processes.insert(0, Process::start(program, &flags, self.folder.path())?);
        Ok(())
    }

    fn write_credentials(&self, port: u16) -> anyhow::Result<()> {
        let file = |name: &str| self.folder.path().join(name);
        let server = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
        std::fs::write(file("server.crt"), server.cert.pem())?;
        std::fs::write(file("server.key"), server.signing_key.serialize_pem())?;
        let mut tokens = String::new();
        for (user, group, path) in [
            ("admin", "system:masters", self.admin_kubeconfig()),
            ("system:kube-controller-manager", "system:masters", file("controllers-kubeconfig")),
            (OPERATOR_USER, "system:serviceaccounts", self.operator_kubeconfig()),
            (ROUTER_USER, "system:serviceaccounts", self.router_kubeconfig()),
            (SERVER_USER, "system:serviceaccounts", self.server_kubeconfig()),
        ] {
            let mut secret = [0; 16];
            getrandom::fill(&mut secret).map_err(anyhow::Error::msg)?;
            let token = format!("{:032x}", u128::from_le_bytes(secret));
            tokens += &format!("{token},{user},{user},{group}\n");
            let cluster = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": ByteString(server.cert.pem().into())});
            let kubeconfig = json!({
                "apiVersion": "v1", "kind": "Config", "current-context": "sandbox",
                "clusters": [{"name": "sandbox", "cluster": cluster}],
                "users": [{"name": user, "user": {"token": token}}],
                "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": user}}],
            });
            std::fs::write(path, crate::yaml::document(&kubeconfig)?)?;
        }
        Ok(std::fs::write(file("tokens.csv"), tokens)?)
    }
}

/// That of the API server's program. 0 if it is missing, which starting it then explains.
fn minor_version() -> anyhow::Result<u32> {
    let output = Command::new("kube-apiserver").arg("--version").env("PATH", search_path()?).output();
    let text = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    Ok(text.split('.').nth(1).and_then(|minor| minor.parse().ok()).unwrap_or(0))
}

fn free_ports() -> std::io::Result<[u16; 3]> {
    let listen = || TcpListener::bind("127.0.0.1:0");
    let [a, b, c] = [listen()?, listen()?, listen()?];
    Ok([a.local_addr()?.port(), b.local_addr()?.port(), c.local_addr()?.port()])
}
