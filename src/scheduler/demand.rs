//! Applications and their asks: what is wanted, and where it stands in line.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::resources::Share;
use super::shape::{Shape, ShapeKey};
use super::turns::{Place, Standing};
use super::{
    ApplicationId, AskId, DEFAULT_PARTITION, GangId, Locality, Millis, Name, NodeFilter, QueueId, Resources,
    Scheduler, ShapeId, Tally,
};
use super::{ChargeOwner, PartitionId, PodConstraints, Reach};

/// Breaks ties: creation time, then namespace and name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrival {
    pub created: Millis,
    pub namespace: Name,
    pub name: Name,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ApplicationSpec {
    pub queue: Name,
    /// It never changes.
    pub user: Name,
    pub priority: i32,
    pub arrival: Arrival,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AskSpec {
    pub partition: Name,
    pub request: Resources,
    pub filter: NodeFilter,
    pub constraints: Option<Arc<PodConstraints>>,
    pub locality: Locality,
    pub avoid: BTreeSet<Name>,
    /// Avoided strictly while it is a small part of the eligible nodes, and by preference after that.
    pub blacklist: BTreeSet<Name>,
    pub priority: i32,
    pub arrival: Arrival,
    /// A master never borrows another partition's room, which could be taken back.
    pub is_master: bool,
    /// The gang that the ask is part of. A gang never borrows either, since it would lose everything with that room.
    pub gang: Option<GangId>,
    /// If the request is the growth of a running container, what that holds now. Growth preempts nothing.
    pub grows_from: Option<Resources>,
    /// It only keeps room for a reservation.
    pub is_placeholder: bool,
}

impl AskSpec {
    pub(super) fn is_particular(&self) -> bool {
        self.gang.is_some()
            || self.is_placeholder
            || self.locality.relax != Reach::Any
            || !self.avoid.is_empty()
            || !self.blacklist.is_empty()
    }
}

#[derive(Debug)]
pub(super) struct Application {
    pub spec: ApplicationSpec,
    pub queue: QueueId,
    pub asks: Vec<AskId>,
    /// In every partition together.
    pub used: Resources,
    /// As its asks are filed.
    standing: Standing,
}

#[derive(Debug)]
pub(super) struct Ask {
    pub application: ApplicationId,
    pub spec: AskSpec,
    pub wanted: u32,
    /// How many of those must be granted at once. 0 is one by one.
    pub together: u32,
    /// Whether its gang has had its turn and did not fit.
    pub has_failed: bool,
    /// Its shape in its own partition, then in each partition that it may borrow from.
    pub shapes: Vec<ShapeId>,
    pub placed: Tally,
    /// A node that the next container would rather not have.
    pub disfavoured: Option<Name>,
    /// When it first passed up room in order to wait for a place that it prefers.
    pub waiting_since: Option<Millis>,
}

impl Ask {
    pub fn tenancy(&self) -> ChargeOwner {
        ChargeOwner { application: self.application, is_master: self.spec.is_master }
    }
}

impl Scheduler {
    pub fn add_application(&mut self, spec: ApplicationSpec) -> ApplicationId {
        let queue = self.queues.hold_path(&spec.queue);
        let (asks, used, standing) = Default::default();
        let id = self.applications.insert(Application { spec, queue, asks, used, standing });
        self.restand(id);
        id
    }

    /// If the queue changes, what the application holds moves with it.
    pub fn update_application(&mut self, id: ApplicationId, spec: ApplicationSpec) {
        let Some(application) = self.applications.get(id).filter(|known| known.spec != spec) else { return };
        let (asks, from, to) =
            (application.asks.clone(), application.queue, self.queues.hold_path(&spec.queue));
        if to != from && !self.applications[id].used.is_zero() {
            self.move_charges(id, to);
        }
        for &ask in &asks {
            self.cancel_earmark(ask);
            self.leave_lines(ask);
        }
        self.queues.let_go(from);
        (self.applications[id].queue, self.applications[id].spec) = (to, spec);
        asks.iter().for_each(|&ask| self.join_lines(ask));
        self.restand(id);
    }

    /// Refiles the application's asks if its place in its leaf has changed.
    pub(super) fn restand(&mut self, id: ApplicationId) {
        let (application, standing) = (&self.applications[id], self.standing(id));
        if standing != application.standing {
            let asks = application.asks.clone();
            asks.iter().for_each(|&ask| self.leave_lines(ask));
            self.applications[id].standing = standing;
            asks.iter().for_each(|&ask| self.join_lines(ask));
        }
    }

    pub(super) fn standing(&self, id: ApplicationId) -> Standing {
        let application = &self.applications[id];
        match &self.queues.get(application.queue).spec {
            Some(spec) if spec.is_fair => (Reverse(0), application.used.share_of(&self.fair_basis)),
            _ => (Reverse(application.spec.priority), Share::default()),
        }
    }

    pub(super) fn restand_all(&mut self) {
        self.applications.keys().collect::<Vec<ApplicationId>>().into_iter().for_each(|id| self.restand(id));
    }

    pub(super) fn rebase_fair_shares(&mut self) {
        let mut cluster = Resources::default();
        self.partitions.iter().for_each(|partition| cluster += &partition.total);
        if std::mem::replace(&mut self.fair_basis, cluster) != self.fair_basis {
            self.restand_all();
        }
    }

    /// The ask's own partition.
    pub(super) fn home(&self, id: AskId) -> PartitionId {
        self.shapes[self.asks[id].shapes[0]].partition
    }

    /// What each of its containers is charged.
    pub(super) fn charged(&self, id: AskId) -> &Resources {
        &self.shapes[self.asks[id].shapes[0]].key.request
    }

    /// Removes its asks too. Its charges stay until they are released.
    pub fn remove_application(&mut self, id: ApplicationId) {
        let Some(application) = self.applications.get_mut(id) else { return };
        let queue = application.queue;
        for ask in std::mem::take(&mut application.asks) {
            self.remove_ask(ask);
        }
        self.applications.remove(id);
        self.queues.let_go(queue);
    }

    /// The ask wants nothing until [`Self::set_wanted`].
    pub fn add_ask(&mut self, application: ApplicationId, spec: AskSpec) -> AskId {
        let placed = Tally::default();
        let ask = Ask {
            application,
            spec,
            wanted: 0,
            together: 0,
            has_failed: false,
            shapes: Vec::new(),
            placed,
            disfavoured: None,
            waiting_since: None,
        };
        let id = self.asks.insert(ask);
        self.applications[application].asks.push(id);
        self.take_shapes(id);
        id
    }

    pub fn ask_belongs_to(&self, id: AskId, application: ApplicationId) -> bool {
        self.asks.get(id).is_some_and(|ask| ask.application == application)
    }

    /// Which pod is next has no bearing on the ask's shape, or on the room that is kept for it.
    pub fn set_next_constraints(&mut self, id: AskId, constraints: Option<Arc<PodConstraints>>) {
        if let Some(ask) = self.asks.get_mut(id).filter(|ask| ask.spec.constraints != constraints) {
            ask.spec.constraints = constraints;
            self.wake(id);
        }
    }

    pub fn update_ask(&mut self, id: AskId, spec: AskSpec) {
        self.set_next_constraints(id, spec.constraints.clone());
        if self.asks.get(id).is_some_and(|ask| ask.spec != spec) {
            self.give_up_shapes(id);
            self.asks[id].spec = spec;
            self.take_shapes(id);
        }
    }

    pub fn remove_ask(&mut self, id: AskId) {
        let Some(application) = self.asks.get(id).map(|ask| ask.application) else { return };
        self.give_up_shapes(id);
        self.applications[application].asks.retain(|other| *other != id);
        self.asks.remove(id);
        self.gangs.remove(&id);
        self.surroundings.sensitive.remove(&id);
    }

    /// How many more containers to grant. Each grant lowers it by one.
    pub fn set_wanted(&mut self, id: AskId, wanted: u32) {
        let Some(before) = self.asks.get(id).map(|ask| ask.wanted).filter(|before| *before != wanted) else {
            return;
        };
        if wanted == 0 {
            self.cancel_gangs_earmark(id);
            self.leave_lines(id);
            self.asks[id].waiting_since = None;
        }
        self.asks[id].wanted = wanted;
        if before == 0 {
            self.join_lines(id);
        }
        self.version += 1;
    }

    /// Replaces the count of where the ask's containers are, which grants add to.
    pub fn set_placed(&mut self, id: AskId, placed: Tally) {
        if let Some(ask) = self.asks.get_mut(id).filter(|ask| ask.placed != placed) {
            ask.placed = placed;
            self.wake(id);
        }
    }

    pub fn set_disfavoured(&mut self, id: AskId, node: Option<&Name>) {
        if let Some(ask) = self.asks.get_mut(id).filter(|ask| ask.disfavoured.as_ref() != node) {
            ask.disfavoured = node.cloned();
            self.wake(id);
        }
    }

    pub(super) fn take_shapes(&mut self, id: AskId) {
        let spec = &self.asks[id].spec;
        let may_borrow = !spec.is_master
            && spec.gang.is_none()
            && !spec.is_placeholder
            && spec.grows_from.is_none()
            && &*spec.partition == DEFAULT_PARTITION;
        let lenders = self
            .config
            .partitions
            .iter()
            .filter(|(name, config)| may_borrow && config.lend_idle && **name != spec.partition);
        for name in std::iter::once(&spec.partition)
            .chain(lenders.map(|(name, _)| name))
            .cloned()
            .collect::<Vec<Name>>()
        {
            let partition = self.partition_named(&name);
            let shape = self.hold_shape(id, partition);
            self.asks[id].shapes.push(shape);
        }
        self.join_lines(id);
    }

    pub(super) fn give_up_shapes(&mut self, id: AskId) {
        self.cancel_gangs_earmark(id);
        self.leave_lines(id);
        for shape in std::mem::take(&mut self.asks[id].shapes) {
            self.let_go_of_shape(shape);
        }
    }

    fn cancel_gangs_earmark(&mut self, id: AskId) {
        if !self.earmarks.is_empty() {
            self.cancel_earmark(id);
            for ask in self.applications[self.asks[id].application].asks.clone() {
                if self.are_bundled(id, ask) {
                    self.cancel_earmark(ask);
                }
            }
        }
    }

    /// Steps out of one line until [`Self::wake`].
    pub(super) fn decline(&mut self, id: AskId, shape: ShapeId) {
        let (leaf, place) = self.place_of(id);
        self.partitions[self.shapes[shape].partition].leave_line(&self.queues, leaf, shape, place);
        self.shapes[shape].declined.insert(id);
    }

    pub(super) fn wake(&mut self, id: AskId) {
        let Some(ask) = self.asks.get(id) else { return };
        for &shape in &ask.shapes {
            if let Shape { key: key @ ShapeKey { owner: Some(_), .. }, partition, .. } = &self.shapes[shape] {
                self.partitions[*partition].shapes(key.open_among()).insert(shape);
            }
            if self.shapes[shape].declined.remove(&id) {
                let (leaf, place) = self.place_of(id);
                self.partitions[self.shapes[shape].partition].join_line(&self.queues, leaf, shape, place);
                self.version += 1;
            }
        }
    }

    pub(super) fn join_lines(&mut self, id: AskId) {
        for &shape in self.asks[id].shapes.iter().filter(|_| self.asks[id].wanted > 0) {
            let (leaf, place) = self.place_of(id);
            self.partitions[self.shapes[shape].partition].join_line(&self.queues, leaf, shape, place);
            self.version += 1;
        }
    }

    pub(super) fn leave_lines(&mut self, id: AskId) {
        for &shape in self.asks[id].shapes.iter().filter(|_| self.asks[id].wanted > 0) {
            if !self.shapes[shape].declined.remove(&id) {
                let (leaf, place) = self.place_of(id);
                self.partitions[self.shapes[shape].partition].leave_line(&self.queues, leaf, shape, place);
            }
            self.version += 1;
        }
    }

    pub(super) fn place_of(&self, id: AskId) -> (QueueId, Place) {
        let ask = &self.asks[id];
        let application = &self.applications[ask.application];
        let place = Place {
            standing: application.standing,
            user: application.spec.user.clone(),
            application: application.spec.arrival.clone(),
            priority: Reverse(ask.spec.priority),
            arrival: ask.spec.arrival.clone(),
            ask: id,
        };
        (application.queue, place)
    }
}
