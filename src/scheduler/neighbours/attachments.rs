//! Whether a node can attach a pod's volumes.

use std::collections::BTreeSet;

use super::Neighbours;
use crate::scheduler::ids::Name;
use crate::scheduler::spec::PodConstraints;

impl Neighbours {
    /// Whether the pod has a volume whose driver must be installed on the node, and is not.
    pub(super) fn lacks_a_driver(&self, pod: &PodConstraints, node: &Name) -> bool {
        self.volumes_of(pod).any(|(driver, _)| {
            self.volumes.required_drivers.contains(driver)
                && self.attach_limits.get(node).is_none_or(|drivers| !drivers.contains_key(driver))
        })
    }

    /// How many volumes the pod would put past the node's limits, beside the pods that are `staying`. What is attached
    /// counts too, unless it would go with the pods that are `leaving`.
    pub(super) fn excess_volumes<'p>(
        &'p self,
        pod: &'p PodConstraints,
        node: &Name,
        staying: &[&'p PodConstraints],
        leaving: Option<&[&'p PodConstraints]>,
    ) -> i64 {
        let limits = self.attach_limits.get(node).into_iter().flatten();
        let excess = limits.map(|(driver, limit)| {
            let of_driver = |pod: &'p PodConstraints| {
                self.volumes_of(pod).filter(|(own, _)| *own == driver).map(|(_, volume)| volume)
            };
            let mut known: BTreeSet<&Name> = BTreeSet::new();
            let mut count_new = |volumes: &mut dyn Iterator<Item = Option<&'p Name>>| {
                volumes.filter(|volume| volume.is_none_or(|name| known.insert(name))).count() as i64
            };
            let used = count_new(&mut staying.iter().flat_map(|other| of_driver(other)));
            let added = count_new(&mut of_driver(pod));
            let lingering = leaving.map_or(0, |leaving| {
                count_new(&mut leaving.iter().flat_map(|other| of_driver(other)));
                let attached = self.volumes.attached.get(node).into_iter().flatten();
                count_new(&mut attached.filter(|(own, _)| own == driver).map(|(_, handle)| Some(handle)))
            });
            if added == 0 { 0 } else { (used + added + lingering).saturating_sub(*limit).max(0) }
        });
        excess.sum()
    }

    /// Each volume's driver, and what tells it from the driver's others. One that has yet to be made is like no other.
    fn volumes_of<'p>(
        &'p self,
        pod: &'p PodConstraints,
    ) -> impl Iterator<Item = (&'p Name, Option<&'p Name>)> {
        let claimed = pod.claims.iter().filter_map(|claim| {
            let volume = self.volumes.by_claim.get(claim)?;
            Some((volume.driver.as_ref()?, volume.handle.as_ref().or(Some(claim))))
        });
        claimed
            .chain(pod.own_volumes.iter().filter_map(|own| Some((own.driver.as_ref()?, own.handle.as_ref()))))
    }
}
