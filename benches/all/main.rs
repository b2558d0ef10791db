//! Measures Callscape against its peers and its targets, and prints the tables of `docs/benchmarks.md`.
//!
//!     cargo bench -- FOLDER [PART...]

mod commands;
mod diagnosis;
mod explore;
mod figures;
mod frames;
mod growth;
mod peers;
mod recording;
mod series;
mod shapes;
mod table;
mod timeline;
mod traces;
mod window;
mod workshop;

use std::process::ExitCode;

use callscape::cli::memory;
use workshop::Workshop;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Part = (&'static str, &'static str, fn(&Workshop) -> Result);

const PARTS: [Part; 10] = [
    ("peers", "Whole commands", peers::run),
    ("shapes", "Trees of odd shapes", shapes::run),
    ("growth", "Ten times the input", growth::run),
    ("frames", "Frames", frames::run),
    ("explore", "From a key to its picture", explore::run),
    ("series", "A series of 1,000 runs", series::run),
    ("figures", "Figures", figures::run),
    ("traces", "Traces", traces::run),
    ("diagnosis", "Diagnosis", diagnosis::run),
    ("recording", "Recording and checking", recording::run),
];

fn run(arguments: &[String]) -> Result {
    let is_part = |word: &String| PARTS.iter().any(|(name, ..)| name == word);
    match arguments {
        // In a process of its own, so that its memory can be measured.
        [flag, path] if flag == "--open" => window::Window::open(path.as_ref()).map(drop),
        [flag, path] if flag == "--zoom" => frames::of_any(path.as_ref()),
        [folder, chosen @ ..] if chosen.iter().all(is_part) => {
            let workshop = Workshop::new(folder.as_ref())?;
            for (_, title, part) in PARTS.iter().filter(|part| chosen.is_empty() || chosen.contains(&part.0.into())) {
                println!("\n## {title}");
                part(&workshop)?;
            }
            table::verdict()
        }
        _ => Err(format!("usage: cargo bench -- FOLDER [{}]...", PARTS.map(|part| part.0).join("|")).into()),
    }
}

fn main() -> ExitCode {
    memory::prepare();
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    run(&arguments).inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
