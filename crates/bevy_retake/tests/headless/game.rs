//! A small game to test with.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_retake::prelude::*;
use bevy_retake::retake::Ring;

pub const TICK: Duration = Duration::from_millis(20);

#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq)]
pub struct Health(pub i32);

#[derive(Component, Reflect, Debug)]
pub struct Target(pub Option<Entity>);

/// Along x, in units a tick. It is not recorded.
#[derive(Component)]
pub struct Speed(pub f32);

#[derive(EntityEvent, Reflect, Clone, Debug)]
pub struct Killed {
    pub entity: Entity,
    pub killer: Entity,
}

/// Every event of one type that was triggered.
#[derive(Resource)]
pub struct Seen<E>(pub Vec<E>);

#[derive(Resource)]
struct Tape(Ring);

pub fn game() -> App {
    game_with(|_| {})
}

/// Each update of it is one tick, and all are recorded.
pub fn game_with(more: impl FnOnce(&mut App)) -> App {
    let mut app = bare_game(RetakePlugin::default(), more);
    let ring = Ring::new(Duration::from_secs(3600), usize::MAX);
    let recorder = Recorder::builder(app.live().schema()).ring(&ring).unwrap();
    app.insert_resource(Tape(ring)).spawn(Recording::new(recorder));
    app
}

/// The same with no recording.
pub fn bare_game(plugin: RetakePlugin, more: impl FnOnce(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, plugin))
        .insert_resource(Time::<Fixed>::from_duration(TICK))
        .insert_resource(TimeUpdateStrategy::ManualDuration(TICK))
        .record::<Health>()
        .record::<Target>()
        .record_event::<Killed>()
        .add_systems(FixedUpdate, fly);
    app.listen::<RetakeError>();
    more(&mut app);
    app.finish();
    app.cleanup();
    // The first update takes no time.
    app.update();
    app
}

fn fly(mut movers: Query<(&mut Transform, &Speed), Without<Replayed>>) {
    for (mut transform, speed) in &mut movers {
        transform.translation.x += speed.0;
    }
}

pub fn ship(name: &'static str) -> impl Bundle {
    (Recorded::new("ship"), Name::new(name), Transform::default(), Health(100))
}

pub fn event_names(replay: &Replay) -> Vec<String> {
    replay.events().map(|event| event.unwrap().name().to_owned()).collect()
}

pub trait Game {
    fn app(&mut self) -> &mut App;

    fn live(&mut self) -> &LiveWorld {
        self.app().world().resource()
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.app().world_mut().spawn(bundle).id()
    }

    fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.app().world_mut().entity_mut(entity)
    }

    fn get<C: Component>(&mut self, entity: Entity) -> Option<&C> {
        self.app().world().get(entity)
    }

    fn x(&mut self, entity: Entity) -> f32 {
        self.get::<Transform>(entity).unwrap().translation.x
    }

    fn parent(&mut self, entity: Entity) -> Entity {
        self.get::<ChildOf>(entity).unwrap().parent()
    }

    fn ticks(&mut self, count: u32) {
        (0..count).for_each(|_| self.app().update());
    }

    fn frame_time(&mut self, time: Duration) {
        self.app().insert_resource(TimeUpdateStrategy::ManualDuration(time));
    }

    fn listen<E: Event + Clone>(&mut self) {
        let note = |event: On<E>, mut seen: ResMut<Seen<E>>| seen.0.push(event.event().clone());
        self.app().insert_resource(Seen::<E>(Vec::new())).add_observer(note);
    }

    /// Takes those since the last call.
    fn seen<E: Event>(&mut self) -> Vec<E> {
        std::mem::take(&mut self.app().world_mut().resource_mut::<Seen<E>>().0)
    }

    fn errors(&mut self) -> Vec<String> {
        self.seen::<RetakeError>().iter().map(|it| it.error.to_string()).collect()
    }

    fn ring(&mut self) -> Ring {
        self.app().world().resource::<Tape>().0.clone()
    }

    /// All that has happened, which must be with no errors.
    fn replay(&mut self) -> Replay {
        assert_eq!(self.errors(), [""; 0]);
        self.ring().snapshot().wait().unwrap()
    }

    /// Starts a player, and shows its first frame.
    fn play(&mut self, player: ReplayPlayer) -> Entity {
        let player = self.spawn(player);
        self.ticks(1);
        player
    }

    fn playback(&mut self, player: Entity) -> &mut bevy_retake::retake::Playback {
        let player = self.app().world_mut().get_mut::<ReplayPlayer>(player).unwrap();
        player.into_inner().playback_mut().unwrap()
    }

    /// Pauses at a tick.
    fn seek(&mut self, player: Entity, tick: u64) {
        self.playback(player).pause();
        self.playback(player).seek_tick(tick).unwrap();
        self.ticks(1);
    }

    /// The enabled entities with this name below `root`.
    fn all_named(&mut self, root: Entity, name: &str) -> Vec<Entity> {
        let world = self.app().world_mut();
        let mut names = world.query::<(Entity, &Name)>();
        let is_below = |entity: Entity| {
            let up = |it: &Entity| world.get::<ChildOf>(*it).map(ChildOf::parent);
            std::iter::successors(Some(entity), up).any(|it| it == root)
        };
        names
            .iter(world)
            .filter(|it| it.1.as_str() == name && is_below(it.0))
            .map(|it| it.0)
            .collect()
    }

    #[track_caller]
    fn named(&mut self, root: Entity, name: &str) -> Entity {
        let found = self.all_named(root, name);
        assert_eq!(found.len(), 1, "entities named {name}");
        found[0]
    }

    fn count<C: Component>(&mut self) -> usize {
        let world = self.app().world_mut();
        world.query::<&C>().iter(world).count()
    }
}

impl Game for App {
    fn app(&mut self) -> &mut App {
        self
    }
}
