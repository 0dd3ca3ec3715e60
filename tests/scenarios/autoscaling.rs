use bobbin::engine::Kind;

use crate::support::*;

/// A stand-in autoscaler: it adds a node of 4 cpu for each 4 that the Unschedulable pods request, with the
/// labels that they select. Returns how many nodes it added before `application` settled.
fn autoscale(c: &Cluster, application: &str, settled: Value) -> usize {
    let added = std::cell::Cell::new(0);
    let look = || {
        let pods = c.list(Kind::Pod);
        let marked: Vec<&Value> =
            pods.iter().filter(|pod| pod["status"]["conditions"][0]["reason"] == "Unschedulable").collect();
        let is_full =
            pods.iter().filter(|pod| pod["spec"].get("nodeName").is_some()).count() == 4 * added.get();
        if let Some(pod) = marked.first().filter(|_| is_full) {
            let labels = pod["spec"]["nodeSelector"].as_object().into_iter().flatten();
            let labels: Vec<(&str, &str)> =
                labels.map(|(key, value)| (key.as_str(), value.as_str().unwrap())).collect();
            c.node(&format!("auto-{}", added.replace(added.get() + 1)), &labels);
        }
        (marked.len(), c.get(Kind::Application, application)["status"].clone())
    };
    c.until(&settled, look, |(marked, status)| *marked == 0 && shows(status, &settled));
    added.get()
}

#[test]
fn with_no_nodes_and_quota_for_one_exactly_one_of_five_pods_is_unschedulable() {
    let c = cluster(0);
    c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "1"}}}));
    (0..5).for_each(|number| c.pod(&format!("p{number}"), pod(1).in_queue("a")));
    c.stays(|| c.unbound(&[("Unschedulable", 1), ("QueueLimit", 4)]));
    c.edit(Kind::Queue, "root.a", json!({"maxCapacity": {"resources": {"cpu": "0"}}}));
    c.unbound(&[("QueueLimit", 5)]);
}

#[test]
fn an_ask_shows_a_bounded_number_of_pods_and_a_gang_all_of_its_protected_members() {
    let c = cluster(0);
    c.configure(json!({"autoscalerPods": 2}));
    c.run("many", "default", plain(5000));
    c.stays(|| c.unbound(&[("Unschedulable", 2)]));
    c.edit(Kind::Application, "many", json!({"suspend": true}));
    c.has_none(Kind::Pod);
    c.run("gang", "default", workers(4, pod(1), json!({"minCount": 4})));
    let pods = c.unbound(&[("Unschedulable", 4)]);
    assert!(pods.iter().all(
        |pod| pod["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false"
    ));
    c.kill_operator();
    c.node("n1", &[]);
    c.settles("gang", 4, "");
    pods.iter().for_each(|pod| drop(c.node_of(&text(&pod["metadata"]["name"]))));
}

#[test]
fn a_pool_grows_from_zero_until_the_ask_is_met() {
    let c = cluster(0);
    c.queue("root.a", json!({"partitions": [{"name": "gpu"}], "defaultPartition": "gpu"}));
    c.submit(
        "job",
        json!({"queue": "a", "master": {"template": pod(1), "maxAttempts": 1}, "asks": [plain(9)]}),
    );
    assert_eq!(autoscale(&c, "job", json!({"containers": {"running": 9}, "attempts": [{"number": 1}]})), 3);
}

#[test]
fn with_max_resources_a_pool_grows_to_the_queues_share_of_that() {
    let c = cluster(0);
    c.configure(json!({"partitions": [{"name": "default", "maxResources": {"cpu": "16"}}]}));
    c.queue("root.a", json!({"maxCapacity": {"percent": 50}}));
    c.run("job", "a", plain(50));
    c.stays(|| c.unbound(&[("Unschedulable", 8)]));
    assert_eq!(autoscale(&c, "job", json!({"containers": {"running": 8}, "reason": "QueueLimit"})), 2);
}

#[test]
fn a_pod_that_no_new_node_would_take_is_not_unschedulable() {
    let c = cluster(1);
    c.pod("host", pod(4).labelled("app", "host"));
    c.node_of("host");
    let beside = |app: &str, topology: &str| {
        let term = json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": topology});
        pod(1).with(
            json!({"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}),
        )
    };
    c.pod("pinned", pod(1).with(json!({"nodeSelector": {"kubernetes.io/hostname": "n1"}})));
    c.pod("same-node", beside("host", "kubernetes.io/hostname"));
    c.pod("friendless", beside("nobody", "topology.kubernetes.io/zone"));
    c.pod("first", beside("own", "kubernetes.io/hostname").labelled("app", "own"));
    c.waits("first", "Unschedulable", "");
    c.stays(|| c.unbound(&[("NoNodeFits", 3), ("Unschedulable", 1)]));
}

#[test]
fn a_gang_of_unlike_pods_is_unschedulable_whole_or_not_at_all() {
    let c = cluster(0);
    c.configure(json!({"partitions": [{"name": "default", "maxResources": {"cpu": "4"}}]}));
    c.pod("p1", pod(2).in_group("gang").annotated("bobbin.dev/min-count", "2"));
    c.pod("p2", pod(3).in_group("gang"));
    c.until(
        "both to have a reason",
        || c.list(Kind::Pod),
        |pods| pods.iter().all(|pod| pod["status"]["conditions"][0]["message"].to_string().contains("4 cpu")),
    );
    c.stays(|| {
        assert!(
            c.list(Kind::Pod).iter().all(|pod| pod["status"]["conditions"][0]["reason"] != "Unschedulable")
        )
    });
    c.edit(
        Kind::Config,
        "default",
        json!({"partitions": [{"name": "default", "maxResources": {"cpu": "5"}}]}),
    );
    c.unbound(&[("Unschedulable", 2)]);
}

#[test]
fn a_pod_for_autoscalers_names_the_default_partition_and_is_replaced_when_its_container_borrows_another() {
    let c = cluster(0);
    c.partition("x", 1);
    c.run("job", "default", plain(1));
    let shown = c.unbound(&[("Unschedulable", 1)]).remove(0);
    let terms = &shown["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        ["nodeSelectorTerms"];
    assert_eq!(
        terms[0]["matchExpressions"],
        json!([{"key": "bobbin.dev/partition", "operator": "DoesNotExist"}])
    );
    c.configure(json!({"partitions": [{"name": "x", "lendIdle": true}]}));
    assert_eq!(c.made("job", 1)[0]["spec"]["affinity"], Value::Null);
}

#[test]
fn with_safe_to_evict_only_containers_that_nothing_protects_may_be_evicted() {
    let c = cluster(1);
    c.configure(json!({"safeToEvict": true}));
    c.run("loose", "default", plain(1));
    c.run("gang", "default", workers(2, pod(1), json!({"minCount": 2})));
    let mark = |name, pods| {
        c.made(name, pods)[0]["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"]
            .clone()
    };
    assert_eq!([mark("loose", 1), mark("gang", 2)], ["true", "false"]);
}
