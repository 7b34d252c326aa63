//! Field types that hold no other: numbers, vectors, bytes, text and references.

use std::sync::Arc;

use super::columns::{ColumnSource, ColumnWriter, converted};
use super::{Facts, FieldType, take, take_one, wrong_shape};
use crate::schema::layout::{Node, Shape, Word, unpack, unpack_string};
use crate::schema::number::Float;
use crate::value::words::{floats, write_bytes};
use crate::{Entity, Field, Limits, Result, Type};

impl FieldType for bool {
    const FACTS: Facts = Facts::PLAIN;

    fn field() -> Field {
        Type::Bool.into()
    }

    #[inline]
    fn write(&self, _: &Node, out: &mut Vec<Word>, _: &Limits) -> Result<()> {
        out.push((*self).into());
        Ok(())
    }

    #[inline]
    fn read(_: &Node, words: &mut &[Word]) -> Self {
        take_one(words) != 0
    }
}

impl FieldType for Entity {
    const FACTS: Facts = Facts::PLAIN;

    fn field() -> Field {
        Type::Entity.into()
    }

    #[inline]
    fn write(&self, _: &Node, out: &mut Vec<Word>, _: &Limits) -> Result<()> {
        out.push(self.0 as Word);
        Ok(())
    }

    #[inline]
    fn read(_: &Node, words: &mut &[Word]) -> Self {
        Self(take_one(words) as u64)
    }
}

macro_rules! integers {
    ($($integer:ty: $held:ident $({ $($more:item)* })?,)+) => {$(
        impl FieldType for $integer {
            const FACTS: Facts = Facts::INTEGER;

            fn field() -> Field {
                let mut field = Field::from(Type::$held);
                field.range = (Self::BITS < 64).then_some(Self::MIN as i128..=Self::MAX as i128);
                field
            }

            #[inline]
            fn write(&self, node: &Node, out: &mut Vec<Word>, _: &Limits) -> Result<()> {
                // The range is the type's own, so only a precision leaves work to do.
                out.push(match &node.shape {
                    Shape::Integer(integer) if integer.step != 1 => integer.quantise(*self as i128)?,
                    _ => *self as Word,
                });
                Ok(())
            }

            #[inline]
            fn read(node: &Node, words: &mut &[Word]) -> Self {
                let word = take_one(words);
                match &node.shape {
                    Shape::Integer(integer) if integer.step != 1 => integer.value(word) as Self,
                    _ => word as Self,
                }
            }

            $($($more)*)?
        }
    )+};
}

integers! {
    i8: I64, i16: I64, i32: I64, i64: I64, isize: I64,
    u16: U64, u32: U64, u64: U64, usize: U64,
    u8: U64 {
        fn slice_field() -> Field {
            Type::Bytes.into()
        }

        #[inline]
        fn write_slice(bytes: &[u8], _: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
            write_bytes(bytes, out, limits)
        }

        #[inline]
        fn read_slice(node: &Node, words: &mut &[Word]) -> Vec<u8> {
            unpack(take(words, node.span(words))).collect()
        }
    },
}

#[inline]
fn float(node: &Node) -> &Float {
    match &node.shape {
        Shape::Floats(float, _) | Shape::Quat(float) => float,
        _ => wrong_shape(),
    }
}

impl FieldType for f64 {
    const FACTS: Facts = Facts::F64;

    fn field() -> Field {
        Type::F64.into()
    }

    #[inline]
    fn write(&self, node: &Node, out: &mut Vec<Word>, _: &Limits) -> Result<()> {
        out.push(float(node).quantise(*self)?);
        Ok(())
    }

    #[inline]
    fn read(node: &Node, words: &mut &[Word]) -> Self {
        float(node).to_f64(take_one(words))
    }
}

impl FieldType for f32 {
    const FACTS: Facts = Facts::F32;

    fn field() -> Field {
        Type::F32.into()
    }

    #[inline]
    fn write(&self, node: &Node, out: &mut Vec<Word>, _: &Limits) -> Result<()> {
        out.push(float(node).quantise_f32(*self)?);
        Ok(())
    }

    #[inline]
    fn write_column(
        source: impl ColumnSource<Self>,
        node: &Node,
        out: &mut ColumnWriter<'_>,
    ) -> Option<()> {
        out.floats(converted(source, |value| [*value])).or_else(|| {
            out.by_row(source, node, |value, words, limits| value.write(node, words, limits))
        })
    }

    #[inline]
    fn read(node: &Node, words: &mut &[Word]) -> Self {
        float(node).to_f32(take_one(words))
    }

    fn array_field(length: usize) -> Field {
        match length {
            2 => Type::Vec2.into(),
            3 => Type::Vec3.into(),
            4 => Type::Vec4.into(),
            _ => super::list_field(Self::field()).length(length),
        }
    }

    #[inline(always)]
    fn write_array<const N: usize>(
        parts: &[f32; N],
        node: &Node,
        out: &mut Vec<Word>,
        limits: &Limits,
    ) -> Result<()> {
        match &node.shape {
            _ if !matches!(N, 2..=4) => super::write_list(parts.iter(), node, out, limits),
            Shape::Quat(float) if N == 4 => float.write(parts, true, out),
            Shape::Floats(float, _) => float.write(parts, false, out),
            _ => wrong_shape(),
        }
    }

    #[inline]
    fn write_array_column<const N: usize>(
        source: impl ColumnSource<[f32; N]>,
        node: &Node,
        out: &mut ColumnWriter<'_>,
    ) -> Option<()> {
        if matches!(N, 2..=4) && out.floats(source).is_some() {
            return Some(());
        }
        out.by_row(source, node, |parts, words, limits| parts.write(node, words, limits))
    }

    #[inline]
    fn read_array<const N: usize>(node: &Node, words: &mut &[Word]) -> [f32; N] {
        match N {
            2..=4 => floats(*float(node), take(words, N)),
            _ => super::read_array(node, words),
        }
    }
}

macro_rules! strings {
    ($($string:ty),+) => {$(
        impl FieldType for $string {
            const FACTS: Facts = Facts::PLAIN;

            fn field() -> Field {
                Type::String.into()
            }

            #[inline]
            fn write(&self, _: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
                write_bytes(self.as_bytes(), out, limits)
            }

            #[inline]
            fn read(node: &Node, words: &mut &[Word]) -> Self {
                unpack_string(take(words, node.span(words))).into()
            }
        }
    )+};
}

strings!(String, Box<str>, Arc<str>);
