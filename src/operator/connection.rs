//! Requests to the API server, each answered as done, refused or unknown. None that may have taken effect is sent again.

use std::time::Duration;

use http::Method;
use http::header::{CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use kube::client::Body;
use kube::core::Status;
use kube::core::response::reason;
use serde_json::{Value, json};

use crate::model::{Reply, Target, Verb};

/// Longer than the API server's own limit, so that by then the request has ended one way or the other.
const TIMEOUT: Duration = Duration::from_secs(65);

const PING_TIMEOUT: Duration = Duration::from_secs(5);
const PING_INTERVAL: Duration = Duration::from_secs(2);

/// A write's room stays charged, and its place in the pool taken, while a Retry-After is waited out.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(10);
/// A read holds nothing meanwhile, so it waits longer.
pub(super) const LONGEST_PATIENCE: Duration = Duration::from_secs(60);
/// As often as kubectl tries again.
const PATIENT_RESENDS: u32 = 10;

const STRATEGIC: &str = "application/strategic-merge-patch+json";

#[derive(Clone)]
pub struct Connection {
    pub(super) client: kube::Client,
    resends: u32,
}

impl Connection {
    pub fn new(mut config: kube::Config) -> kube::Result<Self> {
        // A repeated create is charged to the namespace's quota, and hides what became of the first.
        config.default_retry = false;
        config.headers.push((
            USER_AGENT,
            http::HeaderValue::from_static(concat!("bobbin/", env!("CARGO_PKG_VERSION"))),
        ));
        Ok(Self { client: config.try_into()?, resends: 0 })
    }

    /// For a caller with no back-off of its own: what is throttled with a Retry-After is sent again.
    pub fn patient(self) -> Self {
        Self { resends: PATIENT_RESENDS, ..self }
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
        let request = http::Request::get("/api").body(Vec::new())?;
        let answer = tokio::time::timeout(PING_TIMEOUT, self.try_exchange(request)).await;
        let (reply, _) = answer.map_err(|_| anyhow::anyhow!("it did not answer in time"))??;
        let error = reply.error().filter(|_| !reply.is_refusal(Reply::THROTTLED));
        error.map_or(Ok(()), |message| Err(anyhow::anyhow!("{message}")))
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
        for _ in 0..self.resends {
            if let (reply, None) = self.exchange_once(request.clone()).await {
                return reply;
            }
        }
        self.exchange_once(request).await.0
    }

    /// Holds a throttled reply back for its Retry-After, so that whoever tries again keeps to that.
    async fn exchange_once(&self, request: http::Request<Vec<u8>>) -> (Reply, Option<Duration>) {
        let (reply, retry_after) = match tokio::time::timeout(TIMEOUT, self.try_exchange(request)).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(error)) => (Reply::Unknown(format!("{error:#}")), None),
            Err(_) => (Reply::Unknown("the API server did not answer in time".into()), None),
        };
        if let Some(pause) = retry_after {
            let longest = if self.resends > 0 { LONGEST_PATIENCE } else { LONGEST_RETRY_AFTER };
            tokio::time::sleep(pause.min(longest)).await;
        }
        (reply, retry_after)
    }

    /// With the Retry-After, if it was throttled.
    async fn try_exchange(
        &self,
        request: http::Request<Vec<u8>>,
    ) -> anyhow::Result<(Reply, Option<Duration>)> {
        let (head, body) = self.client.send(request.map(Body::from)).await?.into_parts();
        let (status, text) = (head.status, String::from_utf8(body.collect_bytes().await?.into())?);
        if status.is_success() {
            return Ok((Reply::Done(text), None));
        }
        let failure = serde_json::from_str::<Status>(&text).unwrap_or_default();
        // A gateway with no route says 404 too, of objects that exist.
        let is_misdirected = status == Reply::NOT_FOUND && failure.reason != reason::NOT_FOUND;
        let message = if failure.message.is_empty() { status.to_string() } else { failure.message };
        if is_misdirected {
            return Ok((Reply::Refused { code: Reply::MISDIRECTED, message }, None));
        }
        if !status.is_client_error() || status == http::StatusCode::REQUEST_TIMEOUT {
            return Ok((Reply::Unknown(message), None));
        }
        let retry_after = head.headers.get(RETRY_AFTER).filter(|_| status == Reply::THROTTLED);
        let seconds = retry_after.and_then(|value| value.to_str().ok()?.parse().ok());
        Ok((Reply::Refused { code: status.as_u16(), message }, seconds.map(Duration::from_secs)))
    }
}
