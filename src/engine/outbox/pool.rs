//! The places in the write pool.
//!
//! An admission webhook can hold up one namespace's requests for half a minute each. So a namespace that has had a request
//! overdue is *slow*, and has a quarter of the places, until a like request is answered promptly.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{Discriminant, discriminant};

use crate::model::{Kind, RequestId, Target, Verb};
use crate::scheduler::{Millis, Name};

const OVERDUE_AFTER: Millis = 1000;
/// How long a namespace stays slow with no request overdue.
const SLOW_FOR: Millis = 60_000;

/// Requests that agree in this meet the same webhooks.
type Operation = (Kind, Discriminant<Verb>);

#[derive(Debug)]
struct Sent {
    namespace: Name,
    operation: Operation,
    at: Millis,
}

#[derive(Debug)]
struct SlowNamespace {
    operation: Operation,
    until: Millis,
    in_flight: usize,
}

#[derive(Debug, Default)]
pub struct WritePool {
    size: usize,
    now: Millis,
    /// The oldest first.
    in_flight: BTreeMap<RequestId, Sent>,
    slow: BTreeMap<Name, SlowNamespace>,
}

impl WritePool {
    pub fn new(size: usize) -> Self {
        Self { size, ..Self::default() }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn set_time(&mut self, now: Millis) {
        self.now = now;
        self.slow.retain(|_, slow| now < slow.until || slow.in_flight > 0);
        for Sent { namespace, operation, .. } in
            self.in_flight.values().take_while(|sent| sent.at + OVERDUE_AFTER <= now)
        {
            let slow = self.slow.entry(namespace.clone()).or_insert_with(|| {
                let in_flight = self.in_flight.values().filter(|sent| sent.namespace == *namespace).count();
                SlowNamespace { operation: *operation, until: now, in_flight }
            });
            slow.until = now + SLOW_FOR;
        }
    }

    /// What slow namespaces had sent beyond their quarter takes no place, until twice the pool's size is in flight.
    pub fn free_places(&self) -> usize {
        let of_slow: usize = self.slow.values().map(|slow| slow.in_flight).sum();
        let counted = self.in_flight.len() - of_slow.saturating_sub(self.size / 4);
        self.size.saturating_sub(counted).min((2 * self.size).saturating_sub(self.in_flight.len()))
    }

    /// False for a slow namespace that has its quarter in flight, or while the slow ones together have a whole pool.
    pub fn is_open_to(&self, namespace: &str) -> bool {
        self.slow.get(namespace).is_none_or(|own| {
            let of_slow: usize = self.slow.values().map(|slow| slow.in_flight).sum();
            own.in_flight < self.size.div_ceil(4) && of_slow < self.size
        })
    }

    pub fn closed_to(&self) -> BTreeSet<Name> {
        self.slow.keys().filter(|namespace| !self.is_open_to(namespace)).cloned().collect()
    }

    pub fn take_place(&mut self, id: RequestId, target: &Target, verb: &Verb) {
        let namespace = target.key.namespace.clone();
        if let Some(slow) = self.slow.get_mut(&namespace) {
            slow.in_flight += 1;
        }
        self.in_flight
            .insert(id, Sent { namespace, operation: (target.kind, discriminant(verb)), at: self.now });
    }

    pub fn free_place(&mut self, id: RequestId, now: Millis) {
        let Some(Sent { namespace, operation, at }) = self.in_flight.remove(&id) else { return };
        let Some(slow) = self.slow.get_mut(&namespace) else { return };
        slow.in_flight -= 1;
        if slow.operation == operation && now < at + OVERDUE_AFTER {
            self.slow.remove(&namespace);
        }
    }

    /// When a full pool may gain places without a reply.
    pub fn next_time(&self) -> Option<Millis> {
        let mut prompt = self.in_flight.values().filter(|sent| !self.slow.contains_key(&sent.namespace));
        prompt.next().filter(|_| self.free_places() == 0).map(|oldest| oldest.at + OVERDUE_AFTER)
    }
}
