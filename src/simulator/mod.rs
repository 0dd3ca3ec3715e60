//! The real engine on an in-memory cluster and clock. One seed replays any run, faults included.

mod checker;
mod claims;
mod faults;
mod garbage;
mod history;
mod kubelets;
mod operators;
mod script;
mod store;

use std::collections::BTreeMap;

pub use checker::Accuracy;
pub use faults::Faults;
pub use history::{History, Level, averaged};
pub use kubelets::{Kubelets, Step, node};
pub use operators::Stopwatch;
pub use script::Script;
pub use store::{Change, Store, is_live};

use self::checker::{Author, Checker};
use self::claims::ClaimController;
use self::operators::{Life, Lockstep, Operator};
use crate::model::{Input, Kind, Reply, Request, RequestId, Target};
use crate::scheduler::Millis;

/// The first of January 2030.
pub const START: Millis = 1_893_456_000_000;
const MAX_LATENCY: Millis = 20;
const GARBAGE_DELAY: Millis = 1000;
const CLAIM_DELAY: Millis = 30;

/// How long the pod garbage collector waits for a deleted node to come back.
const NODE_QUARANTINE: Millis = 40_000;

/// More steps than this without the clock moving means that the engine spins.
const MAX_STEPS_AT_ONCE: u32 = 100_000;

#[derive(Debug)]
enum Happening {
    Start,
    End {
        life: Life,
    },
    /// It is late if the leader may have decided without knowing of it.
    Arrival {
        life: Life,
        request: Request,
        is_late: bool,
    },
    Reply {
        life: Life,
        id: RequestId,
        reply: Reply,
    },
    Delivery {
        life: Life,
        kind: Kind,
    },
    List {
        life: Life,
        kind: Kind,
    },
    GarbageCollection,
    ClaimControl,
    PodCollection {
        node: Target,
    },
}

#[derive(Debug, Default)]
pub struct Simulation {
    pub store: Store,
    pub faults: Faults,
    /// Whether to print each change and fault.
    pub is_verbose: bool,
    /// Whether the checker runs. It assumes tidy inputs, which a user's file need not be.
    pub is_audited: bool,
    /// Those that faults have caused.
    pub takeovers: u32,
    /// Kept only if it is asked for.
    pub history: Option<History>,
    /// A hash of every request so far, with its time. Kept only if it is given a first value.
    pub request_hash: Option<u64>,
    /// Without one, the engine takes no time.
    pub stopwatch: Option<Stopwatch>,
    /// How long each request is held up, as by an admission webhook.
    pub webhook: Option<fn(&Request) -> Millis>,
    /// Whether requests, replies and changes overtake each other as they do on a busy machine.
    pub has_jitter: bool,
    /// Whether its objects were copied from a cluster, in which their owners may be of any kind.
    is_copy: bool,
    /// Set if all that happens at one instant takes equally long, and is shown to the operator before it decides.
    lockstep: Option<Lockstep>,
    /// The changes to objects of these kinds, each with its time.
    log: (&'static [Kind], Vec<(Millis, Change)>),
    random: fastrand::Rng,
    operators: BTreeMap<Life, Operator>,
    /// The rightful leader's.
    life: Life,
    kubelets: Kubelets,
    claim_controller: ClaimController,
    checker: Checker,
    agenda: BTreeMap<(Millis, u64), Happening>,
    planned: u64,
    is_collection_planned: bool,
    steps_at_once: u32,
}

impl Simulation {
    pub fn new(seed: u64) -> Self {
        Self::starting_at(START, seed)
    }

    pub fn starting_at(start: Millis, seed: u64) -> Self {
        let mut simulation =
            Self { is_audited: true, random: fastrand::Rng::with_seed(seed), ..Self::default() };
        simulation.store.now = start;
        simulation.start_operator();
        simulation
    }

    /// For a user's files and for long runs. It keeps no Events, and the operator takes its inputs in batches.
    pub fn unaudited(start: Millis, seed: u64) -> Self {
        let mut simulation = Self::starting_at(start, seed);
        (simulation.is_audited, simulation.store.is_lean) = (false, true);
        Self { lockstep: Some(Lockstep::default()), ..simulation }
    }

    /// Carries on from a real cluster's objects. Their pods run until they are stopped.
    pub fn of_cluster(objects: &[(Kind, serde_json::Value)], now: Millis) -> Self {
        let mut simulation = Self { is_copy: true, ..Self::default() };
        simulation.store.now = now;
        objects.iter().for_each(|(kind, object)| simulation.store.adopt(*kind, object.clone()));
        simulation.keep_history();
        simulation.start_operator();
        simulation
    }

    pub fn keep_history(&mut self) {
        self.history = Some(History { start: self.now(), ..History::default() });
    }

    pub fn log_changes_of(&mut self, kinds: &'static [Kind]) {
        self.log.0 = kinds;
    }

    /// The changes that have been logged since the last call, each with its time.
    pub fn take_log(&mut self) -> Vec<(Millis, Change)> {
        std::mem::take(&mut self.log.1)
    }

    pub fn now(&self) -> Millis {
        self.store.now
    }

    /// How close `resourceSeconds` is to the truth: where Bobbin made the pods, and where they are plain.
    pub fn accuracy_of_usage(&self) -> [Accuracy; 2] {
        self.checker.accuracy_of_usage(&self.store)
    }

    /// What it had already sent may still take effect.
    pub fn kill_operator(&mut self) {
        self.checker.note_outage(self.now());
        self.operators.remove(&self.life);
        self.life += 1;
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
        self.pass_on_changes(Author::Other);
        if self.poll_after_batch() {
            return true;
        }
        let next = self.next_time().filter(|at| *at <= end);
        self.audit_wait(next.unwrap_or(end));
        let Some(at) = next else { return false };
        self.steps_at_once = if at > self.now() { 0 } else { self.steps_at_once + 1 };
        assert!(self.steps_at_once < MAX_STEPS_AT_ONCE, "the engine spins");
        self.store.now = at.max(self.now());
        if let Some(first) = self.agenda.first_entry().filter(|first| first.key().0 <= at) {
            let happening = first.remove();
            self.happen(happening);
        } else if let Some((pod, step)) = self.kubelets.pop_due(self.store.now, |pod| self.store.get(pod)) {
            match step {
                Step::PatchStatus(fields) => self.store.patch_status(&pod, fields),
                Step::Remove => drop(self.store.take_out(&pod)),
            }
        } else if let Some((&life, _)) =
            self.operators.iter().find(|(_, operator)| operator.next_deadline() == Some(at))
        {
            self.poll(life);
        }
        true
    }

    /// `None` once nothing will ever happen again.
    pub fn next_time(&self) -> Option<Millis> {
        let (planned, operators) = (self.agenda.keys().next().map(|(at, _)| *at), self.operators.values());
        operators.map(Operator::next_deadline).chain([planned, self.kubelets.next_time()]).flatten().min()
    }

    fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::Start => {
                self.checker.note_takeover(self.now());
                self.start_life()
            }
            Happening::End { life } => drop(self.operators.remove(&life)),
            Happening::Arrival { life, request, is_late } => self.serve(life, request, is_late),
            Happening::Reply { life, id, reply } => self.input(life, Input::Reply(id, reply)),
            Happening::Delivery { life, kind } => self.deliver(life, kind),
            Happening::List { life, kind } => self.list(life, kind),
            Happening::GarbageCollection => {
                self.is_collection_planned = false;
                self.store.collect_garbage();
            }
            Happening::ClaimControl => self.claim_controller.run(&mut self.store),
            Happening::PodCollection { node } => self.store.collect_pods_of(&node),
        }
    }

    fn pass_on_changes(&mut self, author: Author) {
        for change in std::mem::take(&mut self.store.changes) {
            let (target, now) = (&change.target, self.now());
            self.narrate(|| {
                format!(
                    "{author:?} {} {target}: {}",
                    if change.is_deletion { "deletes" } else { "writes" },
                    change.object
                )
            });
            if self.is_audited
                && let Err(broken) = self.checker.check(&self.store, &change, author)
            {
                panic!("{} ms in, {target}: {broken}", now.abs_diff(START));
            }
            if change.is_deletion {
                self.kubelets.forget(target)
            } else {
                self.kubelets.see(target, &change.object, now)
            }
            if let Some(history) = self.history.as_mut().filter(|_| target.kind == Kind::Queue) {
                history.see_queue(
                    &target.key.name,
                    if change.is_deletion { &serde_json::Value::Null } else { &change.object },
                    now,
                );
            }
            if (change.is_deletion || change.before.is_none())
                && !self.is_copy
                && !std::mem::replace(&mut self.is_collection_planned, true)
            {
                self.plan(GARBAGE_DELAY, Happening::GarbageCollection);
            }
            if self.claim_controller.see(&change, &self.store) {
                self.plan(CLAIM_DELAY, Happening::ClaimControl);
            }
            if let Some(node) = self.store.missing_node(&change) {
                self.plan(NODE_QUARANTINE, Happening::PodCollection { node });
            }
            if target.kind != Kind::Event {
                self.send_to_watches(&change);
            }
            if self.log.0.contains(&target.kind) {
                self.log.1.push((now, change));
            }
        }
    }

    fn audit_wait(&mut self, until: Millis) {
        if self.is_audited && until > self.now() && self.operators.contains_key(&self.life) {
            let findings = self.checker.check_wait(&self.store, until);
            assert!(findings.is_empty(), "{} ms in, {}", self.now().abs_diff(START), findings.join("; "));
        }
    }

    fn narrate(&self, line: impl FnOnce() -> String) {
        if self.is_verbose {
            println!("{:>7} {}", self.now().abs_diff(START), line());
        }
    }

    fn plan(&mut self, delay: Millis, happening: Happening) {
        match &happening {
            Happening::Reply { reply, .. } if reply.error().is_some() => {
                self.checker.note_fault(self.now(), delay)
            }
            Happening::Delivery { .. } | Happening::List { .. } if delay > MAX_LATENCY => {
                self.checker.note_fault(self.now(), delay)
            }
            _ => {}
        }
        self.planned += 1;
        self.agenda.insert((self.now() + delay, self.planned), happening);
    }
}
