//! What would unblock an application, for each reason in `docs/reasons.md`.

pub fn remedy(reason: &str, name: &str, queue: &str) -> Option<String> {
    let elsewhere = format!("`bobbin move {name} QUEUE`");
    Some(match reason {
        "Suspended" => format!("Set spec.suspend to false: `kubectl edit bapp {name}`."),
        "QueueNotFound" => format!("Have the queue made, or name a leaf that exists: {elsewhere}. `bobbin queues --mine` lists those open to you."),
        "QueueStopped" => format!("Have the queue's state set to Running, or {elsewhere}."),
        "AccessDenied" => format!("Submit it again with a listed spec.user or spec.groups, have the list widened, or {elsewhere}."),
        "AwaitingReservation" => "Nothing: it starts with the slot. To run now with no guarantee, remove spec.reservation.".into(),
        "ReservationNotFound" | "ReservationRefused" => "Apply or edit the reservation, as `bobbin reservations -o wide` suggests, or remove spec.reservation.".into(),
        "ReservationMismatch" => "Submit it in the reservation's queue and partition, or remove spec.reservation.".into(),
        "MaxRunningApplications" => format!("Wait, go first with `bobbin priority {name} NUMBER`, or have maxRunningApplications of {queue} raised."),
        "QueueLimit" => format!("Wait, have maxCapacity of {queue} raised, or {elsewhere}."),
        "UserLimit" => format!("Wait for that user's containers to end, have userLimit of {queue} raised, or {elsewhere}."),
        "MasterLimit" => format!("Wait for a master to end, have maxMasterPercent of {queue} raised, or {elsewhere}."),
        "PartitionNotAccessible" => format!("Have the partition added to {queue} and the queues above it, or {elsewhere}."),
        "NoNodeFits" | "GangWait" => "Add nodes that suit it, or submit it again with smaller or fewer demands. If nodes are only full, wait.".into(),
        "Blacklisted" => "Wait for room on a node where its master has not failed.".into(),
        "AwaitingPreemption" => "Nothing: the room is being taken back, which takes the notice and a grace period.".into(),
        "LocalityWait" | "AwaitingTermination" | "MasterBackOff" => "Nothing: this passes by itself.".into(),
        "PodCannotStart" => "Make what is missing, or submit it again with a corrected template.".into(),
        "PodRefused" | "AskRefused" => "A quota passes by itself. Otherwise delete it, correct it and apply it again.".into(),
        "Unsupported" | "OutsideAllowedRange" => "Delete it, change what the message names, and apply it again.".into(),
        "ProfileNotFound" => "Use a profile that `bobbin cluster` lists, or have this one added.".into(),
        "AwaitingVolume" => "Make the claim or a volume for it. `kubectl describe pvc` shows its Events.".into(),
        "SchedulingGated" => "Have its pods' scheduling gates lifted.".into(),
        "MaxRunning" => "Wait, or raise the ask's maxRunning.".into(),
        "NothingAsked" => "Scale an ask up: `kubectl scale ask NAME --replicas=COUNT`.".into(),
        "NoMemberFits" => "Have what the message names made in a member. `kubectl get bmc -o wide` shows the members.".into(),
        "AwaitingHome" => "Nothing, unless the message names something that waits: the router goes on by itself.".into(),
        "MemberUnreachable" => "Wait for the member. If it is gone for good, an admin sets its spec.state to Lost.".into(),
        "EditRefused" => "Undo the edit, or have the member allow it.".into(),
        "TooManyAsks" => "Delete its asks that have ended.".into(),
        _ => return None,
    })
}
