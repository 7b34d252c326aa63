//! Asset handles as text: a path, the asset itself if it is small, or its place in this run's memory.

mod inline;

use std::any::TypeId;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use bevy_app::{App, Last};
use bevy_asset::{AssetPath, AssetServer, StrongHandle, UntypedAssetId, UntypedHandle};
use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, HashSet};
use bevy_time::{Time, Virtual};

use crate::events::report;

/// How long an asset with no path outlives its last use, so that a kill cam can show the victim.
const GRACE: Duration = Duration::from_secs(60);

const UUID: &str = "uuid:";
const DATA: &str = "data:";
const MEMORY: &str = "memory:";

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(inline::plugin).add_systems(Last, keep_house);
}

/// Turns handles to text and back. Every codec with a handle in it shares this.
#[derive(Resource, Clone, Default)]
pub(crate) struct HandleNames(Arc<Mutex<Table>>);

type Parse = fn(&str, &HandleNames, &AssetServer) -> Option<UntypedHandle>;

#[derive(Default)]
struct Table {
    server: Option<AssetServer>,
    /// Seeds the number that tells this run's memory from another's.
    run: RandomState,
    /// The asset types that registered components have handles of.
    in_use: HashSet<TypeId>,
    parsers: HashMap<TypeId, Parse>,
    /// The text of each asset of a type that is recorded by value, unless it has none.
    texts: HashMap<UntypedAssetId, Option<String>>,
    by_text: HashMap<(TypeId, String), Weak<StrongHandle>>,
    /// Assets with no path and no text, each with how long nothing else has held it.
    kept: HashMap<(TypeId, u64), (Arc<StrongHandle>, Duration)>,
    reported: HashSet<String>,
    unreported: Vec<String>,
}

impl Table {
    fn memory_prefix(&self) -> String {
        format!("{MEMORY}{:x}:", self.run.hash_one(()))
    }
}

impl HandleNames {
    pub fn set_server(&self, server: Option<AssetServer>) {
        self.table().server = server;
    }

    pub fn note_use(&self, asset_type: TypeId) {
        self.table().in_use.insert(asset_type);
    }

    /// `field` is where the handle is, for the report that it has no path.
    pub fn name(&self, handle: &UntypedHandle, field: &str) -> String {
        if let Some(path) = handle.path() {
            return path.to_string();
        }
        match (handle, handle.id()) {
            (UntypedHandle::Strong(strong), id @ UntypedAssetId::Index { type_id, index }) => {
                let mut table = self.table();
                if let Some(Some(text)) = table.texts.get(&id).cloned() {
                    let name = format!("{DATA}{text}");
                    table.by_text.insert((type_id, text), Arc::downgrade(strong));
                    return name;
                }
                if table.reported.insert(field.to_owned()) {
                    table.unreported.push(field.to_owned());
                }
                table.kept.insert((type_id, index.to_bits()), (strong.clone(), Duration::ZERO));
                format!("{}{}", table.memory_prefix(), index.to_bits())
            }
            (UntypedHandle::Uuid { uuid, type_id }, _)
                if *handle != UntypedHandle::default_for_type(*type_id) =>
            {
                format!("{UUID}{uuid}")
            }
            _ => String::new(),
        }
    }

    /// None if the name is malformed, or is of an asset that only another run had.
    pub fn handle(&self, type_id: TypeId, name: &str) -> Option<UntypedHandle> {
        if name.is_empty() {
            return Some(UntypedHandle::default_for_type(type_id));
        }
        if let Some(uuid) = name.strip_prefix(UUID) {
            return Some(UntypedHandle::Uuid { type_id, uuid: uuid.parse().ok()? });
        }
        if name.starts_with(MEMORY) {
            let table = self.table();
            let index = name.strip_prefix(&table.memory_prefix())?.parse::<u64>().ok()?;
            return Some(UntypedHandle::Strong(table.kept.get(&(type_id, index))?.0.clone()));
        }
        let server = self.table().server.clone()?;
        match name.strip_prefix(DATA) {
            Some(text) => self.parse(type_id, text, &server),
            None => {
                let path = AssetPath::try_parse(name).ok()?.into_owned();
                Some(server.load_builder().load_erased(type_id, path))
            }
        }
    }

    fn parse(&self, type_id: TypeId, text: &str, server: &AssetServer) -> Option<UntypedHandle> {
        let key = (type_id, text.to_owned());
        if let Some(known) = self.table().by_text.get(&key).and_then(Weak::upgrade) {
            return Some(UntypedHandle::Strong(known));
        }
        let parse = *self.table().parsers.get(&type_id)?;
        let handle = parse(text, self, server)?;
        if let UntypedHandle::Strong(strong) = &handle {
            self.table().by_text.insert(key, Arc::downgrade(strong));
        }
        Some(handle)
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn keep_house(names: Res<HandleNames>, time: Res<Time<Virtual>>, mut commands: Commands) {
    let mut table = names.table();
    table.by_text.retain(|_, handle| handle.strong_count() > 0);
    table.kept.retain(|_, (handle, unused_for)| {
        let is_used = Arc::strong_count(handle) > 1;
        *unused_for = if is_used { Duration::ZERO } else { *unused_for + time.delta() };
        *unused_for < GRACE
    });
    for field in table.unreported.drain(..) {
        let reason = format!(
            "a handle in `{field}` has no path, so only this run of the game can show its asset: \
             load the asset from a file, or give it a UUID"
        );
        report(&mut commands, None, retake::Error::invalid(reason));
    }
}
