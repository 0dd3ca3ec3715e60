//! Plays a workload against a tree of queues, on the real engine in the simulator, and measures the schedule.

mod figures;
mod observer;
mod recorded;
mod stage;
mod swf;
mod workload;

use serde_json::{Value, json};

pub use self::figures::{Figures, ForecastErrors, QueueFigures, Report, Writes};
use self::observer::Observer;
pub use self::observer::Played;
pub use self::recorded::{RecordedHistory, RecordedJob, RecordedNode};
pub use self::stage::{Spread, Stage};
pub use self::swf::{Trace, TraceJob};
pub use self::workload::Workload;
use crate::api::{API_VERSION, Duration};
use crate::model::{Kind, Target, Verb};
use crate::scheduler::Millis;
use crate::simulator::History;

/// After the last job is submitted, the run goes on in steps of this length for as long as any job runs.
const STRIDE: Millis = 3_600_000;

/// Like containers, which become one application.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// From the start of the run.
    pub submitted: Millis,
    pub run: Millis,
    pub time_limit: Option<Millis>,
    pub containers: u32,
    pub min_count: Option<u32>,
    pub max_running: Option<u32>,
    pub priority: Option<i32>,
    pub partition: Option<String>,
    /// What each container requests.
    pub requests: Value,
    pub user: String,
    pub namespace: Option<String>,
    pub groups: Vec<String>,
    /// `None` leaves it to the placement rules.
    pub queue: Option<String>,
}

pub struct Replay {
    pub report: Report,
    /// What became of each job, in the order in which they were given.
    pub jobs: Vec<Played>,
    pub history: History,
    /// When the last job ended.
    pub end: Millis,
}

/// `jobs` are in the order of their submission. `progress` is told how many have been submitted.
pub fn play(stage: Stage, jobs: &[Job], mut progress: impl FnMut(usize)) -> Replay {
    let mut simulation = stage.into_simulation();
    let (start, mut observer) = (simulation.now(), Observer::new(&mut simulation, jobs.len()));
    for (index, job) in jobs.iter().enumerate() {
        observer.watch_until(start + job.submitted, &mut simulation);
        let application = job.manifest(index);
        simulation.store.execute(&Target::of(Kind::Application, &application), &Verb::Create(application));
        progress(index + 1);
    }
    // What still waits after a whole step in which nothing ran will never start.
    let mut was_running = true;
    while was_running {
        let finished = observer.finished();
        observer.watch_until(simulation.now() + STRIDE, &mut simulation);
        was_running =
            observer.finished() < jobs.len() && (observer.any_runs() || observer.finished() > finished);
    }
    let (report, played, end) = observer.finish(jobs, start, simulation.now());
    Replay { report, jobs: played, history: simulation.history.take().unwrap_or_default(), end }
}

impl Job {
    /// The name holds the index, and keeps jobs of the same second in order.
    fn manifest(&self, index: usize) -> Value {
        let run_for = Duration { millis: self.run };
        let template = json!({
            "metadata": {"annotations": {"sandbox.bobbin.dev/run-for": run_for}},
            "spec": {"containers": [{"name": "job", "image": "job", "resources": {"requests": self.requests}}]},
        });
        let mut ask = json!({"name": "all", "count": self.containers, "template": template});
        // A merge leaves out the fields that are null.
        json_patch::merge(&mut ask, &json!({"minCount": self.min_count, "maxRunning": self.max_running}));
        let mut application = json!({
            "apiVersion": API_VERSION, "kind": Kind::Application.name(),
            "metadata": {"namespace": self.namespace.as_deref().unwrap_or("default"), "name": format!("job-{index:08}")},
            "spec": {"user": self.user, "ttlSecondsAfterFinished": 0, "asks": [ask]},
        });
        let optional = json!({
            "queue": self.queue,
            "groups": Some(&self.groups).filter(|groups| !groups.is_empty()),
            "priority": self.priority,
            "partition": self.partition,
            "timeLimit": self.time_limit.map(|millis| Duration { millis }),
        });
        json_patch::merge(&mut application["spec"], &optional);
        application
    }
}

fn index_of(application: &Target) -> Option<usize> {
    application.key.name.strip_prefix("job-")?.parse().ok()
}
