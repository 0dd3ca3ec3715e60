//! `bobbin simulate`, as a user runs it: good files, unmet expectations and mistakes.

use std::process::Command;

const NODE: &str = "{apiVersion: v1, kind: Node, metadata: {name: n1}}";
const SAMPLE: &str = "examples/scenarios/borrowing.yaml";

struct Outcome {
    code: Option<i32>,
    printed: String,
    complaints: String,
}

fn run(file: &str) -> Outcome {
    let output = Command::new(env!("CARGO_BIN_EXE_bobbin")).args(["simulate", file]).output().unwrap();
    let [printed, complaints] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { code: output.status.code(), printed, complaints }
}

fn simulate(documents: &[&str]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, documents.join("\n---\n")).unwrap();
    run(file.path().to_str().unwrap())
}

#[track_caller]
fn passes(documents: &[&str]) {
    let outcome = simulate(documents);
    assert_eq!((outcome.code, outcome.complaints.as_str()), (Some(0), ""));
}

#[track_caller]
fn fails(documents: &[&str], complaint: &str) {
    let outcome = simulate(documents);
    assert!(outcome.complaints.contains(complaint), "wanted {complaint:?} in {:?}", outcome.complaints);
    assert_eq!(outcome.code, Some(1));
}

fn custom(kind: &str, name: &str, spec: &str) -> String {
    format!("{{apiVersion: bobbin.dev/v1alpha1, kind: {kind}, metadata: {{name: {name}}}, spec: {spec}}}")
}

fn queue(spec: &str) -> String {
    custom("Queue", "root.a", spec)
}

fn job(count: i64, container: &str) -> String {
    let template = format!("{{spec: {{containers: [{{name: main, image: busybox, {container}}}]}}}}");
    custom(
        "BatchApplication",
        "job",
        &format!("{{asks: [{{name: w, count: {count}, template: {template}}}]}}"),
    )
}

fn expect_job(status: &str) -> String {
    format!("expect: {{kind: BatchApplication, name: job, status: {status}}}")
}

#[test]
fn the_sample_meets_its_expectations_and_shows_how_it_ends() {
    let Outcome { code, printed, complaints } = run(SAMPLE);
    assert_eq!((code, complaints.as_str()), (Some(0), ""));
    let rows: Vec<String> =
        printed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let has_row = |start: &str| rows.iter().any(|row| row.starts_with(start));
    assert!(
        has_row("root.research default cpu=4,memory=16Gi cpu=16,memory=64Gi cpu=16,memory=16Gi"),
        "{printed}"
    );
    assert!(has_row("default/sweep root.research Running 12 16 12 0 NoNodeFits"), "{printed}");
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = format!("\u{feff}{}", std::fs::read_to_string(SAMPLE).unwrap().replace('\n', "\r\n"));
    assert_eq!(simulate(&[&text]).printed, run(SAMPLE).printed);
}

#[test]
fn every_unmet_expectation_is_reported_with_both_values() {
    let job = job(9, "resources: {requests: {cpu: 1}}");
    let wrong = expect_job("{phase: Failed, containers: {running: 5, pending: 5}}");
    let absent = "expect: {kind: Queue, name: root.b, status: {state: Running}}";
    let Outcome { code, printed, complaints } = simulate(&[NODE, &job, "advance: 5s", &wrong, absent]);
    let misses: Vec<&str> = complaints.lines().map(|line| &line[line.find("document").unwrap()..]).collect();
    assert_eq!(
        misses,
        [
            "document 4 (expect BatchApplication job): status.containers.running is 4, not 5",
            r#"document 4 (expect BatchApplication job): status.phase is "Running", not "Failed""#,
            "document 5 (expect Queue root.b): it does not exist",
        ]
    );
    assert_eq!((code, printed.contains("default/job")), (Some(1), true));
    fails(&[&job, &expect_job("{reason: ''}")], "no status yet (no time has passed since the last change)");
}

#[test]
fn expectations_find_items_by_name_and_compare_quantities_by_value() {
    let expect = |partition: &str| {
        format!("expect: {{kind: Queue, name: root, status: {{partitions: [{partition}]}}}}")
    };
    let after = |partition: &str| [NODE.into(), "advance: 5s".into(), expect(partition)].join("\n---\n");
    passes(&[&after("{name: default, guaranteed: {cpu: 4000m, memory: 16384Mi}, used: {cpu: 0}}")]);
    fails(&[&after("{name: default, guaranteed: {cpu: 0}}")], r#"[default].guaranteed.cpu is "4", not 0"#);
    fails(&[&after("{name: default, used: {cpu: 1m}}")], "[default].used.cpu is");
    fails(&[&after("{name: gpu}")], "status.partitions has no item with the name gpu");
}

#[test]
fn a_second_manifest_replaces_the_first() {
    let (capped, free) = (queue("{maxCapacity: {percent: 25}}"), queue("{}"));
    let maximum = |cpu: u32| {
        format!(
            "expect: {{kind: Queue, name: root.a, status: {{partitions: [{{name: default, maximum: {{cpu: {cpu}}}}}]}}}}"
        )
    };
    passes(&[NODE, &capped, "advance: 5s", &maximum(1), &free, "advance: 5s", &maximum(4)]);
}

#[test]
fn what_a_cluster_would_fill_in_is_filled_in() {
    let nodes = "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {capacity: {cpu: 2, memory: 1Gi}}}]}";
    let job = job(9, "resources: {limits: {cpu: 0.5}}");
    passes(&[nodes, &job, "advance: 5s", &expect_job("{containers: {running: 4}}")]);
}

#[test]
fn a_patch_can_report_the_end() {
    let report =
        "patch: {kind: BatchApplication, name: job, with: {status: {report: {finalStatus: Succeeded}}}}";
    let unmanaged = custom("BatchApplication", "job", "{}");
    passes(&[&unmanaged, "advance: 5s", report, "advance: 5s", &expect_job("{phase: Succeeded}")]);
}

#[test]
fn a_mistake_in_a_manifest_names_its_document_and_field() {
    let requests = "spec.asks[0].template.spec.containers[0].resources.requests";
    let cases: [(&str, &str); 17] = [
        (
            &queue("{capacty: {percent: 5}}"),
            "document 2 (Queue root.a): spec.capacty: unknown field; did you mean capacity?",
        ),
        (&queue("{capacity: {percent: 140}}"), "spec.capacity.percent: must be at most 100, not 140"),
        (&queue("{capacity: {percent: .nan}}"), "spec.capacity.percent: must be a number"),
        (&queue("{capacity: {percent: 5, weight: 1}}"), "spec.capacity: set exactly one of"),
        (&queue("{capacity: {resources: {memory: 4GB}}}"), r#"resources.memory: "4GB" is not a quantity"#),
        (&queue("{state: stopped}"), r#"spec.state: "stopped" is not one of Running, Stopped"#),
        (
            &queue("{partitions: [{name: gpu}, {name: gpu}]}"),
            "spec.partitions[1]: an earlier item has the same name",
        ),
        (&queue("{state: Running, state: Stopped}"), r#"duplicate entry with key "state" at line 3"#),
        (&custom("Queue", "sales", "{}"), "metadata.name must be a path that starts at root"),
        (&custom("Queue", "root.Sales", "{}"), "metadata.name: must be at most 253 lower-case"),
        (&custom("Deployment", "web", "{}"), r#"kind: "Deployment" is not one of Node, Pod,"#),
        (&custom("ResourceAsk", "w", "{application: job, count: 1}"), "spec.template: missing"),
        (
            &custom("BatchApplication", "job", "{startTimeout: soon}"),
            r#"spec.startTimeout: "soon" is not a duration"#,
        ),
        (&job(-1, ""), "spec.asks[0].count: must be at least 0, not -1"),
        (
            &job(1, "resources: {requests: {cpu: lots}}"),
            &format!(r#"{requests}.cpu: "lots" is not a quantity"#),
        ),
        (&job(1, "resource: {}"), "containers[0].resource: unknown field; did you mean resources?"),
        ("{apiVersion: v2, kind: Node, metadata: {name: n2}}", "apiVersion: must be v1"),
    ];
    for (document, complaint) in cases {
        fails(&[NODE, document], complaint);
    }
}

#[test]
fn a_mistake_in_an_event_names_its_document_and_field() {
    let cases = [
        ("wait: 5s", "document 2: wait: unknown event"),
        ("advance: 5", r#"document 2: advance: "5" is not a duration"#),
        ("advance: 999999999d", "document 2: a scenario may last at most 1000 years"),
        ("{advance: 5s, delete: {kind: Node, name: n1}}", "each event needs its own"),
        ("just words", "document 2: a document is a manifest"),
        ("delete: {kind: Node, name: n2}", "document 2 (delete Node n2): not found"),
        ("delete: {kind: Node, nmae: n1}", "delete.nmae: unknown field"),
        ("delete: n1", "delete: must be a mapping"),
        ("patch: {kind: Node, name: n1}", "patch.with: must be a mapping"),
        ("patch: {kind: Node, name: n1, with: {metadata: {name: n2}}}", "metadata.name: cannot be patched"),
        ("patch: {kind: Node, name: n1, with: {spec: {unschedulable: 1}}}", "must be true or false, not 1"),
        (
            "patch: {kind: Queue, name: root, with: {status: {state: Stopped}}}",
            "status.state: cannot be patched",
        ),
        ("expect: {kind: Queue, name: root, status: {stat: Running}}", "status.stat: unknown field"),
        (
            "expect: {kind: Queue, name: root, status: {}}",
            "expect.status: must be a mapping with at least one",
        ),
    ];
    for (document, complaint) in cases {
        fails(&[NODE, document], complaint);
    }
}

#[test]
fn aliases_may_repeat_a_part_of_a_file_but_not_blow_it_up() {
    passes(&[
        NODE,
        &job(1, "command: &words [a, b], args: *words"),
        "advance: 5s",
        &expect_job("{phase: Running}"),
    ]);
    for repeated in [format!("[{}]", "x,".repeat(20_000)), "x".repeat(40_000)] {
        let bomb = format!("command: &big {repeated}, args: [{}]", "*big,".repeat(10_000));
        fails(&[NODE, &job(1, &bomb)], "aliases add more than 16 MiB");
    }
}

#[test]
fn a_pod_with_ten_thousand_resources_is_refused_by_name() {
    let limits: String = (0..10_000).map(|at| format!("example.com/r{at}: 1,")).collect();
    let refused = expect_job("{reason: PodRefused}");
    passes(&[NODE, &job(1, &format!("resources: {{limits: {{{limits}}}}}")), "advance: 5s", &refused]);
}

#[test]
fn a_deadline_may_be_the_last_second_that_the_api_allows() {
    let window = "arrival: '2030-01-01T00:00:00Z', deadline: '9999-12-31T23:59:59Z'";
    let stages = "stages: [{count: 1, duration: 1h, resources: {cpu: '1'}}]";
    let booking = custom("Reservation", "ever", &format!("{{queue: root.a, {window}, {stages}}}"));
    let accepted = "expect: {kind: Reservation, name: ever, status: {phase: Active}}";
    passes(&[NODE, &queue("{reservable: true}"), &booking, "advance: 5s", accepted]);
}

#[test]
fn a_patch_is_held_to_the_rules_for_an_update() {
    let patch = "patch: {kind: BatchApplication, name: job, with: {spec: {partition: gpu}}}";
    fails(&[&job(1, ""), patch], "spec.partition: is immutable");
    let patch = "patch: {kind: Queue, name: root.a, with: {spec: {capacity: {weight: 2}}}}";
    fails(&[&queue("{capacity: {percent: 5}}"), patch], "set exactly one of");
}

#[test]
fn a_missing_or_empty_file_is_an_error() {
    fails(&["# nothing"], "it holds no manifests or events");
    assert!(run("no-such-file.yaml").complaints.contains("cannot read no-such-file.yaml"));
}

#[test]
fn a_folder_runs_to_its_end_and_gives_each_queues_waits_use_and_preemptions_and_a_timeline() {
    let folder = tempfile::tempdir().unwrap();
    let lasting = |name: &str, queue: &str, count: u32| {
        let template = "{metadata: {annotations: {sandbox.bobbin.dev/run-for: 100s}}, spec: {containers: [{name: main, image: a, resources: {limits: {cpu: 1}}}]}}";
        custom(
            "BatchApplication",
            name,
            &format!("{{queue: {queue}, asks: [{{name: w, count: {count}, template: {template}}}]}}"),
        )
    };
    let files = [
        (
            "2-work.yaml",
            [lasting("first", "a", 4), "advance: 35s".into(), lasting("second", "b", 2)].join("\n---\n"),
        ),
        ("1-queues.yml", [queue("{}"), custom("Queue", "root.b", "{}")].join("\n---\n")),
        ("notes.txt", "not: [read".into()),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let arguments = ["simulate", "-f", ".", "--nodes", "1", "--timeline", "page.html"];
    let output =
        Command::new(env!("CARGO_BIN_EXE_bobbin")).args(arguments).current_dir(&folder).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    // Two of the first four run for 100 s; two are preempted at 52 s, after a sweep and a notice,
    // and run again from 100 s to 200 s.
    for part in ["root.a 1 0s 0s 125% 63% 2", "root.b 1 17s 17s 50% 25% 0", "Over 3m20s."] {
        assert!(printed.contains(part), "{part} is not in {printed}");
    }
    assert!(
        std::fs::read_to_string(folder.path().join("page.html")).unwrap().contains("cpu of root.b over time")
    );
}

#[test]
fn an_application_whose_master_runs_twice_has_started_once() {
    let arguments = ["simulate", "-f", "examples/00-queues.yaml", "-f", "examples/30-master.yaml"];
    let output = Command::new(env!("CARGO_BIN_EXE_bobbin")).args(arguments).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(printed.contains("PREEMPTED root 1 1s 1s"), "{printed}");
}

#[test]
fn a_folder_with_a_reservation_runs_from_just_before_its_window() {
    let flags = ["simulate", "-f", "examples/reservations", "--nodes", "3"];
    let output = Command::new(env!("CARGO_BIN_EXE_bobbin")).args(flags).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "default/billing root.prod Succeeded",
        "default/nightly root.prod Active 2027-01-05T00:00:00Z 2027-01-05T01:00:00Z 8 cpu, 4Gi",
    ] {
        assert!(printed.contains(part), "{printed}");
    }
}

#[test]
fn json_is_a_list_of_the_final_objects_and_nothing_else_however_long_the_run() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [NODE, &job(1, ""), "advance: 900d"].join("\n---\n")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_bobbin"));
    let output = command.args(["simulate", "-o", "json"]).arg(file.path()).output().unwrap();
    let list: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let kinds: Vec<_> =
        list["items"].as_array().unwrap().iter().map(|item| item["kind"].as_str().unwrap()).collect();
    assert_eq!(
        (list["kind"].as_str(), kinds),
        (Some("List"), vec!["Queue", "Queue", "BatchApplication", "ResourceAsk"])
    );
    assert!(list["items"][2]["status"]["startedAt"].is_string());
}

#[test]
fn a_pod_group_is_told_from_its_namesakes_by_its_api_version() {
    let group = |version: &str, spec: &str| {
        format!("{{apiVersion: {version}, kind: PodGroup, metadata: {{name: job}}, spec: {spec}}}")
    };
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {scheduling.x-k8s.io/pod-group: job}}, \
               spec: {schedulerName: bobbin, containers: [{name: a, image: a}]}}";
    let waits = "{expect: {kind: BatchApplication, name: job, status: {reason: GangWait}}}";
    let own = group("scheduling.k8s.io/v1beta1", "{schedulingPolicy: {basic: {}}}");
    passes(&[
        NODE,
        &own,
        &group("scheduling.x-k8s.io/v1alpha1", "{minMember: 2, minResources: {cpu: 1}}"),
        pod,
        "advance: 5s",
        waits,
    ]);
    fails(&[NODE, &group("scheduling.volcano.sh/v1beta1", "{minMembers: 2}")], "minMembers");
}
