//! Text on the screen.

use bevy::prelude::*;

/// Empty text at a place on the screen.
pub fn label(size: f32, place: Node) -> impl Bundle {
    let node = Node { position_type: PositionType::Absolute, ..place };
    (Text::default(), TextFont::from_font_size(size), node)
}
