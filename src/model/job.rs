//! The workloads whose end is that of their pods' application: Jobs, JobSets, MPIJobs and RayJobs.

use serde::Deserialize;

use super::membership::{as_name, named_after};
use super::{Kind, Meta};

#[derive(Debug)]
pub struct JobView {
    /// The name of the application that its pods are in. `None` if they may outlive it.
    pub application: Option<String>,
    pub kind: Kind,
    /// `None` until it has ended.
    pub end: Option<JobEnd>,
    /// How many pods it has at one time at most, if that is known.
    pub most_pods: Option<u32>,
}

#[derive(Debug)]
pub enum JobEnd {
    Complete,
    /// With its own message.
    Failed(String),
}

/// The fields of all four kinds.
#[derive(Deserialize)]
pub struct JobObject {
    spec: Option<JobSpec>,
    status: Option<JobStatus>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct JobSpec {
    parallelism: Option<u32>,
    completions: Option<u32>,
    shutdown_after_job_finishes: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct JobStatus {
    conditions: Option<Vec<JobCondition>>,
    ray_cluster_name: Option<String>,
    job_deployment_status: String,
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JobCondition {
    r#type: String,
    status: String,
    message: String,
}

impl JobObject {
    pub fn view(self, kind: Kind, meta: &Meta) -> JobView {
        let (spec, status) = (self.spec.unwrap_or_default(), self.status.unwrap_or_default());
        let application = match kind {
            Kind::RayJob => {
                status.ray_cluster_name.as_deref().filter(|_| spec.shutdown_after_job_finishes).map(as_name)
            }
            // Its pods do not carry its UID.
            Kind::MpiJob => Some(named_after(&meta.key.name, kind.name())),
            _ => Some(named_after(&meta.key.name, &meta.uid)),
        };
        let conditions = status.conditions.into_iter().flatten().filter(|each| each.status == "True");
        let end = conditions
            .map(|each| (each.r#type, each.message))
            .chain([(status.job_deployment_status, status.message)])
            .find_map(|(state, message)| match state.as_str() {
                "Complete" | "Completed" | "Succeeded" => Some(JobEnd::Complete),
                "Failed" => Some(JobEnd::Failed(message)),
                _ => None,
            });
        let most_pods = spec.parallelism.unwrap_or(1).min(spec.completions.unwrap_or(u32::MAX));
        JobView { application, kind, end, most_pods: (kind == Kind::Job).then_some(most_pods) }
    }
}
