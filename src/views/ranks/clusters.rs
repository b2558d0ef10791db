//! A row for each cluster of ranks: who they are, where their cost lies, and what sets them apart.

use emath::{Align, Rect, Vec2, pos2, vec2};

use super::faded_unless;
use crate::query::function_of;
use crate::query::ranks::{Cluster, Clusters};
use crate::views::axes::{TITLE_HEIGHT, add_title};
use crate::views::legend::Legend;
use crate::views::{Label, Outline, Scene, Stage, Target, cut_to_fit, text_width};

pub const ROW: f32 = 40.0;
const TYPE_SIZE: f32 = 11.0;

pub fn layout(stage: &Stage<'_>, clusters: &Clusters, size: Vec2) -> Scene {
    let (theme, mut scene) = (stage.theme, Scene::new(size));
    let (tree, mut legend) = (stage.picture.tree(), Legend::new(theme, size.x));
    for (&node, hue) in clusters.parts.iter().zip(0..) {
        let has_namesake = clusters.parts.iter().any(|&other| other != node && tree.label(other) == tree.label(node));
        let caller = tree
            .parent(node)
            .filter(|_| has_namesake && function_of(tree, node) == node)
            .map(|caller| format!("in {}", name(stage, function_of(tree, caller))));
        legend.add_swatch(theme.hue(Some(hue)), &name(stage, node), &caller.unwrap_or_default());
    }
    legend.add_swatch(theme.neutral, "other", "");
    let legend = legend.finish();
    let room = size.y - TITLE_HEIGHT - legend.size.y - 6.0;
    let row = (room / clusters.all.len() as f32).floor().clamp(17.0, ROW);
    let shown = &clusters.all[..clusters.all.len().min(((room / row) as usize).max(1))];
    let hidden = Some(clusters.all.len() - shown.len())
        .filter(|&hidden| hidden > 0)
        .map(|hidden| format!("; {hidden} do not fit here"));
    add_title(&mut scene, stage, &(clusters.title.clone() + &hidden.unwrap_or_default()));

    let (left, longest) = ((size.x * 0.28).clamp(150.0, 250.0).min(size.x * 0.45), clusters.longest);
    for (cluster, number) in shown.iter().zip(0u8..) {
        let area = Rect::from_min_size(pos2(0.0, TITLE_HEIGHT + row * f32::from(number)), vec2(size.x, row - 2.0));
        scene.add(Outline::Box(area), theme.canvas, Target::Subject(cluster.subject.clone()), Outline::Box(area));
        let (first, has_two_lines) = (area.top() + 9.0, row >= 31.0);
        let mut write = |text: &str, colour, x: f32, y: f32, room: f32| {
            let colour = if cluster.is_chosen { colour } else { theme.weak_text };
            scene.labels.extend(
                cut_to_fit(text, TYPE_SIZE, room)
                    .map(|text| Label::new(text, TYPE_SIZE, colour, pos2(x, y), Align::Min)),
            );
        };
        let title =
            format!("{}  {}{}", number + 1, if cluster.is_outlier { "outlier: " } else { "" }, cluster.subject.title);
        write(&title, if cluster.is_outlier { theme.warning } else { theme.text }, 4.0, first, left - 12.0);
        if has_two_lines {
            write(&cluster.subject.numbers, theme.weak_text, 17.0, first + 16.0, left - 25.0);
            write(
                &differences(stage, clusters, cluster, size.x - left),
                theme.weak_text,
                left,
                first + 16.0,
                size.x - left,
            );
        }
        let (x, mut sum) = (|value: f64| stage.snap(left + (size.x - left - 4.0) * (value / longest) as f32), 0.0);
        let rest = cluster.total - cluster.parts.iter().sum::<f64>();
        for (value, hue) in
            cluster.parts.iter().copied().zip((0..).map(Some)).chain([(rest, None)]).filter(|(value, _)| *value > 0.0)
        {
            let part = Rect::from_x_y_ranges(x(sum)..=x(sum + value), first - 7.0..=first + 7.0);
            scene.fill(Outline::Box(part), faded_unless(cluster.is_chosen, theme.hue(hue), stage));
            sum += value;
        }
    }
    let top = TITLE_HEIGHT + row * shown.len() as f32 + 4.0;
    if stage.is_figure {
        scene.size.y = top + legend.size.y;
    }
    scene.append(legend, vec2(4.0, top));
    scene
}

fn name(stage: &Stage<'_>, node: crate::model::NodeId) -> String {
    stage.labels.fit_with_function(node, TYPE_SIZE, 170.0).unwrap_or_default().0
}

/// As many as fit.
fn differences(stage: &Stage<'_>, clusters: &Clusters, cluster: &Cluster, room: f32) -> String {
    let words = |&(node, difference): &(_, f64)| {
        let name = name(stage, node);
        format!("{}{} in {name}", if difference > 0.0 { "+" } else { "−" }, clusters.unit.format(difference.abs()))
    };
    let all: Vec<String> = cluster.differences.iter().map(words).collect();
    let forms = (1..=all.len()).rev().map(|count| format!("against the rest: {}", all[..count].join(",  ")));
    let mut forms = forms.chain(all.first().map(|first| format!("{first} vs. rest")));
    forms.find(|form| text_width(form, TYPE_SIZE) <= room).or(all.first().cloned()).unwrap_or_default()
}
