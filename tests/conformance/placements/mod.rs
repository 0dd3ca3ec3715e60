//! Hadoop loads a seeded configuration and is given six jobs in turn, and so is Bobbin with what `bobbin import` makes of it.
//! Both have one node of 1,000 GiB and 1,000 cores.
//!
//! An answer has a word for each job: its queue, or `no-queue`, `denied` or `stopped`, with `|` between two that both hold.
//! The Fair Scheduler's goes on with `QUEUE=` its steady share and its maximum, each as mebibytes and cores.

mod capacity;
mod fair;

use std::collections::BTreeMap;

use bobbin::api::Quantity;
use bobbin::engine::Kind;
use bobbin::import::{Sources, convert};
use bobbin::model::as_part;
use bobbin::simulator::{Script, Simulation};
use fastrand::Rng;
use serde_json::{Value, json};

use super::answers::Answers;
use super::generator::Scenario;
use super::parallel::each_seed;

pub const ANSWERS: &str = "tests/conformance/placements/answers.txt";

const CAPACITY_CASES: u64 = 120;
const FAIR_CASES: u64 = 60;
const JOBS: usize = 6;

/// Each with their groups, the primary one first.
const USERS: [(&str, &[&str]); 6] = [
    ("ann", &["eng", "Data_Science"]),
    ("bob", &["staff", "ops", "eng"]),
    ("Cy_1", &["Data_Science"]),
    ("di.lee", &["ops", "staff"]),
    ("etl", &["svc.prod", "Data_Science", "ops"]),
    ("eve", &["staff"]),
];
const GROUPS: [&str; 5] = ["eng", "Data_Science", "ops", "staff", "svc.prod"];
const NAMES: [&str; 3] = ["distcp", "etl", "report"];
/// Many are also a user's or a group's.
const QUEUES: [&str; 11] = [
    "eng",
    "Data_Science",
    "ops",
    "etl",
    "ann",
    "Cy_1",
    "di_dot_lee",
    "svc_dot_prod",
    "Ad_hoc",
    "batch",
    "ML",
];
const LISTS: [&str; 6] = [" ", "ann,di.lee", " eng", "bob ops,Data_Science", " staff", "*"];

struct Case {
    site: Vec<(String, String)>,
    file: String,
    /// What a job might name.
    names: Vec<String>,
}

pub fn cases() -> impl Iterator<Item = Scenario> {
    (0..CAPACITY_CASES + FAIR_CASES).map(scenario)
}

fn scenario(seed: u64) -> Scenario {
    let (mut random, is_fair) = (Rng::with_seed(seed), seed >= CAPACITY_CASES);
    let Case { site, file, mut names } =
        if is_fair { fair::generate(&mut random) } else { capacity::generate(&mut random) };
    // `docs/internals/conformance.md` lists this name as a difference.
    names.retain(|name| name != "root.default");
    let job = |_| {
        let (user, groups) = pick(&mut random, &USERS);
        let queue = if random.bool() { "default".into() } else { pick(&mut random, &names) };
        json!({"user": user, "groups": groups, "name": pick(&mut random, &NAMES), "queue": queue})
    };
    let text = json!({"site": xml(&site), "file": file, "jobs": (0..JOBS).map(job).collect::<Vec<Value>>()});
    Scenario {
        name: format!("{}-{seed:03}.json", if is_fair { "fair" } else { "capacity" }),
        text: text.to_string(),
    }
}

fn pick<T: Clone>(random: &mut Rng, all: &[T]) -> T {
    all[random.usize(..all.len())].clone()
}

fn xml(keys: &[(String, String)]) -> String {
    let property = |(key, value): &(String, String)| {
        format!("<property><name>{key}</name><value>{value}</value></property>\n")
    };
    format!("<configuration>\n{}</configuration>\n", keys.iter().map(property).collect::<String>())
}

struct Cluster(Simulation);

impl Cluster {
    fn importing(case: &Value) -> Self {
        let mut sources = Sources::default();
        ["file", "site"].iter().for_each(|name| sources.load(case[name].as_str().unwrap()).unwrap());
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}, "status": {"allocatable": {"cpu": "1000", "memory": "1000Gi"}}});
        let mut cluster = Self(Simulation::new(0));
        cluster.play([node].into_iter().chain(convert(sources).unwrap().manifests));
        cluster
    }

    fn play(&mut self, documents: impl IntoIterator<Item = Value>) {
        let text: String = documents.into_iter().map(|each| bobbin::yaml::manifest(&each)).collect();
        Script::parse(&text).unwrap().play(&mut self.0).unwrap();
    }

    /// The job's queue or refusal. One that is refused is deleted, as Hadoop forgets it.
    fn submit(&mut self, namespace: &str, job: &Value) -> String {
        let spec = json!({"user": job["user"], "groups": job["groups"], "queue": job["queue"]});
        let metadata = json!({"name": job["name"], "namespace": namespace});
        self.play([json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "metadata": metadata, "spec": spec})]);
        let (_, found) = self
            .0
            .store
            .list(Kind::Application)
            .find(|(target, _)| *target.key.namespace == *namespace)
            .unwrap();
        let [phase, reason, message, queue] = ["phase", "reason", "message", "queue"]
            .map(|field| found["status"][field].as_str().unwrap_or(""));
        let refusal = match reason {
            _ if ["Accepted", "Running"].contains(&phase) => return queue.into(),
            "AccessDenied" => "denied",
            "QueueStopped" => "stopped",
            "PlacementRejected" if message.contains("does not admit") => "denied",
            "PlacementRejected" if message.contains("is stopped") => "stopped",
            "PlacementRejected" | "QueueNotFound" => "no-queue",
            other => other,
        }
        .to_owned();
        self.play([
            json!({"delete": {"kind": "BatchApplication", "name": job["name"], "namespace": namespace}}),
        ]);
        refusal
    }

    fn queues(&self) -> BTreeMap<String, &Value> {
        self.0.store.list(Kind::Queue).map(|(target, queue)| (target.key.name.to_string(), queue)).collect()
    }

    /// What a queue of Hadoop's is called here: by an alias if it is declared, or else by the hash that a made one gets.
    fn name_of(&self, path: &str) -> String {
        let has_alias =
            |queue: &Value| queue["spec"]["aliases"].as_array().is_some_and(|all| all.contains(&path.into()));
        match (self.queues().into_iter().find(|(_, queue)| has_alias(queue)), path.rsplit_once('.')) {
            (Some((name, _)), _) => name,
            (_, Some((parent, last))) => {
                format!("{}.{}", self.name_of(parent), as_part(&last.replace("_dot_", ".")))
            }
            _ => path.into(),
        }
    }

    /// The shares that differ. Hadoop rounds each sibling's down to a mebibyte and a core and shares out what that leaves,
    /// and has no share of cores below a fair parent.
    fn compare_shares(&self, facts: &[&str], has_cores: bool) -> Vec<String> {
        let (mut queues, mut ceilings, mut differences) =
            (self.queues(), BTreeMap::<&str, [i64; 2]>::new(), Vec::new());
        for (path, figures) in facts.iter().map(|fact| fact.split_once('=').unwrap()) {
            let figures: Vec<i64> = figures.split(',').map(|figure| figure.parse().unwrap()).collect();
            // Hadoop gives a queue's own maximum, and Bobbin the least of those above it too.
            let above = path.rsplit_once('.').map_or([1_024_000, 1000], |(parent, _)| ceilings[parent]);
            let most = *ceilings.entry(path).or_insert([above[0].min(figures[2]), above[1].min(figures[3])]);
            let usage =
                &queues.remove(&self.name_of(path)).unwrap_or(&Value::Null)["status"]["partitions"][0];
            let units = |field: &str, name: &str| {
                Quantity::from(usage[field][name].as_str().unwrap_or("-1")).units().unwrap()
            };
            let own = ["guaranteed", "maximum"]
                .map(|field| [units(field, "memory") >> 20, units(field, "cpu")])
                .concat();
            let theirs = [figures[0], if has_cores { figures[1] } else { own[1] }, most[0], most[1]];
            let is_sibling_on_the_way = |fact: &&&str| {
                fact.split('=')
                    .next()
                    .unwrap()
                    .rsplit_once('.')
                    .is_some_and(|(parent, _)| path.starts_with(&format!("{parent}.")))
            };
            let tolerance = facts.iter().filter(is_sibling_on_the_way).count() as u64;
            if own.iter().zip(theirs).any(|(own, theirs)| own.abs_diff(theirs) > tolerance) {
                differences.push(format!("{path}: Hadoop {theirs:?}, Bobbin {own:?}"));
            }
        }
        differences.extend(queues.keys().map(|path| format!("Hadoop has no {path}")));
        differences
    }
}

/// What Hadoop did with each job, how many shares were compared, and every difference.
fn compare(seed: u64, answers: &Answers) -> (Vec<String>, usize, Vec<String>) {
    let scenario = scenario(seed);
    let case: Value = serde_json::from_str(&scenario.text).unwrap();
    let (mut cluster, words) =
        (Cluster::importing(&case), Vec::from_iter(answers.line(&scenario).split(' ')));
    let (mut kinds, mut differences) = (Vec::new(), Vec::new());
    for ((number, job), theirs) in case["jobs"].as_array().unwrap().iter().enumerate().zip(&words) {
        let was_there = cluster.queues().contains_key(&cluster.name_of(theirs));
        let own = cluster.submit(&format!("job{number}"), job);
        if !theirs.split('|').any(|one| cluster.name_of(one) == own) {
            differences.push(format!("{job}: Hadoop {theirs}, Bobbin {own}"));
        }
        let kind = if !theirs.starts_with("root") {
            theirs.split('|').next().unwrap()
        } else if was_there {
            "placed"
        } else {
            "made"
        };
        kinds.push(format!("{} {kind}", scenario.name.split('-').next().unwrap()));
    }
    let shares = &words[JOBS..];
    if !shares.is_empty() {
        differences.extend(
            cluster.compare_shares(shares, case["file"].as_str().unwrap().contains(fair::ALL_DOMINANT)),
        );
    }
    (
        kinds,
        shares.len(),
        differences.iter().map(|difference| format!("{} {difference}", scenario.name)).collect(),
    )
}

#[test]
fn a_job_lands_in_the_queue_or_meets_the_refusal_that_hadoop_gives_it() {
    let answers = Answers::read(ANSWERS);
    let (mut counts, mut shares, mut differences) = (BTreeMap::<String, usize>::new(), 0, Vec::new());
    for (kinds, compared, own) in each_seed(CAPACITY_CASES + FAIR_CASES, |seed| compare(seed, &answers)) {
        kinds.into_iter().for_each(|kind| *counts.entry(kind).or_default() += 1);
        shares += compared;
        differences.extend(own);
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    println!("{counts:?} and {shares} shares agree");
}
