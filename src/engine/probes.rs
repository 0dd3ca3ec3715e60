//! A probe is a dry run of a source's pod. It shows what admission makes of the template, or why it is refused.
//! A source whose pods are refused is granted nothing until, after a pause, another probe passes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cache::Cache;
use super::context::Context;
use super::outbox::{Purpose, Task};
use super::workloads::Workloads;
use crate::model::{Key, Kind, Owner, PodShape, Reason, ReasonCode, Recipe, Reply, Verb};
use crate::scheduler::{Millis, Name, Resources};
use crate::timers::back_off;

/// The most that a template may take as JSON. A larger one could leave an object no room for its status.
const MAX_TEMPLATE_BYTES: usize = 256 << 10;

/// The first wait before a shape that cannot run is probed again. It doubles each time, to about an hour.
const SHAPE_RECHECK: Millis = 30_000;

/// The least time between the retries of one namespace's refused sources, however many there are.
const RETRY_GAP: Millis = 100;

/// The pause after a gang's rollback doubles from the one to the other, since each try starts and kills pods.
const FIRST_ROLLBACK_PAUSE: Millis = 5_000;
const LONGEST_ROLLBACK_PAUSE: Millis = 300_000;

#[derive(Debug, Default)]
pub struct Probes {
    sources: FxHashMap<Owner, ProbeState>,
    /// By namespace, when the next of its refused sources may be tried again.
    retry_slots: FxHashMap<Name, Millis>,
}

#[derive(Debug, Default)]
struct ProbeState {
    /// What `shape` and `refusal` are about.
    recipe: Option<Recipe>,
    is_too_large: bool,
    shape: Option<Arc<PodShape>>,
    is_in_flight: bool,
    /// Whether the last probe was lost or put off, which says nothing against the pod.
    is_unanswered: bool,
    refusal: Option<Refusal>,
    /// Refusals since one of the source's pods last ran.
    refusals: u32,
    /// Rollbacks that a refusal has caused since the source's gang last ran whole.
    rollbacks: u32,
    /// Probes of a template whose shape was already known.
    rechecks: u32,
}

#[derive(Debug)]
struct Refusal {
    reason: Reason,
    until: Millis,
}

impl ProbeState {
    fn forget_shape(&mut self) {
        self.shape = None;
        self.refusal = None;
    }

    fn refuse(&mut self, reason: Reason, until: Millis) {
        self.shape = None;
        self.refusal = Some(Refusal { reason, until });
    }
}

impl Probes {
    pub fn shape(&self, owner: &Owner) -> Option<&Arc<PodShape>> {
        self.sources.get(owner)?.shape.as_ref()
    }

    /// The shape of the source's pods. If that is not known, a probe is scheduled, and the error is the last
    /// refusal, if any.
    pub fn require_shape(
        &mut self,
        owner: &Owner,
        cache: &Cache,
        cx: &mut Context,
    ) -> Result<Arc<PodShape>, Option<Reason>> {
        let profiles = &cache.cluster.settings().profiles;
        if let Some(name) = cache.workloads.profile_name(owner).filter(|name| !profiles.contains_key(*name)) {
            let message = format!("The SchedulerConfig has no profile {name}.");
            return Err(Some(Reason::new(ReasonCode::ProfileNotFound, message)));
        }
        let state = self.state(owner, &cache.workloads).ok_or(None)?;
        if std::mem::replace(&mut state.recipe, recipe(owner, cache)) != state.recipe {
            state.forget_shape();
            state.is_too_large =
                state.recipe.as_ref().is_some_and(|(template, _)| template.text().len() > MAX_TEMPLATE_BYTES);
        }
        if state.is_too_large {
            let message = format!(
                "The template is larger than {} KiB. Put its data in a ConfigMap.",
                MAX_TEMPLATE_BYTES >> 10
            );
            return Err(Some(Reason::new(ReasonCode::PodRefused, message)));
        }
        if state.shape.is_none() && !state.is_in_flight {
            let at = state.refusal.as_ref().map_or(cx.now, |refusal| refusal.until);
            cx.outbox.schedule(at, Task::Probe(owner.clone()));
        }
        state.shape.clone().ok_or_else(|| state.refusal.as_ref().map(|refusal| refusal.reason.clone()))
    }

    /// Probes again after a while. What admission made of a template may be why it cannot run, and admission can change.
    pub fn recheck(&self, owner: &Owner, cx: &mut Context) {
        if let Some(state) = self.sources.get(owner).filter(|state| !state.is_in_flight) {
            cx.outbox.schedule(cx.now + (SHAPE_RECHECK << state.rechecks.min(7)), Task::Probe(owner.clone()));
        }
    }

    /// Drops the probe that is scheduled, for a source that waits for nothing.
    pub fn cancel(&self, owner: &Owner, cx: &mut Context) {
        cx.outbox.cancel(&Task::Probe(owner.clone()));
    }

    pub fn send(&mut self, owner: Owner, cache: &Cache, cx: &mut Context) {
        let Some(builder) = cache.workloads.pod_builder(&owner, cache.cluster.settings()) else { return };
        let state = self.sources.entry(owner.clone()).or_default();
        state.is_in_flight = true;
        state.rechecks = state.rechecks.saturating_add(state.shape.is_some().into());
        cx.spend(builder.template.steps());
        let (key, pod) = builder.probe();
        cx.outbox.send(
            key.of(Kind::Pod),
            Verb::DryRun(pod),
            Purpose::Probe { owner, recipe: builder.recipe() },
        );
    }

    /// The error is why the pod was refused, for the caller to pass to [`Self::refuse`].
    pub fn replied(
        &mut self,
        owner: &Owner,
        probed: &Recipe,
        reply: Reply,
        cache: &Cache,
        cx: &mut Context,
    ) -> Result<(), String> {
        cx.worklist.mark(owner.target.clone());
        let Some(state) = self.sources.get_mut(owner) else { return Ok(()) };
        state.is_in_flight = false;
        state.is_unanswered = matches!(reply, Reply::Unknown(_)) || reply.is_put_off();
        let mut shape = match reply {
            _ if recipe(owner, cache).as_ref() != Some(probed) => return Ok(()),
            Reply::Done(pod) => PodShape::of_template(&pod).map_err(|error| error.to_string())?,
            Reply::Refused { message, .. } | Reply::Unknown(message) => return Err(message),
        };
        // An API server that has device claims turned off drops them without a word.
        let (template, _) = probed;
        if template.has_resource_claims && shape.device_claims.is_empty() {
            shape.unsupported = Some("resourceClaims".into());
        }
        state.shape = Some(shape.into());
        state.refusal = None;
        Ok(())
    }

    pub fn any_is_unanswered(&self) -> bool {
        self.sources.values().any(|state| state.is_unanswered)
    }

    /// Has the source probed again if a pod that was made for it is not of the probed size: admission has changed.
    pub fn check_request(&mut self, owner: &Owner, request: &Resources) {
        if let Some(state) = self.sources.get_mut(owner)
            && state.shape.as_ref().is_some_and(|shape| shape.request != *request)
        {
            state.forget_shape();
        }
    }

    /// Stops granting for a pause that grows with each refusal. Returns false if the source stands refused already.
    pub fn refuse(&mut self, owner: &Owner, message: &str, workloads: &Workloads, cx: &mut Context) -> bool {
        let namespace = &owner.target.key.namespace;
        let slot = self.retry_slots.get(namespace).map_or(cx.now, |slot| cx.now.max(*slot));
        let Some(state) = self.state(owner, workloads) else { return false };
        if state.refusal.as_ref().is_some_and(|refusal| refusal.until > cx.now) {
            return false;
        }
        let reason = Reason::new(ReasonCode::PodRefused, without_passing_details(message));
        state.refuse(reason, slot.max(cx.now + back_off(state.refusals)));
        state.refusals = state.refusals.saturating_add(1);
        self.retry_slots.insert(namespace.clone(), slot + RETRY_GAP);
        cx.worklist.mark(owner.target.clone());
        true
    }

    /// Stops granting until then.
    pub fn refuse_until(&mut self, owner: &Owner, reason: Reason, until: Millis, workloads: &Workloads) {
        if let Some(state) = self.state(owner, workloads) {
            state.refuse(reason, until);
        }
    }

    /// Counts a container's short runs in a row as refusals. Returns whether there are enough to call for a pause.
    pub fn count_short_runs(&mut self, owner: &Owner, runs: u32, workloads: &Workloads) -> bool {
        let Some(state) = self.state(owner, workloads).filter(|_| runs >= 3) else { return false };
        state.refusals = state.refusals.max(runs);
        true
    }

    /// One of the source's pods has run, so the next refusal starts from the shortest pause.
    pub fn reset_backoff(&mut self, owner: &Owner) {
        if let Some(state) = self.sources.get_mut(owner) {
            state.refusals = 0;
        }
    }

    /// Puts off the next try of a refused source, whose gang has been rolled back.
    pub fn pause_after_rollback(&mut self, owner: &Owner, cx: &mut Context) {
        let Some(ProbeState { refusal: Some(refusal), rollbacks, .. }) = self.sources.get_mut(owner) else {
            return;
        };
        refusal.until = cx.now + (FIRST_ROLLBACK_PAUSE << (*rollbacks).min(8)).min(LONGEST_ROLLBACK_PAUSE);
        *rollbacks = rollbacks.saturating_add(1);
        self.cancel(owner, cx);
        cx.worklist.mark(owner.target.clone());
    }

    /// Ends the pause after a rollback, since an edit may have made the gang small enough.
    pub fn end_rollback_pause(&mut self, owner: &Owner) {
        if let Some(state) = self.sources.get_mut(owner)
            && std::mem::take(&mut state.rollbacks) > 0
            && let Some(refusal) = &mut state.refusal
        {
            refusal.until = 0;
        }
    }

    pub fn forget_rollbacks_of_whole_gangs(&mut self, application: &Key, workloads: &Workloads) {
        let asks = workloads.asks_in(application);
        let whole =
            asks.filter(|ask| ask.life.min_count.is_none_or(|count| ask.life.containers.running() >= count));
        let master =
            workloads.applications().get(application).filter(|found| found.life.masters.running() > 0);
        for owner in whole.map(|ask| ask.owner()).chain(master.map(|found| found.owner())) {
            if let Some(state) = self.sources.get_mut(&owner) {
                state.rollbacks = 0;
            }
        }
    }

    pub fn forget(&mut self, owner: &Owner) {
        self.sources.remove(owner);
    }

    pub fn forget_past_retries(&mut self, now: Millis) {
        self.retry_slots.retain(|_, slot| *slot > now);
    }

    /// `None` if the owner is gone.
    fn state(&mut self, owner: &Owner, workloads: &Workloads) -> Option<&mut ProbeState> {
        workloads.contains(owner).then(|| self.sources.entry(owner.clone()).or_default())
    }
}

fn recipe(owner: &Owner, cache: &Cache) -> Option<Recipe> {
    cache.workloads.pod_builder(owner, cache.cluster.settings()).map(|builder| builder.recipe())
}

/// Drops the pod's name and a quota's usage, which would change the message at every try.
fn without_passing_details(message: &str) -> String {
    let about_pod = ["pods \"", "Pod \""].iter().any(|start| message.starts_with(start));
    let message = message
        .split_once("\" is ")
        .filter(|_| about_pod)
        .map_or(message.into(), |(_, rest)| format!("The pod is {rest}"));
    match (message.find(", used: "), message.find(", limited: ")) {
        (Some(used), Some(limited)) if used < limited => {
            format!("{}{}", &message[..used], &message[limited..])
        }
        _ => message,
    }
}
