//! The devices that nodes reach and pods hold, counted as the operator counts them.

use std::sync::Arc;

use super::snapshot::{Pod, Snapshot};
use crate::model::{
    ClaimNames, ClaimingPod, DeviceStock, Kind, MatchBudget, MatchFollowUp, Matcher, PodShape, Settings,
    Stocktaker, claim_id,
};
use crate::scheduler::{AskSpec, ChargeId, Meter, Name, NodeQuarantine, Resources, Scheduler, Steps};

/// What a reader must be allowed to list, besides nodes and pods, for devices to be shown.
pub const DEVICE_KINDS: [Kind; 5] =
    [Kind::DeviceClass, Kind::DeviceSlice, Kind::TaintRule, Kind::ClaimTemplate, Kind::DeviceClaim];

/// The nodes, their devices and their pods, in a scheduler of their own.
pub(super) struct Reconstruction {
    pub scheduler: Scheduler,
    pub stock: Arc<DeviceStock>,
    /// That of each of [`Snapshot::placed_pods`].
    pub charges: Vec<ChargeId>,
}

impl Snapshot {
    pub(super) fn reconstruct(&self) -> Reconstruction {
        let mut scheduler = Scheduler::new(Settings::from(&self.config).scheduler);
        for (key, node) in &self.nodes {
            scheduler.set_node(&key.name, node.clone());
            scheduler.set_quarantine(
                &key.name,
                NodeQuarantine { barred: self.barred_from(key), ..NodeQuarantine::default() },
            );
        }
        self.namespaces
            .iter()
            .for_each(|(key, labels)| scheduler.set_namespace(&key.name, Some(labels.clone())));
        let stock = Stocktaker::default().take_stock(&self.devices, scheduler.nodes(), &Meter::default());
        for (node, counts) in stock.counts() {
            scheduler.set_node_devices(node, counts);
        }
        for (meta, claim) in self.devices.claims() {
            scheduler.set_allocation(&claim_id(&meta.key), stock.allocation_of(claim));
        }
        let charges = self.placed_pods().map(|(node, pod)| {
            let charge = scheduler.charge(node, self.charged(pod), None);
            scheduler.set_constraints(charge, &pod.view.constraints);
            charge
        });
        Reconstruction { charges: charges.collect(), scheduler, stock: stock.into() }
    }

    /// The pods that hold room on a node, each with what it is charged, its devices included.
    pub(super) fn charged_pods(&self, books: Option<&Reconstruction>) -> Vec<(&str, &Pod, Resources)> {
        let each = self.placed_pods().enumerate().map(|(at, (node, pod))| {
            let with_devices = books.and_then(|books| books.scheduler.charged(books.charges[at]).cloned());
            (node, pod, with_devices.unwrap_or_else(|| self.charged(pod)))
        });
        each.collect()
    }

    /// `None` on a cluster without devices, whose pods can simply be added up.
    pub(super) fn device_books(&self) -> Option<Reconstruction> {
        (!self.devices.offers_nothing()).then(|| self.reconstruct())
    }

    /// Adds what the pod's claims ask for, as far as the reader may see that. `pod` is `None` for a template.
    pub(super) fn with_devices(
        &self,
        spec: AskSpec,
        shape: &PodShape,
        pod: Option<(&Name, &ClaimNames)>,
    ) -> AskSpec {
        if !shape.may_need_claims() || self.devices.offers_nothing() {
            return spec;
        }
        let existing = pod.map(|(uid, names)| (uid, &names.from_templates));
        let (pod, stock, mut full) = (
            ClaimingPod { shape, existing, is_paid_for: &|_| false },
            self.reconstruct().stock,
            spec.clone(),
        );
        let budget = MatchBudget { meter: &Meter::default(), end: Steps::MAX, now: 0 };
        let outcome = Matcher::default().constrain(
            &mut full,
            &pod,
            (&self.devices, &stock),
            budget,
            &mut MatchFollowUp::default(),
        );
        if outcome.is_ok() { full } else { spec }
    }
}
