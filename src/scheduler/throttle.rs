//! Keeps one kind of costly work to a part of the time, for each namespace.

use rustc_hash::FxHashMap;

use super::ids::{Millis, Name};
use super::meter::{STEPS_PER_MILLI, Steps};

/// What a namespace earns in a millisecond: a fifth of a core.
const RATE: Steps = STEPS_PER_MILLI / 5;
/// What it may spend at once, after a quiet time.
const BURST: Steps = 200 * STEPS_PER_MILLI;
/// What it earns while it rests, at the least. Waking many asks for every step earned would cost more than they do.
const REST: Steps = 20 * STEPS_PER_MILLI;

#[derive(Clone, Copy, Debug)]
struct Debt {
    steps: Steps,
    as_of: Millis,
    is_resting: bool,
}

impl Debt {
    fn at(self, now: Millis) -> Self {
        let steps = self.steps.saturating_sub(now.abs_diff(self.as_of).saturating_mul(RATE));
        Self { steps, as_of: now, is_resting: self.is_resting && steps > BURST - REST }
    }
}

#[derive(Debug, Default)]
pub struct Throttle {
    debts: FxHashMap<Name, Debt>,
}

impl Throttle {
    pub fn charge(&mut self, namespace: &Name, steps: Steps, now: Millis) {
        if steps == 0 {
            return;
        }
        if self.debts.len() == self.debts.capacity() {
            self.debts.retain(|_, debt| debt.at(now).steps > 0);
        }
        let debt =
            self.debts.entry(namespace.clone()).or_insert(Debt { steps: 0, as_of: now, is_resting: false });
        *debt = debt.at(now);
        debt.steps += steps;
        debt.is_resting |= debt.steps > BURST;
    }

    /// When the namespace may go on, if it has spent more than its part.
    pub fn until(&self, namespace: &str, now: Millis) -> Option<Millis> {
        let debt = Some(self.debts.get(namespace)?.at(now)).filter(|debt| debt.is_resting)?;
        Some(now + (debt.steps - (BURST - REST)).div_ceil(RATE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_that_never_lets_up_gets_its_burst_and_then_a_fifth_of_the_time() {
        let (mut throttle, noisy, mut worked) = (Throttle::default(), Name::from("noisy"), 0);
        for now in 0..10_000 {
            if throttle.until(&noisy, now).is_none() {
                throttle.charge(&noisy, STEPS_PER_MILLI, now);
                worked += 1;
            }
            assert_eq!(throttle.until("quiet", now), None);
        }
        assert!((2170..=2210).contains(&worked), "{worked}");
    }
}
