//! Where each player and team sees from. A team's sight is worked out once for all its members.

use foldhash::HashMap;
use retake::Entity;

use super::placement::Placements;
use super::scene::Scene;
use super::sight::Sight;

#[derive(Default)]
pub(super) struct Sights {
    by_holder: HashMap<Holder, Sight>,
    /// Where each viewer's target last was. It outlasts the target, so a dead player still sees.
    last_points: HashMap<u64, [f32; 3]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Player(u64),
    Team(u64),
}

/// Who sees with whom, and from what.
#[derive(Clone, Copy)]
pub(super) struct Seers<'a> {
    /// The teams, if they share their sight.
    pub teams: Option<&'a HashMap<u64, u64>>,
    pub view_targets: &'a HashMap<u64, Entity>,
}

impl Seers<'_> {
    fn holder(self, player: u64) -> Holder {
        let team = self.teams.and_then(|teams| teams.get(&player));
        team.map_or(Holder::Player(player), |&team| Holder::Team(team))
    }
}

impl Sights {
    /// Brings up to date all that the `viewers` see by, and drops the rest.
    pub fn update(&mut self, scene: &Scene, seers: Seers<'_>, viewers: impl Iterator<Item = u64>) {
        let (mut eyes, mut placements) = (HashMap::<_, Vec<_>>::default(), Placements::default());
        let mut position_of = |entity| {
            scene.find(entity)?;
            scene.position_of(entity, &mut placements)
        };
        let mut last_points = HashMap::default();
        for viewer in viewers {
            eyes.entry(seers.holder(viewer)).or_default();
            let own = eyes.entry(Holder::Player(viewer)).or_default();
            let point = seers.view_targets.get(&viewer).and_then(|&target| position_of(target));
            let last = self.last_points.get(&viewer).copied();
            // The place where a player died shows nothing to their team.
            own.extend(last.filter(|_| point.is_none()));
            last_points.extend(point.or(last).map(|point| (viewer, point)));
        }
        self.last_points = last_points;
        let targets = seers.view_targets.iter().map(|(&owner, &target)| (owner, target));
        let owner_of = |entity| scene.actors.get(&entity)?.state.info.owner;
        let lookouts = scene.lookouts.iter().filter_map(|&it| Some((owner_of(it)?, it)));
        for (owner, entity) in targets.chain(lookouts) {
            if let Some(eyes) = eyes.get_mut(&seers.holder(owner)) {
                eyes.extend(position_of(entity));
            }
        }
        self.by_holder.retain(|holder, _| eyes.contains_key(holder));
        for (holder, eyes) in eyes {
            self.by_holder.entry(holder).or_default().update(eyes, &scene.grid);
        }
    }

    /// A viewer's own sight, and that of their team.
    pub fn of(&self, viewer: u64, seers: Seers<'_>) -> [Option<&Sight>; 2] {
        let team = Some(seers.holder(viewer)).filter(|holder| matches!(holder, Holder::Team(_)));
        [Some(Holder::Player(viewer)), team].map(|holder| self.by_holder.get(&holder?))
    }
}
