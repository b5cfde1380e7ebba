//! Loads a node that is too large for memory into a [`Scorer`], one chunk of rows at a time.
//!
//! Every chunk is converted with the scale and the channels of the whole node. So the integer sums
//! of its chunks add up to exactly the sums that the node would have in memory.

use fearless_simd::Simd;

use super::node_totals::LeafLimits;
use super::scorer::Scorer;
use super::targets::ChannelLayout;
use super::value_frame::ValueFrame;
use crate::node_rows::NodeRows;

/// What the conversion of a chunk needs to know about its node.
pub struct NodeScale<'a> {
    pub row_count: usize,
    pub total_weight: f64,
    pub has_integer_weights: bool,
    /// The class of each channel, in classification.
    pub classes: &'a [u32],
    /// `None` in classification.
    pub frame: Option<ValueFrame>,
    pub limits: LeafLimits,
}

impl Scorer {
    /// Loads `rows`, a chunk of `node`, for the kernels that only sum rows.
    #[inline(always)]
    pub fn load_chunk<S: Simd>(&mut self, simd: S, rows: &mut NodeRows, node: &NodeScale<'_>) {
        let targets = &mut self.targets;
        // The scale of the weights depends on the node's total.
        rows.total_weight = node.total_weight;
        targets.load_weights(simd, rows, node.has_integer_weights);
        targets.total_weight = targets.weights[..rows.len].iter().sum();
        if let Some(frame) = node.frame {
            targets.convert_values(simd, rows, frame, node.row_count);
        } else {
            targets.channel_count = node.classes.len();
            let (channels, mut start) = (targets.channels.ensure_capacity(rows.len), 0);
            let ends = targets.channel_ends.ensure_capacity(node.classes.len());
            let totals = targets.totals.ensure_capacity(node.classes.len());
            for (channel, &class) in node.classes.iter().enumerate() {
                let end = rows.packed_class_counts[..rows.len]
                    .partition_point(|word| word >> 16 <= class);
                channels[start..end].fill(channel as u32);
                (ends[channel], totals[channel]) =
                    (end as u32, targets.weights[start..end].iter().sum());
                start = end;
            }
        }
        self.totals.load(targets, node.limits);
    }

    /// Turns a scorer of any chunk into that of the whole `node`, whose channels sum to `totals`. It
    /// then scores candidates, but its rows must not be read.
    pub fn load_node_totals(&mut self, node: &NodeScale<'_>, totals: &[i64]) {
        let targets = &mut self.targets;
        targets.totals[..totals.len()].copy_from_slice(totals);
        targets.len = node.row_count;
        targets.total_weight = match targets.layout {
            ChannelLayout::ClassWeights => totals.iter().sum(),
            ChannelLayout::WeightAndValue => totals[0],
        };
        self.prepare_node(node.limits, |_, channel| node.classes[channel]);
    }
}
