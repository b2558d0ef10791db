//! A flow as bars in columns, joined by ribbons. Heights are costs.

use emath::{Align, Rect, Vec2, pos2, vec2};

use super::axes::{TITLE_HEIGHT, add_title};
use super::legend::Legend;
use super::{LEAST_TYPE, Label, Outline, Placement, Ribbon, Scene, Stage, Target, cut_to_fit, mix, text_width};
use crate::query::{Flow, Look, Shading, Station};
use crate::text::printable;

const TYPE_SIZE: f32 = 11.5;
const BAR: f32 = 12.0;
const PADDING: f32 = 6.0;
/// What a station needs for its label.
const LEAST_SLOT: f32 = 15.0;
const GAP: f32 = 4.0;
/// What a column needs for level names.
const LEAST_PITCH: f32 = 90.0;

pub fn layout(stage: &Stage<'_>, flow: &Flow, size: Vec2) -> Scene {
    let mut scene = Scene::new(size);
    add_title(&mut scene, stage, &flow.title);
    let mut columns = vec![Vec::new(); flow.stations.iter().map(|station| station.column + 1).max().unwrap_or(0)];
    flow.stations.iter().enumerate().for_each(|(index, station)| columns[station.column].push(index));
    let legend = crowded_legend(stage, flow, size.x, columns.len());
    let foot = legend.as_ref().map_or(0.0, |legend| legend.size.y + GAP);
    let area = Rect::from_min_max(pos2(0.0, TITLE_HEIGHT + 4.0), pos2(size.x, size.y - foot)).shrink(2.0);
    if columns.is_empty() || !area.is_positive() {
        return scene;
    }
    let value = |station: usize| flow.stations[station].value.max(0.0);
    let least_slot = LEAST_SLOT.min(0.6 * area.height() / columns.iter().map(Vec::len).max().unwrap_or(1) as f32);
    let slot = |station: usize, scale: f64| ((value(station) * scale) as f32).max(least_slot - GAP) + GAP;
    let height = |column: &Vec<usize>, scale: f64| column.iter().map(|&station| slot(station, scale)).sum::<f32>();
    // A few stations gain nothing from the whole height. Flows that share a scale may differ in their number.
    let fullest = if flow.least_reach > 0.0 { 0 } else { columns.iter().map(Vec::len).max().unwrap_or(1) };
    let mut scale =
        f64::from((110.0 + 36.0 * fullest as f32).clamp(0.45 * area.height(), area.height())) / flow.tallest();
    for _ in 0..60 {
        scale *= if columns.iter().any(|column| height(column, scale) > area.height()) { 0.96 } else { 1.0 };
    }

    let pitch = area.width() / columns.len() as f32;
    let mut bars = vec![Rect::ZERO; flow.stations.len()];
    for (number, column) in columns.iter_mut().enumerate() {
        // Each stands level with what feeds it, which keeps ribbons from crossing.
        let source = |station: usize| {
            flow.links
                .iter()
                .filter(|link| link.1 == station)
                .max_by(|a, b| a.2.total_cmp(&b.2))
                .map_or(0.0, |link| bars[link.0].top())
        };
        let is_ranked = flow.stations.iter().all(|station| !matches!(station.look, Look::Module(_)));
        column.sort_by(|&a, &b| {
            source(a).total_cmp(&source(b)).then(if is_ranked { a.cmp(&b) } else { value(b).total_cmp(&value(a)) })
        });
        let mut top = area.top();
        for &station in column.iter() {
            let (thickness, slot) = (((value(station) * scale) as f32).max(1.0), slot(station, scale));
            let corner = pos2(stage.snap(area.left() + pitch * number as f32), top + (slot - GAP - thickness) / 2.0);
            (bars[station], top) = (Rect::from_min_size(corner, vec2(BAR, thickness)), top + slot);
        }
    }

    let mut links = flow.links.clone();
    links.sort_by(|a, b| bars[a.0].top().total_cmp(&bars[b.0].top()).then(bars[a.1].top().total_cmp(&bars[b.1].top())));
    let (mut left, mut entered) = (vec![0.0; bars.len()], vec![0.0; bars.len()]);
    for (from, to, value) in links {
        let height = (value.max(0.0) * scale) as f32;
        let (start, end) =
            (bars[from].right_top() + vec2(0.0, left[from]), bars[to].left_top() + vec2(0.0, entered[to]));
        (left[from], entered[to]) = (left[from] + height, entered[to] + height);
        let owner =
            if flow.stations[to].column == 1 && matches!(flow.stations[to].look, Look::Function) { from } else { to };
        let fill = mix(colour(stage, &flow.stations[owner]), stage.theme.canvas, 0.66);
        scene.fill(Outline::Ribbon(Ribbon { start, end, height: height.max(0.7) }), fill);
    }
    for (station, &bar) in flow.stations.iter().zip(&bars) {
        let reach = Rect::from_center_size(bar.center(), vec2(BAR, bar.height().max(least_slot)))
            .with_max_x(bar.left() + pitch - PADDING);
        scene.add(
            Outline::Box(bar),
            colour(stage, station),
            Target::Subject(station.subject.clone()),
            Outline::Box(reach),
        );
        if legend.is_some() {
            add_upright_label(stage, station, bar, pitch, &mut scene);
        } else if reach.height() >= TYPE_SIZE {
            add_labels(stage, station, reach.with_min_x(bar.right() + PADDING), &mut scene);
        }
    }
    let bottom = bars.iter().map(Rect::bottom).fold(0.0, f32::max);
    legend.into_iter().for_each(|legend| scene.append(legend, vec2(0.0, bottom + GAP + 2.0)));
    scene
}

/// Names the modules, where the columns of a figure lie too close for that.
fn crowded_legend(stage: &Stage<'_>, flow: &Flow, width: f32, columns: usize) -> Option<Scene> {
    let is_of_modules = flow.stations.iter().any(|station| matches!(station.look, Look::Module(_)));
    (stage.is_figure && is_of_modules && width < LEAST_PITCH * columns as f32).then_some(())?;
    let (mut legend, mut named) = (Legend::new(stage.theme, width), Vec::new());
    let mut stations: Vec<&Station> = flow.stations.iter().collect();
    stations.sort_by_key(|station| !matches!(station.look, Look::Module(Some(_))));
    for station in stations {
        let has_hue = matches!(station.look, Look::Module(Some(_)));
        let name = if has_hue { stage.picture.measure.choice.renamed(&station.subject.title) } else { "other" };
        if !named.contains(&name) {
            named.push(name);
            legend.add_swatch(colour(stage, station), name, "");
        }
    }
    Some(legend.finish())
}

/// Along the bar, with as much as fits whole.
fn add_upright_label(stage: &Stage<'_>, station: &Station, bar: Rect, pitch: f32, scene: &mut Scene) {
    let name = printable(stage.picture.measure.choice.renamed(&station.subject.title));
    let value = stage.picture.sizes.format(station.value);
    let fits = |text: &String| text_width(text, LEAST_TYPE) <= bar.height() && pitch > BAR + LEAST_TYPE + 3.0;
    let Some(text) = [format!("{name}  {value}"), value].into_iter().find(fits) else { return };
    let anchor = bar.right_center() + vec2(2.0 + LEAST_TYPE / 2.0, 0.0);
    let placement = Placement::Straight { anchor, align: Align::Center, angle: -std::f32::consts::FRAC_PI_2 };
    scene.labels.push(Label { placement, ..Label::new(text, LEAST_TYPE, stage.theme.text, anchor, Align::Center) });
}

fn colour(stage: &Stage<'_>, station: &Station) -> ecolor::Color32 {
    match (&station.look, station.subject.node) {
        // In the window, the one legend holds for all views.
        (Look::Module(_), Some(node))
            if !stage.is_figure && matches!(*stage.picture.shading, Shading::Classes { .. }) =>
        {
            stage.colour(node)
        }
        (Look::Module(Some(hue)), _) => stage.theme.hue(Some(*hue)),
        (Look::Function, Some(node)) => mix(stage.fill(node), stage.theme.text, 0.08),
        _ => stage.theme.crowd,
    }
}

/// The value stands under the name where there is room, and otherwise after it.
fn add_labels(stage: &Stage<'_>, station: &Station, area: Rect, scene: &mut Scene) {
    let (value, is_tall) = (stage.picture.sizes.format(station.value), area.height() > 2.6 * TYPE_SIZE);
    let value_width = text_width(&value, TYPE_SIZE) + PADDING;
    let has_value = is_tall || area.width() > value_width + 50.0;
    let room = area.width() - if has_value && !is_tall { value_width } else { 0.0 };
    let name = match (&station.look, station.subject.node) {
        (Look::Function, Some(node)) => stage.labels.fit(node, TYPE_SIZE, room).map(|(name, _)| name),
        _ => cut_to_fit(&printable(stage.picture.measure.choice.renamed(&station.subject.title)), TYPE_SIZE, room),
    };
    let Some(name) = name else { return };
    let anchor = area.left_center() - vec2(0.0, if is_tall { 7.0 } else { 0.0 });
    let after = if is_tall { vec2(0.0, 14.0) } else { vec2(text_width(&name, TYPE_SIZE) + PADDING, 0.0) };
    scene.labels.push(Label::new(name, TYPE_SIZE, stage.theme.text, anchor, Align::Min));
    scene.labels.extend(has_value.then(|| {
        Label::new(value, TYPE_SIZE, mix(stage.theme.weak_text, stage.theme.text, 0.3), anchor + after, Align::Min)
    }));
}
