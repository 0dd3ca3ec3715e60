//! Plain pods: those that someone else makes, with Bobbin as their scheduler. Bobbin binds them and may
//! preempt or kill them, but never makes one again.
//!
//! Each is a *member* of a *group*, which is an unmanaged application to the rest of the engine. Those that
//! wait and are alike form a *batch*, which is one ask to the scheduler.

mod batches;
mod founding;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use batches::Likeness;
pub use founding::Jobs;
use rustc_hash::FxHashMap;

use self::batches::Batch;
use super::Engine;
use super::applications::Application;
use super::bindings::Setback;
use super::source::Owner;
use crate::api::ContainerCounts;
use crate::model::{GroupSpec, Key, Kind, Meta, PodView, Reason, Role, SCHEDULER_NAME};
use crate::scheduler::{ApplicationId, Millis, Name};

#[derive(Debug)]
pub struct Member {
    /// It stays as it was at first sight, so that no relabelling can shed a charge.
    application: Key,
    role: Role,
    created: Millis,
    state: State,
    group_spec: Result<GroupSpec, Reason>,
    /// The annotations against voluntary disruption that it does not set itself.
    lacks_protection: [bool; 2],
    setback: Option<Setback>,
}

#[derive(Clone, Debug, PartialEq)]
enum State {
    Waiting(Arc<Likeness>),
    Placed,
    Leaving,
    Succeeded,
    Failed,
}

#[derive(Debug, Default)]
pub struct Group {
    members: u32,
    /// Masters first, then by age.
    unfinished: BTreeSet<(bool, Millis, Key)>,
    /// Masters are left out, as they are in a status.
    pub counts: ContainerCounts,
    pub placed: u32,
    /// How many masters whose end is the application's have succeeded, and how many have failed.
    ended_masters: [u32; 2],
    /// Whether such a master was deleted before it ended, until the application's end is recorded.
    has_lost_master: bool,
    /// What each pod says that a gang's size is. The oldest is believed.
    gang_sizes: BTreeMap<Name, BTreeMap<(Millis, Key), u32>>,
    /// How many members of each gang have been placed or have succeeded.
    gang_counts: BTreeMap<Name, u32>,
    batches: FxHashMap<Arc<Likeness>, Batch>,
    /// Whether one of its pods had a node when the operator started.
    pub had_begun: bool,
    payer: Option<ApplicationId>,
    idle_since: Option<Millis>,
    /// Why it has no application.
    trouble: Option<Reason>,
}

impl Application {
    pub fn takes_plain_pods(&self) -> bool {
        self.stored.spec.master.is_none() && self.stored.spec.asks.is_empty()
    }
}

/// Stands in for the owner of a group's pods. No object has such a UID.
fn owner_of(application: &Key) -> Owner {
    Owner {
        target: application.of(Kind::Application),
        uid: format!("{}/{}", application.namespace, application.name).into(),
    }
}

impl Group {
    fn post(&mut self, pod: &Key, member: &Member, is_added: bool) {
        let step = |count: &mut u32| *count = if is_added { *count + 1 } else { *count - 1 };
        let (role, state, counts) = (&member.role, &member.state, &mut self.counts);
        step(&mut self.members);
        if role.ends_application && *state != State::Leaving {
            self.has_lost_master = !is_added && *state != State::Succeeded;
        }
        match state {
            State::Succeeded | State::Failed if role.ends_application => {
                step(&mut self.ended_masters[usize::from(*state == State::Failed)])
            }
            _ if role.is_master => {}
            State::Waiting(_) => step(&mut counts.pending),
            State::Placed => step(&mut counts.running),
            State::Succeeded => step(&mut counts.succeeded),
            State::Failed => step(&mut counts.failed),
            State::Leaving => {}
        }
        if let (State::Placed | State::Succeeded, Some(gang)) = (state, &role.gang) {
            step(self.gang_counts.entry(gang.clone()).or_default());
        }
        for (gang, size) in member.group_spec.iter().flat_map(|group_spec| &group_spec.gangs) {
            let (said, by) =
                (self.gang_sizes.entry(gang.clone()).or_default(), (member.created, pod.clone()));
            if is_added {
                said.insert(by, *size)
            } else {
                said.remove(&by)
            };
        }
        let place = (!role.is_master, member.created, pod.clone());
        match state {
            State::Waiting(likeness) => {
                self.batches.entry(likeness.clone()).or_default().post(place.1, pod, is_added)
            }
            State::Placed => step(&mut self.placed),
            _ => return,
        }
        if is_added {
            self.unfinished.insert(place)
        } else {
            self.unfinished.remove(&place)
        };
    }

    pub fn is_gang(&self, role: &Role) -> bool {
        role.gang.as_ref().is_some_and(|gang| self.gang_size(gang) > 1)
    }

    fn gang_size(&self, gang: &Name) -> u32 {
        self.gang_sizes.get(gang).and_then(|said| said.values().next().copied()).unwrap_or(1)
    }
}

impl Engine {
    /// Takes note of a pod that Bobbin did not make. `None` if it is no business of Bobbin's.
    pub(super) fn enlist(&mut self, meta: &Meta, view: &PodView) -> Option<(Owner, Role)> {
        let known = self.set_member(&meta.key, None);
        let scheduler = view.scheduler.as_deref()?;
        let is_called =
            scheduler == SCHEDULER_NAME || self.settings.scheduler_names.iter().any(|name| name == scheduler);
        if known.is_none() && !is_called {
            self.strangers.insert(meta.key.clone(), (meta.clone(), view.clone()));
            return None;
        }
        let (application, role, setback) = match known {
            Some(known) => (known.application, known.role, known.setback),
            // What an orphaning delete left behind.
            None if meta.own_containers.is_some() && view.node.is_some() => return None,
            None => (meta.group(), meta.role(), None),
        };
        if application.is_lone() && !view.presence.is_live() {
            self.disband(&application);
            return None;
        }
        let is_granted = self.binding(&meta.key).is_some();
        let state = match &view.unplaced {
            _ if view.has_succeeded => State::Succeeded,
            _ if meta.deleting.is_some() => State::Leaving,
            _ if !view.presence.is_live() => State::Failed,
            Some(unplaced) if !is_granted => {
                State::Waiting(Likeness::of(&unplaced.shape, &role, setback.clone()))
            }
            _ => State::Placed,
        };
        let (group_spec, group) =
            (meta.group_spec(scheduler), self.groups.entry(application.clone()).or_default());
        group.had_begun |= self.started.is_none() && view.node.is_some();

        let lacks_protection =
            [&meta.annotations.do_not_disrupt, &meta.annotations.safe_to_evict].map(Option::is_none);
        let identity = (owner_of(&application), role.clone());
        self.set_member(
            &meta.key,
            Some(Member {
                application,
                role,
                created: meta.created,
                state,
                group_spec,
                lacks_protection,
                setback,
            }),
        );
        Some(identity)
    }

    pub(super) fn delist(&mut self, pod: &Key) {
        self.strangers.remove(pod);
        if let Some(member) = self.set_member(pod, None).filter(|member| member.application.is_lone()) {
            self.disband(&member.application);
        }
    }

    /// Returns what it replaces.
    fn set_member(&mut self, pod: &Key, member: Option<Member>) -> Option<Member> {
        let before = self.members.remove(pod);
        for (member, is_added) in
            before.iter().map(|old| (old, false)).chain(member.iter().map(|new| (new, true)))
        {
            self.groups.entry(member.application.clone()).or_default().post(pod, member, is_added);
            self.to_review.insert(member.application.of(Kind::Application));
        }
        self.members.extend(member.map(|member| (pod.clone(), member)));
        before
    }

    /// Puts a pod whose binding failed back in line.
    pub(super) fn set_back(&mut self, pod: &Key, setback: Setback) {
        let Some((member, unbound)) = self.set_member(pod, None).zip(self.unbound.get(pod)) else { return };
        let state = State::Waiting(Likeness::of(&unbound.shape, &member.role, Some(setback.clone())));
        self.set_member(pod, Some(Member { state, setback: Some(setback), ..member }));
    }

    fn disband(&mut self, application: &Key) {
        if let Some(group) = self.groups.remove(application) {
            group.batches.into_values().for_each(|batch| self.drop_batch(batch));
        }
        if application.is_lone() {
            self.remove_application(application, false);
        }
    }
}
