//! Operators' lives in a simulation: their watches, their requests, and the faults that befall them.

use std::collections::{BTreeMap, VecDeque};

use serde_json::{Value, json};

use super::checker::Author;
use super::{Change, Happening, MAX_LATENCY, Simulation};
use crate::engine::{Engine, Options};
use crate::model::{Input, Kind, Object, Reply, Request, Verb, fingerprint};
use crate::scheduler::{Millis, Steps};

const MAX_CLOCK_ERROR: i64 = 300_000;

const MAX_JITTER: Millis = 300;

const AUDIT_OF_LONG_RUN: Millis = 30 * 86_400_000;

/// Numbers the operators, so that what was meant for one never reaches the next.
pub type Life = u32;

#[derive(Debug)]
pub struct Operator {
    engine: Engine,
    /// Only those that are open.
    watches: BTreeMap<Kind, Watch>,
    clock_error: i64,
    /// Until when, in microseconds, the engine is taken to be at work.
    busy_until: u64,
    /// Whether inputs have come meanwhile.
    is_poll_due: bool,
}

/// Makes one call of the engine, which returns the steps that it took, and says how many microseconds that is to count as.
pub type Stopwatch = fn(&mut dyn FnMut() -> Steps) -> u64;

/// The changes on their way to the engine.
#[derive(Debug, Default)]
struct Watch {
    backlog: VecDeque<Input>,
    last_delivery: Millis,
}

/// The state of a simulation in which all that happens at one instant stays together.
#[derive(Debug, Default)]
pub struct Lockstep {
    /// An instant, and the latency of all that is sent then.
    latency: (Millis, Millis),
    /// Whether the leader has had inputs since it last decided.
    has_inputs: bool,
}

impl Operator {
    /// By the API server's clock.
    pub fn next_deadline(&self) -> Option<Millis> {
        let own = self.engine.next_deadline().map(|at| at.saturating_add_signed(-self.clock_error));
        self.is_poll_due.then_some(0).or(own).map(|at| at.max(self.free_at()))
    }

    fn free_at(&self) -> Millis {
        self.busy_until / 1000
    }

    /// Calls the engine with the time by its own clock.
    fn call<T: Default>(
        &mut self,
        stopwatch: Option<Stopwatch>,
        now: Millis,
        call: impl FnOnce(&mut Engine, Millis) -> T,
    ) -> T {
        let own_time = now.saturating_add_signed(self.clock_error);
        let Some(stopwatch) = stopwatch else { return call(&mut self.engine, own_time) };
        let (mut call, mut result) = (Some(call), T::default());
        let micros = stopwatch(&mut || {
            let before = self.engine.steps();
            result = call.take().map(|call| call(&mut self.engine, own_time)).unwrap_or_default();
            self.engine.steps() - before
        });
        self.busy_until = self.busy_until.max(now * 1000) + micros;
        result
    }
}

impl Simulation {
    pub(super) fn start_life(&mut self) {
        self.kill_operator();
        let usual = Options::default();
        let (write_pool, audit_interval) = match self.lockstep {
            // An audit reads every object that is kept, so a long run would spend its time there.
            Some(_) => (usual.write_pool, AUDIT_OF_LONG_RUN),
            None => (self.random.usize(2..40), if self.is_audited { 0 } else { usual.audit_interval }),
        };
        // Small slices put off what a real cluster's size would.
        let slice = if self.faults.short_slices { 1 << self.random.u32(6..14) } else { usual.slice };
        let engine = Engine::new(Options {
            slice,
            identity: format!("operator-{}", self.life).into(),
            write_pool,
            audit_interval,
            ..usual
        });
        self.operators.insert(
            self.life,
            Operator { engine, watches: BTreeMap::new(), clock_error: 0, busy_until: 0, is_poll_due: false },
        );
        for kind in Kind::WATCHED {
            // The real operator hands over its first lists together, however late each one came.
            let delay = if self.has_jitter { 1 } else { self.latency() };
            self.plan(delay, Happening::List { life: self.life, kind });
        }
    }

    pub(super) fn list(&mut self, life: Life, kind: Kind) {
        let Some(operator) = self.operators.get_mut(&life) else { return };
        let objects =
            self.store.list(kind).map(|(_, object)| decode(kind, object, self.is_audited)).collect();
        operator.watches.insert(kind, Watch::default());
        self.input(life, Input::Listed { kind, objects, revision: self.store.revision });
    }

    pub(super) fn send_to_watches(&mut self, change: &Change) {
        let (now, kind) = (self.now(), change.target.kind);
        for life in self.operators.keys().copied().collect::<Vec<Life>>() {
            let delay =
                if self.chance(self.faults.stale_watch) { self.random.u64(..20_000) } else { self.latency() };
            let breaks = self.chance(self.faults.broken_watch);
            let Some(Operator { watches, .. }) = self.operators.get_mut(&life) else { continue };
            if breaks && watches.remove(&kind).is_some() {
                let gap = self.random.u64(..5000);
                self.plan(gap, Happening::List { life, kind });
            } else if let Some(watch) = watches.get_mut(&kind) {
                let object = decode(kind, &change.object, self.is_audited);
                watch.backlog.push_back(if change.is_deletion {
                    Input::Deleted(object)
                } else {
                    Input::Applied(object)
                });
                watch.last_delivery = watch.last_delivery.max(now + delay);
                let delay = watch.last_delivery - now;
                self.plan(delay, Happening::Delivery { life, kind });
            }
        }
    }

    pub(super) fn deliver(&mut self, life: Life, kind: Kind) {
        let now = self.now();
        let watch = self.operators.get_mut(&life).and_then(|operator| operator.watches.get_mut(&kind));
        // A delivery planned for a watch that has since broken must not hurry its successor's.
        let watch = watch.filter(|watch| watch.backlog.len() > 1 || watch.last_delivery <= now);
        if let Some(input) = watch.and_then(|watch| watch.backlog.pop_front()) {
            self.input(life, input);
        }
    }

    pub(super) fn input(&mut self, life: Life, input: Input) {
        if let Some(operator) = self.operators.get_mut(&life) {
            operator.call(self.stopwatch, self.store.now, |engine, now| engine.handle(input, now));
            match &mut self.lockstep {
                Some(lockstep) => lockstep.has_inputs = true,
                None => self.poll(life),
            }
        }
    }

    /// Has the leader decide on a batch of inputs, once nothing more is due at this instant. Returns whether it did.
    pub(super) fn poll_after_batch(&mut self) -> bool {
        let is_whole = self.agenda.keys().next().is_none_or(|(at, _)| *at > self.store.now);
        let is_due =
            is_whole && self.lockstep.as_mut().is_some_and(|own| std::mem::take(&mut own.has_inputs));
        if is_due {
            self.poll(self.life);
        }
        is_due
    }

    pub(super) fn poll(&mut self, life: Life) {
        let Some(operator) = self.operators.get_mut(&life) else { return };
        operator.is_poll_due = operator.free_at() > self.store.now;
        if operator.is_poll_due {
            return;
        }
        let requests = operator.call(self.stopwatch, self.store.now, Engine::poll);
        let (busy_for, engine) = (operator.free_at().saturating_sub(self.store.now), &mut operator.engine);
        assert!(!self.is_audited || engine.audits().repairs == 0, "the engine's audit found its books wrong");
        let news = engine.take_news().into_iter().map(|news| (self.store.now, news));
        if let Some(history) = &mut self.history {
            history.news.extend(news);
        }
        let (is_leader, mut frozen_for) = (life == self.life, None);
        for request in requests {
            if let Some(hash) = &mut self.request_hash {
                *hash =
                    fingerprint(&format!("{hash} {} {} {:?}", self.store.now, request.target, request.verb));
            }
            if is_leader && frozen_for.is_none() && self.chance(self.faults.freeze) {
                frozen_for = Some(self.random.u64(..20_000));
            }
            let held_up = self.webhook.map_or(0, |webhook| webhook(&request));
            let delay = busy_for + self.latency() + held_up + frozen_for.unwrap_or(0);
            self.plan(
                delay,
                Happening::Arrival { life, request, is_late: frozen_for.is_some() || life != self.life },
            );
            if frozen_for.is_none() && life == self.life {
                self.befall_leader();
            }
            if !self.operators.contains_key(&life) {
                return;
            }
        }
        if frozen_for.is_some() {
            self.replace_leader("the operator freezes");
        }
    }

    fn befall_leader(&mut self) {
        if self.chance(self.faults.crash) {
            self.replace_leader("the operator crashes");
        } else if self.chance(self.faults.overlap) {
            self.narrate(|| "another operator takes over, unnoticed".into());
            self.checker.note_outage(self.now());
            let overlap = self.random.u64(..3000);
            self.plan(overlap, Happening::End { life: self.life });
            (self.life, self.takeovers) = (self.life + 1, self.takeovers + 1);
            self.plan(MAX_LATENCY + 1, Happening::Start);
        } else if self.chance(self.faults.clock_jump) {
            let error = self.random.i64(-MAX_CLOCK_ERROR..MAX_CLOCK_ERROR) >> self.random.u32(..8);
            self.narrate(|| format!("the operator's clock is out by {error} ms"));
            self.checker.note_clock_error(error.unsigned_abs());
            let Some(operator) = self.operators.get_mut(&self.life) else { return };
            if let Ok(setback) = (std::mem::replace(&mut operator.clock_error, error) - error).try_into() {
                self.checker.note_setback(self.store.now, setback);
            }
        }
    }

    fn replace_leader(&mut self, story: &str) {
        self.narrate(|| story.into());
        self.takeovers += 1;
        self.kill_operator();
        let downtime = self.random.u64(..3000);
        self.plan(MAX_LATENCY + 1 + downtime, Happening::Start);
    }

    pub(super) fn serve(&mut self, life: Life, request: Request, is_late: bool) {
        let (id, author) = (request.id, if is_late { Author::LateOperator } else { Author::Operator });
        if self.chance(self.faults.conflict) {
            let touch = json!({"metadata": {"annotations": {"touched": self.planned.to_string()}}});
            self.store.execute(&request.target, &Verb::MergePatch(touch));
            self.pass_on_changes(Author::Other);
        }
        let reply = if self.chance(self.faults.throttling) {
            Reply::Refused { code: Reply::THROTTLED, message: "too many requests".into() }
        } else if self.chance(self.faults.storage_error) {
            storage_error(&request.verb)
        } else if self.chance(self.faults.lost_request) {
            Reply::Unknown("the request was lost".into())
        } else if self.chance(self.faults.late_request) {
            let delay = self.random.u64(..5000);
            self.plan(delay, Happening::Arrival { life: Life::MAX, request, is_late: true });
            Reply::Unknown("the request timed out".into())
        } else if self.lockstep.is_some() && request.target.kind == Kind::Event {
            Reply::Done(String::new())
        } else {
            let is_read = matches!(request.verb, Verb::Get);
            let reply = self.store.serve(&request.target, request.verb);
            self.pass_on_changes(author);
            if is_read {
                self.checker.note_read(&self.store, &request.target);
            }
            if self.chance(self.faults.lost_reply) {
                Reply::Unknown("the reply was lost".into())
            } else {
                reply
            }
        };
        let delay = self.latency();
        self.plan(delay, Happening::Reply { life, id, reply });
    }

    fn latency(&mut self) -> Millis {
        if self.has_jitter && self.chance(250) {
            return self.random.u64(1..=MAX_JITTER);
        }
        let Some(Lockstep { latency: (at, latency), .. }) = &mut self.lockstep else {
            return self.random.u64(1..=MAX_LATENCY);
        };
        if std::mem::replace(at, self.store.now) != self.store.now {
            *latency = self.random.u64(1..=MAX_LATENCY);
        }
        *latency
    }

    fn chance(&mut self, in_a_thousand: u32) -> bool {
        in_a_thousand > 0 && self.random.u32(..1000) < in_a_thousand
    }
}

/// The API server reports any error of etcd's in a bind as a conflict, though the pod is unchanged.
fn storage_error(verb: &Verb) -> Reply {
    let message = "etcdserver: leader changed".into();
    match verb {
        Verb::Bind(_) => Reply::Refused { code: Reply::CONFLICT, message },
        _ => Reply::Unknown(message),
    }
}

/// Tests go by way of text, as the operator does.
fn decode(kind: Kind, object: &Value, as_text: bool) -> Object {
    let decoded =
        if as_text { Object::decode(kind, &object.to_string()) } else { Object::from_value(kind, object) };
    decoded.expect("the store holds only objects")
}
