//! The calling-context tree, as columns in depth-first order.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::class::Evidence;
use super::{Class, Frame, FrameId, FrameKind, Frames};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u32);

impl NodeId {
    /// Stands above the outermost frames, and has no cost of its own.
    pub const ROOT: Self = Self(0);

    /// Where cost goes that a filter takes out.
    pub const NOWHERE: Self = Self(u32::MAX);

    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names a node in a way that outlives the tree: the frames that lead to it. The empty path is the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodePath(Arc<[PathStep]>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct PathStep {
    name: String,
    /// Only where it tells namesakes apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    module: Option<String>,
    #[serde(default, skip_serializing_if = "FrameKind::is_function")]
    kind: FrameKind,
}

impl NodePath {
    pub fn of_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let step = |name: &str| PathStep { name: name.into(), module: None, kind: FrameKind::Function };
        Self(names.into_iter().map(step).collect())
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().map(|step| step.name.as_str())
    }

    pub fn last_name(&self) -> Option<&str> {
        self.names().next_back()
    }
}

/// Parents come before their children, siblings are sorted by name, and a subtree is a range of ids.
#[derive(Clone, Debug)]
pub struct Tree {
    pub(super) frames: Frames,
    pub(super) parent: Vec<NodeId>,
    pub(super) frame: Vec<FrameId>,
    pub(super) subtree_size: Vec<u32>,
    pub(super) depth: Vec<u32>,
    /// Whether children are callers.
    pub(super) is_inverted: bool,
}

impl Tree {
    /// Takes each node's frame and depth, in the order of a finished tree. `None` if they are not in that order.
    pub fn from_sorted(frames: Frames, frame: Vec<u32>, depth: Vec<u32>) -> Option<Self> {
        let size = frame.len();
        if depth.len() != size || depth.first() != Some(&0) || frame.iter().any(|&id| id as usize >= frames.count()) {
            return None;
        }
        let (mut parent, mut stack) = (vec![NodeId::ROOT; size], vec![0]);
        for node in 1..size {
            let level = depth[node] as usize;
            parent[node] = NodeId::new(*stack.get(level.checked_sub(1)?)?);
            if stack.get(level).is_some_and(|&sibling| frame[sibling] >= frame[node]) {
                return None;
            }
            stack.truncate(level);
            stack.push(node);
        }
        let mut subtree_size = vec![1; size];
        (1..size).rev().for_each(|node| subtree_size[parent[node].index()] += subtree_size[node]);
        Some(Self {
            frames,
            parent,
            frame: frame.into_iter().map(FrameId).collect(),
            subtree_size,
            depth,
            is_inverted: false,
        })
    }

    pub fn inverse_of(self, other: &Self) -> Self {
        Self { is_inverted: !other.is_inverted, ..self }
    }

    pub fn is_inverted(&self) -> bool {
        self.is_inverted
    }

    /// The number of nodes, the root included.
    pub fn size(&self) -> usize {
        self.parent.len()
    }

    pub fn contexts(&self) -> usize {
        self.size() - 1
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        (0..self.size() as u32).map(NodeId)
    }

    pub fn frames(&self) -> &Frames {
        &self.frames
    }

    pub fn frame_id(&self, node: NodeId) -> FrameId {
        self.frame[node.index()]
    }

    pub fn frame(&self, node: NodeId) -> Frame<'_> {
        self.frames.get(self.frame_id(node))
    }

    pub fn name(&self, node: NodeId) -> &str {
        self.frame(node).name
    }

    /// The name, demangled.
    pub fn label(&self, node: NodeId) -> &str {
        self.frames.label(self.frame_id(node))
    }

    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        (node != NodeId::ROOT).then(|| self.parent[node.index()])
    }

    /// Every node but the root, with its parent. Reversed, it visits children before their parents.
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.parent.iter().map(|parent| parent.index()).enumerate().skip(1)
    }

    /// Turns each node's self value into its total.
    pub fn add_up(&self, values: &mut [f64]) {
        self.edges().rev().for_each(|(node, parent)| values[parent] += values[node]);
    }

    /// Marks every node that has a marked one below it.
    pub fn mark_callers(&self, marks: &mut [bool]) {
        self.edges().rev().for_each(|(node, parent)| marks[parent] |= marks[node]);
    }

    /// Down from `start` through the callee with the greatest `total`, for as long as that is over its caller's `own`.
    pub fn hot_path(&self, start: NodeId, total: impl Fn(NodeId) -> f64, own: impl Fn(NodeId) -> f64) -> Vec<NodeId> {
        let next = |&node: &NodeId| {
            let hottest = self.children(node).reduce(|a, b| if total(b) > total(a) { b } else { a })?;
            (total(hottest) > own(node)).then_some(hottest)
        };
        std::iter::successors(Some(start), next).filter(|&node| node != NodeId::ROOT).collect()
    }

    /// The root has depth 0.
    pub fn depth(&self, node: NodeId) -> u32 {
        self.depth[node.index()]
    }

    pub fn subtree(&self, node: NodeId) -> Range<usize> {
        node.index()..node.index() + self.subtree_size[node.index()] as usize
    }

    /// Whether `node` is `ancestor` or lies below it.
    pub fn contains(&self, ancestor: NodeId, node: NodeId) -> bool {
        self.subtree(ancestor).contains(&node.index())
    }

    pub fn is_leaf(&self, node: NodeId) -> bool {
        self.subtree_size[node.index()] == 1
    }

    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let end = self.subtree(node).end;
        let inside = move |index: usize| (index < end).then(|| NodeId::new(index));
        std::iter::successors(inside(node.index() + 1), move |&child| inside(self.subtree(child).end))
    }

    /// From `node` up to its outermost frame.
    pub fn ancestry(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self.parent(node)).filter(|&node| node != NodeId::ROOT)
    }

    /// From the outermost frame down to `node`.
    pub fn stack(&self, node: NodeId) -> Vec<NodeId> {
        let mut stack: Vec<NodeId> = self.ancestry(node).collect();
        stack.reverse();
        stack
    }

    /// Where pictures start: the outermost frame if there is just one, or else the root.
    pub fn top(&self) -> NodeId {
        let first = NodeId(1);
        if self.size() > 1 && self.subtree(first).end == self.size() { first } else { NodeId::ROOT }
    }

    /// The outermost frame that names the executable, unless there are several.
    pub fn program(&self) -> Option<NodeId> {
        let mut programs = self.children(NodeId::ROOT).filter(|&node| self.frame(node).kind == FrameKind::Program);
        programs.next().filter(|_| programs.next().is_none())
    }

    pub fn path(&self, node: NodeId) -> NodePath {
        let step = |node| {
            let frame = self.frame(node);
            let module = self.frames.has_namesakes(self.frame_id(node)).then(|| frame.module.into());
            PathStep { name: frame.name.into(), module, kind: frame.kind }
        };
        NodePath(self.stack(node).into_iter().map(step).collect())
    }

    /// The node at `path`. The executable's frame may have another name here, or be missing on either side.
    pub fn find(&self, path: &NodePath) -> Option<NodeId> {
        let descend = |start, steps: &[PathStep]| steps.iter().try_fold(start, |node, step| self.child(node, step));
        descend(NodeId::ROOT, &path.0).or_else(|| match path.0.split_first() {
            Some((first, rest)) if first.kind == FrameKind::Program => {
                descend(self.program().unwrap_or(NodeId::ROOT), rest)
            }
            _ => descend(self.program()?, &path.0),
        })
    }

    fn child(&self, parent: NodeId, step: &PathStep) -> Option<NodeId> {
        self.children(parent).find(|&child| {
            let frame = self.frame(child);
            (frame.name == step.name || self.frames.demangled(self.frame_id(child)) == step.name)
                && step.module.as_ref().is_none_or(|module| module == frame.module)
        })
    }

    /// It depends on the node's callers too.
    pub fn class(&self, node: NodeId) -> Class {
        let stack = if self.is_inverted { vec![node] } else { self.stack(node) };
        stack.into_iter().fold(Class::Computation, |caller, node| self.frame(node).evidence().of_call(caller))
    }

    pub fn classes(&self) -> Vec<Class> {
        let by_frame: Vec<Evidence> = self.frames.par_ids().map(|id| self.frames.get(id).evidence()).collect();
        let mut classes = vec![Class::Computation; self.size()];
        for (node, parent) in self.edges() {
            classes[node] =
                by_frame[self.frame[node].index()].of_call(classes[if self.is_inverted { 0 } else { parent }]);
        }
        classes
    }
}
