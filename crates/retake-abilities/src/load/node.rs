//! A TOML value that knows where it is.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;

use toml::de::{DeTable, DeValue};

use crate::Fault;
use crate::error::{shorten, unknown};

/// Far above any real file, and small enough to parse in a moment.
const MAX_FILE_BYTES: usize = 16 << 20;

/// What can be read from TOML.
pub(crate) trait Read: Sized {
    fn read(node: &Node<'_>) -> Result<Self, Fault>;
}

/// An enum that is written as one of some words.
pub(crate) trait Choice: Copy + 'static {
    const WORDS: &[(&str, Self)];

    fn from_word(word: &str) -> Result<Self, String> {
        let found = Self::WORDS.iter().find(|each| each.0 == word).map(|each| each.1);
        found.ok_or_else(|| unknown("choice", word, Self::WORDS.iter().map(|each| each.0)))
    }
}

struct Document<'a> {
    name: &'a str,
    line_ends: Vec<usize>,
    /// The line of each path that was visited.
    lines: RefCell<BTreeMap<String, usize>>,
}

pub(crate) struct Node<'a> {
    document: &'a Document<'a>,
    pub value: &'a DeValue<'a>,
    path: String,
    line: usize,
}

/// Parses a file and hands over its root. Returns the line of each path that was visited.
pub(super) fn with_document(
    name: &str,
    bytes: &[u8],
    read: impl FnOnce(&Node<'_>) -> Result<(), Fault>,
) -> Result<BTreeMap<String, usize>, Fault> {
    let fault = |line, reason: &str| Fault {
        place: Some((name.to_owned(), line)),
        path: String::new(),
        reason: reason.replace('\n', "; "),
    };
    if bytes.len() > MAX_FILE_BYTES {
        return Err(fault(1, "the file is over the limit of 16 MiB"));
    }
    let text = decode(bytes).map_err(|line| fault(line, "the text is neither UTF-8 nor UTF-16"))?;
    let text = text.trim_start_matches('\u{feff}');
    let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
    let document = Document { name, line_ends, lines: RefCell::default() };
    let table = DeTable::parse(text).map_err(|error| {
        let at = error.span().unwrap_or_default().start;
        fault(document.line(at), &[error.message(), &strange_character(text, at)].concat())
    })?;
    let value = DeValue::Table(table.into_inner());
    read(&Node { document: &document, value: &value, path: String::new(), line: 1 })?;
    Ok(document.lines.take())
}

/// Points out what an editor hides or passes for ASCII, such as a no-break space or a curly quote.
fn strange_character(text: &str, at: usize) -> String {
    let (before, after) = text.split_at_checked(at).unwrap_or((text, ""));
    let lone_return = before.ends_with('\r') && !after.starts_with('\n');
    let is_strange =
        |each: &char| !(each.is_ascii_graphic() || each.is_alphanumeric() || " \t".contains(*each));
    let found = after.lines().next().and_then(|rest| rest.chars().find(is_strange));
    lone_return.then_some('\r').or(found).map_or_else(String::new, |each| {
        format!(" (the line has `{}`, U+{:04X})", each.escape_debug(), u32::from(each))
    })
}

/// Fails with the line of the first bad character.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, usize> {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] | [1..=127, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=127, ..] => u16::from_be_bytes,
        _ => {
            let line = |end| 1 + bytes[..end].iter().filter(|&&byte| byte == b'\n').count();
            return str::from_utf8(bytes)
                .map(Cow::Borrowed)
                .map_err(|error| line(error.valid_up_to()));
        }
    };
    let ((units, odd), mut text) = (bytes.as_chunks(), String::new());
    let decoded = char::decode_utf16(units.iter().copied().map(unit))
        .try_for_each(|each| each.map(|each| text.push(each)));
    if decoded.is_ok() && odd.is_empty() {
        Ok(text.into())
    } else {
        Err(1 + text.matches('\n').count())
    }
}

impl Document<'_> {
    fn line(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset)
    }
}

impl<'a> Node<'a> {
    pub fn read<T: Read>(&self) -> Result<T, Fault> {
        T::read(self)
    }

    pub fn fault(&self, reason: impl Into<String>) -> Fault {
        let place = Some((self.document.name.to_owned(), self.line));
        Fault { place, path: self.path.clone(), reason: reason.into() }
    }

    pub fn expected(&self, what: &str) -> Fault {
        self.fault(format!("expected {what}, found {}", self.value.type_str()))
    }

    fn child(&self, path: String, offset: usize, value: &'a DeValue<'a>) -> Self {
        let line = self.document.line(offset);
        self.document.lines.borrow_mut().insert(path.clone(), line);
        Self { document: self.document, value, path, line }
    }

    pub fn list(&self) -> Result<Vec<Self>, Fault> {
        let items =
            self.value.as_array().ok_or_else(|| self.expected("a list"))?.iter().enumerate();
        Ok(items
            .map(|(index, item)| {
                self.child(format!("{}[{index}]", self.path), item.span().start, item.get_ref())
            })
            .collect())
    }

    pub fn table(&self) -> Result<Vec<(&'a str, Self)>, Fault> {
        let dot = if self.path.is_empty() { "" } else { "." };
        let entries = self.value.as_table().ok_or_else(|| self.expected("a table"))?.iter();
        let entry =
            |(key, value): (&'a toml::Spanned<Cow<'a, str>>, &'a toml::Spanned<DeValue<'a>>)| {
                let path = format!("{}{dot}{}", self.path, shorten(key.get_ref()));
                (&**key.get_ref(), self.child(path, key.span().start, value.get_ref()))
            };
        Ok(entries.map(entry).collect())
    }

    /// The entries of a table that may have only these keys.
    pub fn entries(&self, known: &[&str]) -> Result<Vec<(&'a str, Self)>, Fault> {
        let entries = self.table()?;
        match entries.iter().find(|(key, _)| !known.contains(key)) {
            Some((key, node)) => {
                // TOML reads `[effects.fire.big]` as the key `big` of `fire`.
                let dotted = node.value.is_table() && self.path.matches('.').count() == 1;
                let hint = if dotted { "; a name with dots needs quotes" } else { "" };
                Err(node.fault(unknown("key", key, known) + hint))
            }
            None => Ok(entries),
        }
    }
}

impl Read for f64 {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        let number = match node.value {
            DeValue::Integer(integer) => i64::from_str_radix(integer.as_str(), integer.radix())
                .ok()
                .map(|integer| integer as f64),
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => return Err(node.expected("a number")),
        };
        number.ok_or_else(|| node.fault("the number is out of range"))
    }
}

impl Read for u32 {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        let number: f64 = node.read()?;
        let whole = f64::from(number as u32) == number;
        whole
            .then_some(number as u32)
            .ok_or_else(|| node.fault(format!("expected a count, found {number}")))
    }
}

impl Read for bool {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        node.value.as_bool().ok_or_else(|| node.expected("true or false"))
    }
}

impl Read for String {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        node.value.as_str().map(str::to_owned).ok_or_else(|| node.expected("a name in quotes"))
    }
}

impl<T: Choice> Read for T {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        Self::from_word(&node.read::<String>()?).map_err(|reason| node.fault(reason))
    }
}

impl<T: Read> Read for Option<T> {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        node.read().map(Some)
    }
}

impl<T: Read> Read for Vec<T> {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        node.list()?.iter().map(Node::read).collect()
    }
}

impl<T: Read> Read for BTreeMap<String, T> {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        node.table()?.iter().map(|(key, node)| Ok(((*key).to_owned(), node.read()?))).collect()
    }
}
