//! A host's plain numbers, to and from the words of a field of fixed size.

use crate::schema::layout::{Node, Shape, Word};
use crate::time::EXACT;
use crate::{Entity, Error, Result};

/// A type that the row API reads and writes fields as: a float, an integer, `bool` or [`Entity`].
///
/// Any serves any field that holds its value. A float field takes integers too, and gives only
/// floats. An enum with no data is its variant's index, and a reference is its id, or 0.
pub trait Number: sealed::Convert {}

pub(crate) mod sealed {
    /// A number of any type, without loss.
    #[derive(Clone, Copy, Debug)]
    pub enum Scalar {
        Single(f32),
        Double(f64),
        Integer(i128),
    }

    pub trait Convert: Copy + Default {
        const NAME: &str;

        fn to_scalar(self) -> Scalar;

        fn from_scalar(scalar: Scalar) -> Option<Self>;

        /// From exactly its size in bytes, in this machine's order.
        fn load(bytes: &[u8]) -> Self;

        fn store(self, bytes: &mut [u8]);

        /// The same slice, if this is `f32`.
        fn as_singles(_: &[Self]) -> Option<&[f32]> {
            None
        }
    }
}

use sealed::{Convert, Scalar};

macro_rules! in_native_bytes {
    () => {
        #[inline]
        fn load(bytes: &[u8]) -> Self {
            bytes.try_into().map(Self::from_ne_bytes).unwrap_or_default()
        }

        #[inline]
        fn store(self, bytes: &mut [u8]) {
            bytes.copy_from_slice(&self.to_ne_bytes());
        }
    };
}

macro_rules! integers {
    ($($integer:ty),+) => {$(
        impl Number for $integer {}

        impl Convert for $integer {
            const NAME: &str = stringify!($integer);

            #[inline]
            fn to_scalar(self) -> Scalar {
                Scalar::Integer(self as i128)
            }

            #[inline]
            fn from_scalar(scalar: Scalar) -> Option<Self> {
                if let Scalar::Integer(value) = scalar { value.try_into().ok() } else { None }
            }

            in_native_bytes!();
        }
    )+};
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl Number for f32 {}

impl Convert for f32 {
    const NAME: &str = "f32";

    #[inline]
    fn to_scalar(self) -> Scalar {
        Scalar::Single(self)
    }

    #[inline]
    fn from_scalar(scalar: Scalar) -> Option<Self> {
        Some(match scalar {
            Scalar::Single(value) => value,
            Scalar::Double(value) if value.is_finite() && (value as Self).is_infinite() => {
                return None;
            }
            Scalar::Double(value) => value as Self,
            Scalar::Integer(value) => value as Self,
        })
    }

    fn as_singles(numbers: &[Self]) -> Option<&[f32]> {
        Some(numbers)
    }

    in_native_bytes!();
}

impl Number for f64 {}

impl Convert for f64 {
    const NAME: &str = "f64";

    #[inline]
    fn to_scalar(self) -> Scalar {
        Scalar::Double(self)
    }

    #[inline]
    fn from_scalar(scalar: Scalar) -> Option<Self> {
        Some(match scalar {
            Scalar::Single(value) => value.into(),
            Scalar::Double(value) => value,
            Scalar::Integer(value) => value as Self,
        })
    }

    in_native_bytes!();
}

impl Number for bool {}

impl Convert for bool {
    const NAME: &str = "bool";

    #[inline]
    fn to_scalar(self) -> Scalar {
        Scalar::Integer(self.into())
    }

    #[inline]
    fn from_scalar(scalar: Scalar) -> Option<Self> {
        u8::from_scalar(scalar).filter(|&value| value <= 1).map(|value| value == 1)
    }

    #[inline]
    fn load(bytes: &[u8]) -> Self {
        u8::load(bytes) != 0
    }

    #[inline]
    fn store(self, bytes: &mut [u8]) {
        u8::from(self).store(bytes);
    }
}

impl Number for Entity {}

impl Convert for Entity {
    const NAME: &str = "Entity";

    #[inline]
    fn to_scalar(self) -> Scalar {
        self.0.to_scalar()
    }

    #[inline]
    fn from_scalar(scalar: Scalar) -> Option<Self> {
        u64::from_scalar(scalar).filter(|&id| id < EXACT).map(Self)
    }

    #[inline]
    fn load(bytes: &[u8]) -> Self {
        Self(u64::load(bytes))
    }

    #[inline]
    fn store(self, bytes: &mut [u8]) {
        self.0.store(bytes);
    }
}

/// How many numbers a value has, if that is always the same.
pub(super) fn count_numbers(node: &Node) -> Option<usize> {
    let width = node.width?;
    match &node.shape {
        Shape::List(item, length) => Some(count_numbers(item)? * (*length)?),
        Shape::Struct(fields) => fields.iter().map(count_numbers).sum(),
        _ => Some(width),
    }
}

/// Appends the value of a node of fixed size, and takes its numbers from the front of `numbers`.
pub(crate) fn write_numbers<T: Number>(
    node: &Node,
    numbers: &mut &[T],
    out: &mut Vec<Word>,
) -> Result<()> {
    let mut next = || numbers.split_off_first().copied().unwrap_or_default().to_scalar();
    match &node.shape {
        Shape::Floats(float, parts) => {
            for _ in 0..*parts {
                out.push(match next() {
                    Scalar::Single(value) => float.quantise_f32(value)?,
                    other => float.quantise_any(f64::from_scalar(other).unwrap_or_default())?,
                });
            }
        }
        Shape::Quat(float) => {
            let mut parts = [0.0; 4];
            for part in &mut parts {
                let scalar = next();
                *part = f32::from_scalar(scalar).ok_or_else(|| misfit::<f32>(scalar))?;
            }
            out.extend(float.quantise_quat(parts)?);
        }
        Shape::Integer(integer) => out.push(integer.quantise(whole(next())?)?),
        Shape::Bool => out.push(index(next(), 2, "a flag")?),
        Shape::Entity => out.push(index(next(), EXACT, "an entity's id")?),
        Shape::Enum(variants) => out.push(index(next(), variants.len() as u64, "a variant")?),
        Shape::List(item, length) => {
            out.push(length.unwrap_or_default() as Word);
            for index in 0..length.unwrap_or_default() {
                write_numbers(item, numbers, out).map_err(|e| e.within_item(index))?;
            }
        }
        _ => {
            for field in node.children() {
                write_numbers(field, numbers, out).map_err(|e| e.within(&field.name))?;
            }
        }
    }
    Ok(())
}

/// Hands over each number of a value of fixed size.
pub(crate) fn read_numbers<T: Number>(
    node: &Node,
    words: &[Word],
    out: &mut impl FnMut(T),
) -> Result<()> {
    let mut give =
        |scalar| T::from_scalar(scalar).map(&mut *out).ok_or_else(|| misfit::<T>(scalar));
    match &node.shape {
        Shape::Floats(float, _) | Shape::Quat(float) => words.iter().try_for_each(|&word| {
            give(match float.wide {
                true => Scalar::Double(float.to_f64(word)),
                false => Scalar::Single(float.to_f32(word)),
            })
        }),
        Shape::Integer(integer) => give(Scalar::Integer(integer.value(words[0]))),
        Shape::Bool | Shape::Entity | Shape::Enum(_) => give(Scalar::Integer(words[0].into())),
        _ => node.parts(words).try_for_each(|(part, words)| read_numbers(part, words, out)),
    }
}

fn whole(scalar: Scalar) -> Result<i128> {
    let Scalar::Integer(value) = scalar else {
        let value = f64::from_scalar(scalar).unwrap_or_default();
        let exact = (value as i128 as f64 == value).then_some(value as i128);
        return exact.ok_or_else(|| Error::invalid(format_args!("{value} is not an integer")));
    };
    Ok(value)
}

fn index(scalar: Scalar, count: u64, what: &str) -> Result<Word> {
    match whole(scalar)? {
        value if (0..count.into()).contains(&value) => Ok(value as Word),
        value => Err(Error::invalid(format_args!(
            "{value} is out of range: {what} is from 0 to {}",
            count - 1
        ))),
    }
}

#[cold]
fn misfit<T: Number>(scalar: Scalar) -> Error {
    Error::invalid(match scalar {
        Scalar::Integer(value) => format!("{value} cannot be read as `{}`", T::NAME),
        Scalar::Double(value) if T::NAME == f32::NAME => {
            format!("{value:e} is out of range for an f32")
        }
        _ => format!("a float cannot be read as `{}`", T::NAME),
    })
}
