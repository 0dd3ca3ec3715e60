//! For writing an application master: the container that asks for others, learns how they ended and
//! decides what comes next. `docs/guides/masters.md` describes the protocol beneath it.
//!
//! ```no_run
//! use bobbin::api::{AskTerms, FinalStatus, PodTemplate};
//! use bobbin::master::{Event, Master};
//!
//! # async fn run(template: PodTemplate) -> Result<(), bobbin::master::Error> {
//! let (master, mut events) = Master::in_pod().await?;
//! master.ask("workers", AskTerms::new(10, template)).await?;
//! while let Some(event) = events.next().await {
//!     if let Event::AskEnded { failed, .. } = event {
//!         let status = if failed == 0 { FinalStatus::Succeeded } else { FinalStatus::Failed };
//!         return master.finish(status, &format!("{failed} workers failed.")).await;
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! Every call can be repeated safely, and is, for a few minutes, while the API server does not answer.

mod asks;
mod event;
mod link;
mod retry;
mod tracker;
mod watch;

use std::sync::Arc;

pub use event::{Container, Event, Outcome};
use kube::Client;
use serde_json::json;
use tokio::task::JoinSet;
pub use watch::Events;

use self::link::Link;
use crate::api::{FinalStatus, ResourceList};

const MAX_DIAGNOSTICS_BYTES: usize = 4096;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0} is not set, so this is not a master's pod")]
    NotInPod(&'static str),
    #[error("application {0} has a master or inline asks, so it is not unmanaged")]
    NotUnmanaged(String),
    #[error("this attempt of application {0} is over")]
    Over(String),
    #[error("the ask {0} already exists, for another application or with another template")]
    AskExists(String),
    #[error(transparent)]
    Kubernetes(#[from] kube::Error),
}

/// How things stood when the master registered.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Registration {
    /// Counts from 1. Always 1 in an unmanaged application.
    pub attempt: u32,
    pub priority: i32,
    /// The least that a container is charged.
    pub min_allocation: ResourceList,
    /// The largest that a container may be. A resource that is left out has no limit.
    pub max_allocation: ResourceList,
    /// How much more the application could be granted.
    pub headroom: ResourceList,
    pub cluster_nodes: u32,
    /// The containers that `keepContainers` handed on from earlier attempts.
    pub kept: Vec<Container>,
}

impl Registration {
    /// Brings each amount within the range that a container may have.
    pub fn clamp(&self, mut size: ResourceList) -> ResourceList {
        for (name, amount) in &mut size {
            let below =
                self.min_allocation.get(name).filter(|least| amount.thousandths() < least.thousandths());
            let above =
                self.max_allocation.get(name).filter(|most| amount.thousandths() > most.thousandths());
            *amount = above.or(below).unwrap_or(amount).clone();
        }
        size
    }
}

/// Steers one application. If that has a liveness timeout, heartbeats are sent until the last clone is dropped.
#[derive(Clone)]
pub struct Master {
    link: Arc<Link>,
    registration: Arc<Registration>,
    _heartbeats: Arc<JoinSet<()>>,
}

impl Master {
    /// Registers from inside a master's pod.
    pub async fn in_pod() -> Result<(Self, Events), Error> {
        let variable = |name: &'static str| std::env::var(name).map_err(|_| Error::NotInPod(name));
        let (namespace, application) = (variable("BOBBIN_NAMESPACE")?, variable("BOBBIN_APPLICATION")?);
        let attempt = variable("BOBBIN_ATTEMPT")?.parse().map_err(|_| Error::NotInPod("BOBBIN_ATTEMPT"))?;
        Self::register(Link::new(Client::try_default().await?, &namespace, &application, Some(attempt))).await
    }

    /// Registers, from anywhere, with an application that has neither a master nor inline asks. Waits
    /// until its queue has admitted it.
    pub async fn unmanaged(
        client: Client,
        namespace: &str,
        application: &str,
    ) -> Result<(Self, Events), Error> {
        Self::register(Link::new(client, namespace, application, None)).await
    }

    async fn register(link: Link) -> Result<(Self, Events), Error> {
        let (link, mut heartbeats) = (Arc::new(link), JoinSet::new());
        let spec = match link.attempt {
            Some(_) => link.application().await?.spec,
            None => link.first_contact().await?.spec,
        };
        if link.attempt.is_none() && (spec.master.is_some() || !spec.asks.is_empty()) {
            return Err(Error::NotUnmanaged(link.name.clone()));
        }
        let application = link
            .until(|application| application.status.as_ref().is_some_and(|status| status.headroom.is_some()))
            .await?;
        link.beat().await?;
        heartbeats.spawn(Arc::clone(&link).keep_alive());
        let (events, attempt) = (Events::follow(&link, &application), link.attempt.unwrap_or(1));
        let status = application.status.unwrap_or_default();
        let registration = Registration {
            attempt,
            priority: status.priority,
            min_allocation: status.min_allocation.unwrap_or_default(),
            max_allocation: status.max_allocation.unwrap_or_default(),
            headroom: status.headroom.unwrap_or_default(),
            cluster_nodes: status.cluster_nodes.unwrap_or_default(),
            kept: link
                .containers()
                .await?
                .into_iter()
                .filter(|container| container.attempt < attempt)
                .collect(),
        };
        Ok((Self { link, registration: registration.into(), _heartbeats: heartbeats.into() }, events))
    }

    pub fn registration(&self) -> &Registration {
        &self.registration
    }

    /// How much more the application could be granted, as of a few seconds ago.
    pub async fn headroom(&self) -> Result<ResourceList, Error> {
        Ok(self.link.application().await?.status.and_then(|status| status.headroom).unwrap_or_default())
    }

    /// Changes the requests of the master's own container, in place.
    pub async fn resize_self(&self, resources: ResourceList) -> Result<(), Error> {
        self.link.edit_application(json!({"master": {"resize": resources}})).await
    }

    pub async fn report_progress(&self, done: u32, total: u32) -> Result<(), Error> {
        let percent = (u64::from(done.min(total)) * 100).checked_div(total.into()).unwrap_or(100);
        self.link.report(json!({"progress": percent})).await
    }

    pub async fn set_tracking_url(&self, url: &str) -> Result<(), Error> {
        self.link.report(json!({"trackingUrl": url})).await
    }

    /// Ends the application and stops its containers. The master then has ten seconds to exit.
    /// Diagnostics beyond 4,096 bytes are cut off.
    pub async fn finish(&self, status: FinalStatus, diagnostics: &str) -> Result<(), Error> {
        let diagnostics = &diagnostics[..diagnostics.floor_char_boundary(MAX_DIAGNOSTICS_BYTES)];
        self.link.report(json!({"finalStatus": status, "diagnostics": diagnostics})).await
    }
}
