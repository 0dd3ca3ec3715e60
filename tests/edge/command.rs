use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::PathBuf;

use crate::outages::{Replica, Running, bobbin};
use crate::support::*;

#[test]
fn the_operator_is_ready_only_once_it_has_read_the_cluster() {
    let c = cluster(0);
    let operator = Replica::start(&c, "");
    c.eventually("readiness", || operator.get("/readyz").0 == "200");

    let kubeconfig = &crate::KUBECONFIGS.get().unwrap()[1];
    let stranger = kubeconfig.with_file_name("stranger");
    std::fs::write(
        &stranger,
        std::fs::read_to_string(kubeconfig).unwrap().replace("token: ", "token: wrong"),
    )
    .unwrap();
    let refused = Replica::with_kubeconfig(&stranger, "");
    assert_eq!([refused.get("/healthz").0, refused.get("/readyz").0], ["200", "503"]);
}

#[test]
fn a_sandbox_that_is_killed_leaves_no_file_and_no_server_behind() {
    let c = cluster(0);
    let mut sandbox = Running(bobbin(&["sandbox", "--nodes", "1"]).spawn().unwrap());
    let line = BufReader::new(sandbox.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let kubeconfig = PathBuf::from(line.strip_prefix("export KUBECONFIG=").unwrap());
    let config = bobbin::yaml::documents(&std::fs::read_to_string(&kubeconfig).unwrap()).unwrap();
    let server = text(&config[0]["clusters"][0]["cluster"]["server"]).replace("https://", "");
    assert!(TcpStream::connect(&server).is_ok());
    drop(sandbox);
    c.eventually("its folder to go", || !kubeconfig.parent().unwrap().exists());
    assert!(TcpStream::connect(&server).is_err());
}

#[test]
fn a_sandbox_without_its_programs_says_how_to_get_them() {
    let output =
        bobbin(&["sandbox"]).env("BOBBIN_TOOLS", "/nowhere").env("PATH", "/nowhere").output().unwrap();
    assert!(!output.status.success());
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("etcd is not in $BOBBIN_TOOLS or $PATH; `make tools`")
    );
}
