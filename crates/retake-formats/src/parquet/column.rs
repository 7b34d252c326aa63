//! The values of one leaf, until they are written.

use std::io::Write;

use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, FloatType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::writer::SerializedRowGroupWriter;
use retake::Value;

/// Where a value sits in its row, in Parquet's terms.
#[derive(Clone, Copy, Default)]
pub(super) struct Levels {
    /// How many of the optional and repeated nodes above it are present.
    pub definition: i16,
    /// Which of the lists above it has moved on to another item. 0 starts a row.
    pub repetition: i16,
    /// How many lists are above it.
    pub lists: i16,
}

pub(super) enum ColumnValues {
    Bool(Vec<bool>),
    Integer(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Bytes(Vec<ByteArray>),
}

pub(super) struct Column {
    values: ColumnValues,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

impl Column {
    pub fn new(values: ColumnValues) -> Self {
        Self { values, definitions: Vec::new(), repetitions: Vec::new() }
    }

    /// Returns about how much memory it took.
    pub fn push(&mut self, value: &Value, levels: Levels) -> Result<usize> {
        self.definitions.push(levels.definition);
        self.repetitions.push(levels.repetition);
        let add_bytes = |all: &mut Vec<ByteArray>, bytes: &[u8]| {
            // A template or a name often repeats, and a copy of the last shares its memory.
            let last = all.last().filter(|last| last.data() == bytes);
            all.push(last.cloned().unwrap_or_else(|| bytes.to_vec().into()));
            Ok(size_of::<ByteArray>() + 16 + bytes.len())
        };
        match (&mut self.values, value) {
            (_, Value::Null) => return Ok(4),
            (ColumnValues::Bool(all), Value::Bool(flag)) => all.push(*flag),
            (ColumnValues::Bool(all), Value::Struct(_)) => all.push(true),
            (ColumnValues::Integer(all), Value::I64(number)) => all.push(*number),
            (ColumnValues::Integer(all), Value::U64(number)) => all.push(number.cast_signed()),
            (ColumnValues::Integer(all), Value::Entity(entity)) => {
                all.push(entity.id().cast_signed())
            }
            (ColumnValues::Float(all), Value::F32(number)) => all.push(*number),
            (ColumnValues::Double(all), Value::F64(number)) => all.push(*number),
            (ColumnValues::Bytes(all), Value::Bytes(bytes)) => return add_bytes(all, bytes),
            (ColumnValues::Bytes(all), Value::String(text) | Value::Enum(text, _)) => {
                return add_bytes(all, text.as_bytes());
            }
            _ => return Err(ParquetError::General("a value does not fit its column".into())),
        }
        Ok(12)
    }

    /// Writes itself as the group's next column, and gives its memory back.
    pub fn write(&mut self, group: &mut SerializedRowGroupWriter<impl Write + Send>) -> Result<()> {
        use std::mem::take;
        let surplus = || ParquetError::General("a column is not in the schema".into());
        let mut out = group.next_column()?.ok_or_else(surplus)?;
        let levels = [take(&mut self.definitions), take(&mut self.repetitions)];
        let [defined, repeated] = levels.each_ref().map(|levels| Some(&levels[..]));
        match &mut self.values {
            ColumnValues::Bool(all) => {
                out.typed::<BoolType>().write_batch(&take(all), defined, repeated)
            }
            ColumnValues::Integer(all) => {
                out.typed::<Int64Type>().write_batch(&take(all), defined, repeated)
            }
            ColumnValues::Float(all) => {
                out.typed::<FloatType>().write_batch(&take(all), defined, repeated)
            }
            ColumnValues::Double(all) => {
                out.typed::<DoubleType>().write_batch(&take(all), defined, repeated)
            }
            ColumnValues::Bytes(all) => {
                out.typed::<ByteArrayType>().write_batch(&take(all), defined, repeated)
            }
        }?;
        out.close()
    }
}
