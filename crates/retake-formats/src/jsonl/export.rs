//! A replay to text, one frame at a time.

use std::borrow::Borrow;
use std::convert::identity;
use std::fmt;
use std::io::{self, BufWriter, Write};

use retake::{EntityInfo, Frame, Meta, Replay, World};

use super::mirror::Mirror;
use super::outline::{Outline, Outliner};
use super::quoting::Quoting;
use super::samples;
use super::text::{MetaKeys, Text};
use crate::damage::{DamageReport, skip_damage};
use crate::pass::Visit;
use crate::{Pass, Result, sampled};

/// Writes a replay as JSON Lines. Importing them gives the same frames.
#[must_use]
pub struct Exporter<'a> {
    progress: Box<dyn FnMut(u64, u64) + 'a>,
    on_damage: Option<DamageReport<'a>>,
    pass: Pass,
    quoting: Quoting,
}

impl fmt::Debug for Exporter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exporter")
            .field("skips_damage", &self.on_damage.is_some())
            .field("pass", &self.pass)
            .finish_non_exhaustive()
    }
}

impl Default for Exporter<'_> {
    fn default() -> Self {
        Self {
            progress: Box::new(|_, _| {}),
            on_damage: None,
            pass: Pass::new(),
            quoting: Quoting::default(),
        }
    }
}

impl<'a> Exporter<'a> {
    /// Makes an exporter that fails on damage.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reports the frames done and their total.
    pub fn progress(self, progress: impl FnMut(u64, u64) + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Sets the threads and the memory that decode. The output does not depend on them.
    pub fn pass(self, pass: Pass) -> Self {
        Self { pass, ..self }
    }

    /// Sets whether integers from 2^53 up are written as strings, since jq and JavaScript round them.
    pub fn quote_large_integers(self, quotes_large_integers: bool) -> Self {
        Self { quoting: Quoting { quotes_large_integers }, ..self }
    }

    /// Goes on past each damaged span, after telling `report` of it.
    pub fn skip_damage(self, report: impl FnMut(&retake::Error) + 'a) -> Self {
        Self { on_damage: Some(Box::new(report)), ..self }
    }

    /// Writes a line for each entity, `rate` times a second, with values blended as in playback.
    ///
    /// It has the named `components`, or all if none is named. These lines cannot be imported.
    pub fn export_samples(
        mut self,
        replay: &Replay,
        rate: f64,
        components: &[String],
        out: impl Write,
    ) -> Result<()> {
        let mut lines = samples::Lines::new(replay, components, self.quoting, out)?;
        sampled::play(replay, rate, &mut self.on_damage, &mut self.progress, |sample| {
            lines.write(sample)
        })?;
        lines.finish()
    }

    /// Writes the header and every frame. It buffers, and flushes at the end.
    pub fn export(mut self, replay: &Replay, out: impl Write) -> Result<()> {
        let (mut lines, mut done) = (Lines::new(replay, out, self.quoting)?, 0);
        let quoting = self.quoting;
        let outliner = Outliner::new(replay.schema());
        let prepare = |frame: Frame<'_>| {
            let outline = outliner.outline(frame, EntityInfo::clone);
            let mut text = Text { out: Vec::new(), open: true, quoting };
            let edits = text.edits(frame).map(|()| text.out);
            let bytes = outline.bytes() + edits.as_ref().map_or(0, Vec::capacity);
            ((outline, edits), bytes)
        };
        self.pass.visit(replay, prepare, |visit| {
            match visit {
                Visit::Frame(frame) => {
                    let outline = outliner.outline(frame, identity);
                    lines.frame(outline, Some(frame.world()), |text| text.edits(frame))?;
                }
                Visit::Prepared((outline, edits)) => {
                    lines.frame(outline, None, |text| text.out.write_all(&edits?))?;
                }
                Visit::Damage(error) => {
                    lines.follows_damage = true;
                    return skip_damage(error, &mut self.on_damage);
                }
            }
            done += 1;
            (self.progress)(done, replay.frames());
            Ok(())
        })?;
        lines.finish(replay.meta())
    }
}

/// The part of an export that goes through the frames in order.
struct Lines<W: Write> {
    text: Text<BufWriter<W>>,
    mirror: Mirror,
    tick_rate: f64,
    has_view: bool,
    follows_damage: bool,
    /// Each line's end waits for the next, as the last takes the metadata that no frame carried.
    open_meta: MetaKeys,
    all_meta: MetaKeys,
}

impl<W: Write> Lines<W> {
    fn new(replay: &Replay, out: W, quoting: Quoting) -> Result<Self> {
        let mut text = Text { out: BufWriter::with_capacity(64 << 10, out), open: false, quoting };
        text.header(replay)?;
        Ok(Self {
            text,
            mirror: Mirror::new(replay),
            tick_rate: replay.schema().tick_rate(),
            has_view: false,
            follows_damage: false,
            open_meta: copy(replay.initial_meta()),
            all_meta: copy(replay.initial_meta()),
        })
    }

    fn frame(
        &mut self,
        mut frame: Outline<impl Borrow<EntityInfo>>,
        world: Option<&World>,
        write_edits: impl FnOnce(&mut Text<BufWriter<W>>) -> io::Result<()>,
    ) -> Result<()> {
        self.has_view |= frame.crosses_view();
        if std::mem::take(&mut self.follows_damage) && self.has_view {
            frame.assume_view();
        }
        let unimplied = self.mirror.follow(&frame, world)?;
        self.text.end_line(&std::mem::replace(&mut self.open_meta, copy(&frame.meta)))?;
        self.all_meta.extend(self.open_meta.clone());
        self.text.begin_frame(&frame, self.tick_rate)?;
        write_edits(&mut self.text)?;
        Ok(self.text.finish_frame(&frame, &unimplied)?)
    }

    fn finish(mut self, last_meta: &Meta) -> Result<()> {
        let mut unwritten = copy(last_meta);
        unwritten.retain(|key, value| self.all_meta.get(key) != Some(value));
        self.open_meta.extend(unwritten);
        self.text.end_line(&self.open_meta)?;
        Ok(self.text.out.flush()?)
    }
}

fn copy(meta: &Meta) -> MetaKeys {
    meta.iter().map(|(key, value)| (key.to_owned(), value.clone())).collect()
}
