//! Something in front of the API server answers 404 for a while, about objects that exist.

use std::io::{BufRead, BufReader};

use bobbin::engine::Kind;
use http::{Method, StatusCode};

use super::{Mishap, Proxy, Running};
use crate::edge::cli::command;
use crate::support::*;

/// Answers the first `count` requests that `is_hit` picks with a bare 404.
fn misdirect(proxy: &Proxy, count: usize, is_hit: fn(&Method, &str) -> bool) {
    let mut mishaps = std::iter::repeat_n(Mishap::Refused(StatusCode::NOT_FOUND), count);
    proxy.sabotage_requests(move |method, path| is_hit(method, path).then(|| mishaps.next()).flatten());
}

#[test]
fn a_bind_or_a_delete_that_gets_a_gateways_404_is_sent_again() {
    let c = cluster(1);
    let proxy = Proxy::start(&c);
    let _operator = proxy.replica("");
    misdirect(&proxy, 2, |_, path| path.ends_with("/binding"));
    c.pod("plain", pod(1));
    c.node_of("plain");
    misdirect(&proxy, 2, |method, _| method == Method::DELETE);
    c.patch(Kind::Pod, "plain", json!({"metadata": {"annotations": {"bobbin.dev/lifetime": "1s"}}}));
    c.has_none(Kind::Pod);
}

#[test]
fn run_outlasts_failed_reads_of_the_application_that_it_has_made() {
    let c = cluster(1);
    c.eventually("the operator", || !c.list(Kind::Queue).is_empty());
    let proxy = Proxy::acting_as(&crate::KUBECONFIGS.get().unwrap()[0]);
    let mut run = command(&c, "run job --image busybox:1");
    let run = run.env("KUBECONFIG", proxy.kubeconfig.path());
    misdirect(&proxy, 2, |method, _| method == Method::GET);
    let mut run = Running(run.spawn().unwrap());
    let mut progress = BufReader::new(run.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(progress.any(|line| line.starts_with("Running:")));
    misdirect(&proxy, 2, |method, _| method == Method::GET);
    c.finish(&c.running("job", "index=0"), "3");
    assert_eq!(run.0.wait().unwrap().code(), Some(3));
}
