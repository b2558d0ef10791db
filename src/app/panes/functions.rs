//! The table of the functions under the zoom root.

use eframe::egui::{Align, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use super::canvas::node_menu;
use super::rows::{ROW_HEIGHT, TYPE_SIZE, cells, header, paint_backdrop, paint_bar, paint_change, scroll_area};
use super::{Drawn, Pane, PaneKind};
use crate::app::commands::{Arrow, Command};
use crate::app::lookup::{Lookup, or_explain};
use crate::app::session::{Session, Shown};
use crate::app::widgets::paint_cell;
use crate::error::Result;
use crate::model::{FrameId, NodeId};
use crate::progress::Progress;
use crate::query::{FunctionCost, Picture, compared_functions_in, function_of, functions_under};
use crate::text::{grouped, percent};
use crate::views::{Stage, Target, table};

#[derive(Clone, Copy, Default, PartialEq)]
enum Field {
    Name,
    Module,
    #[default]
    Own,
    OwnShare,
    Total,
    TotalShare,
    Contexts,
    Compared(table::Field),
}

impl Field {
    fn is_text(self) -> bool {
        matches!(self, Self::Name | Self::Module)
    }

    fn value(self, picture: &Picture, cost: &FunctionCost) -> f64 {
        match self {
            Self::Compared(field) => picture
                .change
                .as_ref()
                .map_or(f64::NAN, |change| field.compared_value(change, cost.values(change.look.is_self))),
            Self::Own | Self::OwnShare => cost.own,
            Self::Total | Self::TotalShare => cost.total,
            _ => cost.contexts as f64,
        }
    }

    fn text(self, picture: &Picture, cost: &FunctionCost) -> String {
        let (frames, measure) = (picture.tree().frames(), &picture.measure);
        match self {
            Self::Name => frames.label(cost.frame).into(),
            Self::Module => frames.origin(cost.frame).into(),
            Self::Own | Self::Total => measure.format(self.value(picture, cost)),
            Self::OwnShare | Self::TotalShare => percent(measure.column.share(self.value(picture, cost))),
            Self::Compared(field) => picture
                .change
                .as_ref()
                .map_or(String::new(), |change| field.compared_text(change, cost.values(change.look.is_self))),
            Self::Contexts => grouped(cost.contexts as u64),
        }
    }

    fn heading(self, picture: &Picture) -> (String, Align) {
        let title = match self {
            Self::Name => "Function".into(),
            Self::Module => "Module".into(),
            Self::Own => "Self".into(),
            Self::Total => "Total".into(),
            Self::OwnShare | Self::TotalShare => format!("% {}", picture.measure.of_what()),
            Self::Contexts => "Contexts".into(),
            Self::Compared(field) => field.title(picture),
        };
        (title, if self.is_text() { Align::Min } else { Align::Max })
    }
}

#[derive(Default)]
pub struct FunctionsPane {
    sort: Field,
    is_reversed: bool,
    costs: Lookup<(NodeId, Field, bool), Vec<FunctionCost>>,
    /// The selected function, when it was last brought into view.
    followed: Option<FrameId>,
    scroll: f32,
}

fn sorted(
    &(root, field, is_reversed): &(NodeId, Field, bool),
    picture: &Picture,
    _: &Progress,
) -> Result<Vec<FunctionCost>> {
    let mut costs = match &picture.change {
        Some(change) => compared_functions_in(picture, change, root)?,
        None => functions_under(&picture.measure, root, usize::MAX)?,
    };
    if field.is_text() {
        costs.sort_by_cached_key(|cost| field.text(picture, cost).to_lowercase());
    } else {
        costs.sort_by(|a, b| field.value(picture, b).max(f64::MIN).total_cmp(&field.value(picture, a).max(f64::MIN)));
    }
    if is_reversed {
        costs.reverse();
    }
    Ok(costs)
}

fn function(picture: &Picture, node: Option<NodeId>) -> Option<FrameId> {
    node.map(|node| picture.tree().frame_id(function_of(picture.tree(), node)))
}

fn columns(picture: &Picture, width: f32) -> Vec<(Field, f32)> {
    let (has_shares, is_wide) = (picture.measure.nests() && width > 520.0, width > 760.0);
    let all = [
        (Field::Module, 160.0, is_wide),
        (Field::Own, 80.0, true),
        (Field::OwnShare, 104.0, has_shares),
        (Field::Total, 80.0, true),
        (Field::TotalShare, 104.0, has_shares),
        (Field::Contexts, 76.0, is_wide),
    ];
    let mut columns: Vec<_> =
        all.into_iter().filter(|column| column.2).map(|(field, width, _)| (field, width)).collect();
    if picture.change.is_some() {
        use table::Field::{After, Before, Change, Growth};
        columns.retain(|(field, _)| *field == Field::Module);
        columns.extend(
            [(Before, 92.0), (After, 80.0), (Change, 110.0), (Growth, 80.0)]
                .map(|(field, width)| (Field::Compared(field), width)),
        );
    }
    columns.insert(0, (Field::Name, (width - 12.0 - columns.iter().map(|column| column.1).sum::<f32>()).max(40.0)));
    columns
}

fn show_row(ui: &mut Ui, session: &mut Session, stage: &Stage<'_>, cost: &FunctionCost, columns: &[(Field, f32)]) {
    let (picture, theme, node) = (stage.picture, stage.theme, cost.costliest);
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
    let response = ui.interact(rect, ui.scope_id().with(node), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(Role::Row, true, picture.tree().frames().label(cost.frame)));
    if response.clicked() || response.secondary_clicked() {
        session.select(node);
    }
    if response.double_clicked() {
        session.commands.push(Command::Show(PaneKind::Callers));
    }
    if response.hovered() {
        session.point_at(Target::Node(node));
    }
    node_menu(&response, session);
    let is_this = |node| function(picture, node) == Some(cost.frame);
    paint_backdrop(ui, rect, is_this(session.selection()), is_this(session.hovered_node()));
    for (field, cell) in cells(rect, columns) {
        if field == Field::Name {
            let swatch = Rect::from_center_size(cell.left_center() + vec2(4.0, 0.0), vec2(8.0, 8.0));
            ui.painter().rect_filled(swatch, 2.0, stage.fill(node));
            let name = stage.labels.fit(node, TYPE_SIZE, cell.width() - 14.0).unwrap_or_default().0;
            paint_cell(ui, cell.with_min_x(cell.left() + 13.0), Align::Min, &name, TYPE_SIZE, theme.text);
            continue;
        }
        if let Some(change) = picture.change.as_ref().filter(|change| {
            field == Field::Compared(table::Field::Change) && change.is_significant(node) != Some(false)
        }) {
            paint_change(ui, cell, change.between(cost.values(change.look.is_self)) / change.highest);
        }
        if matches!(field, Field::OwnShare | Field::TotalShare) {
            paint_bar(ui, cell, picture.measure.column.share(field.value(picture, cost)));
        }
        let colour =
            if field != Field::Module && field.value(picture, cost).abs() > 0.0 { theme.text } else { theme.weak_text };
        paint_cell(ui, cell, field.heading(picture).1, &field.text(picture, cost), TYPE_SIZE, colour);
    }
}

impl FunctionsPane {
    fn selected_row(&self, session: &Session) -> Option<usize> {
        let frame = function(session.picture()?, session.selection())?;
        self.costs.last()?.iter().position(|cost| cost.frame == frame)
    }
}

impl Pane for FunctionsPane {
    fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) -> Option<Drawn> {
        let (stage, selected) = (session.stage(shown, ui), function(&shown.picture, session.selection()));
        if shown.picture.change.is_some() != matches!(self.sort, Field::Compared(_)) && !self.sort.is_text() {
            self.sort = if shown.picture.change.is_some() { Field::Compared(table::Field::Change) } else { Field::Own };
        }
        let question = (session.zoom(), self.sort, self.is_reversed);
        let costs = self.costs.get(ui, session, shown, question, sorted);
        let (costs, columns) = (or_explain(ui, costs)?, columns(stage.picture, ui.available_width()));
        ui.spacing_mut().item_spacing.y = 0.0;
        let sort = (self.sort, self.sort.is_text() == self.is_reversed);
        if let Some(field) = header(ui, &columns, sort, |field| field.heading(stage.picture)) {
            (self.sort, self.is_reversed) = (field, field == self.sort && !self.is_reversed);
        }
        let is_new = std::mem::replace(&mut self.followed, selected) != selected;
        let wanted_row = is_new.then(|| costs.iter().position(|cost| Some(cost.frame) == selected)).flatten();
        let output = scroll_area(ui, self.scroll, wanted_row).show_rows(ui, ROW_HEIGHT, costs.len(), |ui, range| {
            costs
                .iter()
                .take(range.end)
                .skip(range.start)
                .for_each(|cost| show_row(ui, session, &stage, cost, &columns));
        });
        self.scroll = output.state.clamped_offset().y;
        None
    }

    fn walk(&mut self, arrow: Arrow, session: &mut Session) {
        let step = if matches!(arrow, Arrow::Up | Arrow::Left) { -1 } else { 1 };
        let row = self.selected_row(session).map_or(0, |row| row.saturating_add_signed(step));
        let size = session.picture().map_or(0, |picture| picture.tree().size());
        if let Some(cost) =
            self.costs.last().and_then(|costs| costs.get(row)).filter(|cost| cost.costliest.index() < size)
        {
            session.select(cost.costliest);
        }
    }

    fn selected_cells(&self, session: &Session) -> Option<Vec<String>> {
        let (picture, cost) = (session.picture()?, &self.costs.last()?[self.selected_row(session)?]);
        Some(columns(picture, f32::MAX).into_iter().map(|(field, _)| field.text(picture, cost)).collect())
    }
}
