//! One leader at a time, by a Lease.
//!
//! The Lease is renewed on a thread of its own, so a slow engine keeps it. A [`Watchdog`] stops the renewals
//! of an engine that has hung.

mod election;
mod runtime;
mod watchdog;

use std::convert::Infallible;
use std::time::{Duration, SystemTime};

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::Api;
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use self::election::{Answer, Election, Moment, Step};
pub use self::election::{Role, holder, term_length};
pub use self::runtime::DedicatedRuntime;
pub use self::watchdog::Watchdog;

pub const LEASE_NAME: &str = "bobbin";

/// How long a process that is stopping tries to give the Lease up.
const RELEASE_PATIENCE: Duration = Duration::from_secs(3);

const VACANCY_PATIENCE: Duration = Duration::from_secs(1);

/// How often a campaign looks whether its hung engine has come back.
const RECOVERY_CHECK: Duration = Duration::from_millis(200);

#[derive(Clone, Debug)]
pub struct Options {
    /// The same for every operator in a cluster, however each was started.
    pub namespace: String,
    pub identity: String,
    pub seconds: u16,
    /// How long the engine may go without yielding before the Lease is left to run out.
    pub hang_timeout: Duration,
}

impl Options {
    pub const NAMESPACE: &str = "kube-system";
    pub const SECONDS: u16 = 15;
    pub const HANG_SECONDS: u16 = 120;
}

/// An unbroken spell as the leader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    number: u64,
    taken_from: Option<u64>,
}

impl Term {
    /// Whether this term took the Lease from that vacancy, so that nobody else has led since it was seen.
    pub fn fills(self, vacancy: Vacancy) -> bool {
        self.taken_from == Some(vacancy.0)
    }
}

/// A Lease that its last holder gave up. A missing one is not that: it may have been deleted under a leader.
#[derive(Clone, Copy, Debug)]
pub struct Vacancy(u64);

impl Vacancy {
    pub async fn look_for(client: kube::Client, options: &Options) -> Option<Self> {
        let leases: Api<Lease> = Api::namespaced(client, &options.namespace);
        let lease = timeout(VACANCY_PATIENCE, leases.get(LEASE_NAME)).await.ok()?.ok()?;
        election::version(&lease).filter(|_| election::holder(&lease).is_none()).map(Self)
    }
}

/// The monotonic clock stands still while a machine is suspended, so the time of day must agree.
#[derive(Clone, Copy, Debug)]
struct Mandate {
    term: Term,
    until: Instant,
    until_by_wall: SystemTime,
}

/// What a replica needs to stand for election: a thread and a connection that nothing else uses.
pub struct Elector {
    role: Role,
    options: Options,
    leases: Api<Lease>,
    watchdog: Watchdog,
    runtime: DedicatedRuntime,
}

impl Elector {
    /// `connect` must make a new client. A client's tasks run where it was made or used, so a shared one
    /// would make renewals wait for the engine.
    pub fn new(
        role: Role,
        options: Options,
        connect: impl FnOnce() -> kube::Result<kube::Client>,
    ) -> kube::Result<Self> {
        let runtime = DedicatedRuntime::start("lease").map_err(|error| kube::Error::Service(error.into()))?;
        let leases = {
            let _inside = runtime.handle().enter();
            Api::namespaced(connect()?, &options.namespace)
        };
        Ok(Self { role, options, leases, watchdog: Watchdog::default(), runtime })
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn watchdog(&self) -> Watchdog {
        self.watchdog.clone()
    }

    /// Runs the replica's main task. While that is hung, the Lease is neither taken nor renewed.
    pub async fn supervise(&self, work: impl Future<Output = ()>) {
        self.watchdog.watch(self.options.hang_timeout, work).await;
    }

    pub fn stand(&self) -> Candidate {
        let (announcer, mandate) = watch::channel(None);
        let (resignation, resigned) = oneshot::channel();
        let Options { identity, seconds, .. } = &self.options;
        let mut campaign = Campaign {
            leases: self.leases.clone(),
            election: Election::new(self.role, identity.clone(), *seconds),
            watchdog: self.watchdog(),
            patience: Duration::from_secs((seconds / 4).max(1).into()),
            started: Instant::now(),
            announcer,
            last_error: None,
        };
        let task = async move {
            tokio::select! {
                never = campaign.run() => match never {},
                // The sender is also dropped in a crash, which must not release the Lease.
                Ok(()) = resigned => drop(timeout(RELEASE_PATIENCE, campaign.release()).await),
            }
        };
        let mut tasks = JoinSet::new();
        tasks.spawn_on(task, self.runtime.handle());
        Candidate { mandate, resignation, campaign: tasks }
    }
}

/// Stands for election until it resigns. Dropping it is a crash: the Lease is left to run out.
pub struct Candidate {
    mandate: watch::Receiver<Option<Mandate>>,
    resignation: oneshot::Sender<()>,
    campaign: JoinSet<()>,
}

impl Candidate {
    /// Ask before every write: a process can be frozen between any two instructions.
    pub fn leads(&self, term: Term) -> bool {
        self.valid_mandate().is_some_and(|mandate| mandate.term == term)
    }

    pub async fn elected(&self) -> Term {
        let mut news = self.mandate.clone();
        loop {
            if let Some(mandate) = self.valid_mandate() {
                return mandate.term;
            }
            news.changed().await.expect("the campaign runs until its candidate resigns");
        }
    }

    pub async fn deposed(&self, term: Term) {
        let mut news = self.mandate.clone();
        while let Some(mandate) = self.valid_mandate().filter(|mandate| mandate.term == term) {
            drop(tokio::time::timeout_at(mandate.until, news.changed()).await);
        }
    }

    /// Gives the Lease up, so that a standby need not wait for it to run out.
    pub async fn resign(mut self) {
        if self.resignation.send(()).is_ok() {
            self.campaign.join_next().await;
        }
    }

    fn valid_mandate(&self) -> Option<Mandate> {
        self.mandate
            .borrow()
            .filter(|mandate| Instant::now() < mandate.until && SystemTime::now() < mandate.until_by_wall)
    }
}

struct Campaign {
    leases: Api<Lease>,
    election: Election,
    watchdog: Watchdog,
    /// The timeout of one request.
    patience: Duration,
    started: Instant,
    announcer: watch::Sender<Option<Mandate>>,
    last_error: Option<String>,
}

impl Campaign {
    async fn run(&mut self) -> Infallible {
        loop {
            tokio::time::sleep_until(self.instant(self.election.next_at())).await;
            self.sit_out_hang().await;
            self.take(self.election.step(self.now(), MicroTime(Timestamp::now()))).await;
        }
    }

    /// The Lease is left to run out, not released: a hung engine may wake between checking its mandate and
    /// writing, so the mandate must end before a rival's begins.
    async fn sit_out_hang(&self) {
        if self.watchdog.has_expired() {
            tracing::error!("the engine has hung; leaving the lease to another replica");
            while self.watchdog.has_expired() {
                tokio::time::sleep(RECOVERY_CHECK).await;
            }
            tracing::warn!("the engine is running again");
        }
    }

    /// Gives the Lease up. It is read first, since a renewal may have been under way.
    async fn release(&mut self) {
        self.take(Step::Read).await;
        while let Some(step) = self.election.release() {
            self.take(step).await;
            if self.election.release().is_some() {
                tokio::time::sleep_until(self.instant(self.election.next_at())).await;
                self.take(Step::Read).await;
            }
        }
    }

    async fn take(&mut self, step: Step) {
        let (sent_at, sent_by_wall, holder) =
            (self.now(), SystemTime::now(), self.election.holder().map(String::from));
        let (answer, was_barred) = (self.send(&step).await, self.election.rival_role().is_some());
        self.election.answered(&step, sent_at, self.now(), answer);
        if let Some(role) = self.election.rival_role().filter(|_| !was_barred) {
            tracing::error!(
                role,
                "this cluster belongs to another role; to change that, stop it and delete the Lease"
            );
        }
        if let Some(new) = self.election.holder().filter(|new| Some(*new) != holder.as_deref()) {
            tracing::info!(holder = new, "the lease has a new holder");
        }
        let mandate = self.election.term(self.now()).map(|term| Mandate {
            term: Term { number: term.number, taken_from: term.taken_from },
            until: self.instant(term.until),
            until_by_wall: sent_by_wall + Duration::from_millis(term.until.saturating_sub(sent_at)),
        });
        self.announcer.send_modify(|known| {
            *known = known.filter(|known| mandate.is_some_and(|new| new.until == known.until)).or(mandate);
        });
    }

    async fn send(&mut self, step: &Step) -> Answer {
        let request = async {
            match step.clone() {
                Step::Read => self.leases.get_opt(LEASE_NAME).await,
                // A Lease can be created by an update, which lets RBAC grant just the one name.
                Step::Write(mut lease) => {
                    lease.metadata.name = Some(LEASE_NAME.into());
                    self.leases.replace(LEASE_NAME, &Default::default(), &lease).await.map(Some)
                }
            }
        };
        let error = match timeout(self.patience, request).await {
            Ok(Ok(lease)) => {
                self.last_error.take_if(|_| matches!(step, Step::Write(_)));
                return lease.map_or(Answer::Missing, |lease| Answer::Found(lease.into()));
            }
            Ok(Err(kube::Error::Api(status))) if status.code == 409 => return Answer::Failed,
            Ok(Err(kube::Error::Api(status))) => status.message,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the API server did not answer in time".into(),
        };
        if self.last_error.as_ref() != Some(&error) {
            tracing::warn!(error, "cannot take or renew the lease; trying again");
        }
        self.last_error = Some(error);
        Answer::Failed
    }

    fn now(&self) -> Moment {
        self.started.elapsed().as_millis().try_into().unwrap_or(Moment::MAX)
    }

    fn instant(&self, at: Moment) -> Instant {
        self.started + Duration::from_millis(at)
    }
}
