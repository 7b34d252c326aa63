//! How often each symbol occurs, as a table of asymmetric numeral systems (tANS).

/// Symbols in rising order, each with its share of the `STATES`. The last is the escape,
/// `SYMBOLS - 1`, which stands for any that the table lacks.
#[derive(Clone)]
pub(super) struct Table<const STATES: usize, const SYMBOLS: usize>(pub Vec<(u16, u16)>);

/// About 16 times the binary logarithm, and the same on every platform.
fn logarithm(x: u32) -> u64 {
    u64::from((x as f32).to_bits() >> 19) - 127 * 16
}

impl<const STATES: usize, const SYMBOLS: usize> Default for Table<STATES, SYMBOLS> {
    /// Every symbol escapes, at no cost.
    fn default() -> Self {
        Self(vec![(Self::ESCAPE as u16, STATES as u16)])
    }
}

impl<const STATES: usize, const SYMBOLS: usize> Table<STATES, SYMBOLS> {
    pub const ESCAPE: usize = SYMBOLS - 1;

    /// The table for these counts of each symbol.
    pub fn fitting(counts: &[u32]) -> Self {
        let total: u64 = counts.iter().map(|&count| u64::from(count)).sum();
        let share = |count: u64| ((2 * count * STATES as u64 + total) / (2 * total)).max(1) as u16;
        let (mut shares, mut escaped) = (Vec::new(), 0);
        for (symbol, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            // A state for so rare a symbol would cost the others more than escaping costs it.
            if symbol != Self::ESCAPE && count > 1 && u64::from(count) * 8 * STATES as u64 >= total
            {
                shares.push((symbol as u16, share(count.into())));
            } else {
                escaped += u64::from(count);
            }
        }
        shares.push((Self::ESCAPE as u16, share(escaped + 1)));
        // Rounding's error goes to the largest shares, which feel it least.
        let mut order: Vec<usize> = (0..shares.len()).collect();
        order.sort_by_key(|&place| std::cmp::Reverse(shares[place].1));
        let mut sum: usize = shares.iter().map(|&(_, share)| usize::from(share)).sum();
        for place in order.into_iter().cycle() {
            let share = &mut shares[place].1;
            let most = usize::from(*share).div_ceil(16).min(sum.abs_diff(STATES));
            match sum.cmp(&STATES) {
                std::cmp::Ordering::Equal => break,
                std::cmp::Ordering::Less => {
                    *share += most as u16;
                    sum += most;
                }
                std::cmp::Ordering::Greater if *share > 1 => {
                    *share -= most as u16;
                    sum -= most;
                }
                std::cmp::Ordering::Greater => {}
            }
        }
        Self(shares)
    }

    /// Roughly the bits that symbols with these counts take, besides their plain bits.
    pub fn cost(&self, counts: &[u32]) -> u64 {
        const ESCAPED_LENGTHS: u64 = 16 * 7;
        let cost_of = |share: u16| logarithm(STATES as u32) - logarithm(share.into());
        let escape = self.0.last().map_or(0, |&(_, share)| cost_of(share)) + ESCAPED_LENGTHS;
        let total: u64 = counts.iter().map(|&count| u64::from(count)).sum();
        let (mut cost, mut coded) = (0, 0);
        for &(symbol, share) in &self.0[..self.0.len() - 1] {
            cost += u64::from(counts[usize::from(symbol)]) * cost_of(share);
            coded += u64::from(counts[usize::from(symbol)]);
        }
        (cost + (total - coded) * escape) / 16
    }

    /// Roughly the bits that the table itself takes.
    pub fn own_cost(&self) -> u64 {
        8 + 8 * self.0.len() as u64
    }

    /// For each state in order: its symbol's place in the table, and which of that symbol's states
    /// it is, counted from its share.
    pub fn states(&self) -> impl Iterator<Item = (usize, u16)> {
        let stride = STATES / 2 + STATES / 8 + 3;
        let (mut places, mut state) = ([0_u16; STATES], 0);
        for (place, &(_, share)) in (0..).zip(&self.0) {
            for _ in 0..share {
                places[state] = place;
                state = (state + stride) % STATES;
            }
        }
        let mut next: Vec<u16> = self.0.iter().map(|&(_, share)| share).collect();
        places.into_iter().map(usize::from).map(move |place| {
            next[place] += 1;
            (place, next[place] - 1)
        })
    }
}
