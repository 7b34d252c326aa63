//! The checksums that replays of version 0.1.0 hold.

use crate::contents::Contents;

impl Contents {
    /// What that version would have stored for a field such as `effect burn`.
    pub fn first_release_checksum(&self, field: &str) -> Option<u64> {
        let text = match field.split_once(' ')? {
            ("effect", name) => {
                format!("{:?}", self.effects.get(name)?).replacen(", audience: All", "", 1)
            }
            (_, name) => format!("{:?}", (self.abilities.get(name)?, self.programs.get(name)))
                .replacen(", audience: None", "", 1),
        };
        Some(crc32fast::hash(text.as_bytes()).into())
    }
}
