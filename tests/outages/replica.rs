//! `bobbin operator` or `bobbin router` as a process of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::support::Cluster;

/// Killed when dropped.
pub struct Running(pub Child);

impl Running {
    pub fn signal(&self, name: &str) {
        let pid = self.0.id().to_string();
        assert!(
            Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &pid]).status().unwrap().success()
        );
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

pub fn bobbin(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bobbin"));
    command.args(arguments).env_remove("RUST_LOG").stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The status code and the body.
pub fn get(address: &str, path: &str) -> (String, String) {
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    (response.split(' ').nth(1).unwrap().into(), response.split_once("\r\n\r\n").unwrap().1.into())
}

pub struct Replica {
    pub process: Running,
    pub log: Arc<Mutex<Vec<String>>>,
    pub address: String,
}

impl Replica {
    pub fn start(_: &Cluster, flags: &str) -> Self {
        Self::with_kubeconfig(&crate::KUBECONFIGS.get().unwrap()[1], flags)
    }

    /// From now on, waits do not start the sandbox's own operator.
    pub fn with_kubeconfig(kubeconfig: &Path, flags: &str) -> Self {
        crate::OWES_OPERATOR.store(false, Ordering::Relaxed);
        Self::run("operator", kubeconfig, &format!("--audit-interval=0s {flags}"))
    }

    pub fn run(role: &str, kubeconfig: &Path, flags: &str) -> Self {
        let mut command = bobbin(&[role, "--listen=127.0.0.1:0"]);
        Self::of(command.args(flags.split_whitespace()).env("KUBECONFIG", kubeconfig))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let (first, log) = (lines.next().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let written = log.clone();
        std::thread::spawn(move || lines.for_each(|line| written.lock().unwrap().push(line)));
        Self { process: Running(child), log, address: first.split_once("listen=").expect(&first).1.into() }
    }

    pub fn get(&self, path: &str) -> (String, String) {
        get(&self.address, path)
    }

    pub fn metric(&self, name: &str) -> u64 {
        let (_, metrics) = self.get("/metrics");
        metrics
            .lines()
            .find_map(|line| line.strip_prefix(&format!("bobbin_{name} "))?.parse().ok())
            .expect(name)
    }

    pub fn leads(&self) -> bool {
        self.metric("leader") == 1
    }

    pub fn has_logged(&self, text: &str) -> bool {
        self.log.lock().unwrap().iter().any(|line| line.contains(text))
    }

    pub fn signal(&self, name: &str) {
        self.process.signal(name);
    }
}
