//! The options that choose a stretch of a trace, or a prediction from it.

use crate::model::Dimension;
use crate::query::{DataChoice, Window, parse_quantity, parse_time};
use crate::trace::{Code, WhatIf};

#[derive(clap::Args)]
#[command(next_help_heading = "Traces")]
pub struct TimingArguments {
    /// Only the time from its first entry to its last exit; it may be a call path such as 'main;solve'
    #[arg(long, value_name = "FUNCTION")]
    within: Option<String>,
    /// Only this stretch of time, such as 1.5..2 or 300ms..1s
    #[arg(long, value_name = "START..END", value_parser = Window::between, conflicts_with = "within")]
    between: Option<Window>,
    /// What if all ranks spent the mean time in it, in each step?
    #[arg(long, value_name = "FUNCTION")]
    balance: Vec<String>,
    /// What if it took so many times as long, on all ranks or on some: solve=0.5, solve=0.5@0-3
    #[arg(long, value_name = "FUNCTION=FACTOR", value_parser = |text: &str| scaling(text).map(Scale::Time))]
    scale: Vec<Scale>,
    /// What if a message took this long to start, such as 2us?
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    latency: Option<f64>,
    /// What if the network carried this much in a second, such as 10GB/s?
    #[arg(long, value_name = "RATE", value_parser = rate)]
    bandwidth: Option<f64>,
    /// What if the processors were so many times as fast?
    #[arg(long, value_name = "FACTOR", alias = "cpu-speed")]
    speed: Option<f64>,
    /// What if MPI took no time but for waiting?
    #[arg(long, conflicts_with_all = ["latency", "bandwidth"])]
    ideal_network: bool,
    /// What if recording cost nothing? It may be given the cost of one event [default: the shortest time between two]
    #[arg(long, value_name = "TIME", value_parser = parse_time, num_args = 0..=1, require_equals = true)]
    no_overhead: Option<Option<f64>>,
}

/// `render` has a second use for the option.
#[derive(Clone)]
pub enum Scale {
    Time(WhatIf),
    Pixels(u8),
}

impl Scale {
    pub fn of_figure(argument: clap::Arg) -> clap::Arg {
        let parse = |text: &str| match text.parse() {
            _ if text.contains('=') => scaling(text).map(Self::Time),
            Ok(pixels @ 1..=8) => Ok(Self::Pixels(pixels)),
            _ => Err("expected a number from 1 to 8, or a function and a factor, such as solve=0.5".into()),
        };
        let help =
            format!("{}. A number alone is as --dpi with so many times 96", argument.get_help().unwrap_or_default());
        argument.value_parser(parse).help(help)
    }
}

impl TimingArguments {
    pub fn pixels(&self) -> Option<u8> {
        self.scale.iter().rev().find_map(|scale| if let Scale::Pixels(pixels) = scale { Some(*pixels) } else { None })
    }

    pub fn apply(&self, data: &mut DataChoice) {
        let within = self.within.as_deref().map(|code| Window::Within(code.into()));
        data.window = within.or(self.between.clone()).or(data.window.take());
        let of_run = [
            self.no_overhead.map(WhatIf::NoOverhead),
            self.speed.map(WhatIf::Speed),
            self.latency.map(WhatIf::Latency),
            self.bandwidth.map(WhatIf::Bandwidth),
            self.ideal_network.then_some(WhatIf::IdealNetwork),
        ];
        for given in of_run.into_iter().flatten() {
            data.what_if.retain(|saved| std::mem::discriminant(saved) != std::mem::discriminant(&given));
            data.what_if.push(given);
        }
        for scale in &self.scale {
            if let Scale::Time(what_if) = scale {
                data.what_if.push(what_if.clone());
            }
        }
        data.what_if.extend(self.balance.iter().map(|code| WhatIf::Balance(code.as_str().into())));
    }
}

fn rate(text: &str) -> Result<f64, &'static str> {
    // Gb is bits, and is easily meant as bytes.
    let bytes = Some(text.trim_end_matches("/s")).filter(|size| !size.ends_with('b'));
    bytes
        .and_then(|size| parse_quantity(size, Dimension::Bytes, "bytes"))
        .ok_or("expected bytes a second, such as 10GB/s")
}

fn scaling(text: &str) -> Result<WhatIf, String> {
    let (code, rest) = text.rsplit_once('=').ok_or("expected a function and a factor, such as solve=0.5")?;
    let (factor, ranks) = rest.split_once('@').map_or((rest, None), |(factor, ranks)| (factor, Some(ranks)));
    let factor = factor.trim().parse().map_err(|_| format!("`{factor}` is not a number"))?;
    Ok(WhatIf::Scale { code: Code::from(code.trim()), factor, ranks: ranks.map(str::parse).transpose()? })
}
