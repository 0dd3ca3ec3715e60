//! `bobbin router`.

use std::process::ExitCode;

use super::replica;
use crate::federation::Service;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    replica: replica::Args,
    /// Let a member's kubeconfig run a command or read a file here. Whoever can write its Secret can then
    /// act as the router
    #[arg(long)]
    allow_local_credentials: bool,
}

pub async fn run(
    args: Args,
    config: kube::Config,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<ExitCode> {
    let (listener, lease) = args.replica.start(&config).await?;
    let router = Service::new(config, lease, args.allow_local_credentials)?;
    replica::serve_during(router.health(), listener, router.run(stop)).await
}
