//! Reads the Standard Workload Format of the Parallel Workloads Archive: a line of 18 numbers for each job, in which
//! -1 is unknown, and header lines that start with a semicolon.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};

use super::workload::text_of;
use crate::api::MAX_COUNT;
use crate::scheduler::Millis;

/// A hundred years.
const MAX_SECONDS: f64 = 3_155_760_000.0;

const FIELDS: [&str; 18] = [
    "job",
    "submit time",
    "wait",
    "run time",
    "processors given",
    "cpu time",
    "memory used",
    "processors asked",
    "time asked",
    "memory asked",
    "status",
    "user",
    "group",
    "program",
    "queue",
    "partition",
    "preceding job",
    "think time",
];

#[derive(Debug)]
pub struct Trace {
    /// The size of the machine: what the header says, or else that of the widest job.
    pub processors: u32,
    /// In the order of their submission.
    pub jobs: Vec<TraceJob>,
    /// How many jobs were left out, since they have no run time or no size.
    pub left_out: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceJob {
    pub submitted: Millis,
    /// Cut at the estimate, where the machine would have stopped it.
    pub run: Millis,
    pub estimate: Option<Millis>,
    pub processors: u32,
    /// In KiB for each processor.
    pub memory: Option<u64>,
    pub user: Option<u64>,
    pub group: Option<u64>,
    pub queue: Option<u64>,
}

impl Trace {
    /// The source may be gzipped.
    pub fn read(source: impl Read) -> Result<Self> {
        Self::parse(&text_of(source)?)
    }

    pub fn parse(text: &str) -> Result<Self> {
        ensure!(!text.contains('\0'), "it is not plain text: save it as UTF-8");
        let (mut jobs, mut left_out, mut sizes) = (Vec::new(), 0, [None, None]);
        for (number, line) in
            (1..).zip(text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')))
        {
            let (fields, comment) = line.split_once(';').unwrap_or((line, ""));
            for (size, name) in sizes.iter_mut().zip(["MaxProcs:", "MaxNodes:"]) {
                *size = size.or(header_number(comment, name).with_context(|| format!("line {number}"))?);
            }
            if !fields.trim().is_empty() {
                match job(fields).with_context(|| format!("line {number}"))? {
                    Some(job) => jobs.push(job),
                    None => left_out += 1,
                }
            }
        }
        let Some(widest) = jobs.iter().map(|job| job.processors).max() else {
            bail!("it holds no job that has a run time and a size");
        };
        jobs.sort_by_key(|job| job.submitted);
        // A node may have several processors.
        let processors = sizes[0].unwrap_or(sizes[1].map_or(widest, |nodes: u32| nodes.max(widest)));
        Ok(Self { processors, jobs, left_out })
    }
}

/// `None` for another header, or a number that is unknown.
fn header_number(comment: &str, name: &str) -> Result<Option<u32>> {
    let value = comment.trim().strip_prefix(name).and_then(|rest| rest.split_whitespace().next());
    let Some(value) = value.filter(|value| *value != "-1") else { return Ok(None) };
    let count: u32 =
        value.parse().ok().with_context(|| format!("{name} must be followed by a plain whole number"))?;
    Ok(Some(count).filter(|count| *count > 0))
}

/// `None` for a job that has no run time or no size, as one that was cancelled while it waited.
fn job(line: &str) -> Result<Option<TraceJob>> {
    let words: Vec<&str> = line.split_whitespace().collect();
    ensure!(
        words.len() == FIELDS.len(),
        "a job has 18 numbers with spaces between them, and this has {}",
        words.len()
    );
    let mut numbers = [0.0; FIELDS.len()];
    for (at, word) in words.into_iter().enumerate() {
        let number = word.parse::<f64>().ok().filter(|number| number.is_finite());
        let shown = || &word[..word.floor_char_boundary(40)];
        numbers[at] =
            number.with_context(|| format!("{} is {:?}, which is not a number", field(at), shown()))?;
    }
    let known = |at: usize| Some(numbers[at]).filter(|number| *number >= 0.0);
    let above_zero = |at: usize| known(at).filter(|number| *number > 0.0);
    let time = |at: usize| {
        ensure!(numbers[at] <= MAX_SECONDS, "{} is more than 100 years", field(at));
        Ok(known(at).map(|seconds| (seconds * 1000.0).ceil() as Millis))
    };
    let submitted = time(1)?.with_context(|| format!("{} is unknown", field(1)))?;
    let [run, estimate] = [time(3)?, time(8)?].map(|time| time.filter(|time| *time > 0));
    let Some((run, processors)) = run.zip(above_zero(7).or(above_zero(4))) else { return Ok(None) };
    ensure!(
        processors <= MAX_COUNT.into(),
        "the job has {processors} processors, and the most is {MAX_COUNT}"
    );
    let [user, group, queue] = [11, 12, 14].map(|at| known(at).map(|number| number as u64));
    Ok(Some(TraceJob {
        submitted,
        run: estimate.map_or(run, |estimate| run.min(estimate)),
        estimate,
        processors: processors.ceil() as u32,
        memory: above_zero(9).map(|memory| memory.ceil() as u64),
        user,
        group,
        queue,
    }))
}

fn field(at: usize) -> String {
    format!("field {} ({})", at + 1, FIELDS[at])
}
