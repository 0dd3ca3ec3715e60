//! Schedulers at work through a real API server, on simulated nodes. docs/internals/performance.md has the method.
//!
//! Arguments pick the parts to run. `PEERS=NAME=PROGRAM,...` adds schedulers, `RUNS` says how often to
//! run each, and `SHRINK=10` makes everything a tenth of its size.

mod claims;
mod contender;
mod features;
#[path = "../support/figures.rs"]
mod figures;
mod latency;
mod manifests;
mod scale;
mod stage;
mod throughput;

use anyhow::{Result, bail};

use self::figures::Figures;

const PARTS: [&str; 7] = ["asks", "binding", "claims", "applications", "latency", "features", "scale"];

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

fn runs() -> usize {
    setting("RUNS", 3)
}

fn sized(full: usize) -> usize {
    full / setting("SHRINK", 1)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut parts: Vec<String> = std::env::args().skip(1).filter(|part| part != "--bench").collect();
    if parts.is_empty() {
        parts = PARTS.map(String::from).into();
    }
    for part in parts {
        let mut figures = Figures::default();
        match part.as_str() {
            "asks" => throughput::asks(&mut figures).await?,
            "binding" => throughput::binding(&mut figures).await?,
            "claims" => claims::measure(&mut figures).await?,
            "applications" => throughput::applications(&mut figures).await?,
            "latency" => latency::measure(&mut figures).await?,
            "features" => features::measure(&mut figures).await?,
            "scale" => scale::measure(&mut figures).await?,
            _ => bail!("{part} is not one of {PARTS:?}"),
        }
        println!("# {part}\n{figures}");
    }
    Ok(())
}
