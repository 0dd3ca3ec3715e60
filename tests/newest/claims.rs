//! Which devices a claim gets.

use bobbin::engine::Kind;

use crate::support::*;

fn model(name: &str) -> Value {
    json!({"attributes": {"model": {"string": name}}})
}

#[test]
fn each_container_gets_its_own_devices_and_the_rest_have_no_pod_and_no_claim() {
    let c = cluster_with_gpus(2, 2);
    c.claim_template("one", json!({}));
    c.run("job", "default", workers(50, pod(1).claiming("one"), json!({})));
    c.application(
        "job",
        json!({"reason": "NoNodeFits", "message": format!("~has room for 1 cpu, 16Mi memory, 1 {GPUS}")}),
    );
    c.runs_on("job", &[("n1", 2), ("n2", 2)]);
    assert_eq!(c.allocates(4), ["n1/gpu-0", "n1/gpu-1", "n2/gpu-0", "n2/gpu-1"]);
    c.stays(|| assert_eq!([c.list(Kind::Pod).len(), c.list(Kind::DeviceClaim).len()], [4, 4]));
}

#[test]
fn the_devices_of_a_container_that_ends_go_to_the_next() {
    let c = cluster_with_gpus(1, 2);
    c.claim_template("pair", json!({"count": 2}));
    c.run("job", "default", workers(5, pod(1).claiming("pair").ends("", "0"), json!({})));
    c.application("job", json!({"phase": "Succeeded"}));
    c.allocates(0);
}

#[test]
fn a_selector_decides_the_node_and_the_device() {
    let c = cluster_with_gpus(2, 0);
    c.devices("n1", json!({"nodeName": "n1", "devices": gpus(2, model("t4"))}));
    c.devices(
        "n2",
        json!({"nodeName": "n2", "devices": [device("old", model("t4")), device("new", model("h100"))]}),
    );
    ["h100", "b200"].iter().for_each(|name| {
        c.claim_template(name, json!({"selectors": c.selecting(&format!("OWN.model == '{name}'"))}))
    });
    c.pod("first", pod(1).claiming("h100"));
    assert_eq!(c.devices_of("first"), ["n2/new"]);
    c.pod("second", pod(1).claiming("h100"));
    c.pod("dreamer", pod(1).claiming("b200"));
    c.waits("second", "Unschedulable", "a lack of free devices");
    c.waits("dreamer", "Unschedulable", "lacks the devices that it claims");
    c.finish("first", "0");
    assert_eq!(c.devices_of("second"), ["n2/new"]);
}

#[test]
fn a_claim_for_all_waits_for_a_node_whose_devices_are_all_free() {
    let c = cluster_with_gpus(1, 3);
    c.claim_template("one", json!({}));
    c.claim_template("all", json!({"allocationMode": "All"}));
    c.pod("small", pod(1).claiming("one"));
    c.node_of("small");
    c.pod("whole", pod(1).claiming("all"));
    c.waits("whole", "Unschedulable", &format!("3 {GPUS}"));
    c.finish("small", "0");
    assert_eq!(c.devices_of("whole").len(), 3);
}

#[test]
fn the_first_alternative_that_any_node_has_is_taken() {
    let c = cluster_with_gpus(2, 0);
    c.devices("n1", json!({"nodeName": "n1", "devices": gpus(2, model("t4"))}));
    c.devices("n2", json!({"nodeName": "n2", "devices": gpus(1, model("h100"))}));
    c.occupy("n1", 2);
    let big =
        json!({"name": "big", "deviceClassName": "gpu", "selectors": c.selecting("OWN.model == 'h100'")});
    let small = json!({"name": "small", "deviceClassName": "gpu", "count": 2});
    c.claim_template_of("either", json!({"requests": [{"name": "gpu", "firstAvailable": [big, small]}]}));
    c.pod("first", pod(1).claiming("either"));
    assert_eq!(c.devices_of("first"), ["n2/gpu-0"]);
    c.pod("second", pod(1).claiming("either"));
    assert_eq!(c.devices_of("second"), ["n1/gpu-0", "n1/gpu-1"]);
    c.uses("root.default", GPUS, "3");
}

#[test]
fn devices_are_chosen_to_match_or_to_differ_in_an_attribute() {
    let c = cluster_with_gpus(1, 0);
    let on_root = |(name, root): (&str, u32)| device(name, json!({"attributes": {"root": {"int": root}}}));
    c.devices("n1", json!({"nodeName": "n1", "devices": ([("a", 0), ("b", 1), ("c", 1), ("d", 0), ("e", 2)].map(on_root))}));
    for (name, rule) in [("apart", "distinctAttribute"), ("together", "matchAttribute")] {
        let constraints = json!([{rule: format!("{}/root", c.driver())}]);
        c.claim_template_of(
            name,
            json!({"requests": [gpu_request("gpu", json!({"count": 2}))], "constraints": constraints}),
        );
    }
    c.pod("close", pod(1).claiming("together"));
    assert_eq!(c.devices_of("close"), ["n1/a", "n1/d"]);
    c.pod("far", pod(1).claiming("apart"));
    assert_eq!(c.devices_of("far"), ["n1/b", "n1/e"]);
}

#[test]
fn pods_that_share_a_claim_go_where_its_device_is_and_it_counts_once() {
    let c = cluster_with_gpus(2, 1);
    c.device_claim("shared", json!({}));
    c.run("job", "default", workers(5, pod(1).sharing("shared"), json!({})));
    c.settles("job", 4, "NoNodeFits");
    c.made("job", 4);
    assert_eq!(c.nodes_of("job").len(), 1);
    c.allocates(1);
    c.finish(&c.running("job", "index=0"), "0");
    c.running("job", "index=4");
    c.stays(|| c.uses("root.default", GPUS, "1"));
}

#[test]
fn a_gang_shares_one_claim_across_the_nodes_that_reach_its_device() {
    let c = cluster_with_gpus(1, 0);
    c.rack("a", 2);
    let rack = json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": RACK, "operator": "In", "values": ["a"]}]}]});
    c.devices("fabric", json!({"nodeSelector": rack, "devices": gpus(1, json!({}))}));
    c.device_claim("channel", json!({}));
    c.run("job", "default", workers(4, pod(2).sharing("channel"), json!({"minCount": 4})));
    c.runs_on("job", &[("a1", 2), ("a2", 2)]);
    assert!(shows(&c.get(Kind::DeviceClaim, "channel")["status"]["allocation"]["nodeSelector"], &rack));
}

#[test]
fn a_device_that_every_node_reaches_is_given_once_and_counted_once() {
    let c = cluster_with_gpus(3, 0);
    c.devices("fabric", json!({"allNodes": true, "devices": gpus(2, json!({}))}));
    c.claim_template("one", json!({}));
    c.run("job", "default", workers(3, pod(3).claiming("one"), json!({})));
    c.settles("job", 2, "NoNodeFits");
    assert_eq!(c.allocates(2), ["fabric/gpu-0", "fabric/gpu-1"]);
    c.status(Kind::Queue, "root", json!({"partitions": [{"guaranteed": {GPUS: "2"}}]}));
}

#[test]
fn a_device_that_its_driver_or_a_rule_taints_goes_only_to_a_claim_that_tolerates_that() {
    let c = cluster_with_gpus(1, 0);
    let taint = json!({"key": "example.com/hot", "effect": "NoSchedule"});
    c.devices("n1", json!({"nodeName": "n1", "devices": [device("a", json!({"taints": [taint]})), device("b", json!({}))]}));
    c.create(
        Kind::TaintRule,
        "repair",
        json!({"deviceSelector": {"driver": c.driver(), "device": "b"}, "taint": taint}),
    );
    c.claim_template("careful", json!({}));
    c.claim_template("bold", json!({"tolerations": [{"key": "example.com/hot", "operator": "Exists"}]}));
    ["careful", "bold"].iter().for_each(|name| c.pod(name, pod(1).claiming(name)));
    assert_eq!(c.devices_of("bold"), ["n1/a"]);
    c.waits("careful", "Unschedulable", "lacks the devices");
    c.delete(Kind::TaintRule, "repair");
    assert_eq!(c.devices_of("careful"), ["n1/b"]);
}

#[test]
fn a_pod_is_bound_once_its_device_is_attached_and_placed_again_if_that_fails() {
    let c = cluster_with_gpus(1, 0);
    let fields = json!({"bindsToNode": true, "bindingConditions": ["Attached"], "bindingFailureConditions": ["Broken"]});
    c.devices("fabric", json!({"allNodes": true, "devices": gpus(1, fields)}));
    c.device_claim("mine", json!({}));
    c.pod("user", pod(1).sharing("mine"));
    let report = |condition: &str| {
        c.waits("user", "AwaitingClaim", "yet to have the condition Attached");
        c.status(Kind::Pod, "user", json!({"nominatedNodeName": "n1"}));
        let conditions = json!([{"type": condition, "status": "True", "reason": "Test", "message": "", "lastTransitionTime": "2030-01-01T00:00:00Z"}]);
        let device =
            json!({"driver": c.driver(), "pool": "fabric", "device": "gpu-0", "conditions": conditions});
        c.patch(Kind::DeviceClaim, "mine", json!({"status": {"devices": [device]}}));
    };
    report("Broken");
    c.waits("user", "AwaitingClaim", "has the condition Broken");
    report("Attached");
    assert_eq!(c.devices_of("user"), ["fabric/gpu-0"]);
}

#[test]
fn a_whole_gpu_counts_as_all_its_partitions_and_is_not_overtaken_by_them() {
    let c = cluster_with_gpus(1, 0);
    let pool = json!({"name": "n1", "resourceSliceCount": 2});
    let part = |(name, size): (&str, &str)| {
        let counters = json!([{"counterSet": "gpu", "counters": {"memory": {"value": size}}}]);
        device(name, json!({"attributes": {"size": {"string": size}}, "consumesCounters": counters}))
    };
    let counters = json!([{"name": "gpu", "counters": {"memory": {"value": "80Gi"}}}]);
    c.devices("counters", json!({"nodeName": "n1", "pool": pool, "sharedCounters": counters}));
    c.devices("parts", json!({"nodeName": "n1", "pool": pool, "devices": ([("whole", "80Gi"), ("left", "40Gi"), ("right", "40Gi")].map(part))}));
    for (name, size) in [("half", "40Gi"), ("whole", "80Gi")] {
        c.claim_template(name, json!({"selectors": c.selecting(&format!("OWN.size == '{size}'"))}));
    }
    c.pod("half", pod(1).claiming("half"));
    c.node_of("half");
    c.pod("whole", pod(1).claiming("whole"));
    c.waits("whole", "Unschedulable", &format!("2 {GPUS}"));
    // Pods that are made within one second are served by name.
    c.pod("younger", pod(1).claiming("half"));
    c.stays(|| assert!(c.get(Kind::Pod, "younger")["spec"].get("nodeName").is_none()));
    c.status(Kind::Queue, "root", json!({"partitions": [{"guaranteed": {GPUS: "2"}}]}));
    c.finish("half", "0");
    assert_eq!(c.devices_of("whole"), ["n1/whole"]);
    c.uses("root.default", GPUS, "2");
}

#[test]
fn shares_of_a_device_are_rounded_up_by_its_policy_and_count_as_fractions() {
    let c = cluster_with_gpus(1, 0);
    let memory = json!({"value": "80Gi", "requestPolicy": {"default": "80Gi", "validRange": {"min": "10Gi", "step": "10Gi"}}});
    c.devices("n1", json!({"nodeName": "n1", "devices": gpus(1, json!({"allowMultipleAllocations": true, "capacity": {"memory": memory}}))}));
    c.claim_template("part", json!({"capacity": {"requests": {"memory": "21Gi"}}}));
    c.run("job", "default", workers(3, pod(1).claiming("part"), json!({})));
    c.settles("job", 2, "NoNodeFits");
    c.uses("root.default", GPUS, "750m");
    let claim = c.claim_of(&c.running("job", "index=0"));
    assert_eq!(
        claim["status"]["allocation"]["devices"]["results"][0]["consumedCapacity"],
        json!({"memory": "30Gi"})
    );
}

#[test]
fn the_configuration_of_the_class_and_then_of_the_claim_reaches_the_driver() {
    let c = cluster_with_gpus(1, 1);
    let config = |from: &str| json!([{"opaque": {"driver": c.driver(), "parameters": {"from": from}}}]);
    c.device_class("tuned", "true", json!({"config": config("class")}));
    c.claim_template_of("one", json!({"requests": [gpu_request("gpu", json!({"deviceClassName": "tuned"}))], "config": config("claim")}));
    c.pod("user", pod(1).claiming("one"));
    let given = [("FromClass", "class"), ("FromClaim", "claim")]
        .map(|(source, from)| json!({"source": source, "opaque": {"parameters": {"from": from}}}));
    assert!(shows(&c.claim_of("user")["status"]["allocation"]["devices"]["config"], &json!(given)));
}

#[test]
fn each_thing_that_a_claim_can_lack_has_its_reason_and_is_waited_out() {
    let c = cluster_with_gpus(1, 0);
    c.run("job", "default", workers(1, pod(1).claiming("late"), json!({})));
    let waits = |reason: &str, message: &str| {
        drop(c.application("job", json!({"reason": reason, "message": format!("~{message}")})))
    };
    waits("AwaitingClaim", "The claim template late does not exist.");
    c.claim_template(
        "late",
        json!({"deviceClassName": "new", "selectors": c.selecting("OWN.model == 'h100'")}),
    );
    waits("DeviceClassNotFound", "There is no device class new.");
    let slice = |name: &str, devices: Value| {
        c.devices(
            name,
            json!({"nodeName": "n1", "pool": {"name": "n1", "resourceSliceCount": 2}, "devices": devices}),
        )
    };
    slice("first", json!([device("a", model("h100"))]));
    c.device_class("new", "true", json!({}));
    waits("PoolIncomplete", "has 1 of its 2 slices");
    slice("second", json!([device("b", json!({}))]));
    waits("InvalidSelector", "A selector of the request gpu fails on a device: No such key: model");
    c.has_none(Kind::Pod);
    c.edit(Kind::DeviceSlice, "second", json!({"devices": [device("b", model("t4"))]}));
    c.running("job", "index=0");
}

#[test]
fn only_the_newest_generation_of_a_pool_is_used() {
    let c = cluster_with_gpus(1, 1);
    c.devices("newer", json!({"nodeName": "n1", "pool": {"name": "n1", "generation": 2}, "devices": [device("new", json!({}))]}));
    c.claim_template("one", json!({}));
    c.run("job", "default", workers(2, pod(1).claiming("one"), json!({})));
    c.settles("job", 1, "NoNodeFits");
    assert_eq!(c.allocates(1), ["n1/new"]);
}

#[test]
fn a_selector_that_costs_too_much_stops_only_its_own_pods() {
    let c = cluster_with_gpus(1, 1);
    let digits = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    let loops =
        format!("{digits}.all(a, {digits}.all(b, {digits}.all(c, {digits}.all(d, a + b + c + d >= 0))))");
    c.claim_template("costly", json!({"selectors": c.selecting(&loops)}));
    c.claim_template("one", json!({}));
    ["costly", "one"].iter().for_each(|name| c.pod(name, pod(1).claiming(name)));
    c.waits("costly", "InvalidSelector", "it costs too much to evaluate");
    c.node_of("one");
}

#[test]
fn an_ask_with_claims_shows_pods_to_an_autoscaler_only_in_a_partition_that_can_grow() {
    let c = cluster_with_gpus(1, 1);
    c.claim_template("one", json!({}));
    c.run("job", "default", workers(3, pod(1).claiming("one"), json!({})));
    c.settles("job", 1, "NoNodeFits");
    c.made("job", 1);
    c.stays(|| assert_eq!(c.list(Kind::Pod).len(), 1));
    c.configure(json!({"partitions": [{"name": "default", "maxResources": {"cpu": "40", "memory": "1Ti", GPUS: "10"}}]}));
    c.until(3, || c.list(Kind::Pod).len(), |count| *count == 3);
    c.node("n2", &[]);
    c.devices("n2", json!({"nodeName": "n2", "devices": gpus(2, json!({}))}));
    c.runs_on("job", &[("n1", 1), ("n2", 2)]);
}

#[test]
fn a_gang_that_shares_a_claim_goes_to_a_node_with_room_for_all_of_it() {
    let c = cluster_with_gpus(3, 1);
    [("n1", 3), ("n3", 2)].iter().for_each(|(node, cpu)| c.occupy(node, *cpu));
    c.device_claim("shared", json!({}));
    c.run("job", "default", workers(3, pod(1).sharing("shared"), json!({"minCount": 3})));
    c.runs_on("job", &[("n2", 3)]);
}

#[test]
fn a_gang_that_shares_a_claim_passes_over_a_rack_that_is_too_small() {
    let c = cluster_with_gpus(0, 0);
    for (rack, nodes) in [("a", 1), ("b", 2), ("c", 1)] {
        c.rack(rack, nodes);
        let term = json!({"matchExpressions": [{"key": RACK, "operator": "In", "values": [rack]}]});
        c.devices(
            rack,
            json!({"nodeSelector": {"nodeSelectorTerms": [term]}, "devices": gpus(1, json!({}))}),
        );
    }
    c.device_claim("channel", json!({}));
    c.run("job", "default", workers(4, pod(2).sharing("channel"), json!({"minCount": 4})));
    c.runs_on("job", &[("b1", 2), ("b2", 2)]);
}

#[test]
fn no_container_of_a_gang_starts_until_all_have_their_devices() {
    let c = cluster_with_gpus(1, 0);
    let slow = json!({"bindingConditions": ["Attached"], "bindingFailureConditions": ["Broken"]});
    c.devices("n1", json!({"nodeName": "n1", "devices": [device("quick", json!({})), device("slow", slow)]}));
    c.claim_template("one", json!({}));
    c.run("job", "default", workers(2, pod(1).claiming("one"), json!({"minCount": 2})));
    c.allocates(2);
    c.stays(|| assert!(c.list(Kind::Pod).iter().all(|pod| pod["spec"].get("nodeName").is_none())));
    let claim = c
        .list(Kind::DeviceClaim)
        .into_iter()
        .find(|claim| claim["status"].to_string().contains("slow"))
        .unwrap();
    let conditions = json!([{"type": "Attached", "status": "True", "reason": "Test", "message": "", "lastTransitionTime": "2030-01-01T00:00:00Z"}]);
    let devices = json!([{"driver": c.driver(), "pool": "n1", "device": "slow", "conditions": conditions}]);
    c.patch(Kind::DeviceClaim, &text(&claim["metadata"]["name"]), json!({"status": {"devices": devices}}));
    c.runs_on("job", &[("n1", 2)]);
}
