//! A month of history: 500 users in 50 queues and namespaces, whose applications run for up to four hours.

use anyhow::{Context, Result};
use bobbin::engine::Kind;
use bobbin::history::{self, Batch, DAY, Database, Level, LevelTracker, Second, Sighting, time_of};
use bobbin::operator::Change;
use serde_json::{Value, json};

use crate::Event;

const USERS: usize = 500;
const TEAMS: usize = 50;
const MONTH: Second = 30 * DAY;
const AT_ONCE: usize = 1000;

/// Each is a real application's last state, with other names and times. It is seen to start, to end and to go.
pub async fn fill(database: &Database, events: &[Event], count: usize) -> Result<()> {
    let last = |kind: Kind, field: &str| {
        let mut ended =
            events.iter().filter(|(own, object, _)| *own == kind && !object["status"][field].is_null());
        ended.next_back().map(|(_, object, _)| object.clone()).context("none has ended")
    };
    let (mut application, mut ask) =
        (last(Kind::Application, "finishedAt")?, last(Kind::Ask, "resourceSeconds")?);
    let (start, mut random) = (history::now() - MONTH - DAY, fastrand::Rng::with_seed(0));
    let mut levels = LevelTracker::starting_at(start);
    for first in (0..count).step_by(AT_ONCE) {
        let (mut changes, now) = (Vec::new(), start + MONTH * first as Second / count as Second);
        for number in first..first + AT_ONCE {
            let (user, begun, run) =
                (random.usize(..USERS), now + random.i64(0..2600), random.i64(10..4 * 3600));
            let (team, uid) = (format!("team-{}", user % TEAMS), format!("{:036x}", random.u128(..)));
            let see = |kind: Kind, object: &Value| Sighting::at(kind, &object.to_string(), now);
            let metadata = json!({"name": format!("old-{number:07}"), "namespace": team, "uid": uid, "creationTimestamp": time_of(begun)});
            let running = json!({"phase": "Running", "queue": format!("root.{team}"), "startedAt": time_of(begun), "finishedAt": null});
            json_patch::merge(
                &mut application,
                &json!({"metadata": metadata, "spec": {"user": format!("user-{user}")}, "status": running}),
            );
            (application["metadata"]["resourceVersion"], application["status"]["meters"]["asks"]) =
                (json!("1"), meter(begun, 1, 0));
            changes.push(Change::Applied(see(Kind::Application, &application)?));

            let phase = if random.u32(..10) == 0 { "Failed" } else { "Succeeded" };
            let ended = json!({"phase": phase, "finishedAt": time_of(begun + run), "meters": {"asks": meter(begun + run, 0, run)}});
            json_patch::merge(
                &mut application,
                &json!({"metadata": {"resourceVersion": "2"}, "status": ended}),
            );
            changes.push(Change::Deleted(see(Kind::Application, &application)?));
            ask["metadata"]["ownerReferences"][0]["uid"] = uid.into();
            changes.push(Change::Deleted(see(Kind::Ask, &ask)?));
        }
        for team in 0..TEAMS {
            let level = Level { used: random.f64() * 100.0, pending: random.f64() * 20.0, guaranteed: 50.0 };
            levels.set(&format!("root.team-{team}").into(), Some([("cpu".into(), level)].into()), now);
        }
        database
            .write(&Batch {
                changes,
                now,
                is_current: true,
                levels: Some(levels.take(now)),
                ..Batch::default()
            })
            .await?;
        if (first + AT_ONCE).is_multiple_of(count / 10) {
            eprintln!("  .. {} have ended", first + AT_ONCE);
        }
    }
    Ok(())
}

/// Of containers of 2 cpu and 4Gi: so many that are held, and so many seconds of one.
fn meter(at: Second, held: Second, seconds: Second) -> Value {
    let each = [("cpu", 2000), ("memory", 4_096_000), ("pods", 1000)]
        .map(|(name, size)| json!({"name": name, "held": size * held, "total": size * seconds, "ended": size * seconds}));
    json!({"asOf": time_of(at), "resources": each})
}
