//! What sets runs apart: their sizes, the numbers in their names, and their files' metadata.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;
use regex::{Captures, Regex};

use crate::error::{Error, Result};
use crate::import::numbered::{REPEAT_WORDS, SIZE_WORDS};
use crate::model::Run;
use crate::text::{NOT_MEASURED, listed};

pub const RANKS: &str = "ranks";
pub(super) const THREADS: &str = "threads";

/// A parameter's value in one run.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub enum Setting {
    Number(f64),
    Text(String),
    Unset,
}

impl Setting {
    fn parse(text: &str) -> Self {
        let number = without_suffixes(text.trim()).parse().ok().filter(|number: &f64| number.is_finite());
        number.map_or_else(|| Self::Text(text.trim().into()), Self::Number)
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub(super) fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
            Self::Unset => NOT_MEASURED.fmt(out),
        }
    }
}

pub struct Parameter {
    pub name: String,
    /// By run.
    pub settings: Vec<Setting>,
    /// A size or a part of the name, and no repeat number. Metadata also holds results, such as dates and timings.
    pub is_deliberate: bool,
}

impl Parameter {
    /// Such as `s = 30`.
    pub(super) fn label(&self, run: usize) -> String {
        format!("{} = {}", self.name, self.settings[run])
    }

    pub fn varies(&self) -> bool {
        self.settings.iter().any(|setting| *setting != self.settings[0])
    }

    /// Whether it takes two different numbers in these runs.
    pub(super) fn spans(&self, runs: impl Iterator<Item = usize>) -> bool {
        let mut numbers = runs.filter_map(|run| self.settings[run].number());
        numbers.next().is_some_and(|first| numbers.any(|number| number != first))
    }

    pub fn can_be_axis(&self) -> bool {
        self.spans(0..self.settings.len())
    }
}

/// Sizes first, then what names say, then metadata.
pub struct Parameters(pub Vec<Parameter>);

impl Parameters {
    pub fn of(runs: &[Arc<Run>]) -> Self {
        let (mut all, mut positions) = (Vec::<Parameter>::new(), HashMap::<String, usize>::new());
        let mut set = |run: usize, name: &str, setting: Setting, is_deliberate: bool| {
            let position = *positions.entry_ref(name).or_insert_with(|| {
                all.push(Parameter { name: name.into(), settings: vec![Setting::Unset; runs.len()], is_deliberate });
                all.len() - 1
            });
            if all[position].settings[run] == Setting::Unset {
                all[position].settings[run] = setting;
            }
        };
        let threads = |run: &Run| (0..run.locations().all().len()).filter(|&at| run.is_active(at)).count();
        let has_threads = runs.iter().any(|run| threads(run) > run.locations().processes());
        for (index, run) in runs.iter().enumerate() {
            let ranks = run.locations().processes();
            set(index, RANKS, Setting::Number(ranks as f64), true);
            // What a name states overrules what was counted, since a file may hold the sum of its ranks or threads.
            let named = named_settings(&run.about.name);
            if has_threads && named.iter().all(|(name, _)| name != THREADS) {
                set(index, THREADS, Setting::Number(threads(run).max(ranks) as f64), true);
            }
            for (name, setting) in named {
                let name = if name == RANKS { "ranks in name" } else { &name };
                set(index, name, setting, !REPEAT_WORDS.contains(&name));
            }
        }
        for (index, run) in runs.iter().enumerate() {
            run.about.metadata.iter().for_each(|(key, value)| set(index, key, Setting::parse(value), false));
        }
        Self(all)
    }

    pub fn named(&self, name: &str) -> Result<&Parameter> {
        self.0.iter().find(|parameter| parameter.name == name).ok_or_else(|| {
            let known = listed(self.0.iter().map(|parameter| &parameter.name), 20);
            Error::Request(format!("there is no parameter `{name}`; there are: {known}"))
        })
    }

    /// For each run, whether it passes all terms of `filter`. A term that compares nothing is a part of the name.
    pub(super) fn passing(&self, runs: &[Arc<Run>], filter: &str) -> Result<Vec<bool>> {
        let mut passes = vec![true; runs.len()];
        for term in filter.split(" and ").map(str::trim).filter(|term| !term.is_empty()) {
            let is_sign = |c: char| "<>=!".contains(c);
            let Some(start) = term.find(is_sign) else {
                passes.iter_mut().zip(runs).for_each(|(passes, run)| *passes &= run.about.name.contains(term));
                continue;
            };
            let value = term[start..].trim_start_matches(is_sign);
            let (sign, wanted) = (&term[start..term.len() - value.len()], Setting::parse(value));
            let test = match (sign, &wanted) {
                ("=" | "==", _) => Ordering::is_eq,
                ("!=", _) => Ordering::is_ne,
                ("<", Setting::Number(_)) => Ordering::is_lt,
                ("<=", Setting::Number(_)) => Ordering::is_le,
                (">", Setting::Number(_)) => Ordering::is_gt,
                (">=", Setting::Number(_)) => Ordering::is_ge,
                _ => return Err(Error::Request(format!("`{term}`: expected = or !=, or < <= > >= and a number"))),
            };
            for (passes, setting) in passes.iter_mut().zip(&self.named(term[..start].trim())?.settings) {
                let can_compare = sign == "!=" || setting.number().is_some() == wanted.number().is_some();
                *passes &= can_compare && test(setting.order(&wanted));
            }
        }
        Ok(passes)
    }
}

/// Writes `512k` and `1MiB` out in digits. A letter before a digit is no suffix: `n4T8` holds two settings.
pub(super) fn without_suffixes(text: &str) -> Cow<'_, str> {
    static SIZE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([0-9]+(?:\.[0-9]+)?)([kKMGT])(i?)B?($|[^A-Za-z0-9])").expect("the pattern is valid")
    });
    SIZE.replace_all(text, |found: &Captures<'_>| {
        let base: f64 = if found[3].is_empty() { 1000.0 } else { 1024.0 };
        let power = "KMGT".find(&found[2].to_uppercase()).map_or(0, |at| at as i32 + 1);
        let size = found[1].parse().unwrap_or(f64::NAN) * base.powi(power);
        // A dot after the digits would read as a decimal point.
        format!("{}{}", size.round(), found[4].replace('.', "_"))
    })
}

/// `p64`, `size=30`, `dt0.5`, `8_cores` and `solver=cg`.
fn named_settings(name: &str) -> Vec<(String, Setting)> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        let things = SIZE_WORDS.join("|");
        let counted = format!(r"([0-9]+)[_-]?({things})(?:$|[_.-](?:$|([a-z])))");
        let marked = r"([a-z]+)=([a-z][a-z0-9]*)|([a-z]*)[=_.-]?([0-9]+(?:\.[0-9]+)?)";
        Regex::new(&format!("(?i)[a-z]*[_.-]?{counted}|{marked}")).expect("the pattern is valid")
    });
    let name = &without_suffixes(name);
    let (mut settings, mut start) = (Vec::<(String, Setting)>::new(), 0);
    while let Some(found) = SETTING.captures_at(name, start) {
        let first = |groups: [usize; 3]| groups.into_iter().find_map(|at| found.get(at)).map_or("", |it| it.as_str());
        let word = Some(first([2, 4, 6])).filter(|word| !word.is_empty()).unwrap_or("number").to_lowercase();
        let namesakes = settings.iter().filter(|(known, _)| known.split('#').next() == Some(&word)).count();
        let word = if namesakes == 0 { word } else { format!("{word}#{}", namesakes + 1) };
        settings.push((word, Setting::parse(first([1, 5, 7]))));
        // The letter that showed where a counted thing ends belongs to what follows.
        start = found.get(3).map_or_else(|| found.get_match().end(), |letter| letter.start());
    }
    settings
}

#[test]
fn names_state_settings() {
    let cases = [
        ("lulesh.p64.s30.r2", "p 64, s 30, r 2"),
        ("lulesh-weak-p027", "p 27"),
        ("heat_dt0.05_solver=cg_np_8", "dt 0.05, solver cg, np 8"),
        ("profile-512cores-rep3", "cores 512, rep 3"),
        ("s30_nodes_4", "s 30, nodes 4"),
        ("16x4x2", "number 16, x 4, x#2 2"),
        ("size512k.2", "size 512000, number 2"),
        ("n1.5M_buf4KiB_2k_cores", "n 1500000, buf 4096, cores 2000"),
        ("n4T8_dt5ms", "n 4, t 8, dt 5"),
        ("plain", ""),
    ];
    for (name, expected) in cases {
        let found: Vec<String> = named_settings(name).iter().map(|(word, value)| format!("{word} {value}")).collect();
        assert_eq!(found.join(", "), expected);
    }
}
