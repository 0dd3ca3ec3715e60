//! Something in front of the API server answers 404 for a while, about objects that exist.

use bobbin::engine::Kind;
use http::{Method, StatusCode};

use super::{Mishap, Proxy};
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
