//! Ranges of addresses that may overlap, so that those near an access are found without a look at the others.

use std::collections::BTreeMap;
use std::ops::Range;

/// Ranges of about the same length are kept together, since that bounds how early one that overlaps can start.
#[derive(Default)]
pub struct Intervals {
    /// By the bits in a range's length, and then by its start and its owner: its end.
    classes: BTreeMap<u32, BTreeMap<(i64, usize), i64>>,
}

fn class(range: &Range<i64>) -> Option<u32> {
    (!range.is_empty()).then(|| range.end.abs_diff(range.start).ilog2() + 1)
}

impl Intervals {
    pub fn insert(&mut self, range: &Range<i64>, owner: usize) {
        if let Some(class) = class(range) {
            self.classes.entry(class).or_default().insert((range.start, owner), range.end);
        }
    }

    pub fn remove(&mut self, range: &Range<i64>, owner: usize) {
        if let Some(class) = class(range)
            && let Some(ranges) = self.classes.get_mut(&class)
            && ranges.remove(&(range.start, owner)).is_some()
            && ranges.is_empty()
        {
            self.classes.remove(&class);
        }
    }

    /// An owner comes once for each of its ranges that overlaps.
    pub fn overlapping(&self, wanted: Range<i64>) -> impl Iterator<Item = usize> {
        let Range { start, end } = wanted;
        self.classes.iter().filter(move |_| start < end).flat_map(move |(class, ranges)| {
            let earliest = start.saturating_sub_unsigned(u64::MAX >> (64 - class));
            ranges.range((earliest, 0)..(end, 0)).filter(move |(_, last)| **last > start).map(|((_, owner), _)| *owner)
        })
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(2027), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn finds_what_a_scan_finds(ranges in proptest::collection::vec((-40..40i64, 0..40i64), 2..30)) {
        let ranges: Vec<_> = ranges.into_iter().map(|(start, length)| start..start + length).chain(Some(i64::MIN..i64::MAX)).collect();
        let mut intervals = Intervals::default();
        ranges.iter().enumerate().for_each(|(owner, range)| intervals.insert(range, owner));
        intervals.remove(&ranges[0], 0);
        for wanted in &ranges {
            let mut found: Vec<_> = intervals.overlapping(wanted.clone()).collect();
            found.sort_unstable();
            let overlaps = |&owner: &usize| ranges[owner].start.max(wanted.start) < ranges[owner].end.min(wanted.end);
            assert_eq!(found, (1..ranges.len()).filter(overlaps).collect::<Vec<_>>());
        }
    }
}
