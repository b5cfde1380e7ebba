//! The JSON export.

use std::fmt;

use arboret_data::cancellation::unwind_if_cancelled;
use arboret_data::encoder::{self, Decimal, Encoder, MissingMarkers, Notation, UnknownRouting};
use arboret_data::encoder::{CategoryMatch, CategoryMatcher, ColumnFormat, ColumnType, DateOrder};
use arboret_data::metrics::DecisionRule;
use arboret_data::{Field, Kind, Levels};
use arboret_tree::model::{Calibration, EnsembleView};
use arboret_tree::{Missing, Rule, Summaries, Tree};
use serde_json::{Value, json};

use crate::words::json_text;

/// Serializes an ensemble or a slice of trees, and its schema, with one node per line. Numbers are exact.
/// `docs/exporting.md` describes every key.
pub fn to_json<'a>(model: impl Into<EnsembleView<'a>>) -> String {
    Json::new(model).to_string()
}

/// The text of [`to_json`]. `write!` streams it, one node at a time.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(EnsembleView<'a>);

impl<'a> Json<'a> {
    /// The text of an ensemble or a slice of trees.
    pub fn new(model: impl Into<EnsembleView<'a>>) -> Self {
        Self(model.into())
    }
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (model, trees) = (self.0, self.0.trees());
        out.write_str("{\n\"version\": 1,\n")?;
        if let Some(tree) = trees.first() {
            let mut write_entry =
                |key, value: Value| writeln!(out, "\"{key}\": {},", json_text(&value));
            let encoder = tree.schema().encoder();
            let describe = |field| describe_field(field, encoder);
            write_entry("features", tree.schema().features().iter().map(describe).collect())?;
            match tree.schema().targets() {
                [target] => write_entry("target", describe(target))?,
                targets => write_entry("targets", targets.iter().map(describe).collect())?,
            }
            write_entry("encoder", describe_encoder(encoder))?;
            write_entry("criterion", tree.criterion().name().into())?;
            write_entry("shrinkage", describe_shrinkage(trees))?;
            write_entry("calibration", model.calibration().map(describe_calibration).into())?;
            let classes = tree.schema().classes().map_or(&[][..], Levels::names);
            let rule = model.decision_rule().map(|rule| describe_rule(rule, classes));
            write_entry("decision_rule", rule.into())?;
        }
        out.write_str("\"trees\": [")?;
        for (index, tree) in trees.iter().enumerate() {
            out.write_str(if index == 0 { "{\"nodes\": [" } else { ", {\"nodes\": [" })?;
            // A forest's rule applies to its mean output, and not to the nodes of one tree.
            let node_model = if trees.len() == 1 { model } else { trees.into() };
            let (decreases, summaries) = (tree.compute_split_gains(), tree.summaries());
            for (id, decrease) in decreases.into_iter().enumerate() {
                unwind_if_cancelled();
                out.write_str(if id == 0 { "\n" } else { ",\n" })?;
                out.write_str(&json_text(&describe_node(
                    tree, id, &summaries, decrease, node_model,
                )))?;
            }
            out.write_str("\n]}")?;
        }
        out.write_str("]\n}\n")
    }
}

/// One strength if all `trees` have it, and otherwise a list.
fn describe_shrinkage(trees: &[Tree]) -> Value {
    match trees.iter().all(|tree| tree.shrinkage() == trees[0].shrinkage()) {
        true => trees[0].shrinkage().into(),
        false => trees.iter().map(Tree::shrinkage).collect(),
    }
}

fn describe_calibration(calibration: Calibration) -> Value {
    match calibration {
        Calibration::Power(exponent) => json!({"kind": "power", "exponent": exponent}),
        Calibration::Linear { intercept, slope } => {
            json!({"kind": "linear", "intercept": intercept, "slope": slope})
        }
    }
}

fn describe_rule(rule: &DecisionRule, classes: &[String]) -> Value {
    match rule {
        &DecisionRule::Threshold { class, probability } => {
            json!({"kind": "threshold", "class": classes[class], "probability": probability})
        }
        DecisionRule::Costs(costs) => {
            let list_costs = |truth| -> Value {
                (0..classes.len()).map(|predicted| costs.get_cost(truth, predicted)).collect()
            };
            json!({"kind": "costs", "costs": Value::from_iter((0..classes.len()).map(list_costs))})
        }
    }
}

fn describe_field(field: &Field, encoder: &Encoder) -> Value {
    let kind = match &field.kind {
        Kind::Numeric => "number",
        Kind::Date => "date",
        Kind::DateTime => "date-time",
        Kind::Time => "time",
        Kind::Categorical(_) => "category",
        Kind::Ordinal(_) => "ordinal",
    };
    let mut description = json!({"name": field.name, "kind": kind});
    if let Some(levels) = field.kind.categories() {
        description["levels"] = levels.names().into();
        if ColumnType::from(&field.kind) == ColumnType::Boolean {
            let matcher = CategoryMatcher::new(levels);
            let find_name = |value| match matcher
                .match_value(&encoder::Value::Boolean(value), &Notation::default())
            {
                CategoryMatch::Known(code) => levels.name(code),
                _ => None,
            };
            description["boolean"] = json!({"false": find_name(false), "true": find_name(true)});
        }
    }
    if let Some(format) = encoder.formats.get(&field.name) {
        description["format"] = describe_format(format);
    }
    description
}

fn describe_format(format: &ColumnFormat) -> Value {
    let ColumnFormat { decimal, date_order, first_year, unit, has_time_zone } = format;
    json!({
        "decimal": decimal.map(|decimal| match decimal {
            Decimal::Point => "point",
            Decimal::Comma => "comma",
        }),
        "date_order": date_order.map(|order| match order {
            DateOrder::DayFirst => "day-first",
            DateOrder::MonthFirst => "month-first",
        }),
        "first_year": first_year,
        "unit": unit,
        "has_time_zone": has_time_zone,
    })
}

fn describe_encoder(encoder: &Encoder) -> Value {
    json!({
        "markers": {
            "declared": encoder.markers.declared(),
            "excluded": encoder.markers.excluded(),
            "standard": MissingMarkers::STANDARD,
            "placeholders": MissingMarkers::PLACEHOLDERS,
        },
        "unknown_routing": match encoder.unknown_routing {
            UnknownRouting::HeaviestChild => "heaviest-child",
            UnknownRouting::AsMissing => "as-missing",
        },
    })
}

fn describe_node(
    tree: &Tree,
    id: usize,
    summaries: &Summaries,
    decrease: f64,
    model: EnsembleView<'_>,
) -> Value {
    let (summary, value) = (summaries.get(id), tree.get_node_value(id, summaries));
    let mut node = json!({
        "id": id,
        "rows": summary.rows,
        "weight": summary.weight(),
        "impurity": (summary.rows > 0).then(|| summary.impurity(tree.criterion())),
    });
    let targets = tree.schema().targets().iter().zip(summary.targets()).zip(value.targets());
    for ((field, summary), value) in targets {
        // With several targets, each key has an array with an element for each target.
        let mut insert = |key: &str, element: Value| match &mut node[key] {
            slot if !tree.schema().is_multi_output() => *slot = element,
            Value::Array(elements) => elements.push(element),
            slot => *slot = json!([element]),
        };
        let Some(classes) = field.kind.levels() else {
            insert("prediction", value.number().into());
            continue;
        };
        let mut probabilities = vec![0.0; classes.len()];
        value.add_to(1.0, &mut probabilities);
        insert("counts", summary.class_weights(classes.len()).into());
        insert("probabilities", probabilities.into());
        insert(
            "prediction",
            model.select_leaf_class(value).map(|class| &*classes.names()[class]).into(),
        );
    }
    let Some(split) = tree.split(id) else { return node };
    let Field { name, kind } = &tree.schema().features()[split.feature];
    node["feature"] = name.as_str().into();
    let names = kind.levels().map_or(&[][..], Levels::names);
    let list_names =
        |codes: &[u32]| Value::from_iter(codes.iter().map(|&code| &*names[code as usize]));
    node["test"] = match split.rule {
        Rule::Threshold(threshold) => {
            node["threshold"] = threshold.into();
            "threshold"
        }
        Rule::IsMissing => "is-missing",
        Rule::EachLevel => "each-level",
        Rule::EachListedLevel(codes) => {
            node["levels"] = list_names(&codes);
            "each-listed-level"
        }
        Rule::Levels(codes) => {
            node["levels"] = list_names(&codes);
            node["levels_child"] =
                codes.first().map(|&code| tree.child_for(id, code.into())).into();
            "levels"
        }
    }
    .into();
    node["children"] = tree.children(id).collect();
    node["missing_child"] = match split.missing {
        Missing::Branch(branch) => (tree.children(id).start + branch).into(),
        Missing::Fractional => Value::Null,
    };
    if kind.categories().is_some() {
        let is_fractional = tree.is_fractional(id, Levels::UNKNOWN);
        node["unknown_child"] =
            (!is_fractional).then(|| tree.child_for(id, Levels::UNKNOWN)).into();
    }
    node["impurity_decrease"] = decrease.into();
    node
}
