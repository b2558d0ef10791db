//! Units of metrics: conversion and display.

use crate::text::{NOT_MEASURED, grouped, significant};

const TIME: &[(f64, &str)] = &[(1e-9, " ns"), (1e-6, " µs"), (1e-3, " ms"), (1.0, " s")];
const BYTES: &[(f64, &str)] = &[(1.0, " B"), (1e3, " kB"), (1e6, " MB"), (1e9, " GB"), (1e12, " TB")];
const COUNT: &[(f64, &str)] = &[(1.0, ""), (1e3, "k"), (1e6, "M"), (1e9, "G"), (1e12, "T"), (1e15, "P")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Time,
    Bytes,
    Count,
    /// Converts to nothing but the same spelling.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    stated: String,
    dimension: Dimension,
    /// Seconds or bytes in one of this unit.
    scale: f64,
}

impl Unit {
    /// `stated` is the file's own spelling; an empty one is a plain count.
    pub fn new(stated: &str) -> Self {
        let (dimension, scale) = match stated.to_lowercase().as_str() {
            "s" | "sec" | "secs" | "second" | "seconds" => (Dimension::Time, 1.0),
            "ms" | "msec" | "millisecond" | "milliseconds" => (Dimension::Time, 1e-3),
            "us" | "µs" | "μs" | "usec" | "microsecond" | "microseconds" => (Dimension::Time, 1e-6),
            "ns" | "nsec" | "nanosecond" | "nanoseconds" => (Dimension::Time, 1e-9),
            "min" | "minutes" => (Dimension::Time, 60.0),
            "10ns" => (Dimension::Time, 1e-8),
            "b" | "byte" | "bytes" => (Dimension::Bytes, 1.0),
            "kb" => (Dimension::Bytes, 1e3),
            "mb" => (Dimension::Bytes, 1e6),
            "gb" => (Dimension::Bytes, 1e9),
            "tb" => (Dimension::Bytes, 1e12),
            "gib" => (Dimension::Bytes, 1024.0 * 1024.0 * 1024.0),
            "kib" => (Dimension::Bytes, 1024.0),
            "mib" => (Dimension::Bytes, 1024.0 * 1024.0),
            "" | "#" | "occ" | "count" | "samples" | "none" => (Dimension::Count, 1.0),
            _ => (Dimension::Other, 1.0),
        };
        Self { stated: stated.into(), dimension, scale }
    }

    pub fn stated(&self) -> Option<&str> {
        Some(self.stated.as_str()).filter(|stated| !stated.is_empty())
    }

    /// For messages.
    pub fn describe(&self) -> &str {
        self.stated().unwrap_or("a plain count")
    }

    pub fn dimension(&self) -> Dimension {
        self.dimension
    }

    /// What to multiply by to get `other`, if the two measure the same thing.
    pub fn factor_to(&self, other: &Self) -> Option<f64> {
        let same = self.dimension == other.dimension;
        (same && (self.dimension != Dimension::Other || self.stated == other.stated)).then(|| self.scale / other.scale)
    }

    /// Seconds, for a unit of time.
    pub fn seconds(&self, value: f64) -> Option<f64> {
        (self.dimension == Dimension::Time).then_some(value * self.scale)
    }

    /// For a column of numbers up to `largest`: what to multiply them by, and the unit that they are then in.
    pub fn prefixed(&self, largest: f64) -> (f64, String) {
        let (steps, leeway, unit) = match self.dimension {
            Dimension::Time => (TIME, 1.0, ""),
            Dimension::Bytes => (BYTES, 1.0, ""),
            // Counts read best in full, for as long as they are short.
            Dimension::Count => (COUNT, 1e3, ""),
            Dimension::Other => (COUNT, 1e3, self.stated.as_str()),
        };
        let fitting = steps.iter().rfind(|(size, _)| largest * self.scale >= size * leeway);
        let (size, prefix) = fitting.filter(|_| largest > 0.0).unwrap_or(&steps[0]);
        (self.scale / size, format!("{prefix} {unit}").trim().into())
    }

    /// Three significant digits with a fitting prefix, such as `12.3 ms`. NaN is "not measured".
    pub fn format(&self, value: f64) -> String {
        let value = value * self.scale;
        match self.dimension {
            _ if value.is_nan() => NOT_MEASURED.into(),
            _ if value == 0.0 => "0".into(),
            Dimension::Time if value.abs() < 1e6 => with_prefix(value, TIME),
            Dimension::Time => format!("{} s", with_prefix(value, COUNT)),
            Dimension::Bytes => with_prefix(value, BYTES),
            Dimension::Count if value.fract() == 0.0 && (0.0..1e4).contains(&value) => grouped(value as u64),
            Dimension::Count => with_prefix(value, COUNT),
            Dimension::Other => format!("{} {}", with_prefix(value, COUNT), self.stated),
        }
    }
}

fn with_prefix(value: f64, steps: &[(f64, &str)]) -> String {
    let (size, suffix) = steps.iter().rfind(|(size, _)| value.abs() >= size * 0.9995).unwrap_or(&steps[0]);
    if *size == 1.0 && value.fract() == 0.0 && value.abs() < 100.0 && !suffix.ends_with('s') {
        return format!("{value}{suffix}");
    }
    format!("{}{suffix}", significant(value / size))
}

#[test]
fn values_get_a_fitting_prefix() {
    let cases = [
        ("usec", 27339729.0, "27.3 s"),
        ("sec", 0.0009999, "1.00 ms"),
        ("sec", 1888.35, "1,888 s"),
        ("bytes", 11830262400.0, "11.8 GB"),
        ("bytes", 8.0, "8 B"),
        ("occ", 285.0, "285"),
        ("occ", 117244283.0, "117M"),
        ("J", 2500.0, "2.50k J"),
    ];
    for (unit, value, text) in cases {
        assert_eq!(Unit::new(unit).format(value), text);
    }
}
