/// An integer with the order of `value`. NaN maps to 0, below every number; −0 and 0 are equal.
///
/// ```
/// use arboret_data::to_sort_key;
///
/// assert!([f64::NAN, f64::NEG_INFINITY, -1.5, 0.0, 2.0].map(to_sort_key).is_sorted());
/// ```
#[inline(always)]
pub fn to_sort_key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    // Flip every bit of a negative number, and only the sign bit of a positive one.
    let key = bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
    if value.is_nan() { 0 } else { key }
}
