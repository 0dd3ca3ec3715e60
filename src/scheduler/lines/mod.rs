//! The order in which asks are served, and which of them are asleep.
//!
//! An ask that wants anything stands in one line for each of its shapes. One that cannot be granted is put
//! to sleep in the cheapest way that fits the cause, so that no later grant pays for it.

mod leaf;
mod open;
mod partition;
mod skips;
mod watchers;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SecondaryMap;

pub use self::leaf::{LeafLines, LinePosition, Precedence};
pub use self::open::ShapeSet;
pub use self::partition::{BlockKind, PartitionLines, QuotaBlock};
use self::watchers::Watchers;
use crate::scheduler::backlog::{AskShape, Backlog};
use crate::scheduler::changes::{Change, Changes};
use crate::scheduler::ids::{ApplicationId, AskId, Millis, NodeId, PartitionId, ShapeId};
use crate::scheduler::ledger::{Ledger, UsageChange};
use crate::scheduler::spec::{PodConstraints, Reach};

#[derive(Debug, Default)]
pub struct Lines {
    partitions: Vec<PartitionLines>,
    /// What a partition has in which nothing has ever waited.
    no_lines: PartitionLines,
    /// The partition that was last offered a grant.
    last_partition: PartitionId,
    /// The precedence under which each application's asks are filed.
    filed: SecondaryMap<ApplicationId, Precedence>,
    /// The asks that have stepped out of a shape's line, since they refuse the nodes that have room.
    deferred: FxHashMap<ShapeId, BTreeSet<AskId>>,
    /// When asks in a locality wait will settle for less, and resting ones go on.
    deadlines: BTreeSet<(Millis, AskId)>,
    /// The deferred asks that only their deadline wakes.
    resting: FxHashSet<AskId>,
    /// The asks that found no node, and to which another pod's coming or going may make a difference.
    watchers: Watchers,
}

/// The precedence that the application's priority or usage gives it now.
pub fn precedence(id: ApplicationId, ledger: &Ledger, backlog: &Backlog) -> Precedence {
    let application = &backlog.applications()[id];
    let recent = ledger.quota().recent().of_user(application.queue, &application.spec.user);
    if ledger.tree().is_fair(application.queue) {
        Precedence {
            recent,
            usage: ledger.used_by(id).share_of(backlog.cluster_total()),
            ..Precedence::default()
        }
    } else {
        Precedence { priority: Reverse(application.spec.priority), recent, ..Precedence::default() }
    }
}

impl Lines {
    pub fn of(&self, partition: PartitionId) -> &PartitionLines {
        self.partitions.get(partition).unwrap_or(&self.no_lines)
    }

    pub fn of_mut(&mut self, partition: PartitionId) -> &mut PartitionLines {
        while self.partitions.len() <= partition {
            self.partitions.push(PartitionLines::new(self.partitions.len()));
        }
        &mut self.partitions[partition]
    }

    pub fn position(&self, id: AskId, backlog: &Backlog) -> LinePosition {
        let (ask, application) = (backlog.ask(id), backlog.application_of(id));
        LinePosition {
            precedence: self.filed.get(ask.application).copied().unwrap_or_default(),
            application: application.spec.arrival.clone(),
            priority: Reverse(ask.spec.priority),
            arrival: ask.spec.arrival.clone(),
            ask: id,
            user: application.spec.user.clone(),
        }
    }

    pub fn next_deadline(&self) -> Option<Millis> {
        self.deadlines.first().map(|(at, _)| *at)
    }

    /// Partitions take turns, so that a busy one cannot keep the others waiting.
    pub fn next_partition(&mut self, count: usize) -> PartitionId {
        self.last_partition = (self.last_partition + 1) % count;
        self.last_partition
    }

    pub fn add_shape(&mut self, id: ShapeId, shape: &AskShape) {
        self.of_mut(shape.partition).shapes.add(id, shape);
    }

    pub fn remove_shape(&mut self, id: ShapeId, shape: &AskShape) {
        self.of_mut(shape.partition).shapes.remove(id, shape);
        self.deferred.remove(&id);
    }

    /// Puts the ask in its lines, if it wants anything. Its queues must have accounts in their partitions.
    pub fn join(&mut self, id: AskId, ledger: &Ledger, backlog: &Backlog, changes: &mut Changes) {
        for &shape in backlog.shapes_wanted(id) {
            self.join_one(id, shape, ledger, backlog);
            changes.bump_version();
        }
    }

    /// Takes the ask out of its lines. That must come before any edit that changes its position or shapes.
    pub fn leave(&mut self, id: AskId, ledger: &Ledger, backlog: &Backlog, changes: &mut Changes) {
        for &shape in backlog.shapes_wanted(id) {
            if !self.undefer(id, shape) {
                self.leave_one(id, shape, ledger, backlog);
            }
            changes.bump_version();
        }
    }

    /// Refiles the application's asks if its precedence has changed.
    pub fn reorder(&mut self, id: ApplicationId, ledger: &Ledger, backlog: &Backlog, changes: &mut Changes) {
        let Some(application) = backlog.applications().get(id) else { return };
        let precedence = precedence(id, ledger, backlog);
        if self.filed.get(id).copied().unwrap_or_default() != precedence {
            for &ask in &application.asks {
                self.leave(ask, ledger, backlog, changes);
            }
            self.filed.insert(id, precedence);
            for &ask in &application.asks {
                self.join(ask, ledger, backlog, changes);
            }
        }
    }

    pub fn reorder_all(&mut self, ledger: &Ledger, backlog: &Backlog, changes: &mut Changes) {
        for id in backlog.applications().keys() {
            self.reorder(id, ledger, backlog, changes);
        }
    }

    /// Follows a pod's start or end: reranks its queues and application, and lifts the limits that it may loosen.
    pub fn usage_changed(
        &mut self,
        change: &UsageChange,
        ledger: &Ledger,
        backlog: &Backlog,
        changes: &mut Changes,
    ) {
        self.of_mut(change.partition).usage_changed(ledger.quota(), change);
        self.reorder(change.application, ledger, backlog, changes);
    }

    /// Has the ask step out of one line until [`Self::wake`].
    pub fn defer(&mut self, id: AskId, shape: ShapeId, ledger: &Ledger, backlog: &Backlog) {
        self.leave_one(id, shape, ledger, backlog);
        self.deferred.entry(shape).or_default().insert(id);
    }

    /// Has the ask step out of all its lines until this time, whatever happens meanwhile.
    pub fn rest(&mut self, id: AskId, until: Millis, ledger: &Ledger, backlog: &Backlog) {
        for &shape in backlog.shapes_wanted(id) {
            if self.deferred.get(&shape).is_none_or(|asks| !asks.contains(&id)) {
                self.defer(id, shape, ledger, backlog);
            }
        }
        self.resting.insert(id);
        self.wake_at(id, until);
    }

    pub fn wake_at(&mut self, id: AskId, deadline: Millis) {
        self.deadlines.insert((deadline, id));
    }

    /// Has an ask that found no node woken when a pod that matters to it comes or goes.
    pub fn watch_neighbours(&mut self, id: AskId, ledger: &Ledger, backlog: &Backlog) {
        if ledger.neighbourhood(&backlog.ask(id).spec).is_some() {
            self.watchers.insert(id, backlog);
        }
    }

    pub fn forget(&mut self, id: AskId) {
        self.watchers.remove(id);
    }

    /// Brings the ask back into the lines that it stepped out of, and opens the shapes that are its alone.
    pub fn wake(&mut self, id: AskId, ledger: &Ledger, backlog: &Backlog, changes: &mut Changes) {
        let Some(ask) = backlog.asks().get(id) else { return };
        for &shape_id in &ask.shapes {
            let shape = &backlog.shapes()[shape_id];
            if shape.owner.is_some() {
                self.of_mut(shape.partition).shapes.open(shape_id, shape);
            }
            if !self.resting.contains(&id) && self.undefer(id, shape_id) {
                self.join_one(id, shape_id, ledger, backlog);
                changes.bump_version();
            }
        }
    }

    /// Wakes the asks whose locality wait or rest is over, and returns those that rested.
    pub fn wake_overdue(
        &mut self,
        now: Millis,
        ledger: &Ledger,
        backlog: &Backlog,
        changes: &mut Changes,
    ) -> Vec<AskId> {
        let mut rested = Vec::new();
        while let Some(&(_, ask)) = self.deadlines.first().filter(|(at, _)| *at <= now) {
            self.deadlines.pop_first();
            rested.extend(self.resting.take(&ask));
            self.wake(ask, ledger, backlog, changes);
        }
        rested
    }

    /// Wakes every ask that may have refused a node.
    pub fn wake_all(&mut self, ledger: &Ledger, backlog: &Backlog, changes: &mut Changes) {
        let deferred: Vec<AskId> = self.deferred.values().flatten().copied().collect();
        for ask in backlog.shapes().iter().filter_map(|(_, shape)| shape.owner).chain(deferred) {
            self.wake(ask, ledger, backlog, changes);
        }
    }

    /// Opens the shapes that fit on the node, and wakes the asks that stepped out of their lines.
    pub fn wake_for_node(&mut self, id: NodeId, ledger: &Ledger, backlog: &Backlog, changes: &mut Changes) {
        let (Some(node), node_id) = (ledger.nodes().get(id), id) else { return };
        let is_within_reach = |ask: AskId| {
            let locality = &backlog.ask(ask).spec.locality;
            locality.relax != Reach::Node || locality.nodes.contains_key(&node.name)
        };
        let mut woken: Vec<AskId> = Vec::new();
        for (id, shape) in backlog.shapes().that_may_use(id, ledger.nodes()) {
            if node.has_room_for(&shape.request) && shape.owner.is_none_or(is_within_reach) {
                self.partitions[shape.partition].shapes.open_for(node_id, id, shape);
                if let Some(deferred) = self.deferred.get(&id) {
                    woken.extend(deferred);
                }
            }
        }
        for ask in woken {
            self.wake(ask, ledger, backlog, changes);
        }
    }

    /// Follows a grant on the node.
    pub fn room_taken(&mut self, id: NodeId, ledger: &Ledger, backlog: &Backlog) {
        let node = &ledger.nodes()[id];
        self.of_mut(node.partition).shapes.close_those_crowded_out(id, node, backlog.shapes());
    }

    /// Marks for waking the watching asks to which this pod's coming or going matters.
    pub fn neighbour_changed(
        &mut self,
        other: &PodConstraints,
        ledger: &Ledger,
        backlog: &Backlog,
        changes: &mut Changes,
    ) {
        for ask in self.watchers.take_affected(other, ledger, backlog) {
            changes.push(Change::NeighbourChanged(ask));
            changes.bump_version();
        }
    }

    /// Marks the watching asks that want devices for waking.
    pub fn devices_freed(&mut self, backlog: &Backlog, changes: &mut Changes) {
        for ask in self.watchers.take_wanting_devices(backlog) {
            changes.push(Change::NeighbourChanged(ask));
            changes.bump_version();
        }
    }

    /// Marks every watching ask for waking.
    pub fn all_neighbours_changed(&mut self, changes: &mut Changes) {
        for ask in std::mem::take(&mut self.watchers).into_asks() {
            changes.push(Change::NeighbourChanged(ask));
            changes.bump_version();
        }
    }

    /// Unparks the leaves whose limits depend on other queues, wherever a pod has ended: a master limit
    /// grows as other queues shrink, and what a gang needs can change unannounced. Returns whether there were any.
    pub fn unpark_after_endings(&mut self, ledger: &Ledger) -> bool {
        let mut any = false;
        for partition in &mut self.partitions {
            any |= partition.unpark_after_endings(ledger.quota());
        }
        any
    }

    /// A master has ended, so waiting may free more than it could.
    pub fn master_ended(&mut self, ledger: &Ledger) {
        self.reset_hold_candidates();
        for partition in &mut self.partitions {
            partition.unblock_those_that_never_fit(ledger.quota());
        }
    }

    /// Lets the shapes that were found unable to hold room try again.
    pub fn reset_hold_candidates(&mut self) {
        for partition in &mut self.partitions {
            partition.shapes.reset_hold_candidates();
        }
    }

    /// Returns whether the ask had stepped out of the shape's line.
    fn undefer(&mut self, id: AskId, shape: ShapeId) -> bool {
        self.deferred.get_mut(&shape).is_some_and(|asks| asks.remove(&id))
    }

    fn join_one(&mut self, id: AskId, shape: ShapeId, ledger: &Ledger, backlog: &Backlog) {
        let position = self.position(id, backlog);
        self.of_mut(backlog.shapes()[shape].partition).join(
            ledger.quota(),
            backlog.leaf_of(id),
            shape,
            position,
        );
    }

    fn leave_one(&mut self, id: AskId, shape: ShapeId, ledger: &Ledger, backlog: &Backlog) {
        let position = self.position(id, backlog);
        self.of_mut(backlog.shapes()[shape].partition).leave(
            ledger.quota(),
            backlog.leaf_of(id),
            shape,
            position,
        );
    }
}
