//! Why something waits, in words. Messages quote limits and never usage, so they hold still.

use super::{ReasonCode, quantity, time};
use crate::api::MAX_ASKS;
use crate::lifecycle::clipped;
use crate::scheduler::{
    Clash, DomainFit, Limit, Millis, Mismatch, NoFit, NoLeaf, Outlook, Protection, Resource, Resources, Wait,
    Withheld,
};

/// What a message says before it names a protected borrower.
pub const WITHHELD: &str = "Its guarantee is withheld:";
/// What it then says before the settings that protect the borrower.
pub const PROTECTED_BY: &str = "protected by";
/// What a message says of room that a hold keeps from it.
pub const HELD: &str = "is held for a larger container or gang that is ahead in line.";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reason {
    pub code: ReasonCode,
    pub message: String,
}

impl Reason {
    pub fn new(code: ReasonCode, message: impl AsRef<str>) -> Self {
        Self { code, message: clipped(message.as_ref()) }
    }

    pub fn no_leaf(queue: &str, why: NoLeaf) -> Self {
        let message = match why {
            NoLeaf::Missing => format!("There is no queue {queue}."),
            NoLeaf::MissingAncestor(ancestor) => {
                format!("Queue {queue} has no place in the tree: there is no queue {ancestor}.")
            }
            NoLeaf::HasChildren => {
                format!("Queue {queue} has children, and applications run only in leaves.")
            }
            NoLeaf::MakesChildren => {
                format!(
                    "Queue {queue} makes leaves on demand and is none itself: name a child by its whole path."
                )
            }
            NoLeaf::Ambiguous(one, other) => {
                format!("{queue} could be {one} or {other}: give the whole path.")
            }
        };
        Self::new(ReasonCode::QueueNotFound, message)
    }

    pub fn barred(queue: &str, partition: &str) -> Self {
        Self::new(
            ReasonCode::PartitionNotAccessible,
            format!("Queue {queue} does not list partition {partition} in spec.partitions."),
        )
    }

    pub fn outside_range(resource: &Resource, request: i64, setting: &str, limit: i64) -> Self {
        let (request, limit) = (amount(resource, request), amount(resource, limit));
        Self::new(
            ReasonCode::OutsideAllowedRange,
            format!("A container requests {request}, and {setting} is {limit}."),
        )
    }

    pub fn backing_off(until: Millis) -> Self {
        let message = format!(
            "Its master keeps failing as soon as it is placed. The next attempt is due at {}.",
            time(until).0
        );
        Self::new(ReasonCode::MasterBackOff, message)
    }

    pub fn retry_backing_off(until: Millis) -> Self {
        let message = format!(
            "A container keeps failing as soon as it is placed. The next retry is due at {}.",
            time(until).0
        );
        Self::new(ReasonCode::ContainerBackOff, message)
    }

    /// Adds who has the room that the waiter is guaranteed, if room is what it waits for.
    pub fn withheld_by(self, Withheld { application, queue, protections }: &Withheld) -> Self {
        if !matches!(self.code, ReasonCode::NoNodeFits | ReasonCode::GangWait | ReasonCode::QueueLimit) {
            return self;
        }
        let settings: Vec<String> = protections.iter().map(|each| protection(*each)).collect();
        // A lone pod's application has the pod's name and a slash.
        let (namespace, name) = (&application.namespace, application.name.trim_end_matches('/'));
        let message = format!(
            "{} {WITHHELD} {namespace}/{name} in {queue} has borrowed the room, and is {PROTECTED_BY} {}.",
            self.message,
            settings.join(" and ")
        );
        Self::new(self.code, message)
    }

    /// Adds that waiting is not expected to help.
    pub fn blocked(self) -> Self {
        let why = "No room is held for it, since pods that are not expected to end are in its way: masters, services or \
                   other schedulers' pods.";
        Self::new(self.code, format!("{} {why}", self.message))
    }

    pub fn awaiting_master() -> Self {
        Self::new(ReasonCode::AwaitingMaster, "Its application's master has yet to be placed.")
    }

    pub fn too_many_asks() -> Self {
        let message = format!(
            "An application may have {MAX_ASKS} asks. Delete those that have ended, or raise a count instead."
        );
        Self::new(ReasonCode::TooManyAsks, message)
    }

    pub fn unsupported(field: &str) -> Self {
        Self::new(ReasonCode::Unsupported, format!("Bobbin cannot honour the pod's spec.{field}."))
    }

    pub fn awaiting_volume(message: impl AsRef<str>) -> Self {
        Self::new(ReasonCode::AwaitingVolume, message)
    }

    pub fn awaiting_claim(message: impl AsRef<str>) -> Self {
        Self::new(ReasonCode::AwaitingClaim, message)
    }

    pub fn gated() -> Self {
        Self::new(ReasonCode::SchedulingGated, "Its pod has a scheduling gate.")
    }

    pub fn awaiting_termination() -> Self {
        Self::new(ReasonCode::AwaitingTermination, "Its last pod has yet to stop.")
    }
}

impl From<&Wait> for Reason {
    fn from(wait: &Wait) -> Self {
        match wait {
            Wait::MasterLimit { limit, user } => {
                let whose =
                    user.as_ref().map_or("The masters".into(), |user| format!("The masters of {user}"));
                Self::new(
                    ReasonCode::MasterLimit,
                    format!("{whose} in {} are at their limit of {}.", limit.queue, extent(limit)),
                )
            }
            Wait::AwaitingPreemption => {
                Self::new(ReasonCode::AwaitingPreemption, "Room is being taken back for it.")
            }
            Wait::BehindFirstInLine(queue) => Self::new(
                ReasonCode::QueueLimit,
                format!(
                    "What is left of a user or master limit in {queue} is held for the application that is first in line."
                ),
            ),
            Wait::QueueLimit { limit, is_held: false } => Self::new(
                ReasonCode::QueueLimit,
                format!("{} is at its maximum of {}.", limit.queue, extent(limit)),
            ),
            Wait::QueueLimit { limit, is_held: true } => Self::new(
                ReasonCode::QueueLimit,
                format!("What is left of {}'s maximum of {} {HELD}", limit.queue, extent(limit)),
            ),
            Wait::OverMaximum { need, limit } => Self::new(
                ReasonCode::QueueLimit,
                format!(
                    "A container requests {}, and {} has a maximum of {}.",
                    amount(&limit.resource, *need),
                    limit.queue,
                    extent(limit)
                ),
            ),
            Wait::UserLimit { limit, user } => Self::new(
                ReasonCode::UserLimit,
                format!("In {}, {user} is over the user limit of {}.", limit.queue, extent(limit)),
            ),
            Wait::GangOverUserLimit { limit, user } => Self::new(
                ReasonCode::UserLimit,
                format!(
                    "In {}, the gang would put {user} over the user limit of {}.",
                    limit.queue,
                    extent(limit)
                ),
            ),
            Wait::GangWait { containers, outlook, closest } => {
                Self::new(ReasonCode::GangWait, gang_wait(*containers, outlook, closest.as_ref()))
            }
            Wait::NoSuchLabel(label) => Self::new(
                ReasonCode::NoNodeFits,
                format!(
                    "Its topology requires the label {label}, and no node that it may use has that label."
                ),
            ),
            Wait::Blacklisted => Self::new(
                ReasonCode::Blacklisted,
                "The only nodes with room are those where its master has failed, or its containers keep failing.",
            ),
            Wait::LocalityWait => {
                Self::new(ReasonCode::LocalityWait, "Holding out for a node or rack that locality names.")
            }
            Wait::NoNodeFits { partition, request, cause } => {
                Self::new(ReasonCode::NoNodeFits, no_fit(partition, request, cause))
            }
        }
    }
}

fn protection(protection: Protection) -> String {
    match protection {
        Protection::Disabled => "preemption.enabled: false".into(),
        Protection::NotPreemptible => "preemption.preemptible: false".into(),
        Protection::Oversized => "preemption.oversized: Keep".into(),
        Protection::MinimumRuntime(until) => format!("preemption.minimumRuntime until {}", time(until).0),
    }
}

fn extent(limit: &Limit) -> String {
    format!("{} in partition {}", amount(&limit.resource, limit.amount), limit.partition)
}

fn gang_wait(containers: u32, outlook: &Outlook, closest: Option<&DomainFit>) -> String {
    let in_one = closest.map(|fit| format!(" with one value of {}", fit.label)).unwrap_or_default();
    let best =
        closest.filter(|fit| fit.containers > 0).map(|DomainFit { label, value, containers, amount }| {
            format!(
                " The closest is {label}={value}, which lacks room for {containers} of them: {}.",
                size_of(amount)
            )
        });
    let best = best.unwrap_or_default();
    match outlook {
        Outlook::CouldFit if closest.is_some() => {
            format!("Waiting for room for {containers} containers at once, on nodes{in_one}.{best}")
        }
        Outlook::CouldFit => format!("Waiting for room for {containers} containers at once."),
        Outlook::NodesTooFew => format!(
            "The gang can never fit: the nodes that it may use could not hold {containers} such containers{in_one} even if empty.{best}"
        ),
        Outlook::Quarantined => format!(
            "Some of its nodes are quarantined, and the rest could not hold {containers} such containers{in_one} even if empty.{best}"
        ),
        Outlook::NoCompany => {
            "Its pod affinity is for pods that neither run nor are part of the gang.".into()
        }
        Outlook::GaveUp => format!(
            "The search for a way to fit {containers} containers gave up, though there may be one. It is made again when more room comes free."
        ),
        Outlook::OverFactor(need, limit) => format!(
            "The gang can never fit: it needs {}, and the userLimit.factor of {} allows its user {}.",
            amount(&limit.resource, *need),
            limit.queue,
            extent(limit),
        ),
        Outlook::OverMaximum(need, limit) => format!(
            "The gang can never fit: it needs {}, and {} has a maximum of {}.",
            amount(&limit.resource, *need),
            limit.queue,
            extent(limit),
        ),
    }
}

fn size_of(request: &Resources) -> String {
    let sizes = request.iter().filter(|(resource, _)| *resource != Resource::Pods);
    let sizes: Vec<String> = sizes.map(|(resource, need)| amount(&resource, need)).collect();
    if sizes.is_empty() { "a pod".into() } else { sizes.join(", ") }
}

fn no_fit(partition: &str, request: &Resources, cause: &NoFit) -> String {
    let size = size_of(request);
    match cause {
        NoFit::Mismatched(causes) if causes.is_empty() => format!("Partition {partition} has no nodes."),
        NoFit::Mismatched(causes) => {
            let causes: Vec<String> = causes.iter().map(mismatch).collect();
            format!("Every node in partition {partition} {}.", causes.join(", or "))
        }
        NoFit::TooLarge { resource, largest } => format!(
            "A container requests {}, and the largest node that it may use in partition {partition} has {}.",
            amount(resource, request.get(resource)),
            amount(resource, *largest),
        ),
        NoFit::Full => format!("No node that it may use in partition {partition} has room for {size}."),
        NoFit::Quarantined => format!(
            "No node that it may use in partition {partition} has room for {size}, and others are quarantined."
        ),
        NoFit::Domain { label, value: Some(value) } => format!(
            "It must run with its fellows on a node with {label}={value}, and none has room for {size}."
        ),
        NoFit::Domain { label, value: None } => format!(
            "No node with room for {size} in partition {partition} has a value of {label} at which all of its application could run."
        ),
        NoFit::Held => format!("The only room for {size} in partition {partition} {HELD}"),
        NoFit::Locality => {
            format!(
                "The places that locality allows in partition {partition} are missing, have had their counts, or have no room for {size}."
            )
        }
        NoFit::Neighbours(clashes) => {
            let clashes: Vec<&str> = clashes.iter().map(|each| clash(*each)).collect();
            format!(
                "The nodes in partition {partition} with room for {size} are ruled out by {}.",
                clashes.join(", or ")
            )
        }
        NoFit::VolumeInUse => "Another pod has its ReadWriteOncePod volume.".into(),
        NoFit::Avoided => {
            format!("The only nodes in partition {partition} with room for {size} are in avoidNodes.")
        }
    }
}

fn clash(clash: Clash) -> &'static str {
    match clash {
        Clash::Affinity => "its pod affinity",
        Clash::AntiAffinity => "its or another pod's anti-affinity",
        Clash::Spread => "its topology spread",
        Clash::Port => "a host port in use",
        Clash::AttachLimit => "their limit on attached volumes",
        Clash::VolumeInUse => "a volume in use",
        Clash::Disk => "a disk that another pod there has",
        Clash::NoDriver => "the lack of its volume's CSI driver",
        Clash::Devices => "a lack of free devices that suit it",
        Clash::DeviceLimit => "a maximum or held room that its devices there would pass",
    }
}

fn mismatch(mismatch: &Mismatch) -> String {
    match mismatch {
        Mismatch::NotReady => "is not ready".into(),
        Mismatch::Quarantined => "is quarantined".into(),
        Mismatch::Cordoned => "is cordoned".into(),
        Mismatch::Selector => "fails the nodeSelector".into(),
        Mismatch::Affinity => "fails the node affinity".into(),
        Mismatch::Volume => "is out of its volumes' reach".into(),
        Mismatch::Feature(name) => format!("lacks the feature {name}"),
        Mismatch::Devices => "lacks the devices that it claims, or has only tainted ones".into(),
        Mismatch::Taint(key) => format!("has the taint {key}"),
    }
}

pub fn amount(resource: &Resource, amount: i64) -> String {
    format!("{} {}", quantity(resource, amount), resource.name())
}
