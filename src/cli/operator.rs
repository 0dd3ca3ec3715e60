//! `bobbin operator`.

use std::process::ExitCode;

use anyhow::Context;
use tokio::net::TcpListener;

use crate::engine::Options;
use crate::operator::Operator;
use crate::{api, leadership};

const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";

#[derive(clap::Args)]
pub struct Args {
    /// Where to serve /healthz, /readyz and /metrics: HOST:PORT, or :PORT for every interface
    /// [default: 127.0.0.1:8080, or any free port if that is taken]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// How many requests may be in flight to the API server
    #[arg(long, value_name = "COUNT", default_value_t = Options::default().write_pool as u16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    write_pool: u16,
    /// Do not create root.default on starting with no queues
    #[arg(long)]
    no_default_queue: bool,
    /// Where the Lease `bobbin` is. It must be the same for every operator in a cluster
    #[arg(long, value_name = "NAMESPACE", default_value = leadership::Options::NAMESPACE)]
    lease_namespace: String,
    /// How long a standby waits for a leader that has gone silent
    #[arg(long, value_name = "SECONDS", default_value_t = leadership::Options::SECONDS, value_parser = clap::value_parser!(u16).range(1..=3600))]
    lease_seconds: u16,
    /// How long after a change the books are checked against the pods
    #[arg(long, value_name = "DURATION", default_value_t = api::Duration { millis: Options::default().audit_interval })]
    audit_interval: api::Duration,
}

pub async fn run(
    args: Args,
    config: kube::Config,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<ExitCode> {
    let candidates = match args.listen.as_deref() {
        Some(port) if port.starts_with(':') => vec![format!("[::]{port}"), format!("0.0.0.0{port}")],
        Some(address) => vec![address.to_owned()],
        None => vec![DEFAULT_ADDRESS.into(), "127.0.0.1:0".into()],
    };
    let listener = listen(&candidates)
        .await
        .with_context(|| format!("cannot listen on {}", args.listen.unwrap_or_default()))?;
    // A container that is restarted keeps its host name, and must not take itself for the old process.
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "bobbin".into());
    let identity = format!("{host}_{:08x}", getrandom::u32().map_err(anyhow::Error::msg)?);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), identity, cluster = %config.cluster_url, listen = %listener.local_addr()?, "starting");
    let options = Options {
        identity: identity.as_str().into(),
        write_pool: args.write_pool.into(),
        default_queue: !args.no_default_queue,
        audit_interval: args.audit_interval.millis,
    };
    let lease =
        leadership::Options { namespace: args.lease_namespace, identity, seconds: args.lease_seconds };
    let operator = Operator::new(config, options, lease)?;
    let health = operator.health();
    tokio::select! {
        () = operator.run(stop) => Ok(ExitCode::SUCCESS),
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
