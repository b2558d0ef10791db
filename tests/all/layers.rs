//! Each layer uses only those before it.

use std::path::{Path, PathBuf};

const LAYERS: [&str; 11] =
    ["model", "trace", "import", "check", "query", "diagnose", "views", "export", "record", "app", "cli"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn no_layer_uses_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let folders = source.read_dir().unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(folders.count(), LAYERS.len());
    for (place, layer) in LAYERS.iter().enumerate() {
        let later = LAYERS[place + 1..].iter().map(|later| format!(r"\bcrate::{later}\b"));
        let window = (!["app", "cli"].contains(layer)).then(|| r"\beframe::".into());
        // A list of paths could hide any.
        let forbidden: Vec<String> = later.chain(window).chain([r"\bcrate::\{".into()]).collect();
        let uses = regex::Regex::new(&forbidden.join("|")).unwrap();
        for file in sources(&source.join(layer)) {
            let text = std::fs::read_to_string(&file).unwrap();
            assert_eq!(uses.find(&text).map(|found| found.as_str()), None, "in {}", file.display());
        }
    }
}
