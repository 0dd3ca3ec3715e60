//! Bobbin's verdicts. A fresh engine is given the API server's objects, and its requests are read, not sent.

use bobbin::engine::{Engine, Input, Kind, Object, Options, Verb};
use bobbin::operator::Clock;
use serde_json::Value;

use super::cluster::{Stored, name};

/// Long enough for grants to begin although no request is answered.
const PATIENCE: u64 = 10_000;

/// `Ok` if Bobbin commits the probe or one of its claims to the node, and otherwise why it waits.
///
/// The other nodes are shown with no pod slots. Unlike an affinity, a taint or a cordon, that can neither
/// change a spread's domains nor be tolerated.
pub fn judge(stored: &Stored, probe: &str, node: &str) -> Result<(), String> {
    let (mut engine, start) =
        (Engine::new(Options { write_pool: 1000, ..Options::default() }), Clock::start().now());
    for (&kind, all) in stored {
        let is_shown = |each: &&Value| {
            kind != Kind::Pod || name(each) == probe || each["spec"].get("nodeName").is_some()
        };
        let objects = all.iter().filter(is_shown).map(|each| {
            let text =
                if kind == Kind::Node && name(each) != node { without_slots(each) } else { each.to_string() };
            Object::decode(kind, &text).unwrap()
        });
        engine.handle(Input::Listed { kind, objects: objects.collect(), revision: 1 }, start);
    }
    let mut reason = None;
    for now in (start..start + PATIENCE).step_by(1000) {
        for request in engine.poll(now) {
            match (request.target.kind, request.verb) {
                (Kind::Pod, Verb::Bind(binding)) => {
                    assert_eq!(binding["target"]["name"], node);
                    return Ok(());
                }
                (Kind::Claim | Kind::Volume | Kind::DeviceClaim, _) => return Ok(()),
                (Kind::Pod, Verb::PatchStatus(patch)) if *request.target.key.name == *probe => {
                    reason = patch["status"]["conditions"][0]["message"].as_str().map(String::from);
                }
                _ => {}
            }
        }
    }
    // A claim that already names the node needs no write.
    let reason = reason.unwrap_or_else(|| panic!("{probe} waits for {node} and does not say why"));
    if reason.ends_with("is being bound.") { Ok(()) } else { Err(reason) }
}

fn without_slots(node: &Value) -> String {
    let mut node = node.clone();
    node["status"]["allocatable"]["pods"] = "0".into();
    node.to_string()
}
