//! Retake's errors as Python's exceptions.

use std::io;

use pyo3::prelude::*;
use retake::Error;

pub type Result<T> = std::result::Result<T, Failure>;

/// A failure on either side. Retake's needs no interpreter until it is raised.
pub enum Failure {
    Retake(Error),
    Python(PyErr),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Retake(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Retake(error.into())
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => error,
            Failure::Retake(error) => Python::attach(|py| {
                exception(py, &error).map_or_else(|unexpected| unexpected, PyErr::from_value)
            }),
        }
    }
}

pub fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let (kind, errno) =
        (format!("{:?}", error.kind()), error.io().and_then(io::Error::raw_os_error));
    py.import("retake._errors")?.call_method1("from_native", (kind, error.to_string(), errno))
}

/// Gives a `ReplayWarning` for each problem.
pub fn warn(py: Python<'_>, name: &str, problems: &[Error]) -> PyResult<()> {
    for problem in problems {
        py.import("retake._errors")?.call_method1("warn", (format!("{name}: {problem}"),))?;
    }
    Ok(())
}
