//! What one state of one object has to say to the history.

use std::collections::{BTreeMap, BTreeSet};

use super::sql::storable;
use super::{AskSummary, Level, Mishap, Record, Second, State, millis_of, now, second_of, time_of};
use crate::api::{self, Meter, Quantity, ResourceList, keys};
use crate::lifecycle::{Cause, ExitClass, IndexSet, Presence, clipped};
use crate::model::{
    Body, Key, Kind, METER_SCALE, Meta, Object, Owner, PodView, ReasonCode, Revision, StoredApplication,
    StoredAsk, time,
};
use crate::operator::Watched;
use crate::scheduler::{DEFAULT_PARTITION, Name, Resource};

/// As for `spec.user`. A pod's annotations have no such limit, and an index has.
const LONGEST_NAME: usize = 256;
/// How many labels become tags, which is as many as YARN allows.
const MOST_TAGS: usize = 10;

/// Unless a label gives another.
const APPLICATION_TYPE: &str = "BOBBIN";
const POD_TYPE: &str = "POD";

pub struct Sighting {
    pub(super) uid: Name,
    pub(super) revision: Revision,
    /// When the watch showed it.
    pub(super) at: Second,
    pub(super) subject: Subject,
}

pub(super) enum Subject {
    /// An application or a lone pod, with when its deletion was asked for.
    Work {
        record: Box<Record>,
        deleted: Option<Second>,
        scheduler: Option<Name>,
    },
    Ask(Box<AskSighting>),
    /// A plain pod that is not counted by itself, with its application and how it has ended, if badly.
    Member(Key, Option<Box<Mishap>>),
    /// Its levels by resource.
    Queue(Name, BTreeMap<String, Level>),
    SchedulerNames(Vec<String>),
    Nothing,
}

pub(super) struct AskSighting {
    pub owner: Name,
    pub summary: AskSummary,
    /// The sequence numbers of the oldest and the newest ending that its status still has.
    pub endings: (i64, i64),
    pub mishaps: Vec<(i64, Mishap)>,
}

impl Watched for Sighting {
    fn decode(kind: Kind, json: &str) -> serde_json::Result<Self> {
        Self::at(kind, json, now())
    }

    fn revision(&self) -> Revision {
        self.revision
    }
}

impl Sighting {
    pub fn at(kind: Kind, json: &str, at: Second) -> serde_json::Result<Self> {
        let (meta, body) = Object::decode(kind, json)?.into_parts();
        let (uid, revision) = (meta.uid.clone(), meta.revision);
        let subject = match body {
            Body::Application(application) => {
                let deleted = meta.deleting.map(|at| second_of(&time(at)));
                Subject::Work {
                    record: of_application(application.with(meta)).into(),
                    deleted,
                    scheduler: None,
                }
            }
            Body::Ask(ask) => {
                of_ask(ask.0.with(meta), at).map_or(Subject::Nothing, |ask| Subject::Ask(ask.into()))
            }
            Body::Pod(view) => of_pod(&meta, &view, at).unwrap_or(Subject::Nothing),
            Body::Queue(queue) => Subject::Queue(meta.key.name.clone(), levels(&queue.with(meta).status)),
            Body::Config(config) => Subject::SchedulerNames(config.with(meta).spec.scheduler_names),
            _ => Subject::Nothing,
        };
        Ok(Self { uid, revision, at, subject })
    }
}

fn of_application(stored: StoredApplication) -> Record {
    let named = named(&stored.meta, stored.user(), APPLICATION_TYPE);
    let StoredApplication { meta, spec, status, .. } = stored;
    let (report, meters) = (status.report.unwrap_or_default(), status.meters.unwrap_or_default());
    let own_pods = meters.own.as_ref().and_then(|own| own.get(Resource::Pods.name()));
    let has_run = status.containers.succeeded > 0
        || status.containers.failed > 0
        || ReasonCode::from(&*status.reason) == ReasonCode::MasterSucceeded;
    let is_lost = status.routing.as_ref().is_some_and(|routing| routing.lost);
    Record {
        cluster: status.cluster.unwrap_or_default(),
        copy_uid: status.routing.and_then(|routing| routing.copy_uid),
        groups: spec.groups.unwrap_or_default(),
        queue: if status.queue.is_empty() { spec.queue.clone() } else { status.queue },
        requested_queue: spec.queue,
        partition: spec.partition,
        priority: status.priority,
        state: status.phase.into(),
        // An earlier release ran it and kept no usage, or its pods run on where nothing counts them.
        incomplete: (has_run && meters.sum().is_empty())
            || ((is_lost || meta.orphaning) && meters.sum().is_running()),
        reason: status.reason,
        message: clipped(&status.message),
        started_at: status.started_at,
        finished_at: status.finished_at,
        deadline: status.deadline,
        time_limit: status.time_limit,
        progress: report.progress,
        tracking_url: report.tracking_url,
        has_master: spec.master.is_some(),
        is_unmanaged: spec.master.is_none()
            && spec.asks.is_empty()
            && !meta.labels.contains_key(api::keys::PLAIN_PODS),
        is_gang: spec.gang || status.gang_started,
        observed_generation: status.observed_generation.unwrap_or(0),
        update_errors: status.update_errors,
        containers: status.containers,
        attempts: status.attempts,
        waited: status.waited,
        waiting_since: status.waiting_since,
        meter: meters.sum(),
        most_own_pods: own_pods.map_or(0, |pods| pods.held / METER_SCALE),
        own_meter: meters.own,
        ..named
    }
}

/// What the metadata says. Its labels are its tags.
fn named(meta: &Meta, user: &str, usual_type: &str) -> Record {
    let labels = meta.labels.iter().filter(|(key, _)| !key.starts_with("bobbin.dev/")).take(MOST_TAGS);
    let tags =
        labels.map(|(key, value)| format!("{key}={value}").to_lowercase()).filter(|tag| tag.len() <= 100);
    Record {
        uid: meta.uid.to_string(),
        namespace: meta.key.namespace.to_string(),
        name: meta.key.name.to_string(),
        hub: meta.labels.get(keys::HUB).filter(|_| usual_type != POD_TYPE).map(String::from),
        user: bounded(user),
        type_: meta.labels.get(keys::TYPE).unwrap_or(usual_type).into(),
        tags: tags.collect(),
        created_at: Some(time(meta.created)),
        ..Record::default()
    }
}

fn bounded(name: &str) -> String {
    storable(&name.chars().take(LONGEST_NAME).collect::<String>())
}

fn of_ask(StoredAsk { meta, spec, status, .. }: StoredAsk, at: Second) -> Option<AskSighting> {
    let owner = meta.owner(Kind::Application)?.uid.clone();
    let meter = Meter { covers: String::new(), ..*status.meter? };
    let ended_by = meter.as_of.clone().unwrap_or(time_of(at));
    let number = |ending: Option<&api::ContainerEnding>| ending.map_or(0, |ending| ending.sequence as i64);
    let endings = (number(status.recent_endings.first()), number(status.recent_endings.last()));
    let mishap = |api::ContainerEnding { sequence, index, node, exit_status, diagnostics }| {
        let container = format!("{}/{index}", meta.key.name);
        (sequence as i64, Mishap { container, node, exit_status, diagnostics, ended_by: ended_by.clone() })
    };
    let bad = status
        .recent_endings
        .into_iter()
        .filter(|each| ExitClass::of(each.exit_status) != ExitClass::Intended);
    let stopped = status.reruns.iter().filter_map(|rerun| rerun.indexes.parse::<IndexSet>().ok());
    let counts = [
        status.succeeded,
        status.failed,
        status.released,
        status.running.max(stopped.map(|set| set.len()).sum()),
    ];
    let summary = AskSummary {
        name: meta.key.name.to_string(),
        containers: counts.into_iter().fold(0, u32::saturating_add),
        min_count: spec.terms.min_count,
        max_running: spec.terms.max_running,
        meter,
    };
    Some(AskSighting { owner, summary, endings, mishaps: bad.map(mishap).collect() })
}

/// `None` for a pod that Bobbin made.
fn of_pod(meta: &Meta, view: &PodView, at: Second) -> Option<Subject> {
    if Owner::of_pod(meta).is_some() || meta.owner(Kind::Reservation).is_some() {
        return None;
    }
    let (scheduler, application) = (view.scheduler.clone()?, meta.group());
    let ending = view.ending.as_deref().filter(|_| !view.presence.is_live() || meta.deleting.is_some());
    let end = view.ended.map_or(at, |ended| second_of(&time(ended.get())).min(at));
    // Labels can be edited, so once a pod has a node its binding says who counts it.
    let is_lone = if view.node.is_some() { meta.granted_in().is_some() } else { application.is_lone() };
    if !is_lone {
        // A framework deletes its pods as a matter of course.
        let ending = ending.filter(|ending| !matches!(ending.cause, Cause::Succeeded | Cause::Lost));
        let mishap = ending.and_then(|ending| {
            Some(Mishap {
                container: meta.key.name.to_string(),
                node: view.node.as_deref()?.into(),
                exit_status: ending.cause.exit_status()?,
                diagnostics: ending.diagnostics.clone(),
                ended_by: time_of(end),
            })
        });
        return Some(Subject::Member(application, mishap.map(Box::new)));
    }
    let ending = ending.filter(|_| view.node.is_some());
    let spec = meta.group_spec(&scheduler).map(|group| group.spec).unwrap_or_default();
    let requested_queue = bounded(spec["queue"].as_str().unwrap_or(api::DEFAULT_QUEUE));
    let shown = view.unplaced.as_ref().and_then(|unplaced| unplaced.shown.as_ref());
    let state = match view.presence {
        _ if view.has_succeeded => State::Succeeded,
        Presence::Finished(_) if meta.deleting.is_none() => State::Failed,
        _ if view.node.is_some() => State::Running,
        _ => State::Pending,
    };
    let placed = view.node.as_ref().map(|_| view.placed.max(meta.created));
    let mut record = Record {
        is_pod: true,
        queue: meta.granted_in().map_or(requested_queue.clone(), bounded),
        requested_queue,
        priority: spec["priority"].as_i64().and_then(|priority| priority.try_into().ok()).unwrap_or(0),
        time_limit: spec["timeLimit"].as_str().and_then(|limit| limit.parse().ok()),
        state,
        reason: shown.map(|reason| reason.code.to_string()).unwrap_or_default(),
        message: clipped(
            ending
                .map(|ending| &ending.diagnostics)
                .or(shown.map(|reason| &reason.message))
                .map_or("", |text| text),
        ),
        started_at: placed.map(time),
        finished_at: state.has_ended().then(|| time_of(end)),
        waiting_since: shown.map(|_| time(meta.created)),
        meter: placed.map(|placed| Meter::holding(&view.request, placed)).unwrap_or_default(),
        most_own_pods: placed.is_some().into(),
        ..named(meta, spec["user"].as_str().unwrap_or(&meta.key.namespace), POD_TYPE)
    };
    record.meter.preemptions = ending.is_some_and(|ending| ending.cause == Cause::Preempted).into();
    let deleted = meta.deleting.map(|_| if state.has_ended() { at } else { end });
    Some(Subject::Work { record: record.into(), deleted, scheduler: Some(scheduler) })
}

impl Record {
    /// Makes a lone pod's record what an operator would have made its status. A pod shows only its present size and
    /// its present reason.
    pub(super) fn carry_on_pod(&mut self, earlier: Option<&Self>, at: Second, deleted: Option<Second>) {
        let end = self.finished_at.as_ref().map(second_of).or(deleted);
        let was_preempted = std::mem::take(&mut self.meter.preemptions) > 0;
        if let Some(earlier) = earlier {
            if earlier.state.has_ended() && earlier.is_present() {
                return *self = earlier.clone();
            }
            let is_same_wait = earlier.waiting_since.is_some() && earlier.reason == self.reason;
            let changed = self.started_at.as_ref().map_or(at, second_of);
            self.waited = if is_same_wait { earlier.waited.clone() } else { earlier.waited_until(changed) };
            if let Some((own, before)) = self.waiting_since.as_mut().zip(earlier.waiting_since.clone()) {
                *own = if is_same_wait { before } else { time_of(at) };
            }
            if earlier.meter.is_running() {
                // Without the admission policies, its user can edit the annotation that says where it was granted.
                self.queue = earlier.queue.clone();
                let size = std::mem::replace(&mut self.meter, earlier.meter.clone());
                if end.is_none() {
                    self.meter.correct_held(&size, millis_of(at), millis_of(at));
                }
            }
        }
        if let Some(end) = end.filter(|_| self.meter.is_running()) {
            let whole = self.meter.clone().at(millis_of(end));
            self.meter = whole.clone();
            self.meter.note_ending(&whole, was_preempted);
            self.meter.stop();
        }
    }
}

/// In cores, bytes and units, by a name such as `cpu` or, outside the default partition, `cpu in fast`.
fn levels(status: &api::QueueStatus) -> BTreeMap<String, Level> {
    let mut levels: BTreeMap<String, Level> = BTreeMap::new();
    for own in &status.partitions {
        let names = own.guaranteed.keys().chain(own.used.keys()).chain(own.pending.keys());
        let is_charted =
            |name: &&String| ![Resource::Pods, Resource::Storage].contains(&Resource::named(name));
        for name in names.filter(is_charted).collect::<BTreeSet<&String>>() {
            let of = |list: &ResourceList| list.get(name).map_or(0.0, Quantity::approximate);
            let level =
                Level { used: of(&own.used), pending: of(&own.pending), guaranteed: of(&own.guaranteed) };
            levels.insert(
                if own.name == DEFAULT_PARTITION { name.clone() } else { format!("{name} in {}", own.name) },
                level,
            );
        }
    }
    levels
}
