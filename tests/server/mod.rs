//! `bobbin server` as a process of its own, under the rights that the chart gives it.

mod access;
mod commands;
mod outages;
mod pages;
mod yarn;

use std::cell::RefCell;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::edge::cli::{command, ends_with};
use crate::edge::kubectl;
use crate::outages::Replica;
use crate::support::*;

pub struct Server {
    pub process: Replica,
    /// The token with which [`Self::get`] asks: at first an administrator's.
    token: RefCell<String>,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Answer {
    pub code: u16,
    pub head: String,
    pub body: String,
}

fn lasting(seconds: u32) -> Template {
    pod(1).pretends("run-for", &format!("{seconds}s"))
}

fn token_in(kubeconfig: &Path) -> String {
    text(
        &bobbin::yaml::documents(&std::fs::read_to_string(kubeconfig).unwrap()).unwrap()[0]["users"][0]["user"]
            ["token"],
    )
}

/// The token of a new service account that has these verbs on applications in the test's namespace.
fn account(c: &Cluster, name: &str, verbs: &str) -> String {
    kubectl(c, &format!("create serviceaccount {name}"));
    allow(c, &format!("system:serviceaccount:{}:{name}", c.namespace()), verbs);
    kubectl(c, &format!("create token {name}")).trim().into()
}

fn allow(c: &Cluster, user: &str, verbs: &str) {
    let name = user.rsplit(':').next().unwrap();
    kubectl(c, &format!("create role {name} --verb={verbs} --resource=batchapplications"));
    kubectl(c, &format!("create rolebinding {name} --role={name} --user={user}"));
    let check = format!("auth can-i {} bapp --as={user}", verbs.split(',').next().unwrap());
    c.until("the rights", || crate::edge::run(c, "kubectl", &check, ""), Result::is_ok).unwrap();
}

impl Server {
    /// With a database of its own, unless the flags give one. Returns once it is recording.
    pub fn start(c: &Cluster, flags: &str) -> Self {
        let (own, admins) = {
            let sandbox = crate::sandbox();
            (sandbox.server_kubeconfig(), sandbox.kubeconfig())
        };
        Self::on(c, &own, &admins, flags)
    }

    pub fn on(c: &Cluster, own: &Path, admins: &Path, flags: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let database = format!("--database=sqlite://{}/history.db", folder.path().display());
        let flags = format!("{flags} {}", if flags.contains("--database") { "" } else { &database });
        let server = Self {
            process: Replica::run("server", own, &flags),
            token: token_in(admins).into(),
            _folder: folder,
        };
        if !flags.contains("--tls") {
            server.await_recording(c);
        }
        server
    }

    /// Waits until it has said that every cluster's history is whole up to now.
    #[track_caller]
    pub fn await_recording(&self, c: &Cluster) {
        let now = jiff::Timestamp::now().as_second();
        let times = || -> Vec<i64> {
            let metrics = self.process.get("/metrics").1;
            let lines = metrics.lines().filter(|line| line.starts_with("bobbin_server_recorded"));
            lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect()
        };
        c.until("the recorder", times, |times| times.iter().min().is_some_and(|least| *least >= now));
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.process.address)
    }

    pub fn act_as(&self, token: &str) {
        self.token.replace(token.into());
    }

    /// With no credentials but those in `headers`.
    pub fn send(&self, request: &str, headers: &[&str], body: &str) -> Answer {
        let (mut stream, mut response) = (TcpStream::connect(&self.process.address).unwrap(), String::new());
        let host = headers.iter().all(|header| !header.starts_with("Host")).then_some("Host: localhost");
        let headers: String =
            headers.iter().copied().chain(host).map(|header| format!("{header}\r\n")).collect();
        let whole = format!("{request} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        // One that is refused for its size is not read to its end, so the connection may be reset after the answer.
        drop((stream.write_all(whole.as_bytes()), stream.read_to_string(&mut response)));
        let (head, body) = response.split_once("\r\n\r\n").expect(request);
        Answer { code: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    pub fn ask(&self, request: &str, headers: &[&str], body: &str) -> Answer {
        self.send(
            request,
            &[&[&*format!("Authorization: Bearer {}", self.token.borrow())], headers].concat(),
            body,
        )
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        let answer = self.ask(&format!("GET {path}"), &[], "");
        assert_eq!(answer.code, 200, "{path}: {}", answer.body);
        answer.body.parse().unwrap()
    }

    /// Waits for an answer that [`shows`] `expected`, and returns it.
    #[track_caller]
    pub fn shows(&self, c: &Cluster, path: &str, expected: Value) -> Value {
        c.until(&expected, || self.get(path), |answer| shows(answer, &expected))
    }

    /// Waits for YARN's API to list it in this state, and returns its path there.
    #[track_caller]
    pub fn path_of(&self, c: &Cluster, name: &str, state: &str) -> String {
        let found = self.shows(
            c,
            &format!("/ws/v1/cluster/apps?name={name}&states={state}&limit=1"),
            json!({"apps": {"app": [{}]}}),
        );
        format!("/ws/v1/cluster/apps/{}", text(&found["apps"]["app"][0]["id"]))
    }

    fn command(&self, c: &Cluster, line: &str) -> Command {
        let mut command = command(c, line);
        command.env("BOBBIN_SERVER", self.url());
        command
    }

    #[track_caller]
    fn says(&self, c: &Cluster, line: &str, parts: &[&str]) -> String {
        ends_with(self.command(c, line), 0, parts)
    }
}
