//! Chooses a channel's precision, from the way that its numbers are written.

/// No precision is finer than this many decimals.
const MOST_DECIMALS: usize = 18;
const MOST_STEPS: f64 = (1_u64 << 50) as f64;

/// How many numbers have each count of decimals. The last entry has all that are too fine.
type Counts = [u64; MOST_DECIMALS + 2];

/// How fine and how large a channel's numbers are, over all joints.
#[derive(Clone, Copy, Default)]
pub(super) struct Digits {
    written: Counts,
    /// The same without the zeros at their ends.
    needed: Counts,
    largest: f64,
}

impl Digits {
    /// Takes note of `number`, which was written as `word`.
    pub fn note(&mut self, word: &str, number: f64) {
        // Zero fits every precision, and tools write it in ways of its own.
        if number == 0.0 {
            return;
        }
        let (digits, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
        let fraction = digits.split_once('.').map_or("", |(_, fraction)| fraction);
        let zeros = digits.bytes().rev().filter(|&c| c != b'.').take_while(|&c| c == b'0').count();
        // An exponent too long to parse gives up on a precision, which loses nothing.
        let exponent = exponent.parse().unwrap_or(i64::MIN);
        let entry = |decimals: i64| {
            decimals.saturating_sub(exponent).clamp(0, MOST_DECIMALS as i64 + 1) as usize
        };
        self.written[entry(fraction.len() as i64)] += 1;
        self.needed[entry(fraction.len() as i64 - zeros as i64)] += 1;
        self.largest = self.largest.max(number.abs());
    }

    /// The step that holds every number, unless it is needlessly fine for most of them.
    pub fn precision(&self) -> Option<f64> {
        let decimals = self.needed.iter().rposition(|&count| count > 0).unwrap_or(0);
        let total: u64 = self.needed.iter().sum();
        let is_for_odd_numbers = 3 * self.needed[decimals] < total;
        // With a count of significant digits, only the smallest numbers are written so finely.
        let is_for_small_numbers = 4 * self.written[decimals..].iter().sum::<u64>() < 3 * total;
        if decimals > MOST_DECIMALS || is_for_odd_numbers || is_for_small_numbers {
            return None;
        }
        let scale = 10_u64.pow(decimals as u32) as f64;
        (self.largest * scale <= MOST_STEPS).then(|| scale.recip())
    }
}
