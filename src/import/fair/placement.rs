//! Turns the queue placement policy into placement rules that choose the same queues.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::allocations::{Allocations, FILE, Rule};
use crate::api::{DEFAULT_QUEUE, MAX_QUEUE_DEPTH};
use crate::import::names::{below_root, template};
use crate::import::properties::{Optional, Properties};
use crate::scheduler::{ROOT_QUEUE, lineage};

const UNDECLARED: &str = "yarn.scheduler.fair.allow-undeclared-pools";
const USER_AS_DEFAULT: &str = "yarn.scheduler.fair.user-as-default-queue";
const SPECIFIED: &str = "{specified}";

#[derive(Default)]
pub struct Policy {
    pub rules: Vec<Value>,
    /// How many levels the rules may make below each declared queue.
    pub depths: BTreeMap<String, usize>,
}

pub fn translate(properties: &Properties, allocations: &Allocations) -> Result<Policy> {
    let key = format!("{FILE}queuePlacementPolicy");
    let implied = implied_rules(properties, allocations.policy.is_none())?;
    let (mut policy, mut rules) = (Policy::default(), allocations.policy.as_ref().unwrap_or(&implied).iter());
    let mut is_final = false;
    while !is_final && let Some(rule) = rules.next().filter(|rule| rule.name != "reject") {
        is_final = policy.add(rule, allocations).map_err(|error| error.context(key.clone()))?;
    }
    if !is_final {
        policy.rules.push(json!({"reject": true}));
    }
    if rules.next().is_some() {
        properties.remark(&key, "a rule that no job can reach is left out");
    }
    if policy
        .rules
        .iter()
        .any(|rule| rule["queue"].as_str().is_some_and(|queue| queue.contains("{anyGroup}")))
    {
        properties.note(&key, "secondaryGroupExistingQueue tries the primary group too, as Hadoop 3.4 does. {secondaryGroup} would not");
    }
    if !policy.depths.is_empty() {
        properties.note(&key, "a queue makes at most 1000 others. Its onDemand.maxQueues raises that");
    }
    // The Fair Scheduler puts every job through its rules.
    policy.rules.iter_mut().for_each(|rule| rule["override"] = true.into());
    Ok(policy)
}

/// The policy of a file that has none.
fn implied_rules(properties: &Properties, is_used: bool) -> Result<Vec<Rule>> {
    let (create, by_user) = (properties.get(UNDECLARED).flag()?, properties.get(USER_AS_DEFAULT).flag()?);
    if is_used && !properties.has_site() {
        properties.warn(
            UNDECLARED,
            "not given, so as by Hadoop's default a job makes the queue that it names, or else one for its user",
            "Name yarn-site.xml too, which may say otherwise",
        );
    }
    let rule = |name: &str, create: bool| Rule { name: name.into(), create, queue: None, parent: None };
    let (create, by_user) = (create.unwrap_or(true), by_user.unwrap_or(true));
    let of_user = by_user.then(|| rule("user", create));
    let last = (!by_user || !create).then(|| rule("default", true));
    Ok([rule("specified", create)].into_iter().chain(of_user).chain(last).collect())
}

impl Policy {
    /// Returns whether no job gets past the rule.
    fn add(&mut self, rule: &Rule, allocations: &Allocations) -> Result<bool> {
        ensure!(
            rule.name != "nestedUserQueue" || rule.parent.is_some(),
            "nestedUserQueue has no rule inside it"
        );
        let parent = rule.parent.as_deref();
        let path =
            path_of(rule, &parent.map_or(Ok(ROOT_QUEUE.into()), |parent| path_of(parent, ROOT_QUEUE))?)?;
        let parts: Vec<&str> = path.split('.').collect();
        let queue = template(&parts, |path| Some(allocations.queues.get(path)?.name.clone()));
        let specified = parts.contains(&SPECIFIED).then_some("*");
        let mut own = json!({"specified": specified, "queue": queue});
        let (is_declared, makes_parents) =
            (allocations.queues.contains_key(&path), parent.is_none_or(creates));
        if creates(rule) && !is_declared {
            self.allow_making(&path, makes_parents, allocations);
        }
        // Hadoop tries the next rule only for a queue that is missing, and refuses the job if the queue is a parent or closed.
        let terms = match parent {
            _ if is_declared => json!({}),
            _ if !creates(rule) => json!({"declared": "Leaf", "else": "Next", "elseWhen": ["Missing"]}),
            Some(_) => {
                json!({"declared": (!makes_parents).then_some("Parent"), "else": "Next", "elseWhen": ["Missing"]})
            }
            None => json!({"else": "Reject"}),
        };
        json_patch::merge(&mut own, &terms);
        let is_final = specified.is_none() && own["else"] != "Next";
        self.rules.push(own);
        Ok(is_final)
    }

    /// Lets every declared parent that the path may lead through make what is left of it.
    fn allow_making(&mut self, path: &str, makes_parents: bool, allocations: &Allocations) {
        let wanted: Vec<&str> = path.split('.').collect();
        let is_any = wanted.contains(&SPECIFIED);
        let nearest = lineage(path).find(|path| allocations.queues.contains_key(*path)).unwrap_or(ROOT_QUEUE);
        for (parent, _) in allocations
            .queues
            .iter()
            .filter(|(parent, queue)| queue.is_parent && parent.len() >= nearest.len())
        {
            let parts: Vec<&str> = parent.split('.').collect();
            let is_on_the_way = parts.len() < wanted.len()
                && parts.iter().zip(&wanted).all(|(own, wanted)| own == wanted || wanted.starts_with('{'));
            let depth = match wanted.len().saturating_sub(parts.len()) {
                _ if is_any => {
                    if makes_parents {
                        MAX_QUEUE_DEPTH
                    } else {
                        1
                    }
                }
                levels if is_on_the_way && (makes_parents || levels == 1) => levels.min(MAX_QUEUE_DEPTH),
                _ => continue,
            };
            let most = self.depths.entry(parent.clone()).or_default();
            *most = depth.max(*most);
        }
    }
}

fn creates(rule: &Rule) -> bool {
    rule.create && rule.name != "secondaryGroupExistingQueue"
}

/// The path that a rule gives below `parent`, with variables.
fn path_of(rule: &Rule, parent: &str) -> Result<String> {
    Ok(match rule.name.as_str() {
        "user" | "nestedUserQueue" => format!("{parent}.{{user}}"),
        "primaryGroup" => format!("{parent}.{{primaryGroup}}"),
        "secondaryGroupExistingQueue" => format!("{parent}.{{anyGroup}}"),
        "specified" => format!("{ROOT_QUEUE}.{SPECIFIED}"),
        "default" => rule.queue.as_deref().map_or(DEFAULT_QUEUE.into(), below_root),
        other => bail!("Hadoop has no rule {other:?} that could stand there"),
    })
}
