//! Each rule, broken and kept, in `tests/mpi/rules.c`.

use callscape::check::Rule;

use super::mpi::{Mpi, findings, lines, marked_lines, source, with_both};
use crate::support::{succeeded, text};

with_both!(faulty_programs_are_caught_and_correct_ones_pass);

fn cases() -> Vec<String> {
    let program = std::fs::read_to_string(source("rules.c")).unwrap();
    program
        .lines()
        .filter_map(|line| line.strip_prefix("static void ")?.strip_suffix("(void) {"))
        .map(Into::into)
        .collect()
}

fn rule_of(case: &str) -> &str {
    case.split("__").next().unwrap()
}

#[test]
fn each_rule_has_a_program_and_is_in_the_manual() {
    let (cases, manual) = (cases(), include_str!("../../../docs/checking.md"));
    for name in Rule::ALL.iter().map(|rule| rule.name()) {
        assert!(cases.iter().any(|case| case == name) && manual.contains(&format!("`{name}`")), "{name}");
    }
}

fn faulty_programs_are_caught_and_correct_ones_pass(mpi: &Mpi) {
    mpi.build("callscape cc -- mpicc -fopenmp", "rules.c");
    succeeded(mpi.record(60, &format!("correct {}", cases().join(" "))));
    assert_eq!(findings(&mpi.folder, "out"), Vec::<serde_json::Value>::new());

    let miss = |case: &String| {
        let wanted = marked_lines("rules.c", &format!("static void {case}("));
        let mut found = Vec::new();
        // Many hang, and are given more time only on a machine that is too busy to get them that far.
        let is_caught = [1, 8].into_iter().any(|seconds| {
            mpi.record(seconds, &format!("faulty {case}"));
            found =
                if mpi.folder.path("out/rank-1.0.events").exists() { findings(&mpi.folder, "out") } else { Vec::new() };
            let of_rule = found.iter().filter(|finding| finding["kind"] == rule_of(case));
            matches!(of_rule.collect::<Vec<_>>()[..], [only] if lines(only, "rules.c").is_superset(&wanted))
        });
        let found =
            found.iter().map(|finding| format!("{} {:?}", text(&finding["message"]), lines(finding, "rules.c")));
        (!is_caught).then(|| format!("{case} at {wanted:?}: {:?}", found.collect::<Vec<_>>()))
    };
    let misses: Vec<String> = cases().iter().filter_map(miss).collect();
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
