//! Finds what is wrong with a run, where and why, by a search through hypotheses.

mod finding;

pub use finding::{
    Diagnosis, Experiment, Finding, Gain, Hypothesis, Observation, Place, Proof, Stretch, Symptom, Verdict,
};
