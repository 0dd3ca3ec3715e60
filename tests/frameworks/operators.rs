//! Each example needs 3 cpu, and the cluster has 4. Two are submitted at once: one runs whole and then the other, from
//! which a guarantee is taken back.

use bobbin::engine::Kind;
use bobbin::simulator::is_live;

use super::kubeconfig;
use crate::edge::{kubectl, run};
use crate::peers::{Peer, example};
use crate::support::*;

/// The queue `owner` is guaranteed half of the one node.
fn shared_node() -> Cluster {
    let c = cluster(1);
    let names = ["volcano", "scheduler-plugins-scheduler", "yunikorn"];
    c.configure(json!({"schedulerNames": names, "preemption": {"notice": "0s", "oversized": "Take"}}));
    ["root.jobs", "root.owner"].iter().for_each(|queue| c.queue(queue, json!({"maxMasterPercent": 100})));
    c
}

/// The pods of a workload, whose names all start with its own. A RayJob's submitter is an application of its own.
fn pods_of(c: &Cluster, workload: &str) -> Vec<Value> {
    c.list(Kind::Pod)
        .into_iter()
        .filter(|pod| text(&pod["metadata"]["name"]).starts_with(workload) && is_live(pod))
        .filter(|pod| pod["metadata"]["annotations"]["volcano.sh/task-spec"] != "submittergroup")
        .collect()
}

fn bound(c: &Cluster, workload: &str) -> usize {
    pods_of(c, workload).iter().filter(|pod| pod["spec"]["nodeName"].is_string()).count()
}

/// Submits the example as `one` and `two`, and returns them in the order in which they run.
#[track_caller]
fn only_one_starts(
    c: &Cluster,
    file: &str,
    name: &str,
    pods: usize,
    changes: &[(&str, &str)],
) -> [&'static str; 2] {
    for copy in ["one", "two"] {
        let own = [(&*format!("name: {name}"), &*format!("name: {copy}")), ("root.default", "root.jobs")];
        run(c, "kubectl", "create -f -", &example(file, &[&own, changes].concat())).unwrap();
    }
    let counts = || ["one", "two"].map(|copy| (pods_of(c, copy).len(), bound(c, copy)));
    let is_one_whole = |counts: &[_; 2]| counts.contains(&(pods, pods)) && counts.contains(&(pods, 0));
    let [first, _] = c.stays(|| c.until("one to run", counts, is_one_whole));
    let order = if first.1 > 0 { ["one", "two"] } else { ["two", "one"] };
    c.status(Kind::Queue, "root.jobs", json!({"applications": {"pending": 1}}));
    order
}

#[track_caller]
fn runs_and_gives_way(c: &Cluster, workload: &str, pods: usize) {
    c.until(workload, || bound(c, workload), |count| *count == pods);
    c.run("owner", "owner", plain(2));
    c.settles("owner", 2, "");
}

fn finish_all(c: &Cluster, workload: &str, outcome: &str) {
    pods_of(c, workload).iter().for_each(|pod| c.finish(&text(&pod["metadata"]["name"]), outcome));
}

#[track_caller]
fn reaches(c: &Cluster, object: &str, state: &str) {
    kubectl(c, &format!("wait {object} --for={state} --timeout=60s"));
}

#[test]
#[ignore = "`make frameworks` runs it"]
fn job_sets() {
    let c = shared_node();
    let _operator = Peer::jobset(kubeconfig());
    let [first, second] = only_one_starts(&c, "jobset.yaml", "train", 3, &[]);
    finish_all(&c, first, "0");
    c.application_of(first, json!({"phase": "Succeeded", "message": "Its JobSet is complete."}));
    runs_and_gives_way(&c, second, 3);
    c.application_of(second, json!({"phase": "Failed", "message": "~Its JobSet failed."}));
    kubectl(&c, "delete jobsets --all");
}

#[test]
#[ignore = "`make frameworks` runs it"]
fn mpi_jobs() {
    let c = shared_node();
    let _operator = Peer::mpi(kubeconfig());
    let [first, second] = only_one_starts(&c, "mpi.yaml", "ranks", 3, &[]);
    c.status(Kind::PluginsGroup, first, json!({"phase": "Running", "running": 3}));
    finish_all(&c, &format!("{first}-launcher"), "0");
    c.application_of(first, json!({"phase": "Succeeded", "message": "Its MPIJob is complete."}));
    runs_and_gives_way(&c, second, 3);
    c.application_of(second, json!({"phase": "Failed", "message": "~Its MPIJob failed."}));
    kubectl(&c, "delete mpijobs --all");
}

#[test]
#[ignore = "`make frameworks` runs it"]
fn leader_worker_sets() {
    let c = shared_node();
    let _operator = Peer::leader_worker_set(kubeconfig());
    let [first, second] = only_one_starts(&c, "leader-worker-set.yaml", "serve", 3, &[]);
    kubectl(&c, &format!("delete leaderworkerset {first}"));
    runs_and_gives_way(&c, second, 3);
    c.application_of(first, json!({"phase": "Succeeded"}));
    c.application_of(second, json!({"reason": "GangWait"}));
    c.delete(Kind::Application, "owner");
    c.application_of(second, json!({"containers": {"running": 3}}));
    kubectl(&c, "delete leaderworkersets --all");
}

/// No Ray runs on a simulated node, so each job ends by its deadline.
#[test]
#[ignore = "`make frameworks` runs it"]
fn ray_jobs() {
    let c = shared_node();
    let _operator = Peer::ray(kubeconfig(), "volcano");
    let [first, second] = only_one_starts(&c, "ray-job.yaml", "squares", 3, &[]);
    c.status(Kind::VolcanoGroup, &format!("ray-{first}-pg"), json!({"phase": "Running"}));
    let cluster_of =
        |job| text(&c.status(Kind::RayJob, job, json!({"rayClusterName": "~-"}))["rayClusterName"]);
    c.edit(Kind::RayJob, first, json!({"activeDeadlineSeconds": 1}));
    c.application(&cluster_of(first), json!({"phase": "Failed", "message": "~Its RayJob failed."}));
    runs_and_gives_way(&c, second, 3);
    c.application(&cluster_of(second), json!({"reason": "GangWait"}));
    c.delete(Kind::Application, "owner");
    c.application(&cluster_of(second), json!({"containers": {"running": 2}}));
    kubectl(&c, "delete rayjobs --all");
}

#[test]
#[ignore = "`make frameworks` runs it"]
fn ray_clusters_under_each_batch_scheduler() {
    for scheduler in ["volcano", "scheduler-plugins", "yunikorn"] {
        let c = shared_node();
        let _operator = Peer::ray(kubeconfig(), scheduler);
        let [first, second] = only_one_starts(&c, "ray-cluster.yaml", "shared", 3, &[]);
        kubectl(&c, &format!("delete raycluster {first}"));
        runs_and_gives_way(&c, second, 3);
        kubectl(&c, "delete rayclusters --all");
    }
}

/// No driver runs on a simulated node, so no executor is made, and what a job holds is the room that is kept for them.
#[test]
#[ignore = "`make frameworks` runs it"]
fn spark_applications_under_each_batch_scheduler() {
    for scheduler in ["bobbin", "volcano", "yunikorn"] {
        let c = shared_node();
        let _operator = Peer::spark(kubeconfig());
        kubectl(&c, "create serviceaccount spark-operator-spark");
        let mode = [("batchScheduler: bobbin", &*format!("batchScheduler: {scheduler}"))];
        let [first, second] = only_one_starts(&c, "spark.yaml", "estimate", 1, &mode);
        let application = |job: &str| {
            text(&c.get(Kind::Pod, &format!("{job}-driver"))["metadata"]["labels"]["spark-app-selector"])
        };
        let names = [first, second].map(application);
        finish_all(&c, first, "0");
        c.application(&names[0], json!({"reason": "MasterSucceeded"}));
        reaches(
            &c,
            &format!("sparkapplication/{first}"),
            "jsonpath={.status.applicationState.state}=COMPLETED",
        );
        runs_and_gives_way(&c, second, 1);
        finish_all(&c, second, "1");
        c.application(&names[1], json!({"reason": "MasterFailed"}));
        reaches(
            &c,
            &format!("sparkapplication/{second}"),
            "jsonpath={.status.applicationState.state}=FAILED",
        );
        kubectl(&c, "delete sparkapplications --all");
    }
}
