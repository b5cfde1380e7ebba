use arboret::Seen;
use arboret::tree::{BranchStats, Candidate, Rule};
use serde_json::{Value, json};

use super::{Splits, get_leaf_value};

impl Splits<'_> {
    pub fn to_json(&self) -> Value {
        let feature = |index| {
            let mut object = self.convert_candidate_to_json(
                self.table.get_candidate(index),
                &self.collect_seen_values(index),
            );
            object["objection"] =
                self.table.find_ineligibility(index).map(|reason| reason.to_string()).into();
            (self.get_feature_name(index), object)
        };
        let mut object = self.convert_stats_to_json(&self.table.node);
        object["criterion"] = self.table.criterion.name().into();
        object["best"] = self.table.best.map(|best| self.get_feature_name(best)).into();
        object["features"] = (0..self.table.features.len()).map(feature).collect();
        if let Some((feature, all)) = &self.listing {
            let seen = &self.collect_seen_values(*feature);
            object["splits"] =
                all.iter().map(|split| self.convert_candidate_to_json(Some(split), seen)).collect();
        }
        object
    }

    /// If `candidate` is `None`, the impurity is the node's and the scores are 0.
    fn convert_candidate_to_json(&self, candidate: Option<&Candidate>, seen: &Seen) -> Value {
        let score = |score: fn(&Candidate) -> f64| candidate.map_or(0.0, score);
        let threshold = candidate.and_then(|candidate| match candidate.split.rule {
            Rule::Threshold(threshold) => Some(threshold),
            _ => None,
        });
        let branch = |(stats, test): (_, String)| {
            let mut object = self.convert_stats_to_json(stats);
            object["test"] = test.into();
            object
        };
        let branches = candidate.iter().flat_map(|candidate| {
            candidate.branches.iter().zip(self.format_tests(candidate, seen))
        });
        json!({
            "impurity": candidate.map_or(self.table.node.impurity, |candidate| candidate.impurity),
            "gain": score(|candidate| candidate.gain),
            "penalty": score(|candidate| candidate.penalty),
            "split_information": score(|candidate| candidate.split_information),
            "gain_ratio": score(|candidate| candidate.gain_ratio),
            "threshold": threshold,
            "shared_weight": score(|candidate| candidate.shared_weight),
            "branches": Value::from_iter(branches.map(branch)),
        })
    }

    fn convert_stats_to_json(&self, stats: &BranchStats) -> Value {
        let mut object = json!({ "rows": stats.rows, "weight": stats.moments.weight, "impurity": stats.impurity });
        match self.data.schema().classes() {
            Some(classes) => {
                object["classes"] = classes.names().iter().zip(stats.classes.clone()).collect();
            }
            None => {
                object[self.get_value_name()] =
                    (stats.rows > 0).then(|| get_leaf_value(stats)).into()
            }
        }
        object
    }
}
