//! Many replays as one set of tables.

use std::collections::HashMap;
use std::num::NonZero;
use std::path::PathBuf;

use pyo3::prelude::*;
use retake::Error;
use retake_formats::parquet::{Dataset, Report};

use crate::error::{Result, exception};
use crate::value;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    tables: Vec<String>,
    rate: Option<f64>,
    threads: Option<NonZero<usize>>,
    limits: HashMap<String, usize>,
}

#[pyfunction]
pub fn find_replays(py: Python<'_>, folder: PathBuf) -> Result<Vec<(String, PathBuf)>> {
    Ok(py.detach(|| retake_formats::find_replays(folder))?)
}

/// Returns each table's name and folder. An exception in a callback stops it.
#[pyfunction]
pub fn export_dataset(
    py: Python<'_>,
    replays: Vec<(String, PathBuf)>,
    folder: PathBuf,
    options: Options,
    on_progress: Py<PyAny>,
    on_warning: Py<PyAny>,
    on_failure: Py<PyAny>,
) -> Result<Vec<(String, PathBuf)>> {
    let Options { tables, rate, threads, limits } = options;
    let mut dataset =
        Dataset::new().tables(tables).rate(rate).threads(threads).limits(value::limits(limits)?);
    for (name, path) in replays {
        dataset = dataset.replay(name, path);
    }
    let pass_on = |py: Python<'_>, report: Report<'_>| {
        py.check_signals()?;
        match report {
            Report::Progress { done, total } => on_progress.call1(py, (done, total)).map(drop),
            Report::Warning { replay, error } => {
                on_warning.call1(py, (replay, error.to_string())).map(drop)
            }
            Report::Failure { replay, error } => {
                on_failure.call1(py, (replay, exception(py, error)?)).map(drop)
            }
        }
    };
    let mut raised = None;
    let exported = py.detach(|| {
        dataset.export(folder, |report| {
            Python::attach(|py| pass_on(py, report)).map_err(|error| {
                raised = Some(error);
                Error::invalid("stopped by an exception")
            })
        })
    });
    match raised {
        Some(error) => Err(error.into()),
        None => Ok(exported?),
    }
}
