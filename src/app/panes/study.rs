//! The views that are laid out whole: the treemap, the flows, and those of the ranks.

use eframe::egui::{ComboBox, Pos2, Rect, Stroke, StrokeKind, Ui};

use super::canvas::Canvas;
use super::series_controls::SeriesControls;
use super::{Drawn, Pane, TOP_DOWN, walk_tree};
use crate::app::commands::{Arrow, Command};
use crate::app::lookup::{Lookup, or_explain};
use crate::app::session::{Session, Shown};
use crate::app::widgets::segmented;
use crate::model::RankSet;
use crate::query::formula::metric_names;
use crate::query::timeline::Exchange;
use crate::query::{Colouring, RankMode};
use crate::text::{clipped, printable};
use crate::views::{Outline, Question, Scene, Study, Target, View, treemap};

pub struct StudyPane {
    view: View,
    name: String,
    study: Lookup<Question, Study>,
    /// Where the drag began.
    brush: Option<Pos2>,
    series: SeriesControls,
}

impl StudyPane {
    pub fn new(view: View) -> Self {
        Self {
            view,
            name: format!("{} canvas", view.title()),
            study: Lookup::default(),
            brush: None,
            series: SeriesControls::default(),
        }
    }

    fn is_of_ranks(&self) -> bool {
        matches!(self.view, View::Ranks | View::HeatMap | View::Clusters | View::Matrix)
    }

    /// A drag chooses the ranks of all that it touches.
    fn answer_brush(&mut self, ui: &Ui, canvas: &Canvas, scene: &Scene, session: &mut Session) {
        let response = &canvas.response;
        if response.drag_started() {
            self.brush = ui.input(|input| input.pointer.press_origin());
        }
        let Some((start, end)) = self.brush.zip(ui.input(|input| input.pointer.latest_pos())) else { return };
        let (area, accent) = (Rect::from_two_pos(start, end), crate::app::style::theme(ui).accent);
        if response.dragged() {
            let painter = ui.painter_at(canvas.rect);
            painter.rect(area, 0.0, accent.gamma_multiply(0.15), Stroke::new(1.0, accent), StrokeKind::Inside);
        } else if self.brush.take().is_some() && response.drag_stopped() {
            let ranks = brushed(scene, area.translate(-canvas.origin()));
            if ranks.count() > 0 {
                session.brush(ranks, ui.input(|input| input.modifiers.any()));
            }
        }
    }
}

fn brushed(scene: &Scene, area: Rect) -> RankSet {
    let touched = scene.hits.iter().filter_map(|hit| match (hit.outline, &hit.target) {
        (Outline::Box(rect), Target::Subject(subject)) if rect.intersects(area) => subject.ranks.as_ref(),
        _ => None,
    });
    RankSet::union(touched)
}

impl Pane for StudyPane {
    fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) -> Option<Drawn> {
        let stage = session.stage(shown, ui);
        let question = Question::of(self.view, session.zoom(), session.selection(), &session.state);
        let study = match question {
            Some(question) => {
                let answer = self.study.get(ui, session, shown, question, Question::answer);
                Some(or_explain(ui, answer)?)
            }
            None => None,
        };
        let rect = ui.max_rect().shrink(if study.is_some() { 6.0 } else { 2.0 });
        let mut canvas = Canvas::new(ui, rect, &self.name);
        let size = canvas.rect.size();
        let scene = study.map_or_else(|| treemap::layout(&stage, size), |study| study.layout(&stage, size));
        canvas.is_of_ranks = self.is_of_ranks();
        let drawn = canvas.show(ui, scene, &stage, session);
        if canvas.is_of_ranks {
            self.answer_brush(ui, &canvas, &drawn.0, session);
        }
        Some(drawn)
    }

    fn controls(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) {
        if self.view == View::Scaling {
            return self.series.show(ui, session, shown);
        }
        if self.view == View::Ranks {
            return chart_controls(ui, session);
        }
        if self.view == View::Matrix {
            let chosen = match self.study.last() {
                Some(Study::Matrix(matrix)) => matrix.exchange,
                _ => Exchange::default(),
            };
            let wanted = &mut session.state.timeline.matrix;
            let shown = wanted.unwrap_or(chosen);
            let list = ComboBox::from_id_salt("exchange").width(60.0).selected_text(shown.label()).show_ui(ui, |ui| {
                Exchange::ALL.iter().filter(|&&it| ui.selectable_label(it == shown, it.label()).clicked()).last()
            });
            list.response.accessible_name("What passes between ranks");
            *wanted = list.inner.flatten().copied().or(*wanted);
            return;
        }
        if self.is_of_ranks() && session.state.data.ranks.is_some() {
            Command::AllRanks.attach(ui.button("All ranks"), session);
            Command::Colour(Colouring::Rest).attach(ui.button("Against the rest"), session);
        } else if self.is_of_ranks() {
            ui.weak(if session.state.data.over == crate::query::Over::Threads {
                "Only whole ranks can be chosen"
            } else if self.view == View::Clusters {
                "Click a group to show it alone"
            } else {
                "Drag to choose ranks"
            });
        }
    }

    fn walk(&mut self, arrow: Arrow, session: &mut Session) {
        walk_tree(arrow, TOP_DOWN, session);
    }
}

fn chart_controls(ui: &mut Ui, session: &mut Session) {
    let mut settings = session.state.rank_chart.clone();
    let own = segmented(ui, &[false, true], settings.shows_self, |own| if own { "Self" } else { "Total" });
    settings.shows_self = own.unwrap_or(settings.shows_self);
    if ui.available_width() > 860.0 {
        settings.mode = segmented(ui, RankMode::ALL, settings.mode, RankMode::label).unwrap_or(settings.mode);
    } else {
        let list = ComboBox::from_id_salt("chart").selected_text(settings.mode.label()).show_ui(ui, |ui| {
            RankMode::ALL.iter().for_each(|&mode| drop(ui.selectable_value(&mut settings.mode, mode, mode.label())));
        });
        list.response.accessible_name("Kind of chart");
    }
    if settings.mode == RankMode::Scatter {
        let chosen =
            settings.against.as_ref().map_or("Second metric".into(), |name| format!("against {}", clipped(name, 14)));
        let list =
            ComboBox::from_id_salt("against").height(420.0).selected_text(printable(&chosen)).show_ui(ui, |ui| {
                for name in metric_names(session.runs(), &session.state.data.derived) {
                    ui.selectable_value(&mut settings.against, Some(name.clone()), printable(&name));
                }
            });
        list.response.accessible_name("Second metric");
    }
    session.state.rank_chart = settings;
}
