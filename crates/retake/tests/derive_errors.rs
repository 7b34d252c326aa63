//! Misusing `#[derive(Replicate)]` is a compile error that says what is wrong, and where.
//!
//! After changing a message, run with `TRYBUILD=overwrite` and read the difference.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
