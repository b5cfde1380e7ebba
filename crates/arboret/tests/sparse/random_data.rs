//! Random sparse datasets, each with its dense equivalent.

use arboret::data::{Field, Kind, Random, Rows, SparseMatrix};
use arboret::ndarray::Array2;
use arboret::{Column, Dataset, Levels};

#[derive(Clone, Copy, Debug)]
pub struct DataShape {
    pub row_count: usize,
    pub feature_count: usize,
    /// The fraction of stored values in most columns. Every 40th column is half full.
    pub density: f64,
    /// 0 for regression.
    pub class_count: usize,
    pub has_weights: bool,
    pub has_categories: bool,
}

pub struct DatasetPair {
    pub dense: Dataset<'static>,
    pub sparse: Dataset<'static>,
}

const CATEGORY_COUNT: usize = 5;

fn is_categorical(shape: DataShape, feature: usize) -> bool {
    shape.has_categories && feature % 13 == 1
}

/// A stored value. Columns differ in their signs, ties, explicit zeros and missing values.
fn generate_value(shape: DataShape, feature: usize, random: &mut Random) -> f64 {
    if feature % 3 == 1 && random.unit() < 0.2 {
        return f64::NAN;
    } else if is_categorical(shape, feature) {
        return random.below(CATEGORY_COUNT) as f64;
    }
    match feature % 5 {
        0 => f64::from(random.unit() as f32),
        1 => 1.0,
        2 => random.below(7) as f64 - 3.0,
        3 => -1.0 - random.below(3) as f64,
        _ => f64::from(random.unit() as f32 - 0.5),
    }
}

/// `seed` also selects the format and the precision of the matrix.
pub fn generate_pair(shape: DataShape, seed: u64) -> DatasetPair {
    let mut random = Random::new(seed);
    let dimensions = (shape.row_count, shape.feature_count);
    let (mut array, mut offsets) = (Array2::zeros(dimensions), vec![0]);
    let (mut indices, mut values, mut signals) = (Vec::new(), Vec::new(), Vec::new());
    for row in 0..shape.row_count {
        let mut signal = random.unit();
        for feature in 0..shape.feature_count {
            if random.unit() < if feature % 40 == 7 { 0.5 } else { shape.density } {
                let value = generate_value(shape, feature, &mut random);
                array[[row, feature]] = value;
                indices.push(feature);
                values.push(value);
                signal += if value.is_nan() { 0.5 } else { value.abs() * (feature % 2) as f64 };
            }
        }
        offsets.push(values.len());
        signals.push(signal);
    }
    let matrix = if seed & 1 == 0 {
        SparseMatrix::from_csr(dimensions, &offsets, indices, values)
    } else {
        let values = Vec::from_iter(values.iter().map(|&value| value as f32));
        SparseMatrix::from_csr(dimensions, &offsets, indices, values)
    };
    let matrix = if seed & 2 == 0 { matrix.unwrap() } else { matrix.unwrap().to_csc() };
    let target = match shape.class_count {
        // Integer targets give many exact ties.
        0 if seed.is_multiple_of(3) => {
            Column::Numeric(signals.iter().map(|y| (2.0 * y).floor()).collect())
        }
        0 => Column::Numeric(signals),
        count => {
            Column::categorical(signals.iter().map(|y| Some((y * count as f64) as usize % count)))
        }
    };
    let create_field = |feature| {
        let levels = Levels::new((0..CATEGORY_COUNT).map(|code| code.to_string())).unwrap();
        let kind =
            if is_categorical(shape, feature) { Kind::Categorical(levels) } else { Kind::Numeric };
        Field { name: format!("x{feature}"), kind }
    };
    let fields = Vec::from_iter((0..shape.feature_count).map(create_field));
    let weights = Vec::from_iter((0..shape.row_count).map(|_| random.below(6) as f64 * 0.3));
    let create_dataset = |rows: Rows<'static>| {
        let data = Dataset::new(fields.clone(), rows, "y", target.clone()).unwrap();
        if shape.has_weights { data.with_weights(weights.clone()).unwrap() } else { data }
    };
    DatasetPair { dense: create_dataset(array.into()), sparse: create_dataset(matrix.into()) }
}
