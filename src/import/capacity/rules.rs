//! Turns queue mappings into placement rules that choose the same queues.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::mappings::{Action, Fallback, Mapping, Mappings, Subject};
use super::tree::{Creation, Tree};
use crate::api::{DEFAULT_QUEUE, MAX_PLACEMENT_RULES};
use crate::import::names::template;
use crate::import::properties::{Optional, Properties, Setting};
use crate::scheduler::ROOT_QUEUE;

const DEFAULT: &str = "%default";

const VARIABLES: [(&str, &str); 5] = [
    ("%user", "{user}"),
    ("%application", "{name}"),
    ("%primary_group", "{primaryGroup}"),
    ("%secondary_group", "{secondaryGroup}"),
    ("%specified", "{specified}"),
];

struct Translator<'a> {
    tree: &'a Tree,
    overrides: bool,
    rules: Vec<Value>,
    /// Those who get no further than a rule so far.
    settled: Vec<Subject>,
    /// What `%default` is, and for whom. The last that matches counts, and the first is for all.
    defaults: Vec<(Subject, String)>,
}

/// What can be told of a mapping's queue from the declared ones.
enum Target {
    Leaf(String),
    /// It depends on the application, or on the queues that have been made by then.
    Open(String),
    Unusable,
}

pub fn translate(properties: &Properties, tree: &Tree, sources: Vec<Mappings>) -> Result<Vec<Value>> {
    let overrides = properties.own("queue-mappings-override.enable").flag()? == Some(true);
    let defaults = vec![(Subject::default(), DEFAULT_QUEUE.into())];
    let mut translator = Translator { tree, overrides, rules: Vec::new(), settled: Vec::new(), defaults };
    for Mappings { setting, all } in sources {
        for mapping in all {
            translator.add(&setting, mapping);
            ensure!(
                translator.rules.len().max(translator.defaults.len()) <= MAX_PLACEMENT_RULES,
                setting.error(format!("these come to more than {MAX_PLACEMENT_RULES} placement rules. Map groups in place of users"))
            );
        }
    }
    Ok(translator.finish())
}

impl Translator<'_> {
    fn add(&mut self, setting: &Setting, Mapping { subject, action }: Mapping) {
        match action {
            _ if self.is_settled(&subject) => setting.remark("a rule that no job can reach is left out"),
            Action::Place { target, create, fallback } => {
                self.place(setting, &subject, &target, create, fallback)
            }
            Action::Reject => self.settle(&subject, json!({"reject": true})),
            Action::SetDefault(queue) if queue.contains(DEFAULT) => setting.warn(
                format!("the default queue {queue:?} is left out, since it is made from another"),
                "Write its path out",
            ),
            Action::SetDefault(queue) => {
                self.defaults.retain(|(earlier, _)| !subject.covers(earlier));
                self.defaults.push((subject, queue));
            }
        }
    }

    fn place(
        &mut self,
        setting: &Setting,
        subject: &Subject,
        target: &str,
        create: bool,
        fallback: Fallback,
    ) {
        if self.is_settled(subject) {
            return;
        }
        if target.split('.').any(|part| part == DEFAULT) {
            return self.place_by_default(setting, subject, target, create, fallback);
        }
        let create = (!create).then_some(false);
        match self.target(setting, target) {
            Target::Leaf(queue) => self.settle(subject, json!({"queue": queue})),
            Target::Open(queue) if fallback == Fallback::Reject => {
                self.settle(subject, json!({"queue": queue, "create": create, "else": "Reject"}))
            }
            // Hadoop looks at access and state only once its rules have chosen.
            Target::Open(queue) => self.push(
                subject,
                json!({"queue": queue, "create": create, "else": "Next", "elseWhen": ["Missing", "Parent"]}),
            ),
            Target::Unusable => {}
        }
        match fallback {
            Fallback::Skip => {}
            Fallback::PlaceDefault => self.place(setting, subject, DEFAULT, false, Fallback::Reject),
            Fallback::Reject => self.settle(subject, json!({"reject": true})),
        }
    }

    /// A rule for each value that `%default` may have by now.
    fn place_by_default(
        &mut self,
        setting: &Setting,
        subject: &Subject,
        target: &str,
        create: bool,
        fallback: Fallback,
    ) {
        for (whose, queue) in self.defaults.clone().into_iter().rev() {
            if self.is_settled(subject) || subject.excludes(&whose) {
                continue;
            }
            let Some(both) = subject.and(&whose) else {
                setting.warn(
                    format!("Bobbin's rules cannot say exactly whose default queue {queue:?} is"),
                    "Replace setDefaultQueue with rules that name each queue, and import again",
                );
                continue;
            };
            self.place(setting, &both, &target.replace(DEFAULT, &queue), create, fallback);
            if whose.covers(subject) {
                return;
            }
            // Those whom that rule passes on would meet the rule for an earlier default.
            if !self.is_settled(&both) {
                setting.warn(
                    format!("a job that cannot use the default queue {queue:?} tries the earlier default, where Hadoop skips to the next rule"),
                    "Replace setDefaultQueue with rules that name each queue, and import again",
                );
            }
        }
    }

    fn target(&self, setting: &Setting, target: &str) -> Target {
        let variable = |part: &str| VARIABLES.iter().find(|(hadoop, _)| *hadoop == part).map(|(_, own)| *own);
        let parts: Vec<&str> = target.split('.').map(|part| variable(part).unwrap_or(part)).collect();
        let open = || Target::Open(template(&parts, |path| Some(self.tree.find(path)?.name.clone())));
        let unusable = |why: &str| {
            setting.note(format!("{target:?} {why}, so its rule always falls back"));
            Target::Unusable
        };
        if target.split('.').any(|part| variable(part).is_some()) {
            let starts_at_root = parts[0] == ROOT_QUEUE || parts[0] == "{specified}";
            return match () {
                _ if parts.contains(&"{specified}") && !self.overrides => Target::Unusable,
                _ if parts.contains(&"") => unusable("has an empty part"),
                _ if parts[1..].contains(&"{secondaryGroup}") && !starts_at_root => {
                    unusable("finds no group in Hadoop, which needs a path from root for that")
                }
                _ => open(),
            };
        }
        let creation = |levels: usize| self.tree.find(&parts[..parts.len().checked_sub(levels)?].join("."));
        let can_be_made = match (creation(1), creation(2)) {
            (Some(parent), _) => parent.on_demand.is_some(),
            (None, above) => above.is_some_and(|above| above.on_demand == Some(Creation::Flexible)),
        };
        match self.tree.find(target) {
            Some(queue) if queue.is_leaf() => Target::Leaf(queue.name.clone()),
            None if can_be_made && !parts.contains(&"") => open(),
            _ => unusable("is not one leaf"),
        }
    }

    fn is_settled(&self, subject: &Subject) -> bool {
        self.settled.iter().any(|earlier| earlier.covers(subject))
    }

    fn settle(&mut self, subject: &Subject, rule: Value) {
        self.push(subject, rule);
        self.settled.push(subject.clone());
    }

    fn push(&mut self, subject: &Subject, mut rule: Value) {
        if !self.is_settled(subject) {
            let Subject { user, group, name } = subject;
            json_patch::merge(
                &mut rule,
                &json!({"user": user, "group": group, "name": name, "override": self.overrides.then_some(true)}),
            );
            self.rules.push(rule);
        }
    }

    /// Adds what Hadoop does with a job that no mapping places, where Bobbin would do otherwise.
    fn finish(mut self) -> Vec<Value> {
        let is_all_settled = self.is_settled(&Subject::default());
        if is_all_settled && self.overrides {
            return self.rules;
        }
        if let Some(other) =
            self.tree.find("default").filter(|queue| queue.name != DEFAULT_QUEUE && !is_all_settled)
        {
            self.rules.push(json!({"queue": other.name}));
        }
        let refusal = |named: &str| json!({"specified": named, "reject": true, "override": true});
        for queue in self.tree.queues.values() {
            // Only a mapping may lead into the older kind of made queue.
            if queue.on_demand == Some(Creation::Legacy) {
                self.rules.push(refusal(&format!("{}.*", queue.name)));
            }
        }
        // Bobbin takes a last part that only one leaf has, and Hadoop only if no parent has it either.
        let mut namesakes: BTreeMap<&str, Vec<bool>> = BTreeMap::new();
        for queue in self.tree.queues.values() {
            namesakes
                .entry(queue.path.rsplit('.').next().unwrap_or(ROOT_QUEUE))
                .or_default()
                .push(queue.is_leaf());
        }
        let is_taken =
            |kinds: &[bool]| kinds.len() > 1 && kinds.iter().filter(|is_leaf| **is_leaf).count() == 1;
        self.rules.extend(
            namesakes
                .into_iter()
                .filter(|(name, kinds)| is_taken(kinds) && *name != "default")
                .map(|(name, _)| refusal(name)),
        );
        self.rules
    }
}

impl Subject {
    fn fields(&self) -> [&Option<String>; 3] {
        [&self.user, &self.group, &self.name]
    }

    /// Whether it matches all that the other does.
    fn covers(&self, other: &Self) -> bool {
        self.fields().into_iter().zip(other.fields()).all(|(own, other)| own.is_none() || own == other)
    }

    /// Whether no job can match both. A job has one user and one name, but many groups.
    fn excludes(&self, other: &Self) -> bool {
        let differ =
            |own: &Option<String>, other: &Option<String>| own.is_some() && other.is_some() && own != other;
        differ(&self.user, &other.user) || differ(&self.name, &other.name)
    }

    /// `None` if it would take two groups, which no rule can ask for.
    fn and(&self, other: &Self) -> Option<Self> {
        let either = |own: &Option<String>, other: &Option<String>| own.clone().or(other.clone());
        let both = Self {
            user: either(&self.user, &other.user),
            group: either(&self.group, &other.group),
            name: either(&self.name, &other.name),
        };
        other.covers(&both).then_some(both)
    }
}
