//! What evicting some pods would cost.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::planner::Planner;
use super::rules::Objections;
use super::{CandidateState, PreemptionCandidate};
use crate::scheduler::backlog::Backlog;
use crate::scheduler::ids::{ApplicationId, ChargeId, Millis, QueueId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::quota::Partition;
use crate::scheduler::resources::{Resource, Resources};

/// Runtime counts in whole minutes, so that pods which started together cost alike.
const MINUTE: Millis = 60_000;

/// What a restart is taken to cost besides the time already run. Without it a large gang that had just started would be free.
const RESTART_MINUTES: u64 = 10;

/// Work is kept in parts that every count up to 16 divides, so that equal costs stay equal when they are shared out.
const PARTS: u128 = 720_720;

/// Amounts times minutes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Work {
    /// The devices that are in demand, each as its share of the partition's.
    devices: u128,
    /// Of the other resources, the one that the partition has least of to spare.
    scarce: u128,
}

/// What would be lost with one pod.
#[derive(Clone, Copy)]
struct Stake {
    work: Work,
    /// How many lower priorities its leaf has. Each leaf has a scale of its own, so the numbers themselves mean nothing beyond it.
    place: usize,
}

/// What stakes are measured by.
pub(super) struct Scales {
    /// For each partition, the resource other than a device of which the largest share is in use.
    scarce: Vec<Resource>,
    /// For each partition, the weight of one of each device that somebody waits for, or that is at least half in use.
    weights: Vec<Resources>,
    /// The [place](Stake::place) of each application that runs anything.
    places: FxHashMap<ApplicationId, usize>,
}

/// The least is preferred. No part of it falls when a victim is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    protected: usize,
    of_running: Harm,
    /// Pods that already have notice only break ties, as they did when they were chosen.
    of_all: Harm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Harm {
    masters: usize,
    /// The pods that are within their queue's guarantee, or partly so.
    guaranteed: usize,
    broken_budgets: i64,
    /// The highest [place](Stake::place) of any of the pods.
    priority: usize,
    lost: Work,
    containers: usize,
    oldest: Reverse<usize>,
}

impl Work {
    fn plus(self, other: Self) -> Self {
        Self {
            devices: self.devices.saturating_add(other.devices),
            scarce: self.scarce.saturating_add(other.scarce),
        }
    }
}

impl Cost {
    /// The cost for each container, where the victims make room for so many.
    pub fn shared_by(mut self, containers: u32) -> Self {
        if containers <= 1 {
            return self;
        }
        for Work { devices, scarce } in [&mut self.of_running.lost, &mut self.of_all.lost] {
            *devices /= u128::from(containers);
            *scarce /= u128::from(containers);
        }
        self
    }

    /// Whether the victims are a last resort, whatever work is lost with them.
    pub fn is_last_resort(&self) -> bool {
        let Harm { masters, guaranteed, broken_budgets, .. } = self.of_running;
        masters > 0 || guaranteed > 0 || broken_budgets > 0
    }
}

impl Scales {
    pub fn of(ledger: &Ledger, backlog: &Backlog) -> Self {
        let (partitions, root) = (ledger.quota().partitions(), ledger.tree().root());
        let scarce = |partition: &Partition| {
            let others: Resources =
                partition.used_by(root).iter().filter(|(resource, _)| !resource.is_device()).collect();
            others.dominant_in(&partition.total)
        };
        let mut wanted = Resources::default();
        for (ask, _) in backlog.asks().iter().filter(|(_, ask)| ask.wanted > 0) {
            wanted.raise_to(backlog.charged(ask));
        }
        let weights = |partition: &Partition| {
            let is_in_demand = |(device, all): &(Resource, i64)| {
                device.is_device()
                    && (wanted.get(device) > 0 || partition.used_by(root).get(device) >= all / 2)
            };
            partition
                .total
                .iter()
                .filter(is_in_demand)
                .map(|(device, all)| (device, (1 << 32) / all))
                .collect()
        };

        Self {
            scarce: partitions.iter().map(scarce).collect(),
            weights: partitions.iter().map(weights).collect(),
            places: places_by_priority(ledger, backlog),
        }
    }
}

fn places_by_priority(ledger: &Ledger, backlog: &Backlog) -> FxHashMap<ApplicationId, usize> {
    let running = backlog.applications().iter().filter(|(id, _)| !ledger.used_by(*id).is_zero());
    let mut all: Vec<(QueueId, i32, ApplicationId)> =
        running.map(|(id, each)| (each.queue, each.spec.priority, id)).collect();
    all.sort_unstable();
    let levels = all
        .chunk_by(|one, other| one.0 == other.0)
        .flat_map(|leaf| leaf.chunk_by(|one, other| one.1 == other.1).enumerate());
    levels.flat_map(|(place, equals)| equals.iter().map(move |(.., id)| (*id, place))).collect()
}

impl Planner<'_> {
    fn stake_of(&self, pod: &PreemptionCandidate) -> Stake {
        let scales = &self.scales;
        let minutes = match pod.state {
            CandidateState::Kept => 0,
            _ => self.inputs.now.saturating_sub(pod.started) / MINUTE + RESTART_MINUTES,
        };
        let work = |amount: i64| (u128::from(amount.unsigned_abs()) * PARTS).saturating_mul(minutes.into());
        let (size, partition) = (self.size(pod.charge), self.partition_of(pod.charge));
        let devices = scales.weights[partition]
            .devices()
            .map(|(device, weight)| size.extended_amount(device).saturating_mul(weight));

        Stake {
            work: Work {
                devices: work(devices.fold(0, i64::saturating_add)),
                scarce: work(size.get(&scales.scarce[partition])),
            },
            place: scales.places.get(&self.payer(pod.charge).application).copied().unwrap_or(0),
        }
    }

    /// Orders pods by what each would cost with all that ends with it.
    pub fn cheapest_first(&self, pods: Vec<ChargeId>) -> Vec<ChargeId> {
        let mut of_gangs = FxHashMap::default();
        let mut cost_of = |pod: ChargeId| match self.unit_key(pod) {
            Some(key) => *of_gangs
                .entry(key)
                .or_insert_with(|| self.cost(&self.unit(pod).pods, &Objections::default())),
            None => self.cost(&[pod], &Objections::default()),
        };
        // A cost is long, and most pods differ only in their age, so those are sorted by that alone.
        let (mut costless, mut alike) = (Vec::new(), FxHashMap::<Harm, Vec<_>>::default());
        let mut costs =
            pods.into_iter().map(|pod| (cost_of(pod), self.candidate(pod).birth_order, pod)).peekable();
        let ageless = |cost: &Cost| Harm { oldest: Reverse(0), ..cost.of_running };
        while let Some((cost, birth_order, pod)) = costs.next() {
            if cost.of_running.containers == 0 {
                costless.push((cost.of_all, birth_order, pod));
                continue;
            }
            let (harm, pods) = (ageless(&cost), alike.entry(ageless(&cost)).or_default());
            pods.push((cost.of_running.oldest, birth_order, pod));
            while let Some((cost, birth_order, pod)) = costs.next_if(|(cost, ..)| ageless(cost) == harm) {
                pods.push((cost.of_running.oldest, birth_order, pod));
            }
        }
        costless.sort_unstable();
        let mut alike = Vec::from_iter(alike);
        alike.sort_unstable_by_key(|(harm, _)| *harm);
        alike.iter_mut().for_each(|(_, pods)| pods.sort_unstable());
        let costly = alike.into_iter().flat_map(|(_, pods)| pods).map(|(.., pod)| pod);
        costless.into_iter().map(|(.., pod)| pod).chain(costly).collect()
    }

    pub fn cost(&self, victims: &[ChargeId], objections: &Objections) -> Cost {
        let all = victims.iter().map(|charge| self.candidates[*charge]);
        let counts = |state: CandidateState| {
            state == CandidateState::Running || (state == CandidateState::Noticed && !self.heeds_notices)
        };
        let mut of_running = self.harm(all.clone().filter(|pod| counts(pod.state)));
        let mut of_all = if of_running.containers == victims.len() { of_running } else { self.harm(all) };
        of_running.guaranteed += objections.guaranteed.min(of_running.containers);
        of_all.guaranteed += objections.guaranteed;
        Cost { protected: objections.protected.len(), of_running, of_all }
    }

    fn harm<'p>(&self, pods: impl Iterator<Item = &'p PreemptionCandidate>) -> Harm {
        let mut harm = Harm {
            masters: 0,
            guaranteed: 0,
            broken_budgets: 0,
            priority: 0,
            lost: Work::default(),
            containers: 0,
            oldest: Reverse(usize::MAX),
        };
        let mut disruptions = BTreeMap::<usize, i64>::new();
        for pod in pods {
            let stake = self.stake_of(pod);
            harm.masters += usize::from(self.payer(pod.charge).is_master);
            harm.guaranteed += usize::from(self.only_a_reservation_could_take(pod.charge));
            for &budget in &pod.budgets {
                let count = disruptions.entry(budget).or_default();
                *count += 1;
                harm.broken_budgets += i64::from(*count > self.budgets[budget]);
            }
            harm.priority = harm.priority.max(stake.place);
            harm.lost = harm.lost.plus(stake.work);
            harm.containers += 1;
            harm.oldest = harm.oldest.max(Reverse(pod.birth_order));
        }
        harm
    }

    /// Such a pod's queue would then take from a borrower.
    fn only_a_reservation_could_take(&self, charge: ChargeId) -> bool {
        let leaf = self.payer(charge).queue;
        self.inputs.reservations.any_in(self.ledger.tree(), leaf)
            && self.ledger.quota()[self.partition_of(charge)].is_below_guarantee(leaf)
    }
}
