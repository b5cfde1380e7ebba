//! Partitions a node's rows among any number of branches, with fractional instances if the policy
//! has them. ID3 and C4.5 use it.

use arboret_model::{Missing, Rule, Split};

use crate::node_rows::NodeRows;
use crate::policy::MissingValues;
use crate::search::{BestSplit, SplitCandidate, TreeContext};
use crate::simd::buffer::PADDING;

/// More categories without rows than this share one branch. A branch for each would make a tree's
/// size quadratic in the cardinality.
const MAX_EMPTY_BRANCHES: usize = 256;

pub struct GeneralPartition {
    /// A threshold in it is a placeholder.
    pub split: Split,
    /// For a threshold, the two rows of the dataset whose values it lies between.
    pub adjacent_rows: Option<[u32; 2]>,
    /// Each branch that has rows, with those rows.
    pub branches: Vec<(usize, NodeRows)>,
}

pub fn partition_general(
    tree: &TreeContext<'_>,
    rows: &NodeRows,
    best: &BestSplit,
) -> GeneralPartition {
    let feature = best.feature.column;
    let mut ranks = vec![0; rows.len + PADDING];
    tree.ranks.gather_feature(feature, rows, &mut ranks);
    let (mut known, mut missing): (Vec<usize>, Vec<usize>) =
        (0..rows.len).partition(|&index| !tree.ranks.is_missing(feature, ranks[index]));
    let get_branch = |index: usize| match best.candidate {
        SplitCandidate::Rank { max_left_rank, .. } => {
            usize::from(i64::from(ranks[index]) > max_left_rank)
        }
        _ => ranks[index] as usize - 1,
    };
    known.sort_by_key(|&index| get_branch(index));
    let groups: Vec<&[usize]> = known.chunk_by(|&a, &b| get_branch(a) == get_branch(b)).collect();
    let sum_weights =
        |group: &[usize]| group.iter().map(|&index| rows.get_weight(index)).sum::<f64>();

    let adjacent_rows = matches!(best.candidate, SplitCandidate::Rank { .. }).then(|| {
        let low = groups[0].iter().max_by_key(|&&index| ranks[index]);
        let high = groups[1].iter().min_by_key(|&&index| ranks[index]);
        [low, high].map(|index| index.map_or(0, |&index| rows.ids[index]))
    });
    let mut missing_route = match (tree.policy.missing_values, best.candidate) {
        (MissingValues::Fractional, _) => Missing::Fractional,
        (_, SplitCandidate::Multiway { missing_rank: Some(rank) }) => {
            Missing::Branch(rank as usize - 1)
        }
        _ => {
            let heaviest =
                groups.iter().rev().max_by(|a, b| sum_weights(a).total_cmp(&sum_weights(b)));
            Missing::Branch(heaviest.map_or(0, |group| get_branch(group[0])))
        }
    };

    let known_weight = sum_weights(&known);
    let build_branch = |group: &&[usize]| {
        let branch = get_branch(group[0]);
        let (missing_rows, fraction) = match missing_route {
            Missing::Fractional => (missing.clone(), sum_weights(group) / known_weight),
            Missing::Branch(target) if target == branch => (std::mem::take(&mut missing), 1.0),
            Missing::Branch(_) => (Vec::new(), 1.0),
        };
        let mut instances: Vec<_> = group.iter().map(|&index| (index, 1.0)).collect();
        instances.extend(missing_rows.into_iter().map(|index| (index, fraction)));
        instances.sort_by_key(|&(index, _)| index);
        let mut child = NodeRows::default();
        child.copy_from(rows, instances.into_iter());
        (branch, child)
    };
    let mut branches: Vec<_> = groups.iter().map(build_branch).collect();
    let empty_count = tree.get_cardinality(feature).map(|count| count - branches.len());
    let rule = match (adjacent_rows, missing_route) {
        (Some(_), _) => Rule::Threshold(0.0),
        // C4.5 keeps every branch, as subtree raising moves rows into the empty ones.
        (None, Missing::Branch(missing_code))
            if empty_count > Some(MAX_EMPTY_BRANCHES)
                && branches.len() <= Rule::MAX_LISTED_BRANCHES =>
        {
            missing_route =
                Missing::Branch(branches.partition_point(|&(code, _)| code < missing_code));
            let renumber = |(index, (branch, _)): (usize, &mut (usize, _))| {
                std::mem::replace(branch, index) as u32
            };
            Rule::EachListedLevel(branches.iter_mut().enumerate().map(renumber).collect())
        }
        _ => Rule::EachLevel,
    };
    let split = Split { feature: feature as usize, rule, missing: missing_route };
    GeneralPartition { split, adjacent_rows, branches }
}
