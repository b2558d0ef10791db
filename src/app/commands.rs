//! One table of commands gives the menus, the shortcuts and the list of keys.

use eframe::egui::{Button, Context, Event, Key, KeyboardShortcut, Modifiers, Popup, Response, Ui};

use super::annotating::Annotation;
use super::editor::Form;
use super::filters::Filter;
use super::layout::Preset;
use super::panes::PaneKind;
use super::session::Session;
use super::what_if::Suggestion;
use crate::query::{Colouring, Grouping, Reduction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrow {
    Up,
    Down,
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    OpenFiles,
    OpenFolders,
    AddFiles,
    AddFolders,
    TypePath,
    OpenExample,
    Save,
    StopSaving,
    Export,
    Quit,
    Search,
    NextMatch,
    Clear,
    Back,
    Forward,
    ZoomIn,
    ZoomOut,
    ZoomReset,
    HotPath,
    CopyName,
    CopyPath,
    Walk(Arrow),
    Show(PaneKind),
    Arrange(Preset),
    SwitchTheme,
    Keys,
    Palette,
    Reload,
    Compare,
    Swap,
    SideBySide,
    SaveView,
    Bookmark,
    Annotate(Annotation),
    Highlight,
    NextFinding,
    SwitchBadges,
    RemoveAnnotations,
    Undo,
    Redo,
    CopyRow,
    Filter(Filter),
    Ask(Form),
    RemoveLastFilter,
    RemoveFilters,
    AllRanks,
    OtherRanks,
    Colour(Colouring),
    Reduce(Reduction),
    WholeRun,
    WhatIf(Suggestion),
    ForgetWhatIf,
}

const fn shifted(key: Key) -> Option<KeyboardShortcut> {
    with(Modifiers::SHIFT, key)
}

const COMMAND_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

const fn plain(key: Key) -> Option<KeyboardShortcut> {
    with(Modifiers::NONE, key)
}

const fn with(modifiers: Modifiers, key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(modifiers, key))
}

/// A shortcut comes before any that has the same key and fewer modifiers.
pub const TABLE: &[(Command, &str, Option<KeyboardShortcut>)] = &[
    (Command::OpenFolders, "Open folders…", with(COMMAND_SHIFT, Key::O)),
    (Command::OpenFiles, "Open files…", with(Modifiers::COMMAND, Key::O)),
    (Command::AddFiles, "Add files…", None),
    (Command::AddFolders, "Add folders…", None),
    (Command::TypePath, "Type a path…", with(Modifiers::COMMAND, Key::L)),
    (Command::OpenExample, "Open the example", None),
    (Command::Reload, "Reload", with(Modifiers::COMMAND, Key::R)),
    (Command::SaveView, "Save the view…", with(COMMAND_SHIFT, Key::S)),
    (Command::Save, "Save as .cct…", with(Modifiers::COMMAND, Key::S)),
    (Command::Export, "Export…", with(Modifiers::COMMAND, Key::E)),
    (Command::Quit, "Quit", with(Modifiers::COMMAND, Key::Q)),
    (Command::Palette, "Find a command…", with(Modifiers::COMMAND, Key::K)),
    (Command::Redo, "Redo", with(COMMAND_SHIFT, Key::Z)),
    (Command::Undo, "Undo", with(Modifiers::COMMAND, Key::Z)),
    (Command::Bookmark, "Bookmark this view…", plain(Key::B)),
    (Command::Annotate(Annotation::Note), "Write a note on the node…", shifted(Key::N)),
    (Command::Highlight, "Highlight its path, or no longer", shifted(Key::H)),
    (Command::Annotate(Annotation::Name), "Rename the function…", plain(Key::F2)),
    (Command::RemoveAnnotations, "Remove all notes, highlights and names", None),
    (Command::NextFinding, "Go to the next finding", plain(Key::Period)),
    (Command::SwitchBadges, "Show or hide the findings' badges", plain(Key::Comma)),
    (Command::Show(PaneKind::Diagnosis), "The diagnosis and its hypotheses", None),
    (Command::Search, "Search", with(Modifiers::COMMAND, Key::F)),
    (Command::NextMatch, "Select the next match", plain(Key::N)),
    (Command::Clear, "Clear the search, the selection, the zoom", plain(Key::Escape)),
    (Command::Back, "Back", with(Modifiers::ALT, Key::ArrowLeft)),
    (Command::Forward, "Forward", with(Modifiers::ALT, Key::ArrowRight)),
    (Command::ZoomIn, "Zoom to the selection", plain(Key::Enter)),
    (Command::ZoomOut, "Zoom out one level", plain(Key::Backspace)),
    (Command::ZoomReset, "Show the whole tree", plain(Key::Home)),
    (Command::HotPath, "Follow the hot path", plain(Key::H)),
    (Command::CopyName, "Copy the name", None),
    (Command::CopyPath, "Copy the call path", None),
    (Command::CopyRow, "Copy the table's row", None),
    (Command::Filter(Filter::FocusNode), "Focus on this node", shifted(Key::F)),
    (Command::Filter(Filter::Focus), "Focus on the function", plain(Key::F)),
    (Command::Filter(Filter::Hide), "Hide the frame", plain(Key::X)),
    (Command::Filter(Filter::Drop), "Drop stacks through it", plain(Key::D)),
    (Command::Filter(Filter::CollapseNode), "Collapse this subtree", shifted(Key::C)),
    (Command::Filter(Filter::Collapse), "Collapse the function", plain(Key::C)),
    (Command::Filter(Filter::CollapseLibrary), "Collapse its library", plain(Key::L)),
    (Command::Filter(Filter::OnlyMine), "Only my code", plain(Key::M)),
    (Command::Filter(Filter::FoldRecursion), "Fold recursion", plain(Key::R)),
    (Command::Filter(Filter::Invert), "Invert", plain(Key::I)),
    (Command::Filter(Filter::FoldLines), "Fold lines", shifted(Key::O)),
    (Command::Filter(Filter::FoldLoops), "Fold loops and lines", plain(Key::O)),
    (Command::Filter(Filter::Group(Grouping::File)), "Group by file", shifted(Key::G)),
    (Command::Filter(Filter::Group(Grouping::Module)), "Group by module", plain(Key::G)),
    (Command::Filter(Filter::Group(Grouping::Class)), "Group by class", plain(Key::K)),
    (Command::Ask(Form::PruneDepth), "Prune by depth…", shifted(Key::P)),
    (Command::Ask(Form::Prune), "Prune by share…", plain(Key::P)),
    (Command::Ask(Form::Where), "Filter by a condition…", plain(Key::W)),
    (Command::Ask(Form::Path), "Filter by call path…", plain(Key::Slash)),
    (Command::Ask(Form::Focus), "Focus on matching functions…", None),
    (Command::Ask(Form::Hide), "Hide matching frames…", None),
    (Command::Ask(Form::Drop), "Drop matching stacks…", None),
    (Command::Ask(Form::Collapse), "Collapse matching functions…", None),
    (Command::Ask(Form::CollapseLibrary), "Collapse matching libraries…", None),
    (Command::Ask(Form::Only), "Only matching code…", None),
    (Command::Ask(Form::Metric), "Derive a metric…", plain(Key::Equals)),
    (Command::RemoveFilters, "Remove all filters", shifted(Key::U)),
    (Command::RemoveLastFilter, "Remove the last filter", plain(Key::U)),
    (Command::Compare, "Compare, or stop comparing", plain(Key::Y)),
    (Command::Swap, "Swap before and after", plain(Key::E)),
    (Command::SideBySide, "Side by side, or as a difference", plain(Key::J)),
    (Command::Show(PaneKind::Changes), "What changed", None),
    (Command::Ask(Form::Ranks), "Choose ranks…", None),
    (Command::Ask(Form::Time), "Choose a stretch of time…", None),
    (Command::OtherRanks, "Show the other ranks", shifted(Key::A)),
    (Command::AllRanks, "Show all ranks", plain(Key::A)),
    (Command::WholeRun, "Show the whole run", None),
    (Command::WhatIf(Suggestion::Balanced), "What if this were balanced?", None),
    (Command::WhatIf(Suggestion::Faster), "What if this were twice as fast?", None),
    (Command::WhatIf(Suggestion::Free), "What if this took no time?", None),
    (Command::WhatIf(Suggestion::IdealNetwork), "What if the network were ideal?", None),
    (Command::WhatIf(Suggestion::NoLatency), "What if there were no latency?", None),
    (Command::WhatIf(Suggestion::Bandwidth), "What if the bandwidth were 25 GB/s?", None),
    (Command::WhatIf(Suggestion::FasterProcessors), "What if the processors were twice as fast?", None),
    (Command::WhatIf(Suggestion::NoOverhead), "What if measuring cost nothing?", None),
    (Command::ForgetWhatIf, "Back to the measured run", None),
    (Command::Colour(Colouring::Rest), "Colour against the other ranks", None),
    (Command::Colour(Colouring::Module), "Colour by module", None),
    (Command::Colour(Colouring::Class), "Colour by class", None),
    (Command::Colour(Colouring::SelfCost), "Colour by self cost", None),
    (Command::Colour(Colouring::Imbalance), "Colour by imbalance", None),
    (Command::Colour(Colouring::Loss), "Colour by scaling loss", None),
    (Command::Reduce(Reduction::Sum), "Sum over ranks", None),
    (Command::Reduce(Reduction::Mean), "Mean over ranks", None),
    (Command::Reduce(Reduction::Min), "Min over ranks", None),
    (Command::Reduce(Reduction::Max), "Max over ranks", None),
    (Command::Reduce(Reduction::Imbalance), "Imbalance over ranks", None),
    (Command::Walk(Arrow::Up), "", plain(Key::ArrowUp)),
    (Command::Walk(Arrow::Down), "", plain(Key::ArrowDown)),
    (Command::Walk(Arrow::Left), "", plain(Key::ArrowLeft)),
    (Command::Walk(Arrow::Right), "", plain(Key::ArrowRight)),
    (Command::Show(PaneKind::Icicle), "Icicle", plain(Key::Num1)),
    (Command::Show(PaneKind::Flame), "Flame graph", plain(Key::Num2)),
    (Command::Show(PaneKind::Ring), "Ring chart", plain(Key::Num3)),
    (Command::Show(PaneKind::Polymetric), "Polymetric view", plain(Key::Num4)),
    (Command::Show(PaneKind::Table), "Tree table", plain(Key::Num5)),
    (Command::Show(PaneKind::Functions), "Table of functions", plain(Key::Num6)),
    (Command::Show(PaneKind::Ranks), "Values over the ranks", plain(Key::Num7)),
    (Command::Show(PaneKind::Source), "Source", plain(Key::S)),
    (Command::Show(PaneKind::Callers), "Callers and callees", plain(Key::V)),
    (Command::Show(PaneKind::Treemap), "Treemap", None),
    (Command::Show(PaneKind::Flow), "Flow between modules", None),
    (Command::Show(PaneKind::HeatMap), "Heat map of ranks", None),
    (Command::Show(PaneKind::Clusters), "Clusters of ranks", None),
    (Command::Show(PaneKind::Scaling), "Scaling along a series", None),
    (Command::Show(PaneKind::Runs), "Table of runs", None),
    (Command::Show(PaneKind::Timeline), "Timeline", None),
    (Command::Show(PaneKind::Matrix), "Communication matrix", None),
    (Command::Show(PaneKind::Indices), "Indices and efficiencies", None),
    (Command::Arrange(Preset::One), "One view", plain(Key::Num8)),
    (Command::Arrange(Preset::Two), "Two views", plain(Key::Num9)),
    (Command::Arrange(Preset::Four), "Four views", plain(Key::Num0)),
    (Command::SwitchTheme, "Switch between light and dark", plain(Key::T)),
    (Command::Keys, "Keys and mouse", plain(Key::Questionmark)),
];

impl Command {
    /// The commands whose keys were pressed, up to one that opens a field; the events after that go to `early`.
    ///
    /// A field or a menu takes all plain keys. Any other control takes those that work it, and so does one that has
    /// just lost the focus to Escape: `had_focus`.
    pub fn typed(context: &Context, had_focus: bool, early: &mut Vec<Event>) -> Vec<Self> {
        let (is_typing, has_menu) = (context.text_edit_focused(), Popup::is_any_open(context));
        let has_focus = had_focus || context.memory(|memory| memory.focused().is_some());
        let is_taken = |key| {
            use Key::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, Enter, Escape};
            is_typing
                || has_menu
                || (has_focus && [Enter, Escape, ArrowUp, ArrowDown, ArrowLeft, ArrowRight].contains(&key))
        };
        let command_of = |event: &Event| match *event {
            Event::Copy if !has_focus && !has_menu => Some(Self::CopyName),
            // A text field has an undo of its own.
            Event::Key { key: Key::Z, .. } if is_typing => None,
            Event::Key { key, modifiers, pressed: true, .. } => TABLE.iter().find_map(|&(command, _, shortcut)| {
                let shortcut = shortcut.filter(|shortcut| shortcut.modifiers.command || !is_taken(key))?;
                (shortcut.logical_key == key && modifiers.matches_logically(shortcut.modifiers)).then_some(command)
            }),
            _ => None,
        };
        let mut commands = Vec::new();
        context.input_mut(|input| {
            let mut events = std::mem::take(&mut input.events).into_iter().peekable();
            while let Some(event) = events.next() {
                let Some(command) = command_of(&event) else {
                    input.events.push(event);
                    continue;
                };
                commands.push(command);
                if command.opens_field() {
                    // A plain key brings its letter along.
                    let is_plain = command.entry().1.is_some_and(|shortcut| !shortcut.modifiers.command);
                    events.next_if(|next| is_plain && matches!(next, Event::Text(_)));
                    early.extend(events.by_ref());
                }
            }
        });
        commands
    }

    pub fn opens_field(self) -> bool {
        matches!(
            self,
            Self::Palette | Self::Search | Self::TypePath | Self::Ask(_) | Self::Bookmark | Self::Annotate(_)
        )
    }

    fn entry(self) -> (&'static str, Option<KeyboardShortcut>) {
        TABLE
            .iter()
            .find(|(command, ..)| *command == self)
            .map_or(("", None), |&(_, label, shortcut)| (label, shortcut))
    }

    pub fn label(self) -> &'static str {
        self.entry().0
    }

    pub fn shortcut_text(self, context: &Context) -> String {
        self.entry()
            .1
            .map(|shortcut| {
                context
                    .format_shortcut(&shortcut)
                    .replace("Questionmark", "?")
                    .replace("Slash", "/")
                    .replace("Equals", "=")
                    .replace("Period", ".")
                    .replace("Comma", ",")
            })
            .unwrap_or_default()
    }

    pub fn menu_item(self, ui: &mut Ui, session: &mut Session) {
        if ui.add(Button::new(self.label()).shortcut_text(self.shortcut_text(ui.ctx()))).clicked() {
            session.commands.push(self);
        }
    }

    /// Makes a click on `response` run the command, and names it in a tooltip.
    pub fn attach(self, response: Response, session: &mut Session) {
        if response.clicked() {
            session.commands.push(self);
        }
        response.on_hover_ui(|ui| {
            ui.horizontal(|ui| (ui.label(self.label()), ui.weak(self.shortcut_text(ui.ctx()))));
        });
    }
}

#[test]
fn no_two_commands_share_a_key() {
    let shortcuts: Vec<KeyboardShortcut> = TABLE.iter().filter_map(|entry| entry.2).collect();
    for (position, shortcut) in shortcuts.iter().enumerate() {
        let hides = |earlier: &KeyboardShortcut| {
            earlier.logical_key == shortcut.logical_key && shortcut.modifiers.matches_logically(earlier.modifiers)
        };
        assert!(!shortcuts[..position].iter().any(hides), "{shortcut:?} can never be typed");
    }
}
