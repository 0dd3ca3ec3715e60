//! Counts every pod that ever exists, by a watch of its own.

use std::collections::BTreeSet;
use std::convert::Infallible;

use bobbin::engine::{Kind, Revision};
use bobbin::operator::{Change, Watched, follow};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::RUNTIME;
use crate::support::*;

#[derive(serde::Deserialize)]
struct Seen {
    metadata: ObjectMeta,
}

impl Watched for Seen {
    fn decode(_: Kind, json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    fn revision(&self) -> Revision {
        self.metadata.resource_version.as_ref().unwrap().parse().unwrap()
    }
}

pub struct Witness {
    changes: mpsc::Receiver<Change<Seen>>,
    _watch: JoinSet<Infallible>,
}

impl Witness {
    pub fn start(_: &Cluster) -> Self {
        let ((sender, mut changes), mut watch) = (mpsc::channel(1 << 20), JoinSet::new());
        watch.spawn_on(follow(crate::sandbox().admin().clone(), Kind::Pod, sender), RUNTIME.handle());
        changes.blocking_recv().expect("the first list");
        Self { changes, _watch: watch }
    }

    /// It makes one more, to know that it has seen the rest.
    pub fn pods_ever_made(mut self, c: &Cluster) -> usize {
        c.occupy("n1", 0);
        let mut uids = BTreeSet::new();
        loop {
            match self.changes.blocking_recv().unwrap() {
                Change::Applied(pod) if pod.metadata.name.as_deref() == Some("on-n1") => return uids.len(),
                Change::Applied(pod) => drop(uids.insert(pod.metadata.uid)),
                Change::Deleted(_) => {}
                Change::Listed { .. } => panic!("the witness's watch has missed changes"),
            }
        }
    }
}
