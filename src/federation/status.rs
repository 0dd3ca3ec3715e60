//! An original's next status.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::router::Step;
use super::seen::{Mark, Routed};
use super::{Operation, Place};
use crate::api::{self, Condition, Phase, Routing, RoutingSetback};
use crate::model::{Conditions, Kind, Meta, Reason, ReasonCode, Verb, time};
use crate::scheduler::Millis;

pub struct Status<'a> {
    original: &'a Routed,
    now: Millis,
    fields: Value,
    pub routing: Routing,
    operation: Operation,
}

impl<'a> Status<'a> {
    pub fn stored(original: &'a Routed, now: Millis) -> Self {
        let (fields, routing) = (original.status.clone(), original.routing.clone().unwrap_or_default());
        Self { original, now, fields, routing, operation: Operation::Status }
    }

    pub fn homeless(original: &'a Routed, setbacks: Vec<RoutingSetback>, now: Millis) -> Self {
        let mut fields = match original.kind {
            Kind::Application => json!(api::BatchApplicationStatus::default()),
            Kind::Ask => json!(api::ResourceAskStatus::default()),
            _ => json!(api::ReservationStatus::default()),
        };
        fields["report"] = original.status["report"].clone();
        Self { fields, routing: Routing { setbacks, ..Routing::default() }, ..Self::stored(original, now) }
    }

    pub fn unrecorded_setback(&self) -> Option<RoutingSetback> {
        let stored = self.original.routing.as_ref().filter(|_| self.original.is_observed());
        self.routing
            .setbacks
            .iter()
            .find(|each| stored.is_none_or(|stored| !stored.setbacks.contains(each)))
            .cloned()
    }

    pub fn waiting(self, reason: &Reason) -> Self {
        self.judged("Waiting", true, reason)
    }

    /// An edit revives anything but an application.
    pub fn ended(mut self, phase: Phase, reason: &Reason) -> Self {
        self.operation = Operation::End;
        match self.original.kind {
            Kind::Application => {
                json_patch::merge(&mut self.fields, &json!({"phase": phase, "finishedAt": time(self.now)}));
                self.judged("Failed", true, reason)
            }
            Kind::Reservation => {
                json_patch::merge(
                    &mut self.fields,
                    &json!({"phase": "Refused", "slots": null, "booking": null}),
                );
                self.judged("Accepted", false, reason)
            }
            _ => self.judged("Failed", true, reason),
        }
    }

    pub fn homed(mut self, member: &str, copy_uid: &str) -> Self {
        (self.fields["cluster"], self.routing.copy_uid) = (member.into(), Some(copy_uid.into()));
        Self { operation: Operation::Route, ..self }
    }

    pub fn lost(mut self, reason: &Reason) -> Self {
        self.routing.lost = true;
        let counts = if self.original.kind == Kind::Application {
            &mut self.fields["containers"]
        } else {
            &mut self.fields
        };
        for count in ["pending", "running"] {
            counts.get_mut(count).into_iter().for_each(|count| *count = 0.into());
        }
        self.ended(Phase::Failed, reason)
    }

    pub fn stale(mut self, since: Millis, why: &str) -> Self {
        let since = self.routing.stale_since.get_or_insert(time(since)).0;
        let message =
            format!("{} has been out of reach since {since}: {why}.", self.original.text("cluster"));
        self.explained(&Reason::new(ReasonCode::MemberUnreachable, message))
    }

    /// `refusal` is why the copy does not have the original's spec.
    pub fn mirroring(mut self, copy: &Routed, mark: &Mark, refusal: Option<&str>) -> Self {
        let (original, is_current) = (self.original, copy.is_observed() && !mark.is_held);
        let may_show_hold =
            mark.is_held || (!is_current && ["Suspended", "MaxRunning"].contains(&copy.text("reason")));
        if (!may_show_hold || copy.finished_at().is_some()) && copy.status.is_object() {
            let observed = if is_current {
                json!(mark.generation)
            } else {
                original.status["observedGeneration"].clone()
            };
            self.fields = copy.status.clone();
            for condition in self.fields["conditions"].as_array_mut().into_iter().flatten() {
                condition["observedGeneration"] = observed.clone();
            }
            (self.fields["observedGeneration"], self.fields["cluster"]) =
                (observed, original.text("cluster").into());
            if original.terms.master.is_none() {
                self.fields["report"] = original.status["report"].clone();
            }
        } else if [ReasonCode::MemberUnreachable, ReasonCode::EditRefused]
            .contains(&original.text("reason").into())
        {
            (self.fields["reason"], self.fields["message"]) = (Value::Null, Value::Null);
        }
        self.routing.stale_since = None;
        match refusal.filter(|_| copy.finished_at().is_none()) {
            Some(why) => self.explained(&Reason::new(
                ReasonCode::EditRefused,
                format!("{} refuses its spec: {why}", original.text("cluster")),
            )),
            None => self,
        }
    }

    /// `None` if it is what is stored.
    pub fn step(self) -> Option<Step> {
        let Self { original, mut fields, routing, operation, .. } = self;
        fields["routing"] = json!(routing);
        let fields = without_nulls(fields);
        let detail = fields[if operation == Operation::Route { "cluster" } else { "reason" }]
            .as_str()
            .map(String::from);
        (fields != without_nulls(original.status.clone())).then(|| {
            Step::new(Place::Hub, operation, put_status(original.kind, &original.meta, fields))
                .because(detail.unwrap_or_default())
        })
    }

    fn judged(mut self, condition: &str, holds: bool, reason: &Reason) -> Self {
        let generation = self.original.meta.generation;
        let stored = Vec::<Condition>::deserialize(&self.original.status["conditions"]).unwrap_or_default();
        let mut conditions = Conditions::after(&stored, generation, self.now);
        conditions.add(condition, holds, reason);
        (self.fields["conditions"], self.fields["observedGeneration"]) =
            (json!(conditions.list), generation.into());
        self.explained(reason)
    }

    fn explained(mut self, reason: &Reason) -> Self {
        (self.fields["reason"], self.fields["message"]) =
            (json!(reason.code.to_string()), json!(reason.message));
        self
    }
}

/// A compare-and-swap.
pub fn put_status(kind: Kind, meta: &Meta, status: Value) -> Verb {
    let metadata = json!({"name": meta.key.name, "namespace": meta.key.namespace, "resourceVersion": meta.revision.to_string()});
    Verb::PutStatus(
        json!({"apiVersion": api::API_VERSION, "kind": kind.name(), "metadata": metadata, "status": status}),
    )
}

/// The API server keeps some nulls and drops others, so statuses are compared without them.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let kept = fields.into_iter().filter(|(_, value)| !value.is_null());
            kept.map(|(name, value)| (name, without_nulls(value))).collect::<Map<_, _>>().into()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
