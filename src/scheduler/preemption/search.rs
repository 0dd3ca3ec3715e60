//! Serves the claimants in order, and searches for each one's whole grant, across nodes and limits.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::claimant::{Claimant, claimants};
use super::held::{is_eligible_to_hold, may_hold_out_of_turn};
use super::planner::{Checkpoint, Planner, Step};
use crate::scheduler::ids::{AskId, ChargeId, NodeId, PartitionId, QueueId};
use crate::scheduler::limits::{self, ExceededLimit};
use crate::scheduler::lines::{LinePosition, precedence};
use crate::scheduler::placement::{Confine, place_at_once_within};
use crate::scheduler::quota::Rank;
use crate::scheduler::spec::is_hidden;

/// How many containers one plan makes room for. The next plan goes on where its grants have left off.
const MAX_CONTAINERS: usize = 5_000;

/// How many nodes one plan may weigh, which bounds its time.
const MAX_NODES_WEIGHED: usize = 100_000;

/// How often the search for one grant is tried again. A try that failed with more victims than this is final.
const MAX_RETRIES: usize = 16;

/// A leaf's place in the order in which a plan serves them. The least is first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LeafTurn {
    /// False only for a reservation that is short of its booking.
    is_ordinary: bool,
    rank: Rank,
    partition: PartitionId,
}

impl Step {
    fn placed(&self) -> Option<ChargeId> {
        match self {
            Self::Placed { charge, .. } => Some(*charge),
            Self::Evicted(_) => None,
        }
    }

    pub fn victim(&self) -> Option<ChargeId> {
        match self {
            Self::Evicted(victim) => Some(victim.charge),
            Self::Placed { .. } => None,
        }
    }
}

impl Planner<'_> {
    /// Makes room for one grant at a time, to a reservation or else the neediest leaf, as the scheduler itself
    /// would grant them. `kept_out` are the claimants that another leaf's hold may be keeping out.
    pub fn serve_claimants(&mut self, kept_out: &FxHashSet<AskId>) {
        if self.exposed.is_empty() && self.gone.is_empty() {
            return;
        }
        let mut lines = self.line_up_claimants();
        let mut turns: BTreeSet<LeafTurn> =
            lines.keys().map(|&(partition, leaf)| self.turn_of(partition, leaf)).collect();
        while self.steps.len() < 2 * MAX_CONTAINERS
            && self.nodes_weighed < MAX_NODES_WEIGHED
            && let Some(LeafTurn { partition, rank: Rank { queue: leaf, .. }, .. }) = turns.pop_first()
        {
            let Some(mut first) = lines.get_mut(&(partition, leaf)).and_then(BTreeMap::first_entry) else {
                continue;
            };
            *first.get_mut() -= 1;
            let ask = first.key().ask;
            let is_served = self.make_room_for(ask, kept_out.contains(&ask));
            if !is_served && is_eligible_to_hold(self.view(), ask) {
                self.holding.insert((partition, leaf));
            }
            if !is_served || *first.get() == 0 || self.backlog.ask(ask).is_gang() {
                first.remove();
            }
            turns.insert(self.turn_of(partition, leaf));
        }
    }

    /// Each leaf's claimants in order, with how many containers each wants. A gang's leader stands for it.
    fn line_up_claimants(&mut self) -> BTreeMap<(PartitionId, QueueId), BTreeMap<LinePosition, u32>> {
        let backlog = self.backlog;
        let leaders =
            claimants(self.ledger, backlog, self.reservations).filter(|ask| backlog.leader(*ask) == *ask);
        let mut lines = BTreeMap::<_, BTreeMap<LinePosition, u32>>::new();
        for ask in leaders.collect::<Vec<AskId>>() {
            let leaf = (backlog.home(ask), backlog.leaf_of(ask));
            // The real lines still count the pods that are leaving.
            let precedence = precedence(backlog.ask(ask).application, self.ledger, backlog);
            let position = LinePosition { precedence, ..self.lines.position(ask, backlog) };
            if may_hold_out_of_turn(self.ledger, backlog, self.lines, self.failed, ask) {
                self.holding.insert(leaf);
            }
            lines.entry(leaf).or_default().insert(position, backlog.ask(ask).wanted);
        }
        lines
    }

    fn turn_of(&self, partition: PartitionId, leaf: QueueId) -> LeafTurn {
        let quota = self.ledger.quota();
        let is_short_of_booking =
            is_hidden(&quota.tree().get(leaf).path) && quota[partition].is_below_guarantee(leaf);
        LeafTurn { is_ordinary: !is_short_of_booking, rank: quota.rank(partition, leaf), partition }
    }

    /// Makes room for the ask's next grant, whole or not at all.
    fn make_room_for(&mut self, ask: AskId, is_kept_out: bool) -> bool {
        let (claimant, start) = (self.claimant(ask), self.checkpoint());
        // A gang that is larger than its booking could be taken back whole, and would then claim again.
        let is_oversized = self.backlog.ask(ask).is_gang()
            && self.reservations.covers_next_grant(self.ledger, self.backlog, ask) == Some(false);
        if is_oversized
            || !claimant.has_any_claim(self.ledger, self.reservations)
            || !self.search(ask, &mut { MAX_RETRIES })
        {
            return false;
        }
        let takes_room = self.steps[start.steps..].iter().any(|step| self.is_worth_earmarking(step));
        if !takes_room && self.holding.contains(&(claimant.partition, claimant.leaf)) {
            self.go_back_to(start);
            return false;
        }
        if takes_room || (is_kept_out && claimant.is_short()) {
            for step in &mut self.steps[start.steps..] {
                if let Step::Placed { earmark_for, .. } = step {
                    *earmark_for = Some(ask);
                }
            }
        }
        true
    }

    /// Places the ask's next grant, or else leaves the plan as it was. A cheap victim can use up what its queue has
    /// to spare without being enough, so a failure is tried again with each of its victims spared in turn.
    fn search(&mut self, ask: AskId, retries: &mut usize) -> bool {
        let start = self.checkpoint();
        if self.place_whole(ask) && !self.victims_shrink_its_limit(ask, start) {
            return true;
        }
        let taken: Vec<ChargeId> = self.steps[start.steps..].iter().filter_map(Step::victim).collect();
        self.go_back_to(start);
        taken.len() <= MAX_RETRIES
            && taken.into_iter().any(|charge| {
                let Some(left) = retries.checked_sub(1) else { return false };
                *retries = left;
                self.spared.push(charge);
                let is_placed = self.search(ask, retries);
                self.spared.pop();
                self.nodes_to_try.clear();
                is_placed
            })
    }

    /// Whether the ask would be over a limit of its leaf once its victims had gone, since a user's limit can shrink
    /// with the leaf's usage. The grant would be refused, the victims would return, and the next plan would take them again.
    fn victims_shrink_its_limit(&mut self, ask: AskId, start: Checkpoint) -> bool {
        let steps = &self.steps[start.steps..];
        if steps.iter().all(|step| step.victim().is_none()) {
            return false;
        }
        let savepoint = self.trial.savepoint();
        for charge in steps.iter().filter_map(Step::placed) {
            self.trial.lift(self.ledger, charge);
        }
        let mut members = self.backlog.members(ask).iter();
        let is_over = members.any(|member| limits::exceeded_in_leaf(self.view(), member.ask).is_some());
        self.trial.roll_back_to(self.ledger, savepoint);
        is_over
    }

    fn place_whole(&mut self, ask: AskId) -> bool {
        let members = self.backlog.members(ask);
        members.iter().all(|member| self.get_under_user_limit(member.ask)) && self.place_grant(ask)
    }

    /// Evicts the claimant's own user's pods until the leaf's limits allow the ask. Nobody else's would help.
    fn get_under_user_limit(&mut self, ask: AskId) -> bool {
        let claimant = self.claimant(ask);
        let is_own = |planner: &Self, charge: ChargeId| {
            planner.payer(charge).queue == claimant.leaf && planner.payer(charge).user == claimant.user
        };
        while let Some(limit) = limits::exceeded_in_leaf(self.view(), ask) {
            let ExceededLimit::User(_) = limit else { return false };
            let Some(victims) = self.cheapest(&claimant, is_own) else { return false };
            self.evict(victims, ask);
        }
        true
    }

    /// Finds one container a node, and then room under every maximum.
    pub fn place_one(&mut self, ask: AskId, confines: &[Confine]) -> bool {
        let claimant = self.claimant(ask);
        let node = match place_at_once_within(self.view(), ask, confines) {
            Some(node) => node,
            None => {
                let Some((node, victims)) = self.best_node(&claimant, confines) else { return false };
                self.evict(victims, ask);
                node
            }
        };
        self.place_under_maximums(&claimant, node)
    }

    pub fn place_under_maximums(&mut self, claimant: &Claimant, node: NodeId) -> bool {
        let (ask, request) = (claimant.ask, self.backlog.charged(claimant.ask));
        while let Some(full) =
            self.ledger.quota().exceeded_maximum(claimant.partition, claimant.leaf, request)
        {
            let helps = |planner: &Self, charge: ChargeId| {
                planner.ledger.tree().is_under(planner.payer(charge).queue, full.queue)
                    && planner.size(charge).get(&full.resource) > 0
            };
            let Some(victims) = self.cheapest(claimant, helps) else { return false };
            self.evict(victims, ask);
        }
        self.place(ask, node);
        true
    }

    /// Whether the step takes room that the ask has a claim on. Room that is free already, or that it has no
    /// claim on, is left to the usual order.
    fn is_worth_earmarking(&self, step: &Step) -> bool {
        let &Step::Placed { ask, charge, .. } = step else { return true };
        let (quota, request) = (self.ledger.quota(), self.backlog.charged(ask));
        let (partition, leaf) = (self.backlog.home(ask), self.backlog.leaf_of(ask));
        let was_short = quota
            .tree()
            .below_root(leaf)
            .any(|queue| quota[partition].is_below_guarantee_without(queue, request));
        let on_node = self.ledger.nodes()[self.node_of(charge)].charges.iter();
        let mut leaving = on_node.filter(|other| self.gone.contains(other));
        // Pods that leave other nodes may be what brings the ask under a maximum.
        let is_relieved = |queue: QueueId| {
            let freed = self.freed.get(&(partition, queue));
            freed.is_some_and(|freed| quota.exceeded_maximum(partition, queue, freed).is_some())
        };
        leaving.any(|other| was_short || self.is_borrowed(*other) || self.payer(*other).queue == leaf)
            || quota.tree().upward(leaf).filter(|queue| was_short || *queue == leaf).any(is_relieved)
    }
}
