//! What a standby keeps: every object, decoded and up to date, so that taking over needs no full list.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::feed::Feed;
use super::watch::{Detail, list_in};
use super::{Change, Connection, Watched};
use crate::model::{Input, Key, Kind, Object, Revision};

const RETRY_PAUSE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Mirror(BTreeMap<Kind, Shelf>);

#[derive(Default)]
struct Shelf {
    objects: BTreeMap<Key, Object>,
    cursor: Revision,
}

/// As much of a consistent read as shows whether a watch has passed it. The watch of a kind that is
/// not changing never reaches the read's own revision.
struct Census {
    kind: Kind,
    revision: Revision,
    newest: Revision,
    count: usize,
}

impl Mirror {
    pub fn is_synced(&self) -> bool {
        self.0.len() == Kind::WATCHED.len()
    }

    pub async fn follow_until(&mut self, feed: &mut Feed, is_done: impl Fn(&Self) -> bool) {
        while !is_done(self) {
            feed.next().await.into_iter().for_each(|change| self.apply(change));
        }
    }

    pub async fn follow_during<T>(&mut self, feed: &mut Feed, wait: impl Future<Output = T>) -> T {
        tokio::select! {
            outcome = wait => outcome,
            () = self.follow_until(feed, |_| false) => unreachable!(),
        }
    }

    /// Returns once it has everything that was written before this was called.
    pub async fn catch_up(&mut self, feed: &mut Feed, connection: &Connection) {
        let reads = futures::future::join_all(Kind::WATCHED.map(|kind| Census::take(connection, kind)));
        let censuses = self.follow_during(feed, reads).await;
        self.follow_until(feed, |mirror| censuses.iter().all(|census| mirror.has_passed(census))).await;
    }

    pub fn into_lists(self) -> impl Iterator<Item = Input> {
        self.0.into_iter().map(|(kind, Shelf { objects, cursor })| Input::Listed {
            kind,
            objects: objects.into_values().collect(),
            revision: cursor,
        })
    }

    /// Once it has seen the newest object, all that it can have missed is deletions.
    fn has_passed(&self, census: &Census) -> bool {
        self.0.get(&census.kind).is_some_and(|Shelf { objects, cursor }| {
            *cursor >= census.revision || (*cursor >= census.newest && objects.len() == census.count)
        })
    }

    fn apply(&mut self, change: Change<Object>) {
        let (object, is_deleted) = match change {
            Change::Listed { kind, objects, revision } => {
                let objects = objects.into_iter().map(|object| (object.target().key, object)).collect();
                return drop(self.0.insert(kind, Shelf { objects, cursor: revision }));
            }
            Change::Applied(object) => (object, false),
            Change::Deleted(object) => (object, true),
        };
        let target = object.target();
        let shelf = self.0.entry(target.kind).or_default();
        shelf.cursor = object.revision();
        if is_deleted {
            shelf.objects.remove(&target.key)
        } else {
            shelf.objects.insert(target.key, object)
        };
    }
}

impl Census {
    async fn take(connection: &Connection, kind: Kind) -> Self {
        loop {
            match list_in::<Version>(connection, &kind.into(), Detail::Metadata).await {
                Ok((versions, revision)) => {
                    let newest = versions.iter().map(Version::revision).max().unwrap_or(0);
                    return Self { kind, revision, newest, count: versions.len() };
                }
                Err(error) => {
                    tracing::warn!(kind = kind.name(), error = ?format!("{error:#}"), "cannot list; trying again")
                }
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }
}

#[derive(Deserialize)]
struct Version {
    metadata: super::watch::Position,
}

impl Watched for Version {
    fn decode(_: Kind, json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    fn revision(&self) -> Revision {
        self.metadata.resource_version.parse().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn namespace(name: &str, revision: Revision) -> Object {
        let metadata =
            serde_json::json!({"metadata": {"name": name, "resourceVersion": revision.to_string()}});
        Object::decode(Kind::Namespace, &metadata.to_string()).unwrap()
    }

    #[test]
    fn a_read_is_passed_only_with_its_last_change_be_that_a_write_or_a_deletion() {
        let (kind, mut mirror) = (Kind::Namespace, Mirror::default());
        mirror.apply(Change::Listed {
            kind,
            objects: vec![namespace("a", 1), namespace("b", 2)],
            revision: 3,
        });
        let [after_write, after_deletion] =
            [2, 1].map(|count| Census { kind, revision: 9, newest: 5, count });
        let mut passed = vec![[&after_write, &after_deletion].map(|census| mirror.has_passed(census))];
        for change in [Change::Applied(namespace("a", 5)), Change::Deleted(namespace("b", 7))] {
            mirror.apply(change);
            passed.push([&after_write, &after_deletion].map(|census| mirror.has_passed(census)));
        }
        assert_eq!((passed[0], passed[1], passed[2][1]), ([false, false], [true, false], true));
    }
}
