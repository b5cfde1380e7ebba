//! Scatter-add, which accumulates histograms and the sums of categories.
//!
//! Consecutive updates of one entry form a store-to-load dependency. Where there are few entries,
//! callers send consecutive rows to separate *replicas* of the array, and merge those afterwards.

/// `sums[indices[row]] += amounts[row]`, for each of `selected_rows` or else for every row.
#[inline(always)]
pub fn scatter_add<I: Copy + Into<u64>>(
    sums: &mut [i64],
    indices: &[I],
    amounts: &[i64],
    selected_rows: Option<&[u32]>,
) {
    let amounts = &amounts[..indices.len()];
    let mut add_amount = |index: I, amount| sums[index.into() as usize] += amount;
    if let Some(rows) = selected_rows {
        return rows
            .iter()
            .for_each(|&row| add_amount(indices[row as usize], amounts[row as usize]));
    }
    let (index_chunks, index_tail) = indices.as_chunks::<4>();
    let (amount_chunks, amount_tail) = amounts.as_chunks::<4>();
    for (indices, amounts) in index_chunks.iter().zip(amount_chunks) {
        (0..4).for_each(|offset| add_amount(indices[offset], amounts[offset]));
    }
    index_tail.iter().zip(amount_tail).for_each(|(&index, &amount)| add_amount(index, amount));
}

/// Adds every later replica of `len` sums to the first, zeroes them, and returns the first.
#[inline(always)]
pub fn merge_replicas(replicas: &mut [i64], len: usize) -> &mut [i64] {
    let (first, others) = replicas.split_at_mut(len);
    for replica in others.chunks_exact_mut(len) {
        first.iter_mut().zip(replica).for_each(|(sum, term)| *sum += std::mem::take(term));
    }
    first
}
