use crate::{Error, Result};

/// A step of training, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Converting each feature to ranks.
    Ranking,
    /// Growing the trees.
    Growing,
    /// Choosing the shrinkage and the calibration of a forest.
    Shrinkage,
    /// Scoring a forest on its out-of-bag rows.
    OutOfBag,
}

/// Receives progress, and can cancel the work. It is called from any thread. `()` does nothing.
pub trait Observer: Sync {
    /// `done` of `total` trees are grown.
    fn progress(&self, done: usize, total: usize) {
        let _ = (done, total);
    }

    /// `phase` begins.
    fn start_phase(&self, phase: Phase) {
        let _ = phase;
    }

    /// Polled frequently; once it is true, the work ends with [`Error::Cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}

impl dyn Observer + '_ {
    /// Polls [`is_cancelled`](Observer::is_cancelled).
    ///
    /// # Errors
    ///
    /// [`Error::Cancelled`] if it is true.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
