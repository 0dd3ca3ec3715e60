//! Accepts connections, with TLS if it has a certificate, and bounds their number, their headers and their time.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use axum::extract::ConnectInfo;
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

const MOST_CONNECTIONS: usize = 512;
const LARGEST_HEAD: usize = 64 << 10;
/// For the handshake, and for the request's headers.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
/// Leaves a slow client time to read a large answer.
const CONNECTION_LIFE: Duration = Duration::from_secs(120);
/// How soon a renewed certificate is used.
const RELOAD_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

pub struct Tls {
    files: TlsFiles,
    acceptor: TlsAcceptor,
    loaded_at: Instant,
}

impl Tls {
    pub fn load(files: TlsFiles) -> Result<Self> {
        let chain = CertificateDer::pem_file_iter(&files.certificate)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain =
            chain.with_context(|| format!("cannot read the certificate {}", files.certificate.display()))?;
        anyhow::ensure!(!chain.is_empty(), "{} holds no certificate in PEM", files.certificate.display());
        let key = PrivateKeyDer::from_pem_file(&files.key)
            .with_context(|| format!("cannot read a private key in PEM from {}", files.key.display()))?;
        #[expect(deprecated, reason = "ring is the provider of the client to the API server too")]
        let provider = ring::default_provider();
        let config =
            ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
        let config = config.with_no_client_auth().with_single_cert(chain, key);
        let config = config.context("the certificate cannot be used with its key")?;
        Ok(Self { files, acceptor: Arc::new(config).into(), loaded_at: Instant::now() })
    }

    /// Files that are halfway through a renewal leave the last pair in use.
    fn acceptor(&mut self) -> TlsAcceptor {
        if self.loaded_at.elapsed() > RELOAD_INTERVAL {
            self.loaded_at = Instant::now();
            match Self::load(self.files.clone()) {
                Ok(fresh) => *self = fresh,
                Err(error) => tracing::warn!(error = ?format!("{error:#}"), "keeping the last certificate"),
            }
        }
        self.acceptor.clone()
    }
}

pub async fn serve(listener: TcpListener, mut tls: Option<Tls>, routes: Router) -> Infallible {
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        if connections.len() >= MOST_CONNECTIONS {
            connections.join_next().await;
        }
        let Ok((stream, peer)) = listener.accept().await else {
            // It has run out of files, which passes.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (acceptor, routes) = (tls.as_mut().map(Tls::acceptor), routes.clone());
        connections.spawn(async move {
            let _ = stream.set_nodelay(true);
            match acceptor {
                None => converse(stream, peer, routes).await,
                Some(acceptor) => {
                    if let Ok(Ok(stream)) = timeout(HEAD_TIMEOUT, acceptor.accept(stream)).await {
                        converse(stream, peer, routes).await
                    }
                }
            }
        });
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, peer: SocketAddr, routes: Router) {
    let service = TowerToHyperService::new(routes.layer(Extension(ConnectInfo(peer))));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(LARGEST_HEAD);
    // An idle connection would have to time out, and a monitor that polls at that interval would lose requests.
    builder.keep_alive(false);
    drop(timeout(CONNECTION_LIFE, builder.serve_connection(TokioIo::new(stream), service)).await);
}
