//! What an original would need of a member.

use serde_json::Value;

use crate::api::{self, Locality, PodTemplate};
use crate::model::{
    HasTemplates, Kind, Meta, PodShape, Stored, StoredApplication, bounded, default_requests,
};
use crate::scheduler::Resources;

#[derive(Debug, Default)]
pub struct Demand {
    pub queue: String,
    pub groups: Vec<String>,
    pub parts: Vec<Part>,
    /// For a member's placement rules.
    pub application: Option<StoredApplication>,
}

/// Some like containers.
#[derive(Debug, Default)]
pub struct Part {
    pub count: u32,
    pub size: Resources,
    pub profile: Option<String>,
    pub partition: Option<String>,
    pub locality: Locality,
}

impl Demand {
    /// An ask needs nothing, since it has no choice of home.
    pub fn read(kind: Kind, meta: &Meta, spec: &str) -> serde_json::Result<Self> {
        match kind {
            Kind::Application => Ok(Self::of_application(meta, serde_json::from_str(spec)?)),
            Kind::Reservation => Ok(Self::of_reservation(serde_json::from_str(spec)?)),
            _ => serde_json::from_str::<Value>(spec).map(|_| Self::default()),
        }
    }

    fn of_application(meta: &Meta, spec: api::BatchApplicationSpec) -> Self {
        let partition = |own: &Option<String>| own.clone().or(spec.partition.clone());
        let master = spec.master.iter().map(|master| Part {
            count: 1,
            size: size(&master.template),
            profile: master.profile.clone(),
            partition: partition(&master.partition),
            locality: master.locality.clone().unwrap_or_default(),
        });
        let asks = spec.asks.iter().map(|api::InlineAsk { terms, .. }| Part {
            count: terms.count.min(terms.max_running.unwrap_or(u32::MAX)).max(1),
            size: size(&terms.template),
            profile: terms.profile.clone(),
            partition: partition(&terms.partition),
            locality: terms.locality.clone().unwrap_or_default(),
        });
        let mut parts: Vec<Part> = master.chain(asks).collect();
        if parts.is_empty() {
            parts.push(Part { count: 1, partition: partition(&None), ..Part::default() });
        }
        let (queue, groups) = (spec.queue.clone(), spec.groups.clone().unwrap_or_default());
        let (mut spec, status) = (spec, Default::default());
        let application = Some(Stored { meta: meta.clone(), templates: spec.take_templates(), spec, status });
        Self { queue, groups, parts, application }
    }

    fn of_reservation(spec: api::ReservationSpec) -> Self {
        let parts = spec.stages.iter().map(|stage| Part {
            count: stage.gang_size,
            size: bounded(&stage.resources),
            partition: spec.partition.clone(),
            ..Part::default()
        });
        Self {
            parts: parts.collect(),
            queue: spec.queue,
            groups: spec.groups.unwrap_or_default(),
            application: None,
        }
    }
}

/// Nothing, for a template that is no pod: its home will say what is wrong with it.
fn size(template: &PodTemplate) -> Resources {
    let mut pod = Value::clone(&template.0);
    default_requests(&mut pod);
    PodShape::of_template(&pod.to_string()).map(|shape| shape.request).unwrap_or_default()
}
