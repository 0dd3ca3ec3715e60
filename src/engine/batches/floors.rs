//! What a group's gang needs at this moment: how many pods of each role at once, or why it must wait for more.

use std::collections::BTreeMap;

use crate::engine::context::Context;
use crate::engine::groups::{Floor, Group};
use crate::model::{Key, Reason, ReasonCode};
use crate::scheduler::{Millis, Name};

/// How long after its newest pod a gang that starts again stops waiting for more. Its controller may never make
/// it whole. A creation time is rounded down to the second.
const SETTLING: Millis = 4000;
/// A gang that has gained no pod for this long says that it may never have enough.
const STALLED: Millis = 60_000;

/// The waiting pods of one role.
#[derive(Clone, Copy, Default)]
pub(super) struct Arrived {
    /// How many could be placed.
    pub ready: u32,
    pub newest: Millis,
}

/// What the caller knows beyond the group.
pub(super) struct Circumstances<'a> {
    pub arrived: BTreeMap<&'a Name, Arrived>,
    /// Whether room is kept for a role already.
    pub has_room_kept: &'a dyn Fn(&Name) -> bool,
    /// The most pods that the group's controller makes at one time, if that is known.
    pub most_pods: Option<u32>,
    /// Whether nodes would be added for the workers, once they exist.
    pub can_grow: bool,
    /// When the group's application was made.
    pub since: Millis,
}

/// What must be granted at once. A master that waits goes with it.
#[derive(Default)]
pub(super) struct StartingGang {
    /// By role, how many of the pods that wait.
    pub pods: BTreeMap<Name, u32>,
    /// By role, for how many that the master has yet to make.
    pub followers: BTreeMap<Name, u32>,
    /// Whether the balance of its `minResources` goes with it.
    pub has_balance: bool,
}

impl StartingGang {
    pub fn of(key: &Key, group: &Group, known: &Circumstances, cx: &mut Context) -> Result<Self, Reason> {
        // Once a gang has started, only a role of which nothing runs starts together again.
        let is_due =
            |floor: &Floor| !group.has_started || (floor.progress.placed == 0 && group.maker.is_none());
        let floors = group
            .worker_floors()
            .filter(|floor| floor.shortfall() > 0 && is_due(floor) && !(known.has_room_kept)(floor.role));
        let master_waits = group.maker.as_ref().is_some_and(|maker| !maker.is_placed);
        let keeps_room = group.keeps_room() && !(master_waits && known.can_grow);
        let mut gang = Self::default();
        let mut incomplete: Vec<Floor> = Vec::new();
        for floor in floors {
            let ready =
                floor.shortfall().min(known.arrived.get(floor.role).map_or(0, |arrived| arrived.ready));
            gang.pods.insert(floor.role.clone(), ready);
            match floor.shortfall() - ready {
                0 => {}
                missing if keeps_room => drop(gang.followers.insert(floor.role.clone(), missing)),
                _ => incomplete.push(floor),
            }
        }
        let none_is_made = || group.worker_floors().all(|floor| floor.progress.waiting == 0);
        let newest = gang
            .pods
            .keys()
            .filter_map(|role| known.arrived.get(role))
            .map(|arrived| arrived.newest)
            .max()
            .unwrap_or(0);
        match incomplete.first() {
            None => Ok(gang),
            Some(_) if master_waits && none_is_made() => Ok(Self::default()),
            Some(_)
                if group.has_started
                    && group.pod_groups.were_there_at(known.since)
                    && cx.has_passed(newest + SETTLING, key) =>
            {
                Ok(gang)
            }
            Some(floor) => {
                let is_stalled = newest > 0 && cx.has_passed(newest + STALLED, key);
                Err(too_few_pods(key, floor, known.most_pods.filter(|_| !group.has_started), is_stalled))
            }
        }
    }

    pub fn size(&self) -> u32 {
        self.pods.values().chain(self.followers.values()).fold(0, |sum, count| sum.saturating_add(*count))
    }
}

fn too_few_pods(key: &Key, floor: &Floor, most_pods: Option<u32>, is_stalled: bool) -> Reason {
    let (count, existing, of_role) = match floor.given {
        Some(given) => (given.needed, given.existing, format!(" in {}", given.place)),
        None if floor.role.is_empty() => (floor.count, floor.progress.existing(), String::new()),
        None => (floor.count, floor.progress.existing(), format!(" in the task group {}", floor.role)),
    };
    let outlook = match most_pods.filter(|most| *most < count) {
        Some(most) => format!(
            " It never will: its Job has at most {most} pods at one time, by its parallelism and completions."
        ),
        None if key.is_lone() => {
            " It never will: the pod is in no group. Give its pods one label bobbin.dev/application.".into()
        }
        None if is_stalled => format!(
            " It has {existing}, and has gained none for a minute: the floor may be larger than the group can be."
        ),
        None => String::new(),
    };
    Reason::new(
        ReasonCode::GangWait,
        format!("Waiting until its gang has {count} pods that can be placed{of_role}.{outlook}"),
    )
}
