//! The limits on masters and on applications.

use bobbin::engine::Kind;

use super::setup::*;
use crate::support::*;

fn a_and_b(size: u32, master_percent: u32) -> Cluster {
    let c = yarn(&[size]);
    let limits =
        json!({"userLimit": {"minimumPercent": 50, "factor": 5}, "maxMasterPercent": master_percent});
    c.queue("root.a", share(10, 100, limits));
    c.queue("root.b", share(90, 100, json!({})));
    c
}

fn submit(c: &Cluster, name: &str, user: &str, master: u32) {
    c.run_with(name, "a", unmet(), json!({"user": user, "master": {"template": sized(master)}}));
}

#[test]
fn c10_the_master_limits_follow_the_cluster_and_the_percentage() {
    for (size, master_percent, of_queue, of_user) in
        [(1600, 10, 160, 80), (1920, 10, 192, 96), (1600, 50, 800, 400)]
    {
        let c = a_and_b(size, master_percent);
        submit(&c, "first", "ann", 1);
        submit(&c, "second", "ann", of_user);
        queue_shows(&c, "a", json!({"masterLimit": gb(of_queue)}));
        c.stays(|| {
            c.application(
                "second",
                json!({"reason": "MasterLimit", "message": format!("~ {of_user}Gi memory")}),
            )
        });
    }
}

/// Hadoop gives a queue of 10% room for 1,000.
#[test]
fn c10_a_queue_has_no_limit_on_applications_until_it_sets_one() {
    let c = a_and_b(1600, 10);
    (0..1001).for_each(|number| c.submit(&format!("job-{number}"), json!({"queue": "a"})));
    c.status(Kind::Queue, "root.a", json!({"applications": {"pending": 1001}}));
    c.edit(Kind::Queue, "root.a", json!({"maxApplications": 1001}));
    pass_seconds(&c, 1);
    c.submit("one-more", json!({"queue": "a"}));
    c.application("one-more", json!({"phase": "Failed", "reason": "QueueFull"}));
}

#[test]
fn c11_a_second_active_user_halves_each_users_master_limit() {
    let c = a_and_b(80, 10);
    for (name, user) in [("app0", "user0"), ("app1", "user0"), ("app2", "user1")] {
        submit(&c, name, user, 2);
        c.running(name, "role=master");
    }
    submit(&c, "app3", "user1", 2);
    c.stays(|| c.application("app3", json!({"reason": "MasterLimit", "message": "~ 2Gi memory"})));
    c.status(Kind::Queue, "root.a", json!({"applications": {"running": 3, "pending": 1}}));
    c.finish(&c.running("app2", "role=master"), "0");
    c.running("app3", "role=master");
    c.status(Kind::Queue, "root.a", json!({"applications": {"running": 3, "pending": 0}}));
}
