//! MPI datatypes, and the bytes that they cover.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A buffer in more pieces than this is not looked at piece by piece.
pub const MAX_BLOCKS: usize = 1 << 22;
const MAX_NESTING: u32 = 200;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Basic {
    pub name: String,
    pub size: i64,
}

/// Adjacent elements of one basic type.
#[derive(Clone, Debug)]
pub struct Block {
    pub bytes: Range<i64>,
    pub basic: Arc<Basic>,
}

/// `count` copies of a datatype, `step` bytes apart.
#[derive(Debug)]
pub struct Part {
    pub offset: i64,
    pub count: i64,
    pub step: i64,
    pub datatype: Arc<Datatype>,
}

#[derive(Debug, Default)]
enum Recipe {
    #[default]
    Unknown,
    Basic(Arc<Basic>),
    Parts(Vec<Part>),
}

#[derive(Debug, Default)]
pub struct Datatype {
    pub size: i64,
    pub extent: i64,
    /// From its first byte to its last.
    pub span: Range<i64>,
    recipe: Recipe,
    nesting: u32,
    blocks: OnceLock<Option<Vec<Block>>>,
}

impl Datatype {
    /// Its layout is unknown unless the name is that of a predefined type.
    pub fn described(name: String, size: i64, extent: i64, span: Range<i64>) -> Self {
        let basic = Basic { name, size: span.end.saturating_sub(span.start).max(1) };
        let recipe = if basic.name.starts_with("MPI_") { Recipe::Basic(basic.into()) } else { Recipe::Unknown };
        Self { size, extent, span, recipe, ..Self::default() }
    }

    pub fn made_of(&self, parts: Vec<Part>) -> Self {
        let nesting = parts.iter().map(|part| part.datatype.nesting + 1).max().unwrap_or(0);
        let (recipe, nesting) =
            if nesting > MAX_NESTING { (Recipe::Unknown, 0) } else { (Recipe::Parts(parts), nesting) };
        Self { size: self.size, extent: self.extent, span: self.span.clone(), recipe, nesting, blocks: OnceLock::new() }
    }

    pub fn is_derived(&self) -> bool {
        matches!(self.recipe, Recipe::Parts(_))
    }

    /// In the order of its signature. `None` if its layout is unknown or too large.
    pub fn blocks(&self) -> Option<&[Block]> {
        let flatten = || match &self.recipe {
            Recipe::Unknown => None,
            Recipe::Basic(basic) => Some(Vec::from_iter(
                (!self.span.is_empty()).then(|| Block { bytes: self.span.clone(), basic: basic.clone() }),
            )),
            Recipe::Parts(parts) => {
                let mut blocks = Vec::new();
                parts
                    .iter()
                    .try_for_each(|part| part.datatype.append(part.offset, part.count, part.step, &mut blocks))?;
                Some(blocks)
            }
        };
        self.blocks.get_or_init(flatten).as_deref()
    }

    /// Adds the blocks of `count` copies.
    pub fn append(&self, offset: i64, count: i64, step: i64, blocks: &mut Vec<Block>) -> Option<()> {
        let own = if count > 0 { self.blocks()? } else { &[] };
        let (count, copies) = match own {
            [] => (0, 1),
            [only] if only.bytes.end.checked_sub(only.bytes.start)? == step => (1, count),
            _ => (count, 1),
        };
        (usize::try_from(count).ok()?.checked_mul(own.len())? <= MAX_BLOCKS.checked_sub(blocks.len())?).then_some(())?;
        for (copy, block) in (0..count).flat_map(|copy| own.iter().map(move |block| (copy, block))) {
            let start = step.checked_mul(copy)?.checked_add(offset)?.checked_add(block.bytes.start)?;
            let end = block.bytes.end.checked_sub(block.bytes.start)?.checked_mul(copies)?.checked_add(start)?;
            match blocks.last_mut() {
                Some(last) if last.bytes.end == start && last.basic == block.basic => last.bytes.end = end,
                _ => blocks.push(Block { bytes: start..end, basic: block.basic.clone() }),
            }
        }
        Some(())
    }
}

impl Part {
    pub fn contiguous(offset: i64, count: i64, datatype: Arc<Datatype>) -> Self {
        Self { offset, count, step: datatype.extent, datatype }
    }

    pub fn repeated(self, offset: i64, count: i64, step: i64) -> Self {
        Self { offset, count, step, datatype: Datatype::default().made_of(vec![self]).into() }
    }

    /// Each dimension is its size, the size of the part and its start. The first varies fastest.
    pub fn subarray(element: Arc<Datatype>, dimensions: impl Iterator<Item = [i64; 3]>) -> Self {
        let (mut step, mut part) = (element.extent, Self::contiguous(0, 1, element));
        for [size, count, start] in dimensions {
            part = part.repeated(start.saturating_mul(step), count, step);
            step = step.saturating_mul(size);
        }
        part
    }
}

#[test]
fn a_subarray_covers_its_rows() {
    let int = Arc::new(Datatype::described("MPI_INT".into(), 4, 4, 0..4));
    let bytes = |dimensions: [[i64; 3]; 2]| {
        let subarray = Datatype::default().made_of(vec![Part::subarray(int.clone(), dimensions.into_iter())]);
        subarray.blocks().map(|blocks| blocks.iter().map(|block| (block.bytes.start, block.bytes.end)).collect())
    };
    assert_eq!(bytes([[10, 3, 2], [5, 2, 1]]), Some(vec![(48, 60), (88, 100)]));
    assert_eq!(bytes([[10, 10, 0], [1 << 40, 1 << 30, 1]]), Some(vec![(40, 40 + (40 << 30))]));
    assert_eq!(bytes([[10, 3, 0], [1 << 40, 1 << 30, 1]]), None);
}
