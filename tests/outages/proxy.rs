//! Stands on loopback between one operator and the real API server. It notes what passes, and can spoil it.

use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::{Method, StatusCode};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::Replica;
use crate::RUNTIME;
use crate::support::*;

#[derive(Clone, Copy)]
pub enum Mishap {
    Refused(StatusCode),
    /// It takes effect, and is answered with a 500.
    Concealed,
}

/// It is shown each request's path.
type Saboteur = Box<dyn FnMut(&str) -> Option<Mishap> + Send>;

struct Shared {
    client: kube::Client,
    saboteur: Mutex<Saboteur>,
    requests: Mutex<Vec<(Method, String)>>,
}

pub struct Proxy {
    shared: Arc<Shared>,
    kubeconfig: tempfile::NamedTempFile,
    _server: JoinSet<std::io::Result<()>>,
}

impl Proxy {
    pub fn start(_: &Cluster) -> Self {
        let sandbox = crate::sandbox();
        RUNTIME.block_on(async {
            let client = sandbox.operator_connection().await.unwrap().into_client();
            let shared = Arc::new(Shared {
                client,
                saboteur: Mutex::new(Box::new(|_| None)),
                requests: Mutex::default(),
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

    pub fn sabotage(&self, saboteur: impl FnMut(&str) -> Option<Mishap> + Send + 'static) {
        *self.shared.saboteur.lock().unwrap() = Box::new(saboteur);
    }

    pub fn count(&self, is_counted: impl Fn(&Method, &str) -> bool) -> usize {
        self.shared.requests.lock().unwrap().iter().filter(|(method, path)| is_counted(method, path)).count()
    }

    /// Those of the Lease aside.
    pub fn writes(&self) -> usize {
        self.count(|method, path| method != Method::GET && !path.contains("/leases/"))
    }
}

async fn pass_on(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    shared.requests.lock().unwrap().push((head.method.clone(), head.uri.path().into()));
    let mishap = shared.saboteur.lock().unwrap()(head.uri.path());
    if let Some(Mishap::Refused(code)) = mishap {
        return code.into_response();
    }
    head.headers.remove(http::header::HOST);
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    match shared.client.send(http::Request::from_parts(head, body.into())).await {
        Ok(response) if mishap.is_none() => response.map(Body::new),
        _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
