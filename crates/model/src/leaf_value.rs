use arboret_data::Schema;

use crate::{Stats, Summary};

/// What a leaf predicts. Read it through the methods, which treat all variants alike.
///
/// Two values are equal if they have the same [outputs](Self::outputs).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum LeafValue<'a> {
    /// The mean, the median or the class proportions of these training statistics.
    Default(Summary<'a>),
    /// An explicit regression value.
    Number(f64),
    /// An explicit probability for each class.
    Probabilities(&'a [f64]),
    /// An explicit probability for the second of two classes. The first has its complement.
    TwoClasses(f64),
    /// Explicit values for all outputs of a schema with several targets.
    Targets(&'a Schema, &'a [f64]),
}

impl<'a> LeafValue<'a> {
    /// The explicit value that has these `outputs`, one for each output of `schema`.
    ///
    /// # Panics
    ///
    /// If `outputs` is empty in regression.
    #[inline]
    pub fn from_outputs(schema: &'a Schema, outputs: &'a [f64]) -> Self {
        match schema.classes() {
            _ if schema.is_multi_output() => Self::Targets(schema, outputs),
            Some(_) => Self::Probabilities(outputs),
            None => Self::Number(outputs[0]),
        }
    }

    /// The value of each target. With a single target, that is `self`.
    pub fn targets(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let count = self.get_multi_output_schema().map_or(1, |schema| schema.targets().len());
        (0..count).map(move |index| self.select_target(index))
    }

    /// The value of the target at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    #[inline]
    #[must_use]
    pub fn select_target(self, index: usize) -> Self {
        match self {
            Self::Default(summary) => Self::Default(summary.select_target(index)),
            Self::Targets(schema, outputs) => match schema.classes() {
                Some(_) => Self::Probabilities(&outputs[schema.output_range(index)]),
                None => Self::Number(outputs[index]),
            },
            Self::Number(_) | Self::Probabilities(_) | Self::TwoClasses(_) => {
                assert!(index == 0, "there is no target {index}");
                self
            }
        }
    }

    fn get_multi_output_schema(self) -> Option<&'a Schema> {
        match self {
            Self::Default(Summary { stats: Stats::Targets(targets), .. }) => Some(targets.schema),
            Self::Targets(schema, _) => Some(schema),
            _ => None,
        }
    }

    /// Pairs of an output index and its value, by ascending index: each target's value in
    /// regression, and otherwise each class whose probability is positive.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, f64)> + Clone + use<'a> {
        let schema = self.get_multi_output_schema();
        self.targets().enumerate().flat_map(move |(index, target)| {
            let start = schema.map_or(0, |schema| schema.output_range(index).start);
            target.list_single_outputs().map(move |(output, value)| (start + output, value))
        })
    }

    /// The [`outputs`](Self::outputs) of a single target.
    fn list_single_outputs(self) -> impl Iterator<Item = (usize, f64)> + Clone {
        let (summary, probabilities) = match self {
            Self::Default(summary) => (Some(summary), &[][..]),
            Self::Number(_) | Self::Targets(..) | Self::TwoClasses(_) => (None, &[][..]),
            Self::Probabilities(probabilities) => (None, probabilities),
        };
        let proportions = summary.into_iter().flat_map(|summary| {
            let total = summary.weight();
            summary.classes().map(move |(class, weight)| (class, weight / total))
        });
        let pair =
            if let Self::TwoClasses(second) = self { [1.0 - second, second] } else { [0.0; 2] };
        let explicit = probabilities.iter().copied().chain(pair).enumerate();
        let explicit = explicit.filter(|output| output.1 > 0.0);
        self.number().map(|number| (0, number)).into_iter().chain(proportions).chain(explicit)
    }

    /// The predicted value; `None` for classification, and for several targets.
    #[inline]
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Default(summary) => summary.predict_number(),
            Self::Number(number) => Some(*number),
            Self::Probabilities(_) | Self::TwoClasses(_) | Self::Targets(..) => None,
        }
    }

    /// The most probable class, the first in a tie; `None` for regression, and for several targets.
    pub fn class(&self) -> Option<usize> {
        match self {
            Self::Default(summary) => summary.majority().map(|(class, _)| class),
            Self::Number(_) | Self::Targets(..) => None,
            Self::Probabilities(values) => Some(arboret_data::metrics::argmax(*values)),
            Self::TwoClasses(second) => Some(usize::from(*second > 1.0 - second)),
        }
    }

    /// Whether this value has exactly these `outputs`, of which there is one for each of the schema.
    #[inline]
    pub(crate) fn has_outputs(&self, outputs: &[f64]) -> bool {
        if let Some(number) = self.number() {
            return outputs == [number];
        }
        let is_nonzero = |output: &(usize, f64)| output.1 != 0.0;
        let expected = outputs.iter().copied().enumerate().filter(is_nonzero);
        self.outputs().filter(is_nonzero).eq(expected)
    }

    /// Adds `scale` times each output to its element of `sums`.
    ///
    /// # Panics
    ///
    /// If `sums` is shorter than the number of outputs.
    #[inline]
    pub fn add_to(&self, scale: f64, sums: &mut [f64]) {
        match self {
            Self::Default(summary) => summary.add_prediction(scale, sums),
            Self::Number(number) => sums[0] += scale * number,
            Self::TwoClasses(second) => {
                sums[0] += scale * (1.0 - second);
                sums[1] += scale * second;
            }
            Self::Probabilities(values) | Self::Targets(_, values) => {
                let sums = sums[..values.len()].iter_mut();
                sums.zip(*values).for_each(|(sum, value)| *sum += scale * value);
            }
        }
    }
}

impl PartialEq for LeafValue<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.outputs().eq(other.outputs())
    }
}
