use bobbin::engine::Kind;

use super::kubectl;
use crate::support::*;

fn sized(resources: Value) -> Template {
    pod(0).with(json!({"containers": [{"name": "main", "image": "busybox:1", "resources": resources}]}))
}

fn grow(c: &Cluster, name: &str, resources: Value) -> String {
    c.run(name, "default", workers(1, sized(resources), json!({})));
    let pod = c.running(name, "index=0");
    c.edit(Kind::Ask, &format!("{name}-w"), json!({"resize": [{"index": 0, "resources": {"cpu": "1"}}]}));
    pod
}

#[test]
fn a_limit_moves_only_as_far_as_keeps_the_pods_quality_of_service() {
    let c = cluster(1);
    for (name, limit, after) in [("guaranteed", "250m", "1"), ("overtaken", "500m", "2"), ("roomy", "3", "3")]
    {
        let pod =
            grow(&c, name, json!({"requests": {"cpu": "250m"}, "limits": {"cpu": limit, "memory": "1Gi"}}));
        let expected = json!({"requests": {"cpu": "1"}, "limits": {"cpu": after}});
        let size = || c.get(Kind::Pod, &pod)["spec"]["containers"][0]["resources"].clone();
        c.until(&expected, size, |size| shows(size, &expected));
    }
}

#[test]
fn a_request_that_falls_to_0_leaves_its_limit() {
    let c = cluster(1);
    let size = json!({"requests": {"cpu": "1"}, "limits": {"memory": "1Gi"}});
    c.run("job", "default", workers(1, sized(size), json!({})));
    let pod = c.running("job", "index=0");
    c.edit(Kind::Ask, "job-w", json!({"resize": [{"index": 0, "resources": {"memory": "0"}}]}));
    let size = || c.get(Kind::Pod, &pod)["spec"]["containers"][0]["resources"].clone();
    c.until("the patch", size, |size| size["requests"]["memory"] == "0");
    assert_eq!(size()["limits"]["memory"], "1Gi");
}

#[test]
fn a_resize_that_the_api_server_refuses_shows_its_words_and_holds_nothing() {
    let c = cluster(1);
    grow(&c, "best-effort", json!({}));
    c.ask(
        "best-effort-w",
        json!({"updateErrors": [{"reason": "RESIZE_NOT_POSSIBLE", "message": "~QOS Class"}]}),
    );
    c.stays(|| c.status(Kind::Queue, "root.default", json!({"partitions": [{"used": {"cpu": "10m"}}]})));
}

#[test]
fn a_pod_resized_behind_bobbins_back_is_charged_its_real_size() {
    let c = cluster(1);
    c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "2"}}}));
    c.run("job", "a", plain(1));
    let patch = json!({"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "3"}}}]}});
    kubectl(&c, &format!("patch pod {} --subresource=resize -p {patch}", c.running("job", "index=0")));
    c.status(Kind::Queue, "root.a", json!({"partitions": [{"used": {"cpu": "3"}}]}));
    c.edit(Kind::Ask, "job-w", json!({"count": 2}));
    c.stays(|| c.settles("job", 1, "QueueLimit"));
}

#[test]
fn a_service_whose_name_is_taken_says_so_and_the_application_runs() {
    let c = cluster(1);
    kubectl(&c, "create service clusterip job --clusterip=None");
    c.run_with("job", "default", plain(1), json!({"service": true}));
    c.application("job", json!({"phase": "Running", "updateErrors": [{"field": "spec.service", "message": "~already exists"}]}));
}
