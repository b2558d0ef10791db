//! The efficiency tree, and the normalized indices of the run, of the selection and of each rank.

use eframe::egui::{Align, Color32, Frame, Rect, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, lerp, vec2};

use super::{Drawn, Pane, TOP_DOWN, walk_tree};
use crate::app::commands::Arrow;
use crate::app::lookup::{Lookup, or_explain};
use crate::app::session::{Session, Shown};
use crate::app::style::{self, BODY, SMALL};
use crate::app::widgets::{paint_cell, remark, segmented};
use crate::error::Result;
use crate::model::{NodeId, Unit};
use crate::progress::Progress;
use crate::query::{Index, Indices, Measure, Picture};
use crate::text::{NOT_MEASURED, capitalised, grouped, percent};
use crate::trace::{Efficiencies, Factor};
use crate::views::{mix, skyline_bars};

const ROW: f32 = 18.0;
const NUMBER_WIDTH: f32 = 56.0;

#[derive(Default)]
pub struct IndicesPane {
    answer: Lookup<NodeId, Answer>,
    lists_ranks: bool,
}

struct Answer {
    /// Before and after, or the run alone.
    trees: Vec<Vec<Factor>>,
    /// With their headings: the run, and the selection if there is one. In a comparison, the selection's two sides.
    columns: Vec<(String, Indices)>,
    /// Which run it is, if that is not plain.
    note: Option<String>,
}

fn answer(&node: &NodeId, picture: &Picture, progress: &Progress) -> Result<Answer> {
    let (shown, name) = (&picture.measure, picture.tree().label(node));
    let sides = picture.change.as_ref().map_or(std::slice::from_ref(shown), |change| &change.sides);
    let tree = |side: &Measure| {
        let trees = side.series.runs().take(1).map(|run| Efficiencies::of(run, side.choice.chosen_ranks()));
        Ok(trees.collect::<Result<Vec<_>>>()?.iter().flat_map(Efficiencies::rows).collect())
    };
    let scopes = match sides {
        [before, after] => vec![("before", before, node), ("after", after, node)],
        _ if node == NodeId::ROOT => vec![("run", shown, node)],
        _ => vec![("run", shown, NodeId::ROOT), ("selection", shown, node)],
    };
    let column = |(title, side, node): (&str, _, _)| Ok((title.into(), Indices::at(side, node, progress)?));
    let run = shown.series.runs().next().filter(|_| sides.iter().any(|side| side.series.runs().len() > 1));
    let notes = [
        run.map(|run| format!("Of several runs, only the first is shown: {}.", run.about.name)),
        (sides.len() > 1 && node != NodeId::ROOT).then(|| format!("The indices and the waiting are those of {name}.")),
    ];
    Ok(Answer {
        trees: sides.iter().map(tree).collect::<Result<_>>()?,
        columns: scopes.into_iter().map(column).collect::<Result<_>>()?,
        note: notes.into_iter().flatten().reduce(|one, two| format!("{one} {two}")),
    })
}

fn share(value: Option<f64>) -> String {
    value.map_or(NOT_MEASURED.into(), percent)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Heading,
    Plain,
    /// It can be clicked, and may be chosen.
    Choice(bool),
}

/// A name, and numbers on the right. Gives the room for a small chart between them too.
fn row(ui: &mut Ui, kind: Kind, depth: usize, name: &str, numbers: &[String]) -> (Response, Rect) {
    let sense = if matches!(kind, Kind::Choice(_)) { Sense::click() } else { Sense::hover() };
    let ((rect, response), theme) = (ui.allocate_exact_size(vec2(ui.available_width(), ROW), sense), style::theme(ui));
    response.widget_info(|| WidgetInfo::labeled(Role::Row, true, format!("{name}, {}", numbers.join(", "))));
    if kind == Kind::Choice(true) || (kind == Kind::Choice(false) && response.hovered()) {
        let fill = if kind == Kind::Choice(true) { mix(theme.canvas, theme.accent, 0.18) } else { theme.control };
        ui.painter().rect_filled(rect.expand2(vec2(4.0, 0.0)), 3.0, fill);
    }
    let (size, colour) = if kind == Kind::Heading { (SMALL, theme.weak_text) } else { (BODY, theme.text) };
    let mut right = rect.right();
    for number in numbers.iter().rev() {
        paint_cell(ui, rect.with_min_x(right - NUMBER_WIDTH + 3.0).with_max_x(right), Align::Max, number, size, colour);
        right -= NUMBER_WIDTH;
    }
    let name_room = rect.with_min_x(rect.left() + 11.0 * depth as f32).with_max_x(right.min(rect.left() + 132.0));
    paint_cell(ui, name_room, Align::Min, name, size, colour);
    (response, rect.with_min_x(name_room.right() + 4.0).with_max_x(right - 2.0))
}

fn bar(ui: &Ui, room: Rect, value: f64, fill: Color32) {
    let track = room.shrink2(vec2(0.0, 6.0));
    if track.width() > 16.0 {
        ui.painter().rect_filled(track, 2.0, style::theme(ui).control);
        ui.painter().rect_filled(track.with_max_x(lerp(track.x_range(), value.clamp(0.0, 1.0) as f32)), 2.0, fill);
    }
}

fn efficiencies(ui: &mut Ui, trees: &[Vec<Factor>]) {
    let (theme, last) = (style::theme(ui), &trees[trees.len() - 1]);
    let titles = if trees.len() > 1 { vec!["before".into(), "after".into()] } else { vec!["run".into()] };
    row(ui, Kind::Heading, 0, "EFFICIENCY", &titles);
    for (place, factor) in last.iter().enumerate() {
        // A hybrid run's tree has other lines than that of one without threads.
        let of_side = |tree: &Vec<Factor>| tree.get(place).filter(|_| place == 0 || tree.len() == last.len())?.value;
        let numbers: Vec<String> = trees.iter().map(of_side).map(share).collect();
        let (response, room) = row(ui, Kind::Plain, factor.depth, factor.label, &numbers);
        // POP's own threshold for what needs attention.
        let fill = |value: f64| if value < 0.8 { theme.hue(Some(1)) } else { theme.hue(Some(2)) };
        factor.value.into_iter().for_each(|value| bar(ui, room, value, fill(value)));
        response.on_hover_text(format!("{}. The bar is orange under 80%.", factor.meaning));
    }
}

fn indices(ui: &mut Ui, session: &mut Session, shown: &Shown, columns: &[(String, Indices)]) {
    let (theme, last) = (style::theme(ui), &columns[columns.len() - 1].1);
    let titles: Vec<String> = columns.iter().map(|(title, _)| title.clone()).collect();
    let (_, room) = row(ui, Kind::Heading, 0, "INDEX", &titles);
    if last.by_rank.len() > 1 && room.width() > 44.0 {
        paint_cell(ui, room, Align::Min, "by rank", SMALL, theme.weak_text);
    }
    for index in Index::ALL.into_iter().filter(|&index| columns.iter().any(|(_, all)| all.get(index).is_some())) {
        let numbers: Vec<String> = columns.iter().map(|(_, all)| share(all.get(index))).collect();
        let is_chosen = shown.picture.shading.colouring() == index.colouring();
        let depth = usize::from(matches!(index, Index::BlockedSending | Index::BlockedReceiving));
        let (response, room) = row(ui, Kind::Choice(is_chosen), depth, index.label(), &numbers);
        let values: Vec<f32> = last.by_rank.iter().map(|(_, all)| all[index as usize].unwrap_or(0.0) as f32).collect();
        let room = room.shrink2(vec2(0.0, 3.0));
        if values.len() > 1 && room.width() > 16.0 {
            ui.painter().hline(room.x_range(), room.bottom() + 0.5, (1.0, theme.border));
            let fill = mix(theme.crowd, theme.heat(0.75), (last.get(index).unwrap_or(0.0) * 5.0).min(1.0) as f32);
            for (stretch, height) in skyline_bars(&values, room.width()) {
                let across = lerp(room.x_range(), stretch.start)..=lerp(room.x_range(), stretch.end);
                let top = room.bottom() - height * room.height();
                ui.painter().rect_filled(Rect::from_x_y_ranges(across, top..=room.bottom()), 0.0, fill);
            }
        }
        let help = format!("{}, as a share of the run: {}.\nClick to colour by it.", index.meaning(), index.advice());
        if response.on_hover_text(help).clicked() {
            session.state.colouring = (!is_chosen).then_some(index.colouring());
        }
    }

    let waits = |place: usize| columns.iter().map(move |(_, all)| all.waits[place].1);
    let places: Vec<usize> = (0..last.waits.len()).filter(|&place| waits(place).any(|it| it > Some(0.0))).collect();
    if !places.is_empty() {
        ui.add_space(6.0);
        row(ui, Kind::Heading, 0, "WAITING", &titles);
    }
    for place in places {
        let (pattern, seconds) = (last.waits[place].0, Unit::new("s"));
        let numbers: Vec<String> = waits(place).map(|time| seconds.format(time.unwrap_or(f64::NAN))).collect();
        let is_chosen = shown.picture.measure.series.metric.name == pattern.name();
        let is_metric = shown.picture.measure.series.runs().all(|run| run.metric_named(pattern.name()).is_some());
        let kind = if is_metric { Kind::Choice(is_chosen) } else { Kind::Plain };
        let response = row(ui, kind, 0, &capitalised(pattern.label()), &numbers).0;
        if response.on_hover_text(pattern.meaning()).clicked() {
            session.state.data.metric = (!is_chosen).then(|| pattern.name().into());
        }
    }
}

/// A click on a row chooses its rank.
fn ranks(ui: &mut Ui, session: &mut Session, (scope, indices): &(String, Indices)) {
    const WIDTH: f32 = 100.0;
    let known: Vec<Index> = Index::ALL.into_iter().filter(|&index| indices.get(index).is_some()).collect();
    let (theme, size) = (style::theme(ui), vec2(NUMBER_WIDTH + WIDTH * known.len() as f32, ROW));
    remark(ui, &format!("Each as a share of the rank's own time ({scope})"), theme.weak_text);
    let line = |ui: &mut Ui, name: &str, cells: &mut dyn Iterator<Item = (String, Option<f64>)>| {
        let ((rect, response), mut texts) = (ui.allocate_exact_size(size, Sense::click()), vec![name.to_owned()]);
        paint_cell(ui, rect.with_max_x(rect.left() + NUMBER_WIDTH - 8.0), Align::Max, name, BODY, theme.weak_text);
        for ((text, value), place) in cells.zip(0u8..) {
            let left = rect.left() + NUMBER_WIDTH + WIDTH * f32::from(place);
            let cell = rect.with_min_x(left).with_max_x(left + WIDTH - 1.0).with_max_y(rect.bottom() - 1.0);
            let fill = value.map_or(theme.canvas, |value| theme.heat(value.sqrt()));
            ui.painter().rect_filled(cell, 0.0, fill);
            paint_cell(ui, cell.shrink2(vec2(3.0, 0.0)), Align::Max, &text, SMALL, theme.ink_on(fill));
            texts.push(text);
        }
        response.widget_info(|| WidgetInfo::labeled(Role::Row, true, texts.join(", ")));
        response
    };
    ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
        line(ui, "rank", &mut known.iter().map(|index| (index.label().into(), None)));
        ScrollArea::vertical().auto_shrink([true, false]).show_rows(ui, ROW, indices.by_rank.len(), |ui, rows| {
            for (rank, values) in &indices.by_rank[rows] {
                let mut cells = known.iter().map(|&index| (share(values[index as usize]), values[index as usize]));
                if line(ui, &grouped((*rank).into()), &mut cells).clicked() {
                    session.brush([*rank].into_iter().collect(), false);
                }
            }
        });
    });
}

impl Pane for IndicesPane {
    fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) -> Option<Drawn> {
        let node = session.selection().or(Some(session.zoom()).filter(|&zoom| zoom != shown.picture.tree().top()));
        let found = self.answer.get(ui, session, shown, node.unwrap_or(NodeId::ROOT), answer);
        let Answer { trees, columns, note } = or_explain(ui, found)?;
        let contents = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let gaps = shown.picture.measure.series.runs().find_map(|run| run.trace()?.gaps.warning());
            if let Some(warning) = gaps {
                let text = "Matching is incomplete, so there may be more waiting.";
                ui.scope(|ui| remark(ui, text, style::theme(ui).warning)).response.on_hover_text(warning);
            }
            note.iter().for_each(|note| remark(ui, note, style::theme(ui).weak_text));
            if self.lists_ranks {
                return ranks(ui, session, &columns[columns.len() - 1]);
            }
            efficiencies(ui, trees);
            ui.add_space(6.0);
            indices(ui, session, shown, columns);
        };
        let framed = |ui: &mut Ui| drop(Frame::new().inner_margin(vec2(10.0, 5.0)).show(ui, contents));
        if self.lists_ranks {
            framed(ui)
        } else {
            ScrollArea::vertical().auto_shrink(false).show(ui, framed).inner
        }
        None
    }

    fn controls(&mut self, ui: &mut Ui, _: &mut Session, _: &Shown) {
        let chosen = segmented(ui, &[false, true], self.lists_ranks, |each| if each { "By rank" } else { "All" });
        self.lists_ranks = chosen.unwrap_or(self.lists_ranks);
    }

    fn walk(&mut self, arrow: Arrow, session: &mut Session) {
        walk_tree(arrow, TOP_DOWN, session);
    }
}
