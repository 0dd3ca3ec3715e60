//! The order in which a colocation's domains are tried.

use std::cmp::Reverse;

use super::colocation::Colocation;
use super::roles::{Candidate, Candidates, LayoutRole};
use super::supply::Supply;
use crate::scheduler::nodes::Tier;

/// How many domains are tried as the last of several, before a preference is given up.
const LAST_DOMAINS_TRIED: usize = 4;

/// One domain's candidates, by role.
#[derive(Default)]
struct Domain(Vec<(usize, Candidate)>);

/// The candidates of a colocation's roles, sorted into its domains.
pub(super) struct DomainChoice<'a> {
    colocation: &'a Colocation,
    /// The last entry has the nodes that are in no domain.
    domains: Vec<Domain>,
    /// By role, how many containers must be placed, and how many there will be in the end.
    counts: Vec<u32>,
    hoped: Vec<u32>,
    /// The role that needs most, by which a domain's room is measured.
    main_role: usize,
    /// Whether the only role is a master, whose workers are yet to be asked for.
    is_open_ended: bool,
    supply: Supply<'a>,
}

impl Domain {
    /// The highest tier that `count` containers of the role would reach. Candidates come in the order of their tiers.
    fn tier_for(&self, role: usize, count: u32) -> Tier {
        let (mut left, mut highest) = (count, 0);
        for (_, node) in self.0.iter().filter(|(own, _)| *own == role) {
            if left > 0 {
                (left, highest) = (left.saturating_sub(node.fits), highest.max(node.tier));
            }
        }
        highest
    }

    /// By role, how many containers `fits` says that the domain holds.
    fn room(&self, fits: fn(&Candidate) -> u32) -> impl Iterator<Item = (usize, u64)> {
        let roles = self.0.chunk_by(|(one, _), (other, _)| one == other);
        roles.map(move |nodes| (nodes[0].0, nodes.iter().map(|(_, node)| u64::from(fits(node))).sum()))
    }

    /// How many of the `wanted` containers it holds, if no role takes another's room.
    fn holds(&self, wanted: &[u32], fits: fn(&Candidate) -> u32) -> u64 {
        self.room(fits).map(|(role, room)| room.min(wanted[role].into())).sum()
    }

    fn take_from(&self, wanted: &mut [u32]) {
        for (role, room) in self.room(|node| node.fits) {
            wanted[role] -= room.min(wanted[role].into()) as u32;
        }
    }
}

fn total(counts: &[u32]) -> u64 {
    counts.iter().copied().map(u64::from).sum()
}

impl<'a> DomainChoice<'a> {
    pub fn new(
        colocation: &'a Colocation,
        roles: &[LayoutRole],
        counts: &[u32],
        candidates: &Candidates,
        supply: Supply<'a>,
    ) -> Self {
        let outside = colocation.domains.values.len();
        let mut domains: Vec<Domain> = (0..=outside).map(|_| Domain::default()).collect();
        let (mut own, mut hoped) = (vec![0; roles.len()], vec![0; roles.len()]);
        for &role in &colocation.roles {
            (own[role], hoped[role]) = (counts[role], roles[role].hoped);
            for candidate in candidates[role].iter() {
                domains[colocation.domains.of(candidate.node).unwrap_or(outside)].0.push((role, *candidate));
            }
        }
        let main_role =
            colocation.roles.iter().copied().max_by_key(|role| (roles[*role].need(), Reverse(*role)));
        let is_open_ended = colocation.roles.iter().all(|role| roles[*role].ask.spec.is_master);
        Self {
            colocation,
            domains,
            counts: own,
            hoped,
            main_role: main_role.unwrap_or(0),
            is_open_ended,
            supply,
        }
    }

    /// The sets of domains to try, in order. With `is_lenient`, a preference may take several, and in the end all.
    pub fn options(&self, is_lenient: bool) -> Vec<Vec<usize>> {
        let in_use: Vec<usize> = self.colocation.in_use.iter().copied().collect();
        let is_lenient = is_lenient && !self.colocation.is_required;
        let mut options: Vec<Vec<usize>> = Vec::new();
        if !in_use.is_empty() {
            options.extend((total(&self.lacking_in(&in_use, &self.counts)) == 0).then(|| in_use.clone()));
            if !is_lenient {
                return options;
            }
        }
        let with = |taken: &[usize], last: usize| [taken, &[last]].concat();
        let most = if is_lenient { LAST_DOMAINS_TRIED } else { usize::MAX };
        options.extend(self.completing(&in_use).take(most).map(|last| with(&in_use, last)));
        if is_lenient {
            let (all, fewest) = self.largest_first(&in_use);
            let but_last = &all[..fewest.saturating_sub(1)];
            options.extend(self.completing(but_last).take(most).map(|last| with(but_last, last)));
            options.push(all);
        }
        options
    }

    /// The candidates that are left if the colocation keeps to these domains, which are filled in this order.
    pub fn narrow(&self, candidates: &Candidates, domains: &[usize]) -> Candidates {
        let mut kept: Vec<Vec<Candidate>> = vec![Vec::new(); candidates.len()];
        for (role, candidate) in domains.iter().flat_map(|domain| &self.domains[*domain].0) {
            kept[*role].push(*candidate);
        }
        let is_own = |role: usize| self.colocation.roles.contains(&role);
        kept.into_iter()
            .enumerate()
            .map(|(role, kept)| if is_own(role) { kept.into() } else { candidates[role].clone() })
            .collect()
    }

    /// The domain that is closest to holding the colocation now, of those that could hold most of it in the end.
    pub fn closest(&self) -> Option<usize> {
        let holds = |at: usize, fits| self.domains[at].holds(&self.counts, fits);
        let inside = (0..self.domains.len() - 1).filter(|at| !self.domains[*at].0.is_empty());
        inside.min_by_key(|at| Reverse((holds(*at, |node| node.fits), holds(*at, |node| node.fits_now))))
    }

    /// Those of the `wanted` containers that these domains do not hold.
    fn lacking_in(&self, domains: &[usize], wanted: &[u32]) -> Vec<u32> {
        let mut lacking = wanted.to_vec();
        domains.iter().for_each(|domain| self.domains[*domain].take_from(&mut lacking));
        lacking
    }

    /// The domains that hold what those that are `taken` do not. For a grant the tightest comes first, so that
    /// whole domains stay whole, unless that would strand devices or a master's workers. For room that has yet to
    /// come free, the one with most free already does.
    fn completing(&self, taken: &[usize]) -> impl Iterator<Item = usize> + use<> {
        let [lacking, hoped] = [&self.counts, &self.hoped].map(|wanted| self.lacking_in(taken, wanted));
        let (needed, mut is_open) = (total(&lacking), vec![true; self.domains.len()]);
        taken.iter().for_each(|domain| is_open[*domain] = false);
        let completes =
            |at: &usize| is_open[*at] && self.domains[*at].holds(&lacking, |node| node.fits) == needed;
        let mut found: Vec<usize> = (0..self.domains.len() - 1).filter(completes).collect();
        found.sort_by_cached_key(|at| {
            let domain = &self.domains[*at];
            let wanted = if self.supply.is_now() { &hoped } else { &lacking };
            let merit = domain.0.iter().map(|(_, node)| node.merit).max().filter(|_| self.supply.is_now());
            let room = || domain.room(|node| node.fits);
            let of_main_role = room().find(|(role, _)| *role == self.main_role).map(|(_, room)| room);
            let of_all: u64 = room().map(|(_, room)| room).sum();
            let roomiest = self.is_open_ended.then_some(Reverse(of_all));
            let tier = domain.tier_for(self.main_role, wanted[self.main_role]);
            (
                Reverse(merit),
                Reverse(domain.holds(wanted, |node| node.fits_now)),
                roomiest,
                tier,
                of_main_role,
                of_all,
            )
        });
        found.into_iter()
    }

    /// Every domain: those in use, the others from the largest down, and the nodes in none. With how many of the
    /// first are enough.
    fn largest_first(&self, in_use: &[usize]) -> (Vec<usize>, usize) {
        let outside = self.domains.len() - 1;
        let mut others: Vec<usize> = (0..outside).filter(|at| !self.colocation.in_use.contains(at)).collect();
        others.sort_by_cached_key(|at| Reverse(self.domains[*at].holds(&self.hoped, |node| node.fits)));
        let mut lacking = self.lacking_in(in_use, &self.counts);
        let needed = others.iter().take_while(|at| {
            let is_needed = total(&lacking) > 0;
            self.domains[**at].take_from(&mut lacking);
            is_needed
        });
        let fewest = in_use.len() + needed.count();
        ([in_use, &others, &[outside]].concat(), fewest)
    }
}
