//! `indet._indet`, the native half of the Python package.

mod command;
pub mod error;
mod parts;
pub mod threads;

use pyo3::prelude::*;

#[pymodule]
fn _indet(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(command::run_command, module)?)?;
    parts::register(module)?;
    Ok(())
}
