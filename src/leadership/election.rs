//! The rules of the Lease, with no I/O or clock.
//!
//! No two machines' clocks are compared. A rival waits for a whole duration from when it saw the Lease
//! change, and the holder leads for two thirds of one from when it sent that change.

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta};

/// In milliseconds, on a clock that does not jump.
pub type Moment = u64;

const ROLE: &str = "bobbin.dev/role";

/// A Lease stays with the role that made it, held or not, so that a router and an operator never take turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Operator,
    Router,
}

impl Role {
    fn name(self) -> &'static str {
        if self == Self::Router { "router" } else { "operator" }
    }
}

/// How often a standby looks, which bounds how late it learns of a release or a crash.
const LOOK_EVERY: Moment = 400;

#[derive(Clone, Debug)]
pub enum Step {
    Read,
    /// It creates the Lease if it has no resource version, and is otherwise a compare-and-swap.
    Write(Box<Lease>),
}

#[derive(Debug)]
pub enum Answer {
    Found(Box<Lease>),
    Missing,
    Failed,
}

/// An unbroken spell as the leader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub number: u64,
    /// The version of the Lease that was written over to begin it.
    pub taken_from: Option<u64>,
    pub until: Moment,
}

#[derive(Debug, Default)]
pub struct Election {
    role: Role,
    identity: String,
    seconds: u16,
    lease: Lease,
    changed_at: Moment,
    /// Whether `lease` is worth writing over.
    is_current: bool,
    next_at: Moment,
    terms: u64,
    taken_from: Option<u64>,
    leads_until: Moment,
}

impl Election {
    pub fn new(role: Role, identity: String, seconds: u16) -> Self {
        Self { role, identity, seconds, ..Self::default() }
    }

    pub fn term(&self, now: Moment) -> Option<Term> {
        let Self { terms: number, taken_from, leads_until: until, .. } = *self;
        (now < until).then_some(Term { number, taken_from, until })
    }

    pub fn holder(&self) -> Option<&str> {
        holder(&self.lease)
    }

    /// The other role's name, if the Lease is its.
    pub fn rival_role(&self) -> Option<&str> {
        self.lease
            .metadata
            .annotations
            .as_ref()?
            .get(ROLE)
            .map(String::as_str)
            .filter(|role| *role != self.role.name())
    }

    pub fn next_at(&self) -> Moment {
        self.next_at
    }

    /// `time` is only for people to read.
    pub fn step(&self, now: Moment, time: MicroTime) -> Step {
        if !self.is_current || self.free_at() > now {
            return Step::Read;
        }
        let mut spec = self.lease.spec.clone().unwrap_or_default();
        if !self.is_holder() {
            let transitions = spec.lease_transitions.map_or(0, |count| count.saturating_add(1));
            (spec.acquire_time, spec.lease_transitions) = (Some(time.clone()), Some(transitions));
        }
        (spec.holder_identity, spec.renew_time) = (Some(self.identity.clone()), Some(time));
        spec.lease_duration_seconds = Some(self.seconds.into());
        Step::Write(self.with(spec))
    }

    /// What to write in order to give the Lease up, if it is held.
    pub fn release(&self) -> Option<Step> {
        let spec = self.lease.spec.clone().filter(|_| self.is_holder())?;
        Some(Step::Write(self.with(LeaseSpec { holder_identity: None, ..spec })))
    }

    pub fn answered(&mut self, step: &Step, sent_at: Moment, now: Moment, answer: Answer) {
        let (duration, is_write) = (Moment::from(self.seconds) * 1000, matches!(step, Step::Write(_)));
        self.is_current = matches!((&answer, is_write), (Answer::Found(_), _) | (Answer::Missing, false));
        let lease = match answer {
            Answer::Found(lease) => *lease,
            // Whoever held a deleted Lease may not know yet.
            Answer::Missing => Lease { metadata: ObjectMeta::default(), spec: self.lease.spec.clone() },
            Answer::Failed => self.lease.clone(),
        };
        if std::mem::replace(&mut self.lease, lease) != self.lease {
            self.changed_at = now;
        }
        let has_renewed = is_write && self.is_current && self.is_holder();
        if has_renewed {
            if let (None, Step::Write(sent)) = (self.term(now), step) {
                (self.terms, self.taken_from) = (self.terms + 1, version(sent));
            }
            self.leads_until = sent_at + term_length(duration);
        } else if !self.is_holder() {
            self.leads_until = 0;
        }
        self.next_at = match self.is_current {
            _ if has_renewed => sent_at + duration / 7,
            true => self.free_at().min(now + LOOK_EVERY),
            false => now + LOOK_EVERY.min(duration / 10),
        };
    }

    fn is_holder(&self) -> bool {
        self.holder() == Some(&self.identity)
    }

    fn free_at(&self) -> Moment {
        if self.rival_role().is_some() {
            return Moment::MAX;
        }
        let rival = self.lease.spec.as_ref().filter(|_| self.holder().is_some() && !self.is_holder());
        rival.map_or(0, |spec| {
            let seconds = spec.lease_duration_seconds.unwrap_or(self.seconds.into());
            self.changed_at + Moment::from(seconds.unsigned_abs()) * 1000
        })
    }

    fn with(&self, spec: LeaseSpec) -> Box<Lease> {
        let mut metadata = self.lease.metadata.clone();
        metadata.annotations.get_or_insert_default().insert(ROLE.into(), self.role.name().into());
        Box::new(Lease { metadata, spec: Some(spec) })
    }
}

/// For how long after a renewal its sender leads.
pub fn term_length(duration: Moment) -> Moment {
    duration * 2 / 3
}

pub fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}

pub fn version(lease: &Lease) -> Option<u64> {
    lease.metadata.resource_version.as_ref()?.parse().ok()
}

#[cfg(test)]
mod tests;
