//! Requests to the API server, each sent once and answered as done, refused or unknown.

use std::time::Duration;

use http::Method;
use http::header::{CONTENT_TYPE, USER_AGENT};
use kube::client::Body;
use serde_json::{Value, json};

use crate::engine::{Reply, Target, Verb};

/// Longer than the API server's own limit, so that by then the request has ended one way or the other.
const TIMEOUT: Duration = Duration::from_secs(65);

const PING_TIMEOUT: Duration = Duration::from_secs(5);
const PING_INTERVAL: Duration = Duration::from_secs(2);

const STRATEGIC: &str = "application/strategic-merge-patch+json";

#[derive(Clone)]
pub struct Connection {
    pub(super) client: kube::Client,
}

impl Connection {
    pub fn new(mut config: kube::Config) -> kube::Result<Self> {
        // A repeated create is charged to the namespace's quota, and hides what became of the first.
        config.default_retry = false;
        config.headers.push((
            USER_AGENT,
            http::HeaderValue::from_static(concat!("bobbin/", env!("CARGO_PKG_VERSION"))),
        ));
        Ok(Self { client: config.try_into()? })
    }

    pub fn into_client(self) -> kube::Client {
        self.client
    }

    pub async fn send(&self, target: &Target, verb: &Verb) -> Reply {
        let collection = target.kind.path(&target.key.namespace);
        let object = format!("{collection}/{}", target.key.name);
        match verb {
            Verb::Get => self.call(Method::GET, &object, None).await,
            Verb::Create(body) => self.call(Method::POST, &collection, Some(body)).await,
            Verb::DryRun(body) => {
                self.call(
                    Method::POST,
                    &format!("{collection}?dryRun=All&fieldValidation=Strict"),
                    Some(body),
                )
                .await
            }
            Verb::PutStatus(body) => self.call(Method::PUT, &format!("{object}/status"), Some(body)).await,
            Verb::MergePatch(body) => self.call(Method::PATCH, &object, Some(body)).await,
            Verb::Resize(body) => {
                self.call_as(STRATEGIC, Method::PATCH, &format!("{object}/resize"), Some(body)).await
            }
            Verb::PatchStatus(body) => {
                self.call_as(STRATEGIC, Method::PATCH, &format!("{object}/status"), Some(body)).await
            }
            Verb::Bind(body) => self.call(Method::POST, &format!("{object}/binding"), Some(body)).await,
            Verb::DeleteUnchanged(revision) => {
                let options = json!({"preconditions": {"resourceVersion": revision.to_string()}});
                self.call(Method::DELETE, &object, Some(&options)).await
            }
            Verb::Delete { uid } => {
                self.call(Method::DELETE, &object, Some(&json!({"preconditions": {"uid": uid}}))).await
            }
        }
    }

    /// Whether the API server answers promptly, and takes these credentials.
    pub async fn ping(&self) -> anyhow::Result<()> {
        match tokio::time::timeout(PING_TIMEOUT, self.call(Method::GET, "/api", None)).await {
            Ok(reply) if reply.is_refusal(429) => Ok(()),
            Ok(reply) => reply.error().map_or(Ok(()), |message| Err(anyhow::anyhow!("{message}"))),
            Err(_) => anyhow::bail!("it did not answer in time"),
        }
    }

    /// Returns once two pings in a row have failed. A watch can be silent for a minute before it shows that.
    pub async fn silence(&self) -> anyhow::Error {
        let mut has_failed = false;
        loop {
            tokio::time::sleep(PING_INTERVAL).await;
            match self.ping().await {
                Err(error) if has_failed => return error,
                outcome => has_failed = outcome.is_err(),
            }
        }
    }

    /// A PATCH is a JSON merge patch.
    pub async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Reply {
        let content_type =
            if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        self.call_as(content_type, method, path, body).await
    }

    async fn call_as(&self, content_type: &str, method: Method, path: &str, body: Option<&Value>) -> Reply {
        let body = body.map(|body| body.to_string().into_bytes()).unwrap_or_default();
        match http::Request::builder().method(method).uri(path).header(CONTENT_TYPE, content_type).body(body)
        {
            Ok(request) => self.exchange(request).await,
            Err(error) => Reply::Refused { code: 400, message: error.to_string() },
        }
    }

    pub(super) async fn exchange(&self, request: http::Request<Vec<u8>>) -> Reply {
        match tokio::time::timeout(TIMEOUT, self.try_exchange(request)).await {
            Ok(Ok(reply)) => reply,
            Ok(Err(error)) => Reply::Unknown(format!("{error:#}")),
            Err(_) => Reply::Unknown("the API server did not answer in time".into()),
        }
    }

    async fn try_exchange(&self, request: http::Request<Vec<u8>>) -> anyhow::Result<Reply> {
        let response = self.client.send(request.map(Body::from)).await?;
        let status = response.status();
        let text = String::from_utf8(response.into_body().collect_bytes().await?.into())?;
        if status.is_success() {
            return Ok(Reply::Done(text));
        }
        let message = serde_json::from_str::<kube::core::Status>(&text)
            .map_or_else(|_| status.to_string(), |status| status.message);
        let is_refused = status.is_client_error() && status != http::StatusCode::REQUEST_TIMEOUT;
        Ok(if is_refused {
            Reply::Refused { code: status.as_u16(), message }
        } else {
            Reply::Unknown(message)
        })
    }
}
