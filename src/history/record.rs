//! What is kept of an application or a lone pod. It is stored as JSON, so a field may be added but never renamed.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

use super::{Account, Second, millis_of, second_of, time_of};
use crate::api::{Attempt, ContainerCounts, Duration, Meter, Phase, Seconds, Time, UpdateError};
use crate::model::{millis, waited_until};

/// The most attempts, moves and waits that one record keeps of each.
const KEPT: usize = 100;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumIter,
    EnumString,
)]
#[strum(ascii_case_insensitive)]
pub enum State {
    #[default]
    Pending,
    Accepted,
    Running,
    Succeeded,
    Failed,
    Killed,
    /// It was deleted before it had ended.
    Deleted,
    /// It went while nothing was being recorded, so its end is unknown.
    Incomplete,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Record {
    /// In YARN's form.
    pub id: String,
    pub uid: String,
    pub namespace: String,
    pub name: String,
    /// Whether it is a pod that was in no application.
    #[serde(skip_serializing_if = "is_false")]
    pub is_pod: bool,
    /// Given a hub, the member in which it ran.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    /// Whether it was submitted to that member, and not to the hub.
    #[serde(skip_serializing_if = "is_false")]
    pub is_local: bool,
    /// On a router's copy, the identity of the hub that has its original.
    #[serde(skip)]
    pub hub: Option<String>,
    /// The UID of its copy in the member.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_uid: Option<String>,
    pub user: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    pub queue: String,
    /// What its spec says.
    pub requested_queue: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition: Option<String>,
    #[serde(rename = "type")]
    pub type_: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    pub priority: i32,
    #[serde(rename = "phase")]
    pub state: State,
    /// Whether some of what it did went unrecorded.
    pub incomplete: bool,
    pub reason: String,
    pub message: String,
    pub created_at: Option<Time>,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deleted_at: Option<Time>,
    /// If it went while nothing was being recorded: when it was last known to exist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_seen_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<Duration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tracking_url: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    pub has_master: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub is_unmanaged: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub is_gang: bool,
    pub observed_generation: i64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub update_errors: Vec<UpdateError>,
    pub containers: ContainerCounts,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<Move>,
    /// Seconds under each reason, before `waiting_since`.
    pub waited: Seconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_since: Option<Time>,
    /// The longest waits that were seen, in order of time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<Wait>,
    /// All its usage, as far as that has been booked.
    pub meter: Meter,
    /// That of its masters or plain pods alone, and the most of them that were seen to run at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_meter: Option<Meter>,
    pub most_own_pods: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    /// Unset if it moved while nothing was being recorded.
    pub at: Option<Time>,
    pub from: String,
    pub to: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub reason: String,
    /// The last that was given with the reason.
    pub message: String,
    pub since: Time,
    pub seconds: u64,
}

/// What is kept of an ask.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct AskSummary {
    pub name: String,
    /// How many of its containers have had a pod.
    pub containers: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_count: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_running: Option<u32>,
    pub meter: Meter,
}

/// A container that failed, was lost or was preempted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mishap {
    /// `ASK/INDEX`, or a plain pod's name.
    pub container: String,
    pub node: String,
    pub exit_status: i32,
    pub diagnostics: String,
    /// It had ended by this time.
    pub ended_by: Time,
}

impl Mishap {
    pub fn is_plain_pod(&self) -> bool {
        !self.container.contains('/')
    }
}

impl State {
    pub fn has_ended(self) -> bool {
        self > Self::Running
    }
}

impl From<Phase> for State {
    fn from(phase: Phase) -> Self {
        match phase {
            Phase::Pending => Self::Pending,
            Phase::Accepted => Self::Accepted,
            Phase::Running => Self::Running,
            Phase::Succeeded => Self::Succeeded,
            Phase::Failed => Self::Failed,
            Phase::Killed => Self::Killed,
        }
    }
}

impl Record {
    pub fn account(&self) -> Account {
        Account {
            source: if self.is_local { self.cluster.clone() } else { String::new() },
            cluster: self.cluster.clone(),
            namespace: self.namespace.clone(),
            queue: self.queue.clone(),
            user: self.user.clone(),
            of_pods: self.is_pod,
        }
    }

    pub fn created(&self) -> Second {
        self.created_at.as_ref().map_or(0, second_of)
    }

    /// When it ended, or else was last known to exist. `None` while it goes on.
    pub fn ended(&self) -> Option<Second> {
        [&self.finished_at, &self.deleted_at, &self.last_seen_at].into_iter().flatten().next().map(second_of)
    }

    pub fn is_present(&self) -> bool {
        self.deleted_at.is_none() && self.last_seen_at.is_none()
    }

    /// The UIDs by which its asks may know it.
    pub(super) fn uids(&self) -> impl Iterator<Item = &String> {
        [&self.uid].into_iter().chain(&self.copy_uid)
    }

    /// Takes over from the earlier record what a status does not keep. `at` is when it changed, if that is known.
    pub(super) fn follow(&mut self, earlier: &Self, at: Option<Second>) {
        self.id = earlier.id.clone();
        self.incomplete |= earlier.incomplete && earlier.is_present();
        self.is_gang |= earlier.is_gang;
        self.most_own_pods = self.most_own_pods.max(earlier.most_own_pods);
        let oldest = self.attempts.first().map_or(u32::MAX, |attempt| attempt.number);
        self.attempts.splice(..0, earlier.attempts.iter().filter(|attempt| attempt.number < oldest).cloned());
        self.attempts.drain(..self.attempts.len().saturating_sub(KEPT));
        self.moves = earlier.moves.clone();
        if self.queue != earlier.queue && earlier.state != State::Pending {
            self.moves.push(Move {
                at: at.map(time_of),
                from: earlier.queue.clone(),
                to: self.queue.clone(),
            });
            self.moves.drain(..self.moves.len().saturating_sub(KEPT));
        }
        self.waits = earlier.waits.clone();
        self.note_end_of_wait(earlier);
    }

    /// It is gone, and held nothing after this time.
    pub(super) fn close(&mut self, at: Second, was_seen_to_go: bool) {
        let at = at.max(self.created());
        self.incomplete |= !was_seen_to_go && (!self.state.has_ended() || self.meter.is_running());
        let earlier = self.clone();
        self.waited = self.waited_until(at);
        self.waiting_since = None;
        self.note_end_of_wait(&earlier);
        if !self.state.has_ended() {
            self.state = if was_seen_to_go { State::Deleted } else { State::Incomplete };
            (self.reason, self.message) = Default::default();
        }
        (self.containers.pending, self.containers.running) = (0, 0);
        // The pods of an application that had ended were being stopped.
        let end = millis_of(self.finished_at.as_ref().map_or(at, second_of));
        for meter in
            [&mut self.meter].into_iter().chain(&mut self.own_meter).filter(|meter| meter.is_running())
        {
            *meter = std::mem::take(meter).at(end);
            meter.stop();
        }
        *(if was_seen_to_go { &mut self.deleted_at } else { &mut self.last_seen_at }) = Some(time_of(at));
    }

    /// With the present wait.
    pub fn waited_until(&self, now: Second) -> Seconds {
        let present = self.waiting_since.as_ref().map(|since| (&*self.reason, millis(since)));
        waited_until(&self.waited, present, millis_of(now))
    }

    /// With what its running containers have used so far. The status of one that has ended may never change again.
    pub fn meter_at(&self, now: Second) -> Meter {
        self.meter.clone().at(millis_of(self.ended().unwrap_or(now)))
    }

    fn note_end_of_wait(&mut self, earlier: &Self) {
        let under = |record: &Self| record.waited.get(&earlier.reason).copied().unwrap_or(0);
        let seconds = under(self).saturating_sub(under(earlier));
        let Some(since) = earlier.waiting_since.clone().filter(|_| seconds > 0) else { return };
        self.waits.push(Wait {
            reason: earlier.reason.clone(),
            message: earlier.message.clone(),
            since,
            seconds,
        });
        let shortest = (0..self.waits.len()).min_by_key(|at| self.waits[*at].seconds);
        if let Some(shortest) = shortest.filter(|_| self.waits.len() > KEPT) {
            self.waits.remove(shortest);
        }
    }
}

fn is_false(holds: &bool) -> bool {
    !holds
}
