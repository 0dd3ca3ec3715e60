use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use bobbin::engine::Kind;

use super::browser::Browser;
use crate::outages::Running;
use crate::support::*;

/// With its address.
pub fn serve(c: &Cluster) -> (Running, String) {
    let mut server = Running(super::cli::command(c, "ui").spawn().unwrap());
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (server, url)
}

pub fn request(url: &str, line: &str, host: &str) -> String {
    let (mut stream, mut response) =
        (TcpStream::connect(url.trim_start_matches("http://").trim_end_matches('/')).unwrap(), String::new());
    write!(stream, "{line} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn the_pages_are_read_only_and_refuse_a_foreign_host() {
    let c = cluster(1);
    let (_server, url) = serve(&c);
    let code = |line: &str, host: &str| request(&url, line, host)[9..12].to_owned();
    let hosts = ["localhost:80", "127.0.0.1", "example.com", "localhost.example.com", ""];
    assert_eq!(hosts.map(|host| code("GET /data/nodes", host)), ["200", "200", "403", "403", "403"]);
    assert_eq!(code("POST /data/nodes", "localhost"), "405");
}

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
fn a_keyboard_finds_an_application_whose_page_then_follows_the_cluster() {
    let c = cluster(1);
    c.queue("root.a", json!({}));
    c.run("other", "a", plain(0));
    c.run("wanted", "a", workers(6, pod(1), json!({"priority": 7})));
    let (_server, url) = serve(&c);
    let browser = Browser::open(&url);
    browser.shows(&c, &["Partition default", "4 cpu, 64Mi 4 cpu, 16Gi"]);
    browser.press("\t\t\n");
    browser.shows(&c, &["2 found"]);
    browser.press("/want");
    browser.shows(&c, &["1 found"]);
    browser.press("\t\n");
    browser.shows(
        &c,
        &[
            "wanted waits as NoNodeFits",
            "Outstanding in all 2 cpu",
            "wanted-w 7 anywhere 1 cpu, 16Mi 6 2 Any default",
        ],
    );
    browser.press("\t");
    c.node("n2", &[]);
    browser.shows(&c, &["nothing of it waits", "6 running"]);
    assert_eq!(browser.evaluate("document.activeElement.textContent"), "root.a");
    let colours = ["light", "dark"].map(|scheme| {
        browser.prefer(scheme);
        browser.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    });
    assert_eq!(colours, ["rgb(255, 255, 255)", "rgb(20, 23, 28)"]);
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn users_text_stays_text_and_only_a_web_address_is_a_link() {
    let c = cluster(0);
    let markup = "<img src=x onerror=alert(1)>";
    c.submit("job", json!({"user": markup}));
    c.application("job", json!({"phase": "Accepted"}));
    let (server, url) = serve(&c);
    let browser = Browser::open(&format!("{url}#applications/{}/job", c.namespace()));
    let links = [markup, "javascript:alert(1)", "https://example.com/job"].map(|address| {
        c.patch(Kind::Application, "job", json!({"status": {"report": {"trackingUrl": address}}}));
        browser.shows(&c, &[&format!("User {markup}"), &format!("Tracking URL {address}")]);
        browser.evaluate("[...document.querySelectorAll('main a[rel], main img')].map((each) => each.href)")
    });
    assert_eq!(json!(links), json!([[], [], ["https://example.com/job"]]));
    drop(server);
    browser.shows(&c, &["has stopped"]);
}
