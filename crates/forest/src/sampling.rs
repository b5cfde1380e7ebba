use arboret_data::memory::{try_vec, try_with_capacity};
use arboret_data::{Dataset, Error as DataError, Labels, Random};
use arboret_disk::TableShape;
use arboret_tree::{Amount, ClassWeight};

use crate::alias_table::AliasTable;
use crate::{Error, ForestParams, Result, Sampling, Training};

/// The cap on the expected number of copies of a row in a sample. A capped row is out of bag for
/// e⁻³, or 5%, of the trees, so 99% of such rows have an out-of-bag prediction in 100 trees.
const MAX_RATE: f64 = 3.0;
/// 1 − e⁻³: the probability that a capped row is in a sample.
const CAPPED_IN_BAG_PROBABILITY: f64 = 0.950_212_931_632_136;
/// The sampling scheme that draws uniformly, and multiplies the counts by the weights.
const UNIFORM_SCHEME: u32 = 1;

/// Draws the sample of any tree of a forest. See [`Forest::create_sampler`](crate::Forest::create_sampler).
// A change to what it draws needs a new `Training::SCHEME`.
#[derive(Clone, Debug)]
pub struct Sampler {
    n_rows: usize,
    seed: u64,
    strata: Vec<Stratum>,
    /// Present if the rows are drawn by weight.
    copy_weights: Option<CopyWeights>,
}

/// A group of rows that is sampled separately. A row of weight zero is in none.
#[derive(Clone, Debug)]
struct Stratum {
    rows: RowList,
    method: DrawMethod,
}

#[derive(Clone, Debug)]
enum DrawMethod {
    All,
    Uniform { draw_count: usize },
    Weighted { table: AliasTable, draw_count: usize, capped_rows: Vec<u32> },
}

/// Row indices in ascending order.
#[derive(Clone, Debug)]
enum RowList {
    /// Every row of a table with this many.
    All(usize),
    Subset(Vec<u32>),
}

impl RowList {
    fn count_rows(&self) -> usize {
        match self {
            Self::All(count) => *count,
            Self::Subset(rows) => rows.len(),
        }
    }

    #[inline]
    fn get_row(&self, index: usize) -> usize {
        match self {
            Self::All(_) => index,
            Self::Subset(rows) => rows[index] as usize,
        }
    }

    fn list_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.count_rows()).map(|index| self.get_row(index))
    }
}

/// The weight of one copy of each row, in a sample that is drawn by weight.
///
/// In `draw_count` proportional draws, a row would occur `expected_count` times. It is drawn at
/// the rate `min(expected_count, MAX_RATE)`, which makes the number of draws smaller. A capped row
/// counts once however often it is drawn, with a weight whose expectation is `expected_count`.
/// Weighting each of its copies instead would add variance that lowers minority recall.
#[derive(Clone, Debug)]
pub(crate) struct CopyWeights {
    draw_count: usize,
    /// For each stratum, empty ones included, the weight of its rows.
    total_weights: Vec<f64>,
    /// For each stratum, the weight of a copy of a row that is not capped.
    scales: Vec<f64>,
}

impl CopyWeights {
    fn new(strata: &[RowList], get_weight: impl Fn(usize) -> f64, draw_count: usize) -> Self {
        /// Keeps the copy weights of a light stratum within the range of a valid weight.
        const MIN_SCALE: f64 = 1e-99;
        let sum_weights = |rows: &RowList| rows.list_rows().map(&get_weight).sum::<f64>();
        let total_weights = Vec::from_iter(strata.iter().map(sum_weights));
        let means = total_weights
            .iter()
            .zip(strata)
            .map(|(total, rows)| total / rows.count_rows().max(1) as f64);
        let max_mean = means.clone().fold(0.0, f64::max);
        // Strata have equal numbers of draws, so their relative mean weights go to the copies.
        let scales = means.map(|mean| (mean / max_mean).max(MIN_SCALE)).collect();
        Self { draw_count, total_weights, scales }
    }

    #[inline]
    fn compute_expected_count(&self, stratum: usize, weight: f64) -> f64 {
        weight / self.total_weights[stratum] * self.draw_count as f64
    }

    fn build_draw_method(
        &self,
        stratum: usize,
        rows: &RowList,
        get_weight: impl Fn(usize) -> f64,
    ) -> Result<DrawMethod> {
        let get_expected_count = |row| self.compute_expected_count(stratum, get_weight(row));
        let get_rate = |index| get_expected_count(rows.get_row(index)).min(MAX_RATE);
        let capped_rows = rows.list_rows().filter(|&row| get_expected_count(row) > MAX_RATE);
        Ok(DrawMethod::Weighted {
            table: AliasTable::new(rows.count_rows(), get_rate)?,
            draw_count: ((0..rows.count_rows()).map(get_rate).sum::<f64>().round() as usize).max(1),
            capped_rows: capped_rows.map(|row| row as u32).collect(),
        })
    }

    /// The function from a row to its copy weight. The arguments are those of the sampler.
    pub fn bind_labels<'a>(
        &'a self,
        params: &ForestParams,
        labels: &'a Labels,
    ) -> Result<impl Fn(usize) -> f64 + Sync + use<'a>> {
        let weights = params.tree.resolve_row_weights(labels)?;
        let codes = labels.target().codes().filter(|_| params.sampling == Sampling::Balanced);
        Ok(move |row: usize| {
            let (stratum, weight) =
                (codes.map_or(0, |codes| codes[row] as usize), weights.get(row));
            match self.compute_expected_count(stratum, weight) {
                _ if weight == 0.0 => 1.0,
                count if count > MAX_RATE => {
                    self.scales[stratum] * (count / CAPPED_IN_BAG_PROBABILITY)
                }
                _ => self.scales[stratum],
            }
        })
    }
}

impl Sampler {
    /// A sampler that reproduces the draws of a [`Training::scheme`]. It reads the targets and the
    /// weights of `data`, and none of its features.
    ///
    /// # Errors
    ///
    /// If `scheme` is unknown, or a sampling parameter is out of range or does not suit `data`.
    pub fn new(params: &ForestParams, data: &Dataset<'_>, scheme: u32) -> Result<Self> {
        Self::from_labels(params, data.labels(), scheme)
    }

    /// As [`new`](Self::new), without the features.
    ///
    /// # Errors
    ///
    /// As `new`.
    pub fn from_labels(params: &ForestParams, labels: &Labels, scheme: u32) -> Result<Self> {
        if !(UNIFORM_SCHEME..=Training::SCHEME).contains(&scheme) {
            return Err(Error::UnknownScheme(scheme));
        }
        let mut balanced_codes = None;
        if params.sampling == Sampling::Balanced {
            let codes =
                labels.target().codes().ok_or(DataError::NeedsClasses("balanced sampling"))?;
            labels.schema().require_single_target("balanced sampling")?;
            balanced_codes = Some(codes);
        }
        let has_weights =
            labels.weights().is_some() || params.tree.class_weight != ClassWeight::Uniform;
        // Each row's own weight times the factor of its class in every target.
        let weights = has_weights.then(|| params.tree.resolve_row_weights(labels)).transpose()?;
        let get_weight = |row| weights.as_ref().map_or(1.0, |weights| weights.get(row));
        let row_lists = group_rows(labels, balanced_codes, |row| get_weight(row) > 0.0)?;
        let sizes = row_lists.iter().map(RowList::count_rows).filter(|&size| size > 0);
        let stratum_count = sizes.clone().count();
        let mut total = sizes.min().ok_or(DataError::ZeroWeights)? * stratum_count;
        let is_drawn = params.sampling != Sampling::All;
        if let Some(amount) = params.max_samples {
            DataError::require(is_drawn, "max_samples", amount, "unset when every row is used")?;
            total = resolve_sample_size(amount, total, labels.n_rows())?;
        }
        let draw_count = total.div_ceil(stratum_count);
        let has_unequal_weights = |rows: &RowList| {
            rows.list_rows().any(|row| get_weight(row) != get_weight(rows.get_row(0)))
        };
        let is_weighted = has_weights
            && is_drawn
            && scheme != UNIFORM_SCHEME
            && row_lists.iter().any(has_unequal_weights);
        let copy_weights =
            is_weighted.then(|| CopyWeights::new(&row_lists, get_weight, draw_count));
        let mut strata = Vec::new();
        for (stratum, rows) in row_lists.into_iter().enumerate() {
            let method = match &copy_weights {
                _ if rows.count_rows() == 0 => continue,
                Some(copy_weights) => copy_weights.build_draw_method(stratum, &rows, get_weight)?,
                None if is_drawn => DrawMethod::Uniform { draw_count },
                None => DrawMethod::All,
            };
            strata.push(Stratum { rows, method });
        }
        Ok(Self { n_rows: labels.n_rows(), seed: params.tree.seed, strata, copy_weights })
    }

    /// The maximum memory of the sampler of a table of this `shape`.
    pub(crate) fn estimate_bytes(params: &ForestParams, shape: &TableShape) -> usize {
        let has_weights = shape.has_weights || params.tree.class_weight != ClassWeight::Uniform;
        let has_row_list = has_weights || params.sampling == Sampling::Balanced;
        let has_table = has_weights && params.sampling != Sampling::All;
        shape.row_count
            * (size_of::<u32>() * usize::from(has_row_list)
                + AliasTable::BYTES_PER_INDEX * usize::from(has_table))
    }

    /// `None` if the counts multiply the row and class weights.
    pub(crate) fn copy_weights(&self) -> Option<&CopyWeights> {
        self.copy_weights.as_ref()
    }

    /// The [copy weight](Self::copy_weights) of each row. The arguments are those of the sampler.
    pub(crate) fn list_copy_weights(
        &self,
        params: &ForestParams,
        labels: &Labels,
    ) -> Result<Option<Vec<f64>>> {
        let Some(copy_weights) = &self.copy_weights else { return Ok(None) };
        Ok(Some((0..self.n_rows).map(copy_weights.bind_labels(params, labels)?).collect()))
    }

    /// The number of copies of each row in the sample of the tree with this
    /// [index](crate::Forest::tree_indices).
    pub fn draw_counts(&self, tree_index: usize) -> Vec<u32> {
        self.draw(tree_index).0
    }

    /// The [counts](Self::draw_counts) of a tree index, and the seed of that tree.
    pub fn draw(&self, tree: usize) -> (Vec<u32>, u64) {
        self.fill_counts(tree, vec![0; self.n_rows])
    }

    /// As [`draw`](Self::draw), with an error if the counts cannot be allocated.
    pub(crate) fn try_draw(&self, tree_index: usize) -> Result<(Vec<u32>, u64)> {
        Ok(self.fill_counts(tree_index, try_vec(self.n_rows, 0, "the sample of a tree")?))
    }

    /// `counts` has a zero for each row.
    fn fill_counts(&self, tree_index: usize, mut counts: Vec<u32>) -> (Vec<u32>, u64) {
        let seed = self.visit_draws(tree_index, |row| counts[row] += 1);
        self.list_capped_rows().for_each(|row| counts[row] = counts[row].min(1));
        (counts, seed)
    }

    /// The sum of the [counts](Self::draw_counts) of a tree index.
    pub(crate) fn count_draws(&self, tree_index: usize) -> u64 {
        // A capped row counts once, so its further draws are excluded.
        let mut is_capped = vec![0_u64; self.n_rows.div_ceil(64)];
        for row in self.list_capped_rows() {
            is_capped[row / 64] |= 1 << (row % 64);
        }
        let (mut is_excluded, mut count) = (vec![0_u64; is_capped.len()], 0);
        self.visit_draws(tree_index, |row| {
            let (word, bit) = (row / 64, 1 << (row % 64));
            count += u64::from(is_excluded[word] & bit == 0);
            is_excluded[word] |= is_capped[word] & bit;
        });
        count
    }

    fn list_capped_rows(&self) -> impl Iterator<Item = usize> {
        let lists = self.strata.iter().flat_map(|stratum| match &stratum.method {
            DrawMethod::Weighted { capped_rows, .. } => &capped_rows[..],
            DrawMethod::All | DrawMethod::Uniform { .. } => &[],
        });
        lists.map(|&row| row as usize)
    }

    /// A bitset of the rows that are not in the sample of a tree index. Its padding bits are set.
    pub(crate) fn draw_oob_bitset(&self, tree_index: usize) -> Vec<u64> {
        let mut bitset = vec![u64::MAX; self.n_rows.div_ceil(64)];
        self.visit_draws(tree_index, |row| bitset[row / 64] &= !(1 << (row % 64)));
        bitset
    }

    /// Calls `visit` with the row of each draw, and returns the seed of the tree.
    #[inline]
    fn visit_draws(&self, tree_index: usize, mut visit: impl FnMut(usize)) -> u64 {
        let mut random = Random::new(Random::derive(self.seed, tree_index as u64));
        for Stratum { rows, method } in &self.strata {
            match (method, rows) {
                (DrawMethod::All, _) => rows.list_rows().for_each(&mut visit),
                (&DrawMethod::Uniform { draw_count }, &RowList::All(count)) => {
                    (0..draw_count).for_each(|_| visit(random.below(count)));
                }
                (&DrawMethod::Uniform { draw_count }, RowList::Subset(rows)) => {
                    (0..draw_count).for_each(|_| visit(rows[random.below(rows.len())] as usize));
                }
                (DrawMethod::Weighted { table, draw_count, .. }, _) => {
                    (0..*draw_count)
                        .for_each(|_| visit(rows.get_row(table.draw_index(&mut random))));
                }
            }
        }
        random.bits()
    }
}

/// The rows that pass `is_active`, in one list for each class if `codes` is given.
fn group_rows(
    labels: &Labels,
    codes: Option<&[u32]>,
    is_active: impl Fn(usize) -> bool,
) -> Result<Vec<RowList>> {
    let get_stratum = |row: usize| codes.map_or(0, |codes| codes[row] as usize);
    let rows = (0..labels.n_rows()).filter(|&row| is_active(row));
    if codes.is_none() && rows.clone().count() == labels.n_rows() {
        return Ok(vec![RowList::All(labels.n_rows())]);
    }
    let mut sizes = vec![0; codes.map_or(1, |_| labels.schema().n_outputs())];
    rows.clone().for_each(|row| sizes[get_stratum(row)] += 1);
    let lists = sizes.into_iter().map(|size| try_with_capacity(size, "the rows to sample"));
    let mut lists = lists.collect::<Result<Vec<Vec<u32>>, _>>()?;
    rows.for_each(|row| lists[get_stratum(row)].push(row as u32));
    Ok(lists.into_iter().map(RowList::Subset).collect())
}

/// The number of draws for `max_samples`. A fraction is relative to `default_size`.
fn resolve_sample_size(
    max_samples: Amount,
    default_size: usize,
    row_count: usize,
) -> Result<usize> {
    let (size, value) = match max_samples {
        Amount::Count(count) => (count, count.to_string()),
        // The cast converts NaN and negative numbers to 0, and saturates.
        Amount::Share(fraction) => {
            ((fraction * default_size as f64).ceil() as usize, format!("{fraction:?}"))
        }
    };
    let limit = row_count.saturating_mul(ForestParams::MAX_SAMPLE_RATIO).min(u32::MAX as usize);
    let expected = format_args!("a count or a fraction that gives from 1 to {limit} draws");
    DataError::require((1..=limit).contains(&size), "max_samples", value, expected)?;
    Ok(size)
}
