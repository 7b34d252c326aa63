//! `Debug` for handles, whose insides would tell a game nothing and may hold secrets.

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
