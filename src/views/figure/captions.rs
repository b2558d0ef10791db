//! The words around the panels: what all of them show goes on top, and what sets one apart goes over that one.

use emath::{Align, pos2, vec2};
use hashbrown::HashSet;

use super::panel::Drawn;
use super::plates::Plate;
use super::{Paper, stacked};
use crate::query::compare::Side as Runs;
use crate::query::recipe::Recipe;
use crate::text::{clipped, listed};
use crate::views::legend::{self, Legend};
use crate::views::prose::Prose;
use crate::views::{LEAST_TYPE, Label, Scene, Target, Theme, View, text_width};

const TITLE_SIZE: f32 = 14.0;
const PANEL_SIZE: f32 = 11.0;
/// Names can be of any length, and a heading cannot.
const MOST_CHARACTERS: usize = 400;

pub struct Captions {
    theme: &'static Theme,
    title: String,
    shared: Vec<String>,
    /// Each panel's title and facts.
    panels: Vec<(String, Vec<String>)>,
}

pub fn letter(position: usize) -> char {
    char::from(b'a' + position as u8)
}

impl Captions {
    pub fn new(plates: &[Plate], recipe: &Recipe, paper: &Paper) -> Self {
        let (subjects, facts): (Vec<String>, Vec<Vec<String>>) =
            plates.iter().map(|it| (subject(it), facts(it))).unzip();
        let has_one_subject = subjects.iter().all(|subject| *subject == subjects[0]);
        let mut shared: Vec<String> =
            facts[0].iter().filter(|fact| facts.iter().all(|others| others.contains(fact))).cloned().collect();
        let of_panel = |((plate, subject), facts): ((&Plate, &String), &Vec<String>)| {
            let natural = if has_one_subject { plate.view.title() } else { subject };
            let own = facts.iter().filter(|fact| !shared.contains(fact)).cloned().collect();
            (plate.title.clone().unwrap_or(natural.into()), own)
        };
        let panels = plates.iter().zip(&subjects).zip(&facts).map(of_panel).collect();
        let subject = subjects.into_iter().next().filter(|_| has_one_subject);
        // In a paper the caption is the title.
        let title = recipe.title.clone().or(plates[0].title.clone().filter(|_| plates.len() == 1));
        let title = match title {
            None if !paper.is_print() => subject.unwrap_or_default(),
            title => {
                shared.splice(..0, subject);
                title.unwrap_or_default()
            }
        };
        let shared = recipe.subtitle.clone().map_or(shared, |subtitle| vec![subtitle]);
        Self { theme: paper.theme, title, shared, panels }
    }

    pub fn description(&self) -> String {
        let parts = [&self.title].into_iter().chain(&self.shared).filter(|part| !part.is_empty());
        parts.map(|part| clipped(part, MOST_CHARACTERS)).collect::<Vec<_>>().join(" · ")
    }

    pub fn heading(&self, width: f32) -> Scene {
        let (mut title, mut rest) = (Prose::of_size(width, TITLE_SIZE), Prose::of_size(width, LEAST_TYPE));
        title.write(&clipped(&self.title, MOST_CHARACTERS), self.theme.text, true);
        self.write_facts(&mut rest, &self.shared);
        stacked(width, [title.finish(), rest.finish()])
    }

    pub fn of_panel(&self, position: usize, width: f32) -> Scene {
        let ((title, facts), mut prose) = (&self.panels[position], Prose::of_size(width, PANEL_SIZE));
        if self.panels.len() > 1 {
            prose.write(&format!("({}) {}", letter(position), clipped(title, MOST_CHARACTERS)), self.theme.text, true);
            self.write_facts(&mut prose, facts);
        }
        prose.finish()
    }

    fn write_facts(&self, prose: &mut Prose, facts: &[String]) {
        for (position, fact) in facts.iter().enumerate() {
            let mark = if position + 1 < facts.len() { " ·" } else { "" };
            let text = format!("{}{mark}", clipped(fact, MOST_CHARACTERS));
            prose.write_phrase(if position == 0 { 7.0 } else { 3.0 }, &text, self.theme.weak_text, false);
        }
    }
}

/// The runs that a panel is of, and where in them it starts.
fn subject(plate: &Plate) -> String {
    let (picture, choice) = (&plate.picture, &plate.state.data);
    let of_side = |side: &Runs| {
        Runs { runs: side.runs.iter().map(|run| choice.renamed(run).into()).collect(), ..side.clone() }.describe()
    };
    let runs = match (&choice.comparison, &plate.side) {
        (Some(both), Some((side, _))) => {
            format!("{}: {}", side.label(), of_side([&both.before, &both.after][*side as usize]))
        }
        (Some(both), None) => format!("{} → {}", of_side(&both.before), of_side(&both.after)),
        (None, _) => listed(picture.measure.series.runs().map(|run| choice.renamed(&run.about.name)), 3),
    };
    if plate.zoom == picture.tree().top() {
        return runs;
    }
    format!("{runs} › {}", clipped(picture.tree().label(plate.zoom), 80))
}

/// What its numbers are.
fn facts(plate: &Plate) -> Vec<String> {
    let measure = &plate.picture.measure;
    let heading = match plate.view {
        // They have their own reductions, and say so.
        View::Scaling | View::Matrix => None,
        View::Ranks | View::HeatMap | View::Clusters => measure.choice.timing(),
        _ => Some(plate.picture.heading()),
    };
    heading.into_iter().chain(measure.choice.filters()).chain(measure.series.notes.iter().cloned()).collect()
}

/// Each key stands once, and names its panels if another key is like it.
pub fn legend(plates: &[Plate], panels: &[Drawn], paper: &Paper, width: f32) -> Scene {
    let nodes = |(plate, panel): (&Plate, &Drawn)| {
        let (stage, targets) = (plate.stage(paper), panel.scene.marks.iter().flat_map(|mark| &mark.target));
        let fills = panel.scene.marks.iter().map(|mark| mark.fill);
        targets
            .filter_map(Target::node)
            .filter(|&node| stage.fill(node) != paper.theme.found)
            .map(|node| stage.colour(node))
            .chain(fills)
            .collect::<HashSet<_>>()
    };
    let used: HashSet<_> = plates.iter().zip(panels).flat_map(nodes).collect();
    let colours = |position: usize, width: f32| {
        let plate = &plates[position];
        if let Some(crate::views::Study::Matrix(matrix)) = &plate.study {
            return Some(crate::views::matrix::key(&plate.stage(paper), matrix, width));
        }
        let has_own_colours = match plate.view {
            View::Polymetric => plate.picture.box_colour.is_some(),
            View::Timeline => plate.picture.shading.colouring() == crate::query::Colouring::Change,
            view => [View::Flow, View::Ranks, View::HeatMap, View::Clusters, View::Scaling].contains(&view),
        };
        (!has_own_colours).then(|| legend::layout(&plate.stage(paper), width, &|colour| used.contains(&colour)))
    };
    let boxes = |position: usize, width: f32| {
        panels[position].diagram.as_ref().map(|diagram| diagram.key(&plates[position].stage(paper), width))
    };
    let mut keys = distinct_keys(plates.len(), paper, width, colours);
    keys.extend(distinct_keys(plates.len(), paper, width, boxes));
    let mut remarks: Vec<&(&str, String)> = Vec::new();
    for remark in panels.iter().flat_map(|panel| &panel.remarks) {
        remarks.extend(Some(remark).filter(|remark| !remarks.contains(remark)));
    }
    let mut rest = Legend::new(paper.theme, width);
    remarks.iter().for_each(|(title, text)| rest.add_note(title, text));
    let targets = panels.iter().flat_map(|panel| &panel.scene.hits).map(|hit| &hit.target);
    let badges =
        Vec::from_iter(targets.filter_map(|it| if let Target::Badge(badge) = it { Some(&**badge) } else { None }));
    let findings =
        plates.iter().find_map(|plate| Some(plate.overlay.as_ref()?.key(&plate.stage(paper), width, &badges)));
    stacked(width, keys.into_iter().chain((!remarks.is_empty()).then(|| rest.finish())).chain(findings))
}

fn distinct_keys(count: usize, paper: &Paper, width: f32, key: impl Fn(usize, f32) -> Option<Scene>) -> Vec<Scene> {
    let words = |scene: Scene| scene.labels.into_iter().map(|label| label.text).collect::<Vec<_>>();
    let mut all: Vec<(usize, Vec<String>)> = (0..count).filter_map(|at| Some((at, words(key(at, 1e5)?)))).collect();
    // A key that says all that another does stands for both.
    all.sort_by_key(|(_, words)| std::cmp::Reverse(words.len()));
    let mut groups: Vec<(Vec<usize>, Vec<String>)> = Vec::new();
    for (position, words) in all {
        match groups.iter_mut().find(|(_, known)| words.iter().all(|word| known.contains(word))) {
            Some((members, _)) => members.push(position),
            None => groups.push((vec![position], words)),
        }
    }
    groups.sort_by_key(|(members, _)| members.iter().copied().min());
    let letters = |members: &[usize]| {
        let mut letters: Vec<String> = members.iter().map(|&position| letter(position).into()).collect();
        letters.sort();
        if groups.len() > 1 { format!("({})", listed(letters, 4)) } else { String::new() }
    };
    let widest = groups.iter().map(|(members, _)| text_width(&letters(members), PANEL_SIZE)).fold(0.0, f32::max);
    let indent = if widest > 0.0 { (widest + 8.0).round() } else { 0.0 };
    let labelled = |(members, _): &(Vec<usize>, _)| {
        let key = key(members[0], width - indent)?;
        let mut scene = Scene::new(vec2(width, key.size.y));
        scene.labels.push(Label::new(letters(members), PANEL_SIZE, paper.theme.text, pos2(0.0, 9.0), Align::Min));
        scene.append(key, vec2(indent, 0.0));
        Some(scene)
    };
    groups.iter().filter_map(labelled).collect()
}
