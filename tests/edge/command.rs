use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use bobbin::engine::Kind;

use crate::support::*;

/// Killed when dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn bobbin(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bobbin"));
    command.args(arguments).env_remove("RUST_LOG").stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// With the address that it serves health on.
fn operator(kubeconfig: &Path) -> (Running, String) {
    let mut child =
        bobbin(&["operator", "--listen", "127.0.0.1:0"]).env("KUBECONFIG", kubeconfig).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let first = lines.next().unwrap().unwrap();
    std::thread::spawn(|| lines.count());
    (Running(child), first.split_once("listen=").expect(&first).1.to_owned())
}

fn status_of(address: &str, path: &str) -> String {
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    response.split(' ').nth(1).unwrap().to_owned()
}

/// Unlike the cluster's own waits, this starts no operator.
#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let paced = |_: &u32| {
        holds() || {
            std::thread::sleep(crate::STEP);
            false
        }
    };
    assert!((0..crate::MAX_STEPS).any(|step| paced(&step)), "waited for {what}");
}

#[test]
fn the_operator_is_ready_only_once_it_has_read_the_cluster() {
    let _c = cluster(0);
    let [_, kubeconfig] = crate::KUBECONFIGS.get().unwrap();
    let (_operator, address) = operator(kubeconfig);
    eventually("readiness", || status_of(&address, "/readyz") == "200");

    let stranger = kubeconfig.with_file_name("stranger");
    std::fs::write(
        &stranger,
        std::fs::read_to_string(kubeconfig).unwrap().replace("token: ", "token: wrong"),
    )
    .unwrap();
    let (_refused, address) = operator(&stranger);
    assert_eq!([status_of(&address, "/healthz"), status_of(&address, "/readyz")], ["200", "503"]);
}

#[test]
fn an_operator_that_is_killed_again_and_again_runs_each_container_once() {
    let c = cluster(3);
    c.configure(json!({"finishedPodsKept": 1000}));
    c.run("job", "root.default", workers(120, pod(1).pretends("run-for", "100ms"), json!({})));
    for made in [10, 35, 60, 85] {
        let _killed_when_dropped = operator(&crate::KUBECONFIGS.get().unwrap()[1]);
        eventually("more pods", || c.list(Kind::Pod).len() >= made);
    }
    c.application("job", json!({"phase": "Succeeded", "containers": {"succeeded": 120}}));
    assert_eq!(c.pods("job").len(), 120);
}

#[test]
fn a_sandbox_that_is_killed_leaves_no_file_and_no_server_behind() {
    let _turn = cluster(0);
    let mut sandbox = Running(bobbin(&["sandbox", "--nodes", "1"]).spawn().unwrap());
    let line = BufReader::new(sandbox.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let kubeconfig = PathBuf::from(line.strip_prefix("export KUBECONFIG=").unwrap());
    let config = bobbin::yaml::documents(&std::fs::read_to_string(&kubeconfig).unwrap()).unwrap();
    let server = text(&config[0]["clusters"][0]["cluster"]["server"]).replace("https://", "");
    assert!(TcpStream::connect(&server).is_ok());
    drop(sandbox);
    eventually("its folder to go", || !kubeconfig.parent().unwrap().exists());
    assert!(TcpStream::connect(&server).is_err());
}

#[test]
fn a_sandbox_without_its_programs_says_how_to_get_them() {
    let output =
        bobbin(&["sandbox"]).env("BOBBIN_TOOLS", "/nowhere").env("PATH", "/nowhere").output().unwrap();
    assert!(!output.status.success());
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("etcd is not in $BOBBIN_TOOLS or $PATH; `make tools`")
    );
}
