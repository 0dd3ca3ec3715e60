//! Places a gang's containers in a trial, so that no pod ever stands in for them.

use super::place_at_once;
use crate::scheduler::backlog::Backlog;
use crate::scheduler::ids::{AskId, NodeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::limits;
use crate::scheduler::lines::Lines;
use crate::scheduler::trial::Trial;
use crate::scheduler::view::View;

/// Where each container of the ask's next grant would go, if all fit and their limits allow. The ledger is
/// left as it was.
pub fn try_gang(
    ledger: &mut Ledger,
    backlog: &Backlog,
    lines: &Lines,
    id: AskId,
) -> Option<Vec<(AskId, NodeId)>> {
    let view = View { ledger, backlog, lines };
    if !fits_in_total(view, id) || !limits::allow(view, id) {
        return None;
    }
    let mut trial = Trial::default();
    let containers =
        backlog.members(id).iter().flat_map(|each| std::iter::repeat_n(each.ask, each.count as usize));
    let places = containers
        .map(|ask| {
            let node = place_at_once(View { ledger, backlog, lines }, ask)?;
            trial.place(ledger, backlog, ask, node);
            Some((ask, node))
        })
        .collect();
    trial.roll_back(ledger);
    places
}

/// Whether each partition has as much unused as the ask's next grant needs of it, wherever that lies.
pub fn fits_in_total(View { ledger, backlog, .. }: View, id: AskId) -> bool {
    let mut members = backlog.members(id).iter().map(|member| member.ask);
    members.all(|member| backlog.need_at_home(member).fits_in(&ledger.quota().unused(backlog.home(member))))
}
