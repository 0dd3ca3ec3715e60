//! Small clusters and gangs from a seed, and a search of every placement in every order.

use std::collections::BTreeSet;

pub const LABELS: [&str; 3] = ["kubernetes.io/hostname", "rack", "zone"];

/// Cpu, memory and GPUs.
pub type Size = [i64; 3];

#[derive(Clone, Debug)]
pub struct Host {
    pub room: Size,
    /// Its value for each of [`LABELS`].
    pub domains: [Option<usize>; 3],
    pub has_disk: bool,
}

/// Each rule has the kind of pod that it is about, and a place in [`LABELS`].
#[derive(Clone, Debug, Default)]
pub struct Member {
    pub size: Size,
    pub count: u32,
    pub kind: usize,
    pub needs_disk: bool,
    pub has_port: bool,
    pub seeks: Option<(usize, usize)>,
    pub avoids: Vec<(usize, usize)>,
    /// It keeps the pods of its own kind within one of each other, over these labels.
    pub spreads: Vec<usize>,
    pub shares: Option<usize>,
}

#[derive(Debug)]
pub struct Case {
    pub hosts: Vec<Host>,
    /// Pods that run already, each with its node. They take no room.
    pub running: Vec<(usize, Member)>,
    pub members: Vec<Member>,
    /// The label of which the whole gang must share a value, and one of which it would like to.
    pub shares: Option<usize>,
    pub prefers: Option<usize>,
}

/// Members, by their place in the list, with their nodes.
pub type Placed = Vec<(usize, usize)>;

impl Case {
    pub fn new(seed: u64) -> Self {
        let random = &mut fastrand::Rng::with_seed(seed);
        let is_nested = random.bool();
        let hosts: Vec<Host> = (0..random.usize(2..8))
            .map(|at| {
                let rack = random.usize(..4);
                let zone = if is_nested { rack / 2 } else { random.usize(..3) };
                let room = [random.i64(1..9), random.i64(2..9), random.i64(0..3) * 2];
                Host {
                    room,
                    domains: [Some(at), one_in(random, 10).is_none().then_some(rack), Some(zone)],
                    has_disk: random.bool(),
                }
            })
            .collect();
        // Every other gang has only sizes, and is about as large as the cluster.
        let (roles, has_rules) = (random.usize(1..5), random.bool());
        let members =
            (0..roles).map(|_| Member::new(random, if roles == 1 { 8 } else { 4 }, has_rules)).collect();
        let running = (0..random.usize(..3)).filter(|_| has_rules).map(|_| {
            let avoids = Vec::from_iter(one_in(random, 4).map(|()| (random.usize(..3), 0)));
            (
                random.usize(..hosts.len()),
                Member { kind: random.usize(..3), has_port: random.bool(), avoids, ..Member::default() },
            )
        });
        let running = running.collect();
        let [shares, prefers] = [(); 2].map(|()| one_in(random, 5).map(|()| random.usize(1..3)));
        Self { hosts, running, members, shares, prefers }
    }

    pub fn fits(&self) -> bool {
        self.can_complete(&mut Vec::new(), &mut BTreeSet::new())
    }

    fn can_complete(&self, placed: &mut Placed, seen: &mut BTreeSet<Placed>) -> bool {
        let mut sorted = placed.clone();
        sorted.sort_unstable();
        let count = |member: usize| placed.iter().filter(|(other, _)| *other == member).count() as u32;
        let mut left: Vec<usize> =
            (0..self.members.len()).filter(|at| count(*at) < self.members[*at].count).collect();
        if left.is_empty() || !seen.insert(sorted) {
            return left.is_empty();
        }
        if self.members.iter().all(|member| member.seeks.is_none() && member.spreads.is_empty()) {
            left.truncate(1);
        }
        let choices =
            left.into_iter().flat_map(|member| (0..self.hosts.len()).map(move |node| (member, node)));
        choices.into_iter().any(|(member, node)| {
            self.allows(placed, member, node) && {
                placed.push((member, node));
                let fits = self.can_complete(placed, seen);
                placed.pop();
                fits
            }
        })
    }

    /// Kubernetes' rules for one more pod beside those that are placed, and the topology.
    pub fn allows(&self, placed: &[(usize, usize)], member: usize, node: usize) -> bool {
        let (own, host) = (&self.members[member], &self.hosts[node]);
        let running = self.running.iter().map(|(at, pod)| (*at, pod));
        let pods = || running.clone().chain(placed.iter().map(|(other, at)| (*at, &self.members[*other])));
        let domain = |at: usize, label: usize| self.hosts[at].domains[label];
        let is_near = |at: usize, label: usize| {
            host.domains[label].is_some() && domain(at, label) == host.domains[label]
        };
        let used = |resource: usize| {
            pods().filter(|(at, _)| *at == node).map(|(_, pod)| pod.size[resource]).sum::<i64>()
        };
        let clashes = |(at, other): (usize, &Member)| {
            let repels = |one: &Member, other: &Member| {
                one.avoids.iter().any(|(kind, label)| other.kind == *kind && is_near(at, *label))
            };
            repels(own, other) || repels(other, own) || (at == node && own.has_port && other.has_port)
        };
        let has_company = |(kind, label): (usize, usize)| {
            let company: Vec<usize> = pods()
                .filter(|(at, pod)| pod.kind == kind && domain(*at, label).is_some())
                .map(|(at, _)| at)
                .collect();
            company.iter().any(|at| is_near(*at, label))
                || (company.is_empty() && own.kind == kind && is_near(node, label))
        };
        let counts = |at: usize| {
            own.spreads.iter().all(|label| domain(at, *label).is_some())
                && (self.hosts[at].has_disk || !own.needs_disk)
        };
        let stays_even = |&label: &usize| {
            let beside = |there: usize| {
                pods()
                    .filter(|(at, pod)| {
                        pod.kind == own.kind && counts(*at) && domain(*at, label) == domain(there, label)
                    })
                    .count()
            };
            counts(node)
                && (0..self.hosts.len()).filter(|at| counts(*at)).all(|at| beside(node) <= beside(at))
        };
        let keeps_to = |label: usize, is_meant: &dyn Fn(usize) -> bool| {
            is_near(node, label) && placed.iter().all(|(other, at)| !is_meant(*other) || is_near(*at, label))
        };
        (0..3).all(|resource| used(resource) + own.size[resource] <= host.room[resource])
            && (host.has_disk || !own.needs_disk)
            && !pods().any(clashes)
            && own.seeks.is_none_or(has_company)
            && own.spreads.iter().all(stays_even)
            && own.shares.is_none_or(|label| keeps_to(label, &|other| other == member))
            && self.shares.is_none_or(|label| keeps_to(label, &|_| true))
    }
}

impl Member {
    fn new(random: &mut fastrand::Rng, most: u32, has_rules: bool) -> Self {
        let size = [random.i64(1..5), random.i64(1..4), one_in(random, 4).map_or(0, |()| random.i64(1..3))];
        let plain = Self {
            size,
            count: random.u32(1..most),
            needs_disk: one_in(random, 6).is_some(),
            ..Self::default()
        };
        if !has_rules {
            return plain;
        }
        let kind = random.usize(..3);
        let rule = |random: &mut fastrand::Rng| {
            (if random.bool() { kind } else { random.usize(..3) }, random.usize(..3))
        };
        Self {
            size: [size[0].min(2), 1, size[2]],
            kind,
            has_port: one_in(random, 8).is_some(),
            seeks: one_in(random, 3).map(|()| rule(random)),
            avoids: (0..2).filter_map(|_| one_in(random, 8).map(|()| rule(random))).collect(),
            spreads: (0..3).filter(|_| one_in(random, 12).is_some()).collect(),
            shares: one_in(random, 6).map(|()| random.usize(1..3)),
            ..plain
        }
    }
}

fn one_in(random: &mut fastrand::Rng, cases: u32) -> Option<()> {
    (random.u32(..cases) == 0).then_some(())
}
