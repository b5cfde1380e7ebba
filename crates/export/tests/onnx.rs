//! The inputs and outputs of the ONNX graph, and the models that are rejected. `checks/` runs it.

mod chain;

use arboret_data::{Column, Dataset, Table};
use arboret_export::onnx::{Error, to_onnx};
use arboret_tree::TreeParams;
use prost::Message;

#[derive(Message)]
struct Model {
    #[prost(message, required, tag = "7")]
    graph: Graph,
}

#[derive(Message)]
struct Graph {
    #[prost(message, repeated, tag = "11")]
    input: Vec<Value>,
    #[prost(message, repeated, tag = "12")]
    output: Vec<Value>,
}

#[derive(Message)]
struct Value {
    #[prost(string, tag = "1")]
    name: String,
}

fn create_categorical(cells: &[&str]) -> Column {
    Column::categorical(cells.iter().map(Some))
}

fn create_dataset(name: &str, x: Column, y: Column) -> Dataset<'static> {
    Table::new([(name, x), ("y", y)]).unwrap().target("y").unwrap()
}

fn export_cart(name: &str, x: Column, y: Column) -> Result<Vec<u8>, Error> {
    to_onnx(&[TreeParams::cart().fit(&create_dataset(name, x, y)).unwrap()])
}

fn list_value_names(bytes: &[u8]) -> Vec<String> {
    let graph = Model::decode(bytes).unwrap().graph;
    graph.input.into_iter().chain(graph.output).map(|value| value.name).collect()
}

#[test]
fn classification_outputs_a_prediction_then_probabilities() {
    let bytes =
        export_cart("西\"瓜", create_categorical(&["p", "q"]), create_categorical(&["a", "b"]))
            .unwrap();
    assert_eq!(list_value_names(&bytes), ["西\"瓜", "prediction", "probabilities"]);
}

#[test]
fn an_output_is_renamed_if_a_column_has_its_name() {
    let bytes =
        export_cart("prediction", create_categorical(&["p", "p"]), Column::Numeric(vec![1.0, 2.0]))
            .unwrap();
    assert_eq!(list_value_names(&bytes), ["prediction", "prediction_"]);
}

#[test]
fn a_chain_that_would_overflow_the_runtimes_stack_is_rejected() {
    let result = to_onnx(&[chain::build_chain()]);
    assert!(matches!(result, Err(Error::TooLarge { limit: 5_000, .. })));
}

#[test]
fn unsupported_models_are_rejected() {
    let (x, y) =
        (create_categorical(&["p", "p", "q", "q"]), create_categorical(&["a", "a", "b", "b"]));
    let c45 = TreeParams::c45().fit(&create_dataset("x", x.clone(), y.clone())).unwrap();
    assert_eq!(to_onnx(&[c45]), Err(Error::FractionalSplit { feature: "x".into() }));
    assert_eq!(export_cart("", x, y.clone()), Err(Error::Unnamed(1)));
    assert_eq!(
        export_cart("x", create_categorical(&["", "", "q", "q"]), y),
        Err(Error::EmptyLevel("x".into()))
    );
    assert_eq!(to_onnx(&[]), Err(Error::NotOneModel));
}
