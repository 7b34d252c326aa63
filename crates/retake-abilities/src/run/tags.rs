use std::collections::BTreeSet;

use retake::{Audience, Entity};

use super::Run;
use super::pending::SignalKind;
use crate::contents::NameKind;
use crate::state::{Hidden, Parted, ancestors};
use crate::{Result, Stealth, Tags};

impl Run<'_> {
    /// Gives an entity one more of a tag, as no effect does.
    pub fn add_tag(&mut self, entity: Entity, tag: &str) -> Result<()> {
        self.rules.expect(NameKind::Tag, tag)?;
        self.act_on(entity, |run| run.count_tags(entity, &[tag.to_owned()], 1, None, Audience::All))
    }

    /// Takes one of a tag away, if the entity has exactly that tag.
    pub fn remove_tag(&mut self, entity: Entity, tag: &str) -> Result<()> {
        self.rules.expect(NameKind::Tag, tag)?;
        self.act_on(entity, |run| {
            run.count_tags(entity, &[tag.to_owned()], -1, None, Audience::All)
        })
    }

    /// Whether naming a tag to this audience would tell of what it does not see of an entity.
    pub(super) fn hides_tag(&self, entity: Entity, tag: &str, audience: Audience) -> bool {
        self.rules.tag_audience(tag).is_some_and(|declared| declared > audience)
            || (self.get::<Tags>(entity).has(tag)
                && !Tags::seen_by(self.world, entity, audience).has(tag))
    }

    /// A tag that has no audience of its own takes the `inherited` one.
    pub(super) fn count_tags(
        &mut self,
        entity: Entity,
        changed: &[String],
        by: i32,
        instigator: Option<Entity>,
        inherited: Audience,
    ) -> Result<()> {
        if changed.is_empty() {
            return Ok(());
        }
        let before: Tags = self.get(entity);
        for tag in changed {
            let audience = self.rules.tag_audience(tag).unwrap_or(inherited);
            self.edit_part(entity, audience, |tags: &mut Tags| {
                let count = tags.counts.entry(tag.clone()).or_default();
                *count = count.saturating_add_signed(by);
                tags.counts.retain(|_, count| *count > 0);
            })?;
        }
        let tags: Tags = self.get(entity);
        let Stealth { hidden_by, revealed_by } = &self.rules.stealth;
        for tag in changed.iter().flat_map(|tag| ancestors(tag)).collect::<BTreeSet<_>>() {
            if before.has(tag) != tags.has(tag) {
                if hidden_by.iter().chain(revealed_by).any(|each| each == tag) {
                    let has_any = |wanted: &[String]| wanted.iter().any(|tag| tags.has(tag));
                    self.set_hidden(entity, has_any(hidden_by) && !has_any(revealed_by))?;
                }
                self.signal(
                    entity,
                    tag,
                    if by > 0 { SignalKind::TagAdded } else { SignalKind::TagRemoved },
                    instigator,
                );
            }
        }
        Ok(())
    }

    /// Stealth is the audience `team`, so clients, clips and kill cams all keep to it.
    ///
    /// An audience that the game set stays as it is.
    fn set_hidden(&mut self, entity: Entity, is_hidden: bool) -> Result<()> {
        let audience = self.world.info(entity).map(|info| info.audience);
        if is_hidden && audience == Some(Audience::All) {
            self.world.set(entity, &Hidden {})?;
            self.world.set_audience(entity, Audience::Team)?;
        } else if !is_hidden && self.world.get::<Hidden>(entity).is_some() {
            self.world.remove::<Hidden>(entity)?;
            if audience == Some(Audience::Team) {
                self.world.set_audience(entity, Audience::All)?;
            }
        }
        Ok(())
    }
}
