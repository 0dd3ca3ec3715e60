//! One user's latest finished applications, and what they suggest of the next.
//!
//! Tsafrir, Etsion and Feitelson (2007) found that the mean of a user's last two jobs predicts about as well as
//! anything. Of recent work, this prefers what is most like the new.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{StoredApplication, fingerprint};
use crate::scheduler::{Millis, Name, Prediction};

/// How many runs the typical length is the mean of, and how many the longest is taken from.
const FOR_TYPICAL: usize = 2;
pub const FOR_LONGEST: usize = 4;

/// What applications are compared by. Plain pods have no templates, and so are all alike but for their limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Likeness {
    /// A hash of the images. Only runs of the same program say anything of each other.
    program: u64,
    time_limit: Option<Millis>,
    /// A hash of the counts, requests and commands.
    size: u64,
}

/// As much of a template as tells what it runs.
#[derive(Default, Deserialize)]
struct Programs {
    spec: ProgramList,
}

#[derive(Default, Deserialize)]
struct ProgramList {
    containers: Vec<Program>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Program {
    image: String,
    resources: Value,
    command: Value,
}

impl Likeness {
    pub fn of(stored: &StoredApplication) -> Self {
        let of_asks = stored.inline_asks().map(|(ask, template)| (template, ask.terms.count));
        let (mut program, mut size) = (String::new(), String::new());
        for (template, count) in stored.master().into_iter().map(|(_, template)| (template, 1)).chain(of_asks)
        {
            let container =
                template.read::<Programs>().spec.containers.into_iter().next().unwrap_or_default();
            program += without_version(&container.image);
            size += &format!("{count}{}{}", container.resources, container.command);
        }
        Self {
            program: fingerprint(&program),
            time_limit: stored.spec.time_limit.map(|limit| limit.millis),
            size: fingerprint(&size),
        }
    }

    pub fn of_lone_pod() -> Self {
        Self { program: fingerprint(""), time_limit: None, size: fingerprint("") }
    }

    /// Of two runs of the same program, the greater is the more alike.
    fn closeness(self, other: Self) -> (bool, bool) {
        (self.time_limit == other.time_limit, self.size == other.size)
    }
}

/// An image's name without its tag or digest, which may change with every run.
fn without_version(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}

#[derive(Debug)]
pub struct Run {
    pub likeness: Likeness,
    pub length: Millis,
}

#[derive(Debug, Default)]
pub struct UserHistory {
    /// By when each ended, and its UID.
    runs: BTreeMap<(Millis, Name), Run>,
}

impl UserHistory {
    pub const RUNS_KEPT: usize = 16;

    /// Returns whether the run is new.
    pub fn add(&mut self, ended: Millis, uid: Name, run: Run) -> bool {
        let is_new = self.runs.insert((ended, uid), run).is_none();
        if self.runs.len() > Self::RUNS_KEPT {
            self.runs.pop_first();
        }
        is_new
    }

    pub fn last_end(&self) -> Millis {
        self.runs.last_key_value().map_or(0, |((ended, _), _)| *ended)
    }

    /// From the runs that had ended by `as_of`.
    pub fn predict(&self, new: Likeness, as_of: Millis) -> Option<Prediction> {
        let earlier = self
            .runs
            .iter()
            .rev()
            .filter(|((ended, _), run)| *ended <= as_of && run.likeness.program == new.program);
        let mut runs: Vec<_> = earlier.map(|(_, run)| (new.closeness(run.likeness), run.length)).collect();
        runs.sort_by_key(|(closeness, _)| Reverse(*closeness));
        let (best, _) = *runs.first()?;
        let closest = runs.iter().filter(|(closeness, _)| *closeness == best).map(|(_, length)| *length);
        prediction(closest, runs.iter().map(|(_, length)| *length))
    }
}

/// Each of the two has the most telling lengths first.
pub fn prediction(
    closest: impl Iterator<Item = Millis>,
    similar: impl Iterator<Item = Millis>,
) -> Option<Prediction> {
    let closest: Vec<Millis> = closest.take(FOR_TYPICAL).collect();
    let sum = closest.iter().fold(0, |sum: Millis, length| sum.saturating_add(*length));
    Some(Prediction {
        typical: sum.checked_div(closest.len() as Millis)?,
        longest: similar.take(FOR_LONGEST).max()?,
    })
}
