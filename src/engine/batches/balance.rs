//! The *balance* of a PodGroup's `minResources`: what they ask beyond the pods that start. It stands for pods whose
//! number and size are unknown, so it is asked for in small pieces.

use super::floors::StartingGang;
use super::{Describer, take_up_to};
use crate::engine::context::Context;
use crate::engine::groups::{BatchKey, Group};
use crate::engine::kept_room::BALANCE;
use crate::model::Kind;
use crate::scheduler::{ApplicationId, Arrival, AskSpec, NodeFilter, Resource, Resources, RoleId};

/// Up to this many pieces are of one unit. Further on they grow to `USUAL_UNITS`, then become more, and then grow again.
const SMALL_PIECES: i64 = 256;
const USUAL_UNITS: i64 = 4;
const MOST_PIECES: i64 = 1024;
/// A piece that no node could hold would keep the group waiting for ever, so a very large balance is only partly asked for.
const MOST_UNITS: i64 = 16;
const GIB: i64 = 1 << 30;

impl Describer<'_> {
    /// The pieces of what the group's `minResources` ask beyond the pods that are about to start.
    pub(super) fn balance<'b>(
        &self,
        gang: &StartingGang,
        batches: impl Iterator<Item = (&'b BatchKey, u32)>,
        cx: &mut Context,
    ) -> Option<Vec<((ApplicationId, AskSpec), u32)>> {
        let Group { pod_groups, placed, has_started, .. } = self.group;
        if pod_groups.min_resources.is_zero() || *placed > 0 || *has_started {
            return None;
        }
        let (mut left, mut floors, mut first) = (pod_groups.min_resources.clone(), gang.pods.clone(), None);
        for (batch, pods) in batches {
            let floor = batch.role.gang.as_ref().and_then(|role| floors.get_mut(role));
            let count = take_up_to(floor, pods).max(batch.role.is_master.into());
            left = left.less(&batch.shape.request.times(count));
            first = first.or((count > 0).then_some(batch));
        }
        let (BatchKey { shape, role, .. }, settings) = (first?, self.cache.cluster.settings());
        let (application, mut spec) = self.spec(shape, RoleId::Workers(BALANCE.into()), cx).ok()?;
        // Only pods can bring new nodes, so the first must start for the rest to be made.
        if cx.scheduler.can_grow_by(&left, &spec.partition) {
            return None;
        }
        spec.topology.extend(pod_groups.topology(role).filter(|_| !pod_groups.are_several()));
        let arrival = Arrival { created: self.group.created()?, ..Arrival::default() };
        // Later pods are taken to tolerate what the first does, unless they need devices, or such nodes could never hold them.
        let alike = NodeFilter { tolerations: shape.filter.tolerations.clone(), ..NodeFilter::default() };
        cx.worklist.mark_when_nodes_change(self.key.of(Kind::Application));
        let are_alike = !left.kinds().any(|resource| resource.is_device())
            && cx.scheduler.could_hold(&pod_groups.min_resources, &alike, &spec.partition);
        let spec =
            AskSpec { filter: if are_alike { alike } else { NodeFilter::tolerating_all() }, arrival, ..spec };
        let pieces = pieces(&left, &settings.scheduler.minimum).into_iter();
        Some(
            pieces
                .map(|(request, count)| ((application, AskSpec { request, ..spec.clone() }), count))
                .collect(),
        )
    }
}

/// Each size of piece, and how many there are. `minimum` is the least that a container is charged.
fn pieces(balance: &Resources, minimum: &Resources) -> Vec<(Resources, u32)> {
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
