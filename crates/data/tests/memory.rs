//! Memory hints accept any argument and change no value.

use arboret_data::memory::{large_vec, prefetch};

#[test]
fn a_vector_holds_defaults_at_sizes_around_a_huge_page() {
    const HUGE_PAGE_WORDS: usize = (2 << 20) / size_of::<u64>();
    for len in [0, 1, HUGE_PAGE_WORDS - 1, HUGE_PAGE_WORDS, 2 * HUGE_PAGE_WORDS + 1] {
        let items = large_vec::<u64>(len);
        for address in [items.as_ptr(), items.as_ptr().wrapping_add(len + 4096), std::ptr::null()] {
            prefetch(address);
        }
        assert!(items == vec![0; len], "len = {len}");
    }
    assert_eq!(large_vec::<()>(3).len(), 3);
}
