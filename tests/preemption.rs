//! Preemption on seeded clusters, judged by a plain model that tries every set of victims.

#[path = "support/seeds.rs"]
mod seeds;
mod preemption {
    pub mod generator;
    pub mod model;
    pub mod trial;
}

use std::collections::BTreeSet;

use bobbin::scheduler::{ChargeId, Fate, Victim};
use preemption::trial::{Moment, Trial};

/// Seeds with cases that are too rare for the usual range.
const RARE: [u64; 7] = [781, 1020, 1458, 1531, 1601, 3134, 6343];

/// Shows `check` every moment of every trial. It returns how many cases it had to judge.
fn at_least(cases: usize, check: impl Fn(&mut Trial, &Moment) -> usize) {
    let chosen = seeds::chosen().map(Vec::from_iter);
    let mut judged = 0;
    for seed in chosen.clone().unwrap_or_else(|| (0..400).chain(RARE).collect()) {
        Trial::new(seed).play(|trial, moment| judged += check(trial, moment));
    }
    assert!(judged >= cases || chosen.is_some(), "only {judged} cases were judged");
}

fn charges(plan: &[Victim]) -> BTreeSet<ChargeId> {
    plan.iter().map(|victim| victim.charge).collect()
}

#[test]
fn a_queue_with_demand_reaches_its_guarantee_as_far_as_lawful_victims_allow() {
    at_least(3000, |trial, moment| {
        let Moment::Settled { .. } = moment else { return 0 };
        let owed = trial.owed();
        for job in &owed {
            let way = trial.model.way_in(*job);
            assert!(way.is_none(), "job {job} could take the pods {way:?} in {trial}");
        }
        owed.len()
    });
}

#[test]
fn no_queue_is_pushed_below_its_guarantee_by_another() {
    at_least(450, |trial, moment| {
        let Moment::Planned(plan) = moment else { return 0 };
        let takings = trial.takings(plan);
        let wronged = trial.model.wronged_by(&takings);
        assert!(wronged.is_none(), "{wronged:?} is wronged by {takings:?} in {trial}");
        takings.iter().filter(|taking| trial.model.is_between_queues(taking)).count()
    });
}

#[test]
fn planning_again_changes_nothing_before_or_after_notice() {
    at_least(550, |trial, moment| {
        let Moment::Planned(plan) = moment else { return 0 };
        let (books, victims) = (trial.scheduler.usage(), charges(plan));
        assert_eq!(&trial.plan(&victims, Fate::Running), plan, "in {trial}");
        let noticed = trial.plan(&victims, Fate::Noticed);
        assert!(
            charges(&noticed) == victims,
            "{:?} became {:?} in {trial}",
            trial.takings(plan),
            trial.takings(&noticed)
        );
        assert_eq!(trial.scheduler.usage(), books, "in {trial}");
        plan.len()
    });
}

#[test]
fn with_fixed_demand_evictions_stop() {
    at_least(550, |trial, moment| match moment {
        Moment::Restless => panic!("evictions go on in {trial}"),
        Moment::Settled { evictions } => *evictions,
        _ => 0,
    });
}

#[test]
fn no_grant_passes_a_nodes_room_or_a_maximum_or_splits_a_gang() {
    at_least(350, |trial, moment| {
        let Moment::Granted { follows_eviction } = moment else { return 0 };
        assert!(trial.model.is_within_bounds(), "in {trial}");
        usize::from(*follows_eviction)
    });
}
