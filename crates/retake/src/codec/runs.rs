//! Finds the runs of bytes that a new text keeps from an old one. Only writers need it.

/// A shorter run costs more to name than to spell out.
const SHORTEST: usize = 4;
/// A run that has moved is found by this many bytes, at every `STRIDE`th place in the old text.
const WINDOW: usize = 12;
const STRIDE: usize = 4;
/// A jump must spare more edits than this, or a grid of few values would jump at every one.
const SPARED: usize = 4;

/// How a new text is made from an old one.
#[derive(Default)]
pub(super) struct Patch {
    /// The bytes that both begin with, and end with.
    pub head: usize,
    pub tail: usize,
    /// What is kept between them, in the order of the new text.
    pub runs: Vec<Run>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub old: usize,
    pub new: usize,
    pub length: usize,
}

pub(super) fn shared<'a>(
    a: impl Iterator<Item = &'a u8>,
    b: impl Iterator<Item = &'a u8>,
) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

impl Patch {
    /// A patch has runs only if it replaces at least this much of the old text.
    pub const LEAST_MIDDLE: usize = 16;

    /// Greedy, and linear in the two lengths.
    pub fn between(old: &[u8], new: &[u8]) -> Self {
        let head = shared(old.iter(), new.iter());
        let tail = shared(old[head..].iter().rev(), new[head..].iter().rev());
        let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
        let runs =
            if old.len() - head < Self::LEAST_MIDDLE { Vec::new() } else { runs(old, new, head) };
        Self { head, tail, runs }
    }

    /// Roughly the bytes that it spares.
    pub fn saving(&self) -> usize {
        self.head + self.tail + self.runs.iter().map(|run| run.length + 1 - SHORTEST).sum::<usize>()
    }
}

fn runs(old: &[u8], new: &[u8], head: usize) -> Vec<Run> {
    let windows = Windows::new(old, head);
    let run_at = |from: usize, at: usize| Run {
        old: from,
        new: at,
        length: shared(old.iter().skip(from), new[at..].iter()),
    };
    let (mut runs, mut at) = (Vec::new(), head);
    // Where the last run ended, in each text.
    let (mut old_end, mut new_end) = (head, head);
    while at < new.len() {
        let in_step = run_at(old_end + (at - new_end), at);
        let spares_edits = |run: &Run| {
            let edits = (0..run.length).filter(|i| old.get(in_step.old + i) != Some(&new[at + i]));
            run.length >= WINDOW && edits.count() > SPARED
        };
        // Edits in place, and those after the only insertion, line up with one end or the other.
        let places = [Some(at), (at + old.len()).checked_sub(new.len()), windows.find(&new[at..])];
        let jumps = places.into_iter().flatten().filter(|&from| from != in_step.old);
        let jump = jumps.map(|from| run_at(from, at)).max_by_key(|run| run.length);
        let Some(run) =
            jump.filter(spares_edits).or((in_step.length >= SHORTEST).then_some(in_step))
        else {
            at += 1;
            continue;
        };
        let back = shared(old[..run.old].iter().rev(), new[new_end..at].iter().rev());
        runs.push(Run { old: run.old - back, new: at - back, length: run.length + back });
        at += run.length;
        old_end = run.old + run.length;
        new_end = at;
    }
    runs
}

/// Places in a text, by a hash of the bytes there.
struct Windows(Vec<Option<u32>>);

impl Windows {
    fn new(text: &[u8], start: usize) -> Self {
        let mut windows = Self(vec![None; (text.len() - start).next_power_of_two() / 2]);
        for at in (start..text.len()).step_by(STRIDE).rev() {
            if let Some(slot) = windows.slot(&text[at..]) {
                windows.0[slot] = at.try_into().ok();
            }
        }
        windows
    }

    fn slot(&self, text: &[u8]) -> Option<usize> {
        let window = text.get(..WINDOW)?;
        // The same on every platform, so that a recording is too.
        let mix = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = mix(window.first_chunk()?).rotate_left(29) ^ mix(window.last_chunk()?);
        Some((mix(&hash.to_le_bytes()) >> (64 - self.0.len().ilog2())) as usize)
    }

    /// A place that may begin as `text` does.
    fn find(&self, text: &[u8]) -> Option<usize> {
        self.0[self.slot(text)?].map(|at| at as usize)
    }
}
