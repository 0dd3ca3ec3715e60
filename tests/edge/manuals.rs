//! Every manifest that a reader may copy is one that the API server takes.

use std::fs;
use std::path::Path;

use bobbin::engine::Kind;
use glob::glob;
use regex::Regex;

use super::run;
use super::versions::has_claims;
use crate::support::*;

#[track_caller]
fn accepts(c: &Cluster, file: &Path, manifests: &str) {
    let printed = run(c, "kubectl", "apply --dry-run=server -f -", manifests);
    let printed = printed.unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    assert_eq!(printed.lines().count(), objects_in(manifests), "{}", file.display());
}

fn objects_in(text: &str) -> usize {
    let object_or_item = Regex::new(r"(?m)^(  - \{?)?apiVersion:").unwrap();
    object_or_item.find_iter(text).count() - text.matches("\nkind: List\n").count()
}

#[test]
fn every_manifest_in_the_docs_is_accepted() {
    let c = cluster(0);
    c.install(Kind::PluginsGroup);
    let manifest = Regex::new(r"(?ms)^(apiVersion:.*?)^(```|YAML)$").unwrap();
    let variable = Regex::new(r"\$\w+").unwrap();
    let mut applied = 0;
    for page in glob("docs/**/*.md").unwrap().map(Result::unwrap).chain(["README.md".into()]) {
        let text = fs::read_to_string(&page).unwrap();
        let manifests: Vec<&str> =
            manifest.captures_iter(&text).map(|found| found.get(1).unwrap().as_str()).collect();
        assert_eq!(objects_in(&manifests.concat()), objects_in(&text), "{}", page.display());
        let is_served =
            |manifest: &&&str| !manifest.contains("apiVersion: resource.k8s.io") || has_claims(&c);
        manifests
            .iter()
            .filter(is_served)
            .for_each(|each| accepts(&c, &page, &variable.replace_all(each, "name")));
        applied += manifests.len();
    }
    assert!(applied > 15, "{applied}");
}

/// Scenario files are not for kubectl, and `tests/simulate.rs` plays them. `make frameworks` runs the frameworks' examples.
#[test]
fn every_example_is_accepted() {
    let c = cluster(0);
    let mut examples: Vec<_> = glob("examples/**/*.yaml").unwrap().map(Result::unwrap).collect();
    examples
        .retain(|file| !file.starts_with("examples/scenarios") && !file.starts_with("examples/frameworks"));
    assert!(examples.len() > 5, "{examples:?}");
    examples.iter().for_each(|file| accepts(&c, file, &fs::read_to_string(file).unwrap()));
}
