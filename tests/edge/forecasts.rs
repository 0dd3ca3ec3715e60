//! Where people see when an application will start.

use super::cli::says;
use super::kubectl;
use crate::pages::{Browser, serve};
use crate::support::*;

const BOUND: [&str; 2] = ["It is number 1 in the line of root.default. It starts by", "That is a bound"];
const GUESS: [&str; 3] = ["It is number 2", "That is a guess", "m or less it would start now"];

/// `large` is first in line with a bound, and `long` is too long for the room that stands idle.
fn line_up(c: &Cluster) {
    c.run_with("running", "default", plain(3), json!({"timeLimit": "1h"}));
    c.settles("running", 3, "");
    c.run_with("large", "default", workers(1, pod(4), json!({})), json!({"timeLimit": "1h"}));
    c.application("large", json!({"expectedStartBasis": "Bound"}));
    c.run_with("long", "default", plain(1), json!({"timeLimit": "2h"}));
    c.application("long", json!({"expectedStartBasis": "Guess", "backfillUntil": "~Z"}));
}

#[test]
fn the_commands_tell_a_bound_from_a_guess_and_say_what_would_start_now() {
    let c = cluster(1);
    line_up(&c);
    says(&c, "why large", &BOUND);
    says(&c, "why large", &["To unblock: Wait. It could start sooner"]);
    says(&c, "why long", &GUESS);
    says(&c, "why long", &["To unblock: Wait for the work that is ahead in line"]);
    says(&c, "apps", &["1 <", "2 ~"]);
    let row = kubectl(&c, "get bapp large -o wide");
    assert!(row.contains("EXPECTED-START") && row.contains("Z   Bound"), "{row}");
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_pages_tell_a_bound_from_a_guess_and_say_what_would_start_now() {
    let c = cluster(1);
    line_up(&c);
    let (_server, url) = serve(&c);
    Browser::open(&format!("{url}#applications")).shows(&c, &["1 by ", "2 around "]);
    Browser::open(&format!("{url}#applications/{}/long", c.namespace())).shows(&c, &GUESS);
}
