//! Lists one kind of object, then follows its changes for ever.
//!
//! This is not `kube::runtime::watcher`, because the engine needs each list's revision, to tell a
//! pod that has yet to show from one that came and went unseen.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use futures::{AsyncBufReadExt, TryStreamExt};
use kube::core::Status;
use kube::core::params::{ListParams, WatchParams};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::mpsc::Sender;

use super::Connection;
use super::connection::LONGEST_PATIENCE;
use crate::model::{Kind, Object, Reply, Revision, Target};

/// A page of pods takes several MiB while it is read.
const PAGE_SIZE: u32 = 1000;

/// Each watch is asked to end after this long, so one that stays silent for longer is dead.
const WATCH_SECONDS: u32 = 60;
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);
const SHORTEST_WATCH: Duration = Duration::from_secs(1);

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// How often it asks whether an API server that lacks a kind has gained it.
const ABSENT_PAUSE: Duration = Duration::from_secs(5);
const FORBIDDEN: u16 = 403;
const GONE: u16 = 410;

pub enum Change<T> {
    Listed { kind: Kind, objects: Vec<T>, revision: Revision },
    Applied(T),
    Deleted(T),
}

/// Some objects of one kind. What is empty selects all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    pub kind: Kind,
    pub namespace: String,
    pub labels: String,
    pub fields: String,
}

impl From<Kind> for Selection {
    fn from(kind: Kind) -> Self {
        Self {
            kind,
            namespace: String::new(),
            labels: kind.label().unwrap_or_default().into(),
            fields: String::new(),
        }
    }
}

impl Selection {
    pub fn within(self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self }
    }

    fn collection(&self) -> kube::core::Request {
        kube::core::Request::new(self.kind.path(&self.namespace))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Detail {
    Whole,
    Metadata,
}

/// What a watcher keeps of an object.
pub trait Watched: Sized + Send + Sync + 'static {
    fn decode(kind: Kind, json: &str) -> serde_json::Result<Self>;
    fn revision(&self) -> Revision;
}

impl Watched for Object {
    fn decode(kind: Kind, json: &str) -> serde_json::Result<Self> {
        Self::decode(kind, json)
    }

    fn revision(&self) -> Revision {
        self.revision()
    }
}

/// An object as it came.
pub struct Whole(pub Target, pub Value);

impl Watched for Whole {
    fn decode(kind: Kind, json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json).map(|object: Value| Self(Target::of(kind, &object), object))
    }

    fn revision(&self) -> Revision {
        self.1["metadata"]["resourceVersion"].as_str().and_then(|version| version.parse().ok()).unwrap_or(0)
    }
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: Position,
    #[serde(borrow, default)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Position {
    pub resource_version: String,
    r#continue: Option<String>,
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

struct Follower<T> {
    connection: Connection,
    selection: Selection,
    changes: Sender<Change<T>>,
    /// Where to resume. `None` calls for a list.
    revision: Option<Revision>,
}

pub async fn follow<T: Watched>(
    connection: Connection,
    selection: impl Into<Selection>,
    changes: Sender<Change<T>>,
) -> Infallible {
    let selection: Selection = selection.into();
    let kind = selection.kind;
    let (mut follower, mut pause) =
        (Follower { connection, selection, changes, revision: None }, SHORTEST_PAUSE);
    loop {
        let outcome = match follower.revision {
            Some(0) if kind.is_optional() => {
                tokio::time::sleep(ABSENT_PAUSE).await;
                follower.list().await
            }
            Some(revision) => follower.watch(revision).await,
            None => follower.list().await,
        };
        match outcome {
            Ok(()) => pause = SHORTEST_PAUSE,
            Err(error) => {
                tracing::warn!(kind = kind.name(), error = ?format!("{error:#}"), "cannot follow changes; trying again");
                tokio::time::sleep(pause.max(retry_after(&error))).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        }
    }
}

fn retry_after(error: &anyhow::Error) -> Duration {
    let Some(kube::Error::Api(status)) = error.downcast_ref() else { return Duration::ZERO };
    let seconds = status.details.as_ref().map_or(0, |details| details.retry_after_seconds);
    Duration::from_secs(seconds.into()).min(LONGEST_PATIENCE)
}

/// Whether a watch that was refused so cannot go on from where it was. A list is the costliest request, so a server that is
/// merely failing is spared it.
fn calls_for_a_list(status: &Status) -> bool {
    matches!(status.code, GONE | Reply::NOT_FOUND) || status.message.contains("Too large resource version")
}

/// A consistent read, in pages. An optional kind that the API server lacks is empty, at revision 0.
pub async fn list<T: Watched>(
    connection: &Connection,
    selection: &Selection,
) -> anyhow::Result<(Vec<T>, Revision)> {
    list_in(connection, selection, Detail::Whole).await
}

pub(super) async fn list_in<T: Watched>(
    connection: &Connection,
    selection: &Selection,
    detail: Detail,
) -> anyhow::Result<(Vec<T>, Revision)> {
    // So that one throttled page does not cost all those before it.
    let connection = connection.clone().patient();
    let (kind, mut objects) = (selection.kind, Vec::new());
    let mut params =
        ListParams::default().limit(PAGE_SIZE).labels(&selection.labels).fields(&selection.fields);
    loop {
        let collection = selection.collection();
        let request = match detail {
            Detail::Whole => collection.list(&params)?,
            Detail::Metadata => collection.list_metadata(&params)?,
        };
        let text = match connection.exchange(request).await {
            Reply::Done(text) => text,
            Reply::Refused { code: Reply::NOT_FOUND | Reply::MISDIRECTED, .. }
                if kind.api_version() == crate::api::API_VERSION =>
            {
                bail!("its CRD is missing: run `bobbin crds | kubectl apply -f -`")
            }
            // A gateway with no route says so of everything.
            Reply::Refused { code: Reply::NOT_FOUND | Reply::MISDIRECTED, .. } if kind.is_optional() => {
                connection.ping().await?;
                return Ok((Vec::new(), 0));
            }
            // A role that was written for an earlier release has no rights to these.
            Reply::Refused { code: FORBIDDEN, .. } if kind.is_add_on() => return Ok((Vec::new(), 0)),
            Reply::Refused { message, .. } | Reply::Unknown(message) => bail!(message),
        };
        let page: Page = serde_json::from_str(&text)?;
        for item in page.items.into_iter().flatten() {
            objects.push(T::decode(kind, item.get())?);
        }
        params.continue_token = page.metadata.r#continue.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            let revision =
                page.metadata.resource_version.parse().context("its resource versions are not numbers")?;
            return Ok((objects, revision));
        }
    }
}

impl<T: Watched> Follower<T> {
    async fn list(&mut self) -> anyhow::Result<()> {
        let (objects, revision) = list(&self.connection, &self.selection).await?;
        if self.revision.replace(revision) == Some(revision) {
            return Ok(());
        }
        Ok(self.changes.send(Change::Listed { kind: self.selection.kind, objects, revision }).await?)
    }

    async fn watch(&mut self, from: Revision) -> anyhow::Result<()> {
        let Selection { labels, fields, .. } = &self.selection;
        let params = WatchParams::default().timeout(WATCH_SECONDS).labels(labels).fields(fields);
        let request = self.selection.collection().watch(&params, &from.to_string())?;
        let client = self.connection.client.clone();
        let opened = tokio::time::timeout(SILENCE, client.request_stream(request)).await?;
        if matches!(&opened, Err(kube::Error::Api(status)) if calls_for_a_list(status)) {
            self.revision = None;
        }
        let (mut lines, began) = (std::pin::pin!(opened?.lines()), Instant::now());
        while let Some(line) = tokio::time::timeout(SILENCE, lines.try_next()).await?? {
            let event: Event = serde_json::from_str(&line)?;
            let json = event.object.get();
            match event.r#type {
                "BOOKMARK" => {
                    self.revision = serde_json::from_str::<Page>(json)?.metadata.resource_version.parse().ok()
                }
                "ERROR" => {
                    let status: Status = serde_json::from_str(json)?;
                    self.revision.take_if(|_| calls_for_a_list(&status));
                    return Err(kube::Error::Api(status.into()).into());
                }
                verb => {
                    let object = T::decode(self.selection.kind, json)?;
                    self.revision = Some(object.revision());
                    self.changes
                        .send(if verb == "DELETED" {
                            Change::Deleted(object)
                        } else {
                            Change::Applied(object)
                        })
                        .await?;
                }
            }
        }
        // Opened again without a pause, it would spin.
        ensure!(
            self.revision != Some(from) || began.elapsed() > SHORTEST_WATCH,
            "the watch was closed at once"
        );
        Ok(())
    }
}
