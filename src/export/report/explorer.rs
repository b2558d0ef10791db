//! The costliest part of the tree, for the page's script to draw at any zoom.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use hashbrown::HashMap;
use serde::Serialize;

use crate::export::figure::Hex;
use crate::model::NodeId;
use crate::query::ViewState;
use crate::text::{clipped, printable};
use crate::views::findings::Overlay;
use crate::views::{Stage, shorter_forms};

/// It keeps the file small enough to mail.
const MOST_NODES: usize = 8000;
const LONGEST_NAME: usize = 500;

#[derive(Serialize)]
pub struct Explorer {
    /// Each in its ever shorter forms.
    names: Vec<Vec<String>>,
    /// Each a fill, and the ink on it. The first is of callees that are left out.
    colours: Vec<[String; 2]>,
    /// Depth first.
    nodes: Vec<Node>,
    zoom: usize,
    notes: BTreeMap<usize, String>,
    /// Each with its number, and the nodes of its symptom and its cause.
    findings: Vec<(usize, Option<usize>, Option<usize>)>,
    #[serde(skip)]
    pub left_out: usize,
}

/// Its caller, its name, its colour, its share of the top's width, the share of its callees that are left out, the
/// number beside its name, and its tooltip.
type Node = (Option<usize>, usize, usize, f32, f32, String, String);

impl Explorer {
    pub fn new(stage: &Stage<'_>, state: &ViewState, overlay: Option<&Overlay>) -> Self {
        let (picture, tree, arrangement) = (stage.picture, stage.picture.tree(), &stage.picture.arrangement);
        let noted: Vec<_> = state.notes.iter().filter_map(|note| Some((tree.find(&note.node)?, &note.text))).collect();
        let mut kept = costliest(stage);
        let pins = || overlay.iter().flat_map(|overlay| &overlay.pins).take(super::MOST_FINDINGS);
        let pinned = pins().flat_map(|pin| pin.symptom.into_iter().chain(pin.cause));
        let wanted = noted.iter().map(|(node, _)| *node).chain([stage.zoom]).chain(pinned);
        kept.extend(wanted.flat_map(|node| tree.ancestry(node)).filter(|&node| node >= tree.top()));
        kept.sort_by(|&a, &b| arrangement.start(a).total_cmp(&arrangement.start(b)).then(a.cmp(&b)));
        kept.dedup();
        let mut callees: HashMap<NodeId, Vec<NodeId>> = HashMap::new();
        kept.iter().filter_map(|&node| Some((tree.parent(node)?, node))).for_each(|(caller, node)| {
            callees.entry(caller).or_default().push(node);
        });

        let (mut names, mut colours) = (Vec::new(), vec![stage.theme.crowd]);
        let (mut nodes, mut places, mut named) = (Vec::new(), HashMap::new(), HashMap::new());
        let (whole, mut pending) = (arrangement.extent(tree.top()), vec![(tree.top(), None)]);
        let together = |nodes: &[NodeId]| nodes.iter().map(|&node| arrangement.extent(node)).sum::<f64>();
        while let Some((node, caller)) = pending.pop() {
            let name = *named.entry(tree.frame_id(node)).or_insert_with(|| {
                names.push(shorter_forms(&printable(&clipped(tree.label(node), LONGEST_NAME))));
                names.len() - 1
            });
            let fill = stage.fill(node);
            let colour = colours.iter().position(|known| *known == fill).unwrap_or(colours.len());
            colours.extend((colour == colours.len()).then_some(fill));
            let (all, shown) = (arrangement.children(node), callees.get(&node).map_or(&[][..], Vec::as_slice));
            let rest = if all.len() == shown.len() { 0.0 } else { together(all) - together(shown) };
            let [width, rest] = [arrangement.extent(node), rest].map(|extent| (extent / whole) as f32);
            pending.extend(shown.iter().rev().map(|&callee| (callee, Some(nodes.len()))));
            places.insert(node, nodes.len());
            nodes.push((caller, name, colour, width, rest, picture.caption(node), picture.describe(node)));
        }
        let with_ink = |fill| [fill, stage.theme.ink_on(fill)].map(|colour| Hex(colour).to_string());
        let with_cost = tree.subtree(tree.top()).filter(|&node| arrangement.extent(NodeId::new(node)) > 0.0).count();
        let place = |node: Option<NodeId>| places.get(&node?).copied();
        Self {
            findings: pins().map(|pin| (pin.number, place(pin.symptom), place(pin.cause))).collect(),
            left_out: with_cost.saturating_sub(nodes.len()),
            zoom: places.get(&stage.zoom).copied().unwrap_or(0),
            notes: noted.into_iter().filter_map(|(node, text)| Some((*places.get(&node)?, text.clone()))).collect(),
            colours: colours.into_iter().map(with_ink).collect(),
            names,
            nodes,
        }
    }
}

/// Half of them lie under the zoom root, so that a view of a small part keeps its detail.
fn costliest(stage: &Stage<'_>) -> Vec<NodeId> {
    let (by_value, top) = (&stage.picture.by_value, stage.picture.tree().top());
    let roots = if stage.zoom == top { vec![top] } else { vec![top, stage.zoom] };
    let under = |&root: &NodeId| {
        // The bits of non-negative numbers sort as the numbers do.
        let candidate = |caller: NodeId, place: usize| {
            let node = *by_value.children(caller).get(place).filter(|&&node| by_value.extent(node) > 0.0)?;
            Some((by_value.extent(node).to_bits(), Reverse(node), caller, place))
        };
        let (mut kept, mut open) = (vec![root], BinaryHeap::from_iter(candidate(root, 0)));
        while let Some((_, Reverse(node), caller, place)) = open.pop().filter(|_| kept.len() < MOST_NODES / roots.len())
        {
            kept.push(node);
            open.extend(candidate(caller, place + 1).into_iter().chain(candidate(node, 0)));
        }
        kept
    };
    roots.iter().flat_map(under).collect()
}
