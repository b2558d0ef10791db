//! What a view asks of the diagnosis.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DiagnosisSettings {
    /// The user's rule files, laid over the built-in catalog in this order.
    pub rules: Vec<PathBuf>,
    /// `None` is the one that suits the inputs.
    pub strategy: Option<String>,
    /// The ids of hypotheses to refine, whatever the strategy would do.
    pub refine: Vec<String>,
}
