//! Apples fall, and the basket catches them until five are lost.

use bevy::prelude::*;

pub const LIVES: u32 = 5;

const SIZE: f32 = 64.0;
const EDGE: f32 = 340.0;
const GROUND: f32 = -250.0;
const APPLE_FRAMES: usize = 4;
const BASKET_FRAME: usize = 4;

pub fn plugin(app: &mut App) {
    let play = (steer, grow_apples, fall, spin, land).chain();
    app.insert_resource(Growth(Timer::from_seconds(0.9, TimerMode::Repeating)))
        .init_resource::<Sheet>()
        .add_systems(OnEnter(GameState::Playing), start_round)
        .add_systems(Update, play.run_if(in_state(GameState::Playing)));
}

#[derive(States, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum GameState {
    #[default]
    Playing,
    Over,
}

#[derive(Resource, Reflect, Default)]
pub struct Score {
    pub caught: u32,
    pub lost: u32,
}

#[derive(Resource)]
struct Growth(Timer);

#[derive(Resource)]
struct Sheet {
    image: Handle<Image>,
    layout: Handle<TextureAtlasLayout>,
}

#[derive(Component)]
struct Basket;

#[derive(Component)]
struct Apple {
    speed: f32,
    spin: Timer,
}

impl FromWorld for Sheet {
    fn from_world(world: &mut World) -> Self {
        let layout = TextureAtlasLayout::from_grid(UVec2::splat(16), 5, 1, None, None);
        Self { image: world.load_asset("orchard.png"), layout: world.add_asset(layout) }
    }
}

impl Sheet {
    fn sprite(&self, index: usize, size: f32) -> Sprite {
        let atlas = TextureAtlas { layout: self.layout.clone(), index };
        let sprite = Sprite::from_atlas_image(self.image.clone(), atlas);
        Sprite { custom_size: Some(Vec2::splat(size)), ..sprite }
    }
}

pub fn restart(state: Res<State<GameState>>, mut next: ResMut<NextState<GameState>>) {
    if *state == GameState::Over {
        next.set(GameState::Playing);
    }
}

fn start_round(sheet: Res<Sheet>, mut score: ResMut<Score>, mut commands: Commands) {
    *score = Score::default();
    commands.spawn((
        Basket,
        sheet.sprite(BASKET_FRAME, 2.0 * SIZE),
        Transform::from_xyz(0.0, GROUND + 20.0, 1.0),
        DespawnOnExit(GameState::Playing),
    ));
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut basket: Single<&mut Transform, With<Basket>>,
) {
    let way =
        f32::from(keys.pressed(KeyCode::ArrowRight)) - f32::from(keys.pressed(KeyCode::ArrowLeft));
    let x = basket.translation.x + way * 450.0 * time.delta_secs();
    basket.translation.x = x.clamp(-EDGE, EDGE);
}

fn grow_apples(
    time: Res<Time>,
    sheet: Res<Sheet>,
    mut growth: ResMut<Growth>,
    mut commands: Commands,
) {
    if growth.0.tick(time.delta()).just_finished() {
        commands.spawn((
            Apple { speed: 60.0, spin: Timer::from_seconds(0.15, TimerMode::Repeating) },
            sheet.sprite(0, SIZE),
            Transform::from_xyz((2.0 * fastrand::f32() - 1.0) * EDGE, 330.0, 0.0),
            DespawnOnExit(GameState::Playing),
        ));
    }
}

fn fall(time: Res<Time>, mut apples: Query<(&mut Apple, &mut Transform)>) {
    for (mut apple, mut transform) in &mut apples {
        apple.speed += 70.0 * time.delta_secs();
        transform.translation.y -= apple.speed * time.delta_secs();
    }
}

fn spin(time: Res<Time>, mut apples: Query<(&mut Apple, &mut Sprite)>) {
    for (mut apple, mut sprite) in &mut apples {
        if apple.spin.tick(time.delta()).just_finished()
            && let Some(atlas) = &mut sprite.texture_atlas
        {
            atlas.index = (atlas.index + 1) % APPLE_FRAMES;
        }
    }
}

fn land(
    basket: Single<&Transform, With<Basket>>,
    apples: Query<(Entity, &Transform), With<Apple>>,
    mut score: ResMut<Score>,
    mut next: ResMut<NextState<GameState>>,
    mut commands: Commands,
) {
    for (apple, at) in apples.iter().filter(|(_, at)| at.translation.y < GROUND) {
        commands.entity(apple).despawn();
        if (at.translation.x - basket.translation.x).abs() < 1.25 * SIZE {
            score.caught += 1;
        } else {
            score.lost += 1;
        }
    }
    if score.lost >= LIVES {
        next.set(GameState::Over);
    }
}
