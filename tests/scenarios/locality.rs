use bobbin::engine::Kind;

use crate::support::*;

/// Racks a, b and c of two nodes each.
fn racks(locality_wait: &str) -> Cluster {
    let c = cluster(0);
    ["a", "b", "c"].iter().for_each(|rack| c.rack(rack, 2));
    c.configure(json!({"localityWait": locality_wait}));
    c
}

fn near(count: u32, locality: Value) -> Value {
    json!({"asks": [workers(count, pod(1), json!({"locality": locality}))]})
}

fn places(counts: &[(&str, u32)]) -> Value {
    counts.iter().map(|(name, count)| json!({"name": name, "count": count})).collect()
}

#[test]
fn each_local_grant_lowers_the_right_counts_and_a_container_is_pending_once() {
    let c = racks("0s");
    let locality = json!({"nodes": places(&[("b2", 1)]), "racks": places(&[("b", 2), ("c", 1)])});
    c.submit("job", json!({"asks": [workers(4, pod(4), json!({"locality": locality, "maxRunning": 0}))]}));
    c.ask("job-w", json!({"pending": 4}));
    let steps = [(0, 1, 2, 1), (1, 0, 1, 1), (2, 0, 0, 1), (3, 0, 0, 0)];
    for (running, b2, b, rack_c) in steps {
        c.edit(Kind::Ask, "job-w", json!({"maxRunning": running}));
        let outstanding =
            json!({"nodes": places(&[("b2", b2)]), "racks": places(&[("b", b), ("c", rack_c)])});
        c.ask(
            "job-w",
            json!({"running": running, "pending": 4 - running, "outstandingLocality": outstanding}),
        );
    }
    c.runs_on("job", &[("b1", 1), ("b2", 1), ("c1", 1)]);
    c.submit("waiting", json!({"asks": [workers(3, pod(5), json!({"locality": locality}))]}));
    c.status(
        Kind::Queue,
        "root.default",
        json!({"partitions": [{"used": {"cpu": "12"}, "pending": {"cpu": "15"}}]}),
    );
}

#[test]
fn a_loss_gives_its_count_back_and_a_success_does_not() {
    let c = racks("1h");
    c.submit("job", json!({"asks": [workers(2, pod(1), json!({"locality": {"nodes": places(&[("c2", 1)])}, "maxRunning": 1}))]}));
    c.delete(Kind::Pod, &c.running("job", "index=0"));
    c.ask("job-w", json!({"running": 1, "recentEndings": [{"node": "c2"}]}));
    c.runs_on("job", &[("c2", 1)]);
    c.finish(&c.running("job", "index=0"), "0");
    c.runs_on("job", &[("a1", 1)]);
}

#[test]
fn an_ask_holds_out_for_its_node_although_others_have_room() {
    let c = racks("1h");
    c.occupy("b1", 4);
    c.submit("job", near(1, json!({"nodes": [{"name": "b1"}]})));
    c.stays(|| c.application("job", json!({"reason": "LocalityWait"})));
    c.submit("other", json!({"asks": [plain(1)]}));
    c.running("other", "index=0");
    c.delete(Kind::Pod, "on-b1");
    c.runs_on("job", &[("b1", 1)]);
}

#[test]
fn after_each_wait_it_falls_back_to_the_rack_and_then_anywhere() {
    let c = racks("300ms");
    c.occupy("b1", 4);
    c.submit("job", near(5, json!({"nodes": [{"name": "b1"}]})));
    c.runs_on("job", &[("b2", 4), ("a1", 1)]);
}

#[test]
fn relax_rack_never_leaves_the_racks() {
    let c = racks("0s");
    c.submit("job", near(9, json!({"nodes": [{"name": "b1"}], "relax": "Rack"})));
    c.stays(|| {
        c.ask("job-w", json!({"running": 8, "reason": "NoNodeFits", "message": "~locality"}));
        c.runs_on("job", &[("b1", 4), ("b2", 4)]);
    });
}

#[test]
fn relax_rack_with_none_named_keeps_to_the_one_with_most_room() {
    let c = racks("0s");
    c.occupy("a1", 1);
    c.occupy("c1", 1);
    c.submit("job", near(9, json!({"relax": "Rack"})));
    c.stays(|| {
        c.ask("job-w", json!({"running": 8, "reason": "NoNodeFits"}));
        c.runs_on("job", &[("b1", 4), ("b2", 4)]);
    });
}

#[test]
fn relax_node_keeps_to_the_named_nodes_and_their_counts() {
    let c = racks("0s");
    c.submit("job", near(9, json!({"nodes": [{"name": "b1"}, {"name": "c2", "count": 2}], "relax": "Node"})));
    c.stays(|| {
        c.ask("job-w", json!({"running": 6, "reason": "NoNodeFits"}));
        c.runs_on("job", &[("b1", 4), ("c2", 2)]);
    });
}

#[test]
fn avoided_nodes_get_nothing_until_they_are_taken_off_the_list() {
    let c = cluster(2);
    c.submit("job", json!({"asks": [workers(5, pod(1), json!({"avoidNodes": ["n1"]}))]}));
    c.stays(|| {
        c.ask("job-w", json!({"running": 4, "message": "~avoidNodes"}));
        c.runs_on("job", &[("n2", 4)]);
    });
    c.edit(Kind::Application, "job", json!({"asks": [plain(5)]}));
    c.runs_on("job", &[("n1", 1), ("n2", 4)]);
}
