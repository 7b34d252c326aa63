//! Lines of text, however an editor or a shell saved them.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

use retake::{ErrorKind, Limits};

use crate::{Error, Result};

const BOM: char = '\u{feff}';

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

impl Encoding {
    /// Every format starts with ASCII, so a zero byte gives UTF-16 away even with no mark.
    fn of(head: &[u8]) -> Self {
        match head {
            [0xff, 0xfe, ..] | [1..=255, 0, ..] => Self::Utf16(u16::from_le_bytes),
            [0xfe, 0xff, ..] | [0, 1..=255, ..] => Self::Utf16(u16::from_be_bytes),
            _ => Self::Utf8,
        }
    }
}

/// The start of a file as text, from its first visible character.
pub(crate) fn decode_lossy(head: &[u8]) -> String {
    let text = match Encoding::of(head) {
        Encoding::Utf8 => String::from_utf8_lossy(head),
        Encoding::Utf16(unit) => {
            String::from_utf16_lossy(&units(head, unit).collect::<Vec<_>>()).into()
        }
    };
    text.trim_start_matches(is_blank).to_owned()
}

fn units(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> impl Iterator<Item = u16> {
    bytes.as_chunks().0.iter().map(move |&pair| unit(pair))
}

/// Ctrl-Z is how `copy` on Windows ends a file.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == BOM || c == '\x1a'
}

/// Reads UTF-8 or UTF-16, with lines that end in LF, CRLF or CR.
pub(crate) struct Lines<R> {
    /// The bytes that were read to tell the encoding, then the rest.
    input: BufReader<Chain<Cursor<Vec<u8>>, R>>,
    encoding: Option<Encoding>,
    limit: usize,
    number: usize,
    after_cr: bool,
    bytes: Vec<u8>,
    line: String,
}

impl<R: Read> Lines<R> {
    pub(crate) fn new(reader: R, limits: &Limits) -> Self {
        Self {
            input: BufReader::with_capacity(64 << 10, Cursor::new(Vec::new()).chain(reader)),
            encoding: None,
            limit: limits.record_bytes,
            number: 0,
            after_cr: false,
            bytes: Vec::new(),
            line: String::new(),
        }
    }

    /// The next line that is not blank, with its number from 1.
    pub(crate) fn next_line(&mut self) -> Result<Option<(usize, &str)>> {
        let encoding = self.encoding()?;
        loop {
            // The two share one buffer, as a line may be large.
            self.bytes = std::mem::take(&mut self.line).into_bytes();
            let number = self.number + 1;
            let at_line = |e: Error| e.at(format_args!("line {number}"));
            let end = match encoding {
                Encoding::Utf8 => self.take_bytes(),
                Encoding::Utf16(unit) => self.take_pairs(unit),
            };
            let end = end.map_err(at_line)?;
            let after_cr = std::mem::replace(&mut self.after_cr, end == Some(b'\r'));
            match end {
                None if self.bytes.is_empty() => return Ok(None),
                Some(b'\n') if after_cr && self.bytes.is_empty() => continue,
                _ => self.number = number,
            }
            self.decode(encoding).map_err(at_line)?;
            if !self.line.chars().all(is_blank) {
                // Joined files have a mark wherever one of them began.
                return Ok(Some((
                    number,
                    self.line.trim_start_matches(BOM).trim_end_matches(is_blank),
                )));
            }
        }
    }

    fn encoding(&mut self) -> io::Result<Encoding> {
        if let Some(encoding) = self.encoding {
            return Ok(encoding);
        }
        let (head, rest) = self.input.get_mut().get_mut();
        rest.take(2).read_to_end(head.get_mut())?;
        Ok(*self.encoding.insert(Encoding::of(head.get_ref())))
    }

    /// Reads a line of UTF-8 into `bytes`, and returns the character that ended it.
    fn take_bytes(&mut self) -> Result<Option<u8>> {
        self.bytes.clear();
        loop {
            let buffer = match self.input.fill_buf() {
                Ok([]) => return Ok(None),
                Err(e) if e.kind() == io::ErrorKind::Interrupted => continue,
                buffer => buffer?,
            };
            let length = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
            let end = buffer.get(length).copied();
            append(&mut self.bytes, &buffer[..length], self.limit)?;
            self.input.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(end);
            }
        }
    }

    /// Like `take_bytes`, for UTF-16.
    fn take_pairs(&mut self, unit: fn([u8; 2]) -> u16) -> Result<Option<u8>> {
        self.bytes.clear();
        let mut bytes = self.input.by_ref().bytes();
        while let Some(first) = bytes.next().transpose()? {
            let second = bytes
                .next()
                .ok_or_else(|| Error::invalid("the UTF-16 text ends within a character"))?;
            let pair = [first, second?];
            match u8::try_from(unit(pair)) {
                Ok(end @ (b'\n' | b'\r')) => return Ok(Some(end)),
                _ => append(&mut self.bytes, &pair, self.limit)?,
            }
        }
        Ok(None)
    }

    fn decode(&mut self, encoding: Encoding) -> Result<()> {
        self.line.clear();
        match encoding {
            Encoding::Utf8 => {
                self.line = String::from_utf8(std::mem::take(&mut self.bytes)).map_err(|e| {
                    let byte = e.utf8_error().valid_up_to() + 1;
                    Error::invalid(format_args!(
                        "byte {byte} is not UTF-8: save the file as UTF-8 or UTF-16"
                    ))
                })?
            }
            Encoding::Utf16(unit) => {
                for c in char::decode_utf16(units(&self.bytes, unit)) {
                    self.line
                        .push(c.map_err(|e| Error::invalid(format_args!("broken UTF-16: {e}")))?);
                }
            }
        }
        Ok(())
    }
}

fn append(line: &mut Vec<u8>, more: &[u8], limit: usize) -> Result<()> {
    if line.len() + more.len() > limit {
        let reason = format_args!("the line is past the limit of {limit} bytes (`record_bytes`)");
        return Err(Error::new(ErrorKind::Limit, reason));
    }
    line.extend_from_slice(more);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives one byte a call, as a slow pipe may.
    struct Trickle<'a>(&'a [u8]);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (&mut self.0).take(1).read(buffer)
        }
    }

    fn read(bytes: &[u8]) -> Result<Vec<String>> {
        let mut lines = Lines::new(Trickle(bytes), &Limits::default());
        let mut all = Vec::new();
        while let Some((number, line)) = lines.next_line()? {
            all.push(format!("{number}:{line}"));
        }
        Ok(all)
    }

    #[test]
    fn every_encoding_gives_the_same_numbered_lines() {
        // U+010A holds the byte of a line feed.
        let plain = "a\r\n\r\n\u{10a}😀\rc\n \t\nd";
        for text in [plain.to_owned(), format!("{BOM}{plain}")] {
            let wide = |pair: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(pair).collect();
            for bytes in [text.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
            {
                assert_eq!(read(&bytes).unwrap(), ["1:a", "3:\u{10a}😀", "4:c", "6:d"]);
            }
        }
    }

    #[test]
    fn broken_text_names_its_line() {
        let message = |bytes| read(bytes).unwrap_err().to_string();
        assert!(message(b"a\nb\xe9\n").starts_with("line 2: byte 2 is not UTF-8"));
        assert!(message(b"a\0\n\0b").starts_with("line 2: the UTF-16 text ends"));
        assert!(message(b"a\0\0\xd8").starts_with("line 1: broken UTF-16"));
    }
}
