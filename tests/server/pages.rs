//! The pages of history, in a browser.

use super::*;
use crate::edge::browser::Browser;

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_pages_show_history_usage_and_charts_with_users_text_as_text() {
    let (c, markup) = (cluster(1), "<img src=x onerror=alert(1)>");
    c.queue("root.a", json!({}));
    c.status(bobbin::engine::Kind::Queue, "root.a", json!({"partitions": [{"guaranteed": {"cpu": "4"}}]}));
    let server = Server::start(&c, "");
    let spec = json!({"user": markup, "ttlSecondsAfterFinished": 0});
    c.run_with("job", "a", workers(2, lasting(2).pretends("exit", "index=1:3"), json!({})), spec);
    server.shows(&c, "/data/history", json!({"rows": [{"deletedAt": "~Z"}]}));
    server.shows(&c, "/data/charts?q=root.a", json!({"total": 1}));
    let browser =
        Browser::open(&format!("http://me:{}@{}/#history", server.token.borrow(), server.process.address));
    let follow = |text: &str| {
        browser.evaluate(&format!(
            "[...document.links].find((link) => link.textContent.endsWith('{text}')).click()"
        ))
    };
    browser.shows(&c, &[&format!("job root.a {markup} Failed ContainersFailed")]);
    follow("/job");
    browser.shows(&c, &["Containers that ended badly", "job-w/1 n1"]);
    follow("Usage");
    browser.shows(&c, &["Share of the cpu", "root.a 0.001"]);
    follow("By user");
    browser.shows(&c, &[markup]);
    assert_eq!(browser.evaluate("document.images.length"), 0);
    follow("Charts");
    browser.shows(&c, &["root.a, up to 4 cpu"]);
}
