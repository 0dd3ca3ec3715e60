//! `history`, `usage`, `replay`, and `status` and `why` for what is gone.

use bobbin::engine::Kind;

use super::*;
use crate::outages::bobbin;

/// In root.a ann's `first` succeeds with 2 containers of 2 s, and in root.b bob's `second` fails. Both are deleted.
fn with_history() -> (Cluster, Server) {
    let c = cluster(1);
    let server = Server::start(&c, "");
    c.queue("root.a", json!({}));
    c.run_with(
        "first",
        "a",
        workers(2, lasting(2).needs("memory", "16Mi"), json!({})),
        json!({"user": "ann"}),
    );
    c.run_with(
        "second",
        "b",
        workers(1, lasting(1).pretends("exit", "3"), json!({})),
        json!({"user": "=bob"}),
    );
    c.application("first", json!({"phase": "Succeeded"}));
    c.queue("root.b", json!({}));
    c.application("second", json!({"phase": "Failed"}));
    ["first", "second"].into_iter().for_each(|name| c.delete(Kind::Application, name));
    server.shows(
        &c,
        "/data/history",
        json!({"rows": [{"deletedAt": "~Z", "asks": [{"containers": 1}]}, {"deletedAt": "~Z"}]}),
    );
    (c, server)
}

#[test]
fn history_is_filtered_by_time_queue_user_and_result() {
    let (c, server) = with_history();
    let names = |flags: &str| {
        let table = server.says(&c, &format!("history {flags}"), &["RESULT"]);
        table
            .lines()
            .skip(1)
            .map(|line| line.split(' ').nth(1).unwrap().to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let flags = [
        "",
        "--from=1h",
        "--to=1h",
        "--from=2999-01",
        "-q a",
        "-q root",
        "--user==bob",
        "--result=succeeded",
        "--limit=1",
        "first",
    ];
    assert_eq!(
        flags.map(names),
        [
            "second first",
            "second first",
            "",
            "",
            "first",
            "second first",
            "second",
            "first",
            "second",
            "first"
        ]
    );
    ends_with(server.command(&c, "history --from=Tuesday"), 2, &["--from", "2027-01-31"]);
    ends_with(server.command(&c, "history --from=1h --to=2h"), 1, &["to must be later than from"]);
    ends_with(command(&c, "history"), 1, &["names no server", "--server"]);
}

#[test]
fn status_and_why_answer_for_a_deleted_application() {
    let (c, server) = with_history();
    server.says(&c, "status second", &["Phase: Failed", "Deleted:", "cpu-seconds", "second-w/0 n1"]);
    let status: Value = server.says(&c, "status first -o json", &[]).parse().unwrap();
    let memory =
        server.get("/data/history?name=first")["rows"][0]["resourceSeconds"]["memory"].as_f64().unwrap();
    assert!(memory > 0.0 && status["resourceSeconds"]["memory"] == memory * 1024.0 * 1024.0, "{status}");
    server.says(&c, "why second", &["second has ended as Failed", "s as QueueNotFound", "WAITED-FROM"]);
    ends_with(server.command(&c, "status third"), 1, &["there is no application third"]);
}

#[test]
fn usage_is_that_of_the_statuses_as_a_table_json_or_csv() {
    let (c, server) = with_history();
    let printed = |line: &str| String::from_utf8(server.command(&c, line).output().unwrap().stdout).unwrap();
    let report: Value = printed("usage --by queue,user --from 1h -o json").parse().unwrap();
    let first = server.get("/data/history?name=first")["rows"][0]["resourceSeconds"]["cpu"].as_f64().unwrap();
    assert!(
        first >= 4.0 && (report["rows"][0]["hours"]["cpu"].as_f64().unwrap() * 3600.0).round() == first,
        "{report}"
    );
    assert!(shows(
        &report["rows"],
        &json!([{"queue": "root.a", "user": "ann", "incomplete": false}, {"queue": "root.b"}])
    ));
    assert!(
        printed("usage --by user --from 1h -o csv").lines().nth(1).unwrap().starts_with("\"'=bob\",0.000")
    );
    server.says(
        &c,
        "usage --from 1h",
        &[
            "QUEUE CPU-HOURS MEMORY-GIB-HOURS PREEMPTED-CPU-HOURS",
            "root.a 0.00",
            "warning: nothing was being recorded",
        ],
    );
}

#[test]
fn recorded_history_is_replayed_against_a_proposed_tree() {
    let ((c, server), folder) = (with_history(), TempDir::new().unwrap());
    let [history, tree] =
        ["history.json", "tree.yaml"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&history, server.command(&c, "history --from 1h -o json").output().unwrap().stdout)
        .unwrap();
    std::fs::write(&tree, "{apiVersion: bobbin.dev/v1alpha1, kind: Queue, metadata: {name: root.a}}")
        .unwrap();
    ends_with(bobbin(&["replay", &history]), 0, &["root.default 2 "]);
    ends_with(bobbin(&["replay", &history, "-f", &tree]), 0, &["root.a 1 ", "1 as QueueNotFound"]);
    std::fs::write(&history, server.command(&c, "history -o yaml").output().unwrap().stdout).unwrap();
    ends_with(bobbin(&["replay", &history]), 1, &["it is YAML, and neither a trace nor"]);
}

#[test]
fn the_sandbox_starts_a_server_that_the_command_line_finds() {
    let _turn = cluster(0);
    let script =
        r#"kubectl create -f -; until "$0" status gone | grep Deleted:; do sleep 0.2; done; "$0" why gone"#;
    let spec = json!({"ttlSecondsAfterFinished": 0, "asks": [workers(1, lasting(1), json!({}))]});
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "{}", json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "metadata": {"name": "gone"}, "spec": spec})).unwrap();
    let mut sandbox = bobbin(&[
        "sandbox",
        "--nodes",
        "1",
        "--",
        "timeout",
        "90",
        "sh",
        "-c",
        script,
        env!("CARGO_BIN_EXE_bobbin"),
    ]);
    sandbox.stdin(file.reopen().unwrap());
    ends_with(sandbox, 0, &["gone has ended as Succeeded", "REST API are at http://127.0.0.1:"]);
}
