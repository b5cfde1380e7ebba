//! Runs the library without the GIL, in thread pools that belong to the current process.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use arboret::Observer;
use arboret::data::cancellation::Cancellation;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::errors::{Result, create_value_error};

/// Idle pools, the most recently used last. A call removes the pool that it uses. A forked child
/// inherits no threads, so rayon's global pool would hang there. The lock is only taken with the
/// GIL held, so no fork can copy it locked.
static IDLE_POOLS: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

struct Pool {
    process_id: u32,
    threads: ThreadPool,
    cancellation: Cancellation,
}

impl Pool {
    fn acquire(_: Python<'_>, thread_count: usize) -> Result<Self> {
        let process_id = std::process::id();
        let mut pools = IDLE_POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        // Dropping an inherited pool could wait for a lock that a thread of the parent held.
        pools.extract_if(.., |pool| pool.process_id != process_id).for_each(std::mem::forget);
        if let Some(index) = pools.iter().position(|pool| pool.get_thread_count() == thread_count) {
            return Ok(pools.remove(index));
        }
        let cancellation = Cancellation::default();
        let threads = arboret::create_cancellable_pool(thread_count, cancellation.clone())?;
        Ok(Self { process_id, threads, cancellation })
    }

    /// Keeps the pool for later calls, and ends the least recently used pools that exceed the limit.
    fn release(self, _: Python<'_>) {
        const MIN_IDLE_LIMIT: usize = 8;
        let max_idle_threads = MIN_IDLE_LIMIT.max(2 * *CORE_COUNT);
        if self.cancellation.is_cancelled() || self.get_thread_count() > max_idle_threads {
            return;
        }
        let mut pools = IDLE_POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        pools.push(self);
        while pools.iter().map(Self::get_thread_count).sum::<usize>() > max_idle_threads {
            pools.remove(0);
        }
    }

    fn get_thread_count(&self) -> usize {
        self.threads.current_num_threads()
    }
}

/// Reading it parses the cgroup's files.
static CORE_COUNT: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// Runs `task` in a pool of `threads` threads. A signal handler that raises ends it at its next
/// [cancellation point](arboret::data::cancellation).
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    task: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    run_interruptible(py, threads, None, |_| task())
}

/// As [`run`], for a task that is too short to need interruption. It saves a thread's wake-up.
pub fn run_briefly<T: Send>(
    py: Python<'_>,
    threads: usize,
    task: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let pool = Pool::acquire(py, threads)?;
    let result = py.detach(|| pool.threads.install(task));
    pool.release(py);
    result
}

/// As [`run`], on every core.
pub fn run_on_all_cores<T: Send>(
    py: Python<'_>,
    task: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    run(py, std::thread::available_parallelism().map_or(1, usize::from), task)
}

#[derive(Default)]
struct ProgressState {
    done: AtomicUsize,
    total: AtomicUsize,
    cancellation: Cancellation,
}

impl Observer for ProgressState {
    fn progress(&self, done: usize, total: usize) {
        self.total.store(total, Relaxed);
        self.done.fetch_max(done, Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }
}

/// Runs `task` in a pool, while the calling thread polls for signals and calls
/// `progress(done, total)`. An exception from either cancels the task.
pub fn run_interruptible<T: Send>(
    py: Python<'_>,
    threads: usize,
    progress: Option<&Py<PyAny>>,
    task: impl FnOnce(&dyn Observer) -> Result<T> + Send,
) -> Result<T> {
    const POLL_INTERVAL: Duration = Duration::from_millis(50);
    let (pool, mut reported) = (Pool::acquire(py, threads)?, 0);
    let state =
        ProgressState { cancellation: pool.cancellation.clone(), ..ProgressState::default() };
    let mut poll = |py: Python<'_>| -> PyResult<()> {
        let done = state.done.load(Relaxed);
        if let Some(progress) = progress.filter(|_| std::mem::replace(&mut reported, done) < done) {
            progress.call1(py, (done, state.total.load(Relaxed)))?;
        }
        py.check_signals()
    };
    let result = py.detach(|| {
        let ((sender, receiver), state) = (channel(), &state);
        pool.threads.in_place_scope(|scope| {
            scope.spawn(move |_| _ = state.cancellation.run(|| sender.send(task(state))));
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(result) => return result,
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(create_value_error("the worker thread returned no result"));
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(&mut poll).inspect_err(|_| state.cancellation.cancel())?;
                    }
                }
            }
        })
    });
    pool.release(py);
    let result = result?;
    poll(py)?;
    Ok(result)
}
