//! Who has fallen silent, so that old figures are not taken for live ones.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Fleet;
use crate::api::Time;
use crate::model::millis;
use crate::operator::{Heartbeat, Pulse};
use crate::scheduler::{Millis, Name};

/// One for each cluster of a fleet. `None` is the cluster that the caller named.
pub struct Heartbeats(BTreeMap<Option<Name>, Heartbeat>);

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Silence {
    pub subject: String,
    /// When it was last heard from, if it ever was.
    pub since: Option<Time>,
    pub effect: &'static str,
}

impl Heartbeats {
    pub fn of(fleet: &Fleet) -> Self {
        Self(
            fleet
                .connections()
                .map(|(cluster, connection)| (cluster, Heartbeat::start(connection)))
                .collect(),
        )
    }

    fn pulse(&self, cluster: &Option<Name>) -> Pulse {
        self.0.get(cluster).map(Heartbeat::pulse).unwrap_or_default()
    }

    /// When the cluster's figures stopped being live, if they have. That is 0 if they never were.
    pub fn stale_since(&self, cluster: &Option<Name>) -> Option<Millis> {
        match self.pulse(cluster) {
            Pulse::ApiServerSilent(since) | Pulse::LeaderSilent(since) => {
                Some(since.map_or(0, |since| millis(&Time(since))))
            }
            Pulse::Alive | Pulse::LeaderHidden => None,
        }
    }

    /// Whether some cluster's operator could be silent without that being known.
    pub fn has_hidden_leader(&self) -> bool {
        self.0.values().any(|heartbeat| heartbeat.pulse() == Pulse::LeaderHidden)
    }

    pub fn silences(&self, fleet: &Fleet) -> Vec<Silence> {
        let clusters = [None].into_iter().chain(fleet.member_names().cloned().map(Some));
        clusters.filter_map(|cluster| fleet.silence(&cluster, self.pulse(&cluster))).collect()
    }
}

impl Fleet {
    /// The operators and the router that one look finds silent, in the clusters that answer.
    pub async fn silent_leaders(&self) -> Vec<Silence> {
        let each = self.connections().filter(|(cluster, _)| !self.leaves_out(cluster));
        let looks =
            each.map(async |(cluster, connection)| self.silence(&cluster, Pulse::glance(connection).await));
        futures::future::join_all(looks).await.into_iter().flatten().collect()
    }

    fn leaves_out(&self, cluster: &Option<Name>) -> bool {
        cluster.is_some() && self.clusters().all(|(member, _)| member != *cluster)
    }

    fn silence(&self, cluster: &Option<Name>, pulse: Pulse) -> Option<Silence> {
        let is_hub = self.is_hub() && cluster.is_none();
        let (part, since, effect) = match (pulse, self.leaves_out(cluster)) {
            (Pulse::ApiServerSilent(since), true) => ("API server", since, LEFT_OUT),
            (_, true) => ("API server", None, LEFT_OUT),
            (Pulse::ApiServerSilent(since), _) => ("API server", since, "What is shown may be out of date."),
            (Pulse::LeaderSilent(since), _) if is_hub => ("router", since, "Nothing new is routed."),
            (Pulse::LeaderSilent(since), _) => {
                ("operator", since, "Nothing new starts, and statuses may be out of date.")
            }
            (Pulse::Alive | Pulse::LeaderHidden, _) => return None,
        };
        let place = cluster.as_deref().or(is_hub.then_some("the hub"));
        let subject = format!("The {part}{}", place.map(|name| format!(" of {name}")).unwrap_or_default());
        Some(Silence { subject, since: since.map(Time), effect })
    }
}

const LEFT_OUT: &str = "That cluster is left out.";

impl fmt::Display for Silence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.since {
            Some(since) => write!(out, "{} has been silent since {:.0}.", self.subject, since.0),
            None => write!(out, "{} has not been heard from.", self.subject),
        }?;
        write!(out, " {}", self.effect)
    }
}
