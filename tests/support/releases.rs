//! What each release stored, as `tests/stored/record` kept it.

#![allow(dead_code, reason = "each tier uses a part")]

use bobbin::engine::Kind;
use bobbin::simulator::Simulation;
use serde_json::Value;

pub struct Release {
    pub version: &'static str,
    pub hub: Vec<(Kind, Value)>,
    pub member: Vec<(Kind, Value)>,
}

pub fn releases() -> impl Iterator<Item = Release> {
    ["0.1.0", "0.2.0"].into_iter().map(|version| {
        let [hub, member] = ["hub", "member"].map(|cluster| {
            let text = std::fs::read_to_string(format!("tests/stored/{version}/{cluster}.jsonl")).unwrap();
            let objects = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            objects.map(|object| (Kind::named(object["kind"].as_str().unwrap()).unwrap(), object)).collect()
        });
        Release { version, hub, member }
    })
}

impl Release {
    /// The hub or the member, ten seconds after the last object was made.
    pub fn resume(&self, objects: &[(Kind, Value)]) -> Simulation {
        let made =
            self.member.iter().map(|(_, object)| object["metadata"]["creationTimestamp"].as_str().unwrap());
        let last = made.map(|time| time.parse::<jiff::Timestamp>().unwrap()).max().unwrap();
        Simulation::of_cluster(objects, last.as_millisecond() as u64 + 10_000)
    }
}
