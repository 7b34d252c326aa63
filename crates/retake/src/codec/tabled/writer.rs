//! Writes residuals by tables, the last first.

use wide::i32x4;

use super::priors::CONTEXTS;
use super::symbols::{
    CONTEXT_BITS, ESCAPE, ESCAPED_LENGTH_BITS, LengthTable, STATE_BITS, STATES, SYMBOLS, Tabled,
    UNCODED, first_tables, mask,
};

const MOST_TABLE_BYTES: usize = 24;

/// Keeps a block's residuals until it ends.
#[derive(Default)]
pub(crate) struct TabledWriter {
    tokens: Vec<Token>,
    /// The sum of their plain bits.
    plain_bits: usize,
    /// The first token that was one of four lengths. Three more states come just before it.
    first_of_four: Option<usize>,
    /// By context. Empty until the first block that has residuals.
    models: Vec<Model>,
}

struct Token {
    plain: u64,
    /// Its length, or 0 if its bits lie elsewhere.
    plain_bits: u8,
    /// Which of four states codes it.
    lane: u8,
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
        let plain = residual.unsigned_abs() << 1 | u64::from(residual < 0);
        self.push((0, context), skipped, length, Some(plain));
        (residual, length)
    }

    fn lengths(&mut self, contexts: i32x4, skipped: i32x4, lengths: i32x4) -> i32x4 {
        self.first_of_four.get_or_insert(self.tokens.len());
        for lane in 0..4 {
            let [context, skipped, length] =
                [contexts, skipped, lengths].map(|lanes| lanes.as_array()[lane] as u32);
            if context as usize != UNCODED {
                self.push((lane, context as usize), skipped, length, None);
            }
        }
        lengths
    }
}

impl TabledWriter {
    #[inline]
    fn push(
        &mut self,
        (lane, context): (usize, usize),
        skipped: u32,
        length: u32,
        plain: Option<u64>,
    ) {
        let symbol = match length.wrapping_sub(skipped) as usize {
            _ if length == 0 => 0,
            near @ 1..ESCAPE => near,
            _ => ESCAPE,
        };
        let plain_bits = plain.map_or(0, |_| length as u8);
        self.tokens.push(Token {
            plain: plain.unwrap_or(0),
            plain_bits,
            lane: lane as u8,
            context: context as u8,
            symbol: symbol as u8,
            length: length as u8,
        });
        self.plain_bits += usize::from(plain_bits);
    }

    /// Roughly the bytes that it will add to the block.
    pub fn bytes(&self) -> usize {
        (self.plain_bits + 2 * self.tokens.len()) / 8
    }

    /// At least the bytes that it will add to the block. A table is only sent if it takes less
    /// than the residuals could.
    pub fn most_bytes(&self) -> usize {
        let bytes = self.plain_bits.div_ceil(8) + 2 * self.tokens.len();
        if bytes == 0 { 0 } else { bytes + (4 * bytes).min(MOST_TABLE_BYTES * CONTEXTS) + 5 }
    }

    /// Appends the block's stream, if it has any residuals.
    pub fn finish(&mut self, bytes: &mut Vec<u8>) {
        if self.tokens.is_empty() {
            return;
        }
        let replaced = self.review_tables();
        let (mut out, mut lanes) = (Backwards { bytes, held: 0, held_bits: 0 }, [STATES as u32; 4]);
        let first_of_four = self.first_of_four.take();
        for (index, token) in self.tokens.drain(..).enumerate().rev() {
            let Token { plain, plain_bits, lane, context, symbol, length } = token;
            let state = lanes[usize::from(lane) % 4];
            let Model { table, emissions, .. } = &mut self.models[usize::from(context)];
            let Emissions { symbols, states } =
                &**emissions.get_or_insert_with(|| Emissions::of(table));
            let escapes = usize::from(symbol) == ESCAPE || symbols[usize::from(symbol)].1 == 0;
            let (plain_bits, (start, share)) =
                (plain_bits.into(), symbols[if escapes { ESCAPE } else { symbol.into() }]);
            let most_bits = STATE_BITS - share.ilog2();
            let state_bits = most_bits - u32::from(state < u32::from(share) << most_bits);
            if escapes {
                out.put(u32::saturating_sub(plain_bits, 32), plain >> 32);
                out.put(plain_bits.min(32), plain);
                out.put(ESCAPED_LENGTH_BITS, length.into());
            }
            out.put(state_bits, state.into());
            if !escapes {
                out.put(plain_bits, plain);
            }
            let place = u32::from(start) + (state >> state_bits) - u32::from(share);
            lanes[usize::from(lane) % 4] = STATES as u32 + u32::from(states[place as usize]);
            if first_of_four == Some(index) {
                lanes[1..].iter().rev().for_each(|&state| out.put(STATE_BITS, state.into()));
            }
        }
        out.put(STATE_BITS, lanes[0].into());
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
