//! Where a whole grant makes its room: in which domain, and with which container on which node.

use rustc_hash::FxHashMap;

use super::planner::{Planner, Step};
use crate::scheduler::failed_searches::NoLayout;
use crate::scheduler::ids::{ApplicationId, AskId, ChargeId, NodeId};
use crate::scheduler::nodes::Node;
use crate::scheduler::placement::{Layout, LayoutSearch, NodeSearch, Supply, place_at_once, try_gang};
use crate::scheduler::resources::{NOTHING, Resources};

/// In how many domains the victims are worked out and compared.
const DOMAINS_COMPARED: usize = 8;

impl Planner<'_> {
    /// Places every container of the ask's next grant. What a failure has done is left for the caller to undo.
    pub fn place_grant(&mut self, ask: AskId) -> bool {
        let members = self.backlog.members(ask);
        let has_domains = LayoutSearch::is_about_domains(self.view(), ask);
        let has_rules = |ask: AskId| {
            self.backlog.ask(ask).spec.constraints.as_ref().is_some_and(|pod| pod.rules.is_some())
        };
        let is_intricate = has_domains || members.len() > 1 || (members[0].count > 1 && has_rules(ask));
        if is_intricate && let Some(places) = self.places_without_victims(ask) {
            return places
                .into_iter()
                .all(|(ask, node)| self.place_under_maximums(&self.claimant(ask), node));
        }
        let start = self.checkpoint();
        let greedily = |planner: &mut Self| {
            members.iter().all(|member| (0..member.count).all(|_| planner.place_one(member.ask, &[])))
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
            let victims: Vec<ChargeId> = self.steps[start.steps..].iter().filter_map(Step::victim).collect();
            self.go_back_to(start);
            is_placed.then(|| (self.cost(&victims), layout, is_exact))
        });
        match costs.min_by_key(|(cost, ..)| *cost) {
            Some((_, layout, is_exact)) => self.follow(layout, is_exact),
            // The victims of the likeliest layout are left, so that the caller can try again without them.
            None => layouts.first().is_some_and(|layout| self.follow(layout, false)),
        }
    }

    fn places_without_victims(&mut self, ask: AskId) -> Option<Vec<(AskId, NodeId)>> {
        if !self.backlog.ask(ask).is_gang() {
            return place_at_once(self.view(), ask).map(|node| vec![(ask, node)]);
        }
        let has_given_up = self.failed.of(ask, self.backlog) == Some(NoLayout::GaveUp);
        (!has_given_up || !self.gone.is_empty())
            .then(|| try_gang(self.ledger, self.backlog, self.lines, ask).ok())?
    }

    /// Layouts in the room that there would be without every pod that the ask could take.
    fn layouts_with_victims(&mut self, ask: AskId) -> Vec<Layout> {
        self.nodes_weighed += 1 + self.exposed.len() / 100;
        let claimant = self.claimant(ask);
        let mut judged = FxHashMap::<(ApplicationId, bool), bool>::default();
        let mut takeable = FxHashMap::<NodeId, Resources>::default();
        for &charge in
            self.exposed.iter().filter(|charge| !self.gone.contains(charge) && !self.spared.contains(charge))
        {
            let case = (self.payer(charge).application, self.payer(charge).is_master);
            if self.is_borrowed(charge)
                || *judged.entry(case).or_insert_with(|| self.may_take(&claimant, &[charge]))
            {
                *takeable.entry(self.node_of(charge)).or_default() += &self.size(charge);
            }
        }
        if takeable.is_empty() {
            return Vec::new();
        }
        let room = |id: NodeId, node: &Node| node.available().plus(takeable.get(&id).unwrap_or(&NOTHING));
        LayoutSearch::new(self.view(), ask, Supply::Preempted(&room)).alternatives(DOMAINS_COMPARED)
    }

    /// Places the layout's containers on its very nodes if `is_exact`, and else wherever in its domains costs least.
    fn follow(&mut self, layout: &Layout, is_exact: bool) -> bool {
        // Nodes are struck off for being outside one domain, and may be inside the next.
        self.nodes_to_try.clear();
        let is_placed = layout.places.iter().all(|&(ask, node)| match is_exact {
            true => self.place_on(ask, node),
            false => self.place_one(ask, &layout.confines),
        });
        self.nodes_to_try.clear();
        is_placed
    }

    fn place_on(&mut self, ask: AskId, node: NodeId) -> bool {
        self.nodes_weighed += 1;
        let (claimant, search) =
            (self.claimant(ask), NodeSearch::new(self.view(), ask, self.backlog.home_shape(ask)));
        let Some(victims) = self.victims_on(&claimant, node, search.neighbourhood()) else { return false };
        self.evict(victims, ask);
        self.place_under_maximums(&claimant, node)
    }
}
