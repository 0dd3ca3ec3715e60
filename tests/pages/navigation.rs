//! The keyboard, Back, selections, mistyped links and narrow windows.

use super::*;

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_keyboard_finds_an_application_whose_page_then_follows_the_cluster() {
    let c = cluster(1);
    c.queue("root.a", json!({}));
    c.run("other", "a", plain(0));
    c.run("wanted", "a", workers(6, pod(1), json!({"priority": 7})));
    let (_server, browser) = open(&c, "");
    browser.shows(&c, &["Partition default", "a cpu 4 4 100%"]);
    browser.press("\t\t\t\n");
    browser.shows(&c, &["2 found"]);
    browser.press("/want");
    browser.shows(&c, &["1 found"]);
    // Past the table itself, and the heading that sorts by each of its twelve columns.
    browser.press(&format!("{}\n", "\t".repeat(14)));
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
fn back_returns_to_the_same_filter_scroll_and_link() {
    let c = cluster(80);
    let (_server, browser) = open(&c, "nodes?state=Ready");
    browser.shows(&c, &["80 found"]);
    browser.evaluate("scrollTo(0, 1500)");
    browser.follow("n60");
    browser.shows(&c, &["Room and devices"]);
    browser.back();
    let place =
        "[scrollY, document.activeElement.textContent, document.querySelector('[name=state]')?.value]";
    browser.finds(&c, place, json!([1500, "n60", "Ready"]));
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn selected_text_stays_selected_while_its_row_changes_and_moves() {
    let c = cluster(3);
    let (_server, browser) = open(&c, "nodes?sort=-fullness");
    browser.shows(&c, &["3 found"]);
    browser
        .evaluate("getSelection().selectAllChildren([...document.links].find((link) => link.text == 'n3'))");
    c.occupy("n3", 3);
    browser.finds(&c, "document.querySelector('tbody a').text", json!("n3"));
    assert_eq!(browser.evaluate("getSelection().toString()"), "n3");
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_mistyped_link_is_not_found() {
    let c = cluster(1);
    let (_server, browser) = open(&c, "aplications");
    browser.shows(&c, &["Not found There is no page #aplications."]);
    for (address, why) in [
        ("nodes/n9", "There is no such node"),
        ("history", "There is no page #history"),
        ("applications/default/none", "There is no such application"),
        ("nodes?page=x", "page"),
        ("nodes/n1/more", "There is no page"),
    ] {
        browser.go(address);
        browser.shows(&c, &["Not found", why]);
    }
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_narrow_window_keeps_each_queue_under_its_parent_and_every_column_in_the_keyboards_reach() {
    let c = cluster(1);
    let paths =
        ["root.a", "root.a.a-name-that-is-too-long-for-a-phone-to-show", "root.a.b", "root.c", "root.c.b"];
    paths.iter().for_each(|path| c.queue(path, json!({})));
    c.status(Kind::Queue, "root.c.b", json!({"state": "Running"}));
    let (_server, browser) = open(&c, "queues");
    browser.shows(&c, &["a-name"]);
    let depths = "[...document.querySelectorAll('.branch a')].filter((each) => each.title != 'root.default')\
        .map((each) => each.getClientRects()).map((boxes, _, all) => Math.round((boxes[0].x - all[0][0].x) / 15.4) * boxes.length)";
    for width in [700, 375] {
        browser.resize(width);
        browser.finds(&c, depths, json!([0, 1, 2, 2, 1, 2]));
        browser.finds(&c, "document.documentElement.scrollWidth <= innerWidth", json!(true));
    }
    browser.press(&format!("/\t{}", "→".repeat(60)));
    let is_shown = "document.querySelector('th:last-child').getBoundingClientRect().right <= innerWidth";
    c.until(
        "the last column",
        || (browser.press("→→→→→"), browser.evaluate(is_shown)).1,
        |is_shown| *is_shown == true,
    );
    browser.go("queues?q=.b");
    browser.finds(
        &c,
        "[...document.querySelectorAll('.branch a')].map((each) => each.text)",
        json!(["root.a.b", "root.c.b"]),
    );
}
