use arboret_disk::ByteSize;

/// The result of fitting or running a forest.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a forest could not be fitted, extended or used to predict.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] arboret_data::Error),
    #[error(transparent)]
    Tree(arboret_tree::Error),
    #[error("this needs the table that the forest was trained on, with its rows in the same order")]
    NotTrainingData,
    #[error(
        "the forest's rows were drawn by sampling scheme {0}, which this version does not have"
    )]
    UnknownScheme(u32),
    #[error("the trees and the data of a forest must have the same features and target")]
    MixedSchemas,
    #[error("the model stores no leaf targets for quantiles; fit a forest with quantile_forest")]
    NotAQuantileForest,
    #[error(
        "the memory limit is {limit}, but the trees that must be in memory at once take about \
         {forest_bytes}, so this job needs at least {minimum}; use a higher min_samples_leaf, a lower \
         max_depth or, if all must be in memory, fewer trees"
    )]
    ForestTooLarge { limit: ByteSize, forest_bytes: ByteSize, minimum: ByteSize },
    #[error("cannot keep a tree in a scratch file: {0}")]
    TreeCodec(String),
}

impl From<arboret_tree::Error> for Error {
    fn from(error: arboret_tree::Error) -> Self {
        match error {
            arboret_tree::Error::Data(error) => Self::Data(error),
            error => Self::Tree(error),
        }
    }
}

impl From<arboret_disk::Error> for Error {
    fn from(error: arboret_disk::Error) -> Self {
        arboret_tree::Error::from(error).into()
    }
}

impl From<arboret_model::Error> for Error {
    fn from(error: arboret_model::Error) -> Self {
        match error {
            arboret_model::Error::MixedSchemas => Self::MixedSchemas,
            error => arboret_tree::Error::from(error).into(),
        }
    }
}
