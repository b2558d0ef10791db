//! Formats that Callscape knows but cannot read, and how to convert each.

use std::path::Path;

use super::format::Head;
use Sign::{Extension, JsonKey, Line, Other, Start};

/// What gives a format away.
enum Sign {
    Start(&'static [u8]),
    Extension(&'static str),
    /// The start of one of the first lines, indented or not.
    Line(&'static str),
    JsonKey(&'static str),
    Other(fn(&Head) -> bool),
}

struct Foreign {
    signs: &'static [Sign],
    what: &'static str,
    /// `FILE` and `FOLDER` stand for the input and its folder. Empty if no converter is known.
    remedy: &'static str,
}

const TO_PPROF: &str = "pprof -proto PROGRAM FILE > profile.pb.gz";
const TO_SPEEDSCOPE: &str = "speedscope FILE, and then its Export button";
const TO_FIREFOX: &str = "the Firefox Profiler, which loads it and saves it in its own format";

const FOREIGN: &[Foreign] = &[
    Foreign {
        signs: &[Start(b"PERFILE2"), Start(b"2ELIFREP"), Start(b"PERFFILE")],
        what: "perf.data, as `perf record` writes it",
        remedy: "perf script -i FILE > perf.txt",
    },
    Foreign {
        signs: &[Start(b"HPCRUN-"), Extension("hpcrun")],
        what: "raw output of HPCToolkit's hpcrun",
        remedy: "hpcstruct FOLDER && hpcprof FOLDER",
    },
    Foreign {
        signs: &[Start(b"NVIDIA Tegra Profiler Report"), Extension("nsys-rep"), Extension("qdrep")],
        what: "an Nsight Systems report",
        remedy: "nsys export --type sqlite FILE, and turn the result into Chrome trace events, as nsys2json does",
    },
    Foreign {
        signs: &[Start(b"FLR\0"), Extension("jfr")],
        what: "a Java flight recording",
        remedy: "jfrconv FILE out.collapsed",
    },
    Foreign {
        signs: &[Start(b"<profile_xml>"), Extension("ppk")],
        what: "a packed or merged TAU profile",
        remedy: "paraprof --dump FILE",
    },
    Foreign { signs: &[Other(is_gperftools_cpu)], what: "a CPU profile of gperftools", remedy: TO_PPROF },
    Foreign {
        signs: &[Start(b"heap profile:"), Start(b"--- heapz "), Start(b"heap_v2/")],
        what: "a heap profile in pprof's old text format",
        remedy: TO_PPROF,
    },
    Foreign {
        signs: &[Start(b"--- contention"), Start(b"--- mutex:")],
        what: "a contention profile in pprof's old text format",
        remedy: TO_PPROF,
    },
    Foreign {
        signs: &[Start(b"--- threadz "), Other(is_go_count_profile)],
        what: "a profile of threads in pprof's old text format",
        remedy: TO_PPROF,
    },
    Foreign {
        signs: &[Line("Function Stack,")],
        what: "a top-down report of VTune",
        remedy: "inferno-collapse-vtune FILE > out.folded",
    },
    Foreign {
        signs: &[Line("Level,Function Name,")],
        what: "a call tree of Visual Studio's profiler",
        remedy: "inferno-collapse-vsprof FILE > out.folded",
    },
    Foreign {
        signs: &[Line("Analysis of sampling ")],
        what: "output of macOS's sample",
        remedy: "inferno-collapse-sample FILE > out.folded",
    },
    Foreign {
        signs: &[Line("<trace-query-result>")],
        what: "an export of xctrace",
        remedy: "inferno-collapse-xctrace FILE > out.folded",
    },
    Foreign {
        signs: &[Other(is_ghc_report)],
        what: "a profiling report of GHC",
        remedy: "inferno-collapse-ghcprof FILE > out.folded",
    },
    Foreign {
        signs: &[Other(is_dtrace)],
        what: "output of DTrace",
        remedy: "inferno-collapse-dtrace FILE > out.folded",
    },
    Foreign { signs: &[Line("@[")], what: "output of bpftrace", remedy: "stackcollapse-bpftrace.pl FILE > out.folded" },
    Foreign {
        signs: &[Line("Full thread dump ")],
        what: "output of jstack",
        remedy: "stackcollapse-jstack.pl FILE > out.folded",
    },
    Foreign { signs: &[JsonKey("selfSize")], what: "a heap profile of V8", remedy: TO_SPEEDSCOPE },
    Foreign { signs: &[JsonKey("total_alloc")], what: "a JSON profile of GHC", remedy: TO_SPEEDSCOPE },
    Foreign { signs: &[JsonKey("missed_samples")], what: "a profile of Ruby's stackprof", remedy: TO_SPEEDSCOPE },
    Foreign { signs: &[JsonKey("sampleStackTraces")], what: "a timeline of Safari", remedy: TO_SPEEDSCOPE },
    Foreign {
        signs: &[Start(b"Weight\tSelf"), Start(b"Running Time\t"), Start(b"Bytes Used\t")],
        what: "a deep copy from Instruments",
        remedy: TO_SPEEDSCOPE,
    },
    Foreign {
        signs: &[Start(b"v8-version,")],
        what: "a log of V8",
        remedy: "node --prof-process --preprocess FILE > log.json, and export that from speedscope",
    },
    Foreign {
        signs: &[Other(is_pmcstat)],
        what: "a call graph of pmcstat",
        remedy: "stackcollapse-pmc.pl FILE > out.folded",
    },
    Foreign { signs: &[Start(b"SIMPLEPERF")], what: "a report of simpleperf", remedy: TO_FIREFOX },
    Foreign { signs: &[Start(b"*version\n"), Start(b"SLOW")], what: "a method trace of Android", remedy: TO_FIREFOX },
    Foreign { signs: &[JsonKey("dhatFileVersion")], what: "output of Valgrind's DHAT", remedy: TO_FIREFOX },
    Foreign { signs: &[JsonKey("node_fields")], what: "a heap snapshot of V8", remedy: "" },
    Foreign { signs: &[Start(b"gmon\x01"), Start(b"Flat profile:")], what: "a profile of gprof", remedy: "" },
    Foreign {
        signs: &[Extension("pftrace"), Extension("perfetto-trace")],
        what: "a Perfetto trace",
        remedy: "traceconv json FILE trace.json",
    },
    Foreign {
        signs: &[Start(b"\xfb\xa9\x03"), Start(b"\xfb)\x03"), Start(b"{)\x03"), Extension("pstats")],
        what: "output of Python's cProfile",
        remedy: "pyprof2calltree -i FILE -o callgrind.out",
    },
    Foreign { signs: &[Extension("cube")], what: "a Cube 3 report", remedy: "cube3to4 FILE" },
    Foreign { signs: &[Start(b"\xfd7zXZ\0")], what: "compressed with xz", remedy: "xz -dk FILE" },
    Foreign { signs: &[Start(b"BZh9")], what: "compressed with bzip2", remedy: "bzip2 -dk FILE" },
    Foreign { signs: &[Start(b"PK\x03\x04")], what: "a zip archive", remedy: "unzip FILE" },
];

const FIRST_LINES: usize = 500;

/// It starts with the words 0, 3 and 0 or 1, of either size and byte order.
fn is_gperftools_cpu(head: &Head) -> bool {
    let has_words = |size: usize, lowest: usize| {
        let mut start = vec![0; 3 * size];
        start[size + lowest] = 3;
        let is_plain = head.bytes.starts_with(&start);
        start[2 * size + lowest] = 1;
        is_plain || head.bytes.starts_with(&start)
    };
    [4, 8].into_iter().any(|size| has_words(size, 0) || has_words(size, size - 1))
}

/// `goroutine profile: total 7`
fn is_go_count_profile(head: &Head) -> bool {
    head.lines()
        .next()
        .and_then(|line| line.split_once(' '))
        .is_some_and(|(_, rest)| rest.starts_with("profile: total "))
}

/// `@ cycles [35705 samples]`
fn is_pmcstat(head: &Head) -> bool {
    head.lines().next().is_some_and(|line| line.starts_with("@ ") && line.ends_with(" samples]"))
}

fn is_ghc_report(head: &Head) -> bool {
    head.lines().next().is_some_and(|line| line.contains("Time and Allocation Profiling Report"))
}

/// Its heading, or a frame such as ``libc.so.1`read`` with a count on the next line.
fn is_dtrace(head: &Head) -> bool {
    let lines = || head.lines().take(FIRST_LINES);
    let ends_stack = |(frame, count): (&str, &str)| frame.contains('`') && count.parse::<u64>().is_ok();
    head.is_text()
        && (lines().any(|line| line.ends_with("FUNCTION:NAME")) || lines().zip(lines().skip(1)).any(ends_stack))
}

/// Says what the file is, and how to convert it.
pub fn advice(path: &Path, head: &Head) -> Option<String> {
    let extension = super::format::extension(path);
    let is_shown = |sign: &Sign| match *sign {
        Start(start) => head.bytes.starts_with(start),
        Extension(known) => known == extension,
        Line(start) => head.is_text() && head.lines().take(FIRST_LINES).any(|line| line.starts_with(start)),
        JsonKey(key) => head.has_json_key(key, ""),
        Other(is_shown) => is_shown(head),
    };
    let foreign = FOREIGN.iter().find(|foreign| foreign.signs.iter().any(is_shown))?;
    if foreign.remedy.is_empty() {
        return Some(format!("is {}, which Callscape cannot read", foreign.what));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let word = |word: &str| match word.trim_end_matches(',') {
        "FILE" => quoted(path) + &word[4..],
        "FOLDER" => quoted(folder),
        _ => word.into(),
    };
    let remedy: Vec<String> = foreign.remedy.split(' ').map(word).collect();
    Some(format!("is {}, which Callscape cannot read; convert it with: {}", foreign.what, remedy.join(" ")))
}

/// So that a shell takes it for one word, and no program for an option.
fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let text = if text.starts_with('-') && text.len() > 1 { format!("./{text}") } else { text };
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "./_-+".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
