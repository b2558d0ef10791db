//! From a stack's addresses to its call path.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

/// A program or library as one process had it loaded.
#[derive(Clone)]
pub struct Module {
    pub path: String,
    /// What the loader added to the file's addresses.
    pub bias: i64,
    pub addresses: Range<i64>,
    /// Of the file, to tell whether it has been rebuilt since.
    pub size: i64,
    pub changed: i64,
}

impl Module {
    /// The module that holds the address, and the address in its file.
    pub fn find(modules: &[Self], address: i64) -> Option<(&Self, u64)> {
        let module = modules.iter().rfind(|module| module.addresses.contains(&address))?;
        Some((module, address.wrapping_sub(module.bias) as u64))
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn nameless(&self, offset: u64) -> String {
        format!("{}+{offset:#x}", self.name())
    }
}

/// A position in a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "StoredPlace", into = "StoredPlace")]
pub struct Place {
    pub function: Arc<str>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
    pub module: Arc<str>,
}

#[derive(Serialize, Deserialize)]
struct StoredPlace {
    function: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
}

impl From<StoredPlace> for Place {
    fn from(StoredPlace { function, file, line }: StoredPlace) -> Self {
        Self { function: function.into(), file: file.map(Into::into), line, module: Arc::default() }
    }
}

impl From<Place> for StoredPlace {
    fn from(Place { function, file, line, .. }: Place) -> Self {
        Self { function: function.to_string(), file: file.as_deref().map(Into::into), line }
    }
}

/// By the module's path and the address in its file: the function there, and those inlined into it.
#[derive(Default, Serialize, Deserialize)]
pub struct Names(pub BTreeMap<String, BTreeMap<u64, Vec<Place>>>);

#[derive(Clone, Debug, Default)]
pub struct CallPath {
    /// From the root.
    pub places: Vec<Place>,
    /// Such as `MPI_Put` or `load`. Empty for a sample.
    pub call: Arc<str>,
}

impl Names {
    pub fn add(&mut self, other: Self) {
        for (module, places) in other.0 {
            self.0.entry(module).or_default().extend(places);
        }
    }

    /// `addresses` are innermost first.
    pub fn call_path(&self, modules: &[Module], addresses: &[i64], call: &str) -> CallPath {
        let mut places = Vec::new();
        for &address in addresses.iter().rev() {
            let Some((module, offset)) = Module::find(modules, address) else {
                places.push(Place { function: "[unknown]".into(), ..Place::default() });
                continue;
            };
            let name: Arc<str> = module.name().into();
            match self.0.get(&module.path).and_then(|known| known.get(&offset)) {
                Some(known) => places.extend(known.iter().map(|place| Place { module: name.clone(), ..place.clone() })),
                None => {
                    places.push(Place { function: module.nameless(offset).into(), module: name, ..Place::default() })
                }
            }
        }
        drop_start_up(&mut places);
        drop_hooks(&mut places);
        // Fortran's calls come through MPI's own bindings.
        while !call.is_empty() && places.pop_if(|place| place.module.starts_with("libmpi")).is_some() {}
        CallPath { places, call: call.into() }
    }
}

fn is_runtime(place: &Place) -> bool {
    ["libgomp", "libomp", "libiomp"].iter().any(|name| place.module.starts_with(name))
}

/// The position of the outermost function that OpenMP's runtime has called.
pub fn body(places: &[Place]) -> Option<usize> {
    (1..places.len()).find(|&at| is_runtime(&places[at - 1]) && !is_runtime(&places[at]))
}

/// Puts what OpenMP's workers do in a region under the call that starts the region, if only one such was seen.
pub fn graft_workers(paths: &mut [CallPath]) {
    let mut starts: HashMap<Arc<str>, Option<Vec<Place>>> = HashMap::new();
    for CallPath { places, .. } in paths.iter().filter(|path| !path.places.first().is_some_and(is_runtime)) {
        let Some((callers, inside)) = body(places).map(|at| places.split_at(at)) else { continue };
        let known = starts.entry(inside[0].function.clone()).or_insert_with(|| Some(callers.into()));
        known.take_if(|known| {
            !known.iter().map(|place| &place.function).eq(callers.iter().map(|place| &place.function))
        });
    }
    for CallPath { places, .. } in paths.iter_mut().filter(|path| path.places.first().is_some_and(is_runtime)) {
        if let Some((at, Some(callers))) = body(places).and_then(|at| Some((at, starts.get(&places[at].function)?))) {
            places.splice(..at, callers.iter().cloned());
        }
    }
}

/// Takes off the frames by which libc starts a program or a thread, and names a stripped program's `main`.
fn drop_start_up(places: &mut Vec<Place>) {
    let is_libc = |place: &Place| ["libc.so", "libc-2", "libpthread"].iter().any(|name| place.module.starts_with(name));
    let is_program = matches!(&places[..], [entry, next, ..] if !is_libc(entry) && is_libc(next));
    let first = usize::from(is_program);
    let count = first + places[first..].iter().take_while(|place| is_libc(place)).count();
    if count == places.len() {
        return;
    }
    let is_main = is_program && !places[..count].iter().any(|place| place.function.contains("exit"));
    if is_main && places[count].function.starts_with(&format!("{}+0x", places[0].module)) {
        places[count].function = "main".into();
    }
    places.drain(..count);
}

/// Takes out what `callscape cc` has put in.
fn drop_hooks(places: &mut Vec<Place>) {
    let is_hook =
        |name: &str| name.starts_with("__tsan_") || name.starts_with("__wrap_") || name.contains("callscape_probe");
    places.retain(|place| !is_hook(&place.function));
    places.dedup_by(|real, stand_in| {
        let is_stand_in = real.function == stand_in.function && real.module != stand_in.module;
        if is_stand_in {
            std::mem::swap(real, stand_in);
        }
        is_stand_in
    });
}
