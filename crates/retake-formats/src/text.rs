//! Lines of text, however an editor or a shell saved them.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use retake::{ErrorKind, Limits};

use crate::{Error, Result};

const BOM: char = '\u{feff}';
const HOW_TO_SAVE: &str = "save the file as UTF-8, or as UTF-16 with a byte order mark";

/// UTF-8 passes through unchecked, so that a bad byte becomes an error with a place.
fn decoder<R: Read>(bytes: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes)
}

/// The start of a file as text, from its first visible character.
pub(crate) fn decode_lossy(head: &[u8]) -> String {
    let mut utf8 = Vec::new();
    // Reading from memory cannot fail.
    _ = decoder(head).read_to_end(&mut utf8);
    String::from_utf8_lossy(&utf8).trim_start_matches(is_blank).to_owned()
}

/// Ctrl-Z is how `copy` on Windows ends a file.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == BOM || c == '\x1a'
}

/// A line that is not blank.
pub(crate) struct TextLine<'a> {
    /// From 1.
    pub number: usize,
    pub text: &'a str,
    /// Whether the file ends with no line end after it, so that it may have been cut.
    pub is_open: bool,
}

/// Reads text with lines that end in LF, CRLF or CR.
pub(crate) struct Lines<R> {
    input: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    limit: usize,
    number: usize,
    after_cr: bool,
    line: String,
    /// Whether the file ends within a character, or in the zeros that a power cut leaves.
    pub is_torn: bool,
}

impl<R: Read> Lines<R> {
    pub(crate) fn new(reader: R, limits: &Limits) -> Self {
        Self {
            input: BufReader::with_capacity(64 << 10, decoder(reader)),
            limit: limits.record_bytes,
            number: 0,
            after_cr: false,
            line: String::new(),
            is_torn: false,
        }
    }

    pub(crate) fn next_line(&mut self) -> Result<Option<TextLine<'_>>> {
        loop {
            // One buffer serves as bytes and as text, since a line may be large.
            let mut bytes = std::mem::take(&mut self.line).into_bytes();
            let number = self.number + 1;
            let at_line = |e: Error| e.at(format_args!("line {number}"));
            let end = self.take_bytes(&mut bytes).map_err(at_line)?;
            let after_cr = std::mem::replace(&mut self.after_cr, end == Some(b'\r'));
            match end {
                None if bytes.is_empty() => return Ok(None),
                None => self.is_torn = trim_torn_end(&mut bytes),
                Some(b'\n') if after_cr && bytes.is_empty() => continue,
                Some(_) => {}
            }
            self.number = number;
            self.line = checked(bytes).map_err(at_line)?;
            if !self.line.chars().all(is_blank) {
                // Joined files have a mark wherever one of them began.
                let text = self.line.trim_start_matches(BOM).trim_end_matches(is_blank);
                return Ok(Some(TextLine { number, text, is_open: end.is_none() }));
            }
        }
    }

    /// Reads a line into `bytes`, and returns the character that ended it.
    fn take_bytes(&mut self, bytes: &mut Vec<u8>) -> Result<Option<u8>> {
        bytes.clear();
        loop {
            let buffer = match self.input.fill_buf() {
                Ok([]) => return Ok(None),
                Err(e) if e.kind() == io::ErrorKind::Interrupted => continue,
                buffer => buffer?,
            };
            let length = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
            let end = buffer.get(length).copied();
            append(bytes, &buffer[..length], self.limit)?;
            self.input.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(end);
            }
        }
    }
}

/// Drops zeros and part of a character from the end of a file. Returns whether there were any.
fn trim_torn_end(bytes: &mut Vec<u8>) -> bool {
    let length = bytes.len();
    while bytes.pop_if(|byte| *byte == 0).is_some() {}
    match str::from_utf8(bytes) {
        // The decoder gives this for part of a character of UTF-16.
        Ok(text) => bytes.truncate(text.trim_end_matches(char::REPLACEMENT_CHARACTER).len()),
        Err(error) if error.error_len().is_none() => bytes.truncate(error.valid_up_to()),
        Err(_) => {}
    }
    bytes.len() < length
}

fn checked(line: Vec<u8>) -> Result<String> {
    let refuse =
        |at: usize, how| Error::invalid(format_args!("byte {} {how}: {HOW_TO_SAVE}", at + 1));
    match memchr::memchr(0, &line) {
        Some(at) => Err(refuse(at, "is zero")),
        None => String::from_utf8(line)
            .map_err(|e| refuse(e.utf8_error().valid_up_to(), "is not UTF-8")),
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
        while let Some(TextLine { number, text, .. }) = lines.next_line()? {
            all.push(format!("{number}:{text}"));
        }
        Ok(all)
    }

    #[test]
    fn every_encoding_gives_the_same_numbered_lines() {
        // U+010A holds the byte of a line feed.
        let plain = "a\r\n\r\n\u{10a}😀\rc\n \t\nd";
        let marked = format!("{BOM}{plain}");
        let wide = |pair: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(pair).collect();
        let utf8 = [plain, &marked].map(Vec::from);
        for bytes in utf8.into_iter().chain([wide(u16::to_le_bytes), wide(u16::to_be_bytes)]) {
            assert_eq!(read(&bytes).unwrap(), ["1:a", "3:\u{10a}😀", "4:c", "6:d"]);
        }
    }

    #[test]
    fn broken_text_names_its_line() {
        let message = |bytes| read(bytes).unwrap_err().to_string();
        assert!(message(b"a\nb\xe9\n").starts_with("line 2: byte 2 is not UTF-8"));
        assert!(message(b"a\0\n\0").ends_with("with a byte order mark"));
    }
}
