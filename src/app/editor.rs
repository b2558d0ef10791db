//! The field in which a pattern, a condition or a formula is typed.

use eframe::egui::text::{CCursor, CCursorRange, LayoutJob};
use eframe::egui::{Button, FontId, Id, Key, Label, Modifiers, RichText, Stroke, TextBuffer, TextEdit, TextFormat, Ui};

use super::session::{Session, Trial};
use super::style::{self, BODY, SMALL};
use super::widgets::was_entered;
use crate::query::formula::{Completion, Formula, complete};
use crate::query::{DataChoice, Derivation, Fault, Transform, Window, other_ranks};
use crate::text::{clipped, parse_percent, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Focus,
    Hide,
    Drop,
    Collapse,
    CollapseLibrary,
    Only,
    Prune,
    PruneDepth,
    Where,
    Path,
    Metric,
    Ranks,
    Time,
}

impl Form {
    /// What stands before the field, and an example.
    fn prompts(self) -> (&'static str, &'static str) {
        match self {
            Self::Focus => ("Focus on", "^solve"),
            Self::Hide => ("Hide", "^std::|^__"),
            Self::Drop => ("Drop stacks through", "MPI_Init|MPI_Finalize"),
            Self::Collapse => ("Collapse", "^MPI_"),
            Self::CollapseLibrary => ("Collapse library", "libmpi|libfabric"),
            Self::Only => ("Only", "my_solver|src/"),
            Self::Prune => ("Prune under", "1%"),
            Self::PruneDepth => ("Prune below depth", "6"),
            Self::Where => ("Where", "time > 1% and imbalance > 1.5"),
            Self::Path => ("Path", "solve > * > MPI_.*"),
            Self::Metric => ("Metric", "ipc = PAPI_TOT_INS / PAPI_TOT_CYC"),
            Self::Ranks => ("Only ranks", "0-3,8"),
            Self::Time => ("Only the time", "300ms..1.5s"),
        }
    }

    fn transform(self, text: &str) -> Result<Transform, Fault> {
        let (own, fault) = (text.to_owned(), |message: &str| Fault::new(0..text.len(), message));
        Ok(match self {
            Self::Focus => Transform::Focus(own),
            Self::Hide => Transform::Hide(own),
            Self::Drop => Transform::Drop(own),
            Self::Collapse => Transform::Collapse(own),
            Self::CollapseLibrary => Transform::CollapseLibrary(own),
            Self::Only => Transform::OnlyMine(Some(own)),
            Self::Prune => Transform::Prune(parse_percent(text).map_err(fault)?),
            Self::PruneDepth => Transform::prune_at_depth(text.trim()).map_err(fault)?,
            Self::Path => Transform::Path(own),
            Self::Where | Self::Metric | Self::Ranks | Self::Time => Transform::Where(own),
        })
    }
}

pub struct Editor {
    form: Form,
    text: String,
    /// Of what it edits, among the transforms or the derived metrics. `None` adds one.
    position: Option<usize>,
    fault: Option<Fault>,
    /// Where the cursor is to go, in bytes.
    wanted_cursor: Option<usize>,
    completions: Vec<Completion>,
}

impl Editor {
    pub fn new(form: Form) -> Self {
        Self::with_text(form, if form == Form::Prune { "1%".into() } else { String::new() }, None)
    }

    fn with_text(form: Form, text: String, position: Option<usize>) -> Self {
        Self { form, wanted_cursor: Some(text.len()), text, position, fault: None, completions: Vec::new() }
    }

    /// `None` for one that has no text.
    pub fn of_transform(transform: &Transform, position: usize) -> Option<Self> {
        let (form, text) = match transform.clone() {
            Transform::Focus(text) => (Form::Focus, text),
            Transform::Hide(text) => (Form::Hide, text),
            Transform::Drop(text) => (Form::Drop, text),
            Transform::Collapse(text) => (Form::Collapse, text),
            Transform::CollapseLibrary(text) => (Form::CollapseLibrary, text),
            Transform::OnlyMine(text) => (Form::Only, text.unwrap_or_default()),
            Transform::Prune(share) => (Form::Prune, format!("{}%", (share * 100.0) as f32)),
            Transform::PruneDepth(depth) => (Form::PruneDepth, depth.to_string()),
            Transform::Where(text) => (Form::Where, text),
            Transform::Path(text) => (Form::Path, text),
            _ => return None,
        };
        Some(Self::with_text(form, text, Some(position)))
    }

    pub fn of_derivation(derivation: &Derivation, position: usize) -> Self {
        Self::with_text(Form::Metric, format!("{} = {}", derivation.name, derivation.formula), Some(position))
    }

    /// Tells whether it stays open.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) -> bool {
        match session.take_trial() {
            Some(Trial::Passed) => return false,
            Some(Trial::Failed(cause)) => self.refuse(Fault::new(0..0, cause)),
            _ => {}
        }
        let (theme, (title, example), id) = (style::theme(ui), self.form.prompts(), Id::unique("editor"));
        let has_focus = ui.memory(|memory| memory.has_focus(id));
        if has_focus
            && !self.completions.is_empty()
            && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Tab))
        {
            self.complete(0);
        }
        let mut is_open = !ui.input(|input| input.key_pressed(Key::Escape));
        ui.horizontal(|ui| {
            ui.label(title);
            let span = self.fault.as_ref().map_or(0..0, |fault| fault.span.clone());
            let mut layouter = |ui: &Ui, text: &dyn TextBuffer, _: f32| {
                ui.fonts_mut(|fonts| fonts.layout_job(underlined(text.as_str(), span.clone(), theme)))
            };
            let mut output = TextEdit::singleline(&mut self.text)
                .id(id)
                .hint_text(example)
                .lock_focus(!self.completions.is_empty())
                .layouter(&mut layouter)
                .desired_width((ui.available_width() * 0.45).min(460.0))
                .show(ui);
            let response = output.response.response.clone().accessible_name(title);
            let mut cursor = output.cursor_range.map(|range| usize::from(range.primary.index));
            if let Some(byte) = self.wanted_cursor.take() {
                let at = self.text[..byte].chars().count();
                output.state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(at))));
                output.state.store(ui.ctx(), id);
                response.request_focus();
                cursor = Some(at);
            }
            if response.changed() {
                self.fault = None;
            }
            if let Some(cursor) = cursor {
                self.suggest(self.text.char_indices().nth(cursor).map_or(self.text.len(), |(byte, _)| byte), session);
            }
            let is_entered = was_entered(&response);
            if ui.button("Apply").clicked() || is_entered {
                match self.applied(session) {
                    Ok(data) => session.try_data(data),
                    Err(fault) => self.refuse(fault),
                }
                ui.ctx().request_repaint();
            }
            is_open &= !ui.button("Cancel").clicked();
        });
        if let Some(fault) = &self.fault {
            ui.add(Label::new(RichText::new(printable(&clipped(&fault.message, 400))).color(theme.error)).wrap());
        }
        if matches!(self.form, Form::Where | Form::Metric) {
            self.show_completions(ui);
        }
        is_open
    }

    fn refuse(&mut self, fault: Fault) {
        self.wanted_cursor = Some(if fault.span.is_empty() { self.text.len() } else { fault.span.end });
        self.fault = Some(fault);
    }

    /// Where the formula starts. A text with no name before it is all formula.
    fn formula_start(&self) -> usize {
        self.text.find('=').filter(|_| self.form == Form::Metric).map_or(0, |at| at + 1)
    }

    fn earlier<'a>(&self, session: &'a Session) -> &'a [Derivation] {
        let all = &session.state.data.derived;
        self.position.filter(|_| self.form == Form::Metric).and_then(|position| all.get(..position)).unwrap_or(all)
    }

    fn suggest(&mut self, cursor: usize, session: &Session) {
        let (start, is_condition) = (self.formula_start(), self.form == Form::Where);
        self.completions.clear();
        if (is_condition || self.form == Form::Metric) && cursor >= start {
            self.completions = complete(&self.text[..cursor], session.runs(), self.earlier(session), is_condition);
        }
    }

    fn complete(&mut self, which: usize) {
        let Completion { span, text } = self.completions.swap_remove(which);
        self.text.replace_range(span.clone(), &text);
        (self.wanted_cursor, self.fault) = (Some(span.start + text.len()), None);
        self.completions.clear();
    }

    fn show_completions(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.label(
                RichText::new(if self.completions.is_empty() { "Enter applies" } else { "Tab completes" })
                    .size(SMALL)
                    .weak(),
            );
            let mut picked = None;
            for (which, Completion { text, .. }) in self.completions.iter().enumerate() {
                if crate::views::text_width(text, SMALL) + 24.0 > ui.available_width() {
                    break;
                }
                let button = Button::selectable(which == 0, RichText::new(printable(text)).size(SMALL));
                picked = picked.or(ui.add(button).clicked().then_some(which));
            }
            picked.into_iter().for_each(|which| self.complete(which));
        });
    }

    /// The choice of data as the text would make it.
    fn applied(&self, session: &Session) -> Result<DataChoice, Fault> {
        fn put<T>(list: &mut Vec<T>, position: Option<usize>, item: T) {
            match position.and_then(|position| list.get_mut(position)) {
                Some(known) => *known = item,
                None => list.push(item),
            }
        }
        let mut data = session.state.data.clone();
        let fault = |message: &str| Fault::new(0..self.text.len(), message);
        if self.form == Form::Ranks {
            let ranks = self.text.parse().map_err(|message: String| fault(&message))?;
            data.ranks = Some(ranks).filter(|ranks| other_ranks(session.chosen_runs(), ranks).is_some());
            return Ok(data);
        } else if self.form == Form::Time {
            data.window = Some(Window::between(&self.text).map_err(fault)?);
            return Ok(data);
        } else if self.form == Form::Metric {
            let start = self.formula_start();
            let shifted = |fault: Fault| Fault::new(start + fault.span.start..start + fault.span.end, fault.message);
            Formula::of_metric(&self.text[start..], session.runs(), self.earlier(session)).map_err(shifted)?;
            let formula = self.text[start..].trim().to_owned();
            let derivation = self.text.parse().unwrap_or(Derivation { name: formula.clone(), formula });
            data.metric = Some(derivation.name.clone());
            put(&mut data.derived, self.position, derivation);
            return Ok(data);
        }
        let transform = self.form.transform(&self.text)?;
        transform.check(session.runs(), &data.derived)?;
        if self.position.is_none() && session.picture().is_some_and(|picture| transform.finds_nothing(picture.tree())) {
            return Err(Fault::new(0..0, "no frame on show matches"));
        }
        put(&mut data.transforms, self.position, transform);
        Ok(data)
    }
}

fn underlined(text: &str, span: std::ops::Range<usize>, theme: &crate::views::Theme) -> LayoutJob {
    let (mut job, plain) = (LayoutJob::default(), TextFormat::simple(FontId::proportional(BODY), theme.text));
    let span = if text.get(span.clone()).is_some() { span } else { 0..0 };
    let marked = TextFormat { color: theme.error, underline: Stroke::new(1.5, theme.error), ..plain.clone() };
    job.append(&text[..span.start], 0.0, plain.clone());
    job.append(&text[span.clone()], 0.0, marked);
    job.append(&text[span.end..], 0.0, plain);
    job
}
