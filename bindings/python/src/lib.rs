//! The native half of the Python package. Defaults, types and documentation are in `python/retake`.

mod dataset;
mod error;
mod recorder;
mod replay;
mod samples;
mod strict;
mod value;
mod viewer;
mod work;

use pyo3::prelude::*;

/// Runs the `retake` command, and returns its exit code.
#[cfg(feature = "command")]
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| retake_cli::run(arguments))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<recorder::Recorder>()?;
    module.add_class::<replay::Replay>()?;
    module.add_class::<viewer::Viewer>()?;
    module.add_function(wrap_pyfunction!(dataset::export_dataset, module)?)?;
    module.add_function(wrap_pyfunction!(dataset::find_replays, module)?)?;
    module.add_function(wrap_pyfunction!(replay::convert, module)?)?;
    module.add_function(wrap_pyfunction!(samples::sample, module)?)?;
    #[cfg(feature = "command")]
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    Ok(())
}
