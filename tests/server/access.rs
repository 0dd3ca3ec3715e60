//! Who may see and edit what.

use std::io::{Read, Write};
use std::net::TcpStream;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bobbin::engine::Kind;

use super::*;
use crate::outages::bobbin;

const PAGES: [&str; 8] = [
    "queues",
    "applications",
    "reservations",
    "nodes",
    "history",
    "usage",
    "charts",
    "applications/default/theirs",
];
const KILL: &str = r#"{"state": "KILLED"}"#;

/// The application `theirs` fills the node from another namespace, and `ours` waits. Each has a predecessor that is gone.
fn two_tenants(c: &Cluster, server: &Server) -> [String; 2] {
    let submit = |namespace: &str, name: &str, ask: Value| {
        let metadata = json!({"namespace": namespace, "name": name});
        let spec = json!({"user": name, "ttlSecondsAfterFinished": 0, "asks": [ask]});
        let object = json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "metadata": metadata, "spec": spec});
        crate::RUNTIME.block_on(crate::sandbox().create(&object)).unwrap();
    };
    for (namespace, name) in [("default", "theirs-old"), (&*c.namespace(), "ours-old")] {
        submit(namespace, name, workers(1, lasting(1), json!({})));
        server.path_of(c, name, "FINISHED");
    }
    c.pod("lone", lasting(1));
    server.path_of(c, "lone", "FINISHED");
    submit("default", "theirs", workers(1, pod(4), json!({})));
    let theirs = server.path_of(c, "theirs", "RUNNING");
    submit(&c.namespace(), "ours", plain(1));
    c.settles("ours", 0, "NoNodeFits");
    [server.path_of(c, "ours", "ACCEPTED"), theirs]
}

struct Tidy<'a>(&'a Cluster);

impl Drop for Tidy<'_> {
    fn drop(&mut self) {
        drop(crate::edge::run(self.0, "kubectl", "delete bapp,pods --all --force --namespace default", ""));
    }
}

#[test]
fn a_caller_sees_only_the_namespaces_that_they_may_list_past_and_present() {
    let c = cluster(1);
    let (server, _tidy) = (Server::start(&c, ""), Tidy(&c));
    let [ours, theirs] = two_tenants(&c, &server);
    let own_page = format!("/data/applications/{}/ours", c.namespace());
    server.shows(&c, &own_page, json!({"why": {"holders": "~default/theirs"}}));
    let pages = PAGES.map(|page| format!("/data/{page}?by=user")).into_iter().chain([own_page]);
    let all: Vec<String> = pages
        .chain(["apps", "nodes", "scheduler", "metrics"].map(|route| format!("/ws/v1/cluster/{route}")))
        .collect();
    let everything =
        || all.iter().map(|path| server.ask(&format!("GET {path}"), &[], "").body).collect::<String>();
    let hidden = ["theirs", "theirs-old", "lone", "ours-old-w", "\"n1\"", "guaranteed", "totalMB"];
    c.until(hidden, everything, |seen| hidden.iter().all(|word| seen.contains(word)));

    server.act_as(&account(&c, "viewer", "list"));
    let seen = everything();
    assert!(seen.contains("ours-old") && !hidden.iter().any(|word| seen.contains(word)), "{seen}");
    server.shows(
        &c,
        "/ws/v1/cluster/metrics",
        json!({"clusterMetrics": {"appsSubmitted": 2, "appsRunning": 0}}),
    );
    let record = theirs.replace("/ws/v1/cluster/apps", "/data/history");
    let codes = [&ours, &theirs, &record, "/ws/v1/cluster/nodes"]
        .map(|path| server.ask(&format!("GET {path}"), &[], "").code);
    assert_eq!(codes, [200, 404, 404, 403]);
    kubectl(&c, "delete rolebinding viewer");
    server.shows(&c, "/data/history", json!({"rows": []}));
}

#[test]
fn with_no_credentials_the_answer_is_401_and_a_token_may_be_a_password() {
    let c = cluster(0);
    let server = Server::start(&c, "");
    let password = format!(
        "Authorization: Basic {}",
        BASE64_STANDARD.encode(format!("anyone:{}", server.token.borrow()))
    );
    for path in ["/", "/main.js", "/data/nodes", "/data/history", "/cluster", "/ws/v1/cluster/info"] {
        let headers = ["Accept: */*", "Authorization: Bearer wrong", "X-Remote-User: admin", &password];
        assert_eq!(
            headers.map(|header| server.send(&format!("GET {path}"), &[header], "").code),
            [401, 401, 401, 200],
            "{path}"
        );
    }
    let refusal = server.send("GET /ws/v1/cluster/apps", &[], "");
    assert!(
        refusal.head.contains("www-authenticate: Basic") && refusal.body.contains("RemoteException"),
        "{refusal:?}"
    );
}

#[test]
fn the_anonymous_user_reads_and_never_writes_whatever_their_rights() {
    let c = cluster(1);
    allow(&c, "guest", "list,patch");
    let server = Server::start(&c, "--anonymous-as=guest");
    c.run("job", "default", plain(1));
    let state = format!("{}/state", server.path_of(&c, "job", "RUNNING"));
    let headers = ["Accept: */*", "Authorization: Bearer wrong", "Host: example.com"];
    assert_eq!(
        headers.map(|header| server.send(&format!("GET {state}"), &[header], "").code),
        [200, 401, 401]
    );
    assert_eq!(server.send(&format!("PUT {state}"), &[], KILL).code, 401);
    assert_eq!(c.get(Kind::Application, "job")["spec"]["kill"], false);
}

#[test]
fn an_edit_is_made_as_the_caller() {
    let c = cluster(1);
    let server = Server::start(&c, "");
    c.run("job", "default", plain(1));
    let kill = format!("PUT {}/state", server.path_of(&c, "job", "RUNNING"));
    let answers = [("viewer", "list"), ("editor", "list,patch")].map(|(name, verbs)| {
        server.act_as(&account(&c, name, verbs));
        server.ask(&kill, &[], KILL)
    });
    assert!(
        answers[0].code == 403 && answers[0].body.contains(":viewer") && answers[1].code == 202,
        "{answers:?}"
    );
    c.application("job", json!({"phase": "Killed"}));
}

#[test]
fn a_kubeconfig_that_acts_as_another_sees_what_they_do_if_it_may() {
    let c = cluster(1);
    let server = Server::start(&c, "");
    let nodes = || server.ask("GET /ws/v1/cluster/nodes", &["Impersonate-User: nobody"], "").body;
    assert!(nodes().contains("right to list nodes"));
    server.act_as(&account(&c, "viewer", "list"));
    assert!(nodes().contains("cannot impersonate"));
}

#[test]
fn a_proxys_headers_count_only_from_the_peer_that_is_named() {
    let c = cluster(1);
    allow(&c, "ann", "list,patch");
    allow(&c, "bob", "list");
    let admins = crate::sandbox().kubeconfig();
    let [trusting, other] = ["127.0.0.1", "10.0.0.0/8"]
        .map(|peer| Server::on(&c, &admins, &admins, &format!("--trusted-proxy={peer}")));
    c.run("job", "default", plain(1));
    let state = format!("{}/state", trusting.path_of(&c, "job", "RUNNING"));
    assert_eq!(other.send("GET /data/history", &["X-Remote-User: ann"], "").code, 401);
    let callers: [&[&str]; 4] = [
        &["X-Remote-User: eve"],
        &["X-Remote-User: eve", "X-Remote-Group: a, system:masters"],
        &["X-Remote-User: ann", "X-Remote-User: eve"],
        &["X-Remote-User: bob"],
    ];
    assert_eq!(
        callers.map(|headers| trusting.send(&format!("GET {state}"), headers, "").code),
        [404, 200, 400, 200]
    );
    let kill =
        |user: &str| trusting.send(&format!("PUT {state}"), &[&format!("X-Remote-User: {user}")], KILL).code;
    assert_eq!(["bob", "ann"].map(kill), [403, 202]);
}

#[test]
fn it_serves_tls_and_takes_up_a_renewed_certificate() {
    let (c, folder) = (cluster(0), TempDir::new().unwrap());
    let [certificate, key] = ["tls.crt", "tls.key"].map(|name| folder.path().join(name));
    let issue = || {
        let pair = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        std::fs::write(&certificate, pair.cert.pem()).unwrap();
        std::fs::write(&key, pair.signing_key.serialize_pem()).unwrap();
    };
    issue();
    let server =
        Server::start(&c, &format!("--tls-cert={} --tls-key={}", certificate.display(), key.display()));
    let history =
        |flags: &str| command(&c, &format!("history --server=https://{} {flags}", server.process.address));
    let trusting = format!("--server-ca={}", certificate.display());
    ends_with(history(""), 1, &["UnknownIssuer"]);
    ends_with(history(&trusting), 0, &["RESULT"]);
    issue();
    c.eventually("the new certificate", || history(&trusting).output().unwrap().status.success());
}

#[test]
fn a_request_that_is_too_large_or_too_slow_is_cut_off() {
    let c = cluster(0);
    let server = Server::start(&c, "");
    let large = "x".repeat(20_000);
    assert_eq!(server.ask("PUT /ws/v1/cluster/apps/application_1_1/state", &[], &large).code, 413);
    assert_eq!(server.ask("GET /", &[&format!("Cookie: {}", large.repeat(10))], "").code, 431);
    let mut slow = TcpStream::connect(&server.process.address).unwrap();
    slow.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
    slow.write_all(b"GET / HTTP/1.1\r\nHost: local").unwrap();
    slow.read_to_end(&mut Vec::new()).expect("it should have closed the connection");
}

#[test]
fn an_answer_ends_its_connection_so_that_no_poll_meets_an_idle_timeout() {
    let c = cluster(0);
    let server = Server::start(&c, "");
    let (mut stream, mut answer) = (TcpStream::connect(&server.process.address).unwrap(), String::new());
    stream.write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.contains("\r\nconnection: close\r\n"), "{answer}");
}

#[test]
fn a_bad_flag_is_refused_by_name_and_no_password_is_repeated() {
    let _turn = cluster(0);
    for (flag, code, complaint) in [
        ("--database=mysql://me:secret@db/x", 1, "--database must be sqlite://PATH or postgres://"),
        ("--database=sqlite:///nowhere/history.db", 1, "cannot open the database /nowhere/history.db"),
        ("--database=sqlite://Cargo.toml", 1, "not a database"),
        ("--retention=0s", 1, "--retention"),
        ("--trusted-proxy=0.0.0.0/0", 2, "name the proxy"),
        ("--tls-cert=Cargo.toml --tls-key=Cargo.toml", 1, "Cargo.toml holds no certificate"),
    ] {
        let mut command = bobbin(&["server", "--listen=127.0.0.1:0"]);
        command.args(flag.split(' ')).env("KUBECONFIG", crate::sandbox().server_kubeconfig());
        assert!(!ends_with(command, code, &[complaint]).contains("secret"));
    }
}
