//! The pages of one application and of one node.

use super::*;

/// `job-w/1` runs out of memory, and `job-w/10` exits 3 with two lines to say.
fn fail_two(c: &Cluster, count: u32) {
    let template = pod(0).ends("index=1", "OOMKilled");
    c.run("job", "default", workers(count, template, json!({})));
    let ended = json!({"terminated": {"exitCode": 3, "message": "Traceback:\n  KeyError"}});
    let status = json!({"name": "main", "image": "busybox:1", "imageID": "", "ready": false, "restartCount": 0, "state": ended});
    let patch = json!({"status": {"phase": "Failed", "containerStatuses": [status]}});
    c.patch(Kind::Pod, &c.running("job", "index=10"), patch);
    c.application("job", json!({"containers": {"failed": 2, "running": count - 2}}));
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn each_failure_has_its_cause_with_its_line_breaks_and_all_containers_are_in_order() {
    let c = cluster(2);
    fail_two(&c, 120);
    let (_server, browser) = open(&c, "applications/NS/job");
    browser.shows(&c, &["120 found", "-104 Container main ran out of memory"]);
    let causes = browser.each("[aria-label='Containers that ended badly'] td.lines", "innerText");
    assert!(causes[1].ends_with("exited 3: Traceback:\n  KeyError"), "{causes:?}");
    let listed = browser.each("[aria-label=Containers] td:first-child", "innerText");
    assert_eq!(listed, Vec::from_iter((0..120).map(|index| format!("job-w/{index}"))));
}

#[test]
fn status_gives_each_failures_cause_too() {
    let c = cluster(1);
    fail_two(&c, 12);
    let text = says(
        &c,
        "status job",
        &["job-w/1 n1 -104", "job-w/10 n1 3 Container main exited 3: Traceback:\nKeyError\n"],
    );
    assert!(text.rfind("job-w/2 ") < text.rfind("job-w/10 "), "{text}");
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_nodes_page_shows_what_runs_there_until_when_and_its_free_room_and_devices() {
    let c = cluster(0);
    c.node_of_size("big", json!({"cpu": "8", "memory": "32Gi", "pods": "20", GPU: "4"}));
    c.run_with("train", "default", workers(1, pod(2).needs(GPU, 3), json!({})), json!({"timeLimit": "2h"}));
    c.occupy("big", 1);
    c.running("train", "index=0");
    let (_server, browser) = open(&c, "applications/NS/train");
    browser.shows(&c, &["train-w/0 Running big"]);
    browser.follow("big");
    browser.shows(
        &c,
        &[
            "cpu 3 5 8",
            "nvidia.com/gpu 3 1 4",
            "/train root.default Running 2 cpu, 16Mi, 3 nvidia.com/gpu",
            " by ",
            "Quarantine None",
        ],
    );
    assert_eq!(browser.each("[aria-label='What runs here'] tbody tr", "tagName").len(), 2);
}
