//! Sorts rows by class, which is their order in every node.

/// A stable counting sort of `items`, whose classes are `codes`, into `output`. Returns the index in
/// `output` after the last item of each class.
pub fn sort_by_class<T>(
    codes: &[u32],
    class_count: usize,
    items: impl Iterator<Item = T>,
    output: &mut [T],
) -> Vec<usize> {
    let mut offsets = find_class_starts(codes, class_count);
    for (&class, item) in codes.iter().zip(items) {
        output[offsets[class as usize]] = item;
        offsets[class as usize] += 1;
    }
    offsets
}

/// For each class, the number of `codes` of lower classes.
pub fn find_class_starts(codes: &[u32], class_count: usize) -> Vec<usize> {
    let mut starts = vec![0; class_count];
    codes.iter().for_each(|&class| starts[class as usize] += 1);
    starts.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
    starts
}
