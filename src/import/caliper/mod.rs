//! Caliper's two formats.

mod cali;
pub mod columns;
mod json_split;
mod records;

pub use cali::FORMAT as CALI;
pub use json_split::FORMAT as JSON;
