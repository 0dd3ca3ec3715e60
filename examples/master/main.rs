//! A master that runs one shell command on many workers. `application.yaml` submits it.

use std::process::ExitCode;

use bobbin::api::{AskTerms, FinalStatus, Quantity, ResourceList};
use bobbin::master::{Event, Master, Outcome, Registration};
use clap::Parser;
use serde_json::json;

#[derive(Parser)]
struct Job {
    #[arg(long)]
    workers: u32,
    #[arg(long, default_value = "busybox:1")]
    image: String,
    #[arg(long, default_value = "100m", value_parser = str::parse::<Quantity>)]
    cpu: Quantity,
    #[arg(long, default_value = "32Mi", value_parser = str::parse::<Quantity>)]
    memory: Quantity,
    /// NAME=VALUE, for each worker
    #[arg(long, value_parser = variable)]
    env: Vec<(String, String)>,
    /// A ConfigMap, whose files appear in /files
    #[arg(long)]
    files: String,
    command: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<ExitCode> {
    let job = Job::parse();
    let (master, mut events) = Master::in_pod().await?;
    let Registration { attempt, kept, .. } = master.registration();
    println!("Attempt {attempt}, with {} containers kept.", kept.len());
    master.ask("workers", job.terms(master.registration())).await?;

    let (mut completed, mut failed) = (0, 0);
    while completed < job.workers {
        let Some(event) = events.next().await else { return Ok(ExitCode::FAILURE) };
        println!("{event:?}");
        match event {
            // Bobbin asks for a lost container again by itself.
            Event::Ended { outcome: Outcome::RunsAgain, .. } => {}
            Event::Ended { outcome, .. } => {
                (completed, failed) = (completed + 1, failed + u32::from(outcome == Outcome::Failed));
                master.report_progress(completed, job.workers).await?;
            }
            _ => {}
        }
    }
    let status = if failed == 0 { FinalStatus::Succeeded } else { FinalStatus::Failed };
    master
        .finish(
            status,
            &format!("Workers: {} in total, {completed} completed, {failed} failed.", job.workers),
        )
        .await?;
    Ok(ExitCode::SUCCESS)
}

impl Job {
    fn terms(&self, cluster: &Registration) -> AskTerms {
        let wanted =
            ResourceList::from([("cpu".into(), self.cpu.clone()), ("memory".into(), self.memory.clone())]);
        let container = json!({
            "name": "main", "image": self.image, "command": ["sh", "-c", self.command],
            "env": self.env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect::<Vec<_>>(),
            "resources": {"requests": cluster.clamp(wanted)},
            "volumeMounts": [{"name": "files", "mountPath": "/files"}],
        });
        let volume = json!({"name": "files", "configMap": {"name": self.files}});
        let spec =
            json!({"terminationGracePeriodSeconds": 2, "containers": [container], "volumes": [volume]});
        AskTerms::new(self.workers, json!({"spec": spec}).into())
    }
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}
