//! Running Rust inside someone else's process. Nothing may reach rayon's global pool, as a forked
//! child would wait for ever on its threads, so all work goes through this module.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::from_panic;

/// The number of threads that stands for one a core.
pub const EVERY_CORE: usize = 0;

/// Reading or predicting this many rows of a table is quicker than starting threads.
const FEW_ROWS: usize = 32;

/// How long a signal may wait to be noticed.
const POLL: Duration = Duration::from_millis(50);

/// rayon never frees the pool that it makes of a caller's thread, so a server with a thread for
/// each request would leak. A thread gets one after this many small calls.
const CALLS_BEFORE_OWN_POOL: u32 = 8;

/// Pools by process and by number of threads. A parent's are never dropped in its child, where
/// their locks may be held. It is locked only under the GIL, which `os.fork` also holds.
static POOLS: Mutex<Pools> = Mutex::new(BTreeMap::new());

type Pools = BTreeMap<(u32, usize), Arc<ThreadPool>>;

fn pools(_holds_gil: Python) -> MutexGuard<'static, Pools> {
    POOLS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn new_pool(threads: usize) -> PyResult<Arc<ThreadPool>> {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .thread_name(|index| format!("indet-{index}"))
        .build()
        .map(Arc::new)
        .map_err(|error| PyOSError::new_err(format!("cannot start threads: {error}")))
}

fn shared_pool(py: Python, threads: usize) -> PyResult<Arc<ThreadPool>> {
    let mut pools = pools(py);
    let key = (std::process::id(), threads);
    if let Some(pool) = pools.get(&key) {
        return Ok(Arc::clone(pool));
    }
    let pool = new_pool(threads)?;
    pools.insert(key, Arc::clone(&pool));
    Ok(pool)
}

fn guarded<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(from_panic(payload)))
}

/// Runs `work` on so many threads, or on [`EVERY_CORE`], with the GIL released.
///
/// # Errors
/// Those of `work`, and a `RuntimeError` if it panics.
pub fn detached<T: Send>(
    py: Python,
    threads: usize,
    work: impl FnOnce() -> PyResult<T> + Send,
) -> PyResult<T> {
    let pool = shared_pool(py, threads)?;
    py.detach(|| pool.install(|| guarded(work)))
}

/// As [`detached`], but on the caller's thread, for work that is quicker than waking another.
///
/// # Errors
/// As [`detached`].
pub fn in_place<T: Send>(py: Python, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
    let calls = CALLS.replace(CALLS.get().saturating_add(1));
    if calls == CALLS_BEFORE_OWN_POOL {
        let builder = ThreadPoolBuilder::new().num_threads(1);
        std::mem::forget(builder.use_current_thread().build());
    }
    match rayon::current_thread_index() {
        Some(_) => py.detach(|| guarded(work)),
        None => detached(py, 1, work),
    }
}

/// As [`detached`], but Ctrl-C returns at once, whatever `work` is doing. It is left to end by
/// itself, on a pool of its own so that it holds up no later call. `tick` runs while it waits.
///
/// # Errors
/// As [`detached`], and those of `tick` and of Python's signal handlers.
pub fn interruptible<T: Send + 'static>(
    py: Python,
    threads: usize,
    work: impl FnOnce() -> PyResult<T> + Send + 'static,
    mut tick: impl FnMut() -> PyResult<()>,
) -> PyResult<T> {
    // A pool is used again, as each new thread may get a heap of its own from the allocator.
    let key = (std::process::id(), threads);
    let kept = pools(py).remove(&key);
    let idle = kept.filter(|pool| Arc::strong_count(pool) == 1);
    let pool = idle.map_or_else(|| new_pool(threads), Ok)?;
    let (sender, mut receiver) = mpsc::channel();
    pool.spawn(move || drop(sender.send(guarded(work))));
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(POLL)) {
            Ok(result) => {
                pools(py).insert(key, pool);
                return result;
            }
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(lost) => return Err(PyRuntimeError::new_err(lost.to_string())),
        }
        tick()?;
    }
}

/// Runs work on so many rows: [`in_place`] if they are few, and otherwise [`interruptible`].
///
/// # Errors
/// As [`interruptible`].
pub fn for_rows<T: Send + 'static>(
    py: Python,
    rows: usize,
    threads: usize,
    work: impl FnOnce() -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    if rows <= FEW_ROWS {
        in_place(py, work)
    } else {
        interruptible(py, threads, work, || Ok(()))
    }
}
