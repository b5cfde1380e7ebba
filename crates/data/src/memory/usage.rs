//! Measures the memory that this process holds, and the memory that it can still allocate.

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use super::platform::{self, ProcessLimit};

/// The bytes that this process can still allocate without swapping: the minimum of
///
/// - the system's available memory,
/// - the limit of its cgroup, less the cgroup's anonymous memory (page cache is reclaimable),
/// - `RLIMIT_AS` and `RLIMIT_DATA`, less the current size of the process.
///
/// The last two apply on Linux. The result is `usize::MAX` if no limit is known. A call reads
/// several files in `/proc` and `/sys`, so keep it out of loops over rows.
pub fn get_available_bytes() -> usize {
    Headroom::measure().get_bytes_without_swap()
}

/// The resident set size of this process in bytes, or 0 if the system does not report it.
pub fn get_resident_bytes() -> usize {
    let Ok(mut system) = System::new() else { return 0 };
    read_own_process(&mut system).map_or(0, |process| to_usize(process.memory()))
}

/// The bytes that remain under each kind of limit. `u64::MAX` is no limit.
pub(super) struct Headroom {
    physical: u64,
    swap: u64,
    address_space: u64,
}

impl Headroom {
    pub(super) fn measure() -> Self {
        let address_space = measure_address_space_headroom();
        let Ok(mut system) = System::new() else {
            return Self { physical: u64::MAX, swap: 0, address_space };
        };
        system.refresh_memory();
        let mut physical =
            if system.total_memory() == 0 { u64::MAX } else { system.available_memory() };
        // Other systems compress memory or grow their swap space on demand.
        let swap = if cfg!(target_os = "linux") { system.free_swap() } else { u64::MAX };
        // In a container, the process's cgroup path may not be visible; its root is.
        let cgroup = read_own_process(&mut system).and_then(Process::cgroup_limits);
        if let Some(cgroup) = cgroup.or_else(|| system.cgroup_limits()) {
            physical = physical.min(cgroup.total_memory.saturating_sub(cgroup.rss));
        }
        Self { physical, swap, address_space }
    }

    fn get_bytes_without_swap(&self) -> usize {
        to_usize(self.physical.min(self.address_space))
    }

    pub(super) fn get_bytes_with_swap(&self) -> usize {
        to_usize(self.physical.saturating_add(self.swap).min(self.address_space))
    }
}

fn read_own_process(system: &mut System) -> Option<&Process> {
    let process_id = sysinfo::get_current_pid().ok()?;
    let fields = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process_id]), false, fields);
    system.process(process_id)
}

/// The bytes that remain under `RLIMIT_AS` and `RLIMIT_DATA`. It reads no file unless one is set.
pub(super) fn measure_address_space_headroom() -> u64 {
    measure_limit_headroom(ProcessLimit::AddressSpace, "VmSize:")
        .min(measure_limit_headroom(ProcessLimit::Data, "VmData:"))
}

/// `limit`, less the size that it applies to: the field `usage_key` of `/proc/self/status`.
fn measure_limit_headroom(limit: ProcessLimit, usage_key: &str) -> u64 {
    let Some(limit_bytes) = platform::get_process_limit(limit) else { return u64::MAX };
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let used_kib = (status.lines().find_map(|line| line.strip_prefix(usage_key)))
        .and_then(|value| value.split_whitespace().next()?.parse::<u64>().ok());
    limit_bytes.saturating_sub(used_kib.unwrap_or(0) * 1024)
}

fn to_usize(bytes: u64) -> usize {
    usize::try_from(bytes).unwrap_or(usize::MAX)
}
