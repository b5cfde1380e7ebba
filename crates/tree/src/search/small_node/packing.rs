//! Packs the sums of several channels into one word, so that one addition updates them all.
//!
//! A field of weights has as many bits as the node's total weight, so no sum carries into the next
//! field. For example, three classes with a total weight of 40 take 6 bits each, and a row of class
//! 2 and weight 3 has the amount `3 << 12`.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i64x8, u32x8, u64x8};

use super::MAX_ROWS;
use crate::objective::{ChannelLayout, PrefixSums, Scorer, Targets};
use crate::simd::buffer::{Buffer, load, store};
use crate::simd::lanes::{LANES, to_float, widen};

/// The sections of [`WordLayout::amounts`] after the first: unpacked values, and ones.
const VALUES_START: usize = MAX_ROWS;
const ONES_START: usize = 2 * MAX_ROWS;

/// The rows that add to one word. Rows are sorted by class, so those of a word are contiguous.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub rows_start: usize,
    pub rows_end: usize,
    /// The index of the amount of row `rows_start` in [`WordLayout::amounts`].
    pub amounts_start: usize,
}

/// A channel's sum is `word >> shift & mask`.
#[derive(Clone, Copy, Default)]
struct BitField {
    word: usize,
    shift: u32,
    mask: u64,
}

#[derive(Default)]
pub struct WordLayout {
    pub words: Vec<Word>,
    /// One per channel.
    fields: Vec<BitField>,
    pub amounts: Buffer<i64>,
    /// Whether each word's sums fit in its low half.
    pub fits_in_32_bits: bool,
}

impl WordLayout {
    #[inline(always)]
    pub fn prepare_node<S: Simd>(&mut self, simd: S, scorer: &Scorer) {
        let targets = &scorer.targets;
        let weight_bits = 64 - targets.total_weight.leading_zeros();
        self.amounts.ensure_capacity(3 * MAX_ROWS);
        self.words.clear();
        self.fields.clear();
        match targets.layout {
            ChannelLayout::ClassWeights => self.pack_classes(simd, targets, weight_bits),
            ChannelLayout::WeightAndValue => self.pack_weight_and_value(simd, targets, weight_bits),
        }
        if scorer.totals.counts_rows() {
            self.amounts[ONES_START..ONES_START + targets.len].fill(1);
            self.fields.push(BitField { word: self.words.len(), shift: 0, mask: u32::MAX.into() });
            self.words.push(Word {
                rows_start: 0,
                rows_end: targets.len,
                amounts_start: ONES_START,
            });
        }
    }

    /// Fills each word with as many consecutive classes as fit.
    #[inline(always)]
    fn pack_classes<S: Simd>(&mut self, simd: S, targets: &Targets, weight_bits: u32) {
        self.fits_in_32_bits = targets.channel_count as u32 * weight_bits <= 32;
        let (mut word, mut shift) = (Word::default(), 0);
        for &end in &targets.channel_ends[..targets.channel_count] {
            if shift + weight_bits > 64 {
                self.words.push(word);
                let start = word.rows_end;
                (word, shift) =
                    (Word { rows_start: start, rows_end: start, amounts_start: start }, 0);
            }
            self.fields.push(BitField {
                word: self.words.len(),
                shift,
                mask: (1 << weight_bits) - 1,
            });
            (word.rows_end, shift) = (end as usize, shift + weight_bits);
        }
        self.words.push(word);
        let amounts = &mut *self.amounts;
        if self.words.len() == 1 {
            for start in (0..targets.len).step_by(LANES) {
                // The mask keeps the shifts of stale padding lanes in range.
                let shifts =
                    widen((load::<S, u32x8<S>>(simd, &targets.channels, start) * weight_bits) & 63);
                store(load::<S, i64x8<S>>(simd, &targets.weights, start) << shifts, amounts, start);
            }
        } else {
            let rows = targets.weights[..targets.len].iter().zip(&*targets.channels);
            for (amount, (weight, &channel)) in amounts.iter_mut().zip(rows) {
                *amount = weight << self.fields[channel as usize].shift;
            }
        }
    }

    /// Puts the value above the weight in one word if the weight has at most 24 bits, for which
    /// [`Targets`] scales the values to fit. Otherwise each has its own word.
    #[inline(always)]
    fn pack_weight_and_value<S: Simd>(&mut self, simd: S, targets: &Targets, weight_bits: u32) {
        self.fits_in_32_bits = false;
        let (has_one_word, amounts) = (weight_bits <= 24, &mut *self.amounts);
        for start in (0..targets.len).step_by(LANES) {
            let weight: i64x8<S> = load(simd, &targets.weights, start);
            let value: i64x8<S> = load(simd, &targets.values, start);
            store(
                if has_one_word { weight + (value << weight_bits) } else { weight },
                amounts,
                start,
            );
            store(value, amounts, VALUES_START + start);
        }
        let first_word = Word { rows_start: 0, rows_end: targets.len, amounts_start: 0 };
        self.words.push(first_word);
        self.words
            .extend((!has_one_word).then_some(Word { amounts_start: VALUES_START, ..first_word }));
        let value_shift = if has_one_word { weight_bits } else { 0 };
        self.fields.extend([
            BitField { word: 0, shift: 0, mask: (1 << weight_bits) - 1 },
            BitField { word: self.words.len() - 1, shift: value_shift, mask: u64::MAX },
        ]);
    }

    /// A view that unpacks `word_sums[word * word_stride + candidate]`.
    #[inline(always)]
    pub fn view_sums<'a, S: Simd>(
        &'a self,
        simd: S,
        word_sums: &'a [i64],
        word_stride: usize,
    ) -> PackedSums<'a, S> {
        PackedSums { simd, fields: &self.fields, word_sums, word_stride }
    }
}

#[derive(Clone, Copy)]
pub struct PackedSums<'a, S> {
    simd: S,
    fields: &'a [BitField],
    word_sums: &'a [i64],
    word_stride: usize,
}

impl<S: Simd> PrefixSums<S> for PackedSums<'_, S> {
    #[inline(always)]
    fn select_channel(self, channel: usize) -> Self {
        Self { fields: &self.fields[channel..=channel], ..self }
    }

    #[inline(always)]
    fn load_sums(self, channel: usize, index: usize) -> f64x8<S> {
        let BitField { word, shift, mask } = self.fields[channel];
        let sums: i64x8<S> = load(self.simd, self.word_sums, word * self.word_stride + index);
        to_float((sums.bitcast::<u64x8<S>>() >> shift & mask).bitcast())
    }
}
