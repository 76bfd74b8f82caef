//! Several trainings at once, which is quicker than giving each of them every core.

use std::sync::Mutex;

/// Runs each job on its own share of the current rayon pool's threads, and returns the results in
/// order. Jobs start from the last, and none starts after one has failed.
///
/// # Errors
/// That of a job that failed.
///
/// # Panics
/// If a job does, or the system has no threads to give.
pub fn side_by_side<J: Sync, T: Send, E: Send>(
    jobs: &[J],
    run: impl Fn(&J) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let workers = rayon::current_num_threads().min(jobs.len()).max(1);
    let threads = rayon::current_num_threads() / workers;
    let waiting = Mutex::new(Vec::from_iter(0..jobs.len()));
    let waiting = || waiting.lock().expect("nothing panics with the lock");
    let next_job = || waiting().pop();
    let work = || {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .expect("threads");
        let mut finished = Vec::new();
        while let Some(index) = next_job() {
            let result = pool.install(|| run(&jobs[index]));
            if result.is_err() {
                waiting().clear();
            }
            finished.push((index, result));
        }
        finished
    };
    let mut results = std::thread::scope(|scope| {
        let handles = Vec::from_iter((0..workers).map(|_| scope.spawn(work)));
        Vec::from_iter(
            handles
                .into_iter()
                .flat_map(|handle| handle.join().expect("a job panicked")),
        )
    });
    results.sort_by_key(|(index, _)| std::cmp::Reverse(*index));
    let mut results = results
        .into_iter()
        .map(|(_, result)| result)
        .collect::<Result<Vec<T>, E>>()?;
    results.reverse();
    Ok(results)
}
