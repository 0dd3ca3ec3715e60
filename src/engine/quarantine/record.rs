//! One node's quarantines, kept in step with its annotation.
//!
//! A quarantine takes effect at once, and is written after. Once the watch has shown it, the annotation is the
//! truth, so whoever removes that lifts it.

use serde_json::json;

use crate::api::keys;
use crate::engine::context::Context;
use crate::model::{Quarantines, Target, Verb};

#[derive(Debug, Default)]
pub(super) struct QuarantineRecord {
    in_force: Quarantines,
    /// What the watch last showed.
    stored: Quarantines,
    /// Whether Bobbin has made a change that the watch has yet to show.
    is_ahead: bool,
    sent: Option<Quarantines>,
}

impl QuarantineRecord {
    pub fn in_force(&self) -> &Quarantines {
        &self.in_force
    }

    pub fn is_empty(&self) -> bool {
        self.in_force.0.is_empty() && !self.is_ahead
    }

    pub fn edit(&mut self) -> &mut Quarantines {
        self.is_ahead = true;
        &mut self.in_force
    }

    /// If someone else has changed the annotation, returns what was in force before.
    pub fn see(&mut self, stored: Quarantines) -> Option<Quarantines> {
        self.stored = stored;
        self.settle();
        (!self.is_ahead && self.in_force != self.stored)
            .then(|| std::mem::replace(&mut self.in_force, self.stored.clone()))
    }

    /// Writes the annotation if it is behind, and no write is under way.
    pub fn write(&mut self, node: Target, uid: &str, cx: &mut Context) {
        if cx.outbox.has_one_off(&node) {
            return;
        }
        self.settle();
        if self.is_ahead {
            self.sent = Some(self.in_force.clone());
            let annotations = json!({keys::QUARANTINE: self.in_force.annotation()});
            cx.write_once(
                node,
                Verb::MergePatch(json!({"metadata": {"uid": uid, "annotations": annotations}})),
            );
        }
    }

    /// An older write may yet show, so the annotation is not believed until the latest has been sent.
    fn settle(&mut self) {
        if self.stored == self.in_force && self.sent.as_ref().is_none_or(|sent| *sent == self.in_force) {
            self.is_ahead = false;
            self.sent = None;
        }
    }
}
