//! A part of the program, named so that it outlives any tree.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::model::{NodeId, NodePath, Tree};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// Wherever it is called. Its parameter list may be left out.
    Function(String),
    Path(NodePath),
}

/// `solve` or `main;solve`.
impl From<&str> for Code {
    fn from(text: &str) -> Self {
        if text.contains(';') { Self::Path(NodePath::of_names(text.split(';'))) } else { Self::Function(text.into()) }
    }
}

impl Code {
    pub fn name(&self) -> &str {
        match self {
            Self::Function(name) => name,
            Self::Path(path) => path.last_name().unwrap_or("all"),
        }
    }

    /// By node, whether it is this code or is called by it.
    pub fn marks(&self, tree: &Tree) -> Result<Vec<bool>> {
        let called = |is_it: &dyn Fn(NodeId) -> bool| tree.nodes().skip(1).filter(|&node| is_it(node)).collect();
        let mut nodes: Vec<NodeId> = match self {
            Self::Function(name) => called(&|node| tree.name(node) == name || tree.label(node) == name),
            Self::Path(path) => tree.find(path).into_iter().collect(),
        };
        if let (Self::Function(name), []) = (self, &nodes[..]) {
            nodes = called(&|node| is_short_for(name, tree.label(node)));
        }
        if nodes.is_empty() {
            let what = match self {
                Self::Function(name) => format!("function `{name}`"),
                Self::Path(path) => format!("call path `{}`", path.names().collect::<Vec<_>>().join(";")),
            };
            return Err(Error::Request(format!("the trace has no {what}; `callscape tree` lists what it has")));
        }
        let mut marks = vec![false; tree.size()];
        nodes.into_iter().for_each(|node| marks[node.index()] = true);
        tree.edges().for_each(|(node, parent)| marks[node] |= marks[parent]);
        Ok(marks)
    }
}

/// `solve` stands for `void solve(int)` and for `solve<double>`.
fn is_short_for(name: &str, label: &str) -> bool {
    let head = &label[..label.find('(').unwrap_or(label.len())];
    let starts = std::iter::once(0).chain(head.match_indices(' ').map(|(blank, _)| blank + 1));
    let mut rests = starts.filter_map(|start| label[start..].strip_prefix(name));
    !name.is_empty() && rests.any(|rest| rest.starts_with(['(', '<']))
}
