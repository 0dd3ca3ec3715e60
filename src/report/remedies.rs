//! What would unblock an application, for each reason in `docs/reference/reasons.md`.

use crate::model::{HELD, PROTECTED_BY, ReasonCode, WITHHELD};

/// For each setting that can protect a borrower, the change that ends that.
const UNPROTECTING: [(&str, &str); 4] = [
    ("preemption.enabled", "preemption.enabled set to true in the SchedulerConfig"),
    ("preemption.preemptible", "preemption.preemptible set to true for the borrower's queue"),
    ("preemption.oversized", "preemption.oversized set to Take for the borrower's queue"),
    ("preemption.minimumRuntime", "preemption.minimumRuntime lowered for the borrower's queue"),
];

/// `None` unless the message of a wait names a protected borrower.
pub fn remedy_for_withheld(reason: &str, message: &str, queue: &str) -> Option<String> {
    let (_, settings) = message.split_once(WITHHELD)?.1.split_once(PROTECTED_BY)?;
    let changes: Vec<&str> = UNPROTECTING
        .iter()
        .filter(|(setting, _)| settings.contains(setting))
        .map(|(_, change)| *change)
        .collect();
    let at_maximum = (ReasonCode::from(reason) == ReasonCode::QueueLimit)
        .then(|| format!(" Or have maxCapacity of {queue} raised."));
    Some(format!("Wait, or have {}.{}", changes.join(", and "), at_maximum.unwrap_or_default()))
}

/// `None` unless the message of a wait says that there is room, which is held for another.
pub fn remedy_for_held(message: &str) -> Option<String> {
    let remedy = "Wait for the work that is ahead in line, or set a timeLimit by which it would end before that starts.";
    message.contains(HELD).then(|| remedy.into())
}

/// For one that lacks only room, which is expected to come.
pub fn remedy_while_expected(reason: &str) -> Option<String> {
    let is_for_room = matches!(ReasonCode::from(reason), ReasonCode::NoNodeFits | ReasonCode::GangWait);
    is_for_room.then(|| "Wait. It could start sooner with more nodes, or if it asked for less.".into())
}

pub fn remedy(reason: &str, name: &str, queue: &str) -> Option<String> {
    let elsewhere = format!("`bobbin move {name} QUEUE`");
    Some(match ReasonCode::from(reason) {
        ReasonCode::Suspended => format!("Set spec.suspend to false: `kubectl edit bapp {name}`."),
        ReasonCode::QueueNotFound => format!("Have the queue made, or name a leaf that exists: {elsewhere}. `bobbin queues --mine` lists those open to you."),
        ReasonCode::QueueStopped => format!("Have the queue's state set to Running, or {elsewhere}."),
        ReasonCode::AccessDenied => format!("Submit it again with a listed spec.user or spec.groups, have the list widened, or {elsewhere}."),
        ReasonCode::AwaitingReservation => "Nothing: it starts with the slot. To run now with no guarantee, remove spec.reservation.".into(),
        ReasonCode::ReservationNotFound | ReasonCode::ReservationRefused => "Apply or edit the reservation, as `bobbin reservations -o wide` suggests, or remove spec.reservation.".into(),
        ReasonCode::ReservationMismatch => "Submit it in the reservation's queue and partition, or remove spec.reservation.".into(),
        ReasonCode::MaxRunningApplications => format!("Wait, go first with `bobbin priority {name} NUMBER`, or have maxRunningApplications of {queue} raised."),
        ReasonCode::MaxRunningPerUser => "Wait for another of that user's applications to end, or have the limit raised in the queue that the message names.".into(),
        ReasonCode::QueueLimit => format!("Wait, have maxCapacity of {queue} raised, or {elsewhere}."),
        ReasonCode::UserLimit => format!("Wait for that user's containers to end, have userLimit of {queue} raised, or {elsewhere}."),
        ReasonCode::MasterLimit => format!("Wait for a master to end, have maxMasterPercent of {queue} raised, or {elsewhere}."),
        ReasonCode::PartitionNotAccessible => format!("Have the partition added to {queue} and the queues above it, or {elsewhere}."),
        ReasonCode::NoNodeFits | ReasonCode::GangWait => "Add nodes that suit it, or submit it again with smaller or fewer demands. If nodes are only full, wait.".into(),
        ReasonCode::Blacklisted => "Wait for room on a node where it has not failed.".into(),
        ReasonCode::AwaitingPreemption => "Nothing: the room is being taken back, which takes the notice and a grace period.".into(),
        ReasonCode::LocalityWait | ReasonCode::AwaitingTermination | ReasonCode::MasterBackOff | ReasonCode::ContainerBackOff => "Nothing: this passes by itself.".into(),
        ReasonCode::PodCannotStart => "Make what is missing, or submit it again with a corrected template.".into(),
        ReasonCode::PodRefused | ReasonCode::AskRefused => "A quota passes by itself. Otherwise delete it, correct it and apply it again.".into(),
        ReasonCode::Unsupported => "Delete it, change what the message names, and apply it again.".into(),
        ReasonCode::OutsideAllowedRange => format!("Apply it again with smaller containers, or have the limit raised. If it is the queue's, {elsewhere}."),
        ReasonCode::PodGroupNotFound => "Make the PodGroup. If it exists, the operator lacks the right to list its kind.".into(),
        ReasonCode::ProfileNotFound => "Use a profile that `bobbin cluster` lists, or have this one added.".into(),
        ReasonCode::AwaitingVolume => "Make the claim or a volume for it. `kubectl describe pvc` shows its Events.".into(),
        ReasonCode::AwaitingClaim => "Make the claim or template that is missing. Otherwise `kubectl describe resourceclaim` shows what its driver says.".into(),
        ReasonCode::DeviceClassNotFound => "Name a class that `kubectl get deviceclasses` lists, or have its driver installed.".into(),
        ReasonCode::InvalidSelector => "Correct the selector. Test for an attribute that some devices lack with has(), and compare quantities with compareTo().".into(),
        ReasonCode::PoolIncomplete => "Have the pool's driver looked at. `kubectl get resourceslices` shows what it has published.".into(),
        ReasonCode::SchedulingGated => "Have its pods' scheduling gates lifted.".into(),
        ReasonCode::MaxRunning => "Wait, or raise the ask's maxRunning.".into(),
        ReasonCode::NothingAsked => "Scale an ask up: `kubectl scale ask NAME --replicas=COUNT`.".into(),
        ReasonCode::NoMemberFits => "Have what the message names made in a member. `kubectl get bmc -o wide` shows the members.".into(),
        ReasonCode::AwaitingHome => "Nothing, unless the message names something that waits: the router goes on by itself.".into(),
        ReasonCode::MemberUnreachable => "Wait for the member. If it is gone for good, an admin sets its spec.state to Lost.".into(),
        ReasonCode::EditRefused => "Undo the edit, or have the member allow it.".into(),
        ReasonCode::TooManyAsks => "Delete its asks that have ended.".into(),
        _ => return None,
    })
}
