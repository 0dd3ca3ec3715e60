//! The `bobbin` command.

mod crds;
mod import;
mod operator;
mod sandbox;
mod simulate;

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use futures::future::BoxFuture;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

/// Hadoop YARN's capacity scheduler as a Kubernetes operator.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print the CustomResourceDefinitions
    Crds(crds::Args),
    /// Turn Hadoop's capacity-scheduler.xml into Queues and a SchedulerConfig
    Import(import::Args),
    /// Run the scheduler, in a pod or against the current kubeconfig
    Operator(operator::Args),
    /// Run a throwaway control plane with simulated nodes and the operator
    Sandbox(sandbox::Args),
    /// Play a scenario file on an in-memory cluster, and print how it ends
    Simulate(simulate::Args),
}

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Crds(args) => crds::run(args),
        Command::Import(args) => import::run(args),
        Command::Operator(args) => {
            serve("info,kube_client=off", async |stop| operator::run(args, stop).await)
        }
        Command::Sandbox(args) => serve("warn,kube_client=off", async |stop| {
            // Dropping the sandbox cleans up.
            tokio::select! {
                outcome = sandbox::run(args) => outcome,
                () = stop => Ok(ExitCode::SUCCESS),
            }
        }),
        Command::Simulate(args) => simulate::run(args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

/// A reader that has seen enough, such as `head`, is no error.
fn print(text: &str) -> std::io::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// `work` is given the first SIGINT or SIGTERM to wait for.
fn serve(
    logs: &str,
    work: impl AsyncFnOnce(BoxFuture<'static, ()>) -> anyhow::Result<ExitCode>,
) -> anyhow::Result<ExitCode> {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| logs.into());
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let stop = async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        };
        work(Box::pin(stop)).await
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_are_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
