//! Samples at a fixed rate, as a line for each entity.

use std::io::{self, BufWriter, Write};

use retake::{ComponentHandle, Replay, Value};
use serde::Serialize;

use super::quoting::Quoting;
use super::shapes::seconds;
use crate::Result;
use crate::sampled::Sample;

pub(super) struct Lines<W: Write> {
    out: BufWriter<W>,
    components: Vec<ComponentHandle>,
    quoting: Quoting,
}

impl<W: Write> Lines<W> {
    pub fn new(replay: &Replay, names: &[String], quoting: Quoting, out: W) -> Result<Self> {
        let schema = replay.schema();
        let components = match names {
            [] => schema.component_handles().collect(),
            _ => names.iter().map(|name| schema.component_handle(name)).collect::<Result<_>>()?,
        };
        Ok(Self { out: BufWriter::with_capacity(64 << 10, out), components, quoting })
    }

    pub fn write(&mut self, sample: &Sample<'_>) -> Result<()> {
        for info in sample.playback.world().entities() {
            let mut components = Vec::new();
            for component in &self.components {
                if let Some(row) = sample.playback.sample_row(info.id, component)? {
                    components.push((component.definition().name.clone(), row.row().to_value()));
                }
            }
            if components.is_empty() {
                continue;
            }
            let [name, team] = sample.owners.name_and_team(info.owner);
            let line = Value::fields([
                ("tick", sample.tick.into()),
                ("time", seconds(sample.time)),
                ("entity", info.id.into()),
                ("template", (*info.template).into()),
                ("owner", info.owner.into()),
                ("owner_name", name),
                ("owner_team", team),
                ("components", Value::Struct(components)),
            ]);
            line.serialize(&mut self.quoting.serializer(&mut self.out)).map_err(io::Error::from)?;
            self.out.write_all(b"\n")?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}
