//! The bound on how long guarantees can starve a grant that is larger than its queue's guarantee.
//!
//! Such a holder cedes its room to queues below their guarantees, and on a busy cluster they take it as fast as it
//! frees. Its own queue then gets nothing, though it is below its guarantee too. So a hold that keeps being set back
//! becomes *firm* for a while, and cedes nothing. It is firm no longer than it has been set back, or half a day.
//! One that may not become firm lapses instead, while the guarantees leave it no chance.

use rustc_hash::FxHashMap;

use crate::scheduler::ids::{AskId, Millis};

/// How long after its first setback another can make a hold firm.
const CEDING: Millis = 3_600_000;
/// How long any hold may be firm.
const LEAST_FIRM: Millis = 12 * 3_600_000;

#[derive(Debug)]
struct Record {
    first: Millis,
    /// From when a setback makes the hold firm.
    due: Millis,
    firm_until: Option<Millis>,
}

#[derive(Debug, Default)]
pub struct Setbacks {
    by_holder: FxHashMap<AskId, Record>,
}

impl Setbacks {
    /// The holder has ceded room. Returns until when its hold may now be firm, if it may.
    pub fn note(&mut self, holder: AskId, now: Millis) -> Option<Millis> {
        let first = Record { first: now, due: now.saturating_add(CEDING), firm_until: None };
        let record = self.by_holder.entry(holder).or_insert(first);
        (now >= record.due).then(|| now.saturating_add(now.saturating_sub(record.first).max(LEAST_FIRM)))
    }

    /// If the holder has not started by `until`, it cedes again for as long as it was firm.
    pub fn make_firm(&mut self, holder: AskId, now: Millis, until: Millis) {
        if let Some(record) = self.by_holder.get_mut(&holder) {
            (record.firm_until, record.due) = (Some(until), until.saturating_add(until - now));
        }
    }

    /// Whether the holder has been set back for long enough that its hold would be firm, if it could be.
    pub fn have_lasted(&self, holder: AskId, now: Millis) -> bool {
        self.by_holder.get(&holder).is_some_and(|record| now.saturating_sub(record.first) >= CEDING)
    }

    pub fn is_firm(&self, holder: AskId) -> bool {
        self.by_holder.get(&holder).is_some_and(|record| record.firm_until.is_some())
    }

    /// Returns whether any hold has ceased to be firm.
    pub fn expire(&mut self, now: Millis) -> bool {
        let ended = |record: &mut Record| record.firm_until.take_if(|until| *until <= now);
        self.by_holder.values_mut().filter_map(ended).count() > 0
    }

    pub fn next_expiry(&self) -> Option<Millis> {
        self.by_holder.values().filter_map(|record| record.firm_until).min()
    }

    /// The ask has been granted, or is gone.
    pub fn forget(&mut self, ask: AskId) {
        if !self.by_holder.is_empty() {
            self.by_holder.remove(&ask);
        }
    }
}
