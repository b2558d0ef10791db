//! What `check` finds, as findings that lie on a run's tree.

use super::{Finding, Observation, Place};
use crate::check::{self, Site};
use crate::error::Result;
use crate::model::{NodeId, Run, Tree};
use crate::progress::Progress;
use crate::text::{capitalised, counted};

/// Errors first. They cost no time, and so have no severity. A run that is no recording or OTF2 trace has none.
pub fn faults(run: &Run, progress: &Progress) -> Result<Vec<Finding>> {
    if run.trace().is_none() || !["recording", "otf2"].contains(&run.about.format.as_str()) {
        return Ok(Vec::new());
    }
    let convert = |fault: check::Finding| {
        let mut places = fault.sites.iter().map(|site| place(run.tree(), site));
        let (Place { path, ranks }, cause) = (places.next().unwrap_or_default(), places.next());
        let times = (fault.count > 1).then(|| format!("seen {}", counted(fault.count as usize, "time")));
        let lines = fault.sites.iter().take(8).map(Site::describe).chain(times);
        Finding {
            kind: fault.kind.name().into(),
            title: capitalised(&fault.kind.name().replace('_', " ")),
            level: Some(fault.level.name().into()),
            path,
            ranks,
            cause,
            explanation: format!("{}.", fault.message),
            evidence: lines.map(|text| Observation { text, ..Observation::default() }).collect(),
            advice: fault.rule.into(),
            ..Finding::default()
        }
    };
    Ok(check::check(&run.about.first_file, progress)?.findings.into_iter().map(convert).collect())
}

/// A load or a store may lie in a function that no sample has hit. Its caller then stands for it.
fn place(tree: &Tree, site: &Site) -> Place {
    let descend = |node: &mut NodeId, name: &String| {
        *node = tree.children(*node).find(|&child| tree.frame(child).name == name)?;
        Some(name.clone())
    };
    Place { path: site.path.iter().scan(NodeId::ROOT, descend).collect(), ranks: site.ranks.iter().copied().collect() }
}
