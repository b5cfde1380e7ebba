//! The record of a cost matrix: a list of rows, one for each true class.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::float::ExactFloat;
use crate::metrics::CostMatrix;

impl Serialize for CostMatrix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let convert_row = |row: &[f64]| Vec::from_iter(row.iter().copied().map(ExactFloat));
        serializer.collect_seq(self.rows().map(convert_row))
    }
}

impl<'de> Deserialize<'de> for CostMatrix {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rows = Vec::<Vec<ExactFloat>>::deserialize(deserializer)?;
        let convert_row = |row: Vec<ExactFloat>| Vec::from_iter(row.into_iter().map(f64::from));
        Self::new(rows.into_iter().map(convert_row)).map_err(D::Error::custom)
    }
}
