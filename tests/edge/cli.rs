//! The commands that people run against a cluster.

use std::io::{BufRead, BufReader};
use std::process::Command;

use bobbin::engine::Kind;

use super::identity::with_users;
use super::kubectl;
use crate::outages::{Running, bobbin};
use crate::support::*;

pub fn command(c: &Cluster, line: &str) -> Command {
    let mut command = bobbin(&["--namespace", &c.namespace()]);
    command.args(line.split_whitespace()).env("KUBECONFIG", &crate::KUBECONFIGS.get().unwrap()[0]);
    command
}

/// Its exit code, and all that it wrote with each run of blanks as one.
pub fn outcome(c: &Cluster, line: &str) -> (i32, String) {
    c.eventually("the operator", || !c.list(Kind::Queue).is_empty());
    outcome_of(&mut command(c, line))
}

fn outcome_of(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!text.contains('\u{1b}'), "{text:?}");
    (
        output.status.code().unwrap(),
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect(),
    )
}

#[track_caller]
fn exits(c: &Cluster, line: &str, code: i32, parts: &[&str]) -> String {
    c.eventually("the operator", || !c.list(Kind::Queue).is_empty());
    ends_with(command(c, line), code, parts)
}

#[track_caller]
pub fn ends_with(mut command: Command, code: i32, parts: &[&str]) -> String {
    let (actual, text) = outcome_of(&mut command);
    assert!(
        actual == code && parts.iter().all(|part| text.contains(part)),
        "{command:?}: wanted {code} and {parts:?}, but got {actual} and\n{text}"
    );
    text
}

#[track_caller]
pub fn says(c: &Cluster, line: &str, parts: &[&str]) -> String {
    exits(c, line, 0, parts)
}

#[track_caller]
fn uses(c: &Cluster, queue: &str, cpu: &str) {
    c.status(Kind::Queue, queue, json!({"partitions": [{"used": {"cpu": cpu}}]}));
}

/// The flag for a kubeconfig that acts as this user.
pub fn as_user(user: &str) -> String {
    let admin = &crate::KUBECONFIGS.get().unwrap()[0];
    let mut config = bobbin::yaml::documents(&std::fs::read_to_string(admin).unwrap()).unwrap().remove(0);
    config["users"][0]["user"]["as"] = user.into();
    std::fs::write(admin.with_file_name(user), config.to_string()).unwrap();
    format!("--kubeconfig {}", admin.with_file_name(user).display())
}

#[test]
fn run_shows_progress_and_exits_as_its_containers_do() {
    let c = cluster(1);
    c.eventually("the operator", || !c.list(Kind::Queue).is_empty());
    let mut run =
        Running(command(&c, "run good --count 6 --image busybox:1 -- echo $(HOME)").spawn().unwrap());
    let mut progress = BufReader::new(run.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut earlier = Vec::new();
    let is_shown = progress
        .by_ref()
        .inspect(|line| earlier.push(line.clone()))
        .any(|line| line.starts_with("Running: 2 pending, 4 running"));
    assert!(is_shown, "it ended after {earlier:#?}");
    assert_eq!(c.made("good", 4)[0]["spec"]["containers"][0]["command"], json!(["echo", "$$(HOME)"]));
    (0..6).for_each(|index| c.finish(&c.running("good", &format!("index={index}")), "0"));
    let later: Vec<String> = progress.collect();
    assert!(later.last().unwrap().starts_with("Succeeded: 0 pending, 0 running, 6 succeeded"), "{later:#?}");
    assert_eq!(std::io::read_to_string(run.0.stdout.take().unwrap()).unwrap(), "good\n");
    assert!(run.0.wait().unwrap().success());

    let brief = "--image busybox:1 --annotation sandbox.bobbin.dev/run-for=1s";
    exits(&c, &format!("run {brief} --annotation sandbox.bobbin.dev/exit=3"), 3, &["run-", "Failed:"]);
    exits(&c, &format!("run {brief} --annotation sandbox.bobbin.dev/exit=OOMKilled"), 1, &["Failed:"]);
    let mut lost_at_first = command(&c, &format!("run {brief} --annotation"));
    lost_at_first.arg("sandbox.bobbin.dev/exit=try=0:Shutdown 4");
    ends_with(lost_at_first, 4, &["Failed:"]);
    exits(&c, "run --image busybox:1 --memory 1GB", 2, &["--memory", "4Gi"]);
    exits(&c, "run --image busybox:1 --env =x", 1, &["can never start"]);
    exits(&c, "run good --image busybox:1", 1, &["already exists\n"]);
}

#[test]
fn apps_filters_and_prints_in_each_format_and_watches() {
    let c = cluster(1);
    ["root.team", "root.team.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run_with("one", "a", plain(1), json!({"user": "ann"}));
    c.run("two", "b", workers(1, pod(1).ends("", "0"), json!({})));
    c.patch(Kind::Application, "two", json!({"metadata": {"labels": {"team": "ml"}}}));
    c.application("two", json!({"phase": "Succeeded"}));
    c.application("one", json!({"phase": "Running"}));
    let names = |flags: &str| {
        let rows: Vec<Value> =
            serde_json::from_str(&says(&c, &format!("apps -o json {flags}"), &[])).unwrap();
        rows.iter().map(|row| text(&row["name"])).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        ["", "--phase running", "--queue team", "--user ann", "-l team=ml", "--queue tea"].map(names),
        ["one two", "one", "one", "one", "two", ""]
    );
    says(
        &c,
        "apps -A -o wide",
        &[
            "NAMESPACE NAME QUEUE",
            &format!("{} one root.team.a ann Running 0 1 0 0", c.namespace()),
            "MESSAGE",
        ],
    );
    let yaml = String::from_utf8(command(&c, "apps -o yaml").output().unwrap().stdout).unwrap();
    assert_eq!(bobbin::yaml::documents(&yaml).unwrap()[0][1]["containers"]["succeeded"], 1);

    let mut watch = Running(command(&c, "apps --watch").spawn().unwrap());
    let mut lines = BufReader::new(watch.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("Running")));
    c.edit(Kind::Application, "one", json!({"kill": true}));
    assert!(lines.any(|line| line.contains("Killed")));
}

#[test]
fn status_shows_attempts_asks_and_containers_and_keeps_text_from_the_terminal() {
    let c = cluster(2);
    let ask = workers(9, pod(1), json!({"priority": 3, "locality": {"nodes": [{"name": "n2", "count": 2}]}}));
    c.submit("job", json!({"master": {"template": pod(1).ends("attempt=1", "StartError")}, "asks": [ask]}));
    c.application("job", json!({"containers": {"running": 7}, "attempts": [{}, {}]}));
    c.ask("job-w", json!({"pending": 2}));
    c.running("job", "index=6");
    c.patch(
        Kind::Application,
        "job",
        json!({"status": {"report": {"progress": 40, "trackingUrl": "\u{1b}[2Jgone"}}}),
    );
    says(
        &c,
        "status bapp/job",
        &[
            "Progress: 40%",
            "Outstanding: 2 cpu, 32Mi",
            "Blacklist: n1",
            "\n1 n1 -1000",
            "job-w 3 n2 ×2 1 cpu, 16Mi 9 2 Any default",
            "job-w/6 ",
        ],
    );
    exits(&c, "status nothing", 1, &["there is no application nothing"]);
    exits(&c, "status ../queues", 1, &["name must be"]);
}

#[test]
fn why_counts_the_nodes_that_each_constraint_rules_out_and_names_who_holds_the_rest() {
    let c = cluster(5);
    c.partition("x", 1);
    c.edit(Kind::Node, "n1", json!({"unschedulable": true}));
    c.edit(Kind::Node, "n2", json!({"taints": [{"key": "spot", "effect": "NoSchedule"}]}));
    c.occupy("n3", 4);
    c.run("holder", "default", workers(2, pod(3), json!({})));
    c.settles("holder", 2, "");
    c.made("holder", 2);
    c.run("late", "default", workers(2, pod(2), json!({"avoidNodes": ["n5"]})));
    c.settles("late", 0, "NoNodeFits");
    uses(&c, "root.default", "6");
    let nodes = "Of 6: 1 in another partition; 1 cordoned; 1 with the taint spot; 1 in its avoidNodes; 2 with too little cpu free.";
    let holders = format!(
        "Held by: {}/holder in root.default (6 cpu, 32Mi); pods of no application (4 cpu).",
        c.namespace()
    );
    says(
        &c,
        "why late",
        &[
            "late waits as NoNodeFits.",
            "late-w has 2 waiting, and each needs 2 cpu",
            nodes,
            &holders,
            "To unblock: Add nodes",
        ],
    );
    says(&c, "why holder", &["nothing of it waits"]);
}

#[test]
fn why_gives_the_numbers_of_the_queue_whose_limit_it_is() {
    let c = cluster(2);
    c.queue("root.team", json!({"maxCapacity": {"resources": {"cpu": "3"}}}));
    ["root.team.a", "root.team.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("first", "a", plain(3));
    uses(&c, "root.team", "3");
    c.configure(json!({"preemption": {"enabled": false}}));
    c.pod("plain", pod(1).in_queue("b").in_group("second"));
    c.application("second", json!({"reason": "QueueLimit"}));
    says(
        &c,
        "why second",
        &[
            "The pod plain needs 1 cpu",
            "root.team holds 3 cpu",
            "first in root.team.a (3 cpu, 48Mi)",
            "maxCapacity of root.team raised",
        ],
    );
}

#[test]
fn why_goes_by_what_is_charged_and_says_when_only_preemption_would_help() {
    let c = cluster(1);
    c.configure(json!({"allocation": {"minimum": {"cpu": "1"}}, "preemption": {"enabled": false}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("hog", "a", workers(4, pod(0), json!({})));
    uses(&c, "root", "4");
    c.submit("starved", json!({"queue": "b", "asks": [workers(1, pod(1), json!({"name": "a"})), workers(1, pod(9), json!({}))]}));
    ["starved-a", "starved-w"].iter().for_each(|ask| drop(c.ask(ask, json!({"reason": "NoNodeFits"}))));
    c.application("starved", json!({"message": "~1 cpu"}));
    says(
        &c,
        "why starved",
        &[
            "hog in root.a (4 cpu)",
            "1 with too little cpu free",
            "preemption is off",
            "Also: starved-w waits as NoNodeFits",
        ],
    );
}

#[test]
fn why_names_the_setting_that_protects_a_borrower_and_advises_no_new_nodes() {
    let c = cluster(1);
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("gang", "b", workers(4, pod(1), json!({"minCount": 4})));
    c.made("gang", 4);
    c.run("owner", "a", plain(1));
    c.application("owner", json!({"message": "~withheld"}));
    let text = says(&c, "why owner", &["/gang in root.b", "have preemption.oversized set to Take"]);
    assert!(!text.contains("Add nodes"), "{text}");
}

#[test]
fn a_user_of_one_namespace_is_answered_from_what_they_may_read() {
    let c = with_users(1);
    c.queue("root.ours", json!({"access": {"users": ["ann"]}}));
    c.queue("root.theirs", json!({"access": {"users": ["bob"]}}));
    c.queue("root.all-theirs", json!({"onDemand": {"template": {"access": {"users": ["bob"]}}}}));
    let ann = as_user("ann");
    says(&c, &format!("{ann} run big --detach --image busybox:1 --queue ours --count 5"), &["big"]);
    c.settles("big", 4, "NoNodeFits");
    says(&c, &format!("{ann} why big"), &["Held by: Hidden", "Nodes: Hidden"]);
    exits(&c, &format!("{ann} queues"), 1, &["cannot list queues", "forbidden"]);
    kubectl(&c, "create clusterrolebinding ann-views --clusterrole=users-bobbin-view --user=ann");
    let mine =
        c.until("the right", || outcome(&c, &format!("{ann} queues --mine")), |(code, _)| *code == 0).1;
    kubectl(&c, "delete clusterrolebinding ann-views");
    assert!(mine.contains("\nroot.ours ") && !mine.contains("theirs"), "{mine}");
}

#[test]
fn each_edit_says_what_came_of_it() {
    let c = cluster(2);
    c.queue("root.a", json!({}));
    c.queue("root.b", json!({"applicationPriority": {"maximum": 5}}));
    c.submit("job", json!({"queue": "a", "master": {"template": pod(1)}}));
    c.application("job", json!({"phase": "Running"}));
    says(&c, "priority job -2", &["job has priority -2\n"]);
    exits(&c, "move job nowhere", 1, &["stays in root.a", "nowhere"]);
    says(&c, "move job b", &["job is in root.b"]);
    says(&c, "priority job 9", &["has priority 5, the most"]);
    says(&c, "lifetime job 2h", &["will be killed at 20"]);
    says(&c, "fail-attempt job", &["has failed attempt 1"]);
    let master = c.running("job", "attempt=2");
    says(&c, "signal job master graceful", &[&format!("{master} is being stopped")]);
    c.application("job", json!({"attempts": [{}, {"exitStatus": -100}, {}]}));
    c.submit("stray", json!({"queue": "nowhere"}));
    exits(&c, "move stray elsewhere", 1, &["waits to enter", "elsewhere"]);
    c.running("job", "attempt=3");
    exits(&c, "logs job --all", 1, &["[master] has no log", "some logs could not be read"]);
    says(&c, "kill job", &["has ended as Killed"]);
    exits(&c, "priority job 1", 1, &["has ended as Killed"]);
}

#[test]
fn queues_nodes_and_cluster_show_shares_and_totals() {
    let c = cluster(0);
    c.rack("a", 3);
    c.rack("b", 2);
    c.configure(json!({"profiles": [{"name": "small", "resources": {"cpu": "500m", "memory": "1Gi"}}]}));
    c.queue("root.a", json!({"capacity": {"percent": 25}, "maxCapacity": {"percent": 75}}));
    c.run("job", "a", plain(10));
    ["root", "root.a"].iter().for_each(|queue| uses(&c, queue, "10"));
    c.made("job", 10);
    says(
        &c,
        "queues",
        &[
            "\nroot default cpu [##########==========] 10 20 20",
            "\na default cpu [#####+++++..... ] 10 5 15",
            "memory [#====.......... ] 160Mi 20Gi 60Gi",
        ],
    );
    says(&c, "nodes -o wide", &["a1 Ready default a 4 cpu, 64Mi 4 cpu, 16Gi", "kubernetes.io/hostname=b2"]);
    says(
        &c,
        "nodes --by topology.kubernetes.io/zone",
        &["\na 3 3 10 cpu, 160Mi 12 cpu, 48Gi", "\nb 2 2 0 8 cpu, 32Gi"],
    );
    says(
        &c,
        "cluster",
        &[
            "default 5 5 10 cpu, 160Mi 20 cpu, 80Gi",
            "cpu, ephemeral-storage, memory, pods",
            "small (0.5 cpu, 1Gi)",
        ],
    );
}

#[test]
fn a_plan_changes_nothing_and_foretells_what_the_edit_then_does() {
    let c = cluster(2);
    c.configure(json!({"preemption": {"notice": "1s"}}));
    c.queue("root.a", json!({"capacity": {"weight": 3}}));
    c.queue("root.b", json!({"capacity": {"weight": 1}}));
    let limited = pod(1).with(
        json!({"containers": [{"name": "main", "image": "busybox:1", "resources": {"limits": {"cpu": 1}}}]}),
    );
    c.run("big", "a", plain(20));
    c.run("small", "b", workers(20, limited, json!({})));
    c.settles("big", 6, "NoNodeFits");
    c.settles("small", 2, "NoNodeFits");
    c.made("big", 6);
    c.made("small", 2);
    let file = tempfile::NamedTempFile::new().unwrap();
    let plan = |weight: &str| {
        std::fs::write(&file, format!("{{apiVersion: bobbin.dev/v1alpha1, kind: Queue, metadata: {{name: root.b}}, spec: {{capacity: {{weight: {weight}}}}}}}")).unwrap();
        format!("plan -f {}", file.path().display())
    };
    c.edit(Kind::Queue, "root.b", json!({"maxCapacity": {"percent": 75}}));
    says(&c, &plan("1"), &["No guarantee or maximum would change.", "Nothing would start"]);
    exits(&c, &plan("-1"), 1, &["spec.capacity.weight"]);
    says(
        &c,
        &plan("9"),
        &["root.a default 6 cpu, 24Gi -> 2 cpu, 8Gi", "/big 0 4 -", "/small 4 0 QueueLimit"],
    );
    assert_eq!(c.get(Kind::Queue, "root.b")["metadata"]["generation"], 2);
    c.edit(Kind::Queue, "root.b", json!({"capacity": {"weight": 9}}));
    c.settles("small", 6, "QueueLimit");
    c.ask("big-w", json!({"running": 2}));
}

#[test]
fn a_queue_that_a_plan_would_prune_can_be_emptied_by_moving_and_killing() {
    let c = cluster(1);
    c.queue("root.old", json!({"aliases": ["root.Old_Team"]}));
    ["root.old.a", "root.older", "root.new"].iter().for_each(|queue| c.queue(queue, json!({})));
    for (name, queue) in [("one", "root.old.a"), ("two", "root.old.a"), ("other", "root.older")] {
        c.run(name, queue, plain(1));
        c.application(name, json!({"phase": "Running"}));
    }
    c.status(Kind::Queue, "root.old", json!({"applications": {"running": 2}}));
    c.patch(Kind::Application, "two", json!({"metadata": {"labels": {"team": "ml"}}}));
    c.queue("root.users", json!({"onDemand": {}}));
    c.submit("made", json!({"queue": "root.users.ann"}));
    c.application("made", json!({"queue": "root.users.ann"}));
    let file = tempfile::NamedTempFile::new().unwrap();
    let queue = |name: &str| {
        format!("---\n{{apiVersion: bobbin.dev/v1alpha1, kind: Queue, metadata: {{name: root.{name}}}}}\n")
    };
    std::fs::write(&file, ["default", "older", "new", "users"].map(queue).concat()).unwrap();
    let plan = format!("plan --prune -f {}", file.path().display());
    says(&c, &plan, &["root.old.a 2", "delete queues.bobbin.dev root.old root.old.a\n"]);
    c.patch(Kind::Queue, "root.users", json!({"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": r#"{"spec": {"onDemand": {}}}"#}}}));
    says(&c, &plan, &["root.old.a root.users.ann\n"]);

    exits(&c, "move --from root.old nowhere", 1, &["no queue nowhere"]);
    exits(&c, "kill --queue ol", 1, &["no queue ol"]);
    exits(&c, "kill -A", 2, &["required"]);
    says(
        &c,
        "kill -A --queue Old_Team --dry-run",
        &["/one in root.old.a would be killed", "/two in root.old.a would"],
    );
    says(&c, "kill -l team=ml", &["/two has ended as Killed"]);
    c.configure(json!({"placementRules": [{"specified": "older", "queue": "root.new", "override": true}]}));
    exits(&c, "move --from old older", 1, &["one cannot move", "would put it in root.new"]);
    c.queue("root.closed", json!({"access": {"users": ["bob"]}}));
    says(&c, "move one --dry-run closed", &["would stay, since root.closed does not admit"]);
    says(&c, "move one --dry-run new", &["/one in root.old.a would move to root.new"]);
    says(&c, "move --from old new", &["/one is in root.new"]);
    says(&c, "kill --queue old", &["No application is chosen"]);
    c.application("other", json!({"queue": "root.older", "phase": "Running"}));
    assert!(!c.get(Kind::Queue, "root.old.a").is_null());
}

#[test]
fn it_works_as_a_kubectl_plugin_and_has_completions() {
    let c = cluster(1);
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_bobbin"), folder.path().join("kubectl-bobbin")).unwrap();
    let path = format!("{}:{}", folder.path().display(), bobbin::sandbox::search_path().unwrap().display());
    let output = Command::new("kubectl")
        .args(["bobbin", "nodes"])
        .env("PATH", path)
        .env("KUBECONFIG", &crate::KUBECONFIGS.get().unwrap()[0])
        .output()
        .unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("\nn1 "));
    assert!(
        String::from_utf8(bobbin(&["completions", "bash"]).output().unwrap().stdout)
            .unwrap()
            .contains("fail-attempt")
    );
    exits(&c, "apps --context elsewhere", 1, &["elsewhere"]);
}
