//! Grows a tree call by call. Every importer and every merge goes through it.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::frames::FrameInterner;
use super::{Frame, FrameId, FrameKind, NodeId, Tree};

/// The ids that it hands out are provisional: [`TreeBuilder::finish`] renumbers them.
#[derive(Clone)]
pub struct TreeBuilder {
    interner: FrameInterner,
    parent: Vec<NodeId>,
    frame: Vec<FrameId>,
    /// `ROOT` for a leaf. Most nodes have at most one child, and so never touch the hash table.
    first_child: Vec<NodeId>,
    other_children: HashMap<(NodeId, FrameId), NodeId>,
    is_inverted: bool,
}

impl Default for TreeBuilder {
    fn default() -> Self {
        let mut interner = FrameInterner::default();
        let root = interner.intern(Frame { kind: FrameKind::Program, ..Frame::named("all") });
        Self {
            interner,
            parent: vec![NodeId::ROOT],
            frame: vec![root],
            first_child: vec![NodeId::ROOT],
            other_children: HashMap::new(),
            is_inverted: false,
        }
    }
}

impl TreeBuilder {
    /// An empty tree, in which the ids of another's frames hold.
    pub fn with_frames_of(tree: &Tree) -> Self {
        let (interner, root) = (FrameInterner::starting_with(tree.frames.clone()), tree.frame[0]);
        Self { interner, frame: vec![root], is_inverted: tree.is_inverted, ..Self::default() }
    }

    pub fn size(&self) -> usize {
        self.parent.len()
    }

    pub fn frame(&mut self, frame: Frame<'_>) -> FrameId {
        self.interner.intern(frame)
    }

    /// A quick way to the functions with these names and no module, for those that were seen before.
    pub fn known_functions(&self, names: &[&[u8]]) -> Vec<Option<FrameId>> {
        let mut found = Vec::with_capacity(names.len());
        self.interner.find_plain(names, &mut found);
        found
    }

    /// The node for a call of `frame` from `parent`, made on first use.
    #[inline]
    pub fn child(&mut self, parent: NodeId, frame: FrameId) -> NodeId {
        let fresh = NodeId::new(self.parent.len());
        let child = match self.first_child[parent.index()] {
            NodeId::ROOT => {
                self.first_child[parent.index()] = fresh;
                fresh
            }
            first if self.frame[first.index()] == frame => first,
            _ => *self.other_children.entry((parent, frame)).or_insert(fresh),
        };
        if child == fresh {
            self.parent.push(parent);
            self.frame.push(frame);
            self.first_child.push(NodeId::ROOT);
        }
        child
    }

    pub fn call(&mut self, parent: NodeId, frame: Frame<'_>) -> NodeId {
        let frame = self.frame(frame);
        self.child(parent, frame)
    }

    /// The outermost frame, if there is just one, and the names of its callees.
    pub fn sole_outermost(&self) -> Option<(NodeId, impl Iterator<Item = &str>)> {
        let outermost = self.first_child[0];
        if outermost == NodeId::ROOT || self.other_children.keys().any(|(parent, _)| *parent == NodeId::ROOT) {
            return None;
        }
        let others = self.other_children.iter().filter(move |((parent, _), _)| *parent == outermost);
        let callees = others.map(|(_, &child)| child).chain([self.first_child[outermost.index()]]);
        Some((outermost, callees.filter(|&child| child != NodeId::ROOT).map(|child| self.name(child))))
    }

    pub fn parent(&self, node: NodeId) -> NodeId {
        self.parent[node.index()]
    }

    pub fn name(&self, node: NodeId) -> &str {
        self.describe(self.frame[node.index()]).name
    }

    pub fn frame_of(&self, node: NodeId) -> FrameId {
        self.frame[node.index()]
    }

    pub fn describe(&self, frame: FrameId) -> Frame<'_> {
        self.interner.frames.get(frame)
    }

    /// Declares that an outermost frame only names the executable. No calls may be added afterwards.
    pub fn mark_program(&mut self, node: NodeId) {
        let name = self.name(node).to_owned();
        self.frame[node.index()] = self.frame(Frame { kind: FrameKind::Program, ..Frame::named(&name) });
    }

    /// Adds all the calls of another builder, and gives the node that each of its nodes became.
    pub fn absorb(&mut self, other: &Self) -> Vec<NodeId> {
        let frames = self.interner.intern_all(&other.interner.frames);
        self.add_calls(&frames, &other.parent, &other.frame)
    }

    /// As [`TreeBuilder::absorb`], for a finished tree. Its outermost frames that pass `is_program` become
    /// executables.
    pub fn absorb_tree(&mut self, other: &Tree, is_program: impl Fn(&str) -> bool) -> Vec<NodeId> {
        let mut frames = self.interner.intern_all(&other.frames);
        for node in other.children(NodeId::ROOT).filter(|&node| is_program(other.name(node))) {
            frames[other.frame_id(node).index()] = self.frame(Frame { kind: FrameKind::Program, ..other.frame(node) });
        }
        self.add_calls(&frames, &other.parent, &other.frame)
    }

    fn add_calls(&mut self, frames: &[FrameId], parents: &[NodeId], callees: &[FrameId]) -> Vec<NodeId> {
        let mut nodes = Vec::with_capacity(parents.len());
        nodes.push(NodeId::ROOT);
        for (parent, callee) in parents.iter().zip(callees).skip(1) {
            nodes.push(self.child(nodes[parent.index()], frames[callee.index()]));
        }
        nodes
    }

    /// The tree, and the final id of each provisional one. The order in which calls came leaves no trace.
    pub fn finish(self) -> (Tree, Vec<NodeId>) {
        let Self { interner, parent, frame, first_child, other_children, is_inverted } = self;
        let size = parent.len();
        let families_and_sizes = || {
            let mut sizes = vec![1u32; size];
            (1..size).rev().for_each(|node| sizes[parent[node].index()] += sizes[node]);
            let mut siblings: Vec<(NodeId, FrameId, NodeId)> =
                other_children.into_iter().map(|((parent, frame), child)| (parent, frame, child)).collect();
            siblings.sort_unstable_by_key(|sibling| sibling.0);
            (siblings, sizes)
        };
        let ((frames, frame_ids), (siblings, sizes)) = rayon::join(|| interner.finish(&frame), families_and_sizes);
        let frame_of = |node: NodeId| frame_ids[frame[node.index()].index()];

        // A node lies one past its parent, plus the subtrees of the siblings that sort before it.
        let offsets_in = |others: &[(NodeId, FrameId, NodeId)]| {
            let children = others.iter().map(|sibling| sibling.2).chain([first_child[others[0].0.index()]]);
            let mut family: Vec<(FrameId, NodeId)> = children.map(|child| (frame_of(child), child)).collect();
            family.sort_unstable();
            family
                .into_iter()
                .scan(0, |offset, (_, child)| Some((child, std::mem::replace(offset, *offset + sizes[child.index()]))))
        };
        let offsets: Vec<(NodeId, u32)> = siblings.par_chunk_by(|a, b| a.0 == b.0).flat_map_iter(offsets_in).collect();
        let mut position = first_child;
        position.fill(NodeId::ROOT);
        offsets.into_iter().for_each(|(child, offset)| position[child.index()] = NodeId(offset));
        for node in 1..size {
            position[node].0 += position[parent[node].index()].0 + 1;
        }

        let parents_and_depths = || {
            let parents = permuted(&position, |node| position[parent[node].index()]);
            let mut depth = vec![0; size];
            (1..size).for_each(|node| depth[node] = depth[parents[node].index()] + 1);
            (parents, depth)
        };
        let frames_and_sizes =
            || (permuted(&position, |node| frame_of(NodeId::new(node))), permuted(&position, |node| sizes[node]));
        let ((parent, depth), (frame, subtree_size)) = rayon::join(parents_and_depths, frames_and_sizes);
        (Tree { frames, parent, frame, subtree_size, depth, is_inverted }, position)
    }
}

fn permuted<T: Copy>(position: &[NodeId], value: impl Fn(usize) -> T) -> Vec<T> {
    let mut column = vec![value(0); position.len()];
    position.iter().enumerate().for_each(|(node, place)| column[place.index()] = value(node));
    column
}
