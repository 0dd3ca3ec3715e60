//! Statements for both databases. Their text comes only from literals and numbers, and all else is a parameter.

use std::fmt::Write;

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AssertSqlSafe, FromRow};

/// How many rows one statement writes or asks for.
pub const CHUNK: usize = 64;

pub enum Arg {
    Integer(i64),
    Real(f64),
    Text(String),
}

/// The parameters of one row.
macro_rules! args {
    ($($value:expr),* $(,)?) => { vec![$(super::sql::Arg::from($value)),*] };
}
pub(super) use args;

#[derive(Default)]
pub struct Sql {
    text: String,
    args: Vec<Arg>,
}

impl Sql {
    /// Each `?` stands for the next of `args`.
    pub fn new(text: &'static str, args: Vec<Arg>) -> Self {
        Self::default().then(text, args)
    }

    pub fn then(mut self, text: &'static str, args: Vec<Arg>) -> Self {
        debug_assert_eq!(text.matches('?').count(), args.len(), "{text}");
        let (mut parts, mut args) = (text.split('?'), args.into_iter());
        self.text += parts.next().unwrap_or_default();
        for (part, arg) in parts.zip(&mut args) {
            self.args.push(arg);
            let _ = write!(self.text, "${}{part}", self.args.len());
        }
        self
    }

    /// A list in brackets. An empty one matches nothing.
    pub fn list(self, args: impl IntoIterator<Item = impl Into<Arg>>) -> Self {
        let mut args = args.into_iter().map(Into::into);
        let first = match args.next() {
            Some(first) => self.then("(?", vec![first]),
            None => self.then("(NULL", vec![]),
        };
        args.fold(first, |sql, arg| sql.then(", ?", vec![arg])).then(")", vec![])
    }

    /// The same for numbers, of which there may be more than a statement can have parameters.
    pub fn numbers(mut self, numbers: &[i64]) -> Self {
        self.text += "(NULL";
        numbers.iter().for_each(|number| _ = write!(self.text, ",{number}"));
        self.then(")", vec![])
    }

    /// Returns how many rows it changed.
    pub async fn run(self, connection: &mut AnyConnection) -> sqlx::Result<u64> {
        Ok(self.query().execute(connection).await?.rows_affected())
    }

    pub async fn rows<T: for<'r> FromRow<'r, AnyRow>>(
        self,
        connection: &mut AnyConnection,
    ) -> sqlx::Result<Vec<T>> {
        self.query().fetch_all(connection).await?.iter().map(T::from_row).collect()
    }

    pub async fn row<T: for<'r> FromRow<'r, AnyRow>>(
        self,
        connection: &mut AnyConnection,
    ) -> sqlx::Result<Option<T>> {
        Ok(self.rows(connection).await?.pop())
    }

    fn query(self) -> Query<'static, Any, AnyArguments> {
        let bind = |query: Query<'static, Any, AnyArguments>, arg: Arg| match arg {
            Arg::Integer(number) => query.bind(number),
            Arg::Real(number) => query.bind(number),
            Arg::Text(text) => query.bind(text),
        };
        self.args.into_iter().fold(sqlx::query(AssertSqlSafe(self.text)), bind).persistent(false)
    }
}

/// Runs `head VALUES rows tail`. No two rows may have the same key.
pub async fn insert(
    connection: &mut AnyConnection,
    head: &'static str,
    rows: Vec<Vec<Arg>>,
    tail: &'static str,
) -> sqlx::Result<()> {
    let mut rows = rows.into_iter();
    while let Some(first) = rows.next() {
        let begun = Sql::new(head, vec![]).then(" VALUES ", vec![]).list(first);
        let all = rows.by_ref().take(CHUNK - 1).fold(begun, |sql, row| sql.then(", ", vec![]).list(row));
        all.then(" ", vec![]).then(tail, vec![]).run(connection).await?;
    }
    Ok(())
}

/// PostgreSQL cannot store a NUL.
pub fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

impl From<i64> for Arg {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<bool> for Arg {
    fn from(holds: bool) -> Self {
        Self::Integer(holds.into())
    }
}

impl From<f64> for Arg {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

impl From<&str> for Arg {
    fn from(text: &str) -> Self {
        Self::Text(storable(text))
    }
}

impl From<&String> for Arg {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}
