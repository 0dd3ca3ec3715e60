//! What each source is to the others of its application: which start together, and which keep close together.

use std::cmp::Reverse;

use super::{Application, Ask, Workloads, inline_key};
use crate::api::AskTerms;
use crate::model::{Key, Owner, ask_topology, topology_rules};
use crate::scheduler::{GangId, RoleId, TopologyRule, TopologyScope};

impl Ask {
    pub fn is_inline(&self) -> bool {
        self.stored.meta.annotations.passed_on.is_some()
    }
}

impl Application {
    pub fn topology(&self) -> Vec<TopologyRule> {
        topology_rules(TopologyScope::Application, self.stored.spec.topology.as_ref())
    }
}

impl Workloads {
    /// The gang that the source's containers live and are preempted with.
    pub fn gang_of(&self, owner: &Owner) -> Option<GangId> {
        let is_gang = |key: &Key| self.applications.get(key).is_some_and(|found| found.stored.spec.gang);
        if !owner.is_ask() {
            return is_gang(&owner.target.key).then_some(GangId::Application);
        }
        let ask = self.ask_of(owner)?;
        if ask.is_inline() && is_gang(&ask.application) {
            return Some(GangId::Application);
        }
        ask.stored.spec.terms.min_count.map(|_| GangId::Ask(owner.uid.clone()))
    }

    /// The gang that the source's next containers start with. A master starts with its first inline gang, or
    /// several masters could together leave too little room for any one's.
    pub fn starting_gang_of(&self, owner: &Owner) -> Option<GangId> {
        let application = self.application_of(owner).filter(|found| found.life.lacks_master());
        let first = application.and_then(|found| self.first_inline_gang(&found.stored.meta.key));
        let goes_with_master =
            first.is_some_and(|first| !owner.is_ask() || first.stored.meta.uid == owner.uid);
        goes_with_master.then_some(GangId::Application).or_else(|| self.gang_of(owner))
    }

    /// Whether the owner is a master that is to start with an inline gang, which may have yet to be made.
    pub fn awaits_inline_gang(&self, owner: &Owner) -> bool {
        let application = self.application_of(owner).filter(|_| !owner.is_ask());
        application
            .is_some_and(|found| found.stored.spec.asks.iter().any(|entry| entry.terms.min_count.is_some()))
    }

    /// How many of the ask's containers its gang needs. In an application's gang, an ask that names no number
    /// takes part with all that it may run.
    pub fn min_count(&self, ask: &Ask) -> Option<u32> {
        let terms = &ask.stored.spec.terms;
        let all = terms.max_running.map_or(terms.count, |limit| limit.min(terms.count));
        self.gang_of(&ask.owner()).map(|_| terms.min_count.unwrap_or(all))
    }

    /// Whether the application's own gang has been whole, and some of it has run ever since.
    pub fn has_gang_started(&self, application: &Application) -> bool {
        let Application { stored, life, .. } = application;
        let asks = || self.asks_in(&stored.meta.key).filter(|ask| ask.is_inline());
        let any_runs = || asks().any(|ask| ask.life.containers.active() > 0);
        let is_whole = || {
            let has_its_floor = |ask: &Ask| {
                ask.life.has_gang_started() || (ask.life.floor() == 0 && ask.life.containers.active() == 0)
            };
            life.master_is_up() && asks().count() == stored.spec.asks.len() && asks().all(has_its_floor)
        };
        stored.spec.gang
            && (life.master_is_up() || application.keeps_containers())
            && any_runs()
            && (stored.status.gang_started || is_whole())
    }

    /// `None` if the owner is an ask that is not known.
    pub fn role_of(&self, owner: &Owner) -> Option<RoleId> {
        if !owner.is_ask() {
            return Some(RoleId::Master);
        }
        let kind = if self.ask_of(owner)?.is_inline() { RoleId::Workers } else { RoleId::Separate };
        Some(kind(owner.uid.clone()))
    }

    /// The rules that cover the source: its application's, and then its own.
    pub fn topology_of(&self, owner: &Owner) -> Vec<TopologyRule> {
        let Some(role) = self.role_of(owner) else { return Vec::new() };
        let mut rules = self.application_of(owner).map(Application::topology).unwrap_or_default();
        rules.retain(|rule| rule.scope.covers(&role));
        rules.extend(self.ask_of(owner).into_iter().flat_map(|ask| ask_topology(role.clone(), &ask.stored)));
        rules
    }

    /// Of the inline asks that have a `minCount` and may run, the one that is served first.
    pub(super) fn first_inline_gang(&self, application: &Key) -> Option<&Ask> {
        let spec = &self.applications.get(application)?.stored.spec;
        let is_gang =
            |terms: &AskTerms| terms.min_count.is_some() && terms.count > 0 && terms.max_running != Some(0);
        let entries = spec.asks.iter().filter(|entry| is_gang(&entry.terms));
        let first = entries.min_by_key(|entry| Reverse(entry.terms.priority))?;
        self.asks
            .get(&inline_key(application, first))
            .filter(|ask| ask.is_inline() && is_gang(&ask.stored.spec.terms))
    }
}
