//! Tries the placement rules in their order.

use wildmatch::WildMatch;

use super::names::{Part, parts_of, path_of};
use super::{MAX_NAME_LENGTH, QueueChoice, QueueDirectory, names_no_queue};
use crate::api::{Declared, Fallback, PlacementRule, QueueState, Unusable};
use crate::model::{Reason, ReasonCode, StoredApplication};
use crate::scheduler::{ROOT_QUEUE, lineage};

pub fn place(
    rules: &[PlacementRule],
    stored: &StoredApplication,
    queues: &impl QueueDirectory,
) -> QueueChoice {
    let named = queues.path_named(&stored.spec.queue);
    let mut each = rules.iter().enumerate().map(|(index, rule)| Evaluation {
        rule,
        index,
        stored,
        named: &named,
        queues,
    });
    let placed = each.find_map(|evaluation| evaluation.is_match().then(|| evaluation.outcome())?);
    placed.unwrap_or(QueueChoice { queue: named, rule: None, refusal: None })
}

/// One rule and one application.
struct Evaluation<'a, Q> {
    rule: &'a PlacementRule,
    index: usize,
    stored: &'a StoredApplication,
    /// The path of the queue in the application's spec.
    named: &'a str,
    queues: &'a Q,
}

impl<Q: QueueDirectory> Evaluation<'_, Q> {
    fn is_match(&self) -> bool {
        let (rule, spec) = (self.rule, &self.stored.spec);
        let has_specified = || {
            self.specified().is_some()
                && [&spec.queue, self.named].iter().any(|name| matches(&rule.specified, name))
        };
        (rule.overrides || self.specified().is_none())
            && matches(&rule.namespace, &self.stored.meta.key.namespace)
            && matches(&rule.user, self.stored.user())
            && matches(&rule.name, self.name())
            && (rule.group.is_none() || self.matched_group().is_some())
            && (rule.specified.is_none() || has_specified())
    }

    /// `None` if the next rule is to be tried.
    fn outcome(&self) -> Option<QueueChoice> {
        let rule = self.rule;
        if rule.reject {
            return Some(self.rejection("rejects this application"));
        }
        let fallback = |case: Unusable| {
            rule.otherwise
                .filter(|_| rule.else_when.is_empty() || rule.else_when.contains(&case))
                .unwrap_or_default()
        };
        let queue = match self.target() {
            Ok(queue) => queue,
            Err(variable) if fallback(Unusable::Missing) == Fallback::Reject => {
                return Some(self.rejection(&format!("has no value for {{{variable}}}")));
            }
            Err(_) => return None,
        };
        let barred = self.why_barred(&queue);
        let fault = barred
            .map(|why| (Unusable::Missing, why))
            .or_else(|| rule.otherwise.and_then(|_| self.fault(&queue)));
        let leads_to = |why: &str| format!("leads to {queue}, which {why}");
        match fault.map(|(case, why)| (fallback(case), why)) {
            Some((Fallback::Next, _)) => None,
            Some((Fallback::Reject, why)) => Some(self.rejection(&leads_to(why))),
            _ => {
                let refusal = barred.map(|why| self.reason(ReasonCode::QueueNotFound, &leads_to(why)));
                Some(QueueChoice { queue, rule: Some(self.index), refusal })
            }
        }
    }

    /// The path that the rule gives, or else the variable that has no value.
    fn target(&self) -> Result<String, &str> {
        let mut parts: Vec<Part> = Vec::new();
        for template in self.rule.queue.split('.') {
            if template == "{specified}" {
                let name =
                    self.specified().filter(|name| name.len() <= MAX_NAME_LENGTH).ok_or("specified")?;
                // A whole path is not put below another.
                if name.split('.').next() == Some(ROOT_QUEUE) {
                    parts.clear();
                }
                parts.extend(parts_of(name));
            } else {
                parts.push(self.filled(template, &parts)?);
            }
        }
        Ok(path_of(self.queues, &parts, true))
    }

    fn filled<'t>(&self, template: &'t str, above: &[Part]) -> Result<Part, &'t str> {
        let (mut part, mut rest) = (Part::default(), template);
        while let Some((text, variable, after)) = split_at_variable(rest) {
            part.push_text(text);
            let has_queue = |group: &&str| {
                let mut own = part.clone();
                own.push_value(group);
                own.push_text(after.split('{').next().unwrap_or(after));
                let path = path_of(self.queues, &[above, &[own.finished()]].concat(), true);
                if self.rule.declared.is_some() {
                    self.is_declared(&path)
                } else {
                    self.queues.queue(&path).is_some()
                }
            };
            let value = match variable {
                "namespace" => Some(&*self.stored.meta.key.namespace),
                "user" => Some(self.stored.user()),
                "name" => Some(self.name()),
                "group" => self.matched_group(),
                "primaryGroup" => self.groups().next(),
                "secondaryGroup" => self.groups().skip(1).find(has_queue),
                "anyGroup" => self.groups().find(has_queue),
                _ => None,
            };
            part.push_value(value.ok_or(variable)?);
            rest = after;
        }
        part.push_text(rest);
        Ok(part.finished())
    }

    /// Why the rule's own `create` or `declared` will not have the queue.
    fn why_barred(&self, path: &str) -> Option<&'static str> {
        let parent = path.rsplit_once('.').map_or(path, |(parent, _)| parent);
        match self.rule.declared {
            _ if self.rule.create == Some(false) && self.queues.maker_of(path).is_some() => {
                Some("does not exist, and the rule makes no queue")
            }
            Some(Declared::Leaf) if !self.is_declared(path) => Some("is not declared"),
            Some(Declared::Parent) if !self.is_declared(parent) => Some("has no declared parent"),
            _ => None,
        }
    }

    fn fault(&self, path: &str) -> Option<(Unusable, &'static str)> {
        let maker = self.queues.maker_of(path);
        let specs = || lineage(path).filter_map(|path| self.queues.queue(path)).map(|(_, spec)| spec);
        let groups = self.stored.spec.groups.as_deref().unwrap_or_default();
        if maker.is_none() && specs().count() < lineage(path).count() {
            let is_shared = self.queues.called(path).next().is_some();
            Some((
                Unusable::Missing,
                if is_shared { "is the name of several queues" } else { "does not exist" },
            ))
        } else if self.queues.is_parent(path) {
            Some((Unusable::Parent, "is no leaf"))
        } else if specs().any(|spec| spec.state == QueueState::Stopped) {
            Some((Unusable::Closed, "is stopped"))
        } else {
            let is_denied =
                !self.queues.admits(path, &self.stored.meta.key.namespace, self.stored.user(), groups);
            is_denied.then_some((Unusable::Closed, "does not admit this user"))
        }
    }

    fn is_declared(&self, path: &str) -> bool {
        self.queues.queue(path).is_some_and(|(meta, _)| !meta.is_made_on_demand())
    }

    fn specified(&self) -> Option<&str> {
        (!names_no_queue(self.stored)).then_some(&self.stored.spec.queue)
    }

    fn name(&self) -> &str {
        self.stored.meta.key.name.trim_end_matches('/')
    }

    fn groups(&self) -> impl Iterator<Item = &str> {
        self.stored.spec.groups.iter().flatten().map(String::as_str)
    }

    fn matched_group(&self) -> Option<&str> {
        self.groups().find(|group| matches(&self.rule.group, group))
    }

    fn rejection(&self, what: &str) -> QueueChoice {
        let refusal = Some(self.reason(ReasonCode::PlacementRejected, what));
        QueueChoice { queue: self.named.into(), rule: Some(self.index), refusal }
    }

    fn reason(&self, code: ReasonCode, what: &str) -> Reason {
        Reason::new(code, format!("The SchedulerConfig's placementRules[{}] {what}.", self.index))
    }
}

fn matches(pattern: &Option<String>, text: &str) -> bool {
    pattern.as_ref().is_none_or(|pattern| {
        if pattern.contains(['*', '?']) { WildMatch::new(pattern).matches(text) } else { pattern == text }
    })
}

/// The text before the first variable, its name, and the text after it.
fn split_at_variable(template: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = template.split_once('{')?;
    let (variable, after) = rest.split_once('}')?;
    Some((before, variable, after))
}
