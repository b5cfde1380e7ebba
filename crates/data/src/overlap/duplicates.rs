use std::fmt;

use foldhash::HashMap;

use super::hashing::RowHasher;
use super::sample::{RowGroup, RowSample};
use super::source::FeatureSource;
use crate::{Dataset, Labels, Rows};

/// Duplicate rows that inflate out-of-bag and cross-validated scores, as a row is then scored by
/// trees that were trained on its copy. It displays as a message for users.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DuplicateRows {
    /// The fraction of the rows that are identical to another row.
    pub fraction: f64,
    /// Whether the fraction is estimated from a sample of about 2,048 distinct rows.
    pub is_estimate: bool,
}

impl DuplicateRows {
    /// The duplicates in `data`, unless they are few, or are explained by features with few values.
    pub fn find_in(data: &Dataset<'_>) -> Option<Self> {
        let Ok(duplicates) = Self::find_in_source(data.labels(), data.features());
        duplicates
    }

    /// As [`find_in`](Self::find_in), for features that are read block by block.
    ///
    /// # Errors
    ///
    /// If `source` cannot be read.
    ///
    /// # Panics
    ///
    /// May panic if `source` does not have the rows and the features of `labels`.
    pub fn find_in_source<S: FeatureSource>(
        labels: &Labels,
        source: &S,
    ) -> Result<Option<Self>, S::Error> {
        Self::find_with_hasher(&RowHasher::new(labels), source)
    }

    fn find_with_hasher<S: FeatureSource>(
        hasher: &RowHasher<'_>,
        source: &S,
    ) -> Result<Option<Self>, S::Error> {
        let sample = RowSample::new(hasher, source)?;
        let is_estimate = sample.count_rows() < hasher.active_row_count;
        let excess = ExcessDuplicates::find_in(hasher, source, &sample)?;
        Ok(excess.map(|excess| Self { fraction: excess.fraction, is_estimate }))
    }
}

/// The analysis of a sample with more duplicates than chance explains. Fractions are of its rows.
struct ExcessDuplicates {
    /// The fraction that has a duplicate.
    fraction: f64,
    /// The fraction that would have a duplicate if the columns were independent.
    chance_fraction: f64,
    /// For each group, whether a duplicate by chance has a negligible probability.
    is_improbable: Vec<bool>,
}

/// Duplicates that are not improbable are reported from this excess over chance, as correlated
/// features add to chance.
const MIN_EXCESS_FRACTION: f64 = 0.5;

impl ExcessDuplicates {
    /// Analyses a `sample` of the rows of `source`.
    fn find_in<S: FeatureSource>(
        hasher: &RowHasher<'_>,
        source: &S,
        sample: &RowSample,
    ) -> Result<Option<Self>, S::Error> {
        /// Duplicates with a negligible probability are reported from this fraction of the rows.
        const MIN_IMPROBABLE_FRACTION: f64 = 0.1;
        const MAX_IMPROBABLE_PROBABILITY: f64 = 1e-4;
        /// A few distinct rows that each recur often are the whole domain of the features.
        const MAX_DOMAIN_SIZE: usize = 100;
        const MIN_DOMAIN_MULTIPLICITY: usize = 10;

        let (groups, sampled_rows) = (&sample.groups, sample.count_rows());
        let fraction = sample.count_duplicated_rows() as f64 / sampled_rows as f64;
        let is_small_domain = groups.len() <= MAX_DOMAIN_SIZE
            && sampled_rows >= MIN_DOMAIN_MULTIPLICITY * groups.len();
        if fraction < MIN_IMPROBABLE_FRACTION || is_small_domain {
            return Ok(None);
        }
        let features =
            source.copy_rows(&Vec::from_iter(groups.iter().map(|group| group.first_row)))?;
        let (mut improbable_fraction, mut chance_fraction) = (0.0, 0.0);
        let mut is_improbable = vec![false; groups.len()];
        for (index, probability) in
            estimate_probabilities(hasher, groups, &features).into_iter().enumerate()
        {
            let duplicate_probability = -(-probability * hasher.active_row_count as f64).exp_m1();
            let group_fraction = groups[index].row_count as f64 / sampled_rows as f64;
            chance_fraction += group_fraction * duplicate_probability;
            is_improbable[index] = duplicate_probability <= MAX_IMPROBABLE_PROBABILITY;
            if groups[index].row_count > 1 && is_improbable[index] {
                improbable_fraction += group_fraction;
            }
        }
        let is_reported = improbable_fraction >= MIN_IMPROBABLE_FRACTION
            || fraction - chance_fraction >= MIN_EXCESS_FRACTION;
        Ok(is_reported.then_some(Self { fraction, chance_fraction, is_improbable }))
    }
}

/// The number of rows in a `sample` of `source` that have a duplicate by chance, not by copying.
pub(super) fn count_chance_duplicates<S: FeatureSource>(
    hasher: &RowHasher<'_>,
    source: &S,
    sample: &RowSample,
) -> Result<usize, S::Error> {
    /// The analysis runs in every fit, so that of a wide table reads only this many cells.
    const MAX_CELLS: usize = 16 << 10;
    const MIN_GROUPS: usize = 128;
    let duplicated_count = sample.count_duplicated_rows();
    let group_count = (MAX_CELLS / hasher.count_features()).max(MIN_GROUPS);
    if group_count >= sample.groups.len() {
        let Some(excess) = ExcessDuplicates::find_in(hasher, source, sample)? else {
            return Ok(duplicated_count);
        };
        // Rows that are equal only at the reduced precision of `hasher` are not copies.
        let copies = DuplicateRows::find_with_hasher(&hasher.to_single_precision(), source)?;
        return Ok(copies.map_or(duplicated_count, |_| exclude_copies(hasher, sample, excess)));
    }
    // The groups are sorted by hash, so a prefix is a random subsample.
    let subsample = RowSample { groups: sample.groups[..group_count].to_vec(), ..*sample };
    Ok(ExcessDuplicates::find_in(hasher, source, &subsample)?.map_or(duplicated_count, |excess| {
        exclude_copies(hasher, &subsample, excess) * duplicated_count
            / subsample.count_duplicated_rows()
    }))
}

/// As [`count_chance_duplicates`], for a `sample` that has an `excess`.
fn exclude_copies(hasher: &RowHasher<'_>, sample: &RowSample, excess: ExcessDuplicates) -> usize {
    // A table that is repeated as a whole has the chance duplicates of one repetition.
    let multiplicities = sample.groups.iter().map(|group| group.row_count);
    let min_multiplicity = multiplicities.clone().min().unwrap_or(1);
    let is_repeated = min_multiplicity > 1
        && multiplicities.clone().all(|count| count.is_multiple_of(min_multiplicity));
    let repetition_count = if is_repeated { min_multiplicity } else { 1 };
    // With one feature, distinct rows have distinct values, so every duplicate seems improbable.
    let has_probabilities = hasher.count_features() > 1;
    if has_probabilities
        && !is_repeated
        && excess.fraction - excess.chance_fraction >= MIN_EXCESS_FRACTION
    {
        return (excess.chance_fraction * sample.count_rows() as f64).round() as usize;
    }
    (multiplicities.zip(excess.is_improbable))
        .filter(|&(count, is_improbable)| {
            count > repetition_count && !(has_probabilities && is_improbable)
        })
        .map(|(count, _)| count)
        .sum()
}

/// The probability of drawing each group's row if the columns were independent: the product of the
/// frequencies of its values among the other groups. A class target is omitted, as features predict it.
/// `features` has one row for each group.
fn estimate_probabilities(
    hasher: &RowHasher<'_>,
    groups: &[RowGroup],
    features: &Rows<'_>,
) -> Vec<f64> {
    let mut probabilities = vec![1.0; groups.len()];
    let other_group_count = (groups.len() - 1).max(1) as f64;
    // A factor of every probability.
    let mut common_factor = 1.0;
    // `words` lists the groups whose word is not 0.
    let mut multiply_frequencies = |words: &[(usize, u64)]| {
        let zero_count = groups.len() - words.len();
        let mut counts = HashMap::from_iter([(0, zero_count)]);
        words.iter().for_each(|&(_, word)| *counts.entry(word).or_default() += 1);
        // The Good–Turing estimate of the count of a value that no other group has.
        let count_values = |count| counts.values().filter(|&&other| other == count).count() as f64;
        let unseen_count = (2.0 * count_values(2) / count_values(1).max(1.0)).min(1.0);
        let get_frequency =
            |word| (counts[&word] as f64 - 1.0).max(unseen_count) / other_group_count;
        // If most words are 0, only the others are visited.
        if zero_count > words.len().max(1) {
            common_factor *= get_frequency(0);
            for &(index, word) in words {
                probabilities[index] *= get_frequency(word) / get_frequency(0);
            }
            return;
        }
        let mut all_words = vec![0; groups.len()];
        words.iter().for_each(|&(index, word)| all_words[index] = word);
        for (probability, word) in probabilities.iter_mut().zip(all_words) {
            *probability *= get_frequency(word);
        }
    };
    hasher.visit_columns(features, &mut multiply_frequencies);
    if hasher.is_regression() {
        let words = groups.iter().map(|group| hasher.encode_target(group.first_row)).enumerate();
        multiply_frequencies(&Vec::from_iter(words.filter(|&(_, word)| word != 0)));
    }
    probabilities.iter().map(|probability| probability * common_factor).collect()
}

impl fmt::Display for DuplicateRows {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}{:.0}% of the training rows have a duplicate, so out-of-bag and cross-validated \
             scores overstate the score on unseen rows; remove the duplicates, or replace them \
             with row weights",
            if self.is_estimate { "about " } else { "" },
            100.0 * self.fraction,
        )
    }
}
