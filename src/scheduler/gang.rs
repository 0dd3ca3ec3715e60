//! Gangs: containers that are granted together or not at all. They are tried on the real books, and
//! the try is undone if one does not fit, so no pod ever stands in for them.

use std::cmp::Reverse;

use super::placement::{Patience, Placement};
use super::{AskId, ChargeId, Grant, Name, NodeId, PartitionId, Resources, Scheduler, Tally};

/// Names a gang within its application. Asks and running containers that have the same id are one gang.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GangId {
    /// The master and the inline asks.
    Application,
    /// One ask, by its UID.
    Ask(Name),
    /// Plain pods, by their task group.
    TaskGroup(Name),
}

impl Scheduler {
    /// How many of the containers that the ask wants must be granted at once.
    pub fn set_together(&mut self, id: AskId, together: u32) {
        if self.asks.get(id).is_none_or(|ask| ask.together == together) {
            return;
        }
        // What each member needs of its queue is the whole gang's need.
        let asks = self.applications[self.asks[id].application].asks.clone();
        let fellows: Vec<AskId> =
            asks.into_iter().filter(|other| *other == id || self.are_bundled(id, *other)).collect();
        for &ask in &fellows {
            self.cancel_earmark(ask);
            self.leave_lines(ask);
        }
        self.asks[id].together = together;
        self.asks[id].has_failed &= together > 0;
        if together > 0 {
            self.gangs.insert(id)
        } else {
            self.gangs.remove(&id)
        };
        for ask in fellows {
            self.join_lines(ask);
            self.wake(ask);
        }
    }

    pub(super) fn are_bundled(&self, one: AskId, other: AskId) -> bool {
        self.asks[one].spec.gang.is_some() && self.asks[one].spec.gang == self.asks[other].spec.gang
    }

    /// The ask and those that it must be granted with, each with its number of containers. The largest
    /// come first, as they are the hardest to fit.
    pub(super) fn members(&self, id: AskId) -> Vec<(AskId, u32)> {
        let ask = &self.asks[id];
        if ask.together == 0 {
            return vec![(id, 1)];
        }
        let fellows = self.applications[ask.application]
            .asks
            .iter()
            .filter(|other| **other == id || self.are_bundled(id, **other));
        let mut members: Vec<(AskId, u32)> =
            fellows.map(|&ask| (ask, self.asks[ask].together.min(self.asks[ask].wanted))).collect();
        members.retain(|(_, count)| *count > 0);
        members.sort_by_key(|(ask, _)| Reverse(self.charged(*ask).share_of(&self.fair_basis)));
        members
    }

    /// The member under which a gang's room is earmarked.
    pub(super) fn leader(&self, id: AskId) -> AskId {
        if self.asks[id].together == 0 {
            id
        } else {
            self.members(id).into_iter().map(|(ask, _)| ask).min().unwrap_or(id)
        }
    }

    /// What the ask's next grant takes of its queue in a partition.
    pub(super) fn need(&self, id: AskId, partition: PartitionId) -> Resources {
        if self.asks[id].together == 0 {
            return self.charged(id).clone();
        }
        let mut need = Resources::default();
        for (member, count) in
            self.members(id).into_iter().filter(|(member, _)| self.home(*member) == partition)
        {
            need += &self.charged(member).times(count);
        }
        need
    }

    /// Whether the limits of every member allow the ask's next grant.
    pub(super) fn is_within_limits(&self, id: AskId) -> bool {
        self.members(id)
            .into_iter()
            .all(|(member, _)| self.restraint(member).is_none() && self.maximum_passed(member).is_none())
    }

    pub(super) fn grant_gang(&mut self, id: AskId) -> Option<Vec<Grant>> {
        let members = self.members(id);
        let places = self.try_gang(id)?;
        members.iter().for_each(|(member, _)| self.set_together(*member, 0));
        Some(places.into_iter().map(|(member, node)| self.commit(member, node, true)).collect())
    }

    /// Where each container would go, if all fit. The books are left as they were.
    pub(super) fn try_gang(&mut self, id: AskId) -> Option<Vec<(AskId, NodeId)>> {
        let members = self.members(id);
        if !self.fits_in_total(id) || !self.is_within_limits(id) {
            return None;
        }
        let was_trial = std::mem::replace(&mut self.is_trial, true);
        let tallies: Vec<Tally> =
            members.iter().map(|(member, _)| self.asks[*member].placed.clone()).collect();
        let (mut places, mut charges) = (Vec::new(), Vec::<ChargeId>::new());
        let all_fit = members
            .iter()
            .flat_map(|&(member, count)| std::iter::repeat_n(member, count as usize))
            .all(|member| {
                let Placement::On { node, .. } =
                    self.place(member, self.asks[member].shapes[0], Patience::None)
                else {
                    return false;
                };
                charges.push(self.occupy(member, node));
                places.push((member, node));
                true
            });
        charges.into_iter().rev().for_each(|charge| drop(self.erase(charge)));
        members.iter().zip(tallies).for_each(|((member, _), tally)| self.asks[*member].placed = tally);
        self.is_trial = was_trial;
        all_fit.then_some(places)
    }

    pub(super) fn fits_in_total(&self, id: AskId) -> bool {
        let fits_in_all = |(member, _): &(AskId, u32)| {
            let (partition, root) = (&self.partitions[self.home(*member)], self.queues.root());
            let used = partition.accounts.get(&root).map(|account| account.used.clone()).unwrap_or_default();
            self.need(*member, self.home(*member))
                .fits_in(&partition.total.less(&used.less(&partition.stranded)))
        };
        self.members(id).iter().all(fits_in_all)
    }
}
