//! `bobbin operator`.

use std::process::ExitCode;

use anyhow::Context;
use tokio::net::TcpListener;

use crate::engine::Options;
use crate::operator::{self, Connection, Health};

const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";

#[derive(clap::Args)]
pub struct Args {
    /// Where to serve /healthz and /readyz: HOST:PORT, or :PORT for every interface
    /// [default: 127.0.0.1:8080, or any free port if that is taken]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// How many requests may be in flight to the API server
    #[arg(long, value_name = "COUNT", default_value_t = Options::default().write_pool as u16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    write_pool: u16,
    /// Do not create root.default on starting with no queues
    #[arg(long)]
    no_default_queue: bool,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = kube::Config::infer()
        .await
        .map_err(|error| anyhow::anyhow!("not in a pod, and no usable kubeconfig: {error}"))?;
    let candidates = match args.listen.as_deref() {
        Some(port) if port.starts_with(':') => vec![format!("[::]{port}"), format!("0.0.0.0{port}")],
        Some(address) => vec![address.to_owned()],
        None => vec![DEFAULT_ADDRESS.into(), "127.0.0.1:0".into()],
    };
    let listener = listen(&candidates)
        .await
        .with_context(|| format!("cannot listen on {}", args.listen.unwrap_or_default()))?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), cluster = %config.cluster_url, listen = %listener.local_addr()?, "starting");
    let options = Options { write_pool: args.write_pool.into(), default_queue: !args.no_default_queue };
    let health = Health::default();
    tokio::select! {
        never = operator::run(Connection::new(config)?, options, health.clone()) => match never {},
        served = health.serve(listener) => served.map(|()| ExitCode::FAILURE).context("cannot serve health"),
    }
}

/// On the first of the addresses that can be bound.
async fn listen(addresses: &[String]) -> std::io::Result<TcpListener> {
    let mut resolved = Vec::new();
    for address in addresses {
        resolved.extend(tokio::net::lookup_host(address).await?);
    }
    TcpListener::bind(resolved.as_slice()).await
}
