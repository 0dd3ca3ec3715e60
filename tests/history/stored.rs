//! Databases as each release left them, in `tests/stored/history`.

use std::path::PathBuf;

use bobbin::engine::Kind;
use bobbin::history::{DAY, Database, DatabaseUrl, Dimension};
use bobbin::operator::Change;

use super::bench::*;

/// One is added for each release that changes the tables or the records, and never made again.
const STORED: [&str; 1] = ["1"];
/// How long the workload runs before its database is stored.
const LENGTH: i64 = 2 * DAY;

fn file(version: &str, name: &str) -> PathBuf {
    format!("tests/stored/history/{version}/{name}").into()
}

fn contents(b: &Bench) -> Value {
    json!({"records": b.records(), "usage": b.usage(50..LENGTH, Dimension::Queue)})
}

pub fn each_stored_database_opens_whole(mut b: Bench) {
    b.pass_unseen(LENGTH);
    for version in STORED {
        b.runtime.block_on(b.database.close());
        let name = match (&b.postgres, &b.url) {
            (Some(postgres), _) => {
                postgres.psql(&["--command=DROP SCHEMA public CASCADE; CREATE SCHEMA public"]);
                postgres
                    .psql(&["--command", &std::fs::read_to_string(file(version, "postgres.sql")).unwrap()]);
                "postgres.json"
            }
            (_, DatabaseUrl::Sqlite(path)) => {
                std::fs::copy(file(version, "sqlite.db"), path).map(|_| "sqlite.json").unwrap()
            }
            _ => unreachable!(),
        };
        b.database = b.runtime.block_on(Database::open(&b.url)).unwrap();
        has(&contents(&b), std::fs::read_to_string(file(version, name)).unwrap().parse().unwrap());
        // It takes new writes too.
        let none = Change::Listed { kind: Kind::Application, objects: Vec::new(), revision: u64::MAX };
        b.write(vec![none], b.now());
        has(&b.record("running"), json!({"phase": "Incomplete"}));
    }
}

#[test]
#[ignore = "stores the databases of a release: VERSION=2 cargo test --test history -- --ignored"]
fn store() {
    let version = std::env::var("VERSION").expect("VERSION names the new folder");
    std::fs::create_dir(file(&version, "")).unwrap();
    for mut b in [Bench::sqlite(), Bench::postgres()] {
        let master = json!({"template": lasting(100).pretends("exit", "attempt=1:1")});
        let failing = workers(2, lasting(10).pretends("exit", "index=1:3"), json!({}));
        b.create(
            Kind::Application,
            "steered",
            json!({"queue": "a", "master": master, "asks": [failing], "ttlSecondsAfterFinished": 0}),
        );
        b.create(Kind::Pod, "lone", pod(1).with(json!({"schedulerName": "bobbin"})).0["spec"].clone());
        b.edit(Kind::Pod, "lone", json!({"metadata": {"labels": {"bobbin.dev/queue": "b"}}}));
        ["running", "lost"].into_iter().for_each(|name| b.run(name, "a", plain(5)));
        b.pass(HOUR);
        b.edit(Kind::Application, "running", json!({"spec": {"queue": "b"}}));
        b.pass(HOUR);
        b.delete("lost");
        b.pass_unseen(HOUR);
        b.list();
        b.pass(LENGTH - 3 * HOUR);
        let text = serde_json::to_string(&contents(&b)).unwrap() + "\n";
        b.runtime.block_on(b.database.close());
        match (&b.postgres, &b.url) {
            (Some(postgres), _) => {
                let dump = postgres.run("pg_dump", &["--inserts", "--no-owner", &postgres.url()]);
                let statements: Vec<&str> =
                    dump.lines().filter(|line| !line.is_empty() && !line.starts_with(['\\', '-'])).collect();
                std::fs::write(file(&version, "postgres.sql"), statements.join("\n") + "\n").unwrap();
                std::fs::write(file(&version, "postgres.json"), text).unwrap();
            }
            (_, DatabaseUrl::Sqlite(path)) => {
                std::fs::copy(path, file(&version, "sqlite.db")).unwrap();
                std::fs::write(file(&version, "sqlite.json"), text).unwrap();
            }
            _ => unreachable!(),
        }
    }
}

#[test]
fn a_postgres_database_that_a_later_release_has_changed_is_refused() {
    let b = Bench::postgres();
    let later = "--command=INSERT INTO _sqlx_migrations SELECT 999, '', now(), true, checksum, 0 FROM _sqlx_migrations LIMIT 1";
    b.postgres.as_ref().unwrap().psql(&[later]);
    let error = b.runtime.block_on(Database::open(&b.url)).err().unwrap();
    assert_eq!(
        format!("{error:#}"),
        "cannot open the PostgreSQL database: a later release of Bobbin has changed its tables"
    );
}
