//! A layout in the making: the room that is left on each node, and a bound on what each role can still place.

use rustc_hash::FxHashMap;

use super::roles::{Candidates, LayoutRole};
use super::supply::Supply;
use crate::scheduler::ids::NodeId;
use crate::scheduler::meter::Steps;
use crate::scheduler::nodes::{Node, Nodes};
use crate::scheduler::resources::{NOTHING, Resources, Share};
use crate::scheduler::spec::PodConstraints;

/// So many containers of a role, on the candidate at this place in its list.
#[derive(Clone, Copy, Debug)]
pub(super) struct Assignment {
    pub role: usize,
    pub at: usize,
    pub count: u32,
}

struct Bin {
    node: NodeId,
    room: Resources,
    /// The roles that may use the node, each with its place in that role's list.
    users: Vec<(usize, usize)>,
}

/// One role's view of one node.
struct Opening {
    bin: usize,
    /// How many more containers the role's own rules allow there.
    limit: u32,
    fits: u32,
}

#[derive(Default)]
struct Stock {
    openings: Vec<Opening>,
    /// How many containers have yet to be placed, and how many would fit if no other role took any room.
    left: u32,
    fits: u64,
}

pub(super) struct Board<'r, 'a> {
    nodes: &'a Nodes,
    roles: &'r mut [LayoutRole<'a>],
    bins: Vec<Bin>,
    stocks: Vec<Stock>,
    /// The roles that heed more than room, and so must hear of each container.
    attentive: Vec<usize>,
    assigned: Vec<Assignment>,
    /// Where the meter stands when the search must give up.
    end: Steps,
}

impl<'r, 'a> Board<'r, 'a> {
    pub fn new(
        nodes: &'a Nodes,
        roles: &'r mut [LayoutRole<'a>],
        counts: &[u32],
        candidates: &Candidates,
        supply: Supply,
        end: Steps,
    ) -> Self {
        let attentive: Vec<usize> =
            (0..roles.len()).filter(|role| counts[*role] > 0 && !roles[*role].is_plain()).collect();
        // With a node for every container of the gang, a role cannot be crowded out.
        let size: usize = counts.iter().map(|count| *count as usize).sum();
        let enough = if supply.is_now() && attentive.is_empty() { size } else { usize::MAX };
        let (mut bins, mut stocks, mut ids) = (Vec::<Bin>::new(), Vec::new(), FxHashMap::default());
        for (role, &left) in counts.iter().enumerate() {
            let mut stock = Stock { left, ..Stock::default() };
            for (at, candidate) in candidates[role].iter().take(if left > 0 { enough } else { 0 }).enumerate()
            {
                let node = candidate.node;
                let bin = *ids.entry(node).or_insert_with(|| {
                    bins.push(Bin { node, room: supply.room(node, &nodes[node]), users: Vec::new() });
                    bins.len() - 1
                });
                bins[bin].users.push((role, at));
                stock.openings.push(Opening { bin, limit: candidate.limit, fits: candidate.fits });
                stock.fits += u64::from(candidate.fits);
            }
            stocks.push(stock);
        }
        Self { nodes, roles, bins, stocks, attentive, assigned: Vec::new(), end }
    }

    pub fn roles(&self) -> &[LayoutRole<'a>] {
        self.roles
    }

    pub fn left(&self, role: usize) -> u32 {
        self.stocks[role].left
    }

    pub fn room_for(&self, role: usize) -> u64 {
        self.stocks[role].fits
    }

    pub fn openings(&self, role: usize) -> usize {
        self.stocks[role].openings.len()
    }

    pub fn fits(&self, role: usize, at: usize) -> u32 {
        self.stocks[role].openings[at].fits
    }

    pub fn node(&self, role: usize, at: usize) -> NodeId {
        self.bin(role, at).node
    }

    pub fn assigned(&self) -> &[Assignment] {
        &self.assigned
    }

    /// What one assignment costs, in the units of a search's budget.
    pub fn step_cost(&self) -> usize {
        self.stocks.len() + self.attentive.len()
    }

    pub fn is_spent(&self) -> bool {
        self.roles[0].view.steps() >= self.end
    }

    pub fn admits(&self, role: usize, at: usize) -> bool {
        self.roles[role].is_plain() || self.roles[role].admits(self.node(role, at))
    }

    /// Whether each role, taken by itself, still has room for what is left of it.
    pub fn is_hopeful(&self) -> bool {
        self.stocks.iter().all(|stock| stock.fits >= stock.left.into())
    }

    /// Whether counting alone leaves it open that there is a layout, on a board with nothing assigned.
    pub fn passes_bounds(&self) -> bool {
        let (mut need, mut room) = (Resources::default(), Resources::default());
        self.roles.iter().zip(&self.stocks).for_each(|(role, stock)| need += &role.request.times(stock.left));
        self.bins.iter().for_each(|bin| room += &bin.room.plus(&NOTHING.less(&bin.room)));
        self.is_hopeful()
            && need.fits_in(&room)
            && self.attentive.iter().all(|role| self.rules_leave_enough(*role))
    }

    /// How much of the role's next container the node lacks at this moment, were it to have that too.
    pub fn shortfall(&self, role: usize, at: usize, supply: Supply) -> Share {
        let (Bin { node: id, room, .. }, request) = (self.bin(role, at), self.roles[role].request);
        let node = &self.nodes[*id];
        supply.room(*id, node).less(room).plus(request).less(&node.available()).share_of(request)
    }

    /// If this node was just like the one before it in the role's list, what the role has put on that one. To put
    /// more here would only be a layout that has been tried, with the two swapped.
    pub fn count_on_twin(&self, role: usize, at: usize) -> Option<u32> {
        let (before, own) =
            (self.bin(role, at.checked_sub(1).filter(|_| self.attentive.is_empty())?), self.bin(role, at));
        let count = self
            .assigned
            .last()
            .filter(|last| last.role == role && last.at + 1 == at)
            .map_or(0, |last| last.count);
        let has_same_users =
            before.users.iter().map(|(role, _)| role).eq(own.users.iter().map(|(role, _)| role));
        (has_same_users && before.room.plus(&self.roles[role].request.times(count)) == own.room)
            .then_some(count)
    }

    /// Places up to `count` containers where at least one is allowed, and returns how many.
    pub fn assign(&mut self, Assignment { role, at, count }: Assignment) -> u32 {
        let mut placed = if self.attentive.is_empty() { count } else { 0 };
        while placed < count && (placed == 0 || self.admits(role, at)) {
            self.suppose(role, at, true);
            placed += 1;
        }
        let assignment = Assignment { role, at, count: placed };
        self.post(assignment, true);
        self.assigned.push(assignment);
        placed
    }

    pub fn take_back(&mut self) -> Option<Assignment> {
        let last = self.assigned.pop()?;
        self.post(last, false);
        if !self.attentive.is_empty() {
            (0..last.count).for_each(|_| self.suppose(last.role, last.at, false));
        }
        Some(last)
    }

    pub fn clear(&mut self) {
        while self.take_back().is_some() {}
    }

    fn bin(&self, role: usize, at: usize) -> &Bin {
        &self.bins[self.stocks[role].openings[at].bin]
    }

    fn suppose(&mut self, role: usize, at: usize, is_added: bool) {
        let (ask, node) = (self.roles[role].id, &self.nodes[self.node(role, at)]);
        self.attentive.iter().for_each(|other| self.roles[*other].suppose(ask, node, is_added));
    }

    fn post(&mut self, Assignment { role, at, count }: Assignment, is_added: bool) {
        let change = |amount: u32| if is_added { amount - count } else { amount + count };
        let stock = &mut self.stocks[role];
        stock.left = change(stock.left);
        stock.openings[at].limit = change(stock.openings[at].limit);
        let Bin { room, users, .. } = &mut self.bins[stock.openings[at].bin];
        room.adjust(&self.roles[role].request.times(count), !is_added);
        for &(user, at) in users.iter() {
            let Stock { openings, fits, .. } = &mut self.stocks[user];
            let now = self.roles[user].request.count_in(room, &NOTHING).min(openings[at].limit);
            *fits = *fits + u64::from(now) - u64::from(std::mem::replace(&mut openings[at].fits, now));
        }
    }

    fn rules_leave_enough(&self, role: usize) -> bool {
        let Some(around) = self.roles[role].neighbourhood().filter(|_| self.left(role) > 1) else {
            return true;
        };
        let openings = self.stocks[role].openings.iter();
        let room: Vec<(&Node, u32)> =
            openings.map(|each| (&self.nodes[self.bins[each.bin].node], each.fits)).collect();
        let others = self.roles.iter().enumerate().filter(|(other, _)| *other != role);
        let others: Vec<&PodConstraints> = others.filter_map(|(_, other)| other.pod).collect();
        around.most_admitted(&room, &others) >= self.left(role).into()
    }
}
