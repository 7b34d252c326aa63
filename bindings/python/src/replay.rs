//! An open replay.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use retake::{Error, ErrorKind, Frame, Meta, Player, Value, serde_json};
use retake_formats::{Importer, Pass, parquet};
use retake_inspect::event_json;

use crate::error::Result;
use crate::{value, work};

type LimitChanges = HashMap<String, usize>;

#[pyclass(frozen, module = "retake._native")]
pub struct Replay {
    pub replay: retake::Replay,
    pub name: String,
    pub pass: Pass,
    /// Kept, since a seek to a moment nearby is cheaper.
    player: Mutex<Player>,
}

#[pymethods]
impl Replay {
    #[staticmethod]
    fn from_path(
        py: Python<'_>,
        name: String,
        path: PathBuf,
        limits: LimitChanges,
    ) -> Result<Self> {
        Self::from_reader(py, name, move || File::open(path), limits)
    }

    #[staticmethod]
    fn from_bytes(
        py: Python<'_>,
        name: String,
        bytes: &[u8],
        limits: LimitChanges,
    ) -> Result<Self> {
        let bytes = bytes.to_vec();
        Self::from_reader(py, name, || Ok(Cursor::new(bytes)), limits)
    }

    #[staticmethod]
    fn from_url(
        py: Python<'_>,
        name: String,
        url: String,
        token: Option<String>,
        limits: LimitChanges,
    ) -> Result<Self> {
        let mut client = retake_http::Client::builder().limits(value::limits(limits)?);
        if let Some(token) = token {
            client = client.token(token);
        }
        // A server is read with the fewest requests from start to end.
        Self::open(py, name, Pass::new().threads(1), move |_| client.build()?.open(&url))
    }

    /// What is known without decoding, as JSON.
    fn summary(&self) -> String {
        let replay = &self.replay;
        let summary = serde_json::json!({
            "meta": replay.meta(),
            "players": replay.meta().players(),
            "schema": replay.schema().to_value().to_string(),
            "tick_rate": replay.schema().tick_rate(),
            "first_tick": replay.first_tick(),
            "last_tick": replay.last_tick(),
            "start_time": value::seconds(replay.start_time()),
            "end_time": value::seconds(replay.start_time() + replay.duration()),
            "duration": value::seconds(replay.duration()),
            "frames": replay.frames(),
            "complete": replay.is_complete(),
        });
        summary.to_string()
    }

    /// The world at a tick, or else at a time on the game's clock.
    fn world<'py>(
        &self,
        py: Python<'py>,
        time: f64,
        tick: Option<u64>,
    ) -> Result<Bound<'py, PyAny>> {
        let world = py.detach(|| {
            let mut player = self.player.lock().unwrap_or_else(PoisonError::into_inner);
            let frame = match tick {
                Some(tick) => player.seek_tick(tick)?,
                None => {
                    player.seek(value::duration(time)?.saturating_sub(self.replay.start_time()))?
                }
            };
            Ok(describe(frame, &self.replay.meta_before(frame.tick() + 1)?))
        });
        Ok(value::to_python(py, &world.map_err(|e: Error| e.at(&self.name))?)?)
    }

    fn events<'py>(&self, py: Python<'py>, name: Option<String>) -> Result<Bound<'py, PyAny>> {
        let replay = self.replay.clone();
        let events = work::run(py, &self.name, move |problems| {
            name.as_ref().map(|name| replay.schema().event(name)).transpose()?;
            let mut events = Vec::new();
            for event in replay.events() {
                match event {
                    Ok(event) if name.as_ref().is_some_and(|name| name != event.name()) => {}
                    Ok(event) => events.push(event_json(&event)),
                    Err(damage) if damage.kind() == ErrorKind::Damaged => problems.push(damage),
                    Err(error) => return Err(error),
                }
            }
            Ok(Value::List(events))
        })?;
        Ok(value::to_python(py, &events)?)
    }

    /// One table, as Parquet.
    fn table<'py>(
        &self,
        py: Python<'py>,
        name: String,
        rate: Option<f64>,
    ) -> Result<Bound<'py, PyBytes>> {
        let (replay, pass) = (self.replay.clone(), self.pass);
        let bytes = work::run(py, &self.name, move |problems| {
            let exporter = parquet::Exporter::new().pass(pass).rate(rate);
            exporter.skip_damage(|damage| problems.push(damage.clone())).table(&replay, &name)
        })?;
        Ok(PyBytes::new(py, &bytes))
    }
}

impl Replay {
    fn from_reader<R: Read + Seek + Send + 'static>(
        py: Python<'_>,
        name: String,
        reader: impl FnOnce() -> std::io::Result<R> + Send + 'static,
        limits: LimitChanges,
    ) -> Result<Self> {
        let limits = value::limits(limits)?;
        Self::open(py, name, Pass::new(), move |problems| {
            Importer::new().limits(limits).warnings(|it| problems.push(it.clone())).open(reader()?)
        })
    }

    fn open(
        py: Python<'_>,
        name: String,
        pass: Pass,
        open: impl FnOnce(&mut Vec<Error>) -> retake::Result<retake::Replay> + Send + 'static,
    ) -> Result<Self> {
        let replay = work::run(py, &name, |problems| {
            let replay = open(problems)?;
            if !replay.is_complete() && problems.is_empty() {
                problems.push(Error::invalid("the recording is unfinished, or still live"));
            }
            problems.extend_from_slice(replay.damage());
            Ok(replay)
        })?;
        Ok(Self { player: Mutex::new(Player::untyped(&replay)), replay, name, pass })
    }
}

/// `meta` is that of the frame's own moment.
fn describe(frame: Frame<'_>, meta: &Meta) -> Value {
    let world = frame.world();
    let names: HashMap<_, _> = meta.players().into_iter().map(|it| (it.owner, it.name)).collect();
    let entities = world.entities().map(|info| {
        Value::fields([
            ("id", Value::from(info.id)),
            ("template", (*info.template).into()),
            ("parent", info.parent.into()),
            ("owner", info.owner.into()),
            ("owner_name", info.owner.and_then(|owner| names.get(&owner).cloned()).into()),
            ("key", info.key.as_ref().map(|key| &*key.name).into()),
            (
                "components",
                Value::fields(world.rows(info.id).map(|row| (row.name(), row.to_value()))),
            ),
        ])
    });
    Value::fields([
        ("tick", Value::from(frame.tick())),
        ("time", value::seconds(frame.time()).into()),
        ("entities", entities.collect()),
    ])
}

/// Imports a file, and returns the replay's bytes.
#[pyfunction]
pub fn convert<'py>(
    py: Python<'py>,
    name: &str,
    path: PathBuf,
    limits: LimitChanges,
) -> Result<Bound<'py, PyBytes>> {
    let limits = value::limits(limits)?;
    let bytes = work::run(py, name, move |problems| {
        let importer = Importer::new().limits(limits).warnings(|it| problems.push(it.clone()));
        importer.import(File::open(path)?, Vec::new())
    })?;
    Ok(PyBytes::new(py, &bytes))
}
