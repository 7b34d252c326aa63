//! Splits text into words, and knows the line for errors.

use std::fmt::Display;
use std::io::Read;

use retake::Limits;

use crate::text::{Lines, TextLine};
use crate::{Error, Result};

/// A cursor over words. A brace is a word wherever it stands.
pub(super) struct Words<R: Read> {
    lines: Lines<R>,
    number: usize,
    line: String,
    is_open: bool,
    /// How much of `line` has been taken.
    taken: usize,
    /// The name of the joint being read, ready for an error.
    pub joint: Option<String>,
}

impl<R: Read> Words<R> {
    pub fn new(input: R, limits: &Limits) -> Self {
        Self {
            lines: Lines::new(input, limits),
            number: 1,
            line: String::new(),
            is_open: false,
            taken: 0,
            joint: None,
        }
    }

    /// Names the line last read, and the joint, as the place of an error.
    pub fn blame(&self, mut error: Error) -> Error {
        if let Some(joint) = &self.joint {
            error = error.at(joint);
        }
        error.at(format_args!("line {}", self.number))
    }

    /// What is left of this line, or else the next line. Empty only at the end of the file.
    fn rest(&mut self) -> Result<&str> {
        loop {
            self.taken = self.line.len() - self.line[self.taken..].trim_start().len();
            if self.taken < self.line.len() {
                return Ok(&self.line[self.taken..]);
            }
            let Some(line) = self.lines.next_line()? else { return Ok("") };
            line.text.clone_into(&mut self.line);
            self.number = line.number;
            self.is_open = line.is_open;
            self.taken = 0;
        }
    }

    /// Takes text up to the first character that `ends` it, or to the end of the line.
    fn until(&mut self, ends: impl Fn(char) -> bool) -> Result<&str> {
        let rest = self.rest()?;
        let length = rest.find(ends).unwrap_or(rest.len());
        Ok(self.take(length))
    }

    fn take(&mut self, length: usize) -> &str {
        self.taken += length;
        self.line[self.taken - length..self.taken].trim_end()
    }

    /// Takes the rest of the line, unless the file is at its end.
    pub fn line(&mut self) -> Result<Option<TextLine<'_>>> {
        let length = self.rest()?.len();
        let (number, is_open) = (self.number, self.is_open);
        Ok((length > 0).then(|| TextLine { number, text: self.take(length), is_open }))
    }

    /// Takes a name, which may hold spaces.
    pub fn name(&mut self) -> Result<&str> {
        self.until(|c| c == '{')
    }

    /// Takes a word. Empty only at the end of the file.
    pub fn word(&mut self) -> Result<&str> {
        const MARKS: [char; 3] = ['{', '}', ':'];
        if self.rest()?.starts_with(MARKS) {
            return Ok(self.take(1));
        }
        self.until(|c| c.is_whitespace() || MARKS.contains(&c))
    }

    /// Takes a word and reads it with `parse`, or says what was `expected`.
    pub fn parse<T>(&mut self, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        let word = self.word()?;
        let parsed = parse(word).ok_or_else(|| mismatch(expected, word));
        parsed.map_err(|error| self.blame(error))
    }

    /// Takes a keyword, in any case.
    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        self.parse(&format!("`{keyword}`"), |word| word.eq_ignore_ascii_case(keyword).then_some(()))
    }
}

/// The finite number that a word is.
pub(super) fn number(word: &str) -> Option<f64> {
    word.parse().ok().filter(|x: &f64| x.is_finite())
}

/// The count that a word is, written as `3` or as `3.0`.
pub(super) fn count(word: &str) -> Option<u64> {
    number(word).filter(|x| *x >= 0.0 && x.fract() == 0.0).map(|x| x as u64)
}

pub(super) fn mismatch(expected: impl Display, found: &str) -> Error {
    if found.is_empty() {
        return Error::invalid(format_args!("expected {expected}, found the end of the file"));
    }
    Error::invalid(format_args!("expected {expected}, found {}", quote(found)))
}

/// Text from the file, made short and printable for an error.
pub(super) fn quote(text: &str) -> String {
    const MOST: usize = 60;
    let shown: String = text.chars().take(MOST).collect();
    let more = if shown.len() < text.len() { "…" } else { "" };
    format!("`{}{more}`", shown.escape_debug())
}
