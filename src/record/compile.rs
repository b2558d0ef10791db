//! Builds a program with the thread sanitizer's instrumentation, and with our hooks in place of its runtime.

use std::ffi::OsString;
use std::process::Command;

use super::{not_started, shell_status, split};
use crate::error::{Error, InFile, Result};

const HOOKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/hooks.o"));
/// Copies must stay calls, or they are expanded after the instrumentation has passed.
const KEEP_COPIES: &str = "-fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -U_FORTIFY_SOURCE";
/// The hooks define what the program wants of OpenMP's runtime, which must be linked all the same.
const LINKING: &str = "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=free,--no-as-needed,-ldl";

/// Runs a compiler's command with what it takes added, and gives its exit status.
pub fn compile(command: &[OsString]) -> Result<u8> {
    let (compiler, arguments) = split(command)?;
    let has = |wanted: &dyn Fn(&str) -> bool| arguments.iter().any(|argument| wanted(&argument.to_string_lossy()));
    if has(&|word| {
        word.strip_prefix("-fsanitize=").is_some_and(|list| list.contains("thread") || list.contains("address"))
    }) {
        return Err(Error::Request(
            "`cc` takes the place of the thread and address sanitizers; leave -fsanitize out".into(),
        ));
    }
    let version = Command::new(compiler).arg("--version").output().map_err(|error| not_started(compiler, &error))?;
    let version = String::from_utf8_lossy(&version.stdout);
    let scratch = tempfile::tempdir().in_file(&std::env::temp_dir())?;
    let write = |name: &str, content: &[u8]| {
        let path = scratch.path().join(name);
        std::fs::write(&path, content).in_file(&path).map(|()| path)
    };

    let mut run = Command::new(compiler);
    run.arg("-g").args(arguments).args(["-fno-lto", "-fno-optimize-sibling-calls"]);
    if version.contains("Free Software Foundation") {
        // Through the specs only the compiler proper hears of the sanitizer, so the driver links no runtime for it.
        // Its analysis of pointers would skip Fortran's variables, whose addresses it believes that no callee keeps.
        let specs =
            format!("*cc1_options:\n+ -fsanitize=thread -Wno-tsan -fno-tree-pta %{{,c|,c++:{KEEP_COPIES}}}\n\n");
        let mut option = OsString::from("-specs=");
        option.push(write("hooks.specs", specs.as_bytes())?);
        run.arg(option);
    } else if version.contains("clang") {
        run.args(["-fsanitize=thread", "-fno-sanitize-link-runtime", "-Qunused-arguments"])
            .args(KEEP_COPIES.split(' '));
    } else {
        return Err(Error::file(compiler, "is neither GCC nor Clang, nor a wrapper of them such as mpicc"));
    }
    let stops_early = has(&|word| ["-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only"].contains(&word));
    if !stops_early && has(&|word| !word.starts_with('-')) {
        run.arg("-Xlinker").arg(write("hooks.o", HOOKS)?).arg(LINKING);
    }
    run.status().map(shell_status).map_err(|error| not_started(compiler, &error))
}
