//! Opens the released part of a replay for the browser viewer's routes.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use retake::Replay;
use retake::stream::protocol::Code;
use retake_viewer::embed::Opened;

use super::app::App;
use super::extract::Readable;
use crate::error::{Failure, Result};

pub(super) struct Open(Opened);

impl FromRequestParts<App> for Open {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let Readable(id, clearance) = Readable::from_request_parts(parts, app).await?;
        let entry = app.library.released(&id, clearance).await?;
        let unreleased = || Failure::new(Code::NotReleased, "none of the replay is released yet");
        let last = entry.last.ok_or_else(unreleased)?;
        let key = (id, last.end);
        let open = async {
            // If it has been packed this moment there is no outline, and a scan does as well.
            let checkpoint = match last.complete {
                true => None,
                false => app.library.store.block(&key.0, last.checkpoint).await?,
            };
            let builder = Replay::builder().limits(app.library.settings.limits);
            let reader = app.library.reader(entry);
            let open = move || match checkpoint {
                Some(block) => Ok(builder.from_outline(&block.outline, reader)?),
                None => Ok(builder.from_reader(reader)?),
            };
            app.library.decode(open).await
        };
        let replay = app.opened.get_or_insert_async(&key, open).await?;
        Ok(Self(Opened { identity: key.0.into(), replay }))
    }
}

impl From<Open> for Opened {
    fn from(open: Open) -> Self {
        open.0
    }
}
