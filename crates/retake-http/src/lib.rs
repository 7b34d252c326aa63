//! Uploads Retake replays to a server while they are recorded, and plays them from a URL.
//!
//! The network is left to threads of this crate, so a game loop needs no async runtime and no
//! tick waits. `retake serve` is the other half.
//!
//! No [`Error`] holds a token. One of the kind [`ErrorKind::Unavailable`] is worth trying again.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use retake::{Filter, Recorder, Schema, World};
//! use retake_http::Client;
//!
//! # let schema = Schema::builder().build()?;
//! # let (mut world, elapsed) = (World::new(&schema), Duration::from_millis(16));
//! // Where the match runs:
//! let client = Client::builder().token("the write token").build()?;
//! let upload = client.upload("https://replays.example").delay(Duration::from_secs(120)).start()?;
//! let url = upload.url().to_owned();
//! let mut recorder = Recorder::builder(&schema).filter(Filter::new().public()).start(upload)?;
//! recorder.record(world.end_tick())?;
//! recorder.finish()?.wait(Duration::from_secs(30))?;
//!
//! // Where it is watched, once and then each frame:
//! let mut spectator = Client::new().watch(&url, &schema)?;
//! spectator.advance(elapsed)?;
//! if let Some(frame) = spectator.frame() {
//!     println!("{} entities", frame.world().len());
//! }
//! # Ok::<_, Box<dyn std::error::Error>>(())
//! ```

mod address;
mod backoff;
mod client;
mod endpoint;
mod error;
mod remote;
mod spectator;
mod token;
mod upload;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use client::{Client, ClientBuilder};
#[doc(no_inline)]
pub use retake::{Error, ErrorKind, Result};
pub use spectator::Spectator;
pub use upload::{Monitor, Upload, UploadBuilder};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has the examples in the server's manual compiled as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/server.md")]
struct Manual;
