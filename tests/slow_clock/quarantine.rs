//! Bad nodes among many, and among several namespaces.

use bobbin::engine::{Kind, Target, Verb};
use bobbin::simulator::{Simulation, node};

use super::{MINUTE, create, status};
use crate::support::*;

/// Nodes n0, n1 and so on. Work fails on the first few, which are small and so are chosen first.
struct Site {
    simulation: Simulation,
    template: Template,
    submitted: u32,
}

impl Site {
    fn new(nodes: u32, bad: u32) -> Self {
        let (mut simulation, mut template) = (Simulation::new(0), pod(1));
        for number in 0..nodes {
            let mut node = node(&format!("n{number}"), &[]);
            if number < bad {
                node["status"]["allocatable"]["cpu"] = "2".into();
                template = template.ends(&format!("node=n{number}"), "1");
            }
            simulation.store.execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
        }
        Self { simulation, template: template.ends("", "0"), submitted: 0 }
    }

    /// Submits a job from each namespace in turn, a few seconds apart, and gives how many failed.
    fn failures(&mut self, namespaces: &[&str]) -> usize {
        let fails = |namespace: &&&str| {
            self.submitted += 1;
            let spec = json!({"asks": [workers(1, self.template.clone(), json!({}))]});
            let job = create(
                &mut self.simulation,
                Kind::Application,
                namespace,
                &format!("j{}", self.submitted),
                spec,
            );
            self.simulation.run_for(5000);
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
