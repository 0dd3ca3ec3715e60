//! Queue mappings. `tests/conformance/placements/` shows that the rules place jobs as Hadoop does.

use serde_json::{Value, json};

use crate::{Imported, ambari, run, with};

fn with_rules(keys: &str, rules: Value) -> Imported {
    with(&format!("{keys};mapping-rule-format=json;mapping-rule-json={}", json!({"rules": rules})))
}

#[test]
fn a_listed_mapping_falls_back_on_the_default_queue() {
    let imported = with(
        "root.queues=Ad_hoc,default;queue-mappings=u:ann:Ad_hoc, g:ml:gone, u:%user:%secondary_group, u:bob:Ad_hoc",
    );
    let rules = json!([
        {"user": "ann", "queue": "root.ad-hoc"},
        {"group": "ml", "queue": "root.default"},
        {"queue": "{secondaryGroup}", "else": "Next", "elseWhen": ["Missing", "Parent"]},
        {"queue": "root.default"},
    ]);
    assert_eq!(*imported.rules(), rules);
}

#[test]
fn json_rules_keep_the_named_queue_rejection_and_creation() {
    let imported = with_rules(
        "queue-mappings-override.enable=true;root.b.auto-queue-creation-v2.enabled=true",
        json!([
            {"type": "user", "matches": "*", "policy": "specified"},
            {"type": "group", "matches": "interns", "policy": "reject"},
            {"type": "user", "matches": "*", "policy": "user", "parentQueue": "b", "create": false, "fallbackResult": "reject"},
        ]),
    );
    let rules = json!([
        {"queue": "{specified}", "else": "Next", "elseWhen": ["Missing", "Parent"], "override": true},
        {"group": "interns", "reject": true, "override": true},
        {"queue": "root.b.{user}", "create": false, "else": "Reject", "override": true},
    ]);
    assert_eq!(*imported.rules(), rules);
}

#[test]
fn a_star_matches_all_only_in_a_json_rule_for_users() {
    let listed = with("queue-mappings=u:*:a,g:*:a");
    let by_name = with_rules(
        "root.a.state=RUNNING",
        json!([{"type": "application", "matches": "*", "policy": "custom", "customPlacement": "a"}]),
    );
    assert_eq!([listed.rules(), by_name.rules()], [&Value::Null; 2]);
    listed.says("queue-mappings", "matches nobody");
}

#[test]
fn rules_in_a_file_of_their_own_are_asked_for_and_read() {
    let keys = ambari("mapping-rule-format=json;mapping-rule-json-file=/etc/rules.json");
    run(&[&keys]).unwrap().warns("mapping-rule-json-file", "not given");
    let file = json!({"rules": [{"type": "user", "matches": "eve", "policy": "reject"}]}).to_string();
    assert_eq!(*run(&[&keys, &file]).unwrap().rules(), json!([{"user": "eve", "reject": true}]));
}

#[test]
fn a_mapping_that_no_rule_can_say_leads_the_report() {
    with("queue-mappings=u:%primary_group:a").warns("queue-mappings", "by a variable");
    let rules = json!([
        {"type": "group", "matches": "ml", "policy": "setDefaultQueue", "value": "a"},
        {"type": "group", "matches": "ops", "policy": "defaultQueue"},
    ]);
    with_rules("root.a.state=RUNNING", rules).warns("mapping-rule-json", "whose default queue");
}
