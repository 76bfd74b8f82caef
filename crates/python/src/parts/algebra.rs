//! The coupled algebra on arrays that NumPy has broadcast and flattened.

use coupled::{algebra, information};
use ip_prob::Error;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::error::{exception, value_error};
use crate::threads;

/// Fewer values than this are not worth a task of their own.
const TASK_VALUES: usize = 4096;

type Vector<'py> = Bound<'py, PyArray1<f64>>;

fn check_lengths(expected: usize, found: &[usize]) -> PyResult<()> {
    let check = |&found: &usize| Error::check_count("values", expected, found);
    found.iter().try_for_each(check).map_err(exception)
}

/// The tasks for rows of so many values.
fn rows_of(width: usize, rows: usize) -> impl IndexedParallelIterator<Item = usize> {
    let task_rows = TASK_VALUES.div_ceil(width.max(1));
    (0..rows).into_par_iter().with_min_len(task_rows)
}

/// A function of one argument ignores `y`.
#[pyfunction]
pub fn elementwise<'py>(
    py: Python<'py>,
    name: &str,
    x: PyReadonlyArray1<'py, f64>,
    y: PyReadonlyArray1<'py, f64>,
    kappa: PyReadonlyArray1<'py, f64>,
    threads: usize,
) -> PyResult<Vector<'py>> {
    let function: fn(f64, f64, f64) -> f64 = match name {
        "exp" => |x, _, kappa| algebra::exp(x, kappa),
        "log_exp" => |x, _, kappa| algebra::log_exp(x, kappa),
        "log" => |x, _, kappa| algebra::ln(x, kappa),
        "log_from_log" => |x, _, kappa| algebra::ln_from_log(x, kappa),
        "add" => algebra::sum,
        "subtract" => algebra::subtract,
        "multiply" => |x, y, kappa| algebra::product(&[x, y], kappa),
        "divide" => algebra::divide,
        "power" => algebra::power,
        _ => return Err(value_error(format_args!("there is no function {name}"))),
    };
    let [x, y, kappa] = [&x, &y, &kappa].map(|array| array.as_array());
    check_lengths(x.len(), &[y.len(), kappa.len()])?;
    let value = |place: usize| function(x[place], y[place], kappa[place]);
    let all = || Ok(rows_of(1, x.len()).map(value).collect::<Vec<_>>());
    Ok(threads::detached(py, threads, all)?.into_pyarray(py))
}

/// One value for each row, with one kappa a row. A function of one argument ignores `y`.
#[pyfunction]
pub fn reduce<'py>(
    py: Python<'py>,
    name: &str,
    x: PyReadonlyArray2<'py, f64>,
    y: PyReadonlyArray2<'py, f64>,
    kappa: PyReadonlyArray1<'py, f64>,
    threads: usize,
) -> PyResult<Vector<'py>> {
    let function: fn(&[f64], &[f64], f64) -> f64 = match name {
        "product" => |x, _, kappa| algebra::product(x, kappa),
        "log_product" => |x, _, kappa| algebra::log_product(x.iter().copied(), kappa),
        "generalised_mean" => |x, weights, kappa| {
            let terms = weights.iter().copied().zip(x.iter().map(|x| x.ln()));
            information::log_weighted_mean(terms, kappa).exp()
        },
        "entropy" => |x, _, kappa| information::entropy(x, kappa),
        "cross_entropy" => information::cross_entropy,
        "divergence" => information::divergence,
        _ => return Err(value_error(format_args!("there is no function {name}"))),
    };
    let [x, y] = [&x, &y].map(|array| array.as_array());
    let kappa = kappa.as_array();
    check_lengths(x.nrows(), &[y.nrows(), kappa.len()])?;
    check_lengths(x.ncols(), &[y.ncols()])?;
    let value = |row: usize| function(&x.row(row).to_vec(), &y.row(row).to_vec(), kappa[row]);
    let all = || Ok(rows_of(x.ncols(), x.nrows()).map(value).collect::<Vec<_>>());
    Ok(threads::detached(py, threads, all)?.into_pyarray(py))
}

/// Row after row, with one kappa a row.
#[pyfunction]
pub fn coupled_probabilities<'py>(
    py: Python<'py>,
    probabilities: PyReadonlyArray2<'py, f64>,
    kappa: PyReadonlyArray1<'py, f64>,
    threads: usize,
) -> PyResult<Vector<'py>> {
    let probabilities = probabilities.as_array();
    let kappa = kappa.as_array();
    check_lengths(probabilities.nrows(), &[kappa.len()])?;
    let of_row = |row: usize| {
        information::coupled_probabilities(&probabilities.row(row).to_vec(), kappa[row])
    };
    let all = || {
        let rows = rows_of(probabilities.ncols(), probabilities.nrows());
        Ok(rows.flat_map_iter(of_row).collect::<Vec<_>>())
    };
    Ok(threads::detached(py, threads, all)?.into_pyarray(py))
}
