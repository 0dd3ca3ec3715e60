//! Bobbin and the real kube-scheduler judge the same seeded pods against the same cluster, node by node.
//! `docs/internals/conformance.md` gives the method.

#[path = "support/seeds.rs"]
mod seeds;
mod agreement {
    pub mod claims;
    pub mod cluster;
    pub mod coverage;
    pub mod devices;
    pub mod dice;
    pub mod engine;
    pub mod oracle;
    pub mod pods;
    pub mod state;
    pub mod volumes;
}

use std::collections::BTreeSet;

use agreement::cluster::{Cluster, name};
use agreement::coverage::{self, Constraint, Coverage};
use agreement::oracle::{Oracle, Verdict};
use agreement::state::State;
use agreement::{engine, volumes};
use bobbin::engine::Kind;
use serde_json::Value;

const QUICK: std::ops::Range<u64> = 0..7;

#[tokio::test(flavor = "multi_thread")]
async fn bobbin_and_kube_scheduler_agree_on_which_nodes_a_pod_fits() {
    compare(State::new, coverage::OF_PODS).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn bobbin_and_kube_scheduler_agree_on_which_nodes_have_devices_for_a_pod() {
    compare(State::of_devices, coverage::OF_DEVICES).await;
}

async fn compare(state_of: fn(u64) -> State, constraints: &'static [Constraint]) {
    let seeds = seeds::chosen().unwrap_or(QUICK);
    let mut cluster = Cluster::start().await;
    let oracle = Oracle::new(&cluster).await;
    let (mut coverage, mut disagreements) = (Coverage::new(constraints), 0);
    for seed in seeds.clone() {
        let state = state_of(seed);
        let stored = cluster.set_up(&state).await;
        let verdicts = oracle.judge(&cluster, &state.probes).await;
        let mut disagree = |probe: &Value, verdict: &Verdict, bobbin: String| {
            disagreements += 1;
            println!(
                "SEEDS={seed}..{}: {probe}\n  kube-scheduler: {}\n  {bobbin}",
                seed + 1,
                verdict.message
            );
        };
        let mut all: Vec<_> =
            state.probes.iter().zip(&verdicts).filter(|(_, verdict)| !verdict.is_abandoned).collect();
        for &(probe, verdict) in &all {
            for node in stored[&Kind::Node].iter().map(name) {
                let own = engine::judge(&stored, name(probe), node);
                if own.is_ok() != verdict.fits.contains(node) {
                    disagree(probe, verdict, format!("Bobbin, for {node}: {own:?}"));
                }
            }
            coverage.count(&state, probe, verdict);
        }

        // The whole operator, with every node on offer, on one pod that fits and one that does not.
        cluster.hand_to_operator().await;
        let mut seen = BTreeSet::new();
        fastrand::Rng::with_seed(seed).shuffle(&mut all);
        for (probe, verdict) in all {
            if !volumes::has_any(probe) && seen.insert(verdict.fits.is_empty()) {
                let own = cluster.place(probe).await;
                if own.as_ref().map_or(!verdict.fits.is_empty(), |node| !verdict.fits.contains(node)) {
                    disagree(probe, verdict, format!("The operator: {own:?}"));
                }
                coverage.live += 1;
            }
        }
        cluster.clear().await;
    }
    println!("{} states, {coverage}", seeds.end - seeds.start);
    assert_eq!(disagreements, 0, "the schedulers disagree");
    if seeds.start == QUICK.start && seeds.end >= QUICK.end {
        assert!(coverage.verdicts() >= 1000);
        assert_eq!(coverage.gaps(), [""; 0], "these were not seen both to fit and to be refused");
    }
}
