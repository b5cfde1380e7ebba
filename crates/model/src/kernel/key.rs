//! Converts feature values to keys.
//!
//! | Value | Key |
//! |---|---|
//! | Number or ordinal code | An integer with the same order, or [`MISSING_KEY`] |
//! | Category `code` of at most [`MAX_MASK_CATEGORIES`] | Bit `code + 1` |
//! | Category `code` of more | The position of bit `code + 1` in a bitmap of 32-bit words: the word index in bits 32..64, and one set bit in bits 0..32 |
//! | Missing category | Bit 0 |
//! | Unknown category | [`UNKNOWN_KEY`] |

pub use arboret_data::to_sort_key as encode_number;
use arboret_data::{Kind, Levels};

/// The maximum cardinality for which a category set fits in a node. Bit 0 denotes a missing value,
/// and bit 63 stays clear so that these keys are less than [`KEY_LIMIT`].
pub const MAX_MASK_CATEGORIES: usize = 62;
/// The key of a missing number.
pub const MISSING_KEY: u64 = 0;
/// The key of a category that was absent from training. It is less than the key of every number,
/// and no known category has two bits set in the low word.
pub const UNKNOWN_KEY: u64 = 3;
/// Greater than every key. The largest key is that of +∞, `0xfff0 << 48`.
pub const KEY_LIMIT: u64 = 0xfff8 << 48;

/// The key of a value of any feature.
#[inline(always)]
pub fn encode_value(kind: &Kind, value: f64) -> u64 {
    match kind {
        Kind::Categorical(categories) => encode_category(value, categories.len()),
        Kind::Ordinal(_) if value == Levels::UNKNOWN => UNKNOWN_KEY,
        _ => encode_number(value),
    }
}

/// The key of a value of an unordered categorical feature.
#[inline(always)]
pub fn encode_category(value: f64, cardinality: usize) -> u64 {
    let encode_code = |code| match cardinality <= MAX_MASK_CATEGORIES {
        true => 2u64 << code,
        false => encode_pooled_category(code),
    };
    Levels::code_in(value, cardinality)
        .map_or_else(|| if value.is_nan() { 1 } else { UNKNOWN_KEY }, encode_code)
}

/// The key of a category of a feature whose cardinality exceeds [`MAX_MASK_CATEGORIES`].
#[inline(always)]
pub fn encode_pooled_category(code: u32) -> u64 {
    pack_halves((code + 1) / 32, 1 << ((code + 1) % 32))
}

/// The inverse of [`encode_category`]. It returns `u32::MAX` for a missing value.
#[inline(always)]
pub fn decode_category(key: u64, cardinality: usize) -> u32 {
    let word = if cardinality <= MAX_MASK_CATEGORIES { 0 } else { (key >> 32) as u32 };
    word.wrapping_mul(32).wrapping_add(key.trailing_zeros()).wrapping_sub(1)
}

/// The inverse of [`encode_number`].
pub fn decode_number(key: u64) -> f64 {
    f64::from_bits(key ^ ((!key as i64 >> 63) as u64 | 1 << 63))
}

#[inline(always)]
pub fn pack_halves(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}
