//! The tree table. Only the rows in view are drawn.

use eframe::egui::{Align, Rect, Role, Sense, Shape, Stroke, Ui, WidgetInfo, pos2, vec2};
use hashbrown::HashMap;

use super::canvas::{answer_node, node_menu};
use super::rows::{ROW_HEIGHT, TYPE_SIZE, cells, header, paint_backdrop, paint_bar, paint_change, scroll_area};
use super::{Drawn, Pane};
use crate::app::commands::Arrow;
use crate::app::findings;
use crate::app::session::{Session, Shown};

use crate::app::widgets::paint_cell;
use crate::model::{NodeId, Tree};
use crate::text::counted;
use crate::views::table::{self, Field, PAGE, Row, Sort};
use crate::views::{Stage, Target, skyline_bars};

const INDENT: f32 = 12.0;
const LEAST_NAME_WIDTH: f32 = 260.0;
/// From left to right, each with its width and its rank when room is short.
const NUMBER_COLUMNS: [(Field, f32, u8); 11] = [
    (Field::Before, 92.0, 2),
    (Field::After, 80.0, 3),
    (Field::Change, 150.0, 0),
    (Field::Growth, 80.0, 1),
    (Field::Total, 76.0, 0),
    (Field::Share, 112.0, 2),
    (Field::Own, 88.0, 1),
    (Field::Min, 68.0, 6),
    (Field::Mean, 68.0, 5),
    (Field::Max, 68.0, 4),
    (Field::Imbalance, 124.0, 3),
];

pub struct TablePane {
    sort: Sort,
    /// How many callees each open node lists.
    open: HashMap<NodeId, usize>,
    rows: Vec<Row>,
    /// The tree that the ids above belong to.
    tree: Option<std::sync::Arc<Tree>>,
    /// The picture, the zoom root and the selection that the rows were made for.
    listed_for: Option<(u64, NodeId, Option<NodeId>)>,
    is_stale: bool,
    scroll: f32,
}

impl Default for TablePane {
    fn default() -> Self {
        let sort = Sort::by(Field::Total);
        Self { sort, open: HashMap::new(), rows: Vec::new(), tree: None, listed_for: None, is_stale: true, scroll: 0.0 }
    }
}

impl TablePane {
    /// Opens the hot path of a new zoom root and the way to a new selection. Gives the row to scroll to.
    fn refresh(&mut self, shown: &Shown, zoom: NodeId, selection: Option<NodeId>) -> Option<usize> {
        let (picture, tree) = (&shown.picture, shown.picture.measure.tree());
        let mut before = self.listed_for.replace((shown.serial, zoom, selection));
        if let Some(old) = self.tree.replace(tree.clone()).filter(|old| !std::sync::Arc::ptr_eq(old, tree)) {
            // Finding a path again costs its length, so a very deep trail is not carried over.
            let shallow = self.open.drain().filter(|(node, _)| old.depth(*node) < 200);
            self.open = shallow.filter_map(|(node, count)| Some((tree.find(&old.path(node))?, count))).collect();
            before = None;
        }
        if picture.change.is_some()
            != matches!(self.sort.field, Field::Before | Field::After | Field::Change | Field::Growth)
            && self.sort.field != Field::Name
        {
            self.sort = Sort::by(if picture.change.is_some() { Field::Change } else { Field::Total });
        }
        let is_new_zoom = before.is_none_or(|before| before.1 != zoom);
        let newly_selected = selection.filter(|_| is_new_zoom || before.is_some_and(|before| before.2 != selection));
        let mut hot_path = if is_new_zoom { picture.hot_path(zoom) } else { Vec::new() };
        hot_path.pop();
        let callers = newly_selected.into_iter().flat_map(|node| tree.ancestry(node).skip(1));
        for node in hot_path.into_iter().chain(callers).chain(is_new_zoom.then_some(zoom)) {
            self.open.entry(node).or_insert(PAGE);
        }
        let position = |rows: &[Row]| rows.iter().position(|row| Some(row.node) == newly_selected);
        let is_unlisted = newly_selected.is_some() && position(&self.rows).is_none();
        if std::mem::take(&mut self.is_stale)
            || is_new_zoom
            || is_unlisted
            || before.is_some_and(|before| before.0 != shown.serial)
        {
            self.rows = table::rows(picture, zoom, &self.open, self.sort, selection);
        }
        newly_selected.and_then(|_| position(&self.rows)).or(is_new_zoom.then_some(0))
    }

    fn set_open(&mut self, node: NodeId, callees: Option<usize>) {
        match callees {
            Some(count) => self.open.insert(node, count),
            None => self.open.remove(&node),
        };
        self.is_stale = true;
    }

    fn show_header(&mut self, ui: &mut Ui, stage: &Stage<'_>, columns: &[(Field, f32)]) {
        let heading =
            |field: Field| (field.title(stage.picture), if field == Field::Name { Align::Min } else { Align::Max });
        if let Some(field) = header(ui, columns, (self.sort.field, self.sort.is_descending), heading) {
            let reversed = Sort { is_descending: !self.sort.is_descending, ..self.sort };
            (self.sort, self.is_stale) = (if self.sort.field == field { reversed } else { Sort::by(field) }, true);
        }
    }

    /// `hidden_indent` levels of indentation are left out, so that deep rows keep room for their names.
    fn show_row(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        stage: &Stage<'_>,
        row: Row,
        columns: &[(Field, f32)],
        hidden_indent: u32,
    ) {
        let (theme, tree, node) = (stage.theme, stage.picture.tree(), row.node);
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
        let response = ui.interact(rect, ui.scope_id().with((node, row.unlisted > 0)), Sense::CLICK);
        let (_, mut name_cell) = cells(rect, columns).next().expect("there is a column of names");
        name_cell.min.x += (row.indent.saturating_sub(hidden_indent) as f32 * INDENT).min(name_cell.width() * 0.7);
        if row.unlisted > 0 {
            let text = format!("{}: click to list more", counted(row.unlisted, "other callee"));
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &text));
            paint_cell(ui, name_cell.with_min_x(name_cell.left() + 16.0), Align::Min, &text, TYPE_SIZE, theme.accent);
            if response.clicked() {
                self.set_open(node, self.open.get(&node).map(|count| count * 5));
            }
            return;
        }
        response.widget_info(|| WidgetInfo::labeled(Role::Row, true, tree.label(node)));
        let twisty = name_cell.with_max_x(name_cell.left() + 14.0);
        let is_on_twisty =
            !tree.is_leaf(node) && response.hover_pos().is_some_and(|at| twisty.expand(3.0).contains(at));
        if is_on_twisty && response.clicked() {
            self.set_open(node, (!row.is_open).then_some(PAGE));
        } else {
            answer_node(&response, node, session);
        }
        node_menu(&response, session);
        if response.hovered() {
            session.point_at(Target::Node(node));
        }

        let painter = ui.painter();
        paint_backdrop(ui, rect, session.selection() == Some(node), session.hovered_node() == Some(node));
        if !tree.is_leaf(node) {
            let corners = if row.is_open {
                [(-3.5, -2.0), (3.5, -2.0), (0.0, 3.0)]
            } else {
                [(-2.0, -3.5), (3.0, 0.0), (-2.0, 3.5)]
            };
            let points = corners.map(|(x, y)| twisty.center() + vec2(x - 2.0, y)).into();
            painter.add(Shape::convex_polygon(
                points,
                if is_on_twisty { theme.text } else { theme.weak_text },
                Stroke::NONE,
            ));
        }
        painter.rect_filled(
            Rect::from_center_size(twisty.right_center() + vec2(4.0, 0.0), vec2(8.0, 8.0)),
            2.0,
            stage.fill(node),
        );
        name_cell.min.x = twisty.right() + 13.0;
        let badges = findings::badges(session).map(|it| it.badges_of_row(tree, node, row.is_open)).unwrap_or_default();
        let room = name_cell.width() - badges.iter().map(|badge| badge.size().x + 6.0).sum::<f32>();
        let (name, width) = stage.labels.fit(node, TYPE_SIZE, room).unwrap_or_default();
        paint_cell(ui, name_cell, Align::Min, &name, TYPE_SIZE, theme.text);
        let mut next = name_cell.left_center() + vec2(width + 6.0, 0.0);
        badges.into_iter().for_each(|badge| next.x += findings::badge_button(ui, session, badge, next));
        cells(rect, columns).skip(1).for_each(|(field, cell)| paint_number(ui, stage, node, field, cell));
    }
}

impl Pane for TablePane {
    fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) -> Option<Drawn> {
        let stage = session.stage(shown, ui);
        let wanted_row = self.refresh(shown, session.zoom(), session.selection());
        let columns = columns(stage.picture, ui.available_width());
        ui.spacing_mut().item_spacing.y = 0.0;
        self.show_header(ui, &stage, &columns);

        let area = scroll_area(ui, self.scroll, wanted_row);
        let output = area.show_rows(ui, ROW_HEIGHT, self.rows.len(), |ui, range| {
            let rows = self.rows[range.start.min(range.end)..range.end].to_vec();
            let (least, most) =
                rows.iter().fold((u32::MAX, 0), |(least, most), row| (row.indent.min(least), row.indent.max(most)));
            let hidden_indent = most.saturating_sub((columns[0].1 * 0.35 / INDENT) as u32).min(least);
            rows.into_iter().for_each(|row| self.show_row(ui, session, &stage, row, &columns, hidden_indent));
        });
        self.scroll = output.state.clamped_offset().y;
        if self.is_stale {
            ui.ctx().request_repaint();
        }
        None
    }

    fn selected_cells(&self, session: &Session) -> Option<Vec<String>> {
        let (picture, node) = (session.picture()?, session.selection()?);
        Some(columns(picture, f32::MAX).into_iter().map(|(field, _)| field.text(picture, node)).collect())
    }

    fn walk(&mut self, arrow: Arrow, session: &mut Session) {
        let Some(shown) = session.shown() else { return };
        self.refresh(&shown, session.zoom(), session.selection());
        let (tree, rows) = (shown.picture.tree(), &self.rows);
        let Some(at) = rows.iter().position(|row| Some(row.node) == session.selection()) else {
            return session.select(session.zoom());
        };
        let (row, is_node) = (rows[at], |row: &&Row| row.unlisted == 0);
        let next = match arrow {
            Arrow::Left if row.is_open && !tree.is_leaf(row.node) => return self.set_open(row.node, None),
            Arrow::Right if !row.is_open && !tree.is_leaf(row.node) => return self.set_open(row.node, Some(PAGE)),
            Arrow::Left => tree.parent(row.node).filter(|_| at > 0),
            Arrow::Up => rows[..at].iter().rfind(is_node).map(|row| row.node),
            Arrow::Down | Arrow::Right => rows[at + 1..].iter().find(is_node).map(|row| row.node),
        };
        next.into_iter().for_each(|node| session.select(node));
    }
}

/// The columns that apply and fit, with their widths. The names take the rest.
fn columns(picture: &crate::query::Picture, width: f32) -> Vec<(Field, f32)> {
    let measure = &picture.measure;
    let applies = |field: Field| match field {
        Field::Before | Field::After | Field::Change | Field::Growth => picture.change.is_some(),
        _ if picture.change.is_some() => false,
        Field::Share => measure.series.metric.is_additive(),
        Field::Min | Field::Mean | Field::Max | Field::Imbalance => measure.series.has_spread(),
        _ => true,
    };
    let up_to = |last: u8| NUMBER_COLUMNS.into_iter().filter(move |&(field, _, rank)| rank <= last && applies(field));
    let rest = |last: u8| width - 12.0 - up_to(last).map(|(_, width, _)| width).sum::<f32>();
    let last = (1..NUMBER_COLUMNS.len() as u8).rfind(|&last| rest(last) >= LEAST_NAME_WIDTH).unwrap_or(0);
    [(Field::Name, rest(last).max(40.0))]
        .into_iter()
        .chain(up_to(last).map(|(field, width, _)| (field, width)))
        .collect()
}

/// Shares and self costs lie on a bar, and an imbalance stands beside its skyline.
fn paint_number(ui: &Ui, stage: &Stage<'_>, node: NodeId, field: Field, cell: Rect) {
    let (picture, theme, area) = (stage.picture, stage.theme, cell.shrink2(vec2(0.0, 4.0)));
    let share = match field {
        Field::Share => picture.share(node),
        Field::Own if picture.measure.nests() => picture.sizes.column.share(picture.sizes.column.own(node)),
        _ => 0.0,
    };
    paint_bar(ui, cell, share);
    let change = picture.change.as_ref().filter(|_| matches!(field, Field::Change | Field::Growth));
    let is_noise = change.is_some_and(|change| change.is_significant(node) == Some(false));
    if let Some(change) = change.filter(|_| field == Field::Change && !is_noise) {
        paint_change(ui, cell, change.shown(node) / change.highest);
    }
    if let Some(skyline) = stage.skyline(node).filter(|_| field == Field::Imbalance) {
        let (left, width) = (area.left() + 12.0, 56.0);
        for (stretch, height) in skyline_bars(skyline, width) {
            let top_left = pos2(left + stretch.start * width, area.bottom() - (height * area.height()).max(1.0));
            let bar = Rect::from_min_max(top_left, pos2(left + stretch.end * width, area.bottom()));
            ui.painter().rect_filled(bar, 0.0, theme.crowd);
        }
    }
    let colour = if field.value(picture, node).abs() > 0.0 && !is_noise { theme.text } else { theme.weak_text };
    paint_cell(ui, cell, Align::Max, &field.text(picture, node), TYPE_SIZE, colour);
}
