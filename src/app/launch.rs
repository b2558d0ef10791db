//! Opens the native window, or says in one line why that cannot be done.

use std::panic;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use eframe::egui::{IconData, ViewportBuilder};

use super::task::panic_message;
use super::{App, Start};

fn icon() -> IconData {
    use resvg::{tiny_skia, usvg};
    let tree = usvg::Tree::from_str(include_str!("../../assets/callscape.svg"), &usvg::Options::default());
    let (tree, mut pixels) = tree.ok().zip(tiny_skia::Pixmap::new(128, 128)).expect("the bundled icon is valid");
    resvg::render(&tree, tiny_skia::Transform::identity(), &mut pixels.as_mut());
    IconData { width: 128, height: 128, rgba: pixels.take_demultiplied() }
}

/// Returns when the window is closed. `start` is taken only if one opens.
pub fn run(start: &mut Start) -> Result<(), String> {
    let is_unset = |name: &str| std::env::var_os(name).is_none_or(|value| value.is_empty());
    if cfg!(all(unix, not(target_os = "macos")))
        && ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().all(is_unset)
    {
        return Err("neither DISPLAY nor WAYLAND_DISPLAY is set".into());
    }
    // A missing system library ends in a panic inside the window toolkit. Until the window is up, that is a reason
    // like any other.
    let is_up = Arc::new(AtomicBool::new(false));
    let (report, should_report) = (panic::take_hook(), is_up.clone());
    panic::set_hook(Box::new(move |info| {
        if should_report.load(Relaxed) {
            report(info);
        }
    }));
    let viewport = ViewportBuilder::default()
        .with_app_id("callscape")
        .with_icon(icon())
        .with_inner_size([1500.0, 940.0])
        .with_min_inner_size([800.0, 500.0]);
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| {
        let options = eframe::NativeOptions { viewport, ..Default::default() };
        let create = |creation: &eframe::CreationContext<'_>| {
            is_up.store(true, Relaxed);
            Ok(Box::new(App::new(&creation.egui_ctx, std::mem::take(start))) as Box<dyn eframe::App>)
        };
        eframe::run_native("Callscape", options, Box::new(create))
    }));
    let reason = match outcome {
        Ok(Ok(())) => return Ok(()),
        Err(payload) if is_up.load(Relaxed) => panic::resume_unwind(payload),
        Err(payload) => panic_message(&*payload),
        Ok(Err(error)) => error.to_string(),
    };
    is_up.store(true, Relaxed);
    // The toolkit's messages start with a position in its own source.
    let line = reason.lines().next().unwrap_or_default();
    let cause =
        line.rsplit_once(".rs:").map_or(line, |(_, rest)| rest.trim_start_matches(|c: char| !c.is_alphabetic()));
    Err(crate::text::clipped(cause, 200).into_owned())
}
