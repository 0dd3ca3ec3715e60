//! Floors that are not met for minutes.

use bobbin::engine::{Key, Kind};
use bobbin::simulator::Simulation;

use super::{MINUTE, add_pod, live_pods, simulation, status};
use crate::support::*;

fn status_of<'a>(simulation: &'a Simulation, pod: &str) -> &'a Value {
    status(simulation, &Key::new("default", pod).of(Kind::Pod))
}

#[test]
fn a_gang_that_gains_no_pod_for_a_minute_says_that_its_floor_may_be_too_large() {
    let mut simulation = simulation(json!({}));
    for name in ["p1", "p2"] {
        add_pod(&mut simulation, name, pod(1).in_group("few").annotated("bobbin.dev/min-count", "3"));
    }
    simulation.run_for(2 * MINUTE);
    let message = text(&status_of(&simulation, "p1")["conditions"][0]["message"]);
    assert!(
        message.contains("It has 2, and has gained none for a minute: the floor may be larger"),
        "{message}"
    );
}

#[test]
fn the_room_of_executors_that_never_come_is_given_back_after_five_minutes() {
    let mut simulation = simulation(json!({}));
    add_pod(&mut simulation, "driver", spark("idle", "driver", pod(1)).with_task_groups(&spark_floors(7, 1)));
    simulation.run_for(MINUTE);
    add_pod(&mut simulation, "other", pod(1));
    for (wait, phase) in [(3 * MINUTE, "Pending"), (2 * MINUTE, "Running")] {
        simulation.run_for(wait);
        assert_eq!(status_of(&simulation, "other")["phase"], phase);
    }
    assert_eq!(live_pods(&simulation), 2);
}

#[test]
fn a_whole_task_group_that_has_long_run_without_the_others_is_left_running() {
    let mut simulation = simulation(json!({}));
    simulation.run_for(MINUTE);
    simulation.kill_operator();
    let floors = json!([{"name": "a", "minMember": 1}, {"name": "b", "minMember": 1}]);
    let member = |cpu, role| pod(cpu).in_group("old").with_task_groups(&floors).in_task_group(role);
    add_pod(&mut simulation, "runs", member(1, "a").with(json!({"nodeName": "n1"})));
    add_pod(&mut simulation, "waits", member(9, "b"));
    simulation.run_for(11 * MINUTE);
    simulation.start_operator();
    simulation.run_for(MINUTE);
    assert_eq!(status_of(&simulation, "runs")["phase"], "Running");
}

#[test]
fn what_minimum_resources_overstate_is_given_back_soon_after_the_executors_have_come() {
    let (c, kind) = (cluster(1), Kind::PluginsGroup);
    c.add_on(kind, "job", json!({"minMember": 1, "minResources": {"cpu": "4"}}));
    c.pod("driver", spark("job", "driver", pod(1)).in_pod_group(kind, "job"));
    c.node_of("driver");
    c.run("other", "default", plain(2));
    c.stays(|| c.settles("other", 0, "NoNodeFits"));
    c.pod("executor", spark("job", "executor", pod(1)).in_pod_group(kind, "job"));
    c.node_of("executor");
    c.delete(Kind::Pod, "executor");
    c.edit(Kind::Ask, "other-w", json!({"count": 3}));
    c.settles("other", 3, "");
}
