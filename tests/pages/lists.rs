//! Filters, sorting and paging.

use super::*;

#[test]
fn a_long_list_comes_a_page_at_a_time_and_is_filtered_by_the_server() {
    let c = cluster(130);
    let (_server, url) = serve(&c);
    let page = |query: &str| {
        let found: Value = serde_json::from_str(
            request(&url, &format!("GET /data/nodes?{query}"), "localhost").split_once("\r\n\r\n").unwrap().1,
        )
        .unwrap();
        (found["total"].as_u64().unwrap(), found["rows"].as_array().unwrap().len())
    };
    assert_eq!(
        ["", "page=1", "page=99", "q=READY+n12"].map(page),
        [(130, 100), (130, 30), (130, 30), (11, 11)]
    );
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_queues_link_finds_what_is_in_and_below_it_and_not_a_queue_with_a_longer_name() {
    let c = cluster(1);
    ["root.ml", "root.ml.a", "root.ml-ops"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("below", "root.ml.a", plain(1));
    c.run("beside", "root.ml-ops", plain(1));
    c.settles("beside", 1, "");
    let (_server, browser) = open(&c, "queues");
    browser.shows(&c, &["ml-ops"]);
    browser.follow("ml");
    browser.shows(&c, &["1 found", "/below"]);
    assert_eq!(browser.each("select[name=queue]", "value"), ["root.ml"]);
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn applications_are_filtered_exactly_by_user_state_and_node_and_found_as_waiting() {
    let c = cluster(1);
    c.run_with("runs", "default", plain(1), json!({"user": "ann"}));
    c.made("runs", 1);
    c.run_with("waits", "default", workers(1, pod(9), json!({})), json!({"user": "anna"}));
    c.settles("waits", 0, "NoNodeFits");
    let (_server, browser) = open(&c, "applications");
    browser.shows(&c, &["2 found"]);
    browser.choose("state", "Waiting");
    browser.shows(&c, &["1 found", "/waits"]);
    browser.choose("user", "ann");
    browser.shows(&c, &["0 found"]);
    for (query, found) in
        [("user=ann", "/runs"), ("q=waiting", "/waits"), ("node=n1", "/runs"), ("node=n", "0 found")]
    {
        browser.go(&format!("applications?{query}"));
        browser.shows(&c, &[found, if found == "0 found" { found } else { "1 found" }]);
    }
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_heading_sorts_every_page_up_then_down_with_numbers_in_their_order() {
    let c = cluster(101);
    c.occupy("n7", 3);
    let (_server, browser) = open(&c, "nodes");
    let first = "[...document.querySelectorAll('tbody a')].slice(0, 2).map((each) => each.text)";
    browser.finds(&c, first, json!(["n1", "n2"]));
    for (heading, order, rows) in
        [("Node", "ascending", ["n1", "n2"]), ("Node", "descending", ["n101", "n100"])]
    {
        browser.follow(heading);
        browser.finds(&c, "document.querySelector('[aria-sort]')?.ariaSort", json!(order));
        browser.finds(&c, first, json!(rows));
    }
    browser.go("nodes?sort=-fullness");
    browser.finds(&c, first, json!(["n7", "n1"]));
    browser.follow("Next");
    browser.finds(&c, first, json!(["n101"]));
}
