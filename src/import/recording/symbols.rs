//! Looks up a recording's addresses in the programs and libraries that it ran with.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use hashbrown::HashSet;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};
use rayon::prelude::*;

use super::folder::RankFiles;
use super::names::{Module, Names, Place};
use crate::error::Result;

type Elf<'a> = object::File<'a, &'a ReadCache<File>>;

/// Gives the names, and the modules that are gone or have changed. `on_read` sees each rank's files.
pub fn resolve(
    ranks: &BTreeMap<u32, Vec<PathBuf>>,
    on_read: impl Fn(&[PathBuf], &RankFiles) + Sync,
) -> Result<(Names, BTreeSet<String>)> {
    let gather = |(&rank, paths): (&u32, &Vec<PathBuf>)| {
        let mut addresses = HashSet::new();
        let files = RankFiles::read(rank, paths, |stack| addresses.extend(stack.iter().copied()))?;
        on_read(paths, &files);
        Ok((files.modules, addresses))
    };
    let mut wanted: BTreeMap<String, (Module, BTreeSet<u64>)> = BTreeMap::new();
    for (modules, addresses) in ranks.par_iter().map(gather).collect::<Result<Vec<_>>>()? {
        for (module, offset) in addresses.into_iter().filter_map(|address| Module::find(&modules, address)) {
            wanted.entry(module.path.clone()).or_insert_with(|| (module.clone(), BTreeSet::new())).1.insert(offset);
        }
    }
    let found: Vec<_> =
        wanted.into_par_iter().map(|(path, (module, offsets))| (path, look_up(&module, &offsets))).collect();
    // The kernel's own library has no file.
    let lost = found.iter().filter(|(path, names)| names.is_none() && path.contains('/')).map(|(path, _)| path.clone());
    let lost = lost.collect();
    Ok((Names(found.into_iter().filter_map(|(path, names)| Some((path, names?))).collect()), lost))
}

fn look_up(module: &Module, offsets: &BTreeSet<u64>) -> Option<BTreeMap<u64, Vec<Place>>> {
    let path = Path::new(&module.path);
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    let changed = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    ((metadata.len(), changed) == (module.size as u64, module.changed as u64)).then_some(())?;

    let cache = ReadCache::new(File::open(path).ok()?);
    let elf = Elf::parse(&cache).ok()?;
    let separate = debug_file(path, &elf);
    let separate_cache = separate.as_ref().and_then(|path| File::open(path).ok()).map(ReadCache::new);
    let separate_elf = separate_cache.as_ref().and_then(|cache| Elf::parse(cache).ok());
    let (symbols, starts) =
        (functions([&elf].into_iter().chain(&separate_elf)), unwind_starts(&elf).unwrap_or_default());
    let dwarf = addr2line::Loader::new(separate.as_deref().unwrap_or(path)).ok();

    let places = |offset: u64| {
        let symbol = symbols.range(..=offset).next_back().filter(|&(start, &(size, _))| offset - start < size);
        let start = starts[..starts.partition_point(|&start| start <= offset)].last().copied().unwrap_or(offset);
        let outer = symbol.map_or_else(|| module.nameless(start), |(_, &(_, name))| name.into());
        let mut places = Vec::new();
        let mut frames = dwarf.as_ref().and_then(|dwarf| dwarf.find_frames(offset).ok());
        while let Some(frame) = frames.as_mut().and_then(|frames| frames.next().ok()?) {
            let name = frame.function.as_ref().and_then(|function| function.raw_name().ok());
            let (file, line) = frame.location.map_or((None, None), |location| (location.file, location.line));
            let function = name.as_deref().unwrap_or(&outer).into();
            places.push(Place { function, file: file.map(Into::into), line, ..Place::default() });
        }
        if places.is_empty() {
            places.push(Place { function: outer.into(), ..Place::default() });
        }
        places.reverse();
        places
    };
    Some(offsets.iter().map(|&offset| (offset, places(offset))).collect())
}

/// Where GDB would look: by build id, and by the name in `.gnu_debuglink`.
fn debug_file(path: &Path, elf: &Elf<'_>) -> Option<PathBuf> {
    const ROOT: &str = "/usr/lib/debug";
    let id = elf.build_id().ok().flatten();
    let by_id = id.and_then(<[u8]>::split_first).map(|(first, rest)| {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        PathBuf::from(format!("{ROOT}/.build-id/{first:02x}/{rest}.debug"))
    });
    let link = elf.gnu_debuglink().ok().flatten().map(|(name, _)| String::from_utf8_lossy(name).into_owned());
    let folder = path.parent()?;
    let folders = [folder.into(), folder.join(".debug"), PathBuf::from(format!("{ROOT}{}", folder.display()))];
    let by_link = link.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    let is_its_own = |other: &PathBuf| {
        let cache = File::open(other).map(ReadCache::new);
        cache.is_ok_and(|cache| Elf::parse(&cache).is_ok_and(|other| other.build_id().ok().flatten() == id))
    };
    by_id.into_iter().chain(by_link).find(|other| other.is_file() && is_its_own(other))
}

/// By address: size and name. Of aliases, the shortest name is the one that people know.
fn functions<'a>(files: impl Iterator<Item = &'a Elf<'a>>) -> BTreeMap<u64, (u64, &'a str)> {
    let mut functions = BTreeMap::new();
    let symbols = files.flat_map(|elf| elf.symbols().chain(elf.dynamic_symbols()));
    for symbol in symbols.filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0) {
        let name = symbol.name().unwrap_or_default().split('@').next().unwrap_or_default();
        let known = functions.entry(symbol.address()).or_insert((symbol.size(), name));
        known.1 = std::cmp::min_by_key(known.1, name, |name| (name.is_empty(), name.len(), *name));
    }
    functions
}

/// Where functions begin, from the unwinder's index, which even a stripped file has.
fn unwind_starts(elf: &Elf<'_>) -> Option<Vec<u64>> {
    // Version 1, with the table in pairs of 32-bit offsets from the section, as all linkers write it.
    const HEADER: [u8; 4] = [1, 0x1b, 0x03, 0x3b];
    let section = elf.section_by_name(".eh_frame_hdr")?;
    let table = section.data().ok()?.strip_prefix(&HEADER)?.get(8..)?;
    let start = |&[a, b, c, d, ..]: &[u8; 8]| section.address().wrapping_add(i32::from_le_bytes([a, b, c, d]) as u64);
    Some(table.as_chunks().0.iter().map(start).collect())
}
