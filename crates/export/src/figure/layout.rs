//! The Reingold–Tilford tree layout: each subtree is positioned as close to its sibling as their
//! contours allow, and a parent is centred over its children.

/// The left and right edges of a subtree at each depth, the deepest first.
#[derive(Default)]
struct Contour {
    /// Added to every edge, so that a subtree moves in constant time.
    offset: f64,
    edges: Vec<(f64, f64)>,
}

impl Contour {
    /// Merges the contour of the sibling to the left, and returns that sibling's position. The time is
    /// linear in the height of the shallower subtree.
    fn join(&mut self, mut left: Self) -> f64 {
        let edge_pairs = left.edges.iter().rev().zip(self.edges.iter().rev());
        let clearance = edge_pairs.map(|(left, right)| right.0 - left.1).reduce(f64::min);
        let position = clearance.map_or(0.0, |clearance| clearance + self.offset - left.offset);
        left.offset += position;
        if left.edges.len() > self.edges.len() {
            std::mem::swap(self, &mut left);
        }
        let shift = left.offset - self.offset;
        for (kept, other) in self.edges.iter_mut().rev().zip(left.edges.iter().rev()) {
            *kept = (kept.0.min(other.0 + shift), kept.1.max(other.1 + shift));
        }
        position
    }
}

/// The centre of each node, with the leftmost edge at zero. Each node comes after its parent.
/// With `disjoint`, the horizontal extents of sibling subtrees do not overlap.
pub(super) fn compute_centres(
    parents: &[Option<usize>],
    widths: &[f64],
    disjoint: bool,
) -> Vec<f64> {
    let mut contours: Vec<Contour> = parents.iter().map(|_| Contour::default()).collect();
    // Children are positioned from right to left, with the last at zero.
    let (mut centres, mut middles) = (vec![0.0; parents.len()], vec![0.0; parents.len()]);
    for node in (0..parents.len()).rev() {
        let mut contour = std::mem::take(&mut contours[node]);
        let (middle, half) = (middles[node] - contour.offset, widths[node] / 2.0);
        let node_edges = (middle - half, middle + half);
        match contour.edges.last_mut().filter(|_| disjoint) {
            Some(extent) => *extent = (extent.0.min(node_edges.0), extent.1.max(node_edges.1)),
            None => contour.edges.push(node_edges),
        }
        contour.offset -= middles[node];
        if let Some(parent) = parents[node] {
            centres[node] = contours[parent].join(contour);
            middles[parent] = centres[node] / 2.0;
        }
    }
    for node in 0..parents.len() {
        centres[node] += parents[node].map_or(0.0, |parent| centres[parent] - middles[parent]);
    }
    let left =
        centres.iter().zip(widths).map(|(centre, width)| centre - width / 2.0).fold(0.0, f64::min);
    centres.iter().map(|centre| centre - left).collect()
}
