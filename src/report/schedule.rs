//! The schedule of each partition: what runs and until when, the room that is held, and who starts next.

use std::collections::BTreeMap;

use serde::Serialize;

use super::bars::amount_in;
use super::ends::{Ends, ExpectedEnd};
use super::reservations::in_force;
use super::snapshot::{Application, Snapshot};
use crate::api::{PartitionUsage, ResourceList, RoomHeld, StartBasis, Time};
use crate::model::{Key, Kind, bounded, millis, resource_list, time};
use crate::scheduler::{Millis, Name, ROOT_QUEUE, Resource, Resources};

/// In each partition, of those that run and of those that wait.
const NAMED: usize = 40;
/// The waiting applications whose partition and size are worked out.
const WAITERS_SIZED: usize = 200;
/// Of a reservation that repeats.
const WINDOWS_DRAWN: usize = 3;

/// What a caller must see all of, for a schedule to be true.
pub const SCHEDULE_KINDS: [Kind; 6] =
    [Kind::Application, Kind::Ask, Kind::Node, Kind::Pod, Kind::Queue, Kind::Reservation];

/// Its plain numbers are amounts of `resource`, in cores, bytes or units.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    pub partition: String,
    pub resource: String,
    /// Those that it could be drawn for.
    pub resources: Vec<String>,
    pub capacity: f64,
    /// When it was last known to be true.
    pub now: Time,
    /// The largest, and then the rest as one.
    pub running: Vec<Occupant>,
    /// Those for which room is held, and then the rest by their expected starts.
    pub waiting: Vec<Upcoming>,
    /// The soonest slots of reservations, less what already runs in them.
    pub booked: Vec<BookedSlot>,
}

#[derive(Debug, Serialize)]
pub struct BookedSlot {
    #[serde(flatten)]
    pub party: Party,
    pub start: Time,
    pub end: Time,
    pub room: ResourceList,
    pub amount: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Party {
    /// Empty for what is not one application or pod, such as the pods of other schedulers.
    pub namespace: Name,
    pub name: String,
    /// Only an application has these.
    pub queue: Option<String>,
    pub user: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Occupant {
    #[serde(flatten)]
    pub party: Party,
    pub holds: ResourceList,
    pub since: Time,
    /// What comes free when, the soonest first. What has no expected end is last.
    pub releases: Vec<Release>,
}

#[derive(Debug, Serialize)]
pub struct Release {
    pub end: Option<ExpectedEnd>,
    pub amount: f64,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Upcoming {
    #[serde(flatten)]
    pub party: Party,
    pub needs: ResourceList,
    pub amount: f64,
    /// The room that is set aside for it as it frees.
    pub held: Option<ResourceList>,
    pub held_amount: f64,
    /// Whether some of it runs already.
    pub has_started: bool,
    pub reason: String,
    pub message: String,
    pub position: Option<u32>,
    pub expected_start: Option<Time>,
    pub expected_start_basis: Option<StartBasis>,
    /// How long it is expected to run.
    pub seconds: Option<u64>,
}

/// What one party's pods hold in one partition.
#[derive(Default)]
struct Tenancy {
    since: Option<Millis>,
    total: Resources,
    /// The part of that which is not Bobbin's to share out.
    foreign: Resources,
    by_end: BTreeMap<Option<ExpectedEnd>, Resources>,
}

impl Snapshot {
    /// Each is drawn for `resource` if the partition has that, and else for the resource that is most in demand there.
    pub fn schedules(&self, resource: &str, now: Millis) -> Vec<Schedule> {
        let Some(root) = self.queue(ROOT_QUEUE) else { return Vec::new() };
        let mut ends = Ends::new(self, now);
        let (mut tenancies, mut waiting) =
            (self.tenancies(&mut ends), self.upcoming(&root.status.holds, &mut ends));
        let schedule = |partition: &PartitionUsage| {
            let resources = by_demand(partition);
            let resource = resources.iter().find(|name| *name == resource).or(resources.first())?.clone();
            let mut waiting = waiting.remove(&partition.name).unwrap_or_default();
            waiting.truncate(NAMED);
            for each in &mut waiting {
                each.amount = amount_in(&each.needs, &resource);
                each.held_amount = each.held.as_ref().map_or(0.0, |held| amount_in(held, &resource));
            }
            // Root's guarantee leaves out what other schedulers' pods hold, and those are drawn too.
            let (here, mut capacity) =
                (tenancies.remove(&*partition.name).unwrap_or_default(), bounded(&partition.guaranteed));
            here.values().for_each(|tenancy| capacity += &tenancy.foreign);
            Some(Schedule {
                booked: self.booked_slots(&partition.name, &resource, &here, now),
                partition: partition.name.clone(),
                capacity: amount_in(&resource_list(&capacity), &resource),
                now: time(now),
                running: occupants(here, &resource),
                waiting,
                resource,
                resources,
            })
        };
        root.status.partitions.iter().filter_map(schedule).collect()
    }

    /// By partition. A partition's size is that of its ready nodes, so only their pods count.
    fn tenancies(&self, ends: &mut Ends) -> BTreeMap<Name, BTreeMap<Party, Tenancy>> {
        let (mut all, partitions) =
            (BTreeMap::<Name, BTreeMap<Party, Tenancy>>::new(), self.partitions_by_node());
        for (node, pod, charged) in self.charged_pods(self.device_books().as_ref()) {
            let is_ready = self.nodes.get(&Key::new("", node)).is_some_and(|node| node.ready);
            let Some(partition) = partitions.get(node).filter(|_| is_ready) else { continue };
            let party = match (self.application_of(pod), &pod.application) {
                (Some(application), _) => Party::of(application),
                (None, Some(key)) if key.is_lone() => Party::named(&key.namespace, &pod.meta.key.name),
                (None, _) => Party::named("", "Pods of no application"),
            };
            let tenancy = all.entry((*partition).into()).or_default().entry(party).or_default();
            tenancy.add(pod.view.placed, ends.of_pod(pod), &charged);
            if !self.is_own(pod) {
                tenancy.foreign += &charged;
            }
        }
        all
    }

    /// By partition.
    fn upcoming<'a>(&'a self, holds: &[RoomHeld], ends: &mut Ends<'a>) -> BTreeMap<String, Vec<Upcoming>> {
        let mut all = BTreeMap::<String, Vec<Upcoming>>::new();
        let mut waiters: Vec<&Application> =
            self.applications.values().filter(|application| application.status.position.is_some()).collect();
        waiters.sort_by_key(|Application { meta, status, .. }| {
            (status.expected_start.as_ref().map_or(Millis::MAX, millis), status.position, meta.created)
        });
        for application in waiters.into_iter().take(WAITERS_SIZED) {
            let Some((_, next)) = self.first_waiter(application) else { continue };
            let needs = if next.is_master { next.request } else { self.outstanding(application) };
            all.entry(next.partition.to_string()).or_default().push(self.waiter(application, &needs, ends));
        }
        for RoomHeld { namespace, name, partition, resources } in holds.iter().rev() {
            let line = all.entry(partition.clone()).or_default();
            let place =
                line.iter().position(|each| *each.party.namespace == **namespace && each.party.name == *name);
            let holder = match (place, self.applications.get(&Key::new(namespace, name))) {
                (Some(place), _) => line.remove(place),
                // It has started, and root's status has yet to say so.
                (None, Some(application)) if application.status.reason.is_empty() => continue,
                (None, Some(application)) => self.waiter(application, &self.outstanding(application), ends),
                (None, None) => Upcoming {
                    party: Party::named(namespace, name),
                    needs: resources.clone(),
                    ..Upcoming::default()
                },
            };
            line.insert(0, Upcoming { held: Some(resources.clone()), ..holder });
        }
        all
    }

    fn booked_slots(
        &self,
        partition: &str,
        resource: &str,
        running: &BTreeMap<Party, Tenancy>,
        now: Millis,
    ) -> Vec<BookedSlot> {
        let mut in_use = BTreeMap::<Key, Resources>::new();
        for (Party { namespace, name, .. }, tenancy) in running {
            let application = self.applications.get(&Key::new(namespace, name));
            if let Some(reservation) = application.and_then(|own| own.spec.reservation.as_deref()) {
                *in_use.entry(Key::new(namespace, reservation)).or_default() += &tenancy.total;
            }
        }
        let mut slots = Vec::new();
        for (key, reservation) in &self.reservations {
            let is_here =
                reservation.status.booking.as_ref().is_some_and(|record| record.partition == partition);
            let Some(booking) = in_force(reservation).filter(|_| is_here) else { continue };
            slots.extend(booking.windows_from(now).take(WINDOWS_DRAWN).flatten().map(|slot| (key, slot)));
        }
        slots.retain(|(_, slot)| slot.span.end > now);
        slots.sort_by_key(|(_, slot)| slot.span.start);
        let each = slots.into_iter().take(NAMED).map(|(key, slot)| {
            let taken = in_use.get(key).filter(|_| slot.span.start <= now).cloned().unwrap_or_default();
            BookedSlot {
                party: Party::named(&key.namespace, &key.name),
                start: time(slot.span.start),
                end: time(slot.span.end),
                room: resource_list(&slot.amount()),
                amount: amount_in(&resource_list(&slot.amount().less(&taken)), resource),
            }
        });
        each.collect()
    }

    fn waiter<'a>(&self, application: &'a Application, needs: &Resources, ends: &mut Ends<'a>) -> Upcoming {
        let start = self.told(application).start;
        Upcoming {
            party: Party::of(application),
            needs: resource_list(needs),
            has_started: application.status.running_since.is_some(),
            reason: application.status.reason.clone(),
            message: application.status.message.clone(),
            position: application.status.position,
            expected_start: start.map(|(at, _)| at.clone()),
            expected_start_basis: start.map(|(_, basis)| basis),
            seconds: ends.length_of(application).map(|length| length / 1000),
            ..Upcoming::default()
        }
    }
}

impl Party {
    fn named(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into(), ..Self::default() }
    }

    fn of(application @ Application { meta, status, .. }: &Application) -> Self {
        let (queue, user) = (Some(status.queue.clone()), Some(application.user().into()));
        Self { queue, user, ..Self::named(&meta.key.namespace, &meta.key.name) }
    }
}

impl Tenancy {
    fn add(&mut self, since: Millis, end: Option<ExpectedEnd>, amount: &Resources) {
        self.since = Some(self.since.map_or(since, |earlier| earlier.min(since)));
        self.total += amount;
        *self.by_end.entry(end).or_default() += amount;
    }

    fn into_occupant(self, party: Party, resource: &str) -> Occupant {
        let release = |(end, amount)| Release { end, amount: amount_in(&resource_list(&amount), resource) };
        let mut releases: Vec<Release> = self.by_end.into_iter().map(release).collect();
        releases.sort_by_key(|release| release.end.is_none());
        Occupant { party, holds: resource_list(&self.total), since: time(self.since.unwrap_or(0)), releases }
    }
}

fn occupants(tenancies: BTreeMap<Party, Tenancy>, resource: &str) -> Vec<Occupant> {
    let (mut all, drawn) = (Vec::from_iter(tenancies), Resource::named(resource));
    all.sort_by_key(|(_, tenancy)| std::cmp::Reverse(tenancy.total.get(&drawn)));
    if all.len() > NAMED + 1 {
        let (party, mut rest) =
            (Party::named("", &format!("{} others", all.len() - NAMED)), Tenancy::default());
        for (_, Tenancy { since, by_end, .. }) in all.split_off(NAMED) {
            by_end.into_iter().for_each(|(end, amount)| rest.add(since.unwrap_or(0), end, &amount));
        }
        all.push((party, rest));
    }
    all.into_iter().map(|(party, tenancy)| tenancy.into_occupant(party, resource)).collect()
}

/// The partition's cpu, memory and devices, the one of which most is used and wanted first.
fn by_demand(PartitionUsage { guaranteed, used, pending, .. }: &PartitionUsage) -> Vec<String> {
    let is_drawn = |name: &&String| {
        let resource = Resource::named(name);
        amount_in(guaranteed, name) > 0.0
            && (matches!(resource, Resource::Cpu | Resource::Memory) || resource.is_device())
    };
    let demand =
        |name: &str| (amount_in(used, name) + amount_in(pending, name)) / amount_in(guaranteed, name);
    let mut names: Vec<String> = guaranteed.keys().filter(is_drawn).cloned().collect();
    names.sort_by(|one, other| demand(other).total_cmp(&demand(one)));
    names
}
