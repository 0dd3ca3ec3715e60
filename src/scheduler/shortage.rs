//! What more nodes would let run, which is all that an autoscaler should be shown.

use rustc_hash::{FxHashMap, FxHashSet};

use super::demand::Ask;
use super::{AskId, Name, NoFit, Outlook, PartitionId, QueueId, Reach, Resource, Resources, Scheduler, Wait};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortage {
    pub ask: AskId,
    pub containers: u32,
    /// What the rest would wait for then.
    pub rest: Option<Wait>,
}

/// What has been put down to a queue, to its masters, or to one of its users.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Book {
    Queue,
    Masters,
    User(Name),
}

type Pencilled = FxHashMap<(PartitionId, QueueId, Book), Resources>;

impl Wait {
    pub fn is_for_nodes(&self) -> bool {
        match self {
            Self::NoNodeFits { cause, .. } => {
                !matches!(cause, NoFit::Locality | NoFit::Avoided | NoFit::VolumeInUse)
            }
            Self::GangWait { outlook, .. } => matches!(outlook, Outlook::Hopeful | Outlook::NodesTooFew),
            _ => false,
        }
    }
}

/// How many of `request` fit in what `limit` leaves of each resource that it names.
fn fitting(
    request: &Resources,
    limit: impl Iterator<Item = (Resource, i64)>,
    held: &Resources,
) -> Option<(i64, Resource, i64)> {
    let counts = limit.filter_map(|(resource, amount)| {
        let left = amount.saturating_sub(held.get(&resource));
        Some((left.checked_div_euclid(request.get(&resource))?, resource, amount))
    });
    counts.min()
}

impl Scheduler {
    /// Divides what the limits leave among asks that wait for nodes, in their order.
    pub fn shortages(&self, mut asks: Vec<AskId>) -> Vec<Shortage> {
        asks.sort_by_cached_key(|ask| self.place_of(*ask).1);
        let (mut pencilled, mut shortages, mut bundled) =
            (Pencilled::default(), Vec::new(), FxHashSet::default());
        for ask in asks {
            let members = self.members(ask);
            if members.len() < 2 {
                shortages.push(self.shortage(ask, self.asks[ask].wanted, &mut pencilled));
            } else if bundled.insert(self.leader(ask)) {
                shortages.extend(self.shortage_of_all(members, &mut pencilled));
            }
        }
        shortages
    }

    /// A node for part of a gang would let nothing run.
    fn shortage_of_all(&self, members: Vec<(AskId, u32)>, pencilled: &mut Pencilled) -> Vec<Shortage> {
        let before = pencilled.clone();
        let all: Vec<Shortage> =
            members.into_iter().map(|(ask, count)| self.shortage(ask, count, pencilled)).collect();
        let Some(barred) = all.iter().find(|each| each.containers == 0) else { return all };
        *pencilled = before;
        all.iter().map(|each| Shortage { ask: each.ask, ..barred.clone() }).collect()
    }

    /// An autoscaler cannot see locality, so it would add the wrong node.
    fn could_use_a_new_node(&self, id: AskId) -> bool {
        let Ask { spec, together, .. } = &self.asks[id];
        spec.locality.relax == Reach::Any
        && !spec.filter.is_pinned()
        // A gang may bring its own company.
        && (*together > 0 || self.neighbourhood(spec).is_none_or(|around| around.admits_a_new_node()))
    }

    fn shortage(&self, id: AskId, wanted: u32, pencilled: &mut Pencilled) -> Shortage {
        let (ask, home, request) = (&self.asks[id], self.home(id), self.charged(id));
        let (application, partition) = (&self.applications[ask.application], &self.partitions[home]);
        let (queue, user) = (application.queue, &application.spec.user);
        let with = |queue: QueueId, book: Book, held: &Resources| {
            let mut sum = pencilled.get(&(home, queue, book)).cloned().unwrap_or_default();
            sum += held;
            sum
        };
        let mut bounds: Vec<(i64, Wait)> = Vec::new();
        for (above, account) in
            self.queues.upward(queue).filter_map(|id| Some((id, partition.accounts.get(&id)?)))
        {
            let pool = partition.config.max_resources.iter().filter(|_| above == self.queues.root());
            let limits = account
                .entitlement
                .iter()
                .map(|due| &due.maximum)
                .chain(pool)
                .flat_map(|limits| limits.iter());
            bounds.extend(fitting(request, limits, &with(above, Book::Queue, &account.used)).map(
                |(count, resource, amount)| {
                    (
                        count,
                        Wait::QueueLimit { limit: self.limit(id, above, resource, amount), is_held: false },
                    )
                },
            ));
        }
        if let Some(leaf) = self.leaf(home, queue) {
            if let Some(cap) = leaf.fixed_user_limit(user) {
                let count =
                    fitting(request, cap.iter(), &with(queue, Book::User(user.clone()), &leaf.used_by(user)));
                let wait = Wait::UserLimit { limit: self.dominant(id, &cap), user: user.clone() };
                bounds.extend(count.map(|(count, ..)| (count + 1, wait)));
            }
            let masters = with(queue, Book::Masters, &partition.accounts[&queue].masters);
            if ask.spec.is_master && !masters.is_zero() {
                let count =
                    fitting(request, leaf.master_limit().iter(), &masters).map_or(0, |(count, ..)| count);
                bounds.push((
                    count,
                    Wait::MasterLimit { limit: self.dominant(id, leaf.master_limit()), user: None },
                ));
            }
        }
        let tightest =
            bounds.into_iter().filter(|(count, _)| *count < wanted.into()).min_by_key(|(count, _)| *count);
        let allowed = tightest.as_ref().map_or(wanted, |(count, _)| (*count).try_into().unwrap_or(0));
        let containers = if allowed >= ask.together && self.could_use_a_new_node(id) { allowed } else { 0 };
        let own = [Some(Book::User(user.clone())), ask.spec.is_master.then_some(Book::Masters)];
        let books = self.queues.upward(queue).map(|above| (above, Book::Queue));
        for (queue, book) in books.chain(own.into_iter().flatten().map(|book| (queue, book))) {
            *pencilled.entry((home, queue, book)).or_default() += &request.times(containers);
        }
        Shortage { ask: id, containers, rest: tightest.map(|(_, wait)| wait) }
    }
}
