//! The containers that a required topology covers share one value of its label.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::objects::{annotation, controller, label, text};
use super::pods::Pod;
use super::view::View;
use crate::api::keys;
use crate::model::Target;

/// The label that a plain pod or a spec requires.
pub fn required(object: &Value) -> Option<&str> {
    let of_pod = object["metadata"]["annotations"]["bobbin.dev/topology-required"].as_str();
    object["spec"]["topology"]["required"].as_str().or(of_pod)
}

/// The pod's rules. Each is a label, and a name for the containers that must share its value.
fn rules<'a>(view: &View<'a>, target: &Target, pod: &'a Pod) -> Vec<(&'a str, String)> {
    if !pod.is_made {
        let group = pod.application.as_ref().map(|group| format!("{group:?}"));
        return Vec::from_iter(required(&pod.object).zip(group));
    }
    let owner = view.store.owner(target, controller(&pod.object));
    let inline_ask = owner.filter(|owner| !annotation(owner, keys::PASSED_ON).is_empty());
    let application = inline_ask.and_then(|ask| view.store.owner(target, controller(ask)));
    let rule = |object: &'a Value| Some((required(object)?, text(&object["metadata"]["uid"]).into()));
    owner.into_iter().chain(application).filter_map(rule).collect()
}

/// A new pod must be in the domain of some fellow, if the leader certainly knows of one.
pub fn check(view: &View, target: &Target) -> Result<()> {
    let Some(pod) = view.pods.get(target) else { return Ok(()) };
    for rule in rules(view, target, pod) {
        let value = |pod: &Pod| view.store.get(&pod.node).map(|node| label(node, rule.0));
        let is_fellow = |(other, pod): &(&Target, &Pod)| {
            *other != target && !view.may_be_abandoned(pod) && rules(view, other, pod).contains(&rule)
        };
        let may_be_beside = |(_, fellow): (&Target, &Pod)| {
            !view.versions.has_lasted_since(&fellow.node, fellow.placed_at)
                || value(pod).is_none()
                || value(fellow) == value(pod)
        };
        ensure!(value(pod) != Some(""), "its node lacks the label {}", rule.0);
        ensure!(
            !view.booked().any(|other| is_fellow(&other))
                || view.pods.iter().filter(is_fellow).any(may_be_beside),
            "it has another value of {} than its fellows",
            rule.0
        );
    }
    Ok(())
}
