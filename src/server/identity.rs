//! Who is calling: by a token that the API server knows, by a trusted proxy's word, or as the anonymous user.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, StatusCode};
use ipnet::IpNet;
use kube::config::AuthInfo;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Answer, Refusal};
use super::rights::{Verdicts, review};
use crate::operator::Connection;
use crate::web::names_loopback;

const AUTHENTICATED: &str = "system:authenticated";
const IMPERSONATE_USER: HeaderName = HeaderName::from_static("impersonate-user");
const IMPERSONATE_GROUP: HeaderName = HeaderName::from_static("impersonate-group");

#[derive(Clone, Default)]
pub struct Authentication {
    pub proxy: Option<TrustedProxy>,
    pub anonymous_as: Option<String>,
    /// Whether the server listens only on loopback.
    pub is_on_loopback: bool,
}

#[derive(Clone)]
pub struct TrustedProxy {
    pub peers: Vec<IpNet>,
    pub user_header: HeaderName,
    pub group_header: HeaderName,
}

/// As Kubernetes knows them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default)]
pub struct User {
    pub username: String,
    pub uid: String,
    pub groups: Vec<String>,
    pub extra: BTreeMap<String, Vec<String>>,
}

pub struct Caller {
    pub user: Arc<User>,
    credential: Credential,
}

enum Credential {
    /// A token, and whom its holder acts as.
    Own(Box<AuthInfo>),
    Proxy,
    None,
}

pub struct Authenticator {
    config: kube::Config,
    own: Connection,
    settings: Authentication,
    users: Verdicts<String, Arc<User>>,
}

impl User {
    /// With the groups that the API server would add to the name.
    fn named(username: &str, mut groups: Vec<String>) -> Arc<Self> {
        if let Some((namespace, _)) =
            username.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'))
        {
            groups.extend(["system:serviceaccounts".into(), format!("system:serviceaccounts:{namespace}")]);
        }
        groups.push(
            if username == "system:anonymous" { "system:unauthenticated" } else { AUTHENTICATED }.into(),
        );
        Arc::new(Self { username: username.into(), groups, ..Self::default() })
    }
}

impl Authenticator {
    pub fn new(config: kube::Config, own: Connection, settings: Authentication) -> Self {
        Self { config, own, settings, users: Verdicts::default() }
    }

    /// Credentials that are wrong never fall back to the anonymous user.
    pub async fn identify(&self, headers: &HeaderMap, peer: IpAddr) -> Answer<Caller> {
        let proxy = self.settings.proxy.as_ref();
        let proxy =
            proxy.filter(|proxy| proxy.peers.iter().any(|peers| peers.contains(&peer.to_canonical())));
        if let Some(user) = proxy.map(|proxy| proxy.user(headers)).transpose()?.flatten() {
            return Ok(Caller { user, credential: Credential::Proxy });
        }
        if let Some(header) = headers.get(AUTHORIZATION) {
            let token = header.to_str().ok().and_then(token_in);
            let token = token.ok_or_else(|| unauthorized("the Authorization header holds no token"))?;
            let user = self
                .user_of(&token)
                .await?
                .ok_or_else(|| unauthorized("the cluster does not know this token"))?;
            let mut own = AuthInfo { token: Some(token.into()), ..AuthInfo::default() };
            own.impersonate = values(headers, &IMPERSONATE_USER)?.first().map(|name| name.to_string());
            if own.impersonate.is_none() {
                return Ok(Caller { user, credential: Credential::Own(own.into()) });
            }
            own.impersonate_groups =
                Some(values(headers, &IMPERSONATE_GROUP)?.into_iter().map(String::from).collect());
            return self.impersonated(Caller { user, credential: Credential::Own(own.into()) }).await;
        }
        let Some(name) = &self.settings.anonymous_as else {
            return Err(unauthorized(
                "give a Kubernetes token, as Authorization: Bearer TOKEN or as a password",
            ));
        };
        if self.settings.is_on_loopback && !names_loopback(headers) {
            return Err(unauthorized("with no token, this server answers only as 127.0.0.1 or localhost"));
        }
        Ok(Caller { user: User::named(name, Vec::new()), credential: Credential::None })
    }

    /// A connection on which the API server applies the caller's own rights and policies.
    pub fn connection_as(&self, Caller { user, credential }: &Caller) -> Answer<Connection> {
        let mut config = self.config.clone();
        match credential {
            Credential::Own(own) => config.auth_info = AuthInfo::clone(own),
            Credential::Proxy => {
                config.auth_info.impersonate = Some(user.username.clone());
                config.auth_info.impersonate_groups = Some(user.groups.clone());
            }
            Credential::None => return Err(unauthorized("an edit needs credentials")),
        }
        Ok(Connection::new(config).map_err(anyhow::Error::from)?)
    }

    /// A kubeconfig can say to act as another. The API server judges that, and says who the caller then is.
    async fn impersonated(&self, caller: Caller) -> Answer<Caller> {
        let (connection, resource) =
            (self.connection_as(&caller)?, "authentication.k8s.io/v1/selfsubjectreviews");
        let status = review(&connection, resource, Value::Null).await;
        let status = status.map_err(|error| Refusal::new(StatusCode::FORBIDDEN, format!("{error}")))?;
        Ok(Caller {
            user: User::deserialize(&status["userInfo"]).map_err(anyhow::Error::from)?.into(),
            ..caller
        })
    }

    async fn user_of(&self, token: &String) -> Result<Option<Arc<User>>> {
        if let Some(user) = self.users.get(token) {
            return Ok(Some(user));
        }
        let status =
            review(&self.own, "authentication.k8s.io/v1/tokenreviews", json!({"token": token})).await?;
        let user = (status["authenticated"] == true)
            .then(|| User::deserialize(&status["user"]))
            .transpose()?
            .map(Arc::new);
        // Wrong tokens are not kept, since anyone can send any number of them.
        user.iter().for_each(|user| self.users.set(token.clone(), user.clone()));
        Ok(user)
    }
}

impl TrustedProxy {
    fn user(&self, headers: &HeaderMap) -> Answer<Option<Arc<User>>> {
        let groups =
            values(headers, &self.group_header)?.into_iter().flat_map(|list| list.split(',')).map(str::trim);
        match values(headers, &self.user_header)?[..] {
            [] | [""] => Ok(None),
            [name] => Ok(Some(User::named(
                name,
                groups.filter(|group| !group.is_empty()).map(String::from).collect(),
            ))),
            // A proxy that appends its header has left the caller's own in place.
            _ => Err(Refusal::bad(format!("{} is given more than once", self.user_header))),
        }
    }
}

fn values<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Answer<Vec<&'a str>> {
    let each = headers.get_all(name).iter().map(|value| str::from_utf8(value.as_bytes()));
    each.collect::<Result<_, _>>().map_err(|_| Refusal::bad(format!("{name} is not UTF-8")))
}

fn token_in(header: &str) -> Option<String> {
    let (scheme, value) = header.split_once(' ')?;
    let token = match scheme.to_lowercase().as_str() {
        "bearer" => value.into(),
        "basic" => {
            String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?.split_once(':')?.1.to_owned()
        }
        _ => return None,
    };
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}

fn unauthorized(message: &str) -> Refusal {
    Refusal::new(StatusCode::UNAUTHORIZED, message)
}
