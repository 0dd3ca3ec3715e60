//! The PodGroups of Kubernetes, scheduler-plugins and Volcano.

use bobbin::engine::Kind;

use crate::support::*;

const VOLCANO: Kind = Kind::VolcanoGroup;
const PLUGINS: Kind = Kind::PluginsGroup;

/// One node, all of which queue `a` may borrow, and half of which `b` takes back at once.
fn with_two_queues() -> Cluster {
    let c = cluster(1);
    c.configure(json!({"preemption": {"notice": "0s", "oversized": "Take"}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({"maxMasterPercent": 100})));
    c
}

/// What the Spark operator makes for a driver of 1 cpu.
fn spark_job(c: &Cluster, name: &str, cpu: u32) {
    c.add_on(PLUGINS, name, json!({"minMember": 1, "minResources": {"cpu": cpu.to_string()}}));
    c.pod(name, spark(name, "driver", pod(1)).in_pod_group(PLUGINS, name));
}

#[test]
fn no_pod_of_a_group_of_any_kind_is_bound_until_all_can_be_and_its_status_says_so() {
    let c = cluster(2);
    let names = ["own", "plugins", "volcano"];
    for (kind, name) in POD_GROUP_KINDS.into_iter().zip(names) {
        c.add_on(kind, name, at_least(kind, 3));
        c.members(kind, name, 3, pod(3));
    }
    c.stays(|| c.unbound(&[("Unschedulable", 9)]));
    let scheduled =
        |status| json!({"conditions": [{"type": "PodGroupInitiallyScheduled", "status": status}]});
    c.status(Kind::PodGroup, "own", scheduled("False"));
    c.status(PLUGINS, "plugins", json!({"phase": "Scheduling"}));
    c.status(
        VOLCANO,
        "volcano",
        json!({"phase": "Inqueue", "conditions": [{"type": "Unschedulable", "message": "~3 "}]}),
    );
    c.node_of_size("large", json!({"cpu": "21"}));
    c.status(Kind::PodGroup, "own", scheduled("True"));
    c.status(PLUGINS, "plugins", json!({"phase": "Running", "running": 3}));
    c.status(VOLCANO, "volcano", json!({"phase": "Running", "running": 3}));
    names.iter().for_each(|name| (0..3).for_each(|at| c.finish(&format!("{name}-{at}"), "0")));
    c.status(PLUGINS, "plugins", json!({"phase": "Finished", "succeeded": 3, "running": null}));
    c.status(VOLCANO, "volcano", json!({"phase": "Completed", "succeeded": 3}));
    c.status(Kind::PodGroup, "own", scheduled("True"));
}

#[test]
fn a_group_may_name_its_queue_by_an_alias_with_capitals() {
    let c = cluster(1);
    c.queue("root.risk", json!({"aliases": ["root.Risk_Models"]}));
    c.add_on(VOLCANO, "job", json!({"minMember": 1, "queue": "root.Risk_Models"}));
    c.members(VOLCANO, "job", 1, pod(1));
    c.application("job", json!({"phase": "Running", "queue": "root.risk"}));
}

#[test]
fn a_pod_waits_for_its_missing_group_and_then_takes_its_queue_and_priority_class() {
    let c = cluster(1);
    c.configure(json!({"priorityClasses": [{"name": "high", "priority": 7}]}));
    c.queue("root.research", json!({}));
    c.members(VOLCANO, "job", 1, pod(1));
    c.waits("job-0", "PodGroupNotFound", "no PodGroup job of scheduling.volcano.sh/v1beta1");
    c.add_on(VOLCANO, "job", json!({"minMember": 1, "queue": "Research", "priorityClassName": "high"}));
    c.application("job", json!({"phase": "Running", "queue": "root.research", "priority": 7}));
    c.delete(VOLCANO, "job");
    c.stays(|| c.settles("job", 1, ""));
    c.pod("late", pod(1).in_pod_group(VOLCANO, "job"));
    c.stays(|| c.settles("job", 1, "PodGroupNotFound"));
}

#[test]
fn a_running_pod_whose_group_is_missing_is_still_charged_to_a_queue() {
    let c = cluster(1);
    c.members(PLUGINS, "job", 1, pod(3).with(json!({"nodeName": "n1"})));
    c.status(Kind::Queue, "root.default", json!({"partitions": [{"used": {"cpu": "3"}}]}));
}

#[test]
fn a_group_says_how_many_pods_it_lacks_and_starts_when_its_minimum_is_lowered() {
    let c = cluster(1);
    c.add_on(PLUGINS, "job", at_least(PLUGINS, 3));
    c.members(PLUGINS, "job", 2, pod(1));
    c.waits("job-0", "GangWait", "3 pods that can be placed in the PodGroup job");
    c.edit(PLUGINS, "job", at_least(PLUGINS, 2));
    c.settles("job", 2, "");
}

#[test]
fn the_minimum_counts_the_master_and_leaves_the_rest_of_the_workers_free_to_wait() {
    let c = with_two_queues();
    c.add_on(VOLCANO, "job", json!({"minMember": 4, "queue": "a"}));
    (0..5).for_each(|at| c.pod(&format!("a{at}"), ray("job", "worker", pod(1)).in_task("job", "small")));
    c.pod("head", ray("job", "head", pod(1)).in_task("job", "headgroup"));
    c.node_of("head");
    c.settles("job", 3, "NoNodeFits");
}

#[test]
fn each_task_must_have_its_own_minimum_however_many_pods_the_others_have() {
    let c = cluster(1);
    c.add_on(VOLCANO, "job", json!({"minMember": 3, "minTaskMember": {"ps": 1, "worker": 1}}));
    (0..4).for_each(|at| c.pod(&format!("w{at}"), pod(1).in_task("job", "worker")));
    c.waits("w0", "GangWait", "the task ps of the PodGroup job");
    c.pod("ps", pod(2).in_task("job", "ps"));
    c.node_of("ps");
    c.settles("job", 3, "NoNodeFits");
}

#[test]
fn a_driver_starts_only_with_its_minimum_resources_which_are_kept_for_executors_of_any_size() {
    let c = cluster(2);
    c.queue("root.default", json!({"maxMasterPercent": 100}));
    for name in ["one", "two"] {
        spark_job(&c, name, 6);
        c.lines_up(name);
    }
    c.node_of("one");
    c.run("other", "default", plain(8));
    c.stays(|| c.settles("two", 0, "GangWait"));
    c.pod("large", spark("one", "executor", pod(3)).in_pod_group(PLUGINS, "one"));
    c.settles("one", 1, "");
    c.pod("small", spark("one", "executor", pod(2)).in_pod_group(PLUGINS, "one"));
    c.settles("one", 2, "");
    c.delete(Kind::Application, "other");
    ["one", "large", "small"].iter().for_each(|name| c.finish(name, "0"));
    c.node_of("two");
}

#[test]
fn minimum_resources_beyond_a_whole_gang_hold_it_back_but_are_not_kept_and_quota_names_count_for_nothing() {
    let c = cluster(1);
    c.occupy("n1", 1);
    let resources = json!({"cpu": "4", "pods": "2", "count/pods": "2", "requests.cpu": "4"});
    c.add_on(VOLCANO, "job", json!({"minMember": 2, "minResources": resources}));
    c.members(VOLCANO, "job", 2, pod(1));
    c.stays(|| c.settles("job", 0, "GangWait"));
    c.delete(Kind::Pod, "on-n1");
    c.settles("job", 2, "");
    c.run("other", "default", plain(2));
    c.settles("other", 2, "");
}

#[test]
fn a_group_is_preempted_pod_by_pod_or_past_its_minimum_or_whole_as_its_kind_says() {
    let gang = |pods, mode: &str| json!({"schedulingPolicy": {"gang": {"minCount": pods}}, "disruptionMode": {mode: {}}});
    let cases = [
        (Kind::PodGroup, gang(4, "single"), 3),
        (Kind::PodGroup, gang(2, "all"), 0),
        (PLUGINS, at_least(PLUGINS, 2), 3),
        (VOLCANO, at_least(VOLCANO, 4), 0),
    ];
    for (kind, spec, left) in cases {
        let c = with_two_queues();
        c.add_on(kind, "job", spec);
        let member = |at: u32| {
            pod(1)
                .in_queue("a")
                .in_pod_group(kind, "job")
                .annotated("volcano.sh/task-spec", &format!("t{}", at % 2))
        };
        (0..4).for_each(|at| c.pod(&format!("p{at}"), member(at)));
        c.settles("job", 4, "");
        c.run("owner", "b", plain(1));
        c.settles("owner", 1, "");
        c.until(left, || c.list(Kind::Pod).len() - 1, |pods| *pods == left);
    }
}

#[test]
fn a_group_keeps_to_its_topology_and_a_tier_that_no_label_stands_for_is_unsupported() {
    let c = cluster(0);
    [("a", 1), ("b", 2), ("c", 2)].iter().for_each(|(rack, nodes)| c.rack(rack, *nodes));
    let constraints = json!({"topology": [{"key": RACK}]});
    c.add_on(
        Kind::PodGroup,
        "own",
        json!({"schedulingPolicy": {"gang": {"minCount": 2}}, "schedulingConstraints": constraints}),
    );
    c.add_on(
        VOLCANO,
        "job",
        json!({"minMember": 2, "networkTopology": {"mode": "hard", "highestTierAllowed": 1}}),
    );
    [(Kind::PodGroup, "own"), (VOLCANO, "job")]
        .iter()
        .for_each(|(kind, name)| c.members(*kind, name, 2, pod(4)));
    c.waits("job-0", "Unsupported", "networkTiers");
    c.configure(json!({"networkTiers": [{"name": "rack", "label": RACK}]}));
    for name in ["own", "job"] {
        assert_eq!(c.node_of(&format!("{name}-0"))[..1], c.node_of(&format!("{name}-1"))[..1]);
    }
}

#[test]
fn what_cannot_be_honoured_is_named() {
    let c = cluster(1);
    let specs = [
        ("sub", json!({"subGroupPolicy": [{"name": "a"}]}), "subGroupPolicy"),
        ("huge", at_least(VOLCANO, u32::MAX), "more than 100000"),
    ];
    for (name, spec, named) in specs {
        c.add_on(VOLCANO, name, spec);
        c.members(VOLCANO, name, 1, pod(1));
        c.waits(&format!("{name}-0"), "Unsupported", named);
    }
    c.run("ask", "default", workers(1, pod(1).in_pod_group(Kind::PodGroup, "gang"), json!({})));
    c.application("ask", json!({"reason": "Unsupported", "message": "~schedulingGroup"}));
}

#[test]
fn a_volcano_group_with_no_pods_is_enqueued_only_once_bobbin_answers_to_volcanos_name() {
    let c = cluster(1);
    c.add_on(VOLCANO, "job", at_least(VOLCANO, 2));
    c.stays(|| c.status(VOLCANO, "job", Value::Null));
    c.configure(json!({"schedulerNames": ["volcano"]}));
    c.status(VOLCANO, "job", json!({"phase": "Inqueue"}));
}

#[test]
fn a_ray_jobs_submitter_runs_in_its_groups_queue_without_being_part_of_the_gang() {
    let c = with_two_queues();
    c.add_on(VOLCANO, "job", json!({"minMember": 3, "queue": "b", "minResources": {"cpu": "100"}}));
    c.pod("submitter", pod(1).in_task("job", "submittergroup"));
    c.status(Kind::Queue, "root.b", json!({"partitions": [{"used": {"cpu": "1"}}]}));
}

#[test]
fn a_task_that_the_minimum_does_not_need_still_waits_for_the_gang() {
    let c = cluster(1);
    c.add_on(VOLCANO, "job", json!({"minMember": 2, "minTaskMember": {"w": 2}}));
    c.pod("extra", pod(1).in_task("job", "x"));
    c.pod("w0", pod(3).in_task("job", "w"));
    c.stays(|| c.unbound(&[("GangWait", 2)]));
    c.pod("w1", pod(3).in_task("job", "w"));
    c.stays(|| c.unbound(&[("GangWait", 1), ("Unschedulable", 2)]));
    c.node("n2", &[]);
    c.settles("job", 3, "");
}

#[test]
fn the_smallest_ungated_pods_make_up_the_minimum_and_task_minimums_above_it_are_passed_over() {
    let c = cluster(1);
    c.add_on(VOLCANO, "job", json!({"minMember": 3, "minTaskMember": {"b": 4}}));
    for at in 0..2 {
        c.pod(
            &format!("a{at}"),
            pod(0).in_task("job", "a").with(json!({"schedulingGates": [{"name": "example.com/wait"}]})),
        );
        c.pod(&format!("b{at}"), pod(2).in_task("job", "b"));
        c.pod(&format!("c{at}"), pod(1).in_task("job", "c"));
    }
    c.application("job", json!({"containers": {"running": 3}}));
}

#[test]
fn a_new_group_under_an_old_name_is_a_new_gang_on_its_own_terms() {
    let c = with_two_queues();
    c.add_on(VOLCANO, "job", json!({"minMember": 2, "queue": "a"}));
    c.members(VOLCANO, "job", 2, pod(1));
    c.stays(|| c.application("job", json!({"gangStarted": true})));
    ["job-0", "job-1"].iter().for_each(|name| c.finish(name, "1"));
    c.status(VOLCANO, "job", json!({"phase": "Completed", "failed": 2}));
    c.delete(VOLCANO, "job");
    c.add_on(VOLCANO, "job", json!({"minMember": 2, "queue": "b"}));
    c.pod("again", pod(1).in_pod_group(VOLCANO, "job"));
    c.stays(|| c.application("job", json!({"queue": "root.b", "reason": "GangWait", "gangStarted": null})));
}

#[test]
fn the_balance_has_all_its_cpu_beside_one_gpu_and_the_message_says_what_it_is() {
    let c = cluster(0);
    c.node_of_size("n1", json!({GPU: "1"}));
    c.add_on(PLUGINS, "job", json!({"minMember": 1, "minResources": {"cpu": "8", GPU: "1"}}));
    c.members(PLUGINS, "job", 1, pod(1));
    c.application(
        "job",
        json!({"reason": "GangWait", "message": "~the rest of its PodGroup's minResources"}),
    );
    c.node_of_size("n2", json!({"cpu": "8"}));
    c.status(Kind::Queue, "root.default", json!({"partitions": [{"used": {GPU: "1"}}]}));
    c.pod("follower", pod(3).needs(GPU, 1).in_pod_group(PLUGINS, "job"));
    assert_eq!(c.node_of("follower"), "n1");
}

#[test]
fn the_balance_counts_on_tainted_nodes_only_if_the_others_could_never_hold_it() {
    let c = with_two_queues();
    c.node_of_size("tainted", json!({"cpu": "16"}));
    c.edit(Kind::Node, "tainted", json!({"taints": [{"key": "special", "effect": "NoSchedule"}]}));
    c.run("first", "a", plain(2));
    c.settles("first", 2, "");
    c.queue("root.default", json!({"maxMasterPercent": 100}));
    spark_job(&c, "modest", 3);
    c.stays(|| c.settles("modest", 0, "GangWait"));
    c.delete(Kind::Pod, "modest");
    spark_job(&c, "large", 10);
    c.node_of("large");
}
