//! YARN's REST API, against a real ResourceManager's replies and a real client.

use std::collections::BTreeSet;

use bobbin::engine::Kind;

use super::*;
use crate::shapes::{HADOOPS, shape};

const API: &str = "/ws/v1/cluster";

/// Hadoop fails there with a 503 that has no message.
const OTHER_CODES: [(&str, u16); 1] = [("put-unknown-queue", 400)];

/// The fields that Hadoop's documentation gives, and that Bobbin has nothing to put in.
const LEFT_OUT: [&str; 4] =
    ["amContainerLogs", "amRPCAddress", "preemptedResourceMB", "preemptedResourceVCores"];

/// The cluster that `Rest.java` sets up, with each application's path by its name.
fn like_hadoops() -> (Cluster, Server, Vec<(&'static str, String)>) {
    let c = cluster(2);
    let server = Server::start(&c, "");
    c.queue("root.a", json!({"maxMasterPercent": 100, "userLimit": {"minimumPercent": 50}}));
    ["root.b", "root.b.c"].into_iter().for_each(|queue| c.queue(queue, json!({"maxMasterPercent": 100})));
    let each = [
        ("finished", "FINISHED", json!({"master": {"template": lasting(1)}})),
        ("killed", "KILLED", json!({"kill": true})),
        ("running", "RUNNING", json!({"master": {"template": pod(1)}, "asks": [plain(2)], "lifetime": "1h"})),
        ("waiting", "ACCEPTED", json!({"queue": "c", "master": {"template": pod(5)}})),
        ("edited", "RUNNING", json!({"master": {"template": pod(1)}})),
    ];
    let paths = each.map(|(name, state, own)| {
        let mut spec = json!({"queue": "a", "user": "alice"});
        json_patch::merge(&mut spec, &own);
        c.submit(name, spec);
        (name, server.path_of(&c, name, state))
    });
    let labels = json!({"bobbin.dev/type": "SPARK", "team": "Data"});
    c.patch(Kind::Application, "running", json!({"metadata": {"labels": labels}}));
    c.patch(
        Kind::Application,
        "running",
        json!({"status": {"report": {"progress": 40, "trackingUrl": "http://example.com/"}}}),
    );
    server.shows(&c, &paths[2].1, json!({"app": {"progress": 40.0, "runningContainers": 3}}));
    server.shows(&c, &format!("{API}/metrics"), json!({"clusterMetrics": {"containersAllocated": 4}}));
    (c, server, paths.into())
}

fn body_of(request: &str) -> String {
    let expiry =
        (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(2)).strftime("%FT%T.000+0000").to_string();
    match request.trim_end_matches("-finished").trim_end_matches("-again") {
        "put-queue" => json!({"queue": "c"}),
        "put-unknown-queue" => json!({"queue": "nonsense"}),
        "put-priority" => json!({"priority": 3}),
        "put-timeout" => json!({"timeout": {"type": "LIFETIME", "expiryTime": expiry}}),
        "put-state-running" => json!({"state": "RUNNING"}),
        "put-state-accepted" => json!({"state": "ACCEPTED"}),
        "put-kill" => json!({"state": "KILLED"}),
        "put-malformed" => return "nonsense".into(),
        _ => return String::new(),
    }
    .to_string()
}

#[test]
fn each_request_has_hadoops_status_and_each_value_hadoops_place_and_type() {
    let (c, server, paths) = like_hadoops();
    let recorded = std::fs::read_to_string(HADOOPS).unwrap();
    let (requests, hadoops) = recorded.split_once("\n\n").unwrap();
    let (hadoops, mut ours): (BTreeSet<String>, _) =
        (hadoops.lines().map(String::from).collect(), BTreeSet::new());
    for line in requests.lines() {
        let [name, method, path, code] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let path = paths.iter().fold(path.replace("{node}", "n1:0"), |path, (name, own)| {
            path.replace(&format!("{API}/apps/{{{name}}}"), own)
        });
        if name == "put-kill-again" {
            server.path_of(&c, "edited", "KILLED");
        }
        let code = OTHER_CODES
            .iter()
            .find(|(other, _)| *other == name)
            .map_or(code.parse().unwrap(), |(_, code)| *code);
        for accept in ["Accept: */*", "Accept: application/xml"].into_iter().take(if name == "put-kill" {
            1
        } else {
            2
        }) {
            let answer = server.ask(&format!("{method} {path}"), &[accept], &body_of(name));
            assert!(
                answer.code == code && (name.ends_with("none") || !shape(&answer.body).is_empty()),
                "{line}: {answer:?}"
            );
            ours.extend(shape(&answer.body));
        }
    }
    assert_eq!(Vec::from_iter(ours.difference(&hadoops)), Vec::<&String>::new());
    let whole = ["clusterInfo", "app", "appStatInfo/statItem[]", "timeout", "RemoteException"];
    let missing = hadoops
        .difference(&ours)
        .filter_map(|path| whole.iter().find_map(|part| path.strip_prefix(&format!("json /{part}/"))));
    assert_eq!(missing.map(|field| field.split(' ').next().unwrap()).collect::<Vec<_>>(), LEFT_OUT);
}

#[test]
fn the_figures_are_the_clusters_and_the_filters_find_what_they_would_in_yarn() {
    let (c, server, paths) = like_hadoops();
    let metrics = json!({
        "appsSubmitted": 5, "appsCompleted": 1, "appsKilled": 1, "appsRunning": 2, "appsPending": 1,
        "totalVirtualCores": 8, "allocatedVirtualCores": 4, "availableVirtualCores": 4, "totalMB": 32_768, "activeNodes": 2,
    });
    server.shows(&c, &format!("{API}/metrics"), json!({"clusterMetrics": metrics}));
    let users = json!({"user": [{"username": "alice", "numActiveApplications": 2}]});
    let a = json!({"queueName": "a", "capacity": 50.0, "usedCapacity": 100.0, "queues": null, "usedAMResource": {"vCores": 2}, "users": users});
    let b = json!({"queues": {"queue": [{"queuePath": "root.b.c", "capacity": 100.0, "absoluteCapacity": 50.0}]}});
    server.shows(
        &c,
        &format!("{API}/scheduler"),
        json!({"scheduler": {"schedulerInfo": {"usedCapacity": 50.0, "queues": {"queue": [a, b, {}]}}}}),
    );
    server.shows(
        &c,
        &paths[2].1,
        json!({"app": {"allocatedVCores": 3, "queueUsagePercentage": 75.0, "clusterUsagePercentage": 37.5}}),
    );
    server.shows(&c, &paths[0].1, json!({"app": {"finalStatus": "SUCCEEDED", "allocatedMB": -1}}));
    let names = |query: &str| {
        let found =
            server.get(&format!("{API}/apps?{query}"))["apps"]["app"].as_array().cloned().unwrap_or_default();
        Vec::from_iter(found.iter().map(|own| text(&own["name"])).collect::<BTreeSet<_>>()).join(" ")
    };
    for (query, expected) in [
        ("states=running&states=KILLED", "edited killed running"),
        ("finalStatus=SUCCEEDED", "finished"),
        ("state=FINISHED&finalStatus=KILLED", ""),
        ("queue=c", "waiting"),
        ("queue=root.b&user=alice", "waiting"),
        ("applicationTypes=spark,other", "running"),
        ("applicationTags=TEAM%3Ddata", "running"),
        ("applicationTags=team", ""),
        ("finishedTimeBegin=1", "finished killed"),
        ("startedTimeEnd=1000", ""),
        ("limit=1", "edited"),
    ] {
        assert_eq!(names(query), expected, "{query}");
    }
    c.set_ready("n2", "False");
    server.shows(&c, &format!("{API}/nodes?states=lost"), json!({"nodes": {"node": [{"id": "n2:0"}]}}));
}

#[test]
fn a_list_of_hundreds_has_each_application_once_up_to_its_limit() {
    let c = cluster(0);
    let server = Server::start(&c, "");
    (0..520).for_each(|number| c.submit(&format!("job-{number}"), json!({"kill": number < 5})));
    let metrics = json!({"clusterMetrics": {"appsPending": 515, "appsKilled": 5}});
    server.shows(&c, &format!("{API}/metrics"), metrics);
    for (query, count) in [("", 520), ("limit=500", 500), ("limit=501", 501), ("limit=517", 517)] {
        let found = server.get(&format!("{API}/apps?{query}"))["apps"]["app"].as_array().unwrap().clone();
        let names: BTreeSet<String> = found.iter().map(|own| text(&own["name"])).collect();
        assert_eq!((found.len(), names.len()), (count, count), "{query}");
    }
}

#[test]
fn edits_reach_the_spec_and_a_refused_move_leaves_none_behind() {
    let (c, server, paths) = like_hadoops();
    let put = |route: &str, body: &str| server.ask(&format!("PUT {}/{route}", paths[4].1), &[], body);
    assert_eq!(put("queue", "<appqueue><queue>c</queue></appqueue>").body, r#"{"queue":"root.b.c"}"#);
    assert!(put("queue", r#"{"queue": "nonsense"}"#).body.contains("nonsense"));
    assert_eq!(put("priority", r#"{"priority": "7"}"#).body, r#"{"priority":7}"#);
    assert!(put("timeout", &body_of("put-timeout")).body.contains(r#""remainingTimeInSeconds":7"#));
    assert!(shows(
        &c.get(Kind::Application, "edited")["spec"],
        &json!({"queue": "c", "priority": 7, "lifetime": "~"})
    ));
    let codes = [
        ("queue", r#"{"queue": "No such!"}"#),
        ("priority", r#"{"priority": 1e99}"#),
        ("timeout", "{}"),
        ("state", &"<a>".repeat(5000)),
    ];
    assert_eq!(codes.map(|(route, body)| put(route, body).code), [400; 4]);
    assert!(server.ask(&format!("POST {API}/apps"), &[], "{}").body.contains("RemoteException"));
}

#[test]
fn users_text_stays_text_in_xml() {
    let (c, user) = (cluster(0), "</user><a b='\u{1}&]]>");
    let server = Server::start(&c, "");
    c.submit("job", json!({"user": user}));
    let xml = server
        .ask(&format!("GET {}", server.path_of(&c, "job", "ACCEPTED")), &["Accept: application/xml"], "")
        .body;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let shown = document.descendants().find(|node| node.has_tag_name("user")).unwrap();
    assert_eq!(shown.text().unwrap(), user.replace('\u{1}', "\u{fffd}"));
}

#[test]
#[ignore = "needs Python's yarn-api-client: make outside"]
fn the_python_client_reads_and_edits() {
    let (c, server, _) = like_hadoops();
    let mut client = Command::new("python3");
    client.arg("tests/server/client.py").args([server.url(), server.token.borrow().clone()]);
    ends_with(client, 0, &["2 nodes, 2 running, edited is in root.b.c with priority 5"]);
    c.application("edited", json!({"phase": "Killed"}));
}
