//! The row of controls that says what is compared, and how.

use eframe::egui::Ui;
use egui_material_icons::icons::ICON_SWAP_HORIZ;

use super::commands::Command;
use super::filters::chip;
use super::session::{Session, Shown};
use super::widgets::{icon_button, segmented};
use crate::query::compare::{Basis, Side};
use crate::text::printable;
use crate::views::cut_in_middle;

pub fn controls(ui: &mut Ui, session: &mut Session, shown: &Shown) {
    let Some(mut comparison) = session.state.data.comparison.clone() else { return };
    let settled = shown.picture.change.as_ref().and_then(|change| change.comparison().basis);
    let runs = shown.picture.measure.series.profile.runs();
    let has_threads = runs.iter().any(|run| run.locations().has_threads());
    let has_ranks = runs.iter().any(|run| run.locations().all().len().max(run.locations().processes()) > 1);
    let row = ui.horizontal_wrapped(|ui| {
        let name = |side: &Side| cut_in_middle(&side.describe(), 1.0, 10.0).unwrap_or_default();
        let sides = format!("{} → {}", name(&comparison.before), name(&comparison.after));
        let (response, is_removed) = chip(ui, "compare", &sides);
        response.on_hover_text(printable(&comparison.describe()));
        Command::Swap.attach(icon_button(ui, ICON_SWAP_HORIZ, Command::Swap.label()), session);
        let look = &mut comparison.look;
        type Label = fn(bool) -> &'static str;
        let switches: [(&mut bool, Label); 3] = [
            (&mut look.is_side_by_side, |is_on| if is_on { "Side by side" } else { "Difference" }),
            (&mut look.is_share, |is_on| if is_on { "Share" } else { "Absolute" }),
            (&mut look.is_self, |is_on| if is_on { "Self" } else { "Total" }),
        ];
        for (switch, label) in switches {
            *switch = segmented(ui, &[false, true], *switch, label).unwrap_or(*switch);
        }
        let label = |basis| match basis {
            Basis::Summed => "Summed",
            Basis::PerRank => "Per rank",
            Basis::PerThread => "Per thread",
        };
        // With one thread a rank, the last two are the same.
        let basis = settled.map(|basis| if basis == Basis::PerThread && !has_threads { Basis::PerRank } else { basis });
        if let Some(basis) = basis.filter(|_| has_ranks) {
            let choices = &[Basis::Summed, Basis::PerRank, Basis::PerThread][..2 + usize::from(has_threads)];
            comparison.basis = segmented(ui, choices, basis, label).or(comparison.basis);
        }
        is_removed
    });
    session.state.data.comparison = Some(comparison).filter(|_| !row.inner);
}
