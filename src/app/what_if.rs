//! The what-ifs on a node's menu, and the chips for them and for the chosen stretch of time.

use eframe::egui::{DragValue, Popup, PopupCloseBehavior, Ui};

use super::commands::Command;
use super::filters::chip;
use super::session::Session;
use crate::model::NodeId;
use crate::query::function_of;
use crate::trace::{Code, WhatIf};

/// A what-if that needs no typing. Its chip can change its number afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suggestion {
    Balanced,
    Faster,
    Free,
    IdealNetwork,
    NoLatency,
    Bandwidth,
    FasterProcessors,
    NoOverhead,
}

impl Suggestion {
    /// Shows the prediction against the measured run. It joins the what-ifs that it does not contradict.
    pub fn apply(self, session: &mut Session) {
        match self.what_if(session) {
            Ok(new) => {
                let (runs, data) = (session.runs().to_vec(), &mut session.state.data);
                data.what_if.retain(|known| !is_rival(known, &new));
                data.what_if.push(new);
                data.compare_with_prediction(&runs);
                session.state.colouring = None;
                // The change to the whole run comes first, and the chip names the node.
                session.deselect();
            }
            Err(lack) => session.notice = Some(lack.into()),
        }
    }

    fn what_if(self, session: &Session) -> Result<WhatIf, &'static str> {
        if !has_traces(session) {
            return Err("A prediction needs a trace; a profile has no time axis");
        }
        let code = || selected_code(session).ok_or("Select a node first");
        Ok(match self {
            Self::Balanced => WhatIf::Balance(code()?),
            Self::Faster => WhatIf::Scale { code: code()?, factor: 0.5, ranks: None },
            Self::Free => WhatIf::Scale { code: code()?, factor: 0.0, ranks: None },
            Self::IdealNetwork => WhatIf::IdealNetwork,
            Self::NoLatency => WhatIf::Latency(0.0),
            Self::Bandwidth => WhatIf::Bandwidth(25e9),
            Self::FasterProcessors => WhatIf::Speed(2.0),
            Self::NoOverhead => WhatIf::NoOverhead(None),
        })
    }
}

fn is_rival(one: &WhatIf, two: &WhatIf) -> bool {
    use WhatIf::{Balance, Bandwidth, IdealNetwork, Latency, Scale};
    match (one, two) {
        (Balance(one), Balance(two)) | (Scale { code: one, .. }, Scale { code: two, .. }) => one == two,
        (IdealNetwork, Latency(_) | Bandwidth(_)) | (Latency(_) | Bandwidth(_), IdealNetwork) => true,
        _ => std::mem::discriminant(one) == std::mem::discriminant(two),
    }
}

fn has_traces(session: &Session) -> bool {
    !session.runs().is_empty() && session.chosen_runs().iter().all(|run| run.has_trace())
}

/// Under filters a node is no longer one call path of the trace, and so it stands for its function.
fn selected_code(session: &Session) -> Option<Code> {
    let (picture, node) = (session.picture()?, session.selection().filter(|&node| node != NodeId::ROOT)?);
    let (tree, path) = (picture.tree(), picture.tree().path(node));
    let is_stored = !picture.measure.series.profile.is_reshaped()
        && session.chosen_runs().iter().all(|run| run.tree().find(&path).is_some());
    Some(if is_stored { Code::Path(path) } else { Code::Function(tree.name(function_of(tree, node)).into()) })
}

pub fn menu(ui: &mut Ui, session: &mut Session) {
    use Suggestion::{Balanced, Bandwidth, Faster, FasterProcessors, Free, IdealNetwork, NoLatency, NoOverhead};
    if !has_traces(session) {
        return;
    }
    let list = |ui: &mut Ui, session: &mut Session, all: &[Suggestion]| {
        all.iter().for_each(|&suggestion| Command::WhatIf(suggestion).menu_item(ui, session));
    };
    ui.separator();
    ui.add_enabled_ui(session.selection().is_some(), |ui| list(ui, session, &[Balanced]));
    ui.menu_button("Other what-ifs", |ui| {
        ui.add_enabled_ui(session.selection().is_some(), |ui| list(ui, session, &[Faster, Free]));
        list(ui, session, &[IdealNetwork, NoLatency, Bandwidth, FasterProcessors, NoOverhead]);
    });
    if !session.state.data.what_if.is_empty() {
        Command::ForgetWhatIf.menu_item(ui, session);
    }
}

pub fn window_chip(ui: &mut Ui, session: &mut Session) {
    let Some(words) = session.state.data.window.as_ref().map(|window| window.describe()) else { return };
    let (verb, object) = words.split_once(' ').unwrap_or_default();
    session.state.data.window.take_if(|_| chip(ui, verb, object).1);
}

pub fn chips(ui: &mut Ui, session: &mut Session) {
    let data = &mut session.state.data;
    if data.what_if.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        data.what_if.retain_mut(|what_if| {
            let (response, is_removed) = chip(ui, "with", &what_if.describe());
            if let Some((value, scale, range, unit)) = number_of(what_if) {
                let popup = Popup::menu(&response).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
                let mut shown = *value / scale;
                let field =
                    DragValue::new(&mut shown).range(range).speed(0.01).suffix(unit).update_while_editing(false);
                if popup.show(|ui| ui.add(field).accessible_name("Amount").changed()).is_some_and(|it| it.inner) {
                    *value = shown * scale;
                }
            }
            !is_removed
        });
    });
    if data.what_if.is_empty() {
        data.forget_what_if();
    }
}

/// With the size of the unit that it is typed in, its limits in that unit, and the unit's name.
fn number_of(what_if: &mut WhatIf) -> Option<(&mut f64, f64, std::ops::RangeInclusive<f64>, &'static str)> {
    match what_if {
        WhatIf::Scale { factor, .. } => Some((factor, 1.0, 0.0..=1e3, "× as long")),
        WhatIf::Latency(seconds) => Some((seconds, 1e-6, 0.0..=1e9, " µs")),
        WhatIf::Bandwidth(rate) => Some((rate, 1e9, 1e-6..=1e6, " GB/s")),
        WhatIf::Speed(factor) => Some((factor, 1.0, 1e-3..=1e3, "× as fast")),
        _ => None,
    }
}
