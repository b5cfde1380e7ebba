//! The outputs of trees for several strengths of shrinkage at once, with one strength in each lane.

use arboret_data::Dataset;
use arboret_data::memory::try_vec;
use arboret_model::{Ensemble, Tree};
use ndarray::Array3;
use rayon::prelude::*;

use crate::Result;
use crate::cost::count_selection_threads;
use crate::leaves::find_leaves;

/// Appends the outputs of each distinct node of `leaves` to `table`. Returns, for each of those nodes,
/// 1 + the index of its outputs in `table`, and 0 for the other nodes.
pub fn collect_shrunk_values<const N: usize>(
    tree: &Tree,
    strengths: [f64; N],
    leaves: impl Iterator<Item = usize>,
    table: &mut Vec<[f64; N]>,
) -> arboret_model::Result<Vec<u32>> {
    let mut slots = try_vec(tree.n_nodes(), 0_u32, "the shrunk values of a tree")?;
    leaves.for_each(|leaf| slots[leaf] = 1);
    tree.visit_shrunk_values(strengths, |node, values| {
        if slots[node] > 0 {
            slots[node] += table.len() as u32;
            table.extend_from_slice(values);
        }
    })?;
    Ok(slots)
}

/// The mean outputs of the trees of `model`, by row of `data`, output and strength.
pub fn predict_by_strength<const N: usize>(
    model: &Ensemble,
    data: &Dataset<'_>,
    strengths: [f64; N],
) -> Result<Array3<f64>> {
    let (trees, width, leaves) =
        (model.trees(), model.schema().n_outputs(), find_leaves(model, data)?);
    let mut means = try_vec(data.n_rows() * width, [0.0; N], "the outputs of each strength")?;
    let (indices, fraction) = (Vec::from_iter(0..trees.len()), 1.0 / trees.len() as f64);
    for batch in indices.chunks(count_selection_threads()) {
        let tables = batch.par_iter().map(|&index| {
            let (leaves, mut table) = (leaves.column(index).into_iter().copied(), Vec::new());
            Ok((collect_shrunk_values(&trees[index], strengths, leaves, &mut table)?, table))
        });
        // In tree order, so that the sums do not depend on the number of threads.
        for (&index, (slots, table)) in batch.iter().zip(tables.collect::<Result<Vec<_>>>()?) {
            for (means, &leaf) in means.chunks_mut(width).zip(leaves.column(index)) {
                for (mean, values) in means.iter_mut().zip(&table[slots[leaf] as usize - 1..]) {
                    (0..N).for_each(|lane| mean[lane] += fraction * values[lane]);
                }
            }
        }
    }
    let shape = (data.n_rows(), width, N);
    Ok(Array3::from_shape_vec(shape, means.into_flattened()).expect("`means` has this shape"))
}

#[cfg(test)]
mod tests {
    use arboret_data::Random;
    use ndarray::{Array2, Axis};

    use super::*;
    use crate::ForestParams;

    #[test]
    fn each_lane_equals_a_prediction_with_its_strength() {
        let mut random = Random::new(0);
        let x = Array2::from_shape_simple_fn((300, 4), || random.unit());
        let y = Vec::from_iter(x.rows().into_iter().map(|row| 2.0 * row[0] + random.unit()));
        let classes = Vec::from_iter(y.iter().map(|&value| value as i32));
        let strengths = [0.0, 3.0, 100.0];
        for data in [Dataset::regression(x.view(), &y), Dataset::classification(x.view(), &classes)]
        {
            let data = data.unwrap();
            let mut model = ForestParams::new().n_trees(11).fit(&data).unwrap().ensemble;
            let actual = predict_by_strength(&model, &data, strengths).unwrap();
            for (strength, actual) in strengths.into_iter().zip(actual.axis_iter(Axis(2))) {
                model.set_shrinkage(strength).unwrap();
                let errors = &actual - model.outputs(&data).unwrap().values();
                assert!(errors.iter().all(|error| error.abs() < 1e-12), "strength {strength}");
            }
        }
    }
}
