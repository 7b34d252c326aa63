//! Reads residuals by tables, from the end of a block.

use super::priors::CONTEXTS;
use super::symbols::{
    CONTEXT_BITS, ESCAPE, ESCAPED_LENGTH_BITS, LengthTable, STATE_BITS, STATES, Tabled, UNCODED,
    first_tables, mask, table_of,
};
use std::sync::{Arc, LazyLock};
use wide::i32x4;

/// What a reader does in each state: the symbol, how many bits it takes, and what it adds them to.
type Transitions = [[u16; STATES]; 1 << CONTEXT_BITS];

fn transitions(table: &LengthTable) -> [u16; STATES] {
    let mut transitions = [0; STATES];
    for (transition, (place, count)) in transitions.iter_mut().zip(table.states()) {
        let bits = STATE_BITS - count.ilog2();
        *transition =
            table.0[place].0 | (bits as u16) << 4 | ((count << bits) - STATES as u16) << 8;
    }
    transitions
}

static FIRST_TRANSITIONS: LazyLock<Arc<Transitions>> = LazyLock::new(|| {
    let mut all = [[0; STATES]; _];
    all.iter_mut().zip(first_tables()).for_each(|(each, table)| *each = transitions(&table));
    all[UNCODED] = std::array::from_fn(|state| (state as u16) << 8);
    Arc::new(all)
});

pub(crate) struct TabledReader {
    /// Shared by all readers until a table is replaced.
    transitions: Arc<Transitions>,
    is_open: bool,
    place: Place,
    /// Where the stream ends, in bits.
    end: usize,
}

impl Default for TabledReader {
    fn default() -> Self {
        Self {
            transitions: FIRST_TRANSITIONS.clone(),
            is_open: false,
            place: Place::default(),
            end: 0,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// The bits before those that have been read. It wraps around if the stream runs out.
    bits: usize,
    state: u8,
    /// Those of the other three of four lengths, once the block has had any.
    more_states: Option<[u8; 3]>,
}

/// A reader at work, which a loop can keep in registers.
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    transitions: &'a Transitions,
    place: Place,
    home: &'a mut Place,
}

/// Up to 56 bits, or zeros if they are outside.
#[inline(always)]
fn peek(bytes: &[u8], at: usize) -> u64 {
    let word = bytes.get(at / 8..at / 8 + 8).and_then(<[u8]>::first_chunk);
    word.map_or(0, |word| u64::from_le_bytes(*word)) >> (at % 8)
}

fn take(bytes: &[u8], at: &mut usize, bits: u32) -> u64 {
    *at = at.wrapping_sub(bits as usize);
    peek(bytes, *at) & mask(bits)
}

/// A residual from its length and its bits. The top bit is known, so the sign takes its place.
#[inline(always)]
fn residual_of(length: u32, plain: u64) -> i64 {
    let top = u64::from(length > 0).wrapping_shl(length.wrapping_sub(1));
    let (size, sign) = ((top | plain >> 1) as i64, -((plain & 1) as i64));
    (size ^ sign).wrapping_sub(sign)
}

impl TabledReader {
    /// Goes on to the next block.
    pub fn restart(&mut self) {
        self.is_open = false;
        self.place = Place::default();
        self.end = 0;
    }

    /// Whether it has read past the start of its stream, or met a table that is not valid.
    #[inline(always)]
    pub fn has_failed(&self) -> bool {
        self.place.bits > self.end
    }

    pub fn bits_read(&self) -> usize {
        self.end.saturating_sub(self.place.bits)
    }

    /// The stream ends so many `slack` bytes before the end of `bytes`.
    #[inline(always)]
    pub fn cursor<'a>(&'a mut self, bytes: &'a [u8], slack: usize) -> Cursor<'a> {
        if !self.is_open {
            self.open(bytes, slack);
        }
        Cursor { bytes, transitions: &self.transitions, place: self.place, home: &mut self.place }
    }

    #[cold]
    #[inline(never)]
    fn open(&mut self, bytes: &[u8], slack: usize) {
        let failed = Place { bits: usize::MAX / 2, ..Place::default() };
        self.is_open = true;
        self.end = 8 * bytes.len().saturating_sub(slack);
        self.place = read_head(bytes, self.end, &mut self.transitions).unwrap_or(failed);
    }
}

/// Reads what comes before the residuals: a bit that marks the end, new tables, and the state.
fn read_head(bytes: &[u8], end: usize, all: &mut Arc<Transitions>) -> Option<Place> {
    let last = bytes[(end / 8).checked_sub(1)?];
    let at = &mut (end - 8 + last.checked_ilog2()? as usize);
    let mut least = 0;
    while take(bytes, at, 1) == 1 {
        let context = take(bytes, at, CONTEXT_BITS) as usize;
        let shares = [(); ESCAPE].map(|()| match take(bytes, at, 1) {
            0 => 0,
            _ => {
                let top = take(bytes, at, 3) as u32;
                (1 << top | take(bytes, at, top)) as u8
            }
        });
        *Arc::make_mut(all).get_mut(context).filter(|_| (least..CONTEXTS).contains(&context))? =
            transitions(&table_of(shares)?);
        least = context + 1;
    }
    let state = take(bytes, at, STATE_BITS) as u8;
    Some(Place { bits: *at, state, more_states: None })
}

impl Tabled for Cursor<'_> {
    #[inline(always)]
    fn residual(&mut self, context: usize, skipped: u32, _: i64) -> (i64, u32) {
        let transition = u32::from(
            self.transitions[context % (1 << CONTEXT_BITS)][usize::from(self.place.state)],
        );
        let (symbol, state_bits) = (transition & 15, transition >> 4 & 15);
        if symbol == ESCAPE as u32 {
            let escaped;
            (self.place, escaped) = read_escaped(self.bytes, self.place, transition);
            return escaped;
        }
        let length = std::hint::select_unpredictable(symbol == 0, 0, symbol + skipped);
        self.place.bits = self.place.bits.wrapping_sub((state_bits + length) as usize);
        let word = peek(self.bytes, self.place.bits);
        self.place.state = ((transition >> 8) + (word & mask(state_bits)) as u32) as u8;
        let plain = word >> state_bits & mask(length);
        let (size, sign) = (((1 << (length & 63) | plain) >> 1) as i64, -((plain & 1) as i64));
        ((size ^ sign) - sign, length)
    }

    #[inline(always)]
    fn lengths(&mut self, contexts: i32x4, skipped: i32x4, _: i32x4) -> i32x4 {
        if let Some([second, third, fourth]) = self.place.more_states {
            // Each has a state of its own, so no look-up waits for another.
            let (contexts, states) =
                (contexts.to_array(), [self.place.state, second, third, fourth]);
            let transitions: [u32; 4] = std::array::from_fn(|lane| {
                let table = &self.transitions[contexts[lane] as usize % (1 << CONTEXT_BITS)];
                table[usize::from(states[lane])].into()
            });
            let symbols = i32x4::from_array(transitions.map(u32::cast_signed)) & 15;
            if symbols.simd_eq(ESCAPE as i32).none() {
                let start = self.place.bits.saturating_sub(4 * STATE_BITS as usize);
                let (word, mut left) = (peek(self.bytes, start), self.place.bits - start);
                let [state, more_states @ ..] = transitions.map(|transition| {
                    let state_bits = transition >> 4 & 15;
                    left = left.wrapping_sub(state_bits as usize);
                    let low = word.wrapping_shr(left as u32) & mask(state_bits);
                    ((transition >> 8) + low as u32) as u8
                });
                self.place =
                    Place { bits: start.wrapping_add(left), state, more_states: Some(more_states) };
                return (symbols + skipped) & symbols.simd_gt(0);
            }
        }
        let lengths;
        (self.place, lengths) =
            read_lengths(self.bytes, self.transitions, self.place, [contexts, skipped]);
        lengths
    }
}

/// Reads four lengths one by one, as they are the block's first or some are escaped.
#[cold]
#[inline(never)]
fn read_lengths(
    bytes: &[u8],
    transitions: &Transitions,
    Place { bits: mut at, state, more_states }: Place,
    [contexts, skipped]: [i32x4; 2],
) -> (Place, i32x4) {
    let [second, third, fourth] =
        more_states.unwrap_or_else(|| [(); 3].map(|()| take(bytes, &mut at, STATE_BITS) as u8));
    let mut states = [state, second, third, fourth];
    let lengths = std::array::from_fn(|lane| {
        let table = &transitions[contexts.as_array()[lane] as usize % (1 << CONTEXT_BITS)];
        let transition = u32::from(table[usize::from(states[lane])]);
        states[lane] =
            ((transition >> 8) + take(bytes, &mut at, transition >> 4 & 15) as u32) as u8;
        match transition as usize & 15 {
            0 => 0,
            ESCAPE => take(bytes, &mut at, ESCAPED_LENGTH_BITS) as i32,
            symbol => symbol as i32 + skipped.as_array()[lane],
        }
    });
    let [state, more_states @ ..] = states;
    (Place { bits: at, state, more_states: Some(more_states) }, i32x4::from_array(lengths))
}

#[cold]
fn read_escaped(bytes: &[u8], place: Place, transition: u32) -> (Place, (i64, u32)) {
    let mut at = place.bits;
    let state = ((transition >> 8) + take(bytes, &mut at, transition >> 4 & 15) as u32) as u8;
    let length = (take(bytes, &mut at, ESCAPED_LENGTH_BITS) as u32).min(64);
    let low = take(bytes, &mut at, length.min(32));
    let plain = low | take(bytes, &mut at, length.saturating_sub(32)) << 32;
    (Place { bits: at, state, ..place }, (residual_of(length, plain), length))
}

impl Drop for Cursor<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.home = self.place;
    }
}
