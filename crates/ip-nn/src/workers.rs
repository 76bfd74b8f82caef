//! A training step forks a dozen times in a third of a millisecond. rayon's idle workers fall
//! asleep between forks, and waking one takes as long as its share of the work.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A step has no more pieces than this for them; further workers sleep as usual.
const AWAKE_WORKERS: usize = 8;

/// After this many polls that find no task, a worker offers its core to other programs.
const SPINNING_POLLS: u32 = 500;

/// glibc hands memory back to the system, to fault it in again at the next step, until it has once
/// freed a block this large (see M_MMAP_THRESHOLD in mallopt(3)).
const LARGE_BLOCK_BYTES: usize = 30 << 20;

/// Tells the workers to stop polling when it is dropped, even by a panic.
struct Done(Arc<AtomicBool>);

impl Drop for Done {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Runs `work` on as many threads as the current pool has, polling for tasks until it ends.
pub(crate) fn with_awake_workers<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    // A pool of its own: in a shared one, two trainings could each end up polling for the other.
    let Ok(pool) = rayon::ThreadPoolBuilder::new()
        .num_threads(rayon::current_num_threads())
        .build()
    else {
        return work();
    };
    drop(std::hint::black_box(Vec::<u8>::with_capacity(
        LARGE_BLOCK_BYTES,
    )));
    pool.install(|| {
        let done = Done(Arc::default());
        let leader = rayon::current_thread_index();
        let flag = Arc::clone(&done.0);
        rayon::spawn_broadcast(move |worker| {
            let polls = Some(worker.index()) != leader && worker.index() < AWAKE_WORKERS;
            let mut idle_polls = 0u32;
            while polls && !flag.load(Ordering::Relaxed) {
                idle_polls = match rayon::yield_now() {
                    Some(rayon::Yield::Executed) => 0,
                    _ => idle_polls.saturating_add(1),
                };
                if idle_polls > SPINNING_POLLS {
                    std::thread::yield_now()
                } else {
                    std::hint::spin_loop()
                }
            }
        });
        work()
    })
}
