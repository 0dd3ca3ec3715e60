//! A real API server as a [`World`].

use std::rc::Rc;
use std::sync::MutexGuard;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bobbin::engine::{Kind, Reply, Target};
use bobbin::sandbox::Sandbox;
use http::Method;

use crate::support::{Value, World, crd_of, json};
use crate::{OWES_OPERATOR, RUNTIME, sandbox};

const STEP: Duration = Duration::from_millis(50);
const MAX_STEPS: u32 = 1200;
/// The operator's sweep and its statuses may each be a second away.
const REACTION: Duration = Duration::from_millis(2200);

#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    Alone,
    Hub,
    Member(usize),
}

pub struct Real {
    pub namespace: String,
    pub site: Site,
    pub turn: Rc<MutexGuard<'static, u32>>,
}

impl Site {
    pub fn with<T>(self, work: impl FnOnce(&mut Sandbox) -> T) -> T {
        match self {
            Self::Alone => work(&mut sandbox()),
            Self::Hub => work(&mut crate::federation::sandboxes().hub),
            Self::Member(index) => work(&mut crate::federation::sandboxes().members[index]),
        }
    }
}

impl Real {
    pub fn remove_all(&self, kinds: &[Kind], namespace: &str) {
        for kind in kinds {
            self.send(Method::DELETE, &kind.path(namespace), json!({"gracePeriodSeconds": 0}));
        }
    }

    pub fn make_namespace(&self) {
        self.call(Method::POST, "/api/v1/namespaces", json!({"metadata": {"name": self.namespace}}));
        let account = format!("/api/v1/namespaces/{}/serviceaccounts", self.namespace);
        for steps in 0.. {
            if self.call(Method::GET, &account, Value::Null)["items"] != json!([]) {
                break;
            }
            assert!(steps < MAX_STEPS, "the namespace got no service account");
            std::thread::sleep(STEP);
        }
    }

    #[track_caller]
    pub fn call(&self, method: Method, path: &str, body: Value) -> Value {
        serde_json::from_str(&self.send(method, path, body)).unwrap()
    }

    #[track_caller]
    fn send(&self, method: Method, path: &str, body: Value) -> String {
        let body = Some(&body).filter(|body| !body.is_null());
        match self.site.with(|own| RUNTIME.block_on(own.admin().call(method, path, body))) {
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
        self.namespace.clone()
    }

    fn now(&self) -> i64 {
        jiff::Timestamp::now().as_second()
    }

    fn install(&mut self, kind: Kind) {
        let list =
            || self.site.with(|own| RUNTIME.block_on(own.admin().call(Method::GET, &kind.path(""), None)));
        let is_served = || matches!(list(), Reply::Done(_));
        // It is refused if the kind is there already, or is built in.
        if !is_served() {
            drop(self.site.with(|own| RUNTIME.block_on(own.create(&crd_of(kind, true)))));
        }
        for steps in (0..).take_while(|_| !is_served()) {
            assert!(steps < MAX_STEPS, "{kind:?} is not served");
            std::thread::sleep(STEP);
        }
    }

    fn create(&mut self, _: Kind, object: Value) {
        self.site.with(|own| RUNTIME.block_on(own.create(&object))).unwrap();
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
        self.site.with(|own| RUNTIME.block_on(own.kill_operator())).unwrap();
        OWES_OPERATOR.fetch_or(self.site == Site::Alone, Ordering::Relaxed);
    }

    fn advance(&mut self, steps_so_far: u32) -> bool {
        if self.site == Site::Alone && OWES_OPERATOR.swap(false, Ordering::Relaxed) {
            RUNTIME.block_on(sandbox().start_operator()).unwrap();
        }
        self.site.with(Sandbox::check).unwrap();
        std::thread::sleep(STEP * steps_so_far.min(1));
        steps_so_far < MAX_STEPS
    }

    fn steps_to_react(&self) -> u32 {
        REACTION.div_duration_f32(STEP) as u32
    }
}
