//! Reservations, with times in seconds from the present.

use bobbin::engine::Kind;

use super::*;

/// One gang of containers of 1 cpu.
pub fn gang(count: u32, seconds: i64) -> Value {
    json!({"count": count, "gangSize": count, "duration": format!("{seconds}s"), "resources": {"cpu": "1"}})
}

pub fn date(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap().to_string()
}

pub fn seconds(date: &Value) -> i64 {
    text(date).parse::<jiff::Timestamp>().unwrap().as_second()
}

/// In the queue root.a, with a window that its gang fills.
pub fn exactly(cpu: u32, start: i64, seconds: i64) -> Value {
    json!({"queue": "root.a", "arrival": date(start), "deadline": date(start + seconds), "stages": [gang(cpu, seconds)]})
}

pub fn merged(mut spec: Value, more: Value) -> Value {
    json_patch::merge(&mut spec, &more);
    spec
}

impl Cluster {
    /// In seconds since 1970.
    pub fn now(&self) -> i64 {
        self.world.borrow().now()
    }

    /// Waits for its status to show `expected`.
    #[track_caller]
    pub fn reserve(&self, name: &str, spec: Value, expected: Value) -> Value {
        self.create(Kind::Reservation, name, spec);
        self.reservation(name, expected)
    }

    #[track_caller]
    pub fn reservation(&self, name: &str, expected: Value) -> Value {
        self.status(Kind::Reservation, name, expected)
    }
}
