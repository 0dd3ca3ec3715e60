use bobbin::engine::Kind;

use crate::support::*;

fn one(template: Template) -> Value {
    json!({"asks": [workers(1, template, json!({}))]})
}

#[test]
fn every_pod_on_a_node_counts_until_it_finishes() {
    let c = cluster(1);
    c.occupy("n1", 3);
    c.run("job", "default", plain(4));
    c.stays(|| {
        c.ask(
            "job-w",
            json!({"running": 1, "reason": "NoNodeFits", "message": "~has room for 1 cpu, 16Mi memory"}),
        )
    });
    c.finish("on-n1", "0");
    c.runs_on("job", &[("n1", 4)]);
}

#[test]
fn a_containers_size_includes_its_init_containers() {
    let c = cluster(1);
    let init = json!({"name": "init", "image": "busybox:1", "resources": {"requests": {"cpu": "2"}}});
    c.run("job", "default", workers(4, pod(1).with(json!({"initContainers": [init]})), json!({})));
    c.ask("job-w", json!({"running": 2, "reason": "NoNodeFits"}));
}

#[test]
fn pod_slots_and_extended_resources_run_out_too() {
    let c = cluster(2);
    c.patch(Kind::Node, "n1", json!({"status": {"allocatable": {"pods": "1"}}}));
    c.patch(Kind::Node, "n2", json!({"status": {"allocatable": {"pods": "3", "example.com/gpu": "2"}}}));
    let gpu = json!({"example.com/gpu": "1"});
    let container =
        json!({"name": "main", "image": "busybox:1", "resources": {"requests": gpu, "limits": gpu}});
    c.run("a-gpus", "default", workers(3, pod(0).with(json!({"containers": [container]})), json!({})));
    c.settles("a-gpus", 2, "NoNodeFits");
    c.edit(Kind::Ask, "a-gpus-w", json!({"count": 2}));
    c.run("b-slots", "default", workers(5, pod(0), json!({})));
    c.stays(|| {
        c.ask("b-slots-w", json!({"running": 2, "reason": "NoNodeFits"}));
        c.runs_on("a-gpus", &[("n2", 2)]);
    });
}

#[test]
fn unready_cordoned_and_tainted_nodes_get_nothing_but_what_tolerates_them() {
    let c = cluster(3);
    c.set_ready("n1", "False");
    c.edit(Kind::Node, "n2", json!({"unschedulable": true}));
    c.edit(Kind::Node, "n3", json!({"taints": [{"key": "team", "value": "a", "effect": "NoSchedule"}]}));
    c.submit("tolerant", one(pod(1).with(json!({"tolerations": [{"key": "team", "value": "a"}]}))));
    c.submit("other", one(pod(1).with(json!({"tolerations": [{"key": "team", "value": "b"}]}))));
    c.runs_on("tolerant", &[("n3", 1)]);
    c.stays(|| c.application("other", json!({"message": "Every node in partition default is not ready, or is cordoned, or has the taint team."})));
    c.edit(Kind::Node, "n2", json!({"unschedulable": false}));
    c.runs_on("other", &[("n2", 1)]);
}

#[test]
fn node_selectors_and_required_affinity_are_honoured() {
    let c = cluster(1);
    c.node("old", &[("generation", "3"), ("disk", "ssd")]);
    c.node("new", &[("generation", "5")]);
    let term = json!({"matchExpressions": [{"key": "generation", "operator": "Gt", "values": ["4"]}]});
    let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}});
    c.submit("selector", one(pod(1).with(json!({"nodeSelector": {"disk": "ssd"}}))));
    c.submit("affinity", one(pod(1).with(json!({"affinity": affinity}))));
    c.runs_on("selector", &[("old", 1)]);
    c.runs_on("affinity", &[("new", 1)]);
}

#[test]
fn a_constraint_that_bobbin_cannot_honour_is_named_and_nothing_runs() {
    let c = cluster(1);

    let cases =
        [("nodeName", json!({"nodeName": "n1"})), ("schedulerName", json!({"schedulerName": "another"}))];
    cases.iter().for_each(|(field, spec)| c.submit(&field.to_lowercase(), one(pod(1).with(spec.clone()))));
    for (field, _) in cases {
        c.application(
            &field.to_lowercase(),
            json!({"reason": "Unsupported", "message": format!("~{field}")}),
        );
    }
    c.stays(|| c.has_none(Kind::Pod));
}

#[test]
fn nodes_are_packed_unless_the_partition_says_spread() {
    let c = cluster(3);
    c.run("packed", "default", plain(3));
    c.runs_on("packed", &[("n1", 3)]);
    c.configure(json!({"partitions": [{"name": "default", "nodeOrder": "Spread"}]}));
    c.status(Kind::Config, "default", json!({"observedGeneration": 1, "nodes": 3}));
    c.run("spread", "default", plain(4));
    c.runs_on("spread", &[("n2", 2), ("n3", 2)]);
}

#[test]
fn a_container_is_charged_at_least_the_minimum_and_may_not_pass_the_maximum() {
    let c = cluster(1);
    c.configure(json!({"allocation": {"minimum": {"cpu": "2"}, "maximum": {"cpu": "2"}}}));
    c.run("small", "default", plain(4));
    c.submit("large", one(pod(3)));
    c.stays(|| {
        c.ask("small-w", json!({"running": 2, "reason": "NoNodeFits"}));
        let message = "~requests 3 cpu, and allocation.maximum is 2 cpu";
        c.application("large", json!({"reason": "OutsideAllowedRange", "message": message}));
    });
    assert_eq!(c.made("small", 2)[0]["spec"]["containers"][0]["resources"]["requests"]["cpu"], "1");
}

#[test]
fn only_the_nodes_that_the_settings_select_are_used() {
    let c = cluster(1);
    c.node("batch", &[("pool", "batch")]);
    c.configure(json!({"nodeSelector": {"pool": "batch"}}));
    c.run("job", "default", plain(5));
    c.stays(|| c.ask("job-w", json!({"running": 4, "reason": "NoNodeFits"})));
    c.delete(Kind::Config, "default");
    c.runs_on("job", &[("batch", 4), ("n1", 1)]);
}

#[test]
fn two_pods_share_an_inline_disk_on_one_node_only_to_read_it() {
    let c = cluster(2);
    let with_disk = |name: &str, is_read_only: bool| {
        let disk = json!({"targetPortal": "192.0.2.1", "iqn": format!("iqn.2001-04.com.example:{name}"), "lun": 0, "readOnly": is_read_only});
        pod(0).with(json!({"volumes": [{"name": "data", "iscsi": disk}]}))
    };
    c.run("readers", "default", workers(3, with_disk("models", true), json!({})));
    c.run("writers", "default", workers(3, with_disk("results", false), json!({})));
    c.settles("readers", 3, "");
    c.application(
        "writers",
        json!({"reason": "NoNodeFits", "message": "~a disk that another pod there has"}),
    );
    c.runs_on("writers", &[("n1", 1), ("n2", 1)]);
}
