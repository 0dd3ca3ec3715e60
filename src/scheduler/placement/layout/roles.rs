//! One kind of container in a search, and the nodes that it could have.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::supply::Supply;
use crate::scheduler::backlog::AskEntry;
use crate::scheduler::devices::DeviceCheck;
use crate::scheduler::ids::{AskId, Name, NodeId};
use crate::scheduler::neighbours::{Clash, Company, Neighbourhood};
use crate::scheduler::nodes::{Node, Tier};
use crate::scheduler::placement::search::NodeSearch;
use crate::scheduler::resources::{NOTHING, Resource, Resources, Share};
use crate::scheduler::spec::{HOSTNAME, NodeOrder, PodConstraints, Reach, Tally};
use crate::scheduler::view::View;

/// A node that has room for some of a role's containers, if no other role takes it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub node: NodeId,
    pub fits: u32,
    /// How many of those could start at once.
    pub fits_now: u32,
    /// The most that the role's own rules let onto the node, whatever room it has.
    pub limit: u32,
    pub is_favoured: bool,
    /// How well the node meets the role's preferences.
    pub merit: i64,
    /// What the idle devices are worth that the role would leave without cpu there.
    pub tier: Tier,
}

/// Each role's candidates, the best first.
pub(super) type Candidates = Vec<Rc<[Candidate]>>;

pub(super) struct LayoutRole<'a> {
    pub view: View<'a>,
    pub id: AskId,
    pub ask: &'a AskEntry,
    pub request: &'a Resources,
    pub pod: Option<&'a PodConstraints>,
    /// How many containers must be placed. It is 0 for a role that is only to follow.
    pub count: u32,
    /// How many there will be in the end.
    pub hoped: u32,
    /// The other roles whose pods meet this one's affinity.
    pub seeks: Vec<usize>,
    search: NodeSearch<'a>,
    /// Where its containers are, if it must keep to places that it names.
    tally: Option<Tally>,
}

impl<'a> LayoutRole<'a> {
    /// A role for each ask, with its count.
    pub fn all(view: View<'a>, asks: &[(AskId, u32)], supply: Supply) -> Vec<Self> {
        let View { ledger, backlog, .. } = view;
        let pods: Vec<Option<&PodConstraints>> =
            asks.iter().map(|(id, _)| backlog.ask(*id).spec.constraints.as_deref()).collect();
        let repelling: Vec<&PodConstraints> =
            pods.iter().flatten().copied().filter(|pod| !pod.anti_affinity().is_empty()).collect();
        let company = Company {
            fellows: &repelling,
            heeds_running: supply.heeds_running(),
            heeds_devices: supply.is_now(),
        };
        let role = |(at, &(id, count)): (usize, &(AskId, u32))| {
            let (ask, pod) = (backlog.ask(id), pods[at]);
            let locality = &ask.spec.locality;
            let is_sought = |other: &usize| {
                *other != at
                    && pod
                        .zip(pods[*other])
                        .is_some_and(|(own, other)| ledger.neighbours().meets_affinity_of(own, other))
            };
            let neighbourhood = view.neighbourhood(id, company);
            Self {
                view,
                id,
                ask,
                request: backlog.charged(id),
                pod,
                count,
                hoped: count.max(ask.wanted).max(ask.expected),
                seeks: (0..asks.len())
                    .take_while(|_| pod.is_some_and(|pod| !pod.affinity().is_empty()))
                    .filter(is_sought)
                    .collect(),
                search: NodeSearch::with_neighbourhood(view, id, backlog.home_shape(id), neighbourhood),
                tally: (locality.names_places() && locality.relax != Reach::Any)
                    .then(|| ledger.tally(id).clone()),
            }
        };
        asks.iter().enumerate().map(role).collect()
    }

    pub fn neighbourhood(&self) -> Option<&Neighbourhood<'a>> {
        self.search.neighbourhood()
    }

    /// The share of the cluster that all its containers will take.
    pub fn need(&self) -> Share {
        self.request.times(self.hoped).share_of(self.view.backlog.cluster_total())
    }

    /// Whether its containers heed nothing but room, so that they can be counted onto a node.
    pub fn is_plain(&self) -> bool {
        self.neighbourhood().is_none() && self.tally.is_none()
    }

    /// Whether one of its containers may be allowed on a node only once another has been placed elsewhere.
    pub fn depends_on_order(&self) -> bool {
        self.tally.is_some() || self.pod.is_some_and(|pod| !pod.spread().is_empty())
    }

    /// Whether its containers are allowed nowhere until another role's have been placed.
    pub fn needs_a_leader(&self) -> bool {
        self.neighbourhood().is_some_and(Neighbourhood::lacks_company)
            && self.pod.is_some_and(|pod| !self.view.ledger.neighbours().meets_affinity_of(pod, pod))
    }

    /// How many of its rules reach beyond one node. With one, no choice of a node can harm the role's own later containers.
    pub fn wide_rules(&self) -> usize {
        let of_pod = self.pod.map_or(0, |pod| {
            let apart = self.view.ledger.neighbours().keeps_apart_by(pod);
            pod.spread().len() + apart.filter(|label| &***label != HOSTNAME).count()
        });
        // The node of the first container settles a shared claim's devices, and may be a bad choice all by itself.
        let of_claims = if self.devices().is_some_and(DeviceCheck::has_open_shared_claim) { 2 } else { 0 };
        of_pod + of_claims + usize::from(self.tally.is_some())
    }

    /// Whether its next container is allowed on the node, beside those that are supposed so far.
    pub fn admits(&self, node: NodeId) -> bool {
        self.search.reaches(node) && self.search.admits(&self.view.ledger.nodes()[node])
    }

    /// Supposes that one more container of `ask` were on the node, or one fewer.
    pub fn suppose(&mut self, ask: AskId, node: &Node, is_added: bool) {
        let fellow = self.view.backlog.ask(ask);
        if let Some((around, pod)) = self.search.neighbourhood_mut().zip(fellow.spec.constraints.as_deref()) {
            around.suppose(pod, node, if is_added { 1 } else { -1 });
        }
        if let Some(tally) = self.tally.as_mut().filter(|_| ask == self.id)
            && let Some(mark) = fellow.mark_on(node)
        {
            tally.adjust(&mark, is_added);
            self.search.list_open_places(tally);
        }
    }

    /// The nodes that could take one of its containers: about `most` of them, or all if there are fewer.
    pub fn candidates(&self, supply: Supply, most: usize) -> Rc<[Candidate]> {
        let (nodes, backlog) = (self.view.ledger.nodes(), self.view.backlog);
        let shape = &backlog.shapes()[backlog.home_shape(self.id)];
        let (is_allowed, is_in_reach) = (self.search.allowance(), self.reach());
        let read = |id: NodeId| {
            let node = &nodes[id];
            let fits = Some(supply.count(self.request, id, node)).filter(|fits| *fits > 0)?;
            let limit = (is_allowed(node) && is_in_reach(id) && self.may_come_to_admit(node))
                .then(|| self.limit_on(node))?;
            let fits = fits.min(limit);
            if fits < self.count && self.devices().is_some_and(|devices| devices.would_confine_sharers(node))
            {
                return None;
            }
            let fits_now =
                if supply.is_now() { fits } else { fits.min(Supply::Now.count(self.request, id, node)) };
            let is_tainted = node
                .spec
                .as_ref()
                .is_some_and(|spec| self.ask.spec.filter.untolerated(spec).next().is_some());
            let is_favoured = self.search.favours(node) && !is_tainted;
            let (merit, tier) = (self.merit_of(node), nodes.tier(shape.pool, node));
            Some(Candidate { node: id, fits, fits_now, limit, is_favoured, merit, tier })
        };
        let mut found = if supply.is_now() {
            let order = self.view.ledger.quota()[shape.partition].config.node_order;
            nodes.collect(shape.pool, self.request, order, most, read)
        } else {
            nodes.collect(shape.pool, &NOTHING, NodeOrder::Spread, most, read)
        };
        if !supply.is_now() && found.len() < most {
            // A node that has no pod slot left is in no index.
            let full =
                nodes.pool(shape.pool).members().filter(|id| nodes[*id].available_of(&Resource::Pods) <= 0);
            found.extend(full.collect::<BTreeSet<NodeId>>().into_iter().filter_map(read));
        }
        found.sort_by_key(|candidate| !candidate.is_favoured);
        found.into()
    }

    /// How many of its containers would fit on each node if nothing of ours ran.
    pub fn possible_room(&self) -> impl Iterator<Item = (NodeId, u32)> {
        let (nodes, backlog) = (self.view.ledger.nodes(), self.view.backlog);
        let (pool, permits) = (backlog.shapes()[backlog.home_shape(self.id)].pool, self.search.permission());
        let permitted = nodes.pool(pool).members().filter(move |id| permits(*id));
        permitted
            .map(|id| (id, Supply::Empty.count(self.request, id, &nodes[id]).min(self.limit_on(&nodes[id]))))
    }

    /// Whether every node is as good to it as another, so that a few candidates are as good as all.
    pub fn is_indifferent(&self) -> bool {
        let is_discouraged =
            self.view.ledger.nodes().any_is_discouraged(self.view.backlog.namespace_of(self.id));
        self.is_plain()
            && self.ask.disfavoured.is_empty()
            && self.ask.spec.blacklist.is_empty()
            && !is_discouraged
    }

    fn devices(&self) -> Option<&DeviceCheck<'a>> {
        self.neighbourhood()?.devices()
    }

    /// A test of whether its locality could come to allow a node.
    fn reach(&self) -> impl Fn(NodeId) -> bool {
        let (nodes, locality) = (self.view.ledger.nodes(), &self.ask.spec.locality);
        let implied: BTreeSet<&Name> = locality.nodes.keys().filter_map(|name| nodes.rack_of(name)).collect();
        // An implied rack opens once the named places have had their counts.
        move |id| {
            self.search.reaches(id) || (locality.relax == Reach::Rack && implied.contains(&nodes[id].rack))
        }
    }

    /// Whether the node breaks no rule but those that its gang's pods could come to meet.
    fn may_come_to_admit(&self, node: &Node) -> bool {
        let may_pass =
            |clash: Clash| clash == Clash::Spread || (clash == Clash::Affinity && !self.seeks.is_empty());
        self.neighbourhood().is_none_or(|around| around.broken_rules(node).all(may_pass))
    }

    fn limit_on(&self, node: &Node) -> u32 {
        let is_labelled =
            |label: &Name| node.spec.as_ref().is_some_and(|spec| spec.labels.contains_key(label));
        let is_alone = self.pod.is_some_and(|pod| {
            !pod.ports.is_empty() || self.view.ledger.neighbours().keeps_apart_by(pod).any(is_labelled)
        });
        if is_alone { 1 } else { u32::MAX }
    }

    fn merit_of(&self, node: &Node) -> i64 {
        let locality = &self.ask.spec.locality;
        let is_named = locality.nodes.contains_key(&node.name) || locality.racks.contains_key(&node.rack);
        i64::from(is_named) + self.neighbourhood().map_or(0, |around| around.score(node))
    }
}
