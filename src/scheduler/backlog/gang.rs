//! Gangs: the asks whose containers are granted together or not at all.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Backlog;
use crate::scheduler::ids::{ApplicationId, AskId, PartitionId};
use crate::scheduler::resources::{NOTHING, Resources};
use crate::scheduler::spec::GangId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum GangKey {
    Named(ApplicationId, GangId),
    /// An ask that names no gang, yet wants several containers at once.
    Alone(AskId),
}

/// An ask, with how many containers it has in one grant.
#[derive(Clone, Copy, Debug)]
pub struct GangMember {
    pub ask: AskId,
    pub count: u32,
}

#[derive(Debug, Default)]
pub(super) struct Gang {
    /// The gang's asks in the order in which they were added, whether or not they wait.
    asks: BTreeMap<u64, AskId>,
    /// Changes whenever a member does, so that what is known of the gang can be kept under it.
    edition: u64,
    /// Worked out when first read, and kept until one of the asks changes.
    waiting: OnceCell<WaitingGang>,
}

/// The part of a gang that waits for a grant.
#[derive(Debug)]
struct WaitingGang {
    /// The largest members come first, as they are the hardest to fit.
    members: Vec<GangMember>,
    leader: Option<AskId>,
    need: BTreeMap<PartitionId, Resources>,
    /// The most of each resource that any one container needs.
    largest: Resources,
}

impl Backlog {
    /// Every ask of the ask's gang, or the ask alone if it has none.
    pub fn gang_asks(&self, id: AskId) -> impl Iterator<Item = AskId> {
        let gang = self.asks[id].gang.as_ref().map(|key| &self.gangs[key]);
        let all = gang.into_iter().flat_map(|gang| gang.asks.values().copied());
        all.chain(gang.is_none().then_some(id))
    }

    /// Whether the ask names a gang, or is one by itself.
    pub fn has_fellows(&self, id: AskId) -> bool {
        self.asks[id].gang.is_some()
    }

    pub fn are_fellows(&self, one: AskId, other: AskId) -> bool {
        self.asks[one].gang == self.asks[other].gang
    }

    /// What the ask's next grant is made of: its gang's members, or else one container of its own.
    pub fn members(&self, id: AskId) -> &[GangMember] {
        self.waiting_gang(id).map_or(std::slice::from_ref(&self.asks[id].single), |gang| &gang.members)
    }

    /// Whether a status tells a bound on the ask's next grant.
    pub fn has_bound(&self, id: AskId) -> bool {
        self.members(id).iter().any(|member| self.asks[member.ask].has_bound)
    }

    /// The member under which the room for the ask's next grant is earmarked.
    pub fn leader(&self, id: AskId) -> AskId {
        self.waiting_gang(id).and_then(|gang| gang.leader).unwrap_or(id)
    }

    /// What the ask's next grant takes of its queue in a partition.
    pub fn need(&self, id: AskId, partition: PartitionId) -> &Resources {
        match self.waiting_gang(id) {
            Some(gang) => gang.need.get(&partition).unwrap_or(&NOTHING),
            None => self.charged(id),
        }
    }

    /// What the ask's next grant takes in each partition in which it takes anything.
    pub fn needs(&self, id: AskId) -> impl Iterator<Item = (PartitionId, &Resources)> {
        let gang = self.waiting_gang(id);
        let of_gang =
            gang.into_iter().flat_map(|gang| &gang.need).map(|(partition, need)| (*partition, need));
        of_gang.chain(gang.is_none().then(|| (self.home(id), self.charged(id))))
    }

    /// The most of each resource that any one container of the ask's next grant needs.
    pub fn largest_container(&self, id: AskId) -> &Resources {
        self.waiting_gang(id).map_or_else(|| self.charged(id), |gang| &gang.largest)
    }

    pub fn need_at_home(&self, id: AskId) -> &Resources {
        self.need(id, self.home(id))
    }

    /// A number that changes whenever any ask of the gang does. `None` if the ask's next grant is not to a gang.
    pub fn edition(&self, id: AskId) -> Option<u64> {
        let ask = Some(&self.asks[id]).filter(|ask| ask.is_gang())?;
        Some(self.gangs[ask.gang.as_ref()?].edition)
    }

    pub(super) fn join_gang(&mut self, id: AskId) {
        let ask = &mut self.asks[id];
        let named = ask.spec.gang.clone().map(|gang| GangKey::Named(ask.application, gang));
        ask.gang = named.or(ask.is_gang().then_some(GangKey::Alone(id)));
        if let Some(key) = &ask.gang {
            self.gangs.entry(key.clone()).or_default().asks.insert(ask.serial, id);
        }
        self.member_changed(id);
    }

    pub(super) fn leave_gang(&mut self, id: AskId) {
        self.member_changed(id);
        let ask = &mut self.asks[id];
        let Some(key) = ask.gang.take() else { return };
        let Some(gang) = self.gangs.get_mut(&key) else { return };
        gang.asks.remove(&ask.serial);
        if gang.asks.is_empty() {
            self.gangs.remove(&key);
        }
    }

    /// Outdates all that is known of the ask's gang.
    pub fn member_changed(&mut self, id: AskId) {
        if let Some(gang) = self.asks[id].gang.as_ref().and_then(|key| self.gangs.get_mut(key)) {
            self.last_edition += 1;
            gang.edition = self.last_edition;
            gang.waiting.take();
        }
    }

    pub(super) fn all_members_changed(&mut self) {
        for gang in self.gangs.values_mut() {
            gang.waiting.take();
        }
    }

    fn waiting_gang(&self, id: AskId) -> Option<&WaitingGang> {
        let ask = Some(&self.asks[id]).filter(|ask| ask.is_gang())?;
        let gang = &self.gangs[ask.gang.as_ref()?];
        Some(gang.waiting.get_or_init(|| self.sum_up(gang)))
    }

    fn sum_up(&self, gang: &Gang) -> WaitingGang {
        let member =
            |&ask: &AskId| GangMember { ask, count: self.asks[ask].together.min(self.asks[ask].wanted) };
        let mut members: Vec<GangMember> =
            gang.asks.values().map(member).filter(|each| each.count > 0).collect();
        members.sort_by_cached_key(|member| Reverse(self.charged(member.ask).share_of(&self.cluster_total)));
        let (mut need, mut largest) = (BTreeMap::<PartitionId, Resources>::new(), Resources::default());
        for &GangMember { ask, count } in &members {
            *need.entry(self.home(ask)).or_default() += &self.charged(ask).times(count);
            largest.raise_to(self.charged(ask));
        }
        WaitingGang { leader: members.iter().map(|member| member.ask).min(), members, need, largest }
    }
}
