//! Writes one batch of sightings, in one transaction.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use sqlx::AnyConnection;

use super::levels::LevelSums;
use super::sighting::{AskSighting, Subject};
use super::spans::Spans;
use super::sql::{Arg, CHUNK, Sql, args, insert};
use super::{Account, Database, Mishap, Record, Second, Sighting, millis_of, second_of};
use crate::api::Meter;
use crate::model::{Key, Kind, Revision};
use crate::operator::Change;

/// What `ended_at` holds until an application ends, so that those that go on sort as the newest.
pub const NOT_ENDED: Second = 1 << 62;
/// A silence that is longer than this, and ends in a fresh list, is a gap in the history.
pub const LONGEST_SILENCE: Second = 5;
/// A watch that has been held up for longer than this no longer says when things happened.
const LONGEST_DELAY: Second = 30;

#[derive(Default)]
pub struct Batch {
    /// A member's name, or empty for the server's own cluster.
    pub source: String,
    pub changes: Vec<Change<Sighting>>,
    pub now: Second,
    /// Whether all that has happened until now is in this batch or an earlier one.
    pub is_current: bool,
    pub levels: Option<LevelSums>,
}

/// How a sighting came.
#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    Watched,
    Deleted,
    /// Its earlier states may have been missed.
    Listed,
}

/// A row of `applications`.
struct Row {
    id: i64,
    revision: i64,
    account: i64,
    record: Record,
    is_changed: bool,
}

struct Writer<'a> {
    connection: &'a mut AnyConnection,
    batch: &'a Batch,
    epoch: i64,
    /// When the source was last known to be recorded in full.
    seen_at: Second,
    last_application: i64,
    last_account: i64,
    accounts: BTreeMap<Account, i64>,
    /// By UID.
    rows: BTreeMap<String, Row>,
    tallies: BTreeMap<(i64, String, String), i64>,
    spans: Spans,
}

impl Database {
    pub async fn write(&self, batch: &Batch) -> Result<()> {
        let mut transaction = self.begin_writing().await?;
        let counters = Sql::new("SELECT last_application, last_account FROM counters", args![]);
        let (last_application, last_account) =
            counters.row(&mut transaction).await?.context("it is damaged")?;
        let source = Sql::new("SELECT seen_at FROM sources WHERE name = ?", args![&batch.source]);
        let seen_at = source.row(&mut transaction).await?.map_or(0, |(seen_at,)| seen_at);
        let writer = Writer {
            connection: &mut transaction,
            batch,
            epoch: self.epoch(),
            seen_at,
            last_application,
            last_account,
            accounts: BTreeMap::new(),
            rows: BTreeMap::new(),
            tallies: BTreeMap::new(),
            spans: Spans::default(),
        };
        writer.write().await?;
        Ok(transaction.commit().await?)
    }

    /// Closes the records of the members that are no longer among these.
    pub async fn keep_sources(&self, members: &[String], now: Second) -> Result<()> {
        let others = Sql::new("SELECT name FROM sources WHERE name <> '' AND name NOT IN ", args![]);
        let others = others.list(members.iter().map(String::as_str).chain([""]));
        let gone: Vec<(String,)> = others.rows(&mut *self.connection().await?).await?;
        for (source,) in gone {
            let empty = |kind: Kind| Change::Listed { kind, objects: Vec::new(), revision: Revision::MAX };
            let changes = [Kind::Application, Kind::Pod].map(empty).into();
            self.write(&Batch { source: source.clone(), changes, now, ..Batch::default() }).await?;
            Sql::new("DELETE FROM sources WHERE name = ?", args![&source])
                .run(&mut *self.connection().await?)
                .await?;
        }
        Ok(())
    }
}

impl Writer<'_> {
    async fn write(mut self) -> Result<()> {
        let batch = self.batch;
        let mut sightings: Vec<(&Sighting, Arrival)> = Vec::new();
        for change in &batch.changes {
            match change {
                Change::Applied(sighting) => sightings.push((sighting, Arrival::Watched)),
                Change::Deleted(sighting) => sightings.push((sighting, Arrival::Deleted)),
                Change::Listed { kind, objects, revision } => {
                    sightings.extend(objects.iter().map(|sighting| (sighting, Arrival::Listed)));
                    self.see_all(&std::mem::take(&mut sightings)).await?;
                    self.close_absent(*kind, objects, *revision).await?;
                }
            }
        }
        self.see_all(&sightings).await?;
        if batch.is_current {
            let later = "ON CONFLICT (name) DO UPDATE SET seen_at = excluded.seen_at WHERE excluded.seen_at > sources.seen_at";
            insert(self.connection, "INSERT INTO sources", vec![args![&batch.source, batch.now, 0]], later)
                .await?;
        }
        if let Some(levels) = &batch.levels {
            levels.store(&batch.source, self.connection).await?;
        }
        let tallies = self.tallies.iter().filter(|(_, change)| **change != 0);
        let tallies =
            tallies.map(|((account, type_, state), change)| args![*account, type_, state, *change]).collect();
        let add = "ON CONFLICT (account, type, state) DO UPDATE SET applications = tallies.applications + excluded.applications";
        insert(self.connection, "INSERT INTO tallies", tallies, add).await?;
        self.spans.store(self.connection).await?;
        let counters = args![self.last_application, self.last_account];
        Sql::new("UPDATE counters SET last_application = ?, last_account = ?", counters)
            .run(self.connection)
            .await?;
        Ok(())
    }

    async fn see_all(&mut self, sightings: &[(&Sighting, Arrival)]) -> Result<()> {
        // In parts, so that a long list does not have all its rows in memory.
        for part in sightings.chunks(16 * CHUNK) {
            let may_have_rows = part.iter().filter(|(sighting, arrival)| {
                matches!(
                    (&sighting.subject, arrival),
                    (Subject::Work { .. }, _) | (Subject::Member(..), Arrival::Deleted)
                )
            });
            self.load(may_have_rows.map(|(sighting, _)| &*sighting.uid).collect()).await?;
            for (sighting, arrival) in part {
                match (&sighting.subject, arrival) {
                    (Subject::Work { record, deleted, .. }, _) => {
                        self.see_work(sighting, record, *deleted, *arrival).await?
                    }
                    (Subject::Member(..), Arrival::Deleted) => self.close_once_lone(sighting).await?,
                    _ => {}
                }
            }
            self.save().await?;
            for (sighting, _) in part {
                match &sighting.subject {
                    Subject::Ask(ask) => self.see_ask(sighting, ask).await?,
                    Subject::Member(application, Some(mishap)) => {
                        self.see_member(sighting, application, mishap).await?
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    async fn see_work(
        &mut self,
        sighting: &Sighting,
        seen: &Record,
        deleted: Option<Second>,
        arrival: Arrival,
    ) -> Result<()> {
        let (source, revision) = (&self.batch.source, sighting.revision as i64);
        // What a list found missing is not final, since another replica's watch may yet show how it went.
        let earlier = self.rows.get(&*sighting.uid);
        if earlier.is_some_and(|row| row.revision >= revision || row.record.deleted_at.is_some()) {
            return Ok(());
        }
        let earlier = earlier.map(|row| &row.record);
        let is_timely = arrival != Arrival::Listed && sighting.at - self.seen_at <= LONGEST_DELAY;
        let mut record = seen.clone();
        if !source.is_empty() {
            (record.cluster, record.is_local) = (source.clone(), true);
        }
        if record.is_pod {
            record.carry_on_pod(earlier, sighting.at, deleted);
        }
        let mut moved_at = 0;
        if let Some(earlier) = earlier {
            record.follow(earlier, is_timely.then_some(sighting.at));
            if earlier.queue != record.queue && earlier.meter.is_running() {
                moved_at = if is_timely { sighting.at } else { self.seen_at };
                record.incomplete |= !is_timely;
            }
            if record == *earlier && deleted.is_none() && arrival != Arrival::Deleted {
                return Ok(());
            }
        }
        match deleted {
            Some(at) => record.close(at, true),
            None if arrival == Arrival::Deleted => {
                record.close(if is_timely { sighting.at } else { self.seen_at }, is_timely)
            }
            None => {}
        }
        self.replace(record, revision, moved_at, arrival == Arrival::Listed).await
    }

    /// A pod that waited by itself and then joined a group has a record that nothing else would close.
    async fn close_once_lone(&mut self, sighting: &Sighting) -> Result<()> {
        let Some(row) = self.rows.get(&*sighting.uid).filter(|row| row.record.is_present()) else {
            return Ok(());
        };
        let mut record = row.record.clone();
        record.close(sighting.at, true);
        self.replace(record, sighting.revision as i64, 0, false).await
    }

    /// Closes the records of what the list does not have, and notes the time in which nobody was watching.
    async fn close_absent(&mut self, kind: Kind, listed: &[Sighting], revision: Revision) -> Result<()> {
        let Batch { source, now, .. } = self.batch;
        if kind == Kind::Application && now - self.seen_at > LONGEST_SILENCE {
            let gap = || args![source, self.seen_at];
            Sql::new("DELETE FROM gaps WHERE source = ? AND since = ?", gap()).run(self.connection).await?;
            Sql::new("INSERT INTO gaps VALUES (?, ?, ", gap())
                .then("?)", args![*now])
                .run(self.connection)
                .await?;
        }
        if !matches!(kind, Kind::Application | Kind::Pod) {
            return Ok(());
        }
        let present = "SELECT uid FROM applications WHERE is_present = 1 AND source = ? AND is_pod = ? AND revision <= ?";
        let newest = i64::try_from(revision).unwrap_or(i64::MAX);
        let present: Vec<(String,)> =
            Sql::new(present, args![source, kind == Kind::Pod, newest]).rows(self.connection).await?;
        let listed: BTreeSet<&str> = listed.iter().map(|sighting| &*sighting.uid).collect();
        let absent: Vec<&str> =
            present.iter().map(|(uid,)| uid.as_str()).filter(|uid| !listed.contains(uid)).collect();
        for part in absent.chunks(16 * CHUNK) {
            self.load(part.iter().copied().collect()).await?;
            for uid in part {
                let (mut record, revision) = (self.rows[*uid].record.clone(), self.rows[*uid].revision);
                record.close(self.seen_at, false);
                self.replace(record, revision, 0, false).await?;
            }
            self.save().await?;
        }
        Ok(())
    }

    /// Books what was used since the earlier record, and puts this one in its place.
    async fn replace(
        &mut self,
        mut record: Record,
        revision: i64,
        moved_at: Second,
        may_have_missed: bool,
    ) -> Result<()> {
        let account = self.account_id(record.account()).await?;
        let earlier = self.rows.remove(&record.uid);
        let id = earlier.as_ref().map_or(self.last_application + 1, |row| row.id);
        self.last_application = self.last_application.max(id);
        record.id = format!("application_{}_{id:04}", self.epoch);
        let started = record.started_at.as_ref().map_or(record.created(), second_of);
        let mut booked = earlier.as_ref().map(|row| row.record.meter.clone()).unwrap_or_default();
        if let Some(Row { account: paid_before, record: earlier, .. }) = &earlier {
            *self
                .tallies
                .entry((*paid_before, earlier.type_.clone(), earlier.state.to_string()))
                .or_default() -= 1;
            if moved_at > 0 {
                let until_move = booked.clone().at(millis_of(moved_at));
                self.spans.book(*paid_before, &booked, &until_move, started, false);
                booked = until_move;
            }
        }
        *self.tallies.entry((account, record.type_.clone(), record.state.to_string())).or_default() += 1;
        // An operator of an earlier release, after a rollback, drops the meter from the status.
        record.meter = if record.meter.is_empty() {
            stopped(booked.clone())
        } else {
            record.meter.at(booked.changed_at())
        };
        self.spans.book(account, &booked, &record.meter, started, may_have_missed);
        if record.incomplete && earlier.as_ref().is_none_or(|row| !row.record.incomplete) {
            let missing = if record.meter.is_empty() && record.finished_at.is_some() {
                started..record.ended().unwrap_or(started)
            } else {
                self.seen_at..self.batch.now
            };
            self.spans.note_missing(account, missing);
        }
        self.rows.insert(record.uid.clone(), Row { id, revision, account, record, is_changed: true });
        Ok(())
    }

    async fn see_ask(&mut self, sighting: &Sighting, ask: &AskSighting) -> Result<()> {
        let AskSighting { owner, summary, endings: (oldest, newest), mishaps } = ask;
        // Until they are compared with the stored row, all the endings that the status has dropped count as missed.
        let row = args![
            &**owner,
            &*sighting.uid,
            sighting.revision as i64,
            *newest,
            (oldest - 1).max(0),
            &serde_json::to_string(summary)?
        ];
        let update = "ON CONFLICT (owner, uid) DO UPDATE \
                      SET revision = excluded.revision, record = excluded.record, last_ending = excluded.last_ending, \
                          endings_missed = asks.endings_missed + CASE WHEN excluded.endings_missed > asks.last_ending \
                                           THEN excluded.endings_missed - asks.last_ending ELSE 0 END \
                      WHERE excluded.revision > asks.revision";
        insert(self.connection, "INSERT INTO asks", vec![row], update).await?;
        let rows = mishaps.iter().map(|(sequence, mishap)| ending(owner, sighting, *sequence, mishap));
        Ok(insert(
            self.connection,
            "INSERT INTO endings",
            rows.collect::<Result<_>>()?,
            "ON CONFLICT DO NOTHING",
        )
        .await?)
    }

    async fn see_member(&mut self, sighting: &Sighting, application: &Key, mishap: &Mishap) -> Result<()> {
        let newest = "SELECT uid FROM applications JOIN accounts ON accounts.id = account \
                      WHERE name = ? AND namespace = ? AND accounts.source = ? AND is_pod = 0 AND created_at <= ? \
                      ORDER BY created_at DESC LIMIT 1";
        let key = args![
            &*application.name,
            &*application.namespace,
            &self.batch.source,
            second_of(&mishap.ended_by)
        ];
        let Some((owner,)): Option<(String,)> = Sql::new(newest, key).row(self.connection).await? else {
            return Ok(());
        };
        let rows = vec![ending(&owner, sighting, 0, mishap)?];
        Ok(insert(self.connection, "INSERT INTO endings", rows, "ON CONFLICT DO NOTHING").await?)
    }

    async fn account_id(&mut self, account: Account) -> Result<i64> {
        if let Some(id) = self.accounts.get(&account) {
            return Ok(*id);
        }
        let id = account.id(&mut self.last_account, self.connection).await?;
        Ok(*self.accounts.entry(account).or_insert(id))
    }

    async fn load(&mut self, uids: BTreeSet<&str>) -> Result<()> {
        for part in Vec::from_iter(uids).chunks(CHUNK) {
            let select =
                Sql::new("SELECT id, revision, account, record FROM applications WHERE uid IN ", args![]);
            let found: Vec<(i64, i64, i64, String)> =
                select.list(part.iter().copied()).rows(self.connection).await?;
            for (id, revision, account, text) in found {
                let record: Record = serde_json::from_str(&text)?;
                self.rows
                    .insert(record.uid.clone(), Row { id, revision, account, record, is_changed: false });
            }
        }
        Ok(())
    }

    async fn save(&mut self) -> Result<()> {
        let changed = std::mem::take(&mut self.rows).into_values().filter(|row| row.is_changed);
        let rows = changed.map(|row| row.columns(&self.batch.source)).collect::<Result<_>>()?;
        let update = "ON CONFLICT (id) DO UPDATE SET is_present = excluded.is_present, revision = excluded.revision, \
                      account = excluded.account, state = excluded.state, type = excluded.type, tags = excluded.tags, \
                      ended_at = excluded.ended_at, running_meter = excluded.running_meter, record = excluded.record";
        Ok(insert(self.connection, "INSERT INTO applications", rows, update).await?)
    }
}

impl Row {
    fn columns(&self, source: &str) -> Result<Vec<Arg>> {
        let Self { id, revision, account, record, .. } = self;
        let running = record.meter.is_running().then(|| serde_json::to_string(&record.meter)).transpose()?;
        Ok(args![
            *id,
            &record.uid,
            source,
            record.is_pod,
            record.is_present(),
            *revision,
            *account,
            &record.name,
            &record.state.to_string(),
            &record.type_.to_lowercase(),
            &format!(",{},", record.tags.join(",")),
            record.created(),
            record.ended().unwrap_or(NOT_ENDED),
            &running.unwrap_or_default(),
            &serde_json::to_string(record)?,
        ])
    }
}

fn ending(owner: &str, sighting: &Sighting, sequence: i64, mishap: &Mishap) -> Result<Vec<Arg>> {
    Ok(args![owner, &*sighting.uid, sequence, second_of(&mishap.ended_by), &serde_json::to_string(mishap)?])
}

fn stopped(mut meter: Meter) -> Meter {
    meter.stop();
    meter
}
