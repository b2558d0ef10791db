//! The view state, and everything that is computed from it and the runs: no geometry, no colours.

mod arrangement;
mod cache;
mod column;
pub mod compare;
mod detail;
mod diagnosing;
mod evaluator;
mod findings;
mod flow;
pub mod formula;
mod functions;
mod indices;
mod measure;
mod menu;
mod part;
mod picture;
pub mod ranks;
pub mod recipe;
mod saved;
pub mod scaling;
mod search;
mod series;
mod shading;
mod sharing;
mod source;
mod spread;
mod state;
mod summary;
pub mod tables;
pub mod timeline;
mod timing;
mod transform;
mod view;

pub use arrangement::Arrangement;
pub use cache::Cache;
pub use column::Column;
pub use detail::{Detail, Distribution, MetricValues};
pub use diagnosing::DiagnosisSettings;
pub use evaluator::{Evaluator, Needs, other_ranks};
pub use findings::{ChosenFinding, FindingsState};
pub use flow::{Flow, Look, Station, function_of};
pub use formula::{Derivation, Fault};
pub use functions::{FunctionCost, compared_functions, compared_functions_in, functions, functions_under};
pub use indices::{Index, Indices};
pub use measure::Measure;
use menu::CALL_COUNTS;
pub use menu::{MenuEntry, default_metric, find_metric, metric_menu};
pub use picture::{ChannelValues, Picture, Subject};
pub use saved::{Bookmark, SavedView};
pub use search::{Matches, pattern};
pub use series::{Series, check_derivation};
pub use shading::{Category, Shading, class_hue};
pub use sharing::share_colours;
pub use source::{LineCost, Listing};
pub use spread::{Range, Spread};
pub use state::{
    Channel, Colouring, DataChoice, Grouping, Note, Order, Over, PolymetricSettings, RankMode, RankSettings, Reduction,
    RingLayout, RingSettings, Statistic, ViewState,
};
pub use summary::{describe_run, describe_runs};
pub use timing::{Window, measured_name, parse_quantity, parse_time};
pub use transform::Transform;
pub use view::View;
