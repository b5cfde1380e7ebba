//! Renders the headline metrics, each beside its baseline.

use arboret_data::Schema;
use arboret_data::metrics::Metric;
use arboret_explain::analysis::{ClassificationScores, MetricScore, Scores, TaskScores};
use serde_json::{Value, json};

use super::format::{capitalize, format_cost, format_percent, format_rate, rounded};

struct Tile {
    /// As it is written within a sentence.
    name: String,
    value: String,
    note: Option<String>,
}

/// The name of the first tile starts with `evaluation_name`.
pub fn render_tiles(
    schema: &Schema,
    scores: &Scores,
    positive_class: Option<usize>,
    evaluation_name: &str,
) -> Value {
    let create_tile = |score| create_metric_tile(schema, score, positive_class);
    let mut tiles: Vec<Tile> = scores.metrics.iter().map(create_tile).collect();
    match &scores.task {
        TaskScores::Regression(task) => {
            let name = "root mean squared error".into();
            tiles.insert(1, Tile { name, value: rounded(task.rmse), note: None });
        }
        TaskScores::Classification(task) => {
            // Recall precedes accuracy and log loss if the classes are imbalanced.
            let index = if task.is_imbalanced { tiles.len().min(3) } else { tiles.len() };
            let recall = positive_class.and_then(|class| create_recall_tile(task, class));
            tiles.splice(index..index, recall);
            tiles.extend(task.cost.map(|cost| Tile {
                name: "mean cost".into(),
                value: format_cost(cost.value),
                note: Some(format!("best constant: {}", format_cost(cost.baseline))),
            }));
        }
    }
    tiles[0].name.insert_str(0, &format!("{evaluation_name} "));
    let render_tile = |tile: &Tile| json!({ "name": capitalize(&tile.name), "value": tile.value, "note": tile.note });
    tiles.iter().map(render_tile).collect()
}

fn create_metric_tile(schema: &Schema, score: &MetricScore, positive_class: Option<usize>) -> Tile {
    let format_value = |value: f64| match score.metric {
        Metric::Accuracy | Metric::BalancedAccuracy => format_percent(value),
        Metric::Auc | Metric::AveragePrecision | Metric::R2 => format!("{value:.3}"),
        Metric::LogLoss | Metric::Brier => format!("{value:.4}"),
        _ => rounded(value),
    };
    let title = score.metric.get_title();
    let name = match (score.metric, schema.classes().map(|classes| classes.names()), positive_class)
    {
        (Metric::Mae, ..) => "mean absolute error".into(),
        (Metric::AveragePrecision, Some(names @ [_, _]), Some(class)) => {
            format!("{title} of {}", names[class])
        }
        (metric, Some([_, _, _, ..]), _) if metric.is_ranking() => format!("{title}, class mean"),
        _ => title.into(),
    };
    let baseline_name = match score.metric {
        Metric::Accuracy => "majority class",
        Metric::AveragePrecision => "base rate",
        _ => "chance",
    };
    let note = score.baseline.map(|value| format!("{baseline_name}: {}", format_value(value)));
    Tile { name, value: format_value(score.value), note }
}

/// `None` if no scored row has `class`.
fn create_recall_tile(scores: &ClassificationScores, class: usize) -> Option<Tile> {
    let matrix = &scores.matrix;
    (matrix.support(class) > 0.0).then(|| Tile {
        name: format!("recall of {}", matrix.classes().names()[class]),
        value: format_percent(matrix.recall(class)),
        note: Some(match matrix.get_defined_precision(class) {
            None => "never predicted".into(),
            precision => format!("precision: {}", format_rate(precision)),
        }),
    })
}
