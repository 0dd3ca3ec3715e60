//! Kinds that an admin installs and removes while the operator runs.

use bobbin::engine::Kind;

use super::{kubectl, run};
use crate::support::*;

const KIND: Kind = Kind::VolcanoGroup;
const REMOVE: &str = "delete crd podgroups.scheduling.volcano.sh --ignore-not-found";

#[test]
fn a_crd_is_found_when_it_appears_even_with_no_status_subresource_and_work_goes_on_when_it_goes() {
    let c = cluster(1);
    kubectl(&c, REMOVE);
    c.members(KIND, "job", 2, pod(1));
    c.unbound(&[("PodGroupNotFound", 2)]);
    run(&c, "kubectl", "create -f -", &crd_of(KIND, false).to_string()).unwrap();
    kubectl(&c, "wait --for=condition=Established crd/podgroups.scheduling.volcano.sh");
    c.add_on(KIND, "job", at_least(KIND, 2));
    c.status(KIND, "job", json!({"phase": "Running", "running": 2}));
    kubectl(&c, REMOVE);
    c.pod("other", pod(1));
    c.node_of("other");
    c.pod("late", pod(1).in_pod_group(KIND, "job"));
    c.settles("job", 2, "PodGroupNotFound");
    c.add_on(KIND, "job", at_least(KIND, 2));
    c.status(KIND, "job", json!({"running": 3}));
}
