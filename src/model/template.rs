//! A pod template as the operator keeps it. Parsed JSON can take forty times the room of its text.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::{self, PodTemplate};
use crate::scheduler::Name;

/// How many bytes of a template can be parsed, filled in and sent in one step.
const BYTES_PER_STEP: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    /// Compact, with its keys in order, so that equal templates have equal texts.
    text: Arc<str>,
    pub priority_class: Option<Name>,
    pub has_resource_claims: bool,
}

impl From<&Value> for Template {
    fn from(template: &Value) -> Self {
        Self {
            text: template.to_string().into(),
            priority_class: template["spec"]["priorityClassName"].as_str().map(Name::from),
            has_resource_claims: template["spec"]["resourceClaims"].get(0).is_some(),
        }
    }
}

impl Template {
    fn take(template: &mut PodTemplate) -> Self {
        Self::from(&*std::mem::take(template).0)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// As much of the template as `T` has fields for, or the default if that part is malformed.
    pub fn read<T: DeserializeOwned + Default>(&self) -> T {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// What it costs to make a pod of it.
    pub fn steps(&self) -> usize {
        self.text.len() / BYTES_PER_STEP
    }
}

/// A spec that may have templates in it.
pub trait HasTemplates {
    /// Leaves null in the place of each.
    fn take_templates(&mut self) -> Vec<Template>;
}

impl HasTemplates for api::BatchApplicationSpec {
    /// Those of the inline asks in order, and then the master's.
    fn take_templates(&mut self) -> Vec<Template> {
        let of_asks = self.asks.iter_mut().map(|ask| &mut ask.terms.template);
        of_asks.chain(self.master.iter_mut().map(|master| &mut master.template)).map(Template::take).collect()
    }
}

impl HasTemplates for api::ResourceAskSpec {
    fn take_templates(&mut self) -> Vec<Template> {
        vec![Template::take(&mut self.terms.template)]
    }
}
