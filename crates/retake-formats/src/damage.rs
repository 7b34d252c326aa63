//! What the exporters do about damage.

use retake::{Error, ErrorKind, Result};

pub(crate) type DamageReport<'a> = Box<dyn FnMut(&Error) + 'a>;

/// Hands damage to `report`, if there is one. Any other error comes back.
pub(crate) fn skip_damage(error: Error, report: &mut Option<DamageReport<'_>>) -> Result<()> {
    let Some(report) = report.as_mut().filter(|_| error.kind() == ErrorKind::Damaged) else {
        return Err(error);
    };
    report(&error);
    Ok(())
}
