//! Dense samples: an array of time by entity by feature, blended as playback blends.

mod columns;
mod features;
mod numbers;
mod reader;
mod timeline;
mod tracks;

use std::sync::Arc;
use std::time::Duration;

use retake::{Entity, Error, ErrorKind, Replay, Result};

use self::features::Features;
pub use self::reader::{FrameNumbers, FrameReader};
use self::timeline::Timeline;
use self::tracks::Tracks;

/// What to sample.
#[derive(Clone, Debug, Default)]
pub struct SampleQuery {
    /// Each is a component, a path such as `Body.position` or `Body.position.x`, a role, or a
    /// field's name alone. The entities are those that have the first.
    pub features: Vec<String>,
    /// Samples a second. The default is the tick rate.
    pub rate: Option<f64>,
    /// Keeps only entities with one of these templates, in which `*` matches anything.
    pub templates: Vec<String>,
    /// Gives each player one column, which follows them from one entity to the next. Entities that
    /// have no owner share the columns of their template in the same way.
    pub by_owner: bool,
    /// The first sample's time, on the game's clock. The default is that of the first frame.
    pub start: Option<Duration>,
    /// No sample is later than this.
    pub end: Option<Duration>,
}

/// The answer to a [`SampleQuery`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Samples<T> {
    /// By time, then column, then feature. What is absent, null or withheld is NaN.
    pub values: Vec<T>,
    /// By time, then column: the id of the entity that is there, or 0.
    pub entities: Vec<u64>,
    /// Each sample's time on the game's clock, in seconds.
    pub times: Vec<f64>,
    /// The tick of the last frame at or before each sample.
    pub ticks: Vec<u64>,
    /// Whether each sample lies where ticks are missing, so that its values are only held.
    pub gaps: Vec<bool>,
    /// How many times an entity is left out of a sample, because a newer one of its owner has the column.
    pub covered: usize,
    /// Whose each column is.
    pub columns: Vec<SampleColumn>,
    /// Each feature's path, such as `Body.position.x`.
    pub features: Vec<String>,
}

/// One place along the entity axis of [`Samples`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SampleColumn {
    /// The entity, unless the query is by owner.
    pub entity: Option<Entity>,
    /// Its template, or the one that it has for longest.
    pub template: Arc<str>,
    /// Its owner, or the last that it had.
    pub owner: Option<u64>,
}

/// What samples are made of: `f32` or `f64`.
pub trait Float: Copy {
    /// The nearest to a double.
    fn nearest(value: f64) -> Self;
}

impl Float for f32 {
    #[inline]
    fn nearest(value: f64) -> Self {
        value as Self
    }
}

impl Float for f64 {
    #[inline]
    fn nearest(value: f64) -> Self {
        value
    }
}

/// Makes [`Samples`] from every frame of a replay, in order.
///
/// Frames are read apart from the rest of the work, so that a caller can decode on many threads.
///
/// ```
/// # use retake::{Definition, Field, Player, Recorder, Replay, Schema, Type, Value, World};
/// # use retake_inspect::{SampleQuery, Sampler};
/// # let body = Definition::new("Body", [Field::new("x", Type::F32)]);
/// # let mut world = World::new(&Schema::builder().tick_rate(1).define_component(body).build()?);
/// # let mut recorder = Recorder::new(Vec::new(), world.schema())?;
/// # let ball = world.spawn("ball");
/// # for x in [0.0, 4.0] {
/// #     world.set_value(ball, "Body", &Value::fields([("x", x)]))?;
/// #     recorder.record(world.end_tick())?;
/// # }
/// # let replay = Replay::from_bytes(recorder.finish()?)?;
/// let query = SampleQuery { features: vec!["Body.x".into()], rate: Some(4.0), ..Default::default() };
/// let mut sampler = Sampler::<f32>::new(&replay, &query)?;
/// let (reader, mut player) = (sampler.reader(), Player::untyped(&replay));
/// while let Some(frame) = player.step()? {
///     sampler.push(&reader.read(frame)?)?;
/// }
/// assert_eq!(sampler.finish()?.values, [0.0, 1.0, 2.0, 3.0, 4.0]);
/// # Ok::<(), retake::Error>(())
/// ```
pub struct Sampler<T> {
    features: Arc<Features>,
    timeline: Timeline,
    /// One for each component.
    tracks: Vec<Tracks<T>>,
    by_owner: bool,
    most_bytes: usize,
    bytes_left: usize,
}

impl<T: Float> Sampler<T> {
    /// Checks a query. The answer may take the replay's limit `world_bytes`.
    pub fn new(replay: &Replay, query: &SampleQuery) -> Result<Self> {
        let features = Arc::new(Features::resolve(replay.schema(), &query.features)?);
        // A player's other components may be on entities of any template.
        let templates =
            |source| if source == 0 || !query.by_owner { &query.templates[..] } else { &[] };
        let tracks = (0..features.sources.len()).map(|source| Tracks::new(templates(source)));
        let most_bytes = replay.schema().limits().world_bytes;
        Ok(Self {
            timeline: Timeline::new(replay, query)?,
            tracks: tracks.collect(),
            features,
            by_owner: query.by_owner,
            most_bytes,
            bytes_left: most_bytes,
        })
    }

    /// What takes the numbers from a frame, on any thread.
    pub fn reader(&self) -> FrameReader {
        FrameReader(self.features.clone())
    }

    /// Takes the next frame.
    pub fn push(&mut self, frame: &FrameNumbers) -> Result<()> {
        self.timeline.push(frame);
        for (index, (tracks, source)) in
            self.tracks.iter_mut().zip(&self.features.sources).enumerate()
        {
            tracks
                .push(frame, index, source, &self.timeline, &mut self.bytes_left)
                .ok_or_else(|| too_large(self.most_bytes))?;
        }
        Ok(())
    }

    /// Gives the samples, after the last frame.
    pub fn finish(mut self) -> Result<Samples<T>> {
        self.timeline.finish();
        let refusal = || too_large(self.most_bytes);
        let finish = |tracks: Tracks<T>| tracks.finish(&self.timeline, &mut self.bytes_left);
        let tracks: Vec<_> =
            self.tracks.into_iter().map(finish).collect::<Option<_>>().ok_or_else(refusal)?;
        let plan =
            if self.by_owner { columns::by_owner(&tracks) } else { columns::by_entity(&tracks) };
        let cell_bytes = self.features.names.len() * size_of::<T>() + size_of::<u64>();
        let samples = &self.timeline.samples;
        if samples.len().saturating_mul(plan.columns.len()).saturating_mul(cell_bytes)
            > self.most_bytes
        {
            return Err(refusal());
        }
        let (values, entities) = plan.fill(&self.features, samples.len());
        Ok(Samples {
            values,
            times: samples.iter().map(|sample| sample.micros as f64 / 1e6).collect(),
            ticks: samples.iter().map(|sample| sample.tick).collect(),
            gaps: samples.iter().map(|sample| sample.is_in_gap).collect(),
            covered: plan.followed_cells() - entities.iter().filter(|&&id| id != 0).count(),
            entities,
            columns: plan.columns,
            features: self.features.names.clone(),
        })
    }
}

impl<T> std::fmt::Debug for Sampler<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sampler").field("features", &self.features.names).finish_non_exhaustive()
    }
}

fn too_large(most_bytes: usize) -> Error {
    let reason = format_args!(
        "the samples are past the limit of {most_bytes} bytes (`world_bytes`): \
         ask for a lower rate, a shorter span, fewer templates, or columns by owner"
    );
    Error::new(ErrorKind::Limit, reason)
}
