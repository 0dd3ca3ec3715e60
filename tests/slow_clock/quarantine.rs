//! Bad nodes among many, and among several namespaces.

use bobbin::engine::{Kind, Target, Verb};
use bobbin::simulator::{Simulation, node};

use super::{MINUTE, add_pod, create, status};
use crate::support::*;

/// Nodes n0, n1 and so on. Work fails on the first few, which are small and so are chosen first.
struct Site {
    simulation: Simulation,
    template: Template,
    retries: u32,
    /// How long is waited after each job.
    gap: u64,
    submitted: u32,
}

impl Site {
    fn new(nodes: u32, bad: u32) -> Self {
        let (mut simulation, mut template) = (Simulation::new(0), pod(1));
        for number in 0..nodes {
            let mut node = node(&format!("n{number}"), &[]);
            node["status"]["allocatable"]["example.com/gpu"] = "1".into();
            if number < bad {
                node["status"]["allocatable"]["cpu"] = "2".into();
                template = template.ends(&format!("node=n{number}"), "1");
            }
            simulation.store.execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
        }
        Self { simulation, template: template.ends("", "0"), retries: 0, gap: 5000, submitted: 0 }
    }

    /// Submits a job from each namespace in turn, and gives how many failed.
    fn failures(&mut self, namespaces: &[&str]) -> usize {
        let fails = |namespace: &&&str| {
            self.submitted += 1;
            let spec = json!({"asks": [workers(1, self.template.clone(), json!({"retries": self.retries}))]});
            let job = create(
                &mut self.simulation,
                Kind::Application,
                namespace,
                &format!("j{}", self.submitted),
                spec,
            );
            self.simulation.run_for(self.gap);
            status(&self.simulation, &job)["phase"] != "Succeeded"
        };
        namespaces.iter().filter(fails).count()
    }

    /// Who is kept off each node that is quarantined.
    fn scopes(&self) -> Vec<String> {
        let nodes = self.simulation.store.list(Kind::Node);
        let records =
            nodes.filter_map(|(_, node)| node["metadata"]["annotations"]["bobbin.dev/quarantine"].as_str());
        let scopes = |record: &str| serde_json::from_str::<serde_json::Map<String, Value>>(record).unwrap();
        records.map(|record| scopes(record).keys().cloned().collect::<Vec<String>>().join(",")).collect()
    }

    fn events(&self, reason: &str) -> usize {
        self.simulation.store.list(Kind::Event).filter(|(_, event)| event["reason"] == reason).count()
    }
}

#[test]
fn one_bad_node_of_64_fails_three_jobs_of_50() {
    let mut site = Site::new(64, 1);
    assert_eq!(site.failures(&["a"; 50]), 3);
    assert_eq!(site.events("NodeQuarantined"), 1);
}

#[test]
fn one_namespaces_failures_close_a_node_to_it_alone_and_those_of_two_to_everyone() {
    let mut site = Site::new(4, 1);
    assert_eq!((site.failures(&["a"; 9]), site.scopes()), (3, vec!["a".into()]));
    assert_eq!(site.failures(&["b"]), 1);
    assert_eq!((site.failures(&["b", "c"]), site.scopes()), (0, vec!["*,a".into()]));
}

#[test]
fn no_more_than_max_percent_is_quarantined_though_one_of_two_may_be_and_the_only_node_never() {
    for (nodes, bad, quarantined) in [(10, 4, 2), (2, 1, 1), (1, 1, 0)] {
        let mut site = Site::new(nodes, bad);
        site.failures(&["a", "b", "c"].repeat(10));
        assert_eq!(site.scopes().len(), quarantined, "of {nodes} nodes");
    }
}

#[test]
fn a_node_that_fails_its_trial_costs_one_job_each_half_hour_and_one_that_is_mended_is_lifted() {
    let mut site = Site::new(4, 1);
    assert_eq!(site.failures(&["a"; 5]), 3);
    site.simulation.run_for(30 * MINUTE);
    assert_eq!(site.failures(&["a"; 5]), 1);
    site.simulation.run_for(30 * MINUTE);
    site.template = pod(1).ends("", "0");
    assert_eq!((site.failures(&["a"]), site.scopes().len(), site.events("QuarantineLifted")), (0, 0, 1));
}

#[test]
fn two_bad_nodes_do_not_pass_for_work_that_fails_everywhere() {
    assert_eq!(Site { retries: 1, ..Site::new(64, 2) }.failures(&["a"; 50]), 3);
}

#[test]
fn two_bad_nodes_are_quarantined_though_they_alone_have_room() {
    let mut site = Site { retries: 1, ..Site::new(10, 2) };
    create(
        &mut site.simulation,
        Kind::Application,
        "b",
        "full",
        json!({"asks": [workers(8, pod(4), json!({}))]}),
    );
    site.simulation.run_for(MINUTE);
    site.failures(&["a"; 9]);
    assert_eq!(site.scopes(), ["a", "a"]);
}

#[test]
fn failures_are_in_a_row_though_an_hour_lies_between_them() {
    let mut site = Site { gap: 60 * MINUTE, ..Site::new(4, 1) };
    site.failures(&["a"; 3]);
    assert_eq!(site.scopes(), ["a"]);
}

#[test]
fn a_container_that_uses_no_gpu_does_not_vouch_for_the_nodes_gpus() {
    let mut site = Site::new(4, 1);
    let mut with_gpu = site.template.clone();
    with_gpu.0["spec"]["containers"][0]["resources"]["limits"] = json!({"example.com/gpu": "1"});
    for template in [with_gpu, pod(1).ends("", "0")].iter().cycle().take(6) {
        site.template = template.clone();
        site.failures(&["a"]);
    }
    assert_eq!(site.scopes(), ["a"]);
}

#[test]
fn one_namespace_cannot_renew_a_quarantine_for_everyone() {
    let mut site = Site::new(4, 1);
    site.failures(&["a", "b", "c"]);
    site.simulation.run_for(30 * MINUTE);
    assert_eq!(site.failures(&["a", "a"]), 1);
    site.template = pod(1).ends("", "0");
    assert_eq!((site.failures(&["b"]), site.scopes()), (0, vec!["a".into()]));
}

#[test]
fn a_second_namespace_that_fails_the_trial_renews_it_for_everyone() {
    let mut site = Site::new(4, 1);
    site.failures(&["a", "b", "c"]);
    site.simulation.run_for(30 * MINUTE);
    assert_eq!(site.failures(&["a", "b", "c", "d"]), 2);
}

#[test]
fn a_pod_that_never_starts_does_not_keep_the_trial() {
    let mut site = Site::new(4, 1);
    site.failures(&["a", "b", "c"]);
    site.simulation.run_for(30 * MINUTE);
    add_pod(&mut site.simulation, "stuck", pod(1).ends("", "ImagePullBackOff"));
    site.simulation.run_for(6 * MINUTE);
    site.template = pod(1).ends("", "0");
    assert_eq!((site.failures(&["b"]), site.scopes().len()), (0, 0));
}

#[test]
fn a_quarantine_is_lifted_when_its_node_becomes_the_last() {
    let mut site = Site::new(2, 1);
    site.failures(&["a"; 3]);
    site.simulation.store.delete(&Target::of(Kind::Node, &node("n1", &[])));
    site.simulation.run_for(5000);
    assert_eq!((site.events("NodeQuarantined"), site.scopes().len()), (1, 0));
}

#[test]
fn one_application_does_not_spend_its_retries_on_the_only_node_that_has_room() {
    let mut site = Site::new(8, 1);
    let template = pod(2).ends("node=n0", "1").pretends("run-for", "10m");
    let spec = json!({"asks": [workers(50, template, json!({"retries": 5}))]});
    let job = create(&mut site.simulation, Kind::Application, "a", "wide", spec);
    site.simulation.run_for(60 * MINUTE);
    assert_eq!(status(&site.simulation, &job)["phase"], "Succeeded");
}
