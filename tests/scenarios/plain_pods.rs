use bobbin::engine::Kind;

use crate::support::*;

#[test]
fn a_lone_pod_goes_through_its_queues_limits_and_access_with_no_object() {
    let c = cluster(1);
    c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "1"}}}));
    c.queue("root.shut", json!({"access": {}}));
    [("p1", "a"), ("p2", "root.a"), ("p3", "shut"), ("p4", "nowhere")]
        .iter()
        .for_each(|(name, queue)| c.pod(name, pod(1).in_queue(queue)));
    c.node_of("p1");
    c.stays(|| {
        c.waits("p2", "QueueLimit", "root.a is at its maximum of 1 cpu");
        c.waits("p3", "AccessDenied", "root.shut");
        c.waits("p4", "QueueNotFound", "nowhere");
    });
    c.kill_operator();
    c.patch(Kind::Pod, "p4", json!({"metadata": {"labels": {"bobbin.dev/queue": "a"}}}));
    c.waits("p4", "QueueLimit", "");
    c.finish("p1", "0");
    c.node_of("p2");
    c.stays(|| c.has_none(Kind::Application));
}

#[test]
fn a_group_gets_an_application_on_its_first_pods_terms_which_can_be_edited_and_killed() {
    let c = cluster(1);
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    let first =
        pod(2).in_group("etl").annotated("bobbin.dev/queue", "root.a").annotated("bobbin.dev/priority", "7");
    c.pod("p1", first.annotated("bobbin.dev/user", "ann"));
    ["p2", "p3"].iter().for_each(|name| c.pod(name, pod(2).in_group("etl")));
    c.application("etl", json!({"phase": "Running", "priority": 7, "reason": "NoNodeFits", "containers": {"running": 2, "pending": 1}}));
    c.edit(Kind::Application, "etl", json!({"queue": "b"}));
    c.kill_operator();
    c.status(
        Kind::Queue,
        "root.b",
        json!({"partitions": [{"users": [{"name": "ann", "used": {"cpu": "4"}}]}]}),
    );
    assert_eq!(c.get(Kind::Application, "etl")["spec"]["ttlSecondsAfterFinished"], 86400);
    c.edit(Kind::Application, "etl", json!({"kill": true}));
    c.has_none(Kind::Pod);
    c.application("etl", json!({"phase": "Killed"}));
}

#[test]
fn spark_drivers_count_as_masters_so_they_cannot_starve_their_executors() {
    let c = cluster(1);
    c.occupy("n1", 1);
    for (name, application) in [("one", "spark-one"), ("two", "spark-two")] {
        c.pod(name, spark(application, "driver", pod(1)));
        c.lines_up(application);
    }
    c.node_of("one");
    c.stays(|| c.waits("two", "MasterLimit", ""));
    c.pod("executor", spark("spark-one", "executor", pod(2)));
    c.node_of("executor");
    assert_eq!(c.get(Kind::Pod, "one")["metadata"]["annotations"]["karpenter.sh/do-not-disrupt"], "true");
    c.finish("one", "1");
    c.application("spark-one", json!({"phase": "Failed", "reason": "MasterFailed"}));
    c.node_of("two");
}

#[test]
fn rays_and_flinks_labels_name_an_application_and_its_master() {
    let c = cluster(1);
    c.queue("root.a", json!({"maxMasterPercent": 0}));
    c.pod(
        "head",
        pod(1).in_queue("a").labelled("ray.io/cluster", "Rays_1").labelled("ray.io/node-type", "head"),
    );
    c.node_of("head");
    let flink = pod(1).in_queue("a").labelled("type", "flink-native-kubernetes").labelled("app", "flow");
    c.pod("manager", flink.labelled("component", "jobmanager"));
    c.application("flow", json!({"reason": "MasterLimit"}));
}

#[test]
fn yunikorns_name_and_keys_are_read_once_the_admin_adds_it() {
    let c = cluster(1);
    c.queue("root.a", json!({}));
    let member = || {
        pod(1)
            .with(json!({"schedulerName": "yunikorn"}))
            .labelled("applicationId", "train")
            .labelled("queue", "root.a")
            .annotated("yunikorn.apache.org/task-group-name", "workers")
            .annotated(
                "yunikorn.apache.org/task-groups",
                r#"[{"name": "workers", "minMember": 2, "minResource": {"cpu": "1"}}]"#,
            )
    };
    c.pod("p1", member());
    c.status(Kind::Queue, "root.a", json!({"state": "Running"}));
    c.stays(|| c.has_none(Kind::Application));
    c.configure(json!({"schedulerNames": ["yunikorn"]}));
    c.application("train", json!({"queue": "root.a", "reason": "GangWait", "message": "~has 2 pods"}));
    c.pod("p2", member());
    c.settles("train", 2, "");
}

#[test]
fn a_gang_of_unlike_pods_is_bound_whole_or_not_at_all() {
    let c = cluster(1);
    c.occupy("n1", 1);
    c.pod("p1", pod(1).in_group("gang").annotated("bobbin.dev/min-count", "2"));
    c.pod("p2", pod(3).in_group("gang"));
    c.stays(|| c.unbound(&[("Unschedulable", 2)]));
    c.delete(Kind::Pod, "on-n1");
    c.settles("gang", 2, "");
}

#[test]
fn a_selector_or_an_annotation_chooses_the_partition_and_the_queue_must_have_it() {
    let c = cluster(1);
    c.partition("x", 1);
    c.queue("root.a", json!({"partitions": [{"name": "x"}]}));
    c.queue("root.b", json!({}));
    let selects = || pod(1).with(json!({"nodeSelector": {"bobbin.dev/partition": "x"}}));
    c.pod("selects", selects().in_queue("a"));
    c.pod("annotated", pod(1).in_queue("a").annotated("bobbin.dev/partition", "x"));
    c.pod("barred", selects().in_queue("b"));
    assert_eq!(["selects", "annotated"].map(|name| c.node_of(name)), ["x1", "x1"]);
    c.waits("barred", "PartitionNotAccessible", "");
}

#[test]
fn a_plain_pod_is_preempted_after_notice_and_is_not_made_again() {
    let c = cluster(1);
    c.configure(json!({"preemption": {"notice": "1s"}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    for name in ["p1", "p2"] {
        c.pod(name, pod(2).in_queue("a").pretends("stop-for", "1h"));
        c.node_of(name);
    }
    c.pod("owner", pod(2).in_queue("b"));
    c.waits("owner", "AwaitingPreemption", "");
    let victim = c.until(
        "its deletion",
        || c.get(Kind::Pod, "p2"),
        |pod| pod["metadata"].get("deletionTimestamp").is_some(),
    );
    assert!(victim["status"]["conditions"].to_string().contains("PreemptionByScheduler"));
    c.announces("Preempted", "root.b");
    c.patch(Kind::Pod, "p2", json!({"metadata": {"annotations": {"sandbox.bobbin.dev/stop-for": "0s"}}}));
    c.node_of("owner");
    c.stays(|| assert_eq!(c.list(Kind::Pod).len(), 2));
}

#[test]
fn a_lone_pod_is_deleted_at_the_end_of_its_lifetime_and_a_bad_annotation_is_named() {
    let c = cluster(1);
    c.pod("typo", pod(1).annotated("bobbin.dev/lifetime", "soon"));
    c.waits("typo", "InvalidAnnotation", "bobbin.dev/lifetime must be a duration");
    c.patch(Kind::Pod, "typo", json!({"metadata": {"annotations": {"bobbin.dev/lifetime": "1h"}}}));
    c.node_of("typo");
    c.patch(Kind::Pod, "typo", json!({"metadata": {"annotations": {"bobbin.dev/lifetime": "1s"}}}));
    c.has_none(Kind::Pod);
}

#[test]
fn pods_deleted_by_hand_free_their_queue_and_a_reused_name_is_charged_once() {
    let c = cluster(1);
    c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "2"}}}));
    c.pod("p1", pod(2).in_queue("a").in_group("first"));
    c.node_of("p1");
    c.pod("p2", pod(2).in_queue("a").in_group("second"));
    c.delete(Kind::Pod, "p1");
    c.node_of("p2");
    c.delete(Kind::Pod, "p2");
    c.has_none(Kind::Pod);
    c.pod("p2", pod(1).in_queue("a"));
    c.stays(|| c.status(Kind::Queue, "root.a", json!({"partitions": [{"used": {"cpu": "1", "pods": "1"}}]})));
}

#[test]
fn relabelling_sheds_no_charge_and_a_label_cannot_join_an_application_that_has_asks() {
    let c = cluster(1);
    c.queue("root.a", json!({}));
    c.run("native", "a", plain(1));
    c.pod("mine", pod(1).in_queue("a").in_group("mine"));
    c.node_of("mine");
    c.patch(
        Kind::Pod,
        "mine",
        json!({"metadata": {"labels": {"bobbin.dev/application": "other", "bobbin.dev/queue": "none"}}}),
    );
    c.pod("intruder", pod(1).in_group("native"));
    c.stays(|| {
        c.waits("intruder", "ApplicationNotFound", "takes no other pods");
        c.status(Kind::Queue, "root.a", json!({"partitions": [{"used": {"cpu": "2"}}]}));
    });
}

#[test]
fn a_new_master_under_a_finished_applications_name_starts_it_afresh() {
    let c = cluster(1);
    let master = || pod(1).in_group("nightly").labelled("bobbin.dev/role", "master");
    c.pod("monday", master().ends("", "0"));
    c.application("nightly", json!({"phase": "Succeeded"}));
    c.pod("tuesday", master());
    c.application("nightly", json!({"phase": "Running"}));
}

#[test]
fn an_empty_annotation_is_as_good_as_none() {
    let c = cluster(1);
    let names = ["queue", "priority", "lifetime", "partition", "user", "min-count", "reservation"];
    let blank = || names.iter().fold(pod(1), |pod, name| pod.annotated(&format!("bobbin.dev/{name}"), ""));
    c.pod("lone", blank().annotated("yunikorn.apache.org/app-id", ""));
    c.pod("member", blank().in_group("group"));
    let users = json!([{"name": c.namespace(), "used": {"cpu": "2"}}]);
    c.status(Kind::Queue, "root.default", json!({"partitions": [{"users": users}]}));
    c.stays(|| assert_eq!(c.list(Kind::Application).len(), 1));
}

#[test]
fn deleting_a_driver_fails_its_application_for_good_though_an_executor_outlives_it() {
    let c = cluster(1);
    c.pod("driver", spark("spark-one", "driver", pod(1)));
    c.pod("executor", spark("spark-one", "executor", pod(1)));
    c.settles("spark-one", 1, "");
    c.delete(Kind::Pod, "driver");
    let failed = json!({"phase": "Failed", "reason": "MasterFailed", "message": "~was deleted"});
    c.application("spark-one", failed.clone());
    c.kill_operator();
    c.pod("late", spark("spark-one", "executor", pod(1)));
    c.stays(|| {
        c.waits("late", "ApplicationOver", "was deleted");
        c.application("spark-one", failed.clone());
    });
}

#[test]
fn a_suspended_group_outlasts_its_master_and_goes_on_with_the_next() {
    let c = cluster(1);
    let master = || pod(1).in_group("paused").labelled("bobbin.dev/role", "master");
    c.pod("first", master());
    c.application("paused", json!({"phase": "Running"}));
    c.edit(Kind::Application, "paused", json!({"suspend": true}));
    c.has_none(Kind::Pod);
    c.pod("second", master());
    c.stays(|| c.waits("second", "Suspended", ""));
    c.edit(Kind::Application, "paused", json!({"suspend": false}));
    c.node_of("second");
}

#[test]
fn a_gangs_size_can_be_corrected_on_its_first_pod() {
    let c = cluster(1);
    ["p1", "p2"]
        .iter()
        .for_each(|name| c.pod(name, pod(1).in_group("gang").annotated("bobbin.dev/min-count", "20")));
    c.waits("p2", "GangWait", "has 20 pods");
    c.patch(Kind::Pod, "p1", json!({"metadata": {"annotations": {"bobbin.dev/min-count": "2"}}}));
    c.settles("gang", 2, "");
}

#[test]
fn a_kill_stops_the_pods_that_outlived_their_master() {
    let c = cluster(1);
    c.pod("driver", spark("spark-one", "driver", pod(1)));
    c.pod("executor", spark("spark-one", "executor", pod(1)));
    c.settles("spark-one", 1, "");
    c.delete(Kind::Pod, "driver");
    c.application("spark-one", json!({"phase": "Failed"}));
    c.edit(Kind::Application, "spark-one", json!({"kill": true}));
    c.has_none(Kind::Pod);
}
