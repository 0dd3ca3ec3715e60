//! Asking for containers, and changing what was asked for.
//!
//! The ask `workers` is the ResourceAsk `APPLICATION-workers`, as an inline ask of that name is, so these
//! calls steer inline asks too.

use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use super::retry::{is_absent, patiently};
use super::{Error, Master};
use crate::api::{AskTerms, Resize, ResourceAsk, ResourceAskSpec, ResourceList, keys};
use crate::lifecycle::IndexSet;

impl Master {
    /// An ask of this name and template that already exists, as after `keepContainers`, is left as it is.
    pub async fn ask(&self, name: &str, terms: AskTerms) -> Result<(), Error> {
        let (link, name) = (&self.link, self.object_name(name));
        let mut ask = ResourceAsk::new(&name, ResourceAskSpec { application: link.name.clone(), terms });
        let attempt = link.attempt.map(|number| (keys::ATTEMPT.into(), number.to_string()));
        ask.metadata.labels =
            Some(attempt.into_iter().chain([(keys::APPLICATION.into(), link.name.clone())]).collect());
        let params = PostParams::default();
        match patiently(|| link.asks.create(&params, &ask)).await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => {
                let found = patiently(|| link.asks.get(&name)).await?.spec;
                let is_same =
                    found.application == link.name && found.terms.template == ask.spec.terms.template;
                if is_same { Ok(()) } else { Err(Error::AskExists(name)) }
            }
            created => Ok(created.map(drop)?),
        }
    }

    /// Lowering it stops the containers with the higher indexes.
    pub async fn set_count(&self, ask: &str, count: u32) -> Result<(), Error> {
        self.edit(ask, json!({"count": count})).await
    }

    /// Caps how many run at once. Lowering it stops nothing, so 0 pauses new grants.
    pub async fn set_max_running(&self, ask: &str, limit: Option<u32>) -> Result<(), Error> {
        self.edit(ask, json!({"maxRunning": limit})).await
    }

    /// Replaces the list of nodes that get no further container.
    pub async fn avoid_nodes(&self, ask: &str, nodes: &[impl AsRef<str>]) -> Result<(), Error> {
        self.edit(ask, json!({"avoidNodes": nodes.iter().map(AsRef::as_ref).collect::<Vec<&str>>()})).await
    }

    /// Stops containers for good, whether or not they have started.
    pub async fn release(&self, ask: &str, indexes: impl IntoIterator<Item = u32>) -> Result<(), Error> {
        let _editing = self.link.editing.lock().await;
        let (terms, ended) = self.read(ask).await?;
        let mut release: IndexSet = terms.release.into_iter().chain(indexes).collect();
        ended.iter().for_each(|indexes| release.subtract(indexes));
        self.edit(ask, json!({"release": release.iter().collect::<Vec<u32>>()})).await
    }

    /// Changes the requests of a running container, in place. [`Event::Resized`](super::Event::Resized) or
    /// [`Event::ResizeRefused`](super::Event::ResizeRefused) follows.
    pub async fn resize(&self, ask: &str, index: u32, resources: ResourceList) -> Result<(), Error> {
        let _editing = self.link.editing.lock().await;
        let (AskTerms { mut resize, .. }, ended) = self.read(ask).await?;
        let is_kept = |other: u32| other != index && !ended.iter().any(|indexes| indexes.contains(other));
        resize.retain(|entry| entry.index.try_into().is_ok_and(is_kept));
        resize.push(Resize { index: index.into(), resources });
        self.edit(ask, json!({"resize": resize})).await
    }

    /// Stops its containers and drops their record, with no further event for them.
    pub async fn delete_ask(&self, ask: &str) -> Result<(), Error> {
        let (name, params) = (self.object_name(ask), DeleteParams::default());
        match patiently(|| self.link.asks.delete(&name, &params)).await {
            Err(error) if is_absent(&error) => Ok(()),
            deleted => Ok(deleted.map(drop)?),
        }
    }

    /// With the indexes that have ended for good, which the bounded lists need hold no longer.
    async fn read(&self, ask: &str) -> Result<(AskTerms, [IndexSet; 3]), Error> {
        let name = self.object_name(ask);
        let ResourceAsk { spec, status, .. } = patiently(|| self.link.asks.get(&name)).await?;
        Ok((spec.terms, super::tracker::finals(&status.unwrap_or_default())))
    }

    async fn edit(&self, ask: &str, spec: Value) -> Result<(), Error> {
        let (name, params, patch) =
            (self.object_name(ask), PatchParams::default(), Patch::Merge(json!({"spec": spec})));
        patiently(|| self.link.asks.patch(&name, &params, &patch)).await?;
        Ok(())
    }

    fn object_name(&self, ask: &str) -> String {
        format!("{}-{ask}", self.link.name)
    }
}
