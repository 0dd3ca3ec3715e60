use bobbin::engine::Kind;

use crate::support::*;

fn fails_first(outcome: &str) -> Template {
    pod(1).ends("attempt=1", outcome)
}

#[test]
fn a_master_never_returns_to_the_node_where_it_failed_but_a_worker_may() {
    let c = cluster(5);
    ["n2", "n3", "n4", "n5"].iter().for_each(|node| c.occupy(node, 4));
    c.submit(
        "job",
        json!({"master": {"template": pod(4).ends("attempt=1", "StartError")}, "asks": [plain(1)]}),
    );
    c.stays(|| c.application("job", json!({"reason": "Blacklisted", "blacklistedNodes": ["n1"], "attempts": [{"node": "n1", "exitStatus": -1000}]})));
    c.announces("NodeBlacklisted", "n1");
    c.delete(Kind::Pod, "on-n3");
    c.application(
        "job",
        json!({"phase": "Running", "failedAttempts": 1, "attempts": [{}, {"number": 2, "node": "n3"}]}),
    );
    c.runs_on("job", &[("n1", 1), ("n3", 1)]);
}

#[test]
fn a_master_pinned_to_one_node_returns_to_it() {
    let c = cluster(5);
    let by_locality = json!({"template": fails_first("StartError"), "locality": {"nodes": [{"name": "n4"}], "relax": "Node"}});
    let by_selector = json!({"template": fails_first("StartError").with(json!({"nodeSelector": {"kubernetes.io/hostname": "n4"}}))});
    for (name, master) in [("by-locality", by_locality), ("by-selector", by_selector)] {
        c.submit(name, json!({"master": master}));
        c.application(name, json!({"phase": "Running", "blacklistedNodes": ["n4"], "attempts": [{"node": "n4"}, {"node": "n4"}]}));
    }
}

#[test]
fn a_master_that_only_prefers_a_node_goes_elsewhere() {
    let c = cluster(5);
    c.submit(
        "job",
        json!({"master": {"template": fails_first("StartError"), "locality": {"nodes": [{"name": "n4"}]}}}),
    );
    let status = c.application("job", json!({"phase": "Running", "attempts": [{"node": "n4"}, {}]}));
    assert_ne!(status["attempts"][1]["node"], "n4");
}

#[test]
fn past_the_threshold_the_blacklist_is_a_preference() {
    let c = cluster(3);
    c.submit("job", json!({"master": {"template": pod(1).ends("", "3"), "maxAttempts": 4}}));
    let status = c.application("job", json!({"phase": "Failed", "failedAttempts": 4}));
    let first_three: std::collections::BTreeSet<String> =
        (0..3).map(|at| text(&status["attempts"][at]["node"])).collect();
    assert_eq!(first_three.len(), 3);
}

#[test]
fn the_blacklist_binds_no_other_application() {
    let c = cluster(5);
    ["n2", "n3", "n4", "n5"].iter().for_each(|node| c.occupy(node, 4));
    c.submit("first", json!({"master": {"template": fails_first("3")}}));
    c.application("first", json!({"reason": "Blacklisted"}));
    c.submit("second", json!({"master": {"template": pod(1)}}));
    c.runs_on("second", &[("n1", 1)]);
}

#[test]
fn the_blacklist_can_be_turned_off() {
    let c = cluster(5);
    c.configure(json!({"masterBlacklist": {"enabled": false}}));
    ["n2", "n3", "n4", "n5"].iter().for_each(|node| c.occupy(node, 4));
    c.submit("job", json!({"master": {"template": fails_first("3")}}));
    c.application(
        "job",
        json!({"blacklistedNodes": null, "attempts": [{"node": "n1", "exitStatus": 3}, {"node": "n1"}]}),
    );
}
