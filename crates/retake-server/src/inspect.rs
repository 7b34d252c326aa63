//! Looks for hidden data in what was stored before servers did that on the way in.
//!
//! That may be a whole library, so it runs beside the upkeep, one replay at a time.

use std::sync::Arc;

use retake::stream::UploadValidator;
use retake::stream::protocol::Code;

use crate::catalog::Entry;
use crate::clock::millis;
use crate::error::{Failure, Result};
use crate::library::Library;
use crate::upkeep::{CLAIM, INTERVAL};

impl Library {
    pub async fn keep_inspecting(self: Arc<Self>) {
        loop {
            // Each failure is logged where it happens.
            _ = self.inspect_backlog().await;
            if tokio::time::timeout(INTERVAL, self.stopped()).await.is_ok() {
                return;
            }
        }
    }

    /// One round. A replay that fails stays closed, and the last failure is returned.
    pub async fn inspect_backlog(self: &Arc<Self>) -> Result<()> {
        let _turn = self.inspecting.lock().await;
        let report = |replay: Option<&str>, failure: &Failure| {
            self.metrics.upkeep_failures.inc();
            tracing::error!(replay, %failure, "inspecting for hidden data failed");
        };
        // Fixed for the round, so that a replay which fails is not taken twice in it.
        let start = self.now();
        let mut outcome = Ok(());
        while !*self.stopping.borrow() {
            let claimed = self.catalog.claim_inspection(start, self.now() + millis(CLAIM)).await;
            let Some((id, backlog)) = claimed.inspect_err(|it| report(None, it))? else { break };
            if let Err(failure) = self.inspect(&id, backlog).await {
                report(Some(&id), &failure);
                outcome = Err(failure);
            }
        }
        outcome
    }

    async fn inspect(self: &Arc<Self>, id: &str, backlog: i64) -> Result<()> {
        let Some(entry) = self.catalog.entry(id).await? else { return Ok(()) };
        let is_hidden = self.has_hidden_data(entry).await?;
        self.catalog.end_inspection(id, backlog, is_hidden).await
    }

    async fn has_hidden_data(self: &Arc<Self>, entry: Entry) -> Result<bool> {
        let length = entry.bytes();
        let limits = self.settings.limits;
        let mut reader = self.reader(entry);
        let stopping = self.stopping.subscribe();
        let work = move || {
            let mut validator = UploadValidator::start(&reader.part_at(0)?, limits)?;
            while validator.bytes() < length && !validator.has_hidden_data() {
                let part = reader.part_at(validator.bytes())?;
                if part.is_empty() {
                    return Err(Failure::new(Code::InvalidReplay, "a record is cut short"));
                }
                if *stopping.borrow() {
                    return Err(Failure::new(Code::Unavailable, "the server is stopping"));
                }
                validator = validator.take(&part)?;
            }
            Ok(validator.has_hidden_data())
        };
        self.decode(work).await
    }
}
