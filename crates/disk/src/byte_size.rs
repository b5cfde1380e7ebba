use std::fmt;
use std::str::FromStr;

/// A number of bytes, written as `512M`, `1.5GiB` or `300MB`. A bare `K`, `M`, `G` or `T` is a power
/// of 1,024, as in a container's memory limit. `KB`, `MB`, `GB` and `TB` are powers of 1,000.
///
/// It displays rounded up, so the text of a minimum is itself a sufficient limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ByteSize(pub usize);

/// A text that is not a [`ByteSize`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a size such as 512M or 2G")]
pub struct ParseByteSizeError(String);

impl FromStr for ByteSize {
    type Err = ParseByteSizeError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut normalized = text.trim().to_ascii_lowercase();
        if normalized.ends_with(['k', 'm', 'g', 't']) {
            normalized.push('i');
        }
        let size = normalized.parse::<bytesize::ByteSize>().ok();
        let bytes = size.and_then(|size| usize::try_from(size.as_u64()).ok());
        bytes.map(Self).ok_or_else(|| ParseByteSizeError(text.into()))
    }
}

impl fmt::Display for ByteSize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rounding up adds at most 10% in the largest unit of which there are 10.
        let suits = |&(shift, _): &(u32, char)| {
            self.0 >> shift >= 10 || self.0 > 0 && self.0.trailing_zeros() >= shift
        };
        match [(30, 'G'), (20, 'M'), (10, 'K')].into_iter().find(suits) {
            Some((shift, unit)) => write!(formatter, "{}{unit}", self.0.div_ceil(1 << shift)),
            None => write!(formatter, "{}B", self.0),
        }
    }
}
