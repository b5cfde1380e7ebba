use arboret_data::memory::large_vec;

/// One feature's ranks. The rank of a category is its code plus one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RankedColumn {
    /// One rank per row.
    pub ranks: PackedRanks,
    /// Below 2³⁰.
    pub max_rank: u32,
    /// Whether any value is missing. If so, exactly those rows have rank 0.
    pub has_missing: bool,
    /// The rank of the most frequent value of a numeric column, if over a third of the rows have it.
    pub mode: Option<u32>,
}

/// Ranks in the narrowest type that holds them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PackedRanks {
    U8(Vec<u8>),
    U16(Vec<u16>),
    U32(Vec<u32>),
}

/// Evaluates an expression on the vector inside [`PackedRanks`], whatever its type.
macro_rules! with_ranks {
    ($packed:expr, $ranks:ident => $body:expr) => {
        match $packed {
            $crate::store::ranks::column::PackedRanks::U8($ranks) => $body,
            $crate::store::ranks::column::PackedRanks::U16($ranks) => $body,
            $crate::store::ranks::column::PackedRanks::U32($ranks) => $body,
        }
    };
}
pub(crate) use with_ranks;

impl PackedRanks {
    pub fn zeros(max_rank: u32, len: usize) -> Self {
        match max_rank {
            0..=0xff => Self::U8(large_vec(len)),
            0x100..=0xffff => Self::U16(large_vec(len)),
            _ => Self::U32(large_vec(len)),
        }
    }

    /// In bytes.
    pub fn get_rank_size(&self) -> usize {
        match self {
            Self::U8(_) => 1,
            Self::U16(_) => 2,
            Self::U32(_) => 4,
        }
    }
}

pub trait Rank: Copy + Send + Sync + Into<u32> {
    fn truncate_from(rank: u32) -> Self;
}

macro_rules! implement_rank {
    ($($type:ty),*) => {$(
        impl Rank for $type {
            #[inline(always)]
            fn truncate_from(rank: u32) -> Self {
                rank as Self
            }
        }
    )*};
}
implement_rank!(u8, u16, u32);
