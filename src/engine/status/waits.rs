//! The one reason that a status gives for waiting, from the reasons of all its parts, and the time under each reason.

use super::StatusInputs;
use crate::api::{Condition, Seconds, Time};
use crate::engine::demands::DemandKey;
use crate::engine::workloads::Application;
use crate::model::{Owner, Reason, ReasonCode, millis, time, waited_until};
use crate::scheduler::{Millis, Wait};

/// What a stored status says of its waits.
pub struct StoredWaits<'a> {
    pub conditions: &'a [Condition],
    pub waited: &'a Seconds,
    pub since: Option<&'a Time>,
    /// The object's creation, if this is its first status.
    pub unseen_since: Option<Millis>,
}

impl StoredWaits<'_> {
    /// `waited` and `waitingSince` for a status with these conditions. They follow from the stored status alone, so
    /// each wait is added by the one write that ends it.
    pub fn next(&self, conditions: &[Condition], now: Millis) -> (Seconds, Option<Time>) {
        let is_wait = |condition: &&Condition| condition.type_ == "Waiting";
        // A status of an earlier release has only the condition's time.
        let before = (self.conditions.iter().find(is_wait))
            .map(|wait| (wait.reason.as_str(), millis(self.since.unwrap_or(&wait.last_transition_time))));
        match (before, conditions.iter().find(is_wait)) {
            (Some((reason, since)), Some(next)) if next.reason == reason => {
                (self.waited.clone(), Some(time(since)))
            }
            (_, next) => {
                // A clock that has been set back must not count a second twice.
                let since = self.unseen_since.unwrap_or(before.map_or(now, |(_, since)| since.max(now)));
                (waited_until(self.waited, before, now), next.map(|_| time(since)))
            }
        }
    }
}

impl StatusInputs<'_> {
    /// Why an ask or a master waits.
    pub fn source_reason(self, owner: &Owner) -> Option<Reason> {
        let stall =
            self.cache.pods.stall_of(owner).map(|stall| Reason::new(ReasonCode::PodCannotStart, stall));
        stall
            .or_else(|| self.volume_reason(owner))
            .or_else(|| self.demands.of_source(owner)?.reason())
            .or_else(|| self.growth_reason(owner))
    }

    /// The source's reason, if it is one to show as its application's. The master's own explains an ask that awaits it.
    pub fn notable_reason(self, owner: &Owner) -> Option<Reason> {
        self.source_reason(owner).filter(|reason| reason.code != ReasonCode::AwaitingMaster)
    }

    /// The application's own reason, else its master's, else its first waiting ask's.
    pub(super) fn application_reason(self, application: &Application) -> Option<Reason> {
        let (key, workloads) = (&application.stored.meta.key, &self.cache.workloads);
        let is_idle = || application.has_asks_only() && workloads.asks_for_nothing(key);
        (application.admission.obstacle.clone())
            .or_else(|| self.source_reason(&application.owner()))
            .or_else(|| application.inline.trouble.clone())
            .or_else(|| {
                is_idle().then(|| Reason::new(ReasonCode::NothingAsked, "Every ask has a count of 0."))
            })
            .or_else(|| self.group_reason(application))
            .or_else(|| workloads.sources_in(key).iter().find_map(|source| self.notable_reason(source)))
    }

    /// The reason of a group's master, else of its oldest waiting pod.
    fn group_reason(self, application: &Application) -> Option<Reason> {
        let key = &application.stored.meta.key;
        let group = self.cache.groups.get(key).filter(|_| application.takes_plain_pods())?;
        let waiting = group.batches.iter().filter_map(|(batch, pods)| {
            let demand = self.demands.get(&DemandKey::Batch(key.clone(), batch.clone()))?;
            (demand.obstacle.is_some() || demand.wait.is_some())
                .then_some(((!batch.role.is_master, pods.first()), demand))
        });
        waiting.min_by_key(|(order, _)| *order)?.1.reason()
    }

    /// Why a container that has its room cannot have its pod bound.
    fn volume_reason(self, owner: &Owner) -> Option<Reason> {
        self.launcher
            .spares()
            .get(&owner.uid)?
            .iter()
            .find_map(|pod| self.launcher.unbound(pod)?.volume_wait().cloned())
    }

    fn growth_reason(self, owner: &Owner) -> Option<Reason> {
        let slot = self.resizes.first_in_line(owner)?;
        let Reason { code, message } =
            match self.demands.get(&DemandKey::Growth(owner.clone(), slot))?.wait.as_ref()? {
                Wait::NoNodeFits { .. } => Reason::new(ReasonCode::NoNodeFits, "Its node has no room."),
                wait => Reason::from(wait),
            };
        let who = if owner.is_ask() { format!("Container {}", slot.index) } else { "The master".into() };
        Some(Reason { code, message: format!("{who} waits to grow. {message}") })
    }
}
