//! The pages of history, in a browser.

use super::*;
use crate::pages::Browser;

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_pages_show_history_usage_and_charts_with_users_text_as_text() {
    let (c, markup) = (cluster(1), "<img src=x onerror=alert(1)>");
    c.partition("fast", 1);
    c.queue("root.a", json!({"partitions": [{"name": "fast"}]}));
    let whole = json!({"guaranteed": {"cpu": "4"}});
    c.status(bobbin::engine::Kind::Queue, "root.a", json!({"partitions": [whole, whole]}));
    let server = Server::start(&c, "");
    let spec = json!({"user": markup, "ttlSecondsAfterFinished": 0});
    c.run_with("job", "a", workers(2, lasting(2).pretends("exit", "index=1:3"), json!({})), spec);
    server.shows(&c, "/data/history", json!({"rows": [{"deletedAt": "~Z"}]}));
    server.shows(&c, "/data/charts?q=root.a", json!({"total": 1}));
    let browser =
        Browser::open(&format!("http://me:{}@{}/#history", server.token.borrow(), server.process.address));
    browser.shows(&c, &[&format!("job root.a {markup} Failed ContainersFailed")]);
    browser.follow("/job");
    browser.shows(&c, &["Containers that ended badly", "job-w/1 n1"]);
    browser.follow("Usage");
    browser.shows(&c, &["Share of the cpu", "root.a 0.001"]);
    browser.follow("By user");
    browser.shows(&c, &[markup]);
    assert_eq!(browser.evaluate("document.images.length"), 0);
    browser.follow("Charts");
    browser.shows(&c, &["root.a 4 0", "cpu in fast"]);
}
