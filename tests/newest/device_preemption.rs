//! Preemption frees the very devices that are wanted, and keeps them for whoever it freed them for.

use bobbin::engine::Kind;

use crate::support::*;

/// Queue `b` is guaranteed so many percent, and `a` the rest. The template `one` claims any device.
fn contended(nodes: u32, each: u32, percent: u32) -> Cluster {
    let c = cluster_with_gpus(nodes, each);
    c.configure(json!({"preemption": {"enabled": true, "notice": "0s"}}));
    c.queue("root.a", json!({"capacity": {"percent": 100 - percent}}));
    c.queue("root.b", json!({"capacity": {"percent": percent}}));
    c.claim_template("one", json!({}));
    c
}

/// Of two containers, the second takes a while to stop.
fn borrow_two(c: &Cluster, template: &str) {
    c.run(
        "borrower",
        "a",
        workers(2, pod(1).claiming(template).pretends("stop-for", "index=1:4s"), json!({})),
    );
    c.settles("borrower", 2, "");
}

#[track_caller]
fn loses_two(c: &Cluster) {
    c.stays(|| c.ask("borrower-w", json!({"recentEndings": [{"exitStatus": -102}, {"exitStatus": -102}]})));
}

#[test]
fn a_victims_device_is_kept_until_kubernetes_has_freed_the_last_victims_too() {
    let c = contended(1, 2, 100);
    c.claim_template("pair", json!({"count": 2}));
    borrow_two(&c, "one");
    c.pod("owner", pod(1).claiming("pair").in_queue("b"));
    c.node_of("owner");
    loses_two(&c);
}

#[test]
fn a_victims_replacement_does_not_get_its_partition_back_while_the_whole_gpu_is_cleared() {
    let c = contended(1, 0, 100);
    let part = |(name, size): (&str, u32)| {
        let counters = json!([{"counterSet": "gpu", "counters": {"memory": {"value": size.to_string()}}}]);
        device(name, json!({"attributes": {"size": {"int": size}}, "consumesCounters": counters}))
    };
    let (pool, counters) =
        (json!({"name": "n1", "resourceSliceCount": 2}), json!({"memory": {"value": "4"}}));
    c.devices(
        "counters",
        json!({"nodeName": "n1", "pool": pool, "sharedCounters": [{"name": "gpu", "counters": counters}]}),
    );
    let parts = [("whole", 4), ("a", 1), ("b", 1), ("c", 1), ("d", 1)].map(part);
    c.devices("parts", json!({"nodeName": "n1", "pool": pool, "devices": parts}));
    for (name, size) in [("quarter", 1), ("whole", 4)] {
        c.claim_template(name, json!({"selectors": c.selecting(&format!("OWN.size == {size}"))}));
    }
    borrow_two(&c, "quarter");
    c.pod("owner", pod(1).claiming("whole").in_queue("b"));
    assert_eq!(c.devices_of("owner"), ["n1/whole"]);
    loses_two(&c);
    c.finish("owner", "0");
    c.settles("borrower", 2, "");
}

#[test]
fn devices_that_several_nodes_reach_are_taken_back_from_all_those_nodes() {
    let c = contended(2, 0, 100);
    c.devices("fabric", json!({"allNodes": true, "devices": gpus(2, json!({}))}));
    c.claim_template("pair", json!({"count": 2}));
    c.run("borrower", "a", workers(2, pod(3).claiming("one"), json!({})));
    c.runs_on("borrower", &[("n1", 1), ("n2", 1)]);
    c.pod("owner", pod(1).claiming("pair").in_queue("b"));
    assert_eq!(c.devices_of("owner").len(), 2);
    loses_two(&c);
}

#[test]
fn a_gang_that_shares_a_claim_has_its_devices_taken_back() {
    let c = contended(1, 2, 100);
    c.device_claim("pair", json!({"count": 2}));
    borrow_two(&c, "one");
    c.run("owner", "b", workers(2, pod(1).sharing("pair"), json!({"minCount": 2})));
    c.made("owner", 2);
    loses_two(&c);
}

#[test]
fn a_borrowed_claim_is_taken_with_all_the_pods_that_share_it() {
    let c = contended(2, 2, 50);
    for name in ["first", "second"] {
        c.device_claim(name, json!({"count": 2}));
        c.run(name, "a", workers(2, pod(1).sharing(name), json!({})));
        c.made(name, 2);
    }
    c.pod("owner", pod(1).claiming("one").in_queue("b"));
    c.node_of("owner");
    c.stays(|| assert_eq!(c.pods("first").len() + c.pods("second").len(), 2));
    c.status(Kind::Queue, "root.a", json!({"partitions": [{"used": {GPUS: "2"}}]}));
}

#[test]
fn a_victims_replacement_does_not_join_the_shared_claim_while_its_fellow_is_stopping() {
    let c = contended(1, 2, 100);
    c.device_claim("both", json!({"count": 2}));
    let sharer = pod(1).sharing("both").pretends("stop-for", "index=1:4s");
    c.run("borrower", "a", workers(2, sharer, json!({})));
    c.made("borrower", 2);
    c.pod("owner", pod(1).claiming("one").in_queue("b"));
    c.node_of("owner");
    loses_two(&c);
}
