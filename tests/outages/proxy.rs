//! Stands on loopback between one operator or router and the real API server. It notes what passes, and can spoil it.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use bobbin::operator::Connection;
use futures::TryStreamExt;
use http::{Method, StatusCode};
use kube::config::Kubeconfig;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::Replica;
use crate::RUNTIME;
use crate::support::*;

#[derive(Clone, Copy)]
pub enum Mishap {
    Refused(StatusCode),
    /// A 429 that asks for a pause of this many seconds.
    RetryAfter(u32),
    /// It takes effect, and is answered with a 500.
    Concealed,
    /// It is never answered, whether or not it takes effect.
    Stalled {
        takes_effect: bool,
    },
}

/// It is shown each request's method and path.
type Saboteur = Box<dyn FnMut(&Method, &str) -> Option<Mishap> + Send>;

struct Shared {
    client: kube::Client,
    saboteur: Mutex<Saboteur>,
    requests: Mutex<Vec<(Method, String)>>,
    listed: Mutex<Vec<String>>,
    is_deaf: AtomicBool,
}

pub struct Proxy {
    shared: Arc<Shared>,
    pub kubeconfig: tempfile::NamedTempFile,
    _server: JoinSet<std::io::Result<()>>,
}

impl Proxy {
    pub fn start(_: &Cluster) -> Self {
        Self::acting_as(&crate::KUBECONFIGS.get().unwrap()[1])
    }

    pub fn acting_as(kubeconfig: &Path) -> Self {
        RUNTIME.block_on(async {
            let config = kube::Config::from_custom_kubeconfig(
                Kubeconfig::read_from(kubeconfig).unwrap(),
                &Default::default(),
            )
            .await;
            let mut config = config.unwrap();
            config.proxy_url = None;
            let client = Connection::new(config).unwrap().into_client();
            let shared = Arc::new(Shared {
                client,
                saboteur: Mutex::new(Box::new(|_, _| None)),
                requests: Mutex::default(),
                listed: Mutex::default(),
                is_deaf: AtomicBool::new(false),
            });
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let server = format!("http://{}", listener.local_addr().unwrap());
            let config = json!({
                "current-context": "proxy", "clusters": [{"name": "proxy", "cluster": {"server": server}}],
                "contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}],
            });
            let kubeconfig = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&kubeconfig, config.to_string()).unwrap();
            let routes = axum::Router::new().fallback(pass_on).with_state(shared.clone());
            Self {
                shared,
                kubeconfig,
                _server: JoinSet::from_iter([axum::serve(listener, routes).into_future()]),
            }
        })
    }

    pub fn replica(&self, flags: &str) -> Replica {
        Replica::with_kubeconfig(self.kubeconfig.path(), flags)
    }

    pub fn sabotage(&self, mut saboteur: impl FnMut(&str) -> Option<Mishap> + Send + 'static) {
        self.sabotage_requests(move |_, path| saboteur(path));
    }

    pub fn sabotage_requests(&self, saboteur: impl FnMut(&Method, &str) -> Option<Mishap> + Send + 'static) {
        *self.shared.saboteur.lock().unwrap() = Box::new(saboteur);
    }

    /// While this is so, whatever the API server sends is dropped, on watches that are open too.
    pub fn set_deaf(&self, is_deaf: bool) {
        self.shared.is_deaf.store(is_deaf, Ordering::Relaxed);
    }

    pub fn count(&self, is_counted: impl Fn(&Method, &str) -> bool) -> usize {
        self.shared.requests.lock().unwrap().iter().filter(|(method, path)| is_counted(method, path)).count()
    }

    pub fn lists_of(&self, plural: &str) -> usize {
        self.shared.listed.lock().unwrap().iter().filter(|path| path.ends_with(plural)).count()
    }

    /// Those of the Lease aside.
    pub fn writes(&self) -> usize {
        self.count(|method, path| method != Method::GET && !path.contains("/leases/"))
    }
}

async fn pass_on(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    shared.requests.lock().unwrap().push((head.method.clone(), head.uri.path().into()));
    if head.uri.query().is_some_and(|query| query.contains("limit=")) {
        shared.listed.lock().unwrap().push(head.uri.path().into());
    }
    let mishap = shared.saboteur.lock().unwrap()(&head.method, head.uri.path());
    match mishap {
        Some(Mishap::Refused(code)) => return code.into_response(),
        Some(Mishap::RetryAfter(seconds)) => {
            let pause = [(http::header::RETRY_AFTER, seconds.to_string())];
            return (StatusCode::TOO_MANY_REQUESTS, pause).into_response();
        }
        Some(Mishap::Stalled { takes_effect: false }) => return std::future::pending().await,
        _ => {}
    }
    head.headers.remove(http::header::HOST);
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    // In a task, so that it takes effect even if its sender is killed.
    let client = shared.client.clone();
    let sending =
        tokio::spawn(async move { client.send(http::Request::from_parts(head, body.into())).await });
    match (sending.await.unwrap(), mishap) {
        (Ok(response), None) => response.map(|body| {
            let is_heard = move |_: &_| std::future::ready(!shared.is_deaf.load(Ordering::Relaxed));
            Body::from_stream(Body::new(body).into_data_stream().try_filter(is_heard))
        }),
        (_, Some(Mishap::Stalled { .. })) => std::future::pending().await,
        _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
