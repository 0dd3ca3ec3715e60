//! Places a whole gang now. Nothing stands in for its containers while they are tried.

use super::layout::{LayoutSearch, Supply};
use super::search::{Confine, NodeSearch};
use super::{has_preferences, place_at_once_within};
use crate::scheduler::backlog::Backlog;
use crate::scheduler::failed_searches::NoLayout;
use crate::scheduler::ids::{AskId, NodeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::lines::Lines;
use crate::scheduler::meter::{STEPS_PER_MILLI, Steps};
use crate::scheduler::nodes::HeldRoom;
use crate::scheduler::trial::Trial;
use crate::scheduler::view::View;
use std::cell::Cell;

/// How many steps may go on placing a gang's containers one by one, and how many more for each. After that the gang takes
/// the layout that the search finds, whatever it prefers.
const STEPS_FOR_PREFERENCES: Steps = 20 * STEPS_PER_MILLI;
const STEPS_PER_CONTAINER: Steps = 100;

/// A node for each container of a grant.
type Places = Vec<(AskId, NodeId)>;

/// Where each container of the ask's next grant would go, whatever its limits say. The ledger is left as it was.
///
/// The search heeds little but what is required. So a gang with preferences is placed as single containers are,
/// if that works, in the domains that the search has chosen.
pub fn try_gang(
    ledger: &mut Ledger,
    backlog: &Backlog,
    lines: &Lines,
    id: AskId,
) -> Result<Places, NoLayout> {
    let view = View { ledger, backlog, lines };
    if !fits_in_total(view, id) {
        return Err(NoLayout::NoRoom);
    }
    let members = backlog.members(id);
    let is_particular = members.iter().any(|member| has_preferences(view, member.ask));
    let shares_domains = LayoutSearch::is_about_domains(view, id);
    if !shares_domains && (is_particular || members.len() > 1) {
        let containers = members.iter().flat_map(|each| std::iter::repeat_n(each.ask, each.count as usize));
        if let Some(places) = one_by_one(ledger, backlog, lines, containers, &[]) {
            return Ok(places);
        }
    }
    let layout = LayoutSearch::new(View { ledger, backlog, lines }, id, Supply::Now).run()?;
    let containers = layout.places.iter().map(|(ask, _)| *ask);
    let preferred = (shares_domains && is_particular)
        .then(|| one_by_one(ledger, backlog, lines, containers, &layout.confines));
    Ok(preferred.flatten().unwrap_or(layout.places))
}

/// The places that are earmarked for the gang, if it can have exactly those now. A search might not find them again.
pub fn follow_earmark(
    ledger: &mut Ledger,
    backlog: &Backlog,
    lines: &Lines,
    id: AskId,
    earmarked: &[HeldRoom],
) -> Option<Places> {
    let members = backlog.members(id);
    let is_whole = earmarked.len() == members.iter().map(|member| member.count as usize).sum::<usize>()
        && members.iter().all(|member| {
            earmarked.iter().filter(|place| place.ask == member.ask).count() == member.count as usize
        });
    if !is_whole {
        return None;
    }
    let node_of = |view: View, place: &HeldRoom| {
        let node = Some(&view.ledger.nodes()[place.node]).filter(|node| node.has_room_for(&place.amount))?;
        let search = NodeSearch::new(view, place.ask, backlog.home_shape(place.ask));
        (search.permission()(place.node) && search.admits(node)).then_some((place.ask, place.node))
    };
    in_a_trial(ledger, backlog, lines, earmarked.iter(), node_of)
}

/// Whether each partition has as much unused as the ask's next grant needs of it, wherever that lies.
pub fn fits_in_total(View { ledger, backlog, .. }: View, id: AskId) -> bool {
    backlog.needs(id).all(|(partition, need)| {
        need.fits_in(&ledger.quota().unused(partition, &ledger.nodes().overdraft(partition)))
    })
}

fn one_by_one(
    ledger: &mut Ledger,
    backlog: &Backlog,
    lines: &Lines,
    containers: impl Iterator<Item = AskId>,
    confines: &[Confine],
) -> Option<Places> {
    let end = Cell::new(View { ledger, backlog, lines }.steps() + STEPS_FOR_PREFERENCES);
    in_a_trial(ledger, backlog, lines, containers, |view, ask| {
        end.set(end.get() + STEPS_PER_CONTAINER);
        (view.steps() < end.get()).then(|| Some((ask, place_at_once_within(view, ask, confines)?)))?
    })
}

/// Has `choose` place each container beside those before it.
fn in_a_trial<T>(
    ledger: &mut Ledger,
    backlog: &Backlog,
    lines: &Lines,
    containers: impl Iterator<Item = T>,
    choose: impl Fn(View, T) -> Option<(AskId, NodeId)>,
) -> Option<Places> {
    let mut trial = Trial::default();
    let places = containers
        .map(|container| {
            let (ask, node) = choose(View { ledger, backlog, lines }, container)?;
            trial.place(ledger, backlog, ask, node);
            Some((ask, node))
        })
        .collect();
    trial.roll_back(ledger);
    places
}
