//! Tables as CSV, Markdown and LaTeX.

use crate::figures::{example, small};
use crate::support::Folder;

fn lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

#[test]
fn each_command_gives_its_table_unrounded() {
    let folder = small();
    let csv = |line: &str| folder.text(&format!("{line} --format csv"));
    assert_eq!(
        lines(&csv("top before -n 2"))[1..],
        ["smooth,40,0.4,40,0.4", "read,29,0.29,29,0.29"],
        "{}",
        csv("top before")
    );
    let tree = csv("tree before --depth 1 --min-share 2%");
    assert_eq!(
        lines(&tree)[1..5],
        ["1,main,100,1,0", "2,solve,70,0.7,5", "3,(2 others),65,0.65,", "2,read,29,0.29,29"]
    );
    assert_eq!(lines(&csv("diff before after"))[1], "main;solve;smooth,40,10,-30,-0.75,-30");
    assert_eq!(
        lines(&csv("calls before --select exchange"))[1..],
        ["solve,caller,25,1", "exchange,itself,25,1", "MPI_Wait,callee,25,1"]
    );
    let job = Folder::with(&[("job/0.folded", "a 1\n"), ("job/1.folded", "a 3\n")]);
    assert_eq!(lines(&job.text("ranks job --format csv"))[1..], ["1,3,1.5,3", "0,1,0.5,1"]);
    assert_eq!(folder.run("diff before after --fail-above 1% --format csv").status.code(), Some(1));
}

#[test]
fn a_column_has_one_unit_and_one_number_of_decimals() {
    let profile = r#"{"traceEvents":[
        {"ph":"X","name":"big","ts":0,"dur":123456,"pid":1,"tid":1},
        {"ph":"X","name":"small","ts":200000,"dur":1250,"pid":1,"tid":1},
        {"ph":"X","name":"speck","ts":300000,"dur":1,"pid":1,"tid":1}]}"#;
    let table = Folder::with(&[("t.json", profile)]).text("top t.json -n 3 --format markdown");
    let rows = &lines(&table)[2..];
    assert_eq!(rows[..2], ["| Function | Self (ms) | Self (%) | Total (ms) | Total (%) |", "|---|--:|--:|--:|--:|"]);
    assert_eq!(rows[2], "| ` big ` | 123.46 | 99.0 | 123.46 | 99.0 |");
    assert_eq!(rows[4], r"| ` speck ` | \<0.01 | \<0.1 | \<0.01 | \<0.1 |");
}

#[test]
fn names_stay_text() {
    let folder = Folder::with(&[("in^^M", "=1+1 4\na|b`c 3\n[x]\\y_{%}--日 2\n")]);
    assert!(folder.text("top in^^M --format csv").contains("\n'=1+1,"));
    assert!(folder.text("top in^^M --format markdown").contains(r"| `` a\|b`c `` |"));
    folder.text("top in^^M -o top.tex");
    let latex = folder.read("top.tex");
    let name = r"\texttt{{[}x]\textbackslash{}y\_\{\%\}-{}-{\ifdefined\Umathcode 日\else[U+65E5]\fi}}";
    assert!(latex.contains(name) && latex.contains(r"\toprule") && !latex.contains("^^"), "{latex}");
    folder.refuses("top in^^M -o top.xls", &["top.xls", ".csv, .md or .tex"]);
    folder.refuses("top in^^M --format csv -o in^^M", &["one of the inputs"]);
}

#[test]
fn a_table_follows_the_reduction() {
    let (folder, run) = (Folder::new(), example("heat-slow"));
    let first = &folder.json(&format!("top {run} --reduce imbalance -n 1"))["functions"][0];
    let table = folder.text(&format!("top {run} --reduce imbalance -n 1 --format csv"));
    let cells: Vec<&str> = lines(&table)[1].split(',').collect();
    assert_eq!((lines(&table)[0], cells[1].parse().ok()), ("Function,Self,Total", first["self"].as_f64()));
}
