//! One term as the leader: a router, its links to the members, and the requests that it has in flight.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::Service;
use super::link::{Link, News};
use crate::api::SecretReference;
use crate::federation::{Contact, HUB_KINDS, Input, Place, Request, Router, Seen};
use crate::model::Reply;
use crate::operator::{Clock, Connection, Feed, Selection};
use crate::scheduler::Name;

/// For a member's reply. A request that lands later does no harm.
const MEMBER_PATIENCE: Duration = Duration::from_secs(10);
const BATCH: usize = 1024;

pub struct Term<'a> {
    service: &'a Service,
    hub_id: &'a str,
    router: Router,
    links: BTreeMap<Name, Linked>,
}

struct Linked {
    secret: SecretReference,
    connection: Option<Connection>,
    contact: Contact,
    _task: JoinSet<Infallible>,
}

impl<'a> Term<'a> {
    pub fn new(service: &'a Service, hub_id: &'a str) -> Self {
        Self { service, hub_id, router: Router::new(hub_id), links: BTreeMap::new() }
    }

    pub async fn run(mut self, leads: impl Fn() -> bool) {
        let (clock, (sender, mut from_members)) = (Clock::start(), mpsc::channel(BATCH));
        let (mut hub, mut replies) =
            (Feed::<Seen>::of(&self.service.hub, HUB_KINDS.map(Selection::from)), FuturesUnordered::new());
        loop {
            let requests = self.router.poll(clock.now());
            if !leads() {
                return;
            }
            replies.extend(
                requests
                    .into_iter()
                    .map(|request| send(self.service, self.connection(&request.place), request)),
            );
            let mut inputs = Vec::new();
            tokio::select! {
                changes = hub.next() => {
                    changes.into_iter().for_each(|change| self.router.handle(Input::Changed(Place::Hub, change), clock.now()));
                    self.link_members(&sender);
                }
                _ = from_members.recv_many(&mut inputs, BATCH) => {}
                Some(reply) = replies.next() => inputs.push(News::Input(reply)),
                () = clock.sleep_until(self.router.next_deadline()) => {}
            }
            inputs.extend(std::iter::from_fn(|| replies.next().now_or_never().flatten()).map(News::Input));
            for news in inputs {
                let input = match news {
                    News::Connected(name, connection) => {
                        self.links
                            .entry(name.clone())
                            .and_modify(|linked| linked.connection = Some(connection));
                        Input::Contact(name, Contact::Connecting)
                    }
                    News::Input(input) => input,
                };
                self.note_contact(&input);
                self.router.handle(input, clock.now());
            }
        }
    }

    fn link_members(&mut self, news: &mpsc::Sender<News>) {
        let mut before = std::mem::take(&mut self.links);
        for (name, secret) in self.router.members() {
            let linked = before.remove(name).filter(|linked| linked.secret == *secret).unwrap_or_else(|| {
                let Service { hub, may_use_host, .. } = self.service;
                let link = Link {
                    name: name.clone(),
                    secret: secret.clone(),
                    hub: hub.clone(),
                    hub_id: self.hub_id.into(),
                    may_use_host: *may_use_host,
                    news: news.clone(),
                };
                Linked {
                    secret: secret.clone(),
                    connection: None,
                    contact: Contact::Connecting,
                    _task: JoinSet::from_iter([link.run()]),
                }
            });
            self.links.insert(name.clone(), linked);
        }
        before.keys().for_each(|name| self.service.health.metrics.routing.set_ready(name, None));
    }

    fn note_contact(&mut self, input: &Input) {
        let Input::Contact(name, contact) = input else { return };
        let Some(linked) = self.links.get_mut(name).filter(|linked| linked.contact != *contact) else {
            return;
        };
        match contact {
            Contact::Connecting => return,
            Contact::Made => tracing::info!(member = &**name, "in touch"),
            Contact::Broken(error) => tracing::warn!(member = &**name, error, "out of touch; trying again"),
        }
        linked.contact = contact.clone();
        self.service.health.metrics.routing.set_ready(name, Some(*contact == Contact::Made));
    }

    fn connection(&self, place: &Place) -> Option<Connection> {
        match place {
            Place::Hub => Some(self.service.hub.clone()),
            Place::Member(name) => self.links.get(name)?.connection.clone(),
        }
    }
}

impl Drop for Term<'_> {
    fn drop(&mut self) {
        self.links.keys().for_each(|name| self.service.health.metrics.routing.set_ready(name, None));
    }
}

async fn send(service: &Service, connection: Option<Connection>, request: Request) -> Input {
    let (Request { id, place, target, verb, operation, user, detail }, sent) = (request, Instant::now());
    let reply = match (connection, &place) {
        (Some(hub), Place::Hub) => Some(hub.send(&target, &verb).await),
        (Some(member), _) => tokio::time::timeout(MEMBER_PATIENCE, member.send(&target, &verb)).await.ok(),
        (None, _) => None,
    };
    let (reply, action) =
        (reply.unwrap_or(Reply::Unknown("the member did not answer in time".into())), operation.name());
    service.health.metrics.routing.count(&action, place.name(), &reply, sent.elapsed().as_secs_f64());
    if operation.is_audited() {
        let (object, member, outcome) = (target.to_string(), place.name(), reply.outcome());
        tracing::info!(user, action, object, member, detail, outcome, error = reply.error(), "audit");
    }
    Input::Reply(id, reply)
}
