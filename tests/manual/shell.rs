//! A reader's folder and terminal, with a sandbox if the page needs one.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use regex::Regex;
use tempfile::TempDir;

use crate::page::Step;
use crate::{BOBBIN, output};

const PATIENCE: Duration = Duration::from_secs(90);
const PAUSE: Duration = Duration::from_millis(250);
/// These change nothing, so they can be repeated until the cluster has caught up with the page.
const READS: &str = r"^(kubectl( --as[ =]\S+)? (get|describe|events|logs)|bobbin (why|apps|status|queues|nodes|cluster|history|usage|reservations|plan))\b";

/// Prints a line for each application that asks for something, with its name, its phase and why it waits.
const APPLICATIONS: &str = r#"kubectl get bapp --all-namespaces -o jsonpath='{range .items[?(@.spec.asks)]}{.metadata.name}: {.status.phase}{.status.reason}{"\n"}{end}'"#;
/// In those lines, an application that has neither started nor been told why it waits.
const UNSEEN: &str = r"(?m): (Pending|Accepted)?$";

pub struct Shell {
    folder: TempDir,
    /// With its kubeconfig.
    sandbox: Option<(Child, PathBuf)>,
}

/// It stops when its standard input closes.
fn start_sandbox() -> (Child, PathBuf) {
    let mut command = Command::new(BOBBIN);
    let mut child =
        command.args(["sandbox", "--", "cat"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    let kubeconfig = line.trim().strip_prefix("export KUBECONFIG=");
    (child, kubeconfig.expect("the sandbox did not start: `make tools` installs what it needs").into())
}

impl Shell {
    pub fn open(has_cluster: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in ["examples", "charts"] {
            symlink(std::path::absolute(name).unwrap(), folder.path().join(name)).unwrap();
        }
        Self { folder, sandbox: has_cluster.then(start_sandbox) }
    }

    /// Whether it succeeded, and all that it printed.
    fn run(&self, command: &str) -> (bool, String) {
        let tools = bobbin::sandbox::search_path().unwrap();
        let path =
            [Path::new(BOBBIN).parent().unwrap().into()].into_iter().chain(std::env::split_paths(&tools));
        let none = self.folder.path().join("no-cluster");
        let output = Command::new("bash")
            .args(["-o", "pipefail", "-c", &format!("exec 2>&1; {command}")])
            .current_dir(&self.folder)
            .env("PATH", std::env::join_paths(path).unwrap())
            .env("KUBECONFIG", self.sandbox.as_ref().map_or(&none, |(_, kubeconfig)| kubeconfig))
            .env("KUBECACHEDIR", self.folder.path().join(".cache"))
            .output()
            .unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stdout).into())
    }

    /// Repeats the command until it is as wanted or the patience runs out. The error is what it last printed.
    fn run_until(
        &self,
        command: &str,
        patience: Duration,
        is_wanted: impl Fn(bool, &str) -> bool,
    ) -> Result<(), String> {
        let deadline = Instant::now() + patience;
        loop {
            let (has_succeeded, printed) = self.run(command);
            if is_wanted(has_succeeded, &printed) {
                return Ok(());
            }
            if Instant::now() >= deadline {
                return Err(printed);
            }
            std::thread::sleep(PAUSE);
        }
    }

    /// The operator is quicker than a reader's typing. Applications that come at once may be served in either order.
    fn await_operator(&self) -> Result<(), String> {
        let unseen = Regex::new(UNSEEN).unwrap();
        self.run_until(APPLICATIONS, PATIENCE, |has_succeeded, printed| {
            has_succeeded && !unseen.is_match(printed)
        })
        .map_err(|printed| format!("an application neither starts nor says why it waits:\n{printed}"))
    }

    fn check(&self, command: &str, shown: &str) -> Result<(), String> {
        let only_reads = Regex::new(READS).unwrap().is_match(command);
        if !only_reads && self.sandbox.is_some() {
            self.await_operator()?;
        }
        let is_as_shown = |has_succeeded: bool, printed: &str| {
            if shown.trim().is_empty() { has_succeeded } else { output::matches(shown, printed) }
        };
        self.run_until(command, if only_reads { PATIENCE } else { Duration::ZERO }, is_as_shown)
            .map_err(|printed| format!("$ {command}\n--- the page shows\n{shown}\n--- it printed\n{printed}"))
    }

    pub fn take(&self, step: &Step) -> Result<(), String> {
        match step {
            Step::Save { name, text } => {
                std::fs::write(self.folder.path().join(name), text).map_err(|error| error.to_string())
            }
            Step::Run { command, shown } => self.check(command, shown),
        }
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        if let Some((child, _)) = &mut self.sandbox {
            // Waiting closes its standard input.
            drop(child.wait());
        }
    }
}
