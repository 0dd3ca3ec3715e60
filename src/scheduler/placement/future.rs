//! Places a grant in room that is not free yet, on the nodes that are closest to having it.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::search::NodeSearch;
use crate::scheduler::backlog::GangMember;
use crate::scheduler::ids::{AskId, NodeId};
use crate::scheduler::nodes::{HeldRoom, Node};
use crate::scheduler::resources::{NOTHING, Resources};
use crate::scheduler::spec::NodeOrder;
use crate::scheduler::view::View;

/// How many more of the roomiest nodes are compared than there are containers.
const EXTRA_CANDIDATES: usize = 7;

/// A node for each container of the ask's next grant, supposing that each node came to have `room`.
pub fn future_places(
    view: View,
    id: AskId,
    may_use: impl Fn(NodeId, &Node) -> bool,
    room: impl Fn(&Node) -> Resources,
) -> Option<Vec<HeldRoom>> {
    let View { ledger, backlog, .. } = view;
    let members = backlog.members(id);
    let enough = members.iter().map(|member| member.count as usize).sum::<usize>() + EXTRA_CANDIDATES;
    let mut places = Vec::new();
    let mut taken = FxHashMap::<NodeId, Resources>::default();
    for &GangMember { ask, count } in members {
        let request = backlog.charged(ask);
        let pod = backlog.ask(ask).spec.constraints.as_ref();
        let is_one_per_node = pod.is_some_and(|pod| ledger.neighbours().is_one_per_node(pod));
        let with_one_more = |taken: &FxHashMap<NodeId, Resources>, node: NodeId| {
            taken.get(&node).unwrap_or(&NOTHING).plus(request)
        };
        let candidates = roomiest(view, ask, enough, |id, node| {
            may_use(id, node) && with_one_more(&taken, id).fits_in(&room(node))
        });
        let shortfall = |taken: &FxHashMap<NodeId, Resources>, (order, id): (usize, NodeId)| {
            let (need, node) = (with_one_more(taken, id), &ledger.nodes()[id]);
            need.fits_in(&room(node)).then(|| (need.less(&node.available()).share_of(request), order, id))
        };
        let mut by_shortfall: BTreeSet<_> =
            candidates.into_iter().enumerate().filter_map(|each| shortfall(&taken, each)).collect();
        for _ in 0..count {
            let (_, order, node) = by_shortfall.pop_first()?;
            *taken.entry(node).or_default() += request;
            places.push(HeldRoom { node, amount: request.clone() });
            by_shortfall.extend(shortfall(&taken, (order, node)).filter(|_| !is_one_per_node));
        }
    }
    Some(places)
}

/// Up to `count` of the nodes that the ask may use, whether or not it fits, those with most room first.
fn roomiest(view: View, id: AskId, count: usize, accept: impl Fn(NodeId, &Node) -> bool) -> Vec<NodeId> {
    let (nodes, shape) = (view.ledger.nodes(), view.backlog.home_shape(id));
    let search = NodeSearch::with_neighbourhood(view, id, shape, None);
    let permits = search.permission();
    let found = RefCell::new(Vec::new());
    nodes.find(view.backlog.shapes()[shape].pool, &NOTHING, None, NodeOrder::Spread, &|node| {
        let mut found = found.borrow_mut();
        found.extend((permits(node) && accept(node, &nodes[node])).then_some(node));
        found.len() == count
    });
    found.into_inner()
}
