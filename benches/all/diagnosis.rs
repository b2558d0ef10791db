//! A diagnosis, from loaded runs to the worded findings.

use std::sync::Arc;

use callscape::diagnose::{Diagnosis, diagnose};
use callscape::model::{About, Frame, Location, Metric, NodeId, Run, RunBuilder, with_breakdown};
use callscape::progress::Progress;
use callscape::query::{DiagnosisSettings, Evaluator, ViewState};

use crate::Result;
use crate::table::{head, time, time_row};
use crate::workshop::{Workshop, load};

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
    Ok(with_breakdown(builder.finish()?)?)
}

fn diagnosis(runs: &[Arc<Run>]) -> Result<Diagnosis> {
    let (state, settings) = (ViewState::default(), DiagnosisSettings::default());
    Ok(diagnose(&mut Evaluator::new(runs.into()), &state, &settings, &Progress::default())?)
}

/// Each round has runs of its own, since a run remembers what it has worked out.
pub fn run(workshop: &Workshop) -> Result {
    head(&["Run", "Time", "Target"]);
    for (title, contexts, ranks) in
        [("A million contexts on 4 ranks", 1_000_000, 4), ("2,000 paths on 4,096 ranks", 2_000, 4_096)]
    {
        let find_all = |runs: &mut [Arc<Run>; 1]| {
            let found = diagnosis(runs)?.findings.iter().filter(|finding| finding.kind == "load_imbalance").count();
            if found == PHASES { Ok(()) } else { Err(format!("{title}: {found} faults found").into()) }
        };
        let seconds = time(|| Ok([Arc::new(generated(contexts, ranks)?)]), find_all)?;
        time_row(&format!("{title}, with {PHASES} faults"), seconds, Some(500));
    }
    for name in ["before.folded", "ranks.cubex"] {
        time_row(&format!("`{name}`"), time(|| load(workshop.input(name)), |runs| diagnosis(runs))?, Some(500));
    }
    Ok(())
}
