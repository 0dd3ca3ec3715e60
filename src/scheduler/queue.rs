//! The queue tree. A queue's path fixes its place, so the tree never needs rebuilding: a queue that
//! is missing, or was deleted while in use, stands in it without a spec.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::booked::is_hidden;
use super::{DEFAULT_PARTITION, Limits, Millis, Name, QueueId, UserLimit};

pub const ROOT_QUEUE: &str = "root";

/// The path and those above it, nearest first.
pub fn lineage(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('.')?.0))
}

/// 100%, or a weight of 100, in the units of [`Capacity`] and [`Maximum`].
pub const WHOLE: i64 = 100_000_000;

/// A weight or factor of 1.
pub const ONE: i64 = WHOLE / 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Capacity {
    Absolute(Limits),
    Percent(i64),
    Weight(i64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Maximum {
    Absolute(Limits),
    Percent(i64),
}

/// What a queue claims of its parent in one partition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub capacity: Capacity,
    pub maximum: Maximum,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct QueueSpec {
    /// By partition, the default one included.
    pub claims: BTreeMap<Name, Claim>,
    pub default_partition: Name,
    pub stopped: bool,
    pub created: Millis,
    /// It has no children yet, but makes them on demand, so it is no leaf.
    pub makes_children: bool,
    pub priority: i32,
    pub is_fair: bool,
    pub user_limit: UserLimit,
    /// Out of [`WHOLE`].
    pub master_share: i64,
    /// `None` inherits, as does the next.
    pub is_preemptible: Option<bool>,
    pub preempts_within: Option<bool>,
}

/// Why a name does not lead to a queue that can hold applications.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoLeaf {
    Missing,
    MissingAncestor(Name),
    HasChildren,
    MakesChildren,
    Ambiguous(Name, Name),
}

#[derive(Debug)]
pub(super) struct Queue {
    pub path: Name,
    pub parent: Option<QueueId>,
    pub children: Vec<QueueId>,
    pub spec: Option<QueueSpec>,
    /// The applications and charges that keep a queue without a spec in the tree.
    users: usize,
}

#[derive(Debug)]
pub struct QueueTree {
    queues: SlotMap<QueueId, Queue>,
    by_path: FxHashMap<Name, QueueId>,
    /// The paths of existing queues, by their last part.
    by_short_name: FxHashMap<Name, BTreeSet<Name>>,
    root: QueueId,
}

impl Default for QueueTree {
    fn default() -> Self {
        let mut queues = SlotMap::with_key();
        let root = queues.insert(Queue {
            path: ROOT_QUEUE.into(),
            parent: None,
            children: Vec::new(),
            spec: None,
            users: 1,
        });
        let by_path = FxHashMap::from_iter([(ROOT_QUEUE.into(), root)]);
        Self { queues, by_path, by_short_name: FxHashMap::default(), root }
    }
}

impl QueueTree {
    pub fn spec(&self, path: &str) -> Option<&QueueSpec> {
        self.queues[self.id(path)?].spec.as_ref().filter(|_| !is_hidden(path))
    }

    /// Finds the leaf that a path or an unambiguous leaf name stands for.
    pub fn resolve(&self, name: &str) -> Result<Name, NoLeaf> {
        let path = if self.spec(name).is_some() {
            Name::from(name)
        } else {
            let named = self.by_short_name.get(name).ok_or(NoLeaf::Missing)?;
            let mut leaves = named.iter().filter(|path| !self.has_children(path));
            match (leaves.next(), leaves.next()) {
                (Some(only), None) => only.clone(),
                (Some(one), Some(other)) => return Err(NoLeaf::Ambiguous(one.clone(), other.clone())),
                (None, _) => {
                    return Err(named.first().map_or(NoLeaf::Missing, |path| self.why_a_parent(path)));
                }
            }
        };
        match self.missing_ancestor(&path) {
            Some(ancestor) => Err(NoLeaf::MissingAncestor(ancestor)),
            None if self.has_children(&path) => Err(self.why_a_parent(&path)),
            None => Ok(path),
        }
    }

    pub fn missing_ancestor(&self, path: &str) -> Option<Name> {
        self.first_upward(path, |queue| queue.spec.is_none())
    }

    /// The queue itself or its nearest ancestor that is stopped.
    pub fn stopped_at(&self, path: &str) -> Option<Name> {
        self.first_upward(path, |queue| queue.spec.as_ref().is_some_and(|spec| spec.stopped))
    }

    /// The queue itself or its nearest ancestor that may not use `partition`.
    pub fn barred_at(&self, path: &str, partition: &str) -> Option<Name> {
        let lists_it =
            |queue: &Queue| queue.spec.as_ref().is_some_and(|spec| spec.claims.contains_key(partition));
        self.first_upward(path, |queue| {
            partition != DEFAULT_PARTITION && queue.parent.is_some() && !lists_it(queue)
        })
    }

    pub fn has_children(&self, path: &str) -> bool {
        let exists =
            |child: &QueueId| self.queues[*child].spec.is_some() && !is_hidden(&self.queues[*child].path);
        self.id(path).is_some_and(|id| self.queues[id].children.iter().any(exists))
            || self.spec(path).is_some_and(|spec| spec.makes_children)
    }

    fn why_a_parent(&self, path: &str) -> NoLeaf {
        let makes_children = self.spec(path).is_some_and(|spec| spec.makes_children);
        if makes_children { NoLeaf::MakesChildren } else { NoLeaf::HasChildren }
    }

    fn first_upward(&self, path: &str, test: impl Fn(&Queue) -> bool) -> Option<Name> {
        let mut queues = self.upward(self.id(path)?).map(|id| &self.queues[id]);
        queues.find(|queue| test(queue)).map(|queue| queue.path.clone())
    }

    /// A setting of the queue, or else of its nearest ancestor that has it.
    pub(super) fn inherited<T>(&self, id: QueueId, setting: impl Fn(&QueueSpec) -> Option<T>) -> Option<T> {
        self.upward(id).find_map(|id| setting(self.queues[id].spec.as_ref()?))
    }

    pub(super) fn root(&self) -> QueueId {
        self.root
    }

    pub(super) fn id(&self, path: &str) -> Option<QueueId> {
        self.by_path.get(path).copied()
    }

    pub(super) fn get(&self, id: QueueId) -> &Queue {
        &self.queues[id]
    }

    pub(super) fn contains(&self, id: QueueId) -> bool {
        self.queues.contains_key(id)
    }

    /// The queue, then its ancestors up to the root.
    pub(super) fn upward(&self, id: QueueId) -> impl Iterator<Item = QueueId> + '_ {
        std::iter::successors(Some(id), |&id| self.queues[id].parent)
    }

    /// The same without the root, which has no sibling to claim anything from.
    pub(super) fn below_root(&self, id: QueueId) -> impl Iterator<Item = QueueId> + '_ {
        self.upward(id).filter(|id| *id != self.root)
    }

    pub(super) fn set(&mut self, path: &str, spec: Option<QueueSpec>) {
        let id = self.hold_path(path);
        let short_name = path.rsplit('.').next().unwrap_or(path);
        let namesakes = self.by_short_name.entry(short_name.into()).or_default();
        if spec.is_some() && !is_hidden(path) {
            namesakes.insert(path.into());
        } else {
            namesakes.remove(path);
        }
        if namesakes.is_empty() {
            self.by_short_name.remove(short_name);
        }
        self.queues[id].spec = spec;
        self.let_go(id);
    }

    /// Keeps the queue at `path` in the tree, whether or not it exists, until [`Self::let_go`].
    pub(super) fn hold_path(&mut self, path: &str) -> QueueId {
        let id = self.intern(path);
        self.hold(id);
        id
    }

    pub(super) fn hold(&mut self, id: QueueId) {
        self.queues[id].users += 1;
    }

    pub(super) fn let_go(&mut self, mut id: QueueId) {
        self.queues[id].users -= 1;
        while let Queue { users: 0, spec: None, parent: Some(parent), children, path } = &self.queues[id]
            && children.is_empty()
        {
            let parent = *parent;
            self.by_path.remove(path);
            self.queues.remove(id);
            self.queues[parent].children.retain(|child| *child != id);
            id = parent;
        }
    }

    fn intern(&mut self, path: &str) -> QueueId {
        if let Some(id) = self.id(path) {
            return id;
        }
        let parent = path.rsplit_once('.').map_or(self.root, |(parent, _)| self.intern(parent));
        let path = Name::from(path);
        let id = self.queues.insert(Queue {
            path: path.clone(),
            parent: Some(parent),
            children: Vec::new(),
            spec: None,
            users: 0,
        });
        self.queues[parent].children.push(id);
        self.by_path.insert(path, id);
        id
    }
}
