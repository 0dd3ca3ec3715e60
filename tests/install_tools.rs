//! Where `scripts/install-tools` turns for Kubernetes. Its `curl`, `go` and `micromamba` only say that they were run.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

/// What the script says, up to the first program that it would fetch with.
fn attempt(version: &str, can_reach_makers: bool) -> String {
    let folder = tempfile::tempdir().unwrap();
    for program in ["curl", "go", "micromamba"] {
        let probe = format!("case \"$*\" in *--head*) exit {};; esac", u8::from(!can_reach_makers));
        let path = folder.path().join(program);
        std::fs::write(&path, format!("#!/bin/sh\n{probe}\necho ran {program} \"$@\"; exit 1\n")).unwrap();
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    let output = Command::new("scripts/install-tools")
        .env_clear()
        .env("PATH", format!("{}:/usr/bin:/bin", folder.path().display()))
        .env("HOME", folder.path())
        .env("KUBERNETES_VERSION", version)
        .output()
        .unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_release_comes_from_conda_forge_or_else_from_its_makers_or_else_is_built() {
    for (version, can_reach_makers, expected) in [
        ("1.33", true, "kubernetes-server=1.33.4"),
        ("1.37", true, "/release/v1.37.2/bin/linux/"),
        ("1.36.1", true, "/release/v1.36.1/bin/linux/"),
        ("1.37", false, "ran go mod init"),
        ("latest", true, "Give one of 1.33 to 1.37"),
    ] {
        let said = attempt(version, can_reach_makers);
        assert!(said.contains(expected), "{version}: {said}");
    }
}

#[test]
fn the_sandbox_looks_where_the_script_installs_by_default() {
    let script = std::fs::read_to_string("scripts/install-tools").unwrap();
    let after = |text: &str| script.split_once(text).unwrap().1.split([' ', '}']).next().unwrap();
    let release = after(&format!("{}) kubernetes=", after("${KUBERNETES_VERSION:-")));
    assert_eq!(release, bobbin::sandbox::DEFAULT_RELEASE);
}
