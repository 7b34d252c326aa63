use std::fmt;
use std::sync::Arc;
use std::sync::Mutex;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use retake::{Frame, Playback, Player, Schema};

use crate::address::Address;
use crate::error::{may_pass, of_request};
use crate::remote::{Joined, Remote};
use crate::{Client, Error, Result, lock};

/// How far behind the newest frame live play starts, so that a late block need not stop it.
const MARGIN: Duration = Duration::from_millis(250);

/// Live play that has fallen behind runs faster by one part in this many.
const HURRY: u32 = 10;

#[derive(Clone, Copy)]
enum Pace {
    /// The game has taken the controls, or the replay was finished from the start.
    Free,
    /// On its way to the newest frames.
    Joining,
    /// At the newest frames, but for this much time to make up.
    Following(Duration),
}

/// Plays a URL from a game loop. No call waits for the network.
///
/// A finished replay plays from its start, and a live one from its newest frames. It tries again
/// for as long as the server is away, and [`is_buffering`](Self::is_buffering) meanwhile. Live play
/// then runs a tenth faster until it has caught up, unless the game pauses, seeks or sets a speed.
pub struct Spectator {
    remote: Arc<Remote>,
    /// Locked only so that a spectator is `Sync`.
    joining: Mutex<Receiver<Joined>>,
    schema: Option<Schema>,
    playback: Option<Playback>,
    pace: Pace,
}

impl Client {
    /// Starts watching a replay, finished or live, through the game's schema. It does not wait.
    pub fn watch(&self, url: &str, schema: &Schema) -> Result<Spectator> {
        Spectator::start(self, url, Some(schema))
    }

    /// Like [`watch`](Self::watch), with the schema that the replay holds.
    pub fn watch_untyped(&self, url: &str) -> Result<Spectator> {
        Spectator::start(self, url, None)
    }
}

impl Spectator {
    fn start(client: &Client, url: &str, schema: Option<&Schema>) -> Result<Self> {
        let limits = client.limits.or(schema.map(|schema| *schema.limits())).unwrap_or_default();
        let remote = Remote::new(client.endpoint(Address::of_replay(url)?), client.cache_bytes);
        let joining = Mutex::new(remote.follow(limits)?);
        Ok(Self { remote, joining, schema: schema.cloned(), playback: None, pace: Pace::Free })
    }

    /// Takes in what has arrived, and does what [`Playback::advance`] does.
    ///
    /// If the server has refused for good, as for a deleted replay, that is the error once what
    /// had arrived has been played.
    pub fn advance(&mut self, elapsed: Duration) -> Result<()> {
        let joined = lock(&self.joining).try_recv();
        if let Ok(Joined { replay, early }) = joined {
            let typed = self.schema.as_ref().map(|schema| Player::new(&replay, schema));
            self.playback = Some(Playback::new(typed.unwrap_or_else(|| Player::untyped(&replay))));
            if early {
                self.pace = Pace::Joining;
            } else if self.is_live() {
                self.go_live()?;
            }
        }
        self.play(elapsed).map_err(of_request)?;
        self.trouble().filter(|error| !may_pass(error) && self.is_buffering()).map_or(Ok(()), Err)
    }

    fn play(&mut self, mut elapsed: Duration) -> Result<()> {
        let in_hand = self.behind();
        let Some(playback) = &mut self.playback else { return Ok(()) };
        let grown = playback.refresh()?;
        if !playback.is_playing() || playback.speed() != 1.0 {
            self.pace = Pace::Free;
        }
        if let Pace::Following(excess) = &mut self.pace {
            // What is still unplayed when more arrives was not needed as a reserve.
            if grown {
                *excess = in_hand.saturating_sub(MARGIN);
            }
            let extra = (elapsed / HURRY).min(*excess);
            elapsed = elapsed.saturating_add(extra);
            *excess -= extra;
        }
        playback.advance(elapsed)?;
        self.pace = match (self.pace, playback.frame()) {
            (Pace::Joining, Some(_)) if !playback.is_seeking() => Pace::Following(Duration::ZERO),
            (Pace::Following(_), Some(frame)) if frame.jumped() => Pace::Free,
            (pace, _) => pace,
        };
        Ok(())
    }

    /// What the last [`advance`](Self::advance) did. See [`Playback::frame`].
    pub fn frame(&self) -> Option<Frame<'_>> {
        self.playback.as_ref()?.frame()
    }

    /// The playback, once the replay's header has arrived.
    pub fn playback(&self) -> Option<&Playback> {
        self.playback.as_ref()
    }

    /// The playback, for its controls: pause, speed and seeks to any moment so far.
    ///
    /// A search for an event fails with an error that [would block](retake::Error::would_block)
    /// while what it reads is on its way.
    pub fn playback_mut(&mut self) -> Option<&mut Playback> {
        self.playback.as_mut()
    }

    /// Whether play waits for data.
    pub fn is_buffering(&self) -> bool {
        self.playback.as_ref().is_none_or(Playback::is_buffering)
    }

    /// Whether the replay is open, and more of it is to come.
    pub fn is_live(&self) -> bool {
        self.playback.as_ref().is_some_and(|playback| !playback.player().replay().is_complete())
    }

    /// Whether play has reached the end and no more is to come, or in reverse the start.
    pub fn is_at_end(&self) -> bool {
        let is_whole = !self.is_live() && !self.is_buffering();
        self.playback.as_ref().is_some_and(|it| it.is_at_end() && (it.speed() < 0.0 || is_whole))
    }

    /// How much has been released after the moment shown.
    pub fn behind(&self) -> Duration {
        let behind = |it: &Playback| it.player().replay().duration().saturating_sub(it.elapsed());
        self.playback.as_ref().map(behind).unwrap_or_default()
    }

    /// Jumps to the newest frames, and plays on at normal speed.
    pub fn go_live(&mut self) -> Result<()> {
        let Some(playback) = &mut self.playback else { return Ok(()) };
        let replay = playback.player().replay();
        if replay.frames() > 0 {
            playback.seek(replay.duration().saturating_sub(MARGIN)).map_err(of_request)?;
        }
        playback.play();
        self.pace = Pace::Joining;
        playback.set_speed(1.0)
    }

    /// Why nothing is getting through, if so.
    pub fn trouble(&self) -> Option<Error> {
        self.remote.trouble()
    }
}

impl fmt::Debug for Spectator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let player = self.playback.as_ref().map(Playback::player);
        f.debug_struct("Spectator").field("player", &player).finish_non_exhaustive()
    }
}
