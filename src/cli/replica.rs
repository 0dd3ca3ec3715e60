//! What `bobbin operator` and `bobbin router` have in common: an address, and a part in an election.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use crate::leadership;
use crate::operator::Health;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";

#[derive(clap::Args)]
#[group(id = "replica")]
pub struct Args {
    /// Where to serve /healthz, /readyz and /metrics: HOST:PORT, or :PORT for every interface
    /// [default: 127.0.0.1:8080, or any free port if that is taken]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// Where the Lease `bobbin` is. It must be the same for every operator and router in a cluster
    #[arg(long, value_name = "NAMESPACE", default_value = leadership::Options::NAMESPACE)]
    lease_namespace: String,
    /// How long a standby waits for a leader that has gone silent
    #[arg(long, value_name = "SECONDS", default_value_t = leadership::Options::SECONDS, value_parser = clap::value_parser!(u16).range(1..=3600))]
    lease_seconds: u16,
    /// How long one step may take before this replica counts as hung, stops renewing the Lease and fails /healthz
    #[arg(long, value_name = "SECONDS", default_value_t = leadership::Options::HANG_SECONDS, value_parser = clap::value_parser!(u16).range(1..=3600))]
    hang_seconds: u16,
}

impl Args {
    pub async fn start(self, config: &kube::Config) -> Result<(TcpListener, leadership::Options)> {
        let listener = match &self.listen {
            Some(address) => listen_on(address).await,
            None => listen(&[DEFAULT_ADDRESS.into(), "127.0.0.1:0".into()]).await,
        };
        let listener =
            listener.with_context(|| format!("cannot listen on {}", self.listen.unwrap_or_default()))?;
        // A container that is restarted keeps its host name, and must not take itself for the old process.
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "bobbin".into());
        let identity = format!("{host}_{:08x}", getrandom::u32().map_err(anyhow::Error::msg)?);
        tracing::info!(version = env!("CARGO_PKG_VERSION"), identity, cluster = %config.cluster_url, listen = %listener.local_addr()?, "starting");
        let lease = leadership::Options {
            namespace: self.lease_namespace,
            identity,
            seconds: self.lease_seconds,
            hang_timeout: Duration::from_secs(self.hang_seconds.into()),
        };
        Ok((listener, lease))
    }
}

pub async fn serve_during(
    health: Health,
    listener: TcpListener,
    work: impl Future<Output = ()>,
) -> Result<ExitCode> {
    tokio::select! {
        () = work => Ok(ExitCode::SUCCESS),
        served = health.serve(listener) => served.map(|()| ExitCode::FAILURE).context("cannot serve health"),
    }
}

/// `:PORT` is every interface.
pub async fn listen_on(address: &str) -> std::io::Result<TcpListener> {
    match address.starts_with(':') {
        true => listen(&[format!("[::]{address}"), format!("0.0.0.0{address}")]).await,
        false => listen(&[address.into()]).await,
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
