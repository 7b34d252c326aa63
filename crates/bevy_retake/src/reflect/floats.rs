//! Copies a component's float members out of many rows, with no dynamic call where that can be.
//!
//! Reflection reaches a member by three dynamic calls. Here the component's type and the member's
//! place are both constants, so the optimiser resolves the calls and leaves a plain copy. The result
//! is the same where it does not.

use std::any::Any;

use bevy_math::{Quat, Vec2, Vec3, Vec3A, Vec4};
use bevy_reflect::PartialReflect;

use super::encode::member_of;

/// Fills the floats with one member of each row. False if that is not made of so many `f32`s.
pub(super) type Gather<C> = fn(&[&C], &mut [f32]) -> bool;

/// Each place costs code for every component, so only the first few have any.
pub(super) fn gather_for<C: PartialReflect>(member: usize) -> Option<Gather<C>> {
    let gathers: [Gather<C>; 8] = [
        gather::<C, 0>,
        gather::<C, 1>,
        gather::<C, 2>,
        gather::<C, 3>,
        gather::<C, 4>,
        gather::<C, 5>,
        gather::<C, 6>,
        gather::<C, 7>,
    ];
    gathers.get(member).copied()
}

fn gather<C: PartialReflect, const MEMBER: usize>(rows: &[&C], mut floats: &mut [f32]) -> bool {
    for &row in rows {
        let member = member_of(&row.reflect_ref(), MEMBER).and_then(|it| it.try_as_reflect());
        if !member.is_some_and(|member| append_floats(member, &mut floats)) {
            return false;
        }
    }
    floats.is_empty()
}

#[inline(always)]
fn append_floats(member: &dyn Any, room: &mut &mut [f32]) -> bool {
    if let Some(number) = member.downcast_ref::<f32>() {
        append(&[*number], room)
    } else if let Some(vector) = member.downcast_ref::<Vec2>() {
        append(&vector.to_array(), room)
    } else if let Some(vector) = member.downcast_ref::<Vec3>() {
        append(&vector.to_array(), room)
    } else if let Some(vector) = member.downcast_ref::<Vec3A>() {
        append(&vector.to_array(), room)
    } else if let Some(vector) = member.downcast_ref::<Vec4>() {
        append(&vector.to_array(), room)
    } else if let Some(rotation) = member.downcast_ref::<Quat>() {
        append(&rotation.to_array(), room)
    } else {
        false
    }
}

/// Writes to the front of `room`, which is left with the rest.
#[inline]
fn append(floats: &[f32], room: &mut &mut [f32]) -> bool {
    let Some(front) = room.split_off_mut(..floats.len()) else { return false };
    front.copy_from_slice(floats);
    true
}
