//! The roles of a group: each one's floor and topology, and how many of its pods have got how far.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::group::{Member, MemberState};
use crate::model::{Key, PodShape};
use crate::scheduler::{Millis, Name, RoleId, TopologyRule, TopologyScope};

/// What each pod says of one thing. The oldest is believed.
type Stated<T> = BTreeMap<(Millis, Key), T>;

/// How many pods of one task group must start with the rest, and how many have.
#[derive(Clone, Copy, Debug)]
pub struct Floor<'a> {
    pub role: &'a Name,
    pub count: u32,
    pub progress: RoleProgress,
    /// What each pod will ask of a node, if the master that makes them says.
    pub shape: Option<&'a Arc<PodShape>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RoleProgress {
    pub waiting: u32,
    /// The pods that have been granted a node, and have not finished.
    pub placed: u32,
    pub succeeded: u32,
    /// The pods that have been seen on a node, finished or not, unless they were stopped.
    pub bound: u32,
}

#[derive(Debug, Default)]
pub struct Roles {
    floors: BTreeMap<Name, Stated<u32>>,
    shapes: BTreeMap<Name, Arc<PodShape>>,
    progress: BTreeMap<Name, RoleProgress>,
    /// The label of each kind of topology rule: by its scope, and whether it is required.
    labels: BTreeMap<(TopologyScope, bool), Stated<Name>>,
}

impl Floor<'_> {
    /// How many more pods must be placed.
    pub fn shortfall(&self) -> u32 {
        self.count.saturating_sub(self.progress.placed + self.progress.succeeded)
    }
}

impl Roles {
    pub fn floor(&self, role: &Name) -> Option<Floor<'_>> {
        let (role, stated) = self.floors.get_key_value(role)?;
        let count = stated.values().next().copied().filter(|count| *count > 0)?;
        let progress = self.progress.get(role).copied().unwrap_or_default();
        Some(Floor { role, count, progress, shape: self.shapes.get(role) })
    }

    pub fn floors(&self) -> impl Iterator<Item = Floor<'_>> {
        self.floors.keys().filter_map(|role| self.floor(role))
    }

    /// The rules that the group's pods state for one of its roles.
    pub fn topology(&self, role: &RoleId) -> impl Iterator<Item = TopologyRule> {
        self.labels.iter().filter(|((scope, _), _)| scope.covers(role)).filter_map(
            |((scope, is_required), stated)| {
                Some(TopologyRule {
                    scope: scope.clone(),
                    label: stated.values().next()?.clone(),
                    is_required: *is_required,
                })
            },
        )
    }

    pub(super) fn post(&mut self, pod: &Key, member: &Member, is_added: bool) {
        let speaker = (member.created, pod.clone());
        if let Ok(spec) = &member.group_spec {
            for floor in &spec.floors {
                state(&mut self.floors, floor.name.clone(), &speaker, is_added.then_some(floor.count));
                self.shapes.extend(floor.shape.clone().map(|shape| (floor.name.clone(), shape)));
            }
            for TopologyRule { scope, label, is_required } in &spec.topology {
                state(
                    &mut self.labels,
                    (scope.clone(), *is_required),
                    &speaker,
                    is_added.then(|| label.clone()),
                );
            }
        }
        let Some(role) = &member.role.gang else { return };
        let progress = self.progress.entry(role.clone()).or_default();
        let step = |count: &mut u32| *count = if is_added { *count + 1 } else { *count - 1 };
        match member.state {
            MemberState::Waiting(_) => step(&mut progress.waiting),
            MemberState::Placed => step(&mut progress.placed),
            MemberState::Succeeded => step(&mut progress.succeeded),
            MemberState::Failed | MemberState::Leaving => {}
        }
        if member.bound.is_some() && member.state != MemberState::Leaving {
            step(&mut progress.bound);
        }
        if *progress == RoleProgress::default() {
            self.progress.remove(role);
        }
    }
}

/// Adds what a pod says of one thing or, with `None`, takes it away.
fn state<K: Ord + Clone, T>(
    all: &mut BTreeMap<K, Stated<T>>,
    about: K,
    speaker: &(Millis, Key),
    value: Option<T>,
) {
    let stated = all.entry(about.clone()).or_default();
    match value {
        Some(value) => stated.insert(speaker.clone(), value),
        None => stated.remove(speaker),
    };
    if stated.is_empty() {
        all.remove(&about);
    }
}
