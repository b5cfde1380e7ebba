//! A fit on disk gives the bytes of the fit in memory.
#![cfg(feature = "io")]

use std::fmt::Write;
use std::path::{Path, PathBuf};

use arboret::data::Random;
use arboret::disk::DiskDataset;
use arboret::metrics::CostMatrix;
use arboret::{ClassWeight, Criterion, Dataset, Error, ForestParams, ModelParams, Preset, Pruning};
use arboret::{
    ReadOptions, Resources, Sampling, Shrinkage, TrainOptions, TreeParams, with_threads,
};
use tempfile::TempDir;

const TARGETS: [&str; 3] = ["binary", "multiclass", "amount"];

/// Writes a table with every type of column, missing values, and weights that are zero or capped.
fn write_table(directory: &Path, row_count: usize, seed: u64) -> PathBuf {
    let mut random = Random::new(seed);
    let mut text = String::from("real,count,color,flag,day,weight,binary,multiclass,amount\n");
    for _ in 0..row_count {
        let (real, count, color) = (random.unit(), random.below(40), random.below(14));
        let signal = real + count as f64 / 40.0 + (color % 3) as f64 / 2.0 + random.unit();
        let cells = [real.to_string(), count.to_string(), format!("c{color}")];
        let [real, count, color] =
            cells.map(|cell| if random.below(12) == 0 { String::new() } else { cell });
        let (flag, day) = (random.below(2) == 0, 1 + random.below(28));
        let weight =
            [0.0, 0.3, 1.0, 1.0, 1.0, 1.0, 2.0, 25.0 * random.unit().powi(8)][random.below(8)];
        let (binary, multiclass) = (signal > 2.3, (signal * 1.2) as usize);
        writeln!(text, "{real},{count},{color},{flag},2024-03-{day:02},{weight},{binary},k{multiclass},{signal}").unwrap();
    }
    let path = directory.join("table.csv");
    std::fs::write(&path, text).unwrap();
    path
}

fn create_options(target: &str, has_weights: bool) -> TrainOptions {
    let mut ignore =
        Vec::from_iter(TARGETS.into_iter().filter(|&name| name != target).map(String::from));
    ignore.extend((!has_weights).then(|| "weight".into()));
    TrainOptions {
        ignore,
        weight: has_weights.then(|| "weight".into()),
        ..TrainOptions::new(target)
    }
}

fn read_table(path: &Path, options: &TrainOptions) -> Dataset<'static> {
    ReadOptions::default().open(path).unwrap().training(options).unwrap().0
}

fn choose_item<T: Clone>(random: &mut Random, items: &[T]) -> T {
    items[random.below(items.len())].clone()
}

/// `case` selects the kind of model, and `random` its other parameters.
fn draw_params(case: usize, class_count: Option<usize>, random: &mut Random) -> ModelParams {
    let is_classification = class_count.is_some();
    let forest = ForestParams::new().n_trees(3 + random.below(3));
    let mut params: ModelParams = match case % 7 {
        0 => forest.into(),
        1 => forest.calibrate(true).into(),
        2 if is_classification => forest.sampling(Sampling::Balanced).into(),
        2 => forest.max_samples(0.4).criterion(Criterion::Poisson).into(),
        3 => ForestParams::extra_trees().n_trees(2).shrinkage(Shrinkage::Fixed(3.0)).into(),
        4 => ModelParams::from(forest.max_depth(7)).with_pruning(Pruning::ccp_alpha(1e-3)),
        5 => TreeParams::cart().into(),
        _ => {
            let methods =
                [Pruning::ccp_alpha(2e-3), Pruning::Mdl, Pruning::Collapse, Pruning::MergeSiblings];
            let methods = if is_classification { &methods[..] } else { &methods[..1] };
            ModelParams::from(TreeParams::cart().min_samples_leaf(3))
                .with_pruning(choose_item(random, methods))
        }
    };
    params.tree_mut().seed = random.bits();
    if let Some(count) = class_count {
        let class_weights =
            [ClassWeight::Uniform, ClassWeight::Balanced, ClassWeight::BalancedSubsample];
        params.tree_mut().class_weight = choose_item(random, &class_weights);
        let get_cost =
            |actual: usize, predicted| (actual.abs_diff(predicted) * (1 + 2 * actual)) as f64;
        let rows = (0..count)
            .map(|actual| Vec::from_iter((0..count).map(|predicted| get_cost(actual, predicted))));
        let costs = CostMatrix::new(Vec::from_iter(rows)).unwrap();
        params = params.with_costs((random.below(3) == 0).then_some(costs));
    }
    params
}

#[test]
fn every_supported_fit_gives_the_bytes_of_the_fit_in_memory() {
    let directory = TempDir::new().unwrap();
    for case in 0..42 {
        let mut random = Random::new(case as u64);
        let path = write_table(directory.path(), 300 + random.below(500), case as u64);
        let options = create_options(TARGETS[case % 3], case % 2 == 1);
        let data = read_table(&path, &options);
        let class_count = data.schema().classes().map(|classes| classes.len());
        let params = draw_params(case, class_count, &mut random);
        let expected = params.fit(&data).unwrap();
        let expected_bytes = expected.to_bytes().unwrap();

        let working_bytes = choose_item(&mut random, &[1 << 12, 1 << 14, 1 << 17]);
        let resources =
            Resources::new().with_temp_dir(directory.path()).with_working_bytes(working_bytes);
        let check_fits = || {
            let fit = params.fit_dataset((&data).into(), &resources, &()).unwrap();
            assert!(fit.model.to_bytes().unwrap() == expected_bytes, "case {case}: {params:?}");
            assert!(resources.get_io_counts().written_bytes > 0);

            let stored = params.fit_file(&path, &options, &resources).unwrap();
            assert_eq!(stored.is_spilled(), params.forest().is_some());
            assert_eq!(stored.compute_importances(), expected.importances(), "case {case}");
            let leaf_count: usize = expected.trees().iter().map(|tree| tree.n_leaves()).sum();
            assert_eq!(stored.measure_size().leaf_count, leaf_count);
            let model_path = directory.path().join("model");
            stored.save(&model_path).unwrap();
            assert!(
                std::fs::read(model_path).unwrap() == expected_bytes,
                "case {case}: {params:?}"
            );
        };
        with_threads(Some(1 + random.below(3)), check_fits).unwrap();
    }
    assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 2);
}

#[test]
fn parts_on_disk_merge_into_the_forest_in_memory() {
    let directory = TempDir::new().unwrap();
    let data = read_table(&write_table(directory.path(), 600, 0), &create_options("amount", true));
    let resources = Resources::new().with_temp_dir(directory.path()).with_working_bytes(1 << 13);
    let on_disk = DiskDataset::from_dataset(&data, &resources).unwrap();
    let params = ModelParams::from(ForestParams::new().n_trees(5));
    let fit_part =
        |indices| params.fit_dataset_part((&on_disk).into(), indices, &resources, &()).unwrap();
    let merged =
        params.merge_dataset_parts(&[3..5, 0..3].map(fit_part), (&on_disk).into(), &resources, &());
    assert!(merged.unwrap().to_bytes().unwrap() == params.fit(&data).unwrap().to_bytes().unwrap());
}

#[test]
fn the_out_of_bag_blocks_of_spilled_trees_are_the_outputs_in_memory() {
    let directory = TempDir::new().unwrap();
    let data =
        read_table(&write_table(directory.path(), 500, 1), &create_options("multiclass", false));
    let resources = Resources::new().with_temp_dir(directory.path()).with_working_bytes(1 << 13);
    let params = ModelParams::from(ForestParams::new().n_trees(4).calibrate(true));
    let stored = params.fit_stored((&data).into(), &resources, &()).unwrap();
    let (mut bits, mut block_count) = (Vec::new(), 0);
    let result = stored.visit_oob_outputs((&data).into(), |_, outputs| {
        bits.extend(outputs.values().iter().map(|value| value.to_bits()));
        block_count += 1;
        Ok(())
    });
    result.unwrap();
    let expected = params.fit(&data).unwrap().into_forest().unwrap();
    let expected = expected.oob_outputs().unwrap().values().iter().map(|value| value.to_bits());
    assert!(block_count > 1 && expected.eq(bits));
}

#[test]
fn an_option_that_needs_the_table_in_memory_is_rejected_by_name() {
    let directory = TempDir::new().unwrap();
    let data = read_table(&write_table(directory.path(), 100, 0), &create_options("amount", false));
    let resources = Resources::new().with_temp_dir(directory.path()).with_working_bytes(1 << 12);
    let prune_tree = |pruning| ModelParams::from(Preset::Cart).with_pruning(pruning);
    for (params, name) in [
        (ForestParams::new().quantile_forest(true).into(), "quantile forests"),
        (Preset::Id3.into(), "ID3"),
        (prune_tree(Pruning::cost_complexity()), "cross-validated cost-complexity pruning"),
        (prune_tree(Pruning::reduced_error()), "reduced-error pruning"),
        (prune_tree(Pruning::error_based()), "error-based pruning"),
    ] {
        let error: Error = params.fit_dataset((&data).into(), &resources, &()).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
    assert_eq!(resources.get_io_counts().written_bytes, 0);
}
