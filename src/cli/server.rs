//! `bobbin server`.

use std::net::IpAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use http::HeaderName;
use ipnet::IpNet;

use super::replica::listen_on;
use crate::api;
use crate::server::{Authentication, Options, Server, TlsFiles, TrustedProxy};

#[derive(clap::Args)]
pub struct Args {
    /// Where to serve: HOST:PORT, or :PORT for every interface
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8088")]
    listen: String,
    /// sqlite://PATH, or for several replicas postgres://USER:PASSWORD@HOST/NAME
    #[arg(
        long,
        value_name = "URL",
        env = "BOBBIN_DATABASE",
        hide_env_values = true,
        default_value = "sqlite://bobbin.db"
    )]
    database: String,
    /// How long history is kept
    #[arg(long, value_name = "DURATION", default_value_t = api::Duration { millis: Options::RETENTION.as_millis() as u64 })]
    retention: api::Duration,
    /// Serve TLS with this certificate chain, in PEM. It is read again when it is renewed
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Let a request with no credentials read what this user may. It can never edit
    #[arg(long, value_name = "USER", value_parser = NonEmptyStringValueParser::new())]
    anonymous_as: Option<String>,
    /// Believe the user and groups that an authenticating proxy at this address or range gives in its headers
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',', value_parser = peers)]
    trusted_proxy: Vec<IpNet>,
    /// The header in which that proxy gives the user
    #[arg(long, value_name = "HEADER", default_value = "X-Remote-User", requires = "trusted_proxy")]
    proxy_user_header: HeaderName,
    /// The header in which that proxy gives the groups
    #[arg(long, value_name = "HEADER", default_value = "X-Remote-Group", requires = "trusted_proxy")]
    proxy_group_header: HeaderName,
    /// Given a hub, let a member's kubeconfig run a command or read a file
    #[arg(long)]
    allow_local_credentials: bool,
}

pub async fn run(args: Args, config: kube::Config, stop: impl Future<Output = ()>) -> Result<ExitCode> {
    // A large answer would otherwise leave its memory with the process.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    ensure!(args.retention.millis >= 1000, "--retention must be at least a second, and is usually months");
    let database = args.database.parse()?;
    let listener =
        listen_on(&args.listen).await.with_context(|| format!("cannot listen on {}", args.listen))?;
    let (address, cluster) = (listener.local_addr()?, config.cluster_url.clone());
    let tls = args.tls_cert.zip(args.tls_key).map(|(certificate, key)| TlsFiles { certificate, key });
    if tls.is_none() && !address.ip().is_loopback() {
        tracing::warn!("without --tls-cert, callers' tokens cross the network in the clear");
    }
    let url = format!("http{}://{address}/\n", if tls.is_some() { "s" } else { "" });
    let proxy = TrustedProxy {
        peers: args.trusted_proxy,
        user_header: args.proxy_user_header,
        group_header: args.proxy_group_header,
    };
    let options = Options {
        database,
        retention: Duration::from_millis(args.retention.millis),
        authentication: Authentication {
            proxy: Some(proxy),
            anonymous_as: args.anonymous_as,
            is_on_loopback: address.ip().is_loopback(),
        },
        tls,
        may_use_host: args.allow_local_credentials,
    };
    let server = Server::open(config, options).await?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), %cluster, listen = %address, "starting");
    super::print(&url)?;
    server.run(listener, stop).await;
    Ok(ExitCode::SUCCESS)
}

fn peers(text: &str) -> Result<IpNet, &'static str> {
    let peers = text.trim().parse().or_else(|_| text.trim().parse::<IpAddr>().map(IpNet::from));
    match peers {
        Ok(peers) if peers.prefix_len() == 0 => Err("that would let anyone be any user: name the proxy"),
        outcome => outcome.map_err(|_| "give an IP address, or a range such as 10.0.3.0/24"),
    }
}
