//! From a grant to the first sight of its pod on its node. The launcher holds the grant's charge until then.
//!
//! A *launch* makes the pod of a container. A *binding* gives a node to a pod that exists already: a plain pod,
//! or a *spare*, which Bobbin made before it had a node.

mod bindings;
mod claims;
mod launches;
mod namesakes;
mod unbound;
mod volumes;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use self::claims::ClaimWrites;
use self::launches::Launch;
pub use self::launches::LaunchReply;
pub use self::unbound::UnboundPod;
pub use self::volumes::VolumePicks;
use crate::model::{Key, Object, Owner};
use crate::scheduler::{ChargeId, Name};

#[derive(Debug, Default)]
pub struct Launcher {
    /// The containers that have been granted, and whose pods have yet to show on their nodes.
    launches: FxHashMap<Key, Launch>,
    /// What the watch has shown under a launch's name before its reply, with whether each is a deletion.
    held_back: BTreeMap<Key, Vec<(Object, bool)>>,
    /// The pods that wait for Bobbin to give them a node.
    unbound: FxHashMap<Key, UnboundPod>,
    /// The unbound pods that have been granted a node and wait for their volumes or devices.
    preparing: BTreeSet<Key>,
    /// The unbound pods that Bobbin made, by their owner's UID.
    spares_of: BTreeMap<Name, BTreeSet<Key>>,
    picks: VolumePicks,
    claim_writes: ClaimWrites,
}

impl Launcher {
    pub fn has_launches(&self) -> bool {
        !self.launches.is_empty()
    }

    /// The owner of the launch under this name.
    pub fn launch_owner(&self, pod: &Key) -> Option<&Owner> {
        self.launches.get(pod).map(Launch::owner)
    }

    pub fn launches_of(&self, owner: &Owner) -> BTreeSet<Key> {
        self.launches
            .iter()
            .filter(|(_, launch)| launch.owner() == owner)
            .map(|(pod, _)| pod.clone())
            .collect()
    }

    pub fn unbound(&self, pod: &Key) -> Option<&UnboundPod> {
        self.unbound.get(pod)
    }

    /// The pods that have been granted a node and wait for their volumes or devices.
    pub fn preparing(&self) -> &BTreeSet<Key> {
        &self.preparing
    }

    /// The spares, by their owner's UID.
    pub fn spares(&self) -> &BTreeMap<Name, BTreeSet<Key>> {
        &self.spares_of
    }

    pub fn volumes(&self) -> &VolumePicks {
        &self.picks
    }

    pub fn charges(&self) -> impl Iterator<Item = ChargeId> {
        let of_bindings = self.unbound.values().filter_map(|pod| pod.binding.as_ref()?.charge);
        self.launches.values().map(Launch::charge).chain(of_bindings)
    }
}
