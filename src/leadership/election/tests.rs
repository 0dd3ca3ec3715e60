use k8s_openapi::jiff::Timestamp;

use super::*;

const SECONDS: u16 = 15;
const TICK: Moment = 50;

/// A request on its way: when it was sent, then when it arrives or, with its answer, when that does.
type Flight = (Step, Moment, Moment, Option<Answer>);

struct Runner {
    election: Election,
    /// Its clock's error, in thousandths of the rate.
    drift: u64,
    flight: Option<Flight>,
    frozen_until: Moment,
}

struct Race {
    random: fastrand::Rng,
    now: Moment,
    stored: Option<Lease>,
    runners: Vec<Runner>,
    is_stormy: bool,
}

impl Race {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let runners = (0..3).map(|number| Runner {
            election: Election::new(Role::Operator, number.to_string(), SECONDS),
            drift: random.u64(..100),
            flight: None,
            frozen_until: 0,
        });
        Self { runners: runners.collect(), random, now: 0, stored: None, is_stormy: false }
    }

    fn leaders(&self) -> Vec<usize> {
        let leads = |runner: &Runner| runner.election.term(self.now * (1000 + runner.drift) / 1000).is_some();
        (0..self.runners.len()).filter(|at| leads(&self.runners[*at])).collect()
    }

    fn serve(&mut self, step: &Step) -> Answer {
        if let Step::Write(lease) = step {
            let version = |lease: &Lease| lease.metadata.resource_version.clone();
            if version(lease) != self.stored.as_ref().and_then(version) {
                return Answer::Failed;
            }
            self.stored.insert(*lease.clone()).metadata.resource_version =
                Some(self.random.u64(..).to_string());
        }
        self.stored.clone().map_or(Answer::Missing, |lease| Answer::Found(lease.into()))
    }

    fn is_unlucky(&mut self, one_in: u32) -> bool {
        self.is_stormy && self.random.u32(..one_in) == 0
    }

    fn tick(&mut self) {
        self.now += TICK;
        for at in 0..self.runners.len() {
            if self.is_unlucky(500) {
                self.runners[at].frozen_until = self.now + self.random.u64(..30_000);
            }
            let delay = if self.is_unlucky(8) { self.random.u64(..20_000) } else { 0 };
            let Runner { election, drift, flight, frozen_until } = &mut self.runners[at];
            let (own, is_awake) = (self.now * (1000 + *drift) / 1000, *frozen_until <= self.now);
            self.runners[at].flight = match flight.take() {
                None if is_awake && election.next_at() <= own => {
                    Some((election.step(own, MicroTime(Timestamp::UNIX_EPOCH)), own, self.now + delay, None))
                }
                Some((step, sent_at, due, None)) if due <= self.now => {
                    let answer = self.serve(&step);
                    Some((
                        step,
                        sent_at,
                        self.now + delay,
                        Some(if self.is_unlucky(5) { Answer::Failed } else { answer }),
                    ))
                }
                Some((step, sent_at, due, Some(answer))) if is_awake && due <= self.now => {
                    election.answered(&step, sent_at, own, answer);
                    None
                }
                waiting => waiting,
            };
        }
        assert!(self.leaders().len() <= 1, "two lead at {}", self.now);
    }

    fn run_for(&mut self, duration: Moment) {
        (0..duration / TICK).for_each(|_| self.tick());
    }

    fn time_to_a_leader(&mut self) -> Moment {
        let start = self.now;
        while self.leaders().is_empty() {
            self.tick();
            assert!(self.now - start < 60_000, "nobody leads");
        }
        self.now - start
    }
}

#[test]
fn never_do_two_lead_whatever_is_delayed_lost_or_frozen_and_afterwards_one_leads_steadily() {
    let mut terms = 0;
    for seed in 0..30 {
        let mut race = Race::new(seed);
        race.is_stormy = true;
        race.run_for(600_000);
        race.is_stormy = false;
        race.run_for(60_000);
        let count = |race: &Race| race.runners.iter().map(|runner| runner.election.terms).sum::<u64>();
        let before = count(&race);
        race.run_for(60_000);
        assert_eq!((race.leaders().len(), count(&race)), (1, before));
        terms += before;
    }
    assert!(terms > 300, "the storm was too mild: {terms} terms");
}

#[test]
fn a_standby_leads_within_a_second_of_a_release_and_within_the_duration_and_a_second_of_a_crash() {
    for seed in 0..30 {
        let mut race = Race::new(seed);
        race.run_for(5000 + seed * 100);
        let leader = race.runners.remove(race.leaders()[0]);
        race.serve(&leader.election.release().unwrap());
        assert!(race.time_to_a_leader() < 1000);
        race.run_for(5000 + seed * 100);
        race.runners.remove(race.leaders()[0]);
        assert!((11_000..16_000).contains(&race.time_to_a_leader()));
    }
}

#[test]
fn deleting_the_lease_does_not_change_the_leader() {
    for seed in 0..30 {
        let mut race = Race::new(seed);
        race.run_for(5000 + seed * 100);
        let leaders = race.leaders();
        race.stored = None;
        race.run_for(30_000);
        assert_eq!((race.leaders(), race.stored.is_some()), (leaders, true));
    }
}
