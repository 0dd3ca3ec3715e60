use crate::support::*;

fn bobbin(line: &str) -> String {
    run(&format!("{} {line}", env!("CARGO_BIN_EXE_bobbin")), "")
}

#[test]
fn logs_follows_containers_that_start_one_after_another_until_the_end() {
    let _release = installed();
    let mut spec = asks_only(2, busybox("echo begun; sleep 1; printf $BOBBIN_INDEX"));
    spec["asks"][0]["maxRunning"] = 1.into();
    let _chatty = Application::submit("chatty", spec);
    let mut lines: Vec<String> = bobbin("logs chatty --follow").lines().map(String::from).collect();
    lines.sort();
    assert_eq!(lines, ["[chatty-w/0] 0", "[chatty-w/0] begun", "[chatty-w/1] 1", "[chatty-w/1] begun"]);
    assert_eq!(bobbin("logs chatty 1"), "begun\n1");
}

#[test]
fn a_thread_dump_reaches_the_master_and_leaves_it_running() {
    let _release = installed();
    let template = busybox(&format!("trap 'echo dumped' QUIT; echo ready; {LINGER}"));
    let dumper = Application::submit("dumper", json!({"master": {"template": template}}));
    let master = dumper.running("role=master", 1);
    until("its trap", || bobbin("logs dumper"), |log| log == "ready\n");
    bobbin("signal dumper master thread-dump");
    until("the dump", || bobbin("logs dumper"), |log| log == "ready\ndumped\n");
    assert_eq!(dumper.running("role=master", 1), master);
}
