//! The bound on how far wrong predictions can delay a holder.
//!
//! Work without a limit may go ahead of a holder only while the containers that ran when the *round* began still keep
//! it out. Once only newcomers do, nothing more is let in on a guess, and the holder starts when they have ended. So
//! it loses at most one run to wrong guesses.
//!
//! A newcomer may never end, and room must not idle for ever. So after a while another round begins, and each waits
//! twice as long as the last. Work of any finite length is outwaited in the end.

use rustc_hash::FxHashMap;

use crate::scheduler::ids::{AskId, Millis};

/// How long the first round waits for its newcomers to end.
const PATIENCE: Millis = 12 * 3_600_000;

#[derive(Debug)]
struct Round {
    /// When the holder's first round began.
    first_began: Millis,
    began: Millis,
    /// Since when only newcomers have kept the holder out.
    closed: Option<Millis>,
    patience: Millis,
}

#[derive(Debug, Default)]
pub struct Rounds {
    by_holder: FxHashMap<AskId, Round>,
}

impl Rounds {
    /// By when work must be expected to end if it is to go ahead of the holder on a guess. `None` if no such work may.
    /// `start_without` says when the holder could start if nothing had been granted since a given time.
    pub fn open_until(
        &mut self,
        holder: AskId,
        now: Millis,
        start_without: impl Fn(Millis) -> Millis,
    ) -> Option<Millis> {
        let first = Round { first_began: now, began: now, closed: None, patience: PATIENCE };
        let round = self.by_holder.entry(holder).or_insert(first);
        if round.closed.is_some_and(|closed| now.saturating_sub(closed) >= round.patience) {
            *round = Round { began: now, closed: None, patience: round.patience.saturating_mul(2), ..*round };
        }
        let until = round.closed.is_none().then(|| start_without(round.began)).filter(|at| *at > now);
        if until.is_none() {
            round.closed.get_or_insert(now);
        }
        until
    }

    /// Since when work has been going ahead of the holder on guesses.
    pub fn first_began(&self, holder: AskId) -> Option<Millis> {
        self.by_holder.get(&holder).map(|round| round.first_began)
    }

    /// The ask has been granted, or is gone.
    pub fn forget(&mut self, ask: AskId) {
        if !self.by_holder.is_empty() {
            self.by_holder.remove(&ask);
        }
    }
}
