//! The requests in a claim, each alternative by itself.

use std::collections::BTreeMap;

use k8s_openapi::api::resource::v1 as wire;

use super::slices::{expressions, thousandths};
use crate::model::rules::toleration;
use crate::scheduler::{AttributeRule, DeviceAmount, Name, Toleration};

/// An exact request, or one alternative of a request.
#[derive(Debug)]
pub struct ClaimRequest {
    /// `request`, or `request/alternative`.
    pub name: Name,
    pub is_admin: bool,
    pub terms: wire::DeviceSubRequest,
}

/// Each request's alternatives, in order.
pub fn requests(claim: &wire::DeviceClaim) -> Vec<Vec<ClaimRequest>> {
    let alternatives = |request: &wire::DeviceRequest| {
        let listed = request.first_available.iter().flatten().map(|terms| ClaimRequest {
            name: format!("{}/{}", request.name, terms.name).into(),
            is_admin: false,
            terms: terms.clone(),
        });
        request.exactly.clone().map(|exact| exactly(&request.name, exact)).into_iter().chain(listed).collect()
    };
    claim.requests.iter().flatten().map(alternatives).collect()
}

pub fn attribute_rules(claim: &wire::DeviceClaim) -> Option<Vec<AttributeRule>> {
    let rule = |rule: &wire::DeviceConstraint| {
        Some(AttributeRule {
            attribute: rule.match_attribute.as_deref().or(rule.distinct_attribute.as_deref())?.into(),
            is_distinct: rule.match_attribute.is_none(),
            requests: rule.requests.iter().flatten().map(|name| name.as_str().into()).collect(),
        })
    };
    claim.constraints.iter().flatten().map(rule).collect()
}

fn exactly(name: &str, exact: wire::ExactDeviceRequest) -> ClaimRequest {
    let wire::ExactDeviceRequest {
        admin_access,
        allocation_mode,
        capacity,
        count,
        derived_attributes,
        device_class_name,
        selectors,
        tolerations,
    } = exact;
    let terms = wire::DeviceSubRequest {
        name: name.into(),
        allocation_mode,
        capacity,
        count,
        derived_attributes,
        device_class_name,
        selectors,
        tolerations,
    };
    ClaimRequest { name: name.into(), is_admin: admin_access == Some(true), terms }
}

impl ClaimRequest {
    /// `None` for all that a node reaches.
    pub fn count(&self) -> Option<usize> {
        let count = self.terms.count.unwrap_or(1).try_into().unwrap_or(0);
        (self.terms.allocation_mode.as_deref() != Some("All")).then_some(count)
    }

    pub fn selectors(&self) -> Vec<Name> {
        expressions(&self.terms.selectors)
    }

    pub fn capacity(&self) -> BTreeMap<Name, DeviceAmount> {
        let asked = self.terms.capacity.iter().filter_map(|capacity| capacity.requests.as_ref()).flatten();
        asked.map(|(name, amount)| (name.as_str().into(), thousandths(amount))).collect()
    }

    pub fn tolerations(&self) -> Vec<Toleration> {
        let all = self.terms.tolerations.iter().flatten();
        all.filter_map(|each| toleration(&each.key, &each.operator, &each.value, &each.effect)).collect()
    }

    /// A field that Bobbin cannot honour.
    pub fn unsupported(&self) -> Option<&'static str> {
        let is_known_mode =
            matches!(self.terms.allocation_mode.as_deref(), None | Some("ExactCount" | "All"));
        (self.terms.derived_attributes.as_ref().map(|_| "derivedAttributes"))
            .or((!is_known_mode).then_some("allocationMode"))
    }
}
