//! The types that are recorded whole, and not taken apart by reflection.

use std::any::TypeId;
use std::borrow::Cow;
use std::num::NonZero;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::time::Duration;

use bevy_ecs::name::Name;
use bevy_math::{Quat, Vec2, Vec3, Vec3A, Vec4};
use bevy_reflect::{PartialReflect, Reflect};
use bevy_time::{Stopwatch, Timer};
use retake::{Field, Type, Value};

use super::numbers::{Numbers, replace, unit_rotation};

/// How one such type is described, read and made.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub field: fn() -> Field,
    pub read: fn(&dyn PartialReflect) -> Value,
    pub make: fn(&Value) -> Box<dyn Reflect>,
    /// Returns whether the target changed.
    pub write: fn(&mut dyn PartialReflect, &Value) -> bool,
    pub numbers: Option<Numbers>,
    pub is_timer: bool,
}

pub(super) trait Whole: PartialEq + Sized {
    fn field() -> Field;
    fn to_value(&self) -> Value;
    /// A value of another kind stands for one that was withheld, and gives zero.
    fn from_value(value: &Value) -> Self;
}

impl Leaf {
    pub fn find(id: TypeId) -> Option<Self> {
        macro_rules! among {
            ($($ty:ty),*) => { $(if id == TypeId::of::<$ty>() { return Some(Self::of::<$ty>()) })* };
        }
        among!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64, char);
        among!(String, Cow<'static, str>, Name, Vec<u8>, Duration, Vec2, Vec3, Vec3A, Vec4, Quat);
        among!(PathBuf, Timer, Stopwatch);
        macro_rules! among_each {
            ($outer:ident: $($ty:ty),*) => { among!($($outer<$ty>),*) };
        }
        among_each!(NonZero: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
        among_each!(Range: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64, Duration);
        among_each!(RangeInclusive: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64);
        among!(RangeInclusive<Duration>);
        None
    }

    fn of<T: Whole + Reflect>() -> Self {
        Self {
            field: T::field,
            numbers: Numbers::find(TypeId::of::<T>()),
            is_timer: [TypeId::of::<Timer>(), TypeId::of::<Stopwatch>()]
                .contains(&TypeId::of::<T>()),
            read: |source| source.try_downcast_ref().map_or(Value::Null, T::to_value),
            make: |value| Box::new(T::from_value(value)),
            write: |target, value| replace(target, T::from_value(value)),
        }
    }
}

macro_rules! integers {
    ($kind:ident as $wide:ty: $($ty:ty),*) => {$(
        impl Whole for $ty {
            fn field() -> Field {
                Field::from(Type::$kind).range(Self::MIN as i128..=Self::MAX as i128)
            }

            fn to_value(&self) -> Value {
                Value::$kind(*self as $wide)
            }

            fn from_value(value: &Value) -> Self {
                value.to_integer().unwrap_or_default()
            }
        }

        impl Whole for NonZero<$ty> {
            fn field() -> Field {
                <$ty>::field()
            }

            fn to_value(&self) -> Value {
                self.get().to_value()
            }

            fn from_value(value: &Value) -> Self {
                Self::new(<$ty>::from_value(value)).unwrap_or(const { Self::new(1).unwrap() })
            }
        }
    )*};
}

integers!(I64 as i64: i8, i16, i32, i64, isize);
integers!(U64 as u64: u8, u16, u32, u64, usize);

macro_rules! plain {
    ($($ty:ty as $kind:ident, $to:expr, $from:expr;)*) => {$(
        impl Whole for $ty {
            fn field() -> Field {
                Type::$kind.into()
            }

            fn to_value(&self) -> Value {
                Value::$kind(($to)(self))
            }

            fn from_value(value: &Value) -> Self {
                match value {
                    Value::$kind(inner) => ($from)(inner.to_owned()),
                    _ => Self::default(),
                }
            }
        }
    )*};
}

plain! {
    bool as Bool, Self::clone, Self::from;
    f32 as F32, Self::clone, Self::from;
    f64 as F64, Self::clone, Self::from;
    char as String, Self::to_string, |text: String| text.chars().next().unwrap_or_default();
    String as String, Self::clone, Self::from;
    Cow<'static, str> as String, Self::to_string, Self::Owned;
    Name as String, Self::to_string, Self::new;
    PathBuf as String, |path: &Self| path.to_string_lossy().into_owned(), Self::from;
    Vec<u8> as Bytes, Self::clone, Self::from;
    Vec2 as Vec2, Self::to_array, Self::from_array;
    Vec3 as Vec3, Self::to_array, Self::from_array;
    Vec3A as Vec3, Self::to_array, Self::from_array;
    Vec4 as Vec4, Self::to_array, Self::from_array;
    Quat as Quat, |rotation: &Self| rotation.to_array(), unit_rotation;
}

const MAX_NANOS: u32 = 999_999_999;

impl Whole for Duration {
    fn field() -> Field {
        let nanos = Field::new("nanos", Type::U64).range(0..=MAX_NANOS.into());
        Type::Struct(vec![Field::new("secs", Type::U64), nanos]).into()
    }

    fn to_value(&self) -> Value {
        Value::fields([("secs", self.as_secs()), ("nanos", self.subsec_nanos().into())])
    }

    fn from_value(value: &Value) -> Self {
        Self::new(part(value, "secs"), part::<u32>(value, "nanos").min(MAX_NANOS))
    }
}

/// One field of a struct.
pub(super) fn part<T: Whole>(value: &Value, name: &str) -> T {
    T::from_value(value.get(name).unwrap_or(&Value::Null))
}

impl<T: Whole> Whole for Range<T> {
    fn field() -> Field {
        Type::Struct(vec![T::field().named("start"), T::field().named("end")]).into()
    }

    fn to_value(&self) -> Value {
        Value::fields([("start", self.start.to_value()), ("end", self.end.to_value())])
    }

    fn from_value(value: &Value) -> Self {
        part(value, "start")..part(value, "end")
    }
}

impl<T: Whole> Whole for RangeInclusive<T> {
    fn field() -> Field {
        Range::<T>::field()
    }

    fn to_value(&self) -> Value {
        Value::fields([("start", self.start().to_value()), ("end", self.end().to_value())])
    }

    fn from_value(value: &Value) -> Self {
        part(value, "start")..=part(value, "end")
    }
}
