//! Trains a random forest on the penguins, scores it out of bag, and saves and loads it.

use arboret::metrics::ConfusionMatrix;
use arboret::{ForestParams, Model};

const PENGUINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/penguins.csv");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = arboret::read_csv(PENGUINS)?.target("species")?;
    println!("{} rows, {} features", data.n_rows(), data.schema().features().len());

    let forest = ForestParams::new().fit(&data)?;
    if let (Some(accuracy), Some(outputs)) = (forest.oob_score(), forest.oob_outputs()) {
        println!("\nOut-of-bag accuracy: {accuracy:.4}");
        let matrix = ConfusionMatrix::new(data.target(), &outputs.predictions(), None)?;
        let classes = matrix.classes().names();
        for (actual, class) in classes.iter().enumerate() {
            let cell = |predicted| format!("{:5}", matrix.count(actual, predicted));
            println!("  {class:10}{}", (0..classes.len()).map(cell).collect::<String>());
        }
    }

    println!("\nGini decrease:");
    for (feature, importance) in forest.feature_importances() {
        println!(
            "  {feature:18} {importance:.3} {}",
            "█".repeat((importance * 60.0).round() as usize)
        );
    }

    let directory = tempfile::tempdir()?;
    let path = directory.path().join("penguins.arboret");
    Model::from(forest).save(&path)?;
    let model = Model::load(&path)?;
    let rows = arboret::read_csv(PENGUINS)?.rows(model.schema())?;
    if let Some(species) = model.predict(&rows)?.label(0) {
        println!("\nThe saved model calls the first penguin {species}.");
    }
    Ok(())
}
