use std::sync::atomic::{AtomicBool, Ordering};

use arboret_data::Dataset;
use fearless_simd::dispatch;

use super::node_splitter::NodeInfo;
use super::parallel::grow_in_parallel;
use super::root::{ClassOrder, Sample};
use super::settings::Settings;
use super::workspace::WorkspacePool;
use crate::node_rows::are_integers;
use crate::policy::FeatureOrder;
use crate::store::TrainingRows;
use crate::{FeatureStore, Observer, Result, Tree, TreeParams};

/// Checked parameters and a ranked dataset, from which any number of trees can be grown.
pub struct Grower<'a> {
    settings: Settings<'a>,
    store: FeatureStore<'a>,
    class_order: ClassOrder,
    workspaces: WorkspacePool,
    has_subtree_tasks: AtomicBool,
}

/// A tree, with the gain penalty of the last node that was searched, per unit of the root's weight.
pub(crate) struct GrownTree {
    pub tree: Tree,
    pub gain_penalty: f64,
}

impl<'a> Grower<'a> {
    /// Checks the parameters and ranks the features.
    ///
    /// # Errors
    ///
    /// If a parameter is out of range or does not suit the target, or `observer` cancels.
    pub fn new(
        params: &TreeParams,
        data: &'a Dataset<'_>,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        Self::with_store(params, &FeatureStore::new(data), observer)
    }

    /// As [`new`](Self::new), with the ranks of [`TreeParams::build_store`].
    ///
    /// # Errors
    ///
    /// As `new`.
    pub fn with_store(
        params: &TreeParams,
        store: &FeatureStore<'a>,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        Self::with_rows(params, store, TrainingRows::select_all(store.data().labels()), observer)
    }

    pub(super) fn with_rows(
        params: &TreeParams,
        store: &FeatureStore<'a>,
        training_rows: TrainingRows<'a>,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let (settings, data) = (Settings::new(params, training_rows, observer)?, store.data());
        let store = match settings.policy.reads_ranks() || data.features().as_sparse().is_some() {
            true => {
                store.clone().with_ranks(settings.constraints.sampled_feature_count, observer)?
            }
            false => store.clone(),
        };
        let class_order = ClassOrder::new(data.labels());
        let (workspaces, has_subtree_tasks) = Default::default();
        Ok(Self { settings, store, class_order, workspaces, has_subtree_tasks })
    }

    /// From now on, the trees of a forest offer their large subtrees to the other threads of the rayon
    /// pool. Call it when the last tree starts, so that no thread is idle. The trees are the same.
    pub fn enable_subtree_tasks(&self) {
        self.has_subtree_tasks.store(true, Ordering::Relaxed);
    }

    pub(super) fn into_store(self) -> FeatureStore<'a> {
        self.store
    }

    pub(crate) fn cardinalities(&self) -> &[Option<u32>] {
        &self.settings.cardinalities
    }

    /// Grows a tree of a forest, in which each row's weight is multiplied by its entry of `counts`.
    /// A tie goes to the feature that was sampled first.
    ///
    /// # Errors
    ///
    /// If there is not one count per row, the sample has no weight, or the observer cancels.
    pub fn grow_sample(&self, counts: &[u32], seed: u64) -> Result<Tree> {
        self.settings.check_length("the number of counts", counts.len())?;
        let sample =
            Sample { get_count: |row| counts[row], copy_weights: None::<fn(usize) -> f64> };
        Ok(self.grow_tree(sample, FeatureOrder::Sampled, seed)?.tree)
    }

    /// As [`grow_sample`](Self::grow_sample), for a sample that was drawn by weight. Each copy of
    /// a row has its weight in `copy_weights`, which replaces the row and class weights.
    /// [`ClassWeight::BalancedSubsample`](crate::ClassWeight) still balances the sample.
    ///
    /// # Errors
    ///
    /// As `grow_sample`, or if there is not one valid copy weight per row.
    pub fn grow_weighted_sample(
        &self,
        counts: &[u32],
        copy_weights: &[f64],
        seed: u64,
    ) -> Result<Tree> {
        self.settings.check_length("the number of counts", counts.len())?;
        self.settings.check_length("the number of copy weights", copy_weights.len())?;
        self.settings.check_copy_weights(|row| copy_weights[row])?;
        let sample =
            Sample { get_count: |row| counts[row], copy_weights: Some(|row| copy_weights[row]) };
        Ok(self.grow_tree(sample, FeatureOrder::Sampled, seed)?.tree)
    }

    /// Grows a tree on all the training rows. A tie goes to the first column.
    pub(crate) fn grow_single_tree(&self, seed: u64) -> Result<Tree> {
        Ok(self.grow_unsampled(FeatureOrder::Column, seed)?.tree)
    }

    /// Grows a tree that tests only `feature`.
    pub(crate) fn grow_on_feature(&self, feature: usize) -> Result<GrownTree> {
        self.grow_unsampled(FeatureOrder::Only(feature as u32), 0)
    }

    fn grow_unsampled(&self, feature_order: FeatureOrder, seed: u64) -> Result<GrownTree> {
        let get_count = |row| self.settings.training_rows.contains(row).into();
        self.grow_tree(
            Sample { get_count, copy_weights: None::<fn(usize) -> f64> },
            feature_order,
            seed,
        )
    }

    fn grow_tree(
        &self,
        sample: Sample<impl Fn(usize) -> u32, impl Fn(usize) -> f64>,
        feature_order: FeatureOrder,
        seed: u64,
    ) -> Result<GrownTree> {
        let settings = &self.settings;
        let create_workspace = || settings.create_workspace();
        self.workspaces.with_workspace(create_workspace, |workspace| {
            let root = workspace.get_root();
            root.info = NodeInfo { seed, ..NodeInfo::default() };
            let rows = &mut root.rows;
            let sample = settings.root_weights.apply_to_sample(&settings.training_rows, sample)?;
            sample.fill_root(&self.class_order, rows);
            dispatch!(settings.instruction_set, simd => rows.update_total_weight(simd));
            let root_weight = rows.total_weight;
            let are_integers =
                rows.optional_columns.has_weights.then(|| are_integers(&rows.weights[..rows.len]));
            let (features, ranks) = (self.store.data().features(), self.store.ranks());
            let tree = settings.create_context(
                features,
                ranks,
                feature_order,
                root_weight,
                are_integers,
            )?;
            let allows_tasks = || match feature_order {
                FeatureOrder::Column => true,
                FeatureOrder::Sampled => self.has_subtree_tasks.load(Ordering::Relaxed),
                FeatureOrder::Only(_) => false,
            };
            grow_in_parallel(
                &tree,
                settings.order,
                workspace,
                &self.workspaces,
                &create_workspace,
                &allows_tasks,
            )?;
            let gain_penalty = workspace.splitter.get_real_gain_penalty() / root_weight;
            let mut tree = workspace.splitter.draft.builder.try_take()?;
            settings.monotonic.clip_leaves(&mut tree)?;
            Ok(GrownTree { tree, gain_penalty })
        })
    }
}

#[cfg(test)]
mod tests {
    use arboret_data::{Column, Random, Table};

    use fearless_simd::Level;

    use super::*;
    use crate::{Criterion, Monotonicity, Splitter};

    /// Numeric and categorical features of several cardinalities, with missing values.
    fn generate_table(is_regression: bool) -> Dataset<'static> {
        const ROW_COUNT: usize = 1_500;
        let mut random = Random::new(0);
        let mut generate_values = |value_count: usize| -> Vec<Option<usize>> {
            (0..ROW_COUNT)
                .map(|_| (random.unit() > 0.03).then(|| random.below(value_count)))
                .collect()
        };
        let mut columns = Vec::new();
        for value_count in [2, 10, 100, 100_000] {
            let values = generate_values(value_count).into_iter();
            let values = values.map(|value| value.map_or(f64::NAN, |value| value as f64));
            columns.push((format!("number{value_count}"), Column::Numeric(values.collect())));
        }
        for cardinality in [3, 9, 80] {
            columns.push((
                format!("category{cardinality}"),
                Column::categorical(generate_values(cardinality)),
            ));
        }
        let y = generate_values(9).into_iter().map(|value| value.unwrap_or(0));
        let target = match is_regression {
            true => Column::Numeric(y.map(|value| value as f64).collect()),
            false => Column::categorical(y.map(Some)),
        };
        columns.push(("y".into(), target));
        Table::new(columns).unwrap().target("y").unwrap()
    }

    #[test]
    fn every_instruction_set_grows_the_same_tree() {
        let (classes, numbers) = (generate_table(false), generate_table(true));
        let weights: Vec<_> =
            (0..numbers.n_rows()).map(|row| 0.1 + (row % 7) as f64 / 3.0).collect();
        let weighted = numbers.clone().with_weights(weights).unwrap();
        let targets = [
            ("y", numbers.target().clone()),
            ("z", Column::Numeric(weighted.weights().unwrap().into())),
        ];
        let two_targets = weighted.clone().replace_targets(targets).unwrap();
        let cart = TreeParams::cart;
        let extra_tree = || TreeParams { splitter: Splitter::Random, ..cart() };
        let mut instruction_sets = vec![Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        instruction_sets.extend(Level::new().as_avx2().map(Level::Avx2));
        let cases = [
            (cart(), &classes),
            (cart().criterion(Criterion::Entropy).many_levels(16), &classes),
            (cart(), &numbers),
            (cart().min_samples_leaf(3), &weighted),
            (cart().criterion(Criterion::Poisson), &weighted),
            (cart().criterion(Criterion::AbsoluteError), &weighted),
            (cart().monotonic([("number100", Monotonicity::Increasing)]), &weighted),
            (cart().many_levels(16), &two_targets),
            (extra_tree(), &classes),
            (extra_tree(), &weighted),
            (TreeParams::id3(), &classes),
            (TreeParams::c45(), &classes),
        ];
        for (params, data) in cases {
            let expected = params.fit(data).unwrap();
            let tested_features = (0..expected.n_nodes()).filter_map(|node| expected.feature(node));
            let categorical_count = tested_features.clone().filter(|&feature| feature >= 4).count();
            assert!((1..tested_features.count()).contains(&categorical_count), "{params:?}");
            for &instruction_set in &instruction_sets {
                let mut grower = Grower::new(&params, data, &()).unwrap();
                grower.settings.instruction_set = instruction_set;
                assert!(
                    grower.grow_single_tree(params.seed).unwrap() == expected,
                    "{instruction_set:?} {params:?}"
                );
            }
        }
    }
}
