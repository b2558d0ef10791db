//! The one error type. Its text is what users read.

use std::fmt::Display;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A file cannot be read or written. `cause` starts with the place, where there is one.
    #[error("{file}: {cause}")]
    File { file: String, cause: String },
    /// One of several files cannot be read. The others may be fine.
    #[error("{file}: {cause}")]
    OneOfSet { file: String, cause: String },
    /// The inputs cannot answer what was asked of them.
    #[error("{0}")]
    Request(String),
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub fn file(path: &Path, cause: impl Display) -> Self {
        let file = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
        Self::File { file, cause: cause.to_string() }
    }

    pub fn in_set(self) -> Self {
        if let Self::File { file, cause } = self { Self::OneOfSet { file, cause } } else { self }
    }

    /// To stand alone. A file's name keeps its case.
    pub fn sentence(&self) -> String {
        if let Self::Request(text) = self { crate::text::capitalised(text) } else { self.to_string() }
    }

    pub fn at_line(path: &Path, line: u64, cause: impl Display) -> Self {
        Self::file(path, format_args!("line {line}: {cause}"))
    }
}

/// Without the number that the system's own text ends in.
pub fn describe(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_lowercase()
}

/// Names the file in an error that lacks it.
pub trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::file(path, cause))
    }
}
