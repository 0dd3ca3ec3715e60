//! The PodGroups that a group's pods name, and the floors and rules that they come to.
//!
//! A PodGroup may be made after its pods, edited or deleted, so it is read afresh at each review.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::group::{Batch, BatchKey, Member, MemberState};
use super::roles::{GivenFloor, Roles};
use super::{Group, Groups};
use crate::engine::cluster::Cluster;
use crate::engine::context::Context;
use crate::engine::outbox::Urgency;
use crate::model::{Disruption, Key, Kind, Meta, PodGroup, PodGroupName, Reason, Role, Target};
use crate::scheduler::{Millis, Name, Resource, Resources, TopologyRule, TopologyScope};

/// What it costs to go over one role of a PodGroup.
const STEPS_PER_ROLE: usize = 20;

#[derive(Debug, Default)]
pub struct PodGroups {
    named: BTreeMap<PodGroupName, NamedGroup>,
    /// What all of them need before any of their pods starts.
    pub min_resources: Resources,
    /// Whether some pod is expected to start first and be followed by others.
    pub has_followers: bool,
    pub(super) priority_class: Option<Name>,
    /// When the newest of them was made.
    pub(super) made: Millis,
    /// `None` while no pod is placed.
    pub(super) arrivals: Option<Arrivals>,
}

/// When a group's pods were bound, though they may since have gone.
#[derive(Debug)]
pub(super) struct Arrivals {
    first_pod: Name,
    pub first: Millis,
    pub last_follower: Option<Millis>,
}

/// One PodGroup, and the members that name it.
#[derive(Debug, Default)]
pub struct NamedGroup {
    pub tally: MemberTally,
    /// How many members each role has.
    roles: BTreeMap<Name, u32>,
    /// The role of its master, unless that makes the workers.
    master_role: Option<Name>,
    makers: u32,
    /// Why its pods cannot be placed.
    pub obstacle: Option<Reason>,
    pub disruption: Disruption,
    topology: Vec<(Name, bool)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MemberTally {
    pub all: u32,
    pub waiting: u32,
    /// Those that have been seen on a node, and have not finished.
    pub running: u32,
    pub succeeded: u32,
    pub failed: u32,
}

impl AddAssign for MemberTally {
    fn add_assign(&mut self, other: Self) {
        self.all += other.all;
        self.waiting += other.waiting;
        self.running += other.running;
        self.succeeded += other.succeeded;
        self.failed += other.failed;
    }
}

impl PodGroups {
    pub fn get(&self, name: &PodGroupName) -> Option<&NamedGroup> {
        self.named.get(name)
    }

    pub fn of(&self, role: &Role) -> Option<&NamedGroup> {
        self.get(role.pod_group.as_ref()?)
    }

    /// Whether an application that was made at this time, and whose gang has started, has started with these very PodGroups.
    pub fn were_there_at(&self, application_made: Millis) -> bool {
        !self.are_several() && self.made <= application_made
    }

    /// Whether the only one has the application's name, and is newer than the application.
    pub(super) fn is_new_run(&self, application: &Meta) -> bool {
        self.made > application.created
            && self.named.keys().map(|group| &group.name).eq([&application.key.name])
    }

    pub fn are_several(&self) -> bool {
        self.named.len() > 1
    }

    /// The rules of the role's PodGroup. Those of a group's only one cover all of its pods.
    pub fn topology(&self, role: &Role) -> impl Iterator<Item = TopologyRule> {
        let scope =
            if self.are_several() { TopologyScope::Role(role.id()) } else { TopologyScope::Application };
        self.of(role).into_iter().flat_map(|named| &named.topology).map(move |(label, is_required)| {
            TopologyRule { scope: scope.clone(), label: label.clone(), is_required: *is_required }
        })
    }

    pub(super) fn post(&mut self, Member { uid, role, state, bound, .. }: &Member, is_added: bool) {
        if let Some((_, at)) =
            bound.as_ref().filter(|_| is_added && *state == MemberState::Placed && !self.named.is_empty())
        {
            let arrivals = self.arrivals.get_or_insert(Arrivals {
                first_pod: uid.clone(),
                first: *at,
                last_follower: None,
            });
            arrivals.last_follower = arrivals.last_follower.max((arrivals.first_pod != *uid).then_some(*at));
        }
        let Some(name) = &role.pod_group else { return };
        let named = self.named.entry(name.clone()).or_default();
        let step = |count: &mut u32| *count = if is_added { *count + 1 } else { *count - 1 };
        step(&mut named.tally.all);
        match state {
            MemberState::Placed if bound.is_some() => step(&mut named.tally.running),
            MemberState::Placed | MemberState::Waiting(_) => step(&mut named.tally.waiting),
            MemberState::Succeeded => step(&mut named.tally.succeeded),
            MemberState::Failed => step(&mut named.tally.failed),
            MemberState::Leaving => {}
        }
        if role.makes_workers {
            step(&mut named.makers);
        }
        if let Some(own) = &role.gang {
            step(named.roles.entry(own.clone()).or_default());
            if role.is_master {
                named.master_role = Some(own.clone());
            }
        }
    }
}

impl NamedGroup {
    /// Divides `minMember` among the roles. Each has its own minimum. The rest is made up of the master, the pods that
    /// have been placed, and then the smallest that wait.
    fn floors(
        &self,
        name: &PodGroupName,
        object: &PodGroup,
        roles: &Roles,
        waiting: &WaitingByRole,
    ) -> BTreeMap<Name, GivenFloor> {
        let existing = |role: &Name| roles.progress(role).existing();
        let of_task = |(task, count): (&Name, &u32)| {
            let (role, place) =
                (name.role(Some(task)), format!("the task {task} of the PodGroup {}", name.name));
            (role.clone(), GivenFloor { count: *count, needed: *count, existing: existing(&role), place })
        };
        let mut floors: BTreeMap<Name, GivenFloor> = object.min_by_task.iter().map(of_task).collect();
        let (makers, needed) =
            (self.makers.min(1), object.min_member.max((!object.min_resources.is_zero()).into()));
        let all = self.roles.keys().map(existing).sum::<u32>() + makers;
        let mut left = floors
            .values()
            .fold(needed.saturating_sub(makers), |left, floor| left.saturating_sub(floor.count));
        let mut raise = |role: &Name, to: u32| {
            let before = floors.get(role).map_or(0, |floor| floor.count);
            let more = to.saturating_sub(before).min(left);
            if more > 0 {
                let place = format!("the PodGroup {}", name.name);
                floors
                    .insert(role.clone(), GivenFloor { count: before + more, needed, existing: all, place });
                left -= more;
            }
        };
        let mut in_order: Vec<&Name> = self.roles.keys().collect();
        in_order.sort_by_key(|role| {
            (Some(*role) != self.master_role.as_ref(), waiting.get(role).map(|(_, size)| size))
        });
        let placed = |role: &Name| existing(role) - roles.progress(role).waiting;
        in_order.iter().for_each(|role| raise(role, placed(role)));
        in_order.iter().for_each(|role| {
            raise(role, placed(role) + waiting.get(role).map_or(0, |(ungated, _)| *ungated))
        });
        in_order.iter().for_each(|role| raise(role, existing(role)));
        // What is still missing keeps the whole gang waiting, whichever role has it.
        raise(in_order.last().copied().unwrap_or(&name.role(None)), u32::MAX);
        floors
    }
}

/// For each role, how many of its waiting pods have no scheduling gate, and the devices, cpu and memory of the largest.
type WaitingByRole<'a> = BTreeMap<&'a Name, (u32, [i64; 3])>;

fn waiting_by_role(batches: &FxHashMap<Arc<BatchKey>, Batch>) -> WaitingByRole<'_> {
    let mut waiting = WaitingByRole::new();
    for (batch, pods) in batches.iter().filter(|(batch, _)| !batch.shape.is_gated) {
        let (Some(role), request) = (&batch.role.gang, &batch.shape.request) else { continue };
        let devices =
            request.iter().filter(|(resource, _)| resource.is_device()).map(|(_, amount)| amount).max();
        let size = [devices.unwrap_or(0), request.get(&Resource::Cpu), request.get(&Resource::Memory)];
        let (count, largest) = waiting.entry(role).or_default();
        (*count, *largest) = (*count + pods.len() as u32, size.max(*largest));
    }
    waiting
}

impl Groups {
    /// The groups in which some pod names this PodGroup.
    pub fn naming(&self, pod_group: &Target) -> impl Iterator<Item = (&Key, &Group)> {
        let applications = self.by_pod_group.get(pod_group).into_iter().flatten();
        applications.filter_map(|key| self.groups.get_key_value(key))
    }

    /// A PodGroup has come, gone or changed.
    pub fn note_pod_group(&self, pod_group: &Target, cx: &mut Context) {
        self.naming(pod_group).for_each(|(key, _)| cx.worklist.mark(key.of(Kind::Application)));
        cx.plan_status(pod_group.clone(), Urgency::Report);
    }

    /// Brings the group's floors and rules up to date with its PodGroups.
    pub fn read_pod_groups(&mut self, key: &Key, cluster: &Cluster, cx: &mut Context) {
        let Some(group) = self.groups.get_mut(key).filter(|group| !group.pod_groups.named.is_empty()) else {
            return;
        };
        let arrivals = group.pod_groups.arrivals.take().filter(|_| group.placed > 0);
        let (mut read, mut floors) = (PodGroups { arrivals, ..PodGroups::default() }, BTreeMap::new());
        let waiting = waiting_by_role(&group.batches);
        for (name, mut named) in std::mem::take(&mut group.pod_groups.named) {
            let target = name.beside(key);
            let object = cluster.pod_group(&target).map(|(_, object)| object);
            cx.spend(
                STEPS_PER_ROLE
                    * (1 + named.roles.len() + object.map_or(0, |object| object.min_by_task.len())),
            );
            if let Some((meta, _)) = cluster.pod_group(&target) {
                read.made = read.made.max(meta.created);
                cx.plan_status(target.clone(), Urgency::Report);
            }
            let applications = self.by_pod_group.entry(target.clone()).or_default();
            if named.tally.all == 0 {
                applications.remove(key);
                if applications.is_empty() {
                    self.by_pod_group.remove(&target);
                }
                continue;
            }
            applications.insert(key.clone());
            named.roles.retain(|_, members| *members > 0);
            named.master_role.take_if(|role| !named.roles.contains_key(role));
            let topology = object
                .ok_or_else(|| name.not_found())
                .and_then(|object| object.topology(&name.name, cluster.settings()));
            (named.obstacle, named.topology) = (topology.clone().err(), topology.unwrap_or_default());
            named.disruption = object.map(|object| object.disruption).unwrap_or_default();
            read.priority_class =
                read.priority_class.or(object.and_then(|object| object.priority_class.clone()));
            // KubeRay's submitter takes its terms from the PodGroup, but has no part in it.
            if let Some(object) = object.filter(|_| named.makers > 0 || !named.roles.is_empty()) {
                floors.extend(named.floors(&name, object, &group.roles, &waiting));
                read.min_resources += &object.min_resources;
                read.has_followers |= named.makers > 0 || object.min_member <= 1;
            }
            read.named.insert(name, named);
        }
        group.roles.give(floors);
        group.pod_groups = read;
    }
}
