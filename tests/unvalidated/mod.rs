//! What a real API server refuses, unless it is newer than Bobbin or has an alpha feature turned on.

use crate::support::*;

#[test]
fn a_selector_that_does_not_compile_is_named() {
    let c = cluster_with_gpus(1, 1);
    c.claim_template("broken", json!({"selectors": c.selecting("OWN.model ==")}));
    c.run("job", "default", workers(1, pod(1).claiming("broken"), json!({})));
    c.application("job", json!({"reason": "InvalidSelector", "message": "~request gpu does not compile"}));
}

#[test]
fn a_toleration_compares_numbers_and_an_unknown_operator_is_unsupported() {
    let c = cluster(2);
    for (node, value) in [("n1", "900"), ("n2", "950")] {
        c.edit(
            bobbin::engine::Kind::Node,
            node,
            json!({"taints": [{"key": "sla", "value": value, "effect": "NoSchedule"}]}),
        );
    }
    for operator in ["Gt", "Near"] {
        let template =
            pod(1).with(json!({"tolerations": [{"key": "sla", "operator": operator, "value": "900"}]}));
        c.run(&operator.to_lowercase(), "default", workers(5, template, json!({})));
    }
    c.application("near", json!({"reason": "Unsupported", "message": "~tolerations[].operator"}));
    c.stays(|| c.runs_on("gt", &[("n2", 4)]));
}
