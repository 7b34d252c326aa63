//! Names that stay apart where case is ignored, as it is in SQL and on some disks.

use std::collections::{HashMap, HashSet};

const MAX_FILE_STEM_BYTES: usize = 200;

#[derive(Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    /// The last number tried after each name, so that many alike stay quick.
    numbers: HashMap<String, u64>,
}

impl Names {
    /// `wanted`, or else that with `_2`, `_3` and so on.
    pub fn take(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.to_lowercase()) {
            let number = self.numbers.entry(wanted.to_lowercase()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }
}

/// A name that is one file on every system, and that no reader takes for a pattern.
pub(super) fn file_stem(name: &str) -> String {
    let plain = |c: char| if c.is_alphanumeric() || matches!(c, '.' | '-') { c } else { '_' };
    let mut stem: String = name.chars().map(plain).collect();
    stem.truncate(stem.floor_char_boundary(MAX_FILE_STEM_BYTES));
    let start = stem.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_windows_device = matches!(
        start.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    );
    // Spark passes over files that start with `_` or `.`.
    if is_windows_device || !stem.starts_with(char::is_alphanumeric) {
        stem.insert(0, 'x');
    }
    stem
}
