//! The sheets that lie over the window, and the choosing of files.

use std::path::PathBuf;
use std::time::Duration;

use eframe::egui::{Context, Grid, Id, Modal, RichText, TextEdit, Ui};
use rfd::{AsyncFileDialog, FileHandle};

use super::annotating::{Annotation, AnnotationSheet};
use super::commands::TABLE;
use super::export::ExportSheet;
use super::palette::Palette;
use super::panes::PaneKind;
use super::saving::{Product, SaveSheet};
use super::session::{Placing, Session};
use super::style;
use super::task::Task;
use super::widgets::{remark, was_entered};

/// With no file chooser installed, `rfd` answers at once as if the user had cancelled.
const TOO_QUICK_TO_CANCEL: Duration = Duration::from_millis(400);

const MOUSE: &[(&str, &str)] = &[
    ("Select", "Click"),
    ("Zoom to a node, or out from the zoom root", "Double-click"),
    ("The node's menu", "Right-click"),
    ("Choose ranks; with Shift, more of them", "Click or drag in a view of ranks"),
    ("Pan", "Wheel, Shift+wheel, drag"),
    ("Magnify", "Ctrl+wheel, pinch"),
    ("Change the height of rows", "Ctrl+Shift+wheel"),
    ("Walk the tree, in the view last used", "Arrow keys"),
    ("Copy the name", "Ctrl+C"),
];

enum Sheet {
    Path { remark: Option<&'static str> },
    Save(SaveSheet),
    Export(Box<ExportSheet>),
    Annotation(AnnotationSheet),
    Keys,
    Palette(Palette),
    Note(String),
}

#[derive(Default)]
pub struct Dialogs {
    sheet: Option<Sheet>,
    is_new: bool,
    typed_path: String,
    picking: Option<(Task<Vec<PathBuf>>, Placing)>,
    exporting: Option<Task<String>>,
}

impl Dialogs {
    pub fn is_open(&self) -> bool {
        self.sheet.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.exporting.is_some() || matches!(&self.sheet, Some(Sheet::Export(sheet)) if sheet.is_busy())
    }

    pub fn pick_files(&mut self, context: &Context, placing: Placing) {
        self.pick(context, placing, AsyncFileDialog::new().set_title("Open profiles").pick_files());
    }

    pub fn pick_folders(&mut self, context: &Context, placing: Placing) {
        self.pick(context, placing, AsyncFileDialog::new().set_title("Open folders of profiles").pick_folders());
    }

    fn pick(
        &mut self,
        context: &Context,
        placing: Placing,
        dialog: impl Future<Output = Option<Vec<FileHandle>>> + Send + 'static,
    ) {
        let wait = move |_: &_| Ok(pollster::block_on(dialog).into_iter().flatten().map(PathBuf::from).collect());
        self.picking = Some((Task::spawn(context, wait), placing));
    }

    fn open(&mut self, sheet: Sheet) {
        (self.sheet, self.is_new) = (Some(sheet), true);
    }

    pub fn ask_for_path(&mut self) {
        self.open(Sheet::Path { remark: None });
    }

    pub fn ask_for_export(&mut self, session: &mut Session, kind: PaneKind) {
        if session.picture().is_some() {
            self.open(Sheet::Export(ExportSheet::new(session, kind).into()));
        }
    }

    pub fn ask_for_annotation(&mut self, session: &mut Session, kind: Annotation) {
        match AnnotationSheet::new(kind, session) {
            Some(sheet) => self.open(Sheet::Annotation(sheet)),
            None => session.notice = Some("Select a node first".into()),
        }
    }

    pub fn ask_to_save(&mut self, session: &Session, product: Product) {
        if !session.runs().is_empty() {
            self.open(Sheet::Save(SaveSheet::new(product, session)));
        }
    }

    pub fn ask_for_note(&mut self, session: &Session) {
        if !session.runs().is_empty() {
            self.open(Sheet::Note(String::new()));
        }
    }

    pub fn open_palette(&mut self) {
        self.open(Sheet::Palette(Palette::default()));
    }

    pub fn stop_saving(&mut self) {
        self.exporting = None;
    }

    pub fn list_keys(&mut self) {
        self.open(Sheet::Keys);
    }

    /// Gives the path when Enter is pressed in it.
    pub fn path_field(&mut self, ui: &mut Ui, hint: &'static str) -> Option<PathBuf> {
        let field = TextEdit::singleline(&mut self.typed_path).hint_text(hint).desired_width(f32::INFINITY).margin(7.0);
        let theme = style::theme(ui);
        let frame =
            eframe::egui::Frame::new().fill(theme.canvas).stroke((1.0, theme.border)).corner_radius(4).inner_margin(7);
        let response = ui.add(field.frame(frame)).accessible_name("Path");
        // The welcome page has such a field too, under the sheet.
        if ui.layer_id().order == eframe::egui::Order::Foreground && std::mem::take(&mut self.is_new) {
            response.request_focus();
        }
        was_entered(&response).then(|| path_of(&self.typed_path)).flatten()
    }

    pub fn show(&mut self, ui: &Ui, session: &mut Session) {
        self.receive(session);
        session.saving = self.exporting.as_ref().map(|task| task.activity("Saving"));
        let Some(mut sheet) = self.sheet.take() else { return };
        let frame = eframe::egui::Frame::popup(ui.style()).inner_margin(18).corner_radius(8);
        let modal = Modal::new(Id::unique("sheet")).frame(frame).show(ui.ctx(), |ui| {
            ui.spacing_mut().item_spacing.y = 8.0;
            match &mut sheet {
                Sheet::Path { remark } => self.path_sheet(ui, session, *remark),
                Sheet::Save(sheet) => self.exporting = sheet.show(ui, session).or(self.exporting.take()),
                Sheet::Export(sheet) => self.exporting = sheet.show(ui, session).or(self.exporting.take()),
                Sheet::Annotation(sheet) => sheet.show(ui, session),
                Sheet::Keys => keys_sheet(ui),
                Sheet::Palette(palette) => palette.show(ui, session),
                Sheet::Note(note) => super::bookmarks::sheet(ui, session, note, std::mem::take(&mut self.is_new)),
            }
        });
        if modal.should_close() {
            ui.ctx().request_repaint();
        } else {
            self.sheet = Some(sheet);
        }
    }

    fn receive(&mut self, session: &mut Session) {
        if let Some((outcome, age, placing)) =
            self.picking.as_ref().and_then(|(task, placing)| Some((task.poll()?, task.age(), *placing)))
        {
            self.picking = None;
            match outcome {
                Ok(paths) if !paths.is_empty() => session.open(paths, placing),
                Ok(_) if age > TOO_QUICK_TO_CANCEL => {}
                _ => self.open(Sheet::Path {
                    remark: Some("This desktop offers no file chooser, so type the path or drop the files."),
                }),
            }
        }
        if let Some(outcome) = self.exporting.as_ref().and_then(Task::poll) {
            self.exporting = None;
            match outcome {
                Ok(notice) => session.notice = Some(notice),
                Err(error) => session.banner = Some(format!("Nothing was saved: {error}")),
            }
        }
    }

    fn path_sheet(&mut self, ui: &mut Ui, session: &mut Session, note: Option<&str>) {
        ui.set_width(520.0);
        title(ui, "Open a file or folder");
        note.into_iter().for_each(|note| remark(ui, note, style::theme(ui).warning));
        let mut placing = self.path_field(ui, "Path").map(|_| Placing::Replace);
        ui.horizontal(|ui| {
            if ui.button("Open").accessible_name("Open this path").clicked() {
                placing = Some(Placing::Replace);
            }
            if !session.runs().is_empty() && ui.button("Add to the open runs").clicked() {
                placing = Some(Placing::Add);
            }
            cancel_button(ui);
        });
        if let Some((placing, path)) = placing.zip(path_of(&self.typed_path)) {
            session.open(vec![path], placing);
            ui.close();
        }
    }
}

pub fn title(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).font(style::bold(15.0)));
}

pub fn cancel_button(ui: &mut Ui) {
    if ui.button("Cancel").clicked() {
        ui.close();
    }
}

/// As a shell would take it, with `~` and without quotes.
pub fn path_of(typed: &str) -> Option<PathBuf> {
    let text = typed.trim().trim_matches(['"', '\'']);
    let in_home = text.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    // Standard input is the terminal that the window was started from, and would never end.
    (!text.is_empty() && text != "-").then(|| in_home.unwrap_or_else(|| text.into()))
}

fn keys_sheet(ui: &mut Ui) {
    title(ui, "Keys and mouse");
    let with_keys = TABLE.iter().filter(|(_, label, shortcut)| !label.is_empty() && shortcut.is_some());
    let keys = with_keys.map(|(command, label, _)| (label.trim_end_matches('…'), command.shortcut_text(ui.ctx())));
    let entries: Vec<(&str, String)> =
        MOUSE.iter().map(|&(action, input)| (action, input.into())).chain(keys).collect();
    let room = ui.ctx().content_rect().size();
    let area = eframe::egui::ScrollArea::vertical().max_height(room.y - 120.0).min_scrolled_height(room.y - 120.0);
    area.show(ui, |ui| {
        ui.horizontal_top(|ui| {
            for (column, entries) in
                entries.chunks(entries.len().div_ceil(if room.x > 1200.0 { 3 } else { 2 })).enumerate()
            {
                Grid::new(column).spacing([18.0, 2.0]).min_row_height(19.0).show(ui, |ui| {
                    for (action, input) in entries {
                        ui.label(RichText::new(input).color(style::theme(ui).accent));
                        ui.label(*action);
                        ui.end_row();
                    }
                });
                ui.add_space(16.0);
            }
        })
    });
}
