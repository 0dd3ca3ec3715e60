//! The masters in `examples/master/`, and the names that a Service gives.

use crate::support::*;

/// `application.yaml` under another name, with `first` run before each worker's greeting.
fn greet(name: &'static str, first: &str, keeps_containers: bool) -> Application {
    Application::example(
        name,
        "application.yaml",
        &[
            ("name: greet", &format!("name: {name}")),
            ("--files=greet", &format!("--files={name}")),
            ("greet.sh: ", &format!("greet.sh: {first}; ")),
            ("keepContainers: true", &format!("keepContainers: {keeps_containers}")),
        ],
    )
}

/// Kills the master once worker 0 has succeeded. Returns the workers that were running then.
fn kill_master_midway(application: &Application) -> Vec<String> {
    let mut workers = application.running("role=worker", 3);
    let_finish(&workers.remove(0));
    application.wait("jsonpath={.status.report.progress}=33");
    run(&format!("kubectl delete pod {} --wait=false", application.running("role=master", 1)[0]), "");
    application.running("role=master,attempt=2", 1);
    workers
}

#[track_caller]
fn succeeds_in_its_second_attempt(application: &Application, kept: u32) {
    let status = application.wait("condition=Complete");
    assert_eq!(status["message"], "Workers: 3 in total, 3 completed, 0 failed.");
    assert_eq!([&status["attempts"][0]["exitStatus"], &status["failedAttempts"]], [-100, 0]);
    let logs = application.logs("role=master,attempt=2");
    assert!(logs.starts_with(&format!("Attempt 2, with {kept} containers kept.")), "{logs}");
}

#[test]
fn the_example_succeeds() {
    let _release = installed();
    let greet = Application::example("greet", "application.yaml", &[]);
    let status = greet.wait("condition=Complete");
    assert_eq!(status["message"], "Workers: 3 in total, 3 completed, 0 failed.");
    assert_eq!(status["report"]["progress"], 100);
    assert_eq!(greet.logs("index=2"), "Hello from worker 2 of 3\n");
}

#[test]
fn the_example_has_a_lost_worker_replaced_and_fails_with_totals_when_one_fails() {
    let _release = installed();
    let script = format!("case $HOSTNAME in *-0-0) {LINGER};; *-1-?) exit 3;; esac");
    let one_fails = greet("one-fails", &script, true);
    run(&format!("kubectl delete pod {} --wait=false", one_fails.running("index=0", 1)[0]), "");
    let status = one_fails.wait("condition=Failed");
    assert_eq!(status["message"], "Workers: 3 in total, 3 completed, 1 failed.");
    assert_eq!(one_fails.logs("index=0"), "Hello from worker 0 of 3\n");
}

#[test]
fn the_example_carries_on_with_the_same_workers_when_its_master_is_killed() {
    let _release = installed();
    let keeps = greet("keeps", LINGER, true);
    let workers = kill_master_midway(&keeps);
    until("its registration", || keeps.logs("role=master,attempt=2"), |logs| !logs.is_empty());
    assert_eq!(keeps.running("role=worker", 2), workers);
    workers.iter().for_each(|worker| let_finish(worker));
    succeeds_in_its_second_attempt(&keeps, 2);
}

#[test]
fn without_keep_containers_the_example_starts_over_when_its_master_is_killed() {
    let _release = installed();
    let starts_over = greet("starts-over", LINGER, false);
    kill_master_midway(&starts_over);
    let workers = starts_over.running("role=worker,attempt=2", 3);
    starts_over.running("attempt=1", 0);
    workers.iter().for_each(|worker| let_finish(worker));
    succeeds_in_its_second_attempt(&starts_over, 0);
}

#[test]
fn the_shell_master_succeeds() {
    let _release = installed();
    let shell = Application::example("shell", "shell.yaml", &[]);
    let status = shell.wait("condition=Complete");
    assert_eq!([&status["reason"], &status["message"]], ["Reported", "0 of 3 workers failed."]);
    assert_eq!([&status["report"]["progress"], &status["failedAttempts"]], [100, 0]);
    assert_eq!(shell.logs("index=2"), "Worker 2\n");
}

#[test]
fn the_shell_master_reports_progress_and_a_failed_worker() {
    let _release = installed();
    let script = format!("case \\$BOBBIN_INDEX in 0) {LINGER};; 1) exit 3;; esac; echo Worker");
    let changes = [("name: shell", "name: shell-fails"), ("echo Worker", &script)];
    let shell = Application::example("shell-fails", "shell.yaml", &changes);
    shell.wait("jsonpath={.status.report.progress}=66");
    let_finish(&shell.running("index=0", 1)[0]);
    assert_eq!(shell.wait("condition=Failed")["message"], "1 of 3 workers failed.");
}

#[test]
fn with_a_service_the_master_and_a_worker_reach_each_other_by_name() {
    let _release = installed();
    let namespace = get("serviceaccount default")["metadata"]["namespace"].take();
    let domain = format!("named.{}.svc.cluster.local", namespace.as_str().unwrap());
    let mut template = busybox("echo $HOSTNAME > /tmp/name; exec httpd -f -p 8080 -h /tmp");
    if let Ok(address) = std::env::var("NAMESERVER") {
        template["spec"]["dnsPolicy"] = "None".into();
        template["spec"]["dnsConfig"] = json!({"nameservers": [address]});
    }
    let asks = json!([{"name": "w", "count": 2, "template": template}]);
    let named = Application::submit(
        "named",
        json!({"service": true, "master": {"template": template}, "asks": asks}),
    );
    for (from, to) in [("index=0", "master"), ("role=master", "named-w-1")] {
        let line =
            format!("kubectl exec {} -- wget -qO- http://{to}.{domain}:8080/name", named.running(from, 1)[0]);
        assert_eq!(until(to, || try_run(&line, ""), Result::is_ok), Ok(format!("{to}\n")));
    }
}
