//! The client's side of the handshake.

use std::time::Duration;

use retake::Migration;

use super::translation::Translation;
use super::{Client, ClientEvent};
use crate::predict::rounding::Rounding;
use crate::predict::tolerance::Tolerances;
use crate::wire::handshake::agreement;
use crate::wire::handshake::description::{self, Description, MAX_SCHEMA_BYTES};
use crate::wire::handshake::{Answer, MAX_HELLO_BYTES, SchemaPart, Welcome};
use crate::{DisconnectReason, Error, Result};

impl Client {
    pub(super) fn take_welcome(
        &mut self,
        body: &[u8],
        now: Duration,
    ) -> Result<(), DisconnectReason> {
        let welcome = Welcome::read(body)?;
        if !self.schema_text.is_empty() {
            return Err(Error::invalid("the welcome came before the end of the schema").into());
        }
        self.welcome = Some(welcome);
        let asked_at = self.answered_at.or(self.started_at).unwrap_or(now);
        self.clock.handshake_took(now.saturating_sub(asked_at));
        self.events.push_back(ClientEvent::Connected { owner: welcome.owner });
        Ok(())
    }

    /// Takes a part of the schema of a server of another build, and answers it.
    pub(super) fn take_schema_part(
        &mut self,
        body: &[u8],
        now: Duration,
    ) -> Result<(), DisconnectReason> {
        let SchemaPart { text, is_last } = SchemaPart::read(body)?;
        if self.compatibility().is_some() {
            return Err(Error::invalid("the server sent its schema twice").into());
        }
        if self.schema_text.len() + text.len() > MAX_SCHEMA_BYTES {
            let reason = format_args!("the server's schema is over {MAX_SCHEMA_BYTES} bytes");
            return Err(Error::invalid(reason).into());
        }
        self.schema_text.extend_from_slice(text);
        let answer = if is_last { self.adopt_schema()? } else { Answer::More }.write();
        if answer.len() > MAX_HELLO_BYTES {
            return Err(DisconnectReason::Incompatible(format!(
                "the schemas differ, and the client's events take {} bytes to describe, where up \
                 to {MAX_HELLO_BYTES} are allowed",
                answer.len()
            )));
        }
        self.stream_out.push(&answer);
        self.answered_at = Some(now);
        Ok(())
    }

    fn adopt_schema(&mut self) -> Result<Answer, DisconnectReason> {
        let ours = self.wire.schema();
        let servers = description::read_servers(&std::mem::take(&mut self.schema_text), ours)?;
        let migration = Migration::new(&servers, ours);
        agreement::check_schemas(&servers, ours, &migration)?;
        let events = servers.events().enumerate();
        let unreadable = events.filter(|(index, _)| migration.event_fault(*index).is_some());
        let unreadable = unreadable.map(|(_, event)| event.name.clone()).collect();
        self.prediction.tolerances =
            Tolerances::new(ours, &self.settings.tolerances, migration.compatibility())?;
        self.prediction.rounding = Some(Rounding::new(ours, &servers));
        self.translation = Translation::new(&servers, migration);
        Ok(Answer::Events { events: Description::of(ours).events, unreadable })
    }
}
