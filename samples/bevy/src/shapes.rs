use bevy::asset::RenderAssetUsages;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

const PIXELS: u32 = 128;

/// Round sprites, drawn at startup so that the games need no asset files.
#[derive(Resource)]
pub struct Shapes {
    disc: Handle<Image>,
    ring: Handle<Image>,
}

impl Shapes {
    /// A filled circle.
    pub fn disc(&self, radius: f32, color: Color) -> Sprite {
        sprite(&self.disc, radius, color)
    }

    /// The outline of a circle.
    pub fn ring(&self, radius: f32, color: Color) -> Sprite {
        sprite(&self.ring, radius, color)
    }
}

impl FromWorld for Shapes {
    fn from_world(world: &mut World) -> Self {
        let mut images = world.resource_mut::<Assets<Image>>();
        Self { disc: images.add(annulus(-1.0)), ring: images.add(annulus(0.82)) }
    }
}

fn sprite(image: &Handle<Image>, radius: f32, color: Color) -> Sprite {
    Sprite {
        image: image.clone(),
        color,
        custom_size: Some(Vec2::splat(radius * 2.0)),
        ..default()
    }
}

/// White from this share of the radius to the edge.
fn annulus(inner: f32) -> Image {
    let radius = PIXELS as f32 / 2.0;
    let pixel = |index: u32| {
        let distance =
            (UVec2::new(index % PIXELS, index / PIXELS).as_vec2() + 0.5 - radius).length();
        let depth = (radius - distance).min(distance - inner * radius);
        [255, 255, 255, ((depth / 2.0).clamp(0.0, 1.0) * 255.0) as u8]
    };
    Image::new(
        Extent3d { width: PIXELS, height: PIXELS, depth_or_array_layers: 1 },
        TextureDimension::D2,
        (0..PIXELS * PIXELS).flat_map(pixel).collect(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    )
}
