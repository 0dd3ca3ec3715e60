//! Opens the database, and brings its tables up to date.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::pool::PoolConnection;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Any, AnyPool, ConnectOptions, Executor, SqlSafeStr, Transaction};

use super::sql::{Sql, args};

const MIGRATIONS: [(&str, &str); 1] = [("history", include_str!("migrations/0001.sql"))];

const CONNECTIONS: u32 = 6;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A commit that a power cut undoes is made again from the cluster, so none needs to wait for the disk.
const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 20000; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; \
                               PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -8192; PRAGMA temp_store = MEMORY";
/// A replica that hangs in a write must not keep the others out.
const POSTGRES_SETTINGS: &str =
    "SET statement_timeout = '30s'; SET idle_in_transaction_session_timeout = '20s'; SET jit = off";

#[derive(Clone)]
pub enum DatabaseUrl {
    Sqlite(PathBuf),
    Postgres(String),
}

#[derive(Clone)]
pub struct Database {
    pool: AnyPool,
    url: DatabaseUrl,
    epoch: i64,
}

impl FromStr for DatabaseUrl {
    type Err = anyhow::Error;

    /// The error does not repeat the text, which may hold a password.
    fn from_str(text: &str) -> Result<Self> {
        // A Secret that was made from a file ends with a new line.
        match text.trim().split_once("://") {
            Some(("sqlite", path)) if !path.is_empty() => Ok(Self::Sqlite(path.into())),
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(text.trim().into())),
            _ => bail!("--database must be sqlite://PATH or postgres://USER:PASSWORD@HOST/NAME"),
        }
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(f, "the database {}", path.display()),
            Self::Postgres(_) => write!(f, "the PostgreSQL database"),
        }
    }
}

impl Database {
    pub async fn open(url: &DatabaseUrl) -> Result<Self> {
        Self::connect(url).await.with_context(|| format!("cannot open {url}"))
    }

    /// When the database was made, in milliseconds. It is the first part of every application's id.
    pub fn epoch(&self) -> i64 {
        self.epoch
    }

    /// Leaves a SQLite database as one file.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    pub(super) async fn connection(&self) -> sqlx::Result<PoolConnection<Any>> {
        self.pool.acquire().await
    }

    /// For several reads that must see the same moment.
    pub(super) async fn begin_reading(&self) -> sqlx::Result<Transaction<'static, Any>> {
        match self.url {
            DatabaseUrl::Sqlite(_) => self.pool.begin().await,
            DatabaseUrl::Postgres(_) => self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ").await,
        }
    }

    /// Waits until no other transaction writes.
    pub(super) async fn begin_writing(&self) -> sqlx::Result<Transaction<'static, Any>> {
        let mut transaction = self.pool.begin().await?;
        Sql::new("UPDATE counters SET epoch = epoch", args![]).run(&mut transaction).await?;
        Ok(transaction)
    }

    async fn connect(url: &DatabaseUrl) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (address, settings) = match url {
            DatabaseUrl::Sqlite(path) => {
                // The URL leaves a percent sign as it is, and is then decoded.
                let path = std::path::absolute(path)?.to_string_lossy().replace('%', "%25");
                let options = SqliteConnectOptions::new().filename(path).create_if_missing(true);
                (options.to_url_lossy().to_string(), SQLITE_SETTINGS)
            }
            DatabaseUrl::Postgres(address) => (address.clone(), POSTGRES_SETTINGS),
        };
        let options = sqlx::any::AnyConnectOptions::from_str(&address)?.disable_statement_logging();
        // A pool tries again until its time is up, and then does not say what was wrong.
        let mut first = tokio::time::timeout(CONNECT_TIMEOUT, options.connect())
            .await
            .context("it does not answer")??;
        first.execute(settings).await?;
        let pool = AnyPoolOptions::new()
            .max_connections(CONNECTIONS)
            .acquire_timeout(CONNECT_TIMEOUT)
            .after_connect(move |connection, _| {
                Box::pin(async move { connection.execute(settings).await.map(drop) })
            })
            .connect_lazy_with(options);
        migrator().run(&pool).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => anyhow!("a later release of Bobbin has changed its tables"),
            other => other.into(),
        })?;
        let now = jiff::Timestamp::now().as_millisecond();
        Sql::new("UPDATE counters SET epoch = ? WHERE epoch = 0", args![now]).run(&mut first).await?;
        let (epoch,) = Sql::new("SELECT epoch FROM counters", args![])
            .row(&mut first)
            .await?
            .context("it is damaged")?;
        sqlx::Connection::close(first).await?;
        Ok(Self { pool, url: url.clone(), epoch })
    }
}

fn migrator() -> Migrator {
    let each = (1..).zip(MIGRATIONS).map(|(version, (name, text))| {
        Migration::new(version, name.into(), MigrationType::Simple, text.into_sql_str(), false)
    });
    Migrator::with_migrations(each.collect())
}
