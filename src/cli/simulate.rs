//! `bobbin simulate`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use serde_json::Value;

use crate::api::Quantity;
use crate::engine::Kind;
use crate::simulator::{Script, Simulation, Store};

#[derive(clap::Args)]
pub struct Args {
    /// YAML documents: manifests, and the events advance, patch, delete and expect
    file: PathBuf,
    /// Picks the simulated delays; the same seed gives the same run
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(Args { file, seed }: Args) -> anyhow::Result<ExitCode> {
    let name = file.display();
    let text = std::fs::read_to_string(&file).with_context(|| format!("cannot read {name}"))?;
    let mut simulation = Simulation::new(seed);
    simulation.is_audited = false;
    let played = Script::parse(&text).and_then(|script| script.play(&mut simulation));
    let unmet = played.with_context(|| name.to_string())?;
    let tables = [queues(&simulation.store), applications(&simulation.store)].map(|rows| table(&rows));
    super::print(&tables.join("\n"))?;
    for miss in &unmet {
        eprintln!("unmet: {name}: {miss}");
    }
    Ok(if unmet.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn queues(store: &Store) -> Vec<Vec<String>> {
    let mut rows = vec![heading("QUEUE PARTITION GUARANTEED MAXIMUM USED PENDING")];
    for (target, queue) in store.list(Kind::Queue) {
        let (name, partitions) = (target.key.name.to_string(), queue["status"]["partitions"].as_array());
        for partition in partitions.into_iter().flatten() {
            let amounts =
                ["guaranteed", "maximum", "used", "pending"].map(|field| amounts(&partition[field]));
            rows.push([name.clone(), cell(&partition["name"])].into_iter().chain(amounts).collect());
        }
        if partitions.is_none() {
            rows.push(vec![name, "-".into()]);
        }
    }
    rows
}

fn applications(store: &Store) -> Vec<Vec<String>> {
    let mut rows = vec![heading("APPLICATION QUEUE PHASE PENDING RUNNING SUCCEEDED FAILED REASON")];
    for (target, application) in store.list(Kind::Application) {
        let (key, status) = (&target.key, &application["status"]);
        let mut row =
            vec![format!("{}/{}", key.namespace, key.name), cell(&status["queue"]), cell(&status["phase"])];
        row.extend(
            ["pending", "running", "succeeded", "failed"].map(|count| cell(&status["containers"][count])),
        );
        let why = ["reason", "message"].into_iter().filter_map(|field| status[field].as_str());
        row.push(why.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(": "));
        rows.push(row);
    }
    rows
}

/// Without the resources that every node has and few containers ask for.
fn amounts(list: &Value) -> String {
    let shown = list.as_object().into_iter().flatten().filter_map(|(resource, amount)| {
        let amount = Quantity::from(amount.as_str()?);
        let units = amount.units().filter(|units| *units > 0)?;
        match resource.as_str() {
            "pods" | "ephemeral-storage" => None,
            "memory" if units > 1 << 20 => {
                Some(format!("memory={}", Quantity::from_bytes(units >> 20 << 20)))
            }
            _ => Some(format!("{resource}={amount}")),
        }
    });
    cell(&shown.collect::<Vec<_>>().join(",").into())
}

fn heading(names: &str) -> Vec<String> {
    names.split(' ').map(str::to_owned).collect()
}

fn cell(value: &Value) -> String {
    match value {
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => "-".into(),
    }
}

fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(String::len).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
