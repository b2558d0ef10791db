//! Runs merged into one union tree. Each keeps its own values.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use hashbrown::{HashMap, HashSet};

use super::{Frame, FrameId, FrameKind, NodeId, Run, Tree, TreeBuilder};

/// What some of a run's frames are to be taken for.
pub type Renames<'a> = HashMap<FrameId, Frame<'a>>;

pub struct Profile {
    id: u64,
    tree: Arc<Tree>,
    runs: Vec<Arc<Run>>,
    /// Per run, the union's node for each of its nodes. Empty for a single run, whose tree is the union.
    union_nodes: Arc<Vec<Vec<NodeId>>>,
    /// After a transform, where the self cost of each of the union's nodes went.
    places: Option<Vec<NodeId>>,
    has_cost: OnceLock<Vec<bool>>,
}

impl Profile {
    fn new(
        tree: Arc<Tree>,
        runs: Vec<Arc<Run>>,
        union_nodes: Arc<Vec<Vec<NodeId>>>,
        places: Option<Vec<NodeId>>,
    ) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self { id: MADE.fetch_add(1, Ordering::Relaxed), tree, runs, union_nodes, places, has_cost: OnceLock::new() }
    }

    /// The tree is the same in whatever order the runs come. `renames` are by run.
    pub fn merge(runs: Vec<Arc<Run>>, renames: &[Renames<'_>]) -> Self {
        if let [run] = &runs[..] {
            return Self::new(run.tree().clone(), runs, Arc::default(), None);
        }
        let trees: Vec<&Tree> = runs.iter().map(|run| &**run.tree()).collect();
        if let [one, two] = trees[..]
            && renames.iter().all(Renames::is_empty)
            && let Some((tree, union_nodes)) = super::zip::zip([one, two])
        {
            return Self::new(Arc::new(tree), runs, Arc::new(union_nodes), None);
        }
        let (builder, mut union_nodes) = FrameMatcher::new(&trees).merge(&trees, renames);
        let (tree, final_ids) = builder.finish();
        union_nodes.iter_mut().flatten().for_each(|node| *node = final_ids[node.index()]);
        Self::new(Arc::new(tree), runs, Arc::new(union_nodes), None)
    }

    /// The same runs on another tree. `moves` has a place in it, or [`NodeId::NOWHERE`], for each node of this one.
    pub fn reshaped(&self, tree: Tree, moves: Vec<NodeId>) -> Self {
        let onward = |place: &NodeId| moves.get(place.index()).copied().unwrap_or(NodeId::NOWHERE);
        let places = self.places.as_ref().map(|places| places.iter().map(onward).collect()).unwrap_or(moves);
        Self::new(Arc::new(tree), self.runs.clone(), self.union_nodes.clone(), Some(places))
    }

    /// With other labels for the frames that are called as the keys say. The longest key wins.
    pub fn relabelled(&self, labels: &std::collections::BTreeMap<String, String>) -> Self {
        let (mut tree, frames) = (Tree::clone(&self.tree), self.tree.frames());
        let label = |id| Some((id, labels.iter().rfind(|(old, _)| frames.is_called(id, old))?.1.clone()));
        tree.frames.renamed = frames.ids().filter_map(label).collect();
        Self::new(Arc::new(tree), self.runs.clone(), self.union_nodes.clone(), self.places.clone())
    }

    /// Differs for each.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }

    pub fn runs(&self) -> &[Arc<Run>] {
        &self.runs
    }

    pub fn is_reshaped(&self) -> bool {
        self.places.is_some()
    }

    /// Whether the tree is that of its one run.
    pub fn is_one_run_as_stored(&self) -> bool {
        self.runs.len() == 1 && !self.is_reshaped()
    }

    /// Where the self cost of a run's node lies, unless a filter took it out.
    #[inline]
    pub fn place(&self, run: usize, node: NodeId) -> Option<NodeId> {
        self.place_of_union_node(self.union_nodes.get(run).map_or(node, |nodes| nodes[node.index()]))
    }

    #[inline]
    fn place_of_union_node(&self, node: NodeId) -> Option<NodeId> {
        self.places
            .as_ref()
            .map_or(Some(node), |places| Some(places[node.index()]).filter(|&place| place != NodeId::NOWHERE))
    }

    /// The nodes of a run, sorted, whose place passes `keep`.
    pub fn run_nodes(&self, run: usize, keep: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        self.runs[run].tree().nodes().filter(|&node| self.place(run, node).is_some_and(&keep)).collect()
    }

    /// For each node, whether any run has a self value of any metric there.
    pub fn has_cost(&self) -> &[bool] {
        self.has_cost.get_or_init(|| {
            let mut has_cost = vec![false; self.tree.size()];
            for (index, run) in self.runs.iter().enumerate() {
                for (node, _) in run
                    .stored_metrics()
                    .flat_map(|(metric, _)| run.own(metric).iter().enumerate())
                    .filter(|(_, own)| own.abs() > 0.0)
                {
                    self.place(index, NodeId::new(node)).into_iter().for_each(|place| has_cost[place.index()] = true);
                }
            }
            has_cost
        })
    }

    /// The node here that is the same call as `node` of another shape of the same runs, if it is still there.
    pub fn counterpart(&self, other: &Self, node: NodeId) -> Option<NodeId> {
        if !Arc::ptr_eq(&self.union_nodes, &other.union_nodes) {
            return None;
        }
        let frame = other.tree.frame(node);
        let is_same = |&candidate: &NodeId| {
            (self.tree.name(candidate), self.tree.frame(candidate).module) == (frame.name, frame.module)
        };
        if self.tree.is_inverted() != other.tree.is_inverted()
            && let Some(outermost) = self.tree.children(NodeId::ROOT).find(is_same).filter(|_| self.tree.is_inverted())
        {
            return Some(outermost);
        }
        // Follow the cost that lies nearest under the node.
        let size = self.places.as_ref().map_or(self.tree.size(), Vec::len);
        let moves = (1..size)
            .map(NodeId::new)
            .filter_map(|source| other.place_of_union_node(source).zip(self.place_of_union_node(source)));
        let (_, place) =
            moves.filter(|&(old, _)| other.tree.contains(node, old)).min_by_key(|&(old, _)| other.tree.depth(old))?;
        self.tree.ancestry(place).find(is_same)
    }
}

/// Decides which frames of different runs are the same.
struct FrameMatcher<'a> {
    /// The module for each name, or `None` where some run has namesakes, which their modules then separate.
    modules: HashMap<(&'a str, FrameKind), Option<&'a str>>,
    program_name: String,
    /// What the executables call. A run that names no executable joins them there.
    entry_points: HashSet<&'a str>,
}

impl<'a> FrameMatcher<'a> {
    fn new(trees: &[&'a Tree]) -> Self {
        let mut modules = HashMap::new();
        let mut programs = BTreeSet::new();
        let mut entry_points = HashSet::new();
        for tree in trees {
            for (id, frame) in tree.frames().ids().zip(tree.frames().iter()) {
                let is_alone = !tree.frames().has_namesakes(id);
                let module = modules.entry((frame.name, frame.kind)).or_insert(Some(frame.module));
                *module = module.filter(|_| is_alone).map(|module: &str| module.max(frame.module));
            }
            if let Some(program) = tree.program() {
                programs.insert(tree.name(program));
                entry_points.extend(tree.children(program).map(|child| tree.name(child)));
            }
        }
        Self { modules, program_name: crate::text::listed(programs, 3), entry_points }
    }

    /// Merges halves in parallel, and then one half into the other.
    fn merge(&self, trees: &[&Tree], renames: &[Renames<'_>]) -> (TreeBuilder, Vec<Vec<NodeId>>) {
        const SERIAL_NODES: usize = 200_000;
        let nodes: usize = trees.iter().map(|tree| tree.size()).sum();
        if trees.len() <= 2 || nodes <= SERIAL_NODES {
            let mut builder = TreeBuilder::default();
            let nodes =
                trees.iter().zip(renames).map(|(tree, renames)| self.add(&mut builder, tree, renames)).collect();
            return (builder, nodes);
        }
        let (left, right) = trees.split_at(trees.len() / 2);
        let ((mut builder, mut nodes), (other, mut other_nodes)) =
            rayon::join(|| self.merge(left, renames), || self.merge(right, &renames[left.len()..]));
        let moved = builder.absorb(&other);
        other_nodes.iter_mut().flatten().for_each(|node| *node = moved[node.index()]);
        nodes.append(&mut other_nodes);
        (builder, nodes)
    }

    fn add(&self, builder: &mut TreeBuilder, tree: &Tree, renames: &Renames<'_>) -> Vec<NodeId> {
        let matched = |id: FrameId| {
            let frame = renames.get(&id).copied().unwrap_or(tree.frames().get(id));
            let module = self.modules[&(frame.name, frame.kind)].unwrap_or(frame.module);
            builder.frame(Frame { module, ..frame })
        };
        let frames: Vec<FrameId> = tree.frames().ids().map(matched).collect();
        let program = tree.program();
        let union_program = Frame { kind: FrameKind::Program, ..Frame::named(&self.program_name) };
        let mut nodes = vec![NodeId::ROOT; tree.size()];
        for (index, parent) in tree.edges() {
            let node = NodeId::new(index);
            let frame = frames[tree.frame_id(node).index()];
            nodes[index] = if Some(node) == program {
                builder.call(NodeId::ROOT, union_program)
            } else if parent == 0 && program.is_none() && self.entry_points.contains(tree.name(node)) {
                let caller = builder.call(NodeId::ROOT, union_program);
                builder.child(caller, frame)
            } else {
                builder.child(nodes[parent], frame)
            };
        }
        nodes
    }
}
