//! A master's connection to its application.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ListParams, Patch, PatchParams};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::watch_object;
use kube::{Api, Client};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::retry::{self, patiently};
use super::{Container, Error};
use crate::api::{BatchApplication, ResourceAsk, keys};

/// So that two in a row can be lost.
const BEATS_PER_TIMEOUT: u64 = 3;

pub struct Link {
    pub name: String,
    /// `None` for the client of an unmanaged application.
    pub attempt: Option<u32>,
    pub applications: Api<BatchApplication>,
    pub asks: Api<ResourceAsk>,
    pub pods: Api<Pod>,
    /// Held while a list in an ask is read and written back.
    pub editing: Mutex<()>,
}

impl Link {
    pub fn new(client: Client, namespace: &str, name: &str, attempt: Option<u32>) -> Self {
        Self {
            name: name.into(),
            attempt,
            applications: Api::namespaced(client.clone(), namespace),
            asks: Api::namespaced(client.clone(), namespace),
            pods: Api::namespaced(client, namespace),
            editing: Mutex::default(),
        }
    }

    pub fn workers(&self) -> String {
        format!("{}={},{}=worker", keys::APPLICATION, self.name, keys::ROLE)
    }

    pub fn is_over(&self, application: &BatchApplication) -> bool {
        let Some(status) = &application.status else { return false };
        let is_superseded = self.attempt.zip(status.attempts.last()).is_some_and(|(own, last)| {
            last.number > own || (last.number == own && last.exit_status.is_some())
        });
        is_superseded || status.finished_at.is_some()
    }

    pub async fn application(&self) -> Result<BatchApplication, Error> {
        Ok(patiently(|| self.applications.get(&self.name)).await?)
    }

    /// A client's first request, which must not hide wrong credentials or a missing CRD for minutes.
    pub async fn first_contact(&self) -> Result<BatchApplication, Error> {
        Ok(retry::when(retry::is_outage, || self.applications.get(&self.name)).await?)
    }

    pub async fn containers(&self) -> Result<Vec<Container>, Error> {
        let params = ListParams::default().labels(&self.workers());
        let pods = patiently(|| self.pods.list(&params)).await?;
        Ok(pods.iter().filter_map(|pod| Container::of(pod, &self.name)).collect())
    }

    pub async fn until(&self, holds: impl Fn(&BatchApplication) -> bool) -> Result<BatchApplication, Error> {
        let mut sights =
            std::pin::pin!(watch_object(self.applications.clone(), &self.name).default_backoff());
        while let Some(sight) = sights.next().await {
            match sight {
                Ok(Some(application)) if self.is_over(&application) => break,
                Ok(Some(application)) if holds(&application) => return Ok(application),
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(error) => tracing::warn!(%error, "cannot follow the application; trying again"),
            }
        }
        Err(Error::Over(self.name.clone()))
    }

    pub async fn edit_application(&self, spec: Value) -> Result<(), Error> {
        let (params, patch) = (PatchParams::default(), Patch::Merge(json!({"spec": spec})));
        patiently(|| self.applications.patch(&self.name, &params, &patch)).await?;
        Ok(())
    }

    pub async fn report(&self, report: Value) -> Result<(), Error> {
        let (params, patch) = (PatchParams::default(), Patch::Merge(json!({"status": {"report": report}})));
        patiently(|| self.applications.patch_status(&self.name, &params, &patch)).await?;
        Ok(())
    }

    pub async fn beat(&self) -> Result<(), Error> {
        self.report(json!({"heartbeat": Timestamp::now().to_string()})).await
    }

    /// Writes nothing while there is no timeout, which can be set at any time.
    pub async fn keep_alive(self: Arc<Self>) {
        while let Ok(Some(millis)) =
            self.until(|seen| timeout(seen).is_some()).await.map(|seen| timeout(&seen))
        {
            let pause = Duration::from_millis(millis / BEATS_PER_TIMEOUT);
            // An edit of the timeout ends the pause, lest a shorter one run out first.
            drop(tokio::time::timeout(pause, self.until(|seen| timeout(seen) != Some(millis))).await);
            if let Err(error) = self.beat().await {
                tracing::warn!(%error, "a heartbeat was refused");
            }
        }
    }
}

fn timeout(application: &BatchApplication) -> Option<u64> {
    let spec = &application.spec;
    spec.master
        .as_ref()
        .map_or(spec.liveness_timeout, |master| master.liveness_timeout)
        .map(|timeout| timeout.millis)
}
