//! Building the job, and `spark-submit`.

use std::sync::Once;

use crate::queue::Queue;
use crate::support::*;

fn spark_home() -> String {
    std::env::var("SPARK_HOME").expect("set SPARK_HOME to a folder with Spark's bin/spark-submit and jars")
}

/// The job in a ConfigMap, and an account under which a driver can make its executors.
pub fn prepare(home: &str) {
    let folder = tempfile::tempdir().unwrap();
    let built = folder.path().display();
    run(&format!("javac --release 17 -proc:none -cp {home}/jars/* -d {built} tests/e2e/spark/Naps.java"), "");
    run(&format!("jar --create --file {built}/naps.jar -C {built} Naps.class"), "");
    let namespace = namespace();
    for object in [
        format!("configmap spark-job --from-file={built}/naps.jar"),
        "serviceaccount spark".into(),
        format!("rolebinding spark --clusterrole=edit --serviceaccount={namespace}:spark"),
    ] {
        run("kubectl apply -f -", &run(&format!("kubectl create {object} --dry-run=client -o json"), ""));
    }
}

fn namespace() -> String {
    get("serviceaccount/default")["metadata"]["namespace"].as_str().unwrap().into()
}

/// Returns once the driver's pod, `name`, exists. It and each executor request 200m cpu.
pub fn submit(name: &str, queue: &Queue, settings: &[&str], arguments: &str) {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| prepare(&spark_home()));
    let image =
        std::env::var("SPARK_IMAGE").expect("set SPARK_IMAGE to an image of Spark that the nodes have");
    let server = run("kubectl config view --minify -o jsonpath={.clusters[0].cluster.server}", "");
    let mut all = vec![
        "kubernetes.scheduler.name=bobbin".into(),
        format!("kubernetes.namespace={}", namespace()),
        format!("kubernetes.container.image={image}"),
        format!("kubernetes.driver.pod.name={name}"),
        "kubernetes.authenticate.driver.serviceAccountName=spark".into(),
        "kubernetes.submission.waitAppCompletion=false".into(),
        "ui.enabled=false".into(),
    ];
    for role in ["driver", "executor"] {
        all.extend([
            // Bobbin needs it only on the driver. The tests find the executors by it.
            format!("kubernetes.{role}.label.bobbin.dev/queue={}", queue.0),
            format!("kubernetes.{role}.request.cores=200m"),
            format!("kubernetes.{role}.podTemplateFile=tests/e2e/spark/pod.yaml"),
            format!("{role}.memory=512m"),
        ]);
    }
    let all = all.iter().map(String::as_str).chain(settings.iter().copied());
    let flags: String = all.map(|setting| format!(" --conf spark.{setting}")).collect();
    let command = format!("{}/bin/spark-submit --master k8s://{server} --deploy-mode cluster", spark_home());
    run(&format!("{command} --name {name} --class Naps {flags} local:///job/naps.jar {arguments}"), "");
}
