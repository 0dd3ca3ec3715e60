//! Turns two readings of a meter into usage at known times.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use sqlx::AnyConnection;

use super::sql::{args, insert};
use super::{DAY, Second, second_of};
use crate::api::{Meter, MeteredResource};

/// A span has a row for each day, so one that a wrong clock has made absurd is cut to this.
const LONGEST_SPAN: Second = 4000 * DAY;

/// What one transaction has to book.
#[derive(Debug, Default)]
pub struct Spans {
    /// What was used and what was preempted, by start, end, account and resource.
    amounts: BTreeMap<(Second, Second, i64, String), (f64, f64)>,
    /// With the account, and whether usage is missing.
    doubts: Vec<(Range<Second>, i64, bool)>,
}

impl Spans {
    /// Books what was used between the readings, of which `after` is not the earlier.
    ///
    /// What `before` held goes on until `after`. Any difference comes from pods that came or went since the last
    /// status, which is a second ago if no status was missed. Otherwise only its total is known.
    pub fn book(
        &mut self,
        account: i64,
        before: &Meter,
        after: &Meter,
        started: Second,
        may_have_missed: bool,
    ) {
        let Some(until) = after.as_of.as_ref().map(second_of) else { return };
        let since = before.as_of.as_ref().map_or(started, second_of).clamp(until - LONGEST_SPAN, until);
        let (whole, last_second, nothing) =
            (since.min(until - 1)..until, until - 1..until, MeteredResource::default());
        let mut is_doubtful = false;
        for line in after.resources.iter().filter(|line| line.is_shown()) {
            let earlier = before.get(&line.name).unwrap_or(&nothing);
            let steady = earlier.held as f64 * (until - since) as f64;
            let rest = line.total as f64 - earlier.total as f64 - steady;
            let preempted = line.preempted as f64 - earlier.preempted as f64;
            let time_of_rest = if may_have_missed || before.is_empty() { &whole } else { &last_second };
            self.spread(&whole, account, &line.name, (steady, 0.0));
            self.spread(time_of_rest, account, &line.name, (rest, 0.0));
            self.spread(&last_second, account, &line.name, (0.0, preempted));
            is_doubtful |= may_have_missed && rest != 0.0;
        }
        self.doubts.extend(is_doubtful.then_some((whole, account, false)));
    }

    /// The account may have used more in this time than is booked.
    pub fn note_missing(&mut self, account: i64, time: Range<Second>) {
        self.doubts.push((time.start..time.end.max(time.start + 1), account, true));
    }

    pub async fn store(self, connection: &mut AnyConnection) -> Result<()> {
        let (mut days, mut spans) = (BTreeMap::<(Second, i64, &String), (f64, f64)>::new(), Vec::new());
        for ((since, until, account, resource), (used, preempted)) in &self.amounts {
            let day = days.entry((day_of(*since), *account, resource)).or_default();
            *day = (day.0 + used, day.1 + preempted);
            spans.push(args![*since, *until, *account, resource, *used, *preempted]);
        }
        insert(connection, "INSERT INTO usage_spans", spans, "").await?;
        let days = days
            .into_iter()
            .map(|((day, account, resource), (used, lost))| args![day, account, resource, used, lost]);
        let add = "ON CONFLICT (since, account, resource) DO UPDATE \
                   SET used = usage_days.used + excluded.used, preempted = usage_days.preempted + excluded.preempted";
        insert(connection, "INSERT INTO usage_days", days.collect(), add).await?;
        let doubts = self
            .doubts
            .into_iter()
            .map(|(time, account, is_missing)| args![time.start, time.end, account, is_missing]);
        Ok(insert(connection, "INSERT INTO doubts", doubts.collect(), "").await?)
    }

    fn spread(&mut self, time: &Range<Second>, account: i64, resource: &str, (used, preempted): (f64, f64)) {
        let (mut since, length) = (time.start, (time.end - time.start) as f64);
        while since < time.end && (used, preempted) != (0.0, 0.0) {
            let until = time.end.min(day_of(since) + DAY);
            let part = |amount: f64| amount / length * (until - since) as f64;
            let sum = self.amounts.entry((since, until, account, resource.into())).or_default();
            *sum = (sum.0 + part(used), sum.1 + part(preempted));
            since = until;
        }
    }
}

/// When its day of UTC began.
pub fn day_of(time: Second) -> Second {
    time - time.rem_euclid(DAY)
}
