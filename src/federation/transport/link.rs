//! Keeps in touch with one member: its Secret, a connection, its watches, and whether it answers.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use anyhow::anyhow;
use futures::FutureExt;
use tokio::sync::mpsc::Sender;
use tokio::time::sleep;

use super::kubeconfig;
use crate::api::{SecretReference, keys};
use crate::federation::{Contact, Input, MEMBER_KINDS, Place, ROUTED_KINDS, Seen};
use crate::operator::{Change, Connection, Feed, Selection};
use crate::scheduler::Name;

const SECRET_INTERVAL: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// Every choice waits for a new member's lists, but only this long.
const LISTING_PATIENCE: Duration = Duration::from_secs(10);

pub struct Link {
    pub name: Name,
    pub secret: SecretReference,
    pub hub: Connection,
    pub hub_id: String,
    pub may_use_host: bool,
    pub news: Sender<News>,
}

/// A connection comes in order with the rest, so that no request is sent on it for what another showed.
pub enum News {
    Connected(Name, Connection),
    Input(Input),
}

impl Link {
    pub async fn run(self) -> Infallible {
        loop {
            if let Err(error) = self.use_secret().await {
                self.tell(Contact::Broken(format!("{error:#}"))).await;
                sleep(RETRY_PAUSE).await;
            }
        }
    }

    /// Returns when the Secret changes, or fails.
    async fn use_secret(&self) -> anyhow::Result<()> {
        let text =
            kubeconfig::read(&self.hub, &self.secret).await.ok_or(anyhow!("the hub does not answer"))??;
        let connection = kubeconfig::connect(&text, self.may_use_host).await?;
        connection.ping().await?;
        drop(self.news.send(News::Connected(self.name.clone(), connection.clone())).await);
        let rotated = async {
            while kubeconfig::read(&self.hub, &self.secret)
                .await
                .is_none_or(|now| now.is_ok_and(|now| now == text))
            {
                sleep(SECRET_INTERVAL).await;
            }
        };
        tokio::select! {
            () = rotated => Ok(()),
            error = connection.silence() => Err(error),
            never = self.follow(&connection) => match never {},
        }
    }

    async fn follow(&self, connection: &Connection) -> Infallible {
        let selections = MEMBER_KINDS.map(|kind| match ROUTED_KINDS.contains(&kind) {
            true => Selection { labels: format!("{}={}", keys::HUB, self.hub_id), ..kind.into() },
            false => kind.into(),
        });
        let (mut feed, mut unlisted) =
            (Feed::<Seen>::of(connection, selections), BTreeSet::from(MEMBER_KINDS));
        let mut patience = pin!(sleep(LISTING_PATIENCE).fuse());
        loop {
            let changes = tokio::select! {
                changes = feed.next() => changes,
                () = &mut patience => {
                    if let Some(kind) = unlisted.first() {
                        self.tell(Contact::Broken(format!("its {} have not been listed", kind.plural()))).await;
                    }
                    continue;
                }
            };
            for change in changes {
                let is_last = matches!(&change, Change::Listed { kind, .. } if unlisted.remove(kind) && unlisted.is_empty());
                self.pass_on(Input::Changed(Place::Member(self.name.clone()), change)).await;
                if is_last {
                    self.tell(Contact::Made).await;
                }
            }
        }
    }

    async fn tell(&self, contact: Contact) {
        self.pass_on(Input::Contact(self.name.clone(), contact)).await;
    }

    async fn pass_on(&self, input: Input) {
        drop(self.news.send(News::Input(input)).await);
    }
}
