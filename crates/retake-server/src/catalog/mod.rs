//! The index of the store, in SQLite or PostgreSQL. It holds nothing that the store cannot give again.

mod entry;
mod facts;
mod hidden;
mod search;
mod sql;
mod write;

use std::path::Path;
use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AnyPool, Executor, SqlStr};

pub(super) use self::entry::{BlockRow, Entry, Stage};
pub(super) use self::facts::{EventCounts, Facts};
pub(super) use self::hidden::Content;
pub(super) use self::search::Search;
use self::sql::sql;
use crate::error::{Result, caused_by};
use crate::{Error, ErrorKind};

/// Each runs once, in order, when a server starts. One that has been released is never edited.
const MIGRATIONS: [(&str, &str); 2] = [
    ("library", include_str!("../../migrations/0001_library.sql")),
    ("hidden data", include_str!("../../migrations/0002_hidden_data.sql")),
];

/// A time that does not come.
const NEVER: i64 = i64::MAX;

pub(super) struct Catalog {
    readers: AnyPool,
    /// A search may read the whole library, and must not keep uploads and viewers waiting.
    searchers: AnyPool,
    /// SQLite has one writer at a time, and a queue here is fairer than its lock.
    writers: AnyPool,
}

impl Catalog {
    /// With no `url`, it is a file in the store's `folder`.
    pub async fn open(url: Option<&str>, folder: Option<&Path>) -> Result<Self, Error> {
        sqlx::any::install_default_drivers();
        let opened = match (url.map(|url| (url, url.split_once(':'))), folder) {
            (Some((url, Some(("postgres" | "postgresql", _)))), _) => Self::postgres(url).await,
            (Some((_, Some(("sqlite", path)))), _) => {
                Self::sqlite(Path::new(path.strip_prefix("//").unwrap_or(path))).await
            }
            (None, Some(folder)) => Self::sqlite(&folder.join("catalog.sqlite")).await,
            _ => return Err(Error::invalid("expected a catalogue: postgres://… or sqlite:PATH")),
        };
        let blame = |e: sqlx::Error| caused_by(ErrorKind::Unavailable, e).at("the catalogue");
        let catalog = opened.map_err(blame)?;
        let migrations = MIGRATIONS.iter().zip(1..).map(|(&(name, text), version)| {
            Migration::new(
                version,
                name.into(),
                MigrationType::Simple,
                SqlStr::from_static(text),
                false,
            )
        });
        let migrator = Migrator::with_migrations(migrations.collect());
        migrator.run(&catalog.writers).await.map_err(|e| blame(e.into()))?;
        Ok(catalog)
    }

    async fn postgres(url: &str) -> sqlx::Result<Self> {
        // A pool would try in silence until its time-out, and then not say why.
        sqlx::Connection::close(<sqlx::AnyConnection as sqlx::Connection>::connect(url).await?)
            .await?;
        let lazy = |connections| pool(connections).connect_lazy(url);
        Ok(Self { readers: lazy(8)?, searchers: lazy(4)?, writers: lazy(8)? })
    }

    async fn sqlite(path: &Path) -> sqlx::Result<Self> {
        let escape = |byte: &u8| format!("%{byte:02X}");
        let path: String = path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
        let url = format!("sqlite:{path}?mode=rwc");
        let writers = pool(1).connect(&url).await?;
        writers.execute("PRAGMA journal_mode = WAL").await?;
        let lazy = |connections| pool(connections).connect_lazy(&url);
        Ok(Self { readers: lazy(4)?, searchers: lazy(4)?, writers })
    }

    /// Whether it answers.
    pub async fn check(&self) -> Result<()> {
        self.is_empty().await.map(drop)
    }

    pub async fn is_empty(&self) -> Result<bool> {
        Ok(sql!("SELECT id FROM replays LIMIT 1").rows(&self.readers).await?.is_empty())
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.searchers.close().await;
        self.writers.close().await;
    }
}

/// A broken connection fails one request, whose client tries again. That costs less than a ping
/// before each.
fn pool(connections: u32) -> AnyPoolOptions {
    let options = AnyPoolOptions::new().max_connections(connections).test_before_acquire(false);
    options.acquire_timeout(Duration::from_secs(10))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::access::Clearance;

    #[tokio::test]
    async fn searches_and_broadcasts_do_not_share_connections() {
        let folder = std::env::temp_dir().join(format!("retake-catalog-{}", std::process::id()));
        std::fs::create_dir_all(&folder).unwrap();
        let catalog = Catalog::open(None, Some(&folder)).await.unwrap();
        let search = Search::parse(Vec::new()).unwrap();
        assert!(catalog.find_events(&search, Clearance::Full, 0).await.is_ok());

        // As if slow searches held every connection that they may.
        catalog.searchers.close().await;
        assert!(catalog.find_events(&search, Clearance::Full, 0).await.is_err());
        assert!(catalog.find_replays(&search, Clearance::Full, 0).await.is_err());
        assert!(catalog.entry("cup").await.is_ok() && catalog.check().await.is_ok());
        catalog.close().await;
        std::fs::remove_dir_all(folder).unwrap();
    }
}
