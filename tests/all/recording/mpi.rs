//! Builds and records the programs in `tests/mpi`, with Debian's two MPIs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

use crate::support::{Folder, PROGRAM, list, succeeded};

/// Ranks talk through shared memory and the loopback device, and give way while they wait.
const SETTINGS: &str = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=^ucx \
    OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1 \
    OMPI_MCA_odls_base_sigkill_timeout=0 UCX_TLS=self,sysv,posix HYDRA_IFACE=lo OMP_WAIT_POLICY=passive";

pub struct Mpi {
    /// As Debian's commands end.
    pub name: &'static str,
    pub folder: Folder,
}

/// Makes a test for each MPI of a function that takes an `&Mpi`.
macro_rules! with_both {
    ($($test:ident)*) => {$(
        mod $test {
            #[test]
            #[ignore = "needs Open MPI"]
            fn open_mpi() {
                super::$test(&super::Mpi::new("openmpi"));
            }

            #[test]
            #[ignore = "needs MPICH"]
            fn mpich() {
                super::$test(&super::Mpi::new("mpich"));
            }
        }
    )*};
}
pub(super) use with_both;

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mpi").join(name)
}

impl Mpi {
    pub fn new(name: &'static str) -> Self {
        Self { name, folder: Folder::new() }
    }

    /// Any command, with `callscape` and MPI's commands spelled out.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace().map(|word| match word {
            "callscape" => PROGRAM.into(),
            "mpirun" | "mpicc" | "mpicxx" | "mpif90" => format!("{word}.{}", self.name),
            _ => word.replace("._.", " "),
        });
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.folder.path(""));
        command.envs(SETTINGS.split_whitespace().filter_map(|setting| setting.split_once('=')));
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// Makes `./app`.
    pub fn build(&self, compiler: &str, name: &str) {
        succeeded(self.command(&format!("{compiler} -o app")).arg(source(name)).output().unwrap());
    }

    /// Runs `./app` on two ranks, and records it in `out`.
    pub fn record(&self, seconds: u32, arguments: &str) -> Output {
        self.run(&format!("callscape record --force -o out --timeout {seconds} -- mpirun -n 2 ./app {arguments}"))
    }
}

/// The findings of `check`, whose exit status must say whether there are errors among them.
pub fn findings(folder: &Folder, path: &str) -> Vec<Value> {
    let output = folder.run(&format!("check {path} --json"));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let findings = list(&report["findings"]).to_vec();
    assert_eq!(output.status.code(), Some(findings.iter().any(|finding| finding["level"] == "error").into()));
    findings
}

pub fn lines(finding: &Value, file: &str) -> BTreeSet<u64> {
    let sites =
        list(&finding["sites"]).iter().filter(|site| site["file"].as_str().is_some_and(|path| path.ends_with(file)));
    sites.filter_map(|site| site["line"].as_u64()).collect()
}

/// The lines that end in `here`, in the function that begins with `start`.
pub fn marked_lines(file: &str, start: &str) -> BTreeSet<u64> {
    let text = std::fs::read_to_string(source(file)).unwrap();
    let body =
        (1..).zip(text.lines()).skip_while(|(_, line)| !line.starts_with(start)).take_while(|(_, line)| *line != "}");
    body.filter(|(_, line)| line.ends_with(" here")).map(|(number, _)| number).collect()
}
