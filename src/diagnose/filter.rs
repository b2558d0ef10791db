//! A filter file that keeps Score-P from measuring tiny, frequent functions.

use super::evidence::{Case, Evidence, ranked};
use crate::error::Result;

/// A function with less of the overhead is not worth its line.
const LEAST_PART: f64 = 0.0005;

/// Leaves out a function that does real work in another context, since a filter goes by name alone.
pub fn for_score_p(evidence: &Evidence<'_>, case: &Case) -> Result<String> {
    let (tree, visits, seconds) = (evidence.subject.tree(), evidence.basic("visits")?, evidence.basic("seconds")?);
    let mut totals = seconds.own.clone();
    totals.resize(tree.size(), 0.0);
    tree.add_up(&mut totals);
    let mut by_frame = vec![[0.0; 2]; tree.frames().count()];
    for node in tree.nodes().skip(1) {
        let [calls, time] = &mut by_frame[tree.frame_id(node).index()];
        (*calls, *time) = (*calls + visits.at(node), *time + totals[node.index()]);
    }
    let longest = evidence.catalog.threshold("filtered_call");
    let mut text = String::from("SCOREP_REGION_NAMES_BEGIN\n  EXCLUDE\n");
    for (frame, cost) in ranked(case.costs.iter().map(|&(node, cost)| (tree.frame_id(node), cost))) {
        let [calls, time] = by_frame[frame.index()];
        if cost >= LEAST_PART * case.severity && time < longest * calls {
            text += &format!("    {}\n", pattern(tree.frames().get(frame).name));
        }
    }
    Ok(text + "SCOREP_REGION_NAMES_END\n")
}

/// Score-P splits at blanks, takes `#` for a comment, and matches as a shell does.
fn pattern(name: &str) -> String {
    let escape = |character: char| match character {
        ' ' | '#' | '*' | '?' | '[' | ']' | '\\' => format!("\\{character}"),
        _ if character.is_control() || character.is_whitespace() => "?".into(),
        _ => character.into(),
    };
    let is_keyword = ["INCLUDE", "EXCLUDE", "MANGLED", "DEMANGLED"].contains(&name) || name.starts_with("SCOREP_");
    let escaped: String = name.chars().map(escape).collect();
    if is_keyword { format!("[{}]{}", &escaped[..1], &escaped[1..]) } else { escaped }
}

#[test]
fn a_pattern_matches_only_its_name() {
    assert_eq!(pattern("double& at(int*, a[2])"), r"double&\ at(int\*,\ a\[2\])");
    assert_eq!([pattern("{lambda#1}\n"), pattern("INCLUDE")], [r"{lambda\#1}?", "[I]NCLUDE"]);
}
