//! Choosing the two sides of a comparison.

use super::Session;
use crate::query::compare::{Comparison, Side};
use crate::query::{measured_name, other_ranks};

impl Session {
    /// Starts with the chosen ranks against the others, or else the first run against the chosen or the last one.
    pub(in crate::app) fn switch_comparison(&mut self) {
        if self.state.data.comparison.take().is_some() {
            return;
        }
        let (chosen, data) = (self.chosen_runs().to_vec(), &mut self.state.data);
        let names: Vec<String> = self.runs.iter().map(|run| run.about.name.clone()).collect();
        if let Some(rest) = data.ranks.as_ref().and_then(|ranks| other_ranks(&chosen, ranks)) {
            let side = |ranks| Side { runs: chosen.iter().map(|run| run.about.name.clone()).collect(), ranks };
            self.compare(Comparison {
                before: side(Some(rest)),
                after: side(self.state.data.ranks.clone()),
                ..Comparison::default()
            });
            self.state.data.ranks = None;
        } else if let [first, .., last] = &names[..] {
            let after = data.run.clone().filter(|run| run != first).unwrap_or(last.clone());
            self.compare(Comparison::of_runs(vec![first.clone()], vec![after]));
        } else {
            self.notice = Some("Add a second run, or choose some ranks, to compare".into());
        }
    }

    fn compare(&mut self, comparison: Comparison) {
        (self.state.data.comparison, self.state.data.run, self.state.colouring) = (Some(comparison), None, None);
    }

    /// The run replaces those of that side, or `joins` them. The other side is never left empty.
    pub(in crate::app) fn put_on_side(&mut self, name: &str, is_before: bool, joins: bool) {
        let mut comparison =
            self.state.data.comparison.clone().filter(|known| known.before.ranks.is_none()).unwrap_or_default();
        let Comparison { before, after, .. } = &mut comparison;
        let (own, other) =
            if is_before { (&mut before.runs, &mut after.runs) } else { (&mut after.runs, &mut before.runs) };
        let was = own.clone();
        if joins && own.len() > 1 && was.iter().any(|known| known == name) {
            own.retain(|known| known != name);
        } else {
            own.retain(|known| joins && known != name);
            own.push(name.into());
        }
        other.retain(|known| known != name);
        if other.is_empty() {
            let all = was.iter().chain(self.runs.iter().map(|run| &run.about.name));
            other.extend(all.filter(|known| !own.contains(known)).take(1).cloned());
        }
        if !other.is_empty() {
            self.compare(comparison);
        }
    }

    /// A side with no run left ends the comparison.
    pub(super) fn drop_missing_sides(&mut self) {
        let is_open = |name: &String| self.runs.iter().any(|run| run.about.name == measured_name(name));
        self.state.data.comparison.take_if(|Comparison { before, after, .. }| {
            [&mut before.runs, &mut after.runs].into_iter().for_each(|runs| runs.retain(is_open));
            before.runs.is_empty() || after.runs.is_empty()
        });
    }
}
