use arboret_data::{Column, Dataset, Random, Table};
use arboret_io::Reader;
use arboret_tree::TreeParams;

pub fn open_dataset(name: &str) -> Reader {
    arboret_io::read_csv(format!("{}/../../datasets/{name}.csv", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

/// A table whose target is its last column.
pub fn load_dataset(name: &str) -> Dataset<'static> {
    let reader = open_dataset(name);
    let target = reader.names().last().unwrap().clone();
    reader.target(&target).unwrap()
}

/// A dataset with one row for each letter of `classes`, whose only feature is the row index.
pub fn create_sequence(classes: &str) -> Dataset<'static> {
    let x = Column::Numeric((0..classes.len()).map(|row| row as f64).collect());
    let y = Column::categorical(classes.chars().map(Some));
    Table::new([("x", x), ("y", y)]).unwrap().target("y").unwrap()
}

/// The inputs of a property test. The seed selects the algorithm, task, weights and missing values.
pub struct TestCase {
    pub params: TreeParams,
    random: Random,
    seed: u64,
}

impl TestCase {
    pub fn new(seed: u64) -> Self {
        let presets =
            [TreeParams::cart(), TreeParams::id3(), TreeParams::c45(), TreeParams::cart()];
        Self { params: presets[seed as usize % 4].clone(), random: Random::new(seed), seed }
    }

    pub fn has_classes(&self) -> bool {
        self.seed % 4 != 3
    }

    pub fn generate_dataset(&mut self, n_rows: usize) -> Dataset<'static> {
        let (has_missing, has_weights) = (self.seed & 4 > 0, self.seed & 8 > 0);
        let (has_classes, random) = (self.has_classes(), &mut self.random);
        let mut sample = |bound| Vec::from_iter((0..n_rows).map(|_| random.below(bound)));
        let (a, b, c, noise, missing_columns, weights) =
            (sample(12), sample(4), sample(5), sample(9), sample(15), sample(9));
        let is_known = |row: usize, column| !has_missing || missing_columns[row] != column;
        let create_numeric_column = |values: &[usize], column| {
            let value = |row| if is_known(row, column) { values[row] as f64 } else { f64::NAN };
            Column::Numeric((0..n_rows).map(value).collect())
        };
        let y = (0..n_rows).map(|row| a[row] / 4 + b[row] / 2 + c[row] / 4 + noise[row] / 7);
        let y = match has_classes {
            true => Column::categorical(y.map(|y| Some(y % 3))),
            false => Column::Numeric(y.map(|y| y as f64).collect()),
        };
        let categories =
            Column::categorical((0..n_rows).map(|row| is_known(row, 1).then_some(b[row])));
        let columns = [
            ("a", create_numeric_column(&a, 0)),
            ("b", categories),
            ("c", create_numeric_column(&c, 2)),
            ("y", y),
        ];
        let data = Table::new(columns).unwrap().target("y").unwrap();
        let weights = weights.iter().map(|&weight| (weight as f64).sqrt() * 1.1);
        if has_weights { data.with_weights(Vec::from_iter(weights)).unwrap() } else { data }
    }
}
