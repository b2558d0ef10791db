//! The list of findings under a figure.

use emath::{pos2, vec2};

use super::{Badge, Overlay};
use crate::text::{clipped, counted};
use crate::views::prose::Prose;
use crate::views::{LEAST_TYPE, Scene, Stage};

const MOST_LISTED: usize = 8;
const INDENT: f32 = 20.0;

impl Overlay {
    /// `drawn` are the badges on the figure.
    pub fn key(&self, stage: &Stage<'_>, width: f32, drawn: &[&Badge]) -> Scene {
        let (theme, mut key) = (stage.theme, Scene::new(vec2(width, 3.0)));
        let mut add_line = |badge: Option<Badge>, phrases: &[(&str, bool)]| {
            let (indent, top) = (if badge.is_some() { INDENT } else { 0.0 }, key.size.y);
            let mut prose = Prose::of_size(width - indent, LEAST_TYPE);
            for &(text, is_bold) in phrases {
                prose.make_room(4.0, 0.0);
                prose.write(&clipped(text, 200), if is_bold { theme.text } else { theme.weak_text }, is_bold);
            }
            key.size.y += prose.scene.size.y + 2.5;
            key.append(prose.scene, vec2(indent, top));
            badge.into_iter().for_each(|badge| badge.draw(&mut key, theme, pos2(8.0, top + 7.0)));
        };
        for pin in self.pins.iter().enumerate().filter(|(at, it)| *at < MOST_LISTED || Some(it.number) == self.chosen) {
            let (number, finding) = (pin.1.number, &self.diagnosis.findings[pin.1.number - 1]);
            let mut badge = Badge::of_number(number, false, Some(number) == self.chosen);
            (badge.title, badge.details) = (finding.title.clone(), finding.explanation.clone());
            let name = |name: &str| crate::views::shortened(stage.picture.measure.choice.renamed(name), 40);
            add_line(Some(badge), &[(&finding.title, true), (&finding.gist(name), false)]);
        }
        let unlisted = self.pins.len().saturating_sub(MOST_LISTED);
        let remarks = [
            self.pins.is_empty().then(|| "No problem was found.".into()),
            (unlisted > 0).then(|| format!("And {}.", counted(unlisted, "lesser finding"))),
            drawn.iter().any(|badge| badge.is_of_causes).then(|| "A hollow badge marks a cause.".into()),
            drawn.iter().any(|badge| badge.is_rolled_up).then(|| "With … it lies in a callee.".into()),
        ];
        let remarks: Vec<String> = remarks.into_iter().flatten().collect();
        if !remarks.is_empty() {
            add_line(None, &[(&remarks.join(" "), false)]);
        }
        key
    }
}
