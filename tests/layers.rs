//! The rules of ARCHITECTURE.md on what each part of `src/` may use.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use glob::glob;
use regex::Regex;

const MAY_USE: [(&str, &str); 20] = [
    ("api", ""),
    ("scheduler", ""),
    ("leadership", ""),
    ("yaml", ""),
    ("lifecycle", "scheduler"),
    ("model", "api lifecycle scheduler"),
    ("timers", "model scheduler"),
    ("engine", "api lifecycle model scheduler timers"),
    ("master", "api lifecycle"),
    ("import", "api model scheduler"),
    ("operator", "api engine leadership model scheduler"),
    ("simulator", "api engine lifecycle model scheduler timers yaml"),
    ("history", "api lifecycle model operator scheduler"),
    ("replay", "api history model scheduler simulator"),
    ("federation", "api leadership lifecycle model operator scheduler timers"),
    ("report", "api lifecycle model operator scheduler simulator"),
    ("web", "api model operator report scheduler simulator"),
    ("server", "api federation history lifecycle model operator report scheduler web"),
    ("sandbox", "api engine federation history leadership model operator scheduler server simulator yaml"),
    (
        "cli",
        "api engine federation history import leadership model operator replay report sandbox scheduler server simulator web yaml",
    ),
];

/// A folder that is divided into components.
struct Core {
    folder: &'static str,
    /// The struct that holds the components, then the structs in it that hold some of them in turn.
    holders: &'static [&'static str],
    /// The files that wire the components together. They may use any module.
    wiring: &'static str,
    /// The other modules. Each may use only those before it.
    modules: &'static str,
}

const CORES: [Core; 2] = [
    Core {
        folder: "engine",
        holders: &["Engine", "Context", "Cache"],
        wiring: "mod intake review",
        modules: "pod_event rota worklist outbox context cluster auto_queues workloads pods groups cache reservations \
                  admission launcher probes demands device_claims sources kept_room batches resizes spares gangs quarantine \
                  fairness predictor forecasts evictor audit status",
    },
    Core {
        folder: "scheduler",
        holders: &["Scheduler", "Ledger"],
        wiring: "wiring wiring/inputs wiring/grants",
        modules: "ids meter throttle resources spec plan changes nodes quota charges devices neighbours ledger backlog lines pacing setbacks holds requeues rounds backfill_timer cycles failed_searches view \
                  trial reserved limits placement turn timeline holding preemption explain forecast",
    },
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

/// The path of a file's module within its layer: `["pods", "charges"]`, or `["mod"]` for the layer's root.
fn module_of(file: &Path) -> Vec<String> {
    let mut path: Vec<String> =
        file.with_extension("").iter().skip(2).map(|part| part.to_string_lossy().into()).collect();
    if path.len() > 1 && path.last().unwrap() == "mod" {
        path.pop();
    }
    path
}

/// Each name that a file takes from the root of its folder, with the module that the file is in.
fn imports(folder: &str) -> BTreeSet<(String, String)> {
    let pattern = format!(r"\b((?:crate::{folder}::|(?:super::)+)(?:\w+|\{{[^;]*))");
    let inner_lists = Regex::new(r"::\{[^{}]*\}").unwrap();
    let mut imports = BTreeSet::new();
    for (path, file) in found(folder, &pattern) {
        let module = module_of(&file);
        let root = ["super::".repeat(module.len()), format!("crate::{folder}::")];
        let Some(list) = root.iter().find_map(|root| path.strip_prefix(root)) else { continue };
        for item in inner_lists.replace_all(list, "").trim_matches(['{', '}']).split(',') {
            let name = item.trim().split("::").next().unwrap();
            if !["", "super", &module[0]].contains(&name) {
                imports.insert((module[0].clone(), name.into()));
            }
        }
    }
    imports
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

#[test]
fn a_component_uses_only_the_components_before_it() {
    for Core { folder, wiring, modules, .. } in CORES {
        let order: Vec<&str> = modules.split_whitespace().collect();
        let is_wiring =
            |module: &str| ["mod", "tests"].contains(&module) || wiring.split(' ').any(|file| file == module);
        let mut present: BTreeSet<String> =
            found(folder, "^()").iter().map(|(_, file)| module_of(file).remove(0)).collect();
        present.retain(|module| !is_wiring(module));
        assert_eq!(present, order.iter().map(|module| module.to_string()).collect());

        let imports = imports(folder);
        assert!(imports.len() > order.len());
        for (user, used) in imports.iter().filter(|(user, _)| !is_wiring(user)) {
            let mut earlier = order.iter().take_while(|module| *module != user);
            assert!(earlier.any(|module| module == used), "{folder}::{user} uses {folder}::{used}");
        }
    }
}

#[test]
fn the_wiring_is_in_three_files_at_most() {
    for Core { folder, holders, wiring, .. } in CORES {
        let blocks = found(folder, &format!(r"(?m)^(impl {}) \{{", holders[0]));
        let files: BTreeSet<String> = blocks.iter().map(|(_, file)| module_of(file).join("/")).collect();
        assert_eq!(files, wiring.split(' ').map(String::from).collect());
        assert!(files.len() <= 3);
    }
}

#[test]
fn a_component_keeps_its_fields_to_itself() {
    for Core { folder, holders, .. } in CORES {
        let fields_of = |name: &str| found(folder, &format!(r"(?m)^pub\S* struct {name} \{{([^}}]*)\}}"));
        let mut checked = 0;
        for (fields, _) in holders.iter().flat_map(|holder| fields_of(holder)) {
            let types = fields.lines().filter_map(|line| line.split_once(": ")?.1.strip_suffix(','));
            // Bundles of components are lent whole, and settings are plain data.
            for name in types.filter(|name| !["Context", "Cache", "Options", "Config"].contains(name)) {
                for (fields, file) in fields_of(&regex::escape(name)) {
                    assert!(!fields.contains("  pub"), "{name} in {file:?} has a public field");
                    checked += 1;
                }
            }
        }
        assert!(checked > 4, "{folder}");
    }
}

#[test]
fn only_demands_adds_changes_or_removes_an_ask_in_the_scheduler() {
    let calls = found("engine", r"scheduler\s*\.((add|update|remove)_ask|set_wanted|set_together)\(");
    let files: BTreeSet<PathBuf> = calls.into_iter().map(|(_, file)| file).collect();
    assert_eq!(files, ["src/engine/demands.rs".into()].into());
}

#[test]
fn one_name_means_one_type_in_what_decides() {
    let mut files: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    for layer in ["scheduler", "lifecycle", "model", "timers", "engine"] {
        for (name, file) in found(layer, r"(?m)^(?:pub\S* )?(?:struct|enum|type|trait) (\w+)") {
            files.entry(name).or_default().push(file);
        }
    }
    assert!(files.contains_key("Engine"));
    files.retain(|_, files| files.len() > 1);
    assert_eq!(files, BTreeMap::new());
}
