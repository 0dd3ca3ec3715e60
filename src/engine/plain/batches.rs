//! Waiting plain pods in the scheduler's line.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Group, Member, State, owner_of};
use crate::engine::bindings::Setback;
use crate::engine::unbound::{Shortages, reason_at};
use crate::engine::write::Urgency;
use crate::engine::{Alarm, Engine};
use crate::model::{Key, Kind, PROTECTION, PodShape, Reason, ReasonCode, Role};
use crate::scheduler::{ApplicationId, Arrival, AskId, AskSpec, GangId, Grant, Millis, Name, Wait};

/// All that decides where and when a pod may be placed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Likeness {
    shape: PodShape,
    role: Role,
    setback: Option<Setback>,
}

#[derive(Debug, Default)]
pub struct Batch {
    /// Oldest first.
    pods: BTreeSet<(Millis, Key)>,
    demand: Option<AskId>,
    obstacle: Option<Reason>,
    wait: Option<Wait>,
}

impl Likeness {
    /// Most pods have a label of their own. Unless they have rules too, the next in line stands for all.
    pub(super) fn of(shape: &PodShape, role: &Role, setback: Option<Setback>) -> Arc<Self> {
        let mut shape = shape.clone();
        if shape.constraints.rules.is_none() {
            Arc::make_mut(&mut shape.constraints).labels = Default::default();
        }
        Arc::new(Self { shape, role: role.clone(), setback })
    }
}

impl Batch {
    pub(super) fn post(&mut self, created: Millis, pod: &Key, is_added: bool) {
        let entry = (created, pod.clone());
        if is_added {
            self.pods.insert(entry)
        } else {
            self.pods.remove(&entry)
        };
    }
}

impl Group {
    /// That of its master, else of its oldest waiting pod.
    pub fn reason(&self) -> Option<Reason> {
        let waiting =
            self.batches.iter().filter(|(_, batch)| batch.obstacle.is_some() || batch.wait.is_some());
        let (_, batch) =
            waiting.min_by_key(|(likeness, batch)| (!likeness.role.is_master, batch.pods.first()))?;
        batch.obstacle.clone().or(batch.wait.as_ref().map(Reason::from))
    }

    /// How many of each batch must be granted at once, or why none can be. `ready` are those that could be.
    fn marshal(&self, ready: &[(&Arc<Likeness>, u32)]) -> Vec<Result<u32, Reason>> {
        let mut shortfalls: BTreeMap<&Name, u32> = BTreeMap::new();
        let each = ready.iter().map(|(likeness, count)| {
            let Some(gang) = likeness.role.gang.as_ref().filter(|_| self.is_gang(&likeness.role)) else {
                return Ok(0);
            };
            let (size, placed) = (self.gang_size(gang), self.gang_counts.get(gang).copied().unwrap_or(0));
            let fellows = || ready.iter().filter(|(other, _)| other.role.gang.as_ref() == Some(gang));
            // Once part of it runs, its controller may never make it whole again.
            if placed == 0 && fellows().map(|(_, count)| count).sum::<u32>() < size {
                return Err(Reason::new(
                    ReasonCode::GangWait,
                    format!("Waiting until its gang has {size} pods that can be placed."),
                ));
            }
            let shortfall = shortfalls.entry(gang).or_insert(size.saturating_sub(placed));
            let together = (*shortfall).min(*count);
            *shortfall -= together;
            Ok(together)
        });
        each.collect()
    }
}

impl Engine {
    pub(super) fn drop_batch(&mut self, batch: Batch) {
        if let Some(demand) = batch.demand {
            self.scheduler.remove_ask(demand);
            self.batch_demands.remove(&demand);
        }
    }

    /// Brings the scheduler up to date with a group's waiting pods.
    pub(in crate::engine) fn review_group(&mut self, key: &Key) {
        let Some(mut group) = self.groups.remove(key) else { return };
        let payer = self.applications.get(key).filter(|found| found.takes_plain_pods()).map(|found| found.id);
        if std::mem::replace(&mut group.payer, payer) != payer {
            self.introduce_all(&owner_of(key).uid);
        }
        let emptied: Vec<_> = group.batches.extract_if(|_, batch| batch.pods.is_empty()).collect();
        emptied.into_iter().for_each(|(_, batch)| self.drop_batch(batch));
        let mut order: Vec<Arc<Likeness>> = group.batches.keys().cloned().collect();
        order.sort_by_key(|likeness| group.batches[likeness].pods.first());
        let specs: Vec<_> = order.iter().map(|likeness| self.batch_spec(key, &group, likeness)).collect();
        let ready = order.iter().zip(&specs).filter(|(_, spec)| spec.is_ok());
        let ready: Vec<_> =
            ready.map(|(likeness, _)| (likeness, group.batches[likeness].pods.len() as u32)).collect();
        let mut gangs = group.marshal(&ready).into_iter();
        for (likeness, spec) in order.iter().zip(specs) {
            let standing = spec.and_then(|(application, spec)| {
                let together = gangs.next().unwrap_or(Ok(0))?;
                Ok((application, spec, together))
            });
            group
                .batches
                .entry(likeness.clone())
                .and_modify(|batch| self.line_up(key, likeness, batch, standing));
        }
        self.groups.insert(key.clone(), group);
        self.wind_up_group(key);
    }

    fn batch_spec(
        &mut self,
        key: &Key,
        group: &Group,
        likeness: &Likeness,
    ) -> Result<(ApplicationId, AskSpec), Reason> {
        let Likeness { shape, role, setback } = likeness;
        let named = shape.filter.selector.get(&self.settings.scheduler.partition_label).map(|name| &**name);
        let (application, queue, partition) = self.host_of(key, group)?.place(named)?;
        if let Some(barred) = self.scheduler.queues().barred_at(&queue, &partition) {
            return Err(Reason::barred(&barred, &partition));
        }
        self.check_shape(shape)?;
        let first = group.batches[likeness].pods.first().filter(|_| !shape.is_gated);
        let (created, pod, unbound) =
            first.and_then(|(at, pod)| Some((*at, pod, self.unbound.get(pod)?))).ok_or_else(Reason::gated)?;
        let (uid, watcher) = (unbound.uid.clone(), key.of(Kind::Application));
        let mut spec = AskSpec {
            partition,
            request: shape.request.clone(),
            filter: shape.filter.clone(),
            constraints: Some(unbound.shape.constraints.clone()),
            priority: if role.is_master { i32::MAX } else { 0 },
            arrival: Arrival { created, namespace: pod.namespace.clone(), name: Name::default() },
            is_master: role.is_master,
            gang: role.gang.clone().filter(|_| group.is_gang(role)).map(GangId::TaskGroup),
            ..AskSpec::default()
        };
        let are_bound = self.add_volumes(&mut spec, shape, Some(&uid), &watcher)?;
        match setback
            .as_ref()
            .filter(|setback| self.now < setback.until && (!are_bound || shape.claims.is_empty()))
        {
            Some(Setback { reason, until, .. }) => {
                self.alarms.enter(*until, Alarm::Review(watcher));
                Err(reason.clone())
            }
            None => Ok((application, spec)),
        }
    }

    fn line_up(
        &mut self,
        key: &Key,
        likeness: &Arc<Likeness>,
        batch: &mut Batch,
        standing: Result<(ApplicationId, AskSpec, u32), Reason>,
    ) {
        let obstacle = standing.as_ref().err().cloned();
        self.sweep.is_owed |= std::mem::replace(&mut batch.obstacle, obstacle) != batch.obstacle;
        let is_current = |demand: &mut AskId| {
            standing.as_ref().ok().is_none_or(|(owner, ..)| self.scheduler.ask_belongs_to(*demand, *owner))
        };
        if let Some(demand) = batch.demand.take_if(|demand| !is_current(demand)) {
            self.drop_batch(Batch { demand: Some(demand), ..Batch::default() });
            batch.wait = None;
        }
        let Ok((application, spec, together)) = standing else {
            if let Some(demand) = batch.demand {
                self.scheduler.set_wanted(demand, 0);
                self.scheduler.set_together(demand, 0);
            }
            return;
        };
        let demand = *batch.demand.get_or_insert_with(|| {
            let demand = self.scheduler.add_ask(application, spec.clone());
            self.batch_demands.insert(demand, (key.clone(), likeness.clone()));
            demand
        });
        self.scheduler.update_ask(demand, spec);
        self.scheduler.set_disfavoured(demand, likeness.setback.as_ref().map(|setback| &setback.node));
        self.scheduler.set_wanted(demand, batch.pods.len() as u32);
        self.scheduler.set_together(demand, together);
    }

    pub(in crate::engine) fn accept_for_batches(&mut self, grants: Vec<Grant>) {
        let pods: Vec<Key> = grants.into_iter().filter_map(|grant| self.accept_for_batch(grant)).collect();
        let is_of_gang =
            |pod: &&Key| self.groups[&self.members[*pod].application].is_gang(&self.members[*pod].role);
        if pods.len() > 1 {
            self.bind_together(pods.iter().filter(is_of_gang).cloned().collect());
        }
        pods.iter().for_each(|pod| self.prepare(pod));
    }

    /// Returns the pod that gets the node.
    fn accept_for_batch(&mut self, Grant { ask, node, charge }: Grant) -> Option<Key> {
        let (key, likeness) = self.batch_demands[&ask].clone();
        let next =
            |engine: &Self| Some(engine.groups.get(&key)?.batches.get(&likeness)?.pods.first()?.1.clone());
        let Some((member, pod)) = next(self).and_then(|pod| Some((self.set_member(&pod, None)?, pod))) else {
            self.scheduler.release(charge);
            return None;
        };
        let is_protected = member.role.is_master || self.groups[&key].is_gang(&member.role);
        let annotations =
            PROTECTION.into_iter().zip(member.lacks_protection).filter(|(_, lacks)| is_protected && *lacks);
        let annotations = annotations.map(|((name, value), _)| (name.into(), value.into())).collect();
        self.set_member(&pod, Some(Member { state: State::Placed, ..member }));
        self.add_binding(&pod, node, Some(charge), annotations);
        if let Some(unbound) = next(self).and_then(|pod| self.unbound.get(&pod)) {
            self.scheduler.set_next_constraints(ask, Some(unbound.shape.constraints.clone()));
        }
        Some(pod)
    }

    pub(in crate::engine) fn refresh_batch(&mut self, demand: AskId) {
        let (key, likeness) = self.batch_demands[&demand].clone();
        let Some(batch) = self.groups.get_mut(&key).and_then(|group| group.batches.get_mut(&likeness)) else {
            return;
        };
        self.scheduler.catch_up(self.now);
        let wait = self.scheduler.why(demand, self.now);
        if std::mem::replace(&mut batch.wait, wait) != batch.wait {
            self.plan_status(key.of(Kind::Application), Urgency::Report);
        }
    }

    pub(in crate::engine) fn batches_lacking_nodes(&self) -> Vec<AskId> {
        let batches = self.groups.values().flat_map(|group| group.batches.values());
        batches
            .filter(|batch| batch.wait.as_ref().is_some_and(Wait::is_for_nodes))
            .filter_map(|batch| batch.demand)
            .collect()
    }

    pub(in crate::engine) fn explain_members(&mut self, shortages: &Shortages) {
        let mut reasons: Vec<(Key, Reason)> = Vec::new();
        for batch in self.groups.values().flat_map(|group| group.batches.values()) {
            let shortage = batch.demand.and_then(|demand| shortages.get(&demand));
            let reason = |place: usize| {
                batch.obstacle.clone().or_else(|| Some(reason_at(place, batch.wait.as_ref()?, shortage)))
            };
            reasons.extend(
                batch
                    .pods
                    .iter()
                    .enumerate()
                    .filter_map(|(place, (_, pod))| Some((pod.clone(), reason(place)?))),
            );
        }
        reasons.into_iter().for_each(|(pod, reason)| self.explain_pod(&pod, reason));
    }
}
