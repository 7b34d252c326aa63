//! The objects, which are the truth:
//!
//! - `live/ID/NUMBER`: a block, until the last one is released
//! - `replays/ID.retake`: from then on, the whole replay, with its times in `replays/ID.json`
//! - `deleted/ID`: keeps an id from being used again, since caches may still hold its blocks

mod open;

use std::collections::BTreeSet;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use object_store::buffered::BufWriter;
use object_store::path::Path;
use object_store::{Error, GetOptions, ObjectStore, ObjectStoreExt, PutMode, PutPayload};
use retake::stream::protocol::check_id;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;

use super::error::{Failure, Result};

pub(super) struct Store(Arc<dyn ObjectStore>);

/// An uploaded block, with what a server needs to go on from it.
#[derive(Clone)]
pub(super) struct StoredBlock {
    pub received_at: i64,
    pub delay: i64,
    /// Empty unless a viewer can join at this block.
    pub outline: Bytes,
    pub bytes: Bytes,
}

/// The first line of a block's object. The outline and the block follow.
#[derive(Serialize, Deserialize)]
struct Label {
    received_at: i64,
    delay: i64,
    outline_bytes: usize,
}

/// What is known of a finished replay that is not in its file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Times {
    pub created_at: i64,
    pub ended_at: i64,
    pub delay: i64,
}

fn block_path(id: &str, number: u64) -> Path {
    Path::from_iter(["live", id, &format!("{number:010}")])
}

fn replay_path(id: &str, extension: &str) -> Path {
    Path::from_iter(["replays", &format!("{id}.{extension}")])
}

fn tombstone_path(id: &str) -> Path {
    Path::from_iter(["deleted", id])
}

fn found<T>(outcome: object_store::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::NotFound { .. }) => Ok(None),
        other => Ok(Some(other?)),
    }
}

impl Store {
    /// Whether it answers. It lists, since a missing bucket and a missing object look alike.
    pub async fn check(&self) -> Result<()> {
        Ok(self.0.list_with_delimiter(Some(&"health".into())).await.map(drop)?)
    }

    /// False if there is a block with this number already. That settles every race for it.
    pub async fn create_block(&self, id: &str, number: u64, block: &StoredBlock) -> Result<bool> {
        let StoredBlock { received_at, delay, outline, bytes } = block.clone();
        let label = Label { received_at, delay, outline_bytes: outline.len() };
        let line = serde_json::to_string(&label).map_err(|e| Failure::of("server", e))? + "\n";
        let payload = PutPayload::from_iter([line.into(), outline, bytes]);
        match self.0.put_opts(&block_path(id, number), payload, PutMode::Create.into()).await {
            Err(Error::AlreadyExists { .. }) => Ok(false),
            other => Ok(other.map(|_| true)?),
        }
    }

    pub async fn block(&self, id: &str, number: u64) -> Result<Option<StoredBlock>> {
        let path = block_path(id, number);
        let Some(mut bytes) = self.get(&path).await? else { return Ok(None) };
        let line = bytes.split_to(bytes.iter().position(|&c| c == b'\n').map_or(0, |at| at + 1));
        match serde_json::from_slice(&line) {
            Ok(Label { received_at, delay, outline_bytes }) if outline_bytes <= bytes.len() => {
                let outline = bytes.split_to(outline_bytes);
                Ok(Some(StoredBlock { received_at, delay, outline, bytes }))
            }
            _ => Err(Failure::of("store", format_args!("{path} is damaged"))),
        }
    }

    /// Blocks that must be there, in order, with several requests under way.
    pub fn blocks(&self, id: &str, numbers: Range<u64>) -> impl Stream<Item = Result<StoredBlock>> {
        let missing = move |number| {
            Failure::of("store", format_args!("{} is missing", block_path(id, number)))
        };
        let get = move |number| async move {
            self.block(id, number).await?.ok_or_else(|| missing(number))
        };
        stream::iter(numbers).map(get).buffered(8)
    }

    /// Writes a whole replay. It appears only if `parts` ends without an error.
    pub async fn put_replay(
        &self,
        id: &str,
        times: Times,
        parts: impl Stream<Item = Result<Bytes>>,
    ) -> Result<()> {
        let json = serde_json::to_vec(&times).map_err(|e| Failure::of("server", e))?;
        self.0.put(&replay_path(id, "json"), json.into()).await?;
        let mut writer =
            BufWriter::new(self.0.clone(), replay_path(id, "retake")).with_max_concurrency(2);
        let mut parts = pin!(parts);
        while let Some(part) = parts.next().await {
            if let Err(failure) = async { Result::<()>::Ok(writer.put(part?).await?) }.await {
                writer.abort().await?;
                return Err(failure);
            }
        }
        writer.shutdown().await.map_err(|e| Failure::of("store", e))
    }

    /// The length and times of a whole replay. One that was copied in dates from when that was done.
    pub async fn replay(&self, id: &str) -> Result<Option<(u64, Times)>> {
        let Some(object) = found(self.0.head(&replay_path(id, "retake")).await)? else {
            return Ok(None);
        };
        let at = object.last_modified.timestamp_millis();
        let times = match self.get(&replay_path(id, "json")).await? {
            Some(json) => serde_json::from_slice(&json).map_err(|e| Failure::of("store", e))?,
            None => Times { created_at: at, ended_at: at, delay: 0 },
        };
        Ok(Some((object.size, times)))
    }

    pub async fn read_replay(
        &self,
        id: &str,
        range: Range<u64>,
    ) -> Result<BoxStream<'static, Result<Bytes>>> {
        let options = GetOptions::new().with_range(Some(range));
        let object = self.0.get_opts(&replay_path(id, "retake"), options).await?;
        Ok(object.into_stream().err_into().boxed())
    }

    pub async fn mark_deleted(&self, id: &str) -> Result<()> {
        Ok(self.0.put(&tombstone_path(id), PutPayload::from_static(b"\n")).await.map(drop)?)
    }

    pub async fn is_deleted(&self, id: &str) -> Result<bool> {
        Ok(found(self.0.head(&tombstone_path(id)).await)?.is_some())
    }

    pub async fn remove_blocks(&self, id: &str) -> Result<()> {
        let listed = self.0.list(Some(&Path::from_iter(["live", id]))).map_ok(|it| it.location);
        let mut removals = self.0.delete_stream(listed.boxed());
        while let Some(removal) = removals.next().await {
            found(removal)?;
        }
        Ok(())
    }

    pub async fn remove_all(&self, id: &str) -> Result<()> {
        for extension in ["retake", "json"] {
            found(self.0.delete(&replay_path(id, extension)).await)?;
        }
        self.remove_blocks(id).await
    }

    /// Every id that has blocks or a file, and then the files whose names are no ids.
    pub async fn ids(&self) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
        // In the order that replays move, so that none is missed on its way.
        let live = self.0.list_with_delimiter(Some(&"live".into())).await?.common_prefixes;
        let whole = self.0.list_with_delimiter(Some(&"replays".into())).await?.objects;
        let whole = whole.iter().filter_map(|it| it.location.filename()?.strip_suffix(".retake"));
        let names = live.iter().filter_map(Path::filename).chain(whole).map(str::to_owned);
        Ok(names.partition(|name| check_id(name).is_ok()))
    }

    async fn get(&self, path: &Path) -> Result<Option<Bytes>> {
        found(async { self.0.get(path).await?.bytes().await }.await)
    }
}
