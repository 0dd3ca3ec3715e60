//! Follows an application, its asks and its pods.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::runtime::{WatchStreamExt, watcher};

use super::Event;
use super::link::Link;
use super::tracker::Tracker;
use crate::api::{BatchApplication, ResourceAsk};

/// So that a connection that has died silently is replaced within about a minute.
const WATCH_SECONDS: u32 = 60;

/// A stream that starts with what has already happened in the application's asks, and ends when the
/// attempt or the application is over. It reconnects by itself.
pub struct Events {
    link: Arc<Link>,
    uid: Option<String>,
    /// `None` once it is over.
    sights: Option<BoxStream<'static, watcher::Result<Sight>>>,
    tracker: Tracker,
}

enum Sight {
    Application(Option<Box<BatchApplication>>),
    Ask(Box<watcher::Event<ResourceAsk>>),
    Pod(Box<watcher::Event<Pod>>),
}

impl Events {
    pub(super) fn follow(link: &Arc<Link>, application: &BatchApplication) -> Self {
        let config = || watcher::Config::default().timeout(WATCH_SECONDS);
        let own = watcher::watch_object(link.applications.clone(), &link.name);
        let asks = watcher(link.asks.clone(), config().fields(&format!("spec.application={}", link.name)));
        let pods = watcher(link.pods.clone(), config().labels(&link.workers()));
        let sights = futures::stream::select_all([
            own.default_backoff().map_ok(|seen| Sight::Application(seen.map(Box::new))).boxed(),
            asks.default_backoff().map_ok(|seen| Sight::Ask(seen.into())).boxed(),
            pods.default_backoff().map_ok(|seen| Sight::Pod(seen.into())).boxed(),
        ]);
        let tracker =
            Tracker::new(&link.name, application.status.as_ref().map_or(0, |status| status.priority));
        Self { link: Arc::clone(link), uid: application.uid(), sights: Some(sights.boxed()), tracker }
    }

    /// No event is lost if the future is dropped, so it can be used in `select!`.
    pub async fn next(&mut self) -> Option<Event> {
        StreamExt::next(self).await
    }

    fn take_in(&mut self, sight: Sight) {
        match sight {
            Sight::Application(Some(seen)) if seen.uid() == self.uid && !self.link.is_over(&seen) => {
                self.tracker.see_application(seen.status.unwrap_or_default());
            }
            Sight::Application(_) => self.sights = None,
            Sight::Ask(seen) => self.present(*seen).into_iter().for_each(|ask| self.tracker.see_ask(ask)),
            Sight::Pod(seen) => self.present(*seen).iter().for_each(|pod| self.tracker.see_pod(pod)),
        }
    }

    fn present<K: ResourceExt>(&mut self, event: watcher::Event<K>) -> Option<K> {
        match event {
            watcher::Event::Apply(object) | watcher::Event::InitApply(object) => return Some(object),
            watcher::Event::Delete(object) => self.tracker.forget(&object.uid()?),
            watcher::Event::Init | watcher::Event::InitDone => {}
        }
        None
    }
}

impl Stream for Events {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Event>> {
        while self.tracker.events.is_empty()
            && let Some(sights) = &mut self.sights
        {
            match ready!(sights.poll_next_unpin(context)) {
                Some(Ok(sight)) => self.take_in(sight),
                Some(Err(error)) => tracing::warn!(%error, "a watch broke; trying again"),
                None => self.sights = None,
            }
        }
        Poll::Ready(self.tracker.events.pop_front())
    }
}
