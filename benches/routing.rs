//! How fast applications start through a hub, beside direct submission, and whether a slow member matters.

#[path = "support/figures.rs"]
mod figures;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bobbin::engine::Kind;
use bobbin::model::Reply;
use bobbin::operator::{Change, Feed, Selection, Whole, list};
use bobbin::sandbox::{Federation, Sandbox};
use bobbin::simulator::node;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

const APPLICATIONS: usize = 300;
const RUNS: usize = 3;

/// Added to every answer of the slow member.
const DELAY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Case {
    Direct,
    Routed,
    /// As many again are submitted first for another member, whose work takes a share of the cores.
    RoutedBesideBusy,
    /// The same, but that member is slow.
    RoutedBesideSlow,
}

fn object(kind: Kind, name: &str, spec: Value) -> Value {
    let namespace = kind.is_namespaced().then_some("default");
    json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

fn applications(queue: &str) -> impl Iterator<Item = Value> {
    let container = json!({"name": "main", "image": "busybox:1", "resources": {"requests": {"cpu": "500m"}}});
    let spec =
        json!({"queue": queue, "asks": [{"name": "w", "template": {"spec": {"containers": [container]}}}]});
    (0..APPLICATIONS).map(move |number| object(Kind::Application, &format!("{queue}-{number}"), spec.clone()))
}

/// The router's kubeconfig, by way of a relay that delays what the member sends.
async fn slowed(member: &Sandbox) -> Result<Vec<u8>> {
    let mut config =
        bobbin::yaml::documents(&std::fs::read_to_string(member.router_kubeconfig())?)?.remove(0);
    let (server, listener) =
        (&mut config["clusters"][0]["cluster"]["server"], TcpListener::bind("127.0.0.1:0").await?);
    let address = server.as_str().context("no server")?.replace("https://", "");
    *server = format!("https://{}", listener.local_addr()?).into();
    let relay = async |near: TcpStream, address: String| -> Result<()> {
        let ((mut from_router, mut to_router), (mut from_member, mut to_member)) =
            (near.into_split(), TcpStream::connect(address).await?.into_split());
        tokio::spawn(async move { tokio::io::copy(&mut from_router, &mut to_member).await });
        let mut bytes = vec![0; 1 << 20];
        while from_member.peek(&mut [0]).await? > 0 {
            tokio::time::sleep(DELAY).await;
            let length = from_member.read(&mut bytes).await?;
            to_router.write_all(&bytes[..length]).await?;
        }
        Ok(())
    };
    tokio::spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            tokio::spawn(relay(near, address.clone()));
        }
    });
    Ok(config.to_string().into_bytes())
}

/// Until so many objects of a kind have been seen to pass `test`.
async fn wait_for(sandbox: &Sandbox, kind: Kind, count: usize, test: impl Fn(&Value) -> bool) {
    let (mut feed, mut passed) =
        (Feed::<Whole>::of(sandbox.admin(), [Selection::from(kind)]), BTreeSet::new());
    while passed.len() < count {
        for change in feed.next().await {
            let objects = match change {
                Change::Listed { objects, .. } => objects,
                Change::Applied(object) => vec![object],
                Change::Deleted(_) => Vec::new(),
            };
            passed.extend(
                objects.into_iter().filter(|Whole(_, object)| test(object)).map(|Whole(target, _)| target),
            );
        }
    }
}

/// How many writes of each kind the hub and the member have served.
async fn writes(clusters: [&Sandbox; 2]) -> Result<BTreeMap<String, f64>> {
    let line = regex::Regex::new(
        r#"(?m)^apiserver_request_total\{.*,resource="(\w+)".*subresource="(\w*)",verb="(POST|PUT|PATCH)".* (\S+)$"#,
    )?;
    let mut counts = BTreeMap::new();
    for (place, cluster) in ["hub", "member"].into_iter().zip(clusters) {
        let Reply::Done(metrics) = cluster.admin().call(http::Method::GET, "/metrics", None).await else {
            bail!("the {place} has no metrics")
        };
        for (_, [resource, part, verb, count]) in line.captures_iter(&metrics).map(|found| found.extract()) {
            *counts.entry(format!("{place} {verb} {resource} {part}")).or_default() +=
                count.parse::<f64>()?;
        }
    }
    Ok(counts)
}

/// The milliseconds of CPU that this program and its children have used, by name. The router and the operators run in
/// this one.
fn cpu_by_program() -> Result<BTreeMap<String, f64>> {
    let (mut used, own) = (BTreeMap::new(), std::process::id().to_string());
    for stat in std::fs::read_dir("/proc")?
        .filter_map(|process| std::fs::read_to_string(process.ok()?.path().join("stat")).ok())
    {
        let (name, rest) =
            stat.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')')).context("no name in stat")?;
        let fields: Vec<&str> = rest.split_whitespace().collect();
        if fields[1] == own || stat.split(' ').next() == Some(&own) {
            *used.entry(name.into()).or_default() +=
                10.0 * (fields[11].parse::<f64>()? + fields[12].parse::<f64>()?);
        }
    }
    Ok(used)
}

/// From the first submission until the last application has its pod.
async fn measure(case: Case, figures: &mut figures::Figures) -> Result<()> {
    let mut federation = Federation::start(2).await?;
    for (index, queue) in ["root.prompt", "root.other"].into_iter().enumerate() {
        let (member, name) = (&mut federation.members[index], Federation::member_name(index));
        let nodes = (0..APPLICATIONS / 4).map(|number| node(&format!("node-{number}"), &[]));
        member.create_all(nodes.chain([object(Kind::Queue, queue, json!({}))])).await?;
        member.start_operator().await?;
        let kubeconfig = if index == 1 && case == Case::RoutedBesideSlow {
            slowed(member).await?
        } else {
            std::fs::read(member.router_kubeconfig())?
        };
        federation.hub.create_all(Federation::membership(&name, kubeconfig)).await?;
    }
    federation.start_router().await?;
    let (hub, prompt) = (&federation.hub, &federation.members[0]);
    wait_for(hub, Kind::Member, 2, |member| member["status"]["conditions"][0]["status"] == "True").await;
    if matches!(case, Case::RoutedBesideBusy | Case::RoutedBesideSlow) {
        hub.create_all(applications("other")).await?;
    }
    let before = writes([hub, prompt]).await?;
    let cpu_before = cpu_by_program()?;
    let (started, door) = (Instant::now(), if case == Case::Direct { prompt } else { hub });
    tokio::join!(
        door.create_all(applications("prompt")),
        wait_for(prompt, Kind::Pod, APPLICATIONS, |_| true)
    )
    .0?;
    let seconds = started.elapsed().as_secs_f64();
    figures.add(format!("{case:?}, started a second"), APPLICATIONS as f64 / seconds);
    if matches!(case, Case::Direct | Case::Routed) {
        for (program, used) in cpu_by_program()? {
            let each = (used - cpu_before.get(&program).unwrap_or(&0.0)) / APPLICATIONS as f64;
            figures.add(format!("{case:?}, ms of CPU for each, {program}"), each);
        }
        for (kind, count) in writes([hub, prompt]).await? {
            let each = (count - before.get(&kind).unwrap_or(&0.0)) / APPLICATIONS as f64;
            if each >= 0.05 {
                figures.add(format!("{case:?}, writes for each, {kind}"), each);
            }
        }
    }
    let (pods, _) = list::<Whole>(prompt.admin(), &Kind::Pod.into()).await?;
    ensure!(pods.len() == APPLICATIONS, "there are {} pods", pods.len());
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut figures = figures::Figures::default();
    for _ in 0..RUNS {
        for case in [Case::Direct, Case::Routed, Case::RoutedBesideBusy, Case::RoutedBesideSlow] {
            measure(case, &mut figures).await?;
        }
    }
    println!("# {APPLICATIONS} applications of one container\n{figures}");
    Ok(())
}
