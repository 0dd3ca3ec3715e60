//! Deletes what is older than the retention, a little at a time, so that recording is never held up for long.

use anyhow::Result;

use super::levels::STEPS;
use super::spans::day_of;
use super::sql::{Sql, args};
use super::{Database, Record, Second};

const APPLICATIONS_AT_ONCE: i64 = 200;
const SECONDS_AT_ONCE: Second = 3600;

impl Database {
    /// Usage goes by whole days. An application that still exists stays, or it would be recorded afresh.
    pub async fn prune(&self, before: Second, now: Second) -> Result<()> {
        while self.prune_applications(before).await? {}
        let day = day_of(before);
        let mut transaction = self.begin_writing().await?;
        for statement in [
            "UPDATE counters SET kept_since = ? WHERE kept_since < $1",
            "DELETE FROM usage_days WHERE since < ?",
            "DELETE FROM doubts WHERE until < ?",
            "DELETE FROM gaps WHERE until < ?",
        ] {
            Sql::new(statement, args![day]).run(&mut transaction).await?;
        }
        for (step, kept) in STEPS {
            let oldest = day.max(now.saturating_sub(kept));
            Sql::new("DELETE FROM levels WHERE step = ? AND since < ?", args![step, oldest])
                .run(&mut transaction)
                .await?;
        }
        transaction.commit().await?;
        let spans =
            "DELETE FROM usage_spans WHERE since < ? AND since < (SELECT MIN(since) FROM usage_spans) + ?";
        while Sql::new(spans, args![day, SECONDS_AT_ONCE]).run(&mut *self.connection().await?).await? > 0 {}
        Ok(())
    }

    /// Returns whether there were any.
    async fn prune_applications(&self, before: Second) -> Result<bool> {
        let mut transaction = self.begin_writing().await?;
        let old = "DELETE FROM applications WHERE id IN \
                   (SELECT id FROM applications WHERE ended_at < ? AND is_present = 0 ORDER BY ended_at LIMIT ?) RETURNING record";
        let rows: Vec<(String,)> =
            Sql::new(old, args![before, APPLICATIONS_AT_ONCE]).rows(&mut transaction).await?;
        let records: Vec<Record> =
            rows.iter().map(|(text,)| serde_json::from_str(text)).collect::<Result<_, _>>()?;
        for statement in ["DELETE FROM asks WHERE owner IN ", "DELETE FROM endings WHERE owner IN "] {
            let delete = Sql::new(statement, args![]).list(records.iter().flat_map(Record::uids));
            delete.run(&mut transaction).await?;
        }
        transaction.commit().await?;
        Ok(!records.is_empty())
    }
}
