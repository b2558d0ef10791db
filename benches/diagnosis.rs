//! Times a diagnosis, from loaded runs to the worded findings.
//!
//!     cargo bench --bench diagnosis -- [PATH...]
//!
//! Two runs are generated, each with faults that must be found. Each PATH is timed too.

use std::sync::Arc;
use std::time::Instant;

use callscape::diagnose::{Diagnosis, diagnose};
use callscape::error::Result;
use callscape::import::{Inputs, Options};
use callscape::model::{About, Frame, Location, Metric, NodeId, Run, RunBuilder, with_breakdown};
use callscape::progress::Progress;
use callscape::query::{DiagnosisSettings, Evaluator, ViewState};

const ROUNDS: usize = 5;
const PHASES: usize = 8;

/// Each phase is a tree of work and then a reduction. In each, another rank has more work in one function.
fn generated(contexts: usize, ranks: u32) -> Result<Run> {
    let mut builder = RunBuilder::new(About { name: "generated".into(), states_ranks: true, ..About::default() });
    let [time, visits] = [("time", "s"), ("visits", "")].map(|(name, unit)| builder.metric(Metric::new(name, unit)));
    let locations: Vec<u32> = (0..ranks).map(|rank| builder.location(Location::of_rank(rank))).collect();
    let main = builder.tree.call(NodeId::ROOT, Frame::named("main"));
    let each = contexts / PHASES;
    for phase in 0..PHASES {
        let mut nodes = vec![builder.tree.call(main, Frame::named(&format!("phase{phase}")))];
        for index in 1..each {
            let name = format!("kernel{}", (phase * each + index) % (contexts / 4 + 1));
            nodes.push(builder.tree.call(nodes[(index - 1) / 3], Frame::named(&name)));
        }
        let reduction = builder.tree.call(nodes[0], Frame::named("MPI_Allreduce"));
        for &rank in &locations {
            for (index, &node) in nodes.iter().enumerate() {
                let noise = ((index * 7919 + rank as usize * 104_729) % 1009) as f64 / 1009.0;
                builder.add(time, node, rank, (100.0 + noise) / each as f64);
                builder.add(visits, node, rank, 1.0);
            }
            let is_late = rank as usize == phase % locations.len();
            builder.add(time, if is_late { nodes[each - 1] } else { reduction }, rank, 80.0);
            builder.add(visits, reduction, rank, 1.0);
        }
    }
    with_breakdown(builder.finish()?)
}

/// Each round has runs of its own, since a run remembers what it has worked out.
fn time(title: &str, load: impl Fn() -> Result<Vec<Arc<Run>>>) -> Result<Diagnosis> {
    let (mut times, mut last) = (Vec::new(), Diagnosis::default());
    for _ in 0..ROUNDS {
        let (mut evaluator, start) = (Evaluator::new(load()?), Instant::now());
        last = diagnose(&mut evaluator, &ViewState::default(), &DiagnosisSettings::default(), &Progress::default())?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    println!("| {title} | {} | {} | {:.0} ms |", last.search.len(), last.findings.len(), times[ROUNDS / 2]);
    Ok(last)
}

fn main() -> Result<()> {
    println!("| Input | Hypotheses | Findings | Median of {ROUNDS} |\n|---|---|---|---|");
    for (contexts, ranks) in [(1_000_000, 4), (2_000, 4_096)] {
        let title = format!("{contexts} contexts on {ranks} ranks");
        let diagnosis = time(&title, || Ok(vec![Arc::new(generated(contexts, ranks)?)]))?;
        assert_eq!(diagnosis.findings.iter().filter(|finding| finding.kind == "load_imbalance").count(), PHASES);
    }
    for path in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let inputs = Inputs::new(vec![path.clone().into()], Options::default());
        time(&path, || Ok(inputs.load(&Progress::default())?.runs))?;
    }
    Ok(())
}
