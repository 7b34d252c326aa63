//! The recording, made with the functions that `retake.h` declares.

#![allow(unsafe_code, reason = "it calls the C interface")]

use std::ffi::{CStr, CString};
use std::mem::{offset_of, zeroed};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use retake::Entity;
use retake_ffi::layout::*;
use retake_ffi::recorder::*;
use retake_ffi::schema::*;
use retake_ffi::status::{RETAKE_OK, retake_last_error, retake_status};
use retake_ffi::world::*;

use super::game::{MOVING, RATE, play, play_to_end};
use crate::crowd::{self, Body, Crowd};
use crate::timing::Times;

pub fn record(crowd: &Crowd) -> Result<Times> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("crowd.retake");
    let path_text = CString::new(path.as_os_str().as_encoded_bytes())?;
    let mut ids = vec![0; MOVING];
    // SAFETY: each pointer is null or valid for its call, and each handle is freed once, at the end.
    let (times, bodies) = unsafe {
        let layout = body_layout()?;
        let options = retake_schema_options {
            size: size_of::<retake_schema_options>(),
            components: &layout,
            component_count: 1,
            tick_rate: RATE.into(),
            ..zeroed()
        };
        let (mut schema, mut world, mut recorder) = (null_mut(), null_mut(), null_mut());
        check(retake_schema_new(&options, &mut schema))?;
        check(retake_world_new(schema.as_ref(), &mut world))?;
        check(retake_recorder_create(path_text.as_ptr(), schema.as_ref(), null(), &mut recorder))?;
        for id in &mut ids {
            check(retake_world_spawn(world.as_mut(), c"car".as_ptr(), null(), id))?;
        }
        let played = play(crowd, |bodies, times| {
            times.time(|| {
                let (ids, rows) = (ids.as_ptr(), bodies.as_ptr().cast());
                check(retake_world_set(world.as_mut(), layout.as_ref(), ids, 0, rows, 0, MOVING))?;
                check(retake_world_end_tick(world.as_mut()))?;
                check(retake_recorder_record(recorder.as_mut(), world.as_mut()))
            })
        })?;
        check(retake_recorder_finish(recorder.as_mut(), f64::INFINITY))?;
        retake_recorder_free(Some(Box::from_raw(recorder)));
        retake_world_free(world);
        retake_schema_free(Some(Box::from_raw(schema)));
        retake_layout_free(Some(Box::from_raw(layout)));
        played
    };
    let entities: Option<Vec<_>> = ids.into_iter().map(Entity::from_id).collect();
    crowd::check(play_to_end(&path, crowd)?.world(), &entities.context("an id is 0")?, &bodies)?;
    Ok(times)
}

fn body_layout() -> Result<*mut retake_layout> {
    let field = |name: &'static CStr, offset, r#type, precision| retake_field {
        size: size_of::<retake_field>(),
        name: name.as_ptr(),
        offset,
        r#type,
        precision,
        // SAFETY: all zeros are the defaults of the interface's structs.
        ..unsafe { zeroed() }
    };
    let mut fields = [
        field(c"position", offset_of!(Body, position), RETAKE_VEC3, 0.01),
        field(c"rotation", offset_of!(Body, rotation), RETAKE_QUAT, 0.001),
        field(c"velocity", offset_of!(Body, velocity), RETAKE_VEC3, 0.01),
    ];
    fields[0].role = c"position".as_ptr();
    fields[1].role = c"rotation".as_ptr();
    fields[2].rate_of = c"position".as_ptr();
    let mut layout = null_mut();
    // SAFETY: as above, and all that the definition points to outlives the call.
    unsafe {
        let definition = retake_definition {
            size: size_of::<retake_definition>(),
            name: c"Body".as_ptr(),
            row_size: size_of::<Body>(),
            fields: fields.as_ptr(),
            field_count: fields.len(),
            ..zeroed()
        };
        check(retake_layout_new(&definition, &mut layout))?;
    }
    Ok(layout)
}

fn check(status: retake_status) -> Result<()> {
    // SAFETY: the text is never null, and lasts until the next failure.
    ensure!(status == RETAKE_OK, "{:?}", unsafe { CStr::from_ptr(retake_last_error()) });
    Ok(())
}
