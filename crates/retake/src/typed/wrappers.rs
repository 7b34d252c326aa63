//! Field types that are made of a few others: options, boxes, tuples, durations and `mint` types.

use std::time::Duration;

use super::columns::{ColumnSource, ColumnWriter, converted};
use super::support::within;
use super::{Facts, FieldType, take_one};
use crate::schema::layout::{Node, Shape, Word};
use crate::{Field, Limits, Result, Type};

impl<T: FieldType> FieldType for Option<T> {
    const FACTS: Facts = T::FACTS.option();

    fn field() -> Field {
        let mut field = T::field();
        // A reference can be null already.
        field.optional = field.ty != Type::Entity;
        field.default = None;
        field
    }

    #[inline]
    fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
        match (self, &node.shape) {
            (None, _) => {
                out.push(0);
                Ok(())
            }
            (Some(value), Shape::Optional(inner)) => {
                out.push(1);
                value.write(inner, out, limits)
            }
            (Some(entity), _) => entity.write(node, out, limits),
        }
    }

    #[inline]
    fn read(node: &Node, words: &mut &[Word]) -> Self {
        match &node.shape {
            Shape::Optional(inner) => (take_one(words) != 0).then(|| T::read(inner, words)),
            _ => (words[0] != 0).then_some(T::read(node, words)),
        }
    }
}

impl<T: FieldType> FieldType for Box<T> {
    const FACTS: Facts = T::FACTS.wrapped();

    fn field() -> Field {
        T::field()
    }

    #[inline]
    fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
        T::write(self, node, out, limits)
    }

    #[inline]
    fn read(node: &Node, words: &mut &[Word]) -> Self {
        Self::new(T::read(node, words))
    }
}

impl FieldType for () {
    const FACTS: Facts = Facts::PLAIN;

    fn field() -> Field {
        Type::Struct(Vec::new()).into()
    }

    #[inline]
    fn write(&self, _: &Node, _: &mut Vec<Word>, _: &Limits) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn read(_: &Node, _: &mut &[Word]) -> Self {}
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),+))+) => {$(
        impl<$($part: FieldType),+> FieldType for ($($part,)+) {
            const FACTS: Facts = Facts::PLAIN$(.with($part::FACTS))+;

            fn field() -> Field {
                Type::Struct(vec![$($part::field().named(stringify!($index))),+]).into()
            }

            #[inline]
            fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
                let nodes = node.children();
                $(within(&nodes[$index], self.$index.write(&nodes[$index], out, limits))?;)+
                Ok(())
            }

            #[inline]
            fn read(node: &Node, words: &mut &[Word]) -> Self {
                let nodes = node.children();
                ($($part::read(&nodes[$index], words),)+)
            }
        }
    )+};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

/// Two integers, because no single number holds every duration exactly.
impl FieldType for Duration {
    const FACTS: Facts = Facts::PLAIN;

    fn field() -> Field {
        let nanos = Field::new("nanos", Type::U64).range(0..=999_999_999);
        Type::Struct(vec![Field::new("secs", Type::U64), nanos]).into()
    }

    #[inline]
    fn write(&self, _: &Node, out: &mut Vec<Word>, _: &Limits) -> Result<()> {
        out.extend_from_slice(&[self.as_secs() as Word, self.subsec_nanos().into()]);
        Ok(())
    }

    #[inline]
    fn read(_: &Node, words: &mut &[Word]) -> Self {
        let (secs, nanos) = (take_one(words), take_one(words));
        Self::from_secs(secs as u64).saturating_add(Self::from_nanos(nanos as u64))
    }
}

macro_rules! vectors {
    ($($vector:ident $length:literal),+) => {$(
        impl<T: FieldType + Copy> FieldType for mint::$vector<T> {
            const FACTS: Facts = T::FACTS.array($length);

            fn field() -> Field {
                T::array_field($length)
            }

            #[inline]
            fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
                T::write_array::<$length>(&(*self).into(), node, out, limits)
            }

            #[inline]
            fn write_column(
                source: impl ColumnSource<Self>,
                node: &Node,
                out: &mut ColumnWriter<'_>,
            ) -> Option<()> {
                T::write_array_column::<$length>(converted(source, |it| (*it).into()), node, out)
            }

            #[inline]
            fn read(node: &Node, words: &mut &[Word]) -> Self {
                T::read_array::<$length>(node, words).into()
            }
        }
    )+};
}

vectors!(Vector2 2, Vector3 3, Vector4 4, Point2 2, Point3 3);

impl FieldType for mint::Quaternion<f32> {
    const FACTS: Facts = <[f32; 4]>::FACTS;

    fn field() -> Field {
        Type::Quat.into()
    }

    #[inline]
    fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
        f32::write_array::<4>(&(*self).into(), node, out, limits)
    }

    #[inline]
    fn write_column(
        source: impl ColumnSource<Self>,
        node: &Node,
        out: &mut ColumnWriter<'_>,
    ) -> Option<()> {
        f32::write_array_column::<4>(converted(source, |it| (*it).into()), node, out)
    }

    #[inline]
    fn read(node: &Node, words: &mut &[Word]) -> Self {
        f32::read_array::<4>(node, words).into()
    }
}
