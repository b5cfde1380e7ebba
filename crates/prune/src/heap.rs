//! Skew heaps of tree nodes, which merge in amortised logarithmic time.

/// A max-heap, identified by its root. `None` is the empty heap.
pub type Heap = Option<usize>;

/// An arena of disjoint heaps, indexed by tree node.
pub struct SkewHeaps {
    keys: Vec<f64>,
    children: Vec<[Heap; 2]>,
}

impl SkewHeaps {
    pub fn new(node_count: usize) -> Self {
        Self { keys: vec![0.0; node_count], children: vec![[None; 2]; node_count] }
    }

    pub fn get_key(&self, node: usize) -> f64 {
        self.keys[node]
    }

    pub fn push(&mut self, heap: Heap, node: usize, key: f64) -> Heap {
        self.keys[node] = key;
        self.merge(heap, Some(node))
    }

    /// Removes `root` from its heap, and returns the remaining heap.
    pub fn pop(&mut self, root: usize) -> Heap {
        let [left, right] = self.children[root];
        self.merge(left, right)
    }

    pub fn merge(&mut self, first: Heap, second: Heap) -> Heap {
        let (Some(first), Some(second)) = (first, second) else { return first.or(second) };
        let (root, mut rest) = self.sort_descending(first, second);
        let mut current = root;
        while let [left, Some(right)] = self.children[current] {
            let (larger, smaller) = self.sort_descending(right, rest);
            self.children[current] = [Some(larger), left];
            (current, rest) = (larger, smaller);
        }
        self.children[current] = [Some(rest), self.children[current][0]];
        Some(root)
    }

    fn sort_descending(&self, first: usize, second: usize) -> (usize, usize) {
        if self.keys[first] >= self.keys[second] { (first, second) } else { (second, first) }
    }
}
