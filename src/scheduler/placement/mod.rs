//! Where containers go: one now, a whole gang now, or a grant for which room has yet to come free.

mod future;
mod gang;
mod search;

pub use self::future::future_places;
pub use self::gang::{fits_in_total, try_gang};
pub use self::search::{NodeSearch, Objection, Patience, Placement};
use crate::scheduler::ids::{AskId, NodeId, ShapeId};
use crate::scheduler::view::View;

/// Chooses a node for the ask's next container.
pub fn place(view: View, id: AskId, shape_id: ShapeId, patience: Patience) -> Placement {
    let (ask, shape, nodes) = (view.backlog.ask(id), &view.backlog.shapes()[shape_id], view.ledger.nodes());
    if ask.spec.grows_from.is_some() {
        // A growing container's node may have no pod slot left, and so be in no index.
        return NodeSearch::new(view, id, shape_id).decide(patience);
    }
    let order = view.ledger.quota()[shape.partition].config.node_order;
    let fits = |node| nodes[node].has_room_for(&shape.request);
    let Some(node) = nodes.find(shape.pool, &shape.request, None, order, &fits) else {
        return Placement::Full;
    };
    let neighbourhood = view.ledger.neighbourhood(&ask.spec);
    let takes_any_node = ask.spec.locality.is_indifferent()
        && neighbourhood.is_none()
        && !nodes.any_has_soft_taint()
        && ask.spec.avoid.is_empty()
        && ask.spec.blacklist.is_empty()
        && ask.disfavoured.is_none();
    if takes_any_node {
        return Placement::On { node, is_preferred: true };
    }
    NodeSearch::with_neighbourhood(view, id, shape_id, neighbourhood).decide(patience)
}

/// A node for one more of the ask's containers in its own partition, with no wait for locality.
pub fn place_at_once(view: View, id: AskId) -> Option<NodeId> {
    match place(view, id, view.backlog.home_shape(id), Patience::None) {
        Placement::On { node, .. } => Some(node),
        Placement::Full | Placement::Declined(_) => None,
    }
}
