//! Gives each container one of its candidates: a search in depth, which steps back from dead ends.
//!
//! Its first path is the one that a greedy pass would take, and costs none of the budget.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::board::{Assignment, Board};
use super::supply::Supply;
use crate::scheduler::failed_searches::NoLayout;

/// A gang larger than this is first tried the quick way: once a container has passed over so many nodes, the next starts
/// from its node and goes round to the first.
const LONG_LIST: usize = 200;

/// How a search goes through the layouts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stride {
    /// One role after another, and a count for each node in turn. Like containers are never told apart.
    Counted,
    /// Any role's next container on any node, for rules under which the order matters.
    OneByOne,
}

/// The first assignment to consider next.
#[derive(Clone, Copy)]
struct Cursor {
    /// The role's place in the order.
    turn: usize,
    at: usize,
    /// The most containers to put on that node.
    most: u32,
    /// How many of the role's containers would still fit on the nodes that have been passed.
    passed: u64,
}

impl Cursor {
    fn start_of(turn: usize) -> Self {
        Self { turn, at: 0, most: u32::MAX, passed: 0 }
    }
}

struct Walk<'b, 'r, 'a> {
    board: &'b mut Board<'r, 'a>,
    order: &'b [usize],
    stride: Stride,
    /// Where each of the board's assignments was made.
    path: Vec<Cursor>,
    /// A hash of the assignments that does not depend on their order, and those that have been reached before.
    state: u64,
    seen: FxHashSet<u64>,
    /// The steps since the first dead end.
    spent: Option<usize>,
    /// Whether the first path has gone round a long list of nodes, so that stepping back would miss layouts.
    is_going_round: bool,
    may_go_round: bool,
}

/// Fills the board, or leaves it empty. What it spends comes off `budget`.
pub(super) fn pack(
    board: &mut Board,
    supply: Supply,
    stride: Stride,
    budget: &mut usize,
) -> Result<(), NoLayout> {
    if !board.passes_bounds() {
        return Err(NoLayout::NoRoom);
    }
    let largest_first: Vec<usize> = (0..board.roles().len()).filter(|role| board.left(*role) > 0).collect();
    if !supply.is_now() && closest_to_free(board, &sought_first(board, &largest_first), supply) {
        return Ok(());
    }
    // A role with little room to spare goes first, since the others can step aside.
    let mut tightest_first = largest_first.clone();
    tightest_first.sort_by_key(|role| (board.room_for(*role) / u64::from(board.left(*role))).min(4));
    let smallest_first: Vec<usize> = largest_first.iter().rev().copied().collect();
    let mut orders =
        [tightest_first, largest_first, smallest_first].map(|order| sought_first(board, &order)).to_vec();
    orders.dedup();
    // Half is kept back, so that one hard domain leaves some for the others.
    let share = *budget / 2 / orders.len();
    let is_large = orders[0].iter().map(|role| board.left(*role) as usize).sum::<usize>() > LONG_LIST;
    let round_first = (is_large && stride == Stride::OneByOne).then_some((&orders[0], true));
    for (order, may_go_round) in round_first.into_iter().chain(orders.iter().map(|order| (order, false))) {
        let mut walk = Walk {
            board,
            order,
            stride,
            path: Vec::new(),
            state: 0,
            seen: FxHashSet::default(),
            spent: None,
            is_going_round: false,
            may_go_round,
        };
        let result = walk.run(share);
        *budget = budget.saturating_sub(walk.spent.unwrap_or(0));
        if result.is_err() {
            board.clear();
        }
        if result != Err(NoLayout::GaveUp) {
            return result;
        }
    }
    Err(NoLayout::GaveUp)
}

/// The same order, except that a role comes after one of those that it must join.
fn sought_first(board: &Board, order: &[usize]) -> Vec<usize> {
    let (mut waiting, mut sorted) = (order.to_vec(), Vec::new());
    while !waiting.is_empty() {
        let is_ready = |role: &usize| {
            let role = &board.roles()[*role];
            !role.needs_a_leader() || role.seeks.iter().any(|sought| sorted.contains(sought))
        };
        sorted.push(waiting.remove(waiting.iter().position(is_ready).unwrap_or(0)));
    }
    sorted
}

/// Puts each container where least is lacking for it now, which is where its room should come soonest. Returns
/// whether that has filled the board.
fn closest_to_free(board: &mut Board, order: &[usize], supply: Supply) -> bool {
    for &role in order {
        let ranked = |board: &Board, at: usize| {
            (board.fits(role, at) > 0).then(|| (board.shortfall(role, at, supply), at))
        };
        let mut open: BTreeSet<_> = (0..board.openings(role)).filter_map(|at| ranked(board, at)).collect();
        while board.left(role) > 0 {
            let Some((_, at)) = open.pop_first().filter(|_| !board.is_spent()) else {
                board.clear();
                return false;
            };
            if board.admits(role, at) {
                board.assign(Assignment { role, at, count: 1 });
                open.extend(ranked(board, at));
            }
        }
    }
    true
}

impl Walk<'_, '_, '_> {
    fn run(&mut self, budget: usize) -> Result<(), NoLayout> {
        let is_greedy_enough = matches!(self.order, [only] if self.board.roles()[*only].wide_rules() <= 1);
        let mut from = Cursor::start_of(0);
        while self.order.iter().any(|role| self.board.left(*role) > 0) {
            if self.board.is_spent() {
                return Err(NoLayout::GaveUp);
            }
            let found =
                self.find(from).or_else(|| self.is_going_round.then(|| self.find(Cursor::start_of(0)))?);
            if let Some(next) = found.and_then(|found| self.step(found)) {
                from = next;
                continue;
            }
            if is_greedy_enough {
                return Err(NoLayout::NoRoom);
            } else if self.is_going_round {
                return Err(NoLayout::GaveUp);
            }
            from = self.step_back().ok_or(NoLayout::NoRoom)?;
            if *self.spent.get_or_insert(0) > budget {
                return Err(NoLayout::GaveUp);
            }
        }
        Ok(())
    }

    /// The first assignment from the cursor on that is allowed, with `most` as its count.
    fn find(&mut self, mut from: Cursor) -> Option<Cursor> {
        loop {
            let role = *self.order.get(from.turn)?;
            let left = self.board.left(role);
            let is_hopeless =
                self.stride == Stride::Counted && self.board.room_for(role) - from.passed < left.into();
            if left == 0 || is_hopeless || from.at == self.board.openings(role) {
                from = (self.stride == Stride::OneByOne).then(|| Cursor::start_of(from.turn + 1))?;
                continue;
            }
            self.spend(1);
            let fits = self.board.fits(role, from.at);
            let by_stride = match self.stride {
                Stride::OneByOne => 1,
                Stride::Counted => {
                    self.spent.and_then(|_| self.board.count_on_twin(role, from.at)).unwrap_or(left)
                }
            };
            let most = from.most.min(fits).min(left).min(by_stride);
            if most > 0 && self.board.admits(role, from.at) {
                return Some(Cursor { most, ..from });
            }
            from = Cursor { at: from.at + 1, most: u32::MAX, passed: from.passed + u64::from(fits), ..from };
        }
    }

    /// Makes the assignment, and returns where to look next unless it leads nowhere.
    fn step(&mut self, found: Cursor) -> Option<Cursor> {
        let (role, at) = (self.order[found.turn], found.at);
        let count = self.board.assign(Assignment { role, at, count: found.most });
        self.path.push(Cursor { most: count, ..found });
        self.state = self.state.wrapping_add(hash(role, at));
        self.spend(self.board.step_cost());
        let next = match self.stride {
            Stride::OneByOne if self.may_go_round && at > LONG_LIST && self.spent.is_none() => {
                self.is_going_round = true;
                Cursor { at, ..Cursor::start_of(found.turn) }
            }
            Stride::OneByOne => self.seen.insert(self.state).then(|| Cursor::start_of(0))?,
            Stride::Counted if self.board.left(role) == 0 => Cursor::start_of(found.turn + 1),
            Stride::Counted => {
                let passed = found.passed + u64::from(self.board.fits(role, at));
                Cursor { at: at + 1, most: u32::MAX, passed, ..found }
            }
        };
        self.board.is_hopeful().then_some(next)
    }

    /// Takes the last assignment back, and returns the next one to consider in its place.
    fn step_back(&mut self) -> Option<Cursor> {
        let (last, Assignment { role, at, .. }) = self.path.pop().zip(self.board.take_back())?;
        self.state = self.state.wrapping_sub(hash(role, at));
        Some(Cursor { most: last.most - 1, ..last })
    }

    fn spend(&mut self, steps: usize) {
        self.spent = self.spent.map(|spent| spent + steps);
    }
}

/// Hashes are summed, so each must be well mixed: sums of a linear hash would collide.
fn hash(role: usize, at: usize) -> u64 {
    let mix = |value: u64| (value ^ (value >> 31)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mix(mix(mix(((role as u64) << 32 | at as u64) + 1)))
}
