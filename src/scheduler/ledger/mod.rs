//! The ledger: who uses what, and where.
//!
//! It owns the nodes, the quota and the charges, and lends them out only to be read. So a pod's room is
//! always taken from its node and its queues at once. It knows nothing of who waits.

mod claims;
mod recount;
mod sites;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;

pub use self::claims::Repricing;
use self::sites::Sites;
use crate::scheduler::changes::{Change, Changes};
use crate::scheduler::charges::{Charge, Charges};
use crate::scheduler::devices::Devices;
use crate::scheduler::ids::{
    ApplicationId, AskId, ChargeId, Millis, Name, NodeId, PartitionId, PoolId, QueueId,
};
use crate::scheduler::meter::Steps;
use crate::scheduler::neighbours::{Company, Neighbourhood, Neighbours};
use crate::scheduler::nodes::{HeldRoom, Nodes, PodKind, PoolKey};
use crate::scheduler::quota::{QueueTree, Quota, RecentUsage};
use crate::scheduler::resources::{NOTHING, Resources};
use crate::scheduler::spec::{
    AskSpec, Config, DEFAULT_PARTITION, Labels, NodeQuarantine, NodeSpec, PodConstraints, QueueSpec, RoleId,
    Tally, TallyMark, Timing, TopologyRule, Volumes,
};

/// What it costs to apply or lift a charge.
const POSTING_STEPS: usize = 16;

static NO_TALLY: Tally = Tally { nodes: BTreeMap::new(), racks: BTreeMap::new() };

/// What applying or lifting a charge has changed, which the order of the lines must follow.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub enum Posting {
    /// One of our pods has changed the usage of its queues.
    Usage(UsageChange),
    /// Another scheduler's pod has changed this partition's total.
    Capacity(PartitionId),
    /// Another scheduler's pod is on a node that is no part of any total.
    Uncounted,
}

#[derive(Clone, Copy, Debug)]
pub struct UsageChange {
    pub partition: PartitionId,
    pub leaf: QueueId,
    pub application: ApplicationId,
    pub is_master: bool,
    pub has_risen: bool,
    /// Whether the partition's total has changed too, as it does with each pod on a closed node.
    pub has_changed_total: bool,
}

#[derive(Debug)]
pub struct Ledger {
    config: Config,
    nodes: Nodes,
    quota: Quota,
    charges: Charges,
    devices: Devices,
    neighbours: Neighbours,
    sites: Sites,
    /// What each application uses, in every partition together.
    applications: SecondaryMap<ApplicationId, Resources>,
    /// Where the containers are of each ask that has a locality.
    tallies: FxHashMap<AskId, Tally>,
}

impl Ledger {
    pub fn new(config: Config, changes: &mut Changes) -> Self {
        let mut quota = Quota::default();
        quota.intern_partition(DEFAULT_PARTITION, &config, changes);
        Self {
            config,
            nodes: Nodes::default(),
            quota,
            charges: Charges::default(),
            devices: Devices::default(),
            neighbours: Neighbours::default(),
            sites: Sites::default(),
            applications: SecondaryMap::new(),
            tallies: FxHashMap::default(),
        }
    }

    /// The steps that have been spent on it so far.
    pub fn steps(&self) -> Steps {
        self.nodes.meter().read() + self.neighbours.meter().read()
    }

    /// Counts work that looks up no node, ask or rule.
    pub fn spend(&self, steps: usize) {
        self.nodes.meter().spend(steps);
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    pub fn quota(&self) -> &Quota {
        &self.quota
    }

    pub fn tree(&self) -> &QueueTree {
        self.quota.tree()
    }

    /// Whether what lies partly within the leaf's guarantee may be preempted whole.
    pub fn gives_up_oversized(&self, leaf: QueueId) -> bool {
        self.tree()
            .inherited(leaf, |spec| spec.gives_up_oversized)
            .unwrap_or(self.config.preemption.gives_up_oversized)
    }

    pub fn charges(&self) -> &Charges {
        &self.charges
    }

    pub fn neighbours(&self) -> &Neighbours {
        &self.neighbours
    }

    /// The other pods that matter to the ask's next one, or `None` if none can.
    pub fn neighbourhood<'a>(&'a self, spec: &'a AskSpec) -> Option<Neighbourhood<'a>> {
        self.neighbourhood_in(spec, None, Company::RUNNING)
    }

    /// With a `leaf`, the pod's devices are held to its maximums.
    pub fn neighbourhood_in<'a>(
        &'a self,
        spec: &'a AskSpec,
        leaf: Option<QueueId>,
        company: Company<'a, '_>,
    ) -> Option<Neighbourhood<'a>> {
        let devices = self.device_check(spec.constraints.as_deref(), &spec.request, leaf);
        let devices =
            devices.map(|check| if company.heeds_devices { check } else { check.ignoring_claims() });
        Neighbourhood::of(spec, company, &self.neighbours, &self.nodes, &self.charges, devices)
    }

    pub fn sites(&self) -> &Sites {
        &self.sites
    }

    /// The value of the rule's label where the application's containers run already, if any do.
    pub fn domain_in_use(&self, application: ApplicationId, rule: &TopologyRule) -> Option<&Name> {
        self.sites
            .nodes(application, &rule.scope)
            .find_map(|node| self.nodes[node].spec.as_ref()?.labels.get(&rule.label))
    }

    pub fn used_by(&self, application: ApplicationId) -> &Resources {
        self.applications.get(application).unwrap_or(&NOTHING)
    }

    /// The application's charges, which takes a look at every charge.
    pub fn charges_of(&self, application: ApplicationId) -> Vec<ChargeId> {
        let is_own =
            |charge: &Charge| charge.payer.as_ref().is_some_and(|payer| payer.application == application);
        self.charges.iter().filter(|(_, charge)| is_own(charge)).map(|(id, _)| id).collect()
    }

    pub fn tally(&self, ask: AskId) -> &Tally {
        self.tallies.get(&ask).unwrap_or(&NO_TALLY)
    }

    /// Adds a charge, with the devices that its pod wants, and applies it. No limit is checked.
    pub fn add_charge(&mut self, charge: Charge) -> (ChargeId, Posting) {
        if let Some(payer) = &charge.payer {
            self.quota.retain_queue(payer.queue);
        }
        let node = charge.node;
        let id = self.charges.insert(charge);
        self.nodes.list_charge(node, id);
        self.allocate_devices(id);
        (id, self.apply_charge(id))
    }

    /// Makes a lifted charge count again.
    pub fn apply_charge(&mut self, id: ChargeId) -> Posting {
        self.post(id, true)
    }

    /// Gives a charge's room back to its node and its queues, but keeps the charge.
    pub fn lift_charge(&mut self, id: ChargeId) -> Posting {
        self.post(id, false)
    }

    /// Removes a charge that has been lifted.
    pub fn remove_charge(&mut self, id: ChargeId) -> Charge {
        self.devices.unlink(id);
        let charge = self.charges.remove(id).expect("a lifted charge exists");
        debug_assert!(!charge.is_applied);
        self.nodes.unlist_charge(charge.node, id);
        if let Some(payer) = &charge.payer {
            self.quota.release_queue(payer.queue);
        }
        charge
    }

    /// Has another queue pay for a charge that has been lifted.
    pub fn move_charge(&mut self, id: ChargeId, to: QueueId) {
        if let Some(payer) = &mut self.charges[id].payer {
            self.quota.retain_queue(to);
            self.quota.release_queue(std::mem::replace(&mut payer.queue, to));
        }
    }

    /// Returns the charges that should have another request now, by the claims that they use.
    pub fn set_constraints(&mut self, id: ChargeId, constraints: Arc<PodConstraints>) -> Repricing {
        let outdated = self.link_devices(id, &constraints);
        let charge = &mut self.charges[id];
        let node = &self.nodes[charge.node];
        self.neighbours.post(id, charge, node, false);
        charge.constraints = Some(constraints);
        self.neighbours.post(id, charge, node, true);
        outdated
    }

    /// A charge that came from a grant keeps the time of that grant.
    pub fn set_timing(&mut self, id: ChargeId, started: Millis, timing: Timing) {
        let charge = &mut self.charges[id];
        charge.started.get_or_insert(started);
        charge.timing = timing;
    }

    /// For a charge that is applied.
    pub fn set_role(&mut self, id: ChargeId, role: RoleId) {
        let charge = &mut self.charges[id];
        self.sites.post(charge, false);
        charge.role = Some(role);
        self.sites.post(charge, true);
    }

    /// Keeps room on its node from every grant, or ceases to.
    pub fn set_held(&mut self, room: &HeldRoom, is_held: bool) {
        self.nodes.set_held(room, is_held);
        self.devices.set_earmarked(&room.devices, is_held);
    }

    pub fn adjust_tally(&mut self, ask: AskId, mark: &TallyMark, is_added: bool) {
        self.tallies.entry(ask).or_default().adjust(mark, is_added);
    }

    pub fn set_tally(&mut self, ask: AskId, tally: Option<Tally>) {
        match tally {
            Some(tally) => self.tallies.insert(ask, tally),
            None => self.tallies.remove(&ask),
        };
    }

    fn post(&mut self, id: ChargeId, is_taken: bool) -> Posting {
        self.spend(POSTING_STEPS);
        let charge = &mut self.charges[id];
        charge.is_applied = is_taken;
        let (charge, node) = (&*charge, &self.nodes[charge.node]);
        self.neighbours.post(id, charge, node, is_taken);
        self.sites.post(charge, is_taken);
        let (partition, is_counted) = (node.partition, node.is_counted());
        let Some(payer) = &charge.payer else {
            let node = charge.node;
            self.count_node(node, false);
            self.nodes.post(node, PodKind::Foreign, &self.charges[id].request, is_taken);
            return self.count_node(node, true).map_or(Posting::Uncounted, Posting::Capacity);
        };
        let amount = self.config.charged_for(&charge.request);
        let kind = if payer.is_master { PodKind::Master } else { PodKind::Worker };
        let (id, has_changed_total) = (charge.node, is_counted && node.is_closed());
        let before = has_changed_total.then(|| node.contribution()).flatten();
        self.nodes.post(id, kind, &amount, is_taken);
        if let Some(before) = before {
            self.quota.count_node(partition, &before, false);
            self.quota.count_node(partition, &self.nodes[id].contribution().unwrap_or_default(), true);
        }
        self.quota.post(partition, payer, &amount, is_taken);
        if !is_counted {
            self.quota.post_stranded(partition, &amount, is_taken);
        }
        if let Some(used) = self.applications.get_mut(payer.application) {
            used.adjust(&amount, is_taken);
        }
        Posting::Usage(UsageChange {
            partition,
            leaf: payer.queue,
            application: payer.application,
            is_master: payer.is_master,
            has_risen: is_taken,
            has_changed_total,
        })
    }

    /// Adds the node to its partition's total, or takes it off. Returns the partition if the node counts.
    fn count_node(&mut self, id: NodeId, is_added: bool) -> Option<PartitionId> {
        let node = &self.nodes[id];
        self.quota.count_node(node.partition, &node.contribution()?, is_added);
        Some(node.partition)
    }
}

/// What the charges are posted to: nodes, queues, applications and the pods' surroundings.
impl Ledger {
    /// Replaces the configuration, while every node is detached.
    pub fn configure(&mut self, config: Config) {
        self.quota.configure(&config);
        self.config = config;
    }

    pub fn intern_node(&mut self, name: &str) -> NodeId {
        self.nodes.intern(name)
    }

    pub fn forget_node_if_unused(&mut self, id: NodeId) {
        self.nodes.forget_if_unused(id);
    }

    /// Takes a node whose charges are lifted out of its partition and pools, and returns its spec.
    pub fn detach_node(&mut self, id: NodeId, changes: &mut Changes) -> Option<NodeSpec> {
        self.neighbours.forget_domains();
        if let Some(partition) = self.count_node(id, false) {
            changes.push(Change::CapacityChanged(partition));
        }
        self.nodes.detach(id)
    }

    /// For a node that is detached.
    pub fn set_quarantine(&mut self, id: NodeId, quarantine: NodeQuarantine) {
        self.nodes.set_quarantine(id, quarantine);
    }

    /// Puts a detached node in its partition and pools. Its charges have yet to be applied.
    pub fn attach_node(&mut self, id: NodeId, spec: Option<NodeSpec>, changes: &mut Changes) {
        let partition_id = |name: &str| self.quota.intern_partition(name, &self.config, changes);
        self.nodes.attach(id, spec, &self.config, partition_id);
        if let Some(partition) = self.count_node(id, true) {
            changes.push(Change::CapacityChanged(partition));
        }
        changes.push(Change::RoomFreed(id));
        changes.push(Change::NodesEdited);
        changes.bump_version();
    }

    pub fn retain_pool(&mut self, key: PoolKey) -> PoolId {
        self.nodes.retain_pool(key)
    }

    pub fn release_pool(&mut self, id: PoolId) {
        self.nodes.release_pool(id);
    }

    pub fn intern_partition(&mut self, name: &str, changes: &mut Changes) -> PartitionId {
        self.quota.intern_partition(name, &self.config, changes)
    }

    pub fn set_queue(&mut self, path: &str, spec: Option<QueueSpec>) {
        self.quota.set_queue(path, spec);
    }

    pub fn retain_queue(&mut self, path: &str) -> QueueId {
        self.quota.retain_path(path)
    }

    pub fn release_queue(&mut self, id: QueueId) {
        self.quota.release_queue(id);
    }

    pub fn open_accounts(&mut self, partition: PartitionId, leaf: QueueId) {
        self.quota.open_accounts(partition, leaf);
    }

    pub fn work_out_entitlements(&mut self, partition: PartitionId) {
        self.quota.work_out_entitlements(partition);
    }

    pub fn guarantee_outright(&mut self, partition: PartitionId, queue: QueueId, guarantee: &Resources) {
        self.quota.guarantee_outright(partition, queue, guarantee);
    }

    /// Returns whether any queue or user has changed places.
    pub fn set_recent_usage(&mut self, usage: &[RecentUsage]) -> bool {
        self.quota.set_recent_usage(usage)
    }

    pub fn add_application(&mut self, id: ApplicationId) {
        self.applications.insert(id, Resources::default());
    }

    pub fn remove_application(&mut self, id: ApplicationId) {
        self.applications.remove(id);
    }

    /// Returns whether the namespace's labels have changed.
    pub fn set_namespace(&mut self, name: &Name, labels: Option<Labels>) -> bool {
        self.neighbours.set_namespace(name, labels)
    }

    /// Returns whether the node's limits have changed.
    pub fn set_attach_limits(&mut self, node: &Name, limits: Option<BTreeMap<Name, i64>>) -> bool {
        self.neighbours.set_attach_limits(node, limits)
    }

    /// Returns whether any volume has changed.
    pub fn set_volumes(&mut self, volumes: Volumes) -> bool {
        self.neighbours.set_volumes(volumes)
    }
}
