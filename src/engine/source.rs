//! A source of pods is an ask or an application's master. This is what the two have in common:
//! standing in the scheduler's line, and saying why it waits.

use std::sync::Arc;

use super::applications::Application;
use super::probes::Refusal;
use super::resizes::Resizes;
use super::spares::Spares;
use super::write::Urgency;
use super::{Engine, Task};
use crate::api::{PodTemplate, ResourceList};
use crate::lifecycle::{Containers, Effect, Slot};
use crate::model::{Key, Kind, PodBuilder, PodShape, Reason, ReasonCode, Target};
use crate::scheduler::{ApplicationId, AskId, AskSpec, Millis, Name, NoFit, Wait};

/// As JSON. A larger one could leave an object no room for its status.
const MAX_TEMPLATE_BYTES: usize = 256 << 10;

/// The object that a pod belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner {
    pub target: Target,
    pub uid: Name,
}

/// What a source's pods are made from: its template, and the profile that it names.
pub type Recipe = (PodTemplate, Option<ResourceList>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gang {
    OfAsk,
    OfApplication,
}

#[derive(Debug, Default)]
pub struct Source {
    /// What `shape` and `refusal` are about.
    recipe: Option<Recipe>,
    is_too_large: bool,
    pub gang: Option<Gang>,
    pub wanted: u32,
    /// How many it must be granted at once, even while it cannot take them.
    pub together: u32,
    pub shape: Option<Arc<PodShape>>,
    pub is_probing: bool,
    pub refusal: Option<Refusal>,
    /// Refusals since one of its pods last ran.
    pub refusals: u32,
    /// Rollbacks that a refusal has caused since its gang last ran whole.
    pub rollbacks: u32,
    /// Dry runs of a template whose shape was already known.
    pub rechecks: u32,
    pub demand: Option<AskId>,
    /// Whether the scheduler's copy of its terms must be replaced.
    pub is_outdated: bool,
    /// What keeps it out of line.
    pub obstacle: Option<Reason>,
    pub resizes: Resizes,
    /// What keeps it waiting in line, as its status last had it.
    pub wait: Option<Wait>,
    pub spares: Spares,
    pub partition: Name,
    /// Whether its pods must exist before they can be bound.
    pub is_made_unbound: bool,
}

/// What a source would like, as its review finds.
pub struct Wish {
    /// Whether any container still lacks a node.
    pub is_pending: bool,
    pub wanted: u32,
    pub together: u32,
    pub gang: Option<Gang>,
    /// Its application's queue and the partition to use, or why it has none.
    pub place: Result<(ApplicationId, Name, Name), Reason>,
    /// Why it wants less than is pending.
    pub restraint: Option<Reason>,
}

impl Source {
    /// One of its pods has run, so a refusal may no longer hold. Part of a gang running shows nothing.
    pub fn take_heart(&mut self) {
        if self.gang.is_none() {
            self.refusals = 0;
        }
    }

    /// Puts off the next try, if it stands refused.
    pub fn prolong_refusal(&mut self, until: Millis) -> bool {
        self.refusal.as_mut().map(|refusal| refusal.until = until).is_some()
    }

    pub fn forget_shape(&mut self) {
        (self.shape, self.refusal) = (None, None);
    }
}

impl Engine {
    pub(super) fn source(&mut self, owner: &Owner) -> Option<(&mut Source, &mut Containers)> {
        let Target { kind, key } = &owner.target;
        if *kind == Kind::Ask {
            let ask = self.asks.get_mut(key).filter(|ask| ask.stored.meta.uid == owner.uid)?;
            Some((&mut ask.source, &mut ask.life.containers))
        } else {
            let application = self
                .applications
                .get_mut(key)
                .filter(|application| application.stored.meta.uid == owner.uid)?;
            Some((&mut application.source, &mut application.life.masters))
        }
    }

    pub(super) fn source_of(&self, owner: &Owner) -> Option<&Source> {
        let Target { kind, key } = &owner.target;
        let (meta, source) = match kind {
            Kind::Ask => self.asks.get(key).map(|ask| (&ask.stored.meta, &ask.source))?,
            _ => self
                .applications
                .get(key)
                .map(|application| (&application.stored.meta, &application.source))?,
        };
        (meta.uid == owner.uid).then_some(source)
    }

    /// Changes an owner's containers, and marks it for review.
    pub(super) fn tell(&mut self, owner: &Owner, change: impl FnOnce(&mut Containers)) {
        if let Some((_, containers)) = self.source(owner) {
            change(containers);
            self.mark(owner.target.clone());
        }
    }

    pub(super) fn application_key(&self, owner: &Owner) -> Option<Key> {
        let Target { kind, key } = &owner.target;
        if *kind == Kind::Ask {
            self.asks.get(key).map(|ask| ask.application.clone())
        } else {
            Some(key.clone())
        }
    }

    pub(super) fn stamp(&self, owner: &Owner) -> Option<PodBuilder<'_>> {
        let Target { kind, key } = &owner.target;
        let (meta, template, application, count) = if *kind == Kind::Ask {
            let (ask, spec) = self.asks.get(key).map(|ask| (ask, &ask.stored.spec))?;

            (&ask.stored.meta, &spec.terms.template, spec.application.as_str(), Some(spec.terms.count))
        } else {
            let Application { stored, .. } = self.applications.get(key)?;
            (&stored.meta, &stored.spec.master.as_ref()?.template, &*stored.meta.key.name, None)
        };
        let profile = self.profile_name(owner).and_then(|name| self.settings.profiles.get(name));
        let attempt =
            self.application_of(owner).map_or(1, |application| application.life.record.open_slot().index);
        let is_protected =
            count.is_none() || self.asks.get(key).is_some_and(|ask| self.gang_of(ask).is_some());
        let has_service =
            self.application_of(owner).is_some_and(|application| application.stored.spec.service);
        (meta.uid == owner.uid).then_some(PodBuilder {
            has_service,
            is_protected,
            kind: *kind,
            owner: meta,
            template,
            profile,
            application,
            attempt,
            count,
        })
    }

    fn profile_name(&self, owner: &Owner) -> Option<&String> {
        let Target { kind, key } = &owner.target;
        match kind {
            Kind::Ask => self.asks.get(key)?.stored.spec.terms.profile.as_ref(),
            _ => self.applications.get(key)?.stored.spec.master.as_ref()?.profile.as_ref(),
        }
    }

    pub(super) fn recipe(&self, owner: &Owner) -> Option<Recipe> {
        self.stamp(owner).map(|stamp| (stamp.template.clone(), stamp.profile.cloned()))
    }

    pub(super) fn carry_out_effects(&mut self, owner: &Owner) {
        let kept = self.settings.finished_pods_kept;
        let Some((_, containers)) = self.source(owner) else { return };
        containers.trim(kept);
        for effect in containers.take_effects() {
            match effect {
                Effect::Launch(slot) => self.launch(owner.pod(slot), 0),
                Effect::Delete(slot) => self.discard(&owner.pod(slot), &owner.uid),
            }
        }
    }

    /// Puts the source in line, or finds what stands in the way.
    pub(super) fn pursue(&mut self, owner: &Owner, wish: Wish) {
        let standing = match &wish.place {
            _ if !wish.is_pending => Err(None),
            Err(reason) => Err(Some(reason.clone())),
            Ok((application, queue, partition)) => self.get_in_line(owner, *application, queue, partition),
        };
        let Some((source, _)) = self.source(owner) else { return };
        let wanted = if standing.is_ok() { wish.wanted } else { 0 };
        source.obstacle = standing.err().unwrap_or(wish.restraint.filter(|_| wanted == 0));
        (source.wanted, source.together, source.gang) =
            (wanted, if wish.is_pending { wish.together } else { 0 }, wish.gang);
        if source.obstacle.as_ref().is_some_and(|reason| {
            matches!(reason.code, ReasonCode::Unsupported | ReasonCode::OutsideAllowedRange)
        }) {
            self.doubt_shape(owner);
        }
        self.tend_spares(owner, wish.is_pending);
        if !wish.is_pending {
            self.leave_line(owner);
        } else if wish.gang != Some(Gang::OfApplication) {
            self.stand_in_line(owner, true);
        }
    }

    /// Tells the scheduler what the source wants. A gang that is not ready wants nothing.
    pub(super) fn stand_in_line(&mut self, owner: &Owner, is_ready: bool) {
        let Some((&mut Source { demand: Some(demand), wanted, together, .. }, _)) = self.source(owner) else {
            return;
        };
        let wanted = if is_ready || together == 0 { wanted } else { 0 };
        self.scheduler.set_wanted(demand, wanted);
        self.scheduler.set_together(demand, together.min(wanted));
    }

    /// The error is `None` while a dry run is under way.
    fn get_in_line(
        &mut self,
        owner: &Owner,
        application: ApplicationId,
        queue: &str,
        partition: &Name,
    ) -> Result<(), Option<Reason>> {
        if let Some(barred) = self.scheduler.queues().barred_at(queue, partition) {
            return Err(Some(Reason::barred(&barred, partition)));
        }
        if let Some(name) =
            self.profile_name(owner).filter(|name| !self.settings.profiles.contains_key(*name))
        {
            return Err(Some(Reason::new(
                ReasonCode::ProfileNotFound,
                format!("The SchedulerConfig has no profile {name}."),
            )));
        }
        let (now, recipe) = (self.now, self.recipe(owner));
        let (source, _) = self.source(owner).ok_or(None)?;
        if source.is_outdated && std::mem::replace(&mut source.recipe, recipe) != source.recipe {
            source.forget_shape();
            source.is_too_large = source
                .recipe
                .as_ref()
                .is_some_and(|(template, _)| template.0.to_string().len() > MAX_TEMPLATE_BYTES);
        }
        if source.is_too_large {
            let message = format!(
                "The template is larger than {} KiB. Put its data in a ConfigMap.",
                MAX_TEMPLATE_BYTES >> 10
            );
            return Err(Some(Reason::new(ReasonCode::PodRefused, message)));
        }
        let Some(shape) = &source.shape else {
            let (reason, at) = source
                .refusal
                .as_ref()
                .map_or((None, now), |refusal| (Some(refusal.reason.clone()), refusal.until));
            if !source.is_probing {
                self.tasks.enter(at, Task::Probe(owner.clone()));
            }
            return Err(reason);
        };
        // Volumes and gates change without the source being edited.
        let is_outdated =
            source.is_outdated || source.demand.is_none() || shape.is_gated || !shape.claims.is_empty();
        let shape = shape.clone();
        self.check_shape(&shape)?;
        if !is_outdated {
            return Ok(());
        }
        let terms = if owner.target.kind == Kind::Ask {
            self.ask_terms(&owner.target.key)
        } else {
            self.master_terms(&owner.target.key)
        };
        let mut spec = AskSpec {
            request: shape.request.clone(),
            filter: shape
                .is_gated
                .then(|| self.ungated_filter(owner))
                .flatten()
                .unwrap_or(shape.filter.clone()),
            constraints: Some(shape.constraints.clone()),
            partition: partition.clone(),
            ..terms.ok_or(None)?
        };
        let are_bound = self.add_volumes(&mut spec, &shape, None, &owner.target)?;
        self.set_demand(owner, application, spec);
        let (source, _) = self.source(owner).ok_or(None)?;
        (source.is_outdated, source.partition, source.is_made_unbound) =
            (false, partition.clone(), shape.is_gated || !are_bound);
        Ok(())
    }

    pub(super) fn check_shape(&self, shape: &PodShape) -> Result<(), Reason> {
        if let Some(field) = &shape.unsupported {
            return Err(Reason::unsupported(field));
        }
        let passed = self.settings.largest_container.passed_by(&Default::default(), &shape.request);
        passed.map_or(Ok(()), |(resource, limit)| {
            Err(Reason::outside_range(resource, shape.request.get(resource), *limit))
        })
    }

    fn set_demand(&mut self, owner: &Owner, application: ApplicationId, spec: AskSpec) {
        let known = self.source(owner).and_then(|(source, _)| source.demand);
        if let Some(demand) = known.filter(|demand| self.scheduler.ask_belongs_to(*demand, application)) {
            return self.scheduler.update_ask(demand, spec);
        }
        self.remove_demand(owner);
        let demand = self.scheduler.add_ask(application, spec);
        self.demands.insert(demand, owner.clone());
        if let Some((source, _)) = self.source(owner) {
            source.demand = Some(demand);
        }
    }

    pub(super) fn leave_line(&mut self, owner: &Owner) {
        self.tasks.cancel(&Task::Probe(owner.clone()));
        self.remove_demand(owner);
    }

    fn remove_demand(&mut self, owner: &Owner) {
        let Some((source, _)) = self.source(owner) else { return };
        source.wait = None;
        if let Some(demand) = source.demand.take() {
            self.scheduler.remove_ask(demand);
            self.demands.remove(&demand);
        }
    }

    /// Brings up to date the waits that a status is about to show.
    pub(super) fn refresh_waits_of(&mut self, target: &Target) {
        let owners: Vec<Owner> = match target.kind {
            Kind::Ask => self.asks.get(&target.key).map(|ask| ask.owner()).into_iter().collect(),
            Kind::Application => {
                let open = self.applications.get(&target.key).filter(|found| found.life.record.end.is_none());
                open.map(|found| [vec![found.owner()], self.asks_by_priority(&target.key)].concat())
                    .unwrap_or_default()
            }
            _ => Vec::new(),
        };
        for owner in owners {
            self.refresh_wait(&owner);
            if let Some(slot) = self.first_growth(&owner) {
                self.refresh_growth(&owner, slot);
            }
            if self.reason(&owner).is_some_and(|reason| reason.code != ReasonCode::AwaitingMaster) {
                return;
            }
        }
    }

    pub(super) fn asks_by_priority(&self, key: &Key) -> Vec<Owner> {
        let mut asks: Vec<_> = self.asks_in(key).collect();
        asks.sort_by_key(|ask| (std::cmp::Reverse(ask.stored.spec.terms.priority), ask.stored.meta.created));
        asks.into_iter().map(|ask| ask.owner()).collect()
    }

    /// Why the source waits.
    pub(super) fn reason(&self, owner: &Owner) -> Option<Reason> {
        let wait = &self.source_of(owner)?.wait;
        let first = (owner.uid.clone(), Slot { index: 0, try_number: 0 });
        let stall = self
            .stalls
            .range(first..)
            .next()
            .filter(|((uid, _), _)| *uid == owner.uid)
            .map(|(_, stall)| Reason::new(ReasonCode::PodCannotStart, stall));
        stall
            .or(self.why_not_bound(owner))
            .or(self.source_of(owner)?.obstacle.clone())
            .or(wait.as_ref().map(Reason::from))
            .or_else(|| self.why_not_grown(owner))
    }

    pub(super) fn refresh_wait(&mut self, owner: &Owner) -> Option<Wait> {
        let demand = self.source(owner)?.0.demand;
        let wait = demand.and_then(|demand| {
            self.scheduler.catch_up(self.now);
            self.scheduler.why(demand, self.now)
        });
        if matches!(
            wait,
            Some(Wait::OverMaximum { .. } | Wait::NoNodeFits { cause: NoFit::TooLarge { .. }, .. })
        ) {
            self.doubt_shape(owner);
        }
        if std::mem::replace(&mut self.source(owner)?.0.wait, wait.clone()) != wait {
            self.plan_reason(owner);
        }
        wait
    }

    /// Plans a write of the statuses that show why the source waits.
    pub(super) fn plan_reason(&mut self, owner: &Owner) {
        self.plan_status(owner.target.clone(), Urgency::Report);
        if let Some(application) = self.application_key(owner) {
            self.plan_status(application.of(Kind::Application), Urgency::Report);
        }
    }
}
