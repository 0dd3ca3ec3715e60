//! Other projects' operators, each as a process beside a cluster, with its real CRDs and webhooks.
//! `scripts/install-frameworks` builds them.

#![allow(dead_code, reason = "the sandbox and real nodes each run some of them")]

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use k8s_openapi::ByteString;
use serde_json::{Value, json};
use tempfile::TempDir;

const POD_GROUP_CRDS: [&str; 2] = [
    "volcano/config/crd/volcano/bases/scheduling.volcano.sh_podgroups.yaml",
    "scheduler-plugins/config/crd/bases/scheduling.x-k8s.io_podgroups.yaml",
];

/// Stopped when dropped, and its webhooks removed.
pub struct Peer {
    kubeconfig: PathBuf,
    folder: TempDir,
    processes: Vec<Child>,
    has_webhooks: bool,
}

pub fn frameworks(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("FRAMEWORKS").expect("`make frameworks` sets FRAMEWORKS")).join(path)
}

/// A file of `examples/frameworks/`, with each `(old, new)` of its text.
#[track_caller]
pub fn example(file: &str, changes: &[(&str, &str)]) -> String {
    let text = fs::read_to_string(format!("examples/frameworks/{file}")).unwrap();
    changes.iter().fold(text, |text, (old, new)| {
        assert!(text.contains(old), "{file} has no {old:?}");
        text.replace(old, new)
    })
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Peer {
    /// `scheduler` is KubeRay's name for a batch scheduler.
    pub fn ray(kubeconfig: &Path, scheduler: &str) -> Self {
        let flags = "--enable-leader-election=false --metrics-addr=0 --health-probe-bind-address=0 --use-kubernetes-proxy";
        Self::with_crds(kubeconfig, &["ray/config/crd/bases"])
            .run("ray", &format!("{flags} --batch-scheduler={scheduler}"))
    }

    pub fn spark(kubeconfig: &Path) -> Self {
        let (peer, port) =
            (Self::with_crds(kubeconfig, &["spark/config/crd/bases"]).with_certificate(), free_port());
        peer.kubectl("delete secret peer --namespace=default --ignore-not-found");
        peer.kubectl(
            "create secret generic peer --namespace=default --from-file=tls.key,tls.crt,ca.crt=tls.crt",
        );
        let certificate = "--enable-cert-manager --webhook-secret-name=peer --webhook-secret-namespace=default --webhook-cert-dir=.";
        peer.run("spark", "controller start --health-probe-bind-address=0 --enable-batch-scheduler --kube-scheduler-names=bobbin")
            .run("spark", &format!("webhook start --health-probe-bind-address=0 --webhook-port={port} {certificate}"))
            .with_webhooks("spark/config/webhook/manifests.yaml", port, "sparkoperator.k8s.io/launched-by-spark-operator")
    }

    pub fn jobset(kubeconfig: &Path) -> Self {
        let port = free_port();
        Self::with_crds(kubeconfig, &["jobset/config/components/crd/bases"])
            .with_configuration(port, json!({"apiVersion": "config.jobset.x-k8s.io/v1alpha1"}))
            .run("jobset", "--config=configuration.json")
            .with_webhooks(
                "jobset/config/components/webhook/manifests.yaml",
                port,
                "jobset.sigs.k8s.io/jobset-name",
            )
    }

    pub fn leader_worker_set(kubeconfig: &Path) -> Self {
        let port = free_port();
        let own = json!({"apiVersion": "config.lws.x-k8s.io/v1alpha1", "gangSchedulingManagement": {"schedulerProvider": "volcano"}});
        Self::with_crds(kubeconfig, &["lws/config/crd/bases"])
            .with_configuration(port, own)
            .run("lws", "--config=configuration.json")
            .with_webhooks("lws/config/webhook/manifests.yaml", port, "leaderworkerset.sigs.k8s.io/name")
    }

    pub fn mpi(kubeconfig: &Path) -> Self {
        Self::with_crds(kubeconfig, &["mpi/manifests/base/kubeflow.org_mpijobs.yaml"])
            .run("mpi", "--gang-scheduling=bobbin --lock-namespace=default")
    }

    /// With its simulated provider, which makes Node objects and nothing behind them.
    pub fn karpenter(kubeconfig: &Path) -> Self {
        let ports = format!("--metrics-port={} --health-probe-port={}", free_port(), free_port());
        Self::with_crds(kubeconfig, &["karpenter/pkg/apis/crds", "karpenter/kwok/apis/crds"])
            .run("karpenter", &format!("--disable-leader-election {ports}"))
    }

    fn with_crds(kubeconfig: &Path, crds: &[&str]) -> Self {
        let peer = Self {
            kubeconfig: kubeconfig.into(),
            folder: TempDir::new().unwrap(),
            processes: Vec::new(),
            has_webhooks: false,
        };
        let files: String = crds
            .iter()
            .chain(&POD_GROUP_CRDS)
            .map(|path| format!(" -f {}", frameworks("source").join(path).display()))
            .collect();
        peer.kubectl(&format!("apply --server-side --force-conflicts{files}"));
        peer.kubectl("wait --for=condition=Established crd --all");
        peer
    }

    /// The Spark operator takes only an RSA key, in its oldest form.
    fn with_certificate(self) -> Self {
        self.tool("openssl", "genrsa -traditional -out tls.key 2048");
        self.tool(
            "openssl",
            "req -x509 -key tls.key -out tls.crt -subj /CN=peer -addext subjectAltName=IP:127.0.0.1",
        );
        self
    }

    fn with_configuration(self, port: u16, mut configuration: Value) -> Self {
        let common = json!({
            "kind": "Configuration", "internalCertManagement": {"enable": false}, "leaderElection": {"leaderElect": false},
            "webhook": {"host": "127.0.0.1", "port": port, "certDir": "."}, "metrics": {"bindAddress": "0"}, "health": {"healthProbeBindAddress": "0"},
        });
        json_patch::merge(&mut configuration, &common);
        fs::write(self.folder.path().join("configuration.json"), configuration.to_string()).unwrap();
        self.with_certificate()
    }

    /// Points the project's own webhooks at its process. Those for pods see only the pods that have `label`.
    fn with_webhooks(mut self, manifests: &str, port: u16, label: &str) -> Self {
        let deadline = Instant::now() + Duration::from_secs(60);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(Instant::now() < deadline, "its webhooks were not served");
            std::thread::sleep(Duration::from_millis(100));
        }
        let authority = ByteString(fs::read(self.folder.path().join("tls.crt")).unwrap());
        let mut objects =
            bobbin::yaml::documents(&fs::read_to_string(frameworks("source").join(manifests)).unwrap())
                .unwrap();
        for object in &mut objects {
            object["metadata"] = json!({"name": "peer"});
            for hook in object["webhooks"].as_array_mut().unwrap() {
                let url = format!(
                    "https://127.0.0.1:{port}{}",
                    hook["clientConfig"]["service"]["path"].as_str().unwrap()
                );
                if url.ends_with("-v1-pod") {
                    hook["objectSelector"] =
                        json!({"matchExpressions": [{"key": label, "operator": "Exists"}]});
                }
                hook["clientConfig"] = json!({"url": url, "caBundle": authority});
            }
        }
        fs::write(
            self.folder.path().join("webhooks.json"),
            json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
        )
        .unwrap();
        self.has_webhooks = true;
        self.kubectl("create -f webhooks.json");
        self
    }

    fn run(mut self, program: &str, flags: &str) -> Self {
        let server = self.kubectl("config view --minify -o jsonpath={.clusters[0].cluster.server}");
        let (host, port) = server.trim_start_matches("https://").rsplit_once(':').unwrap();
        let log = File::options().append(true).create(true).open(self.folder.path().join("log")).unwrap();
        let mut command = self.command(frameworks("bin").join(program), flags);
        // The Spark operator runs spark-submit, and tells it the server by the variables that a pod would have.
        command
            .env("SPARK_HOME", frameworks("python/pyspark"))
            .env("KUBERNETES_SERVICE_HOST", host)
            .env("KUBERNETES_SERVICE_PORT", port);
        self.processes.push(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
        self
    }

    #[track_caller]
    fn kubectl(&self, arguments: &str) -> String {
        self.tool("kubectl", arguments)
    }

    #[track_caller]
    fn tool(&self, program: &str, arguments: &str) -> String {
        let output = self.command(program.into(), arguments).output().expect(program);
        assert!(
            output.status.success(),
            "{program} {arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn command(&self, program: PathBuf, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.folder.path())
            .env("KUBECONFIG", &self.kubeconfig)
            .stdin(Stdio::null());
        command
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        if self.has_webhooks {
            drop(self.command("kubectl".into(), "delete -f webhooks.json").output());
        }
        for process in &mut self.processes {
            drop(process.kill().and_then(|()| process.wait()));
        }
        if std::thread::panicking() {
            let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
            log.lines().rev().take(20).collect::<Vec<_>>().iter().rev().for_each(|line| eprintln!("{line}"));
        }
    }
}
