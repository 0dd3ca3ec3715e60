//! Headless Chromium, through WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use bobbin::engine::Reply;
use bobbin::operator::Connection;
use http::Method;

use crate::RUNTIME;
use crate::outages::Running;
use crate::support::*;

pub struct Browser {
    connection: Connection,
    session: String,
    _driver: Running,
}

impl Browser {
    pub fn open(url: &str) -> Self {
        let spawned = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = Running(spawned.expect("chromedriver and Chromium are needed"));
        let mut lines = BufReader::new(driver.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| {
            Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
        });
        std::thread::spawn(|| lines.count());
        let config = kube::Config::new(format!("http://127.0.0.1:{}", port.unwrap()).parse().unwrap());
        let connection = RUNTIME.block_on(async { Connection::new(config) }).unwrap();
        let mut browser = Self { connection, session: "/session".into(), _driver: driver };
        let flags = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--window-size=1400,900",
        ];
        let made = browser
            .post("", json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}}));
        browser.session = format!("/session/{}", text(&made["sessionId"]));
        browser.post("/url", json!({"url": url}));
        browser
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// With each run of blanks as one.
    pub fn text(&self) -> String {
        text(&self.evaluate("document.body.innerText")).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Waits for the page to show all of these.
    #[track_caller]
    pub fn shows(&self, c: &Cluster, parts: &[&str]) {
        c.until(parts, || self.text(), |page| parts.iter().all(|part| page.contains(part)));
    }

    #[track_caller]
    pub fn lacks(&self, c: &Cluster, part: &str) {
        c.until(format!("no {part}"), || self.text(), |page| !page.contains(part));
    }

    /// Waits for the expression to come to this.
    #[track_caller]
    pub fn finds(&self, c: &Cluster, expression: &str, expected: Value) {
        c.until(&expected, || self.evaluate(expression), |actual| *actual == expected);
    }

    /// A property of each element that the selector finds.
    pub fn each(&self, selector: &str, property: &str) -> Vec<String> {
        let all = self.evaluate(&format!(
            "[...document.querySelectorAll({selector:?})].map((each) => each.{property})"
        ));
        serde_json::from_value(all).unwrap()
    }

    /// What a screen reader says of each bar and chart.
    pub fn images(&self) -> Vec<String> {
        self.each("main [role=img]", "ariaLabel")
    }

    pub fn go(&self, address: &str) {
        self.evaluate(&format!("location.hash = {address:?}"));
    }

    /// Clicks the first link whose text ends so.
    #[track_caller]
    pub fn follow(&self, ending: &str) {
        let link = format!("[...document.links].find((link) => link.textContent.endsWith({ending:?}))");
        self.evaluate(&format!("((link) => (link.focus({{preventScroll: true}}), link.click()))({link})"));
    }

    #[track_caller]
    pub fn choose(&self, filter: &str, value: &str) {
        let option = format!("select[name={filter}] option[value={value:?}]");
        let found = self.post("/element", json!({"using": "css selector", "value": option}));
        let id = found.as_object().unwrap().values().next().unwrap();
        self.post(&format!("/element/{}/click", text(id)), json!({}));
    }

    pub fn back(&self) {
        self.post("/back", json!({}));
    }

    pub fn resize(&self, width: u32) {
        self.emulate(
            "setDeviceMetricsOverride",
            json!({"width": width, "height": 600, "deviceScaleFactor": 1, "mobile": false}),
        );
    }

    /// A tab, a new line and `→` stand for those keys.
    pub fn press(&self, keys: &str) {
        let keys = keys.replace('\t', "\u{e004}").replace('\n', "\u{e007}").replace('→', "\u{e014}");
        let actions: Vec<Value> = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})))
            .collect();
        self.post("/actions", json!({"actions": [{"type": "key", "id": "keys", "actions": actions}]}));
    }

    pub fn prefer(&self, scheme: &str) {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.emulate("setEmulatedMedia", json!({"features": features}));
    }

    pub fn emulate(&self, command: &str, parameters: Value) {
        self.post("/goog/cdp/execute", json!({"cmd": format!("Emulation.{command}"), "params": parameters}));
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        match RUNTIME.block_on(self.connection.call(
            Method::POST,
            &format!("{}{path}", self.session),
            Some(&body),
        )) {
            Reply::Done(text) => serde_json::from_str::<Value>(&text).unwrap()["value"].take(),
            failure => panic!("{path} {body}: {failure:?}"),
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        RUNTIME.block_on(self.connection.call(Method::DELETE, &self.session, None));
    }
}
