//! Whether a group's gang has started, or has been left half bound.

use super::group::{Member, MemberState};
use super::pod_groups::Arrivals;
use super::roles::Floor;
use super::{Group, Groups};
use crate::engine::context::Context;
use crate::engine::outbox::Urgency;
use crate::engine::workloads::Workloads;
use crate::model::{Key, Kind, Role};
use crate::scheduler::Millis;

/// How long room is kept for the workers that a master has yet to make.
const MAKING_TIME: Millis = 300_000;
/// Once those workers have begun to come, the rest follow within this time of each other. Operators overstate `minResources`.
const FOLLOWING_TIME: Millis = 15_000;
/// A pod that is made this long after the first of its gang was bound is a replacement, and was no part of the start.
const LATE: Millis = 10_000;
/// Release 0.1.0 started each role by itself. Whole roles that have run for this long are not rolled back.
const ESTABLISHED: Millis = 600_000;

/// A master that makes its workers.
#[derive(Clone, Debug)]
pub struct Maker {
    pub role: Role,
    pub created: Millis,
    pub is_placed: bool,
    pub(super) bound_at: Option<Millis>,
}

impl Group {
    /// The floors, but for that of a master that makes the workers. It starts first, and is never rolled back.
    pub fn worker_floors(&self) -> impl Iterator<Item = Floor<'_>> {
        self.roles.floors().filter(|floor| {
            self.maker.as_ref().is_none_or(|maker| maker.role.gang.as_ref() != Some(floor.role))
        })
    }

    /// Whether the master makes the workers and says how large they are, so that room can be kept for them.
    pub fn keeps_room(&self) -> bool {
        self.maker.is_some() && self.worker_floors().all(|floor| floor.shape.is_some())
    }

    fn is_part_of_start(&self, member: &Member) -> bool {
        !member.role.makes_workers
            && member.role.gang.as_ref().is_some_and(|role| self.roles.floor(role).is_some())
    }
}

impl Groups {
    /// Notes whether the group's gang has started by now. Nothing undoes that but the end of its application.
    pub fn note_start(&mut self, key: &Key, workloads: &Workloads, cx: &mut Context) {
        let Some(group) = self.groups.get(key).filter(|group| !group.has_started) else { return };
        let has_floors = group.worker_floors().next().is_some();
        let is_whole = has_floors && group.roles.floors().all(|floor| floor.progress.bound >= floor.count);
        let made_by = group
            .maker
            .as_ref()
            .and_then(|maker| maker.bound_at)
            .filter(|_| has_floors && group.keeps_room());
        let made_by = made_by.map(|at| at + MAKING_TIME);
        if is_whole
            || workloads.host_of_plain_pods(key).is_some_and(|found| found.stored.status.gang_started)
            || made_by.is_some_and(|at| at <= cx.now)
            || self.has_started_unrecorded(group, cx.now)
        {
            self.mark_started(key, cx);
        } else if let Some(at) = made_by {
            cx.worklist.review_at(at, key.of(Kind::Application));
        }
    }

    /// Whether the room that the group's `minResources` have brought is still kept for pods to come.
    pub fn awaits_followers(&self, key: &Key, cx: &mut Context) -> bool {
        let Some(group) =
            self.groups.get(key).filter(|group| group.pod_groups.has_followers && group.placed > 0)
        else {
            return false;
        };
        let Some(Arrivals { first, last_follower, .. }) = group.pod_groups.arrivals else { return true };
        let until = (first + MAKING_TIME).min(last_follower.map_or(Millis::MAX, |at| at + FOLLOWING_TIME));
        !cx.has_passed(until, key)
    }

    pub fn mark_started(&mut self, key: &Key, cx: &mut Context) {
        if let Some(group) = self.groups.get_mut(key) {
            group.has_started = true;
            cx.worklist.mark(key.of(Kind::Application));
            cx.plan_status(key.of(Kind::Application), Urgency::Record);
        }
    }

    /// Whether part of the group's gang has been bound, while a part that was to start with it waits.
    pub fn is_half_bound(&self, key: &Key) -> bool {
        let group = self.groups.get(key).filter(|group| !group.has_started && !group.keeps_room());
        group.is_some_and(|group| self.first_bound_and_first_waiting(group).is_some())
    }

    /// Gives up the bound pods of a half-bound gang, and returns them.
    pub fn roll_back(&mut self, key: &Key, cx: &mut Context) -> Vec<Key> {
        let Some(group) = self.groups.get(key) else { return Vec::new() };
        let pods: Vec<Key> = self
            .members_of_start(group)
            .filter(|(_, member)| member.bound.is_some())
            .map(|(pod, _)| pod.clone())
            .collect();
        for pod in &pods {
            if let Some(member) = self.take_member(pod, cx) {
                self.put_member(pod, Member { state: MemberState::Leaving, ..member }, cx);
            }
        }
        pods
    }

    /// An earlier release kept no record, and a leader may stop before it has written one.
    fn has_started_unrecorded(&self, group: &Group, now: Millis) -> bool {
        let is_all_or_nothing = |floor: Floor| floor.shortfall() == 0 || floor.progress.placed == 0;
        self.first_bound_and_first_waiting(group).is_some_and(|(bound, made)| {
            made > bound + LATE || (now > bound + ESTABLISHED && group.worker_floors().all(is_all_or_nothing))
        })
    }

    fn members_of_start<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = (&'a Key, &'a Member)> {
        let members = group.unfinished.iter().map(|each| (&each.pod, &self.members[&each.pod]));
        members.filter(|(_, member)| group.is_part_of_start(member))
    }

    /// When the first of the gang's pods was bound, and when the oldest was made that a floor still waits for.
    fn first_bound_and_first_waiting(&self, group: &Group) -> Option<(Millis, Millis)> {
        let is_wanting = |floor: &Floor| floor.shortfall() > 0 && floor.progress.waiting > 0;
        if !group.worker_floors().any(|floor| is_wanting(&floor))
            || group.worker_floors().all(|floor| floor.progress.placed == 0)
        {
            return None;
        }
        let members = || self.members_of_start(group).map(|(_, member)| member);
        let is_awaited = |member: &&Member| {
            matches!(member.state, MemberState::Waiting(_))
                && member
                    .role
                    .gang
                    .as_ref()
                    .and_then(|role| group.roles.floor(role))
                    .is_some_and(|floor| is_wanting(&floor))
        };
        let bound = members().filter_map(|member| Some(member.bound.as_ref()?.1)).min();
        bound.zip(members().filter(is_awaited).map(|member| member.created).min())
    }
}
