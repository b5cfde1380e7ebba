/// The result of building or running a model.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be built or run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] arboret_data::Error),
    #[error(
        "with two classes, weighted Gini picks the same splits as plain Gini; \
         use class_weight to favour a class"
    )]
    WeightedGiniOfTwo,
    #[error("node {node} {problem}")]
    Malformed { node: usize, problem: &'static str },
    #[error("the trees of an ensemble must have the same features and target")]
    MixedSchemas,
}
