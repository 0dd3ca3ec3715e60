//! What the caller tells the scheduler, passed on to each component that it concerns.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Scheduler;
use crate::scheduler::changes::Change;
use crate::scheduler::charges::Charge;
use crate::scheduler::devices::{GrantedClaim, StoredAllocation};
use crate::scheduler::ids::{ApplicationId, AskId, ChargeId, Millis, Name, NodeId, QueueId};
use crate::scheduler::ledger::{Posting, Repricing};
use crate::scheduler::nodes::Heeded;
use crate::scheduler::quota::RecentUsage;
use crate::scheduler::reserved::{ActiveReservation, Placeholders, hidden_queue_spec};
use crate::scheduler::resources::Resources;
use crate::scheduler::spec::{
    ApplicationSpec, AskSpec, BookedRoom, ChargeOwner, Config, DeviceCounts, Expectation, Labels,
    NodeQuarantine, NodeSpec, PodConstraints, QueueSpec, RequeueTerms, RoleId, Tally, Timing, UpcomingSlot,
    Volumes,
};

/// The configuration, queues and nodes.
impl Scheduler {
    pub fn set_config(&mut self, config: Config) {
        if *self.ledger.config() != config {
            self.rebuild(config);
        }
    }

    /// Posts everything afresh, since any setting can change what a node or a charge amounts to.
    pub(super) fn rebuild(&mut self, config: Config) {
        let asks: Vec<AskId> = self.backlog.asks().keys().collect();
        let nodes: Vec<NodeId> = self.ledger.nodes().iter().map(|(id, _)| id).collect();
        asks.iter().for_each(|&ask| self.drop_shapes(ask));
        let specs: Vec<Option<NodeSpec>> = nodes.iter().map(|&node| self.detach_node(node)).collect();
        self.ledger.configure(config);
        self.changes.push(Change::QueuesEdited);
        nodes.into_iter().zip(specs).for_each(|(node, spec)| self.attach_node(node, spec));
        asks.iter().for_each(|&ask| self.assign_shapes(ask));
    }

    /// Adds, edits or, with `None`, deletes a queue. What runs in it stays charged to it.
    pub fn set_queue(&mut self, path: &str, spec: Option<QueueSpec>) {
        for partition in spec.iter().flat_map(|spec| spec.claims.keys()) {
            self.ledger.intern_partition(partition, &mut self.changes);
        }
        let is_fair = |spec: Option<&QueueSpec>| spec.is_some_and(|spec| spec.is_fair);
        let is_reordered = is_fair(self.queues().spec(path)) != is_fair(spec.as_ref());
        self.ledger.set_queue(path, spec);
        if is_reordered {
            self.lines.reorder_all(&self.ledger, &self.backlog, &mut self.changes);
        }
        self.changes.push(Change::QueuesEdited);
        self.changes.bump_version();
    }

    /// Replaces what queues and users have held of late, which orders those that borrow.
    pub fn set_recent_usage(&mut self, usage: &[RecentUsage]) {
        self.apply_changes();
        if self.ledger.set_recent_usage(usage) {
            self.lines.reorder_all(&self.ledger, &self.backlog, &mut self.changes);
            for partition in 0..self.ledger.quota().partitions().len() {
                self.lines.of_mut(partition).reset(self.ledger.quota());
            }
        }
    }

    /// Returns whether the node is new or has changed. It keeps its devices.
    pub fn set_node(&mut self, name: &str, spec: NodeSpec) -> bool {
        let devices = self.ledger.nodes().spec_of(name).map(|known| known.devices.clone());
        self.replace_node(name, spec.with_devices(devices.unwrap_or_default()))
    }

    /// Says how many devices of each class a node reaches. Returns whether that has changed.
    pub fn set_node_devices(&mut self, name: &str, devices: &DeviceCounts) -> bool {
        let known = self.ledger.nodes().spec_of(name).filter(|known| known.devices != *devices).cloned();
        known.is_some_and(|known| self.replace_node(name, known.with_devices(devices.clone())))
    }

    fn replace_node(&mut self, name: &str, spec: NodeSpec) -> bool {
        let id = self.ledger.intern_node(name);
        let has_changed = self.ledger.nodes()[id].spec.as_ref() != Some(&spec);
        if has_changed {
            self.detach_node(id);
            self.attach_node(id, Some(spec));
        }
        has_changed
    }

    /// Says who is kept off a node. What runs there runs on.
    pub fn set_quarantine(&mut self, node: &str, quarantine: NodeQuarantine) {
        let Some(id) =
            self.ledger.nodes().id(node).filter(|id| self.ledger.nodes()[*id].quarantine != quarantine)
        else {
            return;
        };
        let named = [&self.ledger.nodes()[id].quarantine, &quarantine].map(|each| &each.barred.namespaces);
        let before: Vec<(Name, Heeded)> = named[0]
            .union(named[1])
            .map(|namespace| (namespace.clone(), self.ledger.nodes().heeded_by(namespace)))
            .collect();
        let spec = self.detach_node(id);
        self.ledger.set_quarantine(id, quarantine);
        self.attach_node(id, spec);
        // A namespace has pools of its own for as long as it has a quarantine of its own.
        for (namespace, heeded) in before {
            if self.ledger.nodes().heeded_by(&namespace) != heeded {
                let asks =
                    self.backlog.asks().keys().filter(|ask| *self.backlog.namespace_of(*ask) == namespace);
                for ask in asks.collect::<Vec<AskId>>() {
                    self.drop_shapes(ask);
                    self.assign_shapes(ask);
                }
            }
        }
    }

    /// Removes a node. What was charged on it stays charged until it is released.
    pub fn remove_node(&mut self, name: &str) {
        let Some(id) = self.ledger.nodes().id(name) else { return };
        self.detach_node(id);
        self.attach_node(id, None);
        self.ledger.forget_node_if_unused(id);
    }

    /// Takes the node and its charges out of every sum, so that anything about it may change.
    fn detach_node(&mut self, id: NodeId) -> Option<NodeSpec> {
        self.holds.cancel_on(id, &mut self.ledger, &mut self.changes);
        self.ledger.nodes()[id].charges.clone().into_iter().for_each(|charge| self.lift_charge(charge));
        self.ledger.detach_node(id, &mut self.changes)
    }

    fn attach_node(&mut self, id: NodeId, spec: Option<NodeSpec>) {
        self.ledger.attach_node(id, spec, &mut self.changes);
        self.ledger.nodes()[id].charges.clone().into_iter().for_each(|charge| self.apply_charge(charge));
    }

    pub fn set_namespace(&mut self, name: &Name, labels: Option<Labels>) {
        if self.ledger.set_namespace(name, labels) {
            self.lines.all_neighbours_changed(&mut self.changes);
            self.gang_reasons.get_mut().forget_nodes();
        }
    }

    pub fn set_attach_limits(&mut self, node: &Name, limits: Option<BTreeMap<Name, i64>>) {
        if self.ledger.set_attach_limits(node, limits) {
            self.lines.all_neighbours_changed(&mut self.changes);
        }
    }

    pub fn set_volumes(&mut self, volumes: Volumes) {
        if self.ledger.set_volumes(volumes) {
            self.lines.all_neighbours_changed(&mut self.changes);
        }
    }
}

/// Pods that have a node.
impl Scheduler {
    /// Charges a pod that already has a node. What runs is a fact, so no limit is checked.
    pub fn charge(&mut self, node: &str, request: Resources, owner: Option<ChargeOwner>) -> ChargeId {
        let (node, payer) =
            (self.ledger.intern_node(node), owner.and_then(|owner| self.backlog.payer(owner)));
        self.add_charge(Charge::new(node, request, payer, None))
    }

    /// Says which pod a charge is for. Until then it affects no other pod but by its size.
    pub fn set_constraints(&mut self, id: ChargeId, constraints: &Arc<PodConstraints>) {
        let Some(before) = self.ledger.charges().get(id).map(|charge| charge.constraints.clone()) else {
            return;
        };
        if before.as_ref() != Some(constraints) {
            let repricing = self.ledger.set_constraints(id, constraints.clone());
            self.reprice(repricing);
            for pod in before.iter().chain([constraints]) {
                self.lines.neighbour_changed(pod, &self.ledger, &self.backlog, &mut self.changes);
            }
        }
    }

    /// Says what part the pod plays in its application. Until then it fixes no domain.
    pub fn set_role(&mut self, id: ChargeId, role: &RoleId) {
        if let Some(charge) =
            self.ledger.charges().get(id).filter(|charge| charge.role.as_ref() != Some(role))
        {
            let application = charge.payer.as_ref().map(|payer| payer.application);
            self.ledger.set_role(id, role.clone());
            application.into_iter().for_each(|application| self.sites_changed(application));
        }
    }

    /// Says when the pod was given its node, and what limits it has.
    pub fn set_timing(&mut self, id: ChargeId, started: Millis, timing: Timing) {
        let Some(charge) = self.ledger.charges().get(id) else { return };
        if charge.timing != timing || charge.started.is_none() {
            let has_come_to_end = charge.timing.bound(0).is_none() && timing.bound(0).is_some();
            self.holds.note_change(self.ledger.nodes()[charge.node].partition);
            self.ledger.set_timing(id, started, timing);
            if has_come_to_end {
                self.lines.reset_hold_candidates();
            }
            self.changes.bump_version();
        }
    }

    pub fn release(&mut self, id: ChargeId) {
        if !self.ledger.charges().contains_key(id) {
            return;
        }
        self.lift_charge(id);
        let repricing = self.ledger.unlink_devices(id);
        self.reprice(repricing);
        let charge = self.ledger.remove_charge(id);
        if charge.request.devices().next().is_some()
            || charge.constraints.iter().any(|pod| pod.devices.is_some())
        {
            self.lines.devices_freed(&self.backlog, &mut self.changes);
        }
        self.requeues.note_freed(&charge, &self.ledger.nodes()[charge.node].name);
        let Charge { node: node_id, payer, constraints, timing, .. } = charge;
        if let Some(pod) = constraints {
            self.lines.neighbour_changed(&pod, &self.ledger, &self.backlog, &mut self.changes);
        }
        let node = &self.ledger.nodes()[node_id];
        self.holds.note_change(node.partition);
        self.backfill_timer.note_ending();
        if node.held_containers > 0 {
            self.holds.note_progress(node.partition);
        }
        if let Some(payer) = &payer {
            self.cycles.note_ending(id, payer.application);
        }
        if timing.is_endless || payer.as_ref().is_some_and(|payer| payer.is_master) {
            self.changes.push(Change::MasterEnded);
        }
        self.changes.push(Change::PodEnded(node.partition));
        self.changes.push(Change::RoomFreed(node_id));
        self.ledger.forget_node_if_unused(node_id);
        payer.into_iter().for_each(|payer| self.sites_changed(payer.application));
    }

    /// One of the application's pods has come or gone, which may have fixed or freed the domain of its asks.
    pub(super) fn sites_changed(&mut self, application: ApplicationId) {
        for ask in self.backlog.with_topology(application) {
            self.changes.push(Change::SitesChanged(ask));
        }
    }

    pub(super) fn release_all(&mut self, charges: Vec<ChargeId>) {
        charges.into_iter().for_each(|charge| self.release(charge));
    }

    pub(super) fn add_charge(&mut self, charge: Charge) -> ChargeId {
        let (id, posting) = self.ledger.add_charge(charge);
        self.follow(posting);
        id
    }

    fn apply_charge(&mut self, id: ChargeId) {
        let posting = self.ledger.apply_charge(id);
        self.follow(posting);
    }

    fn lift_charge(&mut self, id: ChargeId) {
        let posting = self.ledger.lift_charge(id);
        self.follow(posting);
    }

    fn follow(&mut self, posting: Posting) {
        self.changes.bump_version();
        match posting {
            Posting::Usage(change) => {
                if change.has_changed_total {
                    self.changes.push(Change::CapacityChanged(change.partition));
                }

                self.lines.usage_changed(&change, &self.ledger, &self.backlog, &mut self.changes)
            }
            Posting::Capacity(partition) => self.changes.push(Change::CapacityChanged(partition)),
            Posting::Uncounted => {}
        }
    }
}

/// Device claims.
impl Scheduler {
    /// Says which devices a claim's status gives it, if any.
    pub fn set_allocation(&mut self, claim: &Name, stored: Option<StoredAllocation>) {
        let may_free_devices = self.ledger.devices().is_allocated(claim);
        let repricing = self.ledger.store_allocation(claim, stored);
        self.reprice(repricing);
        self.changes.bump_version();
        if may_free_devices {
            self.devices_freed();
        }
    }

    /// Keeps a grant's devices until [`Self::forget_assumed_allocations`], since they are being written to the claim.
    pub fn assume_allocation(&mut self, claim: &Name, granted: &GrantedClaim) {
        self.ledger.assume_allocation(claim, granted);
    }

    pub fn forget_assumed_allocations(&mut self, claim: &str) {
        self.ledger.forget_assumed_allocations(claim);
        self.devices_freed();
    }

    fn devices_freed(&mut self) {
        self.lines.devices_freed(&self.backlog, &mut self.changes);
        self.holds.check_all_again();
    }

    fn reprice(&mut self, repricing: Repricing) {
        for (id, request) in repricing {
            let node = self.ledger.charges()[id].node;
            self.lift_charge(id);
            self.ledger.set_request(id, request);
            self.apply_charge(id);
            self.holds.note_change(self.ledger.nodes()[node].partition);
            self.changes.push(Change::RoomFreed(node));
            self.changes.push(Change::Loosened);
        }
    }
}

/// Applications and asks.
impl Scheduler {
    pub fn add_application(&mut self, spec: ApplicationSpec) -> ApplicationId {
        let id = self.backlog.add_application(spec, &mut self.ledger);
        self.lines.reorder(id, &self.ledger, &self.backlog, &mut self.changes);
        id
    }

    /// Edits an application. If its queue changes, what it holds moves with it.
    pub fn update_application(&mut self, id: ApplicationId, spec: ApplicationSpec) {
        let Some(application) = self.backlog.applications().get(id).filter(|known| known.spec != spec) else {
            return;
        };
        let (asks, queue) = (application.asks.clone(), self.ledger.retain_queue(&spec.queue));
        if queue != application.queue && !self.ledger.used_by(id).is_zero() {
            self.move_charges(id, queue);
        }
        asks.iter().for_each(|&ask| self.withdraw(ask));
        self.backlog.set_application(id, spec, queue, &mut self.ledger);
        asks.iter().for_each(|&ask| self.join_lines(ask));
        self.lines.reorder(id, &self.ledger, &self.backlog, &mut self.changes);
    }

    /// Says how long the application's containers are expected to run.
    pub fn set_expectation(&mut self, id: ApplicationId, expectation: Expectation) {
        if self.backlog.applications().get(id).is_some_and(|known| known.expectation != expectation) {
            self.backlog.set_expectation(id, expectation);
            if !self.ledger.used_by(id).is_zero() {
                self.holds.note_new_expectation();
                self.lines.reset_hold_candidates();
            }
            self.changes.bump_version();
        }
    }

    fn move_charges(&mut self, application: ApplicationId, to: QueueId) {
        for charge in self.ledger.charges_of(application) {
            self.lift_charge(charge);
            self.ledger.move_charge(charge, to);
            self.apply_charge(charge);
        }
        self.changes.push(Change::Loosened);
    }

    /// Removes an application and its asks. Its charges stay until they are released.
    pub fn remove_application(&mut self, id: ApplicationId) {
        self.backlog.take_asks(id).into_iter().for_each(|ask| self.remove_ask(ask));
        self.backlog.remove_application(id, &mut self.ledger);
    }

    /// Adds an ask, which wants nothing until [`Self::set_wanted`].
    pub fn add_ask(&mut self, application: ApplicationId, spec: AskSpec) -> AskId {
        let id = self.backlog.add_ask(application, spec);
        self.assign_shapes(id);
        id
    }

    pub fn update_ask(&mut self, id: AskId, spec: AskSpec) {
        self.set_next_constraints(id, spec.constraints.clone());
        if self.backlog.asks().get(id).is_some_and(|ask| ask.spec != spec) {
            self.drop_shapes(id);
            self.backlog.set_spec(id, spec);
            self.assign_shapes(id);
        }
    }

    pub fn remove_ask(&mut self, id: AskId) {
        if self.backlog.asks().contains_key(id) {
            self.release_kept_room(id);
            self.drop_shapes(id);
            self.backlog.remove_ask(id, &mut self.ledger);
            self.lines.forget(id);
            self.failed_searches.forget(id);
            self.rounds.forget(id);
            self.holds.forget_setbacks(id);
            self.gang_reasons.get_mut().forget(id);
        }
    }

    /// Sets how many more containers to grant. Each grant lowers that by one.
    pub fn set_wanted(&mut self, id: AskId, wanted: u32) {
        let Some(before) =
            self.backlog.asks().get(id).map(|ask| ask.wanted).filter(|before| *before != wanted)
        else {
            return;
        };
        if wanted == 0 {
            self.holds.cancel_for_gang(id, &mut self.ledger, &self.backlog, &mut self.changes);
            self.lines.leave(id, &self.ledger, &self.backlog, &mut self.changes);
        }
        self.backlog.set_wanted(id, wanted);
        if before == 0 {
            self.join_lines(id);
        }
        self.changes.bump_version();
    }

    /// Sets how many of the containers that the ask wants must be granted at once.
    pub fn set_together(&mut self, id: AskId, together: u32) {
        if self.backlog.asks().get(id).is_none_or(|ask| ask.together == together) {
            return;
        }
        self.holds.cancel_for_gang(id, &mut self.ledger, &self.backlog, &mut self.changes);
        self.withdraw(id);
        self.backlog.set_together(id, together);
        self.join_lines(id);
        self.changes.push(Change::GangEdited(self.backlog.gang_asks(id).next().unwrap_or(id)));
    }

    /// What each member needs of its queue is the whole gang's need, so when that changes all line up again.
    pub(super) fn line_up_afresh(&mut self, id: AskId) {
        let known = Some(id).filter(|id| self.backlog.asks().contains_key(*id));
        let asks: Vec<AskId> = known.into_iter().flat_map(|id| self.backlog.gang_asks(id)).collect();
        asks.iter().for_each(|&ask| self.lines.leave(ask, &self.ledger, &self.backlog, &mut self.changes));
        for ask in asks {
            self.join_lines(ask);
            self.wake(ask);
        }
    }

    /// Sets how many containers the ask expects to want, though it may want none as yet. A domain that is chosen
    /// for its application should hold them.
    pub fn set_expected(&mut self, id: AskId, expected: u32) {
        if let Some(ask) = self.backlog.asks().get(id).filter(|ask| ask.expected != expected) {
            let (application, has_gone_or_come) = (ask.application, ask.expected == 0 || expected == 0);
            self.backlog.set_expected(id, expected);
            // Only whether an ask is to follow can keep a grant out of a domain. How many merely steers.
            if has_gone_or_come {
                self.sites_changed(application);
            }
        }
    }

    /// Says what limits the ask's next container would have.
    pub fn set_next_timing(&mut self, id: AskId, timing: Timing) {
        if self.backlog.asks().get(id).is_some_and(|ask| ask.timing != timing) {
            self.backlog.set_timing(id, timing);
            self.changes.bump_version();
        }
    }

    /// Says whether the ask has been told a bound on its start, which is then kept whichever leader told it.
    pub fn set_has_bound(&mut self, id: AskId, has_bound: bool) {
        if self.backlog.asks().get(id).is_some_and(|ask| ask.has_bound != has_bound) {
            self.backlog.set_has_bound(id, has_bound);
            if has_bound {
                self.holds.note_bound(id);
            }
        }
    }

    /// While the ask wants nothing, the room that its containers leave is kept for it on these terms.
    pub fn set_requeue(&mut self, id: AskId, terms: RequeueTerms) {
        if self.backlog.asks().contains_key(id) {
            self.backlog.set_requeue(id, terms);
        }
    }

    /// Says which pod is next. That has no bearing on the ask's shape, or on the room that is kept for it.
    pub fn set_next_constraints(&mut self, id: AskId, constraints: Option<Arc<PodConstraints>>) {
        if self.backlog.asks().get(id).is_some_and(|ask| ask.spec.constraints != constraints) {
            self.backlog.set_constraints(id, constraints);
            self.reconsider(id);
        }
    }

    /// Replaces the count of where the ask's containers are, which grants add to.
    pub fn set_placed(&mut self, id: AskId, placed: Tally) {
        if self.backlog.asks().contains_key(id) && *self.ledger.tally(id) != placed {
            self.ledger.set_tally(id, Some(placed));
            self.reconsider(id);
        }
    }

    /// Sets the nodes that the ask's next grant takes only if no others will do.
    pub fn set_disfavoured(&mut self, id: AskId, nodes: BTreeSet<Name>) {
        if self.backlog.asks().get(id).is_some_and(|ask| ask.disfavoured != nodes) {
            self.backlog.set_disfavoured(id, nodes);
            self.wake(id);
        }
    }

    /// Has an ask look again, and its gang be searched for again, since where it may go has changed.
    pub(super) fn reconsider(&mut self, id: AskId) {
        if self.backlog.asks().contains_key(id) {
            self.backlog.member_changed(id);
            self.wake(id);
        }
    }

    pub(super) fn wake(&mut self, id: AskId) {
        self.lines.wake(id, &self.ledger, &self.backlog, &mut self.changes);
        self.gang_reasons.get_mut().forget_waits();
    }

    fn assign_shapes(&mut self, id: AskId) {
        for shape in self.backlog.assign_shapes(id, &mut self.ledger, &mut self.changes) {
            self.lines.add_shape(shape, &self.backlog.shapes()[shape]);
        }
        self.join_lines(id);
    }

    fn drop_shapes(&mut self, id: AskId) {
        self.holds.cancel_for_gang(id, &mut self.ledger, &self.backlog, &mut self.changes);
        self.lines.leave(id, &self.ledger, &self.backlog, &mut self.changes);
        for (shape_id, shape) in self.backlog.drop_shapes(id, &mut self.ledger) {
            self.lines.remove_shape(shape_id, &shape);
        }
    }

    fn join_lines(&mut self, id: AskId) {
        self.backlog.open_accounts(id, &mut self.ledger);
        self.lines.join(id, &self.ledger, &self.backlog, &mut self.changes);
    }

    /// Takes the ask out of its lines, and gives up its held room.
    fn withdraw(&mut self, id: AskId) {
        self.holds.cancel(id, &mut self.ledger, &mut self.changes);
        self.lines.leave(id, &self.ledger, &self.backlog, &mut self.changes);
    }
}

/// Reservations.
impl Scheduler {
    /// Says which slots begin next.
    pub fn set_upcoming_slots(&mut self, slots: Vec<UpcomingSlot>) {
        if self.reservations.upcoming() != slots {
            self.reservations.set_upcoming(slots);
            self.changes.bump_version();
        }
    }

    /// Gives a reservation its room, changes that or, with `None`, ends it. `path` is from `booked_path`.
    pub fn set_booked(&mut self, path: &Name, room: Option<BookedRoom>) {
        if self.reservations.room(path) == room.as_ref() {
            return;
        }
        let mut before = self.reservations.remove(path);
        let is_outdated =
            |known: &mut ActiveReservation| room.as_ref().is_none_or(|room| !known.has_same_nodes_as(room));
        if let Some((application, placeholders)) =
            before.take_if(is_outdated).map(ActiveReservation::into_placeholders)
        {
            placeholders.into_iter().for_each(|each| self.release_all(each.charges));
            self.remove_application(application);
        }
        self.ledger.set_queue(path, room.as_ref().map(|_| hidden_queue_spec(self.queues(), path)));
        if let Some(room) = room {
            self.start_reservation(path, room, before);
        }
        self.changes.push(Change::QueuesEdited);
        self.changes.bump_version();
    }

    /// Keeps those of the earlier placeholders whose size is still wanted.
    fn start_reservation(&mut self, path: &Name, room: BookedRoom, before: Option<ActiveReservation>) {
        let (application, mut earlier) =
            before.map(ActiveReservation::into_placeholders).unwrap_or_else(|| {
                let spec = ApplicationSpec { queue: path.clone(), ..ApplicationSpec::default() };
                (self.add_application(spec), Vec::new())
            });
        let mut placeholders = Vec::new();
        for (size, _) in &room.placeholders {
            placeholders.push(
                match earlier.iter().position(|each| self.backlog.ask(each.ask).spec.request == *size) {
                    Some(at) => earlier.remove(at),
                    None => Placeholders {
                        ask: self.add_ask(application, room.placeholder_spec(size)),
                        charges: Vec::new(),
                    },
                },
            );
        }
        for Placeholders { ask, charges } in earlier {
            self.release_all(charges);
            self.remove_ask(ask);
        }
        let queue = self.backlog.applications()[application].queue;
        let partition = self.ledger.intern_partition(&room.partition, &mut self.changes);
        self.reservations
            .insert(path.clone(), ActiveReservation::new(room, queue, partition, application, placeholders));
    }
}
