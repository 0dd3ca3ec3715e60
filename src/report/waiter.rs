//! The container that a master, an ask or a plain pod would have placed next.

use serde_json::{Value, json};

use super::snapshot::{Application, Ask, Snapshot};
use crate::api::{Locality, keys};
use crate::model::{
    Kind, PodShape, SCHEDULER_NAME, Settings, Template, apply_profile, ask_topology, default_requests,
    locality, topology_rules,
};
use crate::scheduler::{AskSpec, DEFAULT_PARTITION, Name, RoleId, TopologyScope};

impl Snapshot {
    pub(super) fn spec_of_ask(&self, application: &Application, ask: &Ask) -> Option<AskSpec> {
        let terms = &ask.spec.terms;
        let shape = self.shape_of(application, ask.template(), terms.profile.as_deref())?;
        let spec = self.spec_of(application, &shape, terms.partition.as_deref(), terms.locality.as_ref());
        let mut topology = ask_topology(RoleId::Workers(ask.meta.uid.clone()), ask);
        topology.extend(spec.topology.iter().filter(|_| ask.meta.annotations.passed_on.is_some()).cloned());
        Some(AskSpec { avoid: names(&terms.avoid_nodes), topology, ..spec })
    }

    /// With what it is, in words.
    pub(super) fn first_waiter(&self, application: &Application) -> Option<(String, AskSpec)> {
        let (key, status) = (&application.meta.key, &application.status);
        let is_placed = status
            .attempts
            .last()
            .is_some_and(|attempt| attempt.node.is_some() && attempt.exit_status.is_none());
        if let Some((master, template)) = application.master().filter(|_| !is_placed) {
            let shape = self.shape_of(application, template, master.profile.as_deref())?;
            let spec =
                self.spec_of(application, &shape, master.partition.as_deref(), master.locality.as_ref());
            return Some((
                "Its master needs".into(),
                self.with_devices(
                    AskSpec { blacklist: names(&status.blacklisted_nodes), is_master: true, ..spec },
                    &shape,
                    None,
                ),
            ));
        }
        let waiting = self.asks_of(key).filter(|ask| ask.status.pending > 0);
        if let Some(ask) = waiting.min_by_key(|ask| ask.status.message != status.message) {
            let what = format!("{} has {} waiting, and each needs", ask.meta.key.name, ask.status.pending);
            let shape = self.shape_of(application, ask.template(), ask.spec.terms.profile.as_deref())?;
            return Some((what, self.with_devices(self.spec_of_ask(application, ask)?, &shape, None)));
        }
        let unbound = self.pods_of(key).filter_map(|pod| Some((&pod.meta, pod.view.unplaced.as_ref()?)));
        let (meta, pod) = unbound.min_by_key(|(meta, _)| (!meta.role().is_master, meta.created))?;
        let partition =
            pod.shape.filter.selector.get(self.config.partition_label.as_str()).map(|name| &**name);
        let mut spec = self.spec_of(application, &pod.shape, partition, None);
        spec.topology.extend(meta.group_spec(SCHEDULER_NAME).into_iter().flat_map(|own| own.topology));
        Some((
            format!("The pod {} needs", meta.key.name),
            self.with_devices(spec, &pod.shape, Some((&meta.uid, &pod.claim_names))),
        ))
    }

    /// From the template alone, without what admission would add to its pods.
    fn shape_of(
        &self,
        application: &Application,
        template: &Template,
        profile: Option<&str>,
    ) -> Option<PodShape> {
        let (mut pod, key) = (template.read::<Value>(), &application.meta.key);
        json_patch::merge(
            &mut pod,
            &json!({"metadata": {"namespace": key.namespace, "labels": {keys::APPLICATION: key.name}}}),
        );
        let profile = self.config.profiles.iter().find(|each| Some(each.name.as_str()) == profile);
        if let Some((profile, first)) = profile.zip(pod.pointer_mut("/spec/containers/0")) {
            apply_profile(&profile.resources, first);
        }
        default_requests(&mut pod);
        PodShape::of_template(&pod.to_string()).ok()
    }

    /// Its partition is empty where only the queue says, and the caller may not read that.
    fn spec_of(
        &self,
        application: &Application,
        shape: &PodShape,
        partition: Option<&str>,
        places: Option<&Locality>,
    ) -> AskSpec {
        let of_queue =
            self.queue(&application.status.queue).map(|queue| queue.spec.terms.default_partition.as_str());
        let mut request = shape.request.clone();
        request.raise_to(&Settings::from(&self.config).scheduler.minimum);
        AskSpec {
            partition: partition
                .or(application.spec.partition.as_deref())
                .or(of_queue)
                .unwrap_or(if self.has_all(Kind::Queue) { DEFAULT_PARTITION } else { "" })
                .into(),
            request,
            filter: shape.filter.clone(),
            constraints: Some(shape.constraints.clone()),
            locality: locality(places),
            topology: topology_rules(TopologyScope::Application, application.spec.topology.as_ref()),
            ..AskSpec::default()
        }
    }
}

fn names<T: FromIterator<Name>>(names: &[String]) -> T {
    names.iter().map(|name| name.as_str().into()).collect()
}
