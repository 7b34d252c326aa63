//! Queries on a replay, for a viewer: scenes, an entity's values, plots, events, gaps and clips.
//!
//! It has no HTTP and reads no clock, so it runs behind any server, and builds for WebAssembly.
//! A query that could take long is given a function that says when its time is spent. It then
//! answers with what it has, and says where the next should start. Each answer is `Serialize`.
//! [`Inspector::answer`] takes any of them by name, for a server or a worker. Their JSON
//! belongs to the page in `retake-viewer`, and may change with any release.
//!
//! [`diff`], [`History`], [`state_json`] and [`event_json`] give what the `retake` command prints,
//! which keeps its form. A [`Sampler`] gives arrays at a fixed rate, for analysis.
//!
//! ```
//! use retake::{Recorder, Replay, Schema, World};
//! use retake_inspect::{Inspector, Point, SurveyQuery};
//!
//! let schema = Schema::builder().tick_rate(10).build()?;
//! let mut world = World::new(&schema);
//! let mut recorder = Recorder::new(Vec::new(), &schema)?;
//! for _ in 0..100 {
//!     recorder.record(world.end_tick())?;
//! }
//! let inspector = Inspector::new(Replay::from_bytes(recorder.finish()?)?);
//!
//! let survey = inspector.survey(SurveyQuery { from: Point::Tick(0) }, || false)?;
//! assert!(survey.done && survey.gaps.is_empty() && survey.reached.tick == 99);
//! # Ok::<(), retake::Error>(())
//! ```

mod answer;
mod clip;
mod cursor;
mod diff;
mod entity;
mod events;
mod history;
mod inspector;
mod json;
mod outline;
mod pattern;
mod point;
mod pool;
mod samples;
mod scene;
mod series;
mod summary;
mod survey;
mod video;

pub use clip::ClipQuery;
pub use cursor::Gap;
pub use diff::diff;
pub use entity::EntityQuery;
pub use events::{EventPage, EventQuery, ListedEvent};
pub use history::History;
pub use inspector::Inspector;
pub use json::{event_json, state_json};
pub use point::{FrameTime, Point};
pub use pool::PlayerPool;
#[doc(no_inline)]
pub use retake::{Error, ErrorKind, Result};
pub use samples::{Float, FrameNumbers, FrameReader, SampleColumn, SampleQuery, Sampler, Samples};
pub use scene::{Scene, SceneQuery};
pub use series::{Bucket, Series, SeriesQuery};
pub use survey::{Survey, SurveyQuery};
pub use video::video_header;
