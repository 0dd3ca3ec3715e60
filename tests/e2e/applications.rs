use crate::support::*;

#[test]
fn an_application_succeeds_and_its_logs_can_be_read() {
    let _release = installed();
    let hello = Application::submit("hello", asks_only(3, busybox("echo $BOBBIN_INDEX of $BOBBIN_COUNT")));
    assert_eq!(hello.wait("condition=Complete")["containers"]["succeeded"], 3);
    assert_eq!(run("kubectl logs -l bobbin.dev/application=hello,bobbin.dev/index=2", ""), "2 of 3\n");
}

#[test]
fn real_endings_get_their_exit_statuses() {
    let _release = installed();
    let mut no_such_command = busybox("");
    no_such_command["spec"]["containers"][0]["command"] = json!(["/no/such/command"]);
    let cases = [
        (Application::submit("exits-3", asks_only(1, busybox("exit 3"))), 3),
        (
            Application::submit(
                "out-of-memory",
                asks_only(1, busybox("exec dd if=/dev/zero of=/dev/null bs=200M")),
            ),
            -104,
        ),
        (Application::submit("no-such-command", asks_only(1, no_such_command)), -1000),
    ];
    for (application, exit_status) in cases {
        assert_eq!(
            application.wait("condition=Failed")["message"],
            "Containers: 1 in total, 1 completed, 1 failed."
        );
        assert_eq!(application.exit_statuses(), [exit_status]);
    }
}

#[test]
fn a_master_that_fails_on_one_node_succeeds_on_another() {
    let _release = installed();
    let nodes = get("nodes");
    let bad = nodes["items"]
        .as_array()
        .unwrap()
        .iter()
        .find(|node| node["spec"]["taints"].is_null())
        .unwrap()["metadata"]["name"]
        .clone();
    let mut template = busybox(&format!("test $NODE != {bad}"));
    template["spec"]["containers"][0]["env"] =
        json!([{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]);
    let moves = Application::submit(
        "moves",
        json!({"master": {"template": template, "locality": {"nodes": [{"name": bad}]}}}),
    );
    let status = moves.wait("condition=Complete");
    assert_eq!([&status["attempts"][0]["node"], &status["blacklistedNodes"][0]], [&bad, &bad]);
    assert_eq!([&status["attempts"][0]["exitStatus"], &status["attempts"][1]["exitStatus"]], [1, 0]);
}

#[test]
fn a_container_that_exits_0_when_it_is_deleted_runs_again() {
    let _release = installed();
    let script = "case $HOSTNAME in *-0) trap 'exit 0' TERM; while :; do sleep 1; done;; esac";
    let lost = Application::submit("lost", asks_only(1, busybox(script)));
    lost.wait("jsonpath={.status.phase}=Running");
    run("kubectl delete pods -l bobbin.dev/application=lost --wait=false", "");
    lost.wait("condition=Complete");
    assert_eq!(lost.exit_statuses(), [-100, 0]);
}
