//! Fills a snapshot with as much as the caller may read, and keeps it up to date.

use anyhow::{Context, Result};

use super::Snapshot;
use crate::model::Kind;
use crate::operator::{Change, Connection, Feed, Selection, list};

pub struct Reader {
    pub(super) connection: Connection,
    pub snapshot: Snapshot,
    selections: Vec<Selection>,
}

impl Reader {
    pub fn new(connection: Connection) -> Self {
        Self { connection, snapshot: Snapshot::default(), selections: Vec::new() }
    }

    pub async fn read(&mut self, selection: impl Into<Selection>) -> Result<()> {
        let selection: Selection = selection.into();
        let kind = selection.kind;
        let (objects, revision) = list(&self.connection, &selection)
            .await
            .with_context(|| format!("cannot list {}", kind.plural()))?;
        self.snapshot.apply(Change::Listed { kind, objects, revision });
        self.snapshot.whole.extend((selection == kind.into()).then_some(kind));
        self.selections.retain(|earlier| earlier.kind != kind);
        self.selections.push(selection);
        Ok(())
    }

    /// Reads each kind in the whole cluster or, failing that, in one namespace, or else does without it.
    pub async fn read_what_is_allowed(&mut self, kinds: &[Kind], namespace: &str) {
        for &kind in kinds {
            if self.read(kind).await.is_err() && kind.is_namespaced() {
                drop(self.read(Selection::from(kind).within(namespace)).await);
            }
        }
    }

    /// The changes to all that has been read.
    pub fn follow(&self) -> Feed {
        Feed::of(&self.connection, self.selections.clone())
    }
}
