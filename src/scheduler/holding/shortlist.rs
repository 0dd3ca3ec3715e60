//! The hold of one container on a large cluster. A full cluster starts such a hold at almost every grant, so it must not
//! read every charge: it compares only the emptiest nodes, and the one that it has.

use crate::scheduler::holding::places::{basis_to_tell, room};
use crate::scheduler::holds::{Hold, HoldPlan};
use crate::scheduler::ids::{Millis, NodeId};
use crate::scheduler::nodes::HeldRoom;
use crate::scheduler::placement::{NodeSearch, must_choose_domain};
use crate::scheduler::resources::NOTHING;
use crate::scheduler::spec::{Basis, NodeOrder};
use crate::scheduler::timeline::Timeline;
use crate::scheduler::view::View;

/// Up to this many charges, all are read.
const FEW_CHARGES: usize = 4096;
const SHORTLIST: usize = 4;

/// `None` if every node should be looked at instead. `held` is what the hold has so far, which must not count as held.
pub fn plan(view: View, hold: &Hold, held: &[HeldRoom], now: Millis) -> Option<HoldPlan> {
    let (View { ledger, backlog, .. }, ask) = (view, hold.ask);
    if ledger.charges().len() <= FEW_CHARGES || backlog.ask(ask).is_gang() || must_choose_domain(view, ask) {
        return None;
    }
    let (shape, is_told) = (backlog.home_shape(ask), hold.is_bound() || backlog.has_bound(ask));
    let search = NodeSearch::new(view, ask, shape);
    let is_permitted = search.permission();
    let plan_on = |id: NodeId| {
        let node = &ledger.nodes()[id];
        let is_admitted = || search.neighbourhood().is_none_or(|around| around.admits_but_for_devices(node));
        let timeline = (is_permitted(id) && is_admitted()).then(|| Timeline::on_node(view, ask, id, now))?;
        let freed = timeline.vacancies().iter().fold(NOTHING.clone(), |sum, each| sum.plus(&each.amount));
        let amount =
            Some(backlog.charged(ask)).filter(|need| need.fits_in(&room(view, hold, id, node, &freed)))?;
        let places = vec![HeldRoom { ask, node: id, amount: amount.clone(), devices: Vec::new() }];
        let by_limits = is_told.then(|| timeline.as_sure_as(Basis::Limit).when_free(view, &places));
        let moment = by_limits.flatten().or_else(|| timeline.when_free(view, &places))?;
        Some(HoldPlan { places, moment })
    };
    let mut plans: Vec<HoldPlan> = held.iter().filter_map(|place| plan_on(place.node)).collect();
    plans.extend(ledger.nodes().collect(
        backlog.shapes()[shape].pool,
        &NOTHING,
        NodeOrder::Spread,
        SHORTLIST,
        plan_on,
    ));
    // Guesses change all the time, so only limits move a hold from its own node, or else from the emptiest.
    let is_sure = |plan: &HoldPlan| plan.moment.basis == Basis::Limit;
    let first_at = plans.first()?.moment.at;
    let sure =
        (0..plans.len()).filter(|at| is_sure(&plans[*at]) && (is_told || plans[*at].moment.at <= first_at));
    let best = sure.min_by_key(|at| plans[*at].moment.at).unwrap_or(0);
    let mut plan = plans.swap_remove(best);
    if is_sure(&plan) && !is_told {
        plan.moment.basis = basis_to_tell(view, ask);
    }
    Some(plan).filter(|plan| !is_told || is_sure(plan))
}
