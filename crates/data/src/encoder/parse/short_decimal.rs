//! Parses unsigned decimals of up to 16 bytes as one 128-bit word, with no branch on their length.
//!
//! A general parser loops over the digits, and mispredicts wherever their number varies.

/// The maximum length of a decimal, its mark included.
pub const WINDOW_BYTES: usize = 16;

const POWERS_OF_TEN: [f64; WINDOW_BYTES] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// For each length, a mask of the last bytes of a window.
static SUFFIX_MASKS: [u128; WINDOW_BYTES + 1] = {
    let (mut masks, mut length) = ([0; WINDOW_BYTES + 1], 1);
    while length <= WINDOW_BYTES {
        masks[length] = u128::MAX << (8 * (WINDOW_BYTES - length));
        length += 1;
    }
    masks
};

const fn repeat_byte(byte: u8) -> u128 {
    u128::from_le_bytes([byte; WINDOW_BYTES])
}

/// The last `length` bytes of `window` as a number, if they are digits with at most one `mark`.
///
/// The result is correctly rounded: with a mark there are at most 15 digits, so both operands of
/// the division are exact, and without one the divisor is 1.
#[inline(always)]
pub fn parse_short_decimal(window: &[u8; WINDOW_BYTES], length: usize, mark: u8) -> Option<f64> {
    // Each digit becomes its value, and each byte before the number a leading zero.
    let bytes = (u128::from_le_bytes(*window) ^ repeat_byte(b'0')) & SUFFIX_MASKS.get(length)?;
    let non_digits = (bytes.wrapping_add(repeat_byte(0x80 - 10)) | bytes) & repeat_byte(0x80);
    let digits = if non_digits == 0 {
        (length > 0).then_some((bytes, 0))
    } else {
        let mark_index = non_digits.trailing_zeros() as usize / 8;
        let fraction_length = WINDOW_BYTES - 1 - mark_index;
        // The bits above the lowest one of `non_digits`.
        let fraction_mask = !(non_digits ^ (non_digits - 1));
        let is_valid = window[mark_index] == mark && non_digits & fraction_mask == 0 && length > 1;
        is_valid.then_some((bytes & fraction_mask | bytes << 8 & !fraction_mask, fraction_length))
    };
    let (digits, fraction_length) = digits?;
    let integer =
        combine_digits(digits as u64) * 100_000_000 + combine_digits((digits >> 64) as u64);
    Some(integer.cast_signed() as f64 / POWERS_OF_TEN[fraction_length])
}

/// The integer whose eight decimal digits are the bytes of `digits`, from the lowest byte.
#[inline(always)]
fn combine_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let quadruples = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    quadruples.wrapping_mul(10_000 << 32 | 1) >> 32
}
