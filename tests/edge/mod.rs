//! What only a real API server and the real programs can show.

mod add_ons;
mod admission;
mod chart;
pub mod cli;
mod command;
pub mod enforcement;
mod forecasts;
pub mod identity;
mod import;
mod kubectl;
mod least_privilege;
mod library;
mod manuals;
mod monitoring;
mod quarantine;
mod reservations;
mod resizing;
mod stored;
mod validation;
mod versions;
mod volumes;
mod workloads;

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::Cluster;

/// The tool's output if it succeeds, else its error.
pub fn run(c: &Cluster, tool: &str, arguments: &str, input: &str) -> Result<String, String> {
    let mut child = Command::new(tool)
        .args(["--namespace", &c.namespace()])
        .args(arguments.split_whitespace())
        .env("KUBECONFIG", &crate::KUBECONFIGS.get().unwrap()[0])
        .env("KUBECACHEDIR", crate::KUBECONFIGS.get().unwrap()[0].with_file_name("cache"))
        .env("PATH", bobbin::sandbox::search_path().unwrap())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {tool}, which `make tools` installs: {error}"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[track_caller]
pub fn kubectl(c: &Cluster, arguments: &str) -> String {
    run(c, "kubectl", arguments, "").unwrap()
}

#[track_caller]
fn refused(outcome: Result<impl std::fmt::Debug, String>, why: &str) {
    assert!(outcome.as_ref().is_err_and(|error| error.contains(why)), "{outcome:?}");
}

fn apply(c: &Cluster, kind: &str, name: &str, spec: &str) -> Result<String, String> {
    run(
        c,
        "kubectl",
        "apply -f -",
        &format!("apiVersion: bobbin.dev/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {spec}"),
    )
}
