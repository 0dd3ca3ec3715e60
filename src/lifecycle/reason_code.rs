//! The one word that a status or a condition gives as its reason.

use strum::{Display, EnumString};

/// Each is written as its name. `docs/reference/reasons.md` says what they mean to users.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Display, EnumString)]
pub enum ReasonCode {
    #[default]
    #[strum(serialize = "")]
    None,

    // Why something waits.
    AccessDenied,
    ApplicationNotFound,
    ApplicationRefused,
    AskRefused,
    AwaitingClaim,
    AwaitingMaster,
    AwaitingPreemption,
    AwaitingReservation,
    AwaitingTermination,
    AwaitingVolume,
    Blacklisted,
    ContainerBackOff,
    DeviceClassNotFound,
    GangWait,
    InvalidAnnotation,
    InvalidSelector,
    LocalityWait,
    MasterBackOff,
    MasterLimit,
    MaxRunning,
    MaxRunningApplications,
    MaxRunningPerUser,
    NoNodeFits,
    NothingAsked,
    OutsideAllowedRange,
    PartitionNotAccessible,
    PodCannotStart,
    PodGroupNotFound,
    PodRefused,
    PoolIncomplete,
    ProfileNotFound,
    QueueLimit,
    QueueNotFound,
    QueueStopped,
    ReservationMismatch,
    ReservationNotFound,
    ReservationRefused,
    SchedulingGated,
    Suspended,
    TooManyAsks,
    Unschedulable,
    Unsupported,
    UserLimit,

    // Why an application or an ask has ended.
    ApplicationOver,
    ContainersFailed,
    ContainersSucceeded,
    JobComplete,
    JobFailed,
    Killed,
    LifetimeExceeded,
    LivenessTimeout,
    MasterFailed,
    MasterSucceeded,
    MaxFailed,
    PlacementRejected,
    QueueFull,
    Reported,
    TimeLimit,

    // Why an edit was not carried out. The last four are spelt as in YARN.
    PlacementRule,
    ServiceRefused,
    #[strum(serialize = "INVALID_CONTAINER_ID")]
    InvalidContainerId,
    #[strum(serialize = "UPDATE_OUTSTANDING_ERROR")]
    UpdateOutstanding,
    #[strum(serialize = "RESOURCE_OUTSIDE_ALLOWED_RANGE")]
    ResizeOutsideRange,
    #[strum(serialize = "RESIZE_NOT_POSSIBLE")]
    ResizeNotPossible,

    // A reservation's verdict.
    AverageLimit,
    Booked,
    GaveWay,
    Invalid,
    NoRoom,
    NotReservable,
    OverGuarantee,
    PeakLimit,
    TooIntricate,

    // The conditions of queues and of the SchedulerConfig.
    Applied,
    InTree,
    NotALeaf,
    Overclaimed,
    TooManyQueues,

    // The router's reasons.
    AwaitingHome,
    CopyDeleted,
    EditRefused,
    InEffect,
    MemberLost,
    MemberNotFound,
    MemberUnreachable,
    NoMemberFits,
    Reachable,
    Rejected,
    Unreachable,
    Unresponsive,
    Unroutable,

    /// A stored word that this release does not write, such as another scheduler's. It is kept as it is.
    #[strum(default)]
    Other(String),
}

impl ReasonCode {
    /// Whether the application was turned away for good as it arrived.
    pub fn is_rejection(&self) -> bool {
        matches!(self, Self::QueueFull | Self::PlacementRejected)
    }

    /// Whether a pending application that gives this reason has its place in its queue.
    pub fn keeps_place(&self) -> bool {
        matches!(
            self,
            Self::Suspended
                | Self::AwaitingReservation
                | Self::MaxRunningApplications
                | Self::MaxRunningPerUser
        )
    }
}

#[cfg(test)]
mod tests {
    use super::ReasonCode;

    #[test]
    fn any_stored_word_is_written_back_as_it_was_read() {
        for (word, code) in [
            ("", ReasonCode::None),
            ("QueueFull", ReasonCode::QueueFull),
            ("RESIZE_NOT_POSSIBLE", ReasonCode::ResizeNotPossible),
            ("SchedulerError", ReasonCode::Other("SchedulerError".into())),
        ] {
            assert_eq!((ReasonCode::from(word), code.to_string()), (code, word.into()));
        }
    }
}
