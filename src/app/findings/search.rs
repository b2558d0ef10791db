//! The search as a tree of hypotheses, each accepted, rejected or unknown.

use eframe::egui::{
    Align, Align2, ComboBox, FontId, Frame, Panel, Rect, RichText, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2,
};
use egui_material_icons::icons::{ICON_CHECK_CIRCLE, ICON_CHEVRON_RIGHT, ICON_CLOSE, ICON_EXPAND_MORE, ICON_HELP};
use hashbrown::HashSet;

use super::details::{go_to, paragraph};
use crate::app::commands::Arrow;
use crate::app::lookup::or_explain;
use crate::app::panes::rows::{ROW_HEIGHT, TYPE_SIZE, paint_backdrop, paint_bar};
use crate::app::panes::{Drawn, Pane};
use crate::app::session::{Session, Shown};
use crate::app::style;
use crate::app::widgets::{paint_cell, remark, section};
use crate::diagnose::{Catalog, Diagnosis, Hypothesis, Verdict};
use crate::text::{capitalised, clipped, percent, printable};

const INDENT: f32 = 14.0;

#[derive(Default)]
pub struct SearchPane {
    /// By id, as are the others.
    selected: Option<String>,
    closed: HashSet<String>,
    hides_rejected: bool,
    strategies: Option<Vec<String>>,
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Accepted => "accepted",
        Verdict::Rejected => "rejected",
        Verdict::Unknown => "unknown",
    }
}

impl SearchPane {
    /// Each with whether it has refinements.
    fn rows<'a>(&self, diagnosis: &'a Diagnosis) -> Vec<(&'a Hypothesis, bool)> {
        let (mut rows, mut skips_below) = (Vec::new(), usize::MAX);
        for (at, hypothesis) in diagnosis.search.iter().enumerate() {
            if hypothesis.depth <= skips_below {
                let is_fork = diagnosis.search.get(at + 1).is_some_and(|next| next.depth > hypothesis.depth);
                let is_hidden = self.hides_rejected && hypothesis.verdict == Verdict::Rejected && !is_fork;
                skips_below = if self.closed.contains(&hypothesis.id) { hypothesis.depth } else { usize::MAX };
                rows.extend((!is_hidden).then_some((hypothesis, is_fork)));
            }
        }
        rows
    }

    fn switch(&mut self, id: &str) {
        if !self.closed.remove(id) {
            self.closed.insert(id.into());
        }
    }

    fn select(&mut self, session: &mut Session, hypothesis: &Hypothesis) {
        self.selected = Some(hypothesis.id.clone());
        if !hypothesis.path.is_empty() {
            go_to(session, &hypothesis.path);
        }
    }

    fn row(&mut self, ui: &mut Ui, session: &mut Session, (hypothesis, is_fork): (&Hypothesis, bool)) {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK);
        let Hypothesis { id, label, verdict, severity, depth, .. } = hypothesis;
        response.widget_info(|| WidgetInfo::labeled(Role::Row, true, format!("{label}, {}", word(*verdict))));
        let (theme, left) = (style::theme(ui), rect.left() + (6.0 + INDENT * *depth as f32).min(0.5 * rect.width()));
        match response.interact_pointer_pos().filter(|_| response.clicked()) {
            Some(at) if is_fork && at.x < left + INDENT => self.switch(id),
            _ if response.clicked() => self.select(session, hypothesis),
            _ => {}
        }
        paint_backdrop(ui, rect, self.selected.as_ref() == Some(id), response.hovered());
        let (icon, colour) = match verdict {
            Verdict::Accepted => (ICON_CHECK_CIRCLE, theme.warning),
            Verdict::Rejected => (ICON_CLOSE, theme.weak_text),
            Verdict::Unknown => (ICON_HELP, theme.accent),
        };
        let twisty = if self.closed.contains(id) { ICON_CHEVRON_RIGHT } else { ICON_EXPAND_MORE };
        for (icon, colour, x) in
            is_fork.then_some((twisty, theme.weak_text, 0.0)).into_iter().chain([(icon, colour, INDENT)])
        {
            let (at, font) = (rect.with_min_x(left + x).left_center(), FontId::new(13.0, icon.font_family()));
            ui.painter().text(at, Align2::LEFT_CENTER, icon.codepoint, font, colour);
        }
        let column =
            |from: f32, to: f32| Rect::from_x_y_ranges(rect.right() - from..=rect.right() - to, rect.y_range());
        let name = rect.with_min_x(left + 2.0 * INDENT + 4.0).with_max_x(rect.right() - 140.0);
        let ink = if *verdict == Verdict::Rejected { theme.weak_text } else { theme.text };
        paint_cell(ui, name, Align::Min, label, TYPE_SIZE, ink);
        paint_cell(ui, column(134.0, 76.0), Align::Min, word(*verdict), TYPE_SIZE, colour);
        // A hypothesis that only groups others is about all of the run, which is not what it costs.
        if let Some(severity) = severity.as_ref().filter(|&&severity| severity < 1.0 || !hypothesis.path.is_empty()) {
            paint_bar(ui, column(70.0, 12.0), *severity);
            paint_cell(ui, column(70.0, 12.0), Align::Max, &percent(*severity), TYPE_SIZE, ink);
        }
    }
}

fn describe(ui: &mut Ui, session: &mut Session, diagnosis: &Diagnosis, hypothesis: Option<&Hypothesis>) {
    let theme = style::theme(ui);
    let Some(hypothesis) = hypothesis else {
        let count = |verdict| diagnosis.search.iter().filter(|it| it.verdict == verdict).count();
        let counts =
            [Verdict::Accepted, Verdict::Rejected, Verdict::Unknown].map(|it| format!("{} {}", count(it), word(it)));
        paragraph(ui, &format!("Hypotheses: {}.", counts.join(", ")));
        diagnosis.notes.iter().for_each(|note| paragraph(ui, &capitalised(note)));
        return remark(ui, "Percentages are of all time. Select a hypothesis for its evidence.", theme.weak_text);
    };
    ui.label(RichText::new(printable(&clipped(&hypothesis.label, 200))).font(style::bold(13.0)));
    remark(ui, &format!("{} in step {}", capitalised(word(hypothesis.verdict)), hypothesis.step + 1), theme.weak_text);
    if hypothesis.can_refine && ui.button("Refine").on_hover_text("Ask why and where, whatever its verdict").clicked() {
        session.state.findings.search.refine.push(hypothesis.id.clone());
    }
    let its_own = diagnosis.findings.iter().position(|finding| finding.hypothesis.as_ref() == Some(&hypothesis.id));
    if let Some(at) = its_own.filter(|at| ui.button(format!("Go to finding {}", at + 1)).clicked()) {
        super::choose(session, at + 1);
    }
    hypothesis.evidence.iter().for_each(|it| paragraph(ui, &capitalised(&it.text)));
    if let Some(experiment) = &hypothesis.experiment {
        section(ui, "What would settle it");
        paragraph(ui, &capitalised(&experiment.measurement));
        ui.add(
            eframe::egui::Label::new(RichText::new(printable(&experiment.command)).monospace().size(11.0))
                .wrap()
                .selectable(true),
        );
    }
}

impl Pane for SearchPane {
    fn show(&mut self, ui: &mut Ui, session: &mut Session, _: &Shown) -> Option<Drawn> {
        let diagnosis = or_explain(ui, session.findings.outcome())?.clone();
        let selected = diagnosis.search.iter().find(|hypothesis| self.selected.as_ref() == Some(&hypothesis.id));
        let side = Panel::right("hypothesis").frame(Frame::new().inner_margin(10)).resizable(false);
        side.exact_size((0.38 * ui.available_width()).clamp(150.0, 400.0)).show(ui, |ui| {
            ScrollArea::vertical()
                .id_salt("evidence")
                .auto_shrink(false)
                .show(ui, |ui| describe(ui, session, &diagnosis, selected));
        });
        ui.spacing_mut().item_spacing.y = 0.0;
        let rows = self.rows(&diagnosis);
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, rows.len(), |ui, range| {
            rows[range].iter().for_each(|&row| self.row(ui, session, row));
        });
        None
    }

    fn controls(&mut self, ui: &mut Ui, session: &mut Session, _: &Shown) {
        let used = session.findings.diagnosis().map(|diagnosis| diagnosis.strategy.clone()).unwrap_or_default();
        let search = &mut session.state.findings.search;
        let menu = ComboBox::from_id_salt("strategy").selected_text(printable(&used)).show_ui(ui, |ui| {
            let known = || Catalog::load(&search.rules).map(|it| it.strategy_names().map(String::from).collect());
            let names = self.strategies.get_or_insert_with(|| known().unwrap_or_default());
            ui.selectable_value(&mut search.strategy, None, "What suits the data");
            names
                .iter()
                .for_each(|name| drop(ui.selectable_value(&mut search.strategy, Some(name.clone()), printable(name))));
        });
        self.strategies.take_if(|_| menu.inner.is_none());
        menu.response.accessible_name("Strategy");
        ui.checkbox(&mut self.hides_rejected, "Hide rejected");
    }

    fn walk(&mut self, arrow: Arrow, session: &mut Session) {
        let Some(diagnosis) = session.findings.diagnosis() else { return };
        let rows = self.rows(&diagnosis);
        let at = rows.iter().position(|(hypothesis, _)| self.selected.as_ref() == Some(&hypothesis.id));
        let next = match (arrow, at) {
            (_, None) => 0,
            (Arrow::Up, Some(at)) => at.saturating_sub(1),
            (Arrow::Down, Some(at)) => at + 1,
            (_, Some(at)) if (arrow == Arrow::Left) != self.closed.contains(&rows[at].0.id) => {
                return self.switch(&rows[at].0.id);
            }
            _ => return,
        };
        rows.get(next).into_iter().for_each(|(hypothesis, _)| self.select(session, hypothesis));
    }
}
