//! A world and its recorder.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::process;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyList;
use retake::{Entity, Error, FieldHandle, RowBatch, Schema, Spawn, Value, World};

use crate::error::Result;
use crate::strict;
use crate::value::{self, entity, from_python};

/// A simulation may outrun the writer for good. A short queue bounds what a kill then loses, and
/// stays in the cache.
const QUEUE_BYTES: usize = 2 << 20;

/// The recorder flushes by game time, of which a slow simulation makes little.
const FLUSH_INTERVAL: Duration = Duration::from_secs(1);

#[pyclass(frozen, module = "retake._native")]
pub struct Recorder {
    /// Empty once it is closed.
    session: Mutex<Option<Session>>,
    /// The process that has the writer's thread, which a forked child lacks.
    process: u32,
}

struct Session {
    world: World,
    recorder: retake::Recorder,
    /// By component, kept for their memory.
    batches: HashMap<String, RowBatch>,
    next_tick: u64,
    flushed_at: Instant,
    /// Whether the world has been touched since the last tick ended.
    is_mid_tick: bool,
}

/// One field of many rows, copied out of Python.
enum Column {
    Singles(Vec<f32>),
    Doubles(Vec<f64>),
    Signed(Vec<i64>),
    Unsigned(Vec<u64>),
    Values(Vec<Value>),
}

#[pymethods]
impl Recorder {
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        schema: &Bound<'_, PyAny>,
        meta: &Bound<'_, PyAny>,
        overwrite: bool,
    ) -> Result<Self> {
        let schema = Schema::builder().define(&from_python(schema)?).build()?;
        let meta = from_python(meta)?;
        let recorder = py.detach(|| {
            let mut builder = retake::Recorder::builder(&schema).queue_bytes(QUEUE_BYTES);
            for (key, value) in meta.to_fields()? {
                builder = builder.meta(key, value);
            }
            if overwrite { builder.replace_existing() } else { builder }.create(path)
        })?;
        let world = World::new(&schema);
        let session = Session {
            world,
            recorder,
            batches: HashMap::new(),
            next_tick: 0,
            flushed_at: Instant::now(),
            is_mid_tick: false,
        };
        Ok(Self { session: Mutex::new(Some(session)), process: process::id() })
    }

    /// Adds components and events, given as in the text format's header.
    fn define(&self, additions: &Bound<'_, PyAny>) -> Result<()> {
        let additions = from_python(additions)?;
        self.with(|Session { world, .. }| {
            world.extend(&world.schema().extend().define(&additions).build()?)
        })
    }

    fn spawn(
        &self,
        template: &str,
        count: usize,
        owner: Option<u64>,
        parent: Option<u64>,
        audience: &str,
    ) -> Result<Vec<u64>> {
        let mut spawn = Spawn::new(template).audience(audience.parse()?);
        if let Some(owner) = owner {
            spawn = spawn.owner(owner);
        }
        if let Some(parent) = parent {
            spawn = spawn.parent(entity(parent)?);
        }
        self.edit(|world| {
            (0..count).map(|_| world.spawn_with(spawn.clone()).map(Entity::id)).collect()
        })
    }

    fn despawn(&self, ids: Vec<u64>) -> Result<()> {
        self.edit(|world| {
            let entities = live(world, &ids)?;
            // One may have gone with its parent by its turn.
            entities
                .into_iter()
                .try_for_each(|it| if world.contains(it) { world.despawn(it) } else { Ok(()) })
        })
    }

    fn teleport(&self, ids: Vec<u64>) -> Result<()> {
        self.edit(|world| live(world, &ids)?.into_iter().try_for_each(|it| world.teleport(it)))
    }

    fn set_parent(&self, id: u64, parent: Option<u64>) -> Result<()> {
        self.edit(|world| world.set_parent(entity(id)?, parent.map(entity).transpose()?))
    }

    fn set_owner(&self, id: u64, owner: Option<u64>) -> Result<()> {
        self.edit(|world| world.set_owner(entity(id)?, owner))
    }

    fn set(&self, id: u64, component: &str, fields: &Bound<'_, PyAny>) -> Result<()> {
        let fields = from_python(fields)?;
        self.edit(|world| {
            strict::check_fields(&fields, &world.schema().component(component)?.fields)
                .map_err(|error| error.at(component))?;
            world.set_value(entity(id)?, component, &fields)
        })
    }

    /// Each column is a list of values, or an array of `float32`, `float64`, `int64` or `uint64`.
    fn set_rows(
        &self,
        py: Python<'_>,
        ids: PyBuffer<u64>,
        component: &str,
        columns: Vec<(String, Bound<'_, PyAny>)>,
    ) -> Result<()> {
        let ids = ids.to_vec(py)?;
        let handle = self.with(|session| session.world.schema().component_handle(component))?;
        let copy = |(path, column): &(String, Bound<'_, PyAny>)| {
            let field = handle.field(path)?;
            Ok((Column::copy(column, &field)?, field))
        };
        let columns = columns.iter().map(copy).collect::<Result<Vec<_>>>()?;
        py.detach(|| {
            self.with(|Session { world, batches, is_mid_tick, .. }| {
                let batch = match batches.entry(component.to_owned()) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(free) => free.insert(RowBatch::new(world.schema(), &handle)?),
                };
                batch.start(ids.iter().filter_map(|&id| Entity::from_id(id)));
                if batch.entities().len() < ids.len() {
                    return Err(Error::invalid("an entity's id is from 1 to 2^53 - 1"));
                }
                columns.iter().try_for_each(|(column, field)| column.fill(batch, field))?;
                *is_mid_tick = true;
                world.set_rows(batch)
            })
        })
    }

    fn remove(&self, id: u64, component: &str) -> Result<()> {
        self.edit(|world| world.remove_named(entity(id)?, component))
    }

    fn emit(&self, event: &str, subject: Option<u64>, fields: &Bound<'_, PyAny>) -> Result<()> {
        let fields = from_python(fields)?;
        self.edit(|world| {
            strict::check_fields(&fields, &world.schema().event(event)?.fields)
                .map_err(|error| error.at(event))?;
            world.emit_value(event, subject.map(entity).transpose()?, &fields)
        })
    }

    fn set_meta(&self, key: &str, value: &Bound<'_, PyAny>) -> Result<()> {
        let value = from_python(value)?;
        self.with(|session| session.recorder.set_meta(key, &value))
    }

    fn end_tick(&self, py: Python<'_>, tick: Option<u64>, time: Option<f64>) -> Result<u64> {
        let time = time.map(value::duration).transpose()?;
        py.detach(|| self.with(|session| session.end_tick(tick, time)))
    }

    fn flush(&self, py: Python<'_>) -> Result<()> {
        py.detach(|| self.with(|session| session.recorder.flush(Duration::MAX)))
    }

    /// Finishes the replay, unless that is done.
    fn close(&self, py: Python<'_>, keeps_open_tick: bool) -> Result<()> {
        if self.is_in_child() {
            return Ok(());
        }
        py.detach(|| {
            let session = self.session.lock().unwrap_or_else(PoisonError::into_inner).take();
            let Some(mut session) = session else { return Ok(()) };
            if keeps_open_tick && session.is_mid_tick {
                session.end_tick(None, None)?;
            }
            Ok(session.recorder.finish().map(drop)?)
        })
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // Dropping a recorder waits for its writer.
        if self.is_in_child() {
            std::mem::forget(std::mem::take(&mut self.session));
        }
    }
}

impl Recorder {
    fn is_in_child(&self) -> bool {
        self.process != process::id()
    }

    /// `work` must not call Python, or two threads could wait for each other.
    fn with<T>(&self, work: impl FnOnce(&mut Session) -> retake::Result<T>) -> Result<T> {
        if self.is_in_child() {
            return Err(Error::invalid("a recording serves only the process that began it").into());
        }
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(work(session.as_mut().ok_or_else(|| Error::invalid("the recording is closed"))?)?)
    }

    fn edit<T>(&self, work: impl FnOnce(&mut World) -> retake::Result<T>) -> Result<T> {
        self.with(|session| work(&mut session.world).inspect(|_| session.is_mid_tick = true))
    }
}

impl Session {
    fn end_tick(&mut self, tick: Option<u64>, time: Option<Duration>) -> retake::Result<u64> {
        let frame = match (tick, time) {
            (None, None) => self.world.end_tick(),
            _ => self.world.end_tick_at(tick.unwrap_or(self.next_tick), time)?,
        };
        self.next_tick = frame.tick() + 1;
        self.is_mid_tick = false;
        self.recorder.record(frame)?;
        if self.flushed_at.elapsed() >= FLUSH_INTERVAL {
            self.recorder.request_flush();
            self.flushed_at = Instant::now();
        }
        Ok(frame.tick())
    }
}

fn live(world: &World, ids: &[u64]) -> retake::Result<Vec<Entity>> {
    let find = |&id| {
        let found = Entity::from_id(id).filter(|&it| world.contains(it));
        found.ok_or_else(|| Error::invalid(format_args!("entity {id} is not in the world")))
    };
    ids.iter().map(find).collect()
}

impl Column {
    fn copy(column: &Bound<'_, PyAny>, field: &FieldHandle) -> PyResult<Self> {
        if column.is_instance_of::<PyList>() || field.numbers().is_none() {
            let values = column.try_iter()?.map(|item| from_python(&item?));
            return values.collect::<PyResult<_>>().map(Self::Values);
        }
        let py = column.py();
        if let Ok(buffer) = PyBuffer::get(column) {
            buffer.to_vec(py).map(Self::Singles)
        } else if let Ok(buffer) = PyBuffer::get(column) {
            buffer.to_vec(py).map(Self::Doubles)
        } else if let Ok(buffer) = PyBuffer::get(column) {
            buffer.to_vec(py).map(Self::Signed)
        } else {
            PyBuffer::get(column)?.to_vec(py).map(Self::Unsigned)
        }
    }

    fn fill(&self, batch: &mut RowBatch, field: &FieldHandle) -> retake::Result<()> {
        match self {
            Self::Singles(numbers) => batch.set(field, numbers),
            Self::Doubles(numbers) => batch.set(field, numbers),
            Self::Signed(numbers) => batch.set(field, numbers),
            Self::Unsigned(numbers) => batch.set(field, numbers),
            Self::Values(values) => {
                values
                    .iter()
                    .try_for_each(|value| strict::check(value, field.definition()))
                    .map_err(|error| error.at(field.path()))?;
                batch.set_values(field, values)
            }
        }
    }
}
