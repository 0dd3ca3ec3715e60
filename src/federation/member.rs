//! What the router knows of one member.

use std::collections::BTreeMap;

use super::Contact;
use super::seen::{Content, Mark, Queue, Routed};
use super::shelves::Shelves;
use crate::api::MemberState;
use crate::model::{Kind, Target};
use crate::scheduler::{Millis, Name, ROOT_QUEUE, Resources, lineage};

#[derive(Debug, Default)]
pub struct Member {
    pub state: MemberState,
    /// As its link last reported.
    pub link: Contact,
    /// The same, but made only once it is known to be the right cluster.
    pub contact: Contact,
    /// When `contact` last changed.
    pub since: Millis,
    pub shelves: Shelves,
    /// When its operator last judged a held copy.
    pub judged_at: Millis,
    /// Until then it is chosen only for want of another, having left a copy unjudged.
    pub shunned_until: Millis,
    /// By queue, each ancestor included, and partition.
    promised: BTreeMap<(Name, Name), Resources>,
}

/// Work that has been sent a member's way, and that its queues' statuses may not show yet.
#[derive(Debug, Default)]
pub struct Promise {
    pub queue: Name,
    /// By partition.
    pub amounts: BTreeMap<Name, Resources>,
}

impl Member {
    /// Why nothing can be sent to it, if that is known to be so.
    pub fn trouble(&self) -> Option<&str> {
        match &self.contact {
            Contact::Broken(why) => Some(why),
            Contact::Made if self.queue(ROOT_QUEUE).is_none() => Some("no operator has run there"),
            _ => None,
        }
    }

    pub fn cluster_uid(&self) -> Option<&str> {
        if let Content::Other(uid) = self.shelves.named(Kind::Namespace, "kube-system")? {
            Some(uid)
        } else {
            None
        }
    }

    pub fn answers(&self) -> bool {
        self.contact == Contact::Made
    }

    pub fn queue(&self, path: &str) -> Option<&Queue> {
        if let Content::Queue(queue) = self.shelves.named(Kind::Queue, path)? { Some(queue) } else { None }
    }

    pub fn copy(&self, target: &Target) -> Option<(&Routed, &Mark)> {
        self.shelves.routed(target).and_then(|copy| Some((copy, copy.mark.as_ref()?)))
    }

    pub fn promised(&self, queue: &str, partition: &Name) -> Option<&Resources> {
        self.promised.get(&(queue.into(), partition.clone()))
    }

    pub fn promise(&mut self, promise: &Promise) {
        for (place, amount) in promise.places() {
            *self.promised.entry(place).or_default() += amount;
        }
    }

    pub fn forget(&mut self, promise: &Promise) {
        for (place, amount) in promise.places() {
            let rest = self.promised.remove(&place).unwrap_or_default().less(amount);
            self.promised.extend((!rest.is_zero()).then_some((place, rest)));
        }
    }
}

impl Promise {
    fn places(&self) -> impl Iterator<Item = ((Name, Name), &Resources)> {
        lineage(&self.queue).flat_map(|queue| {
            self.amounts.iter().map(move |(partition, amount)| ((queue.into(), partition.clone()), amount))
        })
    }
}
