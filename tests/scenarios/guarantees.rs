//! A guarantee is for each resource.

use bobbin::engine::Kind;

use crate::support::*;

/// One node of this size, no notice, and queues a and b with these capacities.
fn teams(size: Value, capacities: [Value; 2]) -> Cluster {
    let c = cluster(0);
    c.node_of_size("n1", size);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    for (queue, capacity) in ["root.a", "root.b"].into_iter().zip(capacities) {
        c.queue(queue, json!({"capacity": capacity}));
    }
    c
}

fn halves(size: Value) -> Cluster {
    teams(size, [json!({"percent": 50}), json!({"percent": 50})])
}

fn amounts(resources: Value) -> Value {
    json!({"resources": resources})
}

/// Containers with 1 cpu and so much of another resource.
fn using(count: u32, resource: &str, amount: &str) -> Value {
    workers(count, pod(1).needs(resource, amount), json!({}))
}

#[track_caller]
fn starts(c: &Cluster, name: &str, queue: &str, ask: Value) {
    let count = ask["count"].as_u64().unwrap();
    c.run(name, queue, ask);
    c.settles(name, count as u32, "");
    c.made(name, count as usize);
}

#[track_caller]
fn keeps(c: &Cluster, name: &str, running: u32) {
    c.ask(&format!("{name}-w"), json!({"running": running, "recentEndings": null}));
}

#[test]
fn a_queue_past_its_cpu_takes_back_its_gpus_or_memory_even_where_cpu_has_run_out() {
    for (resource, all, each, cpu) in
        [(GPU, "4", "1", 20), (GPU, "4", "1", 16), ("memory", "16Gi", "3900Mi", 20)]
    {
        let c = halves(json!({"cpu": cpu.to_string(), resource: all}));
        starts(&c, "borrower", "b", using(4, resource, each));
        starts(&c, "etl", "a", workers(3, pod(4), json!({})));
        c.run("owner", "a", using(1, resource, each));
        c.stays(|| {
            c.settles("owner", 1, "");
            c.ask("borrower-w", json!({"running": 3, "recentEndings": [{"exitStatus": -102}]}));
        });
    }
}

#[test]
fn a_queue_that_borrows_only_cpu_keeps_its_gpus_and_memory() {
    for (resource, all, each, large) in [(GPU, "4", "1", "3"), ("memory", "16Gi", "3900Mi", "12Gi")] {
        let c = halves(json!({"cpu": "20", resource: all}));
        starts(&c, "train", "a", using(2, resource, each));
        starts(&c, "etl", "a", workers(3, pod(4), json!({})));
        c.run("large", "b", using(1, resource, large));
        c.stays(|| {
            c.settles("large", 0, "NoNodeFits");
            [("train", 2), ("etl", 3)].into_iter().for_each(|(name, running)| keeps(&c, name, running));
        });
    }
}

#[test]
fn a_resource_that_a_guarantee_leaves_out_is_only_borrowed() {
    for own in [json!({GPU: "4"}), json!({"memory": "8Gi"})] {
        let c = teams(json!({GPU: "4"}), [amounts(own), amounts(json!({"cpu": "4"}))]);
        starts(&c, "borrower", "a", plain(4));
        c.run("owner", "b", plain(4));
        c.stays(|| c.settles("owner", 4, ""));
    }
}

#[test]
fn a_guarantee_of_gpus_alone_brings_their_cpu_unless_another_queue_names_that() {
    for (other, running, reason) in [
        (json!({"weight": 0}), 2, ""),
        (json!({"weight": 1}), 2, ""),
        (amounts(json!({"cpu": "4"})), 0, "NoNodeFits"),
    ] {
        let c = teams(json!({GPU: "4"}), [amounts(json!({GPU: "4"})), other]);
        starts(&c, "other", "b", plain(4));
        c.run("train", "a", using(2, GPU, "1"));
        c.stays(|| {
            c.settles("train", running, reason);
            c.ask("other-w", json!({"running": 4 - running}));
        });
    }
}

#[test]
fn a_borrower_of_gpus_gives_up_the_cpu_that_keeps_their_owner_from_the_free_ones() {
    let c = teams(json!({GPU: "4"}), [amounts(json!({GPU: "4"})), amounts(json!({"cpu": "4"}))]);
    starts(&c, "borrower", "b", using(1, GPU, "1"));
    starts(&c, "etl", "b", plain(3));
    c.run("train", "a", using(2, GPU, "1"));
    c.stays(|| {
        c.settles("train", 1, "NoNodeFits");
        c.ask("borrower-w", json!({"running": 0}));
        keeps(&c, "etl", 3);
    });
}

#[test]
fn a_guarantee_of_gpus_alone_brings_a_master_too() {
    let c = teams(json!({GPU: "4"}), [amounts(json!({GPU: "4"})), json!({"weight": 1})]);
    starts(&c, "other", "b", plain(4));
    c.submit("train", json!({"queue": "a", "master": {"template": pod(1)}, "asks": [using(2, GPU, "1")]}));
    c.stays(|| {
        c.application("train", json!({"containers": {"running": 2}, "attempts": [{"exitStatus": null}]}))
    });
}

#[test]
fn a_gang_within_its_guarantee_gives_up_cpu_to_gpus_only_if_its_queue_allows() {
    let c = teams(json!({GPU: "4"}), [amounts(json!({GPU: "4"})), json!({"weight": 1})]);
    starts(&c, "gang", "b", workers(4, pod(1), json!({"minCount": 4})));
    c.run("train", "a", using(1, GPU, "1"));
    c.stays(|| c.application("train", json!({"message": "~protected by preemption.oversized: Keep"})));
}

#[test]
fn a_guaranteed_device_is_no_shield_for_a_pod_that_borrows_far_more_of_something_else() {
    let c = halves(json!({GPU: "32"}));
    starts(&c, "borrower", "b", using(4, GPU, "1"));
    c.run("owner", "a", plain(4));
    c.stays(|| c.settles("owner", 2, "NoNodeFits"));
}

#[test]
fn a_device_that_is_plentiful_adds_nothing_to_a_victims_cost() {
    let c = teams(json!({"example.com/nic": "1000"}), [json!({"weight": 1}), json!({"weight": 0})]);
    starts(&c, "small", "b", using(1, "example.com/nic", "1"));
    starts(&c, "large", "b", workers(1, pod(3), json!({})));
    c.run("owner", "a", plain(1));
    c.settles("owner", 1, "");
    c.stays(|| keeps(&c, "large", 1));
}

#[test]
fn a_priority_protects_nothing_from_the_work_of_another_leaf() {
    let c = teams(json!({}), [json!({"weight": 1}), json!({"weight": 0})]);
    c.queue("root.c", json!({"capacity": {"weight": 0}}));
    c.run_with("small", "c", plain(1), json!({"priority": 9}));
    c.made("small", 1);
    starts(&c, "large", "b", workers(1, pod(3), json!({})));
    c.run("owner", "a", plain(1));
    c.settles("owner", 1, "");
    c.stays(|| keeps(&c, "large", 1));
}

#[test]
fn guaranteed_gpus_are_not_lost_for_the_sake_of_cpu() {
    let c = teams(json!({GPU: "4"}), [amounts(json!({GPU: "4"})), amounts(json!({"cpu": "4"}))]);
    starts(&c, "train", "a", using(4, GPU, "1"));
    c.run("etl", "b", plain(1));
    c.stays(|| {
        c.settles("etl", 0, "NoNodeFits");
        keeps(&c, "train", 4);
    });
}

#[test]
fn a_gpu_that_comes_free_goes_to_a_queue_that_is_owed_it_however_much_cpu_that_has() {
    let c = halves(json!({"cpu": "40", GPU: "4"}));
    c.edit(Kind::Config, "default", json!({"preemption": {"enabled": false}}));
    starts(&c, "etl", "a", workers(8, pod(4), json!({})));
    c.run("borrower", "b", using(50, GPU, "1"));
    let first = c.running("borrower", "index=0");
    c.run("owner", "a", using(1, GPU, "1"));
    c.application("owner", json!({"message": "~protected by preemption.enabled: false"}));
    c.finish(&first, "0");
    c.settles("owner", 1, "");
}

#[test]
fn a_gang_preempts_only_if_all_of_it_but_one_container_is_below_the_guarantee() {
    for (containers, running, reason) in [(3, 3, ""), (4, 0, "GangWait")] {
        let c = teams(json!({"cpu": "8"}), [amounts(json!({"cpu": "5"})), json!({"weight": 0})]);
        starts(&c, "borrower", "b", plain(8));
        c.run("gang", "a", workers(containers, pod(2), json!({"minCount": containers})));
        c.stays(|| c.settles("gang", running, reason));
    }
}

#[test]
fn a_cordoned_node_counts_only_for_what_runs_on_it() {
    let c = halves(json!({}));
    let guaranteed =
        |cpu: &str| c.status(Kind::Queue, "root.b", json!({"partitions": [{"guaranteed": {"cpu": cpu}}]}));
    starts(&c, "old", "a", plain(2));
    c.node("n2", &[]);
    c.edit(Kind::Node, "n1", json!({"unschedulable": true}));
    guaranteed("3");
    c.delete(Kind::Application, "old");
    guaranteed("2");
    starts(&c, "borrower", "a", plain(4));
    c.run("owner", "b", plain(4));
    c.stays(|| c.settles("owner", 2, "NoNodeFits"));
}

#[test]
fn huge_claims_are_scaled_down_in_proportion() {
    for (resource, claims, shares) in
        [("cpu", ["1E", "3E"], ["1", "3"]), ("memory", ["7Ei", "1Ei"], ["14Gi", "2Gi"])]
    {
        let c = teams(json!({"memory": "16Gi"}), claims.map(|claim| amounts(json!({resource: claim}))));
        for (queue, share) in ["root.a", "root.b"].into_iter().zip(shares) {
            c.status(Kind::Queue, queue, json!({"partitions": [{"guaranteed": {resource: share}}]}));
        }
    }
}

#[test]
fn small_pods_are_taken_rather_than_a_large_gang_that_is_newer() {
    let c = teams(json!({"cpu": "8", GPU: "8"}), [json!({"weight": 1}), json!({"weight": 0})]);
    starts(&c, "small", "b", using(8, GPU, "1"));
    ["n2", "n3"].iter().for_each(|name| c.node_of_size(name, json!({GPU: "8"})));
    starts(&c, "gang", "b", workers(2, pod(1).needs(GPU, 8), json!({"minCount": 2})));
    c.run("owner", "a", using(1, GPU, "8"));
    c.runs_on("owner", &[("n1", 1)]);
    c.stays(|| keeps(&c, "gang", 2));
}

#[test]
fn a_victim_that_another_makes_needless_is_spared() {
    for min_count in [Some(2), None] {
        let c = teams(json!({GPU: "2"}), [json!({"weight": 1}), json!({"weight": 0})]);
        c.run_with("large", "b", using(1, GPU, "2"), json!({"priority": 1}));
        c.made("large", 1);
        c.node_of_size("n2", json!({GPU: "1"}));
        starts(&c, "small", "b", using(1, GPU, "1"));
        c.run("owner", "a", workers(2, pod(1).needs(GPU, 1), json!({"minCount": min_count})));
        c.runs_on("owner", &[("n1", 2)]);
        c.stays(|| keeps(&c, "small", 1));
    }
}

#[test]
fn victims_are_judged_together_and_against_every_budget_that_covers_them() {
    let c = teams(json!({"cpu": "3"}), [json!({"weight": 1}), json!({"weight": 0})]);
    for (name, allowed) in [("loose", 9), ("tight", 1)] {
        c.create(
            Kind::Budget,
            name,
            json!({"maxUnavailable": allowed, "selector": {"matchLabels": {"bobbin.dev/application": "db"}}}),
        );
        c.patch(Kind::Budget, name, json!({"status": {"disruptionsAllowed": allowed}}));
    }
    starts(&c, "free", "b", plain(1));
    starts(&c, "db", "b", plain(2));
    c.run("owner", "a", workers(1, pod(2), json!({})));
    c.settles("owner", 1, "");
    c.stays(|| c.runs_on("db", &[("n1", 1)]));
}

#[test]
fn a_gang_that_lies_partly_within_its_guarantee_is_named_until_its_queue_gives_it_up() {
    let c = halves(json!({}));
    starts(&c, "gang", "b", workers(4, pod(1), json!({"minCount": 4})));
    c.run("owner", "a", plain(1));
    let message = "~/gang in root.b has borrowed the room, and is protected by preemption.oversized: Keep.";
    c.application("owner", json!({"reason": "NoNodeFits", "message": message}));
    c.edit(Kind::Queue, "root.b", json!({"preemption": {"oversized": "Take"}}));
    c.stays(|| {
        c.settles("owner", 1, "");
        c.settles("gang", 0, "GangWait");
    });
}

#[test]
fn a_container_is_taken_whole_only_for_one_that_would_pass_its_guarantee_by_less() {
    for (cpu, running, reason) in [(3, 0, "NoNodeFits"), (4, 1, "")] {
        let c = halves(json!({}));
        c.edit(Kind::Config, "default", json!({"preemption": {"oversized": "Take"}}));
        starts(&c, "first", "b", workers(1, pod(cpu), json!({})));
        c.run("second", "a", workers(1, pod(3), json!({})));
        c.stays(|| c.settles("second", running, reason));
    }
}

#[test]
fn a_borrower_is_named_with_every_setting_that_protects_it() {
    let c = halves(json!({}));
    c.edit(Kind::Queue, "root.b", json!({"preemption": {"preemptible": false, "minimumRuntime": "1h"}}));
    starts(&c, "borrower", "b", plain(4));
    c.pod("owner", pod(1).in_queue("root.a"));
    for setting in ["~preemption.preemptible: false", "~preemption.minimumRuntime until 20"] {
        let shown = || c.get(Kind::Pod, "owner")["status"]["conditions"][0]["message"].clone();
        c.until(setting, shown, |message| shows(message, &json!(setting)));
    }
}

#[test]
fn with_balance_siblings_that_both_borrow_are_evened_out_by_their_guarantees() {
    for (balance, running) in [(false, 2), (true, 8)] {
        let c = teams(json!({"cpu": "12"}), [amounts(json!({"cpu": "2"})), amounts(json!({"cpu": "1"}))]);
        c.edit(Kind::Config, "default", json!({"preemption": {"balance": balance}}));
        starts(&c, "first", "b", plain(12));
        c.run("second", "a", plain(12));
        c.stays(|| {
            c.settles("second", running, "NoNodeFits");
            c.settles("first", 12 - running, "NoNodeFits");
        });
    }
}

#[test]
fn applications_in_a_leaf_that_gains_a_child_finish_there_and_new_ones_wait() {
    let c = halves(json!({}));
    c.run("old", "a", workers(2, pod(1), json!({"maxRunning": 1})));
    let first = c.running("old", "index=0");
    c.application("old", json!({"phase": "Running", "queue": "root.a"}));
    c.queue("root.a.child", json!({}));
    c.status(Kind::Queue, "root.a.child", json!({"state": "Running"}));
    c.run("late", "root.a", plain(1));
    c.settles("late", 0, "QueueNotFound");
    c.kill_operator();
    c.finish(&first, "0");
    c.finish(&c.running("old", "index=1"), "0");
    c.application("old", json!({"phase": "Succeeded", "queue": "root.a"}));
}

#[test]
fn a_new_child_takes_nothing_from_what_still_runs_in_its_parent() {
    let c = halves(json!({}));
    starts(&c, "old", "a", plain(4));
    c.queue("root.a.child", json!({}));
    c.run("new", "child", plain(2));
    c.stays(|| {
        c.settles("new", 0, "NoNodeFits");
        keeps(&c, "old", 4);
    });
}

#[test]
fn an_ask_that_no_node_could_ever_hold_keeps_nobody_from_a_maximum() {
    let beside_a_daemon = workers(1, pod(4), json!({}));
    let on_no_one_node = workers(1, pod(3).needs("memory", "20Gi"), json!({}));
    let too_many = workers(3, pod(2), json!({"minCount": 3}));
    let nowhere =
        workers(1, pod(3), json!({"locality": {"nodes": [{"name": "gone", "count": 1}], "relax": "Node"}}));
    for impossible in [beside_a_daemon, on_no_one_node, too_many, nowhere] {
        let c = cluster(2);
        ["n1", "n2"].iter().for_each(|node| c.occupy(node, 1));
        c.node_of_size("n3", json!({"cpu": "1", "memory": "64Gi"}));
        c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "6"}}}));
        starts(&c, "first", "a", plain(4));
        c.run_with("impossible", "a", impossible, json!({"priority": 1}));
        c.application("impossible", json!({"phase": "Accepted"}));
        starts(&c, "small", "a", plain(2));
    }
}

#[test]
fn a_priority_class_gives_its_priority_to_an_application_that_sets_none() {
    let c = cluster(0);
    c.configure(json!({"priorityClasses": [{"name": "system-cluster-critical", "priority": 7}]}));
    let urgent = || pod(1).with(json!({"priorityClassName": "system-cluster-critical"}));
    c.submit("by-ask", json!({"asks": [workers(1, urgent(), json!({}))]}));
    c.submit("by-master", json!({"master": {"template": urgent()}}));
    c.submit("its-own", json!({"priority": 2, "master": {"template": urgent()}}));
    c.pod("plain", urgent().in_group("by-pod"));
    for (name, priority) in [("by-ask", 7), ("by-master", 7), ("its-own", 2), ("by-pod", 7)] {
        c.application(name, json!({"priority": priority}));
    }
    c.edit(Kind::Config, "default", json!({"maxPriority": 5}));
    c.application("by-pod", json!({"priority": 5}));
}

#[test]
fn a_user_whose_ask_no_node_could_hold_takes_no_part_of_the_leaf() {
    let c = cluster(1);
    c.queue("root.a", json!({"userLimit": {"minimumPercent": 25}}));
    c.run_with("impossible", "a", workers(1, pod(5), json!({})), json!({"user": "ann"}));
    c.settles("impossible", 0, "NoNodeFits");
    c.run_with("small", "a", plain(4), json!({"user": "bob"}));
    c.settles("small", 4, "");
}

#[test]
fn an_ask_that_no_node_could_hold_says_so_though_its_queue_has_too_little_left() {
    let c = cluster(2);
    c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "6"}}}));
    starts(&c, "first", "a", plain(2));
    c.run("impossible", "a", workers(1, pod(5), json!({})));
    c.stays(|| c.application("impossible", json!({"reason": "NoNodeFits", "message": "~the largest node"})));
}
