//! Reads what the server sends, which is in the schema of the server's build.

use std::sync::Arc;

use retake::{Compatibility, EntitySnapshot, Event, Migration, Schema};

use crate::DisconnectReason;
use crate::wire::calls::Call;
use crate::wire::handshake::agreement;
use crate::wire::numbering::Wire;

pub(super) struct Translation {
    pub wire: Wire,
    migration: Option<Migration>,
}

impl Translation {
    /// For a server whose schema is the same.
    pub fn none(schema: &Schema) -> Self {
        Self { wire: Wire::new(schema), migration: None }
    }

    pub fn new(servers: &Schema, migration: Migration) -> Self {
        Self { wire: Wire::new(servers), migration: Some(migration) }
    }

    pub fn compatibility(&self) -> Option<&Compatibility> {
        self.migration.as_ref().map(Migration::compatibility)
    }

    pub fn entity(&mut self, state: Arc<EntitySnapshot>) -> Arc<EntitySnapshot> {
        match &mut self.migration {
            Some(migration) => Arc::new(migration.read_entity(&state)),
            None => state,
        }
    }

    /// A call, unless this build has no such event. It fails if it has one that it cannot convert.
    pub fn call(&mut self, call: Call) -> Result<Option<Call>, DisconnectReason> {
        let Some(migration) = &mut self.migration else { return Ok(Some(call)) };
        if let Some(fault) = migration.event_fault(call.event.row().index()) {
            return Err(agreement::unreadable("client", fault));
        }
        let described = call.described.iter().map(|info| migration.read_info(info)).collect();
        Ok(migration.read_event(&call.event).map(|event| Call { event, described }))
    }

    /// Another player's input, as far as it can be read. It only serves as a guess.
    pub fn input(&mut self, input: Event) -> Option<Event> {
        match &mut self.migration {
            Some(migration) => migration.read_event(&input),
            None => Some(input),
        }
    }
}
