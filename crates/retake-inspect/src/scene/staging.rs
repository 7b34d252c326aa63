use retake::{Meta, Replay};
use serde_json::json;

use super::roles::Roles;
use super::space::Space;
use super::style::Styles;

/// How a replay asks to be drawn.
pub(crate) struct Staging<'a> {
    pub(super) roles: Roles<'a>,
    pub(super) space: Space,
    pub(super) styles: Styles<'a>,
}

impl<'a> Staging<'a> {
    pub fn of(replay: &'a Replay) -> Self {
        let view = replay.meta().get(Meta::VIEW).unwrap_or(&serde_json::Value::Null);
        let roles = Roles::of(replay.schema());
        Self { space: Space::new(view, roles.is_flat()), styles: Styles::new(view), roles }
    }

    /// What the page needs before it draws, or null if nothing has a position.
    pub fn describe(&self) -> Option<serde_json::Value> {
        self.roles.has_positions().then(|| {
            json!({
                "flat": self.roles.is_flat(),
                "axes": self.space.axes(),
                "forward": self.space.point(self.space.forward()),
                "teams": self.styles.teams(),
                "markings": self.styles.markings(&self.space),
            })
        })
    }
}
