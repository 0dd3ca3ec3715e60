//! Gangs of several roles, and what their floors mean once they have started.

use bobbin::engine::Kind;

use crate::support::*;

/// A head of 1 cpu, and workers of 2.
fn ray_cluster(c: &Cluster, name: &str, floor: u32) {
    let floors = json!([{"name": "head", "minMember": 1}, {"name": "worker", "minMember": floor}]);
    c.pod(&format!("{name}-head"), ray(name, "head", pod(1)).with_task_groups(&floors));
    (0..floor)
        .for_each(|at| c.pod(&format!("{name}-{at}"), ray(name, "worker", pod(2)).with_task_groups(&floors)));
}

fn driver(c: &Cluster, name: &str, executors: u32) {
    c.pod(name, spark(name, "driver", pod(1)).with_task_groups(&spark_floors(executors, 1)));
}

fn member(floor: u32) -> Template {
    pod(1).in_group("job").annotated("bobbin.dev/min-count", &floor.to_string())
}

fn with_no_master_limit(nodes: u32) -> Cluster {
    let c = cluster(nodes);
    c.queue("root.default", json!({"maxMasterPercent": 100}));
    c
}

#[test]
fn with_room_for_one_of_two_task_groups_neither_starts() {
    let c = cluster(1);
    let groups = json!([{"name": "a", "minMember": 2}, {"name": "b", "minMember": 2}]);
    for (group, cpu) in [("a", 1), ("a", 3), ("b", 1), ("b", 3)] {
        c.pod(
            &format!("{group}{cpu}"),
            pod(cpu).in_group("job").with_task_groups(&groups).in_task_group(group),
        );
    }
    c.stays(|| c.settles("job", 0, "GangWait"));
    c.node("n2", &[]);
    c.settles("job", 4, "");
}

#[test]
fn of_two_ray_clusters_that_cannot_both_fit_one_runs_whole_and_then_the_other() {
    let c = with_no_master_limit(0);
    for name in ["one", "two"] {
        ray_cluster(&c, name, 2);
        c.lines_up(name);
    }
    ["n1", "n2"].iter().for_each(|name| c.node(name, &[]));
    c.settles("one", 2, "");
    c.stays(|| c.unbound(&[("Unschedulable", 3)]));
    ["one-head", "one-0", "one-1"].iter().for_each(|name| c.delete(Kind::Pod, name));
    c.settles("two", 2, "");
}

#[test]
fn a_ray_cluster_does_not_wait_for_the_submitter_that_comes_after_it() {
    let c = cluster(1);
    let floors = json!([{"name": "head", "minMember": 1}, {"name": "submittergroup", "minMember": 1}]);
    c.pod("head", ray("job", "head", pod(1)).with_task_groups(&floors));
    c.node_of("head");
}

#[test]
fn the_workers_of_a_master_that_is_held_back_are_not_placed() {
    let c = cluster(1);
    c.queue("root.default", json!({"maxMasterPercent": 25}));
    c.pod("first", ray("one", "head", pod(1)));
    c.node_of("first");
    c.pod("second", ray("two", "head", pod(1)));
    c.pod("worker", ray("two", "worker", pod(1)));
    c.stays(|| c.unbound(&[("AwaitingMaster", 1), ("MasterLimit", 1)]));
    c.delete(Kind::Pod, "first");
    c.node_of("worker");
}

#[test]
fn a_master_starts_only_with_the_floor_of_its_first_gang() {
    let c = with_no_master_limit(1);
    for name in ["one", "two"] {
        c.run_with(
            name,
            "default",
            workers(2, pod(1), json!({"minCount": 2})),
            json!({"master": {"template": pod(1)}}),
        );
    }
    c.runs_on("one", &[("n1", 3)]);
    c.stays(|| c.application("two", json!({"reason": "GangWait", "attempts": null})));
    c.delete(Kind::Application, "one");
    c.runs_on("two", &[("n1", 3)]);
}

#[test]
fn a_driver_starts_first_but_only_when_its_executors_could_follow_and_their_room_is_kept() {
    let c = with_no_master_limit(1);
    c.occupy("n1", 1);
    driver(&c, "job", 3);
    c.stays(|| c.waits("job", "Unschedulable", "4 such containers"));
    c.delete(Kind::Pod, "on-n1");
    c.node_of("job");
    c.pod("other", pod(1));
    c.stays(|| c.unbound(&[("Unschedulable", 1)]));
    (0..3).for_each(|at| c.pod(&format!("executor-{at}"), spark("job", "executor", pod(1))));
    c.settles("job", 3, "");
}

#[test]
fn a_driver_that_has_let_all_its_executors_go_gets_one_again_after_a_restart() {
    let c = cluster(1);
    driver(&c, "job", 2);
    c.node_of("job");
    ["e1", "e2"].iter().for_each(|name| c.pod(name, spark("job", "executor", pod(1))));
    c.application("job", json!({"gangStarted": true}));
    ["e1", "e2"].iter().for_each(|name| c.delete(Kind::Pod, name));
    c.kill_operator();
    c.pod("e3", spark("job", "executor", pod(1)));
    c.node_of("e3");
}

#[test]
fn a_gang_that_has_started_takes_a_lone_replacement_though_its_other_pods_are_gone() {
    let c = cluster(1);
    ["p1", "p2"].iter().for_each(|name| c.pod(name, member(2)));
    c.application("job", json!({"gangStarted": true}));
    c.finish("p1", "0");
    ["p1", "p2"].iter().for_each(|name| c.delete(Kind::Pod, name));
    c.kill_operator();
    c.pod("again", member(2));
    c.node_of("again");
}

#[test]
fn pods_past_the_floor_are_preempted_one_by_one() {
    let c = cluster(1);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    (1..=4).for_each(|number| c.pod(&format!("p{number}"), member(2).in_queue("a")));
    c.settles("job", 4, "");
    c.run("owner", "b", plain(1));
    c.settles("owner", 1, "");
    c.stays(|| c.settles("job", 3, ""));
}

#[test]
fn a_gang_that_is_found_half_bound_is_completed_if_it_can_be_and_otherwise_rolled_back() {
    let c = cluster(1);
    for (group, cpu) in [("small", 1), ("large", 5)] {
        let member = |cpu| pod(cpu).in_group(group).annotated("bobbin.dev/min-count", "2");
        c.pod(&format!("{group}-waits"), member(cpu));
        c.pod(&format!("{group}-bound"), member(1).with(json!({"nodeName": "n1"})));
    }
    c.announces("GangRolledBack", "");
    c.runs_on("large", &[]);
    c.runs_on("small", &[("n1", 2)]);
}

#[test]
fn a_master_that_is_evicted_and_exits_0_unseen_has_not_succeeded() {
    let c = cluster(1);
    c.pod("driver", spark("job", "driver", pod(1)));
    c.status(Kind::Pod, "driver", json!({"phase": "Running"}));
    c.application("job", json!({"phase": "Running"}));
    c.kill_operator();
    let evicted = json!({"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"});
    c.patch(Kind::Pod, "driver", json!({"status": {"phase": "Succeeded", "conditions": [evicted]}}));
    c.application("job", json!({"phase": "Failed", "reason": "MasterFailed"}));
}

#[test]
fn another_queue_takes_back_the_room_that_is_kept_for_executors_and_not_their_driver() {
    let c = cluster(2);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    ["root.default", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    driver(&c, "job", 7);
    c.node_of("job");
    c.run("owner", "b", plain(1));
    c.settles("owner", 1, "");
    c.stays(|| c.application("job", json!({"phase": "Running"})));
}

#[test]
fn executors_that_name_no_task_group_are_not_kept_out_of_their_own_room() {
    let c = cluster(1);
    driver(&c, "job", 3);
    c.node_of("job");
    c.pod("executor", pod(3).labelled("spark-app-selector", "job"));
    c.node_of("executor");
}

#[test]
fn a_second_run_under_the_same_name_does_not_count_the_first_runs_pods() {
    let c = cluster(1);
    let master = || pod(1).in_group("job").labelled("bobbin.dev/role", "master");
    c.pod("monday", master());
    ["p1", "p2"].iter().for_each(|name| c.pod(name, member(2).ends("", "0")));
    c.application("job", json!({"containers": {"succeeded": 2}}));
    c.stays(|| c.application("job", json!({"phase": "Running"})));
    c.finish("monday", "0");
    c.stays(|| c.application("job", json!({"phase": "Succeeded"})));
    c.pod("tuesday", master());
    c.node_of("tuesday");
    c.pod("p3", member(2));
    c.stays(|| c.waits("p3", "GangWait", "has 2 pods"));
}

#[test]
fn a_floor_past_the_limit_or_on_a_pod_with_no_group_says_so() {
    let c = cluster(1);
    driver(&c, "huge", u32::MAX);
    c.pod("lone", pod(1).annotated("bobbin.dev/min-count", "2"));
    c.waits(
        "huge",
        "InvalidAnnotation",
        "task-groups asks for 4294967295 pods at once, and the most is 100000",
    );
    c.waits("lone", "GangWait", "It never will: the pod is in no group");
}

#[test]
fn a_gang_whose_master_is_held_back_keeps_none_of_its_queues_maximum() {
    let c = cluster(3);
    c.queue("root.default", json!({"maxMasterPercent": 0, "maxCapacity": {"resources": {"cpu": "7"}}}));
    c.submit("running", json!({"master": {"template": pod(1)}, "asks": [plain(0)]}));
    c.application("running", json!({"phase": "Running"}));
    ray_cluster(&c, "held", 3);
    c.application("held", json!({"reason": "MasterLimit"}));
    c.run("later", "default", plain(2));
    c.settles("later", 2, "");
}
