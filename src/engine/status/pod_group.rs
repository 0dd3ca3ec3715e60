//! A PodGroup's status, in the words of its own kind. Some operators make no pod until Volcano's is `Inqueue`.

use serde_json::{Value, json};

use super::{StatusInputs, StatusUpdate, Statuses};
use crate::engine::context::Context;
use crate::engine::groups::MemberTally;
use crate::model::{
    Disruption, Kind, Owner, PodGroup, PodGroupCondition, PodGroupName, PodGroupStatus, Reply, Revision,
    Target, Verb, time,
};
use crate::scheduler::Millis;

const INITIALLY_SCHEDULED: &str = "PodGroupInitiallyScheduled";
const DISRUPTION_TARGET: &str = "DisruptionTarget";

/// How the status of one of Bobbin's PodGroups is written. Volcano's CRD has a status subresource in some releases, and not in others.
#[derive(Debug, Default)]
pub(super) struct PodGroupWriter {
    is_inline: bool,
    /// How many writes in a row have changed nothing, and at which revision.
    misses: (u8, Revision),
}

/// How far a PodGroup's pods have got.
#[derive(Default)]
struct PodGroupProgress {
    tally: MemberTally,
    /// Why they wait.
    message: String,
    has_notice: bool,
}

impl Statuses {
    pub(super) fn pod_group_update<'a>(
        &mut self,
        target: &Target,
        inputs: StatusInputs<'a>,
        cx: &Context,
    ) -> Option<StatusUpdate<'a>> {
        let (meta, object) = inputs.cache.cluster.pod_group(target)?;
        let progress = PodGroupProgress::of(target, inputs);
        // One that none of Bobbin's pods has named is another scheduler's, unless Bobbin has taken Volcano's place.
        let is_own = progress.tally.all > 0
            || self.pod_groups.contains_key(target)
            || (target.kind == Kind::VolcanoGroup && inputs.cache.cluster.settings().answers_to("volcano"));
        if !is_own || self.pod_groups.entry(target.clone()).or_default().misses == (2, meta.revision) {
            return None;
        }
        StatusUpdate::between(meta, &object.status, &progress.status(target.kind, object, cx.now), Vec::new)
    }

    /// The request that stores the status in `object`.
    pub(super) fn verb_for(&self, target: &Target, mut object: Value) -> Verb {
        if !self.pod_groups.get(target).is_some_and(|writer| writer.is_inline) {
            return Verb::PutStatus(object);
        }
        // What is left out of a patch would stay.
        let fields = ["phase", "conditions", "running", "succeeded", "failed"];
        let status: Value = fields.into_iter().map(|field| (field, object["status"][field].take())).collect();
        Verb::MergePatch(json!({"metadata": object["metadata"].take(), "status": status}))
    }

    /// `unchanged_at` is the PodGroup's revision, if the write has left that as it was.
    pub fn note_pod_group_reply(&mut self, target: &Target, reply: &Reply, unchanged_at: Option<Revision>) {
        let has_missed = matches!(reply, Reply::Done(_))
            || reply.is_refusal(Reply::NOT_FOUND)
            || reply.is_refusal(Reply::MISDIRECTED);
        if let Some((writer, revision)) =
            self.pod_groups.get_mut(target).zip(unchanged_at).filter(|_| has_missed)
        {
            writer.misses = (if writer.misses.1 == revision { writer.misses.0 + 1 } else { 1 }, revision);
            writer.is_inline = !writer.is_inline && target.kind == Kind::VolcanoGroup;
        }
    }

    pub fn forget_pod_group(&mut self, target: &Target) {
        self.pod_groups.remove(target);
    }
}

impl PodGroupProgress {
    fn of(target: &Target, inputs: StatusInputs) -> Self {
        let (mut progress, name) =
            (Self::default(), PodGroupName { kind: target.kind, name: target.key.name.clone() });
        for (key, group) in inputs.cache.groups.naming(target) {
            let Some(named) = group.pod_groups.get(&name) else { continue };
            progress.tally += named.tally;
            progress.has_notice |= !inputs.cache.pods.notices_of(&Owner::of_group(key)).is_empty();
            if named.tally.waiting > 0 {
                progress.message = match group.host(key, &inputs.cache.workloads) {
                    Ok(application) => application.stored.status.message.clone(),
                    Err(reason) => reason.message,
                };
            }
        }
        progress
    }

    fn status(&self, kind: Kind, object: &PodGroup, now: Millis) -> PodGroupStatus {
        let (MemberTally { all, waiting, running, succeeded, failed }, stored) = (self.tally, &object.status);
        let least = object.min_member.max(1);
        let (is_met, is_over) = (running + succeeded >= least, all > 0 && waiting + running == 0);
        let condition = |name: &str, holds: bool, reason: &str, message: &str| {
            let status = if holds { "True" } else { "False" };
            let before = stored.conditions.iter().find(|each| each.r#type == name && each.status == status);
            PodGroupCondition {
                r#type: name.into(),
                status: status.into(),
                reason: reason.into(),
                message: message.into(),
                last_transition_time: before
                    .and_then(|before| before.last_transition_time.clone())
                    .or(Some(time(now))),
            }
        };
        let is_waiting = !is_met && !self.message.is_empty();
        let counted = |phase: &str, conditions| PodGroupStatus {
            phase: phase.into(),
            conditions,
            running,
            succeeded,
            failed,
        };
        match kind {
            // Its pods have been cleared away.
            _ if all == 0 && matches!(stored.phase.as_str(), "Completed" | "Finished" | "Failed") => {
                stored.clone()
            }
            Kind::VolcanoGroup if is_met || (is_over && succeeded + failed >= least) => counted(
                if is_over { "Completed" } else { "Running" },
                vec![condition("Scheduled", true, "Scheduled", "")],
            ),
            Kind::VolcanoGroup => {
                let waits =
                    is_waiting.then(|| condition("Unschedulable", true, "NotEnoughResources", &self.message));
                counted("Inqueue", Vec::from_iter(waits))
            }
            Kind::PluginsGroup => counted(
                match () {
                    _ if is_over && is_met => "Finished",
                    _ if !is_met && waiting == 0 && failed > 0 => "Failed",
                    _ if is_met => "Running",
                    _ if waiting + running + succeeded >= least => "Scheduling",
                    _ => "Pending",
                },
                Vec::new(),
            ),
            _ => {
                let is_own = |each: &&PodGroupCondition| {
                    [INITIALLY_SCHEDULED, DISRUPTION_TARGET].contains(&each.r#type.as_str())
                };
                let mut conditions: Vec<PodGroupCondition> =
                    stored.conditions.iter().filter(|each| !is_own(each)).cloned().collect();
                let scheduled = stored
                    .conditions
                    .iter()
                    .find(|each| each.r#type == INITIALLY_SCHEDULED && each.status == "True");
                conditions.extend(match scheduled {
                    Some(scheduled) => Some(scheduled.clone()),
                    None if is_met => Some(condition(INITIALLY_SCHEDULED, true, "Scheduled", "")),
                    None => is_waiting
                        .then(|| condition(INITIALLY_SCHEDULED, false, "Unschedulable", &self.message)),
                });
                let is_target = self.has_notice && object.disruption == Disruption::All;
                conditions.extend(
                    is_target.then(|| condition(DISRUPTION_TARGET, true, "PreemptionByScheduler", "")),
                );
                PodGroupStatus { conditions, ..PodGroupStatus::default() }
            }
        }
    }
}
