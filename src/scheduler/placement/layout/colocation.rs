//! Which roles must share a domain: by a topology rule, by `relax: Rack`, or by their affinity to each other.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::roles::LayoutRole;
use crate::scheduler::ids::AskId;
use crate::scheduler::nodes::{DomainId, DomainKey, Domains};
use crate::scheduler::spec::TopologyRule;
use crate::scheduler::view::View;

#[derive(Clone, Debug)]
pub(super) struct Colocation {
    pub key: DomainKey,
    pub domains: Arc<Domains>,
    pub roles: BTreeSet<usize>,
    pub is_required: bool,
    /// For a preference, the domains in which containers of its scope already run.
    pub in_use: BTreeSet<DomainId>,
    /// Whether it is drawn from an affinity, and some layout might meet that affinity without it.
    pub is_a_guess: bool,
}

/// Whether the ask's next container has a domain to choose.
pub fn must_choose_domain(view: View, id: AskId) -> bool {
    open_rules(view, id).next().is_some() || must_choose_rack(view, id)
}

/// The ask's rules, but for those that its fellows have settled by where they run.
pub(super) fn open_rules<'a>(view: View<'a>, id: AskId) -> impl Iterator<Item = &'a TopologyRule> {
    let ask = view.backlog.ask(id);
    ask.spec
        .topology
        .iter()
        .filter(move |rule| !rule.is_required || view.ledger.domain_in_use(ask.application, rule).is_none())
}

fn must_choose_rack(view: View, id: AskId) -> bool {
    view.backlog.ask(id).spec.locality.wants_any_one_rack() && view.ledger.tally(id).racks.is_empty()
}

impl Colocation {
    pub fn all(view: View, roles: &[LayoutRole]) -> Vec<Self> {
        let mut all = Self::of_topology(view, roles);
        for (at, _) in roles.iter().enumerate().filter(|(_, role)| must_choose_rack(view, role.id)) {
            all.push(Self::required(view, DomainKey::Rack, [at].into()));
        }
        all.extend(Self::of_affinity(view, roles));
        all
    }

    fn required(view: View, key: DomainKey, roles: BTreeSet<usize>) -> Self {
        let domains = view.ledger.nodes().domains(&key);
        Self { key, domains, roles, is_required: true, in_use: BTreeSet::new(), is_a_guess: false }
    }

    fn of_topology(view: View, roles: &[LayoutRole]) -> Vec<Self> {
        let mut all: Vec<(&TopologyRule, Self)> = Vec::new();
        for (at, role) in roles.iter().enumerate() {
            for rule in open_rules(view, role.id) {
                if let Some((_, known)) = all.iter_mut().find(|(known, _)| *known == rule) {
                    known.roles.insert(at);
                    continue;
                }
                let new = Self::required(view, DomainKey::Label(rule.label.clone()), [at].into());
                let sites = view.ledger.sites().nodes(role.ask.application, &rule.scope);
                let in_use = sites.filter_map(|node| new.domains.of(node)).collect();
                all.push((rule, Self { is_required: rule.is_required, in_use, ..new }));
            }
        }
        all.into_iter().map(|(_, colocation)| colocation).collect()
    }

    /// A role whose affinity only its own gang can meet goes where the pods that it seeks go.
    fn of_affinity(view: View, roles: &[LayoutRole]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (at, role) in roles.iter().enumerate() {
            let Some(pod) =
                role.pod.filter(|_| role.neighbourhood().is_some_and(|around| around.lacks_company()))
            else {
                continue;
            };
            let sought = || role.seeks.iter().map(|other| &roles[*other]);
            let follows_one_leader = sought().map(|other| other.hoped).eq([1])
                && !view.ledger.neighbours().meets_affinity_of(pod, pod);
            let all_seek_alike =
                sought().all(|other| other.pod.is_some_and(|other| other.affinity() == pod.affinity()));
            for term in pod.affinity() {
                let together = role.seeks.iter().copied().chain([at]).collect();
                let mut new = Self::required(view, DomainKey::Label(term.topology.clone()), together);
                new.is_a_guess = !follows_one_leader && !all_seek_alike;
                let overlaps =
                    |other: &mut Self| other.key == new.key && !other.roles.is_disjoint(&new.roles);
                for other in all.extract_if(.., overlaps).collect::<Vec<Self>>() {
                    new.roles.extend(other.roles);
                    new.is_a_guess |= other.is_a_guess;
                }
                all.push(new);
            }
        }
        all
    }
}
