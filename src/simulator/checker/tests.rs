//! Each check can fail: these play an operator that breaks one promise.

use serde_json::{Value, json};

use super::{Author, Checker};
use crate::model::{Key, Kind, Target, Verb};
use crate::scheduler::Millis;
use crate::simulator::{START, Store, node};

const GPU: &str = "nvidia.com/gpu";

struct Play {
    store: Store,
    checker: Checker,
}

fn target(kind: Kind, name: &str) -> Target {
    Key::new(if kind.is_namespaced() { "default" } else { "" }, name).of(kind)
}

fn template(requests: Value) -> Value {
    json!({"spec": {"schedulerName": "bobbin", "containers": [{"name": "main", "resources": {"requests": requests}}]}})
}

fn cpu(count: u32) -> Value {
    json!({"cpu": count.to_string()})
}

fn merged(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

fn percent(percent: u32) -> Value {
    json!({"maxCapacity": {"percent": percent}})
}

fn at_most(resources: Value) -> Value {
    json!({"maxCapacity": {"resources": resources}})
}

#[track_caller]
fn finds(outcome: anyhow::Result<()>, ending: &str) {
    let finding = outcome.expect_err("nothing was found").to_string();
    assert!(finding.ends_with(ending), "{finding}");
}

impl Play {
    /// Nodes n1 and n2, and x1 in partition x, each of 4 cpu, 16Gi and 2 GPUs. The application `job` is in root.a.b.
    fn new(parent: Value, leaf: Value) -> Self {
        let mut play = Self { store: Store::default(), checker: Checker::default() };
        play.store.now = START;
        for (name, partition) in [("n1", ""), ("n2", ""), ("x1", "x")] {
            let gpus = json!({"status": {"allocatable": {GPU: "2"}}});
            play.put(Kind::Node, name, merged(node(name, &[("bobbin.dev/partition", partition)]), gpus));
        }
        play.put(Kind::Queue, "root.a", json!({"spec": parent}));
        play.put(Kind::Queue, "root.a.b", json!({"spec": leaf}));
        play.put(Kind::Application, "job", json!({"spec": {"queue": "b"}, "status": {"queue": "root.a.b"}}));
        play.ask(json!({"count": 4}), json!({}));
        play.wait(60_000).unwrap();
        play
    }

    fn unlimited() -> Self {
        Self::new(json!({}), json!({}))
    }

    fn write(&mut self, author: Author, kind: Kind, name: &str, object: Value) -> anyhow::Result<()> {
        let target = target(kind, name);
        let object = merged(object, json!({"metadata": {"name": name, "namespace": target.key.namespace}}));
        let exists = self.store.get(&target).is_some();
        self.store.execute(&target, &if exists { Verb::MergePatch(object) } else { Verb::Create(object) });
        let changes = std::mem::take(&mut self.store.changes);
        changes.iter().try_for_each(|change| self.checker.check(&self.store, change, author))
    }

    fn put(&mut self, kind: Kind, name: &str, object: Value) {
        self.write(Author::Other, kind, name, object).unwrap();
    }

    fn owned_by(&self, kind: Kind, name: &str) -> Value {
        let uid = &self.store.get(&target(kind, name)).unwrap()["metadata"]["uid"];
        json!([{"apiVersion": kind.api_version(), "kind": kind.name(), "name": name, "uid": uid}])
    }

    /// Edits the application's inline ask.
    fn ask(&mut self, spec: Value, status: Value) {
        let owners = self.owned_by(Kind::Application, "job");
        let metadata = json!({"ownerReferences": owners, "annotations": {"bobbin.dev/passed-on": "{}"}});
        let spec = merged(json!({"application": "job"}), spec);
        self.put(Kind::Ask, "w", json!({"metadata": metadata, "spec": spec, "status": status}));
    }

    fn grant(&mut self, index: u32, node: &str, requests: Value) -> anyhow::Result<()> {
        let metadata = json!({
            "ownerReferences": self.owned_by(Kind::Ask, "w"),
            "labels": {"bobbin.dev/application": "job", "bobbin.dev/index": index.to_string()},
            "annotations": {"bobbin.dev/containers": "main"},
        });
        let pod = merged(template(requests), json!({"metadata": metadata, "spec": {"nodeName": node}}));
        self.write(Author::Operator, Kind::Pod, &format!("w-{index}"), pod)
    }

    fn plain_pod(&mut self, name: &str, metadata: Value) {
        self.put(Kind::Pod, name, merged(template(cpu(1)), json!({"metadata": metadata})));
    }

    fn bind(&mut self, pod: &str, node: &str) -> anyhow::Result<()> {
        self.write(Author::Operator, Kind::Pod, pod, json!({"spec": {"nodeName": node}}))
    }

    fn foreign_pod(&mut self, node: &str, requests: Value) {
        let spec = json!({"spec": {"schedulerName": "other", "nodeName": node}});
        self.put(Kind::Pod, &format!("on-{node}"), merged(template(requests), spec));
    }

    fn wait(&mut self, duration: Millis) -> anyhow::Result<()> {
        let findings = self.checker.check_wait(&self.store, self.store.now + duration);
        self.store.now += duration;
        anyhow::ensure!(findings.is_empty(), findings.join("; "));
        Ok(())
    }

    fn gang_waits(&mut self, count: u32, template: Value) -> anyhow::Result<()> {
        let spec = json!({"count": count, "minCount": count, "template": template});
        self.ask(spec, json!({"reason": "GangWait", "pending": count}));
        self.wait(60_000)
    }
}

#[test]
fn a_node_can_be_overfilled_with_any_resource() {
    for (resource, half) in [("cpu", "2"), ("memory", "8Gi"), (GPU, "1")] {
        let mut play = Play::unlimited();
        (0..2).for_each(|index| play.grant(index, "n1", json!({resource: half})).unwrap());
        finds(play.grant(2, "n1", json!({resource: "1"})), &format!("overfills its node with {resource}"));
    }
}

#[test]
fn every_kind_of_maximum_can_be_passed() {
    for (parent, leaf, allowed, passed) in [
        (
            json!({}),
            at_most(json!({"memory": "1Gi"})),
            json!({"memory": "1Gi"}),
            "root.a.b past its maximum of memory",
        ),
        (
            at_most(json!({GPU: "1"})),
            json!({}),
            json!({GPU: "1"}),
            "root.a past its maximum of nvidia.com/gpu",
        ),
        (json!({}), percent(25), cpu(2), "root.a.b past its maximum of cpu"),
        (percent(50), percent(25), cpu(1), "root.a.b past its maximum of cpu"),
        (at_most(cpu(6)), percent(50), cpu(3), "root.a.b past its maximum of cpu"),
    ] {
        let mut play = Play::new(parent, leaf);
        let resource = allowed.as_object().unwrap().keys().next().unwrap().clone();
        play.grant(0, "n1", allowed).unwrap();
        finds(play.grant(1, "n2", json!({resource: "1m"})), &format!("{passed} in partition default"));
    }
}

#[test]
fn a_percentage_is_of_the_ready_nodes_less_other_schedulers_pods() {
    let mut play = Play::new(json!({}), percent(50));
    play.put(Kind::Node, "n2", json!({"status": {"conditions": []}}));
    play.foreign_pod("n1", cpu(2));
    play.wait(3000).unwrap();
    play.grant(0, "n1", cpu(1)).unwrap();
    finds(play.grant(1, "n1", json!({"cpu": "1m"})), "maximum of cpu in partition default");
}

#[test]
fn each_partition_has_its_own_maximum_and_a_borrower_is_held_to_its_ancestors() {
    let mut play =
        Play::new(json!({"partitions": [merged(percent(50), json!({"name": "x"}))]}), at_most(cpu(1)));
    play.grant(0, "n1", cpu(1)).unwrap();
    play.grant(1, "x1", cpu(2)).unwrap();
    finds(play.grant(2, "x1", cpu(1)), "root.a past its maximum of cpu in partition x");
}

#[test]
fn plain_pods_and_growth_count_against_a_maximum() {
    let mut play = Play::new(json!({}), at_most(cpu(2)));
    play.plain_pod("lone", json!({"labels": {"bobbin.dev/queue": "b"}}));
    for name in ["first", "second"] {
        play.plain_pod(name, json!({"labels": {"bobbin.dev/application": "job"}}));
    }
    ["lone", "first"].iter().for_each(|name| play.bind(name, "n1").unwrap());
    finds(play.bind("second", "n2"), "maximum of cpu in partition default");

    let mut play = Play::new(json!({}), at_most(cpu(2)));
    play.grant(0, "n1", cpu(2)).unwrap();
    finds(play.grant(0, "n1", cpu(3)), "maximum of cpu in partition default");
}

#[test]
fn a_lowered_maximum_binds_at_its_old_value_for_only_as_long_as_the_leader_may_be_behind() {
    for (stall, wait, is_behind) in
        [(0, 1000, true), (0, 3000, false), (10_000, 9000, true), (10_000, 13_000, false)]
    {
        let mut play = Play::new(json!({}), at_most(cpu(2)));
        play.put(Kind::Queue, "root.a.b", json!({"spec": at_most(cpu(1))}));
        if stall > 0 {
            play.checker.note_fault(play.store.now, stall);
        }
        play.wait(wait).unwrap();
        assert_eq!(play.grant(0, "n1", cpu(2)).is_ok(), is_behind, "{wait} ms into a stall of {stall}");
        finds(play.grant(1, "n2", cpu(1)), "maximum of cpu in partition default");
    }
}

#[test]
fn a_new_leader_has_no_excuse_for_an_old_maximum() {
    let mut play = Play::new(json!({}), at_most(cpu(2)));
    play.checker.note_fault(play.store.now, 20_000);
    play.put(Kind::Queue, "root.a.b", json!({"spec": at_most(cpu(1))}));
    play.checker.note_takeover(play.store.now + 1);
    play.wait(100).unwrap();
    finds(play.grant(0, "n1", cpu(2)), "maximum of cpu in partition default");
}

#[test]
fn usage_can_be_out_by_one_second() {
    let reports = |seconds: u32| {
        let mut play = Play::unlimited();
        play.grant(0, "n1", cpu(2)).unwrap();
        play.store.now += 10_000;
        let ended = json!({"name": "main", "state": {"terminated": {"exitCode": 0}}});
        play.put(Kind::Pod, "w-0", json!({"status": {"phase": "Succeeded", "containerStatuses": [ended]}}));
        play.put(Kind::Application, "job", json!({"status": {"resourceSeconds": {"cpu": seconds}}}));
        play.checker.usage.findings(&play.store)
    };
    assert_eq!(
        [20, 19].map(reports),
        [vec![], vec!["BatchApplication default/job shows 19 cpu-seconds, and has used 20"]]
    );
}

#[test]
fn a_wait_can_go_uncounted() {
    let mut play = Play::unlimited();
    let waiting =
        json!({"observedGeneration": 1, "conditions": [{"type": "Waiting", "reason": "QueueLimit"}]});
    play.put(Kind::Application, "late", json!({"spec": {}, "status": waiting}));
    play.store.now += 60_000;
    play.put(Kind::Application, "late", json!({"status": {"conditions": null}}));
    finds(play.wait(60_000), "shows 0 s of QueueLimit, and waited 60000 ms");
}

#[test]
fn a_gang_of_any_kind_can_be_left_half_made() {
    let mut play = Play::unlimited();
    play.ask(json!({"minCount": 3}), json!({"pending": 2}));
    play.wait(3000).unwrap();
    (0..2).for_each(|index| play.grant(index, "n1", cpu(1)).unwrap());
    finds(play.wait(3000), "a gang is left half made, 1 short");

    let mut play = Play::unlimited();
    play.put(Kind::Application, "job", json!({"spec": {"gang": true, "master": {}}}));
    (0..4).for_each(|index| play.grant(index, "n1", cpu(1)).unwrap());
    finds(play.wait(3000), "a gang is left half made, 1 short");

    let mut play = Play::unlimited();
    let member =
        json!({"labels": {"bobbin.dev/application": "job"}, "annotations": {"bobbin.dev/min-count": "2"}});
    ["first", "second"].iter().for_each(|name| play.plain_pod(name, member.clone()));
    play.bind("first", "n1").unwrap();
    finds(play.wait(3000), "a gang of plain pods is left half made, 1 short");
}

#[test]
fn after_a_takeover_a_half_made_gang_has_time_to_be_completed_or_rolled_back() {
    let half_made = || {
        let mut play = Play::unlimited();
        play.ask(json!({"count": 2, "minCount": 2}), json!({"pending": 1}));
        play.grant(0, "n1", cpu(1)).unwrap();
        play.checker.note_takeover(play.store.now);
        play.wait(10_000).unwrap();
        play
    };
    let [mut completed, mut rolled_back, mut left] = [(); 3].map(|()| half_made());
    completed.grant(1, "n1", cpu(1)).unwrap();
    completed.wait(60_000).unwrap();
    rolled_back.put(Kind::Pod, "w-0", json!({"status": {"phase": "Failed"}}));
    rolled_back.put(Kind::Application, "job", json!({"status": {"resourceSeconds": {"cpu": 10}}}));
    rolled_back.wait(60_000).unwrap();
    finds(left.wait(10_000), "a gang is left half made after a fault, 1 short");
}

#[test]
fn a_gang_may_wait_only_if_it_does_not_fit() {
    finds(Play::unlimited().gang_waits(4, template(cpu(2))), "waits though it fits");
    Play::unlimited().gang_waits(3, template(cpu(3))).unwrap();
    Play::unlimited().gang_waits(5, template(json!({GPU: "1"}))).unwrap();
    Play::new(percent(75), json!({})).gang_waits(4, template(cpu(2))).unwrap();

    let term =
        json!({"labelSelector": {"matchLabels": {"app": "w"}}, "topologyKey": "kubernetes.io/hostname"});
    let with = |kind: &str| {
        let affinity = json!({kind: {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
        merged(
            template(cpu(2)),
            json!({"metadata": {"labels": {"app": "w"}}, "spec": {"affinity": affinity}}),
        )
    };
    for kind in ["podAffinity", "podAntiAffinity"] {
        finds(Play::unlimited().gang_waits(2, with(kind)), "waits though it fits");
        Play::unlimited().gang_waits(3, with(kind)).unwrap();
    }
}

#[test]
fn room_may_be_held_for_what_does_not_fit_yet_but_not_on_an_idle_cluster() {
    for is_idle in [false, true] {
        let mut play = Play::unlimited();
        if !is_idle {
            play.foreign_pod("n1", cpu(1));
        }
        let spec = json!({"application": "job", "count": 3, "minCount": 3, "template": template(cpu(3))});
        play.put(Kind::Ask, "large", json!({"spec": spec, "status": {"reason": "GangWait", "pending": 3}}));
        assert_eq!(play.gang_waits(2, template(cpu(1))).is_err(), is_idle);
    }
}

#[test]
fn a_claimant_may_await_preemption_only_while_there_is_a_victim() {
    for has_victim in [true, false] {
        let mut play = Play::unlimited();
        let notice = has_victim.then_some("2030-01-01T01:00:00Z");
        play.plain_pod("borrower", json!({"annotations": {"bobbin.dev/preempt-at": notice}}));
        play.bind("borrower", "n1").unwrap();
        play.ask(json!({}), json!({"reason": "AwaitingPreemption", "pending": 4}));
        let outcome = play.wait(60_000);
        if has_victim { outcome.unwrap() } else { finds(outcome, "awaits a preemption that has no victim") }
    }
}

#[test]
fn a_container_has_failed_only_if_the_kubelet_will_not_restart_it() {
    for (policy, is_final) in [("Never", true), ("OnFailure", false)] {
        let mut play = Play::unlimited();
        play.grant(0, "n1", cpu(1)).unwrap();
        let crashed = json!([{"name": "main", "state": {"terminated": {"exitCode": 1}}}]);
        let status = json!({"phase": "Running", "containerStatuses": crashed});
        play.put(Kind::Pod, "w-0", json!({"spec": {"restartPolicy": policy}, "status": status}));
        let record = play.write(Author::Operator, Kind::Ask, "w", json!({"status": {"failedIndexes": "0"}}));
        assert_eq!(record.is_ok(), is_final, "{record:?}");
    }
}

#[test]
fn a_container_can_be_given_a_second_pod_or_one_after_its_end() {
    let mut play = Play::unlimited();
    play.grant(0, "n1", cpu(1)).unwrap();
    let first = play.store.get(&target(Kind::Pod, "w-0")).unwrap().clone();
    finds(play.write(Author::Operator, Kind::Pod, "twin", first), "its container already has a live pod");
    play.ask(json!({}), json!({"succeededIndexes": "1"}));
    finds(play.grant(1, "n1", cpu(1)), "its container's ending is already recorded");
    finds(play.grant(2, "nowhere", cpu(1)), "its node does not exist");
}

#[test]
fn a_record_can_be_false_forgetful_or_late() {
    for (status, finding) in [
        (json!({"succeededIndexes": "2-3"}), "an index that never ran has ended"),
        (json!({"succeededIndexes": null}), "succeededIndexes lost an index"),
        (json!({"retriesUsed": 0}), "retries were forgotten"),
    ] {
        let mut play = Play::unlimited();
        play.ask(json!({}), json!({"succeededIndexes": "3", "retriesUsed": 1}));
        finds(play.write(Author::Operator, Kind::Ask, "w", json!({"status": status})), finding);
    }
    for (status, finding) in [
        (json!({"phase": "Running"}), "its end was undone"),
        (json!({"blacklistedNodes": []}), "its blacklist shrank"),
        (json!({"failedAttempts": 1}), "failedAttempts is 1 after 0 failures"),
    ] {
        let mut play = Play::unlimited();
        let ended =
            json!({"phase": "Failed", "finishedAt": "2030-01-01T00:00:00Z", "blacklistedNodes": ["n1"]});
        play.put(Kind::Application, "job", json!({"status": ended}));
        finds(play.write(Author::Operator, Kind::Application, "job", json!({"status": status})), finding);
    }
    let mut play = Play::unlimited();
    play.grant(0, "n1", cpu(1)).unwrap();
    let deletion = json!({"metadata": {"deletionTimestamp": "2030-01-01T01:00:00Z"}});
    finds(play.write(Author::Operator, Kind::Pod, "w-0", deletion), "deleted before its ending was recorded");
}

#[test]
fn a_required_topology_can_be_broken_and_excuses_a_wait() {
    let in_racks = || {
        let mut play = Play::unlimited();
        for name in ["n1", "n2"] {
            play.put(Kind::Node, name, json!({"metadata": {"labels": {"rack": name}}}));
        }
        play.ask(json!({"topology": {"required": "rack"}}), json!({}));
        play
    };
    let mut play = in_racks();
    (0..2).for_each(|index| play.grant(index, "n1", cpu(1)).unwrap());
    finds(play.grant(2, "n2", cpu(1)), "it has another value of rack than its fellows");
    finds(in_racks().grant(0, "x1", cpu(1)), "its node lacks the label rack");
    finds(in_racks().gang_waits(2, template(cpu(2))), "waits though it fits");
    in_racks().gang_waits(3, template(cpu(2))).unwrap();
}

#[test]
fn a_quarantine_can_be_ignored_or_cover_too_many_nodes() {
    let quarantined = |nodes: &[&str], scope: &str| {
        let (mut play, record) = (Play::unlimited(), json!({scope: "2030-01-01T01:00:00Z"}).to_string());
        for node in nodes {
            play.put(
                Kind::Node,
                node,
                json!({"metadata": {"annotations": {"bobbin.dev/quarantine": record}}}),
            );
        }
        play.wait(3000).unwrap();
        play.grant(0, "n1", cpu(1)).unwrap();
        play.wait(60_000)
    };
    for scope in ["*", "default"] {
        finds(quarantined(&["n1"], scope), "n1");
    }
    quarantined(&["n1"], "another").unwrap();
    finds(quarantined(&["n1", "n2"], "another"), "too much of partition default is quarantined");
}

impl Play {
    /// Makes a pod with a claim of the same name, and gives that the device gpu-0 of n1.
    fn allocate(&mut self, name: &str) -> anyhow::Result<()> {
        let references = json!({"spec": {"resourceClaims": [{"name": "gpu", "resourceClaimName": name}]}});
        self.put(Kind::Pod, name, merged(template(cpu(1)), references));
        let finalizers = json!({"metadata": {"finalizers": [crate::model::CLAIM_FINALIZER]}, "spec": {}});
        self.put(Kind::DeviceClaim, name, finalizers);
        let result = json!({"request": "gpu", "driver": "example.com", "pool": "n1", "device": "gpu-0"});
        let pods =
            json!([{"resource": "pods", "name": name, "uid": self.owned_by(Kind::Pod, name)[0]["uid"]}]);
        self.set_claim(name, json!({"allocation": {"devices": {"results": [result]}}, "reservedFor": pods}))
    }

    fn set_claim(&mut self, name: &str, status: Value) -> anyhow::Result<()> {
        self.store.execute(&target(Kind::DeviceClaim, name), &Verb::PatchStatus(json!({"status": status})));
        let changes = std::mem::take(&mut self.store.changes);
        changes.iter().try_for_each(|change| self.checker.check(&self.store, change, Author::Operator))
    }
}

#[test]
fn a_device_that_is_given_twice_or_leaks_or_is_taken_from_a_running_pod_is_found() {
    let mut play = Play::unlimited();
    play.allocate("first").unwrap();
    assert_eq!(super::devices::leaks(&play.store).len(), 1);
    play.bind("first", "n1").unwrap();
    assert_eq!(super::devices::leaks(&play.store).len(), 0);
    finds(play.allocate("second"), "is given twice");
    let nothing = json!({"allocation": null, "reservedFor": null});
    play.set_claim("second", nothing.clone()).unwrap();
    finds(play.bind("second", "n1"), "is not reserved for it");
    finds(play.set_claim("first", nothing), "taken from a pod that has a node");
}
