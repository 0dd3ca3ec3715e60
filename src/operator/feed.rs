//! The watches of every kind, as one stream.

use std::convert::Infallible;

use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::{Change, Connection, Selection, Watched, follow};
use crate::model::{Input, Kind, Object};

/// How many changes may wait, and so how many the engine takes in one step.
pub const FEED_BATCH: usize = 1024;

pub struct Feed<T = Object> {
    changes: mpsc::Receiver<Change<T>>,
    watches: JoinSet<Infallible>,
}

impl Feed {
    pub fn start(connection: &Connection) -> Self {
        Self::of(connection, Kind::WATCHED.map(Selection::from))
    }
}

impl<T: Watched> Feed<T> {
    pub fn of(connection: &Connection, selections: impl IntoIterator<Item = Selection>) -> Self {
        let (sender, changes) = mpsc::channel(FEED_BATCH);
        let watches =
            selections.into_iter().map(|selection| follow(connection.clone(), selection, sender.clone()));
        Self { changes, watches: watches.collect() }
    }

    /// Nothing is lost if this is dropped unfinished.
    pub async fn next(&mut self) -> Vec<Change<T>> {
        let mut batch = Vec::new();
        tokio::select! {
            _ = self.changes.recv_many(&mut batch, FEED_BATCH) => batch,
            Some(Err(failure)) = self.watches.join_next() => panic!("a watch has stopped: {failure}"),
        }
    }
}

impl From<Change<Object>> for Input {
    fn from(change: Change<Object>) -> Self {
        match change {
            Change::Listed { kind, objects, revision } => Self::Listed { kind, objects, revision },
            Change::Applied(object) => Self::Applied(object),
            Change::Deleted(object) => Self::Deleted(object),
        }
    }
}
