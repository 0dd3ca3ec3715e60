//! What is worked out once for a whole gang: why it waits, whether it could ever fit, and its closest domain.

use rustc_hash::FxHashMap;

use super::wait::{Limit, Outlook, Wait};
use crate::scheduler::backlog::GangMember;
use crate::scheduler::failed_searches::NoLayout;
use crate::scheduler::ids::{AskId, Millis, Name};
use crate::scheduler::limits::LeafLimits;
use crate::scheduler::neighbours::Company;
use crate::scheduler::nodes::Node;
use crate::scheduler::placement::{DomainFit, LayoutSearch, Supply};
use crate::scheduler::resources::NOTHING;
use crate::scheduler::spec::Mismatch;
use crate::scheduler::view::View;

/// How long a gang's closest domain is shown before it is worked out again. It changes with every pod, and each
/// change is a write.
const CLOSEST_KEPT: Millis = 10_000;

/// Each answer is kept under the gang's leader.
#[derive(Debug, Default)]
pub struct GangReasons {
    /// The scheduler's version for which `waits` hold.
    version: u64,
    waits: FxHashMap<AskId, Option<Wait>>,
    /// With the gang's edition. These hold until a node changes.
    when_empty: FxHashMap<AskId, (u64, Outlook)>,
    closest: FxHashMap<AskId, Closest>,
    /// When a closest domain that was shown, though it may be outdated, is due to be worked out again.
    due: Option<Millis>,
}

#[derive(Debug)]
struct Closest {
    found_at: Millis,
    version: u64,
    /// The gang's edition and outlook. A change in either shows at once.
    about: (Option<u64>, Outlook),
    fit: Option<DomainFit>,
}

impl GangReasons {
    pub fn forget_waits(&mut self) {
        self.waits.clear();
    }

    pub fn forget_nodes(&mut self) {
        self.when_empty.clear();
    }

    pub fn forget(&mut self, ask: AskId) {
        self.when_empty.remove(&ask);
        self.closest.remove(&ask);
    }

    pub fn due(&self) -> Option<Millis> {
        self.due
    }

    /// Drops the reasons that are from another version, or whose closest domain is due.
    pub fn bring_up_to(&mut self, version: u64, now: Millis) {
        if std::mem::replace(&mut self.version, version) != version || self.due.is_some_and(|due| due <= now)
        {
            self.due = None;
            self.forget_waits();
        }
    }

    pub(super) fn wait(
        &mut self,
        leader: AskId,
        work_out: impl FnOnce(&mut Self) -> Option<Wait>,
    ) -> Option<Wait> {
        if let Some(known) = self.waits.get(&leader) {
            return known.clone();
        }
        let wait = work_out(self);
        self.waits.insert(leader, wait.clone());
        wait
    }

    /// Whether the gang would fit if nothing of ours were running.
    pub(super) fn outlook(&mut self, view: View, leader: AskId) -> Outlook {
        if let Some(outlook) = beyond_its_limits(view, leader) {
            return outlook;
        }
        let edition = view.backlog.edition(leader).unwrap_or(0);
        // The pods that a gang seeks come and go unannounced.
        let is_current =
            |(known, outlook): &&(u64, Outlook)| *known == edition && *outlook != Outlook::NoCompany;
        if let Some((_, outlook)) = self.when_empty.get(&leader).filter(is_current) {
            return outlook.clone();
        }
        let outlook = on_empty_nodes(view, leader);
        self.when_empty.insert(leader, (edition, outlook.clone()));
        outlook
    }

    pub(super) fn closest(
        &mut self,
        view: View,
        leader: AskId,
        outlook: &Outlook,
        now: Millis,
    ) -> Option<DomainFit> {
        let measured = match outlook {
            _ if !LayoutSearch::is_about_domains(view, leader) => return None,
            Outlook::CouldFit => Supply::Now,
            Outlook::NodesTooFew | Outlook::Quarantined => Supply::Empty,
            _ => return None,
        };
        let about = (view.backlog.edition(leader), outlook.clone());
        if let Some(known) = self.closest.get(&leader).filter(|known| known.about == about) {
            let due = known.found_at.saturating_add(CLOSEST_KEPT);
            if known.version == self.version {
                return known.fit.clone();
            } else if now < due {
                self.due = Some(self.due.map_or(due, |other| other.min(due)));
                return known.fit.clone();
            }
        }
        let fit = LayoutSearch::new(view, leader, Supply::Empty).closest_domain(measured);
        self.closest
            .insert(leader, Closest { found_at: now, version: self.version, about, fit: fit.clone() });
        fit
    }
}

/// Why so many containers of each role would not fit with nothing else running, in a partition that has grown all it can.
pub fn why_never(view @ View { ledger, backlog, .. }: View, roles: &[(AskId, u32)]) -> Option<Wait> {
    let &(id, own) = roles.first()?;
    let shape = &backlog.shapes()[backlog.home_shape(id)];
    let beside = roles.iter().filter(|(ask, _)| backlog.home(*ask) == shape.partition);
    let need =
        beside.fold(NOTHING.clone(), |sum, (ask, count)| sum.plus(&backlog.charged(*ask).times(*count)));
    let containers = roles.iter().map(|(_, count)| *count).fold(0, u32::saturating_add);
    let over_maximum =
        ledger.quota().accounts_upward(shape.partition, backlog.leaf_of(id)).find_map(|(queue, account)| {
            let (resource, amount) = account.exceeded_on_top_of(&NOTHING, &need)?;
            Some(Outlook::OverMaximum(
                need.get(resource),
                Limit::of_queue(view, id, queue, resource.clone(), *amount),
            ))
        });

    let partition = &ledger.quota()[shape.partition];
    let most = partition.config.max_resources.as_ref();
    let has_nodes = most.is_some_and(|most| most.exceeded_by(&NOTHING, &need).is_none())
        || (need.fits_in(&partition.total) && most_on_empty_nodes(view, id) >= own.into());
    let outlook = over_maximum.or((!has_nodes).then_some(Outlook::NodesTooFew))?;
    Some(Wait::GangWait { containers, outlook, closest: None })
}

/// A bound on how many of the ask's containers could run at once, by their size, ports, anti-affinity and required topology.
/// A spread sets none, since other pods could even it out.
fn most_on_empty_nodes(View { ledger, backlog, .. }: View, id: AskId) -> u64 {
    let (shape, spec, nodes) =
        (&backlog.shapes()[backlog.home_shape(id)], &backlog.ask(id).spec, ledger.nodes());
    let each = if spec.constraints.as_ref().is_some_and(|pod| !pod.ports.is_empty()) { 1 } else { u32::MAX };
    let fits =
        |node: &Node| shape.request.count_in(&node.room_when_empty().unwrap_or_default(), &NOTHING).min(each);
    let room: Vec<(&Node, u32)> = nodes
        .pool(shape.pool)
        .members()
        .map(|id| (&nodes[id], fits(&nodes[id])))
        .filter(|(_, fits)| *fits > 0)
        .collect();
    let alone = ledger.neighbourhood_in(
        spec,
        None,
        Company { fellows: &[], heeds_running: false, heeds_devices: false },
    );
    let by_rules = alone.map_or(u64::MAX, |around| around.most_admitted(&room, &[]));
    let in_one_domain = spec.required_topology().map(|rule| {
        let mut domains = FxHashMap::<&Name, u64>::default();
        for (domain, fits) in
            room.iter().filter_map(|(node, fits)| Some((node.spec.as_ref()?.labels.get(&rule.label)?, *fits)))
        {
            *domains.entry(domain).or_default() += u64::from(fits);
        }
        domains.into_values().max().unwrap_or(0)
    });
    in_one_domain.fold(by_rules, u64::min).min(room.iter().map(|(_, fits)| u64::from(*fits)).sum())
}

fn beyond_its_limits(view: View, id: AskId) -> Option<Outlook> {
    let (backlog, application) = (view.backlog, view.backlog.application_of(id));
    backlog.members(id).iter().find_map(|&GangMember { ask, .. }| {
        let (partition, need) = (backlog.home(ask), backlog.need_at_home(ask));
        for (queue, account) in view.ledger.quota().accounts_upward(partition, application.queue) {
            if let Some((resource, amount)) = account.exceeded_on_top_of(&NOTHING, need) {
                let limit = Limit::of_queue(view, ask, queue, resource.clone(), *amount);
                return Some(Outlook::OverMaximum(need.get(resource), limit));
            }
        }
        let leaf = LeafLimits::of(view, partition, application.queue)?;
        let limit =
            Limit::in_leaf(view, ask, &leaf.factor_exceeded_by_gang(ask, &application.spec.user, &NOTHING)?);
        Some(Outlook::OverFactor(need.get(&limit.resource), limit))
    })
}

fn on_empty_nodes(view: View, id: AskId) -> Outlook {
    let search = LayoutSearch::new(view, id, Supply::Empty);
    let is_kept_off_some = |member: &GangMember| {
        let pool = view.backlog.shapes()[view.backlog.home_shape(member.ask)].pool;
        view.ledger.nodes().pool(pool).summary().mismatches.contains(&Mismatch::Quarantined)
    };
    if search.lacks_company() {
        return Outlook::NoCompany;
    }
    match search.run() {
        Ok(_) | Err(NoLayout::GaveUp) => Outlook::CouldFit,
        Err(NoLayout::NoRoom) if view.backlog.members(id).iter().any(is_kept_off_some) => {
            Outlook::Quarantined
        }
        Err(NoLayout::NoRoom) => Outlook::NodesTooFew,
    }
}
