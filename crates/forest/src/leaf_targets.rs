//! The distribution of the sampled targets in each leaf of a quantile forest.
//!
//! A target is stored as its *rank*: its index among the sorted distinct targets of the forest. A
//! leaf whose only target is its mean is *constant*, as most leaves of a fully grown tree are. Every
//! other leaf has a list of *entries*: its ranks, each with the total weight of its sampled rows.

use arboret_data::memory::prefetch;
use arboret_data::{Dataset, Error as DataError};
use arboret_model::{BatchPredictor, Ensemble, Tree};
use rayon::prelude::*;

use crate::leaves::LeafGroups;
use crate::sampling::Sampler;
use crate::sparse_sums::SparseSums;
use crate::{ForestParams, Result};

/// Set in a leaf's code if the other bits are the start of a list. Otherwise the code is a rank.
const LIST_FLAG: u32 = 1 << 31;
const CACHE_LINE_BYTES: usize = 64;

/// The targets in the leaves of all the trees of a forest.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LeafTargets {
    /// Finite and strictly ascending, with at most [`Self::MAX_VALUES`] elements.
    pub values: Vec<f64>,
    /// One for each tree.
    pub trees: Vec<TreeTargets>,
}

/// The targets in the leaves of one tree.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TreeTargets {
    /// The code of each node; 0 for an internal node.
    codes: Vec<u32>,
    /// The lists, one after another, with at most [`LeafTargets::MAX_VALUES`] entries in total.
    entries: Vec<Entry>,
}

/// One distinct target of a leaf.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry {
    pub rank: u32,
    /// The length of its list. Storing it here saves prediction a dependent cache miss.
    list_length: u32,
    pub weight: f64,
}

impl TreeTargets {
    /// Every leaf must then be set.
    pub fn new(node_count: usize) -> Self {
        Self { codes: vec![0; node_count], entries: Vec::new() }
    }

    pub fn set_constant(&mut self, leaf: usize, rank: u32) {
        self.codes[leaf] = rank;
    }

    /// `entries` has one or more ascending ranks, with positive weights.
    pub fn set_entries(&mut self, leaf: usize, entries: &[(u32, f64)]) {
        self.codes[leaf] = LIST_FLAG | self.entries.len() as u32;
        let list_length = entries.len() as u32;
        self.entries.extend(entries.iter().map(|&(rank, weight)| Entry {
            rank,
            list_length,
            weight,
        }));
    }

    /// For each leaf, the code that [`add_fractions`](Self::add_fractions) takes.
    #[inline]
    pub fn get_codes(&self) -> &[u32] {
        &self.codes
    }

    /// Adds each target's fraction of the weight of the leaf with this `code` to the sum at its rank.
    #[inline]
    pub fn add_fractions(&self, code: u32, sums: &mut SparseSums) {
        let Some(entries) = self.get_list(code) else { return sums.add_all([(code, 1.0)]) };
        let scale = entries.iter().map(|entry| entry.weight).sum::<f64>().recip();
        sums.add_all(entries.iter().map(|entry| (entry.rank, entry.weight * scale)));
    }

    /// Prefetches the first two cache lines of the list of any `code`, if it has a list.
    #[inline]
    pub fn prefetch_list(&self, code: u32) {
        if let Some(start) = decode_list_start(code) {
            prefetch(self.entries.as_ptr().wrapping_add(start));
            prefetch(self.entries.as_ptr().wrapping_add(start).wrapping_byte_add(CACHE_LINE_BYTES));
        }
    }

    /// Prefetches all the codes, if `lookup_count` random lookups would read most of them.
    pub fn prefetch_codes(&self, lookup_count: usize) {
        let lines = self.codes.chunks(CACHE_LINE_BYTES / size_of::<u32>());
        if lines.len() <= lookup_count {
            lines.for_each(|line| prefetch(line.as_ptr()));
        }
    }

    /// Each leaf that is not constant, with its entries.
    #[cfg(feature = "serde")]
    pub fn list_entries(&self) -> impl Iterator<Item = (usize, &[Entry])> {
        let codes = self.codes.iter().enumerate();
        codes.filter_map(|(leaf, &code)| Some((leaf, self.get_list(code)?)))
    }

    #[inline]
    fn get_list(&self, code: u32) -> Option<&[Entry]> {
        let entries = &self.entries[decode_list_start(code)?..];
        Some(&entries[..entries[0].list_length as usize])
    }

    /// A copy in which each rank is replaced by its element of `new_ranks`.
    fn map_ranks(&self, new_ranks: &[u32], tree: &Tree) -> Self {
        let mut copy = self.clone();
        let constant_codes = (copy.codes.iter_mut().enumerate())
            .filter(|(node, code)| tree.is_leaf(*node) && decode_list_start(**code).is_none());
        let listed_ranks = copy.entries.iter_mut().map(|entry| &mut entry.rank);
        for rank in constant_codes.map(|(_, code)| code).chain(listed_ranks) {
            *rank = new_ranks[*rank as usize];
        }
        copy
    }
}

#[inline]
fn decode_list_start(code: u32) -> Option<usize> {
    (code & LIST_FLAG != 0).then_some((code & !LIST_FLAG) as usize)
}

impl LeafTargets {
    pub const MAX_VALUES: usize = LIST_FLAG as usize - 1;

    /// Routes the sample of each tree to its leaves.
    pub fn collect(
        ensemble: &Ensemble,
        params: &ForestParams,
        data: &Dataset<'_>,
        scheme: u32,
    ) -> Result<Self> {
        let targets = data.target().numbers().ok_or(DataError::NeedsNumbers("quantile_forest"))?;
        let mut sorted_rows: Vec<u32> =
            (0..data.n_rows() as u32).filter(|&row| data.weight(row as usize) > 0.0).collect();
        sorted_rows.par_sort_by(|&a, &b| targets[a as usize].total_cmp(&targets[b as usize]));
        let (mut values, mut ranks) = (Vec::new(), vec![0; data.n_rows()]);
        for row in sorted_rows.iter().map(|&row| row as usize) {
            if values.last() != Some(&targets[row]) {
                // The addition converts −0 to +0.
                values.push(targets[row] + 0.0);
            }
            ranks[row] = values.len() as u32 - 1;
        }
        let sampler = Sampler::new(params, data, scheme)?;
        let copy_weights = sampler.list_copy_weights(params, data.labels())?;
        let copy_weights = copy_weights.as_deref().or(data.weights());

        let collect_tree = |(tree, &tree_index): (&Tree, &usize)| {
            let counts = sampler.draw_counts(tree_index);
            let predictor = BatchPredictor::new(std::slice::from_ref(tree), data.features())?;
            let leaves = predictor.find_leaves(0)?;
            let mut sample = sorted_rows.clone();
            sample.retain(|&row| counts[row as usize] > 0);
            let groups =
                LeafGroups::new(tree.n_nodes(), sample.iter().copied(), |row| leaves[row as usize]);
            let get_entry = |row: usize| {
                let copy_weight = copy_weights.map_or(1.0, |weights| weights[row]);
                (ranks[row], f64::from(counts[row]) * copy_weight)
            };
            build_tree_targets(tree, &groups, &values, get_entry)
        };
        let trees = ensemble.trees().par_iter().zip(ensemble.tree_indices());
        let trees = trees.map(collect_tree).collect::<Result<_>>()?;
        Ok(Self { values, trees })
    }

    /// The targets of the trees of all `parts`, in order. Each part is given with its trees.
    pub fn concatenate(parts: &[(&Self, &[Tree])]) -> Result<Self> {
        let mut tables: Vec<&[f64]> = parts.iter().map(|(part, _)| &part.values[..]).collect();
        tables.dedup();
        let mut values = tables.concat();
        values.sort_by(f64::total_cmp);
        values.dedup();
        Self::check_value_count(values.len())?;
        let mut merged_trees = Vec::new();
        for (part, trees) in parts {
            let find_rank = |value: &f64| values.partition_point(|other| other < value) as u32;
            let new_ranks: Vec<u32> = part.values.iter().map(find_rank).collect();
            let pairs = part.trees.iter().zip(*trees);
            merged_trees.extend(pairs.map(|(targets, tree)| targets.map_ranks(&new_ranks, tree)));
        }
        Ok(Self { values, trees: merged_trees })
    }

    pub fn check_value_count(count: usize) -> Result<(), DataError> {
        let expected = format_args!("at most {}", Self::MAX_VALUES);
        DataError::require(count <= Self::MAX_VALUES, "the number of targets", count, expected)
    }

    /// The targets of the trees at these `positions`, which must be in range.
    pub fn select_trees(&self, positions: &[usize]) -> Self {
        let trees = positions.iter().map(|&position| self.trees[position].clone()).collect();
        Self { values: self.values.clone(), trees }
    }
}

/// Each of `groups` is in ascending order of rank. `get_entry` returns a row's rank and weight.
fn build_tree_targets(
    tree: &Tree,
    groups: &LeafGroups,
    values: &[f64],
    get_entry: impl Fn(usize) -> (u32, f64),
) -> Result<TreeTargets> {
    let (mut targets, mut entries) = (TreeTargets::new(tree.n_nodes()), Vec::<(u32, f64)>::new());
    for leaf in 0..tree.n_nodes() {
        let Some(summary) = tree.leaf_prediction(leaf) else { continue };
        entries.clear();
        for (rank, weight) in groups.get_rows(leaf).iter().map(|&row| get_entry(row as usize)) {
            match entries.last_mut() {
                Some(last) if last.0 == rank => last.1 += weight,
                _ => entries.push((rank, weight)),
            }
        }
        match entries[..] {
            [] => {
                let name = "the number of sampled rows in a leaf";
                DataError::require(false, name, 0, "at least 1 for quantile_forest")?;
            }
            [(rank, _)] if summary.mean() == Some(values[rank as usize]) => {
                targets.set_constant(leaf, rank);
            }
            _ => targets.set_entries(leaf, &entries),
        }
    }
    Ok(targets)
}
