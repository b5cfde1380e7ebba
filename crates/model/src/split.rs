/// The test at an internal node. Its branches are numbered from zero, left to right.
/// [`Tree::get_unknown_branch`](crate::Tree::get_unknown_branch) gives that of an unknown category.
#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    /// The position of the tested feature in the schema.
    pub feature: usize,
    /// How a value is routed.
    pub rule: Rule,
    /// How a missing value is routed.
    pub missing: Missing,
}

/// How a split routes a value that is not missing.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// `x <= threshold` takes branch 0, and anything larger branch 1.
    Threshold(f64),
    /// Every number takes branch 0; only missing values take branch 1.
    IsMissing,
    /// These category codes, in ascending order, take the branch that missing values do not. Every
    /// other category of the schema, even one absent from the node, takes that of missing values.
    Levels(Vec<u32>),
    /// Each category of the schema takes the branch of its code.
    EachLevel,
    /// Each of these category codes, in ascending order, takes the branch of its index. Every other
    /// category of the schema takes one more branch, the last. There are from 1 to
    /// [`MAX_LISTED_BRANCHES`](Self::MAX_LISTED_BRANCHES) codes.
    EachListedLevel(Vec<u32>),
}

impl Rule {
    /// The maximum number of codes in [`EachListedLevel`](Self::EachListedLevel).
    pub const MAX_LISTED_BRANCHES: usize = u16::MAX as usize - 1;
}

/// How a split routes a missing value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// To this branch.
    Branch(usize),
    /// To every branch as a fractional instance, in proportion to the branch's training weight.
    /// Leaf indices and decision paths follow the heaviest branch.
    Fractional,
}
