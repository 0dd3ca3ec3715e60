//! The room that a pod takes, as the kubelet works it out. During a resize it has three sizes, and holds the largest.

use super::amounts::{amounts, bounded};
use super::pod::{ContainerSpec, PodObject};
use crate::api::ResourceList;
use crate::scheduler::{Resource, Resources};

#[derive(Clone, Copy)]
enum SizeStage {
    /// What the spec asks for.
    Wanted,
    /// What the kubelet has set aside.
    Allocated,
    /// What the container has.
    Actual,
}

impl PodObject {
    /// With one pod slot.
    pub fn request(&self) -> Resources {
        let (status, own) = (&self.status, &self.spec.resources.requests);
        let mut total = self.largest(|stage| self.total_at(stage));
        let pod_level = self.largest(|stage| match (stage, &status.resources) {
            (SizeStage::Wanted, _) | (_, None) => bounded(own),
            (SizeStage::Allocated, _) => bounded(&status.allocated_resources),
            (SizeStage::Actual, Some(actual)) => bounded(&actual.requests),
        });
        for (resource, _) in amounts::<Vec<_>>(own) {
            total.set(&resource, pod_level.get(&resource));
        }
        total += &bounded(&self.spec.overhead);
        total.set(&Resource::Pods, 1);
        total
    }

    pub(super) fn held_by(&self, container: &ContainerSpec) -> Resources {
        self.largest(|stage| bounded(self.size_of(container, stage)))
    }

    /// What is wanted does not count if the kubelet can never give it.
    fn largest(&self, size_at: impl Fn(SizeStage) -> Resources) -> Resources {
        if self.status.resources.is_none() && self.statuses().next().is_none() {
            return size_at(SizeStage::Wanted);
        }
        let mut largest = size_at(SizeStage::Actual);
        largest.raise_to(&size_at(SizeStage::Allocated));
        if self.condition("PodResizePending").is_none_or(|pending| pending.reason != "Infeasible") {
            largest.raise_to(&size_at(SizeStage::Wanted));
        }
        largest
    }

    fn total_at(&self, stage: SizeStage) -> Resources {
        let (mut total, mut init_peak) = (Resources::default(), Resources::default());
        for container in &self.spec.init_containers {
            let mut with_sidecars = bounded(self.size_of(container, stage));
            with_sidecars += &total;
            if container.is_sidecar() {
                total = with_sidecars;
            } else {
                init_peak.raise_to(&with_sidecars);
            }
        }
        self.spec.containers.iter().for_each(|container| total += &bounded(self.size_of(container, stage)));
        total.raise_to(&init_peak);
        total
    }

    /// Where the status has only one of its two sizes, that stands for both. Where it has neither, the spec does.
    fn size_of<'a>(&'a self, container: &'a ContainerSpec, stage: SizeStage) -> &'a ResourceList {
        let status = || self.statuses().find(|status| status.name == container.name);
        let given = |list: &&ResourceList| !list.is_empty();
        let allocated = || status().map(|status| &status.allocated_resources).filter(given);
        let actual = || Some(&status()?.resources.as_ref()?.requests).filter(given);
        let shown = match stage {
            SizeStage::Wanted => None,
            SizeStage::Allocated => allocated().or_else(actual),
            SizeStage::Actual => actual().or_else(allocated),
        };
        shown.unwrap_or(&container.resources.requests)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn cpu(pod: Value) -> i64 {
        serde_json::from_value::<PodObject>(pod).unwrap().request().get(&Resource::Cpu)
    }

    fn container(cpu: &str) -> Value {
        json!({"name": cpu, "resources": {"requests": {"cpu": cpu}}})
    }

    #[test]
    fn an_init_container_counts_with_the_sidecars_that_start_before_it() {
        let sidecar = json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": "500m"}}});
        let with = |init: Value| {
            cpu(json!({"spec": {"initContainers": init, "containers": [container("1"), container("2")]}}))
        };
        assert_eq!(with(json!([container("1"), sidecar])), 3500);
        assert_eq!(with(json!([container("4"), sidecar])), 4000);
        assert_eq!(with(json!([sidecar, container("4")])), 4500);
    }

    #[test]
    fn overhead_is_added_whichever_of_a_sidecar_and_an_init_container_comes_first() {
        let sidecar = json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": "1"}}});
        let with = |init: Value| {
            cpu(
                json!({"spec": {"initContainers": init, "containers": [container("2")], "overhead": {"cpu": "250m"}}}),
            )
        };
        assert_eq!(
            [with(json!([sidecar, container("4")])), with(json!([container("4"), sidecar]))],
            [5250, 4250]
        );
    }

    #[test]
    fn pod_level_resources_replace_the_sum_and_overhead_is_added() {
        let spec = json!({"containers": [container("1")], "resources": {"requests": {"cpu": "3"}}, "overhead": {"cpu": "250m"}});
        assert_eq!(cpu(json!({"spec": spec})), 3250);
    }

    #[test]
    fn a_resizing_container_counts_its_larger_size_unless_that_can_never_be() {
        let resizing = |wanted: &str, reason: &str| {
            cpu(json!({"spec": {"containers": [container(wanted)]}, "status": {
                "containerStatuses": [{"name": wanted, "resources": {"requests": {"cpu": "2"}}}],
                "conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}],
            }}))
        };
        assert_eq!(
            [resizing("1", ""), resizing("3", "Deferred"), resizing("3", "Infeasible")],
            [2000, 3000, 2000]
        );
    }

    fn status(name: &str, cpu: &str) -> Value {
        json!({"name": name, "allocatedResources": {"cpu": cpu}, "resources": {"requests": {"cpu": cpu}}})
    }

    #[test]
    fn an_init_container_that_shrinks_holds_its_old_size_until_it_has_the_new() {
        let spec = json!({"initContainers": [container("2")], "containers": [container("1")]});
        assert_eq!(cpu(json!({"spec": spec, "status": {"initContainerStatuses": [status("2", "4")]}})), 4000);
    }

    #[test]
    fn containers_that_trade_room_need_no_more_than_before() {
        let statuses = json!({"containerStatuses": [status("1", "3"), status("3", "1")]});
        assert_eq!(
            cpu(json!({"spec": {"containers": [container("1"), container("3")]}, "status": statuses})),
            4000
        );
    }

    #[test]
    fn a_pod_that_is_resized_whole_counts_its_largest_size_unless_that_can_never_be() {
        let resizing = |wanted: &str, allocated: &str, reason: &str| {
            cpu(
                json!({"spec": {"containers": [container("1")], "resources": {"requests": {"cpu": wanted}}}, "status": {
                    "resources": {"requests": {"cpu": "3"}},
                    "allocatedResources": {"cpu": allocated},
                    "conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}],
                }}),
            )
        };
        let sizes = [
            resizing("2", "2", ""),
            resizing("2", "4", ""),
            resizing("5", "3", "Deferred"),
            resizing("5", "3", "Infeasible"),
        ];
        assert_eq!(sizes, [3000, 4000, 5000, 3000]);
    }
}
