//! The rules of ARCHITECTURE.md on what each part of `src/` may use.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use glob::glob;
use regex::Regex;

const MAY_USE: [(&str, &str); 17] = [
    ("api", ""),
    ("scheduler", ""),
    ("leadership", ""),
    ("yaml", ""),
    ("lifecycle", "scheduler"),
    ("model", "api lifecycle scheduler"),
    ("timers", "model scheduler"),
    ("engine", "api lifecycle model scheduler timers"),
    ("master", "api lifecycle"),
    ("import", "api scheduler"),
    ("operator", "api engine leadership model scheduler"),
    ("simulator", "api engine lifecycle model scheduler timers yaml"),
    ("federation", "api leadership lifecycle model operator scheduler timers"),
    ("report", "api lifecycle model operator scheduler simulator"),
    ("sandbox", "api engine federation leadership model operator scheduler simulator yaml"),
    ("web", "model operator report scheduler simulator"),
    (
        "cli",
        "api engine federation import leadership model operator report sandbox scheduler simulator web yaml",
    ),
];

const IMPURE: &str = r"\b(tokio|futures|getrandom|async|std::(env|fs|io|net|process|thread)|Instant|SystemTime|(Timestamp|Zoned)::now|kube::(Api|Client|runtime)|Hash(Map|Set)|e?println)\b";

/// Each match in the layer's code, with its file.
fn found(layer: &str, pattern: &str) -> BTreeSet<(String, PathBuf)> {
    let pattern = Regex::new(pattern).unwrap();
    let places = [format!("src/{layer}.rs"), format!("src/{layer}/**/*.rs")];
    let files: Vec<PathBuf> =
        places.iter().flat_map(|place| glob(place).unwrap()).map(Result::unwrap).collect();
    assert!(!files.is_empty(), "there is no layer {layer}");
    let mut found = BTreeSet::new();
    for file in files {
        let text = fs::read_to_string(&file).unwrap();
        let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        found.extend(pattern.captures_iter(&code.join("\n")).map(|each| (each[1].into(), file.clone())));
    }
    found
}

#[test]
fn every_module_has_a_place_among_the_layers() {
    let modules: BTreeSet<String> = found("lib", r"mod (\w+);").into_iter().map(|(name, _)| name).collect();
    assert_eq!(modules, MAY_USE.iter().map(|(layer, _)| layer.to_string()).collect());
}

#[test]
fn a_layer_uses_exactly_the_earlier_layers_that_it_lists() {
    for (at, (layer, listed)) in MAY_USE.into_iter().enumerate() {
        let paths = found(layer, r"crate::(\w+|\{[^}]*\})");
        let names = paths.iter().flat_map(|(path, _)| path.trim_matches(['{', '}']).split(','));
        let mut used: BTreeSet<&str> = names.filter_map(|name| name.trim().split("::").next()).collect();
        used.retain(|name| ![layer, ""].contains(name));
        assert_eq!(used, listed.split_whitespace().collect(), "{layer}");
        assert!(used.iter().all(|name| MAY_USE[..at].iter().any(|(earlier, _)| earlier == name)), "{layer}");
    }
}

/// The standard hash map counts, since its order is random.
#[test]
fn what_decides_has_no_input_output_clock_or_chance() {
    for layer in ["scheduler", "lifecycle", "model", "timers", "engine", "federation"] {
        let mut impure = found(layer, IMPURE);
        impure.retain(|(_, file)| !file.starts_with("src/federation/transport"));
        assert_eq!(impure, BTreeSet::new());
    }
    assert!(!found("operator", IMPURE).is_empty());
}

#[test]
fn the_core_knows_no_kubernetes_type() {
    let pattern = r"\b(kube|k8s_openapi|serde_json)::";
    assert_eq!(
        [found("scheduler", pattern), found("lifecycle", pattern)],
        [BTreeSet::new(), BTreeSet::new()]
    );
    assert!(!found("engine", pattern).is_empty());
}
