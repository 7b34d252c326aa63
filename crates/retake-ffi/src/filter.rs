//! What a recording or a clip keeps.

use std::collections::HashSet;
use std::ffi::c_char;

use retake::{EntityInfo, Filter};

use crate::boundary::{array, choice, growing, read_options, texts};
use crate::status::Result;
use crate::world::retake_entity;

/// Whose sight a filter keeps.
pub type retake_view = u32;

/// Everything, whatever its audience.
pub const RETAKE_VIEW_EVERYTHING: retake_view = 0;
/// What has the audience `RETAKE_AUDIENCE_ALL`.
pub const RETAKE_VIEW_PUBLIC: retake_view = 1;
/// What the filter's `owner` may see, following changes of owner.
pub const RETAKE_VIEW_SEEN_BY: retake_view = 2;

/// What a recording or a clip keeps. Its members combine, and an event goes with its subject.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct retake_filter {
    /// The size of this struct.
    pub size: usize,
    /// Optional: keeps only these components.
    pub only_components: *const *const c_char,
    /// Optional: drops these components.
    pub without_components: *const *const c_char,
    /// Optional: keeps only the entities with these templates or in `only_entities`, and their
    /// descendants.
    pub only_templates: *const *const c_char,
    /// Optional: drops the entities with these templates, and their descendants.
    pub without_templates: *const *const c_char,
    /// Optional: see `only_templates`.
    pub only_entities: *const retake_entity,
    /// How many there are.
    pub only_entity_count: usize,
    /// Drops these entities and their descendants.
    pub without_entities: *const retake_entity,
    /// How many there are.
    pub without_entity_count: usize,
    /// For `RETAKE_VIEW_SEEN_BY`: the other players on the team.
    pub teammates: *const u64,
    /// How many there are.
    pub teammate_count: usize,
    /// Whose sight it keeps.
    pub view: retake_view,
    /// For `RETAKE_VIEW_SEEN_BY`: the player's number.
    pub owner: u64,
}

growing!(retake_filter);

pub(crate) unsafe fn filter(given: *const retake_filter) -> Result<Filter> {
    let (given, mut filter) = (read_options(given, "filter")?, Filter::new());
    if !given.only_components.is_null() {
        filter = filter.only_components(texts(given.only_components, "only_components")?);
    }
    if !given.without_components.is_null() {
        filter = filter.without_components(texts(given.without_components, "without_components")?);
    }
    let only = array(given.only_entities, given.only_entity_count, "only_entities")?;
    if !given.only_entities.is_null() || !given.only_templates.is_null() {
        filter = filter.only_entities(among(only, texts(given.only_templates, "only_templates")?));
    }
    let without = array(given.without_entities, given.without_entity_count, "without_entities")?;
    let templates = texts(given.without_templates, "without_templates")?;
    if !without.is_empty() || !templates.is_empty() {
        filter = filter.without_entities(among(without, templates));
    }
    let teammates = array(given.teammates, given.teammate_count, "teammates")?;
    let views = [RETAKE_VIEW_EVERYTHING, RETAKE_VIEW_PUBLIC, RETAKE_VIEW_SEEN_BY];
    Ok(match choice(given.view, &views, "retake_view")? {
        RETAKE_VIEW_PUBLIC => filter.public(),
        RETAKE_VIEW_SEEN_BY => filter.seen_by(given.owner, teammates.iter().copied()),
        _ => filter,
    })
}

fn among(ids: &[retake_entity], templates: Vec<String>) -> impl Fn(&EntityInfo) -> bool + use<> {
    let ids: HashSet<_> = ids.iter().copied().collect();
    let templates: HashSet<_> = templates.into_iter().collect();
    move |info| ids.contains(&info.id.id()) || templates.contains(&*info.template)
}
