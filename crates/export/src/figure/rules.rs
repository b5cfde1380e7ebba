//! One if-then rule per leaf.

use std::borrow::Cow;

use arboret_tree::Summary;
use arboret_tree::model::LeafValue;

use super::Figure;
use super::domain::{Domain, Visit};
use super::node_text::format_percent;
use crate::branches::{IN, format_membership};
use crate::words::{counted, printable};

impl Figure<'_> {
    /// One rule per leaf and line, with one condition for each feature on its path. A missing
    /// value fails a condition that does not mention it. An unknown category follows missing
    /// values, unless another branch says `or unknown`. Notes start with `#`.
    pub fn rules(&self) -> String {
        let (max_depth, mut out) = (self.options.max_depth.unwrap_or(usize::MAX), String::new());
        self.visit_preorder(max_depth, |visit| {
            if self.tree.is_leaf(visit.node) || visit.depth == max_depth {
                out += &self.format_rule(&visit);
            }
        });
        self.list_notes(max_depth).iter().fold(out, |out, note| out + "# " + note + "\n")
    }

    fn format_rule(&self, &Visit { node, path, .. }: &Visit<'_>) -> String {
        let conditions: Vec<_> = path.iter().map(|domain| self.format_condition(domain)).collect();
        let conditions = if path.is_empty() { "true".into() } else { conditions.join(" and ") };
        format!(
            "if {conditions} then {}  [{}; {}]\n",
            Vec::from_iter(self.list_predictions(node)).join(" and "),
            self.format_support(node),
            self.format_confidence(node),
        )
    }

    fn format_support(&self, node: usize) -> String {
        let fraction = format_percent(self.compute_fraction(node));
        if self.weighting.has_weight_amounts() {
            format!("support {}, {fraction} of the weight", self.format_size(node))
        } else {
            format!("support {}, {fraction}", counted(self.summaries.get(node).rows, "row"))
        }
    }

    fn format_confidence(&self, node: usize) -> String {
        let summary = self.summaries.get(node);
        if summary.rows == 0 {
            let is_explicit = self.tree.get_explicit_value(node).is_some();
            return if is_explicit { "explicit value" } else { "predicts as its parent" }.into();
        }
        let pairs = summary.targets().zip(self.get_value(node).targets());
        let texts = pairs.map(|(summary, value)| self.format_target_confidence(summary, value));
        let add_name = |(text, name)| match self.tree.schema().is_multi_output() {
            true => format!("{name}: {text}"),
            false => text,
        };
        Vec::from_iter(texts.zip(self.list_target_names()).map(add_name)).join("; ")
    }

    fn format_target_confidence(&self, summary: Summary<'_>, value: LeafValue<'_>) -> String {
        let label = if self.is_weighted() { "weighted " } else { "" };
        if summary.median().is_some() {
            let deviation = self.format_number(summary.impurity(self.tree.criterion()));
            return format!("{label}mean absolute deviation {deviation}");
        }
        let Some(class) = self.model.select_leaf_class(value) else {
            let deviation = summary.compute_standard_deviation().unwrap_or(f64::NAN);
            return format!("{label}standard deviation {}", self.format_number(deviation));
        };
        let proportion = summary.compute_class_proportion(class);
        let confidence = format!("{label}confidence {}", format_percent(proportion));
        match self.weighting.compute_unweighted_proportion(summary, class) {
            Some(proportion) if self.weighting.has_row_counts() => {
                format!("confidence {}; {confidence}", format_percent(proportion))
            }
            Some(proportion) if self.is_weighted() => {
                format!(
                    "confidence without class weights {}; {confidence}",
                    format_percent(proportion)
                )
            }
            _ => confidence,
        }
    }

    fn format_condition(&self, domain: &Domain) -> String {
        let Domain { feature, interval, values, accepts_unknown } = domain;
        let name = self.format_feature_name(*feature);
        let format_bound = |threshold| self.format_threshold(*feature, threshold);
        let mut test = match (self.get_kind(*feature).levels(), *interval) {
            (_, None) if values.levels.is_empty() && values.missing => {
                return format!("{name} is missing");
            }
            (_, None) if values.levels.is_empty() && *accepts_unknown => {
                return format!("{name} is unknown");
            }
            (Some(all), _) if all.len() == values.levels.len() => format!("{name} is not missing"),
            (Some(all), _) => {
                let category = |&code: &u32| quote_category(&all.names()[code as usize]);
                let levels: Vec<_> = values.levels.iter().map(category).collect();
                let levels: Vec<_> = levels.iter().map(|category| &**category).collect();
                format!("{name} {}", printable(&format_membership(&levels, IN, usize::MAX)))
            }
            (None, Some((f64::NEG_INFINITY, f64::INFINITY))) => format!("{name} is not missing"),
            (None, Some((f64::NEG_INFINITY, high))) => format!("{name} <= {}", format_bound(high)),
            (None, Some((low, f64::INFINITY))) => format!("{name} > {}", format_bound(low)),
            (None, Some((low, high))) => {
                format!("{} < {name} <= {}", format_bound(low), format_bound(high))
            }
            (None, None) => "false".into(),
        };
        if values.missing {
            test += " or missing";
        }
        domain.append_unknown(&mut test);
        if values.missing || *accepts_unknown { format!("({test})") } else { test }
    }
}

/// Quotes a category name that contains a delimiter of the rule syntax.
fn quote_category(category: &str) -> Cow<'_, str> {
    let has_delimiter =
        [",", "{", "}", "\"", " and ", " or ", " then "].iter().any(|part| category.contains(part));
    if has_delimiter {
        format!("\"{}\"", category.replace('"', "\"\"")).into()
    } else {
        category.into()
    }
}
