//! Which failed requests a master sends again, and for how long.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use kube::core::response::reason;

/// Long enough for an API server to be restarted.
const PATIENCE: Duration = Duration::from_secs(300);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub async fn patiently<T, F: Future<Output = kube::Result<T>>>(
    request: impl FnMut() -> F,
) -> kube::Result<T> {
    when(may_pass, request).await
}

pub async fn when<T, F: Future<Output = kube::Result<T>>>(
    is_retried: fn(&kube::Error) -> bool,
    request: impl FnMut() -> F,
) -> kube::Result<T> {
    let pauses = ExponentialBuilder::new()
        .with_min_delay(SHORTEST_PAUSE)
        .with_max_delay(LONGEST_PAUSE)
        .without_max_times()
        .with_total_delay(Some(PATIENCE));
    request.retry(pauses).when(is_retried).await
}

/// Whether the API server was unreachable, broken or busy.
pub fn is_outage(error: &kube::Error) -> bool {
    match error {
        kube::Error::Api(status) => matches!(status.code, 408 | 429 | 500..),
        other => matches!(other, kube::Error::Service(_) | kube::Error::HyperError(_)),
    }
}

/// Whether the API server itself says that the object does not exist. A gateway with no route says 404 too.
pub fn is_absent(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.reason == reason::NOT_FOUND)
}

fn may_pass(error: &kube::Error) -> bool {
    match error {
        // A token is checked against etcd, so an outage of etcd shows as 401.
        kube::Error::Api(status) if status.code == 401 => true,
        kube::Error::Api(status) if status.code == 404 => !is_absent(error),
        // No request names a version, so a conflict is the server's own, such as over a ResourceQuota.
        kube::Error::Api(status) if status.is_conflict() => true,
        _ => is_outage(error),
    }
}
