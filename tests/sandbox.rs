//! The scenarios again, through a real API server, and what only a real one can show.
//!
//! The tests take turns at one sandbox. Each finds it empty, and has a namespace of its own.

mod edge;
mod federation;
mod frameworks;
mod newest;
mod outages;
mod pages;
#[path = "support/peers.rs"]
mod peers;
#[path = "support/postgres.rs"]
mod postgres;
mod real;
#[path = "support/releases.rs"]
mod releases;
mod scenarios;
mod server;
#[path = "support/shapes.rs"]
mod shapes;
mod support;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use bobbin::engine::Kind;
use bobbin::sandbox::Sandbox;
use real::{Real, Site};
use support::World;
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static KUBECONFIGS: OnceLock<[PathBuf; 2]> = OnceLock::new();

/// How many tests have had the sandbox.
static TURN: Mutex<u32> = Mutex::new(0);

/// Whether the next wait starts the sandbox's own operator.
static OWES_OPERATOR: AtomicBool = AtomicBool::new(false);

static SANDBOX: LazyLock<Mutex<Sandbox>> = LazyLock::new(|| {
    let _inside = RUNTIME.enter();
    let mut sandbox = RUNTIME.block_on(Sandbox::start()).unwrap();
    sandbox.start_kubelets();
    KUBECONFIGS.get_or_init(|| [sandbox.kubeconfig(), sandbox.operator_kubeconfig()]);
    Mutex::new(sandbox)
});

/// Only for the test whose turn it is.
fn sandbox() -> MutexGuard<'static, Sandbox> {
    SANDBOX.lock().unwrap_or_else(PoisonError::into_inner)
}

fn world() -> Box<dyn World> {
    let mut turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    *turn += 1;
    let mut real = Real { namespace: format!("test-{turn}"), site: Site::Alone, turn: turn.into() };
    real.kill_operator();
    real.remove_all(
        &[Kind::Application, Kind::Ask, Kind::Reservation, Kind::Pod],
        &format!("test-{}", **real.turn - 1),
    );
    real.remove_all(&[Kind::Queue, Kind::Config, Kind::Node], "");
    real.make_namespace();
    Box::new(real)
}
