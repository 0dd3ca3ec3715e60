//! The scenarios again, through a real API server, and what only a real one can show.
//!
//! The tests take turns at one sandbox. Each finds it empty, and has a namespace of its own.

mod edge;
mod outages;
mod scenarios;
mod support;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use bobbin::engine::{Kind, Reply, Target};
use bobbin::sandbox::Sandbox;
use http::Method;
use support::{Value, World, json};
use tokio::runtime::Runtime;

const STEP: Duration = Duration::from_millis(50);
const MAX_STEPS: u32 = 1200;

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

struct Real {
    turn: MutexGuard<'static, u32>,
}

fn world() -> Box<dyn World> {
    let mut real = Real { turn: TURN.lock().unwrap_or_else(PoisonError::into_inner) };
    real.kill_operator();
    for kind in
        [Kind::Application, Kind::Ask, Kind::Reservation, Kind::Pod, Kind::Queue, Kind::Config, Kind::Node]
    {
        real.send(Method::DELETE, &real.collection(kind), json!({"gracePeriodSeconds": 0}));
    }
    *real.turn += 1;
    real.call(Method::POST, "/api/v1/namespaces", json!({"metadata": {"name": real.namespace()}}));
    let account = format!("/api/v1/namespaces/{}/serviceaccounts", real.namespace());
    for steps in 0.. {
        if real.call(Method::GET, &account, Value::Null)["items"] != json!([]) {
            break;
        }
        assert!(steps < MAX_STEPS, "the namespace got no service account");
        std::thread::sleep(STEP);
    }
    Box::new(real)
}

impl Real {
    #[track_caller]
    fn call(&self, method: Method, path: &str, body: Value) -> Value {
        serde_json::from_str(&self.send(method, path, body)).unwrap()
    }

    #[track_caller]
    fn send(&self, method: Method, path: &str, body: Value) -> String {
        match RUNTIME.block_on(sandbox().admin().call(
            method,
            path,
            Some(&body).filter(|body| !body.is_null()),
        )) {
            Reply::Done(text) => text,
            failure => panic!("{path}: {failure:?}"),
        }
    }

    fn collection(&self, kind: Kind) -> String {
        kind.path(&if kind.is_namespaced() { self.namespace() } else { String::new() })
    }

    fn path(&self, target: &Target) -> String {
        format!("{}/{}", self.collection(target.kind), target.key.name)
    }
}

impl World for Real {
    fn namespace(&self) -> String {
        format!("test-{}", self.turn)
    }

    fn now(&self) -> i64 {
        jiff::Timestamp::now().as_second()
    }

    fn create(&mut self, _: Kind, object: Value) {
        RUNTIME.block_on(sandbox().create(&object)).unwrap();
    }

    fn patch(&mut self, target: &Target, patch: Value) {
        let subresource = if patch.get("status").is_some() { "/status" } else { "" };
        self.call(
            Method::PATCH,
            &format!("{}{subresource}?fieldValidation=Strict", self.path(target)),
            patch,
        );
    }

    fn delete(&mut self, target: &Target) {
        self.call(Method::DELETE, &self.path(target), Value::Null);
    }

    fn evict(&mut self, pod: &Target) {
        let eviction =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.key.name}});
        self.call(Method::POST, &format!("{}/eviction", self.path(pod)), eviction);
    }

    fn list(&mut self, kind: Kind) -> Vec<Value> {
        serde_json::from_value(self.call(Method::GET, &self.collection(kind), Value::Null)["items"].take())
            .unwrap()
    }

    fn kill_operator(&mut self) {
        RUNTIME.block_on(sandbox().kill_operator()).unwrap();
        OWES_OPERATOR.store(true, Ordering::Relaxed);
    }

    fn advance(&mut self, steps_so_far: u32) -> bool {
        if OWES_OPERATOR.swap(false, Ordering::Relaxed) {
            RUNTIME.block_on(sandbox().start_operator()).unwrap();
        }
        sandbox().check().unwrap();
        std::thread::sleep(STEP * steps_so_far.min(1));
        steps_so_far < MAX_STEPS
    }
}
