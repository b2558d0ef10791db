//! Every kind of command on trees that are very deep, very wide, recursive, or different on each rank.

use std::fs;
use std::path::Path;

use crate::Result;
use crate::commands::job;
use crate::table::{duration, head, row};
use crate::workshop::Workshop;

/// Looks random, and is the same each time.
fn noise(seed: u64) -> u64 {
    (0..2).fold(seed + 1, |bits, _| (bits ^ (bits >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)) >> 24
}

fn write(path: &Path, stacks: impl Iterator<Item = String>) -> Result {
    let lines = stacks.zip(0..).map(|(stack, line)| format!("main;{stack} {}\n", 1 + noise(line) % 100));
    Ok(fs::write(path, lines.collect::<String>())?)
}

fn deep(path: &Path) -> Result {
    let frames: Vec<String> = (0..100_000).map(|depth| format!("f{depth}")).collect();
    write(path, (1..=25).map(|step| frames[..4000 * step].join(";") + ";leaf"))
}

fn wide(path: &Path) -> Result {
    write(path, (0..1_000_000).map(|line| format!("handler_{:x}", noise(line))))
}

fn recursive(path: &Path) -> Result {
    let frame = |seed| ["eval", "apply", "eval", "cond"][noise(seed) as usize % 4];
    let stack = |line: u64| Vec::from_iter((0..5 + noise(line) % 115).map(|depth| frame(line << 8 | depth))).join(";");
    write(path, (0..20_000).map(stack))
}

fn unlike_ranks(folder: &Path) -> Result {
    fs::create_dir_all(folder)?;
    (0..1000).try_for_each(|rank: u64| {
        let stack = |line: u64| format!("task{rank};step{};job{}", line % 50, noise(rank << 16 | line) % 100_000);
        write(&folder.join(format!("rank{rank}.folded")), (0..1000).map(stack))
    })
}

type Maker = fn(&Path) -> Result;

const SHAPES: [(&str, &str, Maker); 4] = [
    ("100,000 deep", "deep.folded", deep),
    ("A million siblings", "wide.folded", wide),
    ("Recursive", "recursive.folded", recursive),
    ("1,000 unlike ranks", "unlike", unlike_ranks),
];

/// `@` is the input.
const LINES: [(&str, &str); 13] = [
    ("`top`", "top @"),
    ("`top --reduce max`", "top @ --reduce max"),
    ("`tree --invert`", "tree @ --invert"),
    ("`tree --fold-recursion`", "tree @ --fold-recursion"),
    ("`calls`", "calls @ --select main"),
    ("`diff`", "diff @ @"),
    ("`diagnose`", "diagnose @"),
    ("`render`, flame", "render @ --view flame -o $SCRATCH/a.svg"),
    ("`render`, ring", "render @ --view ring -o $SCRATCH/a.pdf"),
    ("`render`, polymetric", "render @ --view polymetric -o $SCRATCH/a.png"),
    ("`report`", "report @ -o $SCRATCH/a.html"),
    ("`merge`", "merge @ -o $SCRATCH/a.cct"),
    ("`export`, pprof", "export @ -o $SCRATCH/a.pb.gz"),
];

pub fn run(workshop: &Workshop) -> Result {
    let paths = SHAPES.iter().map(|(_, name, make)| workshop.made(name, make)).collect::<Result<Vec<_>>>()?;
    head(&[&["Command"][..], &SHAPES.map(|shape| shape.0)].concat());
    for (title, line) in LINES {
        let time = |(_, name, _)| {
            let job = job(format!("callscape {}", line.replace('@', name)), "");
            Ok(duration(workshop.once(&job)?.seconds.min(workshop.once(&job)?.seconds)))
        };
        row(title, &SHAPES.into_iter().map(time).collect::<Result<Vec<_>>>()?);
    }
    let frames = |path: &std::path::PathBuf| Ok(duration(crate::window::Window::open(path)?.zoom_everywhere(8).tail));
    row("A frame while zooming, 99th percentile", &paths.iter().map(frames).collect::<Result<Vec<_>>>()?);
    Ok(())
}
