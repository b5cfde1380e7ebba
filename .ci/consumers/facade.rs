//! A program that depends on arboret alone. Its argument is the path of penguins.csv.

use arboret::{ForestParams, Model};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let table = std::env::args().nth(1).ok_or("the path of penguins.csv is missing")?;
    let data = arboret::read_csv(&table)?.target("species")?;
    Model::from(ForestParams::new().n_trees(10).fit(&data)?).save("facade.arboret")?;

    let model = Model::load("facade.arboret")?;
    let predictions = model.predict(&arboret::read_csv(&table)?.rows(model.schema())?)?;
    assert_eq!(predictions.label(0), Some("Adelie"));
    Ok(())
}
