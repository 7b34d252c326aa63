use bevy_app::App;
use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetApp, AssetLoader, AssetServer, LoadContext};
use bevy_reflect::TypePath;
use retake::{Limits, Replay};

use crate::registry::Registry;

/// A `.retake` file, loaded whole by the asset server. Give its handle to a player.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct ReplayAsset(pub Replay);

#[derive(TypePath)]
struct ReplayLoader(Limits);

pub(crate) fn register(app: &mut App) {
    if app.world().contains_resource::<AssetServer>() {
        let limits = *app.world().resource::<Registry>().0.schema.limits();
        app.init_asset::<ReplayAsset>().register_asset_loader(ReplayLoader(limits));
    }
}

impl AssetLoader for ReplayLoader {
    type Asset = ReplayAsset;
    type Settings = ();
    type Error = retake::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> retake::Result<ReplayAsset> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Replay::builder().limits(self.0).from_bytes(bytes).map(ReplayAsset)
    }

    fn extensions(&self) -> &[&str] {
        &["retake"]
    }
}
