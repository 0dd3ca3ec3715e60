//! No tenant can stall the scheduler, or fill its memory. Steps and bytes are counted, so any machine gives the same result.
//!
//! `benches/tenants.rs` times the same cases at ten times the size. `SEEDS=0..500` tries more generated tenants.

#[path = "hostile/cases.rs"]
mod cases;
#[path = "hostile/generator.rs"]
mod generator;
#[expect(dead_code, reason = "the scenarios use the rest")]
#[path = "support/manifests.rs"]
mod manifests;
#[path = "support/seeds.rs"]
mod seeds;
#[path = "hostile/stage.rs"]
mod stage;

use std::cell::Cell;

use bobbin::scheduler::{STEPS_PER_MILLI, Steps};

use cases::CASES;
use stage::Stage;

const NODES: u32 = 100;
const SECONDS: u64 = 5;

thread_local!(static ALLOCATED: Cell<u64> = Cell::default());

/// What a tenant has cost.
#[derive(Debug)]
struct Bill {
    steps: u64,
    longest_call: u64,
    /// All that the engine has allocated, which shows work that counts no steps.
    allocated: u64,
    /// What the engine holds at the end.
    kept: u64,
    /// The size as JSON of the tenant's objects, its pods included.
    stored: u64,
    quiet_wait: u64,
}

fn stopwatch(call: &mut dyn FnMut() -> Steps) -> u64 {
    let mut steps = 0;
    ALLOCATED.set(ALLOCATED.get() + allocation_counter::measure(|| steps = call()).bytes_total);
    stage::count(steps * 1000 / STEPS_PER_MILLI, steps)
}

fn bill(apply: impl FnOnce(&mut Stage)) -> Bill {
    let mut stage = Stage::new(NODES, stopwatch);
    ALLOCATED.set(0);
    apply(&mut stage);
    let outcome = stage.play(SECONDS);
    Bill {
        steps: outcome.work.steps,
        longest_call: outcome.work.longest / 1000,
        allocated: ALLOCATED.get(),
        stored: stage.bytes_stored_by("noisy"),
        quiet_wait: outcome.mean_wait(),
        kept: allocation_counter::measure(|| stage.simulation.kill_operator()).bytes_current.unsigned_abs(),
    }
}

/// What is wrong with a bill, beside that of a cluster with no noisy tenant.
fn faults(bill: &Bill, alone: &Bill) -> Vec<&'static str> {
    let checks = [
        (bill.longest_call <= 100, "one call takes more than 100 ms of steps"),
        (bill.quiet_wait <= 2 * alone.quiet_wait, "the quiet tenant waits more than twice as long"),
        (bill.kept <= 2 * alone.kept + 10 * bill.stored, "memory is out of proportion to the objects"),
    ];
    checks.into_iter().filter(|(holds, _)| !holds).map(|(_, fault)| fault).collect()
}

/// These take long, so `make check` leaves them out.
mod floods {
    use super::*;

    #[test]
    fn each_known_case_is_cheap_and_ten_times_the_size_costs_at_most_fifteen_times_as_much() {
        let (alone, mut found) = (bill(|_| {}), Vec::new());
        for case in CASES {
            let [small, large] =
                [100, 10].map(|part| bill(|stage| (case.apply)(stage, case.size.div_ceil(part))));
            let mut faults = faults(&large, &alone);
            let has_grown = |cost: fn(&Bill) -> u64| cost(&large) > 15 * cost(&small);
            if has_grown(|bill| bill.steps) || has_grown(|bill| bill.allocated) || has_grown(|bill| bill.kept)
            {
                faults.push("its cost grows faster than its size");
            }
            println!("{}: {large:?}", case.name);
            found.extend(faults.into_iter().map(|fault| format!("{}: {fault}", case.name)));
        }
        assert!(found.is_empty(), "{found:#?}\nalone: {alone:?}");
    }

    #[test]
    fn generated_tenants_neither_delay_another_nor_fill_the_memory() {
        let (alone, mut found) = (bill(|_| {}), Vec::new());
        for seed in seeds::chosen().unwrap_or(0..20) {
            let mut what = String::new();
            let bill = bill(|stage| what = generator::apply(stage, seed));
            println!("seed {seed}: {bill:?}; {what}");
            found.extend(faults(&bill, &alone).into_iter().map(|fault| format!("seed {seed}: {fault}")));
        }
        assert!(found.is_empty(), "{found:#?}\nalone: {alone:?}");
    }
}
