//! An application's state, queue, priority and timeout: reading each, and editing it as the caller.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::LOCATION;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::filters::in_yarn;
use super::{Form, PREFIX, Server, Who, find};
use crate::api;
use crate::history::{self, Record, Second};
use crate::model::{Key, Kind, ReasonCode, Reply, Target, Verb};
use crate::operator::Connection;
use crate::server::Shared;
use crate::server::error::{Answer, Refusal};

/// How long an edit waits for the operator, before it answers 202.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// One caller's edit of one application.
struct Edit<'a> {
    shared: &'a Shared,
    who: &'a Who,
    connection: Connection,
    record: Record,
}

pub async fn state(State(shared): Server, who: Who, form: Form, Path(id): Path<String>) -> Answer {
    Ok(show_state(form, &find(&shared, &who, &id).await?))
}

pub async fn queue(State(shared): Server, who: Who, form: Form, Path(id): Path<String>) -> Answer {
    Ok(show_queue(form, &find(&shared, &who, &id).await?))
}

pub async fn priority(State(shared): Server, who: Who, form: Form, Path(id): Path<String>) -> Answer {
    Ok(show_priority(form, &find(&shared, &who, &id).await?))
}

pub async fn timeouts(State(shared): Server, who: Who, form: Form, Path(id): Path<String>) -> Answer {
    Ok(form.list(
        "timeouts",
        "timeout",
        [lifetime(&find(&shared, &who, &id).await?, history::now())].into_iter(),
    ))
}

pub async fn timeout(
    State(shared): Server,
    who: Who,
    form: Form,
    Path((id, type_)): Path<(String, String)>,
) -> Answer {
    check_type(&type_)?;
    Ok(show_timeout(form, &find(&shared, &who, &id).await?))
}

pub async fn kill(
    State(shared): Server,
    who: Who,
    form: Form,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer {
    let (edit, wanted) = (Edit::begin(&shared, &who, &id).await?, field(&body, &["state"])?);
    let (record, current) = (&edit.record, show_state(form, &edit.record));
    if wanted == in_yarn(record.state).0 || (wanted == "KILLED" && record.state.has_ended()) {
        return Ok(current);
    } else if wanted != "KILLED" {
        return Err(Refusal::bad("only KILLED is allowed as a target state"));
    }
    match record.is_pod {
        true => edit.send(Verb::Delete { uid: record.uid.as_str().into() }).await?,
        false => edit.patch(json!({"kill": true})).await?,
    };
    Ok((StatusCode::ACCEPTED, [(LOCATION, format!("{PREFIX}/apps/{}/state", record.id))], current)
        .into_response())
}

pub async fn move_to_queue(
    State(shared): Server,
    who: Who,
    form: Form,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer {
    let (edit, wanted) = (Edit::begin(&shared, &who, &id).await?, field(&body, &["queue"])?);
    if edit.record.state.has_ended() {
        return Err(Refusal::bad("an application that has ended cannot be moved"));
    }
    let (status, after) = edit.apply(json!({"queue": wanted})).await?;
    let refused =
        after.update_errors.iter().find(|error| error.field == "spec.queue").map(|error| &error.message);
    let is_shut_out = after.state == history::State::Pending
        && !ReasonCode::from(&*after.reason).keeps_place()
        && after.queue != edit.record.queue;
    match refused.or(is_shut_out.then_some(&after.message)).filter(|_| status == StatusCode::OK) {
        // In YARN a move that is refused leaves nothing to happen later.
        Some(why) => {
            edit.apply(json!({"queue": edit.record.requested_queue})).await.and(Err(Refusal::bad(why)))
        }
        None => Ok((status, show_queue(form, &after)).into_response()),
    }
}

pub async fn set_priority(
    State(shared): Server,
    who: Who,
    form: Form,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer {
    let edit = Edit::begin(&shared, &who, &id).await?;
    let wanted: i32 =
        field(&body, &["priority"])?.parse().map_err(|_| Refusal::bad("priority must be a whole number"))?;
    let (status, after) = edit.apply(json!({"priority": wanted})).await?;
    Ok((status, show_priority(form, &after)).into_response())
}

pub async fn set_timeout(
    State(shared): Server,
    who: Who,
    form: Form,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer {
    let edit = Edit::begin(&shared, &who, &id).await?;
    check_type(&field(&body, &["timeout", "type"])?)?;
    let expiry = field(&body, &["timeout", "expiryTime"])?.parse::<Timestamp>();
    let expiry =
        expiry.map_err(|_| Refusal::bad("expiryTime must be like 2027-01-31T18:00:00.000+0000"))?.as_second();
    if expiry <= history::now() {
        return Err(Refusal::bad("expiryTime must be in the future"));
    }
    let lifetime = api::Duration { millis: (expiry - edit.record.created()).unsigned_abs() * 1000 };
    let (status, after) = edit.apply(json!({"lifetime": lifetime})).await?;
    Ok((status, show_timeout(form, &after)).into_response())
}

pub fn lifetime(record: &Record, now: Second) -> Value {
    let Some(deadline) = &record.deadline else {
        return json!({"type": "LIFETIME", "expiryTime": "UNLIMITED", "remainingTimeInSeconds": -1});
    };
    let left = if record.state.has_ended() { 0 } else { (deadline.0.as_second() - now).max(0) };
    json!({"type": "LIFETIME", "expiryTime": deadline.0.strftime("%Y-%m-%dT%H:%M:%S.000+0000").to_string(), "remainingTimeInSeconds": left})
}

fn show_state(form: Form, record: &Record) -> Response {
    form.bare("appstate", json!({"state": in_yarn(record.state).0}))
}

fn show_queue(form: Form, record: &Record) -> Response {
    form.bare("appqueue", json!({"queue": record.queue}))
}

fn show_priority(form: Form, record: &Record) -> Response {
    form.bare("applicationpriority", json!({"priority": record.priority}))
}

fn show_timeout(form: Form, record: &Record) -> Response {
    form.object("timeout", lifetime(record, history::now()))
}

fn check_type(type_: &str) -> Answer<()> {
    if type_.eq_ignore_ascii_case("LIFETIME") {
        Ok(())
    } else {
        Err(Refusal::bad("the only type of timeout is LIFETIME"))
    }
}

/// One field of a body in JSON or XML, as text.
fn field(body: &[u8], path: &[&str]) -> Answer<String> {
    let (text, name) = (String::from_utf8_lossy(body), path[path.len() - 1]);
    let found = if text.trim_start().starts_with('<') {
        // The parser recurses, and no edit has more than a few elements.
        let document = (text.matches('<').count() < 32)
            .then(|| roxmltree::Document::parse(text.trim_start()).ok())
            .flatten();
        let document = document.ok_or(Refusal::bad("the body is not the XML of an edit"))?;
        document
            .descendants()
            .find(|node| node.has_tag_name(name))
            .and_then(|node| node.text())
            .map(String::from)
    } else {
        let document: Value = serde_json::from_str(&text)
            .map_err(|error| Refusal::bad(format!("the body is not JSON: {error}")))?;
        match path.iter().fold(&document, |value, name| &value[name]) {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    };
    found
        .map(|text| text.trim().into())
        .ok_or_else(|| Refusal::bad(format!("the body has no {}", path.join("."))))
}

impl<'a> Edit<'a> {
    async fn begin(shared: &'a Shared, who: &'a Who, id: &str) -> Answer<Self> {
        let connection = shared.authenticator.connection_as(&who.caller)?;
        Ok(Self { shared, who, connection, record: find(shared, who, id).await? })
    }

    /// Returns the record once the operator has acted on the edit. One that has ended is left as it is.
    async fn apply(&self, spec: Value) -> Answer<(StatusCode, Record)> {
        if self.record.state.has_ended() {
            return Ok((StatusCode::OK, self.record.clone()));
        }
        let generation = self.patch(spec).await?["metadata"]["generation"].as_i64().unwrap_or(0);
        let deadline = tokio::time::Instant::now() + PATIENCE;
        loop {
            let record = find(self.shared, self.who, &self.record.id).await?;
            if record.observed_generation >= generation || record.state.has_ended() {
                return Ok((StatusCode::OK, record));
            } else if tokio::time::Instant::now() > deadline {
                return Ok((StatusCode::ACCEPTED, record));
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// The UID keeps the edit from a later application of the same name.
    async fn patch(&self, spec: Value) -> Answer<Value> {
        if self.record.is_pod {
            return Err(Refusal::bad("it is a pod: edit its labels and annotations instead"));
        }
        self.send(Verb::MergePatch(json!({"metadata": {"uid": self.record.uid}, "spec": spec}))).await
    }

    async fn send(&self, verb: Verb) -> Answer<Value> {
        let Record { namespace, name, is_pod, is_local, cluster, .. } = &self.record;
        if *is_local {
            return Err(Refusal::bad(format!("it was submitted to {cluster}, and can be edited only there")));
        }
        let target: Target =
            Key::new(namespace, name).of(if *is_pod { Kind::Pod } else { Kind::Application });
        match self.connection.send(&target, &verb).await {
            Reply::Done(text) => Ok(serde_json::from_str(&text).unwrap_or_default()),
            Reply::Refused { code: Reply::INVALID, message } => Err(Refusal::bad(message)),
            Reply::Refused { code, message } => {
                Err(Refusal::new(code.try_into().unwrap_or(StatusCode::BAD_REQUEST), message))
            }
            Reply::Unknown(message) => Err(anyhow::anyhow!(message).into()),
        }
    }
}
