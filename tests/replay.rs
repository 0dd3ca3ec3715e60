//! `bobbin replay`, as a user runs it.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

/// On 4 processors: the second job waits an hour for the first, the third is backfilled, and the fourth is too long for that.
const TRACE: &str = "; MaxProcs: 4
1  0 -1 3600 3 -1 -1 3 3600 -1 1 1 1 -1 -1 -1 -1 -1
2  0 -1 1800 4 -1 -1 4 3600 -1 1 2 1 -1 -1 -1 -1 -1
3 60 -1  600 1 -1 -1 1  900 -1 1 1 1 -1 -1 -1 -1 -1
4 60 -1 1800 1 -1 -1 1 7200 -1 1 2 1 -1 -1 -1 -1 -1
5 90 -1   -1 1 -1 -1 1  900 -1 5 2 1 -1 -1 -1 -1 -1
";

fn replay(folder: &Path, trace: &[u8], flags: &[&str]) -> Output {
    std::fs::write(folder.join("trace.swf"), trace).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_bobbin"));
    command.current_dir(folder).args(["replay", "trace.swf"]).args(flags).output().unwrap()
}

fn figures(trace: &[u8], flags: &[&str]) -> Value {
    let output = replay(tempfile::tempdir().unwrap().path(), trace, &[flags, &["-o", "json"]].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["trees"][0].take()
}

#[track_caller]
fn is_refused(trace: &str, complaint: &str) {
    let output = replay(tempfile::tempdir().unwrap().path(), trace.as_bytes(), &[]);
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains(complaint) && output.status.code() == Some(1), "{said}");
}

#[test]
fn a_trace_gives_the_waits_slowdown_and_utilisation_that_arithmetic_does() {
    let tree = figures(TRACE.as_bytes(), &[]);
    let near = |pointer: &str, value: f64| {
        let own = tree["queues"][0].pointer(pointer).unwrap().as_f64().unwrap();
        assert!((own / value - 1.0).abs() < 0.002, "{pointer} is {own}");
    };
    near("/meanWait", (3600.0 + 5340.0) / 4.0);
    near("/longestWait", 5340.0);
    near("/wideMeanWait", 1800.0);
    near("/boundedSlowdown", (1.0 + 3.0 + 1.0 + 7140.0 / 1800.0) / 4.0);
    near("/utilisation/cpu", (10_800.0 + 7200.0 + 600.0 + 1800.0) / (4.0 * 7200.0));
    assert_eq!((&tree["forecasts"]["bounds"], &tree["forecasts"]["boundsMissed"]), (&json!(2), &json!(0)));
}

#[test]
fn without_limits_nothing_is_known_that_would_let_the_short_job_in() {
    assert!(figures(TRACE.as_bytes(), &["--no-limits"])["queues"][0]["meanWait"].as_f64() > Some(3500.0));
}

#[test]
fn a_trace_gives_the_same_result_gzipped_or_as_windows_saves_it() {
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzipped.write_all(TRACE.as_bytes()).unwrap();
    let windows = format!("\u{feff}{}", TRACE.replace('\n', "\r\n").replace(" -1", "\t-1"));
    let latin = [b"; Acknowledge: Ren\xe9\n", TRACE.as_bytes()].concat();
    for variant in [gzipped.finish().unwrap(), windows.into_bytes(), latin] {
        assert_eq!(figures(&variant, &[]), figures(TRACE.as_bytes(), &[]));
    }
}

#[test]
fn a_bad_line_is_named_by_its_number() {
    is_refused(&TRACE.replace(" 600", "10m"), "line 4: field 4 (run time) is \"10m\", which is not a number");
    is_refused(
        &TRACE.replace("3600 3 ", "3600 "),
        "line 2: a job has 18 numbers with spaces between them, and this has 17",
    );
    is_refused(&TRACE.replace("3 60", "3 1e30"), "line 4: field 2 (submit time) is more than 100 years");
    is_refused(
        &format!("; MaxProcs: 1,024\n{TRACE}"),
        "line 1: MaxProcs: must be followed by a plain whole number",
    );
    is_refused(&TRACE.replace("-1 4 3600", "-1 4000000 3600"), "line 3: the job has 4000000 processors");
    is_refused("; MaxProcs: 4\n", "it holds no job");
}

#[test]
fn a_trace_may_last_for_years() {
    assert!(
        figures(TRACE.replace("4 60", "4 99999999").as_bytes(), &[])["seconds"].as_u64() > Some(99_999_999)
    );
}

#[test]
fn a_second_tree_stands_beside_the_first_and_jobs_that_never_start_are_counted() {
    let folder = tempfile::tempdir().unwrap();
    let queue = |name: &str| {
        format!(
            "{{apiVersion: bobbin.dev/v1alpha1, kind: Queue, metadata: {{name: {name}}}, spec: {{maxCapacity: {{percent: 75}}}}}}"
        )
    };
    std::fs::write(folder.path().join("<capped>.yaml"), [queue("root.a"), queue("root.b")].join("\n---\n"))
        .unwrap();
    let output =
        replay(folder.path(), TRACE.as_bytes(), &["--against", "<capped>.yaml", "--timeline", "page.html"]);
    let [printed, progress] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let rows: Vec<String> =
        printed.lines().map(|line| line.split_whitespace().take(3).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        rows[1..5],
        ["root plain 4", "root <capped>.yaml 3", "root.a <capped>.yaml 2", "root.b <capped>.yaml 1"]
    );
    assert!(printed.contains("1 as GangWait: The gang can never fit"), "{printed}");
    assert!(progress.contains("plain: 4 of 4 jobs submitted"), "{progress}");
    let page = std::fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(page.contains("&lt;capped>") && page.contains("<h3>root.b</h3>"));
}

#[test]
fn jobs_that_a_queue_stops_early_are_counted() {
    let folder = tempfile::tempdir().unwrap();
    let queue = "{apiVersion: bobbin.dev/v1alpha1, kind: Queue, metadata: {name: root.a}, spec: {applicationTimeLimit: {maximum: 45m}}}";
    std::fs::write(folder.path().join("short.yaml"), queue).unwrap();
    let printed =
        String::from_utf8(replay(folder.path(), TRACE.as_bytes(), &["-f", "short.yaml"]).stdout).unwrap();
    assert!(printed.contains("flatters the waits: 1."), "{printed}");
}

#[test]
fn a_node_size_is_refused_if_the_manifests_have_their_own_nodes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("node.yaml"), bobbin::simulator::node("n1", &[]).to_string()).unwrap();
    let output = replay(folder.path(), TRACE.as_bytes(), &["-f", "node.yaml", "--node-cpu", "8"]);
    assert!(String::from_utf8(output.stderr).unwrap().contains("--node-cpu would change nothing"));
}
