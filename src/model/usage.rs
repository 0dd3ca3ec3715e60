//! The arithmetic of meters. Their times are whole seconds, as a pod's own are, so every leader reads a pod alike.

use super::{millis, time};
use crate::api::{Meter, MeteredResource, Meters, Seconds};
use crate::scheduler::{Millis, Resource, Resources};

/// A meter counts thousandths.
pub const METER_SCALE: i64 = 1000;
pub const MEBIBYTE: i64 = 1 << 20;

impl MeteredResource {
    /// Whether users are shown it. Pod slots are metered only to tell how many containers ran.
    pub(crate) fn is_shown(&self) -> bool {
        self.name != Resource::Pods.name()
    }
}

impl Meter {
    /// That of one container, which has had this size since `at`.
    pub(crate) fn holding(size: &Resources, at: Millis) -> Self {
        let mut meter = Self::default();
        meter.change(size, 1, at);
        meter
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.resources.is_empty()
    }

    pub(crate) fn is_running(&self) -> bool {
        self.resources.iter().any(|line| line.held > 0)
    }

    pub(crate) fn changed_at(&self) -> Millis {
        self.as_of.as_ref().map_or(0, millis)
    }

    pub(crate) fn get(&self, resource: &str) -> Option<&MeteredResource> {
        self.resources.iter().find(|line| line.name == resource)
    }

    /// As it will read at that time, if nothing changes. It is never set back.
    pub(crate) fn at(mut self, time: Millis) -> Self {
        self.advance(time);
        self
    }

    /// Has `count` more containers of this size held from `at`, or fewer if it is negative. The time may be before
    /// `asOf`, since news of a pod can be late.
    pub(crate) fn change(&mut self, size: &Resources, count: i64, at: Millis) {
        for (resource, amount) in size.iter() {
            let unit = if resource.is_bytes() { MEBIBYTE } else { resource.unit() };
            let thousandths = i128::from(amount) * i128::from(METER_SCALE) / i128::from(unit);
            let held = i64::try_from(thousandths).unwrap_or(i64::MAX).saturating_mul(count);
            self.change_one(resource.name(), held, at);
        }
    }

    /// Makes it hold what `actual` does. Where that is less it has been so since `fell_at`, and else since `rose_at`.
    pub(crate) fn correct_held(&mut self, actual: &Self, fell_at: Millis, rose_at: Millis) {
        actual.resources.iter().for_each(|line| _ = self.line(&line.name));
        for MeteredResource { name, held, .. } in self.resources.clone() {
            let difference = actual.get(&name).map_or(0, |line| line.held).saturating_sub(held);
            if difference != 0 {
                self.change_one(&name, difference, if difference < 0 { fell_at } else { rose_at });
            }
        }
    }

    /// Counts the total of a container that no longer holds anything as ended.
    pub(crate) fn note_ending(&mut self, container: &Self, was_preempted: bool) {
        for MeteredResource { name, total, .. } in &container.resources {
            let line = self.line(name);
            // A new leader takes a container that grew to have had its last size throughout.
            let used = line.total.saturating_sub(line.ended).min(*total).max(0);
            line.ended = line.ended.saturating_add(used);
            line.preempted = line.preempted.saturating_add(if was_preempted { used } else { 0 });
        }
        self.preemptions = self.preemptions.saturating_add(was_preempted.into());
    }

    /// No container is left, so all that was used is of those that have ended.
    pub(crate) fn stop(&mut self) {
        for line in &mut self.resources {
            line.total = line.total.max(0);
            (line.held, line.ended, line.preempted) = (0, line.total, line.preempted.min(line.total));
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.combine(other, i64::saturating_add);
    }

    /// Takes away a part of it. No figure goes below zero.
    pub(crate) fn subtract(&mut self, other: &Self) {
        self.combine(other, |own, other| own.saturating_sub(other).max(0));
    }

    /// One of its figures in whole core-seconds, MiB-seconds and unit-seconds. Empty if that is nothing at all.
    pub(crate) fn seconds(&self, figure: impl Fn(&MeteredResource) -> i64) -> Seconds {
        let used = self.resources.iter().filter(|line| line.is_shown() && figure(line) > 0);
        used.map(|line| (line.name.clone(), (figure(line) / METER_SCALE).unsigned_abs())).collect()
    }

    fn combine(&mut self, other: &Self, operation: impl Fn(i64, i64) -> i64) {
        self.advance(other.changed_at());
        self.preemptions = operation(self.preemptions, other.preemptions);
        let passed = seconds_between(other.changed_at(), self.changed_at());
        for theirs in &other.resources {
            let own = self.line(&theirs.name);
            own.held = operation(own.held, theirs.held);
            own.total = operation(own.total, theirs.total.saturating_add(theirs.held.saturating_mul(passed)));
            own.ended = operation(own.ended, theirs.ended);
            own.preempted = operation(own.preempted, theirs.preempted);
        }
    }

    fn change_one(&mut self, resource: &str, held: i64, at: Millis) {
        self.advance(at);
        let passed = seconds_between(at, self.changed_at());
        let line = self.line(resource);
        line.held = line.held.saturating_add(held);
        line.total = line.total.saturating_add(held.saturating_mul(passed));
    }

    fn advance(&mut self, to: Millis) {
        let passed = seconds_between(self.changed_at(), to);
        if passed > 0 {
            self.as_of = Some(time(to));
            for line in &mut self.resources {
                line.total = line.total.saturating_add(line.held.saturating_mul(passed));
            }
        }
    }

    /// The lines are kept by name, so that equal meters compare equal.
    fn line(&mut self, name: &str) -> &mut MeteredResource {
        let at = self.resources.partition_point(|line| line.name.as_str() < name);
        if self.resources.get(at).is_none_or(|line| line.name != name) {
            self.resources.insert(at, MeteredResource { name: name.into(), ..MeteredResource::default() });
        }
        &mut self.resources[at]
    }
}

impl Meters {
    pub(crate) fn sum(&self) -> Meter {
        let mut sum = Meter::default();
        [&self.own, &self.asks, &self.deleted_asks].into_iter().flatten().for_each(|part| sum.add(part));
        sum
    }
}

/// `waited`, with the present wait counted until `now`.
pub fn waited_until(waited: &Seconds, present: Option<(&str, Millis)>, now: Millis) -> Seconds {
    let mut waited = waited.clone();
    if let Some((reason, since)) = present.filter(|(_, since)| seconds_between(*since, now) > 0) {
        let seconds = waited.entry(reason.into()).or_default();
        *seconds = seconds.saturating_add(seconds_between(since, now).unsigned_abs());
    }
    waited
}

fn seconds_between(from: Millis, to: Millis) -> i64 {
    (to / 1000).saturating_sub(from / 1000) as i64
}
