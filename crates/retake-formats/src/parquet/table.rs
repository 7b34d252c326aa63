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
use parquet::schema::types::{Type as Node, TypePtr};
use retake::{ErrorKind, Field, Type, Value};

use super::column::Levels;
use super::layout::TableLayout;
use super::merge::conform_fields;
use super::shape::Shape;
use crate::Error;

pub(super) struct Table {
    name: String,
    leading: Vec<Shape>,
    own: Vec<Shape>,
    trailing: Vec<Shape>,
    /// The replay's fields and the table's, where they differ.
    conversion: Option<[Vec<Field>; 2]>,
    schema: TypePtr,
    sink: Sink,
    /// Made with the first row group, so that a table with none need not leave a file.
    writer: Option<SerializedFileWriter<Sink>>,
    /// About how much memory the unwritten rows take.
    pub buffered: usize,
    pub has_rows: bool,
}

impl Table {
    /// `fields` are those that the replay has for it, if any.
    pub fn new(
        layout: &TableLayout,
        fields: Option<&[Field]>,
        names_replay: bool,
        sink: Sink,
    ) -> crate::Result<Self> {
        let TableLayout { content, definition, .. } = layout;
        let (name, own) = (&definition.name, &definition.fields);
        let replay = names_replay.then(|| Field::new("replay", Type::String));
        let before: Vec<_> = replay.into_iter().chain(content.leading()).collect();
        let create = || {
            let (mut leading, nodes) =
                Shape::of_fields(before.iter().chain(own).chain(&content.trailing()))?;
            let trailing = leading.split_off(before.len() + own.len());
            let schema = Node::group_type_builder("schema").with_fields(nodes).build()?;
            Ok(Self {
                name: name.clone(),
                own: leading.split_off(before.len()),
                leading,
                trailing,
                conversion: fields.filter(|it| it != own).map(|it| [it.to_vec(), own.clone()]),
                schema: Arc::new(schema),
                sink,
                writer: None,
                buffered: 0,
                has_rows: false,
            })
        };
        create().map_err(|error| blame(name, error))
    }

    /// Adds a row, and returns about how much memory that took.
    ///
    /// What `own` lacks is null. Of `trailing`, it takes as many from the end as it has columns for.
    pub fn push<'a>(
        &mut self,
        leading: impl Iterator<Item = &'a Value>,
        own: Value,
        trailing: &'a [Value],
    ) -> crate::Result<usize> {
        let mut own = if let Value::Struct(values) = own { values } else { Vec::new() };
        if let Some([fields, columns]) = &self.conversion {
            own = conform_fields(own, fields, columns);
        }
        let own = Shape::push_fields(&mut self.own, &own, Levels::default());
        let fixed = (self.leading.iter_mut().zip(leading))
            .chain(self.trailing.iter_mut().rev().zip(trailing.iter().rev()))
            .map(|(shape, value)| shape.push(value, Levels::default()));
        let bytes: usize =
            fixed.chain([own]).sum::<Result<_>>().map_err(|e| blame(&self.name, e))?;
        self.buffered += bytes;
        self.has_rows = true;
        Ok(bytes)
    }

    /// Writes the rows so far as a row group.
    pub fn flush(&mut self) -> crate::Result<()> {
        if std::mem::take(&mut self.buffered) == 0 {
            return Ok(());
        }
        let mut write = || {
            let mut writer = self.take_writer()?;
            let mut group = writer.next_row_group()?;
            for shape in self.leading.iter_mut().chain(&mut self.own).chain(&mut self.trailing) {
                shape.for_each_column(&mut |column| column.write(&mut group))?;
            }
            group.close()?;
            Ok(self.writer.insert(writer).flush()?)
        };
        write().map_err(|error| blame(&self.name, error))
    }

    pub fn finish(mut self) -> crate::Result<Sink> {
        self.flush()?;
        let sink = self.take_writer().and_then(SerializedFileWriter::into_inner);
        let mut sink = sink.map_err(|error| blame(&self.name, error))?;
        sink.flush()?;
        Ok(sink)
    }

    fn take_writer(&mut self) -> Result<SerializedFileWriter<Sink>> {
        if let Some(writer) = self.writer.take() {
            return Ok(writer);
        }
        let named = KeyValue::new("retake.name".into(), self.name.clone());
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(Some(vec![named]));
        let sink = std::mem::replace(&mut self.sink, Sink::Memory(Vec::new()));
        if let Sink::File { path, .. } = &sink {
            File::create_new(path)?;
        }
        SerializedFileWriter::new(sink, self.schema.clone(), Arc::new(properties.build()))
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

pub(super) enum Sink {
    /// Open only until each flush, as a schema may have more tables than a process may have files.
    File {
        path: PathBuf,
        file: Option<File>,
    },
    Memory(Vec<u8>),
}

impl Sink {
    pub fn file(path: PathBuf) -> Self {
        Self::File { path, file: None }
    }

    pub fn into_bytes(self) -> Option<Vec<u8>> {
        if let Self::Memory(bytes) = self { Some(bytes) } else { None }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Memory(all) => all.write(bytes),
            Self::File { file: Some(file), .. } => file.write(bytes),
            Self::File { path, file } => {
                file.insert(File::options().append(true).open(path)?).write(bytes)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Self::File { file, .. } = self {
            *file = None;
        }
        Ok(())
    }
}
