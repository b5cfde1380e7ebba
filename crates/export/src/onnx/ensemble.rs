//! The trees as the attributes of a `TreeEnsembleRegressor` that gives each tree's vote index.
//!
//! ONNX Runtime loads a tree by recursion, false branch first. A node may have several parents
//! only if every edge to it but the first that is visited is a true branch.

use arboret_tree::{Missing, Rule, Split, Tree};

use super::error::{Error, check_limit};
use super::proto::{Attribute, Tensor};
use crate::votes::{Votes, compute_vote};

/// Added to category codes. ONNX Runtime folds tests of small codes into masks, at times wrongly.
pub const FIRST_CODE: i64 = 100;
pub const UNKNOWN_CODE: i64 = FIRST_CODE - 1;
/// A runtime that loads a path by recursion may overflow its stack on a longer one.
const MAX_PATH_LENGTH: usize = 5_000;
/// The comparisons of a path that ONNX Runtime loads in one recursion, at about 1 KiB each.
const SEGMENT_LENGTH: usize = 256;
/// A split that lists more codes than this searches them instead of testing each.
const MAX_CHAIN_LENGTH: usize = 8;

const EQUAL: &str = "BRANCH_EQ";
const AT_MOST: &str = "BRANCH_LEQ";
const LEAF: &str = "LEAF";

#[derive(Clone, Copy)]
struct Node {
    mode: &'static str,
    column: usize,
    value: f64,
    if_true: usize,
    if_false: usize,
    missing_is_true: bool,
    /// The vote index of a leaf.
    vote: usize,
}

impl Node {
    const LEAF: Self = Self {
        mode: LEAF,
        column: 0,
        value: 0.0,
        if_true: 0,
        if_false: 0,
        missing_is_true: false,
        vote: 0,
    };

    /// A comparison that is true for every row. Only loading visits `unreachable`.
    fn create_jump(target: usize, unreachable: usize) -> Self {
        let (if_true, if_false, value) = (target, unreachable, f64::INFINITY);
        Self { mode: AT_MOST, value, if_true, if_false, missing_is_true: true, ..Self::LEAF }
    }
}

/// Each tree's nodes, indexed by id. A tree's own nodes keep their ids, and the further
/// comparisons of its splits follow them.
#[derive(Default)]
pub struct Ensemble(Vec<Vec<Node>>);

impl Ensemble {
    /// `columns` lists the features in the operator's input, ascending.
    pub fn add_tree(
        &mut self,
        tree: &Tree,
        columns: &[usize],
        votes: &mut Votes,
    ) -> Result<(), Error> {
        let mut nodes = vec![Node::LEAF; tree.n_nodes()];
        let mut path_lengths = vec![0; tree.n_nodes()];
        let mut segment_roots = Vec::new();
        for id in 0..tree.n_nodes() {
            let Some(split) = tree.split(id) else {
                nodes[id].vote = votes.intern(compute_vote(tree, id));
                continue;
            };
            let column = columns.partition_point(|&feature| feature < split.feature);
            let first_child = tree.children(id).start;
            let mut writer = SplitWriter { nodes: &mut nodes, column, first_child };
            let (root, comparison_count) = writer.write_split(tree, id, split);
            nodes[id] = root;
            let path_length = path_lengths[id] + comparison_count;
            check_limit("comparisons on one path", path_length, MAX_PATH_LENGTH)?;
            path_lengths[tree.children(id)].fill(path_length);
            if path_length / SEGMENT_LENGTH > path_lengths[id] / SEGMENT_LENGTH {
                let [target, leaf] = [root, Node::LEAF].map(|node| append_node(&mut nodes, node));
                nodes[id] = Node::create_jump(target, leaf);
                segment_roots.push(target);
            }
        }
        if !segment_roots.is_empty() {
            let root = nodes[0];
            let target = append_node(&mut nodes, root);
            nodes[0] = Node::create_jump(target, append_preloader(&mut nodes, &segment_roots));
        }
        self.0.push(nodes);
        Ok(())
    }

    /// Each tree has a target of its own, so the operator adds nothing up.
    pub fn to_attributes(&self) -> Vec<Attribute> {
        let list_nodes = || {
            (0i64..).zip(&self.0).flat_map(|(tree, nodes)| {
                (0i64..).zip(nodes).map(move |(id, node)| (tree, id, node))
            })
        };
        let list_leaves = || list_nodes().filter(|(_, _, node)| node.mode == LEAF);
        let collect_field = |name, get: fn(&Node) -> usize| {
            Attribute::of_ints(name, list_nodes().map(|(_, _, node)| get(node) as i64).collect())
        };
        let values: Vec<_> = list_nodes().map(|(_, _, node)| node.value).collect();
        let leaf_trees: Vec<_> = list_leaves().map(|(tree, ..)| tree).collect();
        vec![
            Attribute::of_int("n_targets", self.0.len() as i64),
            Attribute::of_ints("nodes_treeids", list_nodes().map(|(tree, ..)| tree).collect()),
            Attribute::of_ints("nodes_nodeids", list_nodes().map(|(_, id, _)| id).collect()),
            collect_field("nodes_featureids", |node| node.column),
            Attribute::of_strings(
                "nodes_modes",
                list_nodes().map(|(_, _, node)| node.mode.into()).collect(),
            ),
            Attribute::of_tensor(
                "nodes_values_as_tensor",
                Tensor::of_doubles(&[values.len()], values),
            ),
            collect_field("nodes_truenodeids", |node| node.if_true),
            collect_field("nodes_falsenodeids", |node| node.if_false),
            collect_field("nodes_missing_value_tracks_true", |node| node.missing_is_true.into()),
            Attribute::of_ints("target_treeids", leaf_trees.clone()),
            Attribute::of_ints("target_ids", leaf_trees),
            Attribute::of_ints("target_nodeids", list_leaves().map(|(_, id, _)| id).collect()),
            Attribute::of_floats(
                "target_weights",
                list_leaves().map(|(_, _, node)| node.vote as f32).collect(),
            ),
        ]
    }
}

fn append_node(nodes: &mut Vec<Node>, node: Node) -> usize {
    nodes.push(node);
    nodes.len() - 1
}

/// Appends a balanced subtree that no row reaches, and returns its root. Loading it visits
/// `segment_roots` from last to first, so each recursion stops at a segment that is loaded already.
fn append_preloader(nodes: &mut Vec<Node>, segment_roots: &[usize]) -> usize {
    let jump = match segment_roots {
        [root] => Node::create_jump(*root, append_node(nodes, Node::LEAF)),
        _ => {
            let (earlier, later) = segment_roots.split_at(segment_roots.len() / 2);
            Node::create_jump(append_preloader(nodes, earlier), append_preloader(nodes, later))
        }
    };
    append_node(nodes, jump)
}

/// Writes one split as comparisons.
struct SplitWriter<'a> {
    nodes: &'a mut Vec<Node>,
    column: usize,
    first_child: usize,
}

impl SplitWriter<'_> {
    /// Returns the first comparison, and the maximum number of comparisons that a row makes.
    fn write_split(&mut self, tree: &Tree, id: usize, split: Split) -> (Node, usize) {
        let Missing::Branch(missing) = split.missing else { unreachable!("rejected by to_onnx") };
        let threshold = match split.rule {
            Rule::Threshold(threshold) => threshold,
            _ => f64::INFINITY,
        };
        let Some(levels) = tree.schema().features()[split.feature].kind.categories() else {
            let node = self.compare(AT_MOST, threshold, self.first_child, self.first_child + 1);
            return (Node { missing_is_true: missing == 0, ..node }, 1);
        };
        let missing_code = FIRST_CODE + levels.len() as i64;
        let unknown = (UNKNOWN_CODE, tree.get_unknown_branch(id));
        let (mut listed, mut default) = (vec![unknown], missing);
        match &split.rule {
            Rule::Levels(codes) => {
                listed
                    .extend(codes.iter().map(|&code| (FIRST_CODE + i64::from(code), 1 - missing)));
            }
            Rule::EachLevel => listed.extend((FIRST_CODE..).zip(0..tree.children(id).len())),
            Rule::EachListedLevel(codes) => {
                listed.extend(codes.iter().map(|&code| FIRST_CODE + i64::from(code)).zip(0..));
                listed.push((missing_code, missing));
                default = codes.len();
            }
            Rule::Threshold(_) | Rule::IsMissing => {
                // The threshold alone sends an unknown category to 0 and a missing one to 1.
                let last_code = threshold.floor().clamp(-1.0, levels.len() as f64 - 1.0);
                let value = last_code + FIRST_CODE as f64;
                let last = self.compare(AT_MOST, value, self.first_child, self.first_child + 1);
                listed.retain(|&(_, branch)| branch != 0);
                listed.extend((missing == 0).then_some((missing_code, 0)));
                return (self.write_chain(&listed, last), listed.len() + 1);
            }
        }
        listed.retain(|&(_, branch)| branch != default);
        if listed.len() > MAX_CHAIN_LENGTH {
            let runs = collect_runs(&listed, default);
            return (self.write_search(&runs), runs.len().ilog2() as usize + 2);
        }
        // A node needs a comparison: no value has the code -1.
        let (code, branch) = listed.pop().unwrap_or((-1, tree.children(id).len() - 1 - default));
        let last =
            self.compare(EQUAL, code as f64, self.first_child + branch, self.first_child + default);
        (self.write_chain(&listed, last), listed.len() + 1)
    }

    fn compare(&self, mode: &'static str, value: f64, if_true: usize, if_false: usize) -> Node {
        Node { mode, column: self.column, value, if_true, if_false, ..Node::LEAF }
    }

    /// Tests each `listed` code in turn, and then `last`.
    fn write_chain(&mut self, listed: &[(i64, usize)], last: Node) -> Node {
        listed.iter().rev().fold(last, |next, &(code, branch)| {
            let next = append_node(self.nodes, next);
            self.compare(EQUAL, code as f64, self.first_child + branch, next)
        })
    }

    /// A binary search of `runs` that reaches each child by a true branch.
    fn write_search(&mut self, runs: &[Run]) -> Node {
        if let [run] = runs {
            let unreachable_leaf = append_node(self.nodes, Node::LEAF);
            let child = self.first_child + run.branch;
            return self.compare(AT_MOST, f64::INFINITY, child, unreachable_leaf);
        }
        let (lower, upper) = runs.split_at(runs.len() / 2);
        let if_true = match lower {
            [run] => self.first_child + run.branch,
            _ => {
                let node = self.write_search(lower);
                append_node(self.nodes, node)
            }
        };
        let node = self.write_search(upper);
        let if_false = append_node(self.nodes, node);
        self.compare(AT_MOST, lower[lower.len() - 1].last_code as f64, if_true, if_false)
    }
}

/// Consecutive codes that take one branch.
struct Run {
    last_code: i64,
    branch: usize,
}

/// Divides all codes into runs. `listed` is ascending, and the other codes take `default`.
fn collect_runs(listed: &[(i64, usize)], default: usize) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for &(code, branch) in listed {
        let next_code = runs.last().map_or(UNKNOWN_CODE, |run| run.last_code + 1);
        if code > next_code {
            runs.push(Run { last_code: code - 1, branch: default });
        }
        runs.pop_if(|run| run.branch == branch);
        runs.push(Run { last_code: code, branch });
    }
    runs.push(Run { last_code: i64::MAX, branch: default });
    runs
}
