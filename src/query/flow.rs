//! Cost as it flows from left to right: between modules, or through one function from its callers to its callees.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{Measure, Shading, Subject};
use crate::model::{FrameId, NodeId, Tree};
use crate::text::{counted, percent};

/// Calls that have crossed more modules than this stay in the last column.
const MAX_COLUMNS: usize = 7;
const MAX_NEIGHBOURS: usize = 12;
/// Of the whole flow.
const LEAST_SHARE: f64 = 0.002;

#[derive(Default)]
pub struct Flow {
    pub title: String,
    pub stations: Vec<Station>,
    /// From a station to one in the next column.
    pub links: Vec<(usize, usize, f64)>,
    /// The scale has room for this much, so that it can be another flow's too.
    pub least_reach: f64,
}

pub struct Station {
    pub column: usize,
    pub value: f64,
    pub look: Look,
    pub subject: Arc<Subject>,
}

pub enum Look {
    /// With its hue.
    Module(Option<usize>),
    /// The name and the colour of the subject's node.
    Function,
    Neutral,
}

/// A sum of nodes' costs, and the node that gave most.
#[derive(Clone, Copy, Default)]
struct Sum {
    value: f64,
    largest: (f64, NodeId),
}

impl Sum {
    fn add(&mut self, node: NodeId, value: f64) {
        self.value += value;
        self.largest = if value > self.largest.0 { (value, node) } else { self.largest };
    }
}

impl Flow {
    /// Gives a module the same hue in both.
    pub fn share_hues(flows: Vec<&mut Self>) {
        let mut stations: Vec<&mut Station> = flows.into_iter().flat_map(|flow| &mut flow.stations).collect();
        stations.retain(|station| matches!(station.look, Look::Module(Some(_))));
        stations.sort_by(|a, b| b.value.total_cmp(&a.value));
        let mut hues: HashMap<String, usize> = HashMap::new();
        for station in stations {
            let next = hues.len();
            station.look = Look::Module(
                Some(*hues.entry_ref(&station.subject.title).or_insert(next))
                    .filter(|&hue| hue < super::shading::MAX_MODULES),
            );
        }
    }

    /// The cost in its fullest column.
    pub fn tallest(&self) -> f64 {
        let sum = |column| {
            self.stations.iter().filter(|station| station.column == column).map(|station| station.value.max(0.0)).sum()
        };
        (0..MAX_COLUMNS).map(sum).fold(self.least_reach.max(f64::MIN_POSITIVE), f64::max)
    }
    fn add(&mut self, column: usize, title: &str, sum: Sum, look: Look, sizes: &Measure) -> usize {
        let numbers =
            format!("{} ({} {})", sizes.format(sum.value), percent(sizes.column.share(sum.value)), sizes.of_what());
        let subject = Arc::new(Subject { title: title.into(), numbers, node: Some(sum.largest.1), ranks: None });
        self.stations.push(Station { column, value: sum.value, look, subject });
        self.stations.len() - 1
    }

    /// As in CallFlow. A module that is entered again stands again, further right, so that there are no cycles.
    pub fn between_modules(sizes: &Measure, root: NodeId) -> Self {
        let (tree, column) = (sizes.tree(), &sizes.column);
        let Shading::Modules { of_frame, categories } = Shading::modules(sizes) else { return Self::default() };
        let mut sums: HashMap<(usize, u8), Sum> = HashMap::new();
        let mut links: HashMap<(usize, u8, u8), f64> = HashMap::new();
        let (mut path, top): (Vec<(usize, u8)>, _) = (Vec::new(), tree.depth(root).max(1));
        for node in tree.subtree(root).map(NodeId::new).filter(|&node| node != NodeId::ROOT) {
            path.truncate((tree.depth(node) - top) as usize);
            let module = of_frame[tree.frame_id(node).index()];
            let here = match path.last().copied() {
                Some(above) if above.1 == module || above.0 + 1 == MAX_COLUMNS => above,
                above => {
                    let here = (above.map_or(0, |above| above.0 + 1), module);
                    sums.entry(here).or_default().add(node, column.total(node));
                    above
                        .into_iter()
                        .for_each(|above| *links.entry((above.0, above.1, module)).or_default() += column.total(node));
                    here
                }
            };
            path.push(here);
        }
        let least = LEAST_SHARE * column.total(root);
        let mut sums: Vec<_> = sums.into_iter().filter(|(_, sum)| sum.value > least).collect();
        sums.sort_by_key(|(key, _)| *key);
        let mut flow = Self {
            title: format!(
                "Calls between modules, {} {}",
                if tree.is_inverted() { "from callee to caller, above" } else { "under" },
                tree.label(root)
            ),
            ..Self::default()
        };
        for &((level, module), sum) in &sums {
            let category = &categories[usize::from(module)];
            flow.add(level, &category.label, sum, Look::Module(category.hue), sizes);
        }
        let station = |key| sums.binary_search_by_key(&key, |(key, _)| *key).ok();
        flow.links = links
            .into_iter()
            .filter_map(|((level, from, to), value)| Some((station((level, from))?, station((level + 1, to))?, value)))
            .collect();
        flow.links.sort_by_key(|&(from, to, _)| (from, to));
        flow
    }

    /// Recursion counts once: cost comes in through the outermost call, and goes out through the innermost.
    pub fn through_function(sizes: &Measure, node: NodeId) -> Self {
        let (tree, column) = (sizes.tree(), &sizes.column);
        let function = tree.frame_id(function_of(tree, node));
        let (mut whole, mut own) = (Sum::default(), Sum::default());
        let (mut callers, mut callees): (HashMap<FrameId, Sum>, HashMap<FrameId, Sum>) = Default::default();
        let mut next = 1;
        while let Some(entry) = (next..tree.size()).map(NodeId::new).find(|&node| tree.frame_id(node) == function) {
            let caller = function_of(tree, tree.parent(entry).unwrap_or_default());
            whole.add(entry, column.total(entry));
            callers.entry(tree.frame_id(caller)).or_default().add(caller, column.total(entry));
            // By depth, the callee that a node's self cost counts for. `None` is the function itself.
            let mut path: Vec<Option<NodeId>> = Vec::new();
            for node in tree.subtree(entry).map(NodeId::new) {
                path.truncate((tree.depth(node) - tree.depth(entry)) as usize);
                let (frame, above) = (tree.frame_id(node), path.last().copied().flatten());
                let is_call = !tree.frames().kind(frame).is_inside_function();
                let callee = if frame == function { None } else { above.or(is_call.then_some(node)) };
                callee
                    .map_or(&mut own, |callee| callees.entry(tree.frame_id(callee)).or_default())
                    .add(callee.unwrap_or(entry), column.own(node));
                path.push(callee);
            }
            next = tree.subtree(entry).end;
        }
        let name = tree.frames().label(function);
        let mut flow = Self { title: format!("Callers and callees of {name}"), ..Self::default() };
        let centre = flow.add(1, name, whole, Look::Function, sizes);
        // In an inverted tree the two sides have changed places.
        let is_inverted = tree.is_inverted();
        let sides = [(callers, if is_inverted { 2 } else { 0 }), (callees, if is_inverted { 0 } else { 2 })];
        for (neighbours, side) in sides {
            let first = flow.stations.len();
            let mut ranked: Vec<(FrameId, Sum)> = neighbours.into_iter().filter(|(_, sum)| sum.value > 0.0).collect();
            ranked.sort_by(|a, b| b.1.value.total_cmp(&a.1.value).then(a.0.cmp(&b.0)));
            let listed =
                ranked.iter().take(MAX_NEIGHBOURS).take_while(|(_, sum)| sum.value > LEAST_SHARE * whole.value).count();
            let listed = if listed + 1 == ranked.len() { ranked.len() } else { listed };
            for &(frame, sum) in &ranked[..listed] {
                match sum.largest.1 {
                    NodeId::ROOT => {
                        flow.add(side, if is_inverted { "(self)" } else { "(no caller)" }, sum, Look::Neutral, sizes)
                    }
                    _ => flow.add(side, tree.frames().label(frame), sum, Look::Function, sizes),
                };
            }
            if let [(_, largest), ..] = ranked[listed..] {
                let value = ranked[listed..].iter().map(|(_, sum)| sum.value).sum();
                flow.add(
                    side,
                    &counted(ranked.len() - listed, "other"),
                    Sum { value, ..largest },
                    Look::Neutral,
                    sizes,
                );
            }
            if own.value > 0.0 && (side == 2) != is_inverted {
                flow.add(side, if is_inverted { "(no caller)" } else { "(self)" }, own, Look::Neutral, sizes);
            }
            let links = (first..flow.stations.len()).map(|other| {
                (
                    if side == 0 { other } else { centre },
                    if side == 0 { centre } else { other },
                    flow.stations[other].value,
                )
            });
            flow.links.extend(links.collect::<Vec<_>>());
        }
        flow
    }
}

/// The node itself, or the function that its loop or line lies in.
pub fn function_of(tree: &Tree, node: NodeId) -> NodeId {
    tree.ancestry(node).find(|&node| !tree.frames().kind(tree.frame_id(node)).is_inside_function()).unwrap_or(node)
}
