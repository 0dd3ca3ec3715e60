//! Keeps the shapes of a real ResourceManager's REST replies, for `tests/server/yarn.rs` to compare Bobbin's with.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use serde_json::Value;

use super::hadoop;
use crate::shapes::{HADOOPS, shape};

/// Hadoop numbers the applications in this order.
const APPLICATIONS: [&str; 5] = ["finished", "killed", "running", "waiting", "edited"];

pub fn record() {
    let replies = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rest.json");
    hadoop::record(
        "Rest",
        &["--add-opens", "java.base/java.lang=ALL-UNNAMED"],
        std::iter::empty(),
        "rest",
        &replies,
    );
    let replies: Vec<Value> = serde_json::from_str(&std::fs::read_to_string(replies).unwrap()).unwrap();
    let id = Regex::new(r"application_\d{13}_000(\d)").unwrap();
    let request = |reply: &Value| {
        let named =
            |found: &regex::Captures| format!("{{{}}}", APPLICATIONS[found[1].parse::<usize>().unwrap() - 1]);
        let path = id.replace(reply["path"].as_str().unwrap(), named).replace("127.0.0.1:2", "{node}");
        let [name, method] = ["name", "method"].map(|field| reply[field].as_str().unwrap());
        format!("{name} {method} {} {}\n", path.trim_end_matches("?user.name=alice"), reply["status"])
    };
    let requests: String = replies.iter().filter(|reply| reply["accept"] == "json").map(request).collect();
    let shapes: BTreeSet<String> =
        replies.iter().flat_map(|reply| shape(reply["body"].as_str().unwrap())).collect();
    std::fs::write(HADOOPS, format!("{requests}\n{}\n", Vec::from_iter(shapes).join("\n"))).unwrap();
}
