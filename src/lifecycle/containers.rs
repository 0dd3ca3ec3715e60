//! The pods of one ask, or of one application's master, from grant to deletion.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cause, Ending};
use crate::scheduler::{Millis, Name};

/// One pod of one container. A master's index is its attempt's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub index: u32,
    pub try_number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    /// Granted, and waiting for that to be recorded.
    Held,
    /// The container's pod is being created.
    Launching,
    Starting,
    Running,
    Finished(Millis),
    Gone,
}

impl Presence {
    /// Whether the container holds room on a node.
    pub fn is_live(self) -> bool {
        self <= Self::Running
    }
}

/// What is known of one pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub node: Name,
    pub attempt: u32,
    /// When the pod was given its node. 0 until a pod has shown that.
    pub placed_at: Millis,
    pub presence: Presence,
    /// An ending can come before the pod stops: a pod that is being drained has already been lost.
    pub ending: Option<Box<Ending>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Launch(Slot),
    Delete(Slot),
}

#[derive(Debug)]
struct Container {
    seen: Sighting,
    recorded: bool,
    deleting: bool,
}

#[derive(Debug, Default)]
pub struct Containers {
    /// Indexes come in order, which leaves the map's nodes half empty, so its items are boxed.
    all: BTreeMap<Slot, Box<Container>>,
    live: u32,
    active: u32,
    running: u32,
    unrecorded: BTreeSet<Slot>,
    /// Finished pods in the order in which to delete them: successes first, oldest first.
    kept: BTreeSet<(bool, Millis, Slot)>,
    /// The indexes that have changed since the last review.
    touched: BTreeSet<u32>,
    /// Whether a container has come, gone or moved other than by a grant.
    pub(super) moved: bool,
    effects: Vec<Effect>,
}

impl Containers {
    /// How many containers hold room, whether or not they have ended.
    pub fn live(&self) -> u32 {
        self.live
    }

    /// How many containers have not ended.
    pub fn active(&self) -> u32 {
        self.active
    }

    /// How many containers have started and not ended.
    pub fn running(&self) -> u32 {
        self.running
    }

    /// The pod of a container that has one and has not ended.
    pub fn active_slot(&self, index: u32) -> Option<Slot> {
        self.slots_of(index).into_iter().find(|slot| self.all[slot].is_active())
    }

    /// When the first of the containers that have a pod and have not ended was placed.
    pub fn first_placed(&self) -> Option<Millis> {
        let with_pods =
            self.all.values().filter(|each| each.is_active() && each.seen.presence >= Presence::Starting);
        with_pods.map(|container| container.seen.placed_at).min()
    }

    /// When the last of the pods that have finished did.
    pub fn last_finish(&self) -> Option<Millis> {
        let finish =
            |each: &Container| if let Presence::Finished(at) = each.seen.presence { Some(at) } else { None };
        self.all.values().filter_map(|each| finish(each)).max()
    }

    pub fn observe(&mut self, slot: Slot, mut sighting: Sighting) {
        let known = self.take(slot);
        self.moved |= known.as_ref().is_none_or(|known| known.seen.node != sighting.node);
        let (recorded, mut deleting) = (known.as_ref().is_some_and(|known| known.recorded), false);
        if let Some(known) = known {
            // A delete that was asked for before its pod showed must be asked for again.
            deleting = known.deleting && !matches!(known.seen.presence, Presence::Launching | Presence::Gone);
            // The first ending stands, except that work which finished in time is not thrown away.
            let succeeded = sighting.ending.as_ref().is_some_and(|ending| ending.cause == Cause::Succeeded);
            let is_stop = |ending: &Ending| {
                matches!(ending.cause, Cause::Stopped | Cause::ApplicationOver | Cause::Preempted)
            };
            sighting.ending =
                known.seen.ending.filter(|first| !(succeeded && is_stop(first))).or(sighting.ending);
        }
        self.put(slot, Container { seen: sighting, recorded, deleting }.into());
    }

    /// Does nothing to a container that has already ended.
    pub fn end(&mut self, slot: Slot, ending: Ending) {
        self.edit(slot, |container| {
            container.seen.ending = container.seen.ending.take().or_else(|| Some(ending.into()))
        });
    }

    /// Ends every container that has not ended.
    pub fn stop_all(&mut self, why: &str) {
        let active: Vec<Slot> =
            self.unsettled().filter(|(_, seen)| seen.ending.is_none()).map(|(slot, _)| slot).collect();
        active.into_iter().for_each(|slot| self.end(slot, Ending::new(Cause::Stopped, why)));
    }

    /// The container's pod is gone. `ending` applies unless it had ended already.
    pub fn vanish(&mut self, slot: Slot, ending: Ending) {
        self.end(slot, ending);
        self.edit(slot, |container| container.seen.presence = Presence::Gone);
    }

    /// The container's pod was never made, so the grant leaves no trace.
    pub fn withdraw(&mut self, slot: Slot) {
        self.moved |= self.take(slot).is_some();
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Deletes the finished pods beyond `limit`.
    pub fn trim(&mut self, limit: u32) {
        while let Some(&(.., slot)) = self.kept.first().filter(|_| self.kept.len() > limit as usize) {
            self.delete(slot);
        }
    }

    /// The containers that hold room.
    pub fn live_slots(&self) -> impl Iterator<Item = Slot> {
        self.all.iter().filter(|(_, container)| container.seen.presence.is_live()).map(|(slot, _)| *slot)
    }

    /// The containers whose ending, if they have one, is not in the record.
    pub fn unsettled(&self) -> impl Iterator<Item = (Slot, &Sighting)> {
        self.all
            .iter()
            .filter(|(_, container)| !container.recorded)
            .map(|(slot, container)| (*slot, &container.seen))
    }

    pub(super) fn get(&self, slot: Slot) -> Option<&Sighting> {
        self.all.get(&slot).map(|container| &container.seen)
    }

    pub fn unrecorded_endings(&self) -> impl Iterator<Item = (Slot, &Name, &Ending)> {
        self.unrecorded.iter().filter_map(|slot| {
            let seen = self.get(*slot)?;
            Some((*slot, &seen.node, seen.ending.as_deref()?))
        })
    }

    pub(super) fn has_unrecorded_endings(&self) -> bool {
        !self.unrecorded.is_empty()
    }

    pub(super) fn slots_of(&self, index: u32) -> Vec<Slot> {
        let tries = Slot { index, try_number: 0 }..=Slot { index, try_number: u32::MAX };
        self.all.range(tries).map(|(slot, _)| *slot).collect()
    }

    /// Whether the pod in this slot keeps its container from having another.
    pub(super) fn is_in_the_way(&self, slot: Slot) -> bool {
        self.all.get(&slot).is_some_and(|container| container.seen.presence.is_live() || !container.recorded)
    }

    pub(super) fn touch_all(&mut self) {
        self.touched.extend(self.all.keys().map(|slot| slot.index));
    }

    pub(super) fn take_touched(&mut self) -> BTreeSet<u32> {
        std::mem::take(&mut self.touched)
    }

    pub(super) fn hold(&mut self, slot: Slot, node: Name, attempt: u32) {
        let seen = Sighting { node, attempt, placed_at: 0, presence: Presence::Held, ending: None };
        self.take(slot);
        self.put(slot, Container { seen, recorded: false, deleting: false }.into());
    }

    pub(super) fn launch(&mut self, slot: Slot) {
        self.edit(slot, |container| container.seen.presence = Presence::Launching);
        self.effects.push(Effect::Launch(slot));
    }

    /// The record has this pod's ending, so the pod may go.
    pub(super) fn settle(&mut self, slot: Slot) {
        let Some(container) = self.all.get(&slot) else { return };
        let (presence, has_logs) = (container.seen.presence, container.cause() != Some(Cause::TurnedAway));
        if !container.recorded {
            self.edit(slot, |container| container.recorded = true);
        }
        match presence {
            Presence::Gone => drop(self.take(slot)),
            Presence::Finished(_) if has_logs => {}
            _ => self.delete(slot),
        }
    }

    /// The record has another ending for this pod than it came to.
    pub(super) fn unsettle(&mut self, slot: Slot) {
        self.edit(slot, |container| container.recorded = false);
    }

    pub(super) fn delete(&mut self, slot: Slot) {
        if self.all.get(&slot).is_some_and(|container| !container.deleting) {
            self.edit(slot, |container| container.deleting = true);
            self.effects.push(Effect::Delete(slot));
        }
    }

    fn edit(&mut self, slot: Slot, change: impl FnOnce(&mut Container)) {
        if let Some(mut container) = self.take(slot) {
            change(&mut container);
            self.put(slot, container);
        }
    }

    fn take(&mut self, slot: Slot) -> Option<Box<Container>> {
        let container = self.all.remove(&slot)?;
        self.live -= u32::from(container.seen.presence.is_live());
        self.active -= u32::from(container.is_active());
        self.running -= u32::from(container.is_running());
        self.unrecorded.remove(&slot);
        if let Some(place) = container.place_among_kept(slot) {
            self.kept.remove(&place);
        }
        self.touched.insert(slot.index);
        Some(container)
    }

    fn put(&mut self, slot: Slot, container: Box<Container>) {
        self.live += u32::from(container.seen.presence.is_live());
        self.active += u32::from(container.is_active());
        self.running += u32::from(container.is_running());
        if container.seen.ending.is_some() && !container.recorded {
            self.unrecorded.insert(slot);
        }
        self.kept.extend(container.place_among_kept(slot));
        self.touched.insert(slot.index);
        self.all.insert(slot, container);
    }
}

impl Container {
    fn cause(&self) -> Option<Cause> {
        self.seen.ending.as_ref().map(|ending| ending.cause)
    }

    fn is_active(&self) -> bool {
        self.seen.presence.is_live() && self.seen.ending.is_none() && !self.recorded
    }

    fn is_running(&self) -> bool {
        self.is_active() && self.seen.presence == Presence::Running
    }

    fn place_among_kept(&self, slot: Slot) -> Option<(bool, Millis, Slot)> {
        let Presence::Finished(at) = self.seen.presence else { return None };
        (self.recorded && !self.deleting).then(|| (self.cause() != Some(Cause::Succeeded), at, slot))
    }
}
