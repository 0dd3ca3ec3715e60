//! Where containers go: one now, a whole gang now, or a grant for which room has yet to come free.

mod gang;
mod layout;
mod search;

pub use self::gang::{fits_in_total, follow_earmark, try_gang};
pub use self::layout::{DomainFit, Layout, LayoutSearch, Supply, must_choose_domain};
pub use self::search::{Confine, NodeSearch, Objection, Patience, Placement};
use crate::scheduler::failed_searches::NoLayout;
use crate::scheduler::ids::{AskId, NodeId, ShapeId};
use crate::scheduler::neighbours::Company;
use crate::scheduler::nodes::Node;
use crate::scheduler::spec::{DeviceWant, NodeOrder};
use crate::scheduler::view::View;

/// Chooses a node for the ask's next container.
pub fn place(view: View, id: AskId, shape: ShapeId, patience: Patience) -> Placement {
    // A borrower has no topology but that of `relax: Rack`, and its rack is left to the first node that it finds.
    if !must_choose_domain(view, id) || view.backlog.shapes()[shape].is_borrowing {
        return place_within(view, id, shape, patience, &[]);
    }
    match LayoutSearch::new(view, id, Supply::Now).run() {
        Ok(Layout { places, .. }) if !has_preferences(view, id) => {
            Placement::On { node: places[0].1, is_preferred: true }
        }
        Ok(layout) => place_within(view, id, shape, patience, &layout.confines),
        Err(_) => match place_within(view, id, shape, Patience::None, &[]) {
            Placement::On { .. } => Placement::Declined(Objection::Topology),
            refusal => refusal,
        },
    }
}

/// A node for one more of the ask's containers in its own partition, with no wait for locality.
pub fn place_at_once(view: View, id: AskId) -> Option<NodeId> {
    place(view, id, view.backlog.home_shape(id), Patience::None).node()
}

/// As [`place_at_once`], for an ask whose domains have been chosen.
pub fn place_at_once_within(view: View, id: AskId, confines: &[Confine]) -> Option<NodeId> {
    place_within(view, id, view.backlog.home_shape(id), Patience::None, confines).node()
}

/// Whether waiting could ever give the ask's next grant its nodes. If not, nothing is kept from others for its sake.
pub fn could_ever_be_placed(view: View, id: AskId) -> bool {
    let (nodes, shape) = (view.ledger.nodes(), &view.backlog.shapes()[view.backlog.home_shape(id)]);
    if !shape.could_ever_hold(nodes) {
        false
    } else if shape.owner.is_none() && !view.backlog.ask(id).is_gang() {
        nodes.pool(shape.pool).members().any(|node| shape.request.fits_in(&nodes[node].potential()))
    } else {
        let room = |_: NodeId, node: &Node| node.potential();
        !matches!(LayoutSearch::new(view, id, Supply::Preempted(&room)).run(), Err(NoLayout::NoRoom))
    }
}

fn place_within(
    view: View,
    id: AskId,
    shape_id: ShapeId,
    patience: Patience,
    confines: &[Confine],
) -> Placement {
    let (ask, shape, nodes) = (view.backlog.ask(id), &view.backlog.shapes()[shape_id], view.ledger.nodes());
    if ask.spec.grows_from.is_some() {
        // A growing container's node may have no pod slot left, and so be in no index.
        return NodeSearch::new(view, id, shape_id).decide(patience);
    }
    let order = view.ledger.quota()[shape.partition].config.node_order;
    let Some(node) = nodes.best_fit(shape.pool, &shape.request, order) else { return Placement::Full };
    let neighbourhood = view.neighbourhood(id, Company::RUNNING);
    let takes_any_node = ask.spec.locality.is_indifferent()
        && neighbourhood.is_none()
        && confines.is_empty()
        && ask.spec.topology.is_empty()
        && ask.spec.avoid.is_empty()
        && ask.spec.blacklist.is_empty()
        && ask.disfavoured.is_empty()
        && !nodes.any_is_discouraged(view.backlog.namespace_of(id));
    if takes_any_node {
        return Placement::On { node, is_preferred: true };
    }
    NodeSearch::with_neighbourhood(view, id, shape_id, neighbourhood).within(confines).decide(patience)
}

/// Whether the ask's containers are best placed one at a time, since each changes where the next would rather go.
fn has_preferences(View { ledger, backlog, .. }: View, id: AskId) -> bool {
    let spec = &backlog.ask(id).spec;
    let rules = spec.constraints.as_ref().and_then(|pod| pod.rules.as_ref());
    spec.locality.names_places()
        || spec
            .constraints
            .as_ref()
            .and_then(|pod| pod.wanted_devices())
            .is_some_and(DeviceWant::has_alternatives)
        || rules.is_some_and(|rules| !rules.preferred_pods.is_empty() || !rules.preferred_nodes.is_empty())
        || ledger.quota()[backlog.home(id)].config.node_order == NodeOrder::Spread
}
