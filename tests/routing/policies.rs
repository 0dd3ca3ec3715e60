use std::collections::BTreeMap;

use bobbin::engine::{Kind, Target, Verb};
use bobbin::simulator::node;

use super::world::*;

fn job(cpu: u32) -> Value {
    json!({"queue": "root.a", "asks": [ask(1, json!({"cpu": cpu.to_string()}), "")]})
}

fn with(mut spec: Value, more: Value) -> Value {
    json_patch::merge(&mut spec, &more);
    spec
}

fn three() -> World {
    World::new(0, &[("x", 1), ("y", 1), ("z", 1)])
}

impl World {
    fn policy(&mut self, path: &str, kind: &str, weights: &[(&str, u32)]) {
        let members: Vec<Value> =
            weights.iter().map(|(name, weight)| json!({"name": name, "weight": weight})).collect();
        create(&mut self.hub, Kind::Policy, path, json!({"type": kind, "members": members}));
        self.run_for(1000);
    }

    /// Submits them all at once, and counts their homes.
    fn homes(&mut self, count: u32, spec: Value) -> Vec<(String, u32)> {
        let names: Vec<String> =
            (0..count).map(|number| format!("job-{}-{number}", self.hub.revision)).collect();
        names.iter().for_each(|name| drop(create(&mut self.hub, Kind::Application, name, spec.clone())));
        self.run_for(5000 + 50 * u64::from(count));
        let mut homes = BTreeMap::new();
        for name in names {
            *homes
                .entry(self.status(Kind::Application, &name)["cluster"].as_str().unwrap_or("none").into())
                .or_default() += 1;
        }
        homes.into_iter().collect()
    }

    #[track_caller]
    fn sends(&mut self, spec: Value, expected: &[(&str, u32)]) {
        let homes = self.homes(expected.iter().map(|(_, count)| count).sum(), spec);
        assert_eq!(Vec::from_iter(homes.iter().map(|(name, count)| (name.as_str(), *count))), expected);
    }

    fn outcome(&mut self, name: &str, spec: Value) -> Value {
        create(&mut self.hub, Kind::Application, name, spec);
        self.run_for(5000);
        self.status(Kind::Application, name)
    }

    fn add(&mut self, member: &str, kind: Kind, name: &str, spec: Value) {
        create(self.member(member), kind, name, spec);
        self.run_for(3000);
    }
}

#[test]
fn a_burst_is_spread_by_room_though_no_status_shows_it_yet() {
    World::new(0, &[("x", 1), ("y", 3)]).sends(job(1), &[("x", 4), ("y", 12)]);
}

#[test]
fn a_backlog_is_shared_in_proportion_to_size() {
    World::new(0, &[("x", 1), ("y", 3)]).sends(job(1), &[("x", 12), ("y", 36)]);
}

#[test]
fn load_counts_the_scarcest_resource() {
    let mut world = World::new(0, &[("x", 3), ("y", 1)]);
    world.add(
        "x",
        Kind::Application,
        "hog",
        json!({"queue": "a", "asks": [ask(3, json!({"memory": "15Gi"}), "")]}),
    );
    world.sends(
        json!({"queue": "a", "asks": [ask(1, json!({"cpu": "1", "memory": "4Gi"}), "")]}),
        &[("y", 3)],
    );
    world.sends(job(1), &[("x", 3)]);
}

#[test]
fn load_counts_the_queues_own_maximum_and_a_guarantee_that_others_have_borrowed() {
    let mut world = World::new(0, &[("x", 4), ("y", 2)]);
    world.add("x", Kind::Queue, "root.b", json!({"maxCapacity": {"resources": {"cpu": "1"}}}));
    world.add("y", Kind::Queue, "root.b", json!({}));
    world.add(
        "y",
        Kind::Application,
        "borrower",
        json!({"queue": "a", "asks": [ask(8, json!({"cpu": "1"}), "")]}),
    );
    world.sends(with(job(1), json!({"queue": "b"})), &[("y", 3)]);
}

#[test]
fn uniform_and_weighted_choices_come_in_proportion() {
    for (kind, shares) in [("Uniform", [100, 100]), ("Weighted", [50, 150])] {
        let mut world = three();
        world.policy("root", kind, &[("x", 1), ("y", 3), ("z", 0)]);
        let homes = world.homes(200, json!({"queue": "a"}));
        assert!(
            homes.len() == 2
                && homes.iter().zip(shares).all(|((_, count), share)| count.abs_diff(share) < 20),
            "{homes:?}"
        );
    }
}

#[test]
fn priority_takes_the_heaviest_member_that_is_open() {
    let mut world = three();
    world.policy("root", "Priority", &[("x", 1), ("y", 3), ("z", 2)]);
    world.sends(job(4), &[("y", 3)]);
    world.edit(Kind::Member, "y", json!({"state": "Stopped"}));
    world.sends(job(4), &[("z", 3)]);
    world.cut_off.insert("z");
    world.sends(job(4), &[("x", 3)]);
}

#[test]
fn hash_keeps_a_queue_in_one_member_even_when_another_leaves() {
    let mut world = three();
    world.policy("root", "Hash", &[]);
    let [(home, 9)] = &world.homes(9, job(1))[..] else { panic!("they are spread") };
    for other in ["x", "y", "z"].into_iter().filter(|other| other != home) {
        world.edit(Kind::Member, other, json!({"state": "Stopped"}));
        world.sends(job(1), &[(home, 2)]);
    }
}

#[test]
fn locality_goes_to_the_nodes_then_the_racks_and_a_strict_one_does_under_any_policy() {
    let near = |locality: Value| json!({"queue": "a", "asks": [with(ask(1, json!({}), ""), json!({"locality": locality}))]});
    let mut world = three();
    world.sends(near(json!({"nodes": [{"name": "z1"}], "relax": "Node"})), &[("z", 5)]);
    world.sends(near(json!({"racks": [{"name": "x"}], "relax": "Rack"})), &[("x", 5)]);
    world.policy("root", "Locality", &[]);
    world.sends(near(json!({"nodes": [{"name": "y1"}], "racks": [{"name": "x"}]})), &[("y", 5)]);
    world.sends(near(json!({"nodes": [{"name": "gone"}], "racks": [{"name": "x"}]})), &[("x", 5)]);
    assert_eq!(world.homes(30, near(json!({}))).len(), 3);
}

#[test]
fn the_nearest_ancestors_policy_applies_whatever_the_queue_is_called() {
    let mut world = three();
    world.add(
        "x",
        Kind::Config,
        "default",
        json!({"placementRules": [{"name": "placed", "queue": "root.a"}]}),
    );
    world.policy("root", "Reject", &[]);
    assert_eq!(world.outcome("first", job(1))["reason"], "Rejected");
    world.policy("root.a", "Priority", &[("x", 1)]);
    world.sends(with(job(1), json!({"queue": "a"})), &[("x", 1)]);
    assert_eq!(world.outcome("placed", json!({}))["cluster"], "x");
}

#[test]
fn members_that_lack_the_queue_partition_or_namespace_are_passed_over_and_named() {
    let mut world = three();
    world.member("x").delete(&target(Kind::Namespace, "default"));
    ["x", "y"]
        .iter()
        .for_each(|name| world.add(name, Kind::Queue, "root.ml", json!({"partitions": [{"name": "gpu"}]})));
    let status = world.outcome("job", with(job(1), json!({"queue": "ml", "partition": "gpu"})));
    let why =
        "x: it has no namespace default. y: it has no partition gpu for root.ml. z: it has no leaf queue ml.";
    assert_eq!(
        [&status["reason"], &status["message"]],
        ["NoMemberFits", &format!("No member can take it. {why}")]
    );
    let node = node("g1", &[("bobbin.dev/partition", "gpu")]);
    world.member("y").execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
    world.run_for(8000);
    assert_eq!(world.status(Kind::Application, "job")["phase"], "Running");
}

#[test]
fn refusals_are_kept_and_end_it_at_the_limit() {
    let mut world = three();
    world.policy("root", "Priority", &[("x", 3), ("y", 2), ("z", 1)]);
    world.refusing.extend(["x", "y"]);
    let status = world.outcome("third", job(1));
    assert_eq!(
        [&status["cluster"], &status["routing"]["setbacks"][1]["message"]],
        ["z", "over the quota of y"]
    );
    world.edit(Kind::Policy, "root", json!({"maxRefusals": 2}));
    let status = world.outcome("never", job(1));
    assert_eq!([&status["phase"], &status["reason"]], ["Failed", "Unroutable"]);
    assert!(status["message"].as_str().unwrap().contains("x: it refused: over the quota of x."), "{status}");
}

#[test]
fn a_full_queue_is_a_refusal() {
    let mut world = three();
    world.policy("root", "Priority", &[("x", 2), ("y", 1)]);
    world
        .member("x")
        .execute(&target(Kind::Queue, "root.a"), &Verb::MergePatch(json!({"spec": {"maxApplications": 2}})));
    world.sends(job(1), &[("x", 2), ("y", 3)]);
    assert_eq!(world.member("x").list(Kind::Application).count(), 2);
}

#[test]
fn a_member_whose_operator_is_down_costs_one_wait_and_is_no_refusal() {
    let mut world = three();
    world.policy("root", "Priority", &[("x", 2), ("y", 1)]);
    world.members.get_mut("x").unwrap().kill_operator();
    assert_eq!(world.outcome("first", job(1))["cluster"], Value::Null);
    world.run_for(10_000);
    let status = world.status(Kind::Application, "first");
    assert_eq!(
        (&status["cluster"], &status["routing"]["setbacks"][0]["refused"]),
        (&json!("y"), &json!(false))
    );
    assert_eq!(world.status(Kind::Member, "x")["conditions"][0]["reason"], "Unresponsive");
    world.sends(job(1), &[("y", 2)]);
    assert_eq!(world.member("x").list(Kind::Application).count(), 0);
}

#[test]
fn what_has_no_home_can_be_killed_suspended_and_outlived_and_waiting_counts_towards_a_lifetime() {
    let mut world = three();
    assert_eq!(world.outcome("killed", json!({"kill": true}))["phase"], "Killed");
    assert_eq!(
        world.outcome("brief", json!({"queue": "nowhere", "lifetime": "3s"}))["reason"],
        "LifetimeExceeded"
    );
    assert_eq!(
        world.outcome("late", with(job(1), json!({"suspend": true, "lifetime": "15s"})))["reason"],
        "Suspended"
    );
    world.edit(Kind::Application, "late", json!({"suspend": false}));
    world.run_for(8000);
    assert_eq!(world.status(Kind::Application, "late")["phase"], "Running");
    world.run_for(4000);
    assert_eq!(world.status(Kind::Application, "late")["reason"], "LifetimeExceeded");
}

#[test]
fn a_spec_that_is_nested_too_deep_waits_and_holds_up_nobody() {
    let (mut world, deep) = (three(), (0..200).fold(json!(0), |inner, _| json!([inner])));
    let spec = json!({"queue": "a", "master": {"template": {"deep": deep}}});
    assert_eq!(world.outcome("deep", spec)["reason"], "Unsupported");
    assert_eq!(world.outcome("next", job(1))["phase"], "Running");
}

#[test]
fn an_operator_never_runs_what_a_router_has_given_a_home() {
    let mut world = three();
    world.outcome("job", job(1));
    let routed = world.hub.get(&target(Kind::Application, "job")).unwrap().clone();
    let mut former_hub = World::new(1, &[("x", 1)]);
    former_hub.member("x").execute(&target(Kind::Application, "job"), &Verb::Create(routed));
    former_hub.add("x", Kind::Application, "own", job(1));
    assert_eq!(former_hub.member("x").list(Kind::Pod).count(), 1);
}

#[test]
fn a_member_with_no_node_that_could_hold_it_is_the_last_choice() {
    let mut world = World::new(0, &[("x", 5), ("y", 0)]);
    let mut large = node("large", &[]);
    large["status"]["allocatable"]["cpu"] = "6".into();
    world.member("y").execute(&Target::of(Kind::Node, &large), &Verb::Create(large));
    world.run_for(3000);
    world.sends(job(5), &[("y", 2)]);
    world.sends(job(7), &[("x", 1)]);
}

#[test]
fn a_members_nodes_and_profiles_are_read_as_its_operator_reads_them() {
    let mut world = World::new(0, &[("x", 5), ("y", 0)]);
    for (member, labels) in [("x", [("other", "")]), ("y", [("bobbin.dev/partition", "")])] {
        let mut large = node("large", &labels);
        large["status"]["allocatable"]["cpu"] = "6".into();
        world.member(member).execute(&Target::of(Kind::Node, &large), &Verb::Create(large));
    }
    let profiles = json!([{"name": "huge", "resources": {"cpu": "50"}}]);
    let leaves_out_large = json!({"profiles": profiles, "nodeSelector": {"kubernetes.io/hostname": "n1"}});
    world.add("x", Kind::Config, "default", leaves_out_large);
    world.add("y", Kind::Config, "default", json!({"profiles": profiles}));
    let mut spec = job(5);
    spec["asks"][0]["profile"] = "huge".into();
    world.sends(spec, &[("y", 3)]);
}

#[test]
fn a_refusal_is_not_the_end_while_another_member_is_only_stopped() {
    let mut world = World::new(0, &[("x", 1), ("y", 1)]);
    world.refusing.insert("x");
    world.edit(Kind::Member, "y", json!({"state": "Stopped"}));
    assert_eq!(world.outcome("job", job(1))["reason"], "NoMemberFits");
    world.edit(Kind::Member, "y", json!({"state": "Running"}));
    world.run_for(5000);
    assert_eq!(world.status(Kind::Application, "job")["cluster"], "y");
}

#[test]
fn an_edit_that_the_home_refuses_is_shown_and_does_not_stand_in_the_way_of_a_kill() {
    let mut world = three();
    world.outcome("job", job(1));
    world.edit(Kind::Application, "job", json!({"priority": FORBIDDEN_PRIORITY}));
    world.run_for(3000);
    assert_eq!(world.status(Kind::Application, "job")["reason"], "EditRefused");
    world.edit(Kind::Application, "job", json!({"kill": true}));
    world.run_for(15_000);
    assert_eq!(world.status(Kind::Application, "job")["reason"], "Killed");
}

#[test]
fn a_finalizer_that_a_replace_takes_off_is_put_back() {
    let (mut world, job_at_hub) = (three(), target(Kind::Application, "job"));
    world.outcome("job", job(1));
    world.hub.execute(&job_at_hub, &Verb::MergePatch(json!({"metadata": {"finalizers": null}})));
    world.run_for(1000);
    assert_eq!(world.hub.get(&job_at_hub).unwrap()["metadata"]["finalizers"], json!(["bobbin.dev/copy"]));
}
