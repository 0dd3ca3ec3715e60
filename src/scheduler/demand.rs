//! Applications and their asks: what is wanted, and where it stands in line.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::turns::Place;
use super::{
    ApplicationId, AskId, DEFAULT_PARTITION, Locality, Millis, Name, NodeFilter, QueueId, Resources,
    Scheduler, ShapeId, Tally,
};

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
    pub arrival: Arrival,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AskSpec {
    pub partition: Name,
    pub request: Resources,
    pub filter: NodeFilter,
    pub locality: Locality,
    pub avoid: BTreeSet<Name>,
    /// Avoided strictly while it is a small part of the eligible nodes, and by preference after that.
    pub blacklist: BTreeSet<Name>,
    pub priority: i32,
    pub arrival: Arrival,
    /// A master never borrows another partition's room, which could be taken back.
    pub is_master: bool,
}

#[derive(Debug)]
pub(super) struct Application {
    pub spec: ApplicationSpec,
    pub queue: QueueId,
    asks: Vec<AskId>,
    pub charges: usize,
}

#[derive(Debug)]
pub(super) struct Ask {
    pub application: ApplicationId,
    pub spec: AskSpec,
    pub wanted: u32,
    /// Its shape in its own partition, then in each partition that it may borrow from.
    pub shapes: Vec<ShapeId>,
    pub placed: Tally,
    /// A node that the next container would rather not have.
    pub disfavoured: Option<Name>,
    /// When it first passed up room in order to wait for a place that it prefers.
    pub waiting_since: Option<Millis>,
}

impl Scheduler {
    pub fn add_application(&mut self, spec: ApplicationSpec) -> ApplicationId {
        let queue = self.queues.hold_path(&spec.queue);
        self.applications.insert(Application { spec, queue, asks: Vec::new(), charges: 0 })
    }

    /// If the queue changes, what the application holds moves with it.
    pub fn update_application(&mut self, id: ApplicationId, spec: ApplicationSpec) {
        let Some(application) = self.applications.get(id).filter(|known| known.spec != spec) else { return };
        let (asks, from) = (application.asks.clone(), application.queue);
        asks.iter().for_each(|&ask| self.leave_lines(ask));
        let to = self.queues.hold_path(&spec.queue);
        if to != from && self.applications[id].charges > 0 {
            self.move_charges(id, to);
        }
        self.queues.let_go(from);
        (self.applications[id].queue, self.applications[id].spec) = (to, spec);
        asks.iter().for_each(|&ask| self.join_lines(ask));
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

    pub fn update_ask(&mut self, id: AskId, spec: AskSpec) {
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
    }

    /// How many more containers to grant. Each grant lowers it by one.
    pub fn set_wanted(&mut self, id: AskId, wanted: u32) {
        let Some(before) = self.asks.get(id).map(|ask| ask.wanted).filter(|before| *before != wanted) else {
            return;
        };
        if wanted == 0 {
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
        let spec = self.asks[id].spec.clone();
        let may_borrow = !spec.is_master && &*spec.partition == DEFAULT_PARTITION;
        let lenders = self
            .config
            .partitions
            .iter()
            .filter(|(name, config)| may_borrow && config.lend_idle && **name != spec.partition);
        let partitions: Vec<Name> =
            std::iter::once(&spec.partition).chain(lenders.map(|(name, _)| name)).cloned().collect();
        for name in partitions {
            let (partition, request) = (self.partition_named(&name), self.config.charged_for(&spec.request));
            let shape = self.hold_shape(partition, &spec.filter, request, name != spec.partition);
            self.asks[id].shapes.push(shape);
        }
        self.join_lines(id);
    }

    pub(super) fn give_up_shapes(&mut self, id: AskId) {
        self.leave_lines(id);
        for shape in std::mem::take(&mut self.asks[id].shapes) {
            self.let_go_of_shape(shape);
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
            if self.shapes[shape].declined.remove(&id) {
                let (leaf, place) = self.place_of(id);
                self.partitions[self.shapes[shape].partition].join_line(&self.queues, leaf, shape, place);
                self.version += 1;
            }
        }
    }

    fn join_lines(&mut self, id: AskId) {
        for &shape in self.asks[id].shapes.iter().filter(|_| self.asks[id].wanted > 0) {
            let (leaf, place) = self.place_of(id);
            self.partitions[self.shapes[shape].partition].join_line(&self.queues, leaf, shape, place);
            self.version += 1;
        }
    }

    fn leave_lines(&mut self, id: AskId) {
        for &shape in self.asks[id].shapes.iter().filter(|_| self.asks[id].wanted > 0) {
            if !self.shapes[shape].declined.remove(&id) {
                let (leaf, place) = self.place_of(id);
                self.partitions[self.shapes[shape].partition].leave_line(&self.queues, leaf, shape, place);
            }
            self.version += 1;
        }
    }

    fn place_of(&self, id: AskId) -> (QueueId, Place) {
        let ask = &self.asks[id];
        let application = &self.applications[ask.application];
        let place = Place {
            application: application.spec.arrival.clone(),
            priority: Reverse(ask.spec.priority),
            arrival: ask.spec.arrival.clone(),
            ask: id,
        };
        (application.queue, place)
    }
}
