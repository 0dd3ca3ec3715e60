//! A fresh sandbox, with one observer that costs every contender the same.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bobbin::api::Quantity;
use bobbin::engine::{Kind, Object, Options, Reply, Revision, Target, Verb};
use bobbin::operator::{Connection, Feed, Watched, list};
use bobbin::sandbox::Sandbox;
use futures::{StreamExt, TryStreamExt};
use http::Method;
use k8s_openapi::api::core::v1::Pod;
use kube::core::PartialObjectMeta;
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::contender::{Contender, Running};
use crate::manifests::{application, ask, node, pod, template};

const NODE_MILLICORES: i64 = 4000;

/// The longest that a scheduler may go without placing anything.
const PATIENCE: Duration = Duration::from_secs(300);

/// Longer than Bobbin holds back a status.
const CALM: Duration = Duration::from_secs(2);

pub struct Stage {
    pub sandbox: Sandbox,
    /// When each pod was first seen with a node.
    placings: watch::Receiver<Vec<Instant>>,
    tasks: JoinSet<()>,
}

/// What a check needs of a pod.
pub struct Placed {
    pub node: String,
    pub application: String,
    millicores: i64,
}

impl Watched for Placed {
    fn decode(_: Kind, json: &str) -> serde_json::Result<Self> {
        let pod: Value = serde_json::from_str(json)?;
        let text = |path: &str| pod.pointer(path).and_then(Value::as_str).unwrap_or_default().to_owned();
        let cpu = Quantity::from(text("/spec/containers/0/resources/requests/cpu").as_str());
        let (node, application) = (text("/spec/nodeName"), text("/metadata/labels/bobbin.dev~1application"));
        Ok(Self { node, application, millicores: cpu.thousandths().unwrap_or(0) })
    }

    fn revision(&self) -> Revision {
        0
    }
}

async fn observe(client: kube::Client, placings: watch::Sender<Vec<Instant>>) {
    let pods = kube::Api::<PartialObjectMeta<Pod>>::all(client);
    let bound = watcher(pods, watcher::Config::default().fields("spec.nodeName!=")).default_backoff();
    let (mut bound, mut seen) = (bound.applied_objects().boxed(), HashSet::new());
    while let Some(pod) = bound.next().await {
        if pod.is_ok_and(|pod| seen.insert(pod.metadata.uid)) {
            placings.send_modify(|placings| placings.push(Instant::now()));
        }
    }
}

/// With as many in flight as the operator has.
pub async fn send_all(connection: &Connection, requests: impl Iterator<Item = (Target, Verb)>) -> Result<()> {
    let send = async |(target, verb): (Target, Verb)| match connection.send(&target, &verb).await {
        Reply::Done(_) => Ok(()),
        Reply::Refused { message, .. } | Reply::Unknown(message) => bail!("{target}: {message}"),
    };
    futures::stream::iter(requests)
        .map(send)
        .buffer_unordered(Options::default().write_pool)
        .try_collect()
        .await
}

pub fn creation(kind: Kind, object: Value) -> (Target, Verb) {
    (Target::of(kind, &object), Verb::Create(object))
}

impl Stage {
    pub async fn with_nodes(count: usize) -> Result<Self> {
        let (sandbox, (sender, placings)) = (Sandbox::start().await?, watch::channel(Vec::new()));
        sandbox.create_all((0..count).map(node)).await?;
        let tasks = JoinSet::from_iter([observe(sandbox.admin().clone().into_client(), sender)]);
        Ok(Self { sandbox, placings, tasks })
    }

    pub async fn create_all(&self, kind: Kind, objects: impl IntoIterator<Item = Value>) -> Result<()> {
        send_all(self.sandbox.admin(), objects.into_iter().map(|object| creation(kind, object))).await
    }

    /// Returns once it has placed one pod, so that its start is no part of what is timed.
    pub async fn warm(&self, contender: &Contender) -> Result<Running> {
        let (mut running, before) = (contender.start(&self.sandbox)?, self.placed());
        match contender {
            Contender::Bobbin => self.sandbox.create(&application("warm", ask(1, &template(500)))).await?,
            _ => self.sandbox.create(&pod("warm", &template(500), contender.name())).await?,
        }
        running.during(self.time_of(before + 1)).await?;
        Ok(running)
    }

    /// Has Bobbin make one pod on the first node, which shows a bare client what to send.
    pub async fn sample(&self) -> Result<Value> {
        self.warm(&Contender::Bobbin).await?.stop().await?;
        self.items(Kind::Pod).await?.pop().context("it made no pod")
    }

    pub async fn items(&self, kind: Kind) -> Result<Vec<Value>> {
        let mut list: Value = serde_json::from_str(&self.read(&kind.path("default")).await?)?;
        Ok(serde_json::from_value(list["items"].take())?)
    }

    /// The operator's user, with the operator's watches, and no decisions to make.
    pub async fn bare_client(&mut self) -> Result<Connection> {
        let connection = self.sandbox.operator_connection().await?;
        let (mut feed, mut lists) = (Feed::<Object>::start(&connection), 0);
        while lists < Kind::WATCHED.len() {
            let changes = feed.next().await;
            lists += changes
                .iter()
                .filter(|change| matches!(change, bobbin::operator::Change::Listed { .. }))
                .count();
        }
        self.tasks.spawn(async move {
            loop {
                feed.next().await;
            }
        });
        Ok(connection)
    }

    pub fn placed(&self) -> usize {
        self.placings.borrow().len()
    }

    /// When so many pods had been placed.
    pub async fn time_of(&self, count: usize) -> Result<Instant> {
        let mut placings = self.placings.clone();
        loop {
            if let Some(at) = placings.borrow_and_update().get(count - 1) {
                return Ok(*at);
            }
            let change = tokio::time::timeout(PATIENCE, placings.changed()).await;
            change.with_context(|| format!("only {} of {count} pods were placed", self.placed()))??;
        }
    }

    /// Pods placed a second, from the start of `submit` until there are `count` more.
    pub async fn rate(&self, count: usize, submit: impl Future<Output = Result<()>>) -> Result<f64> {
        let (started, before) = (Instant::now(), self.placed());
        submit.await?;
        Ok(count as f64 / (self.time_of(before + count).await? - started).as_secs_f64())
    }

    /// By everyone, but for those to Leases.
    pub async fn writes(&self) -> Result<f64> {
        let is_write = |line: &&str| {
            line.starts_with("apiserver_request_total{")
                && ["POST", "PUT", "PATCH", "APPLY", "DELETE"]
                    .iter()
                    .any(|verb| line.contains(&format!("verb=\"{verb}\"")))
                && !line.contains("resource=\"leases\"")
        };
        let metrics = self.read("/metrics").await?;
        let counts = metrics.lines().filter(is_write).filter_map(|line| line.rsplit(' ').next());
        Ok(counts.map(str::parse::<f64>).sum::<Result<f64, _>>()?)
    }

    /// Once they have stopped, so that what was put off counts too.
    pub async fn writes_when_calm(&self) -> Result<f64> {
        let mut writes = self.writes().await?;
        loop {
            tokio::time::sleep(CALM).await;
            if std::mem::replace(&mut writes, self.writes().await?) == writes {
                return Ok(writes);
            }
        }
    }

    pub async fn server_cpu_seconds(&self) -> Result<f64> {
        let metrics = self.read("/metrics").await?;
        let seconds = metrics.lines().find_map(|line| line.strip_prefix("process_cpu_seconds_total "));
        Ok(seconds.context("the API server does not report its CPU")?.parse()?)
    }

    /// The pods that have a node. Fails unless there are `count`, and no node is overfull.
    pub async fn checked(&self, count: usize) -> Result<Vec<Placed>> {
        let (mut pods, _) = list::<Placed>(self.sandbox.admin(), &Kind::Pod.into()).await?;
        pods.retain(|pod| !pod.node.is_empty());
        ensure!(pods.len() == count, "{} pods have a node, not {count}", pods.len());
        let mut loads: BTreeMap<&str, i64> = BTreeMap::new();
        pods.iter().for_each(|pod| *loads.entry(&pod.node).or_default() += pod.millicores);
        ensure!(loads.values().all(|load| *load <= NODE_MILLICORES), "a node is overfull");
        Ok(pods)
    }

    async fn read(&self, path: &str) -> Result<String> {
        match self.sandbox.admin().call(Method::GET, path, None).await {
            Reply::Done(text) => Ok(text),
            Reply::Refused { message, .. } | Reply::Unknown(message) => bail!("{path}: {message}"),
        }
    }
}
