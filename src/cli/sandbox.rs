//! `bobbin sandbox`.

use std::process::ExitCode;

use anyhow::Context;

use crate::sandbox::{Sandbox, search_path};
use crate::simulator::node;

#[derive(clap::Args)]
pub struct Args {
    /// How many simulated nodes to start with, each of 4 cpu and 16Gi
    #[arg(long, value_name = "COUNT", default_value_t = 5, value_parser = clap::value_parser!(u16).range(..=20_000))]
    nodes: u16,
    /// Leave the operator out, so that you can run your own
    #[arg(long)]
    no_operator: bool,
    /// Run this with KUBECONFIG set, then stop and exit as it did
    #[arg(last = true)]
    command: Vec<String>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut sandbox = Sandbox::start().await?;
    let zone = |number: u16| if number % 2 == 1 { "zone-a" } else { "zone-b" };
    sandbox
        .create_all(
            (1..=args.nodes).map(|number| {
                node(&format!("node-{number}"), &[("topology.kubernetes.io/zone", zone(number))])
            }),
        )
        .await?;
    sandbox.start_kubelets();
    if !args.no_operator {
        sandbox.start_operator().await?;
    }
    println!("export KUBECONFIG={}", sandbox.kubeconfig().display());
    let Some((program, arguments)) = args.command.split_first() else {
        eprintln!("The sandbox is ready, with {} nodes. Ctrl-C stops it and removes everything.", args.nodes);
        return Err(sandbox.failure().await);
    };
    let mut command = tokio::process::Command::new(program);
    command
        .args(arguments)
        .env("KUBECONFIG", sandbox.kubeconfig())
        .env("PATH", search_path()?)
        .kill_on_drop(true);
    tokio::select! {
        status = command.status() => {
            let code = status.with_context(|| format!("cannot run {program}"))?.code();
            Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
        }
        failure = sandbox.failure() => Err(failure),
    }
}
