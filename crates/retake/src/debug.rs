//! `Debug` for handles, whose insides would tell a game nothing and may hold secrets.

use crate::typed::support::Probe;
use crate::{
    Attachment, Clip, Filter, Flusher, Playback, Recorder, RecorderBuilder, Ring, RingSink,
    SchemaBuilder, Snapshot,
};

/// Shows each type as its name. A type's generics come before it, in brackets.
#[doc(hidden)]
#[macro_export]
macro_rules! debug_as_name {
    ($($([$($generics:tt)*])? $name:ident $(<$($argument:tt),*>)?),* $(,)?) => {$(
        impl $(<$($generics)*>)? ::std::fmt::Debug for $name $(<$($argument),*>)? {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

debug_as_name! {
    Attachment, Clip, Filter, Flusher, Playback, [T] Probe<T>,
    [W] Recorder<W>, RecorderBuilder, Ring, RingSink, SchemaBuilder, Snapshot,
}
