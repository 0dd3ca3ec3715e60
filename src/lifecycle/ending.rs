//! How a container can end, and what each ending costs.

const MAX_DIAGNOSTICS_BYTES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Succeeded,
    Exited(i32),
    /// The node may be to blame: a runtime or device error, or a start that timed out.
    CouldNotStart,
    /// The container would fare no better elsewhere: a bad image, a missing Secret, its own deadline.
    Unrunnable,
    OutOfMemory,
    StorageLimit,
    Lost,
    /// Lost to its kubelet, for want of memory or at shutdown.
    Evicted,
    DiskPressure,
    Preempted,
    Released,
    Stopped,
    ApplicationOver,
    /// The pod never got as far as running anything.
    TurnedAway,
}

impl Cause {
    /// YARN's container exit status.
    pub fn exit_status(self) -> Option<i32> {
        Some(match self {
            Self::Succeeded => 0,
            Self::Exited(code) => code,
            Self::CouldNotStart | Self::Unrunnable => -1000,
            Self::Lost | Self::Evicted => -100,
            Self::DiskPressure => -101,
            Self::Preempted => -102,
            Self::StorageLimit => -103,
            Self::OutOfMemory => -104,
            Self::Released => -105,
            Self::Stopped => -106,
            Self::ApplicationOver => -107,
            Self::TurnedAway => return None,
        })
    }

    /// Whether the ending uses an attempt or a retry.
    pub fn is_failure(self) -> bool {
        self.blacklists() || matches!(self, Self::Unrunnable | Self::OutOfMemory | Self::StorageLimit)
    }

    /// Whether something other than the container itself, or its owner's wish, ended it.
    pub fn is_disruption(self) -> bool {
        self.is_rejection() || matches!(self, Self::Lost | Self::Preempted)
    }

    /// Whether the node would not keep the pod, and may well do the same again.
    pub fn is_rejection(self) -> bool {
        matches!(self, Self::Evicted | Self::DiskPressure | Self::TurnedAway)
    }

    /// Whether a master that ends this way avoids the node afterwards.
    pub fn blacklists(self) -> bool {
        matches!(self, Self::Exited(_) | Self::CouldNotStart)
    }
}

/// What a stored exit status says of an ending, whose cause is not stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitClass {
    /// The container succeeded, or was stopped at its owner's wish.
    Intended,
    /// The container was lost, evicted or preempted.
    Disrupted,
    Failed,
}

impl ExitClass {
    pub fn of(exit_status: i32) -> Self {
        match exit_status {
            0 | -107..=-105 => Self::Intended,
            -102..=-100 => Self::Disrupted,
            _ => Self::Failed,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    pub cause: Cause,
    pub diagnostics: String,
}

impl Ending {
    pub fn new(cause: Cause, diagnostics: &str) -> Self {
        Self { cause, diagnostics: clipped(diagnostics) }
    }

    /// The ending of a pod that someone else deleted.
    pub fn deleted() -> Self {
        Self::new(Cause::Lost, "The pod was deleted.")
    }
}

/// Keeps text from a pod or the API server short enough for a status or an Event.
pub fn clipped(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MAX_DIAGNOSTICS_BYTES)];
    if kept.len() < text.len() { format!("{kept}...") } else { kept.into() }
}
