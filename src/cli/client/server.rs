//! Finds `bobbin server`, and asks it as the caller.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use http::{Method, StatusCode};
use kube::client::Body;
use kube::config::AuthInfo;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

use super::Session;
use crate::history::Detail;
use crate::model::{Key, Reply};
use crate::operator::Connection;
use crate::server::{ADDRESS_BOOK, HistoryPage};

/// Longer than the server's own limit.
const TIMEOUT: Duration = Duration::from_secs(40);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

const LONGEST_ERROR: usize = 500;

#[derive(clap::Args)]
#[command(next_help_heading = "Reaching the history")]
#[group(id = "history-server")]
pub struct Args {
    /// Where `bobbin server` is [default: where the cluster says]
    #[arg(long, value_name = "URL", env = "BOBBIN_SERVER")]
    server: Option<String>,
    /// The certificate that vouches for it, in PEM [default: the one that the cluster gives]
    #[arg(long, value_name = "FILE", env = "BOBBIN_SERVER_CA")]
    server_ca: Option<PathBuf>,
    /// Your Kubernetes token [default: the kubeconfig's]
    #[arg(long, value_name = "TOKEN", env = "BOBBIN_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

pub struct Server {
    client: kube::Client,
    url: String,
}

impl Session {
    pub(super) async fn server(&self, args: &Args) -> Result<Server> {
        let missing = "this cluster names no server, and history is kept by one: set server.enabled in the chart, or give --server";
        self.server_if_any(args).await?.context(missing)
    }

    /// The last application or lone pod of this name that has ended, if there is a server that remembers one.
    pub(super) async fn recorded(&self, args: &Args, key: &Key) -> Result<Option<Detail>> {
        let Some(server) = self.server_if_any(args).await? else { return Ok(None) };
        let query = [("namespace", &*key.namespace), ("name", &key.name), ("limit", "1")];
        let Some(found) = server.get::<HistoryPage>("history", &query).await?.rows.pop() else {
            return Ok(None);
        };
        server.get(&format!("history/{}", found.record.id), &[]).await.map(Some)
    }

    async fn server_if_any(&self, args: &Args) -> Result<Option<Server>> {
        let path = format!("/api/v1/namespaces/{}/configmaps/{}", ADDRESS_BOOK.0, ADDRESS_BOOK.1);
        let published: Value = match self.connection.call(Method::GET, &path, None).await {
            Reply::Done(text) => serde_json::from_str(&text)?,
            Reply::Unknown(message) if args.server.is_none() => bail!(message),
            _ => Value::Null,
        };
        let field = |name: &str| published["data"][name].as_str().filter(|text| !text.is_empty());
        let Some(url) = args.server.as_deref().or(field("url")).map(|url| url.trim().trim_end_matches('/'))
        else {
            return Ok(None);
        };
        let address = url
            .parse::<http::Uri>()
            .ok()
            .filter(|address| matches!(address.scheme_str(), Some("http" | "https")));
        let mut config =
            kube::Config::new(address.context("the server's URL must be like https://HOST:PORT")?);
        // A forwarded port leads to the server that the cluster names.
        let is_published = field("url").is_some_and(|own| own.trim_end_matches('/') == url)
            || matches!(config.cluster_url.host(), Some("localhost" | "127.0.0.1"));
        let authority = match &args.server_ca {
            Some(file) => {
                Some(std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?)
            }
            None => field("ca.crt").filter(|_| is_published).map(Into::into),
        };
        if let Some(text) = authority {
            let each = CertificateDer::pem_slice_iter(&text).map_while(Result::ok).map(|each| each.to_vec());
            config.root_cert = Some(each.collect::<Vec<Vec<u8>>>()).filter(|all| !all.is_empty());
            config.root_cert.as_ref().context("what should vouch for the server is no certificate in PEM")?;
        }
        config.auth_info = match &args.token {
            Some(token) => AuthInfo { token: Some(token.trim().into()), ..AuthInfo::default() },
            // A password is for the API server alone.
            None => AuthInfo { username: None, password: None, ..self.access.config().await?.auth_info },
        };
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        Ok(Some(Server { client: Connection::new(config)?.into_client(), url: url.into() }))
    }
}

impl Server {
    /// Parts of the query that are empty are left out.
    pub async fn get<T: DeserializeOwned>(&self, route: &str, query: &[(&str, &str)]) -> Result<T> {
        let given = query.iter().filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        let request = http::Request::get(format!("/data/{route}?{query}")).body(Body::empty())?;
        let exchange = async {
            let (head, body) = self.client.send(request).await?.into_parts();
            anyhow::Ok((head.status, body.collect_bytes().await?))
        };
        let (status, body) = (tokio::time::timeout(TIMEOUT, exchange).await.map_err(Into::into).flatten())
            .map_err(|error| anyhow::anyhow!("{}", error.root_cause()))
            .with_context(|| format!("cannot reach the server at {}; see --server", self.url))?;
        match status {
            StatusCode::OK => {
                serde_json::from_slice(&body).with_context(|| format!("{} is not Bobbin's server", self.url))
            }
            StatusCode::UNAUTHORIZED => {
                bail!(
                    "the server needs a token that the cluster knows. If your kubeconfig has only a certificate, see --token"
                )
            }
            _ => bail!(
                "the server says: {} ({status})",
                String::from_utf8_lossy(&body[..body.len().min(LONGEST_ERROR)])
            ),
        }
    }
}
