//! What the colour of each node stands for. The colours themselves belong to the theme.

use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::scaling::Losses;
use super::{Colouring, Column, Measure, Reduction};
use crate::error::Result;
use crate::model::{Class, FrameKind};
use crate::progress::Progress;

/// More colours than this cannot be told apart.
pub(super) const MAX_MODULES: usize = 8;

#[derive(Clone)]
pub struct Category {
    pub label: String,
    /// Its self cost, as a share of all. NaN where it serves several pictures.
    pub share: f64,
    /// `None` is the neutral colour.
    pub hue: Option<usize>,
}

pub enum Shading {
    Modules {
        of_frame: Vec<u8>,
        categories: Vec<Category>,
    },
    Classes {
        of_node: Vec<Class>,
        categories: Vec<Category>,
    },
    SelfCost {
        highest: f64,
    },
    Imbalance,
    Value {
        highest: f64,
    },
    /// For what does not add up. The scale spans the nodes that are wide enough to see.
    Span {
        lowest: f64,
        highest: f64,
    },
    /// The means of the chosen ranks, and of the others.
    Rest([Arc<Column>; 2]),
    Change(Arc<super::compare::Change>),
    /// Or why there is none.
    Loss(Result<Losses>),
    /// Its values by node and the highest of them, or why there are none.
    Index(super::Index, Result<(Vec<f64>, f64)>),
}

impl Shading {
    /// `sizes` is what widths come from.
    pub fn new(
        colouring: Option<Colouring>,
        measure: &Measure,
        sizes: &Measure,
        rest: Option<[Arc<Column>; 2]>,
    ) -> Self {
        let tree = measure.tree();
        let self_cost = || Self::SelfCost { highest: tree.nodes().map(|node| sizes.spent(node)).fold(0.0, f64::max) };
        let value = || {
            if measure.series.formula.is_none() {
                return Self::Value { highest: tree.nodes().map(|node| measure.total(node)).fold(0.0, f64::max) };
            }
            let wide = tree
                .nodes()
                .filter(|&node| sizes.column.share(sizes.column.total(node)) > 0.005)
                .map(|node| measure.total(node));
            let (lowest, highest) =
                wide.fold((f64::NAN, f64::NAN), |(low, high), value| (value.min(low), value.max(high)));
            Self::Span { lowest, highest }
        };
        let is_imbalance = measure.choice.reduction == Reduction::Imbalance;
        match (colouring, rest) {
            (_, Some(means)) => Self::Rest(means),
            (Some(Colouring::Module), _) => Self::modules(sizes),
            (Some(Colouring::Class), _) => Self::classes(sizes),
            (Some(Colouring::SelfCost), _) => self_cost(),
            (Some(Colouring::Imbalance), _) => Self::Imbalance,
            _ if is_imbalance => Self::Imbalance,
            (Some(Colouring::Value), _) => value(),
            _ if !measure.nests() => value(),
            // A trace of MPI is about when ranks compute and when they communicate.
            _ if measure.series.runs().all(|run| run.has_trace())
                && tree.classes().iter().any(|class| class.is_mpi()) =>
            {
                Self::classes(sizes)
            }
            _ => Some(Self::modules(sizes))
                .filter(Self::tells_apart)
                .or_else(|| Some(Self::classes(sizes)).filter(Self::tells_apart))
                .unwrap_or_else(self_cost),
        }
    }

    pub(super) fn of_index(index: super::Index, measure: &Measure, progress: &Progress) -> Result<Self> {
        let with_highest = |values: Vec<f64>| {
            let highest = values.iter().copied().fold(0.0, f64::max);
            (values, highest)
        };
        let values = index.by_node(measure, progress).map(with_highest);
        progress.check().map(|()| Self::Index(index, values))
    }

    pub fn colouring(&self) -> Colouring {
        match self {
            Self::Modules { .. } => Colouring::Module,
            Self::Classes { .. } => Colouring::Class,
            Self::SelfCost { .. } => Colouring::SelfCost,
            Self::Imbalance => Colouring::Imbalance,
            Self::Value { .. } | Self::Span { .. } => Colouring::Value,
            Self::Rest(_) => Colouring::Rest,
            Self::Change(_) => Colouring::Change,
            Self::Loss(_) => Colouring::Loss,
            Self::Index(index, _) => index.colouring(),
        }
    }

    pub fn categories(&self) -> &[Category] {
        match self {
            Self::Modules { categories, .. } | Self::Classes { categories, .. } => categories,
            _ => &[],
        }
    }

    fn tells_apart(&self) -> bool {
        let coloured = || self.categories().iter().filter(|category| category.hue.is_some());
        coloured().count() > 1 && coloured().any(|category| category.share != 0.0)
    }

    /// The modules with the most self cost get a colour each.
    pub(super) fn modules(sizes: &Measure) -> Self {
        let tree = sizes.tree();
        // For each frame, its self cost and its widest box.
        let mut frame_costs = vec![(0.0, 0.0f64); tree.frames().count()];
        for node in tree.nodes() {
            let (own, widest) = &mut frame_costs[tree.frame_id(node).index()];
            (*own, *widest) = (*own + sizes.spent(node), widest.max(sizes.column.total(node).abs()));
        }
        let frames = tree.frames();
        let origin = |id| if frames.get(id).kind == FrameKind::Program { "" } else { frames.origin(id) };
        let origins: Vec<&str> = frames.par_ids().map(origin).collect();
        let mut costs: HashMap<&str, (f64, f64)> = HashMap::new();
        for (origin, (own, widest)) in origins.iter().zip(frame_costs).filter(|(_, (_, widest))| *widest > 0.0) {
            let sum = costs.entry(origin).or_default();
            *sum = (sum.0 + own, sum.1.max(widest));
        }

        let unknown = costs.remove("").unwrap_or_default().0;
        let mut ranked: Vec<_> = costs.into_iter().collect();
        ranked.sort_unstable_by(|(a, x), (b, y)| y.0.total_cmp(&x.0).then(y.1.total_cmp(&x.1)).then(a.cmp(b)));
        let mut ranked: Vec<(&str, f64)> = ranked.into_iter().map(|(name, (own, _))| (name, own)).collect();
        let others = ranked.split_off(ranked.len().min(MAX_MODULES));
        let place = |origin: &&str| ranked.iter().position(|(name, _)| name == origin).unwrap_or(ranked.len()) as u8;
        let of_frame = origins.iter().map(place).collect();

        let category = |label: &str, cost, hue| Category { label: label.into(), share: sizes.column.share(cost), hue };
        let mut categories: Vec<_> =
            ranked.iter().zip(0..).map(|(&(name, cost), hue)| category(name, cost, Some(hue))).collect();
        let rest = others.iter().fold(unknown, |sum, (_, cost)| sum + cost);
        categories.push(category(
            match (others.is_empty(), unknown != 0.0) {
                (true, _) => "unknown",
                (false, true) => "other, unknown",
                _ => "other",
            },
            rest,
            None,
        ));
        Self::Modules { of_frame, categories }
    }

    fn classes(sizes: &Measure) -> Self {
        let of_node = sizes.tree().classes();
        let mut costs = [None; Class::ALL.len()];
        of_node
            .iter()
            .zip(sizes.tree().nodes())
            .for_each(|(&class, node)| *costs[class as usize].get_or_insert(0.0) += sizes.spent(node));
        let category = |class: Class| {
            let share =
                sizes.column.share(costs[class as usize].filter(|&cost| cost != 0.0 || class == Class::Computation)?);
            Some(Category { label: class.label().into(), share, hue: Some(class_hue(class)) })
        };
        Self::Classes { of_node, categories: Class::ALL.into_iter().filter_map(category).collect() }
    }
}

/// The hues after those of modules are a family, for the classes of MPI.
pub fn class_hue(class: Class) -> usize {
    match class {
        Class::Computation => 0,
        Class::MpiPointToPoint => 1,
        Class::OpenMp => 2,
        Class::Io => 7,
        Class::Overhead => 4,
        Class::MpiIo => 3,
        Class::MpiOneSided => 5,
        Class::MpiCollective => MAX_MODULES,
        Class::MpiSynchronisation => MAX_MODULES + 1,
        Class::MpiOther => MAX_MODULES + 2,
    }
}
