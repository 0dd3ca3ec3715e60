//! The real engine on an in-memory cluster and clock. One seed replays any run, faults included.

mod checker;
mod kubelets;
mod script;
mod store;

use std::collections::{BTreeMap, VecDeque};

pub use kubelets::{Kubelets, Step, node};
pub use script::Script;
pub use store::{Store, is_live};

use self::checker::Checker;
use crate::engine::{Engine, Input, Kind, Object, Options, Reply, Request, RequestId, Target, Verb};
use crate::scheduler::Millis;

/// The first of January 2030.
const START: Millis = 1_893_456_000_000;
const MAX_LATENCY: Millis = 20;
const GARBAGE_DELAY: Millis = 1000;

/// How long the pod garbage collector waits for a deleted node to come back.
const NODE_QUARANTINE: Millis = 40_000;

/// More steps than this without the clock moving means that the engine spins.
const MAX_STEPS_AT_ONCE: u32 = 100_000;

/// Chances, each in a thousand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    /// For each request: the operator is killed as it is sent.
    pub crash: u32,
    /// For each request: it takes effect, and its reply is lost.
    pub lost_reply: u32,
    /// For each request: it never arrives.
    pub lost_request: u32,
    /// For each request: it is answered with a 429.
    pub throttling: u32,
    /// For each change: its watch stalls, for up to 20 seconds.
    pub stale_watch: u32,
    /// For each change: its watch breaks, and what follows is seen only in a new list.
    pub broken_watch: u32,
}

#[derive(Debug)]
enum Happening {
    Start,
    Arrival { life: u32, request: Request },
    Reply { life: u32, id: RequestId, reply: Reply },
    Delivery { life: u32, kind: Kind },
    List { life: u32, kind: Kind },
    GarbageCollection,
    PodCollection { node: Target },
}

/// The changes on their way to the engine, with whether each is a deletion.
#[derive(Debug, Default)]
struct Watch {
    backlog: VecDeque<(String, bool)>,
    last_delivery: Millis,
}

#[derive(Debug)]
pub struct Simulation {
    pub store: Store,
    pub faults: Faults,
    /// Whether to print each change and crash.
    pub is_verbose: bool,
    /// Whether the checker runs. It assumes tidy inputs, which a user's file need not be.
    pub is_audited: bool,
    pub crashes: u32,
    random: fastrand::Rng,
    engine: Option<Engine>,
    /// Counts the operator's lives, so that what was meant for one never reaches the next.
    life: u32,
    /// Only those that are open.
    watches: BTreeMap<Kind, Watch>,
    kubelets: Kubelets,
    checker: Checker,
    agenda: BTreeMap<(Millis, u64), Happening>,
    planned: u64,
    steps_at_once: u32,
}

impl Simulation {
    pub fn new(seed: u64) -> Self {
        let (store, faults, watches, kubelets, checker, agenda) = Default::default();
        let random = fastrand::Rng::with_seed(seed);
        let mut simulation = Self {
            store,
            faults,
            is_verbose: false,
            is_audited: true,
            crashes: 0,
            random,
            engine: None,
            life: 0,
            watches,
            kubelets,
            checker,
            agenda,
            planned: 0,
            steps_at_once: 0,
        };
        simulation.store.now = START;
        simulation.start_operator();
        simulation
    }

    pub fn now(&self) -> Millis {
        self.store.now
    }

    /// What it had already sent may still take effect.
    pub fn kill_operator(&mut self) {
        (self.engine, self.life) = (None, self.life + 1);
        self.watches.clear();
    }

    pub fn start_operator(&mut self) {
        self.plan(MAX_LATENCY + 1, Happening::Start);
    }

    /// Runs everything that is due in the next `duration`.
    pub fn run_for(&mut self, duration: Millis) {
        let end = self.now() + duration;
        while self.step_before(end) {}
        self.store.now = end;
    }

    /// Does the next thing, if it is due by `end`.
    ///
    /// # Panics
    /// If the operator breaks a promise.
    pub fn step_before(&mut self, end: Millis) -> bool {
        self.pass_on_changes(false);
        let Some(at) = self.next_time().filter(|at| *at <= end) else { return false };
        self.steps_at_once = if at > self.now() { 0 } else { self.steps_at_once + 1 };
        assert!(self.steps_at_once < MAX_STEPS_AT_ONCE, "the engine spins");
        self.store.now = at.max(self.now());
        if let Some(first) = self.agenda.first_entry().filter(|first| first.key().0 <= at) {
            let happening = first.remove();
            self.happen(happening);
        } else if let Some((pod, step)) = self.kubelets.pop_due(self.store.now) {
            match step {
                Step::PatchStatus(patch) => self.store.execute(&pod, &Verb::MergePatch(patch)),
                Step::Remove { .. } => self.store.remove(&pod),
            };
        } else {
            self.poll();
        }
        true
    }

    /// `None` once nothing will ever happen again.
    pub fn next_time(&self) -> Option<Millis> {
        let (planned, engine) = (
            self.agenda.keys().next().map(|(at, _)| *at),
            self.engine.as_ref().and_then(Engine::next_deadline),
        );
        [planned, engine, self.kubelets.next_time()].into_iter().flatten().min()
    }

    fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::Start => {
                self.kill_operator();
                self.engine =
                    Some(Engine::new(Options { write_pool: self.random.usize(2..40), ..Options::default() }));
                for kind in Kind::WATCHED {
                    let delay = self.latency();
                    self.plan(delay, Happening::List { life: self.life, kind });
                }
            }
            Happening::Arrival { life, request } => self.serve(life, request),
            Happening::Reply { life, id, reply } if life == self.life => self.input(Input::Reply(id, reply)),
            Happening::Delivery { life, kind } if life == self.life => self.deliver(kind),
            Happening::List { life, kind } if life == self.life => {
                let objects =
                    self.store.list(kind).map(|(_, object)| decode(kind, &object.to_string())).collect();
                self.watches.insert(kind, Watch::default());
                self.input(Input::Listed { kind, objects, revision: self.store.revision });
            }
            Happening::GarbageCollection => self.store.collect_garbage(),
            Happening::PodCollection { node } => self.store.collect_pods_of(&node),
            _ => {}
        }
    }

    fn serve(&mut self, life: u32, Request { id, target, verb }: Request) {
        let reply = if self.chance(self.faults.throttling) {
            Reply::Refused { code: 429, message: "too many requests".into() }
        } else if self.chance(self.faults.lost_request) {
            Reply::Unknown("the request was lost".into())
        } else {
            let reply = self.store.execute(&target, &verb);
            self.pass_on_changes(true);
            if self.chance(self.faults.lost_reply) {
                Reply::Unknown("the reply was lost".into())
            } else {
                reply
            }
        };
        let delay = self.latency();
        self.plan(delay, Happening::Reply { life, id, reply });
    }

    fn deliver(&mut self, kind: Kind) {
        let now = self.now();
        // A delivery planned for a watch that has since broken must not hurry its successor's.
        let watch =
            self.watches.get_mut(&kind).filter(|watch| watch.backlog.len() > 1 || watch.last_delivery <= now);
        if let Some((json, is_deletion)) = watch.and_then(|watch| watch.backlog.pop_front()) {
            let object = decode(kind, &json);
            self.input(if is_deletion { Input::Deleted(object) } else { Input::Applied(object) });
        }
    }

    fn input(&mut self, input: Input) {
        if let Some(engine) = &mut self.engine {
            engine.handle(input, self.store.now);
            self.poll();
        }
    }

    fn poll(&mut self) {
        let (life, now) = (self.life, self.now());
        for request in self.engine.as_mut().map(|engine| engine.poll(now)).unwrap_or_default() {
            let delay = self.latency();
            self.plan(delay, Happening::Arrival { life, request });
            if self.chance(self.faults.crash) {
                self.crashes += 1;
                self.narrate(|| "the operator crashes".into());
                self.kill_operator();
                let downtime = self.random.u64(..3000);
                return self.plan(MAX_LATENCY + 1 + downtime, Happening::Start);
            }
        }
    }

    fn pass_on_changes(&mut self, by_operator: bool) {
        for change in std::mem::take(&mut self.store.changes) {
            let (target, now) = (&change.target, self.now());
            self.narrate(|| {
                let (who, what) = (
                    if by_operator { "operator" } else { "other" },
                    if change.is_deletion { "deletes" } else { "writes" },
                );
                format!("{who} {what} {target}: {}", change.object)
            });
            if self.is_audited
                && let Err(broken) = self.checker.check(&self.store, &change, by_operator)
            {
                panic!("{} ms in, {target}: {broken}", now - START);
            }
            if change.is_deletion {
                self.kubelets.forget(target)
            } else {
                self.kubelets.see(target, &change.object, now)
            }
            if target.kind != Kind::Event && (change.is_deletion || change.before.is_none()) {
                self.plan(GARBAGE_DELAY, Happening::GarbageCollection);
            }
            if target.kind == Kind::Node && change.is_deletion {
                self.plan(NODE_QUARANTINE, Happening::PodCollection { node: target.clone() });
            }
            self.send_to_watch(target.kind, change.object.to_string(), change.is_deletion);
        }
    }

    fn send_to_watch(&mut self, kind: Kind, json: String, is_deletion: bool) {
        let (life, now) = (self.life, self.now());
        let delay =
            if self.chance(self.faults.stale_watch) { self.random.u64(..20_000) } else { self.latency() };
        if self.chance(self.faults.broken_watch) && self.watches.remove(&kind).is_some() {
            let gap = self.random.u64(..5000);
            self.plan(gap, Happening::List { life, kind });
        } else if let Some(watch) = self.watches.get_mut(&kind) {
            watch.backlog.push_back((json, is_deletion));
            watch.last_delivery = watch.last_delivery.max(now + delay);
            let delay = watch.last_delivery - now;
            self.plan(delay, Happening::Delivery { life, kind });
        }
    }

    fn narrate(&self, line: impl FnOnce() -> String) {
        if self.is_verbose {
            println!("{:>7} {}", self.now() - START, line());
        }
    }

    fn plan(&mut self, delay: Millis, happening: Happening) {
        self.planned += 1;
        self.agenda.insert((self.now() + delay, self.planned), happening);
    }

    fn latency(&mut self) -> Millis {
        self.random.u64(1..=MAX_LATENCY)
    }

    fn chance(&mut self, in_a_thousand: u32) -> bool {
        self.random.u32(..1000) < in_a_thousand
    }
}

fn decode(kind: Kind, json: &str) -> Object {
    Object::decode(kind, json).expect("the store holds only objects")
}
