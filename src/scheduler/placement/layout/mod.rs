//! The search for a *layout*: a node for every container of a grant.
//!
//! It lists each role's `Candidate` nodes, chooses a domain for each `Colocation`, and packs the roles into what
//! is left. A failure at any step goes back to the one before. The search only reads the ledger, so the same one
//! serves a grant, a hold, a preemption and the question of whether a gang could ever fit: they differ in their
//! [`Supply`].

mod board;
mod colocation;
mod domains;
mod fit;
mod packing;
mod roles;
mod supply;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use self::board::Board;
pub use self::colocation::must_choose_domain;
use self::colocation::{Colocation, open_rules};
use self::domains::DomainChoice;
pub use self::fit::DomainFit;
use self::packing::Stride;
use self::roles::{Candidate, Candidates, LayoutRole};
pub use self::supply::Supply;
use super::search::Confine;
use crate::scheduler::failed_searches::NoLayout;
use crate::scheduler::ids::{AskId, NodeId};
use crate::scheduler::meter::{STEPS_PER_MILLI, Steps};
use crate::scheduler::view::View;

/// How many steps a search may take after its first dead end. A step looks at one node or moves one role.
const BUDGET: usize = 400_000;
/// How many of the meter's steps a search may take in all or, if that is more, for each container.
const MAX_STEPS: Steps = 60 * STEPS_PER_MILLI;
const STEPS_PER_CONTAINER: Steps = 200;

/// A gang of so few containers has more, since stepping back can still find its layout.
const FEW_CONTAINERS: Steps = 32;
const MAX_STEPS_FOR_FEW: Steps = 200 * STEPS_PER_MILLI;
/// Each role is judged by every role's terms about other pods. Past so many such pairs, no search is made.
const MAX_PAIRS: usize = 250_000;
/// How many candidates all the roles may have together.
const MAX_CANDIDATES: usize = 300_000;
/// How many more nodes are compared than there are containers, where only the roomiest matter.
const EXTRA_CANDIDATES: usize = 7;

#[derive(Debug)]
pub struct Layout {
    /// A node for each container, in an order in which each is allowed beside those before it.
    pub places: Vec<(AskId, NodeId)>,
    /// The domains that it uses, wherever those matter.
    pub confines: Vec<Confine>,
}

/// So many containers of a role on a node.
type Assigned = Vec<(usize, NodeId, u32)>;

/// One try at the whole grant. The first asks for all that is wished, and the last for only what is required.
struct LayoutAttempt {
    /// By role, how many containers to place.
    counts: Vec<u32>,
    colocations: Vec<Colocation>,
    /// Whether a preference may take several domains.
    is_lenient: bool,
    stride: Stride,
}

pub struct LayoutSearch<'a> {
    view: View<'a>,
    supply: Supply<'a>,
    roles: Vec<LayoutRole<'a>>,
    colocations: Vec<Colocation>,
    budget: usize,
    /// Where the meter stands when the search must give up.
    end: Steps,
    /// Whether something has been left untried, so that a failure proves nothing.
    has_given_up: bool,
}

impl<'a> LayoutSearch<'a> {
    /// A search for the ask's next grant.
    pub fn new(view: View<'a>, id: AskId, supply: Supply<'a>) -> Self {
        let mut asks = asks_to_lay_out(view, id);
        let containers: Steps = asks.iter().map(|(_, count)| Steps::from(*count)).sum();
        let pods = asks.iter().filter_map(|(ask, _)| view.backlog.ask(*ask).spec.constraints.as_ref());
        let terms: usize = pods.map(|pod| pod.affinity().len() + pod.anti_affinity().len()).sum();
        let most = if containers <= FEW_CONTAINERS { MAX_STEPS_FOR_FEW } else { MAX_STEPS };
        let mut end = view.steps() + most.max(STEPS_PER_CONTAINER * containers);
        if asks.len() * terms > MAX_PAIRS {
            asks.truncate(1);
            end = 0;
        }
        let roles = LayoutRole::all(view, &asks, supply);
        let mut colocations = Colocation::all(view, &roles);
        colocations.retain(|colocation| colocation.is_required || supply.is_now());
        Self { view, supply, roles, colocations, budget: 0, end, has_given_up: false }
    }

    /// Whether a layout for the ask's next grant has domains to choose.
    pub fn is_about_domains(view: View, id: AskId) -> bool {
        view.backlog.members(id).iter().any(|member| {
            let pod = view.backlog.ask(member.ask).spec.constraints.as_ref();
            must_choose_domain(view, member.ask)
                || (view.backlog.ask(id).is_gang() && pod.is_some_and(|pod| !pod.affinity().is_empty()))
        })
    }

    /// Whether some member's affinity is for pods that neither run nor are part of the grant.
    pub fn lacks_company(&self) -> bool {
        !self.is_spent()
            && self.roles.iter().any(|role| role.count > 0 && role.needs_a_leader() && role.seeks.is_empty())
    }

    pub fn run(mut self) -> Result<Layout, NoLayout> {
        let (candidates, is_complete) = self.candidates();
        self.search(&candidates).map_err(|why| if is_complete { why } else { NoLayout::GaveUp })
    }

    /// Up to `most` layouts, the best first, each in another domain.
    pub fn alternatives(mut self, most: usize) -> Vec<Layout> {
        let ((mut candidates, _), mut layouts) = (self.candidates(), Vec::new());
        while layouts.len() < most
            && let Ok(layout) = self.search(&candidates)
        {
            let used = layout.confines.first().cloned();
            layouts.push(layout);
            let Some(Confine { asks, key, values }) = used else { break };
            let is_new = |node: &Candidate| {
                !values.contains(&key.value_on(&self.view.ledger.nodes()[node.node]).cloned())
            };
            candidates = keep(&candidates, |role, node| !asks.contains(&self.roles[role].id) || is_new(node));
        }
        layouts
    }

    fn is_spent(&self) -> bool {
        self.view.steps() >= self.end
    }

    /// Each role's candidates, and whether those are all that matter.
    fn candidates(&self) -> (Candidates, bool) {
        let size: usize = self.roles.iter().map(|role| role.count as usize).sum();
        let is_indifferent = self.colocations.is_empty() && self.roles.iter().all(LayoutRole::is_indifferent);
        let enough = if is_indifferent { size + EXTRA_CANDIDATES } else { usize::MAX };
        let most = enough.min(MAX_CANDIDATES / self.roles.len()).max(1);
        let candidates: Candidates = self.candidates_of_roles(most);
        let is_complete =
            !self.is_spent() && (most == enough || candidates.iter().all(|nodes| nodes.len() < most));
        (self.without_dead_ends(candidates), is_complete)
    }

    /// Once one role has no node at all, the rest are not looked for, unless the closest domain is of interest.
    fn candidates_of_roles(&self, most: usize) -> Candidates {
        let mut is_hopeless = false;
        let of_role = |role: &LayoutRole| {
            let nodes =
                if is_hopeless || self.is_spent() { [].into() } else { role.candidates(self.supply, most) };
            is_hopeless |= nodes.is_empty() && role.count > 0 && self.colocations.is_empty();
            nodes
        };
        self.roles.iter().map(of_role).collect()
    }

    /// Leaves out each required domain in which a role that is to follow could never start.
    fn without_dead_ends(&self, mut candidates: Candidates) -> Candidates {
        for Colocation { domains, roles, .. } in self.colocations.iter().filter(|each| each.is_required) {
            for follower in roles.iter().map(|role| &self.roles[*role]).filter(|role| role.count == 0) {
                let mut room: Vec<u32> = vec![0; domains.values.len()];
                for (domain, fits) in
                    follower.possible_room().filter_map(|(node, fits)| Some((domains.of(node)?, fits)))
                {
                    room[domain] = room[domain].saturating_add(fits);
                }
                let hosts: BTreeSet<usize> =
                    (0..room.len()).filter(|at| room[*at] >= follower.ask.together.max(1)).collect();
                let is_host =
                    |node: &Candidate| domains.of(node.node).is_some_and(|domain| hosts.contains(&domain));
                candidates = keep(&candidates, |role, node| {
                    hosts.is_empty() || !roles.contains(&role) || is_host(node)
                });
            }
        }
        candidates
    }

    fn search(&mut self, candidates: &Candidates) -> Result<Layout, NoLayout> {
        let has_last_resorts = self.supply.is_now()
            && candidates.iter().flat_map(|nodes| nodes.iter()).any(|node| !node.is_favoured);
        let favoured = has_last_resorts.then(|| keep(candidates, |_, node| node.is_favoured));
        let attempts = self.attempts();
        for candidates in favoured.iter().chain([candidates]) {
            for attempt in &attempts {
                if self.is_spent() {
                    return Err(NoLayout::GaveUp);
                }
                self.budget = BUDGET;
                self.has_given_up = false;
                if let Some(assigned) = self.choose_domains(attempt, 0, candidates) {
                    return Ok(self.layout(attempt, assigned));
                }
            }
        }
        Err(if self.has_given_up { NoLayout::GaveUp } else { NoLayout::NoRoom })
    }

    fn attempts(&self) -> Vec<LayoutAttempt> {
        let [floors, hoped]: [Vec<u32>; 2] = [
            self.roles.iter().map(|role| role.count).collect(),
            self.roles.iter().map(|role| role.hoped).collect(),
        ];
        let stride = if self.roles.iter().any(LayoutRole::depends_on_order) {
            Stride::OneByOne
        } else {
            Stride::Counted
        };
        let attempt = |counts: &Vec<u32>, is_lenient: bool| {
            let mut colocations = self.colocations.clone();
            colocations.retain(|each| each.roles.iter().any(|role| counts[*role] > 0));
            // The widest scope is settled first and, within one, the smallest domain.
            colocations.sort_by_key(|each| {
                (
                    is_lenient && !each.is_required,
                    Reverse(each.roles.len()),
                    Reverse(each.domains.values.len()),
                )
            });
            LayoutAttempt { counts: counts.clone(), colocations, is_lenient, stride }
        };
        let looks_ahead = self.supply.is_now()
            && hoped != floors
            && self.colocations.iter().any(|each| each.in_use.is_empty());
        let mut attempts = Vec::from_iter(looks_ahead.then(|| attempt(&hoped, false)));
        attempts.push(attempt(&floors, false));
        attempts
            .extend(self.colocations.iter().any(|each| !each.is_required).then(|| attempt(&floors, true)));
        // Where several pods could meet an affinity, a role may follow them into several domains.
        let has_choice = |role: &LayoutRole| {
            !role.seeks.is_empty() && role.neighbourhood().is_some_and(|around| !around.lacks_company())
        };
        if self.colocations.iter().any(|each| each.is_a_guess) || self.roles.iter().any(has_choice) {
            let mut last = LayoutAttempt { stride: Stride::OneByOne, ..attempt(&floors, true) };
            last.colocations.retain(|each| !each.is_a_guess);
            attempts.push(last);
        }
        attempts
    }

    /// Tries the domains of each colocation from `next` on, and packs the roles once all have one.
    fn choose_domains(
        &mut self,
        attempt: &LayoutAttempt,
        next: usize,
        candidates: &Candidates,
    ) -> Option<Assigned> {
        let Some(colocation) = attempt.colocations.get(next) else { return self.finish(attempt, candidates) };
        let choice = DomainChoice::new(colocation, &self.roles, &attempt.counts, candidates, self.supply);
        let weighed: usize = colocation.roles.iter().map(|role| candidates[*role].len()).sum();
        for domains in choice.options(attempt.is_lenient) {
            // The first colocation's domains are all given a greedy pass, so an easy one is never missed.
            if (self.budget == 0 && next > 0) || self.is_spent() {
                self.has_given_up = true;
                return None;
            }
            let narrowed = choice.narrow(candidates, &domains);
            if self.settled_roles_fit(attempt, next, &narrowed)
                && let Some(assigned) = self.choose_domains(attempt, next + 1, &narrowed)
            {
                return Some(assigned);
            }
        }
        self.budget = self.budget.saturating_sub(weighed + colocation.domains.values.len());
        None
    }

    /// Whether the roles whose last colocation has just been settled fit, so that a clash between two is not
    /// found only after every later choice has been tried.
    fn settled_roles_fit(&mut self, attempt: &LayoutAttempt, last: usize, candidates: &Candidates) -> bool {
        let (settled, open) = attempt.colocations.split_at(last + 1);
        let is_in = |colocations: &[Colocation], role: usize| {
            colocations.iter().any(|each| each.roles.contains(&role))
        };
        let stand_alone = self.roles.iter().all(|role| role.seeks.is_empty() && !role.depends_on_order());
        let counts = attempt.counts.iter().enumerate();
        let counts: Vec<u32> = counts
            .map(|(role, count)| if is_in(settled, role) && !is_in(open, role) { *count } else { 0 })
            .collect();
        open.is_empty() || !stand_alone || self.pack(&counts, attempt.stride, candidates).is_some()
    }

    /// Packs the attempt's containers. If that was a look ahead, the grant's own take some of the nodes that it found.
    fn finish(&mut self, attempt: &LayoutAttempt, candidates: &Candidates) -> Option<Assigned> {
        let assigned = self.pack(&attempt.counts, attempt.stride, candidates)?;
        let floors: Vec<u32> = self.roles.iter().map(|role| role.count).collect();
        if floors == attempt.counts {
            return Some(assigned);
        }
        let found: FxHashSet<(usize, NodeId)> =
            assigned.into_iter().map(|(role, node, _)| (role, node)).collect();
        self.pack(&floors, attempt.stride, &keep(candidates, |role, node| found.contains(&(role, node.node))))
    }

    fn pack(&mut self, counts: &[u32], stride: Stride, candidates: &Candidates) -> Option<Assigned> {
        let mut board =
            Board::new(self.view.ledger.nodes(), &mut self.roles, counts, candidates, self.supply, self.end);
        let (before, packed) =
            (self.budget, packing::pack(&mut board, self.supply, stride, &mut self.budget));
        self.view.ledger.spend(
            before - self.budget + (0..counts.len()).map(|role| 1 + board.openings(role)).sum::<usize>(),
        );
        if let Err(why) = packed {
            self.has_given_up |= why == NoLayout::GaveUp;
            self.budget =
                self.budget.saturating_sub((0..counts.len()).map(|role| 1 + board.openings(role)).sum());
            return None;
        }
        let assigned = board
            .assigned()
            .iter()
            .map(|each| (each.role, board.node(each.role, each.at), each.count))
            .collect();
        board.clear();
        Some(assigned)
    }

    fn layout(&self, attempt: &LayoutAttempt, assigned: Assigned) -> Layout {
        let confine = |Colocation { key, roles, .. }: &Colocation| {
            let own = assigned.iter().filter(|(role, ..)| roles.contains(role));
            let values: BTreeSet<_> =
                own.map(|(_, node, _)| key.value_on(&self.view.ledger.nodes()[*node]).cloned()).collect();
            let asks = roles.iter().map(|role| self.roles[*role].id).collect();
            (!values.is_empty()).then(|| Confine { asks, key: key.clone(), values })
        };
        let places = assigned.iter().flat_map(|&(role, node, count)| {
            std::iter::repeat_n((self.roles[role].id, node), count as usize)
        });
        Layout {
            places: places.collect(),
            confines: attempt.colocations.iter().filter_map(confine).collect(),
        }
    }
}

/// The members of the ask's next grant, and with a count of 0 the asks that must follow them into their domain.
fn asks_to_lay_out(view: View, id: AskId) -> Vec<(AskId, u32)> {
    let backlog = view.backlog;
    let mut asks: Vec<(AskId, u32)> =
        backlog.members(id).iter().map(|member| (member.ask, member.count)).collect();
    let rules: FxHashSet<_> = asks.iter().flat_map(|(ask, _)| open_rules(view, *ask)).collect();
    if !rules.is_empty() {
        let members: FxHashSet<AskId> = asks.iter().map(|(ask, _)| *ask).collect();
        let follows = |other: &AskId| {
            let ask = backlog.ask(*other);
            !members.contains(other)
                && ask.wanted.max(ask.expected) > 0
                && ask.spec.topology.iter().any(|rule| rules.contains(rule))
        };
        asks.extend(backlog.with_topology(backlog.ask(id).application).filter(follows).map(|ask| (ask, 0)));
    }
    asks
}

fn keep(candidates: &Candidates, is_kept: impl Fn(usize, &Candidate) -> bool) -> Candidates {
    let of_role = |(role, nodes): (usize, &std::rc::Rc<[Candidate]>)| {
        nodes.iter().filter(|node| is_kept(role, node)).copied().collect()
    };
    candidates.iter().enumerate().map(of_role).collect()
}
