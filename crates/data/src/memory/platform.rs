//! The crate's only `unsafe` code. No function here has a precondition.
#![allow(unsafe_code, reason = "prefetch instructions and `libc` have no safe interface")]

#[inline(always)]
pub(super) fn prefetch_cache_line(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch does not fault on any address, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address, std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: `prfm` is part of the base instruction set, does not fault on any address, and changes
    // no register or memory. The intrinsic and `std::hint::prefetch_read` are unstable.
    unsafe {
        std::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) address,
            options(readonly, nostack, preserves_flags)
        );
    }
    let _ = address;
}

/// Requests huge pages for the aligned pages that lie entirely within `items`. A failure is
/// ignored, as the memory stays valid with ordinary pages.
#[cfg(target_os = "linux")]
pub(super) fn advise_huge_pages<T>(items: &[T]) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    let start = items.as_ptr().cast::<u8>();
    // The distance from `start` to the next multiple of the page size.
    let offset = start.addr().wrapping_neg() % HUGE_PAGE_BYTES;
    let byte_count = size_of_val(items).saturating_sub(offset) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if byte_count == 0 {
        return;
    }
    let first_page = start.wrapping_add(offset);
    debug_assert!(first_page.addr().is_multiple_of(HUGE_PAGE_BYTES));
    debug_assert!(offset + byte_count <= size_of_val(items));
    // SAFETY: the range lies within `items`, and `MADV_HUGEPAGE` does not change its contents.
    unsafe { libc::madvise(first_page.cast_mut().cast(), byte_count, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
pub(super) fn advise_huge_pages<T>(_: &[T]) {}

/// A resource limit on the size of the process.
pub(super) enum ProcessLimit {
    /// `ulimit -v`
    AddressSpace,
    /// `ulimit -d`
    Data,
}

/// The soft limit in bytes, if one is set.
#[cfg(target_os = "linux")]
pub(super) fn get_process_limit(limit: ProcessLimit) -> Option<u64> {
    let resource = match limit {
        ProcessLimit::AddressSpace => libc::RLIMIT_AS,
        ProcessLimit::Data => libc::RLIMIT_DATA,
    };
    let mut limits = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limits` is valid for writing an `rlimit64`.
    let status = unsafe { libc::getrlimit64(resource, &raw mut limits) };
    (status == 0 && limits.rlim_cur != u64::MAX).then_some(limits.rlim_cur)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn get_process_limit(_: ProcessLimit) -> Option<u64> {
    None
}

pub(super) fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` is thread-safe, and releases only memory that is not allocated.
    unsafe {
        libc::malloc_trim(0);
    }
}
