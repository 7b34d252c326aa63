//! Writes JSON whose large integers survive a reader that holds all numbers as doubles.

use std::io::{self, Write};

use serde_json::Serializer;
use serde_json::ser::{CompactFormatter, Formatter};

/// Below this, a double tells every integer from its neighbours.
const EXACT: u64 = 1 << 53;

/// Compact JSON, which may have large integers in quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Quoting {
    pub quotes_large_integers: bool,
}

impl Quoting {
    pub fn serializer<W: Write>(self, out: W) -> Serializer<W, Self> {
        Serializer::with_formatter(out, self)
    }
}

impl Formatter for Quoting {
    fn write_i64<W: ?Sized + Write>(&mut self, out: &mut W, value: i64) -> io::Result<()> {
        match self.quotes_large_integers && value.unsigned_abs() >= EXACT {
            true => write!(out, "\"{value}\""),
            false => CompactFormatter.write_i64(out, value),
        }
    }

    fn write_u64<W: ?Sized + Write>(&mut self, out: &mut W, value: u64) -> io::Result<()> {
        match self.quotes_large_integers && value >= EXACT {
            true => write!(out, "\"{value}\""),
            false => CompactFormatter.write_u64(out, value),
        }
    }
}
