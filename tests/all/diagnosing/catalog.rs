//! Rule files, strategies, refining on request, and findings from other tools.

use callscape::diagnose::{Diagnosis, Verdict};

use super::{by_command, summaries};
use crate::support::Folder;

/// Four ranks, each late in a phase of its own, and by ever more.
fn folder() -> Folder {
    let folder = Folder::new();
    for rank in 0..4 {
        let phase = |phase: usize| {
            let place = if phase == rank { "work" } else { "MPI_Barrier" };
            format!("main;p{phase};work 200\nmain;p{phase};{place} {}\n", 100 * (phase + 1))
        };
        folder.write(&format!("run/{rank}.folded"), (0..4).map(phase).collect::<String>() + "main;log_line 40\n");
    }
    folder
}

fn order(diagnosis: &Diagnosis) -> Vec<&str> {
    let mut tested: Vec<_> = diagnosis.search.iter().collect();
    tested.sort_by_key(|hypothesis| hypothesis.step);
    tested.into_iter().map(|hypothesis| hypothesis.id.as_str()).collect()
}

#[test]
fn only_the_strategy_changes_the_search() {
    let folder = folder();
    let own = "[strategies.deep]\ngoals = ['run']\norder = 'depth_first'\n\
               [strategies.coarse]\ngoals = ['parallel']\norder = 'breadth_first'\naxes = ['why']";
    folder.write("own.toml", own);
    let [wide, deep, worst, coarse] = ["top-down", "deep", "worst-first", "coarse"]
        .map(|it| by_command(&folder, &format!("run --rules own.toml --strategy {it}")));
    assert_eq!((wide.findings.len(), &deep.findings), (4, &wide.findings));
    assert!(order(&wide) != order(&deep) && wide.search.len() == deep.search.len());
    assert!(worst.search.len() < wide.search.len());
    assert_eq!(summaries(&worst), summaries(&wide)[..3]);
    assert!(coarse.search.iter().all(|it| !it.label.starts_with("in ") && it.id.starts_with("parallel")));

    let open = worst.search.iter().find(|it| it.rule == "load_imbalance" && it.path.contains(&"p0".into())).unwrap();
    assert!(open.can_refine && open.verdict == Verdict::Accepted);
    let refined = by_command(&folder, &format!("run --strategy worst-first --refine {}", open.id));
    assert_eq!(summaries(&refined), summaries(&wide));
    folder.refuses("diagnose run --strategy sideways", &["no strategy `sideways`", "top-down"]);
}

#[test]
fn a_rule_file_adds_a_finding_and_changes_thresholds() {
    let folder = folder();
    let rule = r#"
        [functions]
        logging = "^log_"
        [rules.chatty]
        cost = "logging"
        condition = "severity > 2%"
        explanation = "{path} takes {severity}."
        advice = "Log less."
    "#;
    folder.write("more.toml", rule);
    let more = by_command(&folder, "run --rules more.toml");
    let added = &more.findings[4];
    assert_eq!(
        [&added.kind, &added.explanation, &added.advice],
        ["chatty", "main › log_line takes 2.17%.", "Log less."]
    );
    assert_eq!(added.evidence.last().unwrap().threshold, Some(0.02));

    folder.write("fewer.toml", "[thresholds]\nleast_severity = '15%'");
    assert_eq!(by_command(&folder, "run --rules fewer.toml").findings[0].path, ["main", "p3", "MPI_Barrier"]);
    assert!(by_command(&folder, "run --rules fewer.toml").findings.len() < 4);
    folder.write("off.toml", "[rules.parallel]\nenabled = false\n[rules.communication]\nenabled = false");
    assert_eq!(summaries(&by_command(&folder, "run --rules off.toml")), [""; 0]);
    folder.write(
        "same.toml",
        folder.text("diagnose --print-rules").split("# ----").nth(2).unwrap().split_once('\n').unwrap().1,
    );
    assert_eq!(by_command(&folder, "run --rules same.toml"), by_command(&folder, "run"));
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let folder = folder();
    let mistakes = [
        ("[rules.a]\ncost = 'share'\ncondition = 'sevrity > 1%'", "line 3", "no feature `sevrity`"),
        ("[rules.a]\ncost = 'share'\ncondition = 'severity'", "line 3", "expected a comparison"),
        ("[rules.a]\n\ncots = 'share'", "line 3", "cots"),
        ("[rules.a]\ncost = 'severity'", "line 2", "single call path"),
        ("\n[rules.a]\nadvice = 'Do less.'", "line 2", "needs a `cost`"),
        ("[rules.a]\ncost = 'io'\nadvice = '{nothing}'", "line 3", "nothing"),
        ("[rules.a]\nrefines = ['b']", "line 2", "no rule `b`"),
        ("[rules.run]\nrefines = ['parallel']", "line 1", "refines itself"),
        ("[rules.a]\nconfidence = 2.0", "line 2", "from 0 to 1"),
        ("[thresholds]\nleast_severity = 'much'", "line 2", "must be a number"),
        ("[thresholds]\nleast_sevrity = '1%'", "line 2", "no threshold"),
        ("[thresholds]\nshare = 1\n# share", "line 2", "something else"),
        ("[functions]\n\nbroken = '('", "line 3", "unclosed group"),
        ("[derived]\nipc = { formula = 'ipc * 2' }", "line 2", "defined by itself"),
        ("[strategies.s]\ngoals = ['x']\norder = 'worst_first'", "line 1", "no rule `x`"),
        ("[rules.a]\ntitle = ", "line 2", ""),
    ];
    for (text, line, words) in mistakes {
        folder.write("bad.toml", text);
        folder.refuses("diagnose run --rules bad.toml", &["bad.toml", line, words]);
    }
    folder.refuses("diagnose run --rules absent.toml", &["absent.toml", "no such file"]);
}

#[test]
fn findings_load_from_our_json_and_from_sparser_tools() {
    let folder = folder();
    let own = folder.write("own.json", folder.text("diagnose run --json"));
    assert_eq!(Diagnosis::read(&own).unwrap(), by_command(&folder, "run"));
    let sparse = r#"{"findings": [{"kind": "slow_disk", "evidence": "5 MB/s", "ranks": null},
        {"kind": "leak", "severity": 0.2, "path": ["main"], "evidence": {"bytes": 9},
         "cause": {"path": ["main", "f"]}}]}"#;
    let findings = Diagnosis::read(&folder.write("other.json", sparse)).unwrap().findings;
    assert_eq!([&findings[1].title, &findings[1].evidence[0].text], ["Slow disk", "5 MB/s"]);
    assert_eq!(findings[0].evidence[0].value, Some(9.0));
    assert!(Diagnosis::read(&folder.write("none.json", "{}")).unwrap_err().to_string().contains("`findings`"));
}
