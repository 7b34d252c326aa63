//! Rows as numbers and as bytes, for a network protocol of your own.
//!
//! A [`ValueCoder`] compresses numbers, text and rows into messages that each decode alone. For a
//! coding of your own, [`OwnedRow::root`](crate::OwnedRow::root) opens a row into [`RowPart`]s,
//! and [`OwnedRow::with_words`](crate::OwnedRow::with_words) is the checked way back. Neither the
//! bytes nor the words are a storage format: both ends need the same version of Retake.
//!
//! ```
//! use retake::coding::ValueCoder;
//! use retake::{Replicate, Schema, World};
//!
//! #[derive(Replicate, Default, Debug, PartialEq)]
//! struct Health(i32);
//!
//! let schema = Schema::builder().component::<Health>().build()?;
//! let mut world = World::new(&schema);
//! let hero = world.spawn("hero");
//! world.set(hero, &Health(70))?;
//! let row = world.rows(hero).next().unwrap();
//!
//! let (mut writer, mut message) = (ValueCoder::writer(&schema, *schema.limits()), Vec::new());
//! writer.number(0, hero.id())?;
//! writer.component(row.index(), None, Some(row))?;
//! writer.finish(&mut message);
//!
//! let mut reader = ValueCoder::reader(&schema, *schema.limits(), &message)?;
//! assert_eq!(reader.number(0, 0)?, hero.id());
//! assert_eq!(reader.component(row.index(), None, None)?.row().get(), Some(Health(70)));
//! # Ok::<(), retake::Error>(())
//! ```

pub use crate::codec::ValueCoder;
pub use crate::row::part::{PartKind, RowPart};
