//! The shape of a reply of YARN's REST API: the path of each value, and in JSON its type.

#![allow(dead_code, reason = "each tier uses a part")]

use std::collections::BTreeSet;

use serde_json::Value;

/// A real ResourceManager's: the requests with their status codes, an empty line, and then the shapes of all its replies.
pub const HADOOPS: &str = "tests/conformance/rest-shapes.txt";

/// Bobbin has none of what lies below these, and they are most of Hadoop's replies.
const LEFT_OUT: [&str; 5] =
    ["resourceInformations", "resourceInfo", "resourceRequests", "health", "queueCapacityVectorInfo"];

/// Empty if the body is neither JSON nor XML.
pub fn shape(body: &str) -> BTreeSet<String> {
    let mut shape = BTreeSet::new();
    if let Ok(json) = serde_json::from_str::<Value>(body) {
        of_json("json ", &json, &mut shape);
    } else if let Ok(document) = roxmltree::Document::parse(body) {
        of_xml("xml ", document.root_element(), &mut shape);
    }
    // A queue, an application and a node are alike wherever they are.
    let alike = [
        ("/queues/queue/queues/queue", "/queues/queue"),
        ("/queues/queue[]/queues/queue[]", "/queues/queue[]"),
    ];
    let lists = [
        ("/apps/app[]/", "/app/"),
        ("/apps/app/", "/app/"),
        ("/nodes/node[]/", "/node/"),
        ("/nodes/node/", "/node/"),
    ];
    let same =
        |path: String| alike.iter().chain(&lists).fold(path, |path, (long, short)| path.replace(long, short));
    shape.into_iter().map(same).collect()
}

fn of_json(path: &str, value: &Value, shape: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| !LEFT_OUT.contains(&name.as_str()));
            return kept.for_each(|(name, value)| of_json(&format!("{path}/{name}"), value, shape));
        }
        Value::Array(items) => {
            return items.iter().for_each(|item| of_json(&format!("{path}[]"), item, shape));
        }
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    shape.insert(format!("{path} {kind}"));
}

fn of_xml(path: &str, element: roxmltree::Node, shape: &mut BTreeSet<String>) {
    let path = format!("{path}/{}", element.tag_name().name());
    shape.extend(element.attributes().map(|each| format!("{path} @{}={}", each.name(), each.value())));
    for child in
        element.children().filter(|child| child.is_element() && !LEFT_OUT.contains(&child.tag_name().name()))
    {
        of_xml(&path, child, shape);
    }
    shape.insert(path);
}
