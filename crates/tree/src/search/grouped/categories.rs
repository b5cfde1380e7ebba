//! Groups the rows of a node by category. Missing values count as one more category.

use arboret_data::{Random, to_sort_key};

use crate::objective::CandidateList;
use crate::search::best_split::BestSplit;
use crate::simd::buffer::Buffer;

#[derive(Default)]
pub struct CategoryGroups {
    /// The rank and the group of each category in the node.
    categories: Vec<(u32, u32)>,
    /// By rank, whether the node has the category, and then its group. All zero between calls.
    groups_by_rank: Buffer<u32>,
}

impl CategoryGroups {
    /// Gives each category in `ranks` its own group, in the order of rank, and returns their number.
    pub fn assign_groups(
        &mut self,
        ranks: &[i32],
        cardinality: usize,
        groups: &mut [u32],
    ) -> usize {
        let is_present = self.groups_by_rank.ensure_capacity(cardinality + 1);
        self.categories.clear();
        for &rank in ranks {
            if std::mem::replace(&mut is_present[rank as usize], 1) == 0 {
                self.categories.push((rank as u32, 0));
            }
        }
        self.categories.sort_unstable();
        self.number_consecutively(ranks, groups);
        self.categories.len()
    }

    /// Numbers the groups again, in the order of `keys`, which has one for each.
    pub fn sort_groups(&mut self, keys: &[f64], ranks: &[i32], groups: &mut [u32]) {
        self.categories.sort_by_key(|&(_, group)| to_sort_key(keys[group as usize]));
        self.number_consecutively(ranks, groups);
    }

    /// Puts each of at least two categories into group 0 or 1 at random, and at least one into each.
    pub fn draw_two_groups(&mut self, random: &mut Random, ranks: &[i32], groups: &mut [u32]) {
        loop {
            self.categories.iter_mut().for_each(|category| category.1 = !random.bits() as u32 & 1);
            if self.categories.iter().any(|category| category.1 != self.categories[0].1) {
                return self.write_groups(ranks, groups);
            }
        }
    }

    /// Sets [`BestSplit::category_ranks`] to the sides of candidate `index` of `list`.
    pub fn write_subset(&self, list: &CandidateList, index: usize, best: &mut BestSplit) {
        let list_ranks = |is_left: bool| {
            let categories = self.categories.iter();
            let side = categories
                .filter(move |&&(_, group)| list.is_left(index, group as usize) == is_left);
            side.map(|&(rank, _)| rank)
        };
        best.category_ranks.clear();
        best.category_ranks.extend(list_ranks(true));
        best.left_category_count = best.category_ranks.len();
        best.category_ranks.extend(list_ranks(false));
    }

    fn number_consecutively(&mut self, ranks: &[i32], groups: &mut [u32]) {
        self.categories.iter_mut().zip(0..).for_each(|(category, group)| category.1 = group);
        self.write_groups(ranks, groups);
    }

    fn write_groups(&mut self, ranks: &[i32], groups: &mut [u32]) {
        let table = &mut *self.groups_by_rank;
        self.categories.iter().for_each(|&(rank, group)| table[rank as usize] = group);
        groups.iter_mut().zip(ranks).for_each(|(group, &rank)| *group = table[rank as usize]);
        self.categories.iter().for_each(|&(rank, _)| table[rank as usize] = 0);
    }
}
