//! The rules that select a class from class probabilities.

use crate::{Error, Levels, Result, Schema};

/// With two classes, the index of the minority class, given the number of rows in each. A tie
/// selects the second class. With any other number of classes it is `None`.
pub fn select_positive_class(class_totals: &[f64]) -> Option<usize> {
    /// Totals that were summed from weights may differ by rounding alone.
    const RELATIVE_TOLERANCE: f64 = 1e-9;
    let &[first, second] = class_totals else { return None };
    Some(if first < second * (1.0 - RELATIVE_TOLERANCE) { 0 } else { 1 })
}

/// A rule that selects a class in place of the most probable one.
#[derive(Clone, Debug, PartialEq)]
// The model file stores the variant index, so new variants go last.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum DecisionRule {
    /// Selects `class` if its probability is at least `probability`, and otherwise the most
    /// probable of the other classes, the first in a tie.
    Threshold {
        /// An index into the schema's classes.
        class: usize,
        /// From 0 to 1.
        #[cfg_attr(feature = "serde", serde(with = "crate::serialization::exact_float"))]
        probability: f64,
    },
    /// Selects [the class of minimum expected cost](CostMatrix::select_class).
    Costs(CostMatrix),
}

impl DecisionRule {
    /// Checks that the rule suits `schema`.
    ///
    /// # Errors
    ///
    /// If `schema` does not have a single class target, the class or the threshold is out of range,
    /// or the cost matrix has another number of classes.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        match self {
            Self::Costs(costs) => costs.check(schema),
            &Self::Threshold { class, probability } => {
                let class_count = get_single_target_classes(schema, "threshold")?.len();
                let expected = "at least 2 for a threshold";
                Error::require(class_count >= 2, "the number of classes", class_count, expected)?;
                let expected = format_args!("less than the number of classes, {class_count}");
                Error::require(class < class_count, "the class index", class, expected)?;
                let is_valid = (0.0..=1.0).contains(&probability);
                Error::require(is_valid, "threshold", probability, "from 0 to 1")
            }
        }
    }

    /// The index of the class that the rule selects.
    ///
    /// # Panics
    ///
    /// If the class of a threshold is not an index into `probabilities`.
    #[inline]
    pub fn select_class(&self, probabilities: &[f64]) -> usize {
        match self {
            Self::Costs(costs) => costs.select_class(probabilities),
            &Self::Threshold { class, probability } if probabilities[class] >= probability => class,
            &Self::Threshold { class, .. } => select_other_class(probabilities, class),
        }
    }
}

/// The first most probable class other than `excluded`.
#[inline]
pub(super) fn select_other_class(probabilities: &[f64], excluded: usize) -> usize {
    let select_larger = |best: usize, next: usize| {
        if probabilities[next] > probabilities[best] { next } else { best }
    };
    let others = (0..probabilities.len()).filter(|&class| class != excluded);
    others.reduce(select_larger).unwrap_or(excluded)
}

fn get_single_target_classes<'a>(schema: &'a Schema, subject: &'static str) -> Result<&'a Levels> {
    let classes = schema.classes().ok_or(Error::NeedsClasses(subject))?;
    schema.require_single_target(subject)?;
    Ok(classes)
}

/// The cost of each pair of a true and a predicted class, in the order of a schema's classes.
///
/// ```
/// use arboret_data::metrics::CostMatrix;
///
/// // A false negative costs five times as much as a false positive.
/// let costs = CostMatrix::new([[0.0, 1.0], [5.0, 0.0]])?;
/// assert_eq!(costs.select_class(&[0.9, 0.1]), 0);
/// assert_eq!(costs.select_class(&[0.8, 0.2]), 1);
/// # Ok::<(), arboret_data::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct CostMatrix {
    class_count: usize,
    /// In row-major order, with one row for each true class.
    costs: Vec<f64>,
}

impl CostMatrix {
    /// The maximum number of classes. Selecting a class takes time quadratic in their number.
    pub const MAX_CLASSES: usize = 1000;
    const MAX_COST: f64 = 1e100;

    /// A matrix from one row for each true class, with one cost for each predicted class.
    ///
    /// # Errors
    ///
    /// If the matrix is not square, has fewer than 2 or over [`MAX_CLASSES`](Self::MAX_CLASSES)
    /// rows, has a cost that is not from 0 to 1e100, or has no cost that depends on the prediction.
    pub fn new(rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Self> {
        let rows = Vec::from_iter(rows);
        let class_count = rows.len();
        Self::check_class_count(class_count)?;
        let mut costs = Vec::new();
        for (index, row) in rows.iter().map(AsRef::as_ref).enumerate() {
            let shape = format_args!("{class_count} rows with {} values in row {index}", row.len());
            Error::require(row.len() == class_count, "costs", shape, "a square matrix")?;
            for (column, cost) in row.iter().enumerate() {
                Self::check_cost(*cost, format_args!("in row {index}, column {column}"))?;
            }
            // Adding zero converts -0 to 0.
            costs.extend(row.iter().map(|cost| cost + 0.0));
        }
        let varies = costs.chunks(class_count).any(|row| row.iter().any(|&cost| cost != row[0]));
        let expected = "different for some two predictions of one true class";
        Error::require(varies, "costs", "equal for every prediction", expected)?;
        Ok(Self { class_count, costs })
    }

    /// A matrix from `(true class, predicted class, cost)` entries. A pair that is not listed costs
    /// 0 if its classes are equal, and otherwise 1.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), or if a name is not among `classes` or a pair is listed twice.
    pub fn from_entries<S: AsRef<str>>(
        classes: &Levels,
        entries: impl IntoIterator<Item = (S, S, f64)>,
    ) -> Result<Self> {
        let class_count = classes.len();
        Self::check_class_count(class_count)?;
        let mut listed = vec![vec![None; class_count]; class_count];
        for (truth, predicted, cost) in entries {
            let (truth, predicted) = (truth.as_ref(), predicted.as_ref());
            let pair = format!("for {truth:?} predicted as {predicted:?}");
            Self::check_cost(cost, &pair)?;
            let (row, column) = (classes.class_code(truth)?, classes.class_code(predicted)?);
            let is_new = listed[row as usize][column as usize].replace(cost).is_none();
            Error::require(is_new, "costs", format_args!("listed twice {pair}"), "listed once")?;
        }
        let get_cost = |row: usize, column: usize| {
            listed[row][column].unwrap_or_else(|| f64::from(row != column))
        };
        let create_row = |row| Vec::from_iter((0..class_count).map(|column| get_cost(row, column)));
        Self::new((0..class_count).map(create_row))
    }

    fn check_class_count(count: usize) -> Result<()> {
        let is_valid = (2..=Self::MAX_CLASSES).contains(&count);
        let value = format_args!("a matrix for {count} classes");
        Error::require(is_valid, "costs", value, format_args!("for 2 to {}", Self::MAX_CLASSES))
    }

    fn check_cost(cost: f64, position: impl std::fmt::Display) -> Result<()> {
        let is_valid = (0.0..=Self::MAX_COST).contains(&cost);
        Error::require(is_valid, "costs", format_args!("{cost:?} {position}"), "from 0 to 1e100")
    }

    /// Checks that the matrix suits `schema`.
    ///
    /// # Errors
    ///
    /// If `schema` does not have a single class target with the matrix's number of classes.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        let expected = get_single_target_classes(schema, "costs")?.len();
        let value = format_args!("a matrix for {} classes", self.class_count);
        let description = format_args!("for the {expected} classes of the target");
        Error::require(self.class_count == expected, "costs", value, description)
    }

    /// The number of rows, and of columns.
    pub fn class_count(&self) -> usize {
        self.class_count
    }

    /// For each true class, the cost of each prediction.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        self.costs.chunks(self.class_count)
    }

    /// The cost of predicting the class `predicted` for a row of the class `truth`.
    ///
    /// # Panics
    ///
    /// If either index is out of range.
    #[inline]
    pub fn get_cost(&self, truth: usize, predicted: usize) -> f64 {
        self.costs[truth * self.class_count..][..self.class_count][predicted]
    }

    /// As [`get_cost`](Self::get_cost), for a true class code that may be unknown to the schema.
    /// Every prediction is then wrong, and costs the maximum of its column.
    ///
    /// # Panics
    ///
    /// If `predicted` is out of range.
    #[inline]
    pub fn compute_row_cost(&self, truth: u32, predicted: usize) -> f64 {
        match (truth as usize) < self.class_count {
            true => self.get_cost(truth as usize, predicted),
            false => self.rows().map(|row| row[predicted]).fold(0.0, f64::max),
        }
    }

    /// The sum of `probabilities[truth] × cost(truth, predicted)`, in the order of the classes.
    ///
    /// # Panics
    ///
    /// If `predicted` is out of range.
    #[inline]
    pub fn compute_expected_cost(&self, probabilities: &[f64], predicted: usize) -> f64 {
        self.rows().zip(probabilities).map(|(row, p)| p * row[predicted]).sum()
    }

    /// The class of minimum [expected cost](Self::compute_expected_cost), the first in a tie.
    #[inline]
    pub fn select_class(&self, probabilities: &[f64]) -> usize {
        let costs =
            (0..self.class_count).map(|class| self.compute_expected_cost(probabilities, class));
        let select_smaller =
            |best: (usize, f64), next: (usize, f64)| if next.1 < best.1 { next } else { best };
        costs.enumerate().fold((0, f64::INFINITY), select_smaller).0
    }
}
