use arboret_data::memory::prefetch;

/// Sorts by the high 32 bits. `scratch` has the same length as `items`.
pub(super) fn sort_by_high_half(items: &mut Vec<u64>, scratch: &mut Vec<u64>) {
    match items.len() {
        0..100 => items.sort_unstable(),
        100..4_000 => radix_sort::<256, 4>(items, scratch),
        _ => radix_sort::<2048, 3>(items, scratch),
    }
}

fn radix_sort<const BASE: usize, const PASSES: usize>(
    items: &mut Vec<u64>,
    scratch: &mut Vec<u64>,
) {
    let get_digit =
        |item: u64, pass: usize| (item >> (32 + BASE.ilog2() as usize * pass)) as usize % BASE;
    let mut starts = [[0u32; BASE]; PASSES];
    for &item in &*items {
        (0..PASSES).for_each(|pass| starts[pass][get_digit(item, pass)] += 1);
    }
    for (pass, starts) in starts.iter_mut().enumerate() {
        if starts[get_digit(items[0], pass)] as usize == items.len() {
            continue;
        }
        starts.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
        for &item in &*items {
            let start = &mut starts[get_digit(item, pass)];
            scratch[*start as usize] = item;
            *start += 1;
            // The few items that are sorted in a small base fit in the cache.
            if BASE > 256 {
                prefetch(scratch.as_ptr().wrapping_add(*start as usize + 8));
            }
        }
        std::mem::swap(items, scratch);
    }
}
