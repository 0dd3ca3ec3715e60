//! Why a request is not answered, as a status and a sentence.

use axum::response::{AppendHeaders, IntoResponse, Response};
use http::StatusCode;
use http::header::WWW_AUTHENTICATE;

#[derive(Debug)]
pub struct Refusal {
    status: StatusCode,
    message: String,
}

pub type Answer<T = Response> = Result<T, Refusal>;

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn bad(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }
}

/// The database or the API server has failed. What it said may name hosts, so that goes only to the log.
impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        tracing::warn!(error = ?format!("{error:#}"), "a request failed");
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "the server's database or its cluster did not answer; its log says why",
        )
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        // Basic has a browser ask for a password, which is then read as the token. Chromium reads one scheme to a header.
        let schemes = [r#"Basic realm="Bobbin: give your Kubernetes token as the password""#, "Bearer"];
        let challenge = AppendHeaders(schemes.map(|scheme| (WWW_AUTHENTICATE, scheme)));
        (self.status, (self.status == StatusCode::UNAUTHORIZED).then_some(challenge), self.message)
            .into_response()
    }
}
