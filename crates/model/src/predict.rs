//! Prediction methods for one tree or a slice of trees.

use arboret_data::{Column, Dataset, Error as DataError, Input, Rows, Schema, metrics};
use ndarray::Array2;

use crate::kernel::add_row_outputs;
use crate::outputs::PREDICT;
use crate::{BatchPredictor, Error, Outputs, Result, Tree};

impl Tree {
    /// The class probabilities or the value of each row.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn outputs(&self, input: &impl Input) -> Result<Outputs> {
        Outputs::mean(self.schema(), std::slice::from_ref(self), &input.rows(self.schema())?)
    }

    /// The predicted class or value of each row.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema, or there are several targets.
    pub fn predict(&self, input: &impl Input) -> Result<Column> {
        self.schema().require_single_target(PREDICT)?;
        BatchPredictor::new(std::slice::from_ref(self), &input.rows(self.schema())?)?.predict()
    }

    /// The predicted class or value of each row, for each target.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn predict_targets(&self, input: &impl Input) -> Result<Vec<Column>> {
        Ok(self.outputs(input)?.predict_targets())
    }

    /// The class probabilities, with one row for each input row and one column for each class.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema, the target is numeric, or there are several targets.
    pub fn predict_proba(&self, input: &impl Input) -> Result<Array2<f64>> {
        self.outputs(input)?.into_probabilities()
    }

    /// Accuracy, or R² for regression; with several targets, subset accuracy or the mean R².
    ///
    /// # Errors
    ///
    /// If `data` does not match the schema.
    pub fn score(&self, data: &Dataset<'_>) -> Result<f64> {
        Ok(metrics::score_predictions(data, self.schema(), &self.predict_targets(data)?)?)
    }

    /// The leaf that each row reaches.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn apply(&self, input: &impl Input) -> Result<Vec<usize>> {
        let rows = input.rows(self.schema())?;
        BatchPredictor::new(std::slice::from_ref(self), &rows)?.find_leaves(0)
    }

    /// The nodes that `row` passes through, from the root to its leaf.
    ///
    /// # Errors
    ///
    /// If `row` does not have one value for each feature.
    pub fn decision_path(&self, row: &[f64]) -> Result<Vec<usize>> {
        self.schema().check_width(row.len())?;
        let row = self.schema().replace_row_markers(row);
        let find_child = |&node: &usize| Some(self.child_for(node, row[self.feature(node)?]));
        Ok(std::iter::successors(Some(0), find_child).collect())
    }

    /// Writes the mean outputs of `trees` for one `row` into `out`. It uses no thread pool, and
    /// allocates only for a missing marker, the first unknown category, or fractional instances.
    ///
    /// # Errors
    ///
    /// If `row` or `out` has the wrong length for the first tree.
    ///
    /// # Panics
    ///
    /// May panic if the trees' schemas differ, which an [`Ensemble`](crate::Ensemble) rules out.
    pub fn mean_of_row(trees: &[Self], row: &[f64], out: &mut [f64]) -> Result<()> {
        if let Some(tree) = trees.first() {
            tree.schema().check_width(row.len())?;
            let width = tree.schema().n_outputs();
            if out.len() != width {
                DataError::require(false, "the length of out", out.len(), width)?;
            }
        }
        out.fill(0.0);
        add_row_outputs(trees, row, out);
        out.iter_mut().for_each(|sum| *sum /= trees.len() as f64);
        Ok(())
    }
}

impl Outputs {
    /// [`BatchPredictor::compute_outputs`], for `trees` that must have `schema`.
    ///
    /// # Errors
    ///
    /// If `trees` is empty, or a tree or `rows` does not match `schema`.
    pub fn mean(schema: &Schema, trees: &[Tree], rows: &Rows<'_>) -> Result<Self> {
        create_predictor(schema, trees, rows)?.compute_outputs()
    }

    /// [`BatchPredictor::predict`], for `trees` that must have `schema`.
    ///
    /// # Errors
    ///
    /// If `trees` is empty, a tree or `rows` does not match `schema`, or it has several targets.
    pub fn vote(schema: &Schema, trees: &[Tree], rows: &Rows<'_>) -> Result<Column> {
        schema.require_single_target(PREDICT)?;
        create_predictor(schema, trees, rows)?.predict()
    }
}

fn create_predictor<'a>(
    schema: &Schema,
    trees: &'a [Tree],
    rows: &'a Rows<'_>,
) -> Result<BatchPredictor<'a>> {
    let predictor = BatchPredictor::new(trees, rows)?;
    let tree_schema = &**trees[0].schema();
    (std::ptr::eq(tree_schema, schema) || tree_schema == schema).ok_or(Error::MixedSchemas)?;
    Ok(predictor)
}
