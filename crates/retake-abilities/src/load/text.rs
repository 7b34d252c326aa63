//! From the bytes of a file to a tree of values, and the line that each is on.

use std::collections::BTreeMap;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use toml::de::{DeTable, DeValue};

use crate::error::shorten;
use crate::{Fault, Parameter};

/// Far above any real file, and small enough to parse in a moment.
const MAX_FILE_BYTES: usize = 16 << 20;
/// How deep tables and lists may lie within each other.
const MAX_DEPTH: usize = 32;

/// The file and line of each path. One that is on its parent's line is left out.
#[derive(Default)]
pub(super) struct Places(BTreeMap<String, (String, usize)>);

impl Places {
    /// Gives a fault the line of its path, or else that of the nearest key around it.
    pub fn locate(&self, fault: &mut Fault) {
        let mut paths = std::iter::successors(Some(&*fault.path), |path| {
            Some(&path[..path.rfind(['.', '['])?])
        });
        fault.place = paths.find_map(|path| self.0.get(path)).cloned();
    }

    /// A section such as `effects` is of no one file, so it is no place for what Rust defines in it.
    pub fn extend(&mut self, file: Self) {
        self.0.extend(file.0.into_iter().filter(|(path, _)| path.contains(['.', '['])));
    }
}

struct Document<'a> {
    name: &'a str,
    line_ends: Vec<usize>,
    places: Places,
}

pub(super) fn parse(name: &str, bytes: &[u8]) -> Result<(Parameter, Places), Fault> {
    let fault = |line, reason: &str| Fault {
        place: Some((name.to_owned(), line)),
        path: String::new(),
        reason: reason.replace('\n', "; "),
    };
    if bytes.len() > MAX_FILE_BYTES {
        return Err(fault(1, "the file is over the limit of 16 MiB"));
    }
    let not_text =
        |line| fault(line, "the text is neither UTF-8 nor UTF-16 with a byte order mark");
    let text = decode(bytes).map_err(not_text)?;
    if let Some((before, _)) = text.split_once('\0') {
        return Err(not_text(1 + before.matches('\n').count()));
    }
    let text = text.trim_start_matches('\u{feff}');
    let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
    let mut document = Document { name, line_ends, places: Places::default() };
    let table = DeTable::parse(text).map_err(|error| {
        let at = error.span().unwrap_or_default().start;
        fault(document.line(at), &[error.message(), &strange_character(text, at)].concat())
    })?;
    let root = document.convert(&DeValue::Table(table.into_inner()), "", 1, 0)?;
    Ok((root, document.places))
}

impl Document<'_> {
    fn line(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset)
    }

    fn convert(
        &mut self,
        value: &DeValue<'_>,
        path: &str,
        line: usize,
        depth: usize,
    ) -> Result<Parameter, Fault> {
        let name = self.name;
        let fault = |reason: &str| Fault {
            place: Some((name.to_owned(), line)),
            path: path.to_owned(),
            reason: reason.to_owned(),
        };
        let number = |number: Option<f64>| {
            number.map(Parameter::Number).ok_or_else(|| fault("the number is out of range"))
        };
        let mut child = |value, path: String, offset| {
            let own = self.line(offset);
            let child = self.convert(value, &path, own, depth + 1);
            if own != line || depth < 2 {
                self.places.0.insert(path, (name.to_owned(), own));
            }
            child
        };
        match value {
            _ if depth > MAX_DEPTH => Err(fault("it lies more than 32 tables and lists deep")),
            DeValue::String(text) => Ok(Parameter::Text(text.to_string())),
            DeValue::Boolean(flag) => Ok(Parameter::Flag(*flag)),
            DeValue::Integer(it) => {
                number(i64::from_str_radix(it.as_str(), it.radix()).ok().map(|it| it as f64))
            }
            DeValue::Float(float) => number(float.as_str().parse().ok()),
            DeValue::Datetime(_) => {
                Err(fault("no key takes a date or a time; seconds are a number"))
            }
            DeValue::Array(items) => {
                let items = items.iter().enumerate().map(|(index, item)| {
                    child(item.get_ref(), format!("{path}[{index}]"), item.span().start)
                });
                items.collect::<Result<_, _>>().map(Parameter::List)
            }
            DeValue::Table(entries) => {
                let dot = if path.is_empty() { "" } else { "." };
                let entries = entries.iter().map(|(key, value)| {
                    let path = format!("{path}{dot}{}", shorten(key.get_ref()));
                    Ok((key.get_ref().to_string(), child(value.get_ref(), path, key.span().start)?))
                });
                entries.collect::<Result<_, _>>().map(Parameter::Table)
            }
        }
    }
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
fn decode(bytes: &[u8]) -> Result<String, usize> {
    let mut utf8 = Vec::new();
    let mut decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes);
    decoder.read_to_end(&mut utf8).map_err(|_| 1_usize)?;
    String::from_utf8(utf8).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        1 + before.iter().filter(|&&byte| byte == b'\n').count()
    })
}
