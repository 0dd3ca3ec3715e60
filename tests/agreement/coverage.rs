//! Whether the seeds have made each constraint matter, going by kube-scheduler's own words.

use std::fmt;

use serde_json::Value;

use super::oracle::Verdict;
use super::state::{Fate, NODES, State};

const SKEW: &str = "didn't match pod topology spread constraints";
const NO_VOLUME: &str = "didn't find available persistent volumes";
const NO_DEVICES: &str = "cannot allocate all claims";
const PODS: &str = "affinity rules";
const PORTS: &str = "didn't have free ports";

/// Stands in a probe's text where a pod in its namespace is terminating.
const BESIDE_TERMINATING: &str = "beside a terminating pod";

/// A name, the texts that a probe with the constraint contains, and how its filter refuses a node.
pub type Constraint = (&'static str, &'static [&'static str], &'static str);

pub const OF_PODS: &[Constraint] = &[
    ("Resources", &["requests"], "Insufficient"),
    ("Init containers and sidecars", &["initContainers", "requests"], "Insufficient"),
    ("Pod slots", &[], "Too many pods"),
    ("Node selector", &["nodeSelector\""], "node affinity/selector"),
    ("Node affinity", &["nodeAffinity\""], "node affinity/selector"),
    ("Taints", &["\"tolerations\":[{"], "untolerated taint"),
    ("Numeric tolerations", &["\"operator\":\"Gt\",\"value\""], "untolerated taint"),
    ("Declared features", &["RestartAllContainers"], "required features"),
    ("Cordons", &[], "were unschedulable"),
    ("Pod affinity", &["podAffinity"], "match pod affinity rules"),
    ("The first of its kind", &["novel"], "match pod affinity rules"),
    ("Pod anti-affinity", &["podAntiAffinity"], "match pod anti-affinity rules"),
    ("A running pod's anti-affinity", &[], "existing pods anti-affinity rules"),
    ("namespaces", &["\"namespaces\""], PODS),
    ("namespaceSelector", &["namespaceSelector"], PODS),
    ("matchLabelKeys", &["\"matchLabelKeys"], PODS),
    ("Topology spread", &["DoNotSchedule"], SKEW),
    ("minDomains", &["minDomains"], SKEW),
    ("nodeAffinityPolicy", &["nodeAffinityPolicy\":\"Ignore"], SKEW),
    ("nodeTaintsPolicy", &["nodeTaintsPolicy\":\"Honor"], SKEW),
    ("A missing topology key", &["DoNotSchedule"], "missing required label"),
    ("Spread beside terminating pods", &["DoNotSchedule", BESIDE_TERMINATING], SKEW),
    ("Host ports", &["hostPort"], PORTS),
    ("hostIP", &["192.0.2."], PORTS),
    ("protocol", &["protocol"], PORTS),
    ("Volume node affinity", &["bound-"], "PersistentVolume's node affinity"),
    ("Volume zone labels", &["zoned-"], "no available volume zone"),
    ("Provisioned claims", &["provisioned-"], NO_VOLUME),
    ("Static claims", &["static-"], NO_VOLUME),
    ("Ephemeral volumes", &["volumeClaimTemplate"], NO_VOLUME),
    ("Attach limits", &["claimName"], "exceed max volume count"),
    ("ReadWriteOncePod", &["sole-"], "ReadWriteOncePod"),
    ("Inline disks", &["\"disk\""], "no available disk"),
    ("Storage capacity", &["provisioned-"], "not have enough free storage"),
    ("Required drivers", &["claimName"], "CSI driver is not installed"),
];

pub const OF_DEVICES: &[Constraint] = &[
    ("Claims", &["resourceClaimName\":\"claim"], NO_DEVICES),
    ("Claim templates", &["resourceClaimTemplateName"], NO_DEVICES),
    ("A claim that another pod has", &["held-"], "resourceclaim not available on the node"),
    ("Selectors", &["expression"], NO_DEVICES),
    ("All", &["allocationMode"], NO_DEVICES),
    ("firstAvailable", &["firstAvailable"], NO_DEVICES),
    ("matchAttribute", &["matchAttribute"], NO_DEVICES),
    ("distinctAttribute", &["distinctAttribute"], NO_DEVICES),
    ("Devices of several nodes", &["link"], NO_DEVICES),
    ("Device tolerations", &["tolerations"], NO_DEVICES),
    ("Capacity", &["capacity\\\":"], NO_DEVICES),
    ("Extended resources", &["example.com/gpu"], NO_DEVICES),
];

pub struct Coverage {
    constraints: &'static [Constraint],
    pods: usize,
    fits: usize,
    /// How many pods the whole operator has judged too.
    pub live: usize,
    /// Of the pods with each constraint, how many fit some node, and how many its filter refused one.
    counts: Vec<[usize; 2]>,
}

impl Coverage {
    pub fn new(constraints: &'static [Constraint]) -> Self {
        Self { constraints, pods: 0, fits: 0, live: 0, counts: vec![[0; 2]; constraints.len()] }
    }

    pub fn verdicts(&self) -> usize {
        self.pods * NODES.len()
    }

    pub fn count(&mut self, state: &State, probe: &Value, verdict: &Verdict) {
        let is_beside_terminating = state.residents.iter().any(|(pod, fate)| {
            *fate == Fate::Terminating && pod["metadata"]["namespace"] == probe["metadata"]["namespace"]
        });
        let text = probe.to_string() + if is_beside_terminating { BESIDE_TERMINATING } else { "" };
        (self.pods, self.fits) = (self.pods + 1, self.fits + verdict.fits.len());
        for ((_, marks, refusal), [fits, refused]) in self.constraints.iter().zip(&mut self.counts) {
            if marks.iter().all(|mark| text.contains(mark)) {
                *fits += usize::from(!verdict.fits.is_empty());
                *refused += usize::from(verdict.message.contains(refusal));
            }
        }
    }

    pub fn gaps(&self) -> Vec<&str> {
        let all = self.constraints.iter().zip(&self.counts);
        all.filter(|(_, counts)| counts.contains(&0)).map(|((name, ..), _)| *name).collect()
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { constraints, pods, fits, live, counts }, verdicts) = (self, self.verdicts());
        writeln!(f, "{pods} pods, {verdicts} verdicts of which {fits} fit; {live} pods by the operator too")?;
        writeln!(f, "{:32}{:>8}{:>8}", "Pods with", "fit", "refused")?;
        let mut rows = constraints.iter().zip(counts);
        rows.try_for_each(|((name, ..), [fits, refused])| writeln!(f, "{name:32}{fits:8}{refused:8}"))
    }
}
