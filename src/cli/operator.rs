//! `bobbin operator`.

use std::process::ExitCode;

use super::replica;
use crate::api;
use crate::engine::Options;
use crate::operator::Operator;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    replica: replica::Args,
    /// How many requests may be in flight to the API server
    #[arg(long, value_name = "COUNT", default_value_t = Options::default().write_pool as u16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    write_pool: u16,
    /// Do not create root.default on starting with no queues
    #[arg(long)]
    no_default_queue: bool,
    /// How long after a change the books are checked against the pods
    #[arg(long, value_name = "DURATION", default_value_t = api::Duration { millis: Options::default().audit_interval })]
    audit_interval: api::Duration,
}

pub async fn run(
    args: Args,
    config: kube::Config,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<ExitCode> {
    // By default the allocator keeps freed memory for a second, or for good once all is idle. That adds up to a third to the peak.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    let (listener, lease) = args.replica.start(&config).await?;
    let options = Options {
        identity: lease.identity.as_str().into(),
        write_pool: args.write_pool.into(),
        default_queue: !args.no_default_queue,
        audit_interval: args.audit_interval.millis,
        ..Options::default()
    };
    let operator = Operator::new(config, options, lease)?;
    replica::serve_during(operator.health(), listener, operator.run(stop)).await
}
