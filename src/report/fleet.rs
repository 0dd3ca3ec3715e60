//! One cluster or, given a hub, all its members: read at once, each with the caller's own credentials.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::{Reader, Snapshot};
use crate::model::{Kind, Object};
use crate::operator::{Change, Connection, Feed, Selection};
use crate::scheduler::Name;

const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// By name, or why there is no way to it.
pub type Members = BTreeMap<Name, Result<Connection, String>>;

/// What to read in each cluster.
#[derive(Clone, Default)]
pub struct Wanted {
    pub needed: Vec<Selection>,
    /// As much of these as the caller may see, in the whole cluster or else in `namespace`.
    pub optional: Vec<Kind>,
    pub namespace: String,
}

pub struct Fleet {
    /// The cluster that the caller named.
    own: Reader,
    members: BTreeMap<Name, Member>,
    wanted: Wanted,
}

struct Member {
    connection: Option<Connection>,
    /// Or why it is silent.
    reader: Result<Reader, String>,
}

pub struct FleetFeed {
    own: Feed,
    updates: mpsc::Receiver<Update>,
    _followers: JoinSet<Infallible>,
}

pub enum Update {
    Changed(Option<Name>, Vec<Change<Object>>),
    Read(Name, Box<Result<Reader, String>>),
}

impl From<Reader> for Fleet {
    fn from(own: Reader) -> Self {
        Self { own, members: BTreeMap::new(), wanted: Wanted::default() }
    }
}

impl Fleet {
    pub async fn read(own: Connection, members: Members, wanted: Wanted) -> Result<Self> {
        let mut of_own = wanted.clone();
        if !members.is_empty() {
            let is_at_hub = |kind: &Kind| [Kind::Application, Kind::Reservation].contains(kind);
            of_own.needed.retain(|selection| is_at_hub(&selection.kind));
            of_own.optional.retain(is_at_hub);
        }
        let reads = members.into_iter().map(async |(name, connection)| {
            let reader = match &connection {
                Ok(connection) => wanted.read_member(connection).await,
                Err(why) => Err(why.clone()),
            };
            (name, Member { connection: connection.ok(), reader })
        });
        let (own, members) = tokio::join!(of_own.read(&own), futures::future::join_all(reads));
        Ok(Self { own: own?, members: members.into_iter().collect(), wanted })
    }

    pub fn is_hub(&self) -> bool {
        !self.members.is_empty()
    }

    pub fn own(&self) -> &Snapshot {
        &self.own.snapshot
    }

    /// A member that answers, or else the caller's own cluster.
    pub fn snapshot_of(&self, cluster: Option<&str>) -> &Snapshot {
        let member = cluster.and_then(|name| self.members.get(name)?.reader.as_ref().ok());
        &member.unwrap_or(&self.own).snapshot
    }

    /// Where things run: the members that answer, or the one cluster, which needs no name.
    pub fn clusters(&self) -> impl Iterator<Item = (Option<Name>, &Snapshot)> {
        let members = self
            .members
            .iter()
            .filter_map(|(name, member)| Some((Some(name.clone()), &member.reader.as_ref().ok()?.snapshot)));
        members.chain((!self.is_hub()).then_some((None, self.own())))
    }

    pub fn member_names(&self) -> impl Iterator<Item = &Name> {
        self.members.keys()
    }

    /// To the caller's own cluster, and to each member that there is a way to.
    pub(super) fn connections(&self) -> impl Iterator<Item = (Option<Name>, &Connection)> {
        let members = self
            .members
            .iter()
            .filter_map(|(name, member)| Some((Some(name.clone()), member.connection.as_ref()?)));
        members.chain([(None, &self.own.connection)])
    }

    /// A sentence for each member that is left out.
    pub fn silent(&self) -> Vec<String> {
        let each =
            self.members.iter().filter_map(|(name, member)| Some((name, member.reader.as_ref().err()?)));
        each.map(|(name, why)| format!("{name} is left out: {why}")).collect()
    }

    pub fn follow(&self) -> FleetFeed {
        let (sender, updates) = mpsc::channel(1);
        let followers = self.members.iter().filter_map(|(name, member)| {
            let (wanted, feed) = (self.wanted.clone(), member.reader.as_ref().ok().map(Reader::follow));
            Some(wanted.follow(name.clone(), member.connection.clone()?, feed, sender.clone()))
        });
        FleetFeed { own: self.own.follow(), updates, _followers: followers.collect() }
    }

    pub fn apply(&mut self, update: Update) {
        match update {
            Update::Changed(None, changes) => self.own.snapshot.apply_all(changes),
            Update::Changed(Some(name), changes) => {
                if let Some(Member { reader: Ok(reader), .. }) = self.members.get_mut(&name) {
                    reader.snapshot.apply_all(changes);
                }
            }
            Update::Read(name, reader) => {
                drop(self.members.entry(name).and_modify(|member| member.reader = *reader))
            }
        }
    }
}

impl FleetFeed {
    /// Nothing is lost if this is dropped unfinished.
    pub async fn next(&mut self) -> Update {
        tokio::select! {
            changes = self.own.next() => Update::Changed(None, changes),
            Some(update) = self.updates.recv() => update,
        }
    }
}

impl Wanted {
    async fn read(&self, connection: &Connection) -> Result<Reader> {
        let mut reader = Reader::new(connection.clone());
        for selection in &self.needed {
            reader.read(selection.clone()).await?;
        }
        reader.read_what_is_allowed(&self.optional, &self.namespace).await;
        Ok(reader)
    }

    /// A large list may take long, but only while the member answers.
    async fn read_member(&self, connection: &Connection) -> Result<Reader, String> {
        let outcome = async {
            connection.ping().await?;
            tokio::select! {
                reader = self.read(connection) => reader,
                error = connection.silence() => Err(error),
            }
        };
        outcome.await.map_err(|error| format!("{error:#}"))
    }

    async fn follow(
        self,
        name: Name,
        connection: Connection,
        mut feed: Option<Feed>,
        updates: mpsc::Sender<Update>,
    ) -> Infallible {
        loop {
            let reader = match &mut feed {
                Some(feed) => {
                    let pass_on = async {
                        loop {
                            drop(updates.send(Update::Changed(Some(name.clone()), feed.next().await)).await);
                        }
                    };
                    tokio::select! {
                        error = connection.silence() => Err(format!("{error:#}")),
                        never = pass_on => never,
                    }
                }
                None => {
                    tokio::time::sleep(RETRY_PAUSE).await;
                    self.read_member(&connection).await
                }
            };
            feed = reader.as_ref().ok().map(Reader::follow);
            drop(updates.send(Update::Read(name.clone(), reader.into())).await);
        }
    }
}
