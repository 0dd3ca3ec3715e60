//! What is wanted: applications, their asks, and the shapes and gangs that those make up.

mod gang;
mod shape;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

pub use self::gang::GangMember;
use self::gang::{Gang, GangKey};
pub use self::shape::{AskShape, Shapes};
use super::ids::shared;
use crate::scheduler::changes::Changes;
use crate::scheduler::charges::Charge;
use crate::scheduler::ids::{ApplicationId, AskId, Millis, Name, NodeId, PartitionId, QueueId, ShapeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::meter::Meter;
use crate::scheduler::nodes::{Heeded, Node};
use crate::scheduler::quota::Payer;
use crate::scheduler::resources::Resources;
use crate::scheduler::spec::{
    ApplicationSpec, AskSpec, ChargeOwner, Expectation, PodConstraints, RequeueTerms, TallyMark, Timing,
};

#[derive(Debug)]
pub struct ApplicationEntry {
    pub spec: ApplicationSpec,
    pub queue: QueueId,
    pub asks: Vec<AskId>,
    pub expectation: Expectation,
}

#[derive(Debug)]
pub struct AskEntry {
    pub application: ApplicationId,
    pub spec: AskSpec,
    /// The limits on its next container.
    pub timing: Timing,
    /// Whether its status tells a bound on its start, perhaps since an earlier leader.
    pub has_bound: bool,
    pub requeue: RequeueTerms,
    /// How many more containers to grant.
    pub wanted: u32,
    /// How many of the wanted containers must be granted at once. 0 is one by one.
    pub together: u32,
    /// How many containers the ask expects to want, though it may want none as yet. Its domain should hold them.
    pub expected: u32,
    /// Whether the ask's gang has had its turn and did not fit.
    pub has_failed: bool,
    /// The ask's shape in its own partition, then in each partition that it may borrow from.
    pub shapes: Vec<ShapeId>,
    /// The nodes that the next grant would rather not have.
    pub disfavoured: BTreeSet<Name>,
    /// When the ask first passed up room in order to wait for a place that it prefers.
    pub waiting_since: Option<Millis>,
    /// The order in which asks were added.
    serial: u64,
    gang: Option<GangKey>,
    /// The only member of a grant of one container.
    single: GangMember,
}

impl AskEntry {
    /// Whether the ask's next grant is to a gang.
    pub fn is_gang(&self) -> bool {
        self.together > 0
    }

    /// Whether finding it a node may take a look at many.
    pub fn is_particular(&self) -> bool {
        let minds_neighbours = |pod: &Arc<PodConstraints>| {
            pod.rules.is_some() || !pod.ports.is_empty() || pod.has_volumes() || pod.devices.is_some()
        };
        self.is_gang()
            || self.spec.may_refuse_room()
            || self.spec.locality.names_places()
            || self.spec.constraints.as_ref().is_some_and(minds_neighbours)
    }

    /// How a container on the node counts towards the ask's locality, if it has one.
    pub fn mark_on(&self, node: &Node) -> Option<TallyMark> {
        self.spec.locality.mark(&node.name, Some(&node.rack))
    }
}

#[derive(Debug, Default)]
pub struct Backlog {
    applications: SlotMap<ApplicationId, ApplicationEntry>,
    asks: SlotMap<AskId, AskEntry>,
    last_serial: u64,
    shapes: Shapes,
    gangs: FxHashMap<GangKey, Gang>,
    /// The asks whose next grant is to a gang.
    waiting_as_gangs: BTreeSet<AskId>,
    with_topology: FxHashMap<ApplicationId, BTreeSet<AskId>>,
    last_edition: u64,
    /// What sizes and usage are compared against: the whole cluster, as it was when a node last changed.
    cluster_total: Resources,
    meter: Meter,
}

impl Backlog {
    pub fn applications(&self) -> &SlotMap<ApplicationId, ApplicationEntry> {
        &self.applications
    }

    pub fn asks(&self) -> &SlotMap<AskId, AskEntry> {
        &self.asks
    }

    pub fn shapes(&self) -> &Shapes {
        &self.shapes
    }

    pub fn waiting_as_gangs(&self) -> &BTreeSet<AskId> {
        &self.waiting_as_gangs
    }

    /// The application's asks that have a topology rule.
    pub fn with_topology(&self, application: ApplicationId) -> impl Iterator<Item = AskId> {
        self.with_topology.get(&application).into_iter().flatten().copied()
    }

    pub fn cluster_total(&self) -> &Resources {
        &self.cluster_total
    }

    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    pub fn ask(&self, id: AskId) -> &AskEntry {
        self.meter.spend(1);
        &self.asks[id]
    }

    pub fn application_of(&self, id: AskId) -> &ApplicationEntry {
        self.meter.spend(1);
        &self.applications[self.asks[id].application]
    }

    pub fn namespace_of(&self, id: AskId) -> &Name {
        &self.application_of(id).spec.arrival.namespace
    }

    pub fn leaf_of(&self, id: AskId) -> QueueId {
        self.application_of(id).queue
    }

    /// The ask's shape in its own partition.
    pub fn home_shape(&self, id: AskId) -> ShapeId {
        self.ask(id).shapes[0]
    }

    /// The ask's shapes, or none if it wants nothing.
    pub fn shapes_wanted(&self, id: AskId) -> &[ShapeId] {
        let ask = &self.asks[id];
        if ask.wanted > 0 { &ask.shapes } else { &[] }
    }

    /// The ask's own partition.
    pub fn home(&self, id: AskId) -> PartitionId {
        self.shapes[self.home_shape(id)].partition
    }

    /// What each of the ask's containers is charged.
    pub fn charged(&self, id: AskId) -> &Resources {
        &self.shapes[self.home_shape(id)].request
    }

    /// Who pays for a pod of this owner, unless the application has been removed.
    pub fn payer(&self, ChargeOwner { application, is_master }: ChargeOwner) -> Option<Payer> {
        let known = self.applications.get(application)?;
        Some(Payer { application, is_master, queue: known.queue, user: known.spec.user.clone() })
    }

    /// The charge for the ask's next container on a node.
    pub fn charge_for(&self, id: AskId, node: NodeId) -> Charge {
        let AskEntry { application, spec, timing, .. } = &self.asks[id];
        let payer = self.payer(ChargeOwner { application: *application, is_master: spec.is_master });
        Charge {
            role: spec.role.clone(),
            timing: *timing,
            ..Charge::new(node, spec.request.clone(), payer, spec.constraints.clone())
        }
    }

    /// Gives the queues of an ask that wants anything accounts in its partitions, by which they are ranked.
    pub fn open_accounts(&self, id: AskId, ledger: &mut Ledger) {
        for &shape in self.shapes_wanted(id) {
            ledger.open_accounts(self.shapes[shape].partition, self.leaf_of(id));
        }
    }

    pub fn add_application(&mut self, mut spec: ApplicationSpec, ledger: &mut Ledger) -> ApplicationId {
        spec.user = shared(&spec.user);
        let queue = ledger.retain_queue(&spec.queue);
        let id = self.applications.insert(ApplicationEntry {
            spec,
            queue,
            asks: Vec::new(),
            expectation: Expectation::default(),
        });
        ledger.add_application(id);
        id
    }

    /// Edits an application whose asks are out of line. `queue` is the spec's, and has been retained.
    pub fn set_application(
        &mut self,
        id: ApplicationId,
        spec: ApplicationSpec,
        queue: QueueId,
        ledger: &mut Ledger,
    ) {
        let application = &mut self.applications[id];
        application.spec = spec;
        ledger.release_queue(std::mem::replace(&mut application.queue, queue));
    }

    /// Empties the application's list of asks, so that they can be removed without a search for each.
    pub fn take_asks(&mut self, id: ApplicationId) -> Vec<AskId> {
        self.applications.get_mut(id).map(|known| std::mem::take(&mut known.asks)).unwrap_or_default()
    }

    /// Removes an application that has no asks left.
    pub fn remove_application(&mut self, id: ApplicationId, ledger: &mut Ledger) {
        if let Some(application) = self.applications.remove(id) {
            self.with_topology.remove(&id);
            ledger.remove_application(id);
            ledger.release_queue(application.queue);
        }
    }

    /// Adds an ask that wants nothing, and has no shapes until [`Self::assign_shapes`].
    pub fn add_ask(&mut self, application: ApplicationId, spec: AskSpec) -> AskId {
        self.last_serial += 1;
        let id = self.asks.insert_with_key(|ask| AskEntry {
            application,
            spec,
            timing: Timing::default(),
            has_bound: false,
            requeue: RequeueTerms::default(),
            wanted: 0,
            together: 0,
            expected: 0,
            has_failed: false,
            shapes: Vec::new(),
            disfavoured: BTreeSet::new(),
            waiting_since: None,
            serial: self.last_serial,
            gang: None,
            single: GangMember { ask, count: 1 },
        });
        self.applications[application].asks.push(id);
        id
    }

    /// Edits an ask whose shapes have been dropped.
    pub fn set_spec(&mut self, id: AskId, spec: AskSpec) {
        debug_assert!(self.asks[id].shapes.is_empty());
        self.asks[id].spec = spec;
    }

    /// Removes an ask whose shapes have been dropped.
    pub fn remove_ask(&mut self, id: AskId, ledger: &mut Ledger) {
        let Some(ask) = self.asks.remove(id) else { return };
        self.applications[ask.application].asks.retain(|other| *other != id);
        self.waiting_as_gangs.remove(&id);
        ledger.set_tally(id, None);
    }

    /// Gives the ask its shapes and its gang, and returns the shapes that are new.
    pub fn assign_shapes(&mut self, id: AskId, ledger: &mut Ledger, changes: &mut Changes) -> Vec<ShapeId> {
        let heeded = match self.asks[id].spec.grows_from {
            Some(_) => Heeded::None,
            None => ledger.nodes().heeded_by(self.namespace_of(id)),
        };
        let ask = &mut self.asks[id];
        if !ask.spec.topology.is_empty() {
            self.with_topology.entry(ask.application).or_default().insert(id);
        }
        let mut partitions = vec![ask.spec.partition.clone()];
        if ask.spec.may_borrow() {
            let lenders = ledger.config().partitions.iter().filter(|(_, config)| config.lend_idle);
            partitions
                .extend(lenders.map(|(name, _)| name.clone()).filter(|name| *name != ask.spec.partition));
        }
        let mut new = Vec::new();
        for name in partitions {
            let partition = ledger.intern_partition(&name, changes);
            let (shape, is_new) = self.shapes.retain(id, &ask.spec, heeded.clone(), partition, ledger);
            ask.shapes.push(shape);
            new.extend(is_new.then_some(shape));
        }
        self.join_gang(id);
        new
    }

    /// Takes an ask that is out of line from its shapes and its gang, and returns the shapes that are gone.
    pub fn drop_shapes(&mut self, id: AskId, ledger: &mut Ledger) -> Vec<(ShapeId, AskShape)> {
        self.leave_gang(id);
        if let Some(asks) = self.with_topology.get_mut(&self.asks[id].application) {
            asks.remove(&id);
        }
        let shapes = std::mem::take(&mut self.asks[id].shapes).into_iter();
        shapes.filter_map(|shape| Some((shape, self.shapes.release(shape, ledger)?))).collect()
    }

    pub fn set_wanted(&mut self, id: AskId, wanted: u32) {
        let ask = &mut self.asks[id];
        ask.wanted = wanted;
        if wanted == 0 {
            ask.waiting_since = None;
        }
        self.member_changed(id);
    }

    pub fn set_together(&mut self, id: AskId, together: u32) {
        self.leave_gang(id);
        self.asks[id].together = together;
        if together > 0 {
            self.waiting_as_gangs.insert(id);
        } else {
            self.waiting_as_gangs.remove(&id);
            self.asks[id].has_failed = false;
        }
        self.join_gang(id);
    }

    /// Notes that the ask's gang has had its turn and did not fit.
    pub fn mark_failed(&mut self, id: AskId) {
        for GangMember { ask, .. } in self.members(id).to_vec() {
            self.asks[ask].has_failed = true;
        }
    }

    pub fn set_constraints(&mut self, id: AskId, constraints: Option<Arc<PodConstraints>>) {
        self.asks[id].spec.constraints = constraints;
    }

    pub fn set_timing(&mut self, id: AskId, timing: Timing) {
        self.asks[id].timing = timing;
    }

    pub fn set_has_bound(&mut self, id: AskId, has_bound: bool) {
        self.asks[id].has_bound = has_bound;
    }

    pub fn set_requeue(&mut self, id: AskId, terms: RequeueTerms) {
        self.asks[id].requeue = terms;
    }

    pub fn set_expectation(&mut self, id: ApplicationId, expectation: Expectation) {
        self.applications[id].expectation = expectation;
    }

    pub fn set_expected(&mut self, id: AskId, expected: u32) {
        self.asks[id].expected = expected;
    }

    pub fn set_disfavoured(&mut self, id: AskId, nodes: BTreeSet<Name>) {
        self.asks[id].disfavoured = nodes;
    }

    pub fn start_locality_wait(&mut self, id: AskId, now: Millis) {
        self.asks[id].waiting_since.get_or_insert(now);
    }

    pub fn end_locality_wait(&mut self, id: AskId) {
        self.asks[id].waiting_since = None;
    }

    /// Returns whether the total has changed.
    pub fn set_cluster_total(&mut self, total: Resources) -> bool {
        let has_changed = std::mem::replace(&mut self.cluster_total, total) != self.cluster_total;
        if has_changed {
            self.all_members_changed();
        }
        has_changed
    }
}
