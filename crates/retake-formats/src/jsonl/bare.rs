//! What stands outside the strings of a line.
//!
//! Python and others write `NaN` and `Infinity` bare, which JSON does not allow. They cross the
//! parser as marked strings, so that the field that gets one can take it or refuse it by name.

use std::borrow::Cow;

use retake::Value;

const WORDS: [(&str, f64); 3] =
    [("NaN", f64::NAN), ("Infinity", f64::INFINITY), ("-Infinity", f64::NEG_INFINITY)];
/// Opens a marked string, which begins with a NUL.
const MARK: &str = r#""\u0000"#;

/// The bytes outside strings, with their places.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut quoted = false;
    let mut escaped = false;
    text.bytes().enumerate().filter(move |&(_, byte)| {
        quoted ^= byte == b'"' && !escaped;
        escaped = quoted && byte == b'\\' && !escaped;
        !quoted
    })
}

/// Roughly how many values the text holds.
pub(super) fn count_values(text: &str) -> usize {
    unquoted(text).filter(|(_, byte)| matches!(byte, b',' | b'[' | b'{')).count()
}

/// Whether the text opens an object, and ends before that does.
pub(super) fn is_unclosed(text: &str) -> bool {
    let mut depth = 0_usize;
    text.trim_start().starts_with('{')
        && unquoted(text).all(|(_, byte)| {
            match byte {
                b'{' => depth += 1,
                b'}' => depth -= 1,
                _ => return true,
            }
            depth > 0
        })
}

/// Marks each bare word. Borrows the text if it has none.
pub(super) fn quote(text: &str) -> Cow<'_, str> {
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text.into();
    }
    let mut out = String::new();
    let mut copied = 0;
    for (at, _) in unquoted(text).filter(|(_, byte)| matches!(byte, b'N' | b'I' | b'-')) {
        let word = WORDS.iter().find(|(word, _)| at >= copied && text[at..].starts_with(word));
        if let Some((word, _)) = word {
            out.extend([&text[copied..at], MARK, word, "\""]);
            copied = at + word.len();
        }
    }
    if copied == 0 { text.into() } else { (out + &text[copied..]).into() }
}

/// How many characters the marks added to some text.
pub(super) fn added(text: &str) -> usize {
    text.matches(MARK).count() * (MARK.len() + 1)
}

/// Turns the marked strings into numbers.
pub(super) fn restore(value: &mut Value) {
    match value {
        Value::List(items) => items.iter_mut().for_each(restore),
        Value::Struct(fields) => fields.iter_mut().for_each(|(_, value)| restore(value)),
        Value::String(text) => {
            if let Some((_, x)) =
                WORDS.iter().find(|(word, _)| text.strip_prefix('\0') == Some(word))
            {
                *value = Value::F64(*x);
            }
        }
        _ => {}
    }
}

/// Whether JSON can hold every number in a parsed value.
pub(super) fn is_finite(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().all(is_finite),
        Value::Struct(fields) => fields.iter().all(|(_, value)| is_finite(value)),
        Value::F64(x) => x.is_finite(),
        _ => true,
    }
}
