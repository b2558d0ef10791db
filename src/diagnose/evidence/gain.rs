//! What a fix would gain: by replay where there is a trace, and otherwise as the rule estimates.

use super::{Case, Evidence};
use crate::diagnose::Gain;
use crate::diagnose::catalog::Replay;
use crate::diagnose::features::Style;
use crate::error::{Error, Result};
use crate::text::percent;
use crate::trace::{Code, Span, WhatIf};

const MOST_PATHS: usize = 64;

impl Evidence<'_> {
    pub fn estimated(&self, share: f64) -> Gain {
        let (subject, share) = (&self.subject, share.clamp(0.0, 1.0));
        let seconds = subject.run.wall_time().map(|wall| wall * share);
        Gain { share, seconds, by_replay: false, text: format!("up to {}, by estimate", amount(share, seconds)) }
    }

    /// `None` if there is no trace, or it cannot be replayed so.
    pub fn replayed(&self, replay: Replay, cases: &[&Case]) -> Result<Option<Gain>> {
        let tree = self.subject.tree();
        let Some((trace, window)) = self.subject.traced() else { return Ok(None) };
        let mut nodes = Vec::new();
        for case in cases {
            match replay {
                Replay::BalanceCause | Replay::RemoveCause => nodes.extend(self.cause(case)?.map(|cause| cause.node)),
                _ => nodes.extend(case.all_nodes()),
            }
        }
        nodes.sort_unstable();
        nodes.dedup_by(|inner, outer| tree.contains(*outer, *inner));
        let codes = nodes.iter().map(|node| Code::Path(tree.path(*node)));
        let remove = |code| WhatIf::Scale { code, factor: 0.0, ranks: None };
        let (changes, how): (Vec<WhatIf>, _) = match replay {
            Replay::IdealNetwork => (vec![WhatIf::IdealNetwork], "on an ideal network"),
            Replay::NoOverhead => (vec![WhatIf::NoOverhead(None)], "without the cost of measuring"),
            _ if nodes.len() > MOST_PATHS => return Ok(None),
            Replay::BalanceCause => (codes.map(WhatIf::Balance).collect(), "with the cause balanced"),
            Replay::RemoveCause => (codes.map(remove).collect(), "with the cause taking no time"),
            Replay::RemoveSymptom => (codes.map(remove).collect(), "with these calls taking no time"),
            Replay::None => return Ok(None),
        };
        self.progress.check()?;
        let replayed = match (!changes.is_empty()).then(|| trace.replayed(&changes)) {
            Some(Err(Error::Request(_))) => None,
            replayed => replayed.transpose()?,
        };
        Ok(replayed.map(|replayed| {
            let [start, end] = [window.start, window.end].map(|time| trace.moment_in(&replayed, time));
            let (before, after) = (window.seconds(), Span::new(start, end).seconds());
            let seconds = (before - after).max(0.0);
            let text = match seconds {
                0.0 => format!("none, by a replay {how}: something else then takes as long"),
                _ => format!("{}, by a replay {how}", amount(seconds / before, Some(seconds))),
            };
            Gain { share: seconds / before, seconds: Some(seconds), by_replay: true, text }
        }))
    }
}

fn amount(share: f64, seconds: Option<f64>) -> String {
    match seconds {
        Some(seconds) => format!("{} ({} of the run)", Style::Seconds.format(seconds), percent(share)),
        None => format!("{} of all time", percent(share)),
    }
}
