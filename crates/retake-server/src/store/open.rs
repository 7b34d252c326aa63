//! From settings to a folder or a bucket.

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};

use super::Store;
use super::folder::probe;
use crate::error::caused_by;
use crate::tls::crypto_provider;
use crate::{Error, ErrorKind, ServerBuilder};

impl Store {
    /// With `create`, a folder is made if it is missing, and must be able to take uploads.
    pub fn open(settings: &ServerBuilder, create: bool) -> Result<Self, Error> {
        let folder = match settings.store.split_once("://") {
            Some(("s3", place)) => {
                return Ok(Self { objects: bucket(place, settings)?, folder: None });
            }
            Some(("file", folder)) => folder,
            Some(_) => return Err(Error::invalid("a store is a folder, or s3://BUCKET/PREFIX")),
            None => &settings.store,
        };
        let blame = |error: std::io::Error| Error::from(error).at(folder);
        if create {
            std::fs::create_dir_all(folder).map_err(blame)?;
        }
        std::fs::read_dir(folder).map_err(blame)?;
        let files = LocalFileSystem::new_with_prefix(folder)
            .map_err(|e| caused_by(ErrorKind::Io, e).at(folder))?;
        let can_sync = !create || probe(folder.as_ref()).map_err(|e| e.at(folder))?;
        let files = files.with_fsync(can_sync).with_automatic_cleanup(true);
        Ok(Self { objects: Arc::new(files), folder: Some(folder.into()) })
    }
}

fn bucket(place: &str, settings: &ServerBuilder) -> Result<Arc<dyn ObjectStore>, Error> {
    let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
    if bucket.is_empty() || bucket.contains('@') {
        return Err(Error::invalid(
            "expected s3://BUCKET/PREFIX, with its key in the AWS_ variables",
        ));
    }
    let mut builder = AmazonS3Builder::new();
    for (name, value) in &settings.store_options {
        if let Ok(key) = name.parse() {
            builder = builder.with_config(key, value);
        }
    }
    let get = |key| builder.get_config_value(&key);
    // Otherwise a forgotten key would have the client probe the network for a metadata service.
    if get(AmazonS3ConfigKey::AccessKeyId).is_none() && !settings.instance_credentials {
        return Err(Error::invalid(
            "an S3 store needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
             or --instance-credentials to use this machine's role",
        ));
    }
    let endpoint = get(AmazonS3ConfigKey::S3Endpoint).or(get(AmazonS3ConfigKey::Endpoint));
    if endpoint.is_some_and(|endpoint| endpoint.starts_with("http://")) {
        builder =
            builder.with_config(AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp), "true");
    }
    // Uploaders and viewers try again themselves, so a request fails soon.
    let retry = RetryConfig {
        max_retries: 3,
        retry_timeout: Duration::from_secs(10),
        ..Default::default()
    };
    // The client has no other way to be told. It fails only if the process has chosen already.
    _ = Arc::unwrap_or_clone(crypto_provider()).install_default();
    let store = builder
        .with_bucket_name(bucket)
        .with_retry(retry)
        .build()
        .map_err(|e| caused_by(ErrorKind::Invalid, e))?;
    Ok(Arc::new(PrefixStore::new(store, prefix)))
}
