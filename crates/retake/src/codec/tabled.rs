//! Codes residuals by tables that stay the same within a block, which is quicker than learning.
//!
//! A context picks the table of a residual's length. Its stream lies at the end of the block's plain
//! bytes and is read backwards, because a writer has to code the last residual first.

use std::sync::{Arc, LazyLock};

use super::priors::{CONTEXTS, SHARES};
use super::table::Table;

const STATE_BITS: u32 = 8;
const STATES: usize = 1 << STATE_BITS;
/// A symbol is a length, less the bits that are skipped if a long one is expected, or 0 for no residual.
const SYMBOLS: usize = 16;
const ESCAPE: usize = SYMBOLS - 1;
const ESCAPED_LENGTH_BITS: u32 = 7;
const CONTEXT_BITS: u32 = 6;
const MOST_TABLE_BYTES: usize = 24;

type LengthTable = Table<STATES, SYMBOLS>;

/// Writes or reads residuals.
pub(crate) trait Tabled {
    /// Gives the residual, and the number of bits in its size, of which at most 32 are `skipped`.
    fn residual(&mut self, context: usize, skipped: u32, residual: i64) -> (i64, u32);
}

fn table_of(shares: [u8; ESCAPE]) -> Option<LengthTable> {
    let left = STATES.checked_sub(shares.iter().map(|&share| usize::from(share)).sum())?;
    let shares = (0..).zip(shares.map(u16::from)).filter(|&(_, share)| share > 0);
    (left > 0).then(|| Table(shares.chain([(ESCAPE as u16, left as u16)]).collect()))
}

fn first_tables() -> impl Iterator<Item = LengthTable> {
    SHARES.into_iter().filter_map(table_of)
}

#[inline(always)]
fn mask(bits: u32) -> u64 {
    (1 << (bits & 63)) - 1
}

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

pub(super) struct TabledReader {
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

/// Keeps a block's residuals until it ends.
#[derive(Default)]
pub(crate) struct TabledWriter {
    tokens: Vec<Token>,
    /// The sum of their lengths.
    plain_bits: usize,
    /// By context. Empty until the first block that has residuals.
    models: Vec<Model>,
}

struct Token {
    plain: u64,
    context: u8,
    symbol: u8,
    length: u8,
}

struct Model {
    table: LengthTable,
    /// In the segment so far.
    counts: [u32; SYMBOLS],
    /// Made when the table is first used.
    emissions: Option<Box<Emissions>>,
}

struct Emissions {
    /// By symbol: where its states start, and how many it has.
    symbols: [(u16, u16); SYMBOLS],
    states: [u8; STATES],
}

/// Bits that a reader takes from the end.
struct Backwards<'a> {
    bytes: &'a mut Vec<u8>,
    held: u128,
    held_bits: u32,
}

impl Backwards<'_> {
    fn put(&mut self, bits: u32, value: u64) {
        self.held |= u128::from(value & mask(bits)) << self.held_bits;
        self.held_bits += bits;
        if self.held_bits >= 64 {
            self.bytes.extend((self.held as u64).to_le_bytes());
            self.held >>= 64;
            self.held_bits -= 64;
        }
    }

    fn put_table(&mut self, context: usize, table: &LengthTable) {
        for symbol in (0..ESCAPE as u16).rev() {
            let share = table.0.iter().find(|(each, _)| *each == symbol).map(|&(_, share)| share);
            if let Some(share) = share {
                self.put(share.ilog2(), share.into());
                self.put(3, share.ilog2().into());
            }
            self.put(1, share.is_some().into());
        }
        self.put(CONTEXT_BITS, context as u64);
        self.put(1, 1);
    }

    fn finish(mut self) {
        self.put(1, 1);
        self.bytes.extend(&self.held.to_le_bytes()[..self.held_bits.div_ceil(8) as usize]);
    }
}

impl Tabled for &mut TabledWriter {
    #[inline]
    fn residual(&mut self, context: usize, skipped: u32, residual: i64) -> (i64, u32) {
        let length = 64 - residual.unsigned_abs().leading_zeros();
        let symbol = match length.wrapping_sub(skipped) as usize {
            _ if length == 0 => 0,
            near @ 1..ESCAPE => near,
            _ => ESCAPE,
        };
        let plain = residual.unsigned_abs() << 1 | u64::from(residual < 0);
        self.tokens.push(Token {
            plain,
            context: context as u8,
            symbol: symbol as u8,
            length: length as u8,
        });
        self.plain_bits += length as usize;
        (residual, length)
    }
}

impl TabledWriter {
    /// Roughly the bytes that it will add to the block.
    pub fn bytes(&self) -> usize {
        (self.plain_bits + 2 * self.tokens.len()) / 8
    }

    /// At least the bytes that it will add to the block. A table is only sent if it takes less
    /// than the residuals could.
    pub fn most_bytes(&self) -> usize {
        let bytes = self.plain_bits.div_ceil(8) + 2 * self.tokens.len();
        if bytes == 0 { 0 } else { bytes + (4 * bytes).min(MOST_TABLE_BYTES * CONTEXTS) + 2 }
    }

    /// Appends the block's stream, if it has any residuals.
    pub fn finish(&mut self, bytes: &mut Vec<u8>) {
        if self.tokens.is_empty() {
            return;
        }
        let replaced = self.review_tables();
        let (mut out, mut state) = (Backwards { bytes, held: 0, held_bits: 0 }, STATES as u32);
        for Token { plain, context, symbol, length } in self.tokens.drain(..).rev() {
            let Model { table, emissions, .. } = &mut self.models[usize::from(context)];
            let Emissions { symbols, states } =
                &**emissions.get_or_insert_with(|| Emissions::of(table));
            let escapes = usize::from(symbol) == ESCAPE || symbols[usize::from(symbol)].1 == 0;
            let (length, (start, share)) =
                (length.into(), symbols[if escapes { ESCAPE } else { symbol.into() }]);
            let most_bits = STATE_BITS - share.ilog2();
            let state_bits = most_bits - u32::from(state < u32::from(share) << most_bits);
            if escapes {
                out.put(u32::saturating_sub(length, 32), plain >> 32);
                out.put(length.min(32), plain);
                out.put(ESCAPED_LENGTH_BITS, length.into());
            }
            out.put(state_bits, state.into());
            if !escapes {
                out.put(length, plain);
            }
            let place = u32::from(start) + (state >> state_bits) - u32::from(share);
            state = STATES as u32 + u32::from(states[place as usize]);
        }
        out.put(STATE_BITS, state.into());
        out.put(1, 0);
        replaced
            .into_iter()
            .rev()
            .for_each(|context| out.put_table(context, &self.models[context].table));
        out.finish();
        self.plain_bits = 0;
    }

    /// Replaces the tables that fit badly enough, and gives their contexts.
    fn review_tables(&mut self) -> Vec<usize> {
        if self.models.is_empty() {
            let model = |table| Model { table, counts: [0; SYMBOLS], emissions: None };
            self.models.extend(first_tables().map(model));
        }
        let (mut counts, mut replaced) = ([[0; SYMBOLS]; CONTEXTS], Vec::new());
        for token in &self.tokens {
            counts[usize::from(token.context)][usize::from(token.symbol)] += 1;
        }
        for (context, (model, counts)) in self.models.iter_mut().zip(&counts).enumerate() {
            if counts == &[0; SYMBOLS] {
                continue;
            }
            model
                .counts
                .iter_mut()
                .zip(counts)
                .for_each(|(all, more)| *all = all.saturating_add(*more));
            // It fits the past better than it will the future, so it has to save twice its cost.
            let fitting = LengthTable::fitting(&model.counts);
            let has_room = 8 * counts.iter().sum::<u32>() as usize >= MOST_TABLE_BYTES;
            let cost = |table: &LengthTable| table.cost(&model.counts);
            if has_room && cost(&model.table) > cost(&fitting) + 2 * fitting.own_cost() {
                *model = Model { table: fitting, counts: model.counts, emissions: None };
                replaced.push(context);
            }
        }
        replaced
    }
}

impl Emissions {
    fn of(table: &LengthTable) -> Box<Self> {
        let (mut emissions, mut start) = (Self { symbols: [(0, 0); _], states: [0; _] }, 0);
        for &(symbol, share) in &table.0 {
            emissions.symbols[usize::from(symbol)] = (start, share);
            start += share;
        }
        for (state, (place, count)) in table.states().enumerate() {
            let (start, share) = emissions.symbols[usize::from(table.0[place].0)];
            emissions.states[usize::from(start + count - share)] = state as u8;
        }
        Box::new(emissions)
    }
}
