//! The command line's own manual: examples for `--help`, man pages and shell completions.

use std::io::Write;
use std::path::PathBuf;

use clap::CommandFactory;

use super::arguments::Arguments;
use super::output;
use crate::error::{InFile, Result};
use crate::export::write_atomically;

/// By command. The first, with no name, is the window.
const EXAMPLES: &[(&str, &[&str])] = &[
    ("", &["scorep_run/", "diagnose scorep_run/", "top ranks/ --reduce max", "render run.cct --view ring -o ring.pdf"]),
    ("info", &["info scorep_run/", "info ranks/ --as runs --json"]),
    ("top", &["top ranks/ --reduce max", "top run.cct --hide '^MPI_' -n 8 -o top.tex"]),
    ("tree", &["tree run.cct --depth 4", "tree run.cct --invert --min-share 2%"]),
    ("diff", &["diff old/ new/", "diff old/ new/ --fail-above 5% --markdown"]),
    ("ranks", &["ranks run.cct", "ranks run.cct --select MPI_Allreduce -n 0 --format csv"]),
    ("scaling", &["scaling runs/ --weak", "scaling runs/ --strong --by run -o efficiency.tex"]),
    ("diagnose", &["diagnose trace/", "diagnose new/ --baseline old/", "diagnose run.cct --rules site.toml --json"]),
    ("calls", &["calls run.cct --select malloc"]),
    ("source", &["source run.cct --select solve --source-path ~/src/app"]),
    (
        "render",
        &[
            "render run.cct --view flame --preset ieee -o flame.pdf",
            "render new/ --baseline old/ --width 180mm --theme grey -o change.svg",
            "render --view-file fig.json -o fig.pdf",
        ],
    ),
    ("report", &["report run.cct -o report.html", "report new/ --baseline old/ -o change.html"]),
    ("merge", &["merge ranks/ -o run.cct"]),
    ("export", &["export run.cct --format folded", "export trace/ --between 2..2.5 --format otf2 -o part"]),
    ("indices", &["indices trace/", "indices trace/ --within solve --json"]),
    ("whatif", &["whatif trace/ --balance assemble", "whatif trace/ --scale solve=0.5 --ideal-network"]),
    ("phases", &["phases trace/"]),
    ("record", &["record -o run -- mpirun -n 4 ./app"]),
    ("cc", &["cc -- mpicc -g app.c -o app"]),
    ("check", &["check run"]),
    ("completions", &["completions bash"]),
    ("man", &["man -o ~/.local/share/man/man1"]),
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the script by which a shell completes commands and options
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man {
        /// Write it and a page for each command into this folder
        #[arg(short, long, value_name = "FOLDER")]
        output: Option<PathBuf>,
    },
}

pub fn with_examples() -> clap::Command {
    let add = |command: clap::Command, name: &str| {
        let lines = EXAMPLES.iter().filter(|(of, _)| *of == name).flat_map(|(_, lines)| *lines);
        command.after_help(lines.fold(String::from("Examples:"), |text, line| format!("{text}\n  callscape {line}")))
    };
    add(Arguments::command(), "").mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        add(command, &name)
    })
}

pub fn run(command: Command) -> Result<()> {
    let mut program = with_examples().disable_help_subcommand(true);
    program.build();
    match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut program, "callscape", &mut script);
            output::print(|out| out.write_all(&script))
        }
        Command::Man { output: None } => output::print(|out| clap_mangen::Man::new(program).render(out)),
        Command::Man { output: Some(folder) } => {
            std::fs::create_dir_all(&folder).in_file(&folder)?;
            let mut pages = [&program].into_iter().chain(program.get_subcommands()).cloned().map(clap_mangen::Man::new);
            pages.try_for_each(|page| write_atomically(&folder.join(page.get_filename()), |out| page.render(out)))
        }
    }
}

#[test]
fn each_command_has_examples_that_it_takes() {
    let program = with_examples();
    for command in program.get_subcommands() {
        assert!(EXAMPLES.iter().any(|(name, _)| *name == command.get_name()), "{} has none", command.get_name());
    }
    for line in EXAMPLES.iter().flat_map(|(_, lines)| *lines) {
        let parsed = program.clone().try_get_matches_from(["callscape"].into_iter().chain(line.split(' ')));
        assert!(parsed.is_ok(), "{line}: {}", parsed.unwrap_err());
    }
}
