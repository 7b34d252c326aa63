//! Taking control: a live world from a moment of a replay.

use std::fmt;

use super::player::Player;
use super::reader::Reader;
use crate::error::{OneLine, shorten};
use crate::meta::omissions::Omissions;
use crate::world::ids::UsedIds;
use crate::{Entity, Error, ErrorKind, Frame, Note, Result, World};

/// A way in which a player's world may differ from the one that the game had.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum MissingState {
    /// The replay was recorded or clipped through a [`Filter`](crate::Filter).
    Filtered,
    /// It was recorded at a [reduced rate](crate::RecorderBuilder::rate).
    ReducedRate,
    /// It holds what a client was sent.
    Client,
    /// It names an omission that this version does not know.
    Unknown(String),
    /// Fields of this entity, and perhaps of others, are [withheld](crate::Row::withheld).
    Withheld(Entity),
    /// This entity, and perhaps others, was [not sampled](Frame::stale) at this tick.
    Stale(Entity),
    /// It is too old to say how it was made, and entities enter or leave its view.
    PartialView,
    /// The player's schema drops, rounds or makes up some of the state.
    Schema(Note),
    /// It has this tick rate and the player's schema has another, so timers would run out wrongly.
    TickRate(f64),
}

impl Player {
    /// Gives a live world that goes on from the current frame. The player is left as it is.
    ///
    /// The world has the frame's entities and gone keys, and spawns no id that the match had used.
    /// Its [last frame](World::frame) has this tick and time, no events, and counts as a
    /// [jump](Frame::jumped). [`World::end_tick`] ends the tick after it.
    ///
    /// If the replay lacks any of the game's state, that is a
    /// [`MissingState`](ErrorKind::MissingState) error that names each cause.
    ///
    /// ```
    /// # use retake::{Player, Recorder, Replay, Schema, World};
    /// # let schema = Schema::builder().build()?;
    /// # let (mut world, mut recorder) = (World::new(&schema), Recorder::new(Vec::new(), &schema)?);
    /// # (0..100).try_for_each(|_| recorder.record(world.end_tick()))?;
    /// # let replay = Replay::from_bytes(recorder.finish()?)?;
    /// let mut player = Player::new(&replay, &schema);
    /// player.seek_tick(60)?;
    /// let mut world = player.take_control()?;
    /// assert_eq!(world.end_tick().tick(), 61);
    /// # Ok::<(), retake::Error>(())
    /// ```
    pub fn take_control(&self) -> Result<World> {
        self.take_control_accepting(|_| false)
    }

    /// Like [`take_control`](Self::take_control), but goes on without the state that is `accepted`.
    ///
    /// It is asked about each thing that is missing, so it can also collect them.
    pub fn take_control_accepting(
        &self,
        mut accepted: impl FnMut(&MissingState) -> bool,
    ) -> Result<World> {
        let frame = self.world.frame().ok_or_else(|| {
            Error::invalid("the player is at no frame: step or seek before taking control")
        })?;
        let mut refused = self.missing_state(frame)?;
        refused.retain(|missing| !accepted(missing));
        if !refused.is_empty() {
            let causes: Vec<_> = refused.iter().map(MissingState::to_string).collect();
            let reason = format!("the replay lacks state to go on from: {}", causes.join("; "));
            let error = Error::new(ErrorKind::MissingState, reason);
            return Err(self.replay().blame(error.at(format_args!("tick {}", frame.tick()))));
        }
        let mut world = World::new(self.world.schema());
        world.copy_from(&self.world)?;
        // From here on it is the game itself, whatever it started without.
        world.omissions = Omissions::default();
        world.finish_tick(frame.moment().stamp, true);
        Ok(world)
    }

    fn missing_state(&self, frame: Frame<'_>) -> Result<Vec<MissingState>> {
        let mut missing: Vec<_> = self.world.omissions.words().map(MissingState::of_word).collect();
        if missing.is_empty() {
            missing.extend(self.signs_of_omission(frame)?);
        }
        let tick_rate = self.replay().schema().tick_rate();
        if tick_rate != self.world.schema().tick_rate() {
            missing.push(MissingState::TickRate(tick_rate));
        }
        let is_in_use = |component: &str| self.world.iter_named(component).next().is_some();
        missing.extend(self.migration.state_losses(is_in_use).cloned().map(MissingState::Schema));
        Ok(missing)
    }

    /// What can be told of a replay that names no omissions, as those of the first release never do.
    fn signs_of_omission(&self, frame: Frame<'_>) -> Result<Vec<MissingState>> {
        let mut entities = self.world.entities().map(|info| info.id);
        let withheld =
            entities.find(|&entity| self.world.rows(entity).any(|row| row.withheld().is_some()));
        let mut signs = Vec::from_iter(withheld.map(MissingState::Withheld));
        signs.extend(frame.stale().first().copied().map(MissingState::Stale));
        // A recorder that notes the used ids would also have named its omissions.
        let is_old = frame.moment().used_ids == UsedIds::UNKNOWN;
        if is_old && self.starts_with_partial_view()? {
            signs.push(MissingState::PartialView);
        }
        Ok(signs)
    }

    /// Whether an entity enters or leaves the view in the first segment, which bounds the cost.
    fn starts_with_partial_view(&self) -> Result<bool> {
        let second = self.replay().index().segments.start(1);
        let mut reader = Reader::new(self.replay());
        while reader.at.zip(second).is_none_or(|(at, second)| at.tick < second.tick) {
            match reader.advance() {
                Ok(true) if reader.current.delta.by_view().is_empty() => {}
                Ok(found) => return Ok(found),
                Err(error) if error.kind() == ErrorKind::Damaged => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }
}

impl MissingState {
    fn of_word(word: &str) -> Self {
        match word {
            Omissions::FILTER => Self::Filtered,
            Omissions::RATE => Self::ReducedRate,
            Omissions::CLIENT => Self::Client,
            _ => Self::Unknown(word.to_owned()),
        }
    }
}

impl fmt::Display for MissingState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Filtered => write!(f, "it was filtered"),
            Self::ReducedRate => write!(f, "it was recorded at a reduced rate"),
            Self::Client => write!(f, "it holds only what a client was sent"),
            Self::Unknown(word) => write!(f, "it names the omission `{}`", OneLine(&shorten(word))),
            Self::Withheld(entity) => write!(f, "fields of entity {entity} are withheld"),
            Self::Stale(entity) => write!(f, "entity {entity} was not sampled at this tick"),
            Self::PartialView => write!(f, "entities enter and leave its view, as a client's do"),
            Self::Schema(note) => write!(f, "the schema differs ({note})"),
            Self::TickRate(rate) => write!(f, "its tick rate, {rate}, is not the schema's"),
        }
    }
}
