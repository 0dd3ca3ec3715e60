//! Where a hold keeps its room: the layout that is expected to be free soonest. The places only show that the amount
//! can be placed at that moment, so they are chosen afresh as containers end.

use rustc_hash::FxHashMap;

use crate::scheduler::failed_searches::NoLayout;
use crate::scheduler::holds::{Hold, HoldPlan};
use crate::scheduler::ids::{AskId, Millis, NodeId};
use crate::scheduler::meter::{STEPS_PER_MILLI, Steps};
use crate::scheduler::nodes::{HeldRoom, Node};
use crate::scheduler::placement::{LayoutSearch, Supply};
use crate::scheduler::resources::{NOTHING, Resources, Share};
use crate::scheduler::spec::{Basis, Moment};
use crate::scheduler::timeline::{Timeline, amounts_by_node};
use crate::scheduler::view::View;

/// After so many steps, the first layout is not compared with others.
const STEPS_TO_COMPARE: Steps = 40 * STEPS_PER_MILLI;

/// The places for a hold, and when they are free. `held` is what it has so far, which must not count as held.
pub fn plan(view: View, hold: &Hold, held: &[HeldRoom], now: Millis) -> Result<HoldPlan, NoLayout> {
    let (timeline, end) = (Timeline::for_ask(view, hold.ask, now), view.steps() + STEPS_TO_COMPARE);
    let by_limits = || soonest(view, hold, &timeline.as_sure_as(Basis::Limit)).ok();
    // A bound that has been told is not traded for a guess, however much sooner that is.
    if (hold.is_bound() || view.backlog.has_bound(hold.ask))
        && let Some(plan) = by_limits()
    {
        return Ok(plan);
    }
    let mut plan = soonest(view, hold, &timeline)?;
    if plan.moment.basis != Basis::Limit && view.steps() < end {
        plan = by_limits().filter(|sure| sure.moment.at <= plan.moment.at).unwrap_or(plan);
    }
    if plan.moment.basis == Basis::Limit {
        plan.moment.basis = basis_to_tell(view, hold.ask);
        return Ok(plan);
    }
    // Guesses change all the time. A hold that gave up gathered room for each would never fill.
    let closest = || layout(view, hold, &timeline.freed_by(Millis::MAX)).ok();
    let rival =
        if held.is_empty() { (view.steps() < end).then(closest).flatten() } else { Some(held.to_vec()) };
    let rival =
        rival.filter(|places| gathered(view, hold.ask, places) > gathered(view, hold.ask, &plan.places));
    let kept = rival.and_then(|places| {
        let Moment { at, basis } = timeline.when_free(view, &places)?;
        let basis = if basis == Basis::Limit { basis_to_tell(view, hold.ask) } else { basis };
        Some(HoldPlan { places, moment: Moment { at, basis } })
    });
    Ok(kept.unwrap_or(plan))
}

/// The layout that the timeline frees first.
pub fn soonest(view: View, hold: &Hold, timeline: &Timeline) -> Result<HoldPlan, NoLayout> {
    let room = |id: NodeId, node: &Node, freed: &Resources| room(view, hold, id, node, freed);
    let first = timeline.first_with_room(view, hold.ask, &room).ok_or(NoLayout::NoRoom)?;
    let layout_at = |at: Millis| layout(view, hold, &timeline.freed_by(at));
    let places = layout_at(first).or_else(|why| {
        let mut later: Vec<Millis> = timeline.vacancies().iter().map(|each| each.moment.at).collect();
        later.retain(|at| *at > first);
        later.dedup();
        let mut places = layout_at(later.pop().ok_or(why)?)?;
        // Each search that succeeds is at an earlier time than the last. One that gives up is too costly to repeat.
        if why == NoLayout::NoRoom {
            let _ = later.partition_point(|at| layout_at(*at).map(|found| places = found).is_err());
        }
        Ok(places)
    })?;
    let moment = timeline.when_free(view, &places).ok_or(NoLayout::NoRoom)?;
    Ok(HoldPlan { places, moment })
}

/// A layout for the holder in what is free now or has been `freed`, as much of it free now as can be.
pub fn layout(
    view: View,
    hold: &Hold,
    freed: &FxHashMap<NodeId, Resources>,
) -> Result<Vec<HeldRoom>, NoLayout> {
    let room = |id: NodeId, node: &Node| room(view, hold, id, node, freed.get(&id).unwrap_or(&NOTHING));
    let layout = LayoutSearch::new(view, hold.ask, Supply::Awaited(&room)).run()?;
    let held = |(ask, node): (AskId, NodeId)| HeldRoom {
        ask,
        node,
        amount: view.backlog.charged(ask).clone(),
        devices: Vec::new(),
    };
    Ok(layout.places.into_iter().map(held).collect())
}

/// How sure a start is that rests on limits alone. It is told as a bound only if that can be kept, and costs little.
pub fn basis_to_tell(View { ledger, backlog, lines }: View, holder: AskId) -> Basis {
    if backlog.has_bound(holder) {
        return Basis::Limit;
    }
    // Any later pod could come to clash with the holder's rules about other pods.
    let minds_neighbours = backlog
        .members(holder)
        .iter()
        .any(|member| ledger.neighbourhood(&backlog.ask(member.ask).spec).is_some());
    // Room under a bound is lent only to work that has a limit, so it would idle while other work waits.
    let needs_a_guess = |ask: AskId| {
        let (own, expectation) = (backlog.ask(ask), &backlog.application_of(ask).expectation);
        backlog.leader(ask) != holder
            && own.timing.bound(0).is_none()
            && !own.timing.is_endless
            && expectation.worker.or(expectation.master).is_some()
    };
    let mut heads = lines.of(backlog.home(holder)).waiting_leaves().flat_map(|(_, leaf)| leaf.heads());
    if minds_neighbours || heads.any(|(head, _)| needs_a_guess(head.ask)) {
        Basis::Prediction
    } else {
        Basis::Limit
    }
}

/// What a node has for the holder once this much has been `freed` there.
pub fn room(view: View, hold: &Hold, id: NodeId, node: &Node, freed: &Resources) -> Resources {
    if node.held_containers > 0 || hold.has_tried(id) {
        return Resources::default();
    }
    let mut room = node.free.plus(freed).less(hold.ceded_on(&node.name));
    // A growing container never frees its own room, which only ever counts among what is freed.
    let spec = &view.backlog.ask(hold.ask).spec;
    if let Some(own) = spec.grows_from.as_ref().filter(|_| !spec.is_master) {
        room.lower_to(&node.free.plus(&freed.less(own)));
    }
    room
}

/// How much of these places is free already, as a part of all that the holder needs.
fn gathered(View { ledger, backlog, .. }: View, holder: AskId, places: &[HeldRoom]) -> Share {
    let mut free = Resources::default();
    for (node, mut amount) in amounts_by_node(places) {
        amount.lower_to(&ledger.nodes()[node].free);
        free += &amount.iter().filter(|(_, part)| *part > 0).collect();
    }
    free.summed_shares_of(backlog.need_at_home(holder))
}
