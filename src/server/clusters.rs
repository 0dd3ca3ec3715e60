//! Keeps a recorder on the server's own cluster and on each member of a hub, and the pages' view of them all.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::rights::Authorizer;
use crate::api::{MemberClusterSpec, MemberState};
use crate::federation::kubeconfig;
use crate::history::{self, Database, Recorder, RecorderMetrics};
use crate::model::Kind;
use crate::operator::{Connection, Selection, Whole, list};
use crate::report::{Fleet, Members, Wanted};
use crate::scheduler::Name;
use crate::web::{self, Live};

/// How often it looks for members that have come or gone, and for Secrets that have changed.
const MEMBERS_INTERVAL: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// By member, its kubeconfig or why there is none.
type Kubeconfigs = BTreeMap<Name, Result<String, String>>;

pub struct Clusters {
    pub own: Connection,
    pub database: Database,
    pub live: Live,
    pub authorizer: Authorizer,
    pub metrics: RecorderMetrics,
    pub may_use_host: bool,
}

impl Clusters {
    pub async fn follow(&self) -> Infallible {
        let mut recorder = JoinSet::new();
        recorder.spawn(self.recorder("", &self.own, None).run());
        let mut kubeconfigs = self.other_kubeconfigs(None).await;
        loop {
            let next = tokio::select! {
                next = self.other_kubeconfigs(Some(&kubeconfigs)) => next,
                never = self.follow_members(&kubeconfigs) => match never {},
                Some(Err(failure)) = recorder.join_next() => panic!("the recorder has stopped: {failure}"),
            };
            kubeconfigs
                .keys()
                .filter(|name| !next.contains_key(*name))
                .for_each(|name| self.metrics.forget(name));
            kubeconfigs = next;
        }
    }

    async fn follow_members(&self, kubeconfigs: &Kubeconfigs) -> Infallible {
        let (mut members, mut recorders) = (Members::new(), JoinSet::new());
        let hub = if kubeconfigs.is_empty() { None } else { Some(self.hub_id().await) };
        for (name, text) in kubeconfigs {
            let connection = match text {
                Ok(text) => {
                    kubeconfig::connect(text, self.may_use_host).await.map_err(|error| format!("{error:#}"))
                }
                Err(why) => Err(why.clone()),
            };
            self.metrics.expect(name);
            match &connection {
                Ok(connection) => drop(recorders.spawn(self.recorder(name, connection, hub.clone()).run())),
                Err(error) => tracing::warn!(member = &**name, ?error, "cannot be read"),
            }
            members.insert(name.clone(), connection);
        }
        self.authorizer.set_members(&members);
        let names: Vec<String> = members.keys().map(Name::to_string).collect();
        let close_others = async {
            while self.database.keep_sources(&names, history::now()).await.is_err() {
                sleep(RETRY_PAUSE).await;
            }
        };
        tokio::select! {
            ((), never) = futures::future::join(close_others, self.show(members)) => match never {},
            Some(Err(failure)) = recorders.join_next() => panic!("a recorder has stopped: {failure}"),
        }
    }

    async fn show(&self, members: Members) -> Infallible {
        let (needed, optional): (Vec<Kind>, Vec<Kind>) = web::kinds()
            .into_iter()
            .partition(|kind| !kind.is_about_devices() && (members.is_empty() || *kind != Kind::Pod));
        let wanted =
            Wanted { needed: needed.into_iter().map(Into::into).collect(), optional, ..Wanted::default() };
        loop {
            match Fleet::read(self.own.clone(), members.clone(), wanted.clone()).await {
                Ok(fleet) => return self.live.follow(fleet).await,
                Err(error) => {
                    tracing::warn!(error = ?format!("{error:#}"), "cannot read the cluster; trying again")
                }
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    /// Returns once they are not those that are known.
    async fn other_kubeconfigs(&self, known: Option<&Kubeconfigs>) -> Kubeconfigs {
        loop {
            match self.kubeconfigs().await {
                Ok(read) if Some(&read) != known => return read,
                Ok(_) => {}
                Err(error) => {
                    tracing::warn!(error = ?format!("{error:#}"), "cannot list the members; trying again")
                }
            }
            sleep(if known.is_some() { MEMBERS_INTERVAL } else { RETRY_PAUSE }).await;
        }
    }

    async fn kubeconfigs(&self) -> Result<Kubeconfigs> {
        let mut kubeconfigs = Kubeconfigs::new();
        for Whole(target, member) in list(&self.own, &Kind::Member.into()).await?.0 {
            let spec = MemberClusterSpec::deserialize(&member["spec"])?;
            if spec.state != MemberState::Lost {
                let text = kubeconfig::read(&self.own, &spec.kubeconfig_secret)
                    .await
                    .context("the hub does not answer")?;
                kubeconfigs.insert(target.key.name, text.map_err(|error| format!("{error:#}")));
            }
        }
        Ok(kubeconfigs)
    }

    /// What the router labels its copies with.
    async fn hub_id(&self) -> String {
        let namespace = Selection { fields: "metadata.name=kube-system".into(), ..Kind::Namespace.into() };
        loop {
            let found = list::<Whole>(&self.own, &namespace).await.ok().and_then(|(mut all, _)| all.pop());
            match found.as_ref().and_then(|Whole(_, object)| object["metadata"]["uid"].as_str()) {
                Some(uid) => return uid.into(),
                None => tracing::warn!("cannot read the hub's identity; trying again"),
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    fn recorder(&self, source: &str, connection: &Connection, hub: Option<String>) -> Recorder {
        let (database, metrics) = (self.database.clone(), self.metrics.clone());
        Recorder { database, source: source.into(), connection: connection.clone(), hub, metrics }
    }
}
