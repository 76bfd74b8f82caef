//! `indet._indet`, the native half of the Python package.

mod batches;
mod command;
mod data;
pub mod error;
mod explainer;
mod keywords;
mod model;
mod parts;
mod reading;
pub mod threads;
mod training;

use pyo3::prelude::*;

#[pymodule]
fn _indet(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(command::run_command, module)?)?;
    module.add_class::<batches::Stream>()?;
    module.add_class::<data::Data>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<reading::Reading>()?;
    module.add_class::<training::Training>()?;
    parts::register(module)?;
    Ok(())
}
