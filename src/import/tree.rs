//! The queues and labels that Hadoop would have, and their names in Kubernetes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};

use super::properties::{Optional, PREFIX, Properties, Setting};
use crate::api::MAX_QUEUES;

pub const LABELS: &str = "accessible-node-labels";

#[derive(Debug, Default)]
pub struct Tree {
    /// By Hadoop's path, so a parent comes before its children.
    pub queues: BTreeMap<String, Queue>,
    /// Each label that a key names, with its partition.
    pub partitions: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Queue {
    pub path: String,
    /// Its path in Bobbin.
    pub name: String,
    pub parent: Option<String>,
    pub children: Vec<String>,
    pub on_demand: Option<Creation>,
}

/// Hadoop's two ways of making queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Creation {
    Legacy,
    Flexible,
}

impl Queue {
    pub fn is_leaf(&self) -> bool {
        self.children.is_empty() && self.on_demand.is_none()
    }

    pub fn prefix(&self) -> String {
        format!("{PREFIX}{}.", self.path)
    }

    /// Where the keys of the children that it makes are, the first to be believed first.
    pub fn template_prefixes(&self) -> Vec<String> {
        let names: &[&str] = match self.on_demand {
            Some(Creation::Legacy) => &["leaf-queue-template"],
            Some(Creation::Flexible) => {
                &["auto-queue-creation-v2.leaf-template", "auto-queue-creation-v2.template"]
            }
            None => &[],
        };
        names.iter().map(|name| format!("{}{name}.", self.prefix())).collect()
    }
}

impl Tree {
    /// From `root.queues` down: a key of a queue that no list names is never read.
    pub fn read(properties: &Properties) -> Result<Self> {
        let (mut tree, mut taken) = (Self::default(), BTreeMap::new());
        let mut waiting = vec![("root".to_owned(), "root".to_owned(), None)];
        while let Some((path, name, parent)) = waiting.pop() {
            let key = |name: &str| properties.own(&format!("{path}.{name}"));
            let mut children = Vec::new();
            if let Some(list) = key("queues") {
                for child in list.list()? {
                    let own = format!("{name}.{}", child_name(&list, child)?);
                    let child = format!("{path}.{child}");
                    match taken.insert(own.clone(), child.clone()) {
                        Some(rival) if rival == child => {
                            bail!(list.error(format!("{child:?} is listed twice")))
                        }
                        Some(rival) => bail!(
                            list.error(format!("{rival:?} and {child:?} would both be {own}. Rename one"))
                        ),
                        None => ensure!(
                            taken.len() < MAX_QUEUES,
                            list.error(format!("there are more than {MAX_QUEUES} queues"))
                        ),
                    }
                    waiting.push((child.clone(), own, Some(path.clone())));
                    children.push(child);
                }
            }
            let is_legacy = key("auto-create-child-queue.enabled").flag()? == Some(true);
            let is_flexible = key("auto-queue-creation-v2.enabled").flag()? == Some(true);
            let on_demand =
                is_legacy.then_some(Creation::Legacy).or(is_flexible.then_some(Creation::Flexible));
            tree.queues.insert(path.clone(), Queue { path, name, parent, children, on_demand });
        }
        ensure!(!tree.queues["root"].is_leaf(), "{PREFIX}root.queues: missing, so there are no queues");
        tree.name_partitions(properties)?;
        Ok(tree)
    }

    /// The queue with this path, or the only one whose path ends so.
    pub fn find(&self, name: &str) -> Option<&Queue> {
        let ending = format!(".{name}");
        let mut found = self.queues.values().filter(|queue| queue.path.ends_with(&ending));
        self.queues.get(name).or_else(|| found.next().filter(|_| found.next().is_none()))
    }

    fn name_partitions(&mut self, properties: &Properties) -> Result<()> {
        let mut labels = BTreeSet::new();
        for prefix in self
            .queues
            .values()
            .flat_map(|queue| queue.template_prefixes().into_iter().chain([queue.prefix()]))
        {
            for list in [LABELS, "default-node-label-expression"]
                .iter()
                .filter_map(|name| properties.get(&format!("{prefix}{name}")))
            {
                labels.extend(list.list()?.into_iter().filter(|label| *label != "*").map(String::from));
            }
            labels.extend(properties.between(&format!("{prefix}{LABELS}."), ".capacity").map(String::from));
        }
        let mut taken = BTreeMap::new();
        for label in labels {
            let name = partition_name(&label).with_context(|| {
                format!("{LABELS}: the label {label:?} cannot be a partition's name. Rename it")
            })?;
            if let Some(rival) = taken.insert(name.clone(), label.clone()) {
                bail!("{LABELS}: the labels {rival:?} and {label:?} would both be {name}. Rename one");
            }
            properties.note(LABELS, format!("give the nodes that had {label:?} the label bobbin.dev/partition={name}. If it was not exclusive, set lendIdle"));
            self.partitions.insert(label, name);
        }
        Ok(())
    }
}

/// One part of a queue's path, as Kubernetes allows it. Empty if nothing is left.
pub fn part_name(part: &str) -> String {
    part.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-").trim_matches('-').into()
}

fn child_name(list: &Setting, child: &str) -> Result<String> {
    let name = part_name(child);
    ensure!(
        !name.is_empty(),
        list.error(format!("{child:?} has no ASCII letter or digit to make a name of. Rename it"))
    );
    if name != child {
        list.note(format!("{child:?} is renamed {name}, as Kubernetes requires"));
    }
    Ok(name)
}

fn partition_name(label: &str) -> Option<String> {
    let plain = label.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    match plain[..plain.len().min(63)].trim_matches(['-', '_']) {
        "" => None,
        // Bobbin's name for the nodes that have no label.
        "default" => Some("labelled-default".into()),
        name => Some(name.into()),
    }
}
