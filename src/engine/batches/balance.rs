//! The *balance* of a PodGroup's `minResources`: what they ask beyond the pods that start. It stands for pods whose
//! number and size are unknown, so it is asked for in small pieces.

use crate::scheduler::{Resource, Resources};

/// Up to this many pieces are of one unit. Further on they grow to `USUAL_UNITS`, then become more, and then grow again.
const SMALL_PIECES: i64 = 256;
const USUAL_UNITS: i64 = 4;
const MOST_PIECES: i64 = 1024;
/// A piece that no node could hold would keep the group waiting for ever, so a very large balance is only partly asked for.
const MOST_UNITS: i64 = 16;
const GIB: i64 = 1 << 30;

/// Each size of piece, and how many there are. `minimum` is the least that a container is charged.
pub(super) fn pieces(balance: &Resources, minimum: &Resources) -> Vec<(Resources, u32)> {
    let unit = |resource: &Resource| {
        let usual = match resource {
            Resource::Cpu => resource.unit() / 4,
            Resource::Storage => 16 * GIB,
            _ => GIB,
        };
        usual.max(minimum.get(resource))
    };
    let divisible = || balance.iter().filter(|(resource, _)| !resource.is_device());
    let units = divisible().map(|(resource, amount)| amount / unit(&resource)).max().unwrap_or(0);
    let count = units.min(SMALL_PIECES).max(units / USUAL_UNITS).clamp(1, MOST_PIECES);
    let share = |(resource, amount): (Resource, i64)| {
        let most = unit(&resource).saturating_mul(MOST_UNITS);
        (resource, most.min(amount / count))
    };
    let of_devices = balance.iter().filter(|(resource, _)| resource.is_device()).map(|(device, amount)| {
        let one = device.unit();
        (Resources::from_iter([(device, one)]), MOST_PIECES.min(amount / one))
    });
    let all = of_devices.chain([(divisible().map(share).collect(), count)]);
    all.filter(|(piece, count)| !piece.is_zero() && *count > 0)
        .map(|(piece, count)| (piece, count as u32))
        .collect()
}
