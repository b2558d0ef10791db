//! Everything about the selection: its path, its source, its values over the ranks, and each metric.

use eframe::egui::{Align, Label, Rect, RichText, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use super::commands::Command;
use super::keyboard::follow_focus;
use super::lookup::Lookup;
use super::rank_chart::RankChart;
use super::session::{Session, Shown};
use super::style::{self, BODY, SMALL};
use super::widgets::{paint_cell, paint_name, property, remark, section};
use crate::model::{Metric, NodeId};
use crate::query::compare::Change;
use crate::query::{Detail, Measure, Reduction};
use crate::text::{NOT_MEASURED, clipped, counted, percent, printable};
use crate::views::{Stage, Target};

/// A longer call path shows its end, until the user asks for more.
const FIRST_CALLERS: usize = 7;
const MAX_RUNS: usize = 24;
const LINE_HEIGHT: f32 = 18.0;

#[derive(Default)]
pub struct Inspector {
    /// Stays on show until the next is ready.
    detail: Lookup<(u64, NodeId), (Detail, RankChart)>,
    /// The node whose callers are listed.
    node: Option<NodeId>,
    charts_self: bool,
    callers_listed: usize,
}

impl Inspector {
    fn refresh(&mut self, ui: &Ui, session: &mut Session, shown: &Shown) -> Option<String> {
        let node = session.selection().unwrap_or(session.zoom());
        if self.node.replace(node) != self.node {
            self.callers_listed = FIRST_CALLERS;
        }
        let answer = self.detail.get(ui, session, shown, (shown.serial, node), |&(_, node), picture, progress| {
            let mut detail = Detail::new(&picture.measure, node, progress)?;
            if let Some(change) = &picture.change {
                detail.runs.splice(..0, Detail::new(&change.sides[0], node, progress)?.runs);
            }
            let chart = RankChart::new(&detail);
            Ok((detail, chart))
        });
        answer?.as_ref().err().map(ToString::to_string)
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) {
        if let Some(error) = self.refresh(ui, session, shown) {
            let node = session.selection().unwrap_or(session.zoom());
            ui.take_available_width();
            totals(ui, &shown.picture.measure, node, shown.picture.change.as_deref());
            remark(ui, &error, style::theme(ui).error);
            return Command::Reload.attach(ui.button(Command::Reload.label()), session);
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            super::findings::details::show(ui, session);
            if let Some(path) = session.state.selection.as_ref().filter(|_| session.selection().is_none()) {
                let name = clipped(path.last_name().unwrap_or_default(), 80);
                let place =
                    if session.state.data.transforms.is_empty() { "in this run" } else { "under these filters" };
                remark(ui, &format!("The selected {name} does not occur {place}."), style::theme(ui).warning);
            }
            let Some((detail, chart)) = self.detail.last() else { return };
            ui.add_space(4.0);
            section(ui, if session.selection().is_some() { "Selection" } else { "In view" });
            let is_current = std::sync::Arc::ptr_eq(detail.measure.tree(), shown.picture.measure.tree());
            identity(ui, detail, shown.picture.change.as_deref().filter(|_| is_current));
            if let Some(note) = super::annotating::note_on(session, detail.measure.tree(), detail.node) {
                remark(ui, note, style::theme(ui).accent);
            }
            if detail.measure.series.has_spread() && detail.measure.series.has_each_rank() {
                ui.add_space(10.0);
                chart.show(ui, detail, &mut self.charts_self);
            }
            if detail.runs.len() > 1 {
                by_run(ui, detail);
            }
            if is_current {
                relatives(ui, session, shown, detail, &mut self.callers_listed);
            }
            metrics(ui, session, detail);
            follow_focus(ui);
        });
    }
}

fn totals(ui: &mut Ui, measure: &Measure, node: NodeId, change: Option<&Change>) {
    let name = RichText::new(printable(&clipped(measure.tree().label(node), 600))).font(style::bold(13.5));
    ui.add(Label::new(name).wrap().selectable(true));
    ui.add_space(2.0);
    for (title, value) in [("Total", measure.total(node)), (measure.own_title(), measure.own(node))] {
        if let Some(values) = change.map(|change| change.values(node, title != "Total")) {
            let [before, after] = values.map(|value| measure.format(value));
            property(ui, title, &format!("{before} → {after}  ·  {}", Change::growth(values)));
            continue;
        }
        let share = if measure.nests() {
            format!("  ·  {} {}", percent(measure.column.share(value)), measure.of_what())
        } else {
            String::new()
        };
        property(ui, title, &(measure.format(value) + &share));
    }
}

fn identity(ui: &mut Ui, detail: &Detail, change: Option<&Change>) {
    let (measure, node) = (&detail.measure, detail.node);
    let frame = measure.tree().frame(node);
    totals(ui, measure, node, change);
    if let Some(caller) = change.and_then(|change| change.moved_from(node)) {
        property(ui, "Moved from", caller);
    }
    property(ui, "Class", detail.class.label());
    let module = measure.tree().frames().origin(measure.tree().frame_id(node));
    if !module.is_empty() {
        property(ui, "Module", module);
    }
    if measure.tree().label(node) != frame.name {
        property(ui, "Symbol", frame.name);
    }
    if let Some(position) = frame.source_position() {
        let short = position.rsplit('/').next().unwrap_or(&position);
        ui.scope(|ui| property(ui, "Source", short)).response.on_hover_text(printable(&position));
    }
}

/// A name and two numbers.
fn table_row(ui: &mut Ui, cells: [&str; 3], size: f32, is_weak: bool, sense: Sense) -> eframe::egui::Response {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), LINE_HEIGHT - ui.spacing().item_spacing.y), sense);
    response.widget_info(|| WidgetInfo::labeled(Role::Row, true, cells.join(", ")));
    if ui.is_rect_visible(rect) {
        let theme = style::theme(ui);
        if sense.senses_click() && response.hovered() {
            ui.painter().rect_filled(rect.expand(2.0), 3.0, theme.control);
        }
        let colour = if is_weak { theme.weak_text } else { theme.text };
        let column =
            |right: f32| Rect::from_x_y_ranges(rect.right() - right - 60.0..=rect.right() - right, rect.y_range());
        paint_name(ui, rect.with_max_x(rect.right() - 124.0), cells[0], size, colour);
        paint_cell(ui, column(62.0), Align::Max, cells[1], size, colour);
        paint_cell(ui, column(0.0), Align::Max, cells[2], size, colour);
    }
    response
}

fn table_head(ui: &mut Ui, title: &str, cells: [&str; 3]) {
    ui.add_space(10.0);
    section(ui, title);
    table_row(ui, cells, SMALL, true, Sense::hover());
}

fn by_run(ui: &mut Ui, detail: &Detail) {
    let (series, metric) = (&detail.measure.series, &detail.measure.series.metric);
    table_head(ui, "By run", ["total", metric.combine.label(), &format!("per {}", series.over.label())]);
    for run in detail.runs.iter().take(MAX_RUNS) {
        let [sum, mean] = [run.sum, run.range.mean()]
            .map(|value| if run.is_present { metric.unit.format(value) } else { NOT_MEASURED.into() });
        table_row(ui, [&run.run.about.name, &sum, &mean], BODY - 0.5, !run.is_present, Sense::hover());
    }
    if detail.runs.len() > MAX_RUNS {
        ui.weak(format!("and {}", counted(detail.runs.len() - MAX_RUNS, "more run")));
    }
}

/// A click on a metric shows it.
fn metrics(ui: &mut Ui, session: &mut Session, detail: &Detail) {
    let series = &detail.measure.series;
    let is_mean = detail.measure.choice.reduction != Reduction::Sum || series.is_per_rank();
    let basis = if is_mean { format!("per {}", series.over.label()) } else { String::new() };
    table_head(
        ui,
        if detail.measure.choice.comparison.is_some() { "Metrics, after" } else { "Metrics" },
        [&basis, "self", "total"],
    );
    let (with_cost, without): (Vec<_>, Vec<_>) = detail.metrics.iter().partition(|values| values.total.abs() > 0.0);
    for values in with_cost {
        let (metric, unit) = (&values.metric, &values.metric.unit);
        let whole = |part: &&Metric| {
            detail.metrics.iter().map(|values| &values.metric).find(|whole| Some(&whole.name) == part.part_of.as_ref())
        };
        let name = "  ".repeat(std::iter::successors(Some(metric), whole).take(8).count() - 1) + &metric.name;
        let row = table_row(
            ui,
            [&name, &unit.format(values.own), &unit.format(values.total)],
            BODY - 0.5,
            false,
            Sense::click(),
        );
        if row.on_hover_text(printable(format!("{}  {}", metric.name, metric.description).trim())).clicked() {
            session.choose_metric(metric.name.clone());
        }
    }
    if !without.is_empty() {
        let names = crate::text::listed(without.iter().map(|values| &values.metric.name), 60);
        ui.label(RichText::new(format!("and {} with no value here", without.len())).size(SMALL).weak())
            .on_hover_text(printable(&names));
    }
}

/// The call path from the node up, and the costliest nodes under it.
fn relatives(ui: &mut Ui, session: &mut Session, shown: &Shown, detail: &Detail, callers_listed: &mut usize) {
    let (tree, stage, column) = (shown.picture.tree(), session.stage(shown, ui), &detail.measure.column);
    let callers = (tree.depth(detail.node) as usize).saturating_sub(1);
    if callers > 0 {
        ui.add_space(10.0);
        section(ui, "Called from");
        for caller in tree.ancestry(detail.node).skip(1).take(*callers_listed) {
            node_link(ui, session, &stage, caller, ("Caller", ""));
        }
        if callers > *callers_listed
            && ui.link(format!("and {}", counted(callers - *callers_listed, "more caller"))).clicked()
        {
            *callers_listed *= 10;
        }
    }
    if !detail.hottest.is_empty() {
        ui.add_space(10.0);
        section(
            ui,
            if shown.picture.change.is_some() { "Most self cost below, after" } else { "Most self cost below" },
        );
        for &node in &detail.hottest {
            node_link(ui, session, &stage, node, ("Hot spot", &percent(column.share(shown.picture.sizes.spent(node)))));
        }
    }
}

/// A click selects the node.
fn node_link(ui: &mut Ui, session: &mut Session, stage: &Stage<'_>, node: NodeId, (role, value): (&str, &str)) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), LINE_HEIGHT - 4.0), Sense::click());
    let words = || format!("{role} {} {value}", stage.picture.tree().label(node));
    response.widget_info(|| WidgetInfo::labeled(Role::Link, true, words().trim_end()));
    if response.hovered() {
        session.point_at(Target::Node(node));
        ui.painter().rect_filled(rect.expand(2.0), 3.0, stage.theme.control);
    }
    if response.clicked() {
        session.select(node);
    }
    let room = rect.width() - 14.0 - if value.is_empty() { 0.0 } else { 50.0 };
    if let Some((name, _)) = stage.labels.fit(node, BODY - 0.5, room).filter(|_| ui.is_rect_visible(rect)) {
        let swatch = Rect::from_center_size(rect.left_center() + vec2(4.0, 0.0), vec2(8.0, 8.0));
        ui.painter().rect_filled(swatch, 2.0, stage.colour(node));
        paint_cell(ui, rect.with_min_x(rect.left() + 13.0), Align::Min, &name, BODY - 0.5, stage.theme.text);
        paint_cell(ui, rect, Align::Max, value, BODY - 0.5, stage.theme.weak_text);
    }
}
