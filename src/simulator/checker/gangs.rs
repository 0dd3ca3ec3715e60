//! A gang is granted together, and one that is left half made is completed or rolled back.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Author;
use super::lag::{Lag, REACTION};
use super::objects::{
    ENDED, annotation, controller, indexes, is_bound, is_deleting, label, makes_workers, number,
    restarts_whole, text, uid,
};
use super::pods::{Pod, application_of};
use super::view::View;
use crate::api::keys;
use crate::model::{Key, Kind, Target};
use crate::scheduler::Millis;
use crate::simulator::store::{Store, is_live};

/// After a fault: a new leader's wait before it grants, and the time that a gang has to become whole.
const PATIENCE: Millis = 15_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    Ask,
    /// The master and the inline asks.
    Application,
    PlainPods,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Gang {
    style: Style,
    /// Its ask or its application.
    target: Target,
    uid: String,
}

/// A gang between its first pod and its last.
#[derive(Debug)]
struct Start {
    horizon: Millis,
    last_pod_at: Millis,
    /// Those that have had a node: an owner's UID and an index, or a plain pod's own UID.
    members: BTreeSet<(String, String)>,
}

#[derive(Debug, Default)]
pub struct Gangs {
    starting: BTreeMap<Gang, Start>,
    /// The applications of plain pods whose gang has begun, by UID.
    begun: BTreeSet<String>,
}

/// How many pods of its group must start together, in all its task groups.
pub fn min_count_of_plain(store: &Store, pod: &Value) -> Option<u64> {
    if let Some(spec) = pod_group_of(store, pod).filter(|_| !makes_workers(pod)) {
        return spec["minMember"].as_u64().or(spec["schedulingPolicy"]["gang"]["minCount"].as_u64());
    }
    let groups: Option<Vec<Value>> =
        serde_json::from_str(annotation(pod, "yunikorn.apache.org/task-groups")).ok();
    let of_groups = groups
        .filter(|_| !makes_workers(pod))
        .map(|all| all.iter().map(|group| number(&group["minMember"])).sum());
    of_groups.or(annotation(pod, "bobbin.dev/min-count").parse().ok())
}

/// The spec of the PodGroup that a plain pod names.
pub fn pod_group_of<'a>(store: &'a Store, pod: &Value) -> Option<&'a Value> {
    let names = [
        (Kind::PodGroup, text(&pod["spec"]["schedulingGroup"]["podGroupName"])),
        (Kind::PluginsGroup, label(pod, "scheduling.x-k8s.io/pod-group")),
        (Kind::VolcanoGroup, annotation(pod, "scheduling.k8s.io/group-name")),
    ];
    let (kind, name) = names.into_iter().find(|(_, name)| !name.is_empty())?;
    Some(&store.get(&Key::new(text(&pod["metadata"]["namespace"]), name).of(kind))?["spec"])
}

/// In an application's gang, an ask that names no number takes part with all that it may run.
pub fn min_count_of_ask(ask: &Value) -> u64 {
    let (spec, count) = (&ask["spec"], ask["spec"]["count"].as_u64().unwrap_or(1));
    spec["minCount"].as_u64().or(spec["maxRunning"].as_u64()).map_or(count, |least| least.min(count))
}

pub fn inline_asks<'a>(
    store: &'a Store,
    application: &'a str,
) -> impl Iterator<Item = (&'a Target, &'a Value)> {
    store.list(Kind::Ask).filter(move |(_, ask)| {
        controller(ask)["uid"] == application && !annotation(ask, keys::PASSED_ON).is_empty()
    })
}

/// The plain pods of a group that could be bound.
fn unbound_pods<'a>(store: &'a Store, group: &'a Key) -> impl Iterator<Item = &'a Value> {
    let unbound =
        store.list(Kind::Pod).filter(|(_, pod)| !is_bound(pod) && is_live(pod) && !is_deleting(pod));
    unbound.map(|(_, pod)| pod).filter(move |pod| application_of(pod).as_ref() == Some(group))
}

impl Gangs {
    /// A late pod can complete a gang, but begins none that the leader answers for.
    pub fn see_placed(&mut self, view: &View, target: &Target, author: Author) {
        let Some((pod, gang)) =
            view.pods.get(target).and_then(|pod| Some((pod, Gang::of(view, target, pod)?)))
        else {
            return;
        };
        let is_first = author == Author::Operator && gang.pods(view).count() == 1;
        let is_new = gang.style != Style::PlainPods || self.begun.insert(gang.uid.clone());
        if is_first && is_new && !gang.may_be_replacing(view) {
            let start = Start { horizon: view.horizon, last_pod_at: 0, members: BTreeSet::new() };
            self.starting.insert(gang.clone(), start);
        }
        let Some(start) = self.starting.get_mut(&gang) else { return };
        start.last_pod_at = view.store.now;
        start.members.insert(if pod.is_made {
            pod.container.clone()
        } else {
            (uid(&pod.object).into(), "".into())
        });
    }

    /// A finding for each gang whose time to become whole is up by `until`, and that runs in part.
    pub fn half_made(&mut self, view: &View, lag: &Lag, until: Millis) -> Vec<String> {
        let mut findings = Vec::new();
        let is_overdue = |start: &Start| {
            let is_undisturbed = lag.calm_since() <= start.horizon;
            start.last_pod_at.max(lag.calm_since()) + if is_undisturbed { REACTION } else { PATIENCE } < until
        };
        for (gang, start) in self.starting.extract_if(.., |_, start| is_overdue(start)) {
            let missing = gang.missing(&View { horizon: start.horizon, ..*view }, &start);
            let running = gang.pods(view).filter(|pod| pod.stopping_since.is_none()).count();
            if missing > 0 && running > 0 {
                let what = if gang.style == Style::PlainPods { "a gang of plain pods" } else { "a gang" };
                let cause = if lag.calm_since() > start.horizon { " after a fault" } else { "" };
                findings.push(format!("{}: {what} is left half made{cause}, {missing} short", gang.target));
            }
        }
        findings
    }
}

impl Gang {
    fn of(view: &View, target: &Target, pod: &Pod) -> Option<Self> {
        let application = pod.application.as_ref()?.of(Kind::Application);
        let whole = |style| {
            let uid = uid(view.store.get(&application)?).into();
            Some(Self { style, target: application.clone(), uid })
        };
        if !pod.is_made {
            return whole(Style::PlainPods).filter(|_| min_count_of_plain(view.store, &pod.object).is_some());
        }
        let owner = view.store.owner(target, controller(&pod.object))?;
        let is_inline = !annotation(owner, keys::PASSED_ON).is_empty();
        let head = if is_inline { view.store.owner(target, controller(owner))? } else { owner };
        if head["spec"]["gang"] == true {
            return whole(Style::Application);
        }
        let ask = target.key.sibling(text(&owner["metadata"]["name"])).of(Kind::Ask);
        owner["spec"]["minCount"].is_u64().then(|| Self {
            style: Style::Ask,
            target: ask,
            uid: uid(owner).into(),
        })
    }

    fn pods<'a>(&self, view: &View<'a>) -> impl Iterator<Item = &'a Pod> {
        let candidates = view.pods.iter().filter(|(_, pod)| match self.style {
            Style::Ask => pod.container.0 == self.uid,
            _ => pod.application.as_ref() == Some(&self.target.key),
        });
        candidates
            .filter(|(target, pod)| Self::of(view, target, pod).as_ref() == Some(self))
            .map(|(_, pod)| pod)
    }

    fn asks<'a>(&'a self, store: &'a Store) -> Vec<(&'a Target, &'a Value)> {
        match self.style {
            Style::Ask => Vec::from_iter(
                store.get(&self.target).filter(|ask| uid(ask) == self.uid).map(|ask| (&self.target, ask)),
            ),
            Style::Application => inline_asks(store, &self.uid).collect(),
            Style::PlainPods => Vec::new(),
        }
    }

    /// Whether the leader may think that part of the gang still runs, and be replacing the rest.
    fn may_be_replacing(&self, view: &View) -> bool {
        let asks = self.asks(view.store).into_iter().map(|(_, ask)| ask);
        let owners: Vec<&str> = match self.style {
            Style::Ask => asks.filter(|ask| !restarts_whole(ask)).map(uid).collect(),
            _ => asks.map(uid).chain([&*self.uid]).collect(),
        };
        owners.iter().any(|owner| view.pods.has_one_ended_since(owner, view.horizon))
    }

    /// How many more members should have had a node.
    fn missing(&self, view: &View, start: &Start) -> u64 {
        if self.style == Style::PlainPods {
            let waiting: Vec<&Value> = unbound_pods(view.store, &self.target.key).collect();
            let least =
                waiting.iter().filter_map(|pod| min_count_of_plain(view.store, pod)).min().unwrap_or(0);
            return least.saturating_sub(start.members.len() as u64).min(waiting.len() as u64);
        }
        let placed = |owner: &str| start.members.iter().filter(|(uid, _)| uid == owner).count() as u64;
        let of_ask = |(target, ask): (&Target, &Value)| {
            let least = view.versions_of(target).map(min_count_of_ask).min().unwrap_or(0);
            let is_member = |index: u32| start.members.contains(&(uid(ask).into(), index.to_string()));
            let ended = ENDED.map(|field| indexes(&ask["status"][field]));
            let ended_before =
                ended.iter().flat_map(|set| set.iter()).filter(|index| !is_member(*index)).count();
            least
                .saturating_sub(placed(uid(ask)) + ended_before as u64)
                .min(number(&ask["status"]["pending"]))
        };
        let has_master = self.style == Style::Application
            && view
                .store
                .get(&self.target)
                .is_some_and(|application| application["spec"]["master"].is_object());
        self.asks(view.store).into_iter().map(of_ask).sum::<u64>()
            + u64::from(has_master && placed(&self.uid) == 0)
    }
}
