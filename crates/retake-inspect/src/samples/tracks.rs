//! The samples of each entity that has one component.
//!
//! A row's samples are worked out when its next value arrives. The rule is that of `Playback`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use retake::{Audience, Blend, Entity};

use super::features::Source;
use super::timeline::Timeline;
use super::{Float, FrameNumbers};
use crate::pattern::matches;

const HORIZON_MICROS: u64 = Blend::HORIZON.as_micros() as u64;

/// An unbroken stretch for which an entity has the component.
pub(super) struct Track<T> {
    pub entity: Entity,
    pub template: Arc<str>,
    pub samples: Range<usize>,
    /// Each owner, with the sample from which it counts.
    pub owners: Vec<(usize, Option<u64>)>,
    pub values: Vec<T>,
}

/// A track that goes on. Its numbers are those of frames.
struct Open<T> {
    track: Track<T>,
    held: Vec<f64>,
    withheld: Option<Audience>,
    set_at: usize,
    /// The latest run of frames in which the entity was stale.
    stale: Range<usize>,
    /// When it last teleported or changed its parent.
    jumped_at: usize,
}

pub(super) struct Tracks<T> {
    templates: Vec<String>,
    open: BTreeMap<Entity, Open<T>>,
    closed: Vec<Track<T>>,
}

impl<T: Float> Tracks<T> {
    pub fn new(templates: &[String]) -> Self {
        Self { templates: templates.to_vec(), open: BTreeMap::new(), closed: Vec::new() }
    }

    /// Takes the timeline's latest frame. It gives up if that takes more than `bytes_left`.
    pub fn push(
        &mut self,
        frame: &FrameNumbers,
        index: usize,
        source: &Source,
        timeline: &Timeline,
        bytes_left: &mut usize,
    ) -> Option<()> {
        let (now, next_sample) = (timeline.frames.len() - 1, timeline.samples.len());
        for entity in &frame.teleported {
            if let Some(open) = self.open.get_mut(entity) {
                open.jumped_at = now;
            }
        }
        for relink in &frame.relinks {
            let Some(open) = self.open.get_mut(&relink.entity) else { continue };
            open.track.owners.push((next_sample, relink.owner));
            if relink.has_new_parent {
                open.jumped_at = now;
            }
        }
        for row in frame.rows.iter().filter(|row| row.source == index) {
            let Some(start) = row.start else {
                if let Some(open) = self.open.remove(&row.entity) {
                    self.close(open, timeline, bytes_left)?;
                }
                continue;
            };
            let numbers = &frame.numbers[start..][..source.width];
            if let Some(open) = self.open.get_mut(&row.entity) {
                open.charge(timeline, bytes_left)?;
                if open.withheld == row.withheld {
                    open.blend_toward(numbers, source, timeline);
                }
                open.hold_until(next_sample);
                open.held.copy_from_slice(numbers);
                open.withheld = row.withheld;
                open.set_at = now;
            } else if let Some(info) = row.info.as_ref().filter(|info| self.wants(&info.template)) {
                let track = Track {
                    entity: info.id,
                    template: info.template.clone(),
                    samples: next_sample..next_sample,
                    owners: vec![(next_sample, info.owner)],
                    values: Vec::new(),
                };
                let (held, withheld) = (numbers.to_vec(), row.withheld);
                self.open.insert(
                    info.id,
                    Open { track, held, withheld, set_at: now, stale: 0..0, jumped_at: 0 },
                );
            }
        }
        let has_jumped =
            |entity| frame.follows_gap || frame.teleported.binary_search(entity).is_ok();
        for entity in frame.stale.iter().filter(|&entity| !has_jumped(entity)) {
            if let Some(Open { stale, .. }) = self.open.get_mut(entity) {
                *stale = if stale.end == now { stale.start } else { now }..now + 1;
            }
        }
        Some(())
    }

    /// The tracks that have any samples, in order of their first, and then of entity.
    pub fn finish(mut self, timeline: &Timeline, bytes_left: &mut usize) -> Option<Vec<Track<T>>> {
        for open in std::mem::take(&mut self.open).into_values() {
            self.close(open, timeline, bytes_left)?;
        }
        self.closed.sort_unstable_by_key(|track| (track.samples.start, track.entity));
        Some(self.closed)
    }

    fn wants(&self, template: &str) -> bool {
        self.templates.is_empty() || self.templates.iter().any(|pattern| matches(pattern, template))
    }

    fn close(
        &mut self,
        mut open: Open<T>,
        timeline: &Timeline,
        bytes_left: &mut usize,
    ) -> Option<()> {
        open.charge(timeline, bytes_left)?;
        open.hold_until(timeline.samples.len());
        if !open.track.samples.is_empty() {
            self.closed.push(open.track);
        }
        Some(())
    }
}

impl<T: Float> Open<T> {
    /// Counts the memory of the samples that it is yet to be given.
    fn charge(&self, timeline: &Timeline, bytes_left: &mut usize) -> Option<()> {
        let samples = timeline.samples.len() - self.track.samples.end;
        *bytes_left =
            bytes_left.checked_sub(samples.checked_mul(self.held.len() * size_of::<T>())?)?;
        Some(())
    }

    fn hold_until(&mut self, end: usize) {
        for _ in self.track.samples.end..end {
            self.track.values.extend(self.held.iter().map(|&number| T::nearest(number)));
        }
        self.track.samples.end = end;
    }

    /// Adds the samples that move toward the latest frame, and those that hold before them.
    fn blend_toward(&mut self, next: &[f64], source: &Source, timeline: &Timeline) {
        let frames = &timeline.frames;
        let now = frames.len() - 1;
        let sampled_at = match self.stale.end == now {
            true => self.stale.start.saturating_sub(1).max(self.set_at),
            false => now - 1,
        };
        let earliest = sampled_at.max(self.jumped_at).max(timeline.last_gap);
        for (index, sample) in timeline.samples.iter().enumerate().skip(self.track.samples.end) {
            let shown = frames[sample.frame];
            if sample.frame < earliest || frames[now - 1] > shown + HORIZON_MICROS {
                continue;
            }
            let mut from = frames[sampled_at];
            if from + HORIZON_MICROS < shown {
                from = frames[frames.partition_point(|&time| time + HORIZON_MICROS < shown)];
            }
            if from < sample.micros && from < frames[now] {
                let share = (sample.micros - from) as f64 / (frames[now] - from) as f64;
                self.hold_until(index);
                source.blend(&self.held, next, share.min(1.0), &mut self.track.values);
                self.track.samples.end += 1;
            }
        }
    }
}
