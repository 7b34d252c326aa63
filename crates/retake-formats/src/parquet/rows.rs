//! The rows that a frame adds to the tables.

use std::collections::HashMap;

use retake::{Change, EntityInfo, Frame, Row, Value};

use crate::weigh::heap_bytes;
use crate::{Error, Result};

const FRAMES: usize = 0;
const ENTITIES: usize = 1;
pub(super) const META: usize = 2;

/// The number of the table for each component and event.
pub(super) struct Directory {
    pub components: HashMap<String, usize>,
    pub events: HashMap<String, usize>,
}

/// A frame's rows, on their way from another thread.
#[derive(Default)]
pub(super) struct FrameRows {
    /// Each row's table, its count of fixed columns, and the game's own.
    rows: Vec<(usize, usize, Value)>,
    fixed: Vec<Value>,
}

impl FrameRows {
    pub fn of(frame: Frame<'_>, directory: &Directory) -> Result<Self> {
        let mut all = Self::default();
        directory.rows_of(frame, |table, fixed, own| {
            all.rows.push((table, fixed.len(), own));
            all.fixed.extend(fixed.iter_mut().map(std::mem::take));
            Ok(())
        })?;
        Ok(all)
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let values = self.rows.iter().map(|(.., own)| own).chain(&self.fixed);
        self.rows.capacity() * size_of::<(usize, usize, Value)>()
            + self.fixed.capacity() * size_of::<Value>()
            + values.map(heap_bytes).sum::<usize>()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &[Value], &Value)> {
        let mut end = 0;
        self.rows.iter().map(move |(table, count, own)| {
            end += count;
            (*table, &self.fixed[end - count..end], own)
        })
    }
}

impl Directory {
    /// Gives `push` each row's table, its fixed columns, and the game's own as a struct.
    pub fn rows_of(
        &self,
        frame: Frame<'_>,
        mut push: impl FnMut(usize, &mut [Value], Value) -> Result<()>,
    ) -> Result<()> {
        let none = || Value::Struct(Vec::new());
        let tick = || Value::from(frame.tick());
        let time = || Value::from(frame.time().as_micros() as f64 / 1e6);
        let [teleport, stale] =
            [frame.teleported(), frame.stale()].map(|it| it.iter().copied().collect());
        push(FRAMES, &mut [tick(), time(), frame.follows_gap().into(), teleport, stale], none())?;
        let about = |change: &str, info: &EntityInfo| {
            [
                tick(),
                time(),
                info.id.into(),
                change.into(),
                (*info.template).into(),
                info.parent.into(),
                info.owner.into(),
                info.key.as_ref().map(|key| &*key.name).into(),
                info.audience.name().into(),
            ]
        };
        for change in frame.changes().iter() {
            match change {
                Change::Spawned(info) => push(ENTITIES, &mut about("spawn", info), none()),
                Change::Entered(info) => push(ENTITIES, &mut about("enter", info), none()),
                Change::Relinked { new, .. } => push(ENTITIES, &mut about("relink", new), none()),
                Change::Left(info) => push(ENTITIES, &mut about("leave", info), none()),
                Change::Despawned(info) => push(ENTITIES, &mut about("despawn", info), none()),
                Change::Added { entity, new } | Change::Changed { entity, new, .. } => {
                    let mut fixed = [tick(), time(), entity.into(), false.into()];
                    push(find(&self.components, new)?, &mut fixed, new.to_value())
                }
                Change::Removed { entity, old } => {
                    let mut fixed = [tick(), time(), entity.into(), true.into()];
                    push(find(&self.components, old)?, &mut fixed, none())
                }
                _ => Ok(()),
            }?;
        }
        for event in frame.events() {
            let mut fixed = [tick(), time(), event.subject().into()];
            push(find(&self.events, event.row())?, &mut fixed, event.row().to_value())?;
        }
        Ok(())
    }
}

fn find(tables: &HashMap<String, usize>, row: Row<'_>) -> Result<usize> {
    let missing = || Error::invalid(format_args!("`{}` is not in the replay's schema", row.name()));
    tables.get(row.name()).copied().ok_or_else(missing)
}
