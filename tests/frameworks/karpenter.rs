//! Karpenter decides which nodes to add and remove. The tests only say that each new one is ready, as its kubelet would.

use bobbin::engine::Kind;

use super::kubeconfig;
use crate::edge::{kubectl, run};
use crate::peers::Peer;
use crate::support::*;

/// A pool of nodes of 4 cpu for `default`, and another for the partition `x`. Each node has room for three containers of 1 cpu.
struct Pools<'a> {
    c: &'a Cluster,
    _karpenter: Peer,
}

impl<'a> Pools<'a> {
    fn start(c: &'a Cluster) -> Self {
        let karpenter = Peer::karpenter(kubeconfig());
        let class = json!({"apiVersion": "karpenter.kwok.sh/v1alpha1", "kind": "KWOKNodeClass", "metadata": {"name": "default"}});
        let pool = |name: &str, labels: Value| {
            let wanted = [("karpenter.kwok.sh/instance-cpu", "4"), ("kubernetes.io/os", "linux")];
            let requirements =
                wanted.map(|(key, value)| json!({"key": key, "operator": "In", "values": [value]}));
            let node = json!({"requirements": requirements, "nodeClassRef": {"group": "karpenter.kwok.sh", "kind": "KWOKNodeClass", "name": "default"}});
            let disruption = json!({"consolidationPolicy": "WhenEmpty", "consolidateAfter": "1s", "budgets": [{"nodes": "100%"}]});
            // Karpenter tries the heavier pool first, which is the wrong one for a pod that does not say.
            let spec = json!({"weight": if name == "x" { 10 } else { 1 }, "disruption": disruption, "template": {"metadata": {"labels": labels}, "spec": node}});
            json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": spec})
        };
        for object in [class, pool("default", json!({})), pool("x", json!({"bobbin.dev/partition": "x"}))] {
            run(c, "kubectl", "apply -f -", &object.to_string()).unwrap();
        }
        Self { c, _karpenter: karpenter }
    }

    /// The pool of each node that Karpenter has added.
    fn nodes(&self) -> Vec<String> {
        let pool = |node: Value| {
            let pool = node["metadata"]["labels"]["karpenter.sh/nodepool"].as_str()?;
            if node["status"]["conditions"].is_null() {
                self.c.set_ready(&text(&node["metadata"]["name"]), "True");
            }
            Some(pool.to_owned())
        };
        self.c.list(Kind::Node).into_iter().filter_map(pool).collect()
    }

    #[track_caller]
    fn come_to(&self, expected: &[&str]) {
        self.c.until(expected, || self.nodes(), |nodes| nodes == expected);
    }
}

impl Drop for Pools<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            kubectl(self.c, "delete nodepools,nodeclaims --all --timeout=120s");
        }
    }
}

#[test]
#[ignore = "`make frameworks` runs it"]
fn the_default_pool_grows_though_another_partition_has_room_and_shrinks_when_the_work_ends() {
    let c = cluster(0);
    c.partition("x", 1);
    let pools = Pools::start(&c);
    c.run("job", "default", workers(5, pod(1), json!({"minCount": 5})));
    pools.come_to(&["default"; 2]);
    c.settles("job", 5, "");
    c.delete(Kind::Application, "job");
    pools.come_to(&[]);
}

#[test]
#[ignore = "`make frameworks` runs it"]
fn a_partition_grows_for_plain_pods_only_as_far_as_their_queue_may_use_it() {
    let c = cluster(0);
    let share =
        json!({"name": "x", "capacity": {"percent": 100}, "maxCapacity": {"resources": {"cpu": "5"}}});
    c.queue("root.a", json!({"partitions": [share]}));
    let pools = Pools::start(&c);
    let member =
        pod(1).in_group("job").in_queue("a").with(json!({"nodeSelector": {"bobbin.dev/partition": "x"}}));
    (0..20).for_each(|at| c.pod(&format!("p{at}"), member.clone()));
    pools.come_to(&["x"; 2]);
    c.settles("job", 5, "QueueLimit");
    c.stays(|| pools.come_to(&["x"; 2]));
    c.edit(Kind::Application, "job", json!({"kill": true}));
}
