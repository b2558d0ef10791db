//! Turns a group of symptoms into a finding.

use super::catalog::{Blame, Piece, Report};
use super::evidence::{Evidence, ranked};
use super::features::Style;
use super::grouping::{Group, Suspect};
use super::search::Search;
use super::{Finding, Gain, Observation, Place, Proof, Symptom, filter};
use crate::error::Result;
use crate::model::{NodeId, RankSet, Tree};
use crate::query::{View, function_of};
use crate::text::{NOT_MEASURED, capitalised, clipped, listed, percent};

const MOST_LISTED: usize = 3;
const MOST_NAMED: usize = 32;
const LEAST_LISTED: f64 = 0.05;

pub fn names(tree: &Tree, node: NodeId) -> Vec<String> {
    tree.stack(node).into_iter().map(|node| tree.name(node).into()).collect()
}

/// A C++ function goes without its return type and arguments, and any without its module.
fn label(tree: &Tree, node: NodeId) -> String {
    if node == NodeId::ROOT {
        return "code outside the recorded calls".into();
    }
    let label = tree.label(node);
    let label = label.split_once(" [").map_or(label, |(name, _)| name);
    let has_arguments = |at: &usize| label[..*at].ends_with(|last: char| last.is_alphanumeric() || "_>".contains(last));
    let head = label.find('(').filter(has_arguments).map(|at| &label[..at]).filter(|head| !head.ends_with("operator"));
    let mut open = 0;
    let ends_type = |character| {
        open += i32::from(character == '>') - i32::from(character == '<');
        character == ' ' && open == 0
    };
    let name = head.filter(|head| !head.contains("operator")).and_then(|head| head.rsplit(ends_type).next());
    clipped(name.or(head).unwrap_or(label), 70).into()
}

/// The node after its caller.
pub fn short_path(tree: &Tree, node: NodeId) -> String {
    match tree.parent(node).map(|caller| function_of(tree, caller)).filter(|&caller| caller != NodeId::ROOT) {
        Some(caller) => format!("{} › {}", label(tree, caller), label(tree, node)),
        None if node == NodeId::ROOT => "the whole run".into(),
        None => label(tree, node),
    }
}

/// As [`short_path`], but past the system's libraries.
fn place(evidence: &Evidence<'_>, node: NodeId) -> String {
    let (subject, tree) = (&evidence.subject, evidence.subject.tree());
    match tree.parent(node).filter(|&caller| caller != NodeId::ROOT && subject.is_system(caller)) {
        Some(caller) => format!("{} › … › {}", label(tree, subject.own_code(caller)), label(tree, node)),
        None => short_path(tree, node),
    }
}

/// Places that read alike count as one. The greatest comes first.
fn with_shares(places: impl Iterator<Item = (String, f64)>) -> Vec<String> {
    let places: Vec<(String, f64)> = places.collect();
    let sums = ranked(places.iter().map(|(text, share)| (text.as_str(), *share)));
    sums.into_iter().map(|(text, share)| format!("{text} ({})", percent(share))).collect()
}

fn on_ranks(evidence: &Evidence<'_>, ranks: &[u32]) -> String {
    match (ranks.len(), evidence.subject.run.locations().ranks().len()) {
        (0, _) | (_, 1) => String::new(),
        (some, all) if some == all => " on all ranks".into(),
        _ => format!(" on {}", ranks.iter().copied().collect::<RankSet>().describe()),
    }
}

fn word(evidence: &Evidence<'_>, suspect: &Suspect<'_, '_>, name: &str) -> Result<String> {
    let (tree, case, cause) = (evidence.subject.tree(), &suspect.symptom().case, suspect.cause);
    let subject = &evidence.subject;
    let with_share = |text: String, share: f64| format!("{text} ({})", percent(share));
    Ok(match name {
        "path" if suspect.node == NodeId::ROOT => "the end of the run".into(),
        "path" => short_path(tree, suspect.node),
        "on_ranks" => on_ranks(evidence, &evidence.ranks(case)?),
        "cause" => cause.map_or("the code before it".into(), |cause| {
            let is_call = |callee: NodeId| subject.class(callee).is_mpi() || subject.own_code(callee) == callee;
            let is_traced = suspect.rule().cause != Some(Blame::Caller) && cause.node != NodeId::ROOT;
            let is_part = is_traced && cause.is_own && tree.children(cause.node).any(is_call);
            label(tree, cause.node) + if is_part { "'s own code" } else { "" }
        }),
        "on_cause_ranks" => on_ranks(evidence, cause.map_or(&[], |cause| &cause.ranks)),
        "causes" => {
            let parts = cause.iter().flat_map(|cause| &cause.parts).filter(|(_, part)| *part >= LEAST_LISTED);
            let parts = listed(parts.map(|&(node, part)| with_share(label(tree, node), part)), MOST_LISTED);
            if parts.is_empty() { "no single function".into() } else { parts }
        }
        "hosts" => listed(cause.and_then(|cause| evidence.slow_hosts(cause)).unwrap_or_default(), MOST_LISTED),
        "places" => {
            let least = LEAST_LISTED * case.costs.iter().map(|(_, cost)| *cost).fold(0.0, f64::max);
            let large = ranked(case.costs.iter().copied().filter(|(_, cost)| *cost >= least));
            let places = large.into_iter().take(MOST_NAMED).map(|(node, cost)| (place(evidence, node), cost));
            with_shares(places).into_iter().take(MOST_LISTED).collect::<Vec<_>>().join(", ")
        }
        "functions" => {
            listed(case.by_function(tree).iter().take(MOST_LISTED).map(|part| label(tree, part.node)), MOST_LISTED)
        }
        "detail" => evidence.detail(case),
        _ => evidence.value(name, case)?.map_or(NOT_MEASURED.into(), |value| evidence.style(name).format(value)),
    })
}

fn filled(evidence: &Evidence<'_>, suspect: &Suspect<'_, '_>, template: &[Piece]) -> Result<String> {
    let fill = |piece: &Piece| match piece {
        Piece::Text(text) => Ok(text.clone()),
        Piece::Name(name) => word(evidence, suspect, name),
    };
    template.iter().map(fill).collect()
}

fn joined(texts: Vec<String>) -> String {
    texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" ")
}

fn explanation(evidence: &Evidence<'_>, suspect: &Suspect<'_, '_>) -> Result<String> {
    suspect.chain.iter().map(|one| filled(evidence, suspect, &one.rule.explanation)).collect::<Result<_>>().map(joined)
}

/// A reason of a kind of its own stands for the symptom.
fn title(suspect: &Suspect<'_, '_>) -> String {
    let start = suspect.chain.iter().rposition(|one| one.rule.kind.is_some()).unwrap_or(0);
    match &suspect.chain[start..] {
        [first, .., last] => format!("{}: {}", capitalised(&first.rule.title), last.rule.title),
        only => capitalised(&only[0].rule.title),
    }
}

fn gain(evidence: &Evidence<'_>, group: &Group<'_, '_>, may_replay: bool) -> Result<Option<Gain>> {
    let lead = group.lead();
    let replay_of = |one: &Suspect<'_, '_>| one.finest(|rule| rule.replay);
    let alike = group.0.iter().filter(|one| replay_of(one) == replay_of(lead));
    let (cases, replay): (Vec<_>, _) =
        (alike.map(|one| &*one.symptom().case).collect(), replay_of(lead).filter(|_| may_replay));
    if let Some(gain) = replay.map(|replay| evidence.replayed(replay, &cases)).transpose()?.flatten() {
        return Ok(Some(gain));
    }
    let Some(formula) = lead.finest(|rule| rule.gain.as_ref()) else {
        return Ok((lead.rule().report == Report::Problem).then(|| evidence.estimated(group.severity())));
    };
    Ok(evidence.evaluate(formula, cases[0])?.filter(|share| share.is_finite()).map(|share| evidence.estimated(share)))
}

/// Each once, and without the yes-or-no questions that only lead to a rule.
fn observations(evidence: &Evidence<'_>, group: &Group<'_, '_>) -> Result<Vec<Observation>> {
    let mut all = group.size(evidence)?.evidence;
    let is_flag = |name: &str| evidence.catalog.symbols.contains_key(name) && evidence.style(name) == Style::Flag;
    let is_start =
        |it: &&Observation| it.name == "severity" && (group.lead().rule().least.is_some() || it.threshold == Some(0.0));
    for one in group.lead().chain.iter().flat_map(|one| &one.hypothesis.evidence).filter(|it| !is_start(it)) {
        if !is_flag(&one.name) && all.iter().all(|known| known.name != one.name || one.name == "severity") {
            all.push(one.clone());
        }
    }
    Ok(all)
}

pub fn finding(search: &Search<'_, '_>, group: &Group<'_, '_>, may_replay: bool) -> Result<Finding> {
    let (evidence, lead) = (search.evidence, group.lead());
    let (tree, symptom) = (evidence.subject.tree(), lead.symptom());
    let mut sentences = vec![explanation(evidence, lead)?];
    // What another way of looking says about the same time is worth telling, once.
    let other_view = group.0.iter().find(|one| one.rule().overlaps != lead.rule().overlaps);
    sentences.extend(other_view.map(|one| explanation(evidence, one)).transpose()?);
    let mut told: Vec<NodeId> = other_view.iter().map(|one| one.node).chain([lead.node]).collect();
    let mut others: Vec<_> = group.0.iter().collect();
    others.retain(|one| (!told.contains(&one.node)).then(|| told.push(one.node)).is_some());
    let further = with_shares(others.iter().map(|one| (short_path(tree, one.node), one.severity())));
    sentences.extend((!further.is_empty()).then(|| format!("It also shows in {}.", listed(&further, MOST_LISTED))));

    let advice = |one: &Suspect<'_, '_>| {
        let start = one.chain.iter().rposition(|it| it.rule.kind.is_some()).unwrap_or(0);
        let finest = one.chain[start + 1..].iter().rfind(|it| !it.rule.advice.is_empty());
        finest
            .into_iter()
            .chain([&one.chain[start]])
            .map(|it| filled(evidence, one, &it.rule.advice))
            .collect::<Result<_>>()
            .map(joined)
    };
    let in_phase = symptom.children.iter().map(|&child| &search.tested[child]).filter(|one| one.is_accepted());
    let with_cause = std::iter::once(lead).chain(other_view).find(|one| one.cause.is_some()).unwrap_or(lead);
    let mut proof = lead.finest(|rule| rule.proof.clone()).unwrap_or_default();
    if proof.view == View::Timeline && !evidence.subject.run.has_trace() {
        proof.view = View::Icicle;
    }
    let is_function = lead.rule().split() == super::catalog::Split::Function;
    Ok(Finding {
        level: None,
        kind: lead.kind().into(),
        title: title(lead),
        severity: group.severity(),
        confidence: lead.chain.iter().filter_map(|one| one.rule.confidence).reduce(f64::min).or(Some(1.0)),
        path: names(tree, if is_function { function_of(tree, lead.node) } else { lead.node }),
        ranks: evidence.ranks(&symptom.case)?,
        cause: with_cause.cause.map(|cause| Place { path: names(tree, cause.node), ranks: cause.ranks.clone() }),
        explanation: joined(sentences),
        evidence: observations(evidence, group)?,
        gain: gain(evidence, group, may_replay)?,
        advice: advice(with_cause)?,
        time: evidence.slow_stretch(&symptom.case)?.or(in_phase.into_iter().find_map(|one| one.stretch.clone())),
        also: (group.0[1..].iter())
            .map(|one| Symptom { kind: one.rule().name.clone(), severity: one.severity(), path: names(tree, one.node) })
            .collect(),
        hypothesis: Some(lead.chain[lead.chain.len() - 1].hypothesis.id.clone()),
        proof: Some(Proof { metric: proof.metric.as_ref().and_then(|name| evidence.metric_name(name)), ..proof }),
        filter_file: lead.rule().has_filter_file.then(|| filter::for_score_p(evidence, &symptom.case)).transpose()?,
    })
}
