//! Values in the form that searches compare.

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

const MAX_TERMS_PER_VALUE: usize = 1000;
const MAX_TERM_CHARS: usize = 200;

/// A string, number or flag inside a value, with the dotted path of keys to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    pub path: String,
    pub text: String,
    /// The [`number_code`] of a number.
    pub number: Option<i64>,
}

impl Term {
    pub fn of_text(path: &str, text: &str) -> Self {
        Self { path: path.to_owned(), text: fold(text), number: None }
    }

    /// The plain values in `value`. Lists add nothing to a path.
    pub fn all_in(path: &str, value: &Value) -> Vec<Self> {
        fn walk(path: &str, value: &Value, out: &mut Vec<Term>) {
            match value {
                _ if out.len() >= MAX_TERMS_PER_VALUE => {}
                Value::Null => {}
                Value::Array(items) => items.iter().for_each(|item| walk(path, item, out)),
                Value::Object(members) => {
                    members.iter().for_each(|(key, member)| walk(&join(path, key), member, out));
                }
                Value::String(text) => out.push(Term::of_text(path, text)),
                plain => out.push(Term {
                    path: path.to_owned(),
                    text: plain.to_string(),
                    number: plain.as_f64().map(number_code),
                }),
            }
        }
        let mut out = Vec::new();
        walk(&fold(path), value, &mut out);
        out.sort_unstable();
        out.dedup();
        out
    }

    /// Whether `=` finds it by its text, and not by its number.
    pub fn equals_by_text(&self) -> bool {
        self.number.is_none() || exact_number(&self.text).is_none()
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { fold(key) } else { fold(&format!("{path}.{key}")) }
}

/// Text in one case and one Unicode form, on one line, and not too long.
pub(super) fn fold(text: &str) -> String {
    // By way of capitals, so that `ς` meets `σ`, and `ß` meets `ss`.
    let capitals = text.nfkc().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
    // The small form of `İ` has a dot of its own.
    let small = capitals.flat_map(char::to_lowercase).filter(|c| *c != '\u{307}');
    small.map(|c| if c.is_control() { ' ' } else { c }).take(MAX_TERM_CHARS).collect()
}

/// The words of folded text, with a space before and after each.
pub(super) fn words(text: &str) -> String {
    let mut words = String::from(" ");
    for c in text.chars().chain([' ']) {
        // Thai, Lao, Chinese and Japanese have no spaces, so a phrase may begin at any character.
        let stands_alone = matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{9fff}');
        if (stands_alone || !c.is_alphanumeric()) && !words.ends_with(' ') {
            words.push(' ');
        }
        if c.is_alphanumeric() {
            words.push(c);
            words.extend(stands_alone.then_some(' '));
        }
    }
    words
}

/// An integer that sorts as the number does.
pub(super) fn number_code(number: f64) -> i64 {
    // The sum turns a negative zero into zero.
    let bits = (number + 0.0).to_bits().cast_signed();
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

pub(super) fn parse_number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// `None` also for an integer that shares its code with others, as a player's 64-bit id may.
pub(super) fn exact_number(text: &str) -> Option<i64> {
    let is_rounded = text.parse::<i128>().is_ok_and(|whole| whole.unsigned_abs() >= 1 << 53);
    parse_number(text).filter(|_| !is_rounded).map(number_code)
}

/// How one field of an event is found among its terms.
pub(super) fn field_line(path: &str, text: &str) -> String {
    format!("\n{path}\t{text}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_that_differ_only_in_case_or_form_fold_alike() {
        for pair in
            [["οδος", "ΟΔΟΣ"], ["Straße", "STRASSE"], ["İz", "iz"], ["É", "e\u{301}"], ["Ａ", "a"]]
        {
            assert_eq!(fold(pair[0]), fold(pair[1]));
        }
        assert_eq!(words("heat 1: 東京cup"), " heat 1 東 京 cup ");
    }

    #[test]
    fn codes_sort_as_numbers_do() {
        let numbers = [f64::MIN, -10.0, -9.5, -1e-300, 0.0, 1e-300, 9.0, 10.0, f64::MAX];
        assert!(numbers.map(number_code).is_sorted_by(|a, b| a < b));
        assert_eq!(number_code(-0.0), number_code(0.0));
    }
}
