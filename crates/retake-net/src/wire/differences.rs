//! A few numbers of about one size, such as how far each part of a vector is from its guess.
//!
//! The widest one's width comes first. Each number then has a class, as many are zero, and its bits.

use std::hint::select_unpredictable;

use super::bits::{BitReader, BitWriter, low, width};

/// This width says that six more bits give the real one.
const LONG: u32 = 15;
/// Up to this width, classes would cost more than they save.
const NARROW: u32 = 2;

const ZERO: u64 = 0;
const WIDEST: u64 = 1;
const ONE_BIT_LESS: u64 = 2;
const SMALLER: u64 = 3;

#[inline]
pub(super) fn widest(numbers: &[u64]) -> u32 {
    width(numbers.iter().fold(0, |all, each| all | each))
}

#[inline(always)]
pub(super) fn write(bits: &mut BitWriter, numbers: &[u64]) {
    let widest = widest(numbers);
    bits.push(4, widest.min(LONG).into());
    if widest >= LONG {
        bits.push(6, (widest - LONG).into());
    }
    match *numbers {
        _ if widest == 0 => {}
        [only] => bits.push(widest - 1, low(widest - 1, only)),
        _ if widest <= NARROW => numbers.iter().for_each(|&number| bits.push(widest, number)),
        _ => {
            for &number in numbers {
                let class = WIDEST
                    + u64::from(number >> (widest - 1) == 0)
                    + u64::from(number >> (widest - 2) == 0);
                let count = widest - 2 + u32::from(class == WIDEST);
                let (class, count) = select_unpredictable(number == 0, (ZERO, 0), (class, count));
                if widest < 64 {
                    bits.push(2 + count, class | low(count, number) << 2);
                } else {
                    bits.push(2, class);
                    bits.push(count, low(count, number));
                }
            }
        }
    }
}

#[inline]
pub(super) fn read(bits: &mut BitReader, numbers: &mut [u64]) {
    let widest = match bits.take(4) as u32 {
        LONG => (LONG + bits.take(6) as u32).min(64),
        short => short,
    };
    match numbers {
        [only] => *only = bits.of_width(widest),
        _ if widest <= NARROW => numbers.fill_with(|| bits.take(widest)),
        _ => numbers.fill_with(|| match bits.take(2) {
            ZERO => 0,
            WIDEST => bits.of_width(widest),
            ONE_BIT_LESS => bits.of_width(widest - 1),
            SMALLER.. => bits.take(widest - 2),
        }),
    }
}
