//! Runs tasks on the current rayon pool, with one set of buffers for each thread.

use std::sync::{Mutex, PoisonError};

/// Calls `run` on each of `tasks` in parallel, and stops at the first error.
///
/// Unlike `ParallelIterator::try_for_each_init`, it calls `create_buffers` at most once for each
/// thread, and a caller outside the pool starts on the tasks instead of waiting for a worker to wake.
pub fn run_tasks<T, B, E: Send>(
    tasks: impl ExactSizeIterator<Item = T> + Send,
    create_buffers: impl Fn() -> B + Sync,
    run: impl Fn(&mut B, T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let thread_count = tasks.len().min(rayon::current_num_threads());
    // The pending tasks, until one fails.
    let queue = Mutex::new(Ok(tasks));
    let lock_queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let take_task = || lock_queue().as_mut().ok()?.next();
    let run_worker = || {
        let mut buffers = None;
        while let Some(task) = take_task() {
            if let Err(error) = run(buffers.get_or_insert_with(&create_buffers), task) {
                *lock_queue() = Err(error);
            }
        }
    };
    rayon::in_place_scope(|scope| {
        (1..thread_count).for_each(|_| scope.spawn(|_| run_worker()));
        run_worker();
    });
    queue.into_inner().unwrap_or_else(PoisonError::into_inner).map(drop)
}
