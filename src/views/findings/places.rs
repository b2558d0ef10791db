//! From a finding's call path to its node in a tree that filters may have reshaped.

use crate::model::{NodeId, NodePath};
use crate::query::Picture;

/// How many of a node's callees are looked at for one whose cost is still there.
const MOST_TRIED: usize = 20_000;

/// A path of one name, which another tool may give, stands for that function's costliest call.
pub fn node_of(picture: &Picture, names: &[String]) -> Option<NodeId> {
    let (profile, tree) = (&picture.measure.series.profile, picture.tree());
    let path = NodePath::of_names(names.iter().map(String::as_str));
    let by_name = || tree.find(&picture.sizes.find(names.first().filter(|_| names.len() == 1)?).ok()?);
    if names.is_empty() || !profile.is_reshaped() {
        return tree.find(&path).filter(|&node| node != NodeId::ROOT).or_else(by_name);
    }
    let in_run = |(index, run): (usize, &std::sync::Arc<crate::model::Run>)| {
        let stored = run.tree().find(&path)?;
        let place = |node| profile.place(index, node).filter(|&place| place != NodeId::ROOT);
        let own = place(stored).filter(|&own| !tree.is_inverted() || picture.by_value.extent(own) > 0.0);
        // An inverted tree starts with the function in which the cost lies.
        let own = own.and_then(|own| tree.ancestry(own).find(|&node| !tree.is_inverted() || tree.depth(node) == 1));
        own.or_else(|| {
            let callees = run.tree().subtree(stored).take(MOST_TRIED).filter_map(|node| place(NodeId::new(node)));
            let by_cost = |a: &NodeId, b: &NodeId| picture.by_value.extent(*a).total_cmp(&picture.by_value.extent(*b));
            tree.ancestry(callees.max_by(by_cost)?).find(|&node| tree.name(node) == run.tree().name(stored))
        })
    };
    profile.runs().iter().enumerate().rev().find_map(in_run).or_else(by_name)
}
