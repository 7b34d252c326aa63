//! Statements that are put together at run time, in a form that both databases take.

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AssertSqlSafe, Executor};

use crate::error::Result;

/// Its text comes only from literals. Whatever else there is travels as a parameter.
#[derive(Default)]
pub(super) struct Sql {
    text: String,
    values: Vec<Param>,
}

#[derive(Clone)]
pub(super) enum Param {
    Int(i64),
    Text(String),
}

/// A statement with a value for each `?`.
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::catalog::sql::Sql::new($text, vec![$($value.into()),*])
    };
}
pub(super) use sql;

impl Sql {
    pub fn new(text: &'static str, values: Vec<Param>) -> Self {
        debug_assert_eq!(text.matches('?').count(), values.len(), "{text}");
        Self { text: text.to_owned(), values }
    }

    pub fn push(&mut self, more: Self) {
        self.text.push(' ');
        self.text.push_str(&more.text);
        self.values.extend(more.values);
    }

    pub fn then(mut self, more: Self) -> Self {
        self.push(more);
        self
    }

    /// `(?, ?, …)`
    pub fn list(values: Vec<Param>) -> Self {
        Self { text: format!("({})", vec!["?"; values.len()].join(", ")), values }
    }

    /// Returns how many rows it changed.
    pub async fn run(self, on: impl Executor<'_, Database = Any>) -> Result<u64> {
        Ok(self.query().execute(on).await?.rows_affected())
    }

    pub async fn rows(self, on: impl Executor<'_, Database = Any>) -> Result<Vec<AnyRow>> {
        Ok(self.query().fetch_all(on).await?)
    }

    fn query(self) -> Query<'static, Any, AnyArguments> {
        let mut pieces = self.text.split('?');
        let first = pieces.next().unwrap_or_default().to_owned();
        let text = pieces.zip(1..).fold(first, |text, (piece, n)| text + &format!("${n}{piece}"));
        // Long lists seldom come twice, and would push the others out of the cache.
        let query = sqlx::query(AssertSqlSafe(text)).persistent(self.values.len() <= 32);
        self.values.into_iter().fold(query, |query, value| match value {
            Param::Int(number) => query.bind(number),
            Param::Text(text) => query.bind(text),
        })
    }
}

/// Runs `INSERT … VALUES` for many rows at a time.
pub(super) async fn insert(
    on: &mut AnyConnection,
    start: &'static str,
    mut rows: Vec<Vec<Param>>,
    end: &'static str,
) -> Result<()> {
    while !rows.is_empty() {
        let mut statement = sql!(start);
        for (number, row) in rows.split_off(rows.len().saturating_sub(200)).into_iter().enumerate()
        {
            statement.push(sql!(if number > 0 { "," } else { "" }));
            statement.push(Sql::list(row));
        }
        statement.push(sql!(end));
        statement.run(&mut *on).await?;
    }
    Ok(())
}

impl From<i64> for Param {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

/// By its bits. Only digests reach the sign.
impl From<u64> for Param {
    fn from(number: u64) -> Self {
        Self::Int(number.cast_signed())
    }
}

impl From<bool> for Param {
    fn from(flag: bool) -> Self {
        Self::Int(flag.into())
    }
}

impl From<&str> for Param {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Param {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}
