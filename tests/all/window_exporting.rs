//! Making a figure in the window.

use callscape::app::PaneKind;
use eframe::egui::{Key, Modifiers, OutputCommand};
use egui_kittest::kittest::Queryable;

use crate::figures::small;
use crate::support::Folder;
use crate::window_driver::Driver;

fn save_as(window: &mut Driver, folder: &Folder, name: &str) {
    window.click_on("File to write");
    window.chord(Modifiers::COMMAND, Key::A);
    window.write(folder.path(name).to_str().unwrap());
    window.click_on("Save");
}

fn copied(window: &mut Driver, button: &str) -> OutputCommand {
    window.harness.get_by_label(button).click_accesskit();
    for _ in 0..5000 {
        window.harness.step();
        if let Some(command) = window.harness.output().platform_output.commands.first() {
            return command.clone();
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    panic!("nothing was copied");
}

#[test]
fn the_command_line_makes_the_windows_figure_again() {
    let folder = small();
    let mut window = Driver::open(&[folder.path("before")]);
    window.click(window.place(PaneKind::Icicle, "main;solve;smooth"));
    window.chord(Modifiers::SHIFT, Key::H);
    for (modifiers, key, text) in [(Modifiers::SHIFT, Key::N, "memory bound"), (Modifiers::NONE, Key::F2, "Jacobi")] {
        window.chord(modifiers, key);
        window.write(text);
        window.keys(&[Key::Enter]);
    }
    assert!(window.shows("memory bound") && window.selected() == "smooth");

    window.click_on("Export");
    // 88.5 mm, and a margin.
    assert!(window.shows("88 × ") || window.shows("89 × "));
    ["Add a panel", "View of panel b", "Ring", "Grey"].into_iter().for_each(|label| window.click_on(label));
    save_as(&mut window, &folder, "window.svg");
    ["Export", "Save the recipe…"].into_iter().for_each(|label| window.click_on(label));
    save_as(&mut window, &folder, "figure.json");
    folder.text("render --view-file figure.json -o again.svg");
    let figure = folder.read("window.svg");
    assert!(figure == folder.read("again.svg"));
    assert!([">memory bound<", ">Jacobi<", ">(b) Ring<", "Outlined"].iter().all(|part| figure.contains(part)));
}

#[test]
fn figures_and_tables_go_to_the_clipboard_and_a_report_to_a_file() {
    let folder = small();
    let mut window = Driver::open(&[folder.path("before")]);
    window.click_on("Export");
    assert!(
        matches!(copied(&mut window, "Copy as an image"), OutputCommand::CopyImage(image) if image.size[0] == 1045)
    );
    ["Table", "CSV"].into_iter().for_each(|label| window.click_on(label));
    let table = folder.text("top before -n 15 --format csv");
    assert_eq!(copied(&mut window, "Copy the table"), OutputCommand::CopyText(table));
    window.click_on("Report");
    save_as(&mut window, &folder, "report.html");
    assert!(folder.read("report.html") == folder.text("report before"));
}
