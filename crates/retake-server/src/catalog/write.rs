//! Changes to the catalogue. Each is safe to repeat, and for two servers to try at once.

use sqlx::AnyConnection;

use super::sql::{insert, sql};
use super::{BlockRow, Catalog, Facts, NEVER, Stage};
use crate::error::Result;
use crate::store::Times;

impl Catalog {
    /// Adds a replay's next block. False if that is not the one that it waits for.
    pub async fn add_block(
        &self,
        id: &str,
        delay: i64,
        block: &BlockRow,
        facts: Facts,
        now: i64,
    ) -> Result<bool> {
        let (stage, active_at) = match block.complete {
            true => (Stage::Ended, block.received_at + delay),
            false => (Stage::Recording, now),
        };
        let mut transaction = self.writers.begin().await?;
        let step = match block.number {
            0 => sql!(
                "INSERT INTO replays VALUES (?, ?, ?, ?, 1, ?, 0, ?, 1, 0) ON CONFLICT DO NOTHING",
                id,
                block.received_at,
                delay,
                stage.name(),
                active_at,
                NEVER,
            ),
            number => {
                sql!(
                "UPDATE replays SET blocks = blocks + 1, inspected_blocks = inspected_blocks + 1,
                     stage = ?, active_at = ?, claimed_until = 0
                 WHERE id = ? AND blocks = ? AND stage = 'recording'",
                stage.name(), active_at, id, number,
            )
            }
        };
        if step.run(&mut *transaction).await? == 0 {
            transaction.rollback().await?;
            return Ok(false);
        }
        add_rows(&mut transaction, id, block, facts).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// Enters a whole replay, in place of whatever is known of it.
    pub async fn restore(
        &self,
        id: &str,
        times: Times,
        whole: &BlockRow,
        facts: Facts,
    ) -> Result<()> {
        let mut transaction = self.writers.begin().await?;
        remove_rows(&mut transaction, id).await?;
        let entry = sql!(
            "INSERT INTO replays VALUES (?, ?, ?, 'settled', 1, ?, 0, ?, 1, 0)",
            id,
            times.created_at,
            times.delay,
            times.ended_at,
            NEVER,
        );
        entry.run(&mut *transaction).await?;
        add_rows(&mut transaction, id, whole, facts).await?;
        Ok(transaction.commit().await?)
    }

    /// Notes that the uploader is still there.
    pub async fn touch(&self, id: &str, now: i64) -> Result<()> {
        let touch =
            sql!("UPDATE replays SET active_at = ? WHERE id = ? AND stage = 'recording'", now, id);
        touch.run(&self.writers).await.map(drop)
    }

    /// Asks other servers to leave a replay alone `until` some time. False if one has asked first.
    pub async fn claim(&self, id: &str, stage: Stage, now: i64, until: i64) -> Result<bool> {
        let claim = sql!(
            "UPDATE replays SET claimed_until = ? WHERE id = ? AND stage = ? AND claimed_until <= ?",
            until,
            id,
            stage.name(),
            now,
        );
        Ok(claim.run(&self.writers).await? > 0)
    }

    /// Moves a replay on, if it is at the stage `from`.
    pub async fn advance(&self, id: &str, from: Stage, to: Stage) -> Result<bool> {
        let step = sql!(
            "UPDATE replays SET stage = ?, claimed_until = 0 WHERE id = ? AND stage = ?",
            to.name(),
            id,
            from.name(),
        );
        Ok(step.run(&self.writers).await? > 0)
    }

    /// Drops all that only a broadcast needed.
    pub async fn settle(&self, id: &str) -> Result<()> {
        let mut transaction = self.writers.begin().await?;
        let step = sql!(
            "UPDATE replays SET stage = 'settled', claimed_until = 0 WHERE id = ? AND stage = 'packed'",
            id,
        );
        if step.run(&mut *transaction).await? > 0 {
            for statement in [
                sql!("DELETE FROM blocks WHERE replay = ? AND complete = 0", id),
                sql!("DELETE FROM meta WHERE replay = ? AND replaced_at < ?", id, NEVER),
                sql!("DELETE FROM terms WHERE replay = ? AND replaced_at < ?", id, NEVER),
            ] {
                statement.run(&mut *transaction).await?;
            }
        }
        Ok(transaction.commit().await?)
    }

    /// Hides a replay until its objects are gone.
    pub async fn hide(&self, id: &str) -> Result<()> {
        let hide = sql!("UPDATE replays SET stage = 'deleted', claimed_until = 0 WHERE id = ?", id);
        hide.run(&self.writers).await.map(drop)
    }

    pub async fn forget(&self, id: &str) -> Result<()> {
        let mut transaction = self.writers.begin().await?;
        remove_rows(&mut transaction, id).await?;
        Ok(transaction.commit().await?)
    }
}

async fn add_rows(on: &mut AnyConnection, id: &str, block: &BlockRow, facts: Facts) -> Result<()> {
    let at = block.released_at;
    let row = sql!(
        "INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        id,
        block.number,
        block.received_at,
        at,
        block.start,
        block.end,
        block.digest,
        block.checkpoint,
        block.frames,
        block.first_tick,
        block.last_tick,
        block.micros,
        block.complete,
        block.cut_short,
    );
    row.run(&mut *on).await?;
    if facts.has_hidden_data {
        let hide =
            sql!("UPDATE replays SET hidden_at = ? WHERE id = ? AND hidden_at > ?", at, id, at);
        hide.run(&mut *on).await?;
    }

    let mut meta = Vec::new();
    let mut terms = Vec::new();
    let mut events = Vec::new();
    for fact in facts.meta {
        let name = fact.name.as_str();
        for replace in [
            "UPDATE meta SET replaced_at = ? WHERE replay = ? AND replaced_at = ? AND name = ?",
            "UPDATE terms SET replaced_at = ? WHERE replay = ? AND replaced_at = ? AND name = ?",
        ] {
            if block.number > 0 {
                sql!(replace, at, id, NEVER, name).run(&mut *on).await?;
            }
        }
        for (path, term) in fact.terms {
            terms.push(vec![
                id.into(),
                name.into(),
                path.into(),
                term.into(),
                at.into(),
                NEVER.into(),
            ]);
        }
        meta.push(vec![id.into(), name.into(), fact.json.into(), at.into(), NEVER.into()]);
    }
    for it in facts.events {
        let place = [id.into(), it.ordinal.into(), block.number.into(), at.into()];
        events
            .push(place.into_iter().chain([it.name, it.terms, it.json].map(Into::into)).collect());
    }
    insert(on, "INSERT INTO meta VALUES", meta).await?;
    insert(on, "INSERT INTO terms VALUES", terms).await?;
    insert(on, "INSERT INTO events VALUES", events).await
}

async fn remove_rows(on: &mut AnyConnection, id: &str) -> Result<()> {
    // The replay's own row is first: its lock keeps out a block that is being added.
    for statement in [
        "DELETE FROM replays WHERE id = ?",
        "DELETE FROM blocks WHERE replay = ?",
        "DELETE FROM meta WHERE replay = ?",
        "DELETE FROM terms WHERE replay = ?",
        "DELETE FROM events WHERE replay = ?",
    ] {
        sql!(statement, id).run(&mut *on).await?;
    }
    Ok(())
}
