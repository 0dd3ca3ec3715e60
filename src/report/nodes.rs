//! Bobbin's nodes, one by one, by a label and in all.

use std::collections::BTreeMap;

use alphanumeric_sort::compare_str;
use serde::Serialize;

use super::Located;
use super::bars::amount_in;
use super::snapshot::Snapshot;
use crate::api::{Allocation, Profile, ResourceList, Time};
use crate::model::{Key, Kind, QuarantineScope, bounded, partition_of, resource_list, time};
use crate::scheduler::{DeviceCounts, Labels, Name, NodeSpec, Resources};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeRow {
    pub name: Name,
    pub state: &'static str,
    pub partition: Name,
    pub rack: Option<Name>,
    pub allocatable: ResourceList,
    /// By the pods of every scheduler. `None` if the caller cannot see them all.
    pub used: Option<ResourceList>,
    pub taints: Vec<Name>,
    /// Who is kept off the node, or has yet to try it again.
    pub quarantines: Vec<QuarantineRow>,
    pub labels: Labels,
    /// The devices that it reaches and that count towards a sum on another node.
    #[serde(skip)]
    counted_elsewhere: Resources,
}

#[derive(Debug, Serialize)]
pub struct QuarantineRow {
    /// `None` for every namespace.
    pub namespace: Option<Name>,
    pub until: Time,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeGroup {
    pub value: Name,
    pub nodes: usize,
    pub ready: usize,
    /// Of those that are ready, as is `used`.
    pub allocatable: ResourceList,
    pub used: Option<ResourceList>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterSummary {
    pub partitions: Vec<Located<NodeGroup>>,
    pub resource_types: Vec<String>,
    pub queues: usize,
    /// By phase.
    pub applications: BTreeMap<String, usize>,
    pub allocation: Option<Allocation>,
    pub profiles: Vec<Profile>,
}

impl Snapshot {
    pub fn nodes(&self) -> Vec<NodeRow> {
        let mut used: BTreeMap<&str, Resources> = BTreeMap::new();
        let books = self.device_books();
        self.charged_pods(books.as_ref())
            .iter()
            .for_each(|(node, _, charged)| *used.entry(node).or_default() += charged);
        let counts: BTreeMap<&Name, &DeviceCounts> =
            books.iter().flat_map(|books| books.stock.counts()).collect();
        let with_devices = |name: &Name, own: &Resources| {
            let mut all = own.clone();
            counts.get(name).into_iter().for_each(|counts| all += &counts.reachable);
            all
        };
        let rows = self.own_nodes().map(|(key, node, partition)| NodeRow {
            name: key.name.clone(),
            state: match (node.ready, node.cordoned) {
                (false, _) => "NotReady",
                (true, true) => "Cordoned",
                (true, false) if !self.barred_from(key).is_empty() => "Quarantined",
                (true, false) if !self.quarantines[key].0.is_empty() => "OnTrial",
                (true, false) => "Ready",
            },
            partition: partition.into(),
            rack: node.labels.get(self.config.rack_label.as_str()).cloned(),
            allocatable: resource_list(&with_devices(&key.name, &node.allocatable)),
            counted_elsewhere: counts
                .get(&key.name)
                .map(|counts| counts.counted_elsewhere.clone())
                .unwrap_or_default(),
            used: self
                .has_all(Kind::Pod)
                .then(|| resource_list(&used.remove(&*key.name).unwrap_or_default())),
            taints: node.taints.iter().map(|taint| taint.key.clone()).collect(),
            quarantines: self.quarantine_rows(key),
            labels: node.labels.clone(),
        });
        let mut rows: Vec<NodeRow> = rows.collect();
        rows.sort_by(|one, other| compare_str(&one.name, &other.name));
        rows
    }

    /// Of the nodes that are Bobbin's.
    pub(super) fn partitions_by_node(&self) -> BTreeMap<&str, &str> {
        self.own_nodes().map(|(key, _, partition)| (&*key.name, partition)).collect()
    }

    fn own_nodes(&self) -> impl Iterator<Item = (&Key, &NodeSpec, &str)> {
        self.nodes
            .iter()
            .filter_map(|(key, node)| Some((key, node, partition_of(&node.labels, &self.config)?)))
    }

    /// Nodes without the label have an empty value.
    pub fn nodes_by(&self, label: &str) -> Vec<NodeGroup> {
        self.grouped(|node| node.labels.get(label).cloned().unwrap_or_default())
    }

    pub fn partitions(&self) -> Vec<NodeGroup> {
        self.grouped(|node| node.partition.clone())
    }

    fn quarantine_rows(&self, node: &Key) -> Vec<QuarantineRow> {
        let rows = self.quarantines[node].0.iter().map(|(scope, until)| QuarantineRow {
            namespace: if let QuarantineScope::Namespace(name) = scope { Some(name.clone()) } else { None },
            until: time(*until),
        });
        rows.collect()
    }

    fn grouped(&self, value_of: impl Fn(&NodeRow) -> Name) -> Vec<NodeGroup> {
        let mut groups: BTreeMap<Name, Vec<NodeRow>> = BTreeMap::new();
        self.nodes().into_iter().for_each(|node| groups.entry(value_of(&node)).or_default().push(node));
        let each = groups.into_iter().map(|(value, nodes)| {
            let ready = || nodes.iter().filter(|node| node.state != "NotReady");
            NodeGroup {
                value,
                nodes: nodes.len(),
                ready: ready().count(),
                allocatable: sum(&ready().map(NodeRow::contribution).collect::<Vec<ResourceList>>()),
                used: self.has_all(Kind::Pod).then(|| sum(ready().flat_map(|node| &node.used))),
            }
        });
        each.collect()
    }
}

impl NodeRow {
    /// The used part of the resource of which least is left, if the caller can see that.
    pub fn fullness(&self) -> Option<f64> {
        let used = self.used.as_ref()?;
        let each = self.allocatable.iter().map(|(name, all)| amount_in(used, name) / all.approximate());
        Some(each.filter(|share| share.is_finite()).fold(0.0, f64::max))
    }

    fn contribution(&self) -> ResourceList {
        resource_list(&bounded(&self.allocatable).less(&self.counted_elsewhere))
    }
}

impl NodeGroup {
    pub(super) fn add(&mut self, other: &Self) {
        self.nodes += other.nodes;
        self.ready += other.ready;
        self.allocatable = sum([&self.allocatable, &other.allocatable]);
        self.used = self.used.as_ref().zip(other.used.as_ref()).map(|(own, other)| sum([own, other]));
    }
}

pub(super) fn sum<'a>(lists: impl IntoIterator<Item = &'a ResourceList>) -> ResourceList {
    let mut total = Resources::default();
    lists.into_iter().for_each(|list| total += &bounded(list));
    resource_list(&total)
}
