//! The viewer's server.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use retake_viewer::Serving;

use crate::error::Result;
use crate::replay::Replay;

#[pyclass(frozen, module = "retake._native")]
pub struct Viewer {
    #[pyo3(get)]
    url: String,
    serving: Mutex<Option<Serving>>,
}

#[pymethods]
impl Viewer {
    #[new]
    fn new(replay: &Replay, title: String, port: u16, framed: bool) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let url = format!("http://{}/", listener.local_addr()?);
        let mut viewer = retake_viewer::Viewer::new(replay.replay.clone()).name(title);
        if framed {
            viewer = viewer.allow_framing();
        }
        Ok(Self { url, serving: Mutex::new(Some(viewer.spawn(listener)?)) })
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(self.serving.lock().unwrap_or_else(PoisonError::into_inner).take()));
    }
}
