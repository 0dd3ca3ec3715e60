//! Bars, the schedule, and plots over time.

use super::*;

const HOUR: i64 = 3600;

/// `cpus` uses a quarter of its guarantee, which names no memory. `gpus` uses three times its guarantee of GPUs.
fn use_unevenly(c: &Cluster) {
    c.node_of_size("big", json!({"cpu": "40", "memory": "80Gi", "pods": "110", GPU: "4"}));
    c.queue("root.cpus", json!({"capacity": {"resources": {"cpu": "8"}}}));
    c.queue("root.gpus", json!({"capacity": {"resources": {"cpu": "32", GPU: "1"}}}));
    c.run("memory", "cpus", workers(1, pod(2).needs("memory", "24Gi"), json!({})));
    c.run("train", "gpus", workers(1, pod(30).needs(GPU, 3), json!({})));
    for (queue, cpu) in [("root.cpus", "2"), ("root.gpus", "30")] {
        c.status(Kind::Queue, queue, json!({"partitions": [{"used": {"cpu": cpu}}]}));
    }
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn each_resource_has_a_named_bar_that_is_judged_by_its_own_guarantee() {
    let c = cluster(0);
    use_unevenly(&c);
    let (_server, browser) = open(&c, "queues");
    browser.shows(&c, &["cpus cpu 2 8 25%", "nvidia.com/gpu 3 1 300%"]);
    let bars = browser.images();
    for bar in [
        "cpu: 2 used, 6 of its guarantee idle",
        "memory: 24Gi used, not part of its guarantee",
        "nvidia.com/gpu: 3 used, 2 borrowed",
    ] {
        assert!(bars.contains(&bar.into()), "{bar} is not among {bars:?}");
    }
}

#[test]
fn the_command_draws_the_same_bars_and_colours_them_only_when_that_is_wanted() {
    let c = cluster(0);
    use_unevenly(&c);
    let bars = [
        "cpu [#===................] 2 8",
        "memory [oooooo..............] 24Gi 0",
        "gpu [#####++++++++++.....] 3 1",
    ];
    says(&c, "queues", &bars);
    let is_coloured = |flags: &str, variables: &[(&str, &str)]| {
        let mut queues = command(&c, &format!("queues {flags}"));
        let output = queues.env_remove("NO_COLOR").envs(variables.iter().copied()).output().unwrap();
        String::from_utf8(output.stdout).unwrap().contains("\u{1b}[")
    };
    let (forced, refused) = (("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1"));
    assert!(is_coloured("--color=always", &[refused]) && is_coloured("", &[forced]));
    assert!(!is_coloured("", &[forced, refused]) && !is_coloured("--color=never", &[forced]));
    assert!(!is_coloured("--color=always -o json", &[]));
}

/// Each layer of a schedule of three hours: its kind, its start and length in hours, and its height in cpu a quarter along.
/// Its edges may be higher, since an end and the start that follows it are each rounded up to the minute.
fn layers(cpu: u32) -> String {
    format!(
        "[...document.querySelectorAll('.schedule g')].map((layer) => {{
            const [path, all] = [layer.querySelector('path'), layer.ownerSVGElement.viewBox.baseVal];
            const box = path.getBBox();
            const covers = (core) => path.isPointInFill(new DOMPoint(box.x + box.width / 4, all.height * (core + 0.5) / {cpu}));
            const height = [...Array({cpu}).keys()].filter(covers).length;
            return [layer.classList[0], Math.round(3 * box.x / all.width), Math.round(3 * box.width / all.width), height];
        }})"
    )
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_schedule_draws_other_schedulers_pods_a_reservation_and_a_running_jobs_backlog() {
    let c = cluster(2);
    c.occupy("n1", 4);
    c.queue("root.a", json!({"reservable": true}));
    c.reserve("night", exactly(2, c.now() + 2 * HOUR, HOUR), json!({"phase": "Accepted"}));
    c.run("array", "a", workers(99, pod(1).with(json!({"activeDeadlineSeconds": HOUR})), json!({})));
    let (_server, browser) = open(&c, "schedule?span=3h");
    browser.finds(
        &c,
        &layers(8),
        json!([["outside", 0, 3, 4], ["used", 0, 1, 4], ["booked", 2, 1, 2], ["next", 1, 2, 4]]),
    );
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_schedule_shows_what_runs_until_when_the_room_that_is_held_and_who_starts_next() {
    let c = cluster(1);
    c.run_with("running", "default", plain(3), json!({"timeLimit": "1h"}));
    c.made("running", 3);
    c.run_with("large", "default", workers(1, pod(4), json!({})), json!({"timeLimit": "1h"}));
    let (_server, browser) = open(&c, "schedule");
    browser.shows(
        &c,
        &["held for large", "/large by ", " 1h 4 cpu, 16Mi 4 cpu, 16Mi root.default 1", "3 cpu, 48Mi"],
    );
    browser.finds(&c, &layers(4), json!([["used", 0, 1, 3], ["next", 1, 1, 4], ["held", 0, 1, 1]]));
    c.edit(Kind::Application, "running", json!({"kill": true}));
    browser.lacks(&c, "held for");
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_schedule_predicts_an_end_from_the_users_earlier_work() {
    let c = cluster(1);
    c.run("earlier", "default", workers(1, pod(1).pretends("run-for", "1s"), json!({})));
    c.application("earlier", json!({"phase": "Succeeded"}));
    c.run("again", "default", plain(1));
    c.occupy("n1", 1);
    let (_server, browser) = open(&c, "schedule");
    browser.shows(&c, &[" around ", "Pods of no application", "not known"]);
    assert_eq!(browser.each(".schedule g", "classList[0]"), ["outside", "predicted"]);
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_booking_far_ahead_is_drawn_without_squeezing_tonights_and_can_be_zoomed_to() {
    let c = cluster(1);
    c.queue("root.a", json!({"reservable": true}));
    c.reserve("tonight", exactly(2, c.now() + 3 * HOUR, HOUR), json!({"phase": "Accepted"}));
    c.reserve("far", exactly(4, c.now() + 720 * HOUR, HOUR), json!({"phase": "Accepted"}));
    let (_server, browser) = open(&c, "reservations");
    browser.shows(&c, &["Now", "All that is booked ahead", "Outside this view"]);
    assert_eq!(browser.images()[..2], ["At most 50% booked", "At most 100% booked"]);
    browser.evaluate("document.querySelector('tbody tr:last-child a').click()");
    browser.finds(&c, "document.querySelector('.plot svg').ariaLabel", json!("At most 100% booked"));
    browser.follow("Soonest");
    browser.finds(&c, "document.querySelector('.plot svg').ariaLabel", json!("At most 50% booked"));
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn an_axis_has_each_label_under_its_own_time_at_any_width_and_in_any_zone() {
    let c = cluster(1);
    c.queue("root.a", json!({"reservable": true}));
    // Midnight in India, which is half an hour off the whole hours.
    let midnight = (c.now() / (24 * HOUR) + 2) * 24 * HOUR - 11 * HOUR / 2;
    c.reserve("night", exactly(2, midnight, HOUR), json!({"phase": "Accepted"}));
    let (_server, browser) = open(&c, "queues");
    browser.emulate("setTimezoneOverride", json!({"timezoneId": "Asia/Kolkata"}));
    browser.go(&format!("reservations?span=1d&from={}", date(midnight - 7 * HOUR)));
    let offset = "[...document.querySelectorAll('.axis text')].filter((label) => /^\\w+ \\d+$/.test(label.textContent))\
        .map((label) => label.getBoundingClientRect()).map((box) => Math.abs(box.x + box.width / 2 - document.querySelector('.plot .used').getBoundingClientRect().x))";
    let overlaps = "[...document.querySelectorAll('.axis text')].map((label) => label.getBoundingClientRect()).filter((box) => box.width)\
        .some((box, at, all) => at && box.left < all[at - 1].right)";
    for width in [1400, 700, 375] {
        browser.resize(width);
        browser.finds(&c, overlaps, json!(false));
        browser.finds(&c, &format!("{offset}.map((pixels) => pixels < 2)"), json!([true]));
    }
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_simulations_timeline_shows_a_backlog_a_small_partition_and_the_minutes_in_which_things_happened() {
    let c = cluster(0);
    let page = tempfile::Builder::new().suffix(".html").tempfile().unwrap();
    let arguments =
        ["simulate", "-f", "tests/pages/contention.yaml", "--timeline", page.path().to_str().unwrap()];
    crate::edge::cli::ends_with(crate::outages::bobbin(&arguments), 0, &["Over 2m3"]);
    let browser = Browser::open(&format!("file://{}", page.path().display()));
    browser.resize(375);
    browser.shows(
        &c,
        &[
            "cpu in partition default root 45 0 4 0 0s 1m 2m",
            "cpu in partition fast root 3 0 1 0",
            "memory in partition fast",
            "run ended at 1d",
        ],
    );
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
}
