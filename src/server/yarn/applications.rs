//! `/apps`, and an application's attempts.

use std::collections::BTreeSet;

use axum::extract::{Path, State};
use serde_json::{Value, json};

use super::edits::lifetime;
use super::filters::{Parameters, in_yarn};
use super::queues::{Tree, is_named};
use super::{Form, Server, Size, Who, merged, nodes};
use crate::api::{Attempt, Meter, MeteredResource, Time};
use crate::history::{self, Filter, Record, Second};
use crate::lifecycle::Cause;
use crate::model::METER_SCALE;
use crate::scheduler::{ROOT_QUEUE, lineage};
use crate::server::Shared;
use crate::server::error::{Answer, Refusal};
use crate::server::rights::Visitor;

pub const MOST_LIVE: usize = 50_000;
/// How many that have ended a list has, which is as many as YARN keeps, and how many a `limit` may ask for.
const USUAL_ENDED: usize = 1000;
const MOST_ENDED: usize = 10_000;

/// The record of this id, if the caller may see it.
pub async fn find(shared: &Shared, who: &Visitor, id: &str) -> Answer<Record> {
    let numbers = id.strip_prefix("application_").and_then(|rest| rest.split_once('_'));
    let numbers = numbers.and_then(|(epoch, number)| epoch.parse::<i64>().ok().zip(number.parse().ok()));
    let (epoch, number) =
        numbers.ok_or(Refusal::bad("an application's id is like application_1798761600000_0001"))?;
    let missing = || Refusal::not_found(format!("there is no application {id}, or you may not see it"));
    let record = shared
        .database
        .record(number)
        .await?
        .filter(|_| epoch == shared.database.epoch())
        .ok_or_else(missing)?;
    let account = record.account();
    who.may_list(account.kind(), &account).await?.then_some(record).ok_or_else(missing)
}

pub async fn list(State(shared): Server, who: Who, form: Form, asked: Parameters) -> Answer {
    let (queue, user, states) = (asked.one("queue"), asked.one("user"), asked.states()?);
    let limit = asked.number("limit")?.map(|limit| limit.try_into().unwrap_or(usize::MAX));
    if limit == Some(0) {
        return Err(Refusal::bad("limit must be greater than 0"));
    }
    asked.among(
        "deSelects",
        &["resourceRequests", "timeouts", "appNodeLabelExpression", "amNodeLabelExpression", "resourceInfo"],
    )?;
    let (accounts, tree) = (who.accounts(&shared.database).await?, Tree::read(&shared, &who).await?);
    let is_in_queue =
        |path: &str| queue.is_none_or(|queue| lineage(path).any(|above| is_named(above, queue)));
    if let Some((queue, tree)) = queue.zip(tree.as_ref())
        && !tree.has(queue)
        && accounts.ids(|account| is_in_queue(&account.queue)).is_empty()
    {
        return Err(Refusal::bad(format!("there is no queue {queue}")));
    }
    let filter = Filter {
        accounts: accounts
            .ids(|account| is_in_queue(&account.queue) && user.is_none_or(|user| user == account.user)),
        name: asked.one("name").map(String::from),
        types: asked.many("applicationTypes")?,
        tags: asked.many("applicationTags")?,
        created: asked.times("startedTime")?,
        ended: asked.times("finishedTime")?,
        ..Filter::default()
    };
    let (dropped, now, epoch) = (asked.many("deSelects")?, history::now(), shared.database.epoch());
    let (mut list, mut listed) = (form.begin_list("apps", "app"), BTreeSet::<String>::new());
    // Those that go on come first, so one that ends between two reads is found twice and not missed.
    for has_ended in [false, true] {
        let most = if has_ended { limit.unwrap_or(USUAL_ENDED).min(MOST_ENDED) } else { MOST_LIVE };
        let most = most.min(limit.map_or(most, |limit| limit - listed.len()));
        let states: Vec<history::State> =
            states.iter().copied().filter(|state| state.has_ended() == has_ended).collect();
        if !states.is_empty() {
            let filter = Filter { states, has_ended: Some(has_ended), ..filter.clone() };
            let add = |record: Record| {
                if listed.insert(record.id.clone()) {
                    list.push(&without(describe(&record, tree.as_ref(), epoch, now), &dropped));
                }
            };
            shared.database.for_each(filter, most, add).await?;
        }
    }
    Ok(list.finish())
}

fn without(mut fields: Value, dropped: &[String]) -> Value {
    if let Some(all) = fields.as_object_mut() {
        all.retain(|name, _| !dropped.iter().any(|own| own.eq_ignore_ascii_case(name)));
    }
    fields
}

pub async fn one(State(shared): Server, who: Who, form: Form, Path(id): Path<String>) -> Answer {
    let (record, tree) = (find(&shared, &who, &id).await?, Tree::read(&shared, &who).await?);
    Ok(form.object("app", describe(&record, tree.as_ref(), shared.database.epoch(), history::now())))
}

pub async fn attempts(State(shared): Server, who: Who, form: Form, Path(id): Path<String>) -> Answer {
    Ok(form.list("appAttempts", "appAttempt", attempts_of(&find(&shared, &who, &id).await?).into_iter()))
}

pub async fn attempt(
    State(shared): Server,
    who: Who,
    form: Form,
    Path((id, attempt)): Path<(String, String)>,
) -> Answer {
    let found =
        attempts_of(&find(&shared, &who, &id).await?).into_iter().find(|own| own["appAttemptId"] == attempt);
    Ok(form.object(
        "appAttempt",
        found.ok_or_else(|| Refusal::not_found(format!("there is no attempt {attempt}")))?,
    ))
}

fn millis(time: Option<&Time>) -> i64 {
    time.map_or(0, |time| time.0.as_millisecond())
}

fn describe(record: &Record, tree: Option<&Tree>, epoch: i64, now: Second) -> Value {
    let ((state, final_status), has_ended) = (in_yarn(record.state), record.state.has_ended());
    let (meter, held) =
        (record.meter_at(now), if has_ended { Size::default() } else { Size::held_in(&record.meter) });
    let whole = |name: &str, figure: fn(&MeteredResource) -> i64| {
        meter.get(name).map_or(0, |line| figure(line) / METER_SCALE)
    };
    let while_live = |amount: i64| if has_ended { -1 } else { amount };
    let percent_of = |path: &str| tree.map_or(0.0, |tree| held.percent_of(tree.sum(path).guaranteed));
    let masters_preempted =
        record.own_meter.as_ref().filter(|_| record.has_master).map_or(0, |own| own.preemptions);
    let master = record.attempts.last().and_then(|attempt| attempt.node.as_deref()).map(nodes::id_of);
    let tracking = match record.tracking_url {
        None => "UNASSIGNED",
        Some(_) if has_ended => "History",
        Some(_) => "ApplicationMaster",
    };
    let about = json!({
        "id": record.id, "clusterId": epoch, "name": record.name, "user": record.user, "queue": record.queue, "priority": record.priority,
        "applicationType": record.type_, "applicationTags": record.tags.join(","), "unmanagedApplication": record.is_unmanaged,
        "state": state, "finalStatus": final_status, "diagnostics": record.message,
        "progress": if has_ended { 100.0 } else { f64::from(record.progress.unwrap_or(0)) },
        "trackingUI": tracking, "trackingUrl": record.tracking_url, "logAggregationStatus": "DISABLED",
        "startedTime": record.created() * 1000, "launchTime": millis(record.started_at.as_ref()),
        "finishedTime": record.ended().unwrap_or(0) * 1000, "elapsedTime": (record.ended().unwrap_or(now) - record.created()).max(0) * 1000,
        "masterNodeId": master.as_deref().unwrap_or_default(), "amHostHttpAddress": master,
        "appNodeLabelExpression": record.partition, "amNodeLabelExpression": record.partition.as_deref().unwrap_or_default(),
        "timeouts": {"timeout": [lifetime(record, now)]},
    });
    let usage = json!({
        "allocatedMB": while_live(held.mebibytes()), "allocatedVCores": while_live(held.vcores()),
        "runningContainers": while_live(held.containers as i64), "reservedMB": while_live(0), "reservedVCores": while_live(0),
        "queueUsagePercentage": percent_of(&record.queue), "clusterUsagePercentage": percent_of(ROOT_QUEUE),
        "memorySeconds": whole("memory", |line| line.total), "vcoreSeconds": whole("cpu", |line| line.total),
        "preemptedMemorySeconds": whole("memory", |line| line.preempted), "preemptedVcoreSeconds": whole("cpu", |line| line.preempted),
        "resourceSecondsMap": entries(&meter, |line| line.total), "preemptedResourceSecondsMap": entries(&meter, |line| line.preempted),
        "numAMContainerPreempted": masters_preempted, "numNonAMContainerPreempted": meter.preemptions - masters_preempted,
    });
    merged(about, usage)
}

fn entries(meter: &Meter, figure: fn(&MeteredResource) -> i64) -> Value {
    let entry = |(name, seconds): (String, u64)| {
        let key = match name.as_str() {
            "cpu" => "vcores",
            "memory" => "memory-mb",
            other => other,
        };
        json!({"key": key, "value": seconds.to_string()})
    };
    json!({"entry": meter.seconds(figure).into_iter().map(entry).collect::<Vec<Value>>()})
}

/// In YARN every application has an attempt, so one without a master is its own first.
fn attempts_of(record: &Record) -> Vec<Value> {
    let name = |prefix: &str| record.id.replace("application", prefix);
    let own = [Attempt {
        number: 1,
        placed_at: record.started_at.clone().or(record.created_at.clone()),
        ..Attempt::default()
    }];
    let describe = |attempt: &Attempt| {
        let state = match attempt.exit_status {
            None if in_yarn(record.state).0 == "ACCEPTED" => "SCHEDULED",
            None => in_yarn(record.state).0,
            Some(0) => "FINISHED",
            Some(status)
                if [Cause::Stopped, Cause::ApplicationOver]
                    .map(Cause::exit_status)
                    .contains(&Some(status)) =>
            {
                "KILLED"
            }
            Some(_) => "FAILED",
        };
        let node = attempt.node.as_deref().map(nodes::id_of).unwrap_or_default();
        let container =
            attempt.node.as_ref().map(|_| format!("{}_{:02}_000001", name("container"), attempt.number));
        json!({
            "id": attempt.number, "appAttemptId": format!("{}_{:06}", name("appattempt"), attempt.number), "appAttemptState": state,
            "startTime": millis(attempt.placed_at.as_ref()), "containerId": container.unwrap_or_default(), "logsLink": "",
            "finishedTime": attempt.ended_at.as_ref().map_or(record.ended().unwrap_or(0) * 1000, |at| millis(Some(at))),
            "nodeId": node, "nodeHttpAddress": node,
        })
    };
    if record.attempts.is_empty() { &own[..] } else { &record.attempts }.iter().map(describe).collect()
}
