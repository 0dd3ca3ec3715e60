//! What runs on one node.

use std::collections::BTreeSet;

use alphanumeric_sort::compare_str;
use serde::Serialize;

use super::containers::{ContainerRow, container_row};
use super::ends::{Ends, ExpectedEnd};
use super::snapshot::Snapshot;
use crate::api::Time;
use crate::model::{Key, resource_list, time};
use crate::scheduler::{Millis, Name, ROOT_QUEUE};

/// A pod that holds room. Its size is what it is charged, with its devices.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resident {
    pub namespace: Name,
    #[serde(flatten)]
    pub container: ContainerRow,
    pub application: Option<Name>,
    pub queue: Option<String>,
    pub placed_at: Time,
    pub expected_end: Option<ExpectedEnd>,
}

impl Snapshot {
    pub(super) fn namespaces_on(&self, node: &str) -> BTreeSet<Name> {
        let here = self.placed_pods().filter(|(own, _)| *own == node);
        here.map(|(_, pod)| pod.meta.key.namespace.clone()).collect()
    }

    /// Those that have a container on the node now.
    pub fn applications_on(&self, node: &str) -> BTreeSet<&Key> {
        self.placed_pods()
            .filter(|(own, _)| *own == node)
            .filter_map(|(_, pod)| pod.application.as_ref())
            .collect()
    }

    pub fn residents(&self, node: &str, now: Millis) -> Vec<Resident> {
        let (pods, mut ends) = (self.charged_pods(self.device_books().as_ref()), Ends::new(self, now));
        let each = pods.into_iter().filter(|(own, ..)| *own == node).map(|(_, pod, charged)| {
            let application = self.application_of(pod);
            Resident {
                namespace: pod.meta.key.namespace.clone(),
                container: ContainerRow { size: resource_list(&charged), ..container_row(pod) },
                application: application.map(|application| application.meta.key.name.clone()),
                queue: application.map(|application| application.status.queue.clone()),
                placed_at: time(pod.view.placed),
                expected_end: ends.of_pod(pod),
            }
        });
        let mut residents: Vec<Resident> = each.collect();
        residents.sort_by(|one, other| {
            one.namespace
                .cmp(&other.namespace)
                .then_with(|| compare_str(&one.container.pod, &other.container.pod))
        });
        residents
    }

    /// Whether some of the partition's free room may be set aside for work that waits.
    pub fn holds_room_in(&self, partition: &str) -> bool {
        self.queue(ROOT_QUEUE)
            .is_some_and(|root| root.status.holds.iter().any(|hold| hold.partition == partition))
    }
}
