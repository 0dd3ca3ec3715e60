//! Whether a member could take an original, and how well.

use std::sync::LazyLock;

use super::demand::{Demand, Part};
use super::member::{Member, Promise};
use super::seen::{Content, Queue, Routed};
use crate::api::{PartitionUsage, QueueState, Relax, ResourceList, SchedulerConfigSpec};
use crate::model::{Kind, QueueChoice, QueueDirectory, bounded, partition_of, place};
use crate::scheduler::{DEFAULT_PARTITION, Name, NodeSpec, ROOT_QUEUE, Resource, Resources, lineage};

static DEFAULTS: LazyLock<SchedulerConfigSpec> = LazyLock::new(SchedulerConfigSpec::default);

impl Member {
    /// The path of the leaf that it would enter here.
    pub fn leaf_for(&self, demand: &Demand) -> Result<Name, String> {
        let placement = demand
            .application
            .as_ref()
            .map(|application| place(&self.config().placement_rules, application, &self.shelves));
        let wanted = match placement {
            Some(QueueChoice { refusal: Some(refusal), .. }) => {
                return Err(refusal.message.trim_end_matches('.').into());
            }
            Some(placement) => placement.queue,
            None => self.shelves.path_named(&demand.queue),
        };
        match self.shelves.leaves_named(&wanted)[..] {
            [] => Err(format!("it has no leaf queue {wanted}")),
            [leaf] => Ok(leaf.into()),
            [one, other, ..] => Err(format!("{wanted} could be {one} or {other}")),
        }
    }

    /// What it would ask of `leaf`, or why it would only wait there.
    pub fn consider(&self, original: &Routed, demand: &Demand, leaf: Name) -> Result<Promise, String> {
        let (namespace, queues) = (&original.meta.key.namespace, Vec::from_iter(self.lineage(&leaf)));
        let nearest = queues.first().ok_or("no operator has run there")?;
        let maker = self.shelves.maker_of(&leaf);
        let template = maker.as_ref().and_then(|maker| maker.on_demand.leaf_template(maker.levels));
        if self.shelves.named(Kind::Namespace, namespace).is_none() {
            return Err(format!("it has no namespace {namespace}"));
        } else if queues.iter().any(|queue| queue.spec.state == QueueState::Stopped) {
            return Err(format!("{leaf} is stopped"));
        } else if !self.shelves.admits(&leaf, namespace, original.user(), &demand.groups) {
            return Err(format!("{leaf} does not admit {}", original.user()));
        } else if original.kind == Kind::Reservation && !nearest.spec.reservable {
            return Err(format!("{leaf} is not reservable"));
        }
        let (terms, mut promise) = (template.unwrap_or(&nearest.spec.terms), Promise::default());
        for part in &demand.parts {
            let partition = part.partition.as_deref().unwrap_or(&terms.default_partition);
            let is_listed = terms.partitions.iter().any(|listed| listed.name == partition);
            let whole = self.queue(ROOT_QUEUE).and_then(|root| usage(root, partition));
            let exists = whole.is_some_and(|whole| !bounded(&whole.maximum).is_zero());
            if partition != DEFAULT_PARTITION && !(is_listed && exists) {
                return Err(format!("it has no partition {partition} for {leaf}"));
            }
            let (nodes, racks) = self.places_of(part);
            let names_any = !part.locality.nodes.is_empty() || !part.locality.racks.is_empty();
            match part.locality.relax {
                Relax::Node if nodes == 0 => return Err("it has none of the nodes named".into()),
                Relax::Rack if names_any && nodes + racks == 0 => {
                    return Err("it has none of the racks named".into());
                }
                _ => {
                    *promise.amounts.entry(partition.into()).or_default() +=
                        &self.size_of(part)?.times(part.count)
                }
            }
        }
        Ok(Promise { queue: leaf.clone(), ..promise })
    }

    /// How many of the nodes that it names are here, and how many of the racks.
    pub fn places_of(&self, Part { locality, .. }: &Part) -> (usize, usize) {
        let label = self.config().rack_label.as_str();
        let has_rack =
            |rack: &str| self.nodes().any(|node| node.labels.get(label).is_some_and(|own| **own == *rack));
        (
            locality.nodes.iter().filter(|node| self.shelves.named(Kind::Node, &node.name).is_some()).count(),
            locality.racks.iter().filter(|rack| has_rack(&rack.name)).count(),
        )
    }

    /// Whether each container would fit some node that is in service, once that was empty.
    pub fn has_nodes_for(&self, demand: &Demand, promise: &Promise) -> bool {
        demand.parts.iter().all(|part| {
            let size = self.size_of(part).unwrap_or_default();
            let large =
                self.nodes().filter(|node| node.ready && !node.cordoned && size.fits_in(&node.allocatable));
            large.filter_map(|node| partition_of(&node.labels, self.config())).any(|own| {
                part.partition
                    .as_ref()
                    .map_or(promise.amounts.contains_key(own), |partition| partition == own)
            })
        })
    }

    /// How many times over it fits, in its scarcest resource. If it does not fit once, minus the backlog that
    /// it would leave, as a share of the queue's maximum.
    pub fn room_for(&self, promise: &Promise) -> f64 {
        let needs = promise.amounts.iter().flat_map(|(partition, amounts)| {
            amounts
                .iter()
                .filter(|(_, need)| *need > 0)
                .map(move |(resource, need)| (partition, resource, need as f64))
        });
        let scores = needs.map(|(partition, resource, need)| {
            let (room, maximum) = self.room_in(&promise.queue, partition, &resource);
            if room >= need { room / need } else { (room - need) / maximum }
        });
        scores.fold(f64::INFINITY, f64::min)
    }

    /// What is idle within every maximum above the leaf or, if that is more, within its guarantee, which
    /// preemption would bring back. With the leaf's maximum.
    fn room_in(&self, leaf: &str, partition: &Name, resource: &Resource) -> (f64, f64) {
        let amount = |list: &ResourceList| bounded(list).get(resource) as f64;
        let levels = self.lineage(leaf).filter_map(|queue| {
            let own = usage(queue, partition)?;
            let promised = self.promised(&queue.meta.key.name, partition).map_or(0, |all| all.get(resource));
            let claimed = amount(&own.used) + amount(&own.pending) + promised as f64;
            Some((amount(&own.guaranteed) - claimed, amount(&own.maximum) - claimed, amount(&own.maximum)))
        });
        let nearest = levels.reduce(|(owed, idle, maximum), (_, above, _)| (owed, idle.min(above), maximum));
        nearest.map_or((0.0, 0.0), |(owed, idle, maximum)| {
            (if owed > 0.0 { owed.max(idle) } else { idle }, maximum)
        })
    }

    fn size_of(&self, part: &Part) -> Result<Resources, String> {
        let (config, mut size) = (self.config(), part.size.clone());
        if let Some(name) = &part.profile {
            let profile = config.profiles.iter().find(|profile| profile.name == *name);
            let profile = bounded(&profile.ok_or_else(|| format!("it has no profile {name}"))?.resources);
            // What the template itself says of a resource stands.
            size += &profile.iter().filter(|(resource, _)| part.size.get(resource) == 0).collect();
        }
        size.raise_to(&bounded(&config.allocation.minimum));
        Ok(size)
    }

    fn nodes(&self) -> impl Iterator<Item = &NodeSpec> {
        self.shelves
            .all(Kind::Node)
            .filter_map(|seen| if let Content::Node(node) = &seen.content { Some(&**node) } else { None })
    }

    fn lineage<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Queue> {
        lineage(path).filter_map(|path| self.queue(path))
    }

    fn config(&self) -> &SchedulerConfigSpec {
        if let Some(Content::Config(config)) = self.shelves.named(Kind::Config, "default") {
            config
        } else {
            &DEFAULTS
        }
    }
}

fn usage<'a>(queue: &'a Queue, partition: &str) -> Option<&'a PartitionUsage> {
    queue.status.partitions.iter().find(|own| own.name == partition)
}
