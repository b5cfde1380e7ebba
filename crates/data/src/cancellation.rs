//! Cancels work that has no [`Result`](crate::Result) or observer, such as prediction.
//!
//! A [`Cancellation`] is attached to the threads of a pool. Long loops call
//! [`unwind_if_cancelled`] once for each block of rows or each tree, which unwinds to
//! [`Cancellation::run`] without a panic message. On other threads the call does nothing.
//!
//! ```
//! use arboret_data::cancellation::{Cancellation, unwind_if_cancelled};
//!
//! let cancellation = Cancellation::default();
//! let attached = cancellation.clone();
//! let builder = rayon::ThreadPoolBuilder::new().start_handler(move |_| attached.attach());
//! let pool = builder.build()?;
//! assert_eq!(cancellation.run(|| pool.install(unwind_if_cancelled)), Some(()));
//! cancellation.cancel();
//! assert_eq!(cancellation.run(|| pool.install(unwind_if_cancelled)), None);
//! # Ok::<(), rayon::ThreadPoolBuildError>(())
//! ```

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static ATTACHED: RefCell<Option<Cancellation>> = const { RefCell::new(None) };
}

/// The payload of the unwinding.
struct Cancelled;

/// A flag that its clones share. Once set, it stays set. It needs `panic = "unwind"`.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Makes [`unwind_if_cancelled`] poll this flag on the current thread.
    pub fn attach(&self) {
        ATTACHED.set(Some(self.clone()));
    }

    /// Sets the flag.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// The result of `work`, or `None` if cancellation ended it. Values that `work` was modifying
    /// may then be incomplete. A panic propagates.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(result) => Some(result),
            Err(payload) if payload.is::<Cancelled>() && self.is_cancelled() => None,
            Err(payload) => resume_unwind(payload),
        }
    }
}

/// Unwinds to [`Cancellation::run`] if the flag that is attached to this thread is set.
#[inline]
pub fn unwind_if_cancelled() {
    if ATTACHED.with_borrow(|attached| attached.as_ref().is_some_and(Cancellation::is_cancelled)) {
        resume_unwind(Box::new(Cancelled));
    }
}
