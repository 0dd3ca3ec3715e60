//! How far the best domain is from holding a grant, for the reason that it waits.

use rustc_hash::FxHashMap;

use super::LayoutSearch;
use super::domains::DomainChoice;
use super::roles::Candidates;
use super::supply::Supply;
use crate::scheduler::ids::{Name, NodeId};
use crate::scheduler::nodes::DomainKey;
use crate::scheduler::resources::{NOTHING, Resources};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DomainFit {
    pub label: Name,
    pub value: Name,
    /// How many containers it has no room for, and what they need together.
    pub containers: u32,
    pub amount: Resources,
}

impl LayoutSearch<'_> {
    /// Of the domains that the grant must choose among, the one that comes closest to holding it in `measured`.
    /// If it has several to choose, this is about the one where most is lacking.
    pub fn closest_domain(&self, measured: Supply) -> Option<DomainFit> {
        let mut required = self.colocations.iter().filter(|each| each.is_required).peekable();
        required.peek().filter(|_| !self.is_spent())?;
        let ((candidates, _), counts) =
            (self.candidates(), self.roles.iter().map(|role| role.count).collect::<Vec<u32>>());
        let fits = required.filter_map(|colocation| {
            let choice = DomainChoice::new(colocation, &self.roles, &counts, &candidates, self.supply);
            let domain = choice.closest()?;
            let (containers, amount) = self.left_over(
                colocation.roles.iter().copied(),
                &choice.narrow(&candidates, &[domain]),
                measured,
            );
            let label = match &colocation.key {
                DomainKey::Label(label) => label.clone(),
                DomainKey::Rack => self.view.ledger.config().rack_label.clone(),
            };
            Some(DomainFit { label, value: colocation.domains.values[domain].clone(), containers, amount })
        });
        fits.max_by_key(|fit| fit.containers)
    }

    /// What a first fit of these roles leaves without a node.
    fn left_over(
        &self,
        roles: impl Iterator<Item = usize>,
        candidates: &Candidates,
        supply: Supply,
    ) -> (u32, Resources) {
        let (mut rooms, mut containers, mut amount) =
            (FxHashMap::<NodeId, Resources>::default(), 0, Resources::default());
        for at in roles {
            let (request, mut left) = (self.roles[at].request, self.roles[at].count);
            for each in candidates[at].iter() {
                let room = rooms
                    .entry(each.node)
                    .or_insert_with(|| supply.room(each.node, &self.view.ledger.nodes()[each.node]));
                let count = request.count_in(room, &NOTHING).min(each.limit).min(left);
                *room -= &request.times(count);
                left -= count;
            }
            containers += left;
            amount += &request.times(left);
        }
        (containers, amount)
    }
}
