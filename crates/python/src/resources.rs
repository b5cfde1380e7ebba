//! The parameters `memory_limit` and `temp_dir`, and the notice that a fit has moved to disk.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arboret::io::ReadObserver;
use arboret::tree::Phase;
use arboret::{ByteSize, Observer, Resources};
use pyo3::prelude::*;

use crate::errors::Result;
use crate::setting::Setting;

/// `_input.Limits`.
#[derive(FromPyObject)]
pub struct Limits<'py> {
    memory_limit: Option<Bound<'py, PyAny>>,
    temp_dir: Option<Bound<'py, PyAny>>,
}

impl Limits<'_> {
    pub fn create_resources(&self) -> Result<LoggedResources> {
        let mut resources = Resources::new();
        if let Some(value) = self.memory_limit.clone() {
            let setting = Setting { name: "memory_limit".into(), value };
            resources = resources.with_memory_limit(match setting.value.extract::<String>() {
                Ok(_) => setting.parse_option()?,
                Err(_) => ByteSize(setting.extract("a number of bytes or a size such as \"2G\"")?),
            });
        }
        if let Some(value) = self.temp_dir.clone() {
            let setting = Setting { name: "temp_dir".into(), value };
            resources = resources.with_temp_dir(setting.extract::<PathBuf>("a path")?);
        }
        Ok(LoggedResources { resources, is_logged: Arc::default() })
    }
}

/// Resources whose first use of the disk is logged, once among all clones.
#[derive(Clone)]
pub struct LoggedResources {
    pub resources: Resources,
    is_logged: Arc<AtomicBool>,
}

impl LoggedResources {
    /// `observer`, which also logs the first use of the disk.
    pub fn wrap_observer<'a>(&'a self, observer: &'a dyn Observer) -> LoggingObserver<'a> {
        LoggingObserver { resources: self, observer }
    }

    fn log_disk_use(&self) {
        if self.is_logged.swap(true, Relaxed) {
            return;
        }
        let limit = match self.resources.memory_limit() {
            Some(limit) => format!("memory_limit={limit}"),
            None => "the available memory".into(),
        };
        let directory = self.resources.temp_dir().display();
        let message = format!(
            "the fit would exceed {limit}; training on disk, with scratch files in {directory}"
        );
        Python::attach(|py| {
            let log = || {
                let logger = py.import("logging")?.call_method1("getLogger", ("arboret",))?;
                logger.call_method1("warning", (message,))
            };
            if let Err(error) = log() {
                error.write_unraisable(py, None);
            }
        });
    }
}

pub struct LoggingObserver<'a> {
    resources: &'a LoggedResources,
    observer: &'a dyn Observer,
}

impl Observer for LoggingObserver<'_> {
    fn start_phase(&self, phase: Phase) {
        if self.resources.resources.get_io_counts().written_bytes > 0 {
            self.resources.log_disk_use();
        }
        self.observer.start_phase(phase);
    }

    fn progress(&self, done: usize, total: usize) {
        self.observer.progress(done, total);
    }

    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }
}

impl ReadObserver for LoggingObserver<'_> {
    fn start_spilling(&self) {
        self.resources.log_disk_use();
    }

    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }
}
