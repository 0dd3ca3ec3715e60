//! Runs the Java harness in `hadoop/`.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Has a class answer for each name and text. It leaves the files in `target/tmp/FOLDER`.
pub fn record(
    class: &str,
    java_flags: &[&str],
    files: impl Iterator<Item = (String, String)>,
    folder: &str,
    answers: &Path,
) {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (folder, class_path) = (scratch.join(folder), scratch.join("hadoop-class-path"));
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    for (name, text) in files {
        fs::write(folder.join(name), text).unwrap();
    }
    run(Command::new("mvn")
        .args(["--batch-mode", "--quiet", "--file", "tests/conformance/hadoop/pom.xml"])
        .args(["compile", "dependency:build-classpath"])
        .arg(format!("-Dmdep.outputFile={}", class_path.display())));
    let class_path = format!("target/hadoop/classes:{}", fs::read_to_string(class_path).unwrap());
    run(Command::new("java").args(java_flags).args(["-cp", &class_path, class]).arg(folder).arg(answers));
}

fn run(command: &mut Command) {
    let program = command.get_program().display().to_string();
    let status =
        command.status().unwrap_or_else(|error| panic!("{program} is needed, with Java 17: {error}"));
    assert!(status.success(), "{program} failed");
}
