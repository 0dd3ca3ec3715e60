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
    pub given: Option<&'a GivenFloor>,
}

/// A role's part of the minimum of a PodGroup, or of one of its tasks.
#[derive(Debug)]
pub struct GivenFloor {
    pub count: u32,
    /// The whole of that minimum, and how many pods there are towards it.
    pub needed: u32,
    pub existing: u32,
    /// Whose minimum it is, in words.
    pub place: String,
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
    given: BTreeMap<Name, GivenFloor>,
    shapes: BTreeMap<Name, Arc<PodShape>>,
    progress: BTreeMap<Name, RoleProgress>,
    /// The finished pods that count towards `progress`, by when they were bound, with their role and whether they succeeded.
    finished: BTreeMap<(Millis, Key), (Name, bool)>,
    /// When the group's application was made. What was bound before that and has finished was an earlier run.
    since: Millis,
    /// The label of each kind of topology rule: by its scope, and whether it is required.
    labels: BTreeMap<(TopologyScope, bool), Stated<Name>>,
}

impl RoleProgress {
    /// The pods that count towards a floor, now or once they are placed.
    pub fn existing(self) -> u32 {
        self.waiting + self.placed + self.succeeded
    }
}

impl Floor<'_> {
    /// How many more pods must be placed.
    pub fn shortfall(&self) -> u32 {
        self.count.saturating_sub(self.progress.placed + self.progress.succeeded)
    }
}

impl Roles {
    pub fn floor(&self, role: &Name) -> Option<Floor<'_>> {
        let given = self.given.get_key_value(role);
        let (role, count) = match given {
            Some((role, given)) => (role, given.count),
            None => self
                .floors
                .get_key_value(role)
                .and_then(|(role, stated)| Some((role, *stated.values().next()?)))?,
        };
        let (progress, shape) = (self.progress(role), self.shapes.get(role));
        (count > 0).then_some(Floor { role, count, progress, shape, given: given.map(|(_, given)| given) })
    }

    pub fn floors(&self) -> impl Iterator<Item = Floor<'_>> {
        let stated = self.floors.keys().filter(|role| !self.given.contains_key(*role));
        stated.chain(self.given.keys()).filter_map(|role| self.floor(role))
    }

    pub(super) fn progress(&self, role: &Name) -> RoleProgress {
        self.progress.get(role).copied().unwrap_or_default()
    }

    /// Replaces the floors that come from PodGroups.
    pub(super) fn give(&mut self, floors: BTreeMap<Name, GivenFloor>) {
        self.given = floors;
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
        let is_finished = matches!(member.state, MemberState::Succeeded | MemberState::Failed);
        if let Some((_, at)) = member.bound.as_ref().filter(|_| is_finished) {
            let (entry, has_succeeded) = ((*at, pod.clone()), member.state == MemberState::Succeeded);
            if is_added && *at >= self.since {
                self.finished.insert(entry, (role.clone(), has_succeeded));
            } else if is_added || self.finished.remove(&entry).is_none() {
                return;
            }
        }
        let is_bound = member.bound.is_some() && member.state != MemberState::Leaving;
        self.count(role, &member.state, is_bound, is_added);
    }

    /// Leaves out the finished pods that were bound before this time.
    pub(super) fn begin_run(&mut self, since: Millis) {
        self.since = since;
        while let Some(entry) = self.finished.first_entry().filter(|entry| entry.key().0 < since) {
            let (role, has_succeeded) = entry.remove();
            self.count(
                &role,
                if has_succeeded { &MemberState::Succeeded } else { &MemberState::Failed },
                true,
                false,
            );
        }
    }

    fn count(&mut self, role: &Name, state: &MemberState, is_bound: bool, is_added: bool) {
        let progress = self.progress.entry(role.clone()).or_default();
        let step = |count: &mut u32| *count = if is_added { *count + 1 } else { *count - 1 };
        match state {
            MemberState::Waiting(_) => step(&mut progress.waiting),
            MemberState::Placed => step(&mut progress.placed),
            MemberState::Succeeded => step(&mut progress.succeeded),
            MemberState::Failed | MemberState::Leaving => {}
        }
        if is_bound {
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
