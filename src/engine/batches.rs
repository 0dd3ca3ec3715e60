//! The demand of each batch of waiting plain pods.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cache::Cache;
use super::context::Context;
use super::demands::{DemandKey, DesiredDemand, GangRole};
use super::groups::{Batch, BatchKey, GangProgress, Group};
use super::launcher::Launcher;
use super::pod_event::BindFailure;
use crate::model::{Key, Kind, Reason, ReasonCode};
use crate::scheduler::{ApplicationId, Arrival, AskSpec, GangId, Name};

/// The demands of an application's batches, oldest first.
pub fn desired_demands(
    key: &Key,
    launcher: &Launcher,
    cache: &Cache,
    cx: &mut Context,
) -> Vec<(DemandKey, DesiredDemand)> {
    let Some(group) = cache.groups.get(key) else { return Vec::new() };
    let mut batches: Vec<(&Arc<BatchKey>, &Batch)> = group.batches.iter().collect();
    batches.sort_by_key(|(_, pods)| pods.first());
    let specs: Vec<_> =
        batches.iter().map(|(batch, _)| spec_of(key, group, batch, launcher, cache, cx)).collect();
    let mut gangs = GangFloors::default();
    for ((batch, pods), _) in batches.iter().zip(&specs).filter(|(_, spec)| spec.is_ok()) {
        if let Some(gang) = group.gang_of(&batch.role) {
            gangs.add_ready(gang, pods.len() as u32);
        }
    }
    let demands = batches.into_iter().zip(specs).map(|((batch, pods), spec)| {
        let wanted = pods.len() as u32;
        let disfavoured = batch.bind_failure.as_ref().map(|failure| failure.node.clone());
        let desired = spec.and_then(|spec| {
            let gang = group.gang_of(&batch.role).map(|gang| gangs.take_role(gang, wanted)).transpose()?;
            Ok(DesiredDemand { spec: Some(spec), wanted, gang, disfavoured, obstacle: None })
        });
        let desired = desired
            .unwrap_or_else(|reason| DesiredDemand { obstacle: Some(reason), ..DesiredDemand::default() });
        (DemandKey::Batch(key.clone(), batch.clone()), desired)
    });
    demands.collect()
}

/// Divides what each gang still needs among its batches, the oldest first.
#[derive(Default)]
struct GangFloors {
    /// How many of the gang's pods could be placed.
    ready: BTreeMap<GangId, u32>,
    /// How many of the pods that the gang needs are not yet part of a batch's floor.
    shortfalls: BTreeMap<GangId, u32>,
}

impl GangFloors {
    fn add_ready(&mut self, gang: GangProgress, pods: u32) {
        *self.ready.entry(gang.id).or_default() += pods;
    }

    fn take_role(
        &mut self,
        GangProgress { id, size, started }: GangProgress,
        pods: u32,
    ) -> Result<GangRole, Reason> {
        // A gang of which part runs does not wait for more pods: its controller may never make it whole again.
        if started == 0 && self.ready[&id] < size {
            return Err(Reason::new(
                ReasonCode::GangWait,
                format!("Waiting until its gang has {size} pods that can be placed."),
            ));
        }
        let shortfall = self.shortfalls.entry(id.clone()).or_insert(size.saturating_sub(started));
        let floor = pods.min(*shortfall);
        *shortfall -= floor;
        Ok(GangRole { id, floor })
    }
}

/// What the scheduler should know of a batch, or why it cannot stand in line. The oldest pod stands for all.
fn spec_of(
    key: &Key,
    group: &Group,
    batch: &BatchKey,
    launcher: &Launcher,
    cache: &Cache,
    cx: &mut Context,
) -> Result<(ApplicationId, AskSpec), Reason> {
    let (BatchKey { shape, role, bind_failure }, settings) = (batch, cache.cluster.settings());
    let partition = shape.filter.selector.get(&settings.scheduler.partition_label).map(|name| &**name);
    let destination = group.host(key, &cache.workloads)?.destination(partition, cx)?;
    settings.check_shape(shape)?;
    let (created, pod) =
        group.batches[batch].first().filter(|_| !shape.is_gated).ok_or_else(Reason::gated)?;
    let unbound = launcher.unbound(pod).ok_or_else(Reason::gated)?;
    let mut spec = AskSpec {
        partition: destination.partition,
        request: shape.request.clone(),
        filter: shape.filter.clone(),
        constraints: Some(unbound.shape.constraints.clone()),
        priority: if role.is_master { i32::MAX } else { 0 },
        arrival: Arrival { created: *created, namespace: pod.namespace.clone(), name: Name::default() },
        is_master: role.is_master,
        gang: group.gang_of(role).map(|gang| gang.id),
        ..AskSpec::default()
    };
    if !shape.claims.is_empty() {
        cx.worklist.mark_when_storage_changes(key.of(Kind::Application));
    }
    let are_bound = launcher.volumes().constrain(
        &mut spec,
        shape,
        Some(&unbound.uid),
        cache.cluster.storage(),
        &cx.scheduler,
    )?;
    // A pod that failed for want of its volumes need not wait once they are bound.
    let is_cured = are_bound && !shape.claims.is_empty();
    match bind_failure {
        Some(BindFailure { reason, until, .. }) if cx.now < *until && !is_cured => {
            cx.worklist.review_at(*until, key.of(Kind::Application));
            Err(reason.clone())
        }
        _ => Ok((destination.application, spec)),
    }
}
