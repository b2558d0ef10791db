//! Ever shorter forms of a function's name. Templates and arguments go first, and then the outer scopes.

use crate::text::clipped;

/// Compilers append these to a name after a dot.
const CLONE_SUFFIXES: &[&str] = &["constprop", "isra", "part", "cold", "llvm", "lto_priv", "_omp_fn", "omp_outlined"];

/// The longest form of at most `most` characters, or else the start of the shortest.
pub fn shortened(name: &str, most: usize) -> String {
    let forms = shorter_forms(&clipped(name, 4000));
    let fitting = forms.iter().find(|form| form.chars().count() <= most).or(forms.last());
    clipped(fitting.map_or(name, String::as_str), most).into()
}

/// The first is `name` itself.
pub fn shorter_forms(name: &str) -> Vec<String> {
    let mut forms = vec![name.to_owned()];
    let mut add = |form: &str| {
        if !form.is_empty() && forms.last().is_some_and(|last| form.chars().count() < last.chars().count()) {
            forms.push(form.into());
        }
    };
    if let Some(construct) = name.strip_prefix("!$omp ") {
        add(construct);
        if let Some((kind, place)) = construct.split_once(" @") {
            let kind = kind.trim_start_matches("implicit ");
            add(&format!("{kind} {place}"));
            add(&format!("{kind} :{}", place.rsplit(':').next().unwrap_or(place)));
        }
        return forms;
    }
    // TAU and HPCToolkit append a source position or a module, and TAU the language.
    let placeless = name.split_once(" [").filter(|_| name.ends_with(']')).map_or(name, |(name, _)| name);
    let name = placeless.strip_suffix(") C").map_or(placeless, |_| &placeless[..placeless.len() - 2]);
    add(name);
    if let Some(place) = name.strip_prefix("loop at ") {
        add(&place.rsplit_once(':').map_or("loop".into(), |(_, line)| format!("loop :{line}")));
        return forms;
    }
    if name.rsplit_once(':').is_some_and(|(file, line)| file.contains('.') && line.parse::<u32>().is_ok()) {
        return forms;
    }
    let unmarked = ["_[k]", "_[j]", "_[i]", "_[w]"].iter().find_map(|mark| name.strip_suffix(mark)).unwrap_or(name);
    add(&without_brackets(unmarked, true));
    let bare = without_brackets(unmarked, false);
    let mut rest = without_return_type(&bare, bare.len() < unmarked.len());
    add(rest);
    while let Some(inner) = without_outer_scope(rest) {
        rest = inner;
        add(rest);
    }
    forms
}

/// Empties `<...>` and `(...)`, leaving an ellipsis in them or dropping them whole.
fn without_brackets(name: &str, leave_ellipsis: bool) -> String {
    let name = name.replace("(anonymous namespace)::", "");
    let (mut kept, mut depth, mut opened_at) = (String::with_capacity(name.len()), 0, 0);
    for (position, character) in name.char_indices() {
        let before = &name[..position];
        let is_operator = match character {
            '(' => before.ends_with("operator"),
            ')' => before.ends_with("operator("),
            _ => before.trim_end_matches(['<', '>', '=', '-']).ends_with("operator") || before.ends_with('-'),
        };
        match character {
            // Go writes a receiver as `.(*T).`, and Python a module's body as `<module>`.
            '(' | '<' if !is_operator && (depth > 0 || !(before.ends_with('.') || is_whole_name(&name, position))) => {
                opened_at = if depth == 0 { position } else { opened_at };
                depth += 1;
            }
            ')' | '>' if !is_operator && depth > 0 => {
                depth -= 1;
                if depth == 0 && leave_ellipsis {
                    let filling = if position > opened_at + 1 { "…" } else { "" };
                    kept.extend([&name[opened_at..=opened_at], filling, &name[position..=position]]);
                }
            }
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
    }
    if depth > 0 { name } else { kept.trim().trim_start_matches("::").into() }
}

fn is_whole_name(name: &str, position: usize) -> bool {
    position == 0 && !name.contains("::")
}

fn without_return_type(name: &str, had_brackets: bool) -> &str {
    let name = name.trim_end_matches([' ', '&']).trim_end_matches(" const");
    let end = name.find("operator").unwrap_or(name.len());
    match name[..end].rfind(' ') {
        Some(blank) if had_brackets || name.contains("::") => &name[blank + 1..],
        _ => name,
    }
}

fn without_outer_scope(name: &str) -> Option<&str> {
    let is_word = |rest: &&str| rest.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '~' | '('));
    let after = |separator: &str| name.split_once(separator).map(|(_, rest)| rest).filter(is_word);
    let after_dot =
        || after(".").filter(|rest| rest.len() > 4 && !CLONE_SUFFIXES.iter().any(|end| rest.starts_with(end)));
    let after_path = name.rsplit_once('/').map(|(_, rest)| rest).filter(is_word);
    after("`")
        .or(after_path)
        .or_else(|| after("::"))
        .or_else(|| after(":."))
        .or_else(|| after("_MOD_"))
        .or_else(after_dot)
}

#[test]
fn templates_and_arguments_go_first() {
    let forms = shorter_forms("void amr::Grid<std::vector<int> >::operator()(Box const&) const");
    assert_eq!(
        forms[1..],
        ["void amr::Grid<…>::operator()(…) const", "amr::Grid::operator()", "Grid::operator()", "operator()"]
    );
    let shortest = [
        ("org/mozilla/javascript/ScriptableObject:.createSlot_[j]", "createSlot"),
        ("(anonymous namespace)::Grid::operator<<(int)", "operator<<"),
        ("!$omp implicit barrier @x_solve.f:407", "barrier :407"),
        ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", "drop"),
        ("<module> (app.py:3)", "<module>"),
        ("smooth.constprop.0", "smooth.constprop.0"),
        ("stage 2", "stage 2"),
        ("int main(int, char **) C [{matmult.c} {209,1}-{299,1}]", "main"),
        ("lulesh.cpp:12", "lulesh.cpp:12"),
        ("a<b", "a<b"),
    ];
    for (name, short) in shortest {
        assert_eq!(shorter_forms(name).last().unwrap(), short);
    }
}
