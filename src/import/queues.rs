//! Each queue's spec. What YARN inherits in a way that Bobbin does not is written out on the leaves.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::access::{self, Access};
use super::claim::{Claim, Claims};
use super::properties::{Optional, PREFIX, Properties, Setting};
use super::shares::{max_applications, shares};
use super::tree::{Creation, LABELS, Queue, Tree};
use crate::api::Duration;
use crate::scheduler::plan::YEAR;

const NEEDS_USER: &str = "a user is an application's spec.user, or else its namespace";
const WITHIN_QUEUE: &str = "yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled";

/// What a queue hands down.
#[derive(Clone, Default)]
struct Heritage {
    /// `None` is every label.
    labels: Option<BTreeSet<String>>,
    default_label: Option<String>,
    access: Access,
    /// In seconds, where 0 is no limit.
    max_lifetime: i64,
    default_lifetime: i64,
    heeds_priority: bool,
}

/// The keys of one queue, or of the children that one makes.
struct Reader<'a> {
    properties: &'a Properties,
    tree: &'a Tree,
    prefixes: Vec<String>,
    is_flexible_template: bool,
}

pub fn specs(properties: &Properties, tree: &Tree) -> Result<Vec<(String, Value)>> {
    let (mut heritages, mut claims, mut specs) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for queue in tree.queues.values() {
        let reader = Reader { properties, tree, prefixes: vec![queue.prefix()], is_flexible_template: false };
        let above: Option<&Heritage> = queue.parent.as_ref().map(|parent| &heritages[parent]);
        let heritage = reader.heritage(above, queue.is_leaf())?;
        let own = if above.is_some() { reader.claims(&heritage)? } else { Claims::new() };
        let mut spec = reader.terms(&own, above, queue.is_leaf().then_some(&heritage))?;
        spec["state"] = json!(reader.is_stopped()?.then_some("Stopped"));
        if queue.is_leaf() {
            json_patch::merge(&mut spec, &reader.reservations()?);
        }
        if let Some(creation) = queue.on_demand {
            spec["onDemand"] = reader.on_demand(queue, creation, &heritage)?;
            spec["access"] = json!(heritage.access);
        }
        claims.insert(&queue.path, own);
        heritages.insert(queue.path.clone(), heritage);
        specs.push((queue.name.clone(), spec));
    }
    let shares = shares(properties, tree, &claims);
    let most = properties.own("maximum-applications").at_least(0)?.unwrap_or(10_000);
    for (queue, (_, spec)) in tree.queues.values().zip(&mut specs) {
        if queue.parent.is_none() {
            spec["maxApplications"] = most.into();
            spec["preemption"]["withinQueue"] =
                json!(properties.get(WITHIN_QUEUE).flag()?.filter(|is_on| *is_on));
        } else if queue.is_leaf() && spec["maxApplications"].is_null() {
            spec["maxApplications"] = json!(max_applications(properties, queue, most, &shares[&queue.path])?);
        }
        let mut ancestors =
            std::iter::successors(Some(queue), |queue| tree.queues.get(queue.parent.as_ref()?));
        let is_closed = |above: &&Queue| above.on_demand.is_some() && heritages[&above.path].access.is_some();
        if let Some(above) = ancestors.find(is_closed).filter(|_| heritages[&queue.path].access.is_none()) {
            properties.note(
                &format!("{}{}", queue.prefix(), access::KEYS[0]),
                format!("admits only those whom {} does, which makes queues on demand", above.name),
            );
        }
    }
    Ok(specs)
}

impl<'a> Reader<'a> {
    fn get(&self, name: &str) -> Option<Setting<'a>> {
        self.prefixes.iter().find_map(|prefix| self.properties.get(&format!("{prefix}{name}")))
    }

    /// Flexible queues have defaults of their own in place of the cluster's.
    fn get_or_global(&self, name: &str) -> Option<Setting<'a>> {
        let global = self.properties.own(name);
        self.get(name).or(global.filter(|_| !self.is_flexible_template))
    }

    /// `above` is `None` for root.
    fn heritage(&self, above: Option<&Heritage>, is_leaf: bool) -> Result<Heritage> {
        let mut heritage = above.cloned().unwrap_or_default();
        self.inherit_labels(&mut heritage, above.is_none(), is_leaf)?;
        if self.properties.get("yarn.acl.enable").flag()? != Some(false) {
            let lists = access::KEYS.map(|key| self.get(key));
            if above.is_none() && lists.iter().all(Option::is_some) {
                heritage.access = Some(Default::default());
            }
            // One that admits everybody goes first, so that the other is found to restrict nothing.
            let mut lists: Vec<Setting> = lists.into_iter().flatten().collect();
            lists.sort_by_key(|list| list.value.trim() != "*");
            heritage.access = lists.iter().try_fold(heritage.access.take(), access::widened)?;
        }
        let seconds =
            |name: &str| Ok::<_, anyhow::Error>(self.get(name).whole()?.filter(|seconds| *seconds >= 0));
        heritage.max_lifetime = seconds("maximum-application-lifetime")?.unwrap_or(heritage.max_lifetime);
        heritage.default_lifetime = seconds("default-application-lifetime")?
            .unwrap_or(heritage.default_lifetime.min(heritage.max_lifetime));
        if let Some(default) = self.get("default-application-lifetime") {
            match (heritage.default_lifetime, heritage.max_lifetime) {
                (1.., 0) if !is_leaf => {
                    default.note("reaches no queue that lacks a maximum lifetime, as in Hadoop")
                }
                (own, most @ 1..) if own > most => {
                    default.note("above the maximum, which Hadoop refuses. Bobbin cuts it to that")
                }
                _ => {}
            }
        }
        if let Some(policy) = self.get("ordering-policy").filter(|_| !is_leaf) {
            match policy.text()? {
                known @ ("utilization" | "priority-utilization") => heritage.heeds_priority = known != "utilization",
                _ => policy.note("dropped: a parent takes utilization or priority-utilization, and newer Hadoop refuses this"),
            }
        }
        Ok(heritage)
    }

    fn inherit_labels(&self, heritage: &mut Heritage, is_root: bool, is_leaf: bool) -> Result<()> {
        if let Some(list) = self.get(LABELS) {
            let named: BTreeSet<String> = list.list()?.into_iter().map(String::from).collect();
            let labels = (!named.contains("*")).then_some(named);
            if is_root && labels.is_some() {
                list.note("never read by Hadoop: root has every label");
            } else if labels != heritage.labels {
                let is_within =
                    |above: &BTreeSet<String>| labels.as_ref().is_some_and(|own| own.is_subset(above));
                ensure!(
                    heritage.labels.as_ref().is_none_or(is_within),
                    list.error("names a label that its parent may not use")
                );
                heritage.labels = labels;
                heritage.default_label = None;
            }
        }
        if let Some(label) = self.get("default-node-label-expression") {
            let own = label.text()?;
            let is_open = self.tree.partitions.contains_key(own)
                && heritage.labels.as_ref().is_none_or(|all| all.contains(own));
            ensure!(own.is_empty() || is_open || !is_leaf, label.is_not("one label that the queue may use"));
            heritage.default_label = is_open.then(|| own.into());
        }
        Ok(())
    }

    fn claims(&self, heritage: &Heritage) -> Result<Claims> {
        let labels = self
            .tree
            .partitions
            .keys()
            .filter(|label| heritage.labels.as_ref().is_none_or(|own| own.contains(*label)));
        let each = labels.cloned().chain([String::new()]).map(|label| {
            let prefix = if label.is_empty() { String::new() } else { format!("{LABELS}.{label}.") };
            let has_keys =
                |own: &String| self.properties.between(&format!("{own}{prefix}"), "").next().is_some();
            if !label.is_empty() && !self.is_flexible_template && !self.prefixes.iter().any(has_keys) {
                let key = format!("{}{prefix}capacity", self.prefixes[0]);
                self.properties.note(
                    &key,
                    "unset, as is its maximum, so the queue gets none of this label's nodes, as in Hadoop",
                );
                return Ok((label, (Claim::Percent(0.0), Some(Claim::Percent(0.0)))));
            }
            let unset = if self.is_flexible_template { Claim::Weight(1.0) } else { Claim::Percent(0.0) };
            let capacity =
                self.get(&format!("{prefix}capacity")).map_or(Ok(unset), |own| Claim::capacity(&own))?;
            let maximum = self
                .get(&format!("{prefix}maximum-capacity"))
                .map_or(Ok(None), |own| Claim::maximum(&own))?;
            Ok((label, (capacity, maximum)))
        });
        each.collect()
    }

    /// `leaf` is its own heritage, if it is one.
    fn terms(&self, claims: &Claims, above: Option<&Heritage>, leaf: Option<&Heritage>) -> Result<Value> {
        let partitions = claims.iter().filter_map(|(label, (capacity, maximum))| {
            Some(json!({"name": self.tree.partitions.get(label)?, "capacity": capacity, "maxCapacity": maximum}))
        });
        let mut terms = json!({
            "capacity": claims.get("").map(|(capacity, _)| capacity),
            "maxCapacity": claims.get("").map(|(_, maximum)| maximum),
            "partitions": partitions.collect::<Vec<Value>>(),
            "priority": above.filter(|above| above.heeds_priority).and_then(|_| self.get("priority")).whole()?,
            "maxRunningApplications": self.get_or_global("max-parallel-apps").at_least(0)?.filter(|count| *count < i32::MAX.into()),
            "preemption": {
                "preemptible": self.get("disable_preemption").flag()?.map(|is_spared| !is_spared),
                "withinQueue": self.get("intra-queue-preemption.disable_preemption").flag()?.filter(|is_off| *is_off).map(|_| false),
            },
            "userLimit": {"weights": self.user_weights()?},
        });
        if let Some(heritage) = leaf {
            json_patch::merge(&mut terms, &self.leaf_terms(heritage)?);
        }
        Ok(terms)
    }

    fn leaf_terms(&self, heritage: &Heritage) -> Result<Value> {
        let seconds = |seconds: i64| (seconds > 0).then(|| format!("{seconds}s"));
        let [minimum, factor] =
            ["minimum-user-limit-percent", "user-limit-factor"].map(|name| self.get_or_global(name));
        [&minimum, &factor].into_iter().flatten().for_each(|limit| limit.note(NEEDS_USER));
        if factor.is_none() && !self.is_flexible_template {
            self.properties.note(
                &format!("{PREFIX}user-limit-factor"),
                format!("1 where unset, as in Hadoop, so one user cannot borrow; {NEEDS_USER}"),
            );
        }
        let factor = factor.number(-1.0..=10_000.0)?.or((!self.is_flexible_template).then_some(1.0));
        Ok(json!({
            "ordering": self.is_fair()?.then_some("Fair"),
            "defaultPartition": heritage.default_label.as_ref().map(|label| &self.tree.partitions[label]),
            "userLimit": {
                "minimumPercent": minimum.number(0.0..=100.0)?.filter(|percent| *percent < 100.0),
                "factor": factor.filter(|factor| *factor >= 0.0),
            },
            "maxMasterPercent": self.max_master_percent()?,
            "maxApplications": self.get("maximum-applications").whole()?.filter(|count| *count >= 0),
            "applicationPriority": {"default": self.get("default-application-priority").whole()?.filter(|priority| *priority != 0)},
            "applicationLifetime": {"default": seconds(heritage.default_lifetime), "maximum": seconds(heritage.max_lifetime)},
            "access": heritage.access,
        }))
    }

    fn reservations(&self) -> Result<Value> {
        if self.get("reservable").flag()? != Some(true) {
            return Ok(json!({}));
        }
        let percent = |name: &str| {
            let percent = self.get(name).number(0.0..=f64::MAX)?;
            let is_low = percent.is_some_and(|percent| percent <= 1.0);
            self.get(name).iter().filter(|_| is_low).for_each(|low| {
                low.note("kept as a percentage: Hadoop reads 1 as 1%, whatever its documentation says")
            });
            Ok::<_, anyhow::Error>(percent.filter(|percent| *percent < 100.0))
        };
        let window = self
            .get("reservation-window")
            .at_least(1)?
            .map(|millis| Duration { millis: millis.unsigned_abs().min(YEAR) });
        if let Some(kills) = self.get("reservation-move-on-expiry")
            && !kills.flag()?
        {
            kills.note("dropped: after a slot its applications run on, where Hadoop kills them");
        }
        let limit = json!({"peakPercent": percent("instantaneous-max-capacity")?, "averagePercent": percent("average-capacity")?, "averageOver": window});
        Ok(json!({"reservable": true, "reservationLimit": limit}))
    }

    fn max_master_percent(&self) -> Result<f64> {
        let Some(setting) = self.get_or_global("maximum-am-resource-percent") else {
            return Ok(if self.is_flexible_template { 100.0 } else { 10.0 });
        };
        let fraction = setting.number(0.0..=100.0)?;
        if fraction > 1.0 {
            setting.note("written as 100%: Hadoop reads this as a fraction, in which 1 is everything");
        }
        Ok((fraction.min(1.0) * 1e6).round() / 1e4)
    }

    fn user_weights(&self) -> Result<Vec<Value>> {
        let prefixes: Vec<String> =
            self.prefixes.iter().map(|prefix| format!("{prefix}user-settings.")).collect();
        let users: BTreeSet<&str> =
            prefixes.iter().flat_map(|prefix| self.properties.between(prefix, ".weight")).collect();
        let each = users
            .into_iter()
            .filter_map(|user| Some((user, self.get(&format!("user-settings.{user}.weight"))?)));
        each.map(|(user, weight)| {
            weight.note(NEEDS_USER);
            Ok(json!({"user": user, "weight": weight.number(0.0..=10_000.0)?}))
        })
        .collect()
    }

    fn is_fair(&self) -> Result<bool> {
        let Some(policy) = self.get("ordering-policy") else { return Ok(false) };
        match policy.text()? {
            "fifo" => {}
            "fair" => policy.note("Fair goes by dominant share, where Hadoop goes by memory"),
            _ => policy.note("Bobbin has fifo and fair, so this is Fifo"),
        }
        Ok(policy.text()? == "fair")
    }

    fn is_stopped(&self) -> Result<bool> {
        let Some(state) = self.get("state") else { return Ok(false) };
        match state.text()?.to_uppercase().as_str() {
            "RUNNING" => Ok(false),
            "STOPPED" => Ok(true),
            _ => Err(state.is_not("RUNNING or STOPPED")),
        }
    }

    fn on_demand(&self, queue: &Queue, creation: Creation, above: &Heritage) -> Result<Value> {
        let (switch, limit, change) = match creation {
            Creation::Legacy => (
                "auto-create-child-queue.enabled",
                "auto-create-child-queue.max-queues",
                "when the children's capacities pass 100 all are scaled down, where Hadoop gives the newest none",
            ),
            Creation::Flexible => (
                "auto-queue-creation-v2.enabled",
                "auto-queue-creation-v2.max-queues",
                "only leaves are made on demand, one level down",
            ),
        };
        if let Some(switch) = self.get(switch) {
            switch.note(change);
        }
        let template = Reader {
            prefixes: queue.template_prefixes(),
            is_flexible_template: creation == Creation::Flexible,
            ..*self
        };
        let heritage = template.heritage(Some(above), true)?;
        let terms = template.terms(&template.claims(&heritage)?, Some(above), Some(&heritage))?;
        Ok(json!({"template": terms, "maxQueues": self.get(limit).at_least(1)?}))
    }
}
