//! Plays the simulated kubelet for every ready node, against the real API server.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use http::Method;
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::model::{Kind, Reply, Target};
use crate::operator::{Change, Clock, Connection, Whole, follow};
use crate::scheduler::Millis;
use crate::simulator::{Kubelets, Step};

const WRITES_IN_FLIGHT: usize = 16;
const RETRY_PAUSE: Millis = 500;

pub async fn run(connection: Connection) -> Infallible {
    let (sender, mut changes) = mpsc::channel::<Change<Whole>>(1024);
    let mut watches = JoinSet::new();
    for kind in [Kind::Node, Kind::Pod] {
        watches.spawn(follow(connection.clone(), kind, sender.clone()));
    }
    let (clock, mut kubelets, mut writes) = (Clock::start(), Kubelets::default(), FuturesUnordered::new());
    let mut known: BTreeMap<Kind, BTreeSet<Target>> = BTreeMap::new();
    loop {
        while writes.len() < WRITES_IN_FLIGHT
            && let Some((pod, step)) = kubelets.pop_due(clock.now())
        {
            writes.push(take(&connection, pod, step));
        }
        let next_time = kubelets.next_time().filter(|_| writes.len() < WRITES_IN_FLIGHT);
        tokio::select! {
            Some(change) = changes.recv() => {
                let (gone, present) = match change {
                    Change::Listed { kind, objects, .. } => (known.remove(&kind).unwrap_or_default(), objects),
                    Change::Applied(object) => (BTreeSet::new(), vec![object]),
                    Change::Deleted(Whole(target, _)) => (BTreeSet::from([target]), Vec::new()),
                };
                for target in gone {
                    kubelets.forget(&target);
                    known.entry(target.kind).or_default().remove(&target);
                }
                for Whole(target, object) in present {
                    kubelets.see(&target, &object.into(), clock.now());
                    known.entry(target.kind).or_default().insert(target);
                }
            }
            Some(failed) = writes.next() => failed.into_iter().for_each(|pod| kubelets.try_again(&pod, clock.now() + RETRY_PAUSE)),
            () = clock.sleep_until(next_time) => {}
        }
    }
}

/// Returns the pod if the step must be tried again. After a conflict the watch brings a newer one.
async fn take(connection: &Connection, pod: Target, step: Step) -> Option<Target> {
    let path = format!("{}/{}", Kind::Pod.path(&pod.key.namespace), pod.key.name);
    let reply = match step {
        Step::PatchStatus(patch) => {
            connection.call(Method::PATCH, &format!("{path}/status"), Some(&patch)).await
        }
        Step::Remove { uid } => {
            connection
                .call(
                    Method::DELETE,
                    &path,
                    Some(&json!({"gracePeriodSeconds": 0, "preconditions": {"uid": uid}})),
                )
                .await
        }
    };
    (matches!(reply, Reply::Unknown(_)) || reply.is_put_off()).then_some(pod)
}
