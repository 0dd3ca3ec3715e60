//! On a settled cluster, nothing waits for room that it could have. A lone container is a gang of one.
//!
//! A cluster in which room is reserved is not searched.

use serde_json::Value;

use super::amounts::Amounts;
use super::gangs::pod_group_of;

use super::limits::{Bound, maximums};
use super::objects::{annotation, is_bound, is_deleting, is_under, label, makes_workers, text};
use super::search::{Board, Members, has_simple_terms};
use super::view::View;
use super::waiters::{self, Demand, charged, reason_of_pod};
use crate::api::keys;
use crate::model::{Kind, time};
use crate::scheduler::Millis;
use crate::simulator::{Store, is_live};

/// A larger gang is not searched for.
const LARGEST_GANG: u64 = 100;

const LONGEST_REQUEUE: Millis = 600_000;

struct Settled<'a> {
    view: View<'a>,
    settings: &'a Value,
    board: Board<'a>,
}

/// A finding for each claimant that says that room is being taken back, while no pod is going to stop.
pub fn awaiting_no_victim(store: &Store) -> Vec<String> {
    let is_victim = |pod: &Value| is_deleting(pod) || !annotation(pod, keys::PREEMPT_AT).is_empty();
    if store.list(Kind::Pod).any(|(_, pod)| is_victim(pod)) {
        return Vec::new();
    }
    let reasons = [Kind::Application, Kind::Ask].into_iter().flat_map(|kind| store.list(kind));
    let reasons = reasons.map(|(target, object)| (target, &object["status"]["reason"]));
    let unbound = store.list(Kind::Pod).filter(|(_, pod)| !is_bound(pod));
    reasons
        .chain(unbound.map(|(target, pod)| (target, reason_of_pod(pod))))
        .filter(|(_, reason)| *reason == "AwaitingPreemption")
        .map(|(target, _)| format!("{target} awaits a preemption that has no victim"))
        .collect()
}

/// A finding for each waiter that a search can place, unless room may be held for one that it cannot.
pub fn waiting_though_fitting(view: &View) -> Vec<String> {
    let Some(cluster) = Settled::of(view) else { return Vec::new() };
    let mut findings = Vec::new();
    for (target, demand) in waiters::all(view, &cluster.board) {
        if demand.is_some_and(|demand| cluster.has_room_for(&demand)) {
            findings.push(format!("{target} waits though it fits"));
        } else if !cluster.board.pods.is_empty() {
            // Room is rightly held for what does not fit yet, as long as there are pods to wait for.
            return Vec::new();
        }
    }
    findings
}

/// Whether anything waits to start again while pods stop, and has not done so for long. Its room may be kept meanwhile.
fn any_may_be_requeuing(store: &Store) -> bool {
    let since = time(store.now.saturating_sub(LONGEST_REQUEUE)).0.to_string();
    let mut sources = [Kind::Application, Kind::Ask].into_iter().flat_map(|kind| store.list(kind));
    sources.any(|(_, source)| source["status"]["reason"] == "AwaitingTermination")
        && store.list(Kind::Pod).any(|(_, pod)| *text(&pod["metadata"]["deletionTimestamp"]) > *since)
}

impl<'a> Settled<'a> {
    /// `None` if room may be kept or charged in a way that the model leaves out.
    fn of(view: &View<'a>) -> Option<Self> {
        let (store, settings) = (view.store, view.settings()[0]);
        let is_booked =
            |reservation: &Value| ["Accepted", "Active"].contains(&text(&reservation["status"]["phase"]));
        let is_unmodelled = |pod: &Value| {
            let has_balance =
                || pod_group_of(store, pod).is_some_and(|spec| spec["minResources"].is_object());
            let keeps_room = is_live(pod) && (makes_workers(pod) || has_balance());
            !has_simple_terms(pod) || (!is_bound(pod) && view.is_foreign(pod)) || keeps_room
        };
        if settings["allocation"].is_object()
            || any_may_be_requeuing(store)
            || store.list(Kind::Reservation).any(|(_, reservation)| is_booked(reservation))
            || store.list(Kind::Pod).any(|(_, pod)| is_unmodelled(pod))
        {
            return None;
        }
        let mut board = Board { nodes: Vec::new(), pods: Vec::new() };
        for (at, (target, node)) in store.list(Kind::Node).enumerate() {
            let mut free = Amounts::read(&node["status"]["allocatable"]);
            for (_, pod) in view.pods.iter().filter(|(_, pod)| pod.node == *target) {
                free.subtract(&charged(pod.held.clone()));
                board.pods.push((at, &pod.object));
            }
            board.nodes.push((node, free));
        }
        Some(Self { view: *view, settings, board })
    }

    fn has_room_for(&self, demand: &Demand) -> bool {
        let size: u64 = demand.members.iter().map(|(_, members)| members.count).sum();
        let is_beside = |one: usize, other: usize| {
            let value = |node: usize, key: &str| label(self.board.nodes[node].0, key);
            demand
                .shared_labels
                .iter()
                .all(|key| !value(one, key).is_empty() && value(one, key) == value(other, key))
        };
        let fits_beside = |anchor: usize| {
            let mut gang: Vec<Members> = demand.members.iter().map(|(_, members)| members.clone()).collect();
            gang.iter_mut().for_each(|members| members.nodes.retain(|node| is_beside(*node, anchor)));
            demand.fellows.iter().all(|fellow| fellow.is_some_and(|node| is_beside(node, anchor)))
                && self.board.fits(&gang)
        };
        let anchors = if demand.shared_labels.is_empty() { 1 } else { self.board.nodes.len() };
        (1..=LARGEST_GANG).contains(&size)
            && demand.members.iter().all(|(partition, _)| self.is_within_maximums(demand, partition))
            && (0..anchors).any(fits_beside)
    }

    /// A pod whose queue or partition is in doubt counts against every one.
    fn is_within_maximums(&self, demand: &Demand, partition: &str) -> bool {
        let mut need = Amounts::default();
        for (_, members) in demand.members.iter().filter(|(home, _)| home == partition) {
            (0..members.count).for_each(|_| need.add(&members.request));
        }
        maximums(&self.view, self.settings, &demand.queue, partition, Bound::Tightest).into_iter().all(
            |(queue, maximum)| {
                let mut used = need.clone();
                for (target, pod) in self.view.pods.iter() {
                    let leaves = self.view.queues_of(target, pod);
                    if (pod.is_made || !self.view.is_foreign(&pod.object))
                        && (leaves.is_empty() || leaves.iter().any(|leaf| is_under(leaf, queue)))
                        && self.view.partition_of(pod).is_none_or(|own| own == partition)
                    {
                        used.add(&charged(pod.held.clone()));
                    }
                }
                maximum.iter().all(|(resource, most)| need.of(resource) == 0 || used.of(resource) <= most)
            },
        )
    }
}
