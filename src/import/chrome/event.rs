//! One trace event.

use std::borrow::Cow;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::import::json;
use crate::import::threads::Id;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event<'a> {
    #[serde(borrow, rename = "ph")]
    pub phase: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow, rename = "cat")]
    pub category: Cow<'a, str>,
    pub pid: Id,
    pub tid: Id,
    pub id: Id,
    /// In nanoseconds, like `duration`.
    #[serde(rename = "ts", deserialize_with = "nanoseconds")]
    pub start: Option<i128>,
    #[serde(rename = "dur", deserialize_with = "nanoseconds")]
    pub duration: Option<i128>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    /// A key of `stackFrames`.
    #[serde(borrow, rename = "sf")]
    pub stack_frame: Option<&'a RawValue>,
    /// Or else the frames themselves, outermost first.
    #[serde(borrow)]
    pub stack: Option<&'a RawValue>,
}

impl<'a> Event<'a> {
    pub fn thread(&self) -> (Id, Id) {
        (self.pid.clone(), self.tid.clone())
    }

    pub fn is_duration(&self) -> bool {
        matches!(&*self.phase, "X" | "B" | "E")
    }

    /// PyTorch marks the stretch that it recorded with a span on a thread of its own, which is no work.
    pub fn is_recording(&self) -> bool {
        self.category == "Trace" && self.name.starts_with("PyTorch Profiler")
    }

    pub fn is_sample(&self) -> bool {
        self.phase == "P" && (self.stack_frame.is_some() || self.stack.is_some())
    }

    pub fn arguments<T: Deserialize<'a>>(&self) -> Result<T, String> {
        let (name, ts) = (&self.name, self.start.unwrap_or(0) / 1000);
        json::parse_part(self.args.map_or("{}", RawValue::get), format_args!("`args` of the {name} event at ts {ts}"))
    }
}

/// Microseconds since 1970 with three decimals have more digits than a double.
pub fn nanoseconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i128>, D::Error> {
    let text = <&RawValue>::deserialize(deserializer)?.get().trim_matches('"');
    if text == "null" {
        return Ok(None);
    }
    let rounded = |text: &str| {
        text.parse::<f64>().ok().filter(|value| value.abs() < 1e25).map(|value| (value * 1e3).round() as i128)
    };
    let exact = || {
        let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
        let fraction = if fraction.is_empty() { 0 } else { rounded(fraction)? };
        Some(i128::from(whole.parse::<u64>().ok().filter(|_| !text.contains(['e', 'E']))?) * 1000 + fraction)
    };
    exact().or_else(|| rounded(text)).map(Some).ok_or_else(|| D::Error::custom(format!("`{text}` is not a time")))
}
