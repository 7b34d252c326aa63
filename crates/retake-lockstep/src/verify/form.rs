//! What a rerun does not depend on, but a reader of the file would believe.

use retake::{Definition, Field, Meta, Replay, Schema, Type};

use crate::layout::{RESULT, RULES, SEED};
use crate::{Error, Result};

/// The rerun goes by the last value of a key, where another tool may go by the first.
pub(super) fn check_meta(replay: &Replay, tick: u64, set: &Meta) -> Result<()> {
    let changes = |key: &&str| set.get(key).is_some_and(|now| Some(now) != replay.meta().get(key));
    match [RULES, SEED, RESULT].into_iter().find(changes) {
        Some(key) => {
            Err(Error::malformed_at(tick, format!("`meta.{key}` has another value later")))
        }
        None => Ok(()),
    }
}

/// Versions and audiences decide what a game or a public clip leaves out.
///
/// The rest may differ, since a build with the same rules may have a new role or another event.
pub(super) fn check_declarations(file: &Schema, own: &Schema) -> Result<()> {
    let differs =
        |what: &str| Err(Error::malformed(format!("{what} is not as the rules declare it")));
    if file.tick_rate() != own.tick_rate() {
        return differs("`tick_rate`");
    }
    let components = file.components().map(|theirs| (theirs, own.component(&theirs.name)));
    let events = file.events().map(|theirs| (theirs, own.event(&theirs.name)));
    for (theirs, ours) in components.chain(events) {
        if ours.is_ok_and(|ours| !alike(theirs, ours)) {
            return differs(&format!("the version or an audience of `{}`", theirs.name));
        }
    }
    Ok(())
}

fn alike(a: &Definition, b: &Definition) -> bool {
    (a.version, a.audience) == (b.version, b.audience) && fields_alike(&a.fields, &b.fields)
}

fn fields_alike(a: &[Field], b: &[Field]) -> bool {
    a.iter().all(|a| b.iter().find(|b| b.name == a.name).is_none_or(|b| field_alike(a, b)))
}

fn field_alike(a: &Field, b: &Field) -> bool {
    let insides_alike = match (&a.ty, &b.ty) {
        (Type::Struct(a), Type::Struct(b)) => fields_alike(a, b),
        (Type::List(a), Type::List(b)) | (Type::Map(_, a), Type::Map(_, b)) => field_alike(a, b),
        (Type::Enum(a), Type::Enum(b)) => a.iter().all(|a| {
            b.iter().find(|b| b.name == a.name).is_none_or(|b| fields_alike(&a.fields, &b.fields))
        }),
        _ => true,
    };
    a.audience == b.audience && insides_alike
}
