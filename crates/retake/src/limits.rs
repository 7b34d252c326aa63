use crate::{Error, ErrorKind, Result};

/// Bounds on what a schema, a world or a file may hold, checked before memory is taken.
///
/// The defaults are far above real use. Lower them to read files from strangers in little memory.
///
/// ```
/// let mut limits = retake::Limits::default();
/// limits.entities = 50_000;
/// let schema = retake::Schema::builder().limits(limits).build()?;
/// # Ok::<(), retake::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Live entities, and also remembered keys. The default is 4,194,304.
    pub entities: usize,
    /// Events in one tick. The default is 1,048,576.
    pub events: usize,
    /// Components, events, fields and variants in a schema, together. The default is 262,144.
    pub fields: usize,
    /// Levels of nesting in a type. The default is 32, and no more than 40 are ever allowed.
    pub depth: usize,
    /// Bytes in one component or event, where a number takes 8. Also bounds the text of a
    /// schema, of the metadata and of a name. The default is 64 MiB.
    pub value_bytes: usize,
    /// Bytes in all of a world's components, and in one tick's events. The default is 2 GiB.
    pub world_bytes: usize,
    /// Bytes in one record of a file, or one line of text. The default is 1 GiB.
    pub record_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            entities: 1 << 22,
            events: 1 << 20,
            fields: 1 << 18,
            depth: 32,
            value_bytes: 64 << 20,
            world_bytes: 2 << 30,
            record_bytes: 1 << 30,
        }
    }
}

impl Limits {
    pub(crate) fn check_entities(&self, count: u64) -> Result<usize> {
        check(count, self.entities, "entities", "entities")
    }

    pub(crate) fn check_events(&self, count: u64) -> Result<usize> {
        check(count, self.events, "events in one tick", "events")
    }

    pub(crate) fn check_fields(&self, count: usize) -> Result<usize> {
        check(count as u64, self.fields, "fields in a schema", "fields")
    }

    pub(crate) fn check_depth(&self, depth: usize) -> Result<usize> {
        // A level takes up to three levels of JSON, and serde_json reads 128.
        let limit = self.depth.min(40);
        check(depth as u64, limit, "levels of nesting", "depth")
    }

    #[inline]
    pub(crate) fn check_value_bytes(&self, bytes: u64) -> Result<usize> {
        // A row's length is noted in 32 bits.
        check(bytes, self.value_bytes.min(u32::MAX as usize), "bytes in a value", "value_bytes")
    }

    #[inline]
    pub(crate) fn check_value_words(&self, words: u64) -> Result<usize> {
        Ok(self.check_value_bytes(words.saturating_mul(8))? / 8)
    }

    #[inline]
    pub(crate) fn check_world_words(&self, words: u64) -> Result<usize> {
        let bytes = words.saturating_mul(8);
        Ok(check(bytes, self.world_bytes, "bytes in a world", "world_bytes")? / 8)
    }

    pub(crate) fn check_record_bytes(&self, bytes: u64) -> Result<usize> {
        check(bytes, self.record_bytes, "bytes in a record", "record_bytes")
    }
}

#[inline]
fn check(amount: u64, limit: usize, what: &str, name: &str) -> Result<usize> {
    if amount <= limit as u64 {
        return Ok(amount as usize);
    }
    Err(exceeded(amount, limit, what, name))
}

#[cold]
fn exceeded(amount: u64, limit: usize, what: &str, name: &str) -> Error {
    let reason = format_args!("{amount} {what}, past the limit of {limit} (`{name}`)");
    Error::new(ErrorKind::Limit, reason)
}
