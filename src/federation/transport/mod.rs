//! Transport only: carries watches and replies to the router, and its requests to the hub and the members.

pub mod kubeconfig;
mod link;
mod term;

use std::time::Duration;

use futures::FutureExt;

use self::term::Term;
use crate::leadership::{self, Elector, Role};
use crate::model::{Key, Kind, Reply, Verb};
use crate::operator::{Connection, Health};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub struct Service {
    hub: Connection,
    elector: Elector,
    may_use_host: bool,
    health: Health,
}

impl Service {
    /// With `may_use_host`, a member's kubeconfig may run a command or read a file.
    pub fn new(config: kube::Config, lease: leadership::Options, may_use_host: bool) -> kube::Result<Self> {
        let hub = Connection::new(config.clone())?;
        let elector = Elector::new(Role::Router, lease, || Ok(Connection::new(config)?.into_client()))?;
        Ok(Self { hub, may_use_host, health: Health::new(elector.watchdog()), elector })
    }

    pub fn health(&self) -> Health {
        self.health.clone()
    }

    /// No write depends on being the only router, so it may stop at any moment. The Lease only saves work,
    /// and keeps an operator out.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        self.elector.supervise(self.serve_terms(stop)).await;
    }

    async fn serve_terms(&self, stop: impl Future<Output = ()>) {
        let stop = stop.shared();
        let hub_id = tokio::select! {
            hub_id = self.hub_id() => hub_id,
            () = stop.clone() => return,
        };
        self.health.report_ready();
        let candidate = self.elector.stand();
        let serve = async {
            loop {
                let term = candidate.elected().await;
                self.health.report_leading(true);
                tokio::select! {
                    () = Term::new(self, &hub_id).run(|| candidate.leads(term)) => {}
                    () = candidate.deposed(term) => {}
                }
                self.health.report_leading(false);
            }
        };
        tokio::select! {
            () = serve => {}
            () = stop => {}
        }
        candidate.resign().await;
    }

    /// A hub that is built anew has another, and so leaves the old one's copies running.
    async fn hub_id(&self) -> String {
        loop {
            match self.hub.send(&Key::new("", "kube-system").of(Kind::Namespace), &Verb::Get).await {
                Reply::Done(json) => {
                    let namespace: serde_json::Value = serde_json::from_str(&json).unwrap_or_default();
                    if let Some(uid) = namespace["metadata"]["uid"].as_str() {
                        return uid.into();
                    }
                }
                failure => {
                    tracing::warn!(error = failure.error(), "cannot read the hub's identity; trying again")
                }
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }
}
