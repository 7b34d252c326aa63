//! Which replays hold hidden data, and which have yet to be inspected for it.

use sqlx::Row;
use sqlx::any::AnyRow;

use super::sql::{Sql, sql};
use super::{Catalog, NEVER};
use crate::access::Clearance;
use crate::error::Result;

/// What the released part of a replay holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Public,
    Hidden,
    /// It has blocks that were stored by a server which did not look.
    Uninspected,
}

impl Content {
    /// From a row of `replays`, at `now`.
    pub(super) fn read(row: &AnyRow, now: i64) -> Result<Self> {
        let get = |name| row.try_get::<i64, _>(name);
        let hidden_at = get("hidden_at")?;
        Ok(if hidden_at != NEVER && hidden_at <= now {
            Self::Hidden
        } else if get("inspected_blocks")? < get("blocks")? {
            Self::Uninspected
        } else {
            Self::Public
        })
    }
}

/// Narrows a condition on the replay `r` to those that a reader may have at `now`.
///
/// It belongs in the statement that reads the data, as a hidden block may arrive between two.
pub(super) fn and_readable(clearance: Clearance, now: i64) -> Sql {
    match clearance {
        Clearance::Public | Clearance::Guest => {
            sql!("AND r.inspected_blocks >= r.blocks AND r.hidden_at > ?", now)
        }
        Clearance::Full => Sql::default(),
    }
}

impl Catalog {
    /// Takes the newest replay that needs inspecting, `until` some time. Returns its id, and how
    /// many of its blocks need it.
    pub async fn claim_inspection(&self, now: i64, until: i64) -> Result<Option<(String, i64)>> {
        loop {
            let next = sql!(
                "SELECT id, blocks - inspected_blocks FROM replays
                 WHERE inspected_blocks < blocks AND inspecting_until <= ? AND stage <> 'deleted'
                 ORDER BY created_at DESC LIMIT 1",
                now,
            );
            let Some(row) = next.rows(&self.readers).await?.pop() else { return Ok(None) };
            let id: String = row.try_get(0)?;
            let claim = sql!(
                "UPDATE replays SET inspecting_until = ? WHERE id = ? AND inspecting_until <= ?",
                until,
                &*id,
                now,
            );
            if claim.run(&self.writers).await? > 0 {
                return Ok(Some((id, row.try_get(1)?)));
            }
        }
    }

    /// Enters what an inspection found, unless more than its `backlog` of blocks need one by now.
    pub async fn end_inspection(&self, id: &str, backlog: i64, is_hidden: bool) -> Result<()> {
        let end = match is_hidden {
            true => {
                sql!("UPDATE replays SET inspected_blocks = blocks, hidden_at = 0 WHERE id = ?", id)
            }
            false => sql!(
                "UPDATE replays SET inspected_blocks = blocks, inspecting_until = 0
                 WHERE id = ? AND blocks - inspected_blocks = ?",
                id,
                backlog,
            ),
        };
        end.run(&self.writers).await.map(drop)
    }
}
