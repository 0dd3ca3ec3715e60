//! The thread of a leader's engine is kept busy, as by one very long poll.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::Duration;

use bobbin::engine::Kind;
use bobbin::federation::Service;
use bobbin::leadership;
use bobbin::operator::Operator;
use futures::FutureExt;
use kube::config::Kubeconfig;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::replica::get;
use super::{Proxy, Replica};
use crate::support::*;

const LEASE_SECONDS: u16 = 6;
const RENEWALS_PER_LEASE: usize = 7;
const NEVER: Duration = Duration::from_secs(3600);

/// An operator or a router, on one thread as the command runs it. It crashes when this is dropped.
struct Leader {
    address: SocketAddr,
    jobs: UnboundedSender<Box<dyn FnOnce() + Send>>,
}

impl Leader {
    fn start(role: leadership::Role, kubeconfig: &Path, hang_timeout: Duration) -> Self {
        crate::OWES_OPERATOR.store(false, Ordering::Relaxed);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (address, kubeconfig) =
            (listener.local_addr().unwrap(), Kubeconfig::read_from(kubeconfig).unwrap());
        let (jobs, mut to_do) = unbounded_channel::<Box<dyn FnOnce() + Send>>();
        let life = async move {
            let mut config =
                kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.unwrap();
            config.proxy_url = None;
            let (namespace, identity) = (leadership::Options::NAMESPACE.into(), "busy".into());
            let lease = leadership::Options { namespace, identity, seconds: LEASE_SECONDS, hang_timeout };
            let (health, work) = if role == leadership::Role::Router {
                let router = Service::new(config, lease, false).unwrap();
                (router.health(), router.run(std::future::pending()).boxed())
            } else {
                let operator = Operator::new(config, Default::default(), lease).unwrap();
                (operator.health(), operator.run(std::future::pending()).boxed())
            };
            tokio::select! {
                () = work => {}
                _ = health.serve(listener) => {}
                () = async { while let Some(job) = to_do.recv().await { job() } } => {}
            }
        };
        std::thread::spawn(move || runtime.block_on(life));
        Self { address, jobs }
    }

    /// Its thread does nothing else until the result is dropped.
    fn keep_busy(&self) -> mpsc::Sender<()> {
        let ((began, has_begun), (end, ended)) = (mpsc::channel(), mpsc::channel());
        let job = move || {
            began.send(()).unwrap();
            ended.iter().for_each(drop);
        };
        self.jobs.send(Box::new(job)).unwrap();
        has_begun.recv().unwrap();
        end
    }

    fn health(&self) -> String {
        get(&self.address.to_string(), "/healthz").0
    }

    fn leads(&self) -> bool {
        get(&self.address.to_string(), "/metrics").1.contains("\nbobbin_leader 1\n")
    }
}

impl Cluster {
    /// Waits for the Lease to be renewed, with no change of holder, for longer than it lasts.
    #[track_caller]
    fn outlasts_its_lease(&self) {
        let times = RefCell::new(BTreeSet::new());
        self.eventually("renewals", || {
            let lease = self.lease()["spec"].take();
            assert_eq!(lease["holderIdentity"], "busy");
            times.borrow_mut().insert(text(&lease["renewTime"]));
            times.borrow().len() > RENEWALS_PER_LEASE + 2
        });
    }
}

fn with_standby(c: &Cluster, hang_timeout: Duration) -> (Leader, Proxy, Replica) {
    let proxy = Proxy::start(c);
    let leader = Leader::start(leadership::Role::Operator, proxy.kubeconfig.path(), hang_timeout);
    c.status(Kind::Queue, "root.default", json!({"state": "Running"}));
    let standby = Replica::start(c, "");
    c.eventually("a standby", || standby.has_logged("the lease has a new holder"));
    (leader, proxy, standby)
}

#[test]
fn an_operator_keeps_its_lease_and_its_health_through_a_poll_that_is_longer_than_the_lease() {
    let c = cluster(1);
    let (leader, _proxy, standby) = with_standby(&c, NEVER);
    let poll = leader.keep_busy();
    c.run("job", "default", plain(1));
    c.outlasts_its_lease();
    assert_eq!(leader.health(), "200");
    drop(poll);
    c.settles("job", 1, "");
    assert_eq!([leader.leads(), standby.leads()], [true, false]);
}

#[test]
fn an_operator_whose_engine_hangs_gives_way_and_sends_nothing_if_it_comes_back() {
    let c = cluster(1);
    let (leader, proxy, standby) = with_standby(&c, Duration::from_secs(4));
    let hang = leader.keep_busy();
    c.run_brief(20);
    c.eventually("a takeover", || standby.leads());
    assert_eq!(leader.health(), "503");
    let before = proxy.writes();
    drop(hang);
    c.eventually("it to stand by", || !leader.leads() && leader.health() == "200");
    c.finishes(20, &standby);
    assert_eq!(proxy.writes(), before);

    drop(standby);
    c.eventually("it to lead again", || leader.leads());
}

#[test]
fn a_standby_that_has_hung_does_not_take_the_lease() {
    let c = cluster(1);
    let first = Replica::start(&c, "");
    c.eventually("a leader", || first.leads());
    let proxy = Proxy::start(&c);
    let standby = Leader::start(leadership::Role::Operator, proxy.kubeconfig.path(), Duration::from_secs(4));
    c.eventually("it to stand by", || proxy.count(|_, path| path.contains("/leases/")) > 2);
    let _hang = standby.keep_busy();
    c.eventually("its probe to fail", || standby.health() == "503");
    first.signal("TERM");
    c.eventually("a release", || c.lease()["spec"]["holderIdentity"].is_null());
    let last = Replica::start(&c, "");
    c.eventually("a takeover", || last.leads());
    assert_eq!(proxy.count(|method, _| method != http::Method::GET), 0);
}

#[test]
fn a_router_keeps_its_lease_while_it_is_busy_and_gives_way_once_it_has_hung() {
    let c = cluster(0);
    let admin = &crate::KUBECONFIGS.get().unwrap()[0];
    let leader = Leader::start(leadership::Role::Router, admin, Duration::from_secs(20));
    c.eventually("it to lead", || leader.leads());
    let standby = Replica::run("router", admin, "");
    let _hang = leader.keep_busy();
    c.outlasts_its_lease();
    c.eventually("a takeover", || standby.leads());
    assert_eq!(leader.health(), "503");
}
