//! Kubernetes' own controllers make the pods.

use crate::queue::Queue;
use crate::support::*;

/// It requests 50m cpu.
fn in_queue(queue: &Queue, script: &str, restart_policy: &str) -> Value {
    let mut template = busybox(script);
    template["metadata"]["labels"] = json!({"bobbin.dev/queue": queue.0});
    template["spec"]["schedulerName"] = "bobbin".into();
    template["spec"]["restartPolicy"] = restart_policy.into();
    template
}

fn workload(version: &str, kind: &str, name: &str, spec: Value) {
    apply(&json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}));
}

#[test]
fn a_job_keeps_within_its_queues_maximum_and_its_application_ends_with_it() {
    let _release = installed();
    let queue = Queue::with_cpu("root.jobs", "100m", json!({}));
    let template = in_queue(&queue, LINGER, "Never");
    workload("batch/v1", "Job", "sums", json!({"completions": 3, "parallelism": 3, "template": template}));
    queue.shows(&["QueueLimit", "Running", "Running"]);
    queue.running().iter().for_each(|pod| let_finish(pod));
    queue.shows(&["Running", "Succeeded", "Succeeded"]);
    let_finish(&queue.running()[0]);
    let status = queue.ended(1).remove(0);
    assert_eq!((&status["reason"], &status["containers"]["succeeded"]), (&json!("JobComplete"), &json!(3)));
    run("kubectl delete job/sums --cascade=foreground", "");
}

#[test]
fn each_run_of_a_cron_job_is_an_application() {
    let _release = installed();
    let queue = Queue::with_cpu("root.cron", "100m", json!({}));
    let job = json!({"spec": {"template": in_queue(&queue, "true", "OnFailure")}});
    workload("batch/v1", "CronJob", "tick", json!({"schedule": "* * * * *", "jobTemplate": job}));
    run("kubectl create job tick-by-hand --from=cronjob/tick", "");
    assert!(queue.ended(2).iter().all(|status| status["reason"] == "JobComplete"));
    run("kubectl delete cronjob/tick --cascade=foreground", "");
}

#[test]
fn a_deployment_scales_and_rolls_within_its_queue_and_a_crashed_container_keeps_its_pod() {
    let _release = installed();
    let queue = Queue::with_cpu("root.services", "150m", json!({}));
    let template = in_queue(&queue, &format!("{LINGER}; exit 1"), "Always");
    let selector = json!({"matchLabels": template["metadata"]["labels"]});
    workload(
        "apps/v1",
        "Deployment",
        "web",
        json!({"replicas": 4, "selector": selector, "template": template}),
    );
    queue.shows(&["QueueLimit", "Running", "Running", "Running"]);
    run("kubectl scale deployment/web --replicas=2", "");
    queue.shows(&["Running", "Running"]);

    let pod = queue.running().remove(0);
    let_finish(&pod);
    let restarted = "jsonpath={.status.containerStatuses[0].restartCount}=1";
    run(&format!("kubectl wait pod/{pod} --for={restarted} --timeout=180s"), "");

    run("kubectl rollout restart deployment/web", "");
    run("kubectl rollout status deployment/web --timeout=180s", "");
    assert_eq!(queue.ended(1)[0]["phase"], "Succeeded");
    queue.shows(&["Running", "Running"]);
    run("kubectl delete deployment/web --cascade=foreground", "");
}
