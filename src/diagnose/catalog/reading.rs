//! Checks a file, and lays it over the catalog.

use std::mem::discriminant;

use regex::Regex;
use toml::Spanned;

use super::file::{self, Source, in_order};
use super::{Catalog, Piece, Rule, Symbol};
use crate::diagnose::features::{Style, WORDS};
use crate::error::Result;
use crate::model::Unit;
use crate::query::formula::{Condition, Fault, Formula};
use crate::text::capitalised;

/// What a rule refines unless it says.
const TOP: &str = "run";
/// Of derived features, and of rules.
const MOST_NESTING: usize = 16;

impl Catalog {
    pub(super) fn add(&mut self, source: &Source<'_>) -> Result<()> {
        let file = source.parse()?;
        let thresholds = in_order(file.thresholds);
        for (at, name, value) in &thresholds {
            let expected = || format!("`{name}` must be a number, or a text such as \"5%\", \"2 ms\" or \"1 kB\"");
            let (value, style) = threshold(value).ok_or_else(|| source.fault(*at, expected()))?;
            self.define(source, *at, name, Symbol::Threshold(value, style))?;
        }
        // A misspelt threshold would otherwise change nothing, in silence.
        let is_known = |name: &String| super::BUILT_IN.iter().any(|(_, text)| text.contains(&format!("\n{name} = ")));
        let is_unused = |name: &String| source.text.matches(name.as_str()).count() == 1 && !is_known(name);
        if let Some((at, name, _)) = thresholds.iter().find(|(_, name, _)| is_unused(name) && !self.uses(name)) {
            return Err(source.fault(*at, format!("there is no threshold `{name}` to change, and no rule uses it")));
        }
        for (at, name, metric) in in_order(file.metrics) {
            self.define(source, at, &name, Symbol::Metric(metric))?;
        }
        for (at, name, pattern) in in_order(file.functions) {
            let pattern = Regex::new(&pattern).map_err(|error| {
                source.fault(at, format!("`{name}`: {}", error.to_string().lines().last().unwrap_or_default()))
            })?;
            self.define(source, at, &name, Symbol::Functions(pattern))?;
        }
        for (at, name, derived) in in_order(file.derived) {
            let formula = Formula::over(&derived.formula, &self.names());
            let formula = formula.map_err(|fault| source.fault(at, in_formula(fault, &derived.formula)))?;
            self.define(source, at, &name, Symbol::Derived(formula, derived.unit))?;
            if self.expands_beyond(&name, MOST_NESTING, &mut 1000) {
                return Err(source.fault(at, format!("`{name}` is defined by itself, or through too many others")));
            }
        }
        for (at, name, label) in in_order(file.labels) {
            if !self.symbols.contains_key(&name) {
                return Err(source.fault(at, format!("there is no feature `{name}` to label")));
            }
            self.labels.insert(name, label);
        }
        self.experiments.extend(in_order(file.experiments).into_iter().map(|(_, name, it)| (name, it)));
        self.add_rules(source, in_order(file.rules))?;
        for (at, name, strategy) in in_order(file.strategies) {
            if let Some(goal) = strategy.goals.iter().find(|goal| self.rule(goal).is_none()) {
                return Err(source.fault(at, format!("there is no rule `{goal}` to start from")));
            }
            self.strategies.retain(|(known, _)| *known != name);
            self.strategies.push((name, strategy));
        }
        Ok(())
    }

    fn names(&self) -> Vec<String> {
        self.symbols.keys().cloned().collect()
    }

    /// Whether an earlier file's rules or features name it.
    fn uses(&self, name: &str) -> bool {
        let of_symbols =
            self.symbols.values().filter_map(|it| if let Symbol::Derived(it, _) = it { Some(it) } else { None });
        let mut formulas: Vec<&Formula> = of_symbols.collect();
        for rule in &self.rules {
            formulas.extend(
                [&rule.cost, &rule.least, &rule.reported_from, &rule.severity, &rule.gain].into_iter().flatten(),
            );
            formulas.extend([&rule.condition, &rule.only_where].into_iter().flatten().flat_map(Condition::formulas));
        }
        formulas.into_iter().flat_map(Formula::names).any(|used| used == name)
    }

    fn define(&mut self, source: &Source<'_>, at: usize, name: &str, symbol: Symbol) -> Result<()> {
        let is_other = self.symbols.get(name).is_some_and(|known| discriminant(known) != discriminant(&symbol));
        if is_other || WORDS.contains(&name) {
            return Err(source.fault(at, format!("the name `{name}` stands for something else already")));
        }
        self.symbols.insert(name.into(), symbol);
        Ok(())
    }

    fn expands_beyond(&self, name: &str, levels: usize, terms: &mut usize) -> bool {
        let Symbol::Derived(formula, _) = &self.symbols[name] else { return false };
        *terms = terms.saturating_sub(1);
        levels == 0 || *terms == 0 || formula.names().any(|name| self.expands_beyond(name, levels - 1, terms))
    }

    /// Whether it has one value for each call path, or for the whole run.
    fn is_of_call_paths(&self, name: &str) -> bool {
        match &self.symbols[name] {
            Symbol::Trait(..) => false,
            Symbol::Derived(formula, _) => formula.names().all(|name| self.is_of_call_paths(name)),
            _ => true,
        }
    }

    fn add_rules(&mut self, source: &Source<'_>, rules: Vec<(usize, String, file::Rule)>) -> Result<()> {
        for (at, name, written) in rules {
            let position = self.rules.iter().position(|rule| rule.name == name);
            let new = || Rule {
                title: capitalised(&name.replace('_', " ")),
                refines: (name != TOP).then(|| TOP.into()).into_iter().collect(),
                name: name.clone(),
                ..Rule::default()
            };
            let mut rule = position.map_or_else(new, |position| self.rules.remove(position));
            self.change(&mut rule, written, source)?;
            let is_located = |parent: &String| self.is_located(parent, MOST_NESTING);
            let is_worded = !rule.advice.is_empty() || !rule.explanation.is_empty();
            if is_worded && rule.cost.is_none() && !rule.refines.iter().all(is_located) {
                return Err(source.fault(at, format!("the rule `{name}` needs a `cost`, which says where it applies")));
            }
            self.rules.insert(position.unwrap_or(self.rules.len()), rule);
            if self.nests_beyond(&name, MOST_NESTING) {
                return Err(
                    source.fault(at, format!("the rule `{name}` refines itself, or lies under too many others"))
                );
            }
        }
        Ok(())
    }

    fn is_located(&self, name: &str, levels: usize) -> bool {
        let is_below = |rule: &Rule| levels > 0 && rule.refines.iter().any(|it| self.is_located(it, levels - 1));
        self.rule(name).is_some_and(|rule| rule.reports() || is_below(rule))
    }

    fn nests_beyond(&self, name: &str, levels: usize) -> bool {
        let parents = self.rule(name).into_iter().flat_map(|rule| &rule.refines);
        levels == 0 || parents.into_iter().any(|parent| self.nests_beyond(parent, levels - 1))
    }

    fn change(&self, rule: &mut Rule, written: file::Rule, source: &Source<'_>) -> Result<()> {
        let names = &self.names();
        let formula = |text: &String| Formula::over(text, names).map_err(|fault| in_formula(fault, text));
        let condition = |text: &String| Condition::over(text, names).map_err(|fault| in_formula(fault, text));
        let by_path = |formulas: &[&Formula]| {
            let other = formulas.iter().flat_map(|it| it.names()).find(|name| !self.is_of_call_paths(name));
            other.map_or(Ok(()), |name| {
                Err(format!("`{name}` has no value at a single call path; use it in `condition`"))
            })
        };
        let check = |is_right: bool, complaint: String| if is_right { Ok(()) } else { Err(complaint) };
        let parents = |parents: &Vec<String>| match parents.iter().find(|parent| self.rule(parent).is_none()) {
            Some(parent) => Err(format!("there is no rule `{parent}` before this one")),
            None => Ok(parents.clone()),
        };
        let experiment = |name: &String| {
            check(self.experiments.contains_key(name), format!("there is no experiment `{name}`"))
                .map(|()| name.clone())
        };
        let confidence =
            |&it: &f64| check((0.0..=1.0).contains(&it), "a confidence is from 0 to 1".into()).map(|()| it);
        let priority = |&it: &f64| check(it.is_finite() && it > 0.0, "a priority is above 0".into()).map(|()| it);

        macro_rules! read {
            ($key:ident, $read:expr) => {
                if let Some(value) = &written.$key {
                    let value: &Spanned<_> = value;
                    rule.$key =
                        $read(value.get_ref()).map_err(|it: String| source.fault(value.span().start, it))?.into();
                }
            };
        }
        read!(refines, parents);
        read!(unless, parents);
        read!(less, parents);
        read!(cost, |text| formula(text).and_then(|it| by_path(&[&it]).map(|()| it)));
        read!(only_where, |text| condition(text).and_then(|it| by_path(&it.formulas()).map(|()| it)));
        read!(least, formula);
        read!(reported_from, formula);
        read!(condition, condition);
        read!(severity, formula);
        read!(gain, formula);
        read!(confidence, confidence);
        read!(priority, priority);
        read!(experiment, experiment);
        read!(explanation, |text| self.template(text));
        read!(advice, |text| self.template(text));
        macro_rules! take {
            ($($key:ident),*) => { $(rule.$key = written.$key.or(rule.$key.take());)* };
        }
        take!(kind, split, cause, one_per, replay, proof);
        rule.title = written.title.unwrap_or(std::mem::take(&mut rule.title));
        rule.is_disabled = written.enabled.map_or(rule.is_disabled, |enabled| !enabled);
        rule.overlaps = written.overlaps.unwrap_or(rule.overlaps);
        rule.report = written.report.unwrap_or(rule.report);
        rule.has_filter_file = written.filter_file.unwrap_or(rule.has_filter_file);
        Ok(())
    }

    fn template(&self, text: impl AsRef<str>) -> Result<Vec<Piece>, String> {
        let text = text.as_ref().split_whitespace().collect::<Vec<_>>().join(" ");
        let (mut pieces, mut rest) = (Vec::new(), text.as_str());
        while let Some((before, after)) = rest.split_once('{') {
            let (name, after) = after.split_once('}').ok_or("a `{` is never closed")?;
            if !self.symbols.contains_key(name) && !WORDS.contains(&name) {
                return Err(format!("`{{{name}}}` names no feature, and is none of {}", WORDS.join(", ")));
            }
            pieces.extend([Piece::Text(before.into()), Piece::Name(name.into())]);
            rest = after;
        }
        pieces.extend((!rest.is_empty()).then(|| Piece::Text(rest.into())));
        Ok(pieces)
    }
}

fn in_formula(fault: Fault, text: &str) -> String {
    fault.in_text(text).to_string().replace("no metric", "no feature")
}

fn threshold(value: &toml::Value) -> Option<(f64, Style)> {
    let Some(text) = value.as_str().map(str::trim) else {
        let number = value.as_float().or(value.as_integer().map(|it| it as f64));
        return number.filter(|it| it.is_finite()).map(|it| (it, Style::Plain));
    };
    let (number, length) = fast_float2::parse_partial::<f64, _>(text).ok().filter(|it| it.0.is_finite())?;
    let in_base = |(base, style)| Some((number * Unit::new(text[length..].trim()).factor_to(&Unit::new(base))?, style));
    match text[length..].trim() {
        "%" => Some((number / 100.0, Style::Share)),
        _ => [("s", Style::Seconds), ("bytes", Style::Bytes), ("", Style::Plain)].into_iter().find_map(in_base),
    }
}
