//! The manual, held to what the product does. `docs/internals/testing.md` has the rules for examples.
//!
//! `PAGE=docs/guides/on-call.md` narrows the tests to one page.

mod output;
mod page;
mod shell;

use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use glob::glob;
use page::{Page, Step};
use shell::Shell;

const BOBBIN: &str = env!("CARGO_BIN_EXE_bobbin");
/// A page mostly waits for its sandbox.
const PAGES_AT_ONCE: usize = 3;

fn files(pattern: &str) -> Vec<PathBuf> {
    glob(pattern).unwrap().map(Result::unwrap).collect()
}

fn pages() -> Vec<Page> {
    let paths = match std::env::var_os("PAGE") {
        Some(path) => vec![path.into()],
        None => [files("*.md"), files("docs/**/*.md")].concat(),
    };
    paths.into_iter().map(Page::read).collect()
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n\n"));
}

fn play(page: &Page) -> Result<(), String> {
    let steps = page.steps();
    let shell = Shell::open(steps.iter().any(Step::needs_cluster));
    steps.iter().try_for_each(|step| shell.take(step)).map_err(|fault| format!("{page}: {fault}"))
}

#[test]
fn every_command_prints_what_its_page_shows() {
    let (left, faults) = (Mutex::new(pages()), Mutex::new(Vec::new()));
    let next = || left.lock().unwrap().pop();
    std::thread::scope(|scope| {
        for _ in 0..PAGES_AT_ONCE {
            scope.spawn(|| {
                while let Some(page) = next() {
                    let fault = play(&page).err();
                    faults.lock().unwrap().extend(fault);
                }
            });
        }
    });
    assert_none(faults.into_inner().unwrap());
}

#[test]
fn every_command_that_is_not_run_has_real_flags() {
    let fault = |page: &Page, words: Vec<String>| {
        let output = Command::new(BOBBIN).args(&words).arg("--help").output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        // A value may be a placeholder, such as NAME.
        let is_wrong = !output.status.success() && !complaint.contains("invalid value");
        is_wrong.then(|| format!("{page}: bobbin {}: {complaint}", words.join(" ")))
    };
    let faults_of =
        |page: &Page| page.unplayed_commands().filter_map(|words| fault(page, words)).collect::<Vec<_>>();
    assert_none(pages().iter().flat_map(faults_of).collect());
}

#[test]
fn every_link_leads_somewhere() {
    assert_none(pages().iter().flat_map(Page::broken_links).collect());
}

#[test]
fn every_worked_case_comes_out_as_it_expects() {
    let cases = files("examples/scenarios/**/*.yaml");
    assert!(!cases.is_empty());
    let fault = |case: &PathBuf| {
        let output = Command::new(BOBBIN).arg("simulate").arg(case).output().unwrap();
        let expects = std::fs::read_to_string(case).unwrap().contains("expect:");
        let complaint =
            if expects { String::from_utf8(output.stderr).unwrap() } else { "expects nothing".into() };
        (!expects || !output.status.success()).then(|| format!("{}: {complaint}", case.display()))
    };
    assert_none(cases.iter().filter_map(fault).collect());
}
