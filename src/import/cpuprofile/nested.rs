//! The older form of a CPU profile, in which each node holds its children.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{CallFrame, CpuProfile, Node};
use crate::import::json;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NestedNode<'a> {
    id: Option<u64>,
    function_name: String,
    #[serde(default)]
    url: String,
    /// From 1.
    line_number: Option<i64>,
    hit_count: f64,
    #[serde(default, borrow)]
    children: Vec<&'a RawValue>,
}

impl CpuProfile {
    /// In the present form, whichever it had.
    pub fn flattened(mut self) -> Result<Self, String> {
        let Some(head) = self.head.take() else { return Ok(self) };
        json::check_depth(head.get())?;
        let mut pending = vec![(&*head, None, 1)];
        while let Some((raw, parent, depth)) = pending.pop() {
            let NestedNode { id, function_name, url, line_number, hit_count, children } =
                json::parse_part(raw.get(), format_args!("a node at depth {depth}"))?;
            // Files with no samples need no ids.
            let id = id.unwrap_or(u64::MAX - self.nodes.len() as u64);
            let call_frame = CallFrame { function_name, url, line_number: line_number.map(|line| line.max(0) - 1) };
            self.nodes.push(Node { id, call_frame, parent, children: Vec::new(), hit_count });
            pending.extend(children.into_iter().rev().map(|child| (child, Some(id), depth + 1)));
        }
        // DevTools adds the end of the last sample. The stated times are in seconds, and may be rounded to whole ones.
        let has_end = self.timestamps.len() == self.samples.len() + 1;
        (self.start_time, self.end_time) = (0.0, self.timestamps.pop_if(|_| has_end));
        let earlier = [&0.0].into_iter().chain(&self.timestamps);
        self.time_deltas = self.timestamps.iter().zip(earlier).map(|(time, earlier)| time - earlier).collect();
        Ok(self)
    }
}
