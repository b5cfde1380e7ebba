//! Ends the process with a message and exit code 1 when an allocation fails, instead of aborting.
//!
//! The library checks its large allocations and names them; this covers all others.
#![allow(unsafe_code, reason = "`GlobalAlloc` is an unsafe trait, and the error hook is unstable")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

pub struct ExitingAllocator;

// SAFETY: each method passes its arguments to `System`, and returns its result or does not return.
// None unwinds.
unsafe impl GlobalAlloc for ExitingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller meets the requirements of the same method.
        exit_if_null(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        exit_if_null(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`; `pointer` came from `System`.
        exit_if_null(unsafe { System.realloc(pointer, layout, new_size) }, new_size)
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as in `realloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[inline(always)]
fn exit_if_null(pointer: *mut u8, byte_count: usize) -> *mut u8 {
    if pointer.is_null() { exit_out_of_memory(byte_count) } else { pointer }
}

/// It allocates nothing: standard error is not buffered.
#[cold]
fn exit_out_of_memory(byte_count: usize) -> ! {
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    if IS_EXITING.swap(true, Relaxed) {
        // Another thread is printing the message, and will exit first.
        std::thread::sleep(Duration::from_secs(1));
    } else {
        let _ = writeln!(
            std::io::stderr(),
            "error: out of memory: cannot allocate {byte_count} more bytes; use fewer rows, fewer \
             --threads or a smaller model, or give the process more memory"
        );
    }
    std::process::exit(1)
}
