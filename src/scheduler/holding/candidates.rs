//! The asks that might be backfilled, in the order in which they are tried: the neediest queue first, then as the leaf
//! ranks their applications, and among equals the shortest.

use std::rc::Rc;

use super::queue_order;
use crate::scheduler::backlog::Backlog;
use crate::scheduler::holds::Holds;
use crate::scheduler::ids::{AskId, Millis, PartitionId};
use crate::scheduler::placement::fits_in_total;
use crate::scheduler::quota::Rank;
use crate::scheduler::resources::Resources;
use crate::scheduler::view::View;

/// How far down each line to look. A line has one user's asks of one size, so a flood hides nobody else's.
const LINE_DEPTH: usize = 100;

/// How long work is taken to run if it has neither a limit nor a prediction.
const UNKNOWN_RUN: Millis = 2 * 3_600_000;

/// An ask, with how long its next grant would hold its room if it were made now.
#[derive(Clone, Copy, Debug)]
pub struct BackfillCandidate {
    pub ask: AskId,
    /// When it would have gone at the latest.
    pub bound: Option<Millis>,
    /// How long it is likely to run, if anything is known of that.
    pub likely: Option<Millis>,
    /// A cautious guess. `None` if it would never end by itself.
    pub longest: Option<Millis>,
}

impl BackfillCandidate {
    pub fn of(backlog: &Backlog, ask: AskId, now: Millis) -> Self {
        let expectation = &backlog.application_of(ask).expectation;
        let mut whole = Self { ask, bound: Some(now), likely: Some(0), longest: Some(0) };
        for member in backlog.members(ask).iter().map(|member| backlog.ask(member.ask)) {
            let (bound, is_endless) = (member.timing.bound(now), member.timing.is_endless);
            let limit = bound.map(|bound| bound.saturating_sub(now));
            let prediction = expectation.of_container(member.spec.is_master, now).filter(|_| !is_endless);
            let capped = |run: Option<Millis>| run.into_iter().chain(limit).min();
            let longest = capped(prediction.map(|run| run.longest)).or((!is_endless).then_some(UNKNOWN_RUN));
            let later = |one: Option<Millis>, other: Option<Millis>| Some(one?.max(other?));
            whole.bound = later(whole.bound, bound);
            whole.likely = later(whole.likely, capped(prediction.map(|run| run.typical)));
            whole.longest = later(whole.longest, longest);
        }
        whole
    }

    /// Limits are padded and predictions are noisy. Their geometric mean ordered the traces better than either.
    fn length(&self, now: Millis) -> u128 {
        let likely = self.likely.or(self.longest).unwrap_or(Millis::MAX);
        u128::from(likely) * u128::from(self.bound.map_or(likely, |bound| bound.saturating_sub(now)))
    }
}

/// The asks that a hold may be keeping from room that is free.
pub fn candidates(view: View, holds: &Holds, partition: PartitionId, now: Millis) -> Vec<BackfillCandidate> {
    let View { ledger, backlog, .. } = view;
    let lines = view.lines.of(partition);
    let mut largest = Resources::default();
    for place in holds.holder(partition).map_or(&[][..], |holder| holds.places_of(holder)) {
        largest.raise_to(&ledger.nodes()[place.node].free);
    }
    let could_use_it = |ask: AskId| {
        let fits = |ask: AskId| backlog.charged(ask).fits_in(&largest);
        backlog.leader(ask) == ask
            && (lines.any_is_behind_a_holder() || backlog.members(ask).iter().any(|member| fits(member.ask)))
            && fits_in_total(view, ask)
    };
    let mut found = Vec::new();
    for (id, leaf) in lines.waiting_leaves() {
        let mut order: Option<Rc<[Rank]>> = None;
        for (head, shape) in leaf.heads().filter(|(_, shape)| !backlog.shapes()[*shape].is_borrowing) {
            let line = could_use_it(head.ask).then(|| leaf.line(&head.user, shape).take(LINE_DEPTH));
            for position in line.into_iter().flatten() {
                if !holds.earmarks().contains_key(&position.ask)
                    && !backlog.ask(position.ask).spec.is_placeholder
                {
                    let candidate = BackfillCandidate::of(backlog, position.ask, now);
                    let order = order.get_or_insert_with(|| queue_order(view, partition, id).into()).clone();
                    found.push(((order, position.precedence, candidate.length(now), position), candidate));
                }
            }
        }
    }
    found.sort_by(|(one, _), (other, _)| one.cmp(other));
    found.into_iter().map(|(_, candidate)| candidate).collect()
}
