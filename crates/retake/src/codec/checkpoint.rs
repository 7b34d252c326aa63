//! Cuts a world into the parts that a checkpoint is written in.

use super::encoder::Encoder;
use super::frames::{FrameCoder, PART};
use crate::diff::delta::{Crossing, Delta, Moment, Step};
use crate::world::state::State;
use crate::{Entity, EntityInfo, Result};

/// Writes a segment's first frame, which has all of `state`. Returns the words of its rows.
pub(crate) fn write_checkpoint(
    frames: &mut FrameCoder,
    bits: &mut Encoder,
    (state, moment): (&State, &Moment),
    by_view: &[Entity],
) -> Result<usize> {
    let schema = &state.schema;
    frames.by_view(bits, schema.limits(), by_view)?;
    let mut entities: Vec<Entity> = state.infos().map(|info| info.id).collect();
    entities.sort_unstable();
    let (mut part, mut unused, mut words) = (Delta::default(), Delta::default(), 0);
    let mut holders: Vec<Vec<Entity>> = vec![Vec::new(); schema.components().len()];
    let mut held = Vec::new();
    for entities in entities.chunks(PART) {
        for &entity in entities {
            let arrival = |info: &EntityInfo| Crossing { entity: info.clone(), by_view: false };
            part.arrivals.extend(state.info(entity).map(arrival));
            for (component, _) in state.rows(entity) {
                held.extend(holders[component].is_empty().then_some(component));
                holders[component].push(entity);
            }
        }
        held.sort_unstable();
        for component in held.drain(..) {
            state.copy_rows(component, &holders[component], &mut part.added);
            holders[component].clear();
        }
        frames.code_part(bits, schema, &part, &mut unused)?;
        words += part.words();
        part.clear();
    }
    frames.code_part(bits, schema, &part, &mut unused)?;
    part.keys.extend(state.gone.iter().map(|(key, &audience)| (key.clone(), Some(audience))));
    let rest = Step { moment: moment.clone(), delta: part };
    frames.end_checkpoint(bits, schema, &rest, &mut Step::default())?;
    Ok(words)
}
