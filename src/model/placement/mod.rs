//! Chooses an application's queue: by the placement rules, or else by the name that it gives.

mod names;
mod rules;

pub use self::names::as_part;
use self::names::{Part, parts_of, path_of};
pub use self::rules::place;
use super::{Meta, Reason, StoredApplication};
use crate::api::{self, DEFAULT_QUEUE, MAX_QUEUE_DEPTH};
use crate::scheduler::{lineage, other_names};

const MAX_NAME_LENGTH: usize = 253;

/// The queues of one cluster, as the engine or the router has them.
pub trait QueueDirectory: Sized {
    fn queue(&self, path: &str) -> Option<(&Meta, &api::QueueSpec)>;

    /// The paths of the queues that have this as an alias or a last part.
    fn called(&self, name: &str) -> impl Iterator<Item = &str>;

    /// Whether the queue has children or makes them.
    fn is_parent(&self, path: &str) -> bool;

    /// The path of the queue that a name stands for, or that would be made for it. Any other name is kept as it was written.
    fn path_named(&self, name: &str) -> String {
        if self.queue(name).is_some() || name.len() > MAX_NAME_LENGTH {
            return name.into();
        }
        let path = path_of(self, &parts_of(name).collect::<Vec<Part>>(), false);
        // Were a name kept that starts with an alias, a queue might be made under that alias.
        let could_be_made = [path.as_str(), name].iter().any(|path| self.maker_of(path).is_some());
        if could_be_made || self.queue(&path).is_some() { path } else { name.into() }
    }

    /// The leaves that a path, an alias or a last part could stand for. One that would be made on demand counts.
    fn leaves_named<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let is_leaf =
            |path: &&str| lineage(path).all(|path| self.queue(path).is_some()) && !self.is_parent(path);
        if is_leaf(&name) || self.maker_of(name).is_some() {
            vec![name]
        } else {
            self.called(name).filter(is_leaf).collect()
        }
    }

    /// Whether the nearest access list above the queue admits them, and so does any that it would be made with.
    fn admits(&self, path: &str, namespace: &str, user: &str, groups: &[String]) -> bool {
        let (nearest, maker) =
            (lineage(path).find_map(|path| self.queue(path)?.1.terms.access.as_ref()), self.maker_of(path));
        let mut lists = nearest.into_iter().chain(maker.as_ref().and_then(OnDemandParent::access));
        lists.all(|list| list.admits(namespace, user, groups))
    }

    /// Who would make what is missing of this path. `None` if nothing is missing, or nobody would.
    fn maker_of<'a>(&'a self, path: &'a str) -> Option<OnDemandParent<'a>> {
        if path.len() > MAX_NAME_LENGTH || path.matches('.').count() > MAX_QUEUE_DEPTH {
            return None;
        }
        let (levels, first) =
            (1..).zip(lineage(path)).filter(|(_, path)| self.queue(path).is_none()).last()?;
        let (parent, _) = first.rsplit_once('.')?;
        let on_demand = self.queue(parent)?.1.on_demand.as_ref()?;
        (levels <= on_demand.levels()).then_some(OnDemandParent { parent, on_demand, first, levels })
    }
}

/// A queue that makes others on demand, on the way to one leaf.
pub struct OnDemandParent<'a> {
    pub parent: &'a str,
    pub on_demand: &'a api::OnDemand,
    /// The child that it must make.
    pub first: &'a str,
    /// How far below it the leaf is.
    pub levels: usize,
}

impl OnDemandParent<'_> {
    /// The access list that the templates would give the leaf.
    pub fn access(&self) -> Option<&api::Access> {
        let parent = self.on_demand.parent_template.as_ref().filter(|_| self.levels > 1);
        self.on_demand
            .leaf_template(self.levels)
            .into_iter()
            .chain(parent)
            .find_map(|terms| terms.access.as_ref())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct QueueChoice {
    /// A path, unless the name leads to no one place. The queue may not exist.
    pub queue: String,
    /// The index of the rule that decided.
    pub rule: Option<usize>,
    /// Why the rule keeps the application out of that queue, or of all.
    pub refusal: Option<Reason>,
}

impl Meta {
    /// Whether this is a queue that Bobbin made on demand, and nobody has edited.
    pub fn is_made_on_demand(&self) -> bool {
        self.generation == 1 && self.labels.contains_key(api::keys::ON_DEMAND)
    }
}

/// Whether the name is an alias or a last part of the queue, for a directory that has no index of those.
pub fn answers_to(path: &str, spec: &api::QueueSpec, name: &str) -> bool {
    path.rsplit('.').next() == Some(name)
        || (!spec.aliases.is_empty() && other_names(path, &spec.aliases).contains(name))
}

pub fn names_no_queue(stored: &StoredApplication) -> bool {
    [DEFAULT_QUEUE, "default"].contains(&stored.spec.queue.as_str())
}
