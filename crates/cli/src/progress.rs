use std::time::Duration;

use arboret::io::ReadObserver;
use arboret::{ModelParams, Observer, Phase, Resources};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

use crate::show;

const SPINNER_TEMPLATE: &str = "{spinner} {msg} {elapsed}";
const BAR_TEMPLATE: &str = "{spinner} Growing trees {bar:30.cyan/dim} {pos}/{len}, {eta} left";

/// Shows work in progress on standard error, if that is a terminal, until it is dropped.
pub struct Progress {
    bar: ProgressBar,
    /// False if the work consists of many fits.
    shows_phases: bool,
}

impl Progress {
    /// The phases of one fit, with a bar for the trees of a forest.
    pub fn start_fit(params: &ModelParams) -> Self {
        let progress = params.forest().map_or_else(
            || Self::start_spinner("Growing the tree"),
            |forest| Self::start_tree_bar(forest.n_trees),
        );
        Self { shows_phases: true, ..progress }
    }

    /// A bar that counts trees.
    pub fn start_tree_bar(total: usize) -> Self {
        Self::start(ProgressBar::new(total as u64), BAR_TEMPLATE)
    }

    /// A spinner, for work of unknown length.
    pub fn start_spinner(activity: &'static str) -> Self {
        Self::start(ProgressBar::new_spinner().with_message(activity), SPINNER_TEMPLATE)
    }

    fn start(bar: ProgressBar, template: &str) -> Self {
        let bar = bar.with_style(create_style(template)).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { bar, shows_phases: false }
    }

    /// Shows a spinner for another `activity`.
    pub fn show_activity(&self, activity: &'static str) {
        self.bar.set_style(create_style(SPINNER_TEMPLATE));
        self.bar.set_message(activity);
    }

    /// The observer of reading a table within `resources`.
    pub fn observe_reading<'a>(&'a self, resources: &'a Resources) -> ReadProgress<'a> {
        ReadProgress { bar: &self.bar, resources }
    }
}

fn create_style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are fixed")
}

impl Observer for Progress {
    fn progress(&self, _done: usize, total: usize) {
        if self.bar.length().is_some_and(|length| self.bar.position() >= length) {
            // A further stage has begun.
            self.bar.set_length(self.bar.position() + total as u64);
        }
        // Threads report out of order, so the bar keeps its own count.
        self.bar.inc(1);
    }

    fn start_phase(&self, phase: Phase) {
        match phase {
            _ if !self.shows_phases => {}
            Phase::Ranking => self.show_activity("Ranking the features"),
            Phase::Growing if self.bar.length().is_none() => self.show_activity("Growing the tree"),
            Phase::Growing => {
                self.bar.reset_eta();
                self.bar.set_style(create_style(BAR_TEMPLATE));
            }
            Phase::Shrinkage => self.show_activity("Choosing the shrinkage"),
            Phase::OutOfBag => self.show_activity("Scoring out of bag"),
            _ => {}
        }
    }
}

pub struct ReadProgress<'a> {
    bar: &'a ProgressBar,
    resources: &'a Resources,
}

impl ReadObserver for ReadProgress<'_> {
    fn start_spilling(&self) {
        self.bar
            .suspend(|| show::note_scratch_files("the table and its fit exceed", self.resources));
    }

    fn report_rows(&self, row_count: usize) {
        self.bar.set_message(format!("Reading to disk: {} rows,", HumanCount(row_count as u64)));
    }
}
