//! Bobbin against Hadoop's own CapacityScheduler, on the same scenario files. `docs/internals/conformance.md`
//! has the method.

#[path = "support/seeds.rs"]
mod seeds;
#[path = "support/shapes.rs"]
mod shapes;
mod conformance {
    pub mod answers;
    pub mod differences;
    pub mod generator;
    pub mod hadoop;
    pub mod imports;
    pub mod parallel;
    pub mod placements;
    pub mod preemption;
    pub mod rest;
    pub mod standing;
    pub mod tree;
    pub mod workload;
}

use std::collections::BTreeMap;

use conformance::answers::Answers;
use conformance::generator::Scenario;
use conformance::{
    answers, differences, generator, hadoop, imports, parallel, placements, preemption, standing,
};

/// Each line: a scenario, the files in `differences/` that show why, and every fact that differs.
const SET_ASIDE: &str = include_str!("conformance/set-aside.txt");

/// Java's flags for many short runs.
const QUICK_START: [&str; 2] = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

#[test]
#[ignore = "needs Java and Maven: make conformance"]
fn hadoop_answers_again() {
    let scenarios = (0..generator::COUNT).map(generator::scenario).chain(differences::scenarios());
    let files = scenarios.map(|Scenario { name, text }| (format!("{name}.yaml"), text));
    hadoop::record("Oracle", &QUICK_START, files, "conformance", answers::FILE.as_ref());
}

#[test]
#[ignore = "needs Java and Maven: make conformance"]
fn hadoop_loads_the_imported_files_again() {
    let files = imports::files().map(|Scenario { name, text }| (name, text));
    hadoop::record("Imports", &QUICK_START, files, "imports", imports::ANSWERS.as_ref());
}

#[test]
#[ignore = "needs Java and Maven: make conformance"]
fn hadoop_places_jobs_again() {
    let files = placements::cases().map(|Scenario { name, text }| (name, text));
    hadoop::record("Placements", &QUICK_START, files, "placements", placements::ANSWERS.as_ref());
}

#[test]
#[ignore = "needs Java and Maven: make conformance"]
fn hadoop_serves_its_rest_api_again() {
    conformance::rest::record();
}

#[test]
#[ignore = "needs Java and Maven: make conformance"]
fn hadoop_preempts_again() {
    let files = preemption::scenarios().map(|Scenario { name, text }| (format!("{name}.yaml"), text));
    hadoop::record("Preemption", &QUICK_START, files, "preemption", preemption::ANSWERS.as_ref());
}

#[test]
fn every_scenario_agrees_with_hadoop_or_differs_exactly_as_recorded() {
    let recorded: BTreeMap<&str, &str> = set_aside().map(|[name, _, facts]| (name, facts)).collect();
    let found = compare_all();
    let surprises: Vec<String> = found
        .iter()
        .filter(|(name, facts)| recorded.get(name.as_str()).unwrap_or(&"") != facts)
        .map(|(name, facts)| format!("{name} {}", if facts.is_empty() { "now agrees" } else { facts }))
        .collect();
    assert!(surprises.is_empty(), "set-aside.txt does not have these:\n{}", surprises.join("\n"));
    let agreed = found.values().filter(|facts| facts.is_empty()).count();
    let is_whole = seeds::chosen().is_none();
    assert!(
        !is_whole || agreed + recorded.len() == found.len(),
        "set-aside.txt names a scenario that is not generated"
    );
    println!("{agreed} of {} scenarios agree", found.len());
}

#[test]
fn what_is_set_aside_is_put_down_to_a_tested_difference() {
    let known: Vec<String> = differences::scenarios().map(|scenario| scenario.name).collect();
    let mut counts: BTreeMap<&str, u32> = BTreeMap::new();
    for [name, causes, facts] in set_aside() {
        for cause in causes.split(',') {
            assert!(known.iter().any(|name| name == cause), "differences/{cause}.yaml does not exist");
            assert!(facts.split("; ").any(|fact| is_symptom(fact, cause)), "{name} has no sign of {cause}");
            *counts.entry(cause).or_default() += 1;
        }
        for fact in facts.split("; ").filter(|fact| is_about_a_share(fact)) {
            assert!(causes.split(',').any(|cause| is_symptom(fact, cause)), "nothing explains {name} {fact}");
        }
    }
    println!("set aside: {counts:?}");
}

fn is_about_a_share(fact: &str) -> bool {
    fact.contains(" guarantee:") || fact.contains(" maximum:")
}

/// Whether a fact that differs is one that the difference changes directly.
fn is_symptom(fact: &str, cause: &str) -> bool {
    let figures: Vec<u64> = fact.split([' ', ',', '/']).filter_map(|word| word.parse().ok()).collect();
    match cause {
        "master-basis" => fact.contains(" master limit:") && (0..2).any(|at| figures[at] > figures[at + 2]),
        "active-users" | "user-yardstick" => fact.contains(" user limit:"),
        "exact-shares" => {
            let is_rounding = |at: usize| figures[at].abs_diff(figures[at + 2]) <= 2;
            is_about_a_share(fact) && is_rounding(0) && is_rounding(1)
        }
        _ => fact.contains(" standing:"),
    }
}

fn set_aside() -> impl Iterator<Item = [&'static str; 3]> {
    SET_ASIDE.lines().map(|line| line.splitn(3, ' ').collect::<Vec<_>>().try_into().unwrap())
}

/// The facts that differ, by scenario.
fn compare_all() -> BTreeMap<String, String> {
    let answers = Answers::read(answers::FILE);
    let compare = |seed: u64| {
        let scenario = generator::scenario(seed);
        let facts = answers::disagreements(&answers.of(&scenario), &standing::after(&scenario));
        (scenario.name, facts.join("; "))
    };
    parallel::each_seed(generator::COUNT, compare).into_iter().collect()
}
