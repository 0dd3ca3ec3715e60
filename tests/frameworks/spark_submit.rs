//! `spark-submit` with no word of Bobbin, by an ordinary user in an enforced namespace.

use std::process::{Command, Stdio};

use bobbin::engine::Kind;

use super::kubeconfig;
use crate::edge::enforcement::enforced;
use crate::edge::kubectl;
use crate::outages::Running;
use crate::peers::frameworks;
use crate::support::*;

/// In cluster mode its one pod is the driver. In client mode the driver runs here and makes two executors.
#[test]
#[ignore = "`make frameworks` runs it"]
fn in_either_mode_it_lands_in_its_users_queue_under_their_name() {
    for (mode, executors) in [("cluster", 0), ("client", 2)] {
        let c = enforced();
        c.configure(json!({"placementRules": [{"group": "data", "queue": "root.data"}]}));
        c.queue("root.data", json!({"access": {"groups": ["data"]}}));
        let server = kubectl(&c, "config view --minify -o jsonpath={.clusters[0].cluster.server}");
        let settings = [
            &format!("kubernetes.namespace={}", c.namespace()),
            "kubernetes.container.image=spark",
            "driver.host=127.0.0.1",
            "ui.enabled=false",
        ];
        let own = settings.iter().filter(|setting| mode == "client" || !setting.starts_with("driver."));
        let mut command = Command::new(frameworks("python/pyspark/bin/spark-submit"));
        command.args(["--master", &format!("k8s://{server}"), "--deploy-mode", mode]);
        command.args(own.map(|setting| format!("--conf=spark.{setting}")));
        command.arg(format!(
            "local://{}",
            frameworks("python/pyspark/examples/src/main/python/pi.py").display()
        ));
        command.env("KUBECONFIG", kubeconfig()).env("SPARK_HOME", frameworks("python/pyspark"));
        command.env("KUBERNETES_IMPERSONATE_USERNAME", "ann").env("KUBERNETES_IMPERSONATE_GROUP", "data");
        let _submit = Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        c.application_of(
            "spark-",
            json!({"phase": "Running", "queue": "root.data", "containers": {"running": executors}}),
        );
        assert_eq!(c.list(Kind::Application)[0]["spec"]["user"], "ann");
    }
}
