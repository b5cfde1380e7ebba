//! The part of ONNX's protocol buffers that a model needs, with the field numbers of `onnx.proto`.

use prost::Message;
use prost::bytes::Bytes;

pub const INT64: i32 = 7;
pub const STRING: i32 = 8;
pub const BOOL: i32 = 9;
pub const DOUBLE: i32 = 11;

#[derive(Message)]
pub struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = "14")]
    pub metadata_props: Vec<Property>,
}

#[derive(Message)]
pub struct OperatorSet {
    #[prost(string, required, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Message)]
pub struct Property {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<ValueInfo>,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "3")]
    pub name: String,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, optional, tag = "3")]
    int: Option<i64>,
    #[prost(string, optional, tag = "4")]
    string: Option<String>,
    #[prost(message, optional, tag = "5")]
    tensor: Option<Tensor>,
    #[prost(message, optional, tag = "6")]
    graph: Option<Graph>,
    #[prost(float, repeated, tag = "7")]
    floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    ints: Vec<i64>,
    #[prost(bytes = "bytes", repeated, tag = "9")]
    strings: Vec<Bytes>,
    #[prost(int32, tag = "20")]
    kind: i32,
}

impl Attribute {
    fn of_kind(name: &str, kind: i32) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    pub fn of_int(name: &str, int: impl Into<i64>) -> Self {
        Self { int: Some(int.into()), ..Self::of_kind(name, 2) }
    }

    pub fn of_string(name: &str, string: String) -> Self {
        Self { string: Some(string), ..Self::of_kind(name, 3) }
    }

    pub fn of_graph(name: &str, graph: Graph) -> Self {
        Self { graph: Some(graph), ..Self::of_kind(name, 5) }
    }

    pub fn of_tensor(name: &str, tensor: Tensor) -> Self {
        Self { tensor: Some(tensor), ..Self::of_kind(name, 4) }
    }

    pub fn of_floats(name: &str, floats: Vec<f32>) -> Self {
        Self { floats, ..Self::of_kind(name, 6) }
    }

    pub fn of_ints(name: &str, ints: Vec<i64>) -> Self {
        Self { ints, ..Self::of_kind(name, 7) }
    }

    pub fn of_strings(name: &str, strings: Vec<Bytes>) -> Self {
        Self { strings, ..Self::of_kind(name, 8) }
    }
}

#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(int64, repeated, tag = "7")]
    ints: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(double, repeated, tag = "10")]
    doubles: Vec<f64>,
}

impl Tensor {
    fn of_type(data_type: i32, dims: &[usize]) -> Self {
        Self { data_type, dims: dims.iter().map(|&dim| dim as i64).collect(), ..Self::default() }
    }

    pub fn of_doubles(dims: &[usize], doubles: Vec<f64>) -> Self {
        Self { doubles, ..Self::of_type(DOUBLE, dims) }
    }

    pub fn of_strings(strings: &[String]) -> Self {
        Self { strings: strings.to_vec(), ..Self::of_type(STRING, &[strings.len()]) }
    }

    pub fn of_ints(dims: &[usize], ints: Vec<i64>) -> Self {
        Self { ints, ..Self::of_type(INT64, dims) }
    }
}

#[derive(Message)]
pub struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    value_type: Type,
}

impl ValueInfo {
    /// A tensor of any number of rows, and of `width` columns if it has a second axis.
    pub fn rows(name: &str, elem_type: i32, width: Option<usize>) -> Self {
        let mut dim = vec![Dimension { value: None, name: Some("rows".into()) }];
        dim.extend(width.map(|width| Dimension { value: Some(width as i64), name: None }));
        let tensor = TensorType { elem_type, shape: Shape { dim } };
        Self { name: name.into(), value_type: Type { tensor } }
    }
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = "1")]
    tensor: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, required, tag = "2")]
    shape: Shape,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    name: Option<String>,
}
