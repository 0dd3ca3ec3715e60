//! Plays the simulated kubelet for every ready node, against the real API server.

use std::collections::BTreeMap;
use std::convert::Infallible;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use http::Method;
use serde_json::{Value, json};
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
    let mut known: BTreeMap<Target, Value> = BTreeMap::new();
    loop {
        while writes.len() < WRITES_IN_FLIGHT
            && let Some((pod, step)) = kubelets.pop_due(clock.now(), |pod| known.get(pod))
        {
            let metadata = known[&pod]["metadata"].clone();
            writes.push(take(&connection, pod, metadata, step));
        }
        let next_time = kubelets.next_time().filter(|_| writes.len() < WRITES_IN_FLIGHT);
        tokio::select! {
            Some(change) = changes.recv() => {
                let (gone, present) = match change {
                    Change::Listed { kind, objects, .. } => (known.keys().filter(|target| target.kind == kind).cloned().collect(), objects),
                    Change::Applied(object) => (Vec::new(), vec![object]),
                    Change::Deleted(Whole(target, _)) => (vec![target], Vec::new()),
                };
                for target in gone {
                    kubelets.forget(&target);
                    known.remove(&target);
                }
                for Whole(target, object) in present {
                    kubelets.see(&target, &object, clock.now());
                    known.insert(target, object);
                }
            }
            Some(failed) = writes.next() => failed.into_iter().for_each(|pod| kubelets.try_again(&pod, clock.now() + RETRY_PAUSE)),
            () = clock.sleep_until(next_time) => {}
        }
    }
}

/// Returns the pod if the step must be tried again. After a conflict the watch brings a newer one.
async fn take(connection: &Connection, pod: Target, metadata: Value, step: Step) -> Option<Target> {
    let path = format!("{}/{}", Kind::Pod.path(&pod.key.namespace), pod.key.name);
    let reply = match step {
        Step::PatchStatus(status) => {
            let patch =
                json!({"metadata": {"resourceVersion": metadata["resourceVersion"]}, "status": status});
            connection.call(Method::PATCH, &format!("{path}/status"), Some(&patch)).await
        }
        Step::Remove => {
            connection
                .call(
                    Method::DELETE,
                    &path,
                    Some(&json!({"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})),
                )
                .await
        }
    };
    (matches!(reply, Reply::Unknown(_)) || reply.is_put_off()).then_some(pod)
}
