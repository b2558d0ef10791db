//! The folder of peers and inputs. Each is made on first use, and kept for the next time.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use callscape::import::{Inputs, Options};
use callscape::model::Run;
use callscape::progress::Progress;

use crate::Result;

pub const SHARED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");

pub struct Workshop {
    pub folder: PathBuf,
    pub scratch: tempfile::TempDir,
}

impl Workshop {
    pub fn new(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        let workshop = Self { folder: folder.canonicalize()?, scratch: tempfile::tempdir_in(folder.canonicalize()?)? };
        workshop.made_by("peers", "$SHARED/bench/install_peers.sh peers")?;
        workshop.made_by("inputs", "python $SHARED/bench/make_inputs.py inputs")?;
        Ok(workshop)
    }

    /// Runs in the folder, with the peers and `callscape` on its path.
    pub fn command(&self, program: &str) -> Command {
        let ours = Path::new(env!("CARGO_BIN_EXE_callscape")).parent().expect("it lies in a folder").display();
        let (peers, path) = (self.folder.join("peers"), std::env::var("PATH").unwrap_or_default());
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("PATH", format!("{ours}:{0}/bin:{0}/venv/bin:{path}", peers.display()));
        command.env("SHARED", SHARED).env("SCRATCH", self.scratch.path()).env("SOURCES", env!("CARGO_MANIFEST_DIR"));
        command.env("BENCH", std::env::current_exe().unwrap_or_default()).env("OMP_NUM_THREADS", "1");
        command
    }

    /// The standard output of a shell command.
    pub fn output(&self, line: &str) -> Result<String> {
        let output = self.command("sh").args(["-c", line]).output()?;
        if !output.status.success() {
            return Err(format!("`{line}` failed: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }

    /// A mark beside it tells a finished one from one whose making was interrupted.
    pub fn made(&self, name: &str, make: impl FnOnce(&Path) -> Result) -> Result<PathBuf> {
        let (path, mark) = (self.folder.join(name), self.folder.join(format!(".{name}.done")));
        if !mark.exists() {
            eprintln!("making {name}");
            make(&path)?;
            std::fs::write(mark, "")?;
        }
        Ok(path)
    }

    pub fn made_by(&self, name: &str, line: &str) -> Result<PathBuf> {
        self.made(name, |_| self.output(line).map(drop))
    }

    /// Ten million contexts.
    pub fn huge_profile(&self) -> Result<PathBuf> {
        let line = "python $SHARED/bench/make_inputs.py huge --only folded --scale 10.2 && rm huge/after.folded";
        Ok(self.made_by("huge", line)?.join("before.folded"))
    }

    pub fn input(&self, name: &str) -> PathBuf {
        self.folder.join("inputs").join(name)
    }
}

pub fn load(path: PathBuf) -> Result<Vec<Arc<Run>>> {
    Ok(Inputs::new(vec![path], Options::default()).load(&Progress::default())?.runs)
}
