//! Where an admin sees a quarantine, and how they lift it.

use bobbin::engine::Kind;

use super::cli::says;
use super::kubectl;
use super::monitoring::publishes;
use crate::outages::Replica;
use crate::pages::{Browser, serve};
use crate::support::*;

/// Of two nodes, n1 is quarantined.
fn fail_on_n1(c: &Cluster) {
    c.configure(json!({"nodeQuarantine": {"applications": 1}}));
    c.run("job", "default", workers(1, on_n1().ends("", "1"), json!({})));
    c.eventually("the record", || {
        c.get(Kind::Node, "n1")["metadata"]["annotations"]["bobbin.dev/quarantine"].is_string()
    });
}

fn on_n1() -> Template {
    pod(1).with(json!({"nodeSelector": {"kubernetes.io/hostname": "n1"}}))
}

#[test]
fn a_quarantine_shows_in_the_commands_an_event_and_the_metrics_until_an_admin_lifts_it() {
    let c = cluster(2);
    let operator = Replica::start(&c, "");
    fail_on_n1(&c);
    publishes(&c, &operator, &["bobbin_quarantines_total 1", "bobbin_nodes_quarantined 1"]);
    says(&c, "nodes -o wide", &["n1 Quarantined", "n2 Ready", &format!("{}=20", c.namespace())]);
    let closed = format!("n1 is quarantined for the namespace {}", c.namespace());
    c.eventually("its Event", || kubectl(&c, "events --all-namespaces --for node/n1").contains(&closed));
    c.run("next", "default", workers(1, on_n1(), json!({})));
    c.settles("next", 0, "NoNodeFits");
    says(&c, "why next", &["1 quarantined"]);
    kubectl(&c, "annotate node n1 bobbin.dev/quarantine-");
    c.settles("next", 1, "");
    publishes(&c, &operator, &["bobbin_nodes_quarantined 0"]);
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_pages_of_nodes_show_who_is_kept_off_one() {
    let c = cluster(2);
    fail_on_n1(&c);
    let (_server, url) = serve(&c);
    let (browser, until) = (Browser::open(&format!("{url}#nodes")), format!("{} until", c.namespace()));
    browser.shows(&c, &["n1 Quarantined", &until]);
    browser.follow("n1");
    browser.shows(&c, &[&format!("Quarantine {until}")]);
}
