use crate::support::*;

#[test]
fn work_runs_on_through_an_upgrade_an_uninstall_and_a_reinstall() {
    let _release = installed_alone();
    let steady = Application::submit("steady", asks_only(1, busybox(LINGER)));
    steady.wait("jsonpath={.status.phase}=Running");
    let pod = steady.pods()[0]["metadata"]["name"].as_str().unwrap().to_owned();

    install(r"--set queues.root\.charted.state=Stopped");
    assert_eq!(get("bq/root.charted")["spec"]["state"], "Stopped");
    run(
        r#"kubectl patch crd queues.bobbin.dev --field-manager=helm --type=merge -p {"spec":{"names":{"shortNames":["old"]}}}"#,
        "",
    );
    install("--set writePool=8 --server-side=false");
    assert_eq!(get("crd queues.bobbin.dev")["spec"]["names"]["shortNames"], json!(["bq"]));
    run("helm uninstall bobbin --namespace bobbin-e2e --wait", "");
    let_finish(&pod);
    install("");
    steady.wait("condition=Complete");
    assert_eq!((steady.pods().len(), steady.exit_statuses()), (1, vec![0]));
}
