use super::*;

/// Ann has run two jobs of five minutes, and Bob one of ten hours. At minute 610 Bob has 6 of the 8 cpu again, and a gang
/// waits for all.
fn with_history() -> Site {
    let mut s = Site::new(2);
    s.submit("bob-1", with(job(6, "10h", ""), "user", "bob"));
    ["ann-1", "ann-2"].iter().for_each(|name| s.submit(name, with(job(2, "5m", ""), "user", "ann")));
    s.until(610).submit("bob-2", with(job(6, "10h", ""), "user", "bob"));
    s.submit("wide", job(8, "1h", ""));
    s
}

#[test]
fn work_without_a_limit_is_backfilled_on_its_users_past_runs_even_by_a_new_leader() {
    for is_restarted in [false, true] {
        let mut s = with_history();
        if is_restarted {
            s.restart(0);
        }
        s.submit("bob-3", with(job(2, "5m", ""), "user", "bob"));
        s.submit("ann-3", with(job(2, "5m", ""), "user", "ann"));
        assert_eq!(s.until(620).starts(["ann-3", "bob-3"]), [Some(610), None]);
        assert_eq!(minute(&s.status("wide")["expectedStart"]), Some(1211));
        s.shows("wide", json!({"expectedStartBasis": "Guess"}));
    }
}

#[test]
fn work_is_judged_by_the_runs_of_the_same_image() {
    let mut s = with_history();
    let other = |runs: &str| {
        let template = pod(1).pretends("run-for", runs);
        let mut spec = with(of(workers(1, template, json!({})), ""), "user", "bob");
        spec["asks"][0]["template"]["spec"]["containers"][0]["image"] = "other".into();
        spec
    };
    s.submit("other-1", with(other("5m"), "timeLimit", "10m"));
    s.until(630).submit("other-2", other("5m"));
    assert_eq!(s.until(640).starts(["other-2"]), [Some(630)]);
}

#[test]
fn a_wrong_prediction_stops_nothing_and_costs_the_holder_one_run_at_most() {
    let mut s = with_history();
    for number in 0..20 {
        s.submit(&format!("ann-long-{number}"), with(job(1, "11h", ""), "user", "ann"));
    }
    s.until(2000).shows("ann-long-0", json!({"phase": "Succeeded"}));
    assert_eq!(s.starts(["ann-long-0", "wide"]), [Some(610), Some(1270)]);
}

#[test]
fn a_stream_of_work_that_each_outlives_its_prediction_starves_nobody() {
    let mut s = with_history();
    for number in 0..60 {
        let user = format!("user-{number}");
        s.until(620 + number * 30)
            .submit(&format!("{user}-brief"), merged(job(1, "1s", "1m"), json!({"user": user})));
        s.wait(30).submit(&format!("{user}-long"), merged(job(1, "7h", ""), json!({"user": user})));
    }
    let [start] = s.starts(["wide"]);
    assert!(start.is_some_and(|start| start <= 1210 + 7 * 60), "{start:?}");
}

#[test]
fn room_does_not_idle_for_ever_behind_work_that_never_ends() {
    let mut s = Site::new(2);
    s.submit("notebook", of(plain(1), ""));
    s.submit("wide", job(8, "1h", ""));
    s.submit(
        "stream",
        with(of(workers(700, pod(1).pretends("run-for", "10m"), json!({})), ""), "user", "ann"),
    );
    s.until(24 * 60).shows("stream", json!({"phase": "Succeeded"}));
    s.edit(Kind::Application, "notebook", json!({"kill": true}));
    s.wait(60).shows("wide", json!({"phase": "Running"}));
}

#[test]
fn nor_does_it_behind_work_that_was_let_in_on_a_guess_and_never_ends() {
    let mut s = with_history();
    s.submit("notebook", with(of(plain(1), ""), "user", "ann"));
    s.until(1220).submit("later", with(job(4, "1h", ""), "user", "cat"));
    assert_eq!(s.until(1900).starts(["notebook", "later"]), [Some(610), None]);
    s.until(1220 + 16 * 60).shows("later", json!({"phase": "Succeeded"}));
}

#[test]
fn work_without_a_limit_never_breaks_a_bound() {
    let mut s = Site::new(2);
    s.submit("ann-1", with(job(2, "1m", ""), "user", "ann"));
    s.until(5).submit("running", job(6, "2h", "2h"));
    s.submit("wide", job(8, "1h", "1h"));
    s.until(6).submit("ann-2", with(job(2, "9h", ""), "user", "ann"));
    s.until(7).restart(1);
    assert_eq!(s.until(130).starts(["wide", "ann-2"]), [Some(125), None]);
}

#[test]
fn a_stream_of_applications_with_masters_does_not_starve_a_gang_that_needs_every_node() {
    let mut s = Site::new(2);
    let managed = || json!({"master": {"template": pod(1).pretends("run-for", "25m")}});
    for number in 0..30 {
        s.until(1 + number * 10).submit(&format!("managed-{number}"), managed());
        if number == 6 {
            s.submit("wide", job(8, "1m", ""));
        }
    }
    assert_eq!(s.starts(["wide"]), [Some(86)]);
}
