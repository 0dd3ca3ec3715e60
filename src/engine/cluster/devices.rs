//! The devices on offer and the claims on them, which are passed on to the scheduler.

use std::sync::Arc;

use crate::engine::context::Context;
use crate::engine::worklist::{Alarm, Pass};
use crate::model::{Body, Catalogue, DeviceStock, Key, Kind, Meta, Stocktaker, claim_id};
use crate::scheduler::{Meter, Millis, STEPS_PER_MILLI};

/// Taking stock reads every device, so it is followed by a pause that keeps it to one part in this many of the time.
const STOCKTAKING_PARTS: u64 = 8;

#[derive(Debug, Default)]
pub struct DeviceCache {
    catalogue: Catalogue,
    stocktaker: Stocktaker,
    stock: Arc<DeviceStock>,
    is_outdated: bool,
    /// When stock may next be taken.
    due: Millis,
}

impl DeviceCache {
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    pub fn stock(&self) -> &Arc<DeviceStock> {
        &self.stock
    }

    /// With no body, the object is gone.
    pub(super) fn apply(&mut self, kind: Kind, key: &Key, object: Option<(Meta, Body)>, cx: &mut Context) {
        match object {
            Some((meta, body)) => self.catalogue.apply(kind, meta, body),
            None => self.catalogue.remove(kind, key),
        }
        match kind {
            Kind::DeviceClaim => {
                self.pass_on(key, cx);
                cx.worklist.mark_claim(key.clone());
                cx.worklist.mark_claim_watchers(key);
            }
            Kind::ClaimTemplate => cx.worklist.mark_claim_watchers(key),
            _ => self.outdate(cx),
        }
    }

    /// Which devices a node reaches depends on its labels, and which node counts them on its partition.
    pub(super) fn note_node_change(&mut self, cx: &mut Context) {
        if !self.catalogue.offers_nothing() {
            self.outdate(cx);
        }
    }

    /// Returns whether another class now backs some extended resource.
    pub(super) fn take_stock_if_due(&mut self, cx: &mut Context) -> bool {
        if self.is_outdated && cx.now < self.due {
            cx.worklist.set_alarm(self.due, Alarm::DeviceStock);
        }
        if cx.now < self.due || !std::mem::take(&mut self.is_outdated) {
            return false;
        }
        let meter = Meter::default();
        let stock = self.stocktaker.take_stock(&self.catalogue, cx.scheduler.nodes(), &meter);
        cx.spend(meter.read() as usize);
        self.due = cx.now + meter.read() / STEPS_PER_MILLI * STOCKTAKING_PARTS;
        let has_new_aliases =
            std::mem::replace(&mut self.stock, stock.into()).aliases() != self.stock.aliases();
        for (node, counts) in self.stock.counts() {
            if cx.scheduler.set_node_devices(node, counts) {
                cx.worklist.request(Pass::Nodes);
            }
        }
        // What a claim counts as depends on its class's names, and for a share on its device's capacity.
        for (meta, claim) in self.catalogue.claims() {
            let picks = claim.allocation.as_ref().map(|allocation| &allocation.picks);
            if picks.is_some_and(|picks| has_new_aliases || picks.iter().any(|pick| pick.share.is_some())) {
                self.pass_on(&meta.key, cx);
            }
        }
        cx.worklist.mark_stock_watchers();
        has_new_aliases
    }

    fn outdate(&mut self, cx: &mut Context) {
        self.is_outdated = true;
        cx.worklist.request(Pass::DeviceStock);
    }

    fn pass_on(&self, claim: &Key, cx: &mut Context) {
        let stored = self.catalogue.claim(claim).and_then(|(_, claim)| self.stock.allocation_of(claim));
        cx.scheduler.set_allocation(&claim_id(claim), stored);
    }
}
