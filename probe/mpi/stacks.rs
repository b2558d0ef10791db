//! Call stacks. Unwinding takes microseconds, so each stack is unwound once. After that it is recognised by its return
//! addresses, which lie in the same places whenever the stack pointer is the same.

use std::ffi::{OsStr, c_int};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;

use crate::log::{Log, text};
use crate::record;
use crate::system::{self, Map, keeping_errno, locked};

/// Deeper stacks lose their outer frames.
const MAX_DEPTH: usize = 1024;
/// What is remembered is dropped at this many frames, which bounds memory.
const MAX_REMEMBERED: usize = 1 << 17;

#[derive(Clone, Copy)]
struct Frame {
    address: usize,
    /// Where x86-64 keeps the address.
    slot: usize,
    was_interrupted: bool,
}

#[expect(improper_ctypes, reason = "the unwinder only passes the frames on")]
unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(usize, &mut Vec<Frame>) -> c_int, frames: &mut Vec<Frame>) -> c_int;
    fn _Unwind_GetIPInfo(context: usize, was_interrupted: &mut c_int) -> usize;
    fn _Unwind_GetCFA(context: usize) -> usize;
}

/// A stack as far as it has been recognised.
#[derive(Clone, Copy)]
enum Node {
    /// `last` is the address that was found in the slot last time, and where it led.
    Inner {
        slot: usize,
        last: (usize, usize),
    },
    Whole(u32),
}

pub struct Stacks {
    own: Range<usize>,
    frames: Vec<Frame>,
    addresses: Vec<i64>,
    nodes: Vec<Node>,
    /// From a node and a return address, or from a name and a stack pointer.
    edges: Map<(usize, usize), usize>,
    ids: Map<(&'static str, Vec<i64>), u32>,
    remembered: usize,
    count: u32,
}

impl Stacks {
    pub fn new() -> Self {
        Self {
            own: system::own_addresses(),
            frames: Vec::with_capacity(MAX_DEPTH),
            addresses: Vec::with_capacity(MAX_DEPTH),
            nodes: Vec::new(),
            edges: Map::default(),
            ids: Map::default(),
            remembered: 0,
            count: 0,
        }
    }

    /// Does not allocate.
    fn unwind(&mut self) {
        extern "C" fn visit(context: usize, frames: &mut Vec<Frame>) -> c_int {
            let mut flag = 0;
            // SAFETY: the unwinder passes its own context.
            let (address, top) = unsafe { (_Unwind_GetIPInfo(context, &mut flag), _Unwind_GetCFA(context)) };
            if address != 0 {
                frames.push(Frame { address, slot: top.wrapping_sub(8), was_interrupted: flag != 0 });
            }
            c_int::from(frames.len() == MAX_DEPTH)
        }
        self.frames.clear();
        // SAFETY: `visit` takes what is passed here.
        unsafe { _Unwind_Backtrace(visit, &mut self.frames) };
    }

    /// Each is inside its call instruction, innermost first.
    fn keep_addresses(&mut self, first: usize) {
        let frames = self.frames[first..].iter().filter(|frame| !self.own.contains(&frame.address));
        self.addresses.clear();
        self.addresses.extend(frames.map(|frame| frame.address as i64 - i64::from(!frame.was_interrupted)));
    }

    /// For a signal handler: the stack of what it interrupted.
    pub fn interrupted(&mut self) -> &[i64] {
        self.unwind();
        self.keep_addresses(self.frames.iter().position(|frame| frame.was_interrupted).unwrap_or(self.frames.len()));
        &self.addresses
    }

    /// The number of the present stack with `name` on top, which is defined in the log if it is new.
    #[inline(never)]
    pub fn current(&mut self, name: &'static str, log: &mut Log) -> u32 {
        let marker = 0u8;
        let root = (name.as_ptr() as usize, std::hint::black_box(&raw const marker) as usize);
        self.recognise(root).unwrap_or_else(|| keeping_errno(|| self.learn(root, name, log)))
    }

    fn recognise(&mut self, root: (usize, usize)) -> Option<u32> {
        let mut node = *self.edges.get(&root)?;
        loop {
            match &mut self.nodes[node] {
                Node::Whole(id) => return Some(*id),
                Node::Inner { slot, last } => {
                    // SAFETY: the frames so far are those that had this slot in their caller, on this thread's stack.
                    let address = unsafe { (*slot as *const usize).read_volatile() };
                    if last.0 != address {
                        *last = (address, *self.edges.get(&(node, address))?);
                    }
                    node = last.1;
                }
            }
        }
    }

    #[cold]
    fn learn(&mut self, root: (usize, usize), name: &'static str, log: &mut Log) -> u32 {
        if self.remembered > MAX_REMEMBERED {
            (self.nodes, self.edges, self.ids, self.remembered) = Default::default();
        }
        self.unwind();
        self.keep_addresses(0);
        self.remembered += self.frames.len();
        let id = *self.ids.entry((name, self.addresses.clone())).or_insert_with(|| {
            note_modules(log);
            record!(log, Stack, self.count, name.len(); [text(name.as_bytes()), self.addresses.clone()].concat());
            self.count += 1;
            self.count - 1
        });
        if cfg!(target_arch = "x86_64") && !self.frames.iter().any(|frame| frame.was_interrupted) {
            self.remember(root, id);
        }
        id
    }

    fn remember(&mut self, root: (usize, usize), id: u32) {
        let mut edge = root;
        for frame in self.frames.iter().filter(|frame| frame.slot > root.1) {
            let node = *self.edges.entry(edge).or_insert(self.nodes.len());
            match self.nodes.get(node) {
                None => self.nodes.push(Node::Inner { slot: frame.slot, last: (usize::MAX, 0) }),
                Some(Node::Inner { slot, .. }) if *slot == frame.slot => {}
                // A frame whose size varies: such a stack is unwound each time.
                Some(_) => return,
            }
            edge = (node, frame.address);
        }
        self.edges.insert(edge, self.nodes.len());
        self.nodes.push(Node::Whole(id));
    }
}

/// Records the libraries that have been loaded since the last time.
pub fn note_modules(log: &mut Log) {
    static KNOWN: Mutex<(u64, Vec<system::Module>)> = Mutex::new((0, Vec::new()));
    let loads = system::loads();
    if locked(&KNOWN).0 == loads {
        return;
    }
    let modules = system::modules();
    let mut known = locked(&KNOWN);
    for module in &modules {
        if !known.1.iter().any(|old| (&old.path, old.bias) == (&module.path, module.bias)) {
            let name =
                OsStr::from_bytes(if module.path.is_empty() { b"/proc/self/exe" } else { module.path.to_bytes() });
            let path = std::fs::canonicalize(name).unwrap_or_else(|_| name.into());
            let (size, changed) = path.metadata().map_or((0, 0), |file| (file.size() as i64, file.mtime()));
            let Range { start, end } = module.addresses;
            record!(log, Module, module.bias, start, end, size, changed; text(path.as_os_str().as_bytes()));
        }
    }
    *known = (loads, modules);
}
