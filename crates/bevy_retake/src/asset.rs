use std::sync::Arc;

use bevy_app::App;
use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetApp, AssetLoadError, AssetLoader, AssetServer, LoadContext};
use bevy_reflect::TypePath;
use retake::{Error, ErrorKind, Limits, Replay};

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

/// Why an asset did not load: what is wrong with its bytes, or else with reading them.
pub(crate) fn load_failure(failure: Arc<AssetLoadError>) -> Error {
    if let AssetLoadError::AssetLoaderError(loading) = &*failure
        && let Some(error) = loading.error().downcast_ref::<Error>()
    {
        return error.clone().at(loading.path());
    }
    Error::caused_by(ErrorKind::Io, failure)
}

impl AssetLoader for ReplayLoader {
    type Asset = ReplayAsset;
    type Settings = ();
    type Error = Error;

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
