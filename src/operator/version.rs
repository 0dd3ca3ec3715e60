//! Warns of an API server that is newer than Bobbin, whose pods may have fields that it does not know.

use std::time::Duration;

use http::Method;
use serde_json::Value;

use super::Connection;
use crate::model::Reply;

/// The newest minor release of Kubernetes 1 that Bobbin knows.
pub const NEWEST_KUBERNETES: u32 = 37;

const RETRY_PAUSE: Duration = Duration::from_secs(5);

/// Returns once the API server has said which release it is.
pub async fn warn_if_newer(connection: &Connection) {
    let text = loop {
        match connection.call(Method::GET, "/version", None).await {
            Reply::Done(text) => break text,
            _ => tokio::time::sleep(RETRY_PAUSE).await,
        }
    };
    if let Some(minor) = newer_minor(&text.parse().unwrap_or_default()) {
        tracing::warn!(
            "the API server is Kubernetes 1.{minor}, and this Bobbin knows 1.{NEWEST_KUBERNETES}: it cannot honour what is newer, so upgrade it"
        );
    }
}

/// Some providers add a `+`.
fn newer_minor(version: &Value) -> Option<u32> {
    version["minor"].as_str()?.trim_end_matches('+').parse().ok().filter(|minor| *minor > NEWEST_KUBERNETES)
}

#[test]
fn only_a_newer_release_is_warned_of() {
    let newer =
        ["33", "37", "37+", "38", "40+", ""].map(|minor| newer_minor(&serde_json::json!({"minor": minor})));
    assert_eq!(newer, [None, None, None, Some(38), Some(40), None]);
}
