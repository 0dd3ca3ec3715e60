//! The pods by the labels that rules have asked about, so that a rule about a few pods need not read every other.

use std::cell::RefCell;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::scheduler::charges::Charges;
use crate::scheduler::ids::{ChargeId, Name};
use crate::scheduler::meter::Meter;
use crate::scheduler::spec::{PodConstraints, PodTerm, Test};

/// For how many keys the pods are kept. Each adds a little to every grant and ending.
const KEYS_KEPT: usize = 16;

/// By the hash of the value. A collision only adds a candidate.
type ByValue = FxHashMap<u64, FxHashSet<ChargeId>>;

/// The most recently used key is last.
#[derive(Debug, Default)]
pub(super) struct PodsByLabel(RefCell<Vec<(Name, ByValue)>>);

fn post(pods: &mut ByValue, key: &str, id: ChargeId, pod: &PodConstraints, is_present: bool) {
    let Some(value) = pod.labels.get(key).map(|value| FxBuildHasher.hash_one(value)) else { return };
    if is_present {
        pods.entry(value).or_default().insert(id);
    } else if pods.get_mut(&value).is_some_and(|own| own.remove(&id) && own.is_empty()) {
        pods.remove(&value);
    }
}

impl PodsByLabel {
    pub fn post(&mut self, id: ChargeId, pod: &PodConstraints, is_present: bool) {
        self.0.get_mut().iter_mut().for_each(|(key, pods)| post(pods, key, id, pod, is_present));
    }

    /// Every pod that the term selects, and perhaps others.
    pub fn candidates(&self, term: &PodTerm, charges: &Charges, meter: &Meter) -> Vec<ChargeId> {
        let Some(selector) = &term.pods else { return Vec::new() };
        let by_value = selector
            .iter()
            .find_map(|(key, test)| if let Test::In(values) = test { Some((key, values)) } else { None });
        let Some((key, values)) = by_value else { return charges.keys().collect() };
        let mut kept = self.0.borrow_mut();
        let known = kept.iter().position(|(own, _)| own == key).map(|at| kept.remove(at).1);
        let pods = known.unwrap_or_else(|| {
            meter.spend(4 * charges.len());
            let mut pods = ByValue::default();
            for (id, pod) in
                charges.iter().filter_map(|(id, charge)| Some((id, charge.applied_constraints()?)))
            {
                post(&mut pods, key, id, pod, true);
            }
            pods
        });
        let found = values
            .iter()
            .filter_map(|value| pods.get(&FxBuildHasher.hash_one(&**value)))
            .flatten()
            .copied()
            .collect();
        if kept.len() == KEYS_KEPT {
            kept.remove(0);
        }
        kept.push((key.clone(), pods));
        found
    }
}
