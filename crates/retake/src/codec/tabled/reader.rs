//! Reads residuals by tables, from the end of a block.

use super::priors::CONTEXTS;
use super::symbols::{
    CONTEXT_BITS, ESCAPE, ESCAPED_LENGTH_BITS, LengthTable, STATE_BITS, STATES, Tabled,
    first_tables, mask, table_of,
};
use std::sync::{Arc, LazyLock};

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
        let failed = Place { bits: usize::MAX / 2, state: 0 };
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
    Some(Place { bits: *at, state })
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
            (self.place, escaped) = read_escaped(self.bytes, self.place.bits, transition);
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
}

#[cold]
fn read_escaped(bytes: &[u8], mut at: usize, transition: u32) -> (Place, (i64, u32)) {
    let state = ((transition >> 8) + take(bytes, &mut at, transition >> 4 & 15) as u32) as u8;
    let length = (take(bytes, &mut at, ESCAPED_LENGTH_BITS) as u32).min(64);
    let low = take(bytes, &mut at, length.min(32));
    let plain = low | take(bytes, &mut at, length.saturating_sub(32)) << 32;
    (Place { bits: at, state }, (residual_of(length, plain), length))
}

impl Drop for Cursor<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.home = self.place;
    }
}
