//! Resizes running containers in place.
//!
//! Growth stands in the scheduler's line, pinned to its node. Once granted it is charged beside the pod,
//! until the watch shows the pod at its new size. A shrink is sent at once, and the pod's own charge
//! falls when the kubelet has carried it out.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::pods::Ours;
use super::source::Owner;
use super::{Alarm, Engine, Purpose, Task};
use crate::api::ResourceList;
use crate::lifecycle::Slot;
use crate::model::{
    Kind, Meta, Reason, ReasonCode, Reply, Revision, Sizing, Verb, amount, bounded, quantity,
};
use crate::scheduler::{
    AskId, AskSpec, ChargeId, Grant, Locality, Millis, NodeFilter, Reach, Resource, Resources, Wait,
};
use crate::timers::back_off;

const RESIZABLE: [Resource; 2] = [Resource::Cpu, Resource::Memory];

/// A refusal that is not about the request itself, such as a quota's, may pass.
const RETRY_PAUSE: Millis = 30_000;

#[derive(Debug, Default)]
pub struct Resizes {
    under_way: BTreeMap<Slot, Resize>,
    /// By index.
    pub errors: Vec<(i64, Reason)>,
}

impl Resizes {
    pub fn charges(&self) -> impl Iterator<Item = ChargeId> {
        self.under_way.values().filter_map(|resize| resize.charge)
    }
}

#[derive(Debug)]
struct Resize {
    plan: Plan,
    stage: Stage,
    charge: Option<ChargeId>,
    sends: u32,
    wait: Option<Wait>,
}

#[derive(Debug, PartialEq)]
struct Plan {
    requests: Resources,
    growth: Option<AskSpec>,
}

#[derive(Debug)]
enum Stage {
    InLine(AskId),
    ToSend,
    InFlight,
    Sent(Revision),
    Refused { message: String, until: Millis },
}

impl Engine {
    pub(super) fn review_resizes(&mut self, owner: &Owner) {
        let (mut plans, mut errors, mut seen) = (BTreeMap::new(), Vec::new(), BTreeSet::new());
        for (index, resources) in self.requested_sizes(owner) {
            match self.plan_resize(owner, index, resources, seen.insert(index)) {
                Ok(plan) => plans.extend(plan),
                Err(error) => errors.push((index, error)),
            }
        }
        let Some((source, _)) = self.source(owner) else { return };
        let mut under_way = std::mem::take(&mut source.resizes.under_way);
        let over: Vec<_> = under_way
            .extract_if(.., |slot, resize| !self.goes_on(owner, *slot, resize, plans.get(slot)))
            .collect();
        over.into_iter().for_each(|(_, resize)| self.wind_down(resize));
        for (slot, plan) in plans {
            let resize = under_way.entry(slot).or_insert_with(|| self.begin_resize(owner, slot, plan));
            if let Stage::Refused { message, until } = &resize.stage {
                errors.push((slot.index.into(), Reason::new(ReasonCode::ResizeNotPossible, message)));
                if *until < Millis::MAX {
                    self.alarms.enter(*until, Alarm::Review(owner.target.clone()));
                }
            }
        }
        if let Some((source, _)) = self.source(owner) {
            source.resizes = Resizes { under_way, errors };
        }
    }

    pub(super) fn drop_resizes(&mut self, owner: &Owner) {
        let resizes = self.source(owner).map(|(source, _)| std::mem::take(&mut source.resizes));
        resizes
            .into_iter()
            .flat_map(|resizes| resizes.under_way)
            .for_each(|(_, resize)| self.wind_down(resize));
    }

    /// A master's index is its attempt's number.
    fn requested_sizes(&self, owner: &Owner) -> Vec<(i64, &ResourceList)> {
        let application =
            self.application_of(owner).filter(|application| application.life.record.end.is_none());
        let Some(application) = application else { return Vec::new() };
        if owner.target.kind == Kind::Ask {
            let entries = &self.asks[&owner.target.key].stored.spec.terms.resize;
            return entries.iter().map(|entry| (entry.index, &entry.resources)).collect();
        }
        let size = application
            .stored
            .spec
            .master
            .as_ref()
            .map(|master| &master.resize)
            .filter(|size| !size.is_empty());
        application.running_attempt().map(i64::from).zip(size).into_iter().collect()
    }

    /// `None` if there is nothing to do, or nothing yet.
    fn plan_resize(
        &self,
        owner: &Owner,
        index: i64,
        resources: &ResourceList,
        is_first: bool,
    ) -> Result<Option<(Slot, Plan)>, Reason> {
        let containers = match owner.target.kind {
            Kind::Ask => &self.asks[&owner.target.key].life.containers,
            _ => &self.applications[&owner.target.key].life.masters,
        };
        let slot = index.try_into().ok().and_then(|index| containers.active_slot(index));
        let slot = slot.ok_or_else(|| {
            Reason::new(ReasonCode::InvalidContainerId, format!("Container {index} is not running."))
        })?;
        if !is_first {
            return Err(Reason::new(
                ReasonCode::UpdateOutstanding,
                format!("An earlier entry already resizes container {index}."),
            ));
        }
        if let Some((name, amount)) = resources.iter().find(|(_, amount)| amount.units().is_none()) {
            return Err(Reason::new(ReasonCode::ResizeOutsideRange, format!("{amount} {name} is negative.")));
        }
        let Some((ours, sizing)) = self.sized(owner, slot) else { return Ok(None) };
        let (mut requests, given) = (sizing.requests.clone(), bounded(resources));
        resources
            .keys()
            .map(|name| Resource::named(name))
            .for_each(|name| requests.set(&name, given.get(&name)));
        if requests == sizing.requests {
            return sizing
                .failure
                .as_ref()
                .map_or(Ok(None), |failure| Err(Reason::new(ReasonCode::ResizeNotPossible, failure)));
        }
        self.check_size(ours, sizing, &requests)?;
        let more = requests.less(&sizing.held);
        if more.is_zero() {
            return Ok(Some((slot, Plan { requests, growth: None })));
        }
        Ok(self.growth(ours, more).map(|growth| (slot, Plan { requests, growth: Some(growth) })))
    }

    fn check_size(&self, ours: &Ours, sizing: &Sizing, requests: &Resources) -> Result<(), Reason> {
        let (mut whole, more) = (ours.request.less(&sizing.held), requests.less(&sizing.requests));
        whole += requests;
        let grown = || more.iter().map(|(resource, _)| (whole.get(&resource), resource));
        for (size, resource) in grown() {
            if let Some(limit) = self.settings.largest_container.get(&resource).filter(|limit| size > *limit)
            {
                return Err(Reason::new(
                    ReasonCode::ResizeOutsideRange,
                    Reason::outside_range(&resource, size, limit).message,
                ));
            }
        }
        let less = sizing.requests.less(requests);
        if let Some((resource, _)) =
            more.iter().chain(less.iter()).find(|(resource, _)| !RESIZABLE.contains(resource))
        {
            return Err(Reason::new(
                ReasonCode::ResizeNotPossible,
                format!("Kubernetes can resize cpu and memory, but not {}.", resource.name()),
            ));
        }
        let Some((_, allocatable)) = self.scheduler.node_extent(&ours.seen.node) else { return Ok(()) };
        grown().find(|(size, resource)| *size > allocatable.get(resource)).map_or(Ok(()), |(_, resource)| {
            let all = amount(&resource, allocatable.get(&resource));
            Err(Reason::new(
                ReasonCode::ResizeNotPossible,
                format!("Its node, {}, has only {all}.", ours.seen.node),
            ))
        })
    }

    /// `None` while its node or its queue is missing.
    fn growth(&self, ours: &Ours, request: Resources) -> Option<AskSpec> {
        let node = &ours.seen.node;
        self.application_of(&ours.owner)?.place(None).ok()?;
        Some(AskSpec {
            partition: self.scheduler.node_extent(node)?.0.clone(),
            request,
            filter: NodeFilter::tolerating_all(),
            locality: Locality {
                nodes: [(node.clone(), None)].into(),
                relax: Reach::Node,
                ..Locality::default()
            },
            priority: i32::MAX,
            is_master: ours.owner.target.kind == Kind::Application,
            grows_from: Some(ours.request.clone()),
            ..AskSpec::default()
        })
    }

    fn sized(&self, owner: &Owner, slot: Slot) -> Option<(&Ours, &Sizing)> {
        let ours = self.pods.get(&owner.pod(slot))?.ours.as_deref()?;
        Some((ours, ours.sizing.as_deref()?))
    }

    /// What may have been sent is seen through, whatever is wanted now, so that it stays charged.
    fn goes_on(&self, owner: &Owner, slot: Slot, resize: &Resize, wanted: Option<&Plan>) -> bool {
        let sizing = self.sized(owner, slot).map(|(_, sizing)| sizing);
        match resize.stage {
            Stage::InLine(_) => wanted == Some(&resize.plan),
            Stage::Refused { until, .. } => wanted == Some(&resize.plan) && self.now < until,
            Stage::ToSend => sizing.is_some_and(|sizing| sizing.requests != resize.plan.requests),
            Stage::InFlight => true,
            Stage::Sent(revision) => sizing.is_some() && self.cursors[&Kind::Pod] < revision,
        }
    }

    fn begin_resize(&mut self, owner: &Owner, slot: Slot, plan: Plan) -> Resize {
        let stage =
            match plan.growth.clone().zip(self.application_of(owner).map(|application| application.id)) {
                Some((growth, application)) => {
                    let demand = self.scheduler.add_ask(application, growth);
                    self.scheduler.set_wanted(demand, 1);
                    self.growths.insert(demand, (owner.clone(), slot));
                    Stage::InLine(demand)
                }
                None => {
                    self.tasks.enter(self.now, Task::Resize(owner.clone(), slot));
                    Stage::ToSend
                }
            };
        Resize { plan, stage, charge: None, sends: 0, wait: None }
    }

    fn wind_down(&mut self, resize: Resize) {
        resize.charge.into_iter().for_each(|charge| self.scheduler.release(charge));
        if let Stage::InLine(demand) = resize.stage {
            self.scheduler.remove_ask(demand);
            self.growths.remove(&demand);
        }
    }

    fn resize(&mut self, owner: &Owner, slot: Slot) -> Option<&mut Resize> {
        self.source(owner)?.0.resizes.under_way.get_mut(&slot)
    }

    pub(super) fn accept_growth(&mut self, grant: Grant) {
        self.scheduler.remove_ask(grant.ask);
        let Some((owner, slot)) = self.growths.remove(&grant.ask) else { return };
        let Some(resize) = self.resize(&owner, slot) else { return self.scheduler.release(grant.charge) };
        (resize.stage, resize.charge) = (Stage::ToSend, Some(grant.charge));
        self.mark(owner.target.clone());
        self.tasks.enter(self.now, Task::Resize(owner, slot));
    }

    pub(super) fn send_resize(&mut self, owner: Owner, slot: Slot) {
        let pod = owner.pod(slot);
        let Some(sizing) = self.sized(&owner, slot).map(|(_, sizing)| sizing.clone()) else { return };
        let uid = self.pods[&pod].uid.clone();
        let Some(resize) = self.resize(&owner, slot).filter(|resize| matches!(resize.stage, Stage::ToSend))
        else {
            return;
        };
        (resize.stage, resize.sends) = (Stage::InFlight, resize.sends.saturating_add(1));
        let patch = json!({"metadata": {"uid": uid}, "spec": {"containers": [resized(&sizing, &resize.plan.requests)]}});
        self.send(pod.of(Kind::Pod), Verb::Resize(patch), Purpose::Resize { owner, slot });
    }

    pub(super) fn resized(&mut self, owner: &Owner, slot: Slot, reply: Reply) {
        let now = self.now;
        self.mark(owner.target.clone());
        let Some(resize) = self.resize(owner, slot) else { return };
        match &reply {
            Reply::Done(json) => resize.stage = Stage::Sent(Meta::of(json).map_or(0, |meta| meta.revision)),
            Reply::Refused { message, .. } if !reply.is_put_off() => {
                let until = if reply.is_invalid() { Millis::MAX } else { now + RETRY_PAUSE };
                resize.stage = Stage::Refused { message: message.clone(), until };
                resize.charge.take().into_iter().for_each(|charge| self.scheduler.release(charge));
            }
            _ => {
                resize.stage = Stage::ToSend;
                let at = now + back_off(resize.sends);
                self.tasks.enter(at, Task::Resize(owner.clone(), slot));
            }
        }
    }

    pub(super) fn first_growth(&self, owner: &Owner) -> Option<Slot> {
        let mut all = self.source_of(owner)?.resizes.under_way.iter();
        all.find(|(_, resize)| matches!(resize.stage, Stage::InLine(_))).map(|(slot, _)| *slot)
    }

    pub(super) fn refresh_growth(&mut self, owner: &Owner, slot: Slot) {
        let Some(&mut Resize { stage: Stage::InLine(demand), .. }) = self.resize(owner, slot) else { return };
        self.scheduler.catch_up(self.now);
        let wait = self.scheduler.why(demand, self.now);
        if self
            .resize(owner, slot)
            .is_some_and(|resize| std::mem::replace(&mut resize.wait, wait) != resize.wait)
        {
            self.plan_reason(owner);
        }
    }

    pub(super) fn why_not_grown(&self, owner: &Owner) -> Option<Reason> {
        let slot = self.first_growth(owner)?;
        let who = if owner.target.kind == Kind::Ask {
            format!("Container {}", slot.index)
        } else {
            "The master".into()
        };
        let Reason { code, message } = match self.source_of(owner)?.resizes.under_way[&slot].wait.clone()? {
            Wait::NoNodeFits { .. } => Reason::new(ReasonCode::NoNodeFits, "Its node has no room."),
            wait => Reason::from(&wait),
        };
        Some(Reason { code, message: format!("{who} waits to grow. {message}") })
    }
}

/// A limit stays as it is if it can. One that equals the request, or that the request would reach, keeps
/// its proportion, since a pod's quality of service cannot change.
fn resized(sizing: &Sizing, requests: &Resources) -> Value {
    let mut container = json!({"name": sizing.container, "resources": {}});
    for resource in RESIZABLE {
        let [old, new, limit] = [&sizing.requests, requests, &sizing.limits].map(|list| list.get(&resource));
        if new != old {
            container["resources"]["requests"][resource.name()] = json!(quantity(&resource, new));
        }
        if new != old && new > 0 && limit > 0 && (limit == old || new >= limit) {
            let limit =
                (i128::from(limit) * i128::from(new)).checked_div(old.into()).unwrap_or(i128::from(new) * 2);
            container["resources"]["limits"][resource.name()] =
                json!(quantity(&resource, limit.try_into().unwrap_or(i64::MAX)));
        }
    }
    container
}
