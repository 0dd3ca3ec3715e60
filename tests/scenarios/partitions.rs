use bobbin::engine::Kind;

use crate::support::*;

fn defaulting_to(partition: &str) -> Value {
    json!({"partitions": [{"name": partition}], "defaultPartition": partition})
}

fn master_and_workers(queue: &str, count: u32) -> Value {
    json!({"queue": queue, "master": {"template": pod(1)}, "asks": [plain(count)]})
}

#[test]
fn pods_land_only_in_their_queues_partition_and_cluster_nodes_counts_it() {
    let c = cluster(1);
    c.partition("x", 3);
    c.partition("y", 1);
    c.queue("root.a", defaulting_to("x"));
    c.queue("root.b", defaulting_to("y"));
    c.submit("in-a", master_and_workers("root.a", 20));
    c.submit("in-b", master_and_workers("root.b", 20));
    c.application("in-a", json!({"clusterNodes": 3, "reason": "NoNodeFits", "containers": {"running": 11}}));
    c.application("in-b", json!({"clusterNodes": 1, "reason": "NoNodeFits", "containers": {"running": 3}}));
    c.stays(|| {
        c.runs_on("in-a", &[("x1", 4), ("x2", 4), ("x3", 4)]);
        c.runs_on("in-b", &[("y1", 4)]);
    });
}

#[test]
fn with_no_partitions_cluster_nodes_counts_every_node_and_keeps_up() {
    let c = cluster(4);
    c.submit("job", master_and_workers("root.default", 1));
    c.application("job", json!({"clusterNodes": 4, "phase": "Running", "containers": {"running": 1}}));
    c.node("n5", &[]);
    c.application("job", json!({"clusterNodes": 5}));
}

#[test]
fn a_master_and_an_ask_may_each_name_their_own_partition() {
    let c = cluster(1);
    c.partition("x", 1);
    c.partition("y", 1);
    c.queue("root.a", json!({"partitions": [{"name": "x"}, {"name": "y"}]}));
    let asks =
        [workers(2, pod(1), json!({})), workers(3, pod(1), json!({"name": "v", "partition": "default"}))];
    c.submit("job", json!({"queue": "a", "partition": "x", "master": {"template": pod(1), "partition": "y"}, "asks": asks}));
    c.runs_on("job", &[("y1", 1), ("x1", 2), ("n1", 3)]);
}

#[test]
fn a_partition_must_be_listed_by_the_queue_and_its_parent() {
    let c = cluster(0);
    c.partition("x", 1);
    c.queue("root.a", json!({}));
    c.queue("root.a.b", defaulting_to("x"));
    c.run("job", "b", plain(1));
    c.application(
        "job",
        json!({"reason": "PartitionNotAccessible", "message": "~root.a does not list partition x"}),
    );
    c.status(Kind::Queue, "root.a.b", json!({"conditions": [{"type": "Ready", "status": "False"}]}));
    c.edit(Kind::Queue, "root.a", json!({"partitions": [{"name": "x"}]}));
    c.runs_on("job", &[("x1", 1)]);
}

#[test]
fn each_partition_has_its_own_capacities_and_maximums() {
    let c = cluster(1);
    c.partition("x", 2);
    c.queue(
        "root.a",
        json!({"partitions": [{"name": "x", "capacity": {"percent": 25}, "maxCapacity": {"percent": 50}}]}),
    );
    c.run("job", "a", workers(8, pod(1), json!({"partition": "x"})));
    c.stays(|| c.ask("job-w", json!({"running": 4, "reason": "QueueLimit", "message": "root.a is at its maximum of 4 cpu in partition x."})));
    let x = json!({"name": "x", "guaranteed": {"cpu": "2"}, "maximum": {"cpu": "4"}, "used": {"cpu": "4"}, "pending": {"cpu": "4"}});
    c.status(Kind::Queue, "root.a", json!({"partitions": [{"name": "default", "used": {"cpu": "0"}}, x]}));
}

#[test]
fn a_partition_that_lends_idle_room_serves_its_own_asks_first_and_lends_to_no_master() {
    let c = cluster(1);
    c.partition("x", 1);
    c.configure(json!({"partitions": [{"name": "x", "lendIdle": true}]}));
    c.queue("root.guest", json!({}));
    c.queue("root.host", defaulting_to("x"));
    c.run("borrower", "guest", plain(10));
    c.run("owner", "host", plain(1));
    c.runs_on("borrower", &[("n1", 4), ("x1", 3)]);
    c.runs_on("owner", &[("x1", 1)]);
    c.edit(Kind::Ask, "borrower-w", json!({"count": 4}));
    c.runs_on("borrower", &[("n1", 4)]);
    c.submit("master", json!({"queue": "guest", "master": {"template": pod(1)}}));
    c.stays(|| c.application("master", json!({"reason": "NoNodeFits", "attempts": null})));
}

#[test]
fn a_preferred_topology_does_not_keep_an_ask_from_lent_room_and_a_required_one_does() {
    let c = cluster(0);
    c.node("x1", &[("bobbin.dev/partition", "x"), ("rack", "r1")]);
    c.configure(json!({"partitions": [{"name": "x", "lendIdle": true}]}));
    for kind in ["preferred", "required"] {
        c.run(kind, "default", workers(2, pod(1), json!({"topology": {kind: "rack"}})));
    }
    c.settles("preferred", 2, "");
    c.stays(|| c.settles("required", 0, "NoNodeFits"));
}

#[test]
fn relabelling_a_node_moves_it_and_what_it_holds() {
    let c = cluster(1);
    c.queue("root.a", defaulting_to("x"));
    c.run("job", "a", plain(1));
    c.application("job", json!({"reason": "NoNodeFits", "message": "Partition x has no nodes."}));
    c.patch(Kind::Node, "n1", json!({"metadata": {"labels": {"bobbin.dev/partition": "x"}}}));
    c.runs_on("job", &[("n1", 1)]);
    c.patch(Kind::Node, "n1", json!({"metadata": {"labels": {"bobbin.dev/partition": null}}}));
    c.status(
        Kind::Queue,
        "root.a",
        json!({"partitions": [{"used": {"cpu": "0"}}, {"name": "default", "used": {"cpu": "1"}}]}),
    );
}
