//! The pods of JobSets, LeaderWorkerSets, MPIJobs, RayJobs and Flink, by the labels that their operators give them.

use bobbin::engine::Kind;

use crate::support::*;

fn ends(c: &Cluster, kind: Kind, name: &str, condition: &str) {
    c.patch(
        kind,
        name,
        json!({"status": {"conditions": [{"type": condition, "status": "True", "message": "It broke."}]}}),
    );
}

fn mpi_worker() -> Template {
    pod(1)
        .labelled("training.kubeflow.org/operator-name", "mpi-operator")
        .labelled("training.kubeflow.org/job-name", "pi")
}

#[test]
fn a_job_sets_pods_are_one_application_that_ends_as_it_does() {
    let c = cluster(1);
    c.add_on(Kind::JobSet, "train", json!({}));
    let uid = text(&c.get(Kind::JobSet, "train")["metadata"]["uid"]);
    let member = pod(1)
        .labelled("jobset.sigs.k8s.io/jobset-name", "train")
        .labelled("jobset.sigs.k8s.io/jobset-uid", &uid);
    for job in ["leader", "workers"] {
        c.pod(job, member.clone().labelled("jobset.sigs.k8s.io/replicatedjob-name", job));
    }
    c.application_of("train", json!({"containers": {"running": 2}}));
    ends(&c, Kind::JobSet, "train", "Failed");
    c.application_of("train", json!({"reason": "JobFailed", "message": "Its JobSet failed. It broke."}));
}

#[test]
fn each_replica_of_a_leader_worker_set_is_an_application() {
    let c = cluster(1);
    let member = pod(1).labelled("leaderworkerset.sigs.k8s.io/name", "serve");
    for (name, replica) in [("a", "0"), ("b", "0"), ("c", "1")] {
        c.pod(name, member.clone().labelled("leaderworkerset.sigs.k8s.io/group-index", replica));
    }
    c.application_of("serve-0", json!({"containers": {"running": 2}}));
    c.application_of("serve-1", json!({"containers": {"running": 1}}));
}

#[test]
fn an_mpi_jobs_result_outlasts_it_and_its_workers_and_a_new_job_of_its_name_runs() {
    let c = cluster(1);
    c.add_on(Kind::MpiJob, "pi", json!({}));
    c.pod("old", mpi_worker());
    c.node_of("old");
    ends(&c, Kind::MpiJob, "pi", "Succeeded");
    c.application_of("pi", json!({"reason": "JobComplete"}));
    c.delete(Kind::MpiJob, "pi");
    c.stays(|| c.application_of("pi", json!({"reason": "JobComplete"})));
    c.add_on(Kind::MpiJob, "pi", json!({}));
    c.pod("new", mpi_worker());
    c.application_of("pi", json!({"phase": "Running", "containers": {"running": 2}}));
}

#[test]
fn a_ray_cluster_ends_with_its_job_only_if_the_job_shuts_it_down() {
    let c = cluster(1);
    for (name, shuts_down) in [("brief", true), ("lasting", false)] {
        c.add_on(Kind::RayJob, name, json!({"shutdownAfterJobFinishes": shuts_down}));
        c.pod(name, ray(name, "worker", pod(1)));
        c.node_of(name);
        c.patch(
            Kind::RayJob,
            name,
            json!({"status": {"rayClusterName": name, "jobDeploymentStatus": "Failed"}}),
        );
    }
    c.application("brief", json!({"reason": "JobFailed"}));
    c.stays(|| c.application("lasting", json!({"phase": "Running"})));
}

#[test]
fn standalone_flink_is_one_application_whose_job_manager_is_its_master() {
    let c = cluster(1);
    let flink = |component| {
        pod(1)
            .labelled("type", "flink-standalone-kubernetes")
            .labelled("app", "stream")
            .labelled("component", component)
    };
    ["jobmanager", "taskmanager"].into_iter().for_each(|component| c.pod(component, flink(component)));
    c.node_of("jobmanager");
    c.settles("stream", 1, "");
}
