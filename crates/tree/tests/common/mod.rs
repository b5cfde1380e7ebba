//! Random tables, and a brute-force search that shares no code with the kernels.
#![allow(dead_code, reason = "each test file uses a part")]

use approx::assert_relative_eq;
use arboret_tree::data::{Column, Dataset, Levels, Random, Table};
use arboret_tree::{Criterion, Rule, Tree};

#[derive(Clone, Copy, Debug)]
pub enum Weights {
    Unit,
    Small,
    Large,
    Real,
}

/// Features of every shape, and a target that depends weakly on them. No classes is regression.
pub fn generate_table(
    seed: u64,
    n_rows: usize,
    n_classes: usize,
    weights: Weights,
) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let mut numbers = |draw: &dyn Fn(&mut Random) -> f64| -> Vec<f64> {
        let missing = [0.0, 0.0, 0.02, 0.4][random.below(4)];
        let value = |_| if random.unit() < missing { f64::NAN } else { draw(&mut random) };
        (0..n_rows).map(value).collect()
    };
    let smooth = numbers(&|random| random.unit());
    let tied = numbers(&|random| random.below(4) as f64);
    let coarse = numbers(&|random| random.below(200) as f64);
    let sparse = numbers(&|random| if random.unit() < 0.8 { 0.0 } else { random.unit() - 0.3 });
    let close = numbers(&|random| 1.0 + random.below(5000) as f64 * f64::EPSILON);
    let few = numbers(&|random| random.below(5) as f64);
    let two = numbers(&|random| random.below(2) as f64);
    let signal = |row: usize| {
        let parts = [smooth[row], tied[row] / 4.0, sparse[row], (few[row] % 2.0) / 2.0];
        parts.iter().map(|part| if part.is_nan() { 0.7 } else { *part }).sum::<f64>()
    };
    let noise = [0.2, 2.0, 20.0][random.below(3)];
    let y: Vec<f64> = (0..n_rows).map(|row| signal(row) + noise * random.unit().powi(3)).collect();
    let levels = |values: &[f64]| {
        Column::categorical(values.iter().map(|&value| (!value.is_nan()).then_some(value as u32)))
    };
    let target = match n_classes {
        0 => Column::Numeric(y),
        _ => levels(
            &y.iter()
                .map(|y| (y.abs() * n_classes as f64 / 2.0) % n_classes as f64)
                .collect::<Vec<_>>(),
        ),
    };
    let columns = [("few", levels(&few)), ("two", levels(&two)), ("y", target)];
    let numeric = [
        ("smooth", smooth),
        ("tied", tied),
        ("coarse", coarse),
        ("sparse", sparse),
        ("close", close),
    ];
    let numeric = numeric.map(|(name, values)| (name, Column::Numeric(values)));
    let data = Table::new(numeric.into_iter().chain(columns)).unwrap().target("y").unwrap();
    if let Weights::Unit = weights {
        return data;
    }
    let weight = |row| match weights {
        _ if row > 0 && random.unit() < 0.1 => 0.0,
        Weights::Unit | Weights::Small => 1.0 + random.below(3) as f64,
        Weights::Large => {
            1.0 + random.below(if seed.is_multiple_of(2) { 2_000 } else { 2_000_000 }) as f64
        }
        Weights::Real => 0.01 + random.unit() * 3.0,
    };
    data.with_weights((0..n_rows).map(weight).collect::<Vec<_>>()).unwrap()
}

/// A regression table of [`generate_table`] with counts as targets, many of which are 0.
pub fn generate_count_table(seed: u64, n_rows: usize, weights: Weights) -> Dataset<'static> {
    let data = generate_table(seed, n_rows, 0, weights);
    let scale = [1.0, 0.001, 1e6][seed as usize % 3];
    let counts = data.target().numbers().unwrap().iter().enumerate();
    let counts =
        counts.map(|(row, y)| scale * (y - 1.0).max(0.0).powi(2).floor().max(f64::from(row == 0)));
    let (fields, rows) = (data.schema().features().to_vec(), data.features().clone());
    let counted = Dataset::new(fields, rows, "y", Column::Numeric(counts.collect())).unwrap();
    counted.with_weights(Vec::from_iter((0..n_rows).map(|row| data.weight(row)))).unwrap()
}

/// `data` with the targets of `others` as well.
pub fn add_targets(data: Dataset<'static>, others: &[Dataset<'_>]) -> Dataset<'static> {
    let columns = std::iter::once(&data).chain(others).map(|data| data.target().clone());
    let targets: Vec<_> = columns.enumerate().map(|(index, y)| (format!("y{index}"), y)).collect();
    data.replace_targets(targets).unwrap()
}

/// The rows with weight that reach each node.
pub fn list_rows_by_node(tree: &Tree, data: &Dataset<'_>) -> Vec<Vec<usize>> {
    let mut rows = vec![Vec::new(); tree.n_nodes()];
    for row in (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0) {
        for node in tree.decision_path(&data.features().row(row)).unwrap() {
            rows[node].push(row);
        }
    }
    rows
}

pub struct Oracle<'a> {
    pub data: &'a Dataset<'a>,
    pub criterion: Criterion,
    pub min_rows: usize,
    pub min_weight: f64,
}

impl Oracle<'_> {
    pub fn weight(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.data.weight(row)).sum()
    }

    /// Impurity times weight, from the definitions, as the mean over the targets.
    pub fn compute_total_impurity(&self, rows: &[usize]) -> f64 {
        let targets = self.data.targets();
        let impurities = targets.iter().map(|target| self.compute_target_impurity(target, rows));
        impurities.sum::<f64>() / targets.len() as f64
    }

    /// The midpoint of the values that have at most half of the weight on either side.
    fn find_median(&self, y: &[f64], rows: &[usize]) -> f64 {
        let (mut sorted, half) = (rows.to_vec(), self.weight(rows) / 2.0 * (1.0 - 1e-13));
        sorted.sort_by(|&a, &b| y[a].total_cmp(&y[b]));
        let find_half = |rows: &mut dyn Iterator<Item = &usize>| {
            let mut sum = 0.0;
            let mut candidates = rows.filter(|&&row| {
                sum += self.data.weight(row);
                sum >= half
            });
            y[*candidates.next().unwrap()]
        };
        (find_half(&mut sorted.iter()) + find_half(&mut sorted.iter().rev())) / 2.0
    }

    fn compute_target_impurity(&self, target: &Column, rows: &[usize]) -> f64 {
        let (weight, of) = (self.weight(rows), |row| self.data.weight(row));
        if let Some(y) = target.numbers() {
            if self.criterion == Criterion::AbsoluteError {
                let median = self.find_median(y, rows);
                return rows.iter().map(|&row| of(row) * (y[row] - median).abs()).sum();
            }
            let mean = rows.iter().map(|&row| of(row) * y[row]).sum::<f64>() / weight;
            if self.criterion == Criterion::Poisson {
                let positive_rows = rows.iter().filter(|&&row| y[row] > 0.0);
                return positive_rows.map(|&row| of(row) * y[row] * (y[row] / mean).ln()).sum();
            }
            return rows.iter().map(|&row| of(row) * (y[row] - mean).powi(2)).sum();
        }
        let Column::Categorical { levels, codes } = target else { unreachable!() };
        let (mut counts, classes) = (vec![0.0; levels.len()], levels.names());
        rows.iter().for_each(|&row| counts[codes[row] as usize] += of(row));
        let term = |(&count, class): (&f64, &String)| match &self.criterion {
            Criterion::Entropy => count * (weight / count).log2(),
            Criterion::WeightedGini(given) => {
                let factor =
                    given.iter().find(|given| given.0 == *class).map_or(1.0, |given| given.1);
                count * (1.0 - factor * count / weight)
            }
            _ => count * (1.0 - count / weight),
        };
        counts.iter().zip(classes).filter(|class| *class.0 > 0.0).map(term).sum()
    }

    /// A Poisson leaf must not predict 0.
    pub fn has_valid_mean(&self, rows: &[usize]) -> bool {
        let mut targets = self.data.targets().iter().filter_map(Column::numbers);
        self.criterion != Criterion::Poisson
            || targets.all(|y| rows.iter().any(|&row| y[row] > 0.0))
    }

    pub fn compute_gain(&self, rows: &[usize], goes_left: impl Fn(usize) -> bool) -> Option<f64> {
        let (left, right): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| goes_left(row));
        let allowed = |side: &[usize]| {
            side.len() >= self.min_rows
                && self.weight(side) >= self.min_weight
                && self.has_valid_mean(side)
        };
        (allowed(&left) && allowed(&right)).then(|| {
            self.compute_total_impurity(rows)
                - self.compute_total_impurity(&left)
                - self.compute_total_impurity(&right)
        })
    }

    /// The regression value of `rows`, or their proportion of the second class.
    pub fn compute_value(&self, rows: &[usize]) -> f64 {
        if self.criterion == Criterion::AbsoluteError {
            return self.find_median(self.data.target().numbers().unwrap(), rows);
        }
        let get_target = |row: usize| match self.data.target() {
            Column::Numeric(values) => values[row],
            Column::Categorical { codes, .. } => codes[row].into(),
        };
        let sum: f64 = rows.iter().map(|&row| self.data.weight(row) * get_target(row)).sum();
        sum / self.weight(rows)
    }

    /// The best gain on one feature, over every threshold and side for missing values, or every
    /// grouping of levels.
    pub fn find_best_gain(&self, rows: &[usize], feature: usize) -> Option<f64> {
        self.find_best_allowed_gain(rows, feature, |_, _| true)
    }

    /// As `find_best_gain`, among the candidates whose left and right rows pass `is_allowed`.
    pub fn find_best_allowed_gain(
        &self,
        rows: &[usize],
        feature: usize,
        is_allowed: impl Fn(&[usize], &[usize]) -> bool,
    ) -> Option<f64> {
        let value = |row| self.data.features().get(row, feature);
        let mut best = None;
        let mut offer_candidate = |goes_left: &dyn Fn(usize) -> bool| {
            let Some(gain) = self.compute_gain(rows, goes_left) else { return };
            let (left, right): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| goes_left(row));
            if best.is_none_or(|best| gain > best) && is_allowed(&left, &right) {
                best = Some(gain);
            }
        };
        if let Some(n) = self.data.schema().features()[feature].kind.levels().map(Levels::len) {
            let bit = |row| if value(row).is_nan() { n } else { value(row) as usize };
            (0..1u32 << n).for_each(|set| offer_candidate(&|row| set >> bit(row) & 1 == 1));
        } else {
            let mut thresholds: Vec<f64> =
                rows.iter().map(|&row| value(row)).filter(|x| !x.is_nan()).collect();
            let has_missing = thresholds.len() < rows.len();
            thresholds.sort_by(f64::total_cmp);
            thresholds.dedup();
            for threshold in thresholds {
                offer_candidate(&|row| value(row) <= threshold);
                if has_missing {
                    offer_candidate(&|row| value(row) <= threshold || value(row).is_nan());
                }
            }
        }
        best
    }
}

/// Checks every node of a tree that searched all features against brute force.
pub fn assert_exact(tree: &Tree, oracle: &Oracle<'_>, max_depth: usize, case: &str) {
    let (rows, depths, summaries) =
        (list_rows_by_node(tree, oracle.data), tree.depths(), tree.summaries());
    for (node, node_rows) in rows.iter().enumerate() {
        let (total_impurity, summary) =
            (oracle.compute_total_impurity(node_rows), summaries.get(node));
        assert_eq!(summary.rows, node_rows.len(), "{case}: prediction routes as training did");
        let impurity = summary.impurity(tree.criterion()) * summary.weight();
        assert_relative_eq!(impurity, total_impurity, max_relative = 1e-9, epsilon = 1e-9);
        let is_constant = |target: &Column| {
            node_rows.iter().all(|&row| target.select(&[row]) == target.select(&node_rows[..1]))
        };
        if depths[node] == max_depth || oracle.data.targets().iter().all(is_constant) {
            assert!(tree.is_leaf(node), "{case}");
            continue;
        }
        let features = 0..oracle.data.schema().features().len();
        let gains: Vec<_> =
            features.map(|feature| oracle.find_best_gain(node_rows, feature)).collect();
        let Some(best) = gains.iter().flatten().copied().reduce(f64::max) else {
            assert!(tree.is_leaf(node), "{case}");
            continue;
        };
        let (split, left) = (tree.split(node).expect(case), &rows[tree.children(node).start]);
        let chosen =
            oracle.compute_gain(node_rows, |row| left.binary_search(&row).is_ok()).expect(case);
        assert!(
            chosen >= best - 1e-9 * best - 1e-13 * total_impurity,
            "{case}, node {node}: {chosen} < {best}"
        );
        let ties = |gain: &Option<f64>| gain.is_some_and(|gain| gain >= best * (1.0 - 1e-14));
        assert!(
            !gains[..split.feature].iter().any(ties),
            "{case}, node {node}: a tie goes to the first column"
        );
        if let Rule::Threshold(threshold) = split.rule {
            let values =
                || node_rows.iter().map(|&row| oracle.data.features().get(row, split.feature));
            let low = values().filter(|&x| x <= threshold).fold(f64::MIN, f64::max);
            let high = values().filter(|&x| x > threshold).fold(f64::MAX, f64::min);
            assert_relative_eq!(threshold, (low + high) / 2.0, max_relative = 1e-15);
        }
    }
}
