//! Queue mappings, in Hadoop's older lists and in its JSON, as placement rules.

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::properties::{Optional, Properties, Setting};
use super::tree::{Tree, part_name};
use crate::api::DEFAULT_QUEUE;

struct Mapping {
    /// A placement rule's field, and what it must be. `None` matches every application.
    subject: Option<(&'static str, String)>,
    target: String,
}

#[derive(Deserialize)]
struct JsonRules {
    rules: Vec<JsonRule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonRule {
    r#type: String,
    matches: String,
    policy: String,
    parent_queue: Option<String>,
    custom_placement: Option<String>,
    value: Option<String>,
    fallback_result: Option<String>,
}

pub fn rules(properties: &Properties, tree: &Tree) -> Result<Vec<Value>> {
    type Reader = fn(&Setting) -> Result<Vec<Mapping>>;
    let sources: Vec<(Option<Setting>, Reader)> =
        if properties.own("mapping-rule-format").is_some_and(|format| format.value.trim() == "json") {
            vec![(properties.own("mapping-rule-json"), from_json)]
        } else {
            let by_name = properties.get("yarn.scheduler.queue-placement-rules.app-name");
            vec![(properties.own("queue-mappings"), by_user_or_group), (by_name, by_application)]
        };
    let overrides = properties.own("queue-mappings-override.enable").flag()?.filter(|is_on| *is_on);
    let mut rules: Vec<Value> = Vec::new();
    for (setting, read) in sources {
        let Some(setting) = setting else { continue };
        for Mapping { subject, target } in read(&setting)? {
            let Some(queue) = queue_for(&setting, tree, &target) else { continue };
            let mut rule = json!({"queue": queue, "override": overrides});
            if let Some((field, name)) = subject {
                if rules.iter().any(|earlier| earlier[field] == name) {
                    setting.note(format!(
                        "only the first rule for {name:?} is kept, since no later one is tried"
                    ));
                    continue;
                }
                rule[field] = name.into();
            }
            setting.note("a user or group is known only from an application's spec.user and spec.groups");
            rules.push(rule);
        }
    }
    Ok(rules)
}

fn subject(field: &'static str, name: &str) -> Option<(&'static str, String)> {
    (!["*", "%user", "%application"].contains(&name)).then(|| (field, name.into()))
}

fn by_user_or_group(setting: &Setting) -> Result<Vec<Mapping>> {
    let each =
        setting.list()?.into_iter().map(
            |item| match item.split(':').map(str::trim).collect::<Vec<_>>()[..] {
                ["u", user, target] => Ok(Mapping { subject: subject("user", user), target: target.into() }),
                ["g", group, target] => {
                    Ok(Mapping { subject: subject("group", group), target: target.into() })
                }
                _ => Err(setting.error(format!("{item:?} is not u:USER:QUEUE or g:GROUP:QUEUE"))),
            },
        );
    each.collect()
}

fn by_application(setting: &Setting) -> Result<Vec<Mapping>> {
    let each =
        setting.list()?.into_iter().map(
            |item| match item.split(':').map(str::trim).collect::<Vec<_>>()[..] {
                [name, target] => Ok(Mapping { subject: subject("name", name), target: target.into() }),
                _ => Err(setting.error(format!("{item:?} is not NAME:QUEUE"))),
            },
        );
    each.collect()
}

fn from_json(setting: &Setting) -> Result<Vec<Mapping>> {
    let JsonRules { rules } = serde_json::from_str(setting.text()?).map_err(|error| setting.error(error))?;
    let (mut mappings, mut default) = (Vec::new(), DEFAULT_QUEUE.to_owned());
    for (number, rule) in (1..).zip(rules) {
        let field = match rule.r#type.as_str() {
            "user" => "user",
            "group" => "group",
            "application" => "name",
            other => bail!(setting.error(format!("rule {number} has the unknown type {other:?}"))),
        };
        let below =
            |leaf: &str| rule.parent_queue.as_ref().map_or(leaf.into(), |parent| format!("{parent}.{leaf}"));
        let subject = subject(field, &rule.matches);
        let target = match (rule.policy.as_str(), &rule.custom_placement, &rule.value) {
            ("user", ..) => below("%user"),
            ("applicationName", ..) => below("%application"),
            ("primaryGroup", ..) => below("%primary_group"),
            ("primaryGroupUser", ..) => below("%primary_group.%user"),
            ("defaultQueue", ..) => default.clone(),
            ("custom", Some(path), _) => path.replace("%default", &default),
            ("setDefaultQueue", _, Some(queue)) if subject.is_none() => {
                default = queue.clone();
                continue;
            }
            (policy, ..) => {
                setting
                    .note(format!("rule {number} is dropped: Bobbin has nothing like its policy {policy:?}"));
                continue;
            }
        };
        if target.contains('%') && rule.fallback_result.is_some() {
            setting.note(format!("the fallbackResult of rule {number} is dropped"));
        }
        mappings.push(Mapping { subject, target });
    }
    Ok(mappings)
}

/// `None` if Bobbin cannot say it.
fn queue_for(setting: &Setting, tree: &Tree, target: &str) -> Option<String> {
    let parts: Vec<&str> = target.split('.').collect();
    let Some(fixed) = parts.iter().position(|part| part.contains('%')) else {
        let made = target.rsplit_once('.').and_then(|(parent, leaf)| {
            let parent = tree.find(parent).filter(|parent| parent.on_demand.is_some())?;
            Some(format!("{}.{}", parent.name, part_name(leaf)))
        });
        let found = tree.find(target).filter(|queue| queue.is_leaf()).map(|queue| queue.name.clone());
        return found.or(made).or_else(|| {
            setting.note(format!("{target:?} is not one leaf, so its rule leads to {DEFAULT_QUEUE}"));
            Some(DEFAULT_QUEUE.into())
        });
    };
    let parent = (fixed > 0).then(|| tree.find(&parts[..fixed].join(".")).map(|queue| queue.name.clone()));
    let rest = parts[fixed..].iter().map(|part| match *part {
        "%user" => Some("{user}".into()),
        "%application" => Some("{name}".into()),
        "%primary_group" => Some("{group}".into()),
        _ => (!part.contains('%')).then(|| part_name(part)),
    });
    let path: Option<Vec<String>> = parent.into_iter().chain(rest).collect();
    setting.note(match path {
        Some(_) => {
            format!("if {target:?} names no queue the application waits, where Hadoop falls back on another")
        }
        None => format!(
            "the rule that leads to {target:?} is dropped: its parent or one of its variables is unknown"
        ),
    });
    path.map(|path| path.join("."))
}
