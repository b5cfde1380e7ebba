use arboret_data::cancellation::Cancellation;

use crate::{Error, Result, data};

const MAX_THREADS: usize = 4096;

/// Runs `work` with all of arboret's parallel steps on `threads` threads, from 1 to 4096. With
/// `None` they use rayon's current pool, which by default has one thread per core. No result depends
/// on the number.
///
/// # Errors
///
/// As [`thread_pool`].
pub fn with_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> T + Send) -> Result<T> {
    let Some(count) = threads else { return Ok(work()) };
    Ok(thread_pool(count)?.install(work))
}

/// A pool for many calls, each made through its `install`.
///
/// # Errors
///
/// If `count` is not from 1 to 4096, or the threads cannot be started.
pub fn thread_pool(count: usize) -> Result<rayon::ThreadPool> {
    build_pool(rayon::ThreadPoolBuilder::new(), count)
}

/// A pool whose prediction, explanation and export calls end early once `cancellation` is set. Make
/// them inside [`Cancellation::run`].
///
/// # Errors
///
/// As [`thread_pool`].
pub fn create_cancellable_pool(
    count: usize,
    cancellation: Cancellation,
) -> Result<rayon::ThreadPool> {
    build_pool(rayon::ThreadPoolBuilder::new().start_handler(move |_| cancellation.attach()), count)
}

/// Starts rayon's global pool, whose first use would otherwise panic if threads cannot be started.
/// Call it once, before any parallel work.
///
/// # Errors
///
/// If the threads cannot be started, or the pool already runs.
pub fn start_global_pool() -> Result<()> {
    rayon::ThreadPoolBuilder::new().build_global().map_err(|cause| Error::Threads {
        count: std::thread::available_parallelism().map_or(1, usize::from),
        cause,
    })
}

fn build_pool(builder: rayon::ThreadPoolBuilder, count: usize) -> Result<rayon::ThreadPool> {
    let is_valid = (1..=MAX_THREADS).contains(&count);
    data::Error::require(is_valid, "threads", count, format!("from 1 to {MAX_THREADS}"))?;
    builder.num_threads(count).build().map_err(|cause| Error::Threads { count, cause })
}
