//! The schedulers that are compared, as processes whose use of the machine can be read.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use bobbin::sandbox::{Sandbox, search_path};
use serde_json::json;
use tempfile::TempDir;
use tokio::process::{Child, Command};

/// Linux reports CPU time in these, whatever its own tick.
const TICKS_A_SECOND: f64 = 100.0;

#[derive(Clone, PartialEq)]
pub enum Contender {
    Bobbin,
    KubeScheduler,
    /// It is given an administrator's `KUBECONFIG`, and binds the pods that have its name as `schedulerName`.
    Peer {
        name: String,
        program: PathBuf,
    },
}

pub struct Running {
    child: Child,
    folder: TempDir,
}

impl Contender {
    pub fn all() -> Result<Vec<Self>> {
        let mut all = vec![Self::Bobbin, Self::KubeScheduler];
        for peer in std::env::var("PEERS").unwrap_or_default().split_terminator(',') {
            let (name, program) = peer.split_once('=').context("PEERS is NAME=PROGRAM,...")?;
            all.push(Self::Peer { name: name.into(), program: std::path::absolute(program)? });
        }
        Ok(all)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Bobbin => "bobbin",
            Self::KubeScheduler => "kube-scheduler",
            Self::Peer { name, .. } => name,
        }
    }

    pub fn start(&self, sandbox: &Sandbox) -> Result<Running> {
        let folder = TempDir::new()?;
        let (program, arguments, kubeconfig): (PathBuf, &[&str], PathBuf) = match self {
            Self::Bobbin => (
                env!("CARGO_BIN_EXE_bobbin").into(),
                &["operator", "--listen=127.0.0.1:0"],
                sandbox.operator_kubeconfig(),
            ),
            Self::KubeScheduler => {
                let config = json!({
                    "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
                    "clientConnection": {"kubeconfig": sandbox.kubeconfig(), "qps": 100_000, "burst": 100_000},
                    "leaderElection": {"leaderElect": false}, "profiles": [{"schedulerName": self.name()}],
                });
                fs::write(folder.path().join("config"), config.to_string())?;
                (self.name().into(), &["--config=config", "--secure-port=0"], sandbox.kubeconfig())
            }
            Self::Peer { program, .. } => (program.clone(), &[], sandbox.kubeconfig()),
        };
        let child = Command::new(program)
            .args(arguments)
            .envs([("PATH", search_path()?), ("KUBECONFIG", kubeconfig.into())])
            .current_dir(folder.path())
            .stdout(Stdio::null())
            .stderr(File::create(folder.path().join("log"))?)
            .kill_on_drop(true)
            .spawn()
            .with_context(|| format!("cannot start {}", self.name()))?;
        Ok(Running { child, folder })
    }
}

impl Running {
    pub fn cpu_seconds(&self) -> Result<f64> {
        let stat = self.report("stat")?;
        let after_name = stat.rsplit_once(')').context("no name in stat")?.1;
        let user_and_system = after_name.split_whitespace().skip(11).take(2).map(str::parse::<f64>);
        Ok(user_and_system.sum::<Result<f64, _>>()? / TICKS_A_SECOND)
    }

    /// The most that has been resident.
    pub fn mebibytes(&self) -> Result<f64> {
        let status = self.report("status")?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        Ok(peak.context("it has stopped")?.parse::<f64>()? / 1024.0)
    }

    /// Fails as soon as the scheduler stops, rather than waiting on it for ever.
    pub async fn during<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            outcome = work => outcome,
            status = self.child.wait() => {
                bail!("the scheduler stopped ({}): {}", status?, fs::read_to_string(self.folder.path().join("log"))?)
            }
        }
    }

    /// Cleanly, so that Bobbin gives up its Lease.
    pub async fn stop(mut self) -> Result<()> {
        Command::new("kill").arg(self.id()?.to_string()).status().await?;
        self.child.wait().await?;
        Ok(())
    }

    fn id(&self) -> Result<u32> {
        self.child.id().context("it has stopped")
    }

    fn report(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(format!("/proc/{}/{name}", self.id()?))?)
    }
}
