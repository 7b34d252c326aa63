//! One Parquet file.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type as Node;
use retake::{ErrorKind, Field, Value};

use super::column::Levels;
use super::shape::Shape;
use crate::Error;

pub(super) struct Table {
    name: String,
    /// The columns that every such table has, and then the game's own.
    shapes: Vec<Shape>,
    writer: SerializedFileWriter<Appender>,
    /// About how much memory the unwritten rows take.
    pub buffered: usize,
}

impl Table {
    pub fn create(
        path: PathBuf,
        name: &str,
        fixed: &[Field],
        own: &[Field],
    ) -> crate::Result<Self> {
        let create = || {
            let (shapes, nodes) = Shape::of_fields(fixed.iter().chain(own))?;
            let schema = Node::group_type_builder("schema").with_fields(nodes).build()?;
            let named = KeyValue::new("retake.name".into(), name.to_owned());
            let properties = WriterProperties::builder()
                .set_compression(Compression::SNAPPY)
                .set_key_value_metadata(Some(vec![named]));
            File::create_new(&path)?;
            let file = Appender { path, file: None };
            let writer =
                SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties.build()))?;
            Ok(Self { name: name.to_owned(), shapes, writer, buffered: 0 })
        };
        create().map_err(|error| blame(name, error))
    }

    /// Adds a row, and returns about how much memory that took. What `own` lacks is null.
    pub fn push(&mut self, fixed: &[Value], own: &[(String, Value)]) -> crate::Result<usize> {
        let (first, rest) = self.shapes.split_at_mut(fixed.len());
        let own = Shape::push_fields(rest, own, Levels::default());
        let fixed =
            first.iter_mut().zip(fixed).map(|(it, value)| it.push(value, Levels::default()));
        let bytes: usize =
            fixed.chain([own]).sum::<Result<_>>().map_err(|e| blame(&self.name, e))?;
        self.buffered += bytes;
        Ok(bytes)
    }

    /// Writes the rows so far as a row group.
    pub fn flush(&mut self) -> crate::Result<()> {
        if std::mem::take(&mut self.buffered) == 0 {
            return Ok(());
        }
        let mut write = || {
            let mut group = self.writer.next_row_group()?;
            for shape in &mut self.shapes {
                shape.for_each_column(&mut |column| column.write(&mut group))?;
            }
            group.close()?;
            Ok(self.writer.flush()?)
        };
        write().map_err(|error| blame(&self.name, error))
    }

    pub fn finish(mut self) -> crate::Result<()> {
        self.flush()?;
        self.writer.close().map(drop).map_err(|error| blame(&self.name, error))
    }
}

fn blame(table: &str, error: ParquetError) -> Error {
    let error = match error {
        ParquetError::External(cause) => match cause.downcast::<io::Error>() {
            Ok(cause) => (*cause).into(),
            Err(cause) => Error::new(ErrorKind::Io, &cause).with_source(cause),
        },
        other => Error::caused_by(ErrorKind::Invalid, other),
    };
    error.at(format_args!("cannot write the table `{table}`"))
}

/// Open only until each flush, as a schema may have more tables than a process may have files.
struct Appender {
    path: PathBuf,
    file: Option<File>,
}

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.file {
            Some(file) => file.write(bytes),
            closed => closed.insert(File::options().append(true).open(&self.path)?).write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file = None;
        Ok(())
    }
}
