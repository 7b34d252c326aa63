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
const PAIRS: usize = STRIP / 2;
/// A writer's tables and buffers are powers of two, so that a mask can stand for a check.
const EMISSIONS: usize = (CONTEXTS * SYMBOLS).next_power_of_two();
const NEXT_STATES: usize = ((CONTEXTS + 2) * STATES).next_power_of_two();
const STRIP_BYTES: usize = 8 * PAIRS;
/// The bits that one load or store is sure to reach, wherever in a byte they start.
const WORD_BITS: u32 = 56;

/// What a reader does in one state, in few enough bytes for the tables to stay in the cache.
///
/// From the lowest byte: all the bits that it takes, and those of them that are for the state. Then
/// six bits with the first residual's length, and ten with the base of the next state.
#[derive(Clone, Copy, Default)]
struct Transition(u32);

impl Transition {
    const ESCAPES: u32 = 32;

    fn new(symbol: usize, count: u16) -> Self {
        let state_bits = STATE_BITS - count.ilog2();
        let base = (u32::from(count) << state_bits) - STATES as u32;
        let [first, second] = [symbol / LENGTHS, symbol % LENGTHS].map(|length| length as u32);
        let (first, both) =
            if symbol == ESCAPE { (Self::ESCAPES, 0) } else { (first, first + second) };
        Self((state_bits + both) | state_bits << 8 | first << 16 | base << 22)
    }

    #[inline(always)]
    fn all_bits(self) -> u32 {
        self.0 & 255
    }

    #[inline(always)]
    fn state_bits(self) -> u32 {
        self.0 >> 8 & 255
    }

    /// `word` starts with its bits.
    #[inline(always)]
    fn next_state(self, word: u64) -> usize {
        (self.0 >> 22) as usize + (word & mask(self.state_bits())) as usize
    }

    /// Those of its two residuals.
    #[inline(always)]
    fn lengths(self) -> [u32; 2] {
        let first = self.0 >> 16 & 31;
        let second = self.all_bits().wrapping_sub(self.state_bits()).wrapping_sub(first);
        [first, if self.0 >> 16 & Self::ESCAPES == 0 { second } else { ESCAPED.into() }]
    }
}

pub(super) struct DecodingTables {
    /// The first table is that of any context which has none.
    transitions: Vec<Transition>,
    starts: [u32; 256],
}

/// What a writer does for one symbol.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Emission {
    /// Added to a state, it has the number of bits that this gives in its top half.
    state_bits: u32,
    /// Where the symbol's next states are, less its share.
    start: u16,
    residual_bits: u8,
}

impl Emission {
    /// In place of an escape's residual bits. It is more than a word has, so one test finds both.
    const ESCAPES: u8 = 128;
    const WITH_NO_TABLE: Self = Self { state_bits: 0, start: 0, residual_bits: Self::ESCAPES };
}

/// The bits of a strip, of which those that fill no byte yet are held.
struct StripBits<'a> {
    bytes: &'a mut [u8; STRIP_BYTES + 8],
    end: usize,
    held: u64,
    held_bits: u32,
}

impl StripBits<'_> {
    #[inline(always)]
    fn put(&mut self, code: u64, bits: u32) {
        self.held |= code.wrapping_shl(self.held_bits);
        self.held_bits += bits;
        self.bytes[self.end % STRIP_BYTES..][..8].copy_from_slice(&self.held.to_le_bytes());
        self.end += self.held_bits as usize / 8;
        self.held >>= self.held_bits & 56;
        self.held_bits %= 8;
    }
}

pub(super) struct EncodingTables {
    /// By context and symbol.
    emissions: Box<[Emission; EMISSIONS]>,
    /// A writer's states are `STATES` more than a reader's.
    next_states: Box<[u16; NEXT_STATES]>,
}

#[inline(always)]
fn mask(bits: u32) -> u64 {
    (1 << (bits & 63)) - 1
}

fn transitions(table: &PairTable) -> impl Iterator<Item = Transition> {
    table.states().map(|(place, count)| Transition::new(table.0[place].0.into(), count))
}

/// An array that is too large to be made on the stack.
fn boxed<T, const N: usize>(items: impl Iterator<Item = T>) -> Box<[T; N]> {
    items.take(N).collect::<Box<[T]>>().try_into().unwrap_or_else(|_| unreachable!("it has no end"))
}

impl Default for DecodingTables {
    fn default() -> Self {
        Self { transitions: transitions(&PairTable::default()).collect(), starts: [0; _] }
    }
}

impl DecodingTables {
    pub fn restart(&mut self) {
        // It keeps room for what the last segment used, so that segments do not add up.
        self.transitions.shrink_to(2 * self.transitions.len());
        self.transitions.truncate(STATES);
        self.starts = [0; _];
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
        let last = bytes.len().checked_sub(SLACK)?;
        let peek = |at: usize| {
            let word: &[u8; SLACK] =
                bytes[Some(at / 8).filter(|&byte| byte <= last)?..].first_chunk()?;
            Some(u64::from_le_bytes(*word) >> (at % 8))
        };
        let (transitions, starts) = (&self.transitions[..], self.starts);
        let mut at = bits.checked_sub(4 * STATE_BITS as usize)?;
        let first = peek(at)?;
        let mut states = [0, 1, 2, 3].map(|turn| (first >> (turn * STATE_BITS)) as usize % STATES);
        let (mut contexts, mut steps, mut words) = ([0; PAIRS], [Transition(0); PAIRS], [0; PAIRS]);
        let strips = residuals.chunks_mut(STRIP).zip(lengths.chunks_mut(STRIP));
        for ((residuals, lengths), levels) in strips.zip(levels.chunks(STRIP)) {
            for (context, pair) in contexts.iter_mut().zip(levels.as_chunks::<2>().0) {
                let pair = u16::from_le_bytes(*pair);
                *context = ((pair & 255) * LEVELS as u16 + (pair >> 8)) as u8;
            }
            let rounds = steps.as_chunks_mut::<4>().0.iter_mut().zip(words.as_chunks_mut::<4>().0);
            for (contexts, (steps, words)) in
                contexts.as_chunks::<4>().0.iter().zip(rounds).take(levels.len() / ROUND)
            {
                let mut total = 0;
                for turn in 0..4 {
                    let start = starts[usize::from(contexts[turn])] as usize;
                    steps[turn] = *transitions.get(start + states[turn])?;
                    total += steps[turn].all_bits();
                }
                // Most rounds fit in one word, whose load need not wait for the tables.
                if let Some(word) =
                    peek(at.wrapping_sub(WORD_BITS as usize)).filter(|_| total <= WORD_BITS)
                {
                    let mut left = WORD_BITS;
                    for turn in 0..4 {
                        left -= steps[turn].all_bits();
                        words[turn] = word >> left;
                        states[turn] = steps[turn].next_state(words[turn]);
                    }
                    at -= total as usize;
                    continue;
                }
                for turn in 0..4 {
                    at = at.wrapping_sub(steps[turn].all_bits() as usize);
                    words[turn] = peek(at)?;
                    states[turn] = steps[turn].next_state(words[turn]);
                }
            }
            let pairs = residuals.as_chunks_mut().0.iter_mut().zip(lengths.as_chunks_mut().0);
            for ((residuals, lengths), (step, word)) in pairs.zip(steps.iter().zip(&words)) {
                let ([first, second], word) = (step.lengths(), word >> (step.state_bits() & 63));
                *residuals =
                    [residual_of(first, word as u32), residual_of(second, (word >> first) as u32)];
                *lengths = ((first | second << 8) as u16).to_le_bytes();
            }
        }
        (at == 0).then_some(())
    }
}

/// The top bit of a residual's size is known from its length, so the sign takes its place.
#[inline(always)]
fn residual_of(length: u32, bits: u32) -> i32 {
    let top = 1_u32 << (length % 32);
    let (size, sign) = ((((bits & (top - 1)) | top) >> 1) as i32, -((bits & 1) as i32));
    (size ^ sign).wrapping_sub(sign)
}

/// Fills `plain` with the bits of each pair of residuals, side by side.
#[inline(always)]
fn join_plain_bits(residuals: &[i32], lengths: &[u8], plain: &mut [u64; PAIRS]) {
    let mut each = [0; STRIP];
    for ((bits, &residual), &length) in each.iter_mut().zip(residuals).zip(lengths) {
        *bits =
            (residual.unsigned_abs() << 1 | u32::from(residual < 0)) & ((1 << (length % 32)) - 1);
    }
    let pairs = each.as_chunks::<2>().0.iter().zip(lengths.as_chunks::<2>().0);
    for (plain, (&[first, second], &lengths)) in plain.iter_mut().zip(pairs) {
        *plain = u64::from(first) | u64::from(second) << (u16::from_le_bytes(lengths) % 32);
    }
}

impl Default for EncodingTables {
    fn default() -> Self {
        // With no table, a state stays as it is.
        let next_states = boxed(0..=u16::MAX);
        Self { emissions: boxed(std::iter::repeat(Emission::WITH_NO_TABLE)), next_states }
    }
}

impl EncodingTables {
    pub fn restart(&mut self) {
        self.emissions.fill(Emission::WITH_NO_TABLE);
    }

    pub fn set(&mut self, context: usize, table: &PairTable) {
        let first = (2 + context) * STATES;
        let (mut emissions, mut start) = (Vec::with_capacity(table.0.len()), first as u16);
        for &(symbol, share) in &table.0 {
            let (symbol, state_bits) = (usize::from(symbol), STATE_BITS - share.ilog2());
            let residual_bits = match symbol {
                ESCAPE => Emission::ESCAPES,
                _ => (symbol / LENGTHS + symbol % LENGTHS) as u8,
            };
            emissions.push(Emission {
                // A low state gives one bit less.
                state_bits: (state_bits << 16).wrapping_sub(u32::from(share) << state_bits),
                start: start - share,
                residual_bits,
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

    /// Codes pairs into `out`, the last first, and gives how many bits that took.
    ///
    /// A token is a pair's context and symbol. The pairs that escape are added to `escapes`.
    #[inline(always)]
    pub fn encode(
        &self,
        (tokens, residuals, lengths): (&[u16], &[i32], &[u8]),
        out: &mut Vec<u8>,
        escapes: &mut Vec<u32>,
    ) -> usize {
        let (emissions, next_states) = (&*self.emissions, &*self.next_states);
        let (mut states, mut plain, mut escaped) = ([STATES as u32; 4], [0; PAIRS], [0; PAIRS]);
        let mut bits = StripBits { bytes: &mut [0; _], end: 0, held: 0, held_bits: 0 };
        out.clear();
        for (strip, tokens) in tokens.chunks(PAIRS).enumerate().rev() {
            join_plain_bits(&residuals[strip * STRIP..], &lengths[strip * STRIP..], &mut plain);
            let mut escaped_count = 0;
            let rounds = tokens.as_chunks::<4>().0.iter().zip(plain.as_chunks::<4>().0);
            for (round, (tokens, plain)) in rounds.enumerate().rev() {
                let (mut codes, mut sizes) = ([0; 4], [0; 4]);
                for turn in 0..4 {
                    let (step, state) =
                        (&emissions[usize::from(tokens[turn]) % EMISSIONS], states[turn]);
                    let state_bits = state.wrapping_add(step.state_bits) >> 16;
                    let next = u32::from(step.start) + state.wrapping_shr(state_bits);
                    states[turn] = next_states[next as usize % NEXT_STATES].into();
                    codes[turn] = (u64::from(state) & mask(state_bits))
                        | plain[turn].wrapping_shl(state_bits);
                    sizes[turn] = state_bits + u32::from(step.residual_bits);
                }
                let total = sizes.iter().sum();
                if total <= WORD_BITS {
                    let join =
                        |joined: u64, turn: usize| joined.wrapping_shl(sizes[turn]) | codes[turn];
                    bits.put((1..4).fold(codes[0], join), total);
                    continue;
                }
                for turn in (0..4).rev() {
                    let size = sizes[turn] % u32::from(Emission::ESCAPES);
                    bits.put(codes[turn] & mask(size), size);
                    if size != sizes[turn] {
                        escaped[escaped_count % PAIRS] = (4 * round + turn) as u32;
                        escaped_count += 1;
                    }
                }
            }
            out.extend_from_slice(&bits.bytes[..std::mem::take(&mut bits.end)]);
            let first = (strip * PAIRS) as u32;
            escapes.extend(escaped[..escaped_count].iter().map(|pair| first + pair));
        }
        states.into_iter().for_each(|state| bits.put((state % STATES as u32).into(), STATE_BITS));
        let count = 8 * (out.len() + bits.end) + bits.held_bits as usize;
        out.extend_from_slice(&bits.bytes[..bits.end + bits.held_bits.div_ceil(8) as usize]);
        count
    }
}
