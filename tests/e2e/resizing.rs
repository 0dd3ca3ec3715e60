use crate::support::*;

/// As the kubelet reports it, and as the container's own cgroup has it, in either version.
#[track_caller]
fn has_size(pod: &str, cpu: &str, mebibytes: u64) {
    let size =
        || get(&format!("pod {pod}"))["status"]["containerStatuses"][0]["resources"]["requests"].take();
    let wanted = json!({"cpu": cpu, "memory": format!("{mebibytes}Mi")});
    until(&wanted.to_string(), size, |size| *size == wanted);
    let read = "cd /sys/fs/cgroup; cat memory.max || cat memory/memory.limit_in_bytes";
    assert_eq!(run(&format!("kubectl exec -i {pod} -- sh"), read).trim(), (mebibytes << 20).to_string());
}

#[test]
fn a_worker_and_its_master_grow_and_shrink_in_place() {
    let _release = installed();
    let mut spec = asks_only(1, busybox(LINGER));
    spec["master"] = json!({"template": busybox(LINGER)});
    let grows = Application::submit("grows", spec);
    let pods = ["role=master", "role=worker"].map(|role| grows.running(role, 1).remove(0));
    for (cpu, mebibytes) in [("200m", 64), ("20m", 48)] {
        let size = json!({"cpu": cpu, "memory": format!("{mebibytes}Mi")});
        for (what, spec) in [
            ("bapp/grows", json!({"master": {"resize": size}})),
            ("ask/grows-w", json!({"resize": [{"index": 0, "resources": size}]})),
        ] {
            run(&format!("kubectl patch {what} --type=merge -p {}", json!({"spec": spec})), "");
        }
        pods.iter().for_each(|pod| has_size(pod, cpu, mebibytes));
    }
    let restarts = |pod: &Value| pod["status"]["containerStatuses"][0]["restartCount"].clone();
    assert_eq!(grows.pods().iter().map(restarts).collect::<Vec<_>>(), [0, 0]);
}
