//! `bobbin signal`.

use anyhow::{Context, Result, ensure};
use kube::api::{AttachParams, DeleteParams};

use super::logs::newest;
use super::{Session, plainly};

#[derive(clap::Args)]
pub struct Args {
    application: String,
    /// master, an index, ASK/INDEX or a pod
    container: String,
    signal: Signal,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Signal {
    /// SIGQUIT to its first process, which a JVM answers in its log. The image needs sh
    ThreadDump,
    /// SIGTERM, and SIGKILL after its grace period. It counts as lost, and runs again
    Graceful,
    /// The same with a grace period of one second
    Forceful,
}

pub async fn run(session: &Session, Args { application, container, signal }: Args) -> Result<()> {
    let key = session.key(&application)?;
    let session = session.at_home(&key).await?;
    let pods = session.pods();
    let detail = session.detail(&session.read_with_pods(&key).await?.snapshot, &key)?;
    let pod = newest(&detail, &container)?.filter(|pod| ["Starting", "Running"].contains(&pod.state));
    let pod = pod.with_context(|| format!("{} has no container {container} running", key.name))?;
    let outcome = match signal {
        Signal::ThreadDump => {
            let params = AttachParams { container: pod.main.clone(), ..AttachParams::default() };
            let mut process = pods
                .exec(&pod.pod, ["sh", "-c", "kill -s QUIT 1"], &params)
                .await
                .map_err(plainly)
                .context("cannot run a command in it")?;
            let status = process.take_status().context("it gave no status")?.await.unwrap_or_default();
            ensure!(
                status.status.as_deref() == Some("Success"),
                "cannot signal it: {}",
                status.message.unwrap_or_default()
            );
            "was sent SIGQUIT"
        }
        Signal::Graceful | Signal::Forceful => {
            // With 0 the pod would be gone, and its room given away, before its container had stopped.
            let grace_period_seconds = matches!(signal, Signal::Forceful).then_some(1);
            pods.delete(&pod.pod, &DeleteParams { grace_period_seconds, ..DeleteParams::default() })
                .await
                .map_err(plainly)?;
            "is being stopped"
        }
    };
    Ok(crate::cli::print(&format!("{} {outcome}\n", pod.pod))?)
}
