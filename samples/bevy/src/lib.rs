//! What the arena and the puppets share: a window, plain shapes, and the controls of a replay.

mod label;
mod shapes;
mod theatre;

use bevy::prelude::*;

pub use label::label;
pub use shapes::Shapes;
pub use theatre::Theatre;

/// Opens a window with this title, and adds [`Shapes`] and the [`Theatre`].
pub fn window(title: &'static str) -> impl Plugin {
    move |app: &mut App| {
        let window = Window { title: title.into(), resolution: (1100, 720).into(), ..default() };
        let window = WindowPlugin { primary_window: Some(window), ..default() };
        app.add_plugins((DefaultPlugins.set(window), theatre::plugin)).init_resource::<Shapes>();
    }
}

/// Where the cursor points in the world, if it is over the window.
pub fn cursor(window: &Window, (camera, at): (&Camera, &GlobalTransform)) -> Option<Vec2> {
    camera.viewport_to_world_2d(at, window.cursor_position()?).ok()
}

/// -1, 0 or 1, from two keys.
pub fn axis(keys: &ButtonInput<KeyCode>, less: KeyCode, more: KeyCode) -> f32 {
    f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))
}
