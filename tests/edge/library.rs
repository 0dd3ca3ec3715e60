//! `bobbin::master` as the client of an unmanaged application. `tests/e2e` runs it in a pod.

use std::collections::BTreeMap;
use std::time::Duration;

use bobbin::api::{AskTerms, FinalStatus};
use bobbin::engine::Kind;
use bobbin::master::{Error, Event, Events, Master, Outcome};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::outages::{Mishap, Proxy};
use crate::support::*;
use crate::{KUBECONFIGS, RUNTIME};

struct Client {
    master: Master,
    events: Events,
    /// Whether the relay between it and the API server passes anything.
    is_connected: watch::Sender<bool>,
}

async fn relay(listener: TcpListener, server: String, mut is_connected: watch::Receiver<bool>) {
    while let Ok((mut near, _)) = listener.accept().await {
        let (mut far, mut own) = (TcpStream::connect(&server).await.unwrap(), is_connected.clone());
        if *is_connected.borrow_and_update() {
            tokio::spawn(async move {
                tokio::select! {
                    _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                    _ = own.wait_for(|is_connected| !is_connected) => {}
                }
            });
        }
    }
}

fn register(c: &Cluster, spec: Value) -> Result<Client, Error> {
    c.submit("job", spec);
    c.application("job", json!({"queue": "~root"}));
    RUNTIME.block_on(async {
        let kubeconfig = kube::config::Kubeconfig::read_from(&KUBECONFIGS.get().unwrap()[0]).unwrap();
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.unwrap();
        let (listener, (is_connected, state)) =
            (TcpListener::bind("127.0.0.1:0").await.unwrap(), watch::channel(true));
        let server = config.cluster_url.authority().unwrap().to_string();
        (config.cluster_url, config.proxy_url) =
            (format!("https://{}", listener.local_addr().unwrap()).parse().unwrap(), None);
        tokio::spawn(relay(listener, server, state));
        let (master, events) = Master::unmanaged(config.try_into().unwrap(), &c.namespace(), "job").await?;
        Ok(Client { master, events, is_connected })
    })
}

#[track_caller]
fn done(call: impl Future<Output = Result<(), Error>>) {
    RUNTIME.block_on(call).unwrap();
}

fn terms(count: u32, template: Template) -> AskTerms {
    AskTerms::new(count, template.0.into())
}

impl Client {
    fn next(&mut self) -> Option<Event> {
        RUNTIME
            .block_on(async { tokio::time::timeout(Duration::from_secs(90), self.events.next()).await })
            .unwrap()
    }

    /// Passes over other events.
    fn hears(&mut self, is_it: impl Fn(&Event) -> bool) -> Event {
        std::iter::from_fn(|| self.next()).inspect(|event| println!("{event:?}")).find(is_it).unwrap()
    }
}

#[test]
fn a_client_registers_asks_hears_each_start_and_ending_in_order_and_finishes() {
    let c = cluster(2);
    c.configure(json!({"allocation": {"maximum": {"cpu": "2"}}}));
    let mut client = register(&c, json!({"priority": 3})).unwrap();
    let given = client.master.registration();
    assert_eq!(
        (given.attempt, given.priority, given.cluster_nodes, &given.headroom["cpu"]),
        (1, 3, 2, &"8".into())
    );
    let size = |cpu: &str, memory: &str| {
        BTreeMap::from([("cpu".into(), cpu.into()), ("memory".into(), memory.into())])
    };
    assert_eq!(given.clamp(size("9", "1")), size("2", "16Mi"));

    done(client.master.ask("w", terms(1, pod(1))));
    let Event::Started(first) = client.hears(|event| matches!(event, Event::Started(_))) else {
        unreachable!()
    };
    c.drain(&first.pod);
    let lost = client.hears(|event| matches!(event, Event::Started(_) | Event::Ended { .. }));
    assert!(
        matches!(lost, Event::Ended { outcome: Outcome::RunsAgain, details: Some(ending), .. } if ending.exit_status == -100)
    );
    client
        .hears(|event| matches!(event, Event::Started(again) if again.ask == "w" && again.pod != first.pod));
    c.finish(&c.running("job", "index=0"), "3");
    client.hears(|event| matches!(event, Event::Ended { outcome: Outcome::Failed, details: Some(ending), .. } if ending.diagnostics.contains("exited 3")));
    assert!(
        matches!(client.next(), Some(Event::AskEnded { ask, succeeded: 0, failed: 1, released: 0, .. }) if ask == "w")
    );

    done(client.master.report_progress(1, 4));
    done(client.master.set_tracking_url("http://example.com"));
    done(client.master.finish(FinalStatus::Failed, &"é".repeat(5000)));
    c.application(
        "job",
        json!({"phase": "Failed", "report": {"progress": 25, "trackingUrl": "http://example.com"}}),
    );
    assert_eq!(client.next(), None);
}

#[test]
fn a_client_raises_caps_releases_resizes_and_steers_its_ask() {
    let c = cluster(2);
    let mut client = register(&c, json!({})).unwrap();
    let master = client.master.clone();
    (0..2).for_each(|_| done(master.ask("w", terms(0, pod(1)))));
    assert!(matches!(RUNTIME.block_on(master.ask("w", terms(0, pod(2)))), Err(Error::AskExists(_))));
    done(master.avoid_nodes("w", &["n1"]));
    done(master.set_max_running("w", Some(2)));
    done(master.set_count("w", 9));
    client.hears(|event| matches!(event, Event::Waiting { reason, .. } if reason == "MaxRunning"));
    c.runs_on("job", &[("n2", 2)]);
    done(master.release("w", [1, 8]));
    client.hears(|event| {
        matches!(event, Event::Ended { index: 8, outcome: Outcome::Released, details: None, .. })
    });
    client.hears(|event| matches!(event, Event::Started(container) if container.index == 2));
    done(master.resize("w", 2, [("cpu".into(), "2".into())].into()));
    client.hears(
        |event| matches!(event, Event::Resized { index: 2, resources, .. } if resources["cpu"] == "2".into()),
    );
    done(master.resize("w", 5, [("cpu".into(), "2".into())].into()));
    client.hears(|event| matches!(event, Event::ResizeRefused { index: 5, .. }));
    done(master.delete_ask("w"));
    c.has_none(Kind::Pod);
}

#[test]
fn a_client_hears_of_a_new_priority_and_of_a_notice_and_its_withdrawal() {
    let c = cluster(1);
    c.configure(json!({"preemption": {"notice": "1h"}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    let mut client = register(&c, json!({"queue": "a"})).unwrap();
    c.edit(Kind::Application, "job", json!({"priority": 8}));
    assert_eq!(client.next(), Some(Event::PriorityChanged(8)));
    done(client.master.ask("w", terms(3, pod(1))));
    c.made("job", 3);
    done(client.master.set_count("w", 4));
    c.settles("job", 4, "");
    c.run("owner", "b", plain(1));
    client.hears(|event| matches!(event, Event::PreemptionNotice { index: 3, preempt_at: Some(_), .. }));
    c.delete(Kind::Application, "owner");
    client.hears(|event| matches!(event, Event::PreemptionNotice { index: 3, preempt_at: None, .. }));
}

#[test]
fn every_final_outcome_arrives_once_across_a_broken_connection_and_lost_details_are_owned_up_to() {
    let c = cluster(1);
    let mut client = register(&c, json!({})).unwrap();
    client.is_connected.send_replace(false);
    let ask =
        json!({"application": "job", "count": 60, "template": pod(0).ends("index=1", "3").ends("", "0")});
    c.create(Kind::Ask, "job-w", ask);
    c.ask("job-w", json!({"succeeded": 59, "failed": 1}));
    client.is_connected.send_replace(true);
    assert!(matches!(client.next(), Some(Event::DetailsLost { ask, endings: 10, .. }) if ask == "w"));
    client.is_connected.send_replace(false);
    c.edit(Kind::Ask, "job-w", json!({"count": 62}));
    c.ask("job-w", json!({"succeeded": 61}));
    client.is_connected.send_replace(true);
    let mut endings = Vec::new();
    loop {
        match client.next().unwrap() {
            Event::Ended { index, outcome, details, .. } => {
                endings.push((index, outcome == Outcome::Failed, details.is_some()))
            }
            Event::AskEnded { succeeded: 61, .. } => break,
            _ => {}
        }
    }
    endings.sort();
    assert!(
        endings
            .iter()
            .map(|(index, failed, _)| (*index, *failed))
            .eq((0..62).map(|index| (index, index == 1)))
    );
    assert_eq!(endings.iter().filter(|(.., has_details)| *has_details).count(), 52);
}

#[test]
fn heartbeats_keep_an_application_alive_until_its_client_is_dropped() {
    let c = cluster(1);
    let client = register(&c, json!({"livenessTimeout": "7s"})).unwrap();
    c.submit("unattended", json!({"livenessTimeout": "12s"}));
    c.application("unattended", json!({"reason": "LivenessTimeout"}));
    c.application("job", json!({"phase": "Running"}));
    drop(client.master);
    c.application("job", json!({"reason": "LivenessTimeout"}));
}

#[test]
fn an_application_that_has_its_own_master_takes_no_client() {
    let c = cluster(0);
    assert!(matches!(register(&c, json!({"master": {"template": pod(1)}})), Err(Error::NotUnmanaged(_))));
}

fn register_through(c: &Cluster, proxy: &Proxy) -> Result<(Master, Events), Error> {
    RUNTIME.block_on(async {
        let kubeconfig = kube::config::Kubeconfig::read_from(proxy.kubeconfig.path()).unwrap();
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.unwrap();
        config.proxy_url = None;
        Master::unmanaged(config.try_into().unwrap(), &c.namespace(), "job").await
    })
}

#[test]
fn a_client_with_wrong_credentials_is_told_so_at_its_first_request() {
    let c = cluster(0);
    let proxy = Proxy::acting_as(&KUBECONFIGS.get().unwrap()[0]);
    proxy.sabotage(|_| Some(Mishap::Refused(http::StatusCode::UNAUTHORIZED)));
    let error = register_through(&c, &proxy).err().unwrap();
    assert!(matches!(error, Error::Kubernetes(kube::Error::Api(status)) if status.code == 401));
    assert_eq!(proxy.count(|_, _| true), 1);
}

#[test]
fn a_call_outlasts_the_refusals_that_an_outage_causes_and_a_gateways_404_is_no_deletion() {
    let c = cluster(1);
    c.submit("job", json!({}));
    c.application("job", json!({"queue": "~root"}));
    let proxy = Proxy::acting_as(&KUBECONFIGS.get().unwrap()[0]);
    let (master, _events) = register_through(&c, &proxy).unwrap();
    let refuse = |codes: &'static [u16]| {
        let mut mishaps = codes.iter().map(|code| Mishap::Refused((*code).try_into().unwrap()));
        proxy.sabotage_requests(move |method, _| {
            (method != http::Method::GET).then(|| mishaps.next()).flatten()
        });
    };
    refuse(&[401, 408, 409]);
    done(master.ask("w", terms(1, pod(1))));
    refuse(&[404]);
    done(master.delete_ask("w"));
    c.has_none(Kind::Ask);
}
