//! What the host asks of a playback. It takes effect in the next advance.

use std::ffi::c_char;

use retake::{Event, Playback};

use super::{played, retake_playback};
use crate::boundary::{give, optional_text, seconds, unless_zero};
use crate::status::{Result, guard, retake_status};

unsafe fn named(
    playback: &Playback,
    name: *const c_char,
) -> Result<impl Fn(&Event) -> bool + use<>> {
    let name = optional_text(name, "name")?;
    name.map(|name| playback.world().schema().event(name)).transpose()?;
    Ok(move |event: &Event| name.is_none_or(|name| event.name() == name))
}

/// Lets the clock run.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_play(playback: Option<&mut retake_playback>) -> retake_status {
    guard(|| played(playback).map(Playback::play))
}

/// Stops the clock.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_pause(playback: Option<&mut retake_playback>) -> retake_status {
    guard(|| played(playback).map(Playback::pause))
}

/// Pauses, and moves to the next frame. Its events fire.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_step_forward(
    playback: Option<&mut retake_playback>,
) -> retake_status {
    guard(|| played(playback).map(Playback::step_forward))
}

/// Pauses, and moves to the frame before the one shown.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_step_back(
    playback: Option<&mut retake_playback>,
) -> retake_status {
    guard(|| played(playback).map(Playback::step_back))
}

/// Sets replay seconds for each real second. A negative speed plays in reverse.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_set_speed(
    playback: Option<&mut retake_playback>,
    speed: f64,
) -> retake_status {
    guard(|| Ok(played(playback)?.set_speed(speed)?))
}

/// Sets whether it starts over at the end, which is reported as a jump.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_set_looping(
    playback: Option<&mut retake_playback>,
    looping: bool,
) -> retake_status {
    guard(|| played(playback).map(|playback| playback.set_looping(looping)))
}

/// Sets whether gaps take no time. By default the clock runs through them, and the world holds.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_set_skip_gaps(
    playback: Option<&mut retake_playback>,
    skip: bool,
) -> retake_status {
    guard(|| played(playback).map(|playback| playback.set_skip_gaps(skip)))
}

/// Sets the memory for frames kept for reverse play. The default is 64 MiB.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_set_memory_budget(
    playback: Option<&mut retake_playback>,
    bytes: usize,
) -> retake_status {
    guard(|| played(playback).map(|playback| playback.set_memory_budget(bytes)))
}

/// Spreads seeks over advances that each decode about this many components. 0 is no budget.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_set_work_budget(
    playback: Option<&mut retake_playback>,
    rows: u64,
) -> retake_status {
    guard(|| played(playback).map(|playback| playback.set_work_budget(unless_zero(rows))))
}

/// Moves the clock to `elapsed` from the first frame.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_seek(
    playback: Option<&mut retake_playback>,
    elapsed: f64,
) -> retake_status {
    guard(|| Ok(played(playback)?.seek(seconds(elapsed, "elapsed")?)?))
}

/// Moves the clock to the last frame at or before a tick.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_seek_tick(
    playback: Option<&mut retake_playback>,
    tick: u64,
) -> retake_status {
    guard(|| Ok(played(playback)?.seek_tick(tick)?))
}

/// Moves the clock to a share of the replay's length, which is clamped to between 0 and 1.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_playback_seek_progress(
    playback: Option<&mut retake_playback>,
    progress: f64,
) -> retake_status {
    guard(|| Ok(played(playback)?.seek_progress(progress)?))
}

/// Seeks to the first event after the present tick, with this name unless that is NULL, and
/// says whether there is one. It does not fire.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retake_playback_seek_next_event(
    playback: Option<&mut retake_playback>,
    name: *const c_char,
    found: *mut bool,
) -> retake_status {
    give(found, "found", || {
        let playback = played(playback)?;
        let wanted = named(playback, name)?;
        Ok(playback.seek_next_event(wanted)?.is_some())
    })
}

/// Seeks to the last event before the present tick, with this name unless that is NULL, and
/// says whether there is one. It does not fire.
///
/// Keeps no pointer. One thread at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retake_playback_seek_previous_event(
    playback: Option<&mut retake_playback>,
    name: *const c_char,
    found: *mut bool,
) -> retake_status {
    give(found, "found", || {
        let playback = played(playback)?;
        let wanted = named(playback, name)?;
        Ok(playback.seek_previous_event(wanted)?.is_some())
    })
}
