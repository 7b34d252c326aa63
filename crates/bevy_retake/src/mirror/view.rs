use std::time::Duration;

use retake::{ComponentHandle, OwnedRow, Playback, Replicate, Row, Value, World};

use crate::Id;

/// Where a mirror reads values from.
#[derive(Clone, Copy)]
pub(crate) enum View<'a> {
    Live(&'a World),
    Playback(&'a Playback),
    #[cfg(feature = "net")]
    Client {
        client: &'a retake_net::Client,
        predicts: bool,
    },
}

/// A component as it is to be shown.
pub(crate) enum Sample {
    Row(OwnedRow),
    /// From a world whose schema is not the app's, so that only names match.
    Named(Value),
}

impl Sample {
    pub fn into_value(self) -> Value {
        match self {
            Self::Row(row) => row.row().to_value(),
            Self::Named(fields) => fields,
        }
    }
}

impl<'a> View<'a> {
    /// The entities to show, and their values at a whole tick.
    pub fn world(self) -> &'a World {
        match self {
            Self::Live(world) => world,
            Self::Playback(playback) => playback.world(),
            #[cfg(feature = "net")]
            Self::Client { client, predicts: true } => client.predicted(),
            #[cfg(feature = "net")]
            Self::Client { client, .. } => client.world(),
        }
    }

    /// The time that is shown, which running timers are brought up to.
    pub fn time(self) -> Duration {
        match self {
            Self::Live(_) => Duration::ZERO,
            Self::Playback(playback) => {
                playback.player().replay().start_time() + playback.elapsed()
            }
            #[cfg(feature = "net")]
            Self::Client { client, .. } => self.duration_of(client.view_tick().unwrap_or_default()),
        }
    }

    pub fn timestep(self) -> Duration {
        self.duration_of(1.0)
    }

    fn duration_of(self, ticks: f64) -> Duration {
        Duration::try_from_secs_f64(ticks / self.world().schema().tick_rate()).unwrap_or_default()
    }

    /// `is_predicted` says whether a client's own systems may have predicted it.
    pub fn sample(self, id: Id, component: &ComponentHandle, is_predicted: bool) -> Option<Sample> {
        let name = &component.definition().name;
        let by_name = || self.value(id, name, is_predicted).map(Sample::Named);
        let sampled = match self {
            #[cfg(feature = "net")]
            Self::Client { client, .. } if is_predicted && self.predicts(id) => {
                let smoothed = || client.smoothed_row(id, name);
                self.world().row_of(id, component).map(|row| row.and_then(|_| smoothed()))
            }
            Self::Live(world) => world.row_of(id, component).map(|row| row.map(Row::to_owned_row)),
            Self::Playback(playback) => playback.sample_row(id, component),
            #[cfg(feature = "net")]
            Self::Client { client, .. } => self.sample_on_client(client, id, component),
        };
        sampled.map_or_else(|_| by_name(), |row| row.map(Sample::Row))
    }

    /// A predicted spawn has no past to blend with, and is shown as it is.
    #[cfg(feature = "net")]
    fn sample_on_client(
        self,
        client: &retake_net::Client,
        id: Id,
        component: &ComponentHandle,
    ) -> retake::Result<Option<OwnedRow>> {
        let Some(row) = self.world().row_of(id, component)? else { return Ok(None) };
        let blended = client.sample_row(id, component)?;
        Ok(Some(blended.unwrap_or_else(|| row.to_owned_row())))
    }

    /// `is_synced` says whether a client may have predicted it.
    pub fn value(self, id: Id, component: &str, is_synced: bool) -> Option<Value> {
        let row = self.world().row(id, component)?;
        let blended = match self {
            _ if is_synced && self.predicts(id) => None,
            Self::Live(_) => None,
            Self::Playback(playback) => playback.sample_value(id, component),
            #[cfg(feature = "net")]
            Self::Client { client, .. } => client.sample_value(id, component),
        };
        Some(blended.unwrap_or_else(|| row.to_value()))
    }

    pub fn typed<T: Replicate>(self, id: Id) -> Option<T> {
        match self {
            _ if self.predicts(id) => self.world().get(id),
            Self::Live(world) => world.get(id),
            Self::Playback(playback) => playback.sample(id),
            #[cfg(feature = "net")]
            Self::Client { client, .. } => {
                self.world().get(id).map(|it| client.sample(id).unwrap_or(it))
            }
        }
    }

    fn predicts(self, id: Id) -> bool {
        match (self, id) {
            #[cfg(feature = "net")]
            (Self::Client { client, predicts: true }, id) => client.is_predicted(id),
            _ => false,
        }
    }

    /// Whether an entity that lacks this component truly had none. An old replay cannot say.
    pub fn knows(self, component: &str) -> bool {
        match self {
            Self::Playback(playback) => {
                playback.player().replay().schema().components().any(|it| it.name == component)
            }
            _ => true,
        }
    }
}
