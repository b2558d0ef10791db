//! Numbers as a typeset table has them: the unit in the heading, and the same decimals all the way down.

use super::{Cell, Kind, Table};
use crate::model::Unit;
use crate::text::{NOT_MEASURED, grouped};

/// In a column's largest number. Small numbers get no more decimals than this allows.
const MOST_DIGITS: i32 = 5;

pub struct Spelling {
    pub unit: String,
    factor: f64,
    /// `None` is as many as each number has.
    decimals: Option<usize>,
    is_signed: bool,
}

fn unit_of(kind: &Kind) -> Option<&Unit> {
    if let Kind::Amount(unit) | Kind::Difference(unit) = kind { Some(unit) } else { None }
}

impl Table {
    fn sizes(&self, field: usize) -> impl Iterator<Item = f64> {
        self.rows.iter().filter_map(move |row| match row.cells[field] {
            Cell::Number(number) if number.is_finite() && number != 0.0 => Some(number.abs()),
            _ => None,
        })
    }

    /// Fields of one unit get the same prefix and decimals, so that they can be compared.
    pub fn spelling(&self, field: usize) -> Spelling {
        let kind = &self.fields[field].kind;
        let is_alike = |&other: &usize| match unit_of(kind) {
            Some(unit) => unit_of(&self.fields[other].kind) == Some(unit),
            None => other == field,
        };
        let stored = || (0..self.fields.len()).filter(is_alike).flat_map(|other| self.sizes(other));
        let (factor, unit) = match kind {
            Kind::Amount(unit) | Kind::Difference(unit) => unit.prefixed(stored().fold(0.0, f64::max)),
            Kind::Share | Kind::Growth => (100.0, "%".into()),
            Kind::ShareDifference => (100.0, "points".into()),
            Kind::Code | Kind::Words | Kind::Formula | Kind::Plain | Kind::Ratio => (1.0, String::new()),
        };
        let sizes = || stored().map(|size| size * factor);
        let decade = |size: Option<f64>| size.map_or(0, |size| size.log10().floor() as i32);
        let (largest, smallest) = (decade(sizes().reduce(f64::max)), decade(sizes().reduce(f64::min)));
        let decimals = match kind {
            Kind::Plain => None,
            Kind::Share | Kind::Growth | Kind::ShareDifference => Some((1 - largest).clamp(1, 3)),
            Kind::Ratio => Some(2),
            _ if sizes().all(|size| size.fract() == 0.0) => Some(0),
            _ => Some((1 - smallest).clamp(2 - largest, MOST_DIGITS - 1 - largest).clamp(0, 9)),
        };
        let is_signed = matches!(kind, Kind::Difference(_) | Kind::Growth | Kind::ShareDifference);
        Spelling { unit, factor, decimals: decimals.map(|decimals| decimals as usize), is_signed }
    }
}

impl Spelling {
    /// What is too small for the decimals shows as under their last, and never as nothing.
    pub fn spell(&self, value: f64) -> String {
        let (size, sign) = ((value * self.factor).abs(), if self.is_signed && value > 0.0 { "+" } else { "" });
        let sign = if value < 0.0 { "−" } else { sign };
        let Some(decimals) = self.decimals.filter(|_| size.is_finite()) else {
            return if size.is_finite() { format!("{sign}{size}") } else { NOT_MEASURED.into() };
        };
        let digits = format!("{size:.decimals$}");
        if size > 0.0 && digits.parse() == Ok(0.0) {
            let least = format!("{:.decimals$}", 0.1f64.powi(decimals as i32));
            return if value < 0.0 { format!(">−{least}") } else { format!("<{least}") };
        }
        let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        format!("{sign}{}{fraction}", whole.parse().map_or_else(|_| whole.into(), grouped))
    }
}
