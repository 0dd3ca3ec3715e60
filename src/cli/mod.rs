//! The `bobbin` command.

mod client;
mod colour;
mod crds;
mod import;
mod operator;
mod replay;
mod replica;
mod reservations;
mod router;
mod sandbox;
mod server;
mod simulate;
mod table;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use futures::future::BoxFuture;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

/// As a shell reports Ctrl-C.
const INTERRUPTED: u8 = 130;
/// Enough that long answers leave one to record with.
const SERVER_THREADS: usize = 6;

/// Hadoop YARN's capacity scheduler as a Kubernetes operator.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    access: client::Access,
    /// When to use colour. With auto, only in a terminal and unless NO_COLOR is set
    #[arg(long, global = true, value_name = "WHEN", default_value_t, help_heading = "Options")]
    color: clap::ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Client(client::Command),
    /// Print the CustomResourceDefinitions
    Crds(crds::Args),
    /// Turn Hadoop's capacity-scheduler.xml or fair-scheduler.xml into Queues and a SchedulerConfig
    Import(import::Args),
    /// Run the scheduler, in a pod or against the current kubeconfig
    Operator(operator::Args),
    /// Play a trace or recorded history on an in-memory cluster, and print waits and utilisation
    Replay(replay::Args),
    /// Run the router, which places a hub's applications in its member clusters
    Router(router::Args),
    /// Run a throwaway control plane with simulated nodes and the operator
    Sandbox(sandbox::Args),
    /// Record history, and serve the pages and YARN's REST API to everyone who may see them
    Server(server::Args),
    /// Play manifests or a scenario on an in-memory cluster, and print how it went
    Simulate(simulate::Args),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let Cli { command, access, color } = Cli::parse();
    colour::choose(color);
    let outcome = match command {
        Command::Client(command) => serve("warn,kube_client=off", async |stop| {
            tokio::select! {
                outcome = client::run(command, access) => outcome,
                () = stop => Ok(ExitCode::from(INTERRUPTED)),
            }
        }),
        Command::Operator(args) => serve("info,kube_client=off", async |stop| {
            operator::run(args, access.config().await?, stop).await
        }),
        Command::Router(args) => {
            serve("info,kube_client=off", async |stop| router::run(args, access.config().await?, stop).await)
        }
        Command::Server(args) => serve_on(
            Builder::new_multi_thread().worker_threads(SERVER_THREADS),
            "info,kube_client=off,sqlx=error",
            async |stop| server::run(args, access.config().await?, stop).await,
        ),
        _ if access.is_given() => Err(anyhow::anyhow!(
            "this command uses no cluster, so it takes no namespace, context or kubeconfig"
        )),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "bobbin", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS).map_err(Into::into)
        }
        Command::Crds(args) => crds::run(args),
        Command::Import(args) => import::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Sandbox(args) => serve("warn,kube_client=off,sqlx=error", async |stop| {
            // Dropping the sandbox cleans up.
            tokio::select! {
                outcome = sandbox::run(args) => outcome,
                () = stop => Ok(ExitCode::SUCCESS),
            }
        }),
        Command::Simulate(args) => simulate::run(args),
    };
    outcome.unwrap_or_else(|error| {
        colour::error(&format!("{error:#}"));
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

fn serve(
    logs: &str,
    work: impl AsyncFnOnce(BoxFuture<'static, ()>) -> anyhow::Result<ExitCode>,
) -> anyhow::Result<ExitCode> {
    serve_on(&mut Builder::new_current_thread(), logs, work)
}

/// `work` is given the first SIGINT or SIGTERM to wait for.
fn serve_on(
    runtime: &mut Builder,
    logs: &str,
    work: impl AsyncFnOnce(BoxFuture<'static, ()>) -> anyhow::Result<ExitCode>,
) -> anyhow::Result<ExitCode> {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| logs.into());
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .with_writer(std::io::stderr)
        .with_ansi(anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never)
        .init();
    runtime.enable_all().build()?.block_on(async {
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
        <super::Cli as super::CommandFactory>::command().debug_assert();
    }
}
