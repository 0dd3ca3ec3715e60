//! Some nodes by their available room, in tiers and by rack.
//!
//! An index hears of each change in a node's room but refiles it only when next searched, so one that nobody uses costs little.

use std::cell::RefCell;
use std::collections::BTreeMap;

use slotmap::{SecondaryMap, SlotMap};

use super::node::Node;
use super::room::{IndexKey, Room, RoomIndex};
use super::scarcity::{Scarcity, Tier};
use crate::scheduler::ids::{Name, NodeId};
use crate::scheduler::resources::{Resource, Resources};

pub type IndexId = usize;

pub(super) type Tiers = BTreeMap<Tier, RoomIndex>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct IndexOrder {
    /// The resources that the index sorts and prunes by.
    pub axes: [Resource; 3],
    /// Whether nodes with idle devices are used last. A partition that spreads wants its emptiest nodes first.
    pub spares_devices: bool,
}

impl IndexOrder {
    pub fn new(scarce: Option<Resource>, spares_devices: bool) -> Self {
        let axes = match scarce {
            Some(scarce) => [scarce, Resource::Cpu, Resource::Memory],
            None => [Resource::Cpu, Resource::Memory, Resource::Storage],
        };
        Self { axes, spares_devices }
    }

    pub fn tier(&self, node: &Node, scarcity: &Scarcity) -> Tier {
        if self.spares_devices { scarcity.tier(node, &self.axes[0]) } else { 0 }
    }

    pub fn on_axes(&self, request: &Resources) -> Room {
        self.axes.each_ref().map(|axis| request.get(axis).max(0))
    }

    /// Where the node belongs. One that has no pod slot left is left out.
    pub fn place_of(&self, node: &Node, scarcity: &Scarcity) -> Option<(Tier, IndexKey)> {
        let room = self.axes.each_ref().map(|axis| node.available_of(axis).max(0));
        (node.available_of(&Resource::Pods) > 0)
            .then(|| (self.tier(node, scarcity), IndexKey { room, ordinal: node.ordinal }))
    }
}

#[derive(Debug)]
struct Filing {
    place: Option<(Tier, IndexKey)>,
    is_stale: bool,
}

#[derive(Debug, Default)]
struct Files {
    filings: SecondaryMap<NodeId, Filing>,
    /// The nodes whose room has changed since they were filed.
    stale: Vec<NodeId>,
    all: Tiers,
    /// Built when an ask first cares about racks.
    by_rack: Option<BTreeMap<Name, Tiers>>,
}

#[derive(Debug)]
pub(super) struct NodeIndex {
    pub order: IndexOrder,
    /// A cache that a search brings up to date, so searching needs no `&mut`.
    files: RefCell<Files>,
}

impl NodeIndex {
    pub fn new(order: IndexOrder) -> Self {
        Self { order, files: RefCell::default() }
    }

    pub fn into_nodes(self) -> impl Iterator<Item = NodeId> {
        self.files.into_inner().filings.into_iter().map(|(id, _)| id)
    }

    pub fn insert(&mut self, id: NodeId) {
        self.files.get_mut().filings.insert(id, Filing { place: None, is_stale: false });
        self.room_changed(id);
    }

    pub fn remove(&mut self, id: NodeId, rack: &Name) {
        let files = self.files.get_mut();
        if let Some(filing) = files.filings.remove(id) {
            files.refile(id, rack, filing.place, None);
        }
        // Nobody may search it for a long time.
        if files.stale.len() > 2 * files.filings.len() {
            files.stale =
                files.filings.iter().filter(|(_, filing)| filing.is_stale).map(|(id, _)| id).collect();
        }
    }

    pub fn room_changed(&mut self, id: NodeId) {
        let files = self.files.get_mut();
        if files.filings.get_mut(id).is_some_and(|filing| !std::mem::replace(&mut filing.is_stale, true)) {
            files.stale.push(id);
        }
    }

    pub fn all_room_changed(&mut self) {
        let files = self.files.get_mut();
        files.filings.values_mut().for_each(|filing| filing.is_stale = true);
        files.stale = files.filings.keys().collect();
    }

    /// How many nodes the next search must refile first.
    pub fn backlog(&self) -> usize {
        self.files.borrow().stale.len()
    }

    /// Lends `search` the tiers, of one rack or of all. It must not search this index.
    pub fn search<T>(
        &self,
        nodes: &SlotMap<NodeId, Node>,
        scarcity: &Scarcity,
        rack: Option<&Name>,
        search: impl FnOnce(&Tiers) -> Option<T>,
    ) -> Option<T> {
        let files = &mut *self.files.borrow_mut();
        while let Some(id) = files.stale.pop() {
            let Some(filing) = files.filings.get_mut(id) else { continue };
            let place = self.order.place_of(&nodes[id], scarcity);
            let before = std::mem::replace(filing, Filing { place, is_stale: false }).place;
            files.refile(id, &nodes[id].rack, before, place);
        }
        let Some(rack) = rack else { return search(&files.all) };
        let racks = files.by_rack.get_or_insert_with(|| {
            let mut racks = BTreeMap::<Name, Tiers>::new();
            for (id, (tier, key)) in files.filings.iter().filter_map(|(id, filing)| Some((id, filing.place?)))
            {
                racks.entry(nodes[id].rack.clone()).or_default().entry(tier).or_default().insert(key, id);
            }
            racks
        });
        search(racks.get(rack)?)
    }
}

impl Files {
    fn refile(
        &mut self,
        id: NodeId,
        rack: &Name,
        from: Option<(Tier, IndexKey)>,
        to: Option<(Tier, IndexKey)>,
    ) {
        if from == to {
            return;
        }
        let of_rack = self.by_rack.as_mut().map(|racks| racks.entry(rack.clone()).or_default());
        for tiers in std::iter::once(&mut self.all).chain(of_rack) {
            if let Some((tier, key)) = from {
                tiers.entry(tier).or_default().remove(key);
            }
            if let Some((tier, key)) = to {
                tiers.entry(tier).or_default().insert(key, id);
            }
        }
    }
}
