//! Finds the numbers that JSON lacks, which `serde_json` would write as null without a word.

use serde::Serialize;
use serde::ser::{self, Error as _, Serializer};
use serde_json::{Error, Result};

pub(super) fn check(value: &(impl Serialize + ?Sized)) -> Result<()> {
    value.serialize(Finite)
}

struct Finite;

macro_rules! accept {
    ($result:ty = $value:expr; $($method:ident($($argument:ty),*)),+) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$result> {
            Ok($value)
        }
    )+};
}

macro_rules! look_inside {
    ($($method:ident($($argument:ty),*)),+) => {$(
        fn $method<T: Serialize + ?Sized>(self, $(_: $argument,)* value: &T) -> Result<()> {
            check(value)
        }
    )+};
}

macro_rules! look_at_parts {
    ($($compound:ident { $($method:ident($($argument:ty)?)),+ })+) => {$(
        impl ser::$compound for Finite {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $argument,)? part: &T) -> Result<()> {
                check(part)
            })+

            fn end(self) -> Result<()> {
                Ok(())
            }
        }
    )+};
}

type Name = &'static str;

impl Serializer for Finite {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f32(self, x: f32) -> Result<()> {
        self.serialize_f64(x.into())
    }

    fn serialize_f64(self, x: f64) -> Result<()> {
        match x.is_finite() {
            true => Ok(()),
            false => Err(Error::custom(format_args!("JSON cannot hold the number {x}"))),
        }
    }

    accept! {
        () = ();
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64),
        serialize_i128(i128), serialize_u128(u128), serialize_bool(bool), serialize_char(char),
        serialize_str(&str), serialize_bytes(&[u8]), serialize_none(), serialize_unit(),
        serialize_unit_struct(Name), serialize_unit_variant(Name, u32, Name)
    }

    accept! {
        Self = Self;
        serialize_seq(Option<usize>), serialize_tuple(usize), serialize_map(Option<usize>),
        serialize_tuple_struct(Name, usize), serialize_tuple_variant(Name, u32, Name, usize),
        serialize_struct(Name, usize), serialize_struct_variant(Name, u32, Name, usize)
    }

    look_inside! {
        serialize_some(), serialize_newtype_struct(Name), serialize_newtype_variant(Name, u32, Name)
    }
}

look_at_parts! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(Name) }
    SerializeStructVariant { serialize_field(Name) }
}
