//! Codes residuals in pairs: their lengths by a table that their context picks, and then their bits.
//!
//! Four states take turns, so that the processor can work on four pairs at once.

use super::pairs::{ESCAPE, LENGTHS, PairTable, STATE_BITS, STATES, SYMBOLS};
use crate::codec::range::SLACK;

/// A context is `LEVELS * first + second`, of the levels of a pair's numbers.
pub(super) const LEVELS: usize = 5;
pub(super) const CONTEXTS: usize = LEVELS * LEVELS;
/// Residuals are padded with zeros to a multiple of this, which gives each state a pair.
pub(super) const ROUND: usize = 8;
/// The second length of a pair that escaped, until its real ones are read.
pub(super) const ESCAPED: u8 = 0x40;

/// How many residuals are decoded before they are put together, which keeps them in the cache.
const STRIP: usize = 512;

/// What a reader does in one state.
#[derive(Clone, Copy)]
struct Transition {
    /// The next state is this plus so many bits.
    base: u16,
    state_bits: u8,
    /// Those, and the bits of both residuals.
    all_bits: u8,
    lengths: [u8; 2],
}

pub(super) struct DecodingTables {
    /// The first table is that of any context which has none.
    transitions: Vec<Transition>,
    starts: [u32; 32],
}

/// What a writer does for one symbol. All zeros is an escape in a context that has no table.
#[derive(Clone, Copy, Default)]
struct Emission {
    /// Where the symbol's next states are, less its share.
    start: u16,
    /// A state below this gives one bit less.
    threshold: u16,
    state_bits: u8,
    residual_bits: u8,
    is_coded: bool,
    first_length: u8,
}

pub(super) struct EncodingTables {
    /// By context and symbol.
    emissions: Vec<Emission>,
    /// A writer's states are `STATES` more than a reader's.
    next_states: Vec<u16>,
}

#[inline(always)]
fn mask(bits: u8) -> u64 {
    (1 << (bits & 63)) - 1
}

fn transitions(table: &PairTable) -> impl Iterator<Item = Transition> {
    table.states().map(|(place, count)| {
        let (symbol, state_bits) = (usize::from(table.0[place].0), STATE_BITS - count.ilog2());
        let lengths = [symbol / LENGTHS, symbol % LENGTHS].map(|length| length as u8);
        let (lengths, residual_bits) =
            if symbol == ESCAPE { ([0, ESCAPED], 0) } else { (lengths, lengths[0] + lengths[1]) };
        let (base, state_bits) = ((count << state_bits) - STATES as u16, state_bits as u8);
        Transition { base, state_bits, all_bits: state_bits + residual_bits, lengths }
    })
}

impl Default for DecodingTables {
    fn default() -> Self {
        Self { transitions: transitions(&PairTable::default()).collect(), starts: [0; 32] }
    }
}

impl DecodingTables {
    pub fn restart(&mut self) {
        // It keeps room for what the last segment used, so that segments do not add up.
        self.transitions.shrink_to(2 * self.transitions.len());
        self.transitions.truncate(STATES);
        self.starts = [0; 32];
    }

    pub fn set(&mut self, context: usize, table: &PairTable) {
        match self.starts[context] as usize {
            0 => {
                self.starts[context] = self.transitions.len() as u32;
                self.transitions.extend(transitions(table));
            }
            start => {
                let old = self.transitions[start..].iter_mut();
                old.zip(transitions(table)).for_each(|(old, new)| *old = new);
            }
        }
    }

    /// Fills `residuals` and their `lengths` from the first so many `bits` of `bytes`, which it
    /// reads from the end. Gives nothing unless it uses exactly those.
    #[inline(always)]
    pub fn decode(
        &self,
        (bytes, bits): (&[u8], usize),
        levels: &[u8],
        residuals: &mut [i32],
        lengths: &mut [u8],
    ) -> Option<()> {
        let peek = |at: usize| {
            let word: &[u8; SLACK] = bytes.get(at / 8..at / 8 + SLACK)?.first_chunk()?;
            Some(u64::from_le_bytes(*word) >> (at % 8))
        };
        let mut at = bits.checked_sub(4 * STATE_BITS as usize)?;
        let first = peek(at)?;
        let mut states = [0, 1, 2, 3].map(|turn| (first >> (turn * STATE_BITS)) as usize % STATES);
        let mut contexts = [0; STRIP / 2];
        let strips = residuals.chunks_mut(STRIP).zip(lengths.chunks_mut(STRIP));
        for ((residuals, lengths), levels) in strips.zip(levels.chunks(STRIP)) {
            for (context, pair) in contexts.iter_mut().zip(levels.as_chunks::<2>().0) {
                let pair = u16::from_le_bytes(*pair);
                *context = ((pair & 255) * LEVELS as u16 + (pair >> 8)) as u8 % 32;
            }
            let rounds = residuals.as_chunks_mut::<ROUND>().0.iter_mut();
            let rounds = rounds.zip(lengths.as_chunks_mut::<ROUND>().0);
            for ((residuals, lengths), contexts) in rounds.zip(contexts.as_chunks::<4>().0) {
                for turn in 0..4 {
                    let start = self.starts[usize::from(contexts[turn]) % 32] as usize;
                    let step = self.transitions.get(start + states[turn])?;
                    at = at.wrapping_sub(step.all_bits.into());
                    let word = peek(at)?;
                    states[turn] = usize::from(step.base) + (word & mask(step.state_bits)) as usize;
                    let word = word >> (step.state_bits & 63);
                    residuals[2 * turn] = word as i32;
                    residuals[2 * turn + 1] = (word >> (step.lengths[0] & 63)) as i32;
                    lengths[2 * turn..][..2].copy_from_slice(&step.lengths);
                }
            }
            for (residual, &length) in residuals.iter_mut().zip(&*lengths) {
                // The top bit is known, so the sign takes its place.
                let top = 1_u32 << (length % 32);
                let size = ((*residual as u32 & (top - 1)) | top) >> 1;
                let sign = -(*residual & 1);
                *residual = (size as i32 ^ sign).wrapping_sub(sign);
            }
        }
        (at == 0).then_some(())
    }
}

impl Default for EncodingTables {
    fn default() -> Self {
        // With no table, a state stays as it is.
        let next_states = (0..2 * STATES as u16).collect();
        Self { emissions: vec![Emission::default(); CONTEXTS * SYMBOLS], next_states }
    }
}

impl EncodingTables {
    pub fn restart(&mut self) {
        self.emissions.fill(Emission::default());
    }

    pub fn set(&mut self, context: usize, table: &PairTable) {
        let first = (2 + context) * STATES;
        self.next_states.resize(self.next_states.len().max(first + STATES), 0);
        let (mut emissions, mut start) = (Vec::with_capacity(table.0.len()), first as u16);
        for &(symbol, share) in &table.0 {
            let (symbol, state_bits) = (usize::from(symbol), STATE_BITS - share.ilog2());
            let is_coded = symbol != ESCAPE;
            let [first, second] =
                [symbol / LENGTHS, symbol % LENGTHS].map(|it| it as u8 * u8::from(is_coded));
            emissions.push(Emission {
                start: start - share,
                threshold: share << state_bits,
                state_bits: state_bits as u8,
                residual_bits: first + second,
                is_coded,
                first_length: first,
            });
            start += share;
        }
        for (state, (place, count)) in (STATES as u16..).zip(table.states()) {
            self.next_states[usize::from(emissions[place].start + count)] = state;
        }
        let own = &mut self.emissions[context * SYMBOLS..][..SYMBOLS];
        own.fill(emissions[emissions.len() - 1]);
        table.0.iter().zip(emissions).for_each(|(&(symbol, _), it)| own[usize::from(symbol)] = it);
    }

    /// Codes pairs, the last first, and gives how many bits of `out` that took.
    ///
    /// A token is a pair's context and symbol, and `plain` has the bits of each residual. The
    /// pairs that escape are added to `escapes`.
    #[inline(always)]
    pub fn encode(
        &self,
        tokens: &[u16],
        plain: &[u32],
        out: &mut Vec<u8>,
        escapes: &mut Vec<u32>,
    ) -> usize {
        out.resize(out.len().max(7 * tokens.len() + 2 * SLACK), 0);
        let (mut states, mut held, mut held_bits, mut end) = ([STATES as u32; 4], 0_u64, 0_u32, 0);
        let (out, mut escaped) = (&mut out[..], [0; STRIP / 2]);
        let strips = tokens.chunks(STRIP / 2).zip(plain.chunks(STRIP)).enumerate();
        for (strip, (tokens, plain)) in strips.rev() {
            let rounds = tokens.as_chunks::<4>().0.iter().zip(plain.as_chunks::<ROUND>().0);
            let mut count = 0;
            for (round, (tokens, plain)) in rounds.enumerate().rev() {
                for turn in (0..4).rev() {
                    let (step, state) = (&self.emissions[usize::from(tokens[turn])], states[turn]);
                    let state_bits = step.state_bits - u8::from(state < u32::from(step.threshold));
                    let next = u32::from(step.start) + (state >> (state_bits % 32));
                    states[turn] = self.next_states[next as usize].into();
                    let mut bits = u64::from(state) & mask(state_bits);
                    if step.is_coded {
                        let second = u64::from(plain[2 * turn + 1]) << (step.first_length & 63);
                        bits |= (u64::from(plain[2 * turn]) | second) << (state_bits & 63);
                    } else {
                        escaped[count % (STRIP / 2)] = (4 * round + turn) as u32;
                        count += 1;
                    }
                    held |= bits << (held_bits & 63);
                    held_bits += u32::from(state_bits + step.residual_bits);
                    out[end..end + 8].copy_from_slice(&held.to_le_bytes());
                    end += held_bits as usize / 8;
                    held >>= held_bits & 56;
                    held_bits %= 8;
                }
            }
            escapes.extend(escaped[..count].iter().map(|pair| (strip * STRIP / 2) as u32 + pair));
        }
        for state in states {
            held |= u64::from(state % STATES as u32) << held_bits;
            held_bits += STATE_BITS;
        }
        out[end..end + 8].copy_from_slice(&held.to_le_bytes());
        8 * end + held_bits as usize
    }
}
