//! Ray and Spark under their own operators, and Flink, each run to its result. `docs/internals/testing.md` says what they need.

use std::path::PathBuf;
use std::time::Instant;

use crate::peers::{Peer, example, frameworks};
use crate::queue::Queue;
use crate::support::*;

fn kubeconfig() -> PathBuf {
    std::fs::canonicalize(std::env::var_os("KUBECONFIG").expect("set KUBECONFIG")).unwrap()
}

fn image(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("set {variable} to an image that the nodes have"))
}

fn uses(queue: &Queue, cpu: &str) {
    let used = || get(&format!("bq/{}", queue.0))["status"]["partitions"][0]["used"].take();
    until(&format!("a use of {cpu}"), used, |used| used["cpu"].as_str().unwrap_or("0") == cpu);
}

/// Bobbin answers to the other schedulers' names until this is dropped.
struct OtherNames;

impl OtherNames {
    fn listed() -> Self {
        let spec = json!({"schedulerNames": ["volcano", "yunikorn"]});
        apply(
            &json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "SchedulerConfig", "metadata": {"name": "default"}, "spec": spec}),
        );
        Self
    }
}

impl Drop for OtherNames {
    fn drop(&mut self) {
        drop(try_run("kubectl delete schedulerconfig default", ""));
    }
}

#[test]
#[ignore = "`make frameworks` runs it"]
fn two_ray_jobs_reach_their_results_in_a_queue_with_room_for_one() {
    let (_release, _names) = (installed_alone(), OtherNames::listed());
    let (queue, _operator) =
        (Queue::with_cpu("root.ray", "1200m", json!({})), Peer::ray(&kubeconfig(), "volcano"));
    let (image, start) = (image("RAY_IMAGE"), Instant::now());
    for name in ["name: one", "name: two"] {
        let changes = [
            ("name: squares", name),
            ("root.default", queue.0),
            ("rayproject/ray:2.61.0", &image),
            ("{cpu: \"1\"", "{cpu: 200m"),
        ];
        run("kubectl create -f -", &example("ray-job.yaml", &changes));
    }
    // Each job has an application for its cluster, and one for its submitter.
    for count in [2, 4] {
        assert!(queue.ended(count).iter().all(|status| status["reason"] == "JobComplete"));
        println!("{} finished after {:.0?}", count / 2, start.elapsed());
    }
    assert!(
        ["one", "two"].iter().all(|job| run(&format!("kubectl logs job/{job}"), "").contains("Sum: 285"))
    );
    run("kubectl delete rayjobs one two", "");
}

#[test]
#[ignore = "`make frameworks` runs it"]
fn spark_under_its_operator_lets_all_its_executors_go_and_gets_one_back() {
    let (_release, _names) = (installed_alone(), OtherNames::listed());
    let _operator = Peer::spark(&kubeconfig());
    crate::spark::prepare(frameworks("python/pyspark").to_str().unwrap());
    for scheduler in ["bobbin", "yunikorn"] {
        // The operator counts a driver by its `cores`, which is 1.
        let queue = Queue::with_cpu("root.spark", "1400m", json!({}));
        let mut job =
            bobbin::yaml::documents(&example("spark.yaml", &[("root.default", queue.0)])).unwrap().remove(0);
        let mounts = json!([{"name": "job", "mountPath": "/job"}]);
        let changes = json!({
            "image": image("SPARK_IMAGE"), "batchScheduler": scheduler, "volumes": [{"name": "job", "configMap": {"name": "spark-job"}}],
            "mainClass": "Naps", "mainApplicationFile": "local:///job/naps.jar", "arguments": ["1", "paused"],
            "dynamicAllocation": {"enabled": true, "initialExecutors": 2, "minExecutors": 0, "maxExecutors": 2},
            "sparkConf": {"spark.dynamicAllocation.executorIdleTimeout": "5s"},
            "driver": {"serviceAccount": "spark", "coreRequest": "200m", "volumeMounts": mounts},
            "executor": {"labels": {"bobbin.dev/queue": queue.0}, "coreRequest": "200m", "volumeMounts": mounts},
        });
        json_patch::merge(&mut job["spec"], &changes);
        apply(&job);
        let (start, log) =
            (Instant::now(), || try_run("kubectl logs estimate-driver", "").unwrap_or_default());
        queue.shows(&["Running"; 3]);
        until("the first stage", log, |log| log.contains("Tasks done: 1"));
        queue.shows(&["Running"]);
        uses(&queue, "200m");
        println!("{scheduler}: down to none after {:.0?}", start.elapsed());
        run("kubectl exec estimate-driver -- touch /tmp/done", "");
        assert_eq!(queue.ended(1)[0]["reason"], "MasterSucceeded");
        assert_eq!(log().matches("Tasks done: 1").count(), 2);
        println!("{scheduler}: back and finished after {:.0?}", start.elapsed());
        run("kubectl delete sparkapplication estimate --cascade=foreground", "");
    }
}

#[test]
#[ignore = "`make frameworks` runs it"]
fn a_flink_job_gets_its_task_managers_through_the_queue_and_ends() {
    let _release = installed_alone();
    let (queue, folder) = (Queue::with_cpu("root.flink", "1", json!({})), tempfile::tempdir().unwrap());
    let (built, home) = (folder.path().display(), frameworks("python/pyflink").display().to_string());
    run(
        &format!("javac --release 17 -proc:none -cp {home}/lib/* -d {built} tests/e2e/frameworks/Sum.java"),
        "",
    );
    run(&format!("jar --create --file {built}/sum.jar --main-class Sum -C {built} Sum.class"), "");
    std::fs::write(format!("{built}/pod.yaml"), example("flink-pod.yaml", &[("root.default", queue.0)]))
        .unwrap();
    let namespace = get("serviceaccount/default")["metadata"]["namespace"].take();
    let namespace = namespace.as_str().unwrap();
    run("kubectl create serviceaccount flink", "");
    run(
        &format!("kubectl create rolebinding flink --clusterrole=edit --serviceaccount={namespace}:flink"),
        "",
    );
    let settings = [
        format!("kubernetes.pod-template-file.default={built}/pod.yaml"),
        format!("kubernetes.container.image.ref={}", image("FLINK_IMAGE")),
        format!("kubernetes.namespace={namespace}"),
        "kubernetes.cluster-id=sums -Dkubernetes.service-account=flink -Dkubernetes.rest-service.exposed.type=NodePort".into(),
        "kubernetes.jobmanager.cpu.amount=0.2 -Dkubernetes.jobmanager.cpu.limit-factor=10".into(),
        "kubernetes.taskmanager.cpu.amount=0.2 -Dkubernetes.taskmanager.cpu.limit-factor=10".into(),
    ];
    let start = Instant::now();
    run(&format!("{home}/bin/kubernetes-session.sh -D{}", settings.join(" -D")), "");
    uses(&queue, "200m");
    run("kubectl rollout status deployment/sums --timeout=180s", "");
    let submit = || {
        try_run(
            &format!(
                "{home}/bin/flink run -t kubernetes-session -p 2 -D{} {built}/sum.jar",
                settings.join(" -D")
            ),
            "",
        )
    };
    until("the job to finish", submit, Result::is_ok).unwrap();
    println!("finished after {:.0?}", start.elapsed());
    assert!(run("kubectl logs --tail=-1 -l app=sums,component=taskmanager", "").contains("5050"));
    let status = get("bapp/sums")["status"].take();
    assert_eq!([&status["queue"], &status["containers"]["running"]], [&json!(queue.0), &json!(2)]);
    run("kubectl delete deployment/sums serviceaccount/flink rolebinding/flink --cascade=foreground", "");
    assert_eq!(queue.ended(1)[0]["phase"], "Succeeded");
}
