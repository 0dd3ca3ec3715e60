//! What a caller may list, as each cluster's API server says.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use futures::future::BoxFuture;
use futures::{StreamExt, TryStreamExt};
use http::Method;
use serde_json::{Value, json};

use super::identity::{Caller, User};
use crate::history::{Account, Database};
use crate::model::{Kind, Reply};
use crate::operator::Connection;
use crate::report::{Members, Right, Scope};
use crate::scheduler::Name;
use crate::web::Viewer;

/// How long a token or a right may outlast its withdrawal.
const VERDICT_LIFE: Duration = Duration::from_secs(10);
const MOST_VERDICTS: usize = 50_000;
const REVIEWS_AT_ONCE: usize = 16;
/// A member that is silent must not hold up what the others allow.
const MEMBER_PATIENCE: Duration = Duration::from_secs(2);

/// The API server's recent answers.
pub struct Verdicts<K, V>(Mutex<BTreeMap<K, (V, Instant)>>);

#[derive(Clone)]
pub struct Authorizer {
    own: Connection,
    members: Arc<Mutex<BTreeMap<Name, Connection>>>,
    verdicts: Arc<Verdicts<(Arc<User>, Right), bool>>,
}

/// The caller of one request.
pub struct Visitor {
    pub caller: Caller,
    pub authorizer: Authorizer,
}

/// The accounts in the history that a caller may see, each with its id.
pub struct Accounts(pub Vec<(i64, Account)>);

impl<K, V> Default for Verdicts<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord, V: Clone> Verdicts<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(key).filter(|(_, at)| at.elapsed() < VERDICT_LIFE).map(|(verdict, _)| verdict.clone())
    }

    pub fn set(&self, key: K, verdict: V) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() >= MOST_VERDICTS {
            all.clear();
        }
        all.insert(key, (verdict, Instant::now()));
    }
}

/// Has the API server fill in the status of a TokenReview or a SubjectAccessReview.
pub async fn review(connection: &Connection, resource: &str, spec: Value) -> Result<Value> {
    match connection.call(Method::POST, &format!("/apis/{resource}"), Some(&json!({"spec": spec}))).await {
        Reply::Done(text) => Ok(serde_json::from_str::<Value>(&text)?["status"].take()),
        Reply::Refused { message, .. } | Reply::Unknown(message) => {
            bail!("cannot check who may see what: {message}")
        }
    }
}

impl Authorizer {
    pub fn new(own: Connection) -> Self {
        Self { own: own.patient(), members: Arc::default(), verdicts: Arc::default() }
    }

    pub fn set_members(&self, members: &Members) {
        let reachable =
            members.iter().filter_map(|(name, member)| Some((name.clone(), member.clone().ok()?)));
        *self.members.lock().unwrap_or_else(PoisonError::into_inner) = reachable.collect();
    }

    /// Those of these rights that the user has.
    async fn granted(&self, user: &Arc<User>, wanted: BTreeSet<Right>) -> Result<BTreeSet<Right>> {
        let checks = wanted.into_iter().map(|right| {
            let (authorizer, user) = (self.clone(), user.clone());
            async move { anyhow::Ok(authorizer.allows(user, &right).await?.then_some(right)) }
        });
        let verdicts: Vec<Option<Right>> =
            futures::stream::iter(checks).buffer_unordered(REVIEWS_AT_ONCE).try_collect().await?;
        Ok(verdicts.into_iter().flatten().collect())
    }

    async fn allows(&self, user: Arc<User>, right: &Right) -> Result<bool> {
        let key = (user.clone(), right.clone());
        if let Some(verdict) = self.verdicts.get(&key) {
            return Ok(verdict);
        }
        let group = right.kind.api_version().split_once('/').map_or("", |(group, _)| group);
        let spec = json!({
            "user": user.username, "uid": user.uid, "groups": user.groups, "extra": user.extra,
            "resourceAttributes": {"verb": "list", "group": group, "resource": right.kind.plural(), "namespace": right.namespace},
        });
        let resource = "authorization.k8s.io/v1/subjectaccessreviews";
        let member = self.members.lock().unwrap_or_else(PoisonError::into_inner).get(&right.cluster).cloned();
        let status = match member {
            _ if right.cluster.is_empty() => Some(review(&self.own, resource, spec).await?),
            Some(member) => tokio::time::timeout(MEMBER_PATIENCE, review(&member, resource, spec))
                .await
                .ok()
                .and_then(Result::ok),
            None => None,
        };
        let verdict = status.is_some_and(|status| status["allowed"] == true);
        self.verdicts.set(key, verdict);
        Ok(verdict)
    }
}

impl Viewer for Visitor {
    /// A right to the whole cluster saves asking for each namespace.
    fn scope(&self, mut wanted: BTreeSet<Right>) -> BoxFuture<'_, Result<Scope>> {
        Box::pin(async move {
            let whole = |right: &Right| Right { namespace: Name::default(), ..right.clone() };
            let mut granted =
                self.authorizer.granted(&self.caller.user, wanted.iter().map(whole).collect()).await?;
            wanted.retain(|right| !right.namespace.is_empty() && !granted.contains(&whole(right)));
            granted.extend(self.authorizer.granted(&self.caller.user, wanted).await?);
            Ok(Scope::Only(granted))
        })
    }
}

impl Visitor {
    /// The history of a namespace is for those who may list its applications now, or for lone pods its pods.
    pub async fn accounts(&self, database: &Database) -> Result<Accounts> {
        let mut visible = database.accounts().await?;
        let right = |account: &Account| Right::new(&account.source, account.kind(), &account.namespace);
        let scope = self.scope(visible.iter().map(|(_, account)| right(account)).collect()).await?;
        visible.retain(|(_, account)| scope.allows(&account.source, account.kind(), &account.namespace));
        Ok(Accounts(visible))
    }

    /// Whether they may list this kind where the account is.
    pub async fn may_list(&self, kind: Kind, Account { source, namespace, .. }: &Account) -> Result<bool> {
        Ok(self.scope([Right::new(source, kind, namespace)].into()).await?.allows(source, kind, namespace))
    }
}

impl Accounts {
    pub fn ids(&self, is_wanted: impl Fn(&Account) -> bool) -> Vec<i64> {
        self.0.iter().filter(|(_, account)| is_wanted(account)).map(|(id, _)| *id).collect()
    }
}
