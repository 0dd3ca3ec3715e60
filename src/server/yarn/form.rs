//! Writes an answer as JSON or XML, the way Hadoop does.

use std::convert::Infallible;
use std::fmt::Write;

use axum::body::{Body, to_bytes};
use axum::extract::{FromRequestParts, Request};
use axum::response::{IntoResponse, Response};
use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, StatusCode};
use serde_json::{Value, json};

const XML_HEAD: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";
const LONGEST_ERROR: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Json,
    Xml,
}

/// Holds its items only as text, since there may be tens of thousands.
pub struct List {
    form: Form,
    name: &'static str,
    item_name: &'static str,
    text: String,
}

impl<S: Sync> FromRequestParts<S> for Form {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::accepted(&parts.headers))
    }
}

impl Form {
    /// The form in which a request is to be refused, if it is for YARN's API.
    pub fn of_errors(request: &Request) -> Option<Self> {
        request.uri().path().starts_with("/ws/").then(|| Self::accepted(request.headers()))
    }

    /// XML if that is named and JSON is not preferred to it.
    fn accepted(headers: &HeaderMap) -> Self {
        let each = headers
            .get_all(ACCEPT)
            .iter()
            .filter_map(|value| value.to_str().ok())
            .flat_map(|list| list.split(','));
        let mut best = (Self::Json, 0.0);
        for choice in each.map(|choice| choice.to_lowercase().replace(' ', "")) {
            let weight: f32 =
                choice.split_once(";q=").and_then(|(_, weight)| weight.parse().ok()).unwrap_or(1.0);
            best = match choice.split(';').next() {
                Some("application/json") if weight > best.1 => (Self::Json, weight),
                Some("application/xml" | "text/xml") if weight > best.1 => (Self::Xml, weight),
                _ => best,
            };
        }
        best.0
    }

    /// One object under its name.
    pub fn object(self, name: &str, fields: Value) -> Response {
        match self {
            Self::Json => self.answer(format!(r#"{{"{name}":{}}}"#, json_text(&fields))),
            Self::Xml => self.bare(name, fields),
        }
    }

    /// An object that has a name only in XML.
    pub fn bare(self, name: &str, fields: Value) -> Response {
        let mut text = String::new();
        match self {
            Self::Json => text = json_text(&fields),
            Self::Xml => write_element(&mut text, name, &fields),
        }
        self.answer(text)
    }

    pub fn list(
        self,
        name: &'static str,
        item_name: &'static str,
        items: impl Iterator<Item = Value>,
    ) -> Response {
        let mut list = self.begin_list(name, item_name);
        items.for_each(|item| list.push(&item));
        list.finish()
    }

    pub fn begin_list(self, name: &'static str, item_name: &'static str) -> List {
        List { form: self, name, item_name, text: String::new() }
    }

    /// Puts any refusal's text into YARN's error body.
    pub async fn error(self, refusal: Response) -> Response {
        let (mut head, body) = refusal.into_parts();
        let text = to_bytes(body, LONGEST_ERROR).await.unwrap_or_default();
        let class = match head.status {
            StatusCode::BAD_REQUEST => "org.apache.hadoop.yarn.webapp.BadRequestException",
            StatusCode::UNAUTHORIZED => "org.apache.hadoop.security.authorize.AuthorizationException",
            StatusCode::FORBIDDEN => "org.apache.hadoop.yarn.webapp.ForbiddenException",
            StatusCode::NOT_FOUND => "org.apache.hadoop.yarn.webapp.NotFoundException",
            _ => "javax.ws.rs.WebApplicationException",
        };
        let message =
            if text.is_empty() { head.status.to_string().into() } else { String::from_utf8_lossy(&text) };
        let fields =
            json!({"exception": class.rsplit('.').next(), "message": message, "javaClassName": class});
        head.headers.remove(CONTENT_LENGTH);
        head.headers.insert(CONTENT_TYPE, self.media_type());
        Response::from_parts(head, self.object("RemoteException", fields).into_body())
    }

    fn answer(self, mut text: String) -> Response {
        if self == Self::Xml {
            text.insert_str(0, XML_HEAD);
        }
        ([(CONTENT_TYPE, self.media_type())], Body::from(text)).into_response()
    }

    fn media_type(self) -> HeaderValue {
        HeaderValue::from_static(match self {
            Self::Json => "application/json; charset=utf-8",
            Self::Xml => "application/xml; charset=utf-8",
        })
    }
}

impl List {
    pub fn push(&mut self, item: &Value) {
        match self.form {
            Form::Json if self.text.is_empty() => self.text += &json_text(item),
            Form::Json => self.text.extend([",", &json_text(item)]),
            Form::Xml => write_element(&mut self.text, self.item_name, item),
        }
    }

    pub fn finish(self) -> Response {
        let Self { form, name, item_name, mut text } = self;
        let (head, tail) = match form {
            Form::Json if text.is_empty() => (format!(r#"{{"{name}":{{"#), "}}".into()),
            Form::Json => (format!(r#"{{"{name}":{{"{item_name}":["#), "]}}".into()),
            Form::Xml => (format!("<{name}>"), format!("</{name}>")),
        };
        text.insert_str(0, &head);
        form.answer(text + &tail)
    }
}

/// Null fields are left out, and the entries of a map repeat the key `entry`.
fn json_text(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(",");
    match value {
        Value::Array(items) => format!("[{}]", joined(items.iter().map(json_text).collect())),
        Value::Object(fields) => {
            let each = fields.iter().flat_map(|(name, value)| {
                let values = match value {
                    Value::Array(entries) if name == "entry" => entries.as_slice(),
                    Value::Null => &[],
                    one => std::slice::from_ref(one),
                };
                values.iter().map(move |value| format!(r#""{name}":{}"#, json_text(value)))
            });
            format!("{{{}}}", joined(each.collect()))
        }
        other => other.to_string(),
    }
}

/// Names are the server's own. A list repeats its element, and the class of a scheduler or a queue is an attribute.
fn write_element(text: &mut String, name: &str, value: &Value) {
    let _ = match value {
        Value::Null => Ok(()),
        Value::Array(items) => return items.iter().for_each(|item| write_element(text, name, item)),
        Value::Object(fields) => {
            let class = fields
                .get("type")
                .and_then(Value::as_str)
                .filter(|_| ["schedulerInfo", "queue"].contains(&name));
            let attributes = class.map(|class| format!(r#" xmlns:xsi="{XSI}" xsi:type="{class}""#));
            let _ = write!(text, "<{name}{}>", attributes.unwrap_or_default());
            for (field, value) in fields.iter().filter(|(field, _)| class.is_none() || *field != "type") {
                write_element(text, field, value);
            }
            write!(text, "</{name}>")
        }
        Value::String(own) => {
            // XML cannot hold these at all, even as references.
            let is_barred =
                |each: char| (each < ' ' && !"\t\n\r".contains(each)) || "\u{fffe}\u{ffff}".contains(each);
            write!(text, "<{name}>{}</{name}>", quick_xml::escape::escape(own.replace(is_barred, "\u{fffd}")))
        }
        other => write!(text, "<{name}>{other}</{name}>"),
    };
}
