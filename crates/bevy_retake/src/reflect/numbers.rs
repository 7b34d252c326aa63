//! The types that are a few plain numbers, which go to and from columns with no `Value`.

use std::any::{Any, TypeId};
use std::time::Duration;

use bevy_math::{Quat, Vec2, Vec3, Vec3A, Vec4};
use bevy_reflect::{PartialReflect, Reflect};
use retake::{FieldHandle, Number, Result, Row, RowBatch};

type Fill = fn(&mut RowBatch, &[FieldHandle], &[&dyn PartialReflect]) -> Result<()>;

/// How one such type is captured and shown. It is one field, except that a `Duration` is two.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub fill: Fill,
    /// Returns whether the target changed.
    pub patch: fn(&mut dyn PartialReflect, Row, &[FieldHandle]) -> Result<bool>,
}

trait Plain<const N: usize>: Reflect + Copy + Default + PartialEq {
    type Part: Number;

    fn to_parts(self) -> [Self::Part; N];
    fn from_parts(parts: [Self::Part; N]) -> Self;
}

impl Numbers {
    pub fn find(id: TypeId) -> Option<Self> {
        macro_rules! among {
            ($($ty:ty),*) => {$(
                if id == TypeId::of::<$ty>() {
                    return Some(Self { fill: fill::<$ty, _>, patch: patch::<$ty, _> });
                }
            )*};
        }
        among!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64);
        among!(Vec2, Vec3, Vec3A, Vec4, Quat);
        (id == TypeId::of::<Duration>())
            .then_some(Self { fill: fill_durations, patch: patch_duration })
    }
}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        impl Plain<1> for $ty {
            type Part = Self;

            fn to_parts(self) -> [Self; 1] {
                [self]
            }

            fn from_parts([only]: [Self; 1]) -> Self {
                only
            }
        }
    )*};
}

scalars!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64);

macro_rules! vectors {
    ($($ty:ty, $count:literal, $from:expr;)*) => {$(
        impl Plain<$count> for $ty {
            type Part = f32;

            fn to_parts(self) -> [f32; $count] {
                self.to_array()
            }

            fn from_parts(parts: [f32; $count]) -> Self {
                $from(parts)
            }
        }
    )*};
}

vectors! {
    Vec2, 2, Vec2::from_array;
    Vec3, 3, Vec3::from_array;
    Vec3A, 3, Vec3A::from_array;
    Vec4, 4, Vec4::from_array;
    Quat, 4, unit_rotation;
}

/// Rounding leaves a rotation a little off unit length, which Bevy warns of.
pub(super) fn unit_rotation(parts: [f32; 4]) -> Quat {
    let rotation = Quat::from_array(parts);
    let error = (rotation.length_squared() - 1.0).abs();
    if (1e-6..0.5).contains(&error) { rotation.normalize() } else { rotation }
}

/// An upcast to `Any` saves one of the three dynamic calls of `try_downcast_ref`.
#[inline]
fn copied<T: Reflect + Copy + Default>(source: &dyn PartialReflect) -> T {
    let any = source.try_as_reflect().map(|it| it as &dyn Any);
    any.and_then(|it| it.downcast_ref()).copied().unwrap_or_default()
}

/// Returns whether the target changed.
pub(super) fn replace<T: Reflect + PartialEq>(target: &mut dyn PartialReflect, new: T) -> bool {
    match target.try_downcast_mut::<T>() {
        Some(old) if *old != new => {
            *old = new;
            true
        }
        _ => false,
    }
}

fn fill<T: Plain<N>, const N: usize>(
    batch: &mut RowBatch,
    fields: &[FieldHandle],
    sources: &[&dyn PartialReflect],
) -> Result<()> {
    let parts: Vec<_> = sources.iter().map(|source| copied::<T>(*source).to_parts()).collect();
    batch.set(&fields[0], parts.as_flattened())
}

fn patch<T: Plain<N>, const N: usize>(
    target: &mut dyn PartialReflect,
    row: Row,
    fields: &[FieldHandle],
) -> Result<bool> {
    let mut parts = [T::Part::default(); N];
    row.read(&fields[0], &mut parts)?;
    Ok(replace(target, T::from_parts(parts)))
}

fn fill_durations(
    batch: &mut RowBatch,
    fields: &[FieldHandle],
    sources: &[&dyn PartialReflect],
) -> Result<()> {
    let durations = sources.iter().map(|source| copied::<Duration>(*source));
    let (secs, nanos): (Vec<_>, Vec<_>) =
        durations.map(|it| (it.as_secs(), it.subsec_nanos())).unzip();
    batch.set(&fields[0], &secs)?;
    batch.set(&fields[1], &nanos)
}

fn patch_duration(
    target: &mut dyn PartialReflect,
    row: Row,
    fields: &[FieldHandle],
) -> Result<bool> {
    let mut parts = [0_u64; 2];
    row.read(&fields[0], &mut parts[..1])?;
    row.read(&fields[1], &mut parts[1..])?;
    let [secs, nanos] = parts;
    Ok(replace(target, Duration::from_secs(secs).saturating_add(Duration::from_nanos(nanos))))
}
