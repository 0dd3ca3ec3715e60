//! A hub and two members, all real API servers, with `bobbin router` under the chart's rights.

mod control;
mod history;
mod joining;
mod outages;
mod reads;

use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use bobbin::engine::Kind;
use bobbin::federation::ROUTED_KINDS;
use bobbin::sandbox::Federation;
use bobbin::simulator::node;
use http::Method;

use crate::RUNTIME;
use crate::outages::{Proxy, Replica, bobbin};
use crate::real::{Real, Site};
use crate::support::*;

const MEMBERS: [&str; 2] = ["member-1", "member-2"];

static TURN: Mutex<u32> = Mutex::new(0);
static SANDBOXES: LazyLock<Mutex<Federation>> = LazyLock::new(|| {
    Mutex::new(RUNTIME.block_on(async {
        let mut federation = Federation::start(2).await.unwrap();
        for (member, name) in federation.members.iter_mut().zip(["one", "two"]) {
            member.create(&node(name, &[])).await.unwrap();
            member.start_kubelets();
            member.start_operator().await.unwrap();
        }
        federation
    }))
});

/// Only for the test whose turn it is.
pub fn sandboxes() -> MutexGuard<'static, Federation> {
    SANDBOXES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Each member has one node of 4 cpu, `one` or `two`, and the queues root.a and root.b.
struct Fleet {
    hub: Cluster,
    members: [Cluster; 2],
    /// The router's ways to the hub and to each member.
    to_hub: Proxy,
    to: [Proxy; 2],
}

/// With no member joined and no router.
fn apart() -> Fleet {
    let mut turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    *turn += 1;
    let (last, namespace, turn) = (format!("test-{}", *turn - 1), format!("test-{turn}"), Rc::new(turn));
    let [hub, one, two] = [Site::Hub, Site::Member(0), Site::Member(1)].map(|site| {
        let mut real = Real { namespace: namespace.clone(), site, turn: turn.clone() };
        real.remove_all(&[Kind::Member, Kind::Policy], "");
        real.remove_all(&[Kind::Secret], "default");
        for kind in ROUTED_KINDS {
            for object in real.call(Method::GET, &kind.path(&last), Value::Null)["items"].as_array().unwrap()
            {
                let path = format!("{}/{}", kind.path(&last), text(&object["metadata"]["name"]));
                let patch = json!({"metadata": {"finalizers": null}});
                site.with(|own| RUNTIME.block_on(own.admin().call(Method::PATCH, &path, Some(&patch))));
            }
        }
        real.remove_all(&[Kind::Application, Kind::Ask, Kind::Reservation, Kind::Pod], &last);
        real.make_namespace();
        if site == Site::Hub {
            real.kill_operator();
        }
        Cluster::from(Box::new(real) as Box<dyn World>)
    });
    for member in [&one, &two] {
        for path in ["root.a", "root.b"] {
            if member.get(Kind::Queue, path).is_object() {
                member.delete(Kind::Queue, path);
            }
            member.queue(path, json!({"reservable": true}));
        }
    }
    for member in [&one, &two] {
        member.status(Kind::Queue, "root.a", json!({"partitions": [{"guaranteed": {"cpu": "2"}}]}));
        member.status(
            Kind::Queue,
            "root",
            json!({"partitions": [{"used": {"cpu": "0"}, "pending": {"cpu": "0"}}]}),
        );
    }
    let proxy = |site: Site| Proxy::acting_as(&site.with(|own| own.router_kubeconfig()));
    Fleet { hub, members: [one, two], to_hub: proxy(Site::Hub), to: [0, 1].map(Site::Member).map(proxy) }
}

/// With both members joined, and as yet no router.
fn joined() -> Fleet {
    let f = apart();
    (0..2).for_each(|index| f.join(MEMBERS[index], std::fs::read(&f.to[index].kubeconfig).unwrap()));
    f
}

/// The router sends all that it can to member-1.
fn fleet() -> (Fleet, Replica) {
    let f = joined();
    f.prefer_the_first();
    let router = f.router("");
    MEMBERS.iter().for_each(|name| f.is_ready(name, "True", ""));
    (f, router)
}

fn brief() -> Value {
    workers(2, pod(1).ends("", "0"), json!({}))
}

impl Fleet {
    fn join(&self, name: &str, kubeconfig: Vec<u8>) {
        for object in Federation::membership(name, kubeconfig) {
            Site::Hub.with(|hub| RUNTIME.block_on(hub.create(&object))).unwrap();
        }
    }

    fn prefer_the_first(&self) {
        let members = json!([{"name": "member-1", "weight": 2}, {"name": "member-2"}]);
        self.hub.create(Kind::Policy, "root", json!({"type": "Priority", "members": members}));
    }

    fn router(&self, flags: &str) -> Replica {
        Replica::run("router", self.to_hub.kubeconfig.path(), flags)
    }

    #[track_caller]
    fn is_ready(&self, member: &str, status: &str, part_of_message: &str) {
        let condition = json!({"status": status, "message": format!("~{part_of_message}")});
        self.hub.status(Kind::Member, member, json!({"conditions": [condition]}));
    }

    /// Waits for it to succeed at the hub, and for one member to have its pods and the only copy.
    #[track_caller]
    fn ran_once(&self, name: &str) -> Value {
        let status =
            self.hub.application(name, json!({"phase": "Succeeded", "containers": {"succeeded": 2}}));
        let expected = MEMBERS.map(|member| if status["cluster"] == member { (true, 2) } else { (false, 0) });
        let look = || {
            self.members
                .each_ref()
                .map(|own| (own.get(Kind::Application, name).is_object(), own.pods(name).len()))
        };
        self.hub.until(expected, look, |seen| *seen == expected);
        status
    }

    fn command(&self, kubeconfig: Option<PathBuf>, line: &str) -> Command {
        let mut command = bobbin(&["--namespace", &self.hub.namespace()]);
        command
            .args(line.split_whitespace())
            .env("KUBECONFIG", kubeconfig.unwrap_or_else(|| sandboxes().kubeconfig()));
        command
    }

    #[track_caller]
    fn says(&self, line: &str, parts: &[&str]) -> String {
        crate::edge::cli::ends_with(self.command(None, line), 0, parts)
    }
}
