//! A program that depends on arboret-forest alone.

use arboret_forest::ndarray::{Array2, array};
use arboret_forest::{Dataset, Forest, ForestParams};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let x = Array2::from_shape_fn((60, 1), |(row, _)| row as f64);
    let labels = (0..60).map(|row| if row < 30 { "low" } else { "high" });
    let forest = ForestParams::new().n_trees(10).fit(&Dataset::classification(x, labels)?)?;
    forest.save("forest.arboret")?;

    let loaded = Forest::load("forest.arboret")?;
    assert_eq!(loaded, forest);
    let predictions = loaded.predict(&array![[3.0], [55.0]])?;
    assert_eq!([predictions.label(0), predictions.label(1)], [Some("low"), Some("high")]);
    Ok(())
}
