//! Standard conditions, which keep their transition time for as long as their status holds.

use super::{Reason, time};
use crate::api::Condition;
use crate::scheduler::Millis;

pub struct Conditions<'a> {
    stored: &'a [Condition],
    generation: i64,
    now: Millis,
    pub list: Vec<Condition>,
}

impl<'a> Conditions<'a> {
    pub fn after(stored: &'a [Condition], generation: i64, now: Millis) -> Self {
        Self { stored, generation, now, list: Vec::new() }
    }

    pub fn add(&mut self, name: &str, holds: bool, reason: &Reason) {
        let status = if holds { "True" } else { "False" };
        let before = self.stored.iter().find(|before| before.type_ == name && before.status == status);
        self.list.push(Condition {
            type_: name.into(),
            status: status.into(),
            reason: reason.code.to_string(),
            message: reason.message.clone(),
            observed_generation: Some(self.generation),
            last_transition_time: before
                .map_or_else(|| time(self.now), |before| before.last_transition_time.clone()),
        });
    }
}
