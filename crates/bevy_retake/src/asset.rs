use std::sync::Arc;

use bevy_app::App;
use bevy_asset::io::Reader;
use bevy_asset::{
    Asset, AssetApp, AssetLoadError, AssetLoader, AssetPath, AssetServer, AssetServerMode,
    LoadContext,
};
use bevy_reflect::TypePath;
use bevy_tasks::{IoTaskPool, Task};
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

/// Reads a replay past the asset server's cache.
pub(crate) fn read_again(
    server: AssetServer,
    path: AssetPath<'static>,
    limits: Limits,
) -> Task<retake::Result<Replay>> {
    IoTaskPool::get().spawn(async move {
        let read = async {
            let source = server.get_source(path.source().clone()).map_err(io_failure)?;
            let files = match server.mode() {
                AssetServerMode::Unprocessed => source.reader(),
                AssetServerMode::Processed => source.processed_reader().map_err(io_failure)?,
            };
            let mut reader = files.read(path.path()).await.map_err(io_failure)?;
            read_replay(&mut *reader, limits).await
        };
        read.await.map_err(|error| error.at(&path))
    })
}

fn io_failure(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::caused_by(ErrorKind::Io, cause)
}

async fn read_replay(reader: &mut dyn Reader, limits: Limits) -> retake::Result<Replay> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).await?;
    Replay::builder().limits(limits).from_bytes(bytes)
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
        read_replay(reader, self.0).await.map(ReplayAsset)
    }

    fn extensions(&self) -> &[&str] {
        &["retake"]
    }
}
