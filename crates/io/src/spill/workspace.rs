//! The state that all spilled columns of a table share.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use arboret_disk::{DiskColumn, Resources, ScratchFile};

use crate::{ErrorKind, ReadObserver, Result};

/// Iterators over scratch files cannot return errors. They end early and leave the error here, so
/// any result that depends on them is valid only if a later [`check`](Self::check) succeeds.
pub(crate) struct Workspace<'a> {
    pub resources: &'a Resources,
    pub observer: &'a dyn ReadObserver,
    failure: OnceLock<arboret_disk::Error>,
    is_cancelled: AtomicBool,
    output_file: OnceLock<Arc<ScratchFile>>,
    unreserved_memory: Mutex<()>,
}

impl<'a> Workspace<'a> {
    pub fn new(resources: &'a Resources, observer: &'a dyn ReadObserver) -> Self {
        Self {
            resources,
            observer,
            failure: OnceLock::new(),
            is_cancelled: false.into(),
            output_file: OnceLock::new(),
            unreserved_memory: Mutex::new(()),
        }
    }

    /// Fails if a scratch file has failed or the observer has cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) || self.observer.is_cancelled() {
            self.is_cancelled.store(true, Relaxed);
            return Err(ErrorKind::Cancelled.into());
        }
        self.failure.get().map_or(Ok(()), |error| Err(error.clone().into()))
    }

    /// The result of `operation`; `None` if it fails, or if [`check`](Self::check) does.
    pub fn run<T>(&self, operation: impl FnOnce() -> arboret_disk::Result<T>) -> Option<T> {
        self.check().ok()?;
        operation().map_err(|error| self.failure.set(error)).ok()
    }

    /// An empty column in the file of encoded columns.
    pub fn create_output_column(&self) -> Result<DiskColumn> {
        let file = match self.output_file.get() {
            Some(file) => file,
            None => {
                let file = self.resources.create_file()?;
                self.output_file.get_or_init(|| file.into())
            }
        };
        Ok(DiskColumn::new(file.clone()))
    }

    /// The memory that one column may use while each thread processes another.
    pub fn get_column_bytes(&self) -> usize {
        self.resources.get_working_bytes() / (4 * rayon::current_num_threads())
    }

    /// Waits until no other column exceeds its fraction of the memory, and checks that `bytes` are free.
    pub fn reserve_memory(&self, bytes: usize) -> Result<MutexGuard<'_, ()>> {
        let guard = self.unreserved_memory.lock().unwrap_or_else(PoisonError::into_inner);
        // The other columns may use a quarter of the free memory meanwhile.
        self.resources.require_memory(bytes.saturating_add(bytes / 3))?;
        Ok(guard)
    }
}
