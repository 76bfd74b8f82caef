//! The papers' parts on their own, and what Spark's tasks run.

mod algebra;
mod fusion;
mod partitions;
mod probabilities;
mod risk;
mod scoring;

use pyo3::prelude::*;

/// They are in a module of their own, `indet._indet.parts`.
pub fn register(parent: &Bound<PyModule>) -> PyResult<()> {
    let module = &PyModule::new(parent.py(), "parts")?;
    module.add("DECISIVENESS", ip_eval::DECISIVENESS)?;
    module.add("PROBABILITY_ACCURACY", ip_eval::PROBABILITY_ACCURACY)?;
    module.add("ROBUSTNESS", ip_eval::ROBUSTNESS)?;
    module.add_function(wrap_pyfunction!(algebra::elementwise, module)?)?;
    module.add_function(wrap_pyfunction!(algebra::reduce, module)?)?;
    module.add_function(wrap_pyfunction!(algebra::coupled_probabilities, module)?)?;
    module.add_function(wrap_pyfunction!(fusion::fit_fusion, module)?)?;
    module.add_function(wrap_pyfunction!(fusion::fuse, module)?)?;
    module.add_function(wrap_pyfunction!(risk::risk_profile, module)?)?;
    module.add_function(wrap_pyfunction!(scoring::prediction_columns, module)?)?;
    module.add_function(wrap_pyfunction!(partitions::sampling_rates, module)?)?;
    module.add_function(wrap_pyfunction!(partitions::check_mergeable, module)?)?;
    module.add_class::<partitions::Total>()?;
    parent.add_submodule(module)
}
