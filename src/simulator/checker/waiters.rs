//! What says that it waits for a node's room or a queue's maximum, and what it needs.
//!
//! The model leaves out volumes, device claims, spreads, node affinity, strict locality and `userLimit.factor`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::amounts::Amounts;
use super::devices::involves_devices;
use super::gangs::{inline_asks, min_count_of_ask, min_count_of_plain, pod_group_of};
use super::objects::{annotation, has_labels, is_bound, is_made, is_ready, list, number, text, uid};
use super::pods::application_of;
use super::quarantines::is_quarantined;
use super::search::{Board, Members, has_simple_terms};
use super::topology::required;
use super::view::{DEFAULT_PARTITION, View, partition_label, partition_under};
use crate::api::keys;
use crate::model::{Key, Kind, Target};

const FOR_ROOM: [&str; 4] = ["NoNodeFits", "GangWait", "QueueLimit", "Unschedulable"];

/// The other reasons of what is in line, and so may hold room.
const IN_LINE: [&str; 3] = ["AwaitingPreemption", "Blacklisted", "LocalityWait"];

const UNMODELLED: [&str; 5] = [
    "/volumes",
    "/topologySpreadConstraints",
    "/affinity/nodeAffinity",
    "/schedulingGates",
    "/runtimeClassName",
];

/// What must be granted at once.
pub struct Demand {
    pub queue: String,
    /// With the partition of each.
    pub members: Vec<(String, Members)>,
    /// The labels that any required topology names. The model has all the members and fellows share them all.
    pub shared_labels: Vec<String>,
    /// If there are such labels, the node of each pod that its application has. `None` if that node is gone.
    pub fellows: Vec<Option<usize>>,
}

/// Something in line, with its demand if the model covers that.
pub type Waiter<'a> = (&'a Target, Option<Demand>);

struct Reader<'a> {
    view: View<'a>,
    settings: &'a Value,
    board: &'a Board<'a>,
}

pub fn all<'a>(view: &View<'a>, board: &'a Board) -> Vec<Waiter<'a>> {
    let reader = Reader { view: *view, settings: view.settings()[0], board };
    reader.applications().into_iter().chain(reader.plain_pods()).collect()
}

fn is_among(reasons: &[&str], reason: &Value) -> bool {
    reasons.contains(&text(reason))
}

fn is_in_line(reason: &Value) -> bool {
    is_among(&FOR_ROOM, reason) || is_among(&IN_LINE, reason)
}

pub fn reason_of_pod(pod: &Value) -> &Value {
    let scheduled = list(&pod["status"]["conditions"]).find(|condition| condition["type"] == "PodScheduled");
    scheduled.map_or(&Value::Null, |condition| &condition["reason"])
}

/// With the default of `allocation.minimum`.
pub fn charged(mut request: Amounts) -> Amounts {
    request.raise_to(&Amounts::read(&json!({"cpu": "10m", "memory": "16Mi"})));
    request
}

impl<'a> Reader<'a> {
    /// The masters and the asks.
    fn applications(&self) -> Vec<Waiter<'a>> {
        let (store, mut waiters) = (self.view.store, Vec::new());
        for (target, application) in store.list(Kind::Application) {
            let (spec, status) = (&application["spec"], &application["status"]);
            let has_master = self.has_master(application);
            let master = (spec["master"].is_object() && !has_master).then_some((&spec["master"], 1));
            let is_gang = spec["gang"] == true;
            if has_master && spec["master"]["resize"].is_object() {
                waiters.push((target, None));
            }
            if is_in_line(&status["reason"]) && (is_gang || master.is_some()) {
                let asks = inline_asks(store, uid(application))
                    .filter(|(_, ask)| self.starts_with(ask, application));
                let asks = asks.map(|(_, ask)| {
                    (&ask["spec"], min_count_of_ask(ask).min(number(&ask["status"]["pending"])))
                });
                waiters.push((
                    target,
                    self.demand_of(target, &status["reason"], master.into_iter().chain(asks)),
                ));
            }
        }
        for (target, ask) in store.list(Kind::Ask) {
            let (spec, status) = (&ask["spec"], &ask["status"]);
            let application = target.key.sibling(text(&spec["application"])).of(Kind::Application);
            let is_of_gang = !annotation(ask, keys::PASSED_ON).is_empty()
                && store.get(&application).is_some_and(|application| self.starts_with(ask, application));
            if number(&status["running"]) > 0 && list(&spec["resize"]).next().is_some() {
                waiters.push((target, None));
            } else if is_in_line(&status["reason"]) && !is_of_gang {
                let count = spec["minCount"].as_u64().unwrap_or(1).min(number(&status["pending"]));
                waiters.push((target, self.demand_of(&application, &status["reason"], [(spec, count)])));
            }
        }
        waiters
    }

    fn has_master(&self, application: &Value) -> bool {
        self.view.pods.iter().any(|(_, pod)| pod.container.0 == uid(application))
    }

    /// Whether an inline ask may be part of its application's own demand.
    fn starts_with(&self, ask: &Value, application: &Value) -> bool {
        let awaits_master = application["spec"]["master"].is_object() && !self.has_master(application);
        application["spec"]["gang"] == true || (awaits_master && ask["spec"]["minCount"].is_u64())
    }

    fn demand(
        &self,
        application: Option<&Key>,
        queue: String,
        members: Vec<(String, Members)>,
        shared_labels: Vec<String>,
    ) -> Demand {
        let fellows = self
            .view
            .pods
            .iter()
            .filter(|(_, pod)| !shared_labels.is_empty() && pod.application.as_ref() == application);
        let place = |node: &Target| self.view.store.list(Kind::Node).position(|(other, _)| other == node);
        Demand { queue, members, fellows: fellows.map(|(_, pod)| place(&pod.node)).collect(), shared_labels }
    }

    /// Each part is the spec of an ask or a master, and how many of its containers are needed.
    fn demand_of<'b>(
        &self,
        target: &Target,
        reason: &Value,
        parts: impl IntoIterator<Item = (&'b Value, u64)>,
    ) -> Option<Demand> {
        let application = self.view.store.get(target).filter(|_| is_among(&FOR_ROOM, reason))?;
        let queue = application["status"]["queue"].as_str()?;
        let members = |(part, count): (&Value, u64)| {
            if part["profile"].is_string() || part["locality"]["relax"].is_string() {
                return None;
            }
            let mut pod = part["template"].clone();
            pod["metadata"]["namespace"] = (*target.key.namespace).into();
            let partition = part["partition"].as_str().or(application["spec"]["partition"].as_str());
            let avoided = list(&part["avoidNodes"]).chain(list(&application["status"]["blacklistedNodes"]));
            self.members(pod, count, queue, partition, &avoided.collect::<Vec<_>>())
        };
        let parts: Vec<(&Value, u64)> = parts.into_iter().collect();
        let of_parts = parts.iter().filter_map(|(part, _)| part["topology"]["required"].as_str());
        let labels = of_parts.chain(required(application)).map(String::from).collect();
        Some(self.demand(
            Some(&target.key),
            queue.into(),
            parts.into_iter().map(members).collect::<Option<_>>()?,
            labels,
        ))
    }

    /// A gang is given by the first of its pods.
    fn plain_pods(&self) -> Vec<Waiter<'a>> {
        let mut groups: BTreeMap<Key, Vec<(&Target, &Value)>> = BTreeMap::new();
        for (target, pod) in self.view.store.list(Kind::Pod) {
            if !is_bound(pod)
                && !is_made(pod)
                && is_in_line(reason_of_pod(pod))
                && let Some(group) = application_of(pod)
            {
                groups.entry(group).or_default().push((target, pod));
            }
        }
        let mut waiters = Vec::new();
        for (group, waiting) in groups {
            let application = self.view.store.get(&group.of(Kind::Application));
            let has_started =
                application.is_some_and(|application| application["status"]["gangStarted"] == true);
            let least = waiting
                .iter()
                .filter_map(|(_, pod)| min_count_of_plain(self.view.store, pod))
                .max()
                .filter(|_| !has_started);
            for together in waiting.chunks(if least.is_some() { waiting.len() } else { 1 }) {
                let pods: Vec<&Value> = together.iter().map(|(_, pod)| *pod).collect();
                let demand =
                    self.demand_of_plain(&pods, application).filter(|_| least <= Some(pods.len() as u64));
                waiters.push((together[0].0, demand));
            }
        }
        waiters
    }

    fn demand_of_plain(&self, pods: &[&Value], application: Option<&Value>) -> Option<Demand> {
        let (queue, partition) = match application {
            Some(application) => {
                (application["status"]["queue"].as_str()?.into(), application["spec"]["partition"].as_str())
            }
            None => {
                let pod = pods.first()?;
                (
                    self.view.queue_of_lone(pod)?,
                    pod["metadata"]["annotations"]["bobbin.dev/partition"].as_str(),
                )
            }
        };
        let members = |pod: &&Value| {
            let selected = pod["spec"]["nodeSelector"][partition_label(self.settings)].as_str();
            let has_tasks =
                pod_group_of(self.view.store, pod).is_some_and(|spec| spec["minTaskMember"].is_object());
            let is_judged = is_among(&FOR_ROOM, reason_of_pod(pod)) && !has_tasks;
            self.members((*pod).clone(), 1, &queue, selected.or(partition), &[]).filter(|_| is_judged)
        };
        let members = pods.iter().map(members).collect::<Option<_>>()?;
        let labels = pods.iter().filter_map(|pod| required(pod)).map(String::from).collect();
        Some(self.demand(application_of(pods.first()?).as_ref(), queue, members, labels))
    }

    /// They are kept off every tainted or quarantined node, whatever they tolerate, and borrow nothing.
    fn members(
        &self,
        pod: Value,
        count: u64,
        queue: &str,
        partition: Option<&str>,
        avoided: &[&Value],
    ) -> Option<(String, Members)> {
        let leaf = &self.view.store.get(&Key::new("", queue).of(Kind::Queue))?["spec"];
        if UNMODELLED.iter().any(|field| pod["spec"].pointer(field).is_some())
            || !has_simple_terms(&pod)
            || involves_devices(self.view.store, &pod)
            || leaf["userLimit"]["factor"].is_number()
        {
            return None;
        }
        let partition = partition.or(leaf["defaultPartition"].as_str()).unwrap_or(DEFAULT_PARTITION);
        let is_open = |node: &Value| {
            is_ready(node)
                && !is_quarantined(node)
                && node["spec"]["unschedulable"] != true
                && list(&node["spec"]["taints"]).next().is_none()
                && partition_under(self.settings, node) == Some(partition)
                && has_labels(node, &pod["spec"]["nodeSelector"])
                && !avoided.contains(&&node["metadata"]["name"])
        };
        let nodes = (0..self.board.nodes.len()).filter(|at| is_open(self.board.nodes[*at].0)).collect();
        Some((partition.into(), Members { request: charged(Amounts::requested_by(&pod)), pod, count, nodes }))
    }
}
