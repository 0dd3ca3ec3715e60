//! One container of a simulated pod: what the annotations say of it, and whether it restarts.

use serde_json::{Value, json};

use crate::api::Duration;
use crate::scheduler::Millis;

pub const PREFIX: &str = "sandbox.bobbin.dev/";

#[derive(Clone, Copy)]
pub struct Container<'a> {
    pod: &'a Value,
    spec: &'a Value,
    status: &'a Value,
}

impl<'a> Container<'a> {
    pub fn all_of(pod: &'a Value) -> impl Iterator<Item = Self> {
        (0..pod["spec"]["containers"].as_array().map_or(0, Vec::len)).map(|index| Self::of(pod, index))
    }

    pub fn of(pod: &'a Value, index: usize) -> Self {
        let spec = &pod["spec"]["containers"][index];
        let mut statuses = pod["status"]["containerStatuses"].as_array().into_iter().flatten();
        Self {
            pod,
            spec,
            status: statuses.find(|status| status["name"] == spec["name"]).unwrap_or(&Value::Null),
        }
    }

    /// The value of the first clause that applies, in a setting such as `attempt=1:StartError 0`.
    pub fn choice(self, name: &str) -> Option<&'a str> {
        let annotations = self.pod["metadata"]["annotations"].as_object()?;
        let setting =
            annotations.iter().find(|(key, _)| key.strip_prefix(PREFIX) == Some(name))?.1.as_str()?;
        setting.split_whitespace().find_map(|clause| {
            let Some((tests, value)) = clause.rsplit_once(':') else { return Some(clause) };
            tests.split(',').all(|test| self.passes(test)).then_some(value)
        })
    }

    pub fn duration(self, name: &str) -> Result<Option<Millis>, String> {
        let duration = self.choice(name).map(str::parse::<Duration>).transpose();
        duration
            .map(|duration| duration.map(|duration| duration.millis))
            .map_err(|error| format!("{PREFIX}{name}: {error}"))
    }

    pub fn outcome(self) -> &'a str {
        self.choice("exit").unwrap_or("0")
    }

    fn passes(self, test: &str) -> bool {
        let metadata = &self.pod["metadata"];
        match test.split_once('=') {
            Some(("node", name)) => self.pod["spec"]["nodeName"] == name,
            Some(("container", name)) => self.spec["name"] == name,
            Some(("image", name)) => self.spec["image"] == name,
            Some(("restarts", count)) => count.parse() == Ok(self.restarts()),
            Some(("try", number)) => {
                metadata["name"].as_str().and_then(|name| name.rsplit('-').next()) == Some(number)
            }
            Some((label, value)) => metadata["labels"][format!("bobbin.dev/{label}")] == value,
            None => false,
        }
    }

    pub fn state(self) -> &'a Value {
        &self.status["state"]
    }

    pub fn restarts(self) -> u64 {
        self.status["restartCount"].as_u64().unwrap_or(0)
    }

    /// `None` until it has ended.
    pub fn exit_code(self) -> Option<i64> {
        exit_code_in(self.state())
    }

    /// By its own rules, then its own policy, then the pod's. With none of those it does not restart.
    pub fn restarts_after(self, exit_code: i64) -> bool {
        let applies = |rule: &Value| {
            let mut codes = rule["exitCodes"]["values"].as_array().into_iter().flatten();
            codes.any(|code| code == exit_code) == (rule["exitCodes"]["operator"] == "In")
        };
        let policy = self.spec["restartPolicy"].as_str().or(self.pod["spec"]["restartPolicy"].as_str());
        self.spec["restartPolicyRules"].as_array().into_iter().flatten().any(applies)
            || policy == Some("Always")
            || (policy == Some("OnFailure") && exit_code != 0)
    }

    /// Its entry in `containerStatuses`, once it is in this state.
    pub fn status_in(self, state: Value) -> Value {
        let is_running = state.get("running").is_some();
        let restarts = self.restarts() + u64::from(is_running && self.exit_code().is_some());
        let mut status = json!({
            "name": self.spec["name"], "image": self.spec["image"], "imageID": "", "ready": is_running,
            "restartCount": restarts, "resources": self.spec["resources"],
        });
        status["state"] = state;
        status
    }
}

pub fn exit_code_in(state: &Value) -> Option<i64> {
    state["terminated"]["exitCode"].as_i64()
}
