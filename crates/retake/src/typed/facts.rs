//! What the derive must know of a type at compile time, where it sees only a name.

/// Lets generated code refuse a misuse in a constant, through aliases and wrappers alike.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// It is `f32` itself.
    single: bool,
    /// It is an integer, perhaps an optional one.
    integer: bool,
    /// It holds a float, at any depth.
    floats: bool,
    /// It is four `f32`s, or a list or map of them.
    quad: bool,
    optional: bool,
    twice_optional: bool,
}

impl Facts {
    /// A type with no numbers in it.
    pub const PLAIN: Self = Self {
        single: false,
        integer: false,
        floats: false,
        quad: false,
        optional: false,
        twice_optional: false,
    };
    pub(super) const INTEGER: Self = Self { integer: true, ..Self::PLAIN };
    pub(super) const F64: Self = Self { floats: true, ..Self::PLAIN };
    pub(super) const F32: Self = Self { single: true, ..Self::F64 };

    /// A struct or enum that also has this field.
    pub const fn with(self, field: Self) -> Self {
        Self {
            floats: self.floats || field.floats,
            twice_optional: self.twice_optional || field.twice_optional,
            ..self
        }
    }

    /// A type that is recorded as this one is.
    pub const fn wrapped(self) -> Self {
        Self { single: false, ..self }
    }

    pub(super) const fn option(self) -> Self {
        Self {
            optional: true,
            twice_optional: self.twice_optional || self.optional,
            ..self.wrapped()
        }
    }

    pub(super) const fn list(self) -> Self {
        Self { quad: self.quad, ..Self::PLAIN.with(self) }
    }

    pub(super) const fn array(self, length: usize) -> Self {
        Self { quad: self.quad || (self.single && length == 4), ..self.list() }
    }

    /// A map from `key` to this. A precision does not reach the keys.
    pub(super) const fn map(self, key: Self) -> Self {
        self.list().with(Self { floats: false, ..key })
    }

    /// Whether a precision would do anything.
    pub const fn takes_precision(self) -> bool {
        self.integer || self.floats
    }

    /// Whether it can be made a quaternion.
    pub const fn takes_quat(self) -> bool {
        self.quad
    }

    /// Whether null would be ambiguous somewhere in it.
    pub const fn is_twice_optional(self) -> bool {
        self.twice_optional
    }
}
