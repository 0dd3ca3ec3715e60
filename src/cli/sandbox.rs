//! `bobbin sandbox`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use futures::FutureExt;

use crate::sandbox::{Federation, Sandbox, search_path};
use crate::simulator::node;

#[derive(clap::Args)]
pub struct Args {
    /// How many simulated nodes to start with, each of 4 cpu and 16Gi
    #[arg(long, value_name = "COUNT", default_value_t = 5, value_parser = clap::value_parser!(u16).range(..=20_000))]
    nodes: u16,
    /// Start a hub with the router, and this many members that each have --nodes and the operator
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u8).range(1..=8))]
    members: Option<u8>,
    /// Leave the operator out, or with --members the router, so that you can run your own
    #[arg(long)]
    no_operator: bool,
    /// Leave out the server that records history
    #[arg(long)]
    no_server: bool,
    /// Run this with KUBECONFIG set, then stop and exit as it did
    #[arg(last = true)]
    command: Vec<String>,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let Some(members) = args.members else {
        let mut sandbox = Sandbox::start().await?;
        populate(&mut sandbox, args.nodes, "", !args.no_operator).await?;
        start_server(&mut sandbox, &args).await?;
        return stay(&args, &sandbox.kubeconfig(), vec![&mut sandbox]).await;
    };
    let mut federation = Federation::start(members.into()).await?;
    for (index, member) in federation.members.iter_mut().enumerate() {
        populate(member, args.nodes, &format!("{}-", Federation::member_name(index)), true).await?;
    }
    federation.join_members().await?;
    if !args.no_operator {
        federation.start_router().await?;
    }
    start_server(&mut federation.hub, &args).await?;
    let kubeconfig = federation.kubeconfig();
    stay(&args, &kubeconfig, federation.members.iter_mut().chain([&mut federation.hub]).collect()).await
}

async fn populate(sandbox: &mut Sandbox, nodes: u16, prefix: &str, has_operator: bool) -> Result<()> {
    let zone = |number: u16| format!("{prefix}zone-{}", if number % 2 == 1 { "a" } else { "b" });
    let each = (1..=nodes).map(|number| {
        node(&format!("{prefix}node-{number}"), &[("topology.kubernetes.io/zone", &zone(number))])
    });
    sandbox.create_all(each).await?;
    sandbox.start_kubelets();
    if has_operator { sandbox.start_operator().await } else { Ok(()) }
}

async fn start_server(sandbox: &mut Sandbox, args: &Args) -> Result<()> {
    if !args.no_server {
        eprintln!("The pages and YARN's REST API are at {}", sandbox.start_server().await?);
    }
    Ok(())
}

/// Until the command ends, or some part fails.
async fn stay(args: &Args, kubeconfig: &Path, sandboxes: Vec<&mut Sandbox>) -> Result<ExitCode> {
    let failure =
        futures::future::select_all(sandboxes.into_iter().map(|sandbox| sandbox.failure().boxed_local()));
    println!("export KUBECONFIG={}", kubeconfig.display());
    let Some((program, arguments)) = args.command.split_first() else {
        let each = args.members.map(|members| format!(" in each of {members} members")).unwrap_or_default();
        eprintln!(
            "The sandbox is ready, with {} nodes{each}. Ctrl-C stops it and removes everything.",
            args.nodes
        );
        return Err(failure.await.0);
    };
    let mut command = tokio::process::Command::new(program);
    command.args(arguments).env("KUBECONFIG", kubeconfig).env("PATH", search_path()?).kill_on_drop(true);
    tokio::select! {
        status = command.status() => {
            let code = status.with_context(|| format!("cannot run {program}"))?.code();
            Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
        }
        (failure, ..) = failure => Err(failure),
    }
}
