use arboret::data::SparseMatrix;
use arboret::model::BatchPredictor;
use arboret::{Dataset, ForestParams, ModelParams, Preset, TreeParams};

use crate::random_data::{DataShape, generate_pair};

fn create_shape(row_count: usize, feature_count: usize, class_count: usize) -> DataShape {
    let density = 1.5 / feature_count as f64;
    let (has_weights, has_categories) = (false, class_count == 3);
    DataShape { row_count, feature_count, density, class_count, has_weights, has_categories }
}

/// With 20 features every key is computed. With more, rows descend the zero paths.
#[test]
fn outputs_and_leaves_equal_those_of_the_dense_array() {
    let cases = [(20, 3), (600, 0), (600, 2), (600, 3)];
    for (seed, (feature_count, class_count)) in (0..).zip(cases) {
        let training = generate_pair(create_shape(500, feature_count, class_count), seed);
        let mut params: Vec<ModelParams> =
            vec![ForestParams::new().n_trees(8).into(), TreeParams::id3().into()];
        params.extend((class_count == 3).then(|| Preset::C45.into()));
        for model in params.iter().map(|params| params.fit(&training.sparse).unwrap()) {
            for row_count in [1, 20, 700] {
                let shape = create_shape(row_count, feature_count, class_count);
                let pair = generate_pair(shape, seed + row_count as u64);
                let [actual, expected] = [&pair.sparse, &pair.dense]
                    .map(|data| BatchPredictor::new(model.trees(), data.features()).unwrap());
                assert_eq!(actual.compute_outputs(), expected.compute_outputs());
                assert_eq!(actual.predict(), expected.predict());
                assert_eq!(actual.find_leaves(0).unwrap(), expected.find_leaves(0).unwrap());
            }
        }
    }
}

#[test]
fn a_block_routes_a_subset_with_duplicate_rows() {
    let pair = generate_pair(create_shape(300, 600, 0), 4);
    let trees = [TreeParams::cart().fit(&pair.sparse).unwrap()];
    let rows = Vec::from_iter((0..150).map(|index| index * index % 200));
    let [actual, expected] = [&pair.sparse, &pair.dense].map(|data| {
        let (predictor, mut sums) =
            (BatchPredictor::new(&trees, data.features()).unwrap(), vec![0.0; 200]);
        predictor.load_block(100..300).unwrap().add_outputs(0, &rows, &mut sums).unwrap();
        sums
    });
    assert_eq!(actual, expected);
}

/// The dense array would take 80 GB.
#[test]
fn a_huge_matrix_is_not_densified() {
    const SIZE: usize = 100_000;
    let offsets = Vec::from_iter(0..=SIZE);
    let indices = Vec::from_iter((0..SIZE).map(|row| if row % 2 == 0 { 7 } else { row }));
    let matrix = SparseMatrix::from_csr((SIZE, SIZE), &offsets, indices, vec![1.0; SIZE]).unwrap();
    let labels = (0..SIZE).map(|row| row % 2 == 0 || row == 7);
    let data = Dataset::classification(&matrix, labels).unwrap();
    let params = ForestParams::new().n_trees(2).max_features(SIZE).oob(true);
    let model = ModelParams::from(params).fit(&data).unwrap();
    assert_eq!(&model.predict(&matrix).unwrap(), data.target());
}
