use arboret::Seen;
use arboret::tree::{BranchStats, Candidate, Ineligibility, SplitTable};
use console::Alignment::{Left, Right};
use console::style;

use super::formula::format_impurity_formula;
use super::{Splits, get_leaf_value};
use crate::show::grid::Grid;
use crate::show::text::{counted, format_heading, format_name, impurity_name, printable, rounded};

/// Up to this many classes get a column each.
const MAX_CLASS_COLUMNS: usize = 8;
const MAX_BRANCHES: usize = 50;
/// Of more features than this, only those of the highest gain are listed.
const MAX_FEATURES: usize = 200;
/// The terms of a sum beyond this many are elided.
const MAX_TERMS: usize = 6;
/// A longer test goes in a footnote.
const TEST_WIDTH: usize = 44;
/// The maximum display width of a test in the label of a branch's impurity.
const LABEL_WIDTH: usize = 24;

/// A table of splits, with one line per branch.
struct SplitGrid<'a> {
    splits: &'a Splits<'a>,
    grid: Grid,
    /// The classes that have a column: none if there are too many.
    columns: Vec<usize>,
    footnotes: Vec<String>,
}

impl Splits<'_> {
    pub fn format_report(&self, conditions: &[String]) -> String {
        let (node, measure) = (&self.table.node, impurity_name(&self.table.criterion));
        let location = match conditions {
            [] => "the root".into(),
            _ => printable(&conditions.join(" and ")),
        };
        let summary = format!(
            "{location}; {} ({}); {measure} {}",
            counted(node.rows, "row"),
            self.format_node_stats(node),
            self.format_score(node.impurity),
        );
        let mut split_grid = SplitGrid::new(self);
        let conclusion = match &self.listing {
            Some((feature, all)) => {
                let (best, seen) =
                    (SplitTable::find_highest_gain(all), &self.collect_seen_values(*feature));
                for (index, split) in all.iter().enumerate() {
                    split_grid.add(split, seen, best == Some(index), None);
                }
                match best {
                    Some(best) => {
                        let count = counted(all.len(), "two-way split");
                        format_heading("Best", &format!("* marks the highest gain of {count}"))
                            + &self.format_calculation(&all[best])
                    }
                    None => format_heading("No split", "the feature does not vary here"),
                }
            }
            None => {
                let features = self.select_listed_features();
                features.iter().for_each(|&feature| split_grid.add_feature(feature));
                if let omitted @ 1.. = self.table.features.len() - features.len() {
                    split_grid
                        .footnotes
                        .push(format!("  ({} in --json)\n", counted(omitted, "more feature")));
                }
                self.format_conclusion()
            }
        };
        let footnotes = split_grid.footnotes.concat();
        format!(
            "{}{}\n{}{footnotes}\n{conclusion}",
            format_heading("Node", &summary),
            self.format_impurity_line(measure, &node.classes, node.impurity),
            split_grid.grid
        )
    }

    /// The best feature and those of the highest gain, up to [`MAX_FEATURES`], in schema order.
    fn select_listed_features(&self) -> Vec<usize> {
        let get_priority = |feature| match self.table.get_candidate(feature) {
            _ if self.table.best == Some(feature) => f64::INFINITY,
            candidate => candidate.map_or(f64::NEG_INFINITY, |candidate| candidate.gain),
        };
        let mut features = Vec::from_iter(0..self.table.features.len());
        features.sort_by(|&left, &right| get_priority(right).total_cmp(&get_priority(left)));
        features.truncate(MAX_FEATURES);
        features.sort_unstable();
        features
    }

    fn format_conclusion(&self) -> String {
        let Some(best) = self.table.best.and_then(|best| self.table.get_candidate(best)) else {
            let is_pure = self.table.node.impurity == 0.0;
            return format_heading(
                "Leaf",
                if is_pure { "the node is pure" } else { "no split qualifies" },
            );
        };
        let rule = match self.table.uses_gain_ratio() {
            true => "the highest gain ratio among the features of at least average gain",
            false => "the highest gain",
        };
        let best_feature = format_name(self.get_feature_name(best.split.feature));
        format_heading("Best", &format!("{best_feature}, for {rule}"))
            + &self.format_calculation(best)
    }

    /// The line `label = formula = impurity`. Empty unless the criterion is Gini or entropy.
    fn format_impurity_line(&self, label: &str, class_counts: &[f64], impurity: f64) -> String {
        format_impurity_formula(&self.table.criterion, class_counts)
            .map(|formula| format!("  {label} = {formula} = {}\n", self.format_score(impurity)))
            .unwrap_or_default()
    }

    /// The impurity lines of the branches whose terms the weighted mean shows.
    fn format_branch_impurities(&self, split: &Candidate) -> String {
        let (measure, feature) = (impurity_name(&self.table.criterion), split.split.feature);
        let tests = self.format_tests(split, &self.collect_seen_values(feature));
        let non_empty = split.branches.iter().zip(tests).filter(|(branch, _)| branch.rows > 0);
        let format_line = |(branch, test): (&BranchStats, String)| {
            let test = console::truncate_str(&printable(&test), LABEL_WIDTH, "…").into_owned();
            let label =
                format!("{measure}({} {test})", format_name(self.get_feature_name(feature)));
            self.format_impurity_line(&label, &branch.classes, branch.impurity)
        };
        non_empty.take(MAX_TERMS).map(format_line).collect()
    }

    /// The calculation of a split's scores, term by term.
    fn format_calculation(&self, split: &Candidate) -> String {
        let (measure, total) =
            (impurity_name(&self.table.criterion), self.table.node.moments.weight);
        let known = rounded(total - split.shared_weight);
        let non_empty: Vec<_> = split.branches.iter().filter(|branch| branch.rows > 0).collect();
        let sum = |sign: &str, term: &dyn Fn(String, &BranchStats) -> String| {
            let terms = non_empty.iter().map(|branch| term(rounded(branch.moments.weight), branch));
            let terms: Vec<_> = terms.take(MAX_TERMS).collect();
            terms.join(sign)
                + &if non_empty.len() > MAX_TERMS { format!("{sign}…") } else { "".into() }
        };
        let [impurity, gain] = [split.impurity, split.gain].map(|score| self.format_score(score));
        let mean = sum(" + ", &|size, branch| {
            format!("{size}/{known} × {}", self.format_score(branch.impurity))
        });
        let mut lines = self.format_branch_impurities(split);
        lines += &format!("  weighted {measure} = {mean} = {impurity}\n");
        let total_text = rounded(total);
        lines += &if split.shared_weight > 0.0 {
            let before = split.gain * total / (total - split.shared_weight) + split.impurity;
            let sum_class = |class| non_empty.iter().map(|branch| branch.classes[class]).sum();
            let counts: Vec<f64> = (0..self.table.node.classes.len()).map(sum_class).collect();
            let label = format!("{measure}(rows that have a value)");
            let line = self.format_impurity_line(&label, &counts, before);
            let before = self.format_score(before);
            line + &format!(
                "  gain = {known}/{total_text} × ({before} − {impurity}) = {gain}, from the rows that have a value\n"
            )
        } else {
            format!(
                "  gain = {} − {impurity} = {gain}\n",
                self.format_score(self.table.node.impurity)
            )
        };
        let mut sizes = sum(" : ", &|size, _| size);
        if split.shared_weight > 0.0 {
            sizes += &format!(" : {}", rounded(split.shared_weight));
        }
        let (information, ratio) = (split.split_information, self.format_score(split.gain_ratio));
        let net = match split.penalty > 0.0 {
            true => format!("({gain} − {})", self.format_score(split.penalty)),
            false => gain,
        };
        lines += &format!("  split info = the entropy of {sizes} = {information:.4}\n");
        lines += &format!("  gain ratio = {net} / {information:.4} = {ratio}\n");
        if let Some(average) = self.table.average_gain {
            lines += &format!("  average gain, after penalties = {}\n", self.format_score(average));
        }
        if self.table.uses_gain_ratio()
            && self.data.schema().features().iter().any(|field| field.kind.levels().is_none())
        {
            lines +=
                &format!("  a threshold's penalty = log2(the thresholds allowed) / {total_text}\n");
        }
        lines
    }

    /// The mean or the median, or the count of each class that is present.
    fn format_node_stats(&self, stats: &BranchStats) -> String {
        let Some(classes) = self.data.schema().classes() else {
            return format!("{} {}", self.get_value_name(), rounded(get_leaf_value(stats)));
        };
        let present = classes.names().iter().zip(&stats.classes).filter(|class| *class.1 > 0.0);
        let counts =
            present.map(|(class, &count)| format!("{}: {}", format_name(class), rounded(count)));
        counts.collect::<Vec<_>>().join(", ")
    }

    fn format_score(&self, score: f64) -> String {
        self.data.schema().classes().map_or_else(|| rounded(score), |_| format!("{score:.4}"))
    }
}

impl<'a> SplitGrid<'a> {
    fn new(splits: &'a Splits<'a>) -> Self {
        let (counts, data) = (&splits.table.node.classes, splits.data);
        let mut columns: Vec<_> = (0..counts.len()).filter(|&class| counts[class] > 0.0).collect();
        if columns.len() > MAX_CLASS_COLUMNS {
            columns.clear();
        }
        let size = if data.weights().is_some() { "weight" } else { "rows" };
        let mut titles = Vec::from(["", "feature", "branch", size].map(String::from));
        match data.schema().classes() {
            Some(classes) => {
                titles.extend(columns.iter().map(|&index| format_name(&classes.names()[index])))
            }
            None => titles.push(splits.get_value_name().into()),
        }
        let scores = [impurity_name(&splits.table.criterion), "weighted", "gain"].into_iter();
        let scores = scores.chain(splits.table.uses_gain_ratio().then_some("penalty"));
        titles.extend(scores.chain(["split info", "gain ratio"]).map(String::from));
        let alignments = (0..titles.len()).map(|index| if index < 3 { Left } else { Right });
        let grid = Grid::new(alignments.chain([Left])).header(titles);
        Self { splits, grid, columns, footnotes: Vec::new() }
    }

    fn add_feature(&mut self, feature: usize) {
        let splits = self.splits;
        let (is_best, ineligibility) =
            (splits.table.best == Some(feature), splits.table.find_ineligibility(feature));
        match splits.table.get_candidate(feature) {
            Some(split) => {
                self.add(split, &splits.collect_seen_values(feature), is_best, ineligibility)
            }
            None => {
                self.grid.push([
                    "".into(),
                    format_name(splits.get_feature_name(feature)),
                    "(no split)".into(),
                ]);
            }
        }
    }

    fn add(
        &mut self,
        split: &Candidate,
        seen: &Seen,
        is_best: bool,
        ineligibility: Option<Ineligibility>,
    ) {
        let splits = self.splits;
        let branches = split.branches.iter().zip(splits.format_tests(split, seen));
        for (index, (branch, test)) in branches.enumerate().take(MAX_BRANCHES) {
            let mut cells = vec![String::new(), String::new(), self.truncate_test(&test)];
            cells.extend(self.format_branch_cells(branch));
            let mut scores =
                vec![splits.format_score(split.impurity), splits.format_score(split.gain)];
            let penalty = (split.penalty > 0.0).then(|| splits.format_score(split.penalty));
            scores.extend(splits.table.uses_gain_ratio().then(|| penalty.unwrap_or_default()));
            scores.extend([
                format!("{:.4}", split.split_information),
                splits.format_score(split.gain_ratio),
            ]);
            let mut remarks = Vec::new();
            if index == 0 {
                cells[0] = if is_best { style("*").bold().cyan().to_string() } else { "".into() };
                cells[1] = format_name(splits.get_feature_name(split.split.feature));
                remarks.extend(ineligibility.map(|reason| format!("not eligible: {reason}")));
            } else {
                scores.fill(String::new());
            }
            if self.columns.is_empty() && !branch.classes.is_empty() {
                remarks.push(splits.format_node_stats(branch));
            }
            self.grid.push(cells.into_iter().chain(scores).chain([remarks.join("; ")]));
        }
        let create_remark_row =
            |text: String, size: String| [String::new(), String::new(), text, size];
        if split.branches.len() > MAX_BRANCHES {
            let hidden = split.branches.len() - MAX_BRANCHES;
            self.grid.push(create_remark_row(format!("({hidden} more in --json)"), "".into()));
        }
        if split.shared_weight > 0.0 {
            self.grid.push(create_remark_row(
                "is missing (fractional)".into(),
                rounded(split.shared_weight),
            ));
        }
    }

    fn format_branch_cells(&self, branch: &BranchStats) -> Vec<String> {
        let mut cells = vec![rounded(branch.moments.weight)];
        cells.extend(self.columns.iter().map(|&class| rounded(branch.classes[class])));
        let unless_empty = |text| if branch.rows > 0 { text } else { String::new() };
        if branch.classes.is_empty() {
            cells.push(unless_empty(rounded(get_leaf_value(branch))));
        }
        cells.push(unless_empty(self.splits.format_score(branch.impurity)));
        cells
    }

    fn truncate_test(&mut self, test: &str) -> String {
        let test = printable(test);
        if console::measure_text_width(&test) <= TEST_WIDTH {
            return test;
        }
        let mark = format!("[{}]", self.footnotes.len() + 1);
        self.footnotes.push(format!("  {mark} {test}\n"));
        console::truncate_str(&test, TEST_WIDTH, &format!("… {mark}")).into()
    }
}
