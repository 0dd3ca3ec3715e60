//! Serves the claimants in order, and searches for each one's whole grant, across nodes and limits.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::claimant::claimants;
use super::held::{is_eligible_to_hold, may_hold_out_of_turn};
use super::planner::{Planner, Step};
use super::victims::Shortfall;
use crate::scheduler::holding::guarantees::any_is_owed;
use crate::scheduler::holds::Earmark;
use crate::scheduler::ids::{AskId, ChargeId, NodeId, PartitionId, QueueId};
use crate::scheduler::lines::{LinePosition, precedence};
use crate::scheduler::meter::{STEPS_PER_MILLI, SharedBudget, Steps};
use crate::scheduler::placement::{Confine, place_at_once_within};
use crate::scheduler::quota::{Partition, Rank};
use crate::scheduler::resources::{Resource, Resources};
use crate::scheduler::spec::is_hidden;

/// How many containers one plan makes room for. The next plan goes on where its grants have left off.
const MAX_CONTAINERS: usize = 5_000;

/// How many nodes one plan may weigh, which bounds its time.
pub(super) const MAX_EFFORT: usize = 100_000;
/// How many steps may go on finding out how the claimants stand with the holds.
pub(super) const MAX_STEPS_TO_LINE_UP: Steps = 20 * STEPS_PER_MILLI;

/// How many steps one plan may spend on claimants that it cannot serve, or that need nothing of it.
const MAX_STEPS_IN_VAIN: Steps = 60 * STEPS_PER_MILLI;
/// How many steps one plan may spend on all its claimants.
const MAX_STEPS: Steps = 200 * STEPS_PER_MILLI;
/// How often the search for one grant is tried again. A try that failed with more victims than this is final.
const MAX_RETRIES: usize = 16;

/// A leaf's place in the order in which a plan serves them. The least is first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LeafTurn {
    /// False only for a reservation that is short of its booking.
    is_ordinary: bool,
    /// Whether its first ask would only borrow devices, which may be owed to another.
    borrows_devices: bool,
    rank: Rank,
    partition: PartitionId,
}

impl Planner<'_> {
    /// Makes room for one grant at a time, to a reservation or else the neediest leaf, as the scheduler itself
    /// would grant them. `kept_out` are the claimants that another leaf's hold may be keeping out. Returns those that
    /// found no room.
    pub fn serve_claimants(&mut self, kept_out: &FxHashSet<AskId>) -> Vec<AskId> {
        let has_devices = |earmark: &Earmark| earmark.places.iter().any(|place| !place.devices.is_empty());
        if self.exposed.is_empty()
            && self.gone.is_empty()
            && !self.inputs.holds.earmarks().values().any(has_devices)
        {
            return Vec::new();
        }
        let mut lines = self.line_up_claimants();
        if self.ledger.config().preemption.is_disabled {
            return lines.values().flat_map(BTreeMap::keys).map(|position| position.ask).collect();
        }
        let mut turns: BTreeSet<LeafTurn> = lines.values().filter_map(|line| self.turn_of(line)).collect();
        let borrowed: Vec<Resources> =
            self.ledger.quota().partitions().iter().map(Partition::borrowed).collect();
        let (mut unserved, mut in_vain) = (Vec::new(), SharedBudget::new(MAX_STEPS_IN_VAIN));
        let end = self.view().steps() + MAX_STEPS;
        while self.steps.len() < 2 * MAX_CONTAINERS
            && self.view().steps() < end
            && self.effort.get() < MAX_EFFORT
            && let Some(LeafTurn { partition, rank: Rank { queue: leaf, .. }, .. }) = turns.pop_first()
        {
            let Some(line) = lines.get_mut(&(partition, leaf)) else { continue };
            let Some(mut first) = line.first_entry() else { continue };
            let (ask, wanted) = (first.key().ask, *first.get());
            *first.get_mut() -= 1;
            let (namespace, start) = (self.backlog.namespace_of(ask), self.view().steps());
            if !in_vain.admits(namespace) {
                first.remove();
                turns.extend(self.turn_of(line));
                continue;
            }
            self.take_up(ask);
            // A firm hold's room stays held in the plan, so its holder would look for it twice.
            let is_firm = self.inputs.holds.holder(partition) == Some(ask) && self.inputs.holds.is_firm(ask);
            let has_claim = !is_firm
                && self.members.values().any(|member| {
                    member.has_any_claim(self.ledger, self.inputs.reservations, &borrowed[member.partition])
                });
            let before = self.steps.len();
            let is_served = has_claim && self.make_room_for(ask, wanted, kept_out.contains(&ask));
            unserved.extend((has_claim && !is_served).then_some(ask));
            if !is_served
                && !self.holding.contains(&(partition, leaf))
                && is_eligible_to_hold(self.view(), ask)
            {
                self.holding.insert((partition, leaf));
            }
            if !self.steps[before..]
                .iter()
                .any(|step| matches!(step, Step::Placed { earmark_for: Some(_), .. }))
            {
                in_vain.spend(namespace, self.view().steps() - start);
            }
            if !is_served || *first.get() == 0 || self.backlog.ask(ask).is_gang() {
                first.remove();
            }
            turns.extend(self.turn_of(line));
        }
        unserved
    }

    /// Each leaf's claimants in order, with how many containers each wants. A gang's leader stands for it.
    /// The heads of those leaves' lines stand among them, since one without a claim can still hold free room.
    fn line_up_claimants(&mut self) -> BTreeMap<(PartitionId, QueueId), BTreeMap<LinePosition, u32>> {
        let backlog = self.backlog;
        let mut leaders: BTreeSet<AskId> = claimants(self.view(), self.inputs.reservations)
            .map(|claimant| backlog.leader(claimant.ask))
            .collect();
        let leaves: BTreeSet<(PartitionId, QueueId)> =
            leaders.iter().map(|ask| (backlog.home(*ask), backlog.leaf_of(*ask))).collect();
        for (partition, leaf) in leaves {
            let heads = self.inputs.lines.of(partition).leaf(leaf).heads().map(|(position, _)| position.ask);
            let may_hold =
                |ask: &AskId| backlog.home(*ask) == partition && backlog.ask(*ask).spec.grows_from.is_none();
            leaders.extend(heads.filter(may_hold).map(|ask| backlog.leader(ask)));
        }
        let mut lines = BTreeMap::<_, BTreeMap<LinePosition, u32>>::new();
        let mut budget = SharedBudget::new(MAX_STEPS_TO_LINE_UP);
        for ask in leaders {
            let leaf = (backlog.home(ask), backlog.leaf_of(ask));
            // The real lines still count the pods that are leaving.
            let precedence = precedence(backlog.ask(ask).application, self.ledger, backlog);
            let position = LinePosition { precedence, ..self.inputs.lines.position(ask, backlog) };
            let (namespace, start) = (backlog.namespace_of(ask), self.view().steps());
            if !self.holding.contains(&leaf)
                && budget.admits(namespace)
                && may_hold_out_of_turn(self.ledger, self.inputs, ask)
            {
                self.holding.insert(leaf);
            }
            budget.spend(namespace, self.view().steps() - start);
            lines.entry(leaf).or_default().insert(position, backlog.ask(ask).wanted);
        }
        lines
    }

    /// `None` if the leaf's line is empty.
    fn turn_of(&self, line: &BTreeMap<LinePosition, u32>) -> Option<LeafTurn> {
        let (quota, ask) = (self.ledger.quota(), line.first_key_value()?.0.ask);
        let (partition, leaf) = (self.backlog.home(ask), self.backlog.leaf_of(ask));
        let borrows_devices =
            self.backlog.need_at_home(ask).devices().next().is_some() && !any_is_owed(self.view(), ask);
        let is_short_of_booking =
            is_hidden(&quota.tree().get(leaf).path) && quota[partition].is_below_guarantee(leaf);
        Some(LeafTurn {
            is_ordinary: !is_short_of_booking,
            borrows_devices,
            rank: quota.rank(partition, leaf),
            partition,
        })
    }

    /// Makes room for the grant in hand, whole or not at all. The ask wants `wanted` containers with this grant's.
    fn make_room_for(&mut self, ask: AskId, wanted: u32, is_kept_out: bool) -> bool {
        let (claimant, start) = (self.claimant(ask), self.checkpoint());
        if !self.find_room(ask, claimant.containers_owed().map_or(wanted, |owed| owed.min(wanted))) {
            return false;
        }
        let is_overtaking = self.holding.contains(&(claimant.partition, claimant.leaf));
        // Room that pods leave of their own accord is due to the first in line, and others have it only as backfill.
        let may_take_room = !is_overtaking
            || !self.is_any_leaving
            || self.inputs.holds.awaits_preemption(ask)
            || !self.victims_since(start).is_empty();
        let takes_room =
            may_take_room && self.steps[start.steps..].iter().any(|step| self.is_worth_earmarking(step));
        // Free room that the ask has no claim on may be held for another, so the plan must not count it as the ask's.
        let may_count_on_free_room = claimant.is_owed() && !is_overtaking;
        if !takes_room && !may_count_on_free_room {
            self.go_back_to(start);
            return false;
        }
        if takes_room || is_kept_out {
            for step in &mut self.steps[start.steps..] {
                if let Step::Placed { earmark_for, .. } = step {
                    *earmark_for = Some(ask);
                }
            }
        }
        true
    }

    /// Places the grant in hand, or else leaves the plan as it was. About `wanted` such containers will have a claim.
    pub fn find_room(&mut self, ask: AskId, wanted: u32) -> bool {
        // A gang that is larger than its booking could be taken back whole, and would then claim again.
        let is_past_its_booking = self.backlog.ask(ask).is_gang()
            && self.inputs.reservations.covers_next_grant(self.ledger, self.backlog, ask) == Some(false);
        !is_past_its_booking && self.search(ask, wanted, &mut { MAX_RETRIES })
    }

    /// A cheap victim can use up what its queue has to spare without being enough, so a failure is tried again with
    /// each of its victims spared in turn.
    fn search(&mut self, ask: AskId, wanted: u32, retries: &mut usize) -> bool {
        let start = self.checkpoint();
        if self.place_whole(ask, wanted) && !self.victims_shrink_a_limit(ask, start) {
            return true;
        }
        let taken = self.victims_since(start);
        self.go_back_to(start);
        taken.len() <= MAX_RETRIES
            && taken.into_iter().any(|charge| {
                let Some(left) = retries.checked_sub(1) else { return false };
                *retries = left;
                self.spared.push(charge);
                let is_placed = self.search(ask, wanted, retries);
                self.spared.pop();
                self.nodes_to_try.clear();
                is_placed
            })
    }

    fn place_whole(&mut self, ask: AskId, wanted: u32) -> bool {
        let members = self.backlog.members(ask);
        members.iter().all(|member| self.get_under_user_limit(member.ask)) && self.place_grant(ask, wanted)
    }

    /// Finds one of the `wanted` containers a node, and then room under every maximum.
    pub fn place_one(&mut self, ask: AskId, confines: &[Confine], wanted: u32) -> bool {
        let node = match place_at_once_within(self.view(), ask, confines) {
            Some(node) => node,
            None => {
                let Some((node, taking)) = self.best_node(&self.claimant(ask), confines, wanted) else {
                    return false;
                };
                self.evict(taking, ask);
                node
            }
        };
        self.place_under_maximums(ask, node)
    }

    pub fn place_under_maximums(&mut self, ask: AskId, node: NodeId) -> bool {
        let (claimant, request) = (self.claimant(ask), self.backlog.charged(ask));
        while let Some(full) =
            self.ledger.quota().exceeded_maximum(claimant.partition, claimant.leaf, request)
        {
            let helps = |charge: ChargeId| {
                self.ledger.tree().is_under(self.payer(charge).queue, full.queue)
                    && self.size(charge).get(&full.resource) > 0
            };
            let account = &self.ledger.quota()[claimant.partition].accounts[&full.queue];
            let is_exceeded = |(resource, amount): &(Resource, i64)| {
                account.exceeded_by(&Resources::from_iter([(resource.clone(), *amount)])).is_some()
            };
            let shortfall = Shortfall {
                resources: request.iter().filter(is_exceeded).map(|(resource, _)| resource).collect(),
                ..Shortfall::default()
            };
            let Some(taking) = self.cheapest(&claimant, &shortfall, helps) else {
                return false;
            };
            self.evict(taking, ask);
        }
        self.place(ask, node);
        true
    }

    /// Whether the step takes room that the ask has a claim on. Room that is free already, or that it has no
    /// claim on, is left to the usual order.
    fn is_worth_earmarking(&self, step: &Step) -> bool {
        let Some((ask, charge)) = step.placed() else { return true };
        let (claimant, id) = (self.claimant(ask), self.node_of(charge));
        let (quota, node) = (self.ledger.quota(), &self.ledger.nodes()[id]);
        // What the last plan made room for keeps it while the victims stop, whatever its claim was.
        let leader = self.backlog.leader(ask);
        let is_under_way = || {
            self.inputs.holds.awaits_preemption(leader)
                && self.is_any_leaving
                && self.inputs.holds.places_of(leader).iter().any(|place| place.node == id)
        };
        let leaving: Vec<ChargeId> =
            node.charges.iter().copied().filter(|other| self.gone.contains(other)).collect();
        let in_use = leaving.iter().fold(Resources::default(), |sum, other| sum.plus(&self.size(*other)));
        let needs_theirs =
            in_use.less(&node.available()).kinds().any(|resource| claimant.is_short_of(&resource));
        // Pods that leave other nodes may be what brings the ask under a maximum.
        let is_relieved = |queue: QueueId| {
            let full =
                quota.exceeded_maximum(claimant.partition, queue, self.freed.get(claimant.partition, queue));
            full.is_some_and(|full| {
                queue == claimant.leaf
                    || claimant.is_owed()
                    || claimant.is_short_of(&full.resource)
                    || is_under_way()
            })
        };
        leaving.iter().any(|other| {
            claimant.is_owed() || self.is_lent(*other) || self.payer(*other).queue == claimant.leaf
        }) || (!leaving.is_empty() && (needs_theirs || is_under_way()))
            || quota.tree().upward(claimant.leaf).any(is_relieved)
            || (self.inputs.holds.awaits_preemption(leader) && self.ledger.awaits_devices(charge))
    }
}
