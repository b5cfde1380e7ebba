use arboret_data::{Dataset, Error as DataError, Levels};
use arboret_model::{Criterion, Missing, Rule, Split};

use super::root_node::{Partition, RootNode, create_stump_grower};
use super::types::{BranchStats, Candidate};
use crate::policy::{MissingValues, SplitPolicy};
use crate::store::compute_midpoint;
use crate::{Error, Result, TreeParams};

/// The maximum number of categories whose subsets are listed. It gives 2,047 splits.
const MAX_LISTED_CATEGORIES: usize = 12;

impl TreeParams {
    /// Every midpoint of a numeric `feature` at the root, or every binary split of a categorical
    /// one, whatever the limits on leaves. Missing values take the side of the higher gain, unless
    /// they become fractional instances.
    ///
    /// # Errors
    ///
    /// As [`fit`](Self::fit), or if `feature` is unknown or has more than 12 categories in `data`,
    /// there are several targets, or the criterion is absolute error.
    pub fn all_splits(&self, data: &Dataset<'_>, feature: &str) -> Result<Vec<Candidate>> {
        let column = data.schema().feature_index(feature)?;
        let grown = create_stump_grower(self, data)?.grow_on_feature(column)?;
        let root = RootNode::new(self, data, grown.tree.criterion())?;
        let criterion = grown.tree.criterion();
        let expected = "another criterion to list every split, as medians cannot be accumulated";
        DataError::require(
            *criterion != Criterion::AbsoluteError,
            "criterion",
            criterion,
            expected,
        )?;
        let is_fractional =
            SplitPolicy::new(self.splitter).missing_values == MissingValues::Fractional;
        let cardinality = data.schema().features()[column].kind.levels().map(Levels::len);

        let mut values: Vec<f64> =
            root.list_rows().map(|row| data.features().get(row, column) + 0.0).collect();
        values.retain(|&value| {
            cardinality.map_or(!value.is_nan(), |count| Levels::code_in(value, count).is_some())
        });
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let find_position =
            |value: f64| values.binary_search_by(|known| known.total_cmp(&(value + 0.0))).ok();
        let Partition { branches: groups, unassigned: missing } =
            root.partition_rows(column, values.len(), find_position);

        let score_split = |rule, missing, branches, fractional_weight| {
            root.score_split(
                Split { feature: column, rule, missing },
                branches,
                fractional_weight,
                grown.gain_penalty,
            )
        };
        // `create_rule` takes the branch of the missing values.
        let score_sides = |sides: [BranchStats; 2], create_rule: &dyn Fn(usize) -> Rule| {
            if is_fractional && cardinality.is_none() {
                return score_split(
                    create_rule(0),
                    Missing::Fractional,
                    sides.into(),
                    missing.moments.weight,
                );
            }
            let heavier = usize::from(sides[1].moments.weight > sides[0].moments.weight);
            let [first, second] = [heavier, 1 - heavier].map(|branch| {
                let mut sides = sides.to_vec();
                sides[branch] = root.merge_branches(&sides[branch], &missing);
                score_split(create_rule(branch), Missing::Branch(branch), sides, 0.0)
            });
            if second.gain > first.gain { second } else { first }
        };

        let mut candidates = Vec::new();
        if cardinality.is_none() {
            let accumulate = |sum: &mut BranchStats, group| {
                Some(std::mem::replace(sum, root.merge_branches(sum, group)))
            };
            let mut suffix_sums: Vec<_> =
                groups.iter().rev().scan(root.create_empty_branch(), accumulate).collect();
            let mut left = root.create_empty_branch();
            for (group, pair) in groups.iter().zip(values.windows(2)) {
                left = root.merge_branches(&left, group);
                let sides = [left.clone(), suffix_sums.pop().unwrap_or_default()];
                candidates.push(score_sides(sides, &|_| {
                    Rule::Threshold(compute_midpoint(pair[0], pair[1]))
                }));
            }
        } else if values.len() > MAX_LISTED_CATEGORIES {
            let (feature, levels) = (feature.into(), values.len());
            return Err(Error::TooManyGroupings { feature, levels, limit: MAX_LISTED_CATEGORIES });
        } else {
            for left_bits in 1..1usize << values.len().saturating_sub(1) {
                let list_side = |branch| {
                    (0..values.len()).filter(move |index| !left_bits >> index & 1 == branch)
                };
                let sides = [0, 1]
                    .map(|branch| root.merge_all(list_side(branch).map(|index| &groups[index])));
                let create_rule = |missing_branch: usize| {
                    Rule::Levels(
                        list_side(1 - missing_branch).map(|index| values[index] as u32).collect(),
                    )
                };
                candidates.push(score_sides(sides, &create_rule));
            }
        }
        if missing.rows > 0 && !groups.is_empty() && !is_fractional {
            let list_codes = || values.iter().map(|&value| value as u32).collect();
            let rule = cardinality.map_or(Rule::IsMissing, |_| Rule::Levels(list_codes()));
            candidates.push(score_split(
                rule,
                Missing::Branch(1),
                vec![root.merge_all(&groups), missing],
                0.0,
            ));
        }
        Ok(candidates)
    }
}
