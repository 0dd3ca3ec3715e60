//! Backfill: later work starts in held room if it is gone by the time that the holder could use it, or leaves the
//! holder enough. That goes for room on nodes, and for what is left of a queue's maximum.

use std::cell::{LazyCell, OnceCell};

use rustc_hash::FxHashMap;

use super::candidates::BackfillCandidate;
use super::{maximum_promised_away, places, service_order};
use crate::scheduler::backlog::Backlog;
use crate::scheduler::failed_searches::{FailedSearches, NoLayout};
use crate::scheduler::holds::{Hold, Holds};
use crate::scheduler::ids::{ApplicationId, AskId, Millis, Name, NodeId, PartitionId, QueueId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::limits;
use crate::scheduler::lines::{BlockKind, Lines};
use crate::scheduler::meter::{STEPS_PER_MILLI, SharedBudget, Steps};
use crate::scheduler::nodes::HeldRoom;
use crate::scheduler::pacing::{Pacing, SearchFor};
use crate::scheduler::placement::{place_at_once, try_gang};
use crate::scheduler::resources::Resources;
use crate::scheduler::rounds::Rounds;
use crate::scheduler::spec::{Basis, Moment, UpcomingSlot};
use crate::scheduler::timeline::Timeline;
use crate::scheduler::trial::Trial;
use crate::scheduler::view::View;

/// How many candidates are given a search for nodes, of those that would end in time or might leave enough.
const MAX_TRIES: usize = 100;

/// How many steps the searches for nodes may take together.
const MAX_STEPS: Steps = 40 * STEPS_PER_MILLI;
/// The least time until a search is made again only because time has passed.
const LEAST_RETRY: Millis = 60_000;

/// Added to a guess, for starting and stopping, and so that no gap of seconds is filled on one.
const GUESS_MARGIN: Millis = 60_000;

/// All that a search only reads.
#[derive(Clone, Copy)]
pub struct BackfillInputs<'a> {
    pub backlog: &'a Backlog,
    pub lines: &'a Lines,
    pub holds: &'a Holds,
    pub failed: &'a FailedSearches,
    pub slots: &'a [UpcomingSlot],
    pub partition: PartitionId,
    pub now: Millis,
}

/// A grant that may be made out of turn.
pub struct Backfill {
    pub ask: AskId,
    pub places: Vec<(AskId, NodeId)>,
    /// Where the holder's room is from now on, if the grant takes some of it for good.
    pub held: Option<Vec<HeldRoom>>,
}

/// What an ask holds that a candidate would take: room on nodes, or else the rest of this queue's maximum.
type Held = Option<QueueId>;

/// The time until a holder could use what it holds.
struct Gap {
    holder: AskId,
    end: Moment,
    timeline: OnceCell<Timeline>,
    /// What is free at the end beyond the holder's need, wherever that lies.
    spare: OnceCell<Resources>,
    /// By when work that is let in on a guess must be expected to end.
    open_until: OnceCell<Option<Millis>>,
    overruns: OnceCell<Overruns>,
}

/// How long the containers that have outlived their predictions are now expected to run in all, at the most.
#[derive(Default)]
struct Overruns {
    by_application: FxHashMap<ApplicationId, Millis>,
    /// Only of those that have gone ahead of the holder.
    by_user: FxHashMap<Name, Millis>,
}

/// How a candidate could go ahead of a holder.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passage {
    EndsInTime,
    /// It stays, so it must leave enough.
    Stays,
}

/// A search among one partition's candidates. The node hold is lifted from the ledger until [`Self::finish`].
pub struct BackfillSearch<'a> {
    ledger: &'a mut Ledger,
    inputs: BackfillInputs<'a>,
    trial: Trial,
    /// `None` for a holder that could never use what it holds.
    gaps: FxHashMap<Held, Option<Gap>>,
    /// When each of the partition's upcoming slots begins, and what is expected to be left beside it.
    beside_slots: OnceCell<Vec<(Millis, Resources)>>,
    /// When a candidate that was passed over has rested.
    retry_at: Option<Millis>,
}

impl<'a> BackfillSearch<'a> {
    pub fn new(ledger: &'a mut Ledger, inputs: BackfillInputs<'a>) -> Self {
        let mut trial = Trial::default();
        if let Some(holder) = inputs.holds.holder(inputs.partition) {
            trial.free_held(ledger, inputs.holds.places_of(holder));
        }
        Self {
            ledger,
            inputs,
            trial,
            gaps: FxHashMap::default(),
            beside_slots: OnceCell::new(),
            retry_at: None,
        }
    }

    /// Leaves the ledger as it was, and says when a candidate that was turned down for its length should be tried again.
    pub fn finish(self) -> Option<Millis> {
        self.trial.roll_back(self.ledger);
        let now = self.inputs.now;
        let retry_at = |Moment { at, basis }: Moment| {
            // A guess moves with the age of what is in the way.
            let pause =
                if basis == Basis::Limit { at.saturating_sub(now) } else { at.saturating_sub(now) / 4 };
            now.saturating_add(pause.max(LEAST_RETRY))
        };
        self.gaps.values().flatten().map(|gap| retry_at(gap.end)).chain(self.retry_at).min()
    }

    /// The first of the candidates that may start now.
    pub fn first(
        &mut self,
        candidates: &[BackfillCandidate],
        rounds: &mut Rounds,
        pacing: &mut Pacing,
    ) -> Option<Backfill> {
        let (BackfillInputs { backlog, now, .. }, mut tries, mut budget) =
            (self.inputs, 0, SharedBudget::new(MAX_STEPS));
        for candidate in candidates {
            let namespace = backlog.namespace_of(candidate.ask);
            if let Some(until) = pacing.rests_until(SearchFor::Node, candidate.ask, backlog, now) {
                self.retry_at = Some(self.retry_at.map_or(until, |at| at.min(until)));
                continue;
            } else if !budget.admits(namespace) {
                continue;
            }
            let Some(in_the_way) = self.in_the_way(candidate.ask) else { continue };
            let passages =
                in_the_way.into_iter().map(|held| Some((held, self.passage(held, candidate, rounds)?)));
            let Some(passages) = passages.collect::<Option<Vec<(Held, Passage)>>>() else { continue };
            let end = candidate.bound.or(candidate.longest.map(|run| self.inputs.now.saturating_add(run)));
            if self
                .first_slot_in_the_way(candidate.ask)
                .is_some_and(|start| end.is_none_or(|end| end > start))
            {
                continue;
            }
            let start = self.view().steps();
            let found = self.try_out(candidate.ask, passages.contains(&(None, Passage::Stays)));
            let steps = self.view().steps() - start;
            budget.spend(namespace, steps);
            pacing.charge(
                candidate.ask,
                steps,
                found.as_ref().map_or(0, |found| found.places.len()),
                backlog,
                now,
            );
            tries += 1;
            if found.is_some() || tries == MAX_TRIES {
                return found;
            }
        }
        None
    }

    /// [`Self::latest_end`] of each candidate that has one, as far as there are steps for.
    pub fn latest_ends(&mut self, candidates: &[BackfillCandidate]) -> Vec<(AskId, Millis)> {
        let mut budget = SharedBudget::new(MAX_STEPS);
        let each = |&BackfillCandidate { ask, .. }| {
            let namespace =
                Some(self.inputs.backlog.namespace_of(ask)).filter(|namespace| budget.admits(namespace))?;
            let (start, end) = (self.view().steps(), self.latest_end(ask));
            budget.spend(namespace, self.view().steps() - start);
            Some((ask, end?))
        };
        candidates.iter().filter_map(each).collect()
    }

    /// By when the ask would have to be sure to end in order to start now, if there is room for it and that can be told.
    fn latest_end(&mut self, ask: AskId) -> Option<Millis> {
        let ends = self.in_the_way(ask)?.into_iter().filter_map(|held| Some(self.gaps[&held].as_ref()?.end));
        let end = ends.min().filter(|end| end.basis <= Basis::Prediction)?;
        let end = self.first_slot_in_the_way(ask).map_or(end.at, |start| start.min(end.at));
        self.try_out(ask, false).map(|_| end)
    }

    /// The start of the first reserved slot that would have to preempt if the ask still ran.
    fn first_slot_in_the_way(&self, ask: AskId) -> Option<Millis> {
        let (view, BackfillInputs { slots, partition, now, .. }) = (self.view(), self.inputs);
        let beside_slots = self.beside_slots.get_or_init(|| {
            let (quota, timeline) =
                (view.ledger.quota(), LazyCell::new(|| Timeline::of_partition(view, partition, now)));
            let here = || slots.iter().filter(|slot| quota.partition_id(&slot.partition) == Some(partition));
            let left_at = |start: Millis| {
                let mut room = quota.unused(partition, &view.ledger.nodes().overdraft(partition));
                let gone = timeline.vacancies().iter().take_while(|each| each.moment.at <= start);
                gone.for_each(|each| room += &each.amount);
                here()
                    .filter(|slot| slot.span.contains(&start))
                    .fold(room, |room, slot| room.less(&slot.amount))
            };
            here()
                .map(|slot| slot.span.start)
                .filter(|start| *start > now)
                .map(|start| (start, left_at(start)))
                .collect()
        });
        let need = view.backlog.need(ask, partition);
        beside_slots.iter().filter(|(_, left)| !need.fits_in(left)).map(|(start, _)| *start).min()
    }

    fn view(&self) -> View<'_> {
        View { ledger: self.ledger, backlog: self.inputs.backlog, lines: self.inputs.lines }
    }

    fn hold(&self) -> Option<&'a Hold> {
        self.inputs.holds.hold(self.inputs.partition)
    }

    /// What is held against the ask. `None` if that is nothing, or if the ask could not start anyway.
    fn in_the_way(&mut self, ask: AskId) -> Option<Vec<Held>> {
        let (view, BackfillInputs { holds, failed, partition, .. }) = (self.view(), self.inputs);
        if !limits::allow(view, ask)
            || maximum_promised_away(view, holds, partition, ask).is_some()
            || failed.of(ask, view.backlog) == Some(NoLayout::GaveUp)
        {
            return None;
        }
        let (lines, leaf) = (view.lines.of(partition), view.backlog.leaf_of(ask));
        let mut all: Vec<Held> = Vec::from_iter(self.hold().map(|_| None));
        if lines.held_against(view.ledger.quota(), leaf, ask).is_some() {
            let is_held = |queue: &QueueId| lines.blocks(*queue, BlockKind::Holding).next().is_some();
            all.extend(view.ledger.tree().upward(leaf).filter(is_held).map(Some));
        }
        for held in &all {
            if !self.gaps.contains_key(held) {
                self.gaps.insert(*held, self.gap(*held));
            }
        }
        Some(all).filter(|all| !all.is_empty())
    }

    fn gap(&self, held: Held) -> Option<Gap> {
        let (view, BackfillInputs { partition, now, .. }) = (self.view(), self.inputs);
        let (holder, end, timeline) = match held {
            None => self.hold().map(|hold| (hold.ask, hold.moment(), OnceCell::new()))?,
            Some(queue) => {
                let waits = |ask: &AskId| view.backlog.asks().get(*ask).is_some_and(|entry| entry.wanted > 0);
                let holders =
                    view.lines.of(partition).blocks(queue, BlockKind::Holding).map(|block| block.ask);
                let first = holders.filter(waits).min_by_key(|ask| service_order(view, partition, *ask))?;
                let (holder, timeline) = (view.backlog.leader(first), Timeline::for_ask(view, first, now));
                let mut end = timeline.when_under_maximum(
                    view,
                    (partition, queue),
                    view.backlog.need(holder, partition),
                )?;
                end.basis = end.basis.max(places::basis_to_tell(view, holder));
                (holder, end, timeline.into())
            }
        };
        let (spare, open_until, overruns) = Default::default();
        Some(Gap { holder, end, timeline, spare, open_until, overruns })
    }

    /// How the candidate could go ahead of one holder, judging by times and amounts alone.
    fn passage(&self, held: Held, candidate: &BackfillCandidate, rounds: &mut Rounds) -> Option<Passage> {
        let Some(gap) = &self.gaps[&held] else { return Some(Passage::EndsInTime) };
        let (now, is_bound) = (self.inputs.now, gap.end.basis == Basis::Limit);
        if candidate.bound.is_some_and(|bound| bound <= gap.end.at) {
            return Some(Passage::EndsInTime);
        }
        let is_about_due = gap.end.at <= now.saturating_add(GUESS_MARGIN);
        let ends_by = |at: Millis, run: Millis| now.saturating_add(run).saturating_add(GUESS_MARGIN) <= at;
        if let Some(run) = candidate.longest.filter(|run| !is_bound && ends_by(gap.end.at, *run))
            && let Some(until) = self.open_until(held, gap, rounds)
            && ends_by(until.min(gap.end.at), run.max(self.overrun_of(candidate.ask, gap, rounds)))
        {
            return Some(Passage::EndsInTime);
        }
        // No room is known to be spare where any of what is in the way may end next: nothing is known of it, or all of
        // it is about due.
        let may_stay = (is_bound || (gap.end.basis != Basis::Unknown && !is_about_due))
            && self.may_be_spare(held, gap, candidate.ask)
            && (is_bound || candidate.bound.is_some() || self.open_until(held, gap, rounds).is_some());
        may_stay.then_some(Passage::Stays)
    }

    fn timeline<'g>(&self, gap: &'g Gap) -> &'g Timeline {
        gap.timeline.get_or_init(|| Timeline::for_ask(self.view(), gap.holder, self.inputs.now))
    }

    fn open_until(&self, held: Held, gap: &Gap, rounds: &mut Rounds) -> Option<Millis> {
        let (view, BackfillInputs { partition, now, .. }) = (self.view(), self.inputs);
        let start_without = |since: Millis| {
            let (timeline, need) =
                (self.timeline(gap).without_newcomers(since), view.backlog.need(gap.holder, partition));
            let start = match held {
                Some(queue) => timeline.when_under_maximum(view, (partition, queue), need),
                None => {
                    self.hold().and_then(|hold| Some(places::soonest(view, hold, &timeline).ok()?.moment))
                }
            };
            start.map_or(Millis::MAX, |start| start.at)
        };
        *gap.open_until.get_or_init(|| rounds.open_until(gap.holder, now, start_without))
    }

    /// How long the ask's containers may run, to judge by those of its application and its user that still do.
    fn overrun_of(&self, ask: AskId, gap: &Gap, rounds: &Rounds) -> Millis {
        let overruns = gap.overruns.get_or_init(|| {
            let (since, mut overruns) =
                (rounds.first_began(gap.holder).unwrap_or(Millis::MAX), Overruns::default());
            for each in
                self.timeline(gap).vacancies().iter().filter(|each| each.moment.basis == Basis::Overrun)
            {
                let Some(payer) = &self.ledger.charges()[each.charge].payer else { continue };
                let raise =
                    |most: &mut Millis| *most = each.moment.at.saturating_sub(each.started).max(*most);
                raise(overruns.by_application.entry(payer.application).or_default());
                if each.started >= since {
                    raise(overruns.by_user.entry(payer.user.clone()).or_default());
                }
            }
            overruns
        });
        let backlog = self.inputs.backlog;
        let of_application = overruns.by_application.get(&backlog.ask(ask).application);
        of_application.max(overruns.by_user.get(&backlog.application_of(ask).spec.user)).copied().unwrap_or(0)
    }

    /// Whether the amounts leave room for both at the end of the gap. For a maximum, that settles it.
    fn may_be_spare(&self, held: Held, gap: &Gap, ask: AskId) -> bool {
        let (view, partition) = (self.view(), self.inputs.partition);
        let (quota, queue) = (view.ledger.quota(), held.unwrap_or(view.ledger.tree().root()));
        let (need, own) = (view.backlog.need(gap.holder, partition), view.backlog.need(ask, partition));
        let spare = gap.spare.get_or_init(|| {
            let timeline = self.timeline(gap).as_sure_as(gap.end.basis);
            let gone = timeline.under(view, (partition, queue));
            let mut room = match held {
                Some(queue) => quota[partition].accounts[&queue]
                    .ceiling(&quota[partition].total)
                    .less(quota[partition].used_by(queue)),
                None => quota.unused(partition, &view.ledger.nodes().overdraft(partition)),
            };
            gone.take_while(|each| each.moment.at <= gap.end.at).for_each(|each| room += &each.amount);
            room.less(need)
        });
        own.fits_in(spare)
    }

    /// Finds nodes for the ask, such that the holder of the nodes keeps its turn and, if the ask `stays`, its moment.
    fn try_out(&mut self, ask: AskId, stays: bool) -> Option<Backfill> {
        let BackfillInputs { backlog, lines, .. } = self.inputs;
        let places = match backlog.ask(ask).is_gang() {
            true => try_gang(self.ledger, backlog, lines, ask).ok()?,
            false => vec![(ask, place_at_once(self.view(), ask)?)],
        };
        let Some(hold) = self.hold() else { return Some(Backfill { ask, places, held: None }) };
        let gap = self.gaps.get(&None).and_then(Option::as_ref).filter(|_| stays);
        let freed = gap.map(|gap| self.timeline(gap).as_sure_as(gap.end.basis).freed_by(gap.end.at));
        let before = self.trial.savepoint();
        for &(member, node) in &places {
            self.trial.place(self.ledger, backlog, member, node);
        }
        let view = self.view();
        let held = match freed {
            Some(freed) if limits::allow(view, hold.ask) => places::layout(view, hold, &freed).ok().map(Some),
            Some(_) => None,
            None => limits::leaf_allows(view, hold.ask).then_some(None),
        };
        self.trial.roll_back_to(self.ledger, before);
        Some(Backfill { ask, places, held: held? })
    }
}
