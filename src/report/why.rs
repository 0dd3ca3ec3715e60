//! Why an application waits. The reason is the operator's; this adds what would not hold still in a status.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::remedies::{remedy, remedy_for_held, remedy_for_withheld, remedy_while_expected};
use super::snapshot::{Application, Snapshot};
use super::{amounts, waits};
use crate::model::{Key, Kind, ReasonCode, bounded, resource_list};
use crate::scheduler::{AskSpec, Clash, Millis, Mismatch, ROOT_QUEUE, Resources, Ruling, lineage};

const HOLDERS_SHOWN: usize = 3;

/// Only a pod's node says which partition it is in.
pub(super) const HOLDER_KINDS: [Kind; 3] = [Kind::Application, Kind::Node, Kind::Pod];
pub(super) const HIDDEN_HOLDERS: &str =
    "Hidden: that takes the right to list queues, nodes, and all applications and pods.";
pub(super) const HIDDEN_NODES: &str = "Hidden: that takes the right to list queues, nodes and all pods.";
pub(super) const HIDDEN_QUEUE: &str = "Hidden: that takes the right to list queues.";

/// Whether it matters for this reason who holds a queue's room.
fn is_of_queue(reason: &str) -> bool {
    use ReasonCode::*;
    matches!(reason.into(), QueueLimit | UserLimit | MasterLimit | MaxRunningApplications | MaxRunningPerUser)
}

/// The same for the nodes' room.
fn is_of_nodes(reason: &str) -> bool {
    use ReasonCode::*;
    matches!(reason.into(), NoNodeFits | GangWait | Blacklisted | LocalityWait | AwaitingPreemption)
}

/// Each part is a sentence or two.
#[derive(Debug, Default, Serialize)]
pub struct Why {
    pub verdict: String,
    /// Its place in line, and when it is expected to start.
    pub start: Option<String>,
    /// What would start it now.
    pub sooner: Option<String>,
    pub need: Option<String>,
    pub queue: Option<String>,
    pub holders: Option<String>,
    pub nodes: Option<String>,
    /// Its asks that wait for something else.
    pub others: Option<String>,
    pub remedy: Option<String>,
    /// How long it has spent under each reason that is past.
    pub waited: Option<String>,
}

impl Snapshot {
    /// Whether something of it has no node, and the operator has not said why.
    pub fn awaits_reason(&self, key: &Key) -> bool {
        self.applications.get(key).is_some_and(|application| {
            let status = &application.status;
            status.reason.is_empty()
                && (status.observed_generation.is_none()
                    || status.containers.pending > 0
                    || self.first_waiter(application).is_some())
        })
    }

    pub fn why(&self, key: &Key, now: Millis) -> Option<Why> {
        let application = self.applications.get(key)?;
        let (name, status) = (&key.name, &application.status);
        let (phase, reason) = (status.phase, status.reason.as_str());
        let waited = Some(waits(&status.waited)).filter(|text| !text.is_empty());
        let settled = |verdict: String| Some(Why { verdict, waited: waited.clone(), ..Why::default() });
        if status.observed_generation.is_none() {
            return settled(format!(
                "The operator has not seen {name}. See when it last ran: kubectl get lease -A --field-selector metadata.name=bobbin -o yaml"
            ));
        } else if status.finished_at.is_some() {
            return settled(
                format!("{name} has ended as {phase:?} ({reason}). {}", status.message).trim_end().into(),
            );
        } else if self.awaits_reason(key) {
            return settled(format!(
                "{name} is {phase:?}, and is being placed as fast as the API server allows."
            ));
        } else if reason.is_empty() {
            return settled(format!("{name} is {phase:?}, and nothing of it waits."));
        }
        let mut why = settled(format!("{name} waits as {reason}. {}", status.message))?;
        why.start = self.start_in_words(application, now);
        why.sooner = self.sooner_in_words(application, now);
        let limited = lineage(&status.queue)
            .find(|path| status.message.split([' ', ',']).any(|word| word.trim_end_matches('.') == *path));
        let queue = limited.filter(|_| is_of_queue(reason)).unwrap_or(&status.queue);
        why.remedy = (remedy_for_withheld(reason, &status.message, queue))
            .or_else(|| remedy_for_held(&status.message))
            .or_else(|| status.expected_start.as_ref().and_then(|_| remedy_while_expected(reason)))
            .or_else(|| remedy(reason, name, queue));
        let others =
            self.asks_of(key).filter(|ask| ask.status.pending > 0 && ask.status.message != status.message);
        let others = others
            .filter(|ask| {
                ![ReasonCode::None, ReasonCode::AwaitingMaster].contains(&ask.status.reason.as_str().into())
            })
            .take(HOLDERS_SHOWN);
        let others = others.map(|ask| {
            format!("{} waits as {}. {}", ask.meta.key.name, ask.status.reason, ask.status.message)
        });
        why.others = others.reduce(|all, next| format!("{all} {next}"));
        let is_for_nodes = is_of_nodes(reason);
        if let Some((what, spec)) =
            self.first_waiter(application).filter(|_| is_for_nodes || is_of_queue(reason))
        {
            let place = if spec.partition.is_empty() {
                "its queue's partition".into()
            } else {
                format!("partition {}", spec.partition)
            };
            why.need = Some(format!("{what} {} in {place}.", amounts(&resource_list(&spec.request))));
            let hidden = (!self.has_all(Kind::Queue)).then(|| HIDDEN_QUEUE.into());
            why.queue = self.standing(application, queue, &spec.partition).or(hidden);
            why.remedy = self.particular_remedy(reason, queue, &spec).or(why.remedy);
            why.holders = self.holders(if is_for_nodes { ROOT_QUEUE } else { queue }, &spec.partition);
            why.nodes = is_for_nodes.then(|| self.rulings(&spec));
        } else if is_of_queue(reason) {
            let partition = self.queue(queue).map_or("", |own| &own.spec.terms.default_partition);
            why.holders = self.holders(queue, partition);
        }
        Some(why)
    }

    /// Where the reason's usual remedy would mislead.
    fn particular_remedy(&self, reason: &str, queue: &str, spec: &AskSpec) -> Option<String> {
        let (own, whole) = (self.usage(queue, &spec.partition)?, self.usage(ROOT_QUEUE, &spec.partition)?);
        let [mut with_it, mut all_with_it] = [&own.used, &whole.used].map(bounded);
        with_it += &spec.request;
        all_with_it += &spec.request;
        let is_owed =
            with_it.fits_in(&bounded(&own.guaranteed)) && !all_with_it.fits_in(&bounded(&whole.guaranteed));
        match ReasonCode::from(reason) {
            ReasonCode::QueueLimit if !spec.request.fits_in(&bounded(&own.maximum)) => Some(format!(
                "Waiting will not help. Ask for less, use another queue, or have maxCapacity of {queue} raised."
            )),
            ReasonCode::NoNodeFits | ReasonCode::GangWait if is_owed && !self.config.preemption.enabled => {
                Some(format!(
                    "Others have borrowed the guarantee of {queue}, and preemption is off. Wait, or have preemption.enabled set in the SchedulerConfig."
                ))
            }
            _ => None,
        }
    }

    fn standing(&self, application: &Application, queue: &str, partition: &str) -> Option<String> {
        let own = self.usage(queue, partition)?;
        let [used, guaranteed, maximum] = [&own.used, &own.guaranteed, &own.maximum].map(amounts);
        let user = own.users.iter().find(|user| {
            user.name == application.user()
                && ReasonCode::from(&*application.status.reason) == ReasonCode::UserLimit
        });
        let user = user.map(|user| format!(" The user {} holds {}.", user.name, amounts(&user.used)));
        Some(format!(
            "{queue} holds {used}; its guarantee is {guaranteed}, and its maximum {maximum}.{}",
            user.unwrap_or_default()
        ))
    }

    /// The largest, in and below `queue`. Of the whole partition, other schedulers' pods count too.
    fn holders(&self, queue: &str, partition: &str) -> Option<String> {
        if partition.is_empty() || !HOLDER_KINDS.iter().all(|kind| self.has_all(*kind)) {
            return Some(HIDDEN_HOLDERS.into());
        }
        let partitions = self.partitions_by_node();
        let (mut held, mut total) = (BTreeMap::<String, Resources>::new(), Resources::default());
        let pods = self.charged_pods(self.device_books().as_ref());
        for (_, pod, charged) in
            pods.iter().filter(|(node, ..)| partitions.get(node).is_some_and(|own| *own == partition))
        {
            let holder = match self.application_of(pod) {
                Some(Application { meta, status, .. })
                    if lineage(&status.queue).any(|above| above == queue) =>
                {
                    format!("{}/{} in {}", meta.key.namespace, meta.key.name, status.queue)
                }
                None if queue == ROOT_QUEUE => "pods of no application".into(),
                _ => continue,
            };
            *held.entry(holder).or_default() += charged;
            total += charged;
        }
        let whole = self.usage(ROOT_QUEUE, partition).map_or(total, |root| bounded(&root.guaranteed));
        let mut held: Vec<(String, Resources)> = held.into_iter().collect();
        held.sort_by_key(|(_, amount)| Reverse(amount.share_of(&whole)));
        let each = held
            .iter()
            .take(HOLDERS_SHOWN)
            .map(|(holder, amount)| format!("{holder} ({})", amounts(&resource_list(amount))));
        let more = (held.len() > HOLDERS_SHOWN).then(|| format!("and {} more", held.len() - HOLDERS_SHOWN));
        (!held.is_empty()).then(|| format!("{}.", each.chain(more).collect::<Vec<String>>().join("; ")))
    }

    fn rulings(&self, spec: &AskSpec) -> String {
        if spec.partition.is_empty() || !self.has_all(Kind::Node) || !self.has_all(Kind::Pod) {
            return HIDDEN_NODES.into();
        }
        let rulings = self.reconstruct().scheduler.rulings(spec);
        let each: Vec<String> =
            rulings.iter().map(|(ruling, count)| format!("{count} {}", describe(ruling))).collect();
        match rulings.values().sum::<usize>() {
            0 => "There are none.".into(),
            all => format!("Of {all}: {}.", each.join("; ")),
        }
    }
}

fn describe(ruling: &Ruling) -> String {
    let words = match ruling {
        Ruling::Mismatch(Mismatch::Taint(key)) => return format!("with the taint {key}"),
        Ruling::TooSmall(resource) => return format!("too small in {}", resource.name()),
        Ruling::Full(resource) => return format!("with too little {} free", resource.name()),
        Ruling::NoDomain(label) => return format!("without the label {label}"),
        Ruling::Quarantined | Ruling::Mismatch(Mismatch::Quarantined) => "quarantined",
        Ruling::OtherPartition => "in another partition",
        Ruling::Mismatch(Mismatch::NotReady) => "not ready",
        Ruling::Mismatch(Mismatch::Cordoned) => "cordoned",
        Ruling::Mismatch(Mismatch::Selector) => "outside its nodeSelector",
        Ruling::Mismatch(Mismatch::Affinity) => "outside its node affinity",
        Ruling::Mismatch(Mismatch::Feature(name)) => return format!("without the feature {name}"),
        Ruling::Mismatch(Mismatch::Devices) => "without the devices that it claims",
        Ruling::Clash(Clash::Devices | Clash::DeviceLimit) => "with no free devices that suit it",
        Ruling::Mismatch(Mismatch::Volume)
        | Ruling::Clash(Clash::Disk | Clash::NoDriver | Clash::AttachLimit | Clash::VolumeInUse) => {
            "barred by its volumes"
        }
        Ruling::Locality => "outside its locality",
        Ruling::Avoided => "in its avoidNodes",
        Ruling::Clash(Clash::Affinity) => "barred by its pod affinity",
        Ruling::Clash(Clash::AntiAffinity) => "barred by an anti-affinity",
        Ruling::Clash(Clash::Spread) => "barred by its topology spread",
        Ruling::Clash(Clash::Port) => "with its host port in use",
        Ruling::Blacklisted => "on its blacklist",
        Ruling::Fits => "with room for one",
    };
    words.into()
}
