//! Where values were measured: ranks and their threads.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub rank: u32,
    pub thread: u32,
}

impl Location {
    pub fn of_rank(rank: u32) -> Self {
        Self { rank, thread: 0 }
    }
}

/// Whether values are known for each location, or just one location stands for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    #[default]
    EachLocation,
    SumOver(u32),
    SumOverUnknown,
}

#[derive(Clone, Debug)]
pub struct Locations {
    resolution: Resolution,
    /// Empty, or one for each location.
    names: Vec<String>,
    all: Vec<Location>,
    ranks: Vec<u32>,
    /// Sorted by rank; each entry holds until the next.
    hosts: Vec<(u32, String)>,
}

impl Locations {
    /// `all` is in the order in which values are stored.
    pub fn new(all: Vec<Location>) -> Self {
        let mut ranks: Vec<u32> = all.iter().map(|location| location.rank).collect();
        ranks.sort_unstable();
        ranks.dedup();
        Self { all, ranks, hosts: Vec::new(), names: Vec::new(), resolution: Resolution::EachLocation }
    }

    pub fn with_resolution(self, resolution: Resolution) -> Self {
        Self { resolution, ..self }
    }

    pub fn with_names(self, names: Vec<String>) -> Self {
        Self { names: if names.iter().all(String::is_empty) { Vec::new() } else { names }, ..self }
    }

    pub fn resolution(&self) -> Resolution {
        self.resolution
    }

    /// The number of ranks that the values are of.
    pub fn processes(&self) -> usize {
        if let Resolution::SumOver(ranks) = self.resolution { ranks as usize } else { self.ranks.len() }
    }

    /// What the thread is called, or an empty string.
    pub fn name(&self, location: usize) -> &str {
        self.names.get(location).map_or("", String::as_str)
    }

    /// Each host with the first of its ranks. One holds until the next.
    pub fn hosts(&self) -> &[(u32, String)] {
        &self.hosts
    }

    pub fn with_hosts<S: Ord + Into<String>>(mut self, mut host_of_rank: Vec<(u32, S)>) -> Self {
        host_of_rank.sort_unstable();
        host_of_rank.dedup_by(|next, kept| next.1 == kept.1);
        self.hosts = host_of_rank.into_iter().map(|(rank, host)| (rank, host.into())).collect();
        self
    }

    pub fn all(&self) -> &[Location] {
        &self.all
    }

    /// The loaded ranks, ascending. They need not be consecutive.
    pub fn ranks(&self) -> &[u32] {
        &self.ranks
    }

    /// Whether some rank has more than one.
    pub fn has_threads(&self) -> bool {
        self.all().len() > self.ranks().len()
    }

    pub fn host(&self, rank: u32) -> Option<&str> {
        let after = self.hosts.partition_point(|(first, _)| *first <= rank);
        Some(self.hosts[after.checked_sub(1)?].1.as_str()).filter(|host| !host.is_empty())
    }

    /// The ranks that are not loaded, among the first `world_size` or below the highest loaded one.
    pub fn missing_ranks(&self, world_size: u32) -> RankSet {
        let starts = std::iter::once(0).chain(self.ranks.iter().map(|rank| rank.saturating_add(1)));
        let ends = self.ranks.iter().copied().chain([world_size]);
        RankSet(starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| start..=end - 1).collect())
    }
}

/// Ranks, written as `0-3,8`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct RankSet(Vec<RangeInclusive<u32>>);

impl RankSet {
    fn of_ranges(mut ranges: Vec<RangeInclusive<u32>>) -> Self {
        ranges.sort_unstable_by_key(|range| *range.start());
        ranges.dedup_by(|next, kept| {
            let joins = next.start().saturating_sub(1) <= *kept.end();
            if joins {
                *kept = *kept.start()..=*kept.end().max(next.end());
            }
            joins
        });
        Self(ranges)
    }

    pub fn union<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::of_ranges(sets.into_iter().flat_map(|set| set.0.iter().cloned()).collect())
    }
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().cloned().flatten()
    }

    pub fn contains(&self, rank: u32) -> bool {
        let after = self.0.partition_point(|range| *range.start() <= rank);
        after > 0 && self.0[after - 1].contains(&rank)
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|range| u64::from(range.end() - range.start()) + 1).sum()
    }

    /// `rank 3` or `ranks 0-3,8`.
    pub fn describe(&self) -> String {
        format!(
            "rank{} {}",
            if self.count() == 1 { "" } else { "s" },
            match self.0.get(..2).filter(|_| self.0.len() > 6 || (self.0.len() > 2 && self.to_string().len() > 28)) {
                Some(start) => format!("{},… ({} in all)", Self(start.into()), crate::text::grouped(self.count())),
                None => self.to_string(),
            }
        )
    }
}

impl FromIterator<u32> for RankSet {
    fn from_iter<I: IntoIterator<Item = u32>>(ranks: I) -> Self {
        let mut ranks: Vec<u32> = ranks.into_iter().collect();
        ranks.sort_unstable();
        Self(ranks.chunk_by(|a, b| b - a <= 1).map(|run| run[0]..=run[run.len() - 1]).collect())
    }
}

impl From<RankSet> for String {
    fn from(ranks: RankSet) -> Self {
        ranks.to_string()
    }
}

impl TryFrom<String> for RankSet {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl FromStr for RankSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let range = first.trim().parse::<u32>().ok()?..=last.trim().parse().ok()?;
            (!range.is_empty()).then_some(range)
        };
        let complain = |part: &str| format!("`{part}` is neither a rank nor a rising range of ranks, as in 0-3,8");
        text.split(',')
            .map(|part| parse(part).ok_or_else(|| complain(part)))
            .collect::<Result<_, _>>()
            .map(Self::of_ranges)
    }
}

impl fmt::Display for RankSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, range) in self.0.iter().enumerate() {
            write!(out, "{}{}", if position > 0 { "," } else { "" }, range.start())?;
            if range.end() > range.start() {
                write!(out, "-{}", range.end())?;
            }
        }
        Ok(())
    }
}
