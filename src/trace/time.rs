//! The time axis.

/// Nanoseconds since the trace began.
pub type Time = i64;

pub fn seconds(time: Time) -> f64 {
    time as f64 / 1e9
}

pub fn nanoseconds(seconds: f64) -> Time {
    (seconds * 1e9).round() as Time
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: Time,
    pub end: Time,
}

impl Span {
    /// No trace reaches beyond it, and sums of a few times within it do not overflow.
    pub const ALWAYS: Self = Self { start: -(1 << 60), end: 1 << 60 };

    pub fn new(start: Time, end: Time) -> Self {
        Self { start, end }
    }

    pub fn length(self) -> Time {
        (self.end - self.start).max(0)
    }

    pub fn seconds(self) -> f64 {
        seconds(self.length())
    }

    /// Both ends count.
    pub fn contains(self, time: Time) -> bool {
        (self.start..=self.end).contains(&time)
    }

    /// Its length is 0 if they do not meet.
    pub fn within(self, other: Self) -> Self {
        Self::new(self.start.max(other.start), self.end.min(other.end))
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }
}
