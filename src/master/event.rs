//! What a master is told.

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use crate::api::{ContainerEnding, ResourceList, Time, keys};

/// Asks go by the name given to [`Master::ask`](super::Master::ask).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A container that ends at once may never be seen to start.
    Started(Container),
    /// Each container has exactly one with a final outcome, unless its ask ends first. `details` is `None`
    /// if they were lost, or if it was released before it had a pod.
    #[non_exhaustive]
    Ended {
        ask: String,
        index: u32,
        outcome: Outcome,
        details: Option<ContainerEnding>,
    },
    /// More endings came at once, or while the master was away, than a status keeps. The final ones
    /// among them follow without details.
    #[non_exhaustive]
    DetailsLost {
        ask: String,
        endings: u64,
    },
    /// Nothing more of it will run, unless its count is raised.
    #[non_exhaustive]
    AskEnded {
        ask: String,
        succeeded: u32,
        failed: u32,
        released: u32,
    },
    /// Why containers of the ask wait. It comes again when the reason changes.
    #[non_exhaustive]
    Waiting {
        ask: String,
        reason: String,
        message: String,
    },
    /// `None` withdraws an earlier notice.
    #[non_exhaustive]
    PreemptionNotice {
        ask: String,
        index: u32,
        preempt_at: Option<Time>,
    },
    /// The same for the master itself.
    #[non_exhaustive]
    MasterPreemptionNotice {
        preempt_at: Option<Time>,
    },
    PriorityChanged(i32),
    /// The kubelet has given the container these requests.
    #[non_exhaustive]
    Resized {
        ask: String,
        index: u32,
        resources: ResourceList,
    },
    #[non_exhaustive]
    ResizeRefused {
        ask: String,
        index: i64,
        reason: String,
        message: String,
    },
    /// An edit of the application, such as a resize of the master, cannot be carried out.
    #[non_exhaustive]
    UpdateRefused {
        field: String,
        reason: String,
        message: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    Succeeded,
    /// With no retry left.
    Failed,
    Released,
    /// It was lost, preempted or stopped, or has a retry left. Bobbin asks for it again by itself.
    RunsAgain,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Container {
    pub ask: String,
    pub index: u32,
    pub pod: String,
    pub node: String,
    /// The attempt in which it was granted.
    pub attempt: u32,
}

impl Container {
    /// `None` for a pod that has ended or is stopping.
    pub(super) fn of(pod: &Pod, application: &str) -> Option<Self> {
        let phase = pod.status.as_ref()?.phase.as_deref()?;
        if !matches!(phase, "Pending" | "Running") || pod.metadata.deletion_timestamp.is_some() {
            return None;
        }
        let number = |label: &str| pod.labels().get(label)?.parse().ok();
        Some(Self {
            ask: short_name(pod.labels().get(keys::ASK)?, application),
            index: number(keys::INDEX)?,
            pod: pod.name_any(),
            node: pod.spec.as_ref()?.node_name.clone()?,
            attempt: number(keys::ATTEMPT)?,
        })
    }
}

/// An ask that was applied under any other name goes by that.
pub(super) fn short_name(ask: &str, application: &str) -> String {
    ask.strip_prefix(application).and_then(|rest| rest.strip_prefix('-')).unwrap_or(ask).into()
}
