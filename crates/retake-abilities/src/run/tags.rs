use std::collections::BTreeSet;

use retake::Entity;

use super::Run;
use super::signals::What;
use crate::rulebook::Kind;
use crate::state::ancestors;
use crate::{Result, Tags};

impl Run<'_> {
    /// Gives an entity one more of a tag, as no effect does.
    pub fn add_tag(&mut self, entity: Entity, tag: &str) -> Result<()> {
        self.rules.expect(Kind::Tag, tag)?;
        self.act_on(entity, |run| run.count_tags(entity, &[tag.to_owned()], 1, None))
    }

    /// Takes one of a tag away, if the entity has exactly that tag.
    pub fn remove_tag(&mut self, entity: Entity, tag: &str) -> Result<()> {
        self.rules.expect(Kind::Tag, tag)?;
        self.act_on(entity, |run| run.count_tags(entity, &[tag.to_owned()], -1, None))
    }

    pub(super) fn count_tags(
        &mut self,
        entity: Entity,
        changed: &[String],
        by: i32,
        instigator: Option<Entity>,
    ) -> Result<()> {
        if changed.is_empty() {
            return Ok(());
        }
        let before: Tags = self.get(entity);
        let mut tags = before.clone();
        for tag in changed {
            let count = tags.counts.entry(tag.clone()).or_default();
            *count = count.saturating_add_signed(by);
        }
        tags.counts.retain(|_, count| *count > 0);
        self.put(entity, &tags)?;
        for tag in changed.iter().flat_map(|tag| ancestors(tag)).collect::<BTreeSet<_>>() {
            if before.has(tag) != tags.has(tag) {
                self.signal(
                    entity,
                    tag,
                    if by > 0 { What::TagAdded } else { What::TagRemoved },
                    instigator,
                );
            }
        }
        Ok(())
    }
}
