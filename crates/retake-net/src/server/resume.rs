//! Going on with a match that another server began.

use std::time::Duration;

use retake::World;

use super::Server;
use crate::{Error, Result, Viewpoint};

impl Server {
    /// Has a new server go on from a world's last frame, as [`retake::Player::take_control`] gives it.
    ///
    /// The next [`turns`](Self::turns) are for the tick after that frame, so timers run on and no
    /// predicted id comes twice. The players and their view targets are those of the world's
    /// [`Viewpoint`]s, if it has any. A replay holds no teams or policies, so set those again.
    pub fn resume(&mut self, world: &World, now: Duration) -> Result<()> {
        if self.next_tick() > 0 {
            return Err(Error::invalid("only a server that has sent no frame can resume a match"));
        }
        let frame = world.frame().ok_or_else(|| {
            Error::invalid("the world has changed since its last tick ended, or has ended none")
        })?;
        if world.schema().has_component::<Viewpoint>() {
            for (entity, viewpoint) in world.iter::<Viewpoint>() {
                self.viewpoints.insert(viewpoint.owner, entity);
                self.history.viewpoints.insert(entity, viewpoint.owner);
                self.attendance.players.insert(viewpoint.owner);
                self.set_view_target(viewpoint.owner, viewpoint.target);
            }
        }
        self.update(frame, now)
    }
}
