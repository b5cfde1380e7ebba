//! Builds a graph node by node.

use arboret_data::{Field, Schema};

use super::proto::{Attribute, DOUBLE, Graph, INT64, Node, STRING, Tensor, ValueInfo};

pub const ML_DOMAIN: &str = "ai.onnx.ml";

/// Methods return the name of the value that they add.
pub struct GraphBuilder {
    pub graph: Graph,
    /// Starts the name of every inner value, and of no input.
    prefix: String,
    value_count: usize,
}

impl GraphBuilder {
    /// A graph with an input for each feature.
    pub fn new(schema: &Schema) -> Self {
        let mut prefix = String::from("value_");
        while schema.features().iter().any(|field| field.name.starts_with(&prefix)) {
            prefix.push('_');
        }
        let create_input = |field: &Field| {
            let element_type = field.kind.categories().map_or(DOUBLE, |_| STRING);
            ValueInfo::rows(&field.name, element_type, Some(1))
        };
        let input = schema.features().iter().map(create_input).collect();
        let graph = Graph { name: "arboret".into(), input, ..Graph::default() };
        Self { graph, prefix, value_count: 0 }
    }

    /// Makes `value` an output. Its `name` gains underscores until no input has it.
    pub fn add_output(&mut self, name: &str, value: &str, element_type: i32, width: Option<usize>) {
        let mut name = name.to_owned();
        while self.graph.input.iter().any(|input| input.name == name) {
            name.push('_');
        }
        self.graph.output.push(ValueInfo::rows(&name, element_type, width));
        self.apply("Identity", &[value], vec![]);
        self.get_last_node().output = vec![name];
    }

    pub fn add_constant(&mut self, mut tensor: Tensor) -> String {
        let name = self.create_name();
        tensor.name.clone_from(&name);
        self.graph.initializer.push(tensor);
        name
    }

    pub fn add_integer(&mut self, value: i64) -> String {
        self.add_constant(Tensor::of_ints(&[], vec![value]))
    }

    pub fn add_double(&mut self, value: f64) -> String {
        self.add_constant(Tensor::of_doubles(&[], vec![value]))
    }

    pub fn apply(&mut self, operator: &str, inputs: &[&str], attribute: Vec<Attribute>) -> String {
        let name = self.create_name();
        self.graph.node.push(Node {
            input: inputs.iter().copied().map(String::from).collect(),
            output: vec![name.clone()],
            op_type: operator.into(),
            attribute,
            ..Node::default()
        });
        name
    }

    pub fn apply_ml(&mut self, operator: &str, input: &str, attributes: Vec<Attribute>) -> String {
        let name = self.apply(operator, &[input], attributes);
        self.get_last_node().domain = ML_DOMAIN.into();
        name
    }

    pub fn cast(&mut self, value: &str, element_type: i32) -> String {
        self.apply("Cast", &[value], vec![Attribute::of_int("to", element_type)])
    }

    /// A branch of `If` whose output is the column of integers that `build` adds.
    pub fn build_branch(&mut self, build: impl FnOnce(&mut Self) -> String) -> Graph {
        let branch = Graph { name: self.create_name(), ..Graph::default() };
        let outer = std::mem::replace(&mut self.graph, branch);
        let result = build(self);
        let output = self.apply("Identity", &[&result], vec![]);
        self.graph.output.push(ValueInfo::rows(&output, INT64, Some(1)));
        std::mem::replace(&mut self.graph, outer)
    }

    pub fn get_last_node(&mut self) -> &mut Node {
        self.graph.node.last_mut().expect("a node was just added")
    }

    fn create_name(&mut self) -> String {
        self.value_count += 1;
        format!("{}{}", self.prefix, self.value_count)
    }
}
