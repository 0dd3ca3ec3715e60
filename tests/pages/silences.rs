//! Old data is never shown as live.

use super::*;
use crate::outages::{Mishap, Proxy, Replica};

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_frozen_api_server_is_named_and_leaves_a_gap_in_the_chart() {
    let c = cluster(1);
    c.run("job", "default", plain(2));
    let proxy = Proxy::acting_as(&crate::KUBECONFIGS.get().unwrap()[0]);
    let (_server, browser) =
        open_with(&c, &format!("--kubeconfig {}", proxy.kubeconfig.path().display()), "queues");
    let trend = "document.querySelector('.trend')?.ariaLabel";
    browser.finds(&c, trend, json!("At most about 2 lately"));
    proxy.sabotage(|_| Some(Mishap::Stalled { takes_effect: false }));
    browser.shows(&c, &["The API server has been silent since"]);
    browser.finds(&c, trend, json!("At most about 2 lately, and not known now"));
    proxy.sabotage(|_| None);
    browser.lacks(&c, "silent");
    browser.finds(
        &c,
        "document.querySelector('.trend .used').getAttribute('d').split('M').length - 1",
        json!(2),
    );
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_frozen_operator_is_named_wherever_its_lease_is_and_the_schedule_stands_still() {
    let c = cluster(1);
    let operator = Replica::start(&c, &format!("--lease-seconds=6 --lease-namespace={}", c.namespace()));
    c.run_with("job", "default", plain(1), json!({"timeLimit": "5m"}));
    c.made("job", 1);
    let (_server, browser) = open(&c, "schedule");
    browser.shows(&c, &["/job"]);
    operator.signal("STOP");
    browser.shows(&c, &["The operator has been silent since", "/job"]);
    let now = || {
        browser.evaluate(
            "fetch('/data/schedule').then((answer) => answer.json()).then((page) => page.schedules[0].now)",
        )
    };
    let frozen = now();
    c.stays(|| assert_eq!(now(), frozen));
    operator.signal("CONT");
    browser.lacks(&c, "silent");
    crate::edge::kubectl(&c, "delete lease bobbin");
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_pages_own_server_is_named_when_it_is_frozen_or_stopped() {
    let c = cluster(1);
    let (server, browser) = open(&c, "nodes");
    browser.shows(&c, &["n1 Ready"]);
    server.signal("STOP");
    browser.shows(&c, &["This page's server has been silent since", "n1 Ready"]);
    browser.go("queues");
    browser.lacks(&c, "n1 Ready");
    server.signal("CONT");
    browser.lacks(&c, "silent");
    drop(server);
    browser.shows(&c, &["This page's server has been silent since"]);
}

#[test]
fn a_command_warns_any_user_that_the_operator_has_stopped() {
    let c = crate::edge::identity::with_users(1);
    c.kill_operator();
    let mut operator = Replica::start(&c, "");
    c.eventually("a leader", || operator.leads());
    let apps = format!("{} apps", crate::edge::cli::as_user("ann"));
    assert!(!says(&c, &apps, &[]).contains("warning"));
    operator.signal("TERM");
    operator.process.0.wait().unwrap();
    says(&c, &apps, &["warning: The operator has been silent since 20"]);
}
