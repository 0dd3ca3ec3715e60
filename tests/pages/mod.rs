//! The pages of `bobbin ui`, most of them in a browser.

mod browser;
mod charts;
mod details;
mod lists;
mod navigation;
mod rights;
mod silences;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use bobbin::engine::Kind;
pub use browser::Browser;

use crate::edge::cli::{command, says};
use crate::outages::Running;
use crate::support::*;

const GPU: &str = "nvidia.com/gpu";

/// With its address.
pub fn serve(c: &Cluster) -> (Running, String) {
    serve_with(c, "")
}

fn serve_with(c: &Cluster, flags: &str) -> (Running, String) {
    let mut server = Running(command(c, &format!("ui {flags}")).spawn().unwrap());
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (server, url)
}

fn open(c: &Cluster, address: &str) -> (Running, Browser) {
    open_with(c, "", address)
}

/// `NS` in the address is the test's namespace.
fn open_with(c: &Cluster, flags: &str, address: &str) -> (Running, Browser) {
    let (server, url) = serve_with(c, flags);
    (server, Browser::open(&format!("{url}#{}", address.replace("NS", &c.namespace()))))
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
    assert_eq!(code("GET /nodse", "localhost"), "404");
    assert_eq!(code("POST /data/nodes", "localhost"), "405");
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn users_text_stays_text_and_only_a_web_address_is_a_link() {
    let c = cluster(0);
    let markup = "<img src=x onerror=alert(1)>";
    c.submit("job", json!({"user": markup}));
    c.application("job", json!({"phase": "Accepted"}));
    let (_server, browser) = open(&c, "applications/NS/job");
    let links = [markup, "javascript:alert(1)", "https://example.com/job"].map(|address| {
        c.patch(Kind::Application, "job", json!({"status": {"report": {"trackingUrl": address}}}));
        browser.shows(&c, &[&format!("User {markup}"), &format!("Tracking URL {address}")]);
        browser.evaluate("[...document.querySelectorAll('main a[rel], main img')].map((each) => each.href)")
    });
    assert_eq!(json!(links), json!([[], [], ["https://example.com/job"]]));
}
