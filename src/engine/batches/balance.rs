//! The *balance* of a PodGroup's `minResources`: what they ask beyond the pods that start. It stands for pods whose
//! number and size are unknown, so it is asked for in small pieces, on any nodes.

use crate::scheduler::{Resource, Resources};

const MOST_PIECES: i64 = 256;
const GIB: i64 = 1 << 30;

/// The size of a piece, and how many there are. `minimum` is the least that a container is charged.
pub(super) fn pieces(balance: &Resources, minimum: &Resources) -> Option<(Resources, u32)> {
    let units =
        [(Resource::Cpu, Resource::Cpu.unit() / 4), (Resource::Memory, GIB), (Resource::Storage, 16 * GIB)];
    let unit = |resource: &Resource| {
        units.iter().find(|(known, _)| known == resource).map(|(_, unit)| minimum.get(resource).max(*unit))
    };
    // A device cannot be divided, so the scarcest sets the count.
    let devices = balance.iter().filter(|(resource, _)| resource.is_device());
    let by_devices =
        devices.map(|(resource, amount)| amount / resource.unit()).filter(|count| *count > 0).min();
    let by_size = || balance.iter().filter_map(|(resource, amount)| Some(amount / unit(&resource)?)).max();
    let count = by_devices.or_else(by_size).unwrap_or(1).clamp(1, MOST_PIECES);
    // A piece that no node could hold would keep the group waiting for ever, so a very large balance is only partly asked for.
    let share = |(resource, amount): (Resource, i64)| {
        let each = match unit(&resource) {
            Some(unit) => (amount / count).min(unit.saturating_mul(4)),
            None if resource.is_device() => (amount / count / resource.unit()).min(1) * resource.unit(),
            None => amount / count,
        };
        (resource, each)
    };
    let piece: Resources = balance.iter().map(share).collect();
    (!piece.is_zero()).then_some((piece, count as u32))
}
