//! The HTML report, in a real browser.

use std::process::Command;

use serde_json::{Value, json};

use crate::figures::{HOSTILE, example, small};
use crate::support::{Folder, succeeded};

/// Loads the report with `steps` run after it, and gives what they return.
pub fn in_browser(folder: &Folder, steps: &str) -> Value {
    let script = format!(
        r##"<script>
        const all = (selector) => [...document.querySelectorAll(selector)];
        const box = (name) => all("#icicle div").find((box) => box.firstChild?.textContent == name);
        const hover = (target) => {{
            target.dispatchEvent(new PointerEvent("pointermove", {{ bubbles: true }}));
            return document.getElementById("tooltip").innerText;
        }};
        const result = (() => {{ {steps} }})();
        document.body.textContent = "RESULT" + btoa(unescape(encodeURIComponent(JSON.stringify(result)))) + "RESULT";
        </script></body>"##
    );
    let page = folder.write("page.html", folder.read("report.html").replace("</body>", &script));
    let mut browser = Command::new("chromium");
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--window-size=1300,900"]);
    browser.args(["--disable-background-networking", "--disable-component-update", "--disable-sync", "--dump-dom"]);
    // It refuses to start as root otherwise.
    let is_root = succeeded(Command::new("id").arg("-u").output().unwrap()).trim() == "0";
    browser
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path("browser").display()));
    let dom = succeeded(browser.arg(page).output().unwrap());
    let coded = dom.split("<body>RESULT").nth(1).expect("the steps failed").split("RESULT").next().unwrap();
    serde_json::from_slice(&base64::Engine::decode(&base64::engine::general_purpose::STANDARD, coded).unwrap()).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn a_report_zooms_explains_and_sorts() {
    let folder = small();
    folder.text("report before --note read from._.disk -o report.html");
    let steps = r#"
        const share = (name) => Math.round(100 * box(name).offsetWidth / box("main").offsetWidth);
        const [before, tooltip] = [share("smooth"), hover(box("read"))];
        box("solve").click();
        const [zoomed, hasRead] = [share("smooth"), !!box("read")];
        box("main").click();
        const figure = all("figure")[0], width = () => figure.firstChild.viewBox.baseVal.width, whole = width();
        figure.click();
        const names = () => all(".sortable tbody tr").map((row) => row.cells[0].innerText).slice(0, 2);
        const bySelf = names();
        all(".sortable th")[3].click();
        return [before, zoomed, hasRead, share("smooth"), tooltip, width() < whole, bySelf, names(),
            all("figure rect").map(hover).some((text) => text.startsWith("smooth\ntotal 40")),
            performance.getEntriesByType("resource").filter((entry) => !entry.name.startsWith("data:")).length];"#;
    let tooltip = "read\ntotal 29 (29.0% of all), self 29\nfrom disk";
    let expected = json!([40, 57, false, 40, tooltip, true, ["smooth", "read"], ["main", "solve"], true, 0]);
    assert_eq!(in_browser(&folder, steps), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn names_stay_text_in_a_report() {
    let (folder, name) = (small(), HOSTILE.replace(';', ""));
    succeeded(folder.command("report hostile -o report.html --title").arg(HOSTILE).output().unwrap());
    let steps = r##"return [all("script").length, all("h1")[0].innerText, all("td")[0].innerText,
        hover(all("#icicle div")[1]).split("\n")[0]];"##;
    assert_eq!(in_browser(&folder, steps), json!([3, HOSTILE, name, name]));
}

#[test]
fn a_report_shows_what_its_data_allows_and_names_no_folder() {
    let (folder, [slow, tuned]) = (small(), ["heat-slow", "heat-tuned"].map(example));
    let (single, pair) = (folder.text("report before"), folder.text(&format!("report {tuned} --baseline {slow}")));
    assert!(!single.contains("Where the ranks differ") && single == folder.text("report before"));
    assert!(pair.contains("Where the ranks differ") && pair.contains("<h2>Changes</h2>"));
    assert!(!pair.contains(env!("CARGO_MANIFEST_DIR")));
}
