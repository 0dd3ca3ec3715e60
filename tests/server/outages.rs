//! The server and its database are killed, and the disk fills up.

use bobbin::engine::Kind;

use super::*;
use crate::postgres::Postgres;

const JOBS: usize = 12;

/// Submits the jobs, with a disturbance after each, and waits for them to succeed.
fn run_jobs(c: &Cluster, mut disturb: impl FnMut(usize)) {
    for number in 0..JOBS {
        c.run(&format!("job-{number}"), "default", workers(2, lasting(1).needs("memory", "16Mi"), json!({})));
        c.application(&format!("job-{number}"), json!({"startedAt": "~Z"}));
        disturb(number);
    }
    (0..JOBS).for_each(|number| drop(c.application(&format!("job-{number}"), json!({"phase": "Succeeded"}))));
}

#[track_caller]
fn has_each_once(c: &Cluster, server: &Server) {
    let counts = json!({"clusterMetrics": {"appsSubmitted": JOBS, "appsCompleted": JOBS}});
    c.eventually("the database", || server.ask("GET /data/history", &[], "").code == 200);
    server.shows(c, "/ws/v1/cluster/metrics", counts);
    let mebibyte_seconds = |own: &Value| own["status"]["resourceSeconds"]["memory"].as_f64().unwrap();
    let hours = server.get("/data/usage?from=1h")["rows"][0]["hours"]["memory"].as_f64().unwrap();
    let (recorded, shown) =
        (hours * 3600.0 * 1024.0, c.list(Kind::Application).iter().map(mebibyte_seconds).sum::<f64>());
    // One container's second is 16.
    assert!((recorded - shown).abs() < 8.0, "{recorded} MiB-seconds are recorded of {shown}");
}

#[test]
fn a_server_that_is_killed_again_and_again_doubles_nothing_and_keeps_its_ids() {
    let (c, folder) = (cluster(2), TempDir::new().unwrap());
    let flags = format!("--database=sqlite://{}/history.db", folder.path().display());
    let own = crate::sandbox().server_kubeconfig();
    let mut server = Some(Server::start(&c, &flags));
    let (mut first, mut brief) = (String::new(), None);
    run_jobs(&c, |number| {
        first.extend(server.take().map(|server| server.path_of(&c, "job-0", "RUNNING,FINISHED")));
        drop(brief.take());
        brief = (number % 3 > 0).then(|| Replica::run("server", &own, &flags));
    });
    drop(brief);
    let server = Server::start(&c, &flags);
    has_each_once(&c, &server);
    assert_eq!(server.path_of(&c, "job-0", "FINISHED"), first);
}

#[test]
fn two_replicas_double_nothing_while_postgresql_crashes() {
    let (c, postgres) = (cluster(2), Postgres::start());
    let replicas = [(); 2].map(|()| Server::start(&c, &format!("--database={}", postgres.url())));
    run_jobs(&c, |number| match number % 6 {
        1 => postgres.crash(),
        3 => postgres.resume(),
        _ => {}
    });
    replicas.iter().for_each(|replica| has_each_once(&c, replica));
    assert_eq!(replicas[0].path_of(&c, "job-7", "FINISHED"), replicas[1].path_of(&c, "job-7", "FINISHED"));
}

#[test]
fn what_is_deleted_while_it_is_away_is_incomplete() {
    let (c, folder) = (cluster(1), TempDir::new().unwrap());
    let flags = format!("--database=sqlite://{}/history.db", folder.path().display());
    c.run("job", "default", plain(1));
    Server::start(&c, &flags).path_of(&c, "job", "RUNNING");
    c.delete(Kind::Application, "job");
    let server = Server::start(&c, &flags);
    server.says(&c, "history", &["job root.default", "Incomplete"]);
    server.says(&c, "why job", &["went while nothing was being recorded"]);
    server.says(&c, "usage --from 1h", &["Incomplete"]);
}

#[test]
fn a_full_disk_is_an_error_and_an_alert_and_loses_nothing_once_there_is_room() {
    let (c, folder) = (cluster(1), TempDir::new().unwrap());
    // A small file system that only the server has, in namespaces of its own.
    let mount = r#"mount -t tmpfs -o size=8m none "$0" && exec "$1" server --listen=127.0.0.1:0 --database="sqlite://$0/history.db""#;
    let mut command = Command::new("unshare");
    command
        .args(["--map-root-user", "--mount", "sh", "-c", mount])
        .arg(folder.path())
        .arg(env!("CARGO_BIN_EXE_bobbin"));
    let process = Replica::of(command.env("KUBECONFIG", crate::sandbox().server_kubeconfig()));
    let filler = format!("/proc/{}/root{}/filler", process.process.0.id(), folder.path().display());
    let server = Server { process, token: token_in(&crate::sandbox().kubeconfig()).into(), _folder: folder };
    server.await_recording(&c);
    std::fs::write(&filler, vec![0; 8 << 20]).expect_err("the disk should be full");

    c.run_with("job", "default", workers(1, lasting(1), json!({})), json!({"ttlSecondsAfterFinished": 0}));
    c.has_none(Kind::Application);
    c.eventually("the error", || server.process.has_logged("disk is full"));
    assert!(server.process.metric(r#"server_write_failures_total{member=""}"#) > 0);
    assert!(shows(&server.get("/data/history"), &json!({"rows": []})));
    std::fs::remove_file(filler).unwrap();
    server.shows(
        &c,
        "/data/history",
        json!({"rows": [{"name": "job", "phase": "Succeeded", "incomplete": false}]}),
    );
}
