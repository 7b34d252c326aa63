//! Long work, during which other threads run and Ctrl-C is answered.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use retake::Error;

use crate::error::{Result, warn};

const POLL: Duration = Duration::from_millis(50);

/// Runs `work` on a replay with this `name`, and warns of the problems that it lists.
///
/// After Ctrl-C the work runs out on its own thread, and its result is dropped.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    name: &str,
    work: impl FnOnce(&mut Vec<Error>) -> retake::Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, mut receiver) = mpsc::channel();
    std::thread::Builder::new().name("retake".into()).spawn(move || {
        let mut problems = Vec::new();
        _ = sender.send((work(&mut problems), problems));
    })?;
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(POLL)) {
            Ok((result, problems)) => {
                warn(py, name, &problems)?;
                return Ok(result.map_err(|error| error.at(name))?);
            }
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("Retake panicked, which is a bug").into());
            }
        }
    }
}
