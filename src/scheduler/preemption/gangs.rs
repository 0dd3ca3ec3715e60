//! Where a whole grant makes its room: in which domain, and with which container on which node.

use rustc_hash::{FxHashMap, FxHashSet};

use super::planner::Planner;
use super::victims::{Shortfall, Unit};
use crate::scheduler::failed_searches::NoLayout;
use crate::scheduler::ids::{AskId, NodeId, PartitionId};
use crate::scheduler::nodes::Node;
use crate::scheduler::placement::{Layout, LayoutSearch, NodeSearch, Supply, place_at_once, try_gang};
use crate::scheduler::resources::{NOTHING, Resources};
use crate::scheduler::spec::DeviceWant;

/// In how many domains the victims are worked out and compared.
const DOMAINS_COMPARED: usize = 8;

impl Planner<'_> {
    /// Whether the ask's next grant takes more than a node for each container in turn.
    pub fn is_intricate(&self, ask: AskId) -> bool {
        let members = self.backlog.members(ask);
        let has_rules = self.backlog.ask(ask).spec.constraints.as_ref().is_some_and(|pod| {
            pod.rules.is_some() || pod.wanted_devices().is_some_and(DeviceWant::shares_a_claim)
        });
        members.len() > 1
            || (members[0].count > 1 && has_rules)
            || LayoutSearch::is_about_domains(self.view(), ask)
    }

    /// Places every container of the grant in hand. What a failure has done is left for the caller to undo.
    pub fn place_grant(&mut self, ask: AskId, wanted: u32) -> bool {
        let (has_domains, is_intricate) =
            (LayoutSearch::is_about_domains(self.view(), ask), self.is_intricate(ask));
        if is_intricate && let Some(places) = self.places_without_victims(ask) {
            return places.into_iter().all(|(ask, node)| self.place_under_maximums(ask, node));
        }
        let (start, backlog) = (self.checkpoint(), self.backlog);
        let greedily = |planner: &mut Self| match backlog.ask(ask).is_gang() {
            true => backlog
                .members(ask)
                .iter()
                .all(|member| (1..=member.count).rev().all(|left| planner.place_one(member.ask, &[], left))),
            false => planner.place_one(ask, &[], wanted),
        };
        if !has_domains && greedily(self) {
            return true;
        } else if !is_intricate {
            return false;
        }
        self.go_back_to(start);
        let layouts = self.layouts_with_victims(ask);
        let tries = layouts.iter().flat_map(|layout| [(layout, false), (layout, true)]);
        let costs = tries.filter_map(|(layout, is_exact)| {
            let is_placed = self.follow(layout, is_exact);
            let (victims, objections) = (self.victims_since(start), self.objections_since(start));
            self.go_back_to(start);
            is_placed.then(|| (self.cost(&victims, &objections), layout, is_exact))
        });
        match costs.min_by_key(|(cost, ..)| *cost) {
            Some((_, layout, is_exact)) => self.follow(layout, is_exact),
            // The victims of the likeliest layout are left, so that the caller can try again without them.
            None => layouts.first().is_some_and(|layout| self.follow(layout, false)),
        }
    }

    pub fn places_without_victims(&mut self, ask: AskId) -> Option<Vec<(AskId, NodeId)>> {
        if !self.backlog.ask(ask).is_gang() {
            return place_at_once(self.view(), ask).map(|node| vec![(ask, node)]);
        }
        let has_given_up = self.inputs.failed.of(ask, self.backlog) == Some(NoLayout::GaveUp);
        (!has_given_up || !self.gone.is_empty())
            .then(|| try_gang(self.ledger, self.backlog, self.inputs.lines, ask).ok())?
    }

    /// Layouts in the room that there would be without every pod that the ask could take.
    fn layouts_with_victims(&mut self, ask: AskId) -> Vec<Layout> {
        self.spend(1 + self.exposed.len() / 100);
        let mut takeable = FxHashMap::<NodeId, Resources>::default();
        let mut judged = FxHashMap::default();
        let mut counted = FxHashSet::default();
        for unit in self
            .units_of(self.exposed.iter().copied())
            .filter(|unit| !unit.pods.iter().any(|pod| self.spared.contains(pod)))
        {
            let payer = self.payer(unit.pod);
            let kind =
                (payer.application, payer.is_master, unit.sizes.clone(), unit.protected_until.is_some());
            if *judged.entry(kind).or_insert_with(|| self.might_take(&unit)) {
                for &pod in unit.pods.iter().filter(|pod| counted.insert(**pod)) {
                    *takeable.entry(self.node_of(pod)).or_default() += &self.size(pod);
                }
            }
        }
        if takeable.is_empty() {
            return Vec::new();
        }
        let room = |id: NodeId, node: &Node| node.available().plus(takeable.get(&id).unwrap_or(&NOTHING));
        LayoutSearch::new(self.view(), ask, Supply::Preempted(&room)).alternatives(DOMAINS_COMPARED)
    }

    /// Whether some member of the grant in hand could take the unit for some resource.
    fn might_take(&self, unit: &Unit) -> bool {
        let member = |partition: &PartitionId| {
            self.members
                .values()
                .filter(|member| member.partition == *partition)
                .min_by_key(|member| member.ask)
        };
        unit.sizes.keys().filter_map(member).any(|member| {
            let mut needed = self.backlog.need_at_home(member.ask).kinds();
            needed.any(|resource| self.taking(member, &Shortfall::of(resource), &[unit]).is_some())
        })
    }

    /// Places the layout's containers on its very nodes if `is_exact`, and else wherever in its domains costs least.
    fn follow(&mut self, layout: &Layout, is_exact: bool) -> bool {
        // Nodes are struck off for being outside one domain, and may be inside the next.
        self.nodes_to_try.clear();
        let mut left = FxHashMap::<AskId, u32>::default();
        layout.places.iter().for_each(|(ask, _)| *left.entry(*ask).or_default() += 1);
        let is_placed = layout.places.iter().all(|&(ask, node)| {
            let wanted = left.insert(ask, left[&ask] - 1).unwrap_or(1);
            if is_exact { self.place_on(ask, node) } else { self.place_one(ask, &layout.confines, wanted) }
        });
        self.nodes_to_try.clear();
        is_placed
    }

    fn place_on(&mut self, ask: AskId, node: NodeId) -> bool {
        let search = NodeSearch::new(self.view(), ask, self.backlog.home_shape(ask));
        let Some(taking) =
            self.victims_on(&self.claimant(ask), node, search.neighbourhood(), &Default::default())
        else {
            return false;
        };
        self.evict(taking, ask);
        self.place_under_maximums(ask, node)
    }
}
